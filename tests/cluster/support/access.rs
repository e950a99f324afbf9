//! Users other than the test's Admin, and the dashboard's actions.

use holdfast_model::names::sha256_hex;
use serde_json::{Value, json};

use super::{World, eventually, in_seconds, when};

impl World {
    /// Creates one of Holdfast's resources, as with kubectl.
    pub async fn add_own(&self, plural: &str, kind: &str, name: &str, spec: Value) {
        let object =
            json!({ "apiVersion": "erpi.telark/v1alpha1", "kind": kind, "metadata": { "name": name }, "spec": spec });
        self.create(&self.own(plural), object).await;
    }

    /// Returns once Holdfast has seen it.
    pub async fn add_role(&self, id: &str, grants: Value) {
        self.add_own("roles", "Role", id, json!({ "name": id, "scopesAndPermissions": grants })).await;
        self.object_when(&self.own(&format!("roles/{id}")), |role| role["spec"]["version"] == 1).await;
    }

    /// Returns their API token, once it works.
    pub async fn add_user(&self, id: &str, roles: &[&str]) -> String {
        let token = format!("hf_{id}");
        let tokens = json!([{ "sha256": sha256_hex(&token), "expiresAt": in_seconds(3600) }]);
        let spec = json!({ "username": format!("{id}@example.org"), "assignedRoles": roles, "apiTokens": tokens });
        self.add_own("users", "User", id, spec).await;
        self.until_status(&token, "/profile", 200).await;
        token
    }

    pub async fn get_as(&self, token: &str, path: &str) -> (u16, String) {
        let reply = self.http.get(self.url(path)).bearer_auth(token).send().await.unwrap();
        (reply.status().as_u16(), reply.text().await.unwrap())
    }

    pub async fn until_status(&self, token: &str, path: &str, wanted: u16) {
        eventually(path, async || when(self.get_as(token, path).await.0.into(), |seen| *seen == wanted)).await;
    }

    /// Sends a form to a server function. Without a token, as the test's Admin.
    pub async fn act(&self, token: Option<&str>, action: &str, form: &str) -> (u16, Value) {
        let request = self.http.post(self.url(&format!("/actions/{action}"))).bearer_auth(token.unwrap_or(&self.token));
        let request = request.header("content-type", "application/x-www-form-urlencoded").body(form.to_owned());
        let reply = request.send().await.unwrap();
        (reply.status().as_u16(), reply.json().await.unwrap_or_default())
    }

    /// Asserts the status, and that the refusal says this.
    pub async fn refuses(&self, token: Option<&str>, action: &str, form: &str, status: u16, reason: &str) {
        let (seen, refusal) = self.act(token, action, form).await;
        assert!(seen == status && refusal.to_string().contains(reason), "{action}?{form}: {seen} {refusal}");
    }

    pub async fn does(&self, token: Option<&str>, action: &str, form: &str) -> Value {
        let (status, done) = self.act(token, action, form).await;
        assert_eq!(status, 200, "{action}?{form}: {done}");
        done
    }

    /// Newest first.
    pub async fn audit_log(&self, query: &str) -> Vec<Value> {
        serde_json::from_value(self.json(&format!("/api/v1/audit?limit=1000&{query}")).await["items"].take()).unwrap()
    }
}
