use axum::response::Response;
use holdfast_model::{
    access::Action,
    notifications::{LastAttempt, WebhookView, random_signing_key},
    plans::listed,
    resources::{NotificationKind, Webhook, WebhookFormat},
};
use holdfast_server::Topic;
use leptos::{prelude::*, server_fn::ServerFn};
use strum::VariantArray;

use super::actions::{RemoveWebhook, SaveWebhook, TestWebhook};
use crate::{
    components::*,
    pages::settings,
    shell::{Screen, Section},
    text::{capitalized, number},
    web::Visit,
};

pub async fn page(visit: Visit) -> Response {
    let webhooks = visit.holdfast.webhooks(&visit.caller).await;
    visit.show(Some(Section::Settings), &[Topic::Webhooks], || {
        let (webhooks, refusal) = (webhooks?, visit.obstacle(Action::ChangeSettings));
        let detail = "Notifications go to people’s inboxes alone. Add a webhook to send them to a chat or a program.";
        let blank = view! { <Empty glyph=Glyph::Bell title="No webhooks" detail /> }.into_any();
        let content = items_or(webhooks.into_iter().map(|webhook| item(webhook, refusal.clone())), blank);
        let summary = "A webhook is told of the whole cluster, so choose where it leads with care".into_any();
        let adders = [WebhookFormat::Slack, WebhookFormat::Signed].map(|format| adder(format, refusal.clone()));
        let body = view! {
            <PageHeader title="Settings" summary>
                {adders}
            </PageHeader>
            {settings::parts::tabs()}
            {list_card(content)}
        };
        Ok(Screen::new("Webhooks", body))
    })
}

fn adder(format: WebhookFormat, refusal: Option<String>) -> AnyView {
    let label = match format {
        WebhookFormat::Slack => "Add Slack webhook",
        WebhookFormat::Signed => "Add signed webhook",
    };
    let blank = Webhook { id: String::new(), name: String::new(), format, kinds: Vec::new() };
    view! {
        <Dialog
            id=format!("add-{format}")
            label
            glyph=Glyph::Plus
            refusal
            title=label
            action=SaveWebhook::PATH
            confirm="Add"
        >
            {fields(blank)}
        </Dialog>
    }
    .into_any()
}

fn fields(Webhook { id, name, format, kinds }: Webhook) -> AnyView {
    let (url_hint, key_hint, key) = match id.is_empty() {
        true => (
            "It is kept in a Secret, and never shown again.",
            "Copy it now. It is never shown again.",
            random_signing_key(),
        ),
        false => ("Leave it empty to keep the stored one.", "Leave it empty to keep the stored one.", String::new()),
    };
    let key = (format == WebhookFormat::Signed).then(|| {
        view! {
            <Field label="Signing key" path="signingKey" hint=key_hint>
                <Input name="signing_key" value=key />
            </Field>
        }
    });
    // Not `Choice`, whose IDs would repeat in each dialog of the page.
    let tick = move |kind: &NotificationKind| {
        let checked = kinds.is_empty() || kinds.contains(kind);
        view! {
            <label class="choice">
                <input type="checkbox" name="kinds[]" value=kind.to_string() checked=checked />
                {kind.look().label}
            </label>
        }
    };
    view! {
        {(!id.is_empty()).then(|| view! { <Hidden name="id" value=id /> })}
        <Hidden name="format" value=format.to_string() />
        <Field label="Name" path="name">
            <Input name="name" value=name placeholder="#deployments" />
        </Field>
        <Field label="URL" path="url" hint=url_hint>
            <Input name="url" placeholder="https://" />
        </Field>
        {key}
        <FieldGroup label="What it is told" path="kinds">
            <p class="label" aria-hidden="true">
                "What it is told"
            </p>
            <div class="picker">{NotificationKind::VARIANTS.iter().map(tick).collect_view()}</div>
        </FieldGroup>
    }
    .into_any()
}

fn item(view: WebhookView, refusal: Option<String>) -> AnyView {
    let (state, webhook) = (state(&view), view.webhook);
    let Webhook { id, name, format, kinds } = webhook.clone();
    let told = if kinds.is_empty() { "Everything".to_owned() } else { listed(kinds.iter().map(|it| it.look().label)) };
    let (edit, remove) = (editor(webhook, refusal.clone()), remover(id.clone(), &name, refusal.clone()));
    let item_id = format!("webhook-{id}");
    view! {
        <li id=item_id class="flex-wrap py-3">
            <div class="wrap-anywhere">
                <p class="font-medium">{name}</p>
                <p class="hint">{format!("{} · {told}", capitalized(format))}</p>
                {state}
            </div>
            <div class="actions">
                <Form action=TestWebhook::PATH class="flex flex-row-reverse items-center gap-2">
                    <Hidden name="id" value=id />
                    <Button label="Send test" refusal />
                </Form>
                {edit}
                {remove}
            </div>
        </li>
    }
    .into_any()
}

fn state(WebhookView { waiting, last_attempt, retry_at, given_up, .. }: &WebhookView) -> Option<AnyView> {
    let LastAttempt { at, error } = last_attempt.clone()?;
    let look = match error {
        None => Look::new(Tone::Good, Glyph::Check, "Delivered"),
        Some(_) => Look::new(Tone::Bad, Glyph::Alert, "Failed"),
    };
    let counts = [(*waiting, "waiting"), (*given_up as usize, "given up")].into_iter().filter(|(count, _)| *count > 0);
    let counts: String = counts.map(|(count, what)| format!(" · {} {what}", number(count))).collect();
    let state = view! {
        <p class="mt-1 text-muted">
            <Badge look />
            " "
            <Ago at />
            {error.map(|error| format!(": {error}"))}
            {counts}
            {retry_at.map(|at| (" · next attempt ", view! { <Ago at /> }))}
        </p>
    };
    Some(state.into_any())
}

fn editor(webhook: Webhook, refusal: Option<String>) -> AnyView {
    let (id, title) = (format!("edit-{}", webhook.id), format!("Edit {}", webhook.name));
    view! {
        <Dialog id label="Edit" refusal title action=SaveWebhook::PATH confirm="Save">
            {fields(webhook)}
        </Dialog>
    }
    .into_any()
}

fn remover(webhook_id: String, name: &str, refusal: Option<String>) -> AnyView {
    let (id, title) = (format!("remove-{webhook_id}"), format!("Remove {name}?"));
    view! {
        <Dialog id label="Remove" refusal title action=RemoveWebhook::PATH danger=true>
            <p>"Its URL is deleted, and what is waiting for it is not sent."</p>
            <Hidden name="id" value=webhook_id />
        </Dialog>
    }
    .into_any()
}
