use holdfast_model::{enforcement::Hearsay, ledger::Outcome};
use serde_json::{Value, json};

#[test]
#[ignore = "needs HOLDFAST_TEST_DATA"]
fn the_reports_in_kyvernos_docs_are_read_with_test_data() {
    let folder =
        std::path::PathBuf::from(std::env::var_os("HOLDFAST_TEST_DATA").expect("HOLDFAST_TEST_DATA is not set"));
    let read = |file: &str, pointer| {
        let document: Value =
            serde_saphyr::from_str(&std::fs::read_to_string(folder.join("reports").join(file)).unwrap()).unwrap();
        let found = Hearsay::from_report(&document.pointer(pointer).unwrap().to_string()).unwrap();
        found
            .into_iter()
            .map(|one| (one.policy_name, one.target.namespace, one.outcome, one.at.as_second()))
            .collect::<Vec<_>>()
    };
    assert_eq!(
        read("example-policyreport-docs.yaml", ""),
        [("disallow-host-namespaces".into(), "kube-system".into(), Outcome::Audited, 1701868762)]
    );
    assert_eq!(
        read("example-openreports-list-docs.yaml", "/items/0"),
        [("require-app-label".into(), "default".into(), Outcome::Audited, 1849050397)]
    );
}

#[test]
fn only_the_event_on_the_policy_counts_and_no_dry_run_does() {
    let event = |involved: &str, related: Value, operation: &str| {
        let message = format!(
            "Deployment shop/web: fail; forbidden [block-delete {operation} by system:serviceaccount:ci:bot] (blocked)"
        );
        let event = json!({ "involvedObject": { "kind": involved }, "related": related, "message": message, "action": "Resource Blocked", "eventTime": "2027-01-01T00:00:00Z" });
        Hearsay::from_event(&event.to_string()).unwrap()
    };
    let web = || json!({ "kind": "Deployment", "namespace": "shop", "name": "web" });
    let counted = event("Policy", web(), "DELETE");
    assert_eq!(
        (counted[0].outcome, counted[0].user.as_deref()),
        (Outcome::Refused, Some("system:serviceaccount:ci:bot"))
    );
    assert_eq!(event("Deployment", Value::Null, "DELETE"), []);
    assert_eq!(event("Policy", web(), "dry-run"), []);
}
