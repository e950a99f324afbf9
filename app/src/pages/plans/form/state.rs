//! The form as it was typed, and its translation to and from a plan's terms.

use holdfast_model::{
    FieldError,
    plans::{Preset, parse_time, parse_zone},
    resources::*,
    views::PlanView,
};
use jiff::{SignedDuration, Timestamp, tz::TimeZone};
use serde::{Deserialize, Serialize};

use crate::{
    components::zone_name,
    pages::plans::notation::{exclusion_text, extra_kind_text, parse_exclusion, parse_extra_kind},
    text::typed_list,
    text::typed_number,
};

/// It keeps what was entered for every scope, template and time mode, so that switching between them loses nothing.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct PlanForm {
    /// Empty for a new plan.
    pub id: String,
    pub revision: String,
    pub name: String,
    pub description: String,
    pub severity: Severity,
    pub priority: String,
    pub scope_kind: ScopeKind,
    pub application_ids: Vec<String>,
    pub namespaces: Vec<String>,
    pub scope_search: String,
    pub templates: Vec<Template>,
    pub block_autoscaler: bool,
    pub image_patterns: String,
    pub tags: String,
    pub mode: Mode,
    pub time_mode: TimeMode,
    pub zone: String,
    pub start: String,
    pub end: String,
    pub windows: Vec<WeeklyWindow>,
    pub exclusions: String,
    pub extra_kinds: String,
    pub participant_ids: Vec<String>,
    pub participant_search: String,
    pub require_approval: bool,
    pub contact: String,
}

pub fn weekend() -> WeeklyWindow {
    WeeklyWindow { start_day: Day::Friday, start_time: "16:00".into(), end_day: Day::Monday, end_time: "08:00".into() }
}

impl PlanForm {
    pub fn blank(now: Timestamp, zone: &TimeZone) -> Self {
        let whole_hour = |ahead| {
            (now + SignedDuration::from_hours(ahead)).to_zoned(zone.clone()).strftime("%Y-%m-%dT%H:00").to_string()
        };
        Self {
            templates: Preset::FullFreeze.templates().to_vec(),
            zone: zone_name(zone),
            start: whole_hour(1),
            end: whole_hour(25),
            windows: vec![weekend()],
            ..Self::default()
        }
    }

    pub fn of(PlanView { id, revision, terms, .. }: PlanView, now: Timestamp, zone: &TimeZone) -> Self {
        Self { id, revision, ..Self::holding(terms, now, zone) }
    }

    fn holding(terms: Terms, now: Timestamp, zone: &TimeZone) -> Self {
        let params = || terms.policies.iter().map(|policy| &policy.params);
        let mut form = Self {
            priority: terms.priority.to_string(),
            templates: terms.policies.iter().map(|policy| policy.template).collect(),
            block_autoscaler: params().any(|params| params.block_autoscaler),
            image_patterns: params().flat_map(|params| params.image_patterns.clone()).collect::<Vec<_>>().join(", "),
            tags: params().flat_map(|params| params.tags.clone()).collect::<Vec<_>>().join(", "),
            exclusions: terms.exclusions.iter().map(exclusion_text).collect::<Vec<_>>().join("\n"),
            extra_kinds: terms.extra_kinds.iter().map(extra_kind_text).collect::<Vec<_>>().join("\n"),
            name: terms.name,
            description: terms.description,
            severity: terms.severity,
            scope_kind: terms.scope.kind,
            application_ids: terms.scope.application_ids,
            namespaces: terms.scope.namespaces,
            mode: terms.mode,
            time_mode: terms.time_mode,
            participant_ids: terms.participant_ids,
            require_approval: terms.require_approval,
            contact: terms.contact,
            ..Self::blank(now, zone)
        };
        if let Some(TimeRange { start_at, end_at }) = terms.time_range {
            // A local time that comes twice could not be saved again.
            let is_clear = |at: Timestamp| !zone.to_ambiguous_timestamp(zone.to_datetime(at)).is_ambiguous();
            let zone = if is_clear(start_at) && is_clear(end_at) { zone.clone() } else { TimeZone::UTC };
            let local = |at: Timestamp| format!("{:.0}", zone.to_datetime(at));
            (form.zone, form.start, form.end) = (zone_name(&zone), local(start_at), local(end_at));
        }
        if let Some(Recurrence { time_zone, windows }) = terms.recurrence {
            // A time input shows nothing for 8:00.
            let padded = |window: WeeklyWindow| WeeklyWindow {
                start_time: format!("{:0>5}", window.start_time),
                end_time: format!("{:0>5}", window.end_time),
                ..window
            };
            (form.zone, form.windows) = (time_zone, windows.into_iter().map(padded).collect());
        }
        form
    }

