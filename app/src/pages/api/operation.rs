use leptos::prelude::*;
use serde_json::Value;

use super::schema::{entries, field, list, shape, text};
use crate::components::*;

pub fn entry(origin: &str, method: &str, path: &str, operation: &Value) -> AnyView {
    let method = method.to_uppercase();
    let tone = match method.as_str() {
        "GET" => Tone::Ice,
        "POST" => Tone::Good,
        "DELETE" => Tone::Bad,
        _ => Tone::Warn,
    };
    let parameter = |it: &Value| field(&text(&it["name"]), it["required"] == true, &it["schema"], &it["description"]);
    let parameters: Vec<_> = list(&operation["parameters"]).map(parameter).collect();
    let body = entries(&operation["requestBody"]["content"]).next().map(|(_, content)| shape(&content["schema"]));
    let reply = |(status, reply): (&String, &Value)| {
        let form = |(media_type, content): (&String, &Value)| {
            let media_type = media_type.split(';').next().unwrap_or_default().to_owned();
            view! {
                <div>
                    <span class="text-muted">{media_type}" "</span>
                    {shape(&content["schema"])}
                </div>
            }
        };
        let tagged = reply["headers"].get("ETag").map(|_| ", with an ETag");
        view! {
            <p>{format!("{status} {}", text(&reply["description"]))}{tagged}</p>
            {entries(&reply["content"]).map(form).collect_view()}
        }
    };
    let replies =
        entries(&operation["responses"]).filter(|(status, _)| status.starts_with('2')).map(reply).collect_view();
    let permissions = ["x-permission", "x-or-permission"].iter().filter_map(|key| operation[key].as_str());
    let (permission, example) = (Vec::from_iter(permissions).join(" or "), curl(origin, &method, path, operation));
    let id = text(&operation["operationId"]);
    view! {
        <details>
            <summary>
                <span class=format!("method {}", tone.class())>{method}</span>
                <code>{path.to_owned()}</code>
                <span>{text(&operation["summary"])}</span>
            </summary>
            <dl id=id class="facts">
                <Fact term="Permission">
                    <code>{permission}</code>
                </Fact>
                {(!parameters.is_empty())
                    .then(|| {
                        view! {
                            <Fact term="Parameters">
                                <ul>{parameters}</ul>
                            </Fact>
                        }
                    })}
                {body.map(|body| view! { <Fact term="Body">{body}</Fact> })}
                <Fact term="Reply">{replies}</Fact>
                <Fact term="Example">
                    <pre>{example}</pre>
                </Fact>
            </dl>
        </details>
    }
    .into_any()
}

/// What has to be filled in is a shell variable.
fn curl(origin: &str, method: &str, path: &str, operation: &Value) -> String {
    let required = list(&operation["parameters"]).filter(|it| it["in"] == "query" && it["required"] == true);
    let query: Vec<String> = required.map(|it| format!("{0}=${{{0}}}", text(&it["name"]))).collect();
    let query = if query.is_empty() { String::new() } else { format!("?{}", query.join("&")) };
    let method = if method == "GET" { String::new() } else { format!("-X {method} ") };
    let body = if operation.get("requestBody").is_some() { " --json @body.json" } else { "" };
    let path = path.replace('{', "${");
    format!("curl {method}\"{origin}{path}{query}\" \\\n  -H \"Authorization: Bearer $HOLDFAST_TOKEN\"{body}")
}
