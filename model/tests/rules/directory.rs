//! Changes to users, groups and roles, judged against a plain reading of the roles.

use std::cell::Cell;

use holdfast_model::{
    access::{Action, Admission, Claims, Directory, Effect, Guard, Overreach, TurnedAway, built_in_role},
    resources::{
        Area, Grant, GroupSpec, HashedToken, Identity, Level, OidcSettings, RoleSpec, RoleState, UserSpec, Validity,
    },
};
use jiff::{Timestamp, ToSpan};
use proptest::{
    collection::vec,
    prelude::*,
    sample::{select, subsequence},
    test_runner::{Config, TestRunner},
};
use strum::VariantArray;

use crate::support::*;

const USERS: [&str; 4] = ["ada", "bo", "cy", "di"];
const GROUPS: [&str; 2] = ["ops", "dev"];
const ROLES: [&str; 6] = ["admin", "read-only", "contributor", "one", "two", "three"];
const AREAS: [Area; 3] = [Area::Applications, Area::Plans, Area::Users];
const DENIED: [Action; 3] = [Action::RollBack, Action::ViewPlans, Action::ManageUsers];
/// The last is named by no grant.
const NAMESPACES: [&str; 3] = ["shop", "bank", "elsewhere"];
const HOURS: [i64; 4] = [0, 1, 2, 3];

