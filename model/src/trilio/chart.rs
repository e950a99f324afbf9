//! Where the chart comes from, and which version of it is wanted.

use std::path::PathBuf;

use semver::Version;

use crate::{FieldError, outbound::pasted, resources::TrilioSpec};

/// Its name in a repository.
pub const CHART_NAME: &str = "k8s-triliovault";
pub const VERSION_FIELD: &str = "trilioVaultAppVersion";

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ChartSource {
    /// A folder or an archive.
    Path(PathBuf),
    Repository(String),
    /// An `oci://` reference, or the URL of an archive.
    Reference(String),
}

impl ChartSource {
    pub fn parse(text: &str) -> Result<Self, FieldError> {
        let text = pasted(text);
        let refuse = |message| Err(FieldError::new("chart", message));
        if text.starts_with('/') {
            return Ok(Self::Path(text.into()));
        }
        let (scheme, rest) = text.split_once("://").unwrap_or_default();
        let (scheme, host) = (scheme.to_ascii_lowercase(), rest.split('/').next().unwrap_or_default());
        let url = format!("{scheme}://{rest}");
        if host.contains('@') || rest.contains('?') {
            return refuse("the chart's address is shown to others, so it may hold no credentials and no query");
        }
        match scheme.as_str() {
            _ if host.is_empty() || rest.contains(char::is_whitespace) => {
                refuse("give the chart as an absolute path, a repository's https:// URL or an oci:// reference")
            }
            "oci" => Ok(Self::Reference(url)),
            "http" | "https" if rest.ends_with(".tgz") => Ok(Self::Reference(url)),
            "http" | "https" => Ok(Self::Repository(url)),
            _ => refuse("the chart's address must start with https://, http:// or oci://"),
        }
    }
}

fn version(text: &str) -> Option<Version> {
    text.trim().trim_start_matches(['v', 'V']).parse().ok()
}

/// Nothing stands for the newest.
pub fn pinned_version(spec: &TrilioSpec) -> Result<Option<Version>, FieldError> {
    match spec.trilio_vault_app_version.as_deref().unwrap_or_default().trim() {
        text if text.is_empty() || text.eq_ignore_ascii_case("latest") => Ok(None),
        text => version(text).map(Some).ok_or_else(|| {
            FieldError::new(VERSION_FIELD, format!("{text:?} is not a version; write it like 5.0.0, or latest"))
        }),
    }
}

pub fn refuse_downgrade(wanted: &str, running: Option<&str>) -> Result<(), FieldError> {
    match version(wanted).zip(running.and_then(version)) {
        Some((wanted, running)) if wanted.cmp_precedence(&running).is_lt() => {
            Err(FieldError::new(VERSION_FIELD, format!("a downgrade from {running} to {wanted} is refused")))
        }
        _ => Ok(()),
    }
}

/// Helm takes a folder or an archive whatever version was asked for, so the chart that it found is checked.
pub fn check_chart_version(spec: &TrilioSpec, found: &str, running: Option<&str>) -> Result<(), FieldError> {
    match pinned_version(spec)? {
        Some(pinned) if version(found).is_none_or(|found| found.cmp_precedence(&pinned).is_ne()) => {
            Err(FieldError::new(VERSION_FIELD, format!("the chart is version {found}, not {pinned}")))
        }
        _ => refuse_downgrade(found, running),
    }
}
