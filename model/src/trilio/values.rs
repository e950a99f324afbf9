//! The one mapping from a spec to the chart's values.

use serde_json::{Map, Value, json};

use crate::resources::TrilioSpec;

/// Each deprecated field, with what to do about it.
const DEPRECATED: [(&str, &str); 5] = [
    ("helmVersion", "it has no effect"),
    ("restoreNamespaces", "remove it"),
    ("resources", "use componentConfiguration"),
    ("metadataJobLimits", "use metadataJobResources.limits"),
    ("dataJobLimits", "use dataJobResources.limits"),
];

/// Fields that Trilio's later CRDs have, and that Holdfast passes on unread.
const LATER: [&str; 8] = [
    "csiConfig",
    "datamoverLogLevel",
    "gatewayAPI",
    "logConfig",
    "openshiftLightspeed",
    "pauseSchedule",
    "targetBrowserResources",
    "workerJobsSchedulingConfig",
];

#[derive(Clone, Debug, PartialEq)]
pub struct ChartValues {
    pub values: Value,
    pub warnings: Vec<String>,
}

/// From weakest to strongest: `helmValues`, `componentConfiguration`, the deprecated limits, every other field.
/// Maps are merged key by key, and anything else is replaced. So nothing free-form can change the scope.
pub fn chart_values(spec: &TrilioSpec) -> ChartValues {
    let mut fields: Map<String, Value> = serde_json::from_value(json!(spec)).unwrap_or_default();
    let deprecated = DEPRECATED.iter().filter(|(field, _)| fields.contains_key(*field));
    let mut warnings: Vec<String> =
        deprecated.map(|(field, advice)| format!("{field} is deprecated: {advice}")).collect();
    let unknown = spec.later_fields.0.keys().filter(|field| !LATER.contains(&field.as_str()));
    warnings.extend(unknown.map(|field| format!("{field} is not a field that Holdfast knows: check its spelling")));

    let mut take = |field: &str| fields.shift_remove(field);
    // These two choose the chart and the program.
    take("trilioVaultAppVersion");
    take("helmVersion");
    let weaker = [
        take("helmValues"),
        take("componentConfiguration"),
        take("metadataJobLimits").map(|limits| json!({ "metadataJobResources": { "limits": limits } })),
        take("dataJobLimits").map(|limits| json!({ "dataJobResources": { "limits": limits } })),
    ];
    let mut values = json!({});
    for layer in weaker.into_iter().flatten().chain([fields.into()]) {
        overlay(&mut values, layer, "", &mut warnings);
    }
    ChartValues { values, warnings }
}

fn overlay(below: &mut Value, above: Value, path: &str, warnings: &mut Vec<String>) {
    match (below, above) {
        (Value::Object(below), Value::Object(above)) => {
            for (key, value) in above {
                let path = format!("{path}.{key}");
                overlay(below.entry(key).or_insert(Value::Null), value, &path, warnings);
            }
        }
        (below, above) => {
            if !below.is_null() && *below != above {
                let path = path.trim_start_matches('.');
                warnings.push(format!("the value {path} is set twice, and the more specific field wins"));
            }
            *below = above;
        }
    }
}