#[derive(Clone, Debug)]
enum Operation {
    User { id: &'static str, roles: Vec<&'static str>, suspended: bool },
    DeleteUser(&'static str),
    Link(&'static str),
    Group { id: &'static str, members: Vec<&'static str>, roles: Vec<&'static str> },
    DeleteGroup(&'static str),
    Role(&'static str, Box<RoleSpec>),
}

fn owned(texts: &[&str]) -> Vec<String> {
    texts.iter().map(ToString::to_string).collect()
}

fn hour(count: i64) -> Timestamp {
    start() + count.hours()
}

fn roles() -> impl Strategy<Value = Vec<&'static str>> {
    subsequence(&ROLES[..], 0..=2)
}

fn role() -> impl Strategy<Value = RoleSpec> {
    let parts = (
        select(&AREAS[..]),
        prop::option::weighted(0.9, select(Level::VARIANTS)),
        subsequence(&NAMESPACES[..2], 0..=2),
        prop::bool::weighted(0.25),
    );
    let grant = parts.prop_map(|(scope, level, namespaces, denies)| Grant {
        rules: DENIED.into_iter().filter(|action| denies && action.area() == scope).collect(),
        namespaces: if scope.is_namespaced() { owned(&namespaces) } else { Vec::new() },
        scope,
        level,
    });
    let edge = || prop::option::weighted(0.25, select(&HOURS[..]).prop_map(hour));
    (vec(grant, 0..4), any::<bool>(), edge(), edge(), prop::bool::weighted(0.85)).prop_map(
        |(grants, is_wide, start_at, end_at, is_active)| RoleSpec {
            scopes_and_permissions: if is_wide {
                [built_in_role(Level::Admin).scopes_and_permissions, grants].concat()
            } else {
                grants
            },
            validity: Some(Validity { start_at, end_at }),
            status: if is_active { RoleState::Active } else { RoleState::Deprecated },
            ..RoleSpec::default()
        },
    )
}

fn operation() -> impl Strategy<Value = Operation> {
    let (user, group) = (|| select(&USERS[..]), || select(&GROUPS[..]));
    prop_oneof![
        4 => (user(), roles(), prop::bool::weighted(0.15)).prop_map(|(id, roles, suspended)| Operation::User { id, roles, suspended }),
        1 => user().prop_map(Operation::DeleteUser),
        1 => user().prop_map(Operation::Link),
        3 => (group(), subsequence(&USERS[..], 0..=3), roles()).prop_map(|(id, members, roles)| Operation::Group { id, members, roles }),
        1 => group().prop_map(Operation::DeleteGroup),
        4 => (select(&ROLES[3..]), role()).prop_map(|(id, role)| Operation::Role(id, role.into())),
    ]
}

fn applied(before: &Directory, operation: &Operation) -> Directory {
    let mut after = before.clone();
    match operation.clone() {
        Operation::User { id, roles, suspended } => {
            let user = after.users.entry(id.into()).or_default();
            (user.assigned_roles, user.suspended) = (owned(&roles), suspended);
        }
        Operation::DeleteUser(id) => drop(after.users.remove(id)),
        Operation::Link(id) => {
            let link = HashedToken { label: String::new(), sha256: format!("{before:?}"), expires_at: hour(9) };
            after.users.entry(id.into()).and_modify(|user| user.enrollment = Some(link));
        }
        Operation::Group { id, members, roles } => {
            let group =
                GroupSpec { member_ids: owned(&members), assigned_roles: owned(&roles), ..GroupSpec::default() };
            after.groups.insert(id.into(), group);
        }
        Operation::DeleteGroup(id) => drop(after.groups.remove(id)),
        Operation::Role(id, role) => drop(after.roles.insert(id.into(), *role)),
    }
    after
}

/// Ada is an Admin, whatever the operations that set the others up did.
fn directory(setup: &[Operation]) -> Directory {
    let roles = Level::VARIANTS.iter().map(|level| built_in_role(*level)).map(|role| (role.id.clone(), role)).collect();
    let blank = Directory { roles, passkey_holders: owned(&USERS).into_iter().collect(), ..Directory::default() };
    let mut directory = setup.iter().fold(blank, |directory, operation| applied(&directory, operation));
    directory.groups.values_mut().for_each(|group| group.member_ids.retain(|id| id != "ada"));
    applied(&directory, &Operation::User { id: "ada", roles: vec!["admin"], suspended: false })
}

type Deed = (Action, &'static str, Timestamp);

fn deeds() -> impl Iterator<Item = Deed> {
    let actions = AREAS.into_iter().flat_map(Area::actions).chain([Action::ChangeSettings]);
    actions.flat_map(|action| {
        NAMESPACES.into_iter().flat_map(move |namespace| HOURS.map(|at| (action, namespace, hour(at))))
    })
}

/// Shares no code with the rules under test.
fn may(directory: &Directory, user_id: &str, (action, namespace, at): Deed) -> bool {
    let Some(user) = directory.users.get(user_id).filter(|user| !user.suspended) else { return false };
    let groups = directory.groups.values().filter(|group| group.member_ids.iter().any(|id| id == user_id));
    let ids = user.assigned_roles.iter().chain(groups.flat_map(|group| &group.assigned_roles));
    let counts = |role: &&RoleSpec| {
        let Validity { start_at, end_at } = role.validity.unwrap_or(Validity { start_at: None, end_at: None });
        role.status == RoleState::Active && start_at <= Some(at) && end_at.is_none_or(|end| at < end)
    };
    let grants =
        ids.filter_map(|id| directory.roles.get(id)).filter(counts).flat_map(|role| &role.scopes_and_permissions);
    let mut here =
        grants.filter(|grant| grant.namespaces.is_empty() || grant.namespaces.iter().any(|own| own == namespace));
    here.clone().any(|grant| grant.scope == action.area() && grant.level >= Some(action.level()))
        && !here.any(|grant| grant.rules.contains(&action))
}

#[test]
fn no_sequence_of_operations_raises_the_callers_rights_or_removes_the_last_admin() {
    let (by_lesser_admins, refused) = (Cell::new(0), Cell::new(0));
    let stories = (vec(operation(), 20), vec((select(&USERS[..]), operation()), 25));
    let is_admin = |directory: &Directory, id| deeds().all(|deed| may(directory, id, deed));
    let outcome = TestRunner::new(Config { cases: 64, ..seeded() }).run(&stories, |(setup, steps)| {
        let mut before = directory(&setup);
        for (caller, operation) in steps {
            let after = applied(&before, &operation);
            if Guard::new(&before, caller, start()).check(&after).is_err() {
                refused.set(refused.get() + 1);
                continue;
            }
            let mut has_effect = false;
            for (user, deed) in USERS.into_iter().flat_map(|user| deeds().map(move |deed| (user, deed))) {
                let (could, can) = (may(&before, user, deed), may(&after, user, deed));
                let is_entered = matches!(operation, Operation::Link(id) if id == user);
                if can && (!could || is_entered) {
                    prop_assert!(user != caller || could, "{caller} raised their own rights: {deed:?}");
                    prop_assert!(may(&before, caller, deed), "{caller} gave {user} more than they hold: {deed:?}");
                }
                if could && !can {
                    let holds = may(&before, caller, deed) || may(&before, caller, (deed.0, deed.1, start()));
                    prop_assert!(holds, "{caller} took from {user} more than they hold: {deed:?}");
                }
                has_effect |= could != can;
            }
            prop_assert!(USERS.into_iter().any(|id| is_admin(&after, id)), "{caller} removed the last Admin");
            by_lesser_admins.set(by_lesser_admins.get() + usize::from(has_effect && !is_admin(&before, caller)));
            before = after;
        }
        Ok(())
    });
    outcome.unwrap();
    assert!(by_lesser_admins.get() > 20 && refused.get() > 300, "too few to tell: {by_lesser_admins:?}, {refused:?}");
}

proptest! {
    #![proptest_config(Config { cases: 32, ..seeded() })]

    #[test]
    fn rights_are_the_union_of_the_roles_in_force_less_every_deny_and_the_explanation_agrees(setup in vec(operation(), 20)) {
        let directory = directory(&setup);
        for (user, at) in USERS.into_iter().flat_map(|user| HOURS.map(|at| (user, hour(at)))) {
            let (rights, verdicts) = (directory.rights_of(user, at), directory.explain(user, at));
            for deed @ (action, namespace, _) in deeds().filter(|deed| deed.2 == at) {
                prop_assert_eq!(rights.reach(action).includes(namespace), may(&directory, user, deed));
                let reasons = &verdicts.iter().find(|verdict| verdict.action == action).unwrap().reasons;
                let is_explained = reasons.iter().any(|it| it.effect == Effect::Allows && it.reach.includes(namespace));
                prop_assert!(is_explained || !may(&directory, user, deed));
            }
        }
    }
}

#[test]
fn a_temporary_admin_cannot_outlast_themselves_and_an_invited_one_replaces_nobody() {
    let until_noon = Validity { start_at: None, end_at: Some(hour(12)) };
    let for_now = RoleSpec { validity: Some(until_noon), ..built_in_role(Level::Admin) };
    let user = |id, role| Operation::User { id, roles: vec![role], suspended: false };
    let mut before = directory(&[Operation::Role("one", for_now.into()), user("bo", "one")]);
    let check =
        |before: &Directory, caller, operation| Guard::new(before, caller, start()).check(&applied(before, &operation));
    assert_eq!(check(&before, "bo", user("cy", "one")), Ok(()));
    assert!(matches!(check(&before, "bo", user("cy", "read-only")), Err(Overreach::Outlasts(_))));
    assert!(matches!(check(&before, "bo", Operation::Link("ada")), Err(Overreach::Outlasts(_))));
    assert_eq!(check(&before, "ada", Operation::DeleteUser("ada")), Err(Overreach::LastAdmin));

    before = applied(&applied(&before, &user("cy", "admin")), &Operation::Link("cy"));
    assert_eq!(check(&before, "ada", Operation::DeleteUser("ada")), Ok(()));
    before.passkey_holders.remove("cy");
    assert_eq!(check(&before, "ada", Operation::DeleteUser("ada")), Err(Overreach::LastAdmin));
    let cy = before.users.get_mut("cy").unwrap();
    cy.api_tokens.extend(cy.enrollment.take().map(|token| HashedToken { expires_at: start(), ..token }));
    assert_eq!(check(&before, "ada", Operation::DeleteUser("ada")), Err(Overreach::LastAdmin));
}

#[test]
fn an_identity_is_its_issuer_and_subject_and_googles_domain_is_its_hd_claim() {
    let settings = OidcSettings { allowed_domains: owned(&["example.com"]), ..OidcSettings::default() };
    let person = |email: &str, issuer: &str, subject: &str| UserSpec {
        email: email.into(),
        identity: Identity { issuer: Some(issuer.into()), subject: Some(subject.into()), ..Identity::default() },
        ..UserSpec::default()
    };
    let users = [
        ("ada", person("ada@example.com", OidcSettings::GOOGLE, "1")),
        ("bo", person("bo@example.com", "https://other.example", "2")),
    ];
    let directory = Directory { users: users.map(|(id, user)| (id.to_owned(), user)).into(), ..Directory::default() };
    let claims = |subject: &str, email: &str, domain: Option<&str>| Claims {
        subject: subject.into(),
        email: email.into(),
        email_verified: true,
        hosted_domain: domain.map(String::from),
        ..Claims::default()
    };
    let admit = |claims: Claims, proven| directory.admit(&settings, &claims, proven);
    let workspace = Some("example.com");

    assert_eq!(admit(claims("1", "renamed@example.org", None), None), Ok(Admission::Known { user_id: "ada".into() }));
    assert!(matches!(admit(claims("2", "Bo@example.com", workspace), None), Err(TurnedAway::NotLinked(_))));
    assert_eq!(admit(claims("2", "Bo@example.com", None), Some("bo")), Ok(Admission::Link { user_id: "bo".into() }));
    assert!(matches!(admit(claims("2", "cy@example.com", None), Some("bo")), Err(TurnedAway::OtherEmail { .. })));
    assert_eq!(admit(claims("1", "bo@example.com", None), Some("bo")), Err(TurnedAway::Taken));
    assert_eq!(
        admit(claims("3", "cy@example.com", workspace), None),
        Ok(Admission::Create { email: "cy@example.com".into() })
    );
    assert!(matches!(admit(claims("3", "cy@example.com", None), None), Err(TurnedAway::Uninvited(_))));
    assert_eq!(
        admit(Claims { email_verified: false, ..claims("3", "cy@example.com", workspace) }, None),
        Err(TurnedAway::Unverified)
    );
}
