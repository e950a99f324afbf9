//! Names that Holdfast puts on, or derives from, Kubernetes objects.

use serde::Serialize;
use sha2::{Digest, Sha256};

/// On everything that a plan deploys; the value is the plan's ID.
pub const PLAN_LABEL: &str = "erpi.telark/plan";
/// On everything that Holdfast deploys outside its namespace; the value is that namespace.
pub const INSTANCE_LABEL: &str = "erpi.telark/instance";
/// The label or annotation by which users name an application themselves.
pub const APPLICATION_KEY: &str = "erpi.telark/application";
/// The label that the API server keeps equal to a namespace's name.
pub const NAMESPACE_LABEL: &str = "kubernetes.io/metadata.name";
pub const FIELD_MANAGER: &str = "holdfast";

pub const MAX_LABEL_LENGTH: usize = 63;
const SUFFIX_LENGTH: usize = 16;

pub fn sha256_hex(bytes: impl AsRef<[u8]>) -> String {
    hex::encode(Sha256::digest(bytes))
}

/// A short digest of a value's JSON form, to tell versions of it apart.
pub fn fingerprint(value: &impl Serialize) -> String {
    let mut json = serde_json::to_value(value).unwrap_or_default();
    json.sort_all_objects();
    let mut digest = sha256_hex(json.to_string());
    digest.truncate(SUFFIX_LENGTH);
    digest
}

/// An RFC 1123 label, as a namespace's name is.
pub fn is_dns_label(text: &str) -> bool {
    (1..=MAX_LABEL_LENGTH).contains(&text.len())
        && text.bytes().all(|byte| byte.is_ascii_lowercase() || byte.is_ascii_digit() || byte == b'-')
        && !text.starts_with('-')
        && !text.ends_with('-')
}

/// Whether `text` can be both an object's name and a label's value.
pub fn is_id(text: &str) -> bool {
    text.len() <= MAX_LABEL_LENGTH && text.split('.').all(is_dns_label)
}

/// The readable part of `text` as a DNS label of at most `limit` bytes.
pub fn slug(text: &str, limit: usize) -> String {
    let lowercase = text.to_ascii_lowercase();
    let words: Vec<&str> = lowercase.split(|c: char| !c.is_ascii_alphanumeric()).filter(|w| !w.is_empty()).collect();
    let mut slug = words.join("-");
    slug.truncate(limit);
    match slug.trim_end_matches('-') {
        "" => "x".to_owned(),
        slug => slug.to_owned(),
    }
}

/// `first.second` where that is a valid ID, otherwise a readable stand-in that is unique to the pair.
/// One of the two must be a namespace: it has no dot, so no two pairs join to the same text.
pub fn joined_id(first: &str, second: &str) -> String {
    let joined = format!("{first}.{second}");
    if is_id(&joined) {
        return joined;
    }
    format!("{}-{}", slug(&joined, MAX_LABEL_LENGTH - SUFFIX_LENGTH - 1), fingerprint(&(first, second)))
}
