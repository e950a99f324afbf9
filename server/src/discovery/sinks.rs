use std::{collections::HashSet, sync::Arc, time::Instant};

use holdfast_model::discovery::{Index, Kind, Object, ObjectRef, Pod};

use super::Discovery;
use crate::{
    cluster::{Name, Raw, Sink},
    now,
};

pub struct ObjectSink {
    pub discovery: Arc<Discovery>,
    pub kind: Kind,
}

impl ObjectSink {
    fn remove(&self, index: &mut Index, object: &ObjectRef) {
        if let Some(last) = index.remove(object) {
            self.discovery.trail.lock().note_deletion(&last, now());
        }
    }
}

impl Sink for ObjectSink {
    fn apply(&self, object: Raw) -> serde_json::Result<Name> {
        let object = Object::parse(self.kind, object.json)?;
        let name = (object.reference.namespace.clone(), object.reference.name.clone());
        self.discovery.edit(|index| {
            // The first list is no news of a write.
            if self.discovery.is_ready() {
                self.discovery.trail.lock().note_write(index.object(&object.reference), &object, now());
            }
            index.upsert(object);
        });
        Ok(name)
    }

    fn delete(&self, object: Raw) {
        let (namespace, name) = object.name();
        self.discovery.edit(|index| self.remove(index, &ObjectRef { kind: self.kind, namespace, name }));
    }

    fn listed(&self, present: &HashSet<Name>, _started: Instant) {
        self.discovery.edit(|index| {
            let known = index.objects().map(|object| &object.reference).filter(|known| known.kind == self.kind);
            let gone: Vec<ObjectRef> = known
                .filter(|known| !present.contains(&(known.namespace.clone(), known.name.clone())))
                .cloned()
                .collect();
            gone.iter().for_each(|object| self.remove(index, object));
        });
    }
}

pub struct PodSink(pub Arc<Discovery>);

impl Sink for PodSink {
    fn apply(&self, object: Raw) -> serde_json::Result<Name> {
        let pod = Pod::parse(object.json)?;
        let name = (pod.namespace.clone(), pod.name.clone());
        self.0.edit(|index| index.upsert_pod(pod));
        Ok(name)
    }

    fn delete(&self, object: Raw) {
        self.0.edit(|index| index.remove_pod(&object.name()));
    }

    fn listed(&self, present: &HashSet<Name>, _started: Instant) {
        self.0.edit(|index| {
            let known = index.pods().map(|pod| (pod.namespace.clone(), pod.name.clone()));
            let gone: Vec<Name> = known.filter(|name| !present.contains(name)).collect();
            gone.iter().for_each(|name| index.remove_pod(name));
        });
    }
}
