use kube::CustomResource;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use strum::{Display, VariantArray};

use super::{MOST_WEBHOOKS, TrilioSettings, Webhook, is_default};
use crate::enforcement::well_known_controllers;

pub const CONFIG_NAME: &str = "global-config";

/// Settings. Changes take effect without a restart.
#[derive(CustomResource, JsonSchema, Clone, Debug, PartialEq, Serialize, Deserialize)]
#[kube(group = "erpi.telark", version = "v1alpha1", kind = "GlobalConfig", namespaced, category = "holdfast")]
#[kube(derive = "PartialEq", doc = "Holdfast's settings. There is one, named global-config.")]
#[kube(validation = Rule::new("self.metadata.name == 'global-config'").message("the one GlobalConfig is named global-config"))]
#[kube(printcolumn(name = "Engine", type_ = "string", json_path = ".spec.enforcement.engine"))]
#[kube(printcolumn(name = "Cluster", type_ = "string", json_path = ".spec.cluster.version"))]
#[kube(printcolumn(name = "URL", type_ = "string", json_path = ".spec.publicURL"))]
#[serde(rename_all = "camelCase", default)]
pub struct ConfigSpec {
    pub user_settings: UserSettings,
    pub ai: AiSettings,
    /// Where notifications are sent, besides the inbox.
    #[serde(skip_serializing_if = "is_default")]
    #[schemars(length(max = MOST_WEBHOOKS))]
    pub webhooks: Vec<Webhook>,
    pub cluster: ClusterFacts,
    /// Hidden from discovery and refused in plans. Holdfast's own namespace always is.
    pub excluded_namespaces: Vec<String>,
    /// Applications that are to count as one.
    #[serde(skip_serializing_if = "is_default")]
    pub joined_applications: Vec<ApplicationJoin>,
    pub snapshots: SnapshotSettings,
    pub sessions: SessionSettings,
    pub oidc: OidcSettings,
    pub enforcement: EnforcementSettings,
    pub trilio: TrilioSettings,
    /// Where people reach the dashboard. `holdfast serve` records it, for links.
    #[serde(rename = "publicURL", skip_serializing_if = "Option::is_none")]
    pub public_url: Option<String>,
}

impl Default for ConfigSpec {
    fn default() -> Self {
        Self {
            user_settings: UserSettings::default(),
            ai: AiSettings::default(),
            webhooks: Vec::new(),
            cluster: ClusterFacts::default(),
            excluded_namespaces: ["kube-system", "kube-public", "kube-node-lease"].map(String::from).into(),
            joined_applications: Vec::new(),
            snapshots: SnapshotSettings::default(),
            sessions: SessionSettings::default(),
            oidc: OidcSettings::default(),
            enforcement: EnforcementSettings::default(),
            trilio: TrilioSettings::default(),
            public_url: None,
        }
    }
}

/// Defaults for the dashboard.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct UserSettings {
    pub theme: Theme,
    pub density: Density,
    /// Rows on a page.
    #[schemars(range(min = 1, max = 1000))]
    pub ui_view_size: i32,
    /// How often to poll when the live stream is unavailable.
    #[schemars(range(min = 1, max = 3600))]
    pub fetch_interval_seconds: i32,
}

impl Default for UserSettings {
    fn default() -> Self {
        Self { theme: Theme::System, density: Density::Comfortable, ui_view_size: 50, fetch_interval_seconds: 30 }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema, Display, VariantArray)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Theme {
    System,
    Light,
    Dark,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema, Display, VariantArray)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Density {
    Comfortable,
    Compact,
}

/// Summaries written by a language model.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct AiSettings {
    pub enabled: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub provider: Option<AiProvider>,
    /// Write-only: a value put here is moved into the Secret `holdfast-ai`. It goes only to the address set with it.
    #[serde(skip_serializing_if = "is_default")]
    pub api_key: String,
    /// Left out: a small model of the provider.
    #[serde(skip_serializing_if = "is_default")]
    pub model: String,
    /// The base of the provider's API, such as `http://ollama:11434/v1`. Left out: the provider's own.
    #[serde(skip_serializing_if = "is_default")]
    pub address: String,
    /// The most requests in any hour.
    #[schemars(range(min = 1, max = 10000))]
    pub requests_per_hour: i32,
    /// How long the provider may take over one summary.
    #[schemars(range(min = 1, max = 600))]
    pub timeout_seconds: i32,
}

