//! What would become of a container, had it run.

use std::fmt;

use k8s_openapi::api::core::v1::Container;

#[derive(Clone, Debug, PartialEq)]
pub enum Fate {
    Ready,
    Unready,
    Completed,
    /// Behind an init container that does not finish.
    Blocked,
    ImageMissing,
    SourceMissing(Source),
    CrashLooping(Crash),
    /// Crashed in a pod that restarts nothing.
    Crashed(Crash),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Crash {
    Error,
    OutOfMemory,
}

/// Something that a container's environment is read from.
#[derive(Clone, Debug, PartialEq)]
pub enum Source {
    ConfigMap(String),
    Secret(String),
}

/// What the pod expects of a container.
#[derive(Clone, Copy)]
pub struct Duty {
    pub finishes: bool,
    pub restarts: bool,
}

impl Fate {
    pub fn of(image: &str, duty: Duty, missing: Option<Source>) -> Self {
        let tag = tag(image);
        let crashed = if duty.restarts { Self::CrashLooping } else { Self::Crashed };
        match missing {
            _ if tag.contains("missing") => Self::ImageMissing,
            Some(source) => Self::SourceMissing(source),
            None if tag.contains("crash") => crashed(Crash::Error),
            None if tag.contains("oom") => crashed(Crash::OutOfMemory),
            None if tag.contains("unready") => Self::Unready,
            None if duty.finishes => Self::Completed,
            None => Self::Ready,
        }
    }

    pub fn is_good(&self) -> bool {
        matches!(self, Self::Ready | Self::Completed)
    }

    pub fn has_started(&self) -> bool {
        !matches!(self, Self::Blocked | Self::ImageMissing | Self::SourceMissing(_))
    }
}

impl Source {
    pub fn required_by(container: &Container) -> Vec<Self> {
        let mut sources = Vec::new();
        for from in container.env_from.iter().flatten() {
            sources.extend(from.config_map_ref.iter().map(|r| (Self::ConfigMap(r.name.clone()), r.optional)));
            sources.extend(from.secret_ref.iter().map(|r| (Self::Secret(r.name.clone()), r.optional)));
        }
        for from in container.env.iter().flatten().filter_map(|variable| variable.value_from.as_ref()) {
            sources.extend(from.config_map_key_ref.iter().map(|r| (Self::ConfigMap(r.name.clone()), r.optional)));
            sources.extend(from.secret_key_ref.iter().map(|r| (Self::Secret(r.name.clone()), r.optional)));
        }
        sources.into_iter().filter(|(_, optional)| *optional != Some(true)).map(|(source, _)| source).collect()
    }
}

impl fmt::Display for Source {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::ConfigMap(name) => write!(formatter, "configmap {name:?}"),
            Self::Secret(name) => write!(formatter, "secret {name:?}"),
        }
    }
}

fn tag(image: &str) -> &str {
    let without_digest = image.split_once('@').map_or(image, |(name, _)| name);
    // A colon before the last slash belongs to the registry's port.
    without_digest.rsplit_once(':').map(|(_, tag)| tag).filter(|tag| !tag.contains('/')).unwrap_or("latest")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_tag_chooses_a_failure() {
        let fate = |image| Fate::of(image, Duty { finishes: false, restarts: true }, None);
        assert_eq!(fate("example.com:5000/showroom"), Fate::Ready);
        assert_eq!(fate("crash-reporter:1.0"), Fate::Ready);
        assert_eq!(fate("example.com:5000/web:1.0-oom@sha256:00"), Fate::CrashLooping(Crash::OutOfMemory));
    }
}
