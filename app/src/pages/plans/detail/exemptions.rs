use holdfast_model::{
    resources::{Exemption, Phase, SubjectKind},
    views::{PlanAction, PlanDetail, PlanView},
};
use leptos::{prelude::*, server_fn::ServerFn};
use strum::VariantArray;

use super::controls::{refusal, subject};
use crate::{
    components::*,
    pages::plans::actions::{GrantExemption, RevokeExemption},
};

/// In minutes.
const DURATIONS: [(u16, &str); 6] =
    [(30, "30 minutes"), (60, "1 hour"), (240, "4 hours"), (1440, "1 day"), (10_080, "1 week"), (43_200, "30 days")];

fn kind_label(kind: &SubjectKind) -> &'static str {
    match kind {
        SubjectKind::User => "User",
        SubjectKind::Group => "Group",
        SubjectKind::ServiceAccount => "Service account",
    }
}

pub fn card(detail: &PlanDetail) -> AnyView {
    let items = detail.plan.exemptions.iter().map(|exemption| item(detail, exemption.clone()));
    let content = items_or(items, remark("Nobody is exempt."));
    view! {
        <Card id="exemptions" title="Exemptions" aside=grant(detail)>
            {content}
        </Card>
    }
    .into_any()
}

fn grant(detail: &PlanDetail) -> AnyView {
    let subject = subject(detail);
    let PlanView { phase, window, .. } = detail.plan;
    let end = window.filter(|_| matches!(phase, Phase::Active | Phase::Scheduled)).map(|window| window.end);
    let whole_window = end.map(|end| (String::new(), format!("To its end, {}", moment_text(end, &clock().zone))));
    let durations = DURATIONS.map(|(minutes, label)| (minutes.to_string(), format!("{label} from now")));
    let durations = whole_window.into_iter().chain(durations).collect();
    // An hour from now would be over before a scheduled plan begins.
    let duration = if phase == Phase::Scheduled && end.is_some() { "" } else { "60" };
    let until = end.map(|end| view! { <Hidden name="until" value=end.to_string() /> });
    view! {
        <Dialog
            id="grant"
            label="Grant exemption"
            glyph=Glyph::Plus
            refusal=refusal(detail, PlanAction::Exempt)
            title="Grant an exemption"
            action=GrantExemption::PATH
            confirm="Grant"
        >
            <p>"Lets one Kubernetes identity through this plan for a time. Each use is recorded."</p>
            <Field label="Kind">
                <Select name="kind" options=options(SubjectKind::VARIANTS, kind_label) />
            </Field>
            <Field label="Name" path="name" hint="As Kubernetes knows them. Give a service account as namespace/name.">
                <Input name="name" />
            </Field>
            <Field label="Lasts" path="expiresAt">
                <Select name="minutes" options=durations value=duration />
            </Field>
            {until}
            <Field label="Reason" path="reason" hint="Required. It goes into the plan’s report.">
                <Input name="reason" />
            </Field>
            {subject}
        </Dialog>
    }
    .into_any()
}

fn item(detail: &PlanDetail, Exemption { kind, name, reason, expires_at, break_glass }: Exemption) -> AnyView {
    let (subject, key) = (subject(detail), format!("{kind}-{name}-{}", expires_at.as_millisecond()));
    view! {
        <li id=format!("exemption-{key}")>
            <div>
                <span class="mr-1 font-medium">{name.clone()}</span>
                " "
                {break_glass.then(|| view! { <Badge look=Look::new(Tone::Bad, Glyph::Bolt, "Broke glass") /> })}
                <p class="hint">{kind_label(&kind)}" · expires "<Ago at=expires_at />" · "{reason}</p>
            </div>
            <Dialog
                id=format!("revoke-{key}")
                label="Revoke"
                refusal=refusal(detail, PlanAction::Exempt)
                title=format!("Revoke the exemption of {name}?")
                action=RevokeExemption::PATH
                danger=true
            >
                <p>"The plan applies to them again at once."</p>
                <Hidden name="kind" value=kind.to_string() />
                <Hidden name="name" value=name />
                {subject}
            </Dialog>
        </li>
    }
    .into_any()
}
