use holdfast_model::{
    access::Action,
    trilio::{InstanceDetail, InstanceState, Keeper, VERSION_FIELD, WizardStep},
};
use leptos::{prelude::*, server_fn::ServerFn};

use crate::{
    components::*,
    pages::trilio::{
        actions::{RetryTrilio, UninstallTrilio, UpgradeTrilio},
        parts::instance_path,
        wizard::step_path,
    },
    web::Visit,
};

pub fn buttons(visit: &Visit, key: &str, detail: &InstanceDetail) -> AnyView {
    let InstanceDetail { summary, release, .. } = detail.clone();
    let leaving = (summary.state == InstanceState::Uninstalling).then(|| "It is being uninstalled".to_owned());
    let may_not_manage = visit.obstacle(Action::ManageTrilio);
    let refusal = may_not_manage.clone().or(leaving.clone());
    let key_field = || view! { <Hidden name="key" value=key /> };
    let (retried, upgraded, uninstalled) = (key_field(), key_field(), key_field());
    let is_stuck = matches!(summary.state, InstanceState::Failed | InstanceState::Refused);
    let retry = (is_stuck && summary.keeper == Keeper::Holdfast).then(|| {
        let refusal = refusal.clone();
        view! { <Form action=RetryTrilio::PATH>{retried} <Button label="Try again" glyph=Glyph::Turning refusal /></Form> }
    });
    let runs = summary.version.map_or(String::new(), |version| format!("Version {version} runs now. "));
    let consequence = match summary.keeper {
        Keeper::Nobody => {
            "This deletes the resource. Its namespace is not allowed, so any Helm release stays.".to_owned()
        }
        _ => format!("This deletes the resource and removes the Helm release {release}. No more backups are made."),
    };
    let name = summary.name;
    view! {
        {retry}
        <Button
            label="Export"
            glyph=Glyph::Download
            press=Press::Visit(format!("{}/export", instance_path(key)))
            refusal=may_not_manage
        />
        <Button
            label="Edit"
            glyph=Glyph::Pencil
            press=Press::Visit(step_path(Some(key), WizardStep::Scope))
            refusal=refusal.clone()
        />
        <Dialog
            id="upgrade"
            label="Upgrade"
            glyph=Glyph::ArrowUp
            refusal
            title="Upgrade Trilio"
            action=UpgradeTrilio::PATH
        >
            <p>{runs}"There is no way back to an older version."</p>
            {upgraded}
            <Field label="New version" path=VERSION_FIELD>
                <Input name="version" />
            </Field>
        </Dialog>
        <Dialog
            id="uninstall"
            label="Uninstall"
            refusal=visit.obstacle(Action::UninstallTrilio).or(leaving)
            title=format!("Uninstall {name}?")
            action=UninstallTrilio::PATH
            danger=true
        >
            <p>{consequence}</p>
            {uninstalled}
            <Field label="Type its name to confirm" path="confirm">
                <Input name="confirm" />
            </Field>
        </Dialog>
    }
    .into_any()
}
