//! How exclusions and extra kinds are written on one line.

use holdfast_model::{
    FieldError,
    resources::{Exclusion, ExtraKind},
};

const ANY: &str = "*";

pub fn exclusion_text(Exclusion { kind, namespace, name }: &Exclusion) -> String {
    match (namespace, name) {
        (Some(namespace), name) => format!("{kind}/{namespace}/{}", name.as_deref().unwrap_or(ANY)),
        (None, Some(name)) => format!("{kind}/{name}"),
        (None, None) => kind.clone(),
    }
}

pub fn parse_exclusion(text: &str) -> Result<Exclusion, FieldError> {
    let (kind, namespace, name) = match text.split('/').collect::<Vec<_>>()[..] {
        [kind] => (kind, ANY, ANY),
        [kind, name] if !name.is_empty() => (kind, ANY, name),
        [kind, namespace, name] if !namespace.is_empty() && !name.is_empty() => (kind, namespace, name),
        _ => {
            return Err(FieldError::new(
                "exclusions",
                format!("{text:?} is not Kind, Kind/name or Kind/namespace/name"),
            ));
        }
    };
    let named = |part: &str| (part != ANY).then(|| part.to_owned());
    Ok(Exclusion { kind: kind.to_owned(), namespace: named(namespace), name: named(name) })
}

pub fn extra_kind_text(ExtraKind { api_version, kind }: &ExtraKind) -> String {
    format!("{api_version}/{kind}")
}

pub fn parse_extra_kind(text: &str) -> Result<ExtraKind, FieldError> {
    let malformed =
        || FieldError::new("extraKinds", format!("{text:?} is not a kind such as cert-manager.io/v1/Certificate"));
    let (api_version, kind) = text.rsplit_once('/').ok_or_else(malformed)?;
    Ok(ExtraKind { api_version: api_version.to_owned(), kind: kind.to_owned() })
}
