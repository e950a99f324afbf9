use axum::{
    http::header::{CACHE_CONTROL, CONTENT_DISPOSITION, CONTENT_TYPE},
    response::{IntoResponse, Response},
};
use holdfast_model::{
    resources::TrilioVaultManager,
    trilio::{InstanceState, export},
};
use leptos::prelude::*;

use crate::{
    components::*,
    shell::Section,
    text::sentence,
    web::{Result, Visit},
};

pub const SETTINGS_PATH: &str = "/trilio/settings";

/// `key` is `namespace/name`.
pub fn instance_path(key: &str) -> String {
    format!("/trilio/instances/{key}")
}

impl State for InstanceState {
    fn look(&self) -> Look {
        match self {
            Self::Waiting => Look::new(Tone::Neutral, Glyph::Clock, "Waiting"),
            Self::Installing => Look::new(Tone::Accent, Glyph::Turning, "Installing"),
            Self::Deployed => Look::new(Tone::Good, Glyph::Check, "Deployed"),
            Self::Upgrading => Look::new(Tone::Accent, Glyph::Turning, "Upgrading"),
            Self::Uninstalling => Look::new(Tone::Accent, Glyph::Turning, "Uninstalling"),
            Self::Failed => Look::new(Tone::Bad, Glyph::Cross, "Failed"),
            Self::Refused => Look::new(Tone::Warn, Glyph::Ban, "Refused"),
        }
    }
}

pub fn warnings(warnings: Vec<String>) -> impl IntoView {
    (!warnings.is_empty()).then(|| {
        view! {
            <Banner id="warnings" tone=Tone::Warn title="Worth a look">
                <ul>{warnings.iter().map(|warning| view! { <li>{sentence(warning)}</li> }).collect_view()}</ul>
            </Banner>
        }
    })
}

#[component]
pub fn Listing(text: String) -> impl IntoView {
    view! {
        <pre class="listing" tabindex="0">
            {text}
        </pre>
    }
}

pub fn download(visit: &Visit, instance: Result<TrilioVaultManager>) -> Response {
    match instance {
        Ok(instance) => {
            let file =
                format!("attachment; filename=\"{}.yaml\"", instance.metadata.name.as_deref().unwrap_or_default());
            let headers =
                [(CONTENT_TYPE, "application/yaml"), (CONTENT_DISPOSITION, &file), (CACHE_CONTROL, "no-store")];
            (headers, export(&instance)).into_response()
        }
        Err(refusal) => visit.show(Some(Section::Trilio), &[], || Err(refusal)),
    }
}
