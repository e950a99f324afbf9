//! Names broken aggregated APIs. Discovery asks for each kind by its path, so they cannot stop it.

use std::{collections::HashSet, sync::Arc, time::Instant};

use holdfast_model::{discovery::api_resource, views::NoticeKind};
use k8s_openapi::kube_aggregator::pkg::apis::apiregistration::v1::APIService;

use crate::{
    Holdfast,
    cluster::{Name, Raw, Sink},
    notices::Notices,
};

const SUBJECT_PREFIX: &str = "Aggregated API ";

struct Availability(Arc<Notices>);

pub fn watch(holdfast: &Holdfast) -> impl Future<Output = ()> + use<> {
    let services = api_resource("apiregistration.k8s.io", "v1", "APIService", "apiservices");
    holdfast.watcher.watch(services.into(), Arc::new(Availability(holdfast.notices.clone()))).0
}

impl Sink for Availability {
    fn apply(&self, object: Raw) -> serde_json::Result<Name> {
        let service: APIService = serde_json::from_str(object.json)?;
        let subject = format!("{SUBJECT_PREFIX}{}", object.name().1);
        let mut conditions = service.status.and_then(|status| status.conditions).into_iter().flatten();
        match conditions.find(|condition| condition.type_ == "Available" && condition.status == "False") {
            Some(broken) => self.0.raise(NoticeKind::Unavailable, &subject, broken.message.unwrap_or_default()),
            None => self.0.clear(&subject),
        }
        Ok(object.name())
    }

    fn delete(&self, object: Raw) {
        self.0.clear(&format!("{SUBJECT_PREFIX}{}", object.name().1));
    }

    fn listed(&self, present: &HashSet<Name>, _started: Instant) {
        for notice in self.0.list() {
            if notice
                .subject
                .strip_prefix(SUBJECT_PREFIX)
                .is_some_and(|name| !present.contains(&("".into(), name.into())))
            {
                self.0.clear(&notice.subject);
            }
        }
    }
}