    pub fn editing(&self) -> Option<&str> {
        Some(self.id.as_str()).filter(|id| !id.is_empty())
    }

    pub fn time_zone(&self) -> Result<TimeZone, FieldError> {
        parse_zone("recurrence.timeZone", &self.zone)
    }

    pub fn terms(&self) -> Result<Terms, FieldError> {
        let chosen = |kind, names: &Vec<String>| if self.scope_kind == kind { names.clone() } else { Vec::new() };
        Ok(Terms {
            name: self.name.trim().to_owned(),
            description: self.description.trim().replace("\r\n", "\n"),
            severity: self.severity,
            priority: if self.priority.trim().is_empty() { 0 } else { typed_number("priority", &self.priority)? },
            scope: Scope {
                kind: self.scope_kind,
                application_ids: chosen(ScopeKind::Applications, &self.application_ids),
                namespaces: chosen(ScopeKind::Namespaces, &self.namespaces),
            },
            policies: self.templates.iter().map(|&template| self.policy(template)).collect(),
            mode: self.mode,
            time_mode: self.time_mode,
            time_range: (self.time_mode == TimeMode::TimeRange).then(|| self.time_range()).transpose()?,
            recurrence: (self.time_mode == TimeMode::Recurring)
                .then(|| Recurrence { time_zone: self.zone.trim().to_owned(), windows: self.windows.clone() }),
            exclusions: typed_list(&self.exclusions)
                .iter()
                .map(|text| parse_exclusion(text))
                .collect::<Result<_, _>>()?,
            extra_kinds: typed_list(&self.extra_kinds)
                .iter()
                .map(|text| parse_extra_kind(text))
                .collect::<Result<_, _>>()?,
            participant_ids: self.participant_ids.clone(),
            require_approval: self.require_approval,
            contact: self.contact.trim().to_owned(),
        })
    }

    fn policy(&self, template: Template) -> Policy {
        let none = Params::default();
        let params = match template {
            Template::BlockReplicaScaling => Params { block_autoscaler: self.block_autoscaler, ..none },
            Template::BlockImageTypes => Params { image_patterns: typed_list(&self.image_patterns), ..none },
            Template::BlockImageTags => Params { tags: typed_list(&self.tags), ..none },
            _ => none,
        };
        Policy { template, params }
    }

    fn time_range(&self) -> Result<TimeRange, FieldError> {
        let zone = self.time_zone()?;
        let start_at = parse_time("timeRange.startAt", &self.start, &zone)?;
        Ok(TimeRange { start_at, end_at: parse_time("timeRange.endAt", &self.end, &zone)? })
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn saving_an_untouched_form_changes_no_term() {
        let terms: Terms = serde_json::from_value(json!({
            "name": "Sale", "description": "One\nTwo", "priority": -3, "mode": "audit", "requireApproval": true,
            "scope": { "type": "namespaces", "namespaces": ["shop"] },
            "policies": [
                { "templateID": "block-replica-scaling", "params": { "blockAutoscaler": true } },
                { "templateID": "block-image-tags", "params": { "tags": ["latest", "dev"] } },
            ],
            // Berlin's clocks show 02:30 twice that night.
            "timeMode": "time_range",
            "timeRange": { "startAt": "2027-10-31T00:30:00Z", "endAt": "2027-11-01T10:00:15Z" },
            "exclusions": [
                { "kind": "Job" }, { "kind": "Secret", "name": "tls" }, { "kind": "Pod", "namespace": "shop" },
            ],
            "extraKinds": [{ "apiVersion": "cert-manager.io/v1", "kind": "Certificate" }],
        }))
        .unwrap();
        let form = PlanForm::holding(terms.clone(), Timestamp::UNIX_EPOCH, &TimeZone::get("Europe/Berlin").unwrap());
        assert_eq!(form.terms(), Ok(terms));
    }
}
