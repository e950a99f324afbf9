//! What a rollback would do, and the form that starts it.

use axum::{extract::Path, response::Response};
use holdfast_model::{
    access::Action,
    rollback::{self, RollbackPreview, RollbackRequest, Step, Verb},
};
use leptos::{prelude::*, server_fn::ServerFn};
use serde::Deserialize;

use super::{
    actions::RollBack,
    parts::{ObjectName, field_list, history_link, history_path},
};
use crate::{
    components::*,
    pages::plans::parts::plan_path,
    shell::{Screen, Section},
    text::{capitalized, counted},
    web::{Result, Visit},
};

#[derive(Deserialize)]
struct Target {
    to: i64,
}

pub async fn page(visit: Visit, Path(id): Path<String>) -> Response {
    let preview: Result<_> = async {
        let Target { to } = visit.location.parse()?;
        let request = RollbackRequest { target_generation: to, ..RollbackRequest::default() };
        Ok(visit.holdfast.preview_rollback(&visit.caller, &id, &request).await?)
    }
    .await;
    // Every rendering is a dry run, so it follows neither applications nor history.
    visit.show(Some(Section::Applications), &[], || {
        let preview = preview?;
        let title = format!("Roll back to generation {}", preview.target_generation);
        let (banners, confirmation) = (banners(&preview), confirmation(&visit, &id, &preview));
        let (taken, left): (Vec<_>, Vec<_>) = preview.steps.into_iter().partition(Step::is_taken);
        let (taken, left) = (steps("taken", "Will be restored", taken), steps("left", "Left alone", left));
        let body = view! {
            <PageHeader title=title.clone() parent=history_link(&id) />
            {banners}
            <Form action=RollBack::PATH class="form grid-cols-1">
                {taken}
                {left}
                {confirmation}
            </Form>
        };
        Ok(Screen::new(title, body))
    })
}

fn banners(preview: &RollbackPreview) -> AnyView {
    let (tone, title, detail) = match (preview.refusal(true), preview.refusal(false), preview.taken().count()) {
        (Some(refusal), ..) => (Tone::Bad, "The dry run failed, so nothing will be changed".to_owned(), refusal),
        (None, Some(refusal), _) => (Tone::Ice, "A freeze refuses this rollback".to_owned(), refusal),
        (.., 0) => {
            (Tone::Neutral, "Nothing to restore".to_owned(), "The live objects match, or are left alone.".to_owned())
        }
        (.., count) if preview.missing_namespaces.is_empty() => {
            let detail = "A snapshot is taken first, so this can be undone.".to_owned();
            (Tone::Good, format!("The dry run passed for {}", counted(count, "resource")), detail)
        }
        _ => {
            let title = format!("The namespace {} will be created first", preview.missing_namespaces.join(", "));
            (Tone::Accent, title, "What goes into it gets its dry run then.".to_owned())
        }
    };
    let warnings = preview.warnings.iter().cloned().map(|warning| view! { <p>{warning}</p> }).collect_view();
    let warnings = (!preview.warnings.is_empty()).then(|| {
        view! {
            <Banner id="warnings" tone=Tone::Warn title="It may not last">
                {warnings}
            </Banner>
        }
    });
    view! {
        <Banner id="verdict" tone title>
            {detail}
        </Banner>
        {warnings}
    }
    .into_any()
}

fn steps(id: &'static str, title: &'static str, steps: Vec<Step>) -> Option<AnyView> {
    (!steps.is_empty()).then(|| {
        view! {
            <Card id title>
                // A long list scrolls by itself, so that the button stays within reach.
                <ul class="objects max-h-[70dvh] overflow-y-auto" tabindex="0">
                    {steps.into_iter().map(step).collect_view()}
                </ul>
            </Card>
        }
        .into_any()
    })
}

fn step(Step { object, verb, choice, note, fields, obstacle, .. }: Step) -> AnyView {
    let verb = match verb {
        Verb::Create => "Create again",
        Verb::Update => "Restore",
        Verb::Remove => "Remove",
    };
    let action = match choice {
        rollback::Choice::Always => view! { <span class="text-muted">{verb}</span> }.into_any(),
        rollback::Choice::Never => ().into_any(),
        rollback::Choice::Ticked | rollback::Choice::Unticked => {
            let label = format!("{verb} {}", object.name);
            view! { <Choice name="include[]" value=object.key() checked=choice == rollback::Choice::Ticked label /> }
                .into_any()
        }
    };
    let refusal = obstacle.map(|obstacle| match obstacle.plan_id {
        Some(id) => view! {
            "Refused by the plan "
            <a class="underline" href=plan_path(&id)>
                {id.clone()}
            </a>
        }
        .into_any(),
        None => capitalized(obstacle.message).into_any(),
    });
    view! {
        <li id=format!("step-{}", object.key())>
            <header>
                <ObjectName object=object.clone() />
                {action}
            </header>
            {note.map(|note| view! { <p class="text-muted">{note}</p> })}
            {refusal.map(|refusal| view! { <p class="text-bad">{refusal}</p> })}
            {field_list(fields)}
        </li>
    }
    .into_any()
}

fn confirmation(visit: &Visit, id: &str, preview: &RollbackPreview) -> AnyView {
    let go_back = view! { <Button label="Go back" press=Press::Visit(history_path(id)) /> };
    if preview.steps.iter().all(|step| step.choice == rollback::Choice::Never) {
        return view! { <div id="confirm">{go_back}</div> }.into_any();
    }
    let may_be_frozen = !preview.missing_namespaces.is_empty()
        || preview.steps.iter().any(|step| step.obstacle.as_ref().is_some_and(|obstacle| obstacle.plan_id.is_some()));
    let no_owner = visit.obstacle_on(Action::OverrideFreezes, id);
    let override_field = (may_be_frozen && no_owner.is_none()).then(|| {
        let hint = "A freeze lets the rollback pass only with this. It goes into the plan’s report, with your name.";
        view! {
            <Field label="Reason to override the freeze" path="overrideReason" hint>
                <Input name="override_reason" />
            </Field>
        }
    });
    let refusal = match preview.refusal(true) {
        Some(_) => Some("The dry run failed".to_owned()),
        None => preview.refusal(false).and(no_owner).map(|_| "Only an Owner can override a freeze".to_owned()),
    };
    view! {
        <div id="confirm" class="card form p-4">
            <Hidden name="id" value=id />
            <Hidden name="generation" value=preview.target_generation.to_string() />
            <Field label="Reason" path="reason" hint="Optional. It is kept in the history.">
                <Input name="reason" />
            </Field>
            {override_field}
            <div class="flex justify-end gap-2">
                {go_back}
                <Button label="Roll back" glyph=Glyph::Undo emphasis=Emphasis::Danger refusal />
            </div>
        </div>
    }
    .into_any()
}
