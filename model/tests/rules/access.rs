use holdfast_model::{
    access::{Action, Actor, Caller, Rights, built_in_role},
    ledger::Journal,
    plans::Unavailable,
    resources::{Level, Phase, PlanSpec, ProtectionPlan, RoleSpec, RoleState, Validity},
    views::PlanAction,
};
use serde_json::json;

use crate::support::*;

fn caller(roles: &[RoleSpec]) -> Caller {
    Caller {
        user_id: "a".into(),
        username: "a@example.com".into(),
        kubernetes_username: "oidc:a".into(),
        rights: Rights::of(roles, start()),
        proof: None,
    }
}

#[test]
fn a_role_that_is_lapsed_or_narrowed_grants_nothing_in_the_whole_cluster() {
    let may_read = |change: fn(&mut RoleSpec)| {
        let mut role = built_in_role(Level::Admin);
        change(&mut role);
        caller(&[role]).require(Action::ViewApplications).is_ok()
    };
    assert!(may_read(|_| ()));
    assert!(!may_read(|role| role.status = RoleState::Deleted));
    assert!(!may_read(|role| role.validity = Some(Validity { start_at: None, end_at: Some(start()) })));
    assert!(!may_read(|role| role.scopes_and_permissions[0].namespaces.push("shop".into())));
    assert!(!may_read(|role| role.scopes_and_permissions[0].rules.push(Action::ViewApplications)));
}

#[test]
fn only_an_owner_can_weaken_a_running_plan() {
    let plan = ProtectionPlan::new(
        "p",
        PlanSpec { terms: terms(json!({})), phase: Some(Phase::Active), ..PlanSpec::default() },
    );
    for action in [PlanAction::Edit, PlanAction::Cancel, PlanAction::Delete, PlanAction::Exempt, PlanAction::BreakGlass]
    {
        let allowed = [Level::Contributor, Level::Owner].map(|level| {
            plan.permits(action, &caller(&[built_in_role(level)]), &[].into(), &Journal::default()).is_ok()
        });
        assert_eq!(allowed, [false, true], "{action:?}");
    }
}

#[test]
fn nobody_approves_what_they_asked_for_or_last_edited_under_any_of_their_names() {
    let mut plan = ProtectionPlan::new("p", PlanSpec::default());
    plan.status.get_or_insert_default().awaiting_approval = true;
    let approve = |asker, editor| {
        plan.permits(
            PlanAction::Approve,
            &caller(&[built_in_role(Level::Admin)]),
            &[].into(),
            &Journal { asker, editor, ..Journal::default() },
        )
    };
    let other = || Some(Actor::User("b@example.com".into()));
    assert_eq!(approve(other(), other()), Ok(()));
    assert_eq!(approve(other(), Some(Actor::FieldManager("kubectl".into()))), Err(Unavailable::UnknownAuthor));
    for own in [Actor::User("a@example.com".into()), Actor::Kubernetes("oidc:a".into())] {
        assert_eq!(approve(Some(own.clone()), other()), Err(Unavailable::OwnRequest));
        assert_eq!(approve(other(), Some(own)), Err(Unavailable::OwnRequest));
    }
}
