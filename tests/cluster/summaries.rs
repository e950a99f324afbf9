//! Each provider, as a loopback server that follows its protocol. Summaries are never on without such an address.

use std::time::Duration;

use base64::{Engine, prelude::BASE64_STANDARD};
use serde_json::{Value, json};

use crate::support::*;

const KEY: &str = "the-providers-key";
const TEXT: &str = "A <b>shop</b>.";

struct Provider {
    name: &'static str,
    target: &'static str,
    /// The header that carries the key, and what stands before that.
    credential: (&'static str, &'static str),
    /// Where a request has the instructions and the facts.
    messages: [&'static str; 2],
    answer: Value,
}

fn providers() -> [Provider; 3] {
    let anthropic = Provider {
        name: "anthropic",
        target: "POST /v1/messages",
        credential: ("x-api-key", ""),
        messages: ["/system", "/messages/0/content"],
        answer: json!({
            "id": "msg_1", "type": "message", "role": "assistant", "model": "small", "stop_reason": "end_turn",
            "content": [{ "type": "text", "text": TEXT }], "usage": { "input_tokens": 9, "output_tokens": 3 },
        }),
    };
    let gemini = Provider {
        name: "gemini",
        target: "POST /v1/models/small:generateContent",
        credential: ("x-goog-api-key", ""),
        messages: ["/systemInstruction/parts/0/text", "/contents/0/parts/0/text"],
        answer: json!({
            "candidates": [{ "content": { "role": "model", "parts": [{ "text": TEXT }] }, "finishReason": "STOP" }],
            "usageMetadata": { "promptTokenCount": 9, "candidatesTokenCount": 3, "totalTokenCount": 12 },
        }),
    };
    let openai = Provider {
        name: "openai",
        target: "POST /v1/chat/completions",
        credential: ("authorization", "Bearer "),
        messages: ["/messages/0/content", "/messages/1/content"],
        answer: json!({
            "id": "chatcmpl-1", "object": "chat.completion", "created": 1, "model": "small",
            "choices": [{ "index": 0, "message": { "role": "assistant", "content": TEXT }, "finish_reason": "stop" }],
            "usage": { "prompt_tokens": 9, "completion_tokens": 3, "total_tokens": 12 },
        }),
    };
    [anthropic, gemini, openai]
}

fn settings(provider: &str, at: &Receiver, more: Value) -> Value {
    let mut settings =
        json!({ "enabled": true, "provider": provider, "model": "small", "address": format!("{}/v1", at.url) });
    settings.as_object_mut().unwrap().extend(more.as_object().cloned().unwrap());
    settings
}

async fn point_at(world: &World, provider: &str, script: impl IntoIterator<Item = Answer>, more: Value) -> Receiver {
    let receiver = Receiver::giving(script).await;
    let (status, view) = world.ask("", "PUT", "/ai", settings(provider, &receiver, more)).await;
    assert!(status == 200 && !view.to_string().contains(KEY), "{view}");
    receiver
}

async fn summary_with(world: &World, query: &str, words: &str) -> Value {
    let path = format!("/api/v1/applications/{}/summary?{query}", world.id("web"));
    eventually(words, async || when(world.json(&path).await, |summary| summary.to_string().contains(words))).await
}

#[tokio::test]
async fn each_provider_writes_a_summary_and_its_failures_disturb_nothing() {
    let world = World::with_shop("providers").await;
    assert_eq!(summary_with(&world, "", "state").await, json!({ "state": "off" }));
    let page = format!("/applications/{}", world.id("web"));
    // None is closed while Holdfast may still call it.
    let mut receivers = Vec::new();
    for Provider { name, target, credential: (header, scheme), messages, answer } in providers() {
        let slow = point_at(&world, name, [Answer::Silence], json!({ "apiKey": KEY, "timeoutSeconds": 1 })).await;
        summary_with(&world, "", "no answer came in time").await;
        world.page_when(&page, |page| page.contains("no answer came in time") && page.contains("Replicas ready")).await;
        receivers.push(slow);
        for malformed in [Answer::json("{\"cut"), Answer::json(json!({ "echo": KEY })), Answer::ok()] {
            receivers.push(point_at(&world, name, [malformed], json!({ "apiKey": KEY })).await);
            summary_with(&world, "", "did not follow the provider's protocol").await;
        }

        let busy = Answer::with(429, "retry-after: 2\r\n", &json!({ "error": { "message": KEY } }).to_string());
        let provider = point_at(&world, name, [busy, Answer::json(answer)], json!({ "apiKey": KEY })).await;
        assert_eq!(summary_with(&world, "", "ready").await["text"], TEXT);
        world.page_when(&page, |page| page.contains("A &lt;b&gt;shop") && page.contains("by a language model")).await;
        let (requests, prompt) = (provider.received(), world.json(&format!("/api/v1{page}/prompt")).await);
        assert!(requests.len() == 2 && requests[1].at - requests[0].at > Duration::from_millis(1900), "{requests:?}");
        assert_eq!((&*requests[1].target, &requests[1].headers[header]), (target, &format!("{scheme}{KEY}")));
        let sent = requests[1].json();
        assert_eq!(messages.map(|at| sent.pointer(at)), [prompt.get("instructions"), prompt.get("facts")], "{sent}");
        assert!(name != "anthropic" || requests[1].headers["anthropic-version"] == "2023-06-01");
        receivers.push(provider);
    }
    assert!(receivers.iter().all(|receiver| !receiver.transcript().contains("planted")));
    assert!(!world.holdfast.log().contains(KEY));
}

#[tokio::test]
async fn no_value_leaves_a_key_stays_with_its_address_and_summaries_are_cached_and_capped() {
    let mut world = World::with_recorded_shop("summaries").await;
    let [anthropic, _, openai] = providers().map(|provider| Answer::json(provider.answer));
    let provider = Receiver::giving([anthropic]).await;
    world
        .configure(json!({ "ai": settings("anthropic", &provider, json!({ "apiKey": KEY, "requestsPerHour": 3 })) }))
        .await;
    world.object_when(&world.own("globalconfigs/global-config"), |config| !config.to_string().contains(KEY)).await;
    world.patch(&world.path("configmaps/settings"), json!({ "data": { "colour": "planted-setting" } })).await;
    world.patch(&world.path("secrets/keys"), json!({ "stringData": { "password": "planted-anew" } })).await;
    world.run("set env deployment/web MODE=planted-variable").await;
    world.run("set image deployment/web web=registry.example.com/web:missing").await;
    let history = world.history_when("web", |history| history["incident"].is_object()).await;
    let [change, incident] =
        [&history["incident"]["suspect"], &history].map(|it| format!("generation={}", it["generation"]));
    let subjects = ["", &change, &incident, "incident=true"];
    for subject in subjects {
        summary_with(&world, subject, "ready").await;
    }
    let transcript = provider.transcript();
    assert!(transcript.contains("web:legacy to registry.example.com/web:missing") && transcript.contains("ImagePull"));
    assert!(!transcript.contains("planted") && !transcript.contains(&BASE64_STANDARD.encode("planted")[..8]));
    summary_with(&world, "generation=1", "the cap of 3 requests an hour is reached").await;

    world.holdfast.kill().await;
    world.start().await;
    world.history_when("web", |history| history["incident"].is_object()).await;
    for subject in subjects {
        summary_with(&world, subject, "ready").await;
    }
    assert_eq!(provider.received().len(), 3);

    let other = Receiver::giving([openai]).await;
    let (status, problem) = world.ask("", "PUT", "/ai", settings("anthropic", &other, json!({}))).await;
    assert_eq!((status, &problem["field"]), (422, &json!("apiKey")));
    world.configure(json!({ "ai": { "address": other.url } })).await;
    summary_with(&world, "", "entered for another address").await;
    world.configure(json!({ "ai": { "provider": "openai" } })).await;
    eventually("a request without the key", async || {
        summary_with(&world, "", "state").await;
        when(other.received().len().into(), |count| *count == 1)
    })
    .await;
    assert!(!other.transcript().contains(KEY));

    let redirect = Answer::with(307, &format!("location: {}\r\n", other.url), "");
    let _moved = point_at(&world, "gemini", [redirect], json!({ "apiKey": KEY })).await;
    summary_with(&world, "", "a redirect").await;
    assert_eq!(other.received().len(), 1);
}
