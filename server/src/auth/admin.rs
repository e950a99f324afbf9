//! The way in for the first admin, or a locked-out one. It needs only the kubeconfig: whoever may write in
//! Holdfast's namespace is an administrator anyway.

use std::sync::Arc;

use holdfast_model::{
    FieldError,
    access::built_in_role,
    names::{sha256_hex, slug},
    resources::{CONFIG_NAME, HashedToken, Level, User, UserSpec},
};
use jiff::SignedDuration;
use kube::ResourceExt;

use super::{ensure_built_in_roles, random_token};
use crate::{
    StartError,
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
        let email = email.trim().to_lowercase();
        let is_part = |part: &str| {
            !part.is_empty() && !part.contains(|c: char| c.is_whitespace() || c.is_control() || "@<>,".contains(c))
        };
        if email.len() > 254
            || !email.split_once('@').is_some_and(|(person, domain)| is_part(person) && is_part(domain))
        {
            return Err(FieldError::new("--email", format!("{email:?} is not an email address")).into());
        }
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
        let token = random_token();
        let hashed = HashedToken { sha256: sha256_hex(&token), expires_at: now() + LINK_LIFETIME };
        self.promote(|user| user.enrollment = Some(hashed.clone())).await?;
        let recorded = self.exporter.config.get(CONFIG_NAME).and_then(|config| config.spec.public_url.clone());
        // In the fragment, the token reaches no proxy's log.
        Ok(format!("{}/enroll#{token}", recorded.as_deref().unwrap_or(DEFAULT_PUBLIC_URL)))
    }

    pub async fn api_token(&self, days: u16) -> Result<String, StartError> {
        let (token, now) = (format!("hf_{}", random_token()), now());
        let hashed = HashedToken {
            sha256: sha256_hex(&token),
            expires_at: now + SignedDuration::from_hours(24 * i64::from(days)),
        };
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
        // Never an earlier ID, so that a deleted user's passkeys and sessions stay dead.
        let id = existing
            .map_or_else(|| format!("{}-{:08x}", slug(email, 40), rand::random::<u32>()), |user| user.name_any());
        let blank = UserSpec {
            username: email.clone(),
            email: email.clone(),
            creation_date: Some(now()),
            ..UserSpec::default()
        };
        let write = users.upsert(User::new(&id, blank), |User { spec, .. }| {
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
