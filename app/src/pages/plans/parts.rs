use std::sync::Arc;

use holdfast_model::{
    access::Action,
    plans::{Preset, Window, listed},
    resources::{Mode, Phase, PlanHealth, Scope, ScopeKind, Template, Terms, TimeMode},
    views::{PlanSummary, PlanView},
};
use leptos::prelude::*;
use strum::VariantArray;

use crate::{components::*, text::counted, web::Visit};

pub fn plan_path(id: &str) -> String {
    format!("/plans/{id}")
}

impl State for Phase {
    fn look(&self) -> Look {
        match self {
            Self::Active => Look::new(Tone::Ice, Glyph::Snowflake, "Active"),
            Self::Failed => Look::new(Tone::Bad, Glyph::Cross, "Failed"),
            Self::PendingApproval => Look::new(Tone::Warn, Glyph::Person, "Needs approval"),
            Self::Scheduled => Look::new(Tone::Accent, Glyph::Clock, "Scheduled"),
            Self::Draft => Look::new(Tone::Neutral, Glyph::Pencil, "Draft"),
            Self::Terminated => Look::new(Tone::Neutral, Glyph::Check, "Ended"),
            Self::Canceled => Look::new(Tone::Neutral, Glyph::Minus, "Canceled"),
        }
    }
}

impl State for PlanHealth {
    fn look(&self) -> Look {
        match self {
            Self::Unknown => Look::new(Tone::Neutral, Glyph::Dashed, "Not proven"),
            Self::Healthy => Look::new(Tone::Good, Glyph::Check, "Healthy"),
            Self::Drifted => Look::new(Tone::Warn, Glyph::Alert, "Drifted"),
            Self::Degraded => Look::new(Tone::Bad, Glyph::Alert, "Degraded"),
        }
    }
}

impl State for Mode {
    fn look(&self) -> Look {
        match self {
            Self::Enforce => Look::new(Tone::Ice, Glyph::Snowflake, "Enforce"),
            Self::Audit => Look::new(Tone::Neutral, Glyph::Eye, "Audit only"),
        }
    }
}

pub fn preset_of(templates: &[Template]) -> Option<Preset> {
    let matches =
        |own: &[Template]| own.len() == templates.len() && own.iter().all(|template| templates.contains(template));
    Preset::VARIANTS.iter().copied().find(|preset| matches(preset.templates()))
}

pub fn rules_in_brief(terms: &Terms) -> String {
    let templates: Vec<Template> = terms.policies.iter().map(|policy| policy.template).collect();
    match (preset_of(&templates), templates.as_slice()) {
        (Some(preset), _) => preset.title().to_owned(),
        (None, [_] | [_, _]) => listed(templates.iter().map(|template| template.title())),
        (None, _) => counted(templates.len(), "rule"),
    }
}

pub fn scope_in_brief(scope: &Scope) -> String {
    let (names, noun) = match scope.kind {
        ScopeKind::Applications => (&scope.application_ids, "application"),
        ScopeKind::Namespaces => (&scope.namespaces, "namespace"),
    };
    if names.len() <= 2 { names.join(", ") } else { counted(names.len(), noun) }
}

/// The next thing that time will do to the plan, or the last that it did.
pub fn timing(plan: &PlanView) -> AnyView {
    match (plan.phase, plan.window, plan.audit.terminated_at) {
        (Phase::Active, Some(Window { end, .. }), _) => view! {
            "Until "
            <Moment at=end />
        }
        .into_any(),
        (Phase::Active, None, _) => "Until canceled".into_any(),
        (Phase::Scheduled | Phase::PendingApproval, Some(Window { start, .. }), _) => view! {
            "From "
            <Moment at=start />
        }
        .into_any(),
        (Phase::Terminated | Phase::Canceled, _, Some(at)) => view! {
            "Ended "
            <Ago at />
        }
        .into_any(),
        _ => time_mode_label(plan.terms.time_mode).into_any(),
    }
}

pub fn time_mode_label(mode: TimeMode) -> &'static str {
    match mode {
        TimeMode::Permanent => "Until canceled",
        TimeMode::TimeRange => "One window",
        TimeMode::Recurring => "Every week",
    }
}

/// The phase, with the mode and the health where they make it mean less.
pub fn standing(plan: &PlanView) -> AnyView {
    let is_ailing = plan.phase == Phase::Active && matches!(plan.health, PlanHealth::Drifted | PlanHealth::Degraded);
    let is_audit = plan.effective_terms().mode == Mode::Audit;
    view! {
        <span class="badges">
            <Badge look=plan.phase.look() />
            {is_audit.then(|| view! { <Badge look=Mode::Audit.look() /> })}
            {is_ailing.then(|| view! { <Badge look=plan.health.look() /> })}
        </span>
    }
    .into_any()
}

/// An entry of `ul.items`.
#[component]
pub fn PlanItem(plan: PlanView) -> impl IntoView {
    let terms = plan.effective_terms();
    view! {
        <li id=format!("plan-{}", plan.id)>
            <div>
                <a class="name mr-1" href=plan_path(&plan.id)>
                    {terms.name.clone()}
                </a>
                " "
                <span class="inline-block text-muted">{timing(&plan)}</span>
                <p class="hint">{format!("{} · {}", rules_in_brief(terms), scope_in_brief(&terms.scope))}</p>
            </div>
            {standing(&plan)}
        </li>
    }
}

/// The active plans over an application, led by one that enforces.
#[component]
pub fn Protection(plans: Vec<Arc<PlanSummary>>) -> impl IntoView {
    plans.iter().min_by_key(|plan| plan.mode == Mode::Audit).map(|plan| {
        let Look { tone, glyph, label } = plan.mode.look();
        view! {
            <a class=format!("badge named {}", tone.class()) href=plan_path(&plan.id) title=label>
                <Icon glyph />
                <span>{plan.name.clone()}</span>
                {(plans.len() > 1).then(|| format!("+{}", plans.len() - 1))}
            </a>
        }
    })
}

pub fn new_plan_button(visit: &Visit) -> AnyView {
    let (press, refusal) = (Press::Visit("/plans/new".to_owned()), visit.obstacle(Action::WritePlans));
    view! { <Button label="New plan" glyph=Glyph::Plus emphasis=Emphasis::Primary press refusal /> }.into_any()
}

/// The header of the list and of the calendar.
pub(super) fn plans_header(visit: &Visit) -> AnyView {
    let (tabs, new_plan) =
        (vec![("List", "/plans".to_owned()), ("Calendar", "/plans/calendar".to_owned())], new_plan_button(visit));
    view! {
        <PageHeader title="Plans" summary="Which changes are refused, where and when".into_any()>
            <Tabs label="Views" tabs />
            {new_plan}
        </PageHeader>
    }
    .into_any()
}

/// What a daylight-saving change does to coming windows.
#[component]
pub fn ClockNotes(notes: Vec<String>) -> impl IntoView {
    (!notes.is_empty()).then(|| {
        view! {
            <Banner id="clock-notes" tone=Tone::Accent title="The clocks change on the edge of a window">
                {notes.into_iter().map(|note| view! { <p>{note}</p> }).collect_view()}
            </Banner>
        }
    })
}
