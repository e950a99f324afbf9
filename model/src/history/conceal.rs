//! Finds the values that must never be stored or shown in the clear.

use serde_json::Value;

use crate::discovery::Kind;

/// A sealed value is this, the ID of its key, a colon and the ciphertext.
pub const SEALED: &str = "holdfast-sealed:";
pub const MASK: &str = "••••••••";

/// Looked for in names, in lowercase and without separators.
const CREDENTIAL_WORDS: [&str; 14] = [
    "password",
    "passwd",
    "passphrase",
    "secret",
    "token",
    "credential",
    "authorization",
    "checksum",
    "apikey",
    "privatekey",
    "accesskey",
    "accountkey",
    "licensekey",
    "requirepass",
];
/// These count only as words of their own, since `monkey` and `compass` are no credentials.
const SHORT_WORDS: [&str; 5] = ["pass", "pwd", "pw", "key", "dsn"];
/// As in `DBPASS`, where nothing marks the words.
const SHORT_ENDINGS: [&str; 2] = ["PASS", "PWD"];
/// A name such as `TOKEN_FILE` says where a credential is.
const POINTER_ENDINGS: [&str; 6] = ["name", "path", "file", "dir", "ttl", "prefix"];
const WELL_KNOWN_MARKS: [&str; 14] = [
    "PRIVATE KEY-----",
    ".eyJ",
    "AKIA",
    "ghp_",
    "gho_",
    "github_pat_",
    "glpat-",
    "xoxb-",
    "sk_live_",
    "requirepass ",
    "Bearer ",
    "<password>",
    "@tcp(",
    "hooks.slack.com/",
];

// Plain searches rather than a pattern: a ConfigMap can hold a megabyte, and pages wait for this.
fn looks_like_credential(name: &str, text: &str) -> bool {
    !matches!(text, "" | "true" | "false")
        && (name.eq_ignore_ascii_case("key")
            || names_credential(name)
            || WELL_KNOWN_MARKS.iter().any(|mark| text.contains(mark))
            || text.split("://").skip(1).any(has_password)
            || assigns_credential(text))
}

/// A bare `key` does not count: files are full of `key: value`.
pub(crate) fn names_credential(name: &str) -> bool {
    let mut squeezed = name.to_ascii_lowercase();
    squeezed.retain(|c| c.is_ascii_alphanumeric());
    let is_short_word = |word: &[u8]| {
        SHORT_WORDS.iter().any(|short| word.eq_ignore_ascii_case(short.as_bytes()))
            || SHORT_ENDINGS.iter().any(|ending| word.ends_with(ending.as_bytes()))
    };
    let in_one_word = |one: &u8, next: &u8| {
        one.is_ascii_alphabetic()
            && next.is_ascii_alphabetic()
            && !(one.is_ascii_lowercase() && next.is_ascii_uppercase())
    };
    (CREDENTIAL_WORDS.iter().any(|word| squeezed.contains(word))
        || name.as_bytes().chunk_by(in_one_word).any(is_short_word))
        && squeezed != "key"
        && !POINTER_ENDINGS.iter().any(|ending| squeezed.ends_with(ending))
}

/// Takes what follows the scheme of a URL. People leave a slash in a password unescaped, so only a port ends the search.
fn has_password(rest: &str) -> bool {
    let Some((credentials, _)) = rest.split(char::is_whitespace).next().and_then(|url| url.rsplit_once('@')) else {
        return false;
    };
    credentials.split_once(':').is_some_and(|(user, password)| {
        !user.contains('/') && password.split_once('/').is_none_or(|(port, _)| port.parse::<u16>().is_err())
    })
}

/// Finds `password: x`, `"apiKey": "x"`, `--token=x` and the like.
fn assigns_credential(text: &str) -> bool {
    let is_quoting = |c: char| matches!(c, ' ' | '\t' | '"' | '\'');
    [':', '='].into_iter().flat_map(|sign| text.match_indices(sign)).any(|(at, _)| {
        let before = text[..at].trim_end_matches(is_quoting);
        let name = before.rsplit(|c: char| !c.is_ascii_alphanumeric() && !matches!(c, '_' | '-' | '.')).next();
        name.is_some_and(names_credential) && !text[at + 1..].trim_start_matches(is_quoting).is_empty()
    })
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
