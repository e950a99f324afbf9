use holdfast_model::trilio::{CheckOutcome, PreflightCheck};
use leptos::prelude::*;

use crate::{components::*, text::sentence};

impl State for CheckOutcome {
    fn look(&self) -> Look {
        match self {
            Self::Passed => Look::new(Tone::Good, Glyph::Check, "Passed"),
            Self::Warning => Look::new(Tone::Warn, Glyph::Alert, "Needed to back up"),
            Self::Failed => Look::new(Tone::Bad, Glyph::Cross, "Needed to install"),
        }
    }
}

pub fn card(checks: Vec<PreflightCheck>) -> AnyView {
    let item = |PreflightCheck { title, outcome, detail, fix }| {
        view! {
            <li class="max-sm:flex-col max-sm:items-start max-sm:gap-y-1">
                <div>
                    <p class="font-medium">{title}</p>
                    <p class="text-muted">{sentence(&detail)}</p>
                    {fix.map(|fix| view! { <p>"Fix: "{fix}</p> })}
                </div>
                <Badge look=outcome.look() />
            </li>
        }
    };
    view! {
        <Card
            id="preflight"
            title="Preflight"
            aside=view! { <span class="hint">"These checks only read"</span> }.into_any()
        >
            <ul class="items">{checks.into_iter().map(item).collect_view()}</ul>
        </Card>
    }
    .into_any()
}
