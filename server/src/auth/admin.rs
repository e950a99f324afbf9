//! The way in for the first admin, or a locked-out one. It needs only the kubeconfig: whoever may write in
//! Holdfast's namespace is an administrator anyway.

use std::sync::Arc;

use holdfast_model::{
    access::{built_in_role, clean_email},
    resources::{CONFIG_NAME, Level, User, UserSpec},
};
use jiff::SignedDuration;
use kube::ResourceExt;

use crate::{
    StartError,
    access::{ensure_built_in_roles, new_link, new_token, new_user},
    cluster::{self, Watcher},
    exporter::Exporter,
    now,
};

const LINK_LIFETIME: SignedDuration = SignedDuration::from_hours(1);
/// Before `holdfast serve` has recorded its own.
const DEFAULT_PUBLIC_URL: &str = "http://localhost:3000";

pub struct Admin {
    exporter: Exporter,
    email: String,
    kubernetes_username: Option<String>,
}

impl Admin {
    pub async fn connect(
        namespace: &str,
        email: &str,
        kubernetes_username: Option<String>,
    ) -> Result<Self, StartError> {
        let email = clean_email("--email", email)?;
        let client = cluster::connect().await?.client;
        cluster::install(&client, namespace).await?;
        let (exporter, watcher) = (Exporter::new(&client, namespace), Watcher::new(client, Arc::default()));
        // The command is over in a moment, so the watches are not kept.
        drop(tokio::try_join!(
            exporter.users.load(&watcher),
            exporter.roles.load(&watcher),
            exporter.config.load(&watcher)
        )?);
        ensure_built_in_roles(&exporter).await.map_err(StartError::during("write the built-in roles"))?;
        Ok(Self { exporter, email, kubernetes_username })
    }

    /// A link that works once, within an hour. It replaces any earlier one.
    pub async fn enrollment_link(&self) -> Result<String, StartError> {
        let recorded = self.exporter.config.get(CONFIG_NAME).and_then(|config| config.spec.public_url.clone());
        let (link, hashed) = new_link(recorded.as_deref().unwrap_or(DEFAULT_PUBLIC_URL), LINK_LIFETIME);
        self.promote(|user| user.enrollment = Some(hashed.clone())).await.map(|()| link)
    }

    pub async fn api_token(&self, days: u16) -> Result<String, StartError> {
        let ((token, hashed), now) = (new_token("holdfast admin token".to_owned(), days), now());
        self.promote(|user| {
            user.api_tokens.retain(|token| token.expires_at > now);
            user.api_tokens.push(hashed.clone());
        })
        .await?;
        Ok(token)
    }

    /// Creates the user if need be, and makes them an Admin.
    async fn promote(&self, change: impl Fn(&mut UserSpec) + Send + Sync) -> Result<(), StartError> {
        let (users, email, role) = (&self.exporter.users, &self.email, built_in_role(Level::Admin).id);
        let existing = users.list().into_iter().find(|user| user.spec.email.eq_ignore_ascii_case(email));
        let blank =
            existing.map_or_else(|| new_user(email, email), |user| User::new(&user.name_any(), user.spec.clone()));
        let write = users.upsert(blank, |User { spec, .. }| {
            spec.suspended = false;
            if !spec.assigned_roles.contains(&role) {
                spec.assigned_roles.push(role.clone());
            }
            spec.kubernetes_username = self.kubernetes_username.clone().or(spec.kubernetes_username.take());
            spec.last_update_date = Some(now());
            change(spec);
            Ok(())
        });
        write.await.map(drop).map_err(StartError::during("write the user"))
    }
}
