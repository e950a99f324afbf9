use holdfast_model::resources::{
    ApplicationJoin, ConfigSpec, Density, Engine, OidcSettings, Theme, TrustedController, UserSettings,
};
use leptos::prelude::*;

use crate::{
    protocol::{Done, Refusal},
    text::{typed_list, typed_number},
    web::actions::signed_in,
};

async fn save(
    toast: &str,
    change: impl Fn(&mut ConfigSpec) -> holdfast_server::Result<()> + Send + Sync,
) -> Result<Done, Refusal> {
    let (holdfast, caller) = signed_in().await?;
    holdfast.change_settings(&caller, None, change).await?;
    Ok(Done::saying(toast))
}

#[server(prefix = "/actions", endpoint = "settings/engine")]
pub async fn set_engine(engine: Engine, #[server(default)] legacy: bool) -> Result<Done, Refusal> {
    save("Engine saved", |config| {
        (config.enforcement.engine, config.enforcement.legacy_kyverno_policies) = (engine, legacy);
        Ok(())
    })
    .await
}

#[server(prefix = "/actions", endpoint = "settings/excluded-namespaces")]
pub async fn set_excluded_namespaces(namespaces: String) -> Result<Done, Refusal> {
    save("Excluded namespaces saved", |config| {
        config.excluded_namespaces = typed_list(&namespaces);
        Ok(())
    })
    .await
}

#[server(prefix = "/actions", endpoint = "settings/snapshots")]
pub async fn set_snapshots(kept: String) -> Result<Done, Refusal> {
    save("History saved", |config| {
        config.snapshots.max_per_app = typed_number("snapshots.maxPerApp", &kept)?;
        Ok(())
    })
    .await
}

#[server(prefix = "/actions", endpoint = "settings/dashboard")]
pub async fn set_dashboard(theme: Theme, density: Density, rows: String, seconds: String) -> Result<Done, Refusal> {
    save("Defaults saved", |config| {
        let ui_view_size = typed_number("userSettings.uiViewSize", &rows)?;
        let fetch_interval_seconds = typed_number("userSettings.fetchIntervalSeconds", &seconds)?;
        config.user_settings = UserSettings { theme, density, ui_view_size, fetch_interval_seconds };
        Ok(())
    })
    .await
}

#[server(prefix = "/actions", endpoint = "settings/sessions")]
pub async fn set_sessions(hours: String) -> Result<Done, Refusal> {
    save("Sessions saved", |config| {
        config.sessions.lifetime_hours = typed_number("sessions.lifetimeHours", &hours)?;
        Ok(())
    })
    .await
}

#[server(prefix = "/actions", endpoint = "settings/provider")]
pub async fn set_provider(
    #[server(default)] enabled: bool,
    issuer: String,
    client_id: String,
    client_secret: String,
    domains: String,
    default_role: Option<String>,
) -> Result<Done, Refusal> {
    let (holdfast, caller) = signed_in().await?;
    let oidc = OidcSettings {
        enabled,
        google_client_id: client_id,
        issuer,
        allowed_domains: typed_list(&domains),
        default_role,
    };
    let saved = holdfast.change_settings(&caller, Some(&client_secret), |config| {
        config.oidc = oidc.clone();
        Ok(())
    });
    Ok(saved.await.map(|()| Done::saying("Provider saved"))?)
}

/// Replaces any entry for the same service account.
#[server(prefix = "/actions", endpoint = "settings/trust")]
pub async fn trust_controller(account: String, resources: String) -> Result<Done, Refusal> {
    let controller =
        TrustedController { service_account: account.trim().to_owned(), resources: typed_list(&resources) };
    save("Controller trusted", |config| {
        config.enforcement.trusted_controllers.retain(|other| other.service_account != controller.service_account);
        config.enforcement.trusted_controllers.push(controller.clone());
        Ok(())
    })
    .await
}

#[server(prefix = "/actions", endpoint = "settings/distrust")]
pub async fn distrust_controller(account: String) -> Result<Done, Refusal> {
    save("Controller removed", |config| {
        config.enforcement.trusted_controllers.retain(|other| other.service_account != account);
        Ok(())
    })
    .await
}

/// Replaces any join into the same application.
#[server(prefix = "/actions", endpoint = "settings/join")]
pub async fn join_applications(name: String, namespace: String, ids: String) -> Result<Done, Refusal> {
    let join = ApplicationJoin { name: name.clone(), namespace: namespace.clone(), application_ids: typed_list(&ids) };
    save("Applications joined", |config| {
        forget_join(config, &name, &namespace);
        config.joined_applications.push(join.clone());
        Ok(())
    })
    .await
}

#[server(prefix = "/actions", endpoint = "settings/part")]
pub async fn part_applications(name: String, namespace: String) -> Result<Done, Refusal> {
    save("Applications parted", |config| {
        forget_join(config, &name, &namespace);
        Ok(())
    })
    .await
}

fn forget_join(config: &mut ConfigSpec, name: &str, namespace: &str) {
    let is_it =
        |join: &ApplicationJoin| join.name == name.trim() && join.namespace.eq_ignore_ascii_case(namespace.trim());
    config.joined_applications.retain(|join| !is_it(join));
}
