//! Building blocks for CEL text.

use std::fmt::Write;

use itertools::Itertools;

/// The object as it was, or for a create as it will be. Never test either for null: Kyverno passes an empty map.
pub const SUBJECT: &str = "(request.operation == 'CREATE' ? object : oldObject)";
pub const USER: &str = "request.userInfo.username";
pub const GROUPS: &str = "request.userInfo.?groups.orValue([])";

/// How an engine's expressions learn what Kyverno's `Policy` blanks in the request.
#[derive(Clone, Copy)]
pub struct Dialect<'a> {
    pub subresource: &'a str,
    pub dry_run: &'a str,
}

pub const STANDARD: Dialect =
    Dialect { subresource: "request.?subResource.orValue('')", dry_run: "request.?dryRun.orValue(false)" };

/// A string literal. Braces and dollars are escaped too, as Kyverno would expand `{{ }}` and `$( )` even in a literal.
pub fn string(text: &str) -> String {
    let mut literal = String::from("'");
    for character in text.chars() {
        if "'\\{}$".contains(character) || character.is_control() {
            let _ = write!(literal, "\\u{:04x}", u32::from(character));
        } else {
            literal.push(character);
        }
    }
    literal + "'"
}

pub fn list<T: AsRef<str>>(items: impl IntoIterator<Item = T>) -> String {
    format!("[{}]", items.into_iter().map(|item| string(item.as_ref())).join(","))
}

pub fn any(terms: impl IntoIterator<Item = String>) -> String {
    join(terms, " || ", "false")
}

pub fn all(terms: impl IntoIterator<Item = String>) -> String {
    join(terms, " && ", "true")
}

fn join(terms: impl IntoIterator<Item = String>, operator: &str, neutral: &str) -> String {
    let terms: Vec<String> = terms.into_iter().filter(|term| term != neutral).collect();
    match &terms[..] {
        [] => neutral.to_owned(),
        [only] => only.clone(),
        _ => terms.iter().map(|term| format!("({term})")).join(operator),
    }
}

/// Whether `read` gives one thing for the new object and another for the old.
pub fn differs(read: impl Fn(&str) -> String) -> String {
    format!("{} != {}", read("object"), read("oldObject"))
}
