//! JSON schemas in the forms that the description needs.

use aide::openapi::{MediaType, SchemaObject};
use schemars::{JsonSchema, Schema, generate::SchemaSettings};
use serde_json::{Value, json};

pub const JSON: &str = "application/json";
pub const MERGE_PATCH: &str = "application/merge-patch+json";

pub fn object(json_schema: Schema) -> SchemaObject {
    SchemaObject { json_schema, external_docs: None, example: None }
}

pub fn content(media_type: &str, schema: Schema) -> (String, MediaType) {
    (media_type.to_owned(), MediaType { schema: Some(object(schema)), ..MediaType::default() })
}

fn inlined<T: JsonSchema>() -> Schema {
    let settings = SchemaSettings::draft2020_12().with(|settings| {
        settings.inline_subschemas = true;
        settings.meta_schema = None;
    });
    settings.into_generator().into_root_schema_for::<T>()
}

fn properties(schema: Option<&mut Value>) -> impl Iterator<Item = &mut Value> {
    schema.and_then(Value::as_object_mut).into_iter().flat_map(|properties| properties.values_mut())
}

/// A query string has no `null`: an optional parameter is left out.
pub fn of_parameters<T: JsonSchema>() -> Schema {
    let mut schema = inlined::<T>();
    for parameter in properties(schema.get_mut("properties")).filter_map(Value::as_object_mut) {
        parameter.retain(|key, value| key != "default" || !(value.is_null() || *value == ""));
        for choices in parameter.values_mut().filter_map(Value::as_array_mut) {
            choices.retain(|choice| !choice.is_null() && *choice != "null" && choice["type"] != "null");
        }
        if let Some([only]) = parameter.get("type").and_then(Value::as_array).map(Vec::as_slice) {
            parameter.insert("type".to_owned(), only.clone());
        }
    }
    schema
}

/// In a merge patch every field may be left out or `null`, at any depth outside lists.
pub fn of_patch<T: JsonSchema>() -> Schema {
    fn loosen(schema: &mut Value) {
        let Some(schema) = schema.as_object_mut() else { return };
        schema.retain(|key, _| key != "required" && key != "default");
        for property in properties(schema.get_mut("properties")) {
            loosen(property);
            *property = json!({ "anyOf": [property.take(), { "type": "null" }] });
        }
    }
    let mut schema = inlined::<T>().to_value();
    loosen(&mut schema);
    Schema::try_from(schema).unwrap_or_default()
}
