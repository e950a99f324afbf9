//! Terms in a line of text, for journals and reports.

use std::fmt;

use itertools::Itertools;

use crate::resources::{Exclusion, Policy, Scope, Terms};

pub fn listed<T: ToString>(items: impl IntoIterator<Item = T>) -> String {
    items.into_iter().map(|item| item.to_string()).join(", ")
}

impl fmt::Display for Terms {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {} on {}", self.mode, listed(&self.policies), self.scope)?;
        if self.exclusions.is_empty() { Ok(()) } else { write!(f, ", except {}", listed(&self.exclusions)) }
    }
}

impl fmt::Display for Scope {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.kind, listed(self.application_ids.iter().chain(&self.namespaces)))
    }
}

impl fmt::Display for Policy {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { template, params } = self;
        let autoscaler = params.block_autoscaler.then_some("the autoscaler too");
        match listed(params.image_patterns.iter().chain(&params.tags).map(String::as_str).chain(autoscaler)).as_str() {
            "" => write!(f, "{template}"),
            details => write!(f, "{template} ({details})"),
        }
    }
}

impl fmt::Display for Exclusion {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = self.name.as_ref().map(|name| format!(" {name}")).unwrap_or_default();
        let place = self.namespace.as_ref().map(|namespace| format!(" in {namespace}")).unwrap_or_default();
        write!(f, "{}{name}{place}", self.kind)
    }
}
