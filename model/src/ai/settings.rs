//! From the settings to the one place that is asked, and the key that it may be shown.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    FieldError,
    outbound::{parse_address, pasted},
    resources::{AiProvider, AiSettings},
};

const MAX_MODEL_BYTES: usize = 200;
const MAX_KEY_BYTES: usize = 4000;

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Destination {
    pub provider: AiProvider,
    pub model: String,
    /// It ends in a slash.
    pub address: String,
}

/// What the Secret holds.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct StoredKey {
    api_key: String,
    /// Where the key may be sent. Empty: to a provider's own address.
    address: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct AiSettingsView {
    #[serde(flatten)]
    pub settings: AiSettings,
    /// Whether a key is stored that was entered for the address in use.
    pub has_key: bool,
    /// Why no summary can be written, although they are switched on.
    pub problem: Option<String>,
}

impl AiProvider {
    pub fn own_address(self) -> &'static str {
        match self {
            Self::Anthropic => "https://api.anthropic.com/v1/",
            Self::Gemini => "https://generativelanguage.googleapis.com/v1beta/",
            Self::OpenAi => "https://api.openai.com/v1/",
        }
    }

    pub fn default_model(self) -> &'static str {
        match self {
            Self::Anthropic => "claude-haiku-4-5",
            Self::Gemini => "gemini-flash-latest",
            Self::OpenAi => "gpt-5.4-mini",
        }
    }
}

impl AiSettings {
    /// Empty while neither an address nor a provider is set.
    fn address(&self) -> Result<String, FieldError> {
        if pasted(&self.address).is_empty() {
            return Ok(self.provider.map(AiProvider::own_address).unwrap_or_default().to_owned());
        }
        let url = parse_address("address", &self.address)?;
        if url.authority().contains('@') || url.query().is_some() || url.fragment().is_some() {
            return Err(FieldError::new("address", "must end with its path, and hold no credentials: it is no secret"));
        }
        Ok(format!("{}/", url.as_str().trim_end_matches('/')))
    }

    pub fn destination(&self) -> Result<Destination, FieldError> {
        let provider = self.provider.ok_or_else(|| FieldError::new("provider", "choose one"))?;
        let (address, model) = (self.address()?, pasted(&self.model));
        let model = if model.is_empty() { provider.default_model() } else { model };
        // Gemini has it in the path of the request.
        let is_plain = model.chars().all(|c| c.is_ascii_alphanumeric() || "-_.:/@".contains(c));
        if !is_plain || model.contains("..") || model.len() > MAX_MODEL_BYTES {
            return Err(FieldError::new("model", format!("must be a name such as {}", provider.default_model())));
        }
        let destination = Destination { provider, model: model.to_owned(), address };
        if destination.is_self_hosted() && pasted(&self.model).is_empty() {
            return Err(FieldError::new("model", "name the model that this address serves"));
        }
        Ok(destination)
    }

    /// The key that is being entered, tied to the address that it is entered with.
    pub fn entered_key(&self) -> Option<StoredKey> {
        let api_key = pasted(&self.api_key).to_owned();
        let address = self.address().unwrap_or_else(|_| "nowhere".to_owned());
        (!api_key.is_empty()).then_some(StoredKey { api_key, address })
    }

    /// As they are saved: tidy, and without the key.
    pub fn checked(&self, key: &StoredKey) -> Result<Self, FieldError> {
        let ranges =
            [("requestsPerHour", self.requests_per_hour, 10_000), ("timeoutSeconds", self.timeout_seconds, 600)];
        if let Some((field, _, most)) = ranges.iter().find(|(_, value, most)| !(1..=*most).contains(value)) {
            return Err(FieldError::new(*field, format!("must be between 1 and {most}")));
        }
        self.address()?;
        let typed = pasted(&self.api_key);
        if typed.len() > MAX_KEY_BYTES || !typed.bytes().all(|byte| byte.is_ascii_graphic()) {
            return Err(FieldError::new("apiKey", "must be the key alone, with no spaces or line breaks in it"));
        }
        if self.enabled {
            self.destination()?.key(key)?;
        }
        let (model, address) = (pasted(&self.model).to_owned(), pasted(&self.address).to_owned());
        Ok(Self { model, address, api_key: String::new(), ..*self })
    }

    pub fn view(&self, key: &StoredKey) -> AiSettingsView {
        let has_key = self.destination().is_ok_and(|destination| matches!(destination.key(key), Ok(Some(_))));
        let problem = self.checked(key).err().filter(|_| self.enabled).map(|error| error.to_string());
        AiSettingsView { settings: Self { api_key: String::new(), ..self.clone() }, has_key, problem }
    }
}

impl Destination {
    /// Such as Ollama, which may need no key.
    fn is_self_hosted(&self) -> bool {
        self.provider == AiProvider::OpenAi && self.address != self.provider.own_address()
    }

    pub fn key<'a>(&self, stored: &'a StoredKey) -> Result<Option<&'a str>, FieldError> {
        let meant_for = if stored.address.is_empty() { self.provider.own_address() } else { &stored.address };
        match pasted(&stored.api_key) {
            key if !key.is_empty() && meant_for == self.address => Ok(Some(key)),
            _ if self.is_self_hosted() => Ok(None),
            "" => Err(FieldError::new("apiKey", "enter the provider's key")),
            _ => Err(FieldError::new("apiKey", "the stored key was entered for another address; enter it again")),
        }
    }
}
