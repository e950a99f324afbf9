use serde_json::Value;
use serde_saphyr::{DuplicateKeyPolicy, Options};

/// The documents that are not empty. The error gives the line without quoting it, since it may hold a credential.
pub fn documents(text: &str, duplicate_keys: DuplicateKeyPolicy) -> Result<Vec<Value>, String> {
    let mut options = Options::default();
    options.duplicate_keys = duplicate_keys;
    // kubectl and Helm read `0644` as octal.
    options.legacy_octal_numbers = true;
    options.with_snippet = false;
    let text = text.replace("\r\n", "\n").replace('\u{feff}', "");
    let documents: Vec<Value> = serde_saphyr::from_multiple_with_options(&text, options)
        .map_err(|error| format!("this is not valid YAML: {error}"))?;
    Ok(documents.into_iter().filter(|document| !document.is_null()).collect())
}

pub fn write(value: &Value) -> String {
    serde_saphyr::to_string(value).unwrap_or_else(|error| format!("# {error}\n"))
}
