//! The address of a page, which holds its filters, sort order and page number.

use axum::http::{StatusCode, Uri};
use serde::de::DeserializeOwned;

use super::Result;
use crate::protocol::Refusal;

#[derive(Clone, Debug, Default)]
pub struct Location {
    pub path: String,
    /// None has an empty value: that is how a form says "any".
    parameters: Vec<(String, String)>,
}

impl Location {
    pub fn at(path: impl Into<String>) -> Self {
        Self { path: path.into(), parameters: Vec::new() }
    }

    pub fn of(uri: &Uri) -> Self {
        let mut parameters: Vec<(String, String)> =
            serde_urlencoded::from_str(uri.query().unwrap_or_default()).unwrap_or_default();
        parameters.retain(|(_, value)| !value.is_empty());
        Self { path: uri.path().to_owned(), parameters }
    }

    /// The parameter's value, or empty text.
    pub fn get(&self, name: &str) -> &str {
        self.parameters.iter().find(|(own, _)| own == name).map_or("", |(_, value)| value)
    }

    pub fn parse<T: DeserializeOwned>(&self) -> Result<T> {
        serde_urlencoded::from_str(&self.query())
            .map_err(|error| Refusal::of(StatusCode::BAD_REQUEST, format!("the address is not valid: {error}")))
    }

    /// Sets a parameter, or with an empty value removes it.
    pub fn with(mut self, name: &str, value: impl ToString) -> Self {
        self.parameters.retain(|(own, _)| own != name);
        self.parameters.extend(Some((name.to_owned(), value.to_string())).filter(|(_, value)| !value.is_empty()));
        self
    }

    /// Whether the address narrows or orders a list, or asks for a later part of it.
    pub fn has_query(&self) -> bool {
        !self.parameters.is_empty()
    }

    pub fn href(&self) -> String {
        if self.parameters.is_empty() { self.path.clone() } else { format!("{}?{}", self.path, self.query()) }
    }

    fn query(&self) -> String {
        serde_urlencoded::to_string(&self.parameters).unwrap_or_default()
    }
}

/// `address` if it stays on this site, otherwise the overview.
pub fn local_address(address: &str) -> String {
    // Browsers read a backslash as a slash, and skip tabs and line breaks.
    let is_plain = address.bytes().all(|byte| byte.is_ascii_graphic() && byte != b'\\');
    if is_plain && address.starts_with('/') && !address.starts_with("//") { address.to_owned() } else { "/".to_owned() }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_addresses_on_this_site_are_followed() {
        assert_eq!(local_address("/plans?q=a%20b"), "/plans?q=a%20b");
        for foreign in ["", "https://example.com", "//example.com", "/\\example.com", "/\t/example.com", "javascript:1"]
        {
            assert_eq!(local_address(foreign), "/", "{foreign:?}");
        }
    }

    #[test]
    fn a_link_keeps_the_other_parameters() {
        let location = Location::of(&Uri::from_static("/applications?q=a%26b&health=&page=3"));
        assert_eq!(location.with("page", "").with("sort", "health").href(), "/applications?q=a%26b&sort=health");
    }
}
