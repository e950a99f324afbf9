//! JSON schemas, as lists of fields.

use leptos::prelude::*;
use serde_json::Value;

pub fn text(value: &Value) -> String {
    value.as_str().unwrap_or_default().to_owned()
}

pub fn list(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().into_iter().flatten()
}

pub fn entries(value: &Value) -> impl Iterator<Item = (&String, &Value)> {
    value.as_object().into_iter().flatten()
}

/// A description, with what is between backticks as code.
pub fn prose(description: &Value) -> AnyView {
    let part = |(position, part): (usize, &str)| match position % 2 {
        0 => part.replace('\n', " ").into_any(),
        _ => view! { <code>{part.to_owned()}</code> }.into_any(),
    };
    text(description).split('`').enumerate().map(part).collect_view().into_any()
}

pub fn entry(name: &str, definition: &Value) -> AnyView {
    view! {
        <details>
            <summary>
                <code>{name.to_owned()}</code>
                <span>{prose(&definition["description"])}</span>
            </summary>
            // A browser opens the details around what a link points at.
            <div id=format!("type-{name}") class="p-4">
                {shape(definition)}
            </div>
        </details>
    }
    .into_any()
}

pub fn field(name: &str, is_required: bool, schema: &Value, description: &Value) -> AnyView {
    view! {
        <li>
            <code class="font-semibold">{name.to_owned()}</code>
            {is_required.then(|| view! { <span class="hint">" required"</span> })}
            " "
            {shape(schema)}
            {description.is_string().then(|| view! { <p class="text-muted">{prose(description)}</p> })}
        </li>
    }
    .into_any()
}

/// `null` is left out, as the fields that can hold it are the ones that are not required.
pub fn shape(schema: &Value) -> AnyView {
    if let Some((_, name)) = schema["$ref"].as_str().and_then(|target| target.rsplit_once('/')) {
        return view! {
            <a class="link" href=format!("#type-{name}")>
                {name.to_owned()}
            </a>
        }
        .into_any();
    }
    let code = |value: &Value| view! { <code class="text-good">{value.to_string()}</code> }.into_any();
    let choices = list(&schema["anyOf"]).chain(list(&schema["oneOf"])).filter(|choice| choice["type"] != "null");
    let values = list(&schema["enum"]).chain(schema.get("const")).filter(|value| !value.is_null());
    let choices: Vec<AnyView> = choices.map(shape).chain(values.map(code)).collect();
    let is_required = |name: &str| list(&schema["required"]).any(|required| required == name);
    let own = |(name, it): (&String, &Value)| {
        field(name, is_required(name), it, it.get("description").unwrap_or(&it["anyOf"][0]["description"]))
    };
    let fields: Vec<AnyView> = entries(&schema["properties"]).map(own).collect();
    if !fields.is_empty() || !choices.is_empty() {
        let separated =
            choices.into_iter().enumerate().map(|(position, choice)| ((position > 0).then_some(" or "), choice));
        return ((!fields.is_empty()).then(|| view! { <ul>{fields}</ul> }), separated.collect_view()).into_any();
    }
    if let Some(content) = schema.get("contentSchema") {
        return shape(content);
    }
    if let Some(items) = schema.get("items") {
        return ("list of ", shape(items)).into_any();
    }
    if let Some(values) = schema.get("additionalProperties").filter(|values| values.is_object()) {
        return ("map of ", shape(values)).into_any();
    }
    let kind = list(&schema["type"]).chain([&schema["type"]]).filter_map(Value::as_str).find(|kind| *kind != "null");
    let kind = if schema["format"] == "date-time" { "RFC 3339 time" } else { kind.unwrap_or("any JSON") };
    view! { <span class="text-muted">{kind.to_owned()}</span> }.into_any()
}
