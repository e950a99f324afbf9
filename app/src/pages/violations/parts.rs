use holdfast_model::ledger::{Attempt, Outcome, Violation};
use leptos::prelude::*;

use crate::{
    components::*,
    text::{capitalized, number},
};

impl State for Outcome {
    fn look(&self) -> Look {
        match self {
            Self::Refused => Look::new(Tone::Bad, Glyph::Ban, "Refused"),
            Self::Audited => Look::new(Tone::Warn, Glyph::Eye, "Audited"),
            Self::Exempted => Look::new(Tone::Accent, Glyph::Key, "Exempted"),
        }
    }
}

/// Kyverno's records may not name anyone.
pub fn user_of(attempt: &Attempt) -> String {
    attempt.user.clone().unwrap_or_else(|| format!("Unknown ({})", attempt.source))
}

pub fn repeats(violation: &Violation) -> Option<String> {
    (violation.count > 1).then(|| format!("{} times", number(violation.count as usize)))
}

/// An entry of `ul.items`.
#[component]
pub fn ViolationItem(violation: Violation) -> impl IntoView {
    let attempt = &violation.attempt;
    view! {
        <li id=format!("violation-{}", violation.id)>
            <div>
                <p>{capitalized(attempt.action())}</p>
                <p class="hint">
                    {format!("{} · {} · ", user_of(attempt), attempt.plan_name)}<Ago at=violation.last_at />
                    {repeats(&violation).map(|repeats| format!(" · {repeats}"))}
                </p>
            </div>
            <Badge look=attempt.outcome.look() />
        </li>
    }
}
