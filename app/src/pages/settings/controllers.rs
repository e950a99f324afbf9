use holdfast_model::resources::TrustedController;
use leptos::{prelude::*, server_fn::ServerFn};

use super::actions::{DistrustController, TrustController};
use crate::components::*;

pub fn card(controllers: Vec<TrustedController>, refusal: Option<String>) -> impl IntoView {
    let aside = trust_dialog(refusal.clone()).into_any();
    let detail = "Only Kubernetes’ own controllers pass a freeze.";
    let blank = view! { <Empty glyph=Glyph::Shield title="No trusted controllers" detail /> }.into_any();
    let content = items_or(controllers.into_iter().map(|controller| item(controller, refusal.clone())), blank);
    view! {
        <Card id="controllers" title="Trusted controllers" aside>
            <p class="border-b px-4 py-3 text-muted">
                "These keep applications alive, so they pass every plan, each for its own job alone. "
                "Deployment tools do not belong here."
            </p>
            {content}
        </Card>
    }
}

fn trust_dialog(refusal: Option<String>) -> impl IntoView {
    view! {
        <Dialog
            id="trust"
            label="Add controller"
            glyph=Glyph::Plus
            refusal
            title="Trust a controller"
            action=TrustController::PATH
            confirm="Trust"
        >
            <p>"It will pass every plan when it writes these resources."</p>
            <Field label="Service account" path="enforcement.trustedControllers.serviceAccount">
                <Input name="account" placeholder="namespace/name" />
            </Field>
            <Field label="Resources" path="enforcement.trustedControllers.resources" hint="Named as in RBAC.">
                <Input name="resources" placeholder="secrets, deployments/scale" />
            </Field>
        </Dialog>
    }
}

fn item(TrustedController { service_account, resources }: TrustedController, refusal: Option<String>) -> impl IntoView {
    let item_id = format!("controller-{service_account}");
    let (id, title) = (format!("distrust-{service_account}"), format!("Stop trusting {service_account}?"));
    view! {
        <li id=item_id>
            <div>
                <code>{service_account.clone()}</code>
                <p class="hint">"May write "{resources.join(", ")}</p>
            </div>
            <Dialog id label="Remove" refusal title action=DistrustController::PATH confirm="Stop trusting" danger=true>
                <p>"Plans will refuse its writes like anyone else’s, including the plans that are running now."</p>
                <Hidden name="account" value=service_account />
            </Dialog>
        </li>
    }
}
