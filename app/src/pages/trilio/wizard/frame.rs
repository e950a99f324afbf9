//! What surrounds every step: the header, the list of steps, and Back and Next.

use holdfast_model::{
    access::Action,
    trilio::{Draft, MANIFEST_FIELD, WizardStep},
};
use leptos::{prelude::*, server_fn::ServerFn};
use strum::VariantArray;

use super::{
    Stand,
    actions::{DiscardTrilioDraft, ImportTrilio, SaveTrilio, TakeTrilioStep},
    step_title,
};
use crate::{components::*, pages::trilio::parts::SETTINGS_PATH, web::Visit};

pub(super) fn form(stand: Stand, draft: &Draft, content: AnyView, may_save: bool) -> AnyView {
    let has_input = !matches!(stand.step, WizardStep::Preflight | WizardStep::Review);
    view! {
        <form
            id="wizard"
            class="wizard"
            method="post"
            action=TakeTrilioStep::PATH
            novalidate
            data-draft=has_input.then_some("")
        >
            // Enter presses a form's first button.
            {neighbour(stand, 1)
                .map(|next| {
                    view! {
                        <button hidden name="to" value=next.to_string()>
                            "Next"
                        </button>
                    }
                })}
            <Hidden name="editing" value=stand.editing.unwrap_or_default() />
            <Hidden name="from" value=stand.step.to_string() />
            <Hidden name="turn" value=draft.turn.to_string() />
            {navigation(stand)}
            <div class="stack">{content} {footer(stand, may_save)}</div>
        </form>
    }
    .into_any()
}

/// An edit needs no preflight.
fn steps(stand: Stand) -> &'static [WizardStep] {
    &WizardStep::VARIANTS[usize::from(stand.editing.is_some())..]
}

fn neighbour(stand: Stand, offset: isize) -> Option<WizardStep> {
    let position = steps(stand).iter().position(|step| *step == stand.step)?;
    steps(stand).get(position.checked_add_signed(offset)?).copied()
}

pub(super) fn header(visit: &Visit, stand: Stand, title: String) -> AnyView {
    let editing = stand.editing.unwrap_or_default().to_owned();
    let for_new = stand.editing.is_none().then(|| {
        view! {
            <Button
                label="Settings"
                glyph=Glyph::Sliders
                press=Press::Visit(SETTINGS_PATH.to_owned())
                refusal=visit.obstacle(Action::ViewTrilio)
            />
            <Dialog id="import" label="Import" glyph=Glyph::File title="Import a manifest" action=ImportTrilio::PATH>
                <p>"It replaces what you have typed so far. Nothing is installed yet."</p>
                <Field label="File">
                    <input type="file" accept=".yaml,.yml,.json" />
                </Field>
                <div class="as-code">
                    <Field label="Manifest" path=MANIFEST_FIELD>
                        <TextArea name="manifest" placeholder="kind: TrilioVaultManager" />
                    </Field>
                </div>
            </Dialog>
        }
    });
    let parent = (visit.location.path != "/trilio").then(|| Parent::from(("Trilio", "/trilio")));
    view! {
        <PageHeader title nostrip:parent=parent>
            {for_new}
            <Dialog
                id="discard"
                label="Discard"
                title="Discard what you typed?"
                action=DiscardTrilioDraft::PATH
                danger=true
            >
                <p>"Nothing in the cluster changes."</p>
                <Hidden name="editing" value=editing />
            </Dialog>
        </PageHeader>
    }
    .into_any()
}

fn navigation(stand: Stand) -> AnyView {
    let entry = |&step: &WizardStep| {
        view! {
            <button name="to" value=step.to_string() aria-current=(step == stand.step).then_some("step")>
                <span>{step_title(step)}</span>
            </button>
        }
    };
    view! {
        <nav class="steps" aria-label="Steps">
            {steps(stand).iter().map(entry).collect_view()}
        </nav>
    }
    .into_any()
}

fn footer(stand: Stand, may_save: bool) -> AnyView {
    let go = |label: &'static str, class: &'static str, step: WizardStep| {
        view! {
            <button class=class name="to" value=step.to_string()>
                {label}
            </button>
        }
    };
    let save = (stand.step == WizardStep::Review).then(|| {
        let label = if stand.editing.is_some() { "Save changes" } else { "Install" };
        view! {
            <button class="button primary ml-auto" formaction=SaveTrilio::PATH disabled=!may_save>
                {label}
            </button>
        }
    });
    view! {
        <div id="wizard-footer" class="grid gap-2">
            <Problem />
            <div class="actions">
                {neighbour(stand, -1).map(|step| go("Back", "button", step))}
                {neighbour(stand, 1).map(|step| go("Next", "button primary ml-auto", step))} {save}
            </div>
        </div>
    }
    .into_any()
}
