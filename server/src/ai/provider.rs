//! One request to a provider.

use std::time::Duration;

use genai::{
    Client, ModelIden, ServiceTarget,
    adapter::AdapterKind,
    chat::{ChatOptions, ChatRequest},
    resolver::{AuthData, Endpoint},
    webc,
};
use holdfast_model::{
    ai::{Destination, Prompt, Summary},
    outbound::Failure,
    resources::AiProvider,
};

use crate::{failures, now, outbound};

/// Far more than a summary takes, since a model's thinking counts too.
const MOST_TOKENS: u32 = 2048;
/// OpenAI's protocol has no request without a key. Ollama and its like ignore this one.
const NO_KEY: &str = "none";

pub async fn ask(to: &Destination, key: Option<&str>, prompt: &Prompt, patience: Duration) -> Result<Summary, Failure> {
    let adapter = match to.provider {
        AiProvider::Anthropic => AdapterKind::Anthropic,
        AiProvider::Gemini => AdapterKind::Gemini,
        AiProvider::OpenAi => AdapterKind::OpenAI,
    };
    // Given in full, so that the library takes neither an address nor a key from the environment.
    let target = ServiceTarget {
        endpoint: Endpoint::from_owned(to.address.as_str()),
        auth: AuthData::from_single(key.unwrap_or(NO_KEY)),
        model: ModelIden::new(adapter, to.model.clone()),
    };
    let http = outbound::client().timeout(patience).build().map_err(|error| failures::of_request(&error))?;
    let client = Client::builder().with_reqwest(http).build().map_err(failure)?;
    let request = ChatRequest::from_user(prompt.facts.clone()).with_system(prompt.instructions.clone());
    let options = ChatOptions::default().with_max_tokens(MOST_TOKENS);
    let answer = client.exec_chat(target, request, Some(&options)).await.map_err(failure)?;
    Summary::new(&answer.texts().concat(), &to.model, now()).ok_or(Failure::Malformed)
}

/// The library's own texts quote the request and the reply.
fn failure(error: genai::Error) -> Failure {
    match error {
        genai::Error::WebModelCall { webc_error: webc::Error::Reqwest(error), .. } => failures::of_request(&error),
        genai::Error::WebModelCall {
            webc_error: webc::Error::ResponseFailedStatus { status, headers, .. }, ..
        } => failures::of_status(status, &headers),
        _ => Failure::Malformed,
    }
}
