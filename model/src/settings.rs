//! The checks on the GlobalConfig that its schema cannot make.

use url::Url;

use crate::{
    FieldError,
    access::{clean_ids, clean_namespaces},
    names::{is_dns_label, is_id},
    outbound::is_loopback,
    resources::{ApplicationJoin, ConfigSpec, OidcSettings, TrustedController},
};

impl ConfigSpec {
    /// Tidies and checks what differs from `before`, so that a fault made with kubectl blocks no other change.
    pub fn clean(&mut self, before: &Self) -> Result<(), FieldError> {
        for (field, is_changed) in
            [("cluster.version", self.cluster != before.cluster), ("publicURL", self.public_url != before.public_url)]
        {
            if is_changed {
                return Err(FieldError::new(field, "Holdfast records this itself"));
            }
        }
        if self.excluded_namespaces != before.excluded_namespaces {
            self.excluded_namespaces = clean_namespaces("excludedNamespaces", &self.excluded_namespaces)?;
        }
        if self.oidc != before.oidc {
            self.oidc.clean()?;
        }
        let trusted = self.enforcement.trusted_controllers.iter();
        trusted
            .filter(|it| !before.enforcement.trusted_controllers.contains(it))
            .try_for_each(TrustedController::check)?;
        let joins = self.joined_applications.iter_mut();
        joins.filter(|join| !before.joined_applications.contains(join)).try_for_each(ApplicationJoin::clean)
    }
}

impl OidcSettings {
    fn clean(&mut self) -> Result<(), FieldError> {
        self.google_client_id = self.google_client_id.trim().to_owned();
        self.issuer = Some(self.issuer.trim()).filter(|issuer| !issuer.is_empty()).unwrap_or(Self::GOOGLE).to_owned();
        self.allowed_domains =
            clean_ids(&self.allowed_domains).iter().map(|domain| domain.trim_start_matches('@').to_owned()).collect();
        self.default_role = self.default_role.take().filter(|role| !role.is_empty());
        if !self.has_safe_issuer() {
            return Err(FieldError::new(
                "oidc.issuer",
                "give an https address with no query, or an http one on localhost",
            ));
        }
        if self.enabled && self.google_client_id.is_empty() {
            return Err(FieldError::new("oidc.googleClientID", "is needed to switch this on"));
        }
        if let Some(odd) = self.allowed_domains.iter().find(|it| !it.contains('.') || !it.split('.').all(is_dns_label))
        {
            return Err(FieldError::new("oidc.allowedDomains", format!("{odd:?} is not a domain such as example.com")));
        }
        if !self.allowed_domains.is_empty() && self.default_role.is_none() {
            return Err(FieldError::new("oidc.defaultRole", "choose the role that newcomers from these domains get"));
        }
        Ok(())
    }

    /// The client secret goes there, and the keys that vouch for people come from there.
    pub fn has_safe_issuer(&self) -> bool {
        let Ok(url) = Url::parse(&self.issuer) else { return false };
        (url.scheme() == "https" || (url.scheme() == "http" && is_loopback(&url)))
            && url.query().or(url.fragment()).or(url.password()).is_none()
    }
}

impl TrustedController {
    fn check(&self) -> Result<(), FieldError> {
        let refuse = |field, message| Err(FieldError::new(format!("enforcement.trustedControllers.{field}"), message));
        if !self.service_account.split_once('/').is_some_and(|(namespace, name)| is_dns_label(namespace) && is_id(name))
        {
            return refuse("serviceAccount", "give a service account as namespace/name");
        }
        if self.resources.is_empty() || !self.resources.iter().all(|it| it.splitn(2, '/').all(is_dns_label)) {
            return refuse("resources", "name them as RBAC does, such as secrets or deployments/scale");
        }
        Ok(())
    }
}

impl ApplicationJoin {
    fn clean(&mut self) -> Result<(), FieldError> {
        let refuse = |field, message| Err(FieldError::new(format!("joinedApplications.{field}"), message));
        (self.name, self.namespace) = (self.name.trim().to_owned(), self.namespace.trim().to_lowercase());
        self.application_ids = clean_ids(&self.application_ids);
        if self.name.is_empty() {
            return refuse("name", "is needed");
        }
        if !is_dns_label(&self.namespace) {
            return refuse("namespace", "is not a namespace name");
        }
        if self.application_ids.is_empty() || !self.application_ids.iter().all(|id| is_id(id)) {
            return refuse("applicationIds", "list application IDs, such as checkout.shop");
        }
        Ok(())
    }
}
