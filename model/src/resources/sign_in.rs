use jiff::Timestamp;
use kube::{CustomResource, KubeSchema};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::is_default;

/// One authenticator of one user.
#[derive(CustomResource, KubeSchema, Clone, Debug, PartialEq, Serialize, Deserialize)]
#[kube(group = "erpi.telark", version = "v1alpha1", kind = "UserPasskey", namespaced)]
#[kube(derive = "PartialEq", doc = "One authenticator of one user.")]
#[kube(printcolumn(name = "User", type_ = "string", json_path = ".spec.userID"))]
#[kube(printcolumn(name = "Last used", type_ = "date", json_path = ".spec.lastUsedAt"))]
#[kube(printcolumn(name = "Age", type_ = "date", json_path = ".metadata.creationTimestamp"))]
#[serde(rename_all = "camelCase")]
pub struct PasskeySpec {
    /// Equals `metadata.name`.
    #[serde(default, skip_serializing_if = "is_default")]
    pub id: String,
    /// Base64.
    #[serde(rename = "credentialID")]
    pub credential_id: String,
    #[serde(rename = "userID")]
    pub user_id: String,
    /// The public key and its WebAuthn flags, as JSON.
    pub public_key: String,
    /// The authenticator's counter at the last sign-in.
    #[serde(default)]
    pub sign_count: i64,
    #[serde(default)]
    pub device_metadata: DeviceMetadata,
    pub created_at: Timestamp,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub last_used_at: Option<Timestamp>,
}

/// A signed-in browser.
#[derive(CustomResource, KubeSchema, Clone, Debug, PartialEq, Serialize, Deserialize)]
#[kube(group = "erpi.telark", version = "v1alpha1", kind = "UserSession", namespaced)]
#[kube(derive = "PartialEq", doc = "A signed-in browser. Deleting it signs that browser out.")]
#[kube(printcolumn(name = "User", type_ = "string", json_path = ".spec.userID"))]
#[kube(printcolumn(name = "Expires", type_ = "string", json_path = ".spec.expiresAt"))]
#[kube(printcolumn(name = "Age", type_ = "date", json_path = ".metadata.creationTimestamp"))]
#[serde(rename_all = "camelCase")]
pub struct SessionSpec {
    /// Derived one way from the cookie, so reading it lets nobody in.
    #[serde(default, skip_serializing_if = "is_default")]
    pub id: String,
    #[serde(rename = "userID")]
    pub user_id: String,
    #[serde(default)]
    pub device_metadata: DeviceMetadata,
    pub expires_at: Timestamp,
    pub created_at: Timestamp,
    pub last_seen_at: Timestamp,
}

/// What the browser said about itself.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct DeviceMetadata {
    #[serde(default)]
    pub user_agent: String,
    /// The name that its owner gave it.
    #[serde(default, skip_serializing_if = "is_default")]
    pub label: String,
}

impl DeviceMetadata {
    /// Its label, or else such as "Firefox on Linux".
    pub fn name(&self) -> String {
        // Each browser and system also names those that it descends from, so the order matters.
        const BROWSERS: [(&str, &str); 5] =
            [("Edg", "Edge"), ("OPR/", "Opera"), ("Firefox/", "Firefox"), ("Chrome/", "Chrome"), ("Safari/", "Safari")];
        const SYSTEMS: [&str; 6] = ["iPhone", "iPad", "Android", "Windows", "Mac", "Linux"];
        let browser = BROWSERS.iter().find(|(mark, _)| self.user_agent.contains(mark)).map_or("A browser", |it| it.1);
        match SYSTEMS.iter().find(|system| self.user_agent.contains(*system)) {
            _ if !self.label.is_empty() => self.label.clone(),
            Some(system) => format!("{browser} on {system}"),
            None => browser.to_owned(),
        }
    }
}
