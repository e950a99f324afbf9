use std::collections::BTreeMap;

use holdfast_model::{
    discovery::{Kind, ObjectRef},
    history::State,
    rollback::{Live, Step, Verb, plan},
};
use proptest::prelude::*;
use serde_json::json;
use strum::VariantArray;

use crate::support::seeded;

fn object() -> impl Strategy<Value = ObjectRef> {
    (prop::sample::select(Kind::VARIANTS), "[ab]").prop_map(|(kind, name)| ObjectRef::new(kind, "shop", name))
}

fn state() -> impl Strategy<Value = State> {
    let tree = (0..2, 0..2)
        .prop_map(|(label, size)| json!({ "metadata": { "labels": { "v": label } }, "spec": { "size": size } }));
    prop::collection::btree_map(object(), tree, 0..16)
}

fn live(state: State, shared: &[ObjectRef]) -> BTreeMap<ObjectRef, Live> {
    let describe = |(object, tree)| {
        let shared_with = Vec::from_iter(shared.contains(&object).then(|| "other".into()));
        (object, Live { tree, shared_with, ..Live::default() })
    };
    state.into_iter().map(describe).collect()
}

fn carried_out(mut state: State, steps: &[Step]) -> State {
    for step in steps.iter().filter(|step| step.is_taken()) {
        match step.verb {
            Verb::Create | Verb::Update => state.insert(step.object.clone(), step.wanted.clone()),
            Verb::Remove => state.remove(&step.object),
        };
    }
    state
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn a_rollback_restores_all_that_it_does_not_list_and_has_nothing_to_do_twice(
        target in state(),
        before in state(),
        shared in prop::collection::vec(object(), 0..6),
        ticked in prop::collection::vec(object(), 0..10),
    ) {
        let steps = plan(&target, &live(before.clone(), &shared), &ticked);
        let after = carried_out(before.clone(), &steps);
        for object in target.keys().chain(before.keys()) {
            let is_explained = steps.iter().any(|step| step.object == *object && step.note.is_some());
            prop_assert!(after.get(object) == target.get(object) || is_explained, "{object}");
            let needs_tick = before.contains_key(object) && (shared.contains(object) || !target.contains_key(object));
            if (needs_tick && !ticked.contains(object)) || (object.kind == Kind::Job && target.contains_key(object)) {
                prop_assert_eq!(after.get(object), before.get(object));
            }
            if let Some(claim) = before.get(object).filter(|_| object.kind == Kind::PersistentVolumeClaim) {
                prop_assert_eq!(&after[object]["spec"], &claim["spec"]);
            }
        }
        prop_assert!(!plan(&target, &live(after, &shared), &ticked).iter().any(Step::is_taken));
    }

    #[test]
    fn what_pods_need_comes_before_workloads_and_removals_come_last(target in state(), before in state()) {
        let stage = |step: &Step| match (step.verb, step.object.kind) {
            (Verb::Remove, _) => Some(2),
            (_, Kind::ConfigMap | Kind::Secret | Kind::ServiceAccount | Kind::PersistentVolumeClaim) => Some(0),
            (_, kind) => kind.is_workload().then_some(1),
        };
        prop_assert!(plan(&target, &live(before, &[]), &[]).iter().filter_map(stage).is_sorted());
    }
}
