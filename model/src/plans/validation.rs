//! The checks on a plan's terms, the same for the dashboard and for kubectl.

use std::collections::BTreeSet;

use jiff::{Timestamp, tz::TimeZone};

use super::{CALENDAR, Schedule, format_time};
use crate::{
    FieldError,
    enforcement::built_in_kinds,
    names::is_dns_label,
    resources::{Policy, ScopeKind, Template, Terms},
};

/// What validation needs to know of the cluster.
pub struct Surroundings<'a> {
    pub is_excluded: &'a dyn Fn(&str) -> bool,
    pub application_exists: &'a dyn Fn(&str) -> bool,
    pub now: Timestamp,
}

/// What `previous` names already stays valid, so that a plan whose application has vanished can still be edited.
pub fn validate(terms: &Terms, previous: Option<&Terms>, around: &Surroundings) -> Result<Schedule, FieldError> {
    if terms.name.trim().is_empty() {
        return Err(FieldError::new("name", "give the plan a name"));
    }
    for (field, text, limit) in
        [("name", &terms.name, 120), ("description", &terms.description, 2000), ("contact", &terms.contact, 200)]
    {
        if text.chars().count() > limit {
            return Err(FieldError::new(field, format!("is longer than {limit} characters")));
        }
    }
    validate_scope(terms, previous, around)?;
    validate_policies(&terms.policies)?;
    validate_exclusions(terms)?;
    match Schedule::of(terms)? {
        Schedule::Once(window) if window.end <= around.now => Err(FieldError::new(
            "timeRange.endAt",
            format!("the window is over: it ended at {}", format_time(window.end, &TimeZone::UTC)),
        )),
        Schedule::Once(window) if window.start < CALENDAR.start => {
            Err(FieldError::new("timeRange.startAt", "is before the year 0"))
        }
        Schedule::Once(window) if window.end >= CALENDAR.end => {
            Err(FieldError::new("timeRange.endAt", "is too far off; for no end, use timeMode permanent"))
        }
        schedule => Ok(schedule),
    }
}

fn validate_scope(terms: &Terms, previous: Option<&Terms>, around: &Surroundings) -> Result<(), FieldError> {
    let applications = |message: String| Err(FieldError::new("scope.applicationIds", message));
    let namespaces = |message: String| Err(FieldError::new("scope.namespaces", message));
    let scope = &terms.scope;
    match scope.kind {
        ScopeKind::Applications if scope.application_ids.is_empty() => {
            applications("name at least one application".into())
        }
        ScopeKind::Applications if !scope.namespaces.is_empty() => {
            namespaces("is only for a scope of type namespaces".into())
        }
        ScopeKind::Applications => {
            let named_before = |id| previous.is_some_and(|previous| previous.scope.application_ids.contains(id));
            let unknown = scope.application_ids.iter().find(|id| !(around.application_exists)(id) && !named_before(id));
            match unknown.map(|id| (id, id.rsplit_once('.'))) {
                Some((_, Some((_, namespace)))) if (around.is_excluded)(namespace) => {
                    applications(format!("the namespace {namespace} is excluded from Holdfast"))
                }
                Some((id, _)) => applications(format!("there is no application {id:?}; IDs look like name.namespace")),
                None => Ok(()),
            }
        }
        ScopeKind::Namespaces if scope.namespaces.is_empty() => namespaces("name at least one namespace".into()),
        ScopeKind::Namespaces if !scope.application_ids.is_empty() => {
            applications("is only for a scope of type applications".into())
        }
        ScopeKind::Namespaces => scope.namespaces.iter().try_for_each(|namespace| {
            if !is_dns_label(namespace) {
                namespaces(format!("{namespace:?} is not a namespace name: lowercase letters, digits and hyphens"))
            } else if (around.is_excluded)(namespace) {
                namespaces(format!("the namespace {namespace} is excluded from Holdfast"))
            } else {
                Ok(())
            }
        }),
    }
}

fn validate_policies(policies: &[Policy]) -> Result<(), FieldError> {
    if policies.is_empty() {
        return Err(FieldError::new("policies", "choose at least one thing to refuse"));
    }
    let mut seen = BTreeSet::new();
    for Policy { template, params } in policies {
        if !seen.insert(template) {
            return Err(FieldError::new("policies", format!("{template} is listed twice")));
        }
        let (field, values, punctuation, example) = match template {
            Template::BlockImageTypes => {
                ("policies.imagePatterns", &params.image_patterns, "._-/:@*?", "a pattern such as docker.io/*")
            }
            Template::BlockImageTags => ("policies.tags", &params.tags, "._-", "a tag such as latest"),
            _ => continue,
        };
        let fits = |value: &str| {
            (1..=256).contains(&value.len())
                && value.chars().all(|c| c.is_ascii_alphanumeric() || punctuation.contains(c))
        };
        if values.is_empty() {
            return Err(FieldError::new(field, format!("give {example}")));
        }
        if let Some(odd) = values.iter().find(|value| !fits(value.trim())) {
            return Err(FieldError::new(field, format!("{odd:?} is not {example}")));
        }
    }
    Ok(())
}

fn validate_exclusions(terms: &Terms) -> Result<(), FieldError> {
    let kinds = built_in_kinds()
        .into_iter()
        .map(|kind| kind.kind)
        .chain(terms.extra_kinds.iter().map(|extra| extra.kind.clone()));
    let kinds: Vec<String> = kinds.collect();
    match terms.exclusions.iter().find(|exclusion| !kinds.iter().any(|kind| kind.eq_ignore_ascii_case(&exclusion.kind)))
    {
        Some(unknown) => Err(FieldError::new(
            "exclusions",
            format!("the plan does not cover the kind {:?}; it covers {}", unknown.kind, kinds.join(", ")),
        )),
        None => Ok(()),
    }
}
