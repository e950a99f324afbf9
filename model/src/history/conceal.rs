//! Finds the values that must never be stored or shown in the clear.

use std::sync::LazyLock;

use regex_lite::Regex;
use serde_json::Value;

use crate::discovery::Kind;

/// A sealed value is this, the ID of its key, a colon and the ciphertext.
pub const SEALED: &str = "holdfast-sealed:";
pub const MASK: &str = "••••••••";

const CREDENTIAL_WORDS: &str = "pass(word|wd|phrase)|secret|token|credential|(api|private|access|license).?key";
static CREDENTIAL_NAME: Pattern =
    LazyLock::new(|| pattern(&format!("(?i){CREDENTIAL_WORDS}|checksum|authorization|(^|[^a-z])(pass|pwd|key|dsn)$")));
/// Such as `TOKEN_FILE`, which says where a credential is.
static POINTER_NAME: Pattern = LazyLock::new(|| pattern("(?i)(name|path|file|dir|ttl)$"));
static CREDENTIAL_TEXT: Pattern = LazyLock::new(|| {
    let assignment = format!(r#"(?i:({CREDENTIAL_WORDS}|pwd|accountkey)["']?[ \t]*[=:][ \t]*[^\s]|requirepass )"#);
    let well_known = r"PRIVATE KEY-----|eyJ[\w-]{8,}\.eyJ|AKIA[A-Z0-9]{16}|\b(gh[pousr]_|glpat-|xox[abps]-|sk_live_)\w";
    pattern(&format!(r"{assignment}|://[^/\s:@]*:[^/\s@]+@|{well_known}"))
});

type Pattern = LazyLock<Option<Regex>>;

fn pattern(source: &str) -> Option<Regex> {
    Regex::new(source).ok()
}

fn looks_like_credential(name: &str, text: &str) -> bool {
    let matches = |pattern: &Pattern, text| pattern.as_ref().is_none_or(|regex| regex.is_match(text));
    !matches!(text, "" | "true" | "false")
        && ((matches(&CREDENTIAL_NAME, name) && !matches(&POINTER_NAME, name)) || matches(&CREDENTIAL_TEXT, text))
}

#[derive(Clone, Copy, PartialEq)]
enum Place {
    Structure,
    /// Text of the user's choosing, in which people put credentials.
    FreeText,
    Secret,
}

/// Replaces each Secret value, and whatever looks like a credential, by what `seal` makes of its name and text.
pub fn conceal(kind: Kind, tree: &mut Value, seal: &impl Fn(&str, &str) -> String) {
    visit(kind, tree, "", Place::Structure, seal);
}

fn visit(kind: Kind, value: &mut Value, name: &str, place: Place, seal: &impl Fn(&str, &str) -> String) {
    match value {
        Value::String(text) => {
            // Text that only looks sealed is sealed too, so that it comes back as it was.
            if place == Place::Secret
                || text.starts_with(SEALED)
                || (place == Place::FreeText && looks_like_credential(name, text))
            {
                *text = seal(name, text);
            }
        }
        Value::Array(items) => {
            // In a command line, an option names the argument after it.
            let mut option = String::new();
            for item in items {
                let next = item.as_str().filter(|text| text.starts_with('-') && !text.contains('=')).map(str::to_owned);
                visit(kind, item, if next.is_some() { "" } else { &option }, place, seal);
                option = next.unwrap_or_default();
            }
        }
        Value::Object(fields) => {
            let variable = fields.get("name").and_then(Value::as_str).map(str::to_owned);
            for (key, field) in fields {
                let (name, place) = match (place, key.as_str(), &variable) {
                    // Tools copy whole objects into annotations.
                    (Place::Structure, "data" | "annotations", _) if kind == Kind::Secret => (key, Place::Secret),
                    (Place::Structure, "data" | "binaryData" | "annotations" | "args" | "command", _) => {
                        (key, Place::FreeText)
                    }
                    (Place::Structure, "value", Some(variable)) => (variable, Place::FreeText),
                    _ => (key, place),
                };
                visit(kind, field, name, place, seal);
            }
        }
        _ => {}
    }
}

/// Every sealed value in the tree.
pub fn sealed_values(tree: &mut Value) -> Vec<&mut String> {
    match tree {
        Value::String(text) if text.starts_with(SEALED) => vec![text],
        Value::Array(items) => items.iter_mut().flat_map(sealed_values).collect(),
        Value::Object(fields) => fields.values_mut().flat_map(sealed_values).collect(),
        _ => Vec::new(),
    }
}

pub fn masked(mut tree: Value) -> Value {
    sealed_values(&mut tree).into_iter().for_each(|text| MASK.clone_into(text));
    tree
}
