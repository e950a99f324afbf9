//! Plans a rollback against a fresh read of the cluster, and tries every step as a dry run.

use std::collections::{BTreeMap, BTreeSet};

use futures::{StreamExt, TryStreamExt, stream};
use holdfast_model::{
    FieldError,
    access::{Action, Caller},
    discovery::{Kind, Object, ObjectRef},
    history::{Chronicle, State, expanded},
    rollback::{Choice, Live, Obstacle, RollbackPreview, Step, Verb, plan, unnoticed_conflict, warnings},
};
use serde_json::{Value, value::RawValue};

use super::objects::{self, CONCURRENT_REQUESTS, Manner, Setback};
use crate::{Holdfast, Result};

/// Controllers write an object's status between a read and a write, most of all during a rollout.
const MAX_ATTEMPTS: usize = 20;

pub struct Rehearsal<'a> {
    holdfast: &'a Holdfast,
    pub chronicle: Chronicle,
    pub preview: RollbackPreview,
    target: State,
    live: BTreeMap<ObjectRef, Live>,
    /// The objects as they were read. A write names that version, so it fails if they have changed since.
    seen: BTreeMap<ObjectRef, String>,
    ticked: Vec<ObjectRef>,
}

impl<'a> Rehearsal<'a> {
    /// Fails for a snapshot that is unknown, damaged or sealed with a lost key. Changes nothing.
    /// A `caller` needs the right to roll back in every namespace of the snapshot.
    pub async fn hold(
        holdfast: &'a Holdfast,
        caller: Option<&Caller>,
        id: &str,
        generation: i64,
        ticked: &[ObjectRef],
    ) -> Result<Self> {
        let history = &holdfast.history;
        let chronicle = history.chronicle(id).await?;
        let mut snapshot = history.snapshot(&chronicle, generation).await?;
        let namespaces: BTreeSet<_> = snapshot.keys().map(|object| object.namespace.clone()).collect();
        caller
            .map_or(Ok(()), |caller| namespaces.iter().try_for_each(|it| caller.require_in(Action::RollBack, [it])))?;
        let mut missing_namespaces = Vec::new();
        for namespace in namespaces {
            if holdfast.excluded_namespaces().contains(&*namespace) {
                return Err(
                    FieldError::new("targetGeneration", format!("the namespace {namespace} is excluded")).into()
                );
            }
            if !objects::namespace_exists(holdfast, &namespace).await? {
                let metadata = chronicle.namespaces.get(&namespace);
                objects::create_namespace(holdfast, &namespace, metadata, Manner::DryRun).await?;
                missing_namespaces.push(namespace);
            }
        }

        let application = holdfast.discovery.index.read().catalog().get(id).cloned();
        let concerned: BTreeSet<ObjectRef> =
            application.iter().flat_map(|it| &it.resources).chain(snapshot.keys()).cloned().collect();
        let keys = history.keys()?;
        let expand = |object: &ObjectRef, json: Box<RawValue>| keys.resealed(object, expanded(&json)?);
        let (mut target, mut live, mut seen) = (State::new(), BTreeMap::new(), BTreeMap::new());
        let note = |object: &ObjectRef, whole: String| {
            let found = describe(holdfast, id, object, &whole)?;
            let tree = snapshot.remove(object).map(|json| expand(object, json)).transpose()?;
            if tree.as_ref().is_none_or(|tree| found.matters_to_plan(object.kind, tree)) {
                target.extend(tree.map(|tree| (object.clone(), tree)));
                live.insert(object.clone(), found);
                seen.insert(object.clone(), whole);
            }
            Ok(())
        };
        objects::read_all(holdfast, &concerned, note).await?;
        for (gone, json) in snapshot {
            target.insert(gone.clone(), expand(&gone, json)?);
        }

        let (steps, warnings) = (plan(&target, &live, ticked), warnings(&target, &live));
        let preview =
            RollbackPreview { target_generation: generation, missing_namespaces, steps: Vec::new(), warnings };
        let mut rehearsal = Self { holdfast, chronicle, preview, target, live, seen, ticked: ticked.to_vec() };
        let trials = stream::iter(steps).map(|step| rehearsal.tried(step));
        let steps = trials.buffered(CONCURRENT_REQUESTS).try_collect().await?;
        rehearsal.preview.steps = steps;
        Ok(rehearsal)
    }

