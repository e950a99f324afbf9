use std::sync::Arc;

use holdfast_model::{
    discovery::{Application, Kind},
    resources::{Health, HealthStatus},
    views::{NoticeKind, SystemStatus},
};
use leptos::prelude::*;

use crate::{components::*, web::Visit};

pub fn application_path(id: &str) -> String {
    format!("/applications/{id}")
}

impl State for HealthStatus {
    fn look(&self) -> Look {
        match self {
            Self::Down => Look::new(Tone::Bad, Glyph::Cross, "Down"),
            Self::Degraded => Look::new(Tone::Warn, Glyph::Alert, "Degraded"),
            Self::Progressing => Look::new(Tone::Accent, Glyph::Turning, "Progressing"),
            Self::Unknown => Look::new(Tone::Neutral, Glyph::Dashed, "Unknown"),
            Self::Healthy => Look::new(Tone::Good, Glyph::Check, "Healthy"),
        }
    }
}

pub fn kind_glyph(kind: Kind) -> Glyph {
    match kind {
        Kind::Deployment | Kind::StatefulSet | Kind::DaemonSet => Glyph::Cube,
        Kind::CronJob | Kind::Job => Glyph::Clock,
        Kind::Service => Glyph::Route,
        Kind::Ingress | Kind::HTTPRoute => Glyph::Globe,
        Kind::ConfigMap => Glyph::File,
        Kind::Secret => Glyph::Key,
        Kind::PersistentVolumeClaim => Glyph::Disk,
        Kind::ServiceAccount => Glyph::Person,
        Kind::HorizontalPodAutoscaler => Glyph::Sliders,
        Kind::PodDisruptionBudget | Kind::NetworkPolicy => Glyph::Shield,
    }
}

/// Such as "2/3". A CronJob between runs has nothing to count.
pub fn readiness(health: &Health) -> String {
    match (health.ready_replicas, health.desired_replicas) {
        (0, 0) => "–".to_owned(),
        (ready, desired) => format!("{ready}/{desired}"),
    }
}

/// An entry of `ul.items`. The children go at its end.
#[component]
pub fn ApplicationItem(application: Arc<Application>, detail: Option<String>, children: Children) -> impl IntoView {
    view! {
        <li>
            <div>
                <a class="name mr-1" href=application_path(&application.id)>
                    {application.name.clone()}
                </a>
                " "
                <span class="inline-block text-muted">{application.namespaces.join(", ")}</span>
                {detail.map(|detail| view! { <p class="hint line-clamp-2">{detail}</p> })}
            </div>
            {children()}
        </li>
    }
}

/// An empty list means nothing until the cluster has been read.
pub fn no_applications(visit: &Visit) -> AnyView {
    let (glyph, title, detail) = match visit.holdfast.status(&visit.caller).ready {
        true => (
            Glyph::Cube,
            "No applications yet",
            "Deploy a workload outside the excluded namespaces, and it appears here.",
        ),
        false => (Glyph::Turning, "Looking for applications", "They appear here as they are found."),
    };
    view! { <Empty glyph title detail /> }.into_any()
}

/// Optional kinds that the cluster lacks, which is no fault.
#[component]
pub fn AbsentKinds(status: SystemStatus) -> impl IntoView {
    let absent = status.notices.into_iter().filter(|notice| notice.kind == NoticeKind::Absent);
    let kinds: Vec<String> = absent.map(|notice| notice.subject).collect();
    (!kinds.is_empty()).then(|| {
        view! {
            <p id="absent" class="hint">
                "Holdfast also looks for these kinds, which this cluster does not serve: "
                {kinds.join(", ")}
                "."
            </p>
        }
    })
}
