//! Policies that someone changes behind Holdfast's back.

use serde_json::json;

use crate::support::*;

#[tokio::test]
async fn a_changed_or_deleted_policy_is_repaired_and_recorded_and_a_fresh_one_is_not() {
    let mut world = World::with_shop("drift").await;
    world.freeze("watched", &["block-replica-scaling"], json!({})).await;
    world.holdfast.stop().await;
    world.start().await;
    world.freeze("watched", &["block-replica-scaling", "block-delete"], json!({})).await;
    assert_eq!(
        events(&world.report_when("watched", |_| true).await),
        ["created", "enforced", "started", "edited", "enforced"]
    );

    let name = format!("{}.watched", world.home);
    let damage = [
        // Labels and annotations stay as they are, and the field is one that Holdfast never renders.
        format!(
            r#"patch validatingadmissionpolicybinding {name} --type=merge -p {{"spec":{{"matchResources":{{"objectSelector":{{"matchLabels":{{"no":"match"}}}}}}}}}}"#
        ),
        format!(
            r#"patch validatingadmissionpolicy {name} --type=merge -p {{"spec":{{"validations":[{{"expression":"true"}}]}}}}"#
        ),
        format!("label validatingadmissionpolicy {name} erpi.telark/instance-"),
        format!("delete validatingadmissionpolicybinding {name} --wait=false"),
    ];
    for (number, command) in damage.iter().enumerate() {
        world.run(command).await;
        let report = world.report_when("watched", |report| report["gaps"][number]["to"].is_string()).await;
        assert_eq!(events(&report).iter().filter(|event| **event == "drift").count(), number + 1, "{command}");
        world.plan_when("watched", |plan| plan["spec"]["health"] == "healthy").await;
        assert!(world.scaling_is_refused(ALICE).await, "{command}");
    }
}
