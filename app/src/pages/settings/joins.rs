use holdfast_model::resources::ApplicationJoin;
use leptos::{prelude::*, server_fn::ServerFn};

use super::actions::{JoinApplications, PartApplications};
use crate::components::*;

pub fn card(joins: Vec<ApplicationJoin>, refusal: Option<String>) -> AnyView {
    let aside = join_dialog(refusal.clone());
    let items = joins.into_iter().map(|join| item(join, refusal.clone())).collect_view();
    view! {
        <Card id="joins" title="Joined applications" aside>
            <p class="px-4 py-3 text-muted">
                "Applications in different namespaces count as one only when one release holds them, or you join them."
            </p>
            <ul class="items border-t empty:hidden">{items}</ul>
        </Card>
    }
    .into_any()
}

fn join_dialog(refusal: Option<String>) -> AnyView {
    view! {
        <Dialog
            id="join"
            label="Join"
            glyph=Glyph::Plus
            refusal
            title="Join applications"
            action=JoinApplications::PATH
        >
            <p>"One application takes the others in. They share its history, plans and rollbacks from then on."</p>
            <Field label="Its name" path="joinedApplications.name">
                <Input name="name" placeholder="checkout" />
            </Field>
            <Field label="Its namespace" path="joinedApplications.namespace">
                <Input name="namespace" placeholder="shop" />
            </Field>
            <Field label="The others’ IDs" path="joinedApplications.applicationIds">
                <TextArea name="ids" placeholder="checkout-db.databases" />
            </Field>
        </Dialog>
    }
    .into_any()
}

fn item(ApplicationJoin { name, namespace, application_ids }: ApplicationJoin, refusal: Option<String>) -> AnyView {
    let whole = format!("{name}.{namespace}");
    let (item_id, id, title) = (format!("join-{whole}"), format!("part-{whole}"), format!("Part {whole}?"));
    view! {
        <li id=item_id>
            <div>
                <code>{whole}</code>
                <p class="hint">"Takes in "{application_ids.join(", ")}</p>
            </div>
            <Dialog id label="Part" refusal title action=PartApplications::PATH danger=true>
                <p>"Each becomes an application of its own again."</p>
                <Hidden name="name" value=name />
                <Hidden name="namespace" value=namespace />
            </Dialog>
        </li>
    }
    .into_any()
}
