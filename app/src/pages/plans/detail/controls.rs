//! The buttons that move a plan through its life. The phase decides which are shown, and the server which are allowed.

use holdfast_model::{
    plans::BREAK_GLASS_LASTS,
    resources::{Mode, Phase},
    views::{PlanAction, PlanDetail},
};
use leptos::{prelude::*, server_fn::ServerFn};

use crate::{
    components::*,
    pages::plans::{
        actions::{ActivatePlan, ApprovePlan, BreakGlass, CancelPlan, DeletePlan, DuplicatePlan, RejectPlan},
        parts::{plan_path, rules_in_brief, scope_in_brief},
    },
    text::capitalized,
    web::Visit,
};

pub fn refusal(detail: &PlanDetail, action: PlanAction) -> Option<String> {
    detail.refusals.get(&action).map(capitalized)
}

/// The hidden fields that say which plan is meant.
pub fn subject(detail: &PlanDetail) -> AnyView {
    view! {
        <Hidden name="id" value=&detail.plan.id />
        <Hidden name="revision" value=&detail.plan.revision />
    }
    .into_any()
}

pub fn lifecycle(visit: &Visit, detail: &PlanDetail) -> AnyView {
    let phase = detail.plan.phase;
    let edit = Press::Visit(plan_path(&detail.plan.id) + "/edit");
    view! {
        {(phase == Phase::Active).then(|| break_glass(visit, detail))}
        <Button label="Edit" glyph=Glyph::Pencil press=edit refusal=refusal(detail, PlanAction::Edit) />
        {duplicate(detail)}
        {(phase <= Phase::Scheduled).then(|| cancel(detail))}
        {delete(detail)}
        {matches!(phase, Phase::Draft | Phase::Canceled).then(|| activate(detail))}
    }
    .into_any()
}

fn activate(detail: &PlanDetail) -> AnyView {
    let (terms, subject) = (&detail.plan.terms, subject(detail));
    let label = if detail.plan.phase == Phase::Draft { "Activate" } else { "Reactivate" };
    let when =
        if terms.require_approval { "once someone else has approved it" } else { "as soon as its schedule says" };
    let mode = if terms.mode == Mode::Audit { " (audit only)" } else { "" };
    let effect = format!("“{}”{mode} will apply to {} {when}.", rules_in_brief(terms), scope_in_brief(&terms.scope));
    view! {
        <Dialog
            id="activate"
            label
            opener=Emphasis::Primary
            refusal=refusal(detail, PlanAction::Activate)
            title=format!("{label} this plan?")
            action=ActivatePlan::PATH
        >
            <p>{effect}</p>
            {subject}
        </Dialog>
    }
    .into_any()
}

fn duplicate(detail: &PlanDetail) -> AnyView {
    let (subject, refusal) = (subject(detail), refusal(detail, PlanAction::Duplicate));
    view! {
        <Dialog id="duplicate" label="Duplicate" refusal title="Duplicate this plan?" action=DuplicatePlan::PATH>
            <p>"The copy has the same terms, and is a draft until you activate it."</p>
            {subject}
        </Dialog>
    }
    .into_any()
}

fn loss(detail: &PlanDetail) -> String {
    match detail.plan.phase {
        Phase::Active => {
            format!("It stops protecting {} at once.", scope_in_brief(&detail.plan.effective_terms().scope))
        }
        _ => "It will not run.".to_owned(),
    }
}

fn cancel(detail: &PlanDetail) -> AnyView {
    let (subject, loss) = (subject(detail), loss(detail));
    view! {
        <Dialog
            id="cancel"
            label="Cancel plan"
            refusal=refusal(detail, PlanAction::Cancel)
            title="Cancel this plan?"
            action=CancelPlan::PATH
            danger=true
        >
            <p>{loss}" You can reactivate it later."</p>
            {subject}
        </Dialog>
    }
    .into_any()
}

fn delete(detail: &PlanDetail) -> AnyView {
    let (subject, loss) = (subject(detail), loss(detail));
    view! {
        <Dialog
            id="delete"
            label="Delete"
            refusal=refusal(detail, PlanAction::Delete)
            title="Delete this plan?"
            action=DeletePlan::PATH
            confirm="Delete plan"
            danger=true
        >
            <p>{loss}" This cannot be undone. Its violations and its report are kept."</p>
            {subject}
        </Dialog>
    }
    .into_any()
}

fn break_glass(visit: &Visit, detail: &PlanDetail) -> AnyView {
    let (subject, identity) = (subject(detail), visit.caller.kubernetes_username.clone());
    view! {
        <Dialog
            id="break-glass"
            label="Break glass"
            glyph=Glyph::Bolt
            refusal=refusal(detail, PlanAction::BreakGlass)
            title="Break glass"
            action=BreakGlass::PATH
            confirm="Let me through"
            danger=true
        >
            <p>
                "Your kubectl identity, "<code>{identity}</code>", passes this plan for "{BREAK_GLASS_LASTS.as_mins()}
                " minutes. Everyone else stays out, and each change that you make is recorded."
            </p>
            <Field label="Reason" path="reason">
                <Input name="reason" placeholder="What is the emergency?" />
            </Field>
            {subject}
        </Dialog>
    }
    .into_any()
}

pub fn approval(detail: &PlanDetail) -> AnyView {
    let (title, meanwhile) = match detail.plan.accepted {
        Some(_) => (
            "An edit is waiting for approval",
            "The earlier terms stay in force until someone else approves the new ones.",
        ),
        None => ("Waiting for approval", "It takes effect once someone other than its author has approved it."),
    };
    let (approved, rejected) = (subject(detail), subject(detail));
    let (may_not_approve, may_not_reject) = (refusal(detail, PlanAction::Approve), refusal(detail, PlanAction::Reject));
    view! {
        <Banner id="approval" tone=Tone::Warn title>
            <p>{meanwhile}</p>
            <div class="actions mt-2">
                <Dialog
                    id="approve"
                    label="Approve"
                    opener=Emphasis::Primary
                    refusal=may_not_approve
                    title="Approve these terms?"
                    action=ApprovePlan::PATH
                >
                    <p>"They take effect as their schedule says, and the report names you as the approver."</p>
                    {approved}
                </Dialog>
                <Dialog
                    id="reject"
                    label="Reject"
                    refusal=may_not_reject
                    title="Reject these terms?"
                    action=RejectPlan::PATH
                    danger=true
                >
                    <p>"They will not take effect. The author can edit the plan and ask again."</p>
                    <Field label="Reason" path="reason">
                        <Input name="reason" />
                    </Field>
                    {rejected}
                </Dialog>
            </div>
        </Banner>
    }
    .into_any()
}