    async fn tried(&self, step: Step) -> Result<Step> {
        if step.choice == Choice::Never || self.preview.missing_namespaces.contains(&step.object.namespace) {
            return Ok(step);
        }
        Ok(Step { obstacle: self.take(&step, Manner::DryRun).await?.err(), ..step })
    }

    /// Takes the step against the latest version of its object. Returns the resourceVersion that was written.
    pub async fn take(&self, planned: &Step, manner: Manner) -> Result<Result<Option<u64>, Obstacle>> {
        let refuse = |message: &str| Ok(Err(Obstacle { message: message.to_owned(), plan_id: None }));
        let object = &planned.object;
        let mut seen = self.seen.get(object).cloned();
        // A create names no version, and a quota may refuse it before it is found to be too late.
        if seen.is_none() && manner == Manner::ForReal {
            seen = objects::read(self.holdfast, object).await?;
        }
        for _ in 0..MAX_ATTEMPTS {
            let Some(step) = self.replanned(object, seen.as_deref())? else { return Ok(Ok(None)) };
            let whole: Option<Value> = seen.as_deref().map(serde_json::from_str).transpose()?;
            if let Some(whole) = whole.as_ref().filter(|_| step.verb == Verb::Update) {
                if whole["metadata"].get("deletionTimestamp").is_some() {
                    return refuse("it is being deleted; try again once it is gone");
                }
                if let Some(conflict) = unnoticed_conflict(&step.wanted, whole) {
                    return refuse(conflict);
                }
            }
            match objects::carry_out(self.holdfast, &step, whole.as_ref(), manner).await {
                Ok(version) => return Ok(Ok(version)),
                Err(Setback::Refused(obstacle)) => return Ok(Err(obstacle)),
                Err(Setback::Failed(error)) => return Err(error),
                Err(Setback::Outdated) => seen = objects::read(self.holdfast, object).await?,
            }
        }
        refuse("something else keeps changing it")
    }

    /// The object's step as things stand now, since its replica count, for one, may have moved.
    fn replanned(&self, object: &ObjectRef, whole: Option<&str>) -> Result<Option<Step>> {
        let matters = |other: &ObjectRef| other.kind == Kind::HorizontalPodAutoscaler;
        let target = self.target.iter().filter(|(other, _)| *other == object || matters(other));
        let live = self.live.iter().filter(|(other, _)| *other != object && matters(other));
        let mut live: BTreeMap<_, _> = live.map(|(other, live)| (other.clone(), live.clone())).collect();
        if let Some(whole) = whole {
            live.insert(object.clone(), describe(self.holdfast, &self.chronicle.id, object, whole)?);
        }
        let steps = plan(&target.map(|(other, tree)| (other.clone(), tree.clone())).collect(), &live, &self.ticked);
        Ok(steps.into_iter().find(|step| step.object == *object && step.choice != Choice::Never))
    }
}

fn describe(holdfast: &Holdfast, id: &str, object: &ObjectRef, whole: &str) -> Result<Live> {
    let Object { manifest, owners, origin, .. } = Object::parse(object.kind, whole)?;
    let tree = holdfast.history.keys()?.sealed_tree(object, &manifest);
    let index = holdfast.discovery.index.read();
    Ok(Live {
        tree,
        is_deleting: origin.is_deleting,
        has_left: index.applications_of(object).all(|holder| &**holder != id),
        shared_with: index.applications_of(object).filter(|other| &***other != id).cloned().collect(),
        controller: owners.into_iter().find(|owner| owner.controller).map(|owner| owner.kind),
    })
}
