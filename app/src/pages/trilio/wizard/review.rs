//! What saving would do.

use holdfast_model::{
    history::LinePair,
    names::fingerprint,
    trilio::{Draft, InstancePreview, at_control},
};
use holdfast_server::Error;
use leptos::prelude::*;
use serde_json::json;

use super::{Stand, step_path, step_title, wizard_path};
use crate::{
    components::*,
    pages::{
        history::diff_row,
        trilio::parts::{Listing, SETTINGS_PATH, warnings},
    },
    text::sentence,
    web::Visit,
};

pub async fn of(visit: &Visit, editing: Option<&str>, draft: &Draft) -> Result<InstancePreview, Error> {
    visit.holdfast.preview_trilio(&visit.caller, editing, json!(draft.instance()?)).await
}

pub fn cards(stand: Stand, preview: Result<InstancePreview, Error>) -> AnyView {
    let export = format!("{}/export", wizard_path(stand.editing));
    let export =
        view! { <Button label="Export for GitOps" glyph=Glyph::Download press=Press::Visit(export) /> }.into_any();
    let InstancePreview { manifest, changes, generation, warnings: cautions, also_creates, chart_version, rendered } =
        match preview {
            Ok(preview) => preview,
            Err(error) => return obstacle(stand, &error, export),
        };
    let additions = (!also_creates.is_empty()).then(|| {
        view! {
            <Banner id="additions" tone=Tone::Accent title="Install also creates">
                <ul>{also_creates.iter().map(|what| view! { <li>{sentence(what)}</li> }).collect_view()}</ul>
            </Banner>
        }
    });
    let chart = match (rendered, &chart_version) {
        (Some(text), _) => view! { <Listing text /> }.into_any(),
        (None, Some(_)) => remark("Helm could not render it, and may fail to install it."),
        (None, None) => remark("Another controller brings the chart, so it cannot be shown."),
    };
    let version = chart_version
        .map(|version| view! { <span class="hint">{format!("Version {version}, with credentials masked")}</span> });
    view! {
        <Hidden name="reviewed" value=fingerprint(&manifest) />
        {generation.map(|generation| view! { <Hidden name="generation" value=generation.to_string() /> })}
        {warnings(cautions)}
        {additions}
        {stand.editing.map(|_| differences(changes))}
        <Card id="manifest" title="Manifest" aside=export>
            <Listing text=manifest />
        </Card>
        <Card id="chart" title="Rendered chart" aside=version.into_any()>
            {chart}
        </Card>
    }
    .into_any()
}

/// Why it cannot be saved, and the way to where that is mended. A valid manifest can be exported without a chart.
fn obstacle(stand: Stand, error: &Error, export: AnyView) -> AnyView {
    let message = sentence(&error.to_string());
    let (label, href, export) =
        match error.field_error().filter(|fault| fault.field != "chart").cloned().map(at_control) {
            Some((step, _)) => (step_title(step), step_path(stand.editing, step), None),
            None => ("Trilio settings", SETTINGS_PATH.to_owned(), Some(export)),
        };
    view! {
        <Banner id="obstacle" tone=Tone::Bad title="This cannot be saved yet">
            <p>{message}</p>
            <div class="actions mt-2">
                <a class="button" href=href>
                    "Go to "
                    {label}
                </a>
                {export}
            </div>
        </Banner>
    }
    .into_any()
}

fn differences(hunks: Vec<Vec<LinePair>>) -> AnyView {
    let hunk = |lines: Vec<LinePair>| view! { <tbody>{lines.into_iter().map(diff_row).collect_view()}</tbody> };
    let content = match hunks.is_empty() {
        true => view! { <p class="text-muted">"Nothing differs from the instance in the cluster."</p> }.into_any(),
        false => view! {
            <table class="sides" aria-label="Changes">
                <thead>
                    <tr>
                        <th scope="col">"Now"</th>
                        <th scope="col">"After saving"</th>
                    </tr>
                </thead>
                {hunks.into_iter().map(hunk).collect_view()}
            </table>
        }
        .into_any(),
    };
    view! {
        <Card id="changes" title="Changes">
            <div class="p-4">{content}</div>
        </Card>
    }
    .into_any()
}
