use holdfast_model::{
    plans::Preset,
    resources::{Mode, ScopeKind, Severity, Template},
};
use leptos::prelude::*;
use strum::VariantArray;

use super::{PlanForm, pickers};
use crate::{components::*, pages::plans::parts::preset_of, text::capitalized, web::Visit};

pub fn about(form: &PlanForm) -> AnyView {
    let PlanForm { name, description, .. } = form.clone();
    view! {
        <div id="about" class="card form p-4">
            <Field label="Name" path="name" hint="Everyone who is refused sees it.">
                <Input name="form[name]" value=name placeholder="Black Friday" />
            </Field>
            <Field label="Description" path="description">
                <TextArea name="form[description]" value=description placeholder="Why this plan exists" />
            </Field>
        </div>
    }
    .into_any()
}

pub fn scope(visit: &Visit, form: &PlanForm) -> AnyView {
    let kind = |kind: ScopeKind, detail: &'static str| {
        view! {
            <Choice
                radio=true
                name="form[scope_kind]"
                value=kind.to_string()
                checked=form.scope_kind == kind
                label=capitalized(kind)
                detail
            />
        }
    };
    let kinds = [
        kind(ScopeKind::Applications, "With their members, as those come and go."),
        kind(ScopeKind::Namespaces, "With everything in them."),
    ];
    let picker = pickers::scope(visit, form);
    view! {
        <Card id="scope" title="What it protects">
            <div class="form p-4">
                <div class="choices sm:grid-cols-2">{kinds}</div>
                {picker}
            </div>
        </Card>
    }
    .into_any()
}

pub fn rules(form: &PlanForm) -> AnyView {
    let current = preset_of(&form.templates);
    let preset = |&preset: &Preset| {
        view! {
            <button name="preset" value=preset.to_string() aria-pressed=(current == Some(preset)).to_string()>
                {preset.title()}
            </button>
        }
    };
    let aside = view! {
        <div class="segments" role="group" aria-label="Presets">
            {Preset::VARIANTS.iter().map(preset).collect_view()}
        </div>
    };
    let template = |&template: &Template| {
        let checked = form.templates.contains(&template);
        let broader = template.implied_by().filter(|all| !checked && all.iter().all(|it| form.templates.contains(it)));
        let detail = broader.map_or_else(
            || capitalized(template.forbids()),
            |all| format!("Already refused by {}", all.iter().map(|it| it.title()).collect::<Vec<_>>().join(" + ")),
        );
        view! { <Choice name="form[templates][]" value=template.to_string() checked label=template.title() detail /> }
    };
    let mode = |mode: Mode, detail: &'static str| {
        view! {
            <Choice
                radio=true
                name="form[mode]"
                value=mode.to_string()
                checked=form.mode == mode
                label=mode.look().label
                detail
            />
        }
    };
    let modes = [
        mode(Mode::Enforce, "Refuse the change, and record it."),
        mode(Mode::Audit, "Allow it with a warning, and record it."),
    ];
    let (templates, parameters) = (Template::VARIANTS.iter().map(template).collect_view(), parameters(form));
    view! {
        <Card id="rules" title="What it refuses" aside=aside.into_any()>
            <div class="form p-4">
                <FieldGroup label="Changes to refuse" path="policies">
                    <div class="choices sm:grid-cols-2">{templates}</div>
                </FieldGroup>
                {parameters}
            </div>
            <div class="choices border-t p-4 sm:grid-cols-2" role="radiogroup" aria-label="Mode">
                {modes}
            </div>
        </Card>
    }
    .into_any()
}

/// Hidden rather than left out while their template is not chosen, so that they keep their values.
fn parameters(form: &PlanForm) -> AnyView {
    let lacks = |template| !form.templates.contains(&template);
    let PlanForm { block_autoscaler, image_patterns, tags, .. } = form.clone();
    view! {
        <div hidden=lacks(Template::BlockReplicaScaling)>
            <Choice
                name="form[block_autoscaler]"
                value="true"
                checked=block_autoscaler
                label="Stop the autoscaler too"
                detail="Otherwise it goes on following the load."
            />
        </div>
        <div hidden=lacks(Template::BlockImageTypes)>
            <Field label="Image patterns" path="policies.imagePatterns">
                <Input name="form[image_patterns]" value=image_patterns placeholder="docker.io/*, */debug:*" />
            </Field>
        </div>
        <div hidden=lacks(Template::BlockImageTags)>
            <Field label="Image tags" path="policies.tags" hint="An image with no tag counts as latest.">
                <Input name="form[tags]" value=tags placeholder="latest, dev" />
            </Field>
        </div>
    }
    .into_any()
}

pub fn people(visit: &Visit, form: &PlanForm) -> AnyView {
    let (participants, contact, checked) =
        (pickers::participants(visit, form), form.contact.clone(), form.require_approval);
    view! {
        <Card id="people" title="Who is involved">
            <div class="form p-4">
                <Choice
                    name="form[require_approval]"
                    value="true"
                    checked
                    label="Require approval"
                    detail="The plan, and each edit of it, waits until someone else approves."
                />
                <Field label="Contact" path="contact" hint="Refusals say to ask here for an exemption.">
                    <Input name="form[contact]" value=contact placeholder="#release-captains" />
                </Field>
                {participants}
                <p class="hint">"To let someone through, save the plan and grant an exemption on its page."</p>
            </div>
        </Card>
    }
    .into_any()
}

pub fn fine_print(form: &PlanForm) -> AnyView {
    let PlanForm { exclusions, extra_kinds, severity, priority, .. } = form.clone();
    let is_used = !exclusions.is_empty() || !extra_kinds.is_empty();
    view! {
        <details id="fine-print" class="card" open=is_used>
            <summary class="px-4 py-3">"Exclusions, extra kinds, severity and priority"</summary>
            <div class="form border-t p-4 sm:grid-cols-2">
                <Field
                    label="Exclusions"
                    path="exclusions"
                    hint="Left alone. One on each line: Kind, Kind/name or Kind/namespace/name, where * is any name."
                >
                    <TextArea name="form[exclusions]" value=exclusions placeholder="ConfigMap/feature-flags" />
                </Field>
                <Field
                    label="Extra kinds"
                    path="extraKinds"
                    hint="Protected besides the built-in kinds. One on each line."
                >
                    <TextArea name="form[extra_kinds]" value=extra_kinds placeholder="cert-manager.io/v1/Certificate" />
                </Field>
                <Field label="Severity">
                    <Select
                        name="form[severity]"
                        value=severity.to_string()
                        options=options(Severity::VARIANTS, |severity| capitalized(severity))
                    />
                </Field>
                <Field
                    label="Priority"
                    path="priority"
                    hint="Orders lists, highest first. Overlapping plans all apply."
                >
                    <Input name="form[priority]" kind="number" value=priority placeholder="0" />
                </Field>
            </div>
        </details>
    }
    .into_any()
}