impl Default for AiSettings {
    fn default() -> Self {
        let (api_key, model, address) = Default::default();
        Self { enabled: false, provider: None, api_key, model, address, requests_per_hour: 60, timeout_seconds: 60 }
    }
}

/// `openai` is also for any address that is compatible with it, such as Ollama's.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema, Display, VariantArray)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum AiProvider {
    Anthropic,
    Gemini,
    OpenAi,
}

/// What Holdfast found out about the cluster.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct ClusterFacts {
    /// The API server's version.
    #[serde(skip_serializing_if = "is_default")]
    pub version: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ApplicationJoin {
    /// The name of the application that takes the others in.
    pub name: String,
    /// Its namespace.
    pub namespace: String,
    /// The applications that become part of it.
    pub application_ids: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct SnapshotSettings {
    /// How many recent snapshots of each application are kept.
    #[schemars(range(min = 1, max = 1000))]
    pub max_per_app: i32,
}

impl Default for SnapshotSettings {
    fn default() -> Self {
        Self { max_per_app: 5 }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct SessionSettings {
    /// How long a new session lasts.
    #[schemars(range(min = 1, max = 720))]
    pub lifetime_hours: i32,
}

impl Default for SessionSettings {
    fn default() -> Self {
        Self { lifetime_hours: 24 }
    }
}

/// Sign-in with Google or another OpenID provider. Its client secret is `clientSecret` in the Secret `holdfast-oidc`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct OidcSettings {
    pub enabled: bool,
    /// The client ID, whoever the provider is.
    #[serde(rename = "googleClientID", skip_serializing_if = "is_default")]
    pub google_client_id: String,
    /// Exactly as the provider spells it.
    pub issuer: String,
    /// People from these domains need no invitation.
    #[serde(skip_serializing_if = "is_default")]
    pub allowed_domains: Vec<String>,
    /// The ID of the role that they get.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub default_role: Option<String>,
}

impl OidcSettings {
    pub const GOOGLE: &str = "https://accounts.google.com";
}

impl Default for OidcSettings {
    fn default() -> Self {
        Self {
            enabled: false,
            google_client_id: String::new(),
            issuer: Self::GOOGLE.to_owned(),
            allowed_domains: Vec::new(),
            default_role: None,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct EnforcementSettings {
    pub engine: Engine,
    /// Under Kyverno, deploy the deprecated `Policy` even where `NamespacedValidatingPolicy` is served.
    #[serde(skip_serializing_if = "is_default")]
    pub legacy_kyverno_policies: bool,
    /// Controllers that keep applications alive, and so pass every plan, each for its own job alone.
    #[schemars(length(max = 100))]
    pub trusted_controllers: Vec<TrustedController>,
}

impl Default for EnforcementSettings {
    fn default() -> Self {
        Self { engine: Engine::Native, legacy_kyverno_policies: false, trusted_controllers: well_known_controllers() }
    }
}

/// What enforces plans: the API server's own admission policies, or Kyverno.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema, Display, VariantArray)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Engine {
    Native,
    Kyverno,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct TrustedController {
    /// As `namespace/name`.
    #[schemars(length(max = 320), regex(pattern = r"^[a-z0-9-]+/[a-z0-9.-]+$"))]
    pub service_account: String,
    /// What it may write, named as in RBAC: `secrets`, `deployments/scale`.
    #[schemars(length(min = 1, max = 30), inner(length(max = 100), regex(pattern = r"^[a-z0-9]+(/[a-z]+)?$")))]
    pub resources: Vec<String>,
}
