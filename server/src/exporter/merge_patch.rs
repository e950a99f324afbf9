use serde_json::{Map, Value};

/// The RFC 7386 patch that leads from one to the other, or nothing when they are equal.
///
/// Sending only this leaves alone the fields that Holdfast does not know, and the way a GitOps tool wrote the rest.
pub fn between(before: &Value, after: &Value) -> Option<Value> {
    match (before, after) {
        (Value::Object(before), Value::Object(after)) => {
            let removed = before.keys().filter(|key| !after.contains_key(*key)).map(|key| (key.clone(), Value::Null));
            let changed = after.iter().filter_map(|(key, value)| {
                Some((key.clone(), between(before.get(key).unwrap_or(&Value::Null), value)?))
            });
            let patch: Map<String, Value> = removed.chain(changed).collect();
            (!patch.is_empty()).then(|| patch.into())
        }
        _ => (before != after).then(|| after.clone()),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::between;

    #[test]
    fn holds_only_what_differs() {
        let before = json!({ "kept": [1], "gone": 1, "nested": { "same": 1, "list": [1] } });
        let after = json!({ "kept": [1], "new": {}, "nested": { "same": 1, "list": [1, 2] } });
        assert_eq!(between(&before, &after), Some(json!({ "gone": null, "new": {}, "nested": { "list": [1, 2] } })));
        assert_eq!(between(&after, &after), None);
    }
}
