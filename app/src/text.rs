//! Wording, and lists as people type them.

use std::fmt::Display;

use holdfast_model::FieldError;

/// Such as "1 plan" or "2,000 plans".
pub fn counted(count: usize, noun: &str) -> String {
    format!("{} {noun}{}", number(count), if count == 1 { "" } else { "s" })
}

/// With its thousands set apart.
pub fn number(count: usize) -> String {
    match count {
        ..1000 => count.to_string(),
        _ => format!("{},{:03}", number(count / 1000), count % 1000),
    }
}

pub fn capitalized(text: impl Display) -> String {
    let mut text = text.to_string();
    if let Some(first) = text.get_mut(..1) {
        first.make_ascii_uppercase();
    }
    text
}

/// Capitalized, unless it starts with the name of a field.
pub fn sentence(message: &str) -> String {
    let first_word = message.split(' ').next().unwrap_or_default();
    if first_word.bytes().all(|byte| byte.is_ascii_lowercase()) { capitalized(message) } else { message.to_owned() }
}

/// At most `limit` characters, with the middle left out: generated names differ at the end.
pub fn shortened(text: &str, limit: usize) -> String {
    let characters: Vec<char> = text.chars().collect();
    if characters.len() <= limit {
        return text.to_owned();
    }
    let tail = limit / 3;
    characters[..limit - tail - 1].iter().chain(&['…']).chain(&characters[characters.len() - tail..]).collect()
}

/// The distinct entries of a list that is separated by lines, spaces or commas.
pub fn typed_list(text: &str) -> Vec<String> {
    let mut seen = std::collections::HashSet::new();
    let entries = text.split(|c: char| c.is_whitespace() || matches!(c, ',' | '\u{feff}'));
    entries.filter(|entry| !entry.is_empty() && seen.insert(*entry)).map(str::to_owned).collect()
}

pub fn typed_number(field: &str, text: &str) -> Result<i32, FieldError> {
    text.trim().parse().map_err(|_| FieldError::new(field, "must be a whole number"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pasted_list_is_read_whatever_separates_it() {
        assert_eq!(typed_list("\u{feff}one\r\n two ,three,\u{a0}one\r\n\r\n"), ["one", "two", "three"]);
    }

    #[test]
    fn numbers_and_names_stay_readable() {
        assert_eq!(counted(1_002_003, "pod"), "1,002,003 pods");
        assert_eq!(shortened("données-de-configuration-17", 12), "données…n-17");
    }
}
