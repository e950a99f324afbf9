//! The namespaces in which a right holds.

use std::{collections::BTreeSet, fmt};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum Reach {
    Only(BTreeSet<String>),
    AllBut(BTreeSet<String>),
}

impl Reach {
    pub const EVERYWHERE: Self = Self::AllBut(BTreeSet::new());
    pub const NOWHERE: Self = Self::Only(BTreeSet::new());

    /// As a grant lists them: none means all.
    pub fn of(namespaces: &[String]) -> Self {
        if namespaces.is_empty() { Self::EVERYWHERE } else { Self::Only(namespaces.iter().cloned().collect()) }
    }

    pub fn is_everywhere(&self) -> bool {
        *self == Self::EVERYWHERE
    }

    pub fn is_nowhere(&self) -> bool {
        *self == Self::NOWHERE
    }

    pub fn includes(&self, namespace: &str) -> bool {
        match self {
            Self::Only(listed) => listed.contains(namespace),
            Self::AllBut(listed) => !listed.contains(namespace),
        }
    }

    /// What lies in no known namespace is for those whose right holds everywhere.
    pub fn covers(&self, namespaces: impl IntoIterator<Item = impl AsRef<str>>) -> bool {
        let mut namespaces = namespaces.into_iter().peekable();
        self.is_everywhere() || (namespaces.peek().is_some() && namespaces.all(|it| self.includes(it.as_ref())))
    }

    pub fn touches(&self, namespaces: impl IntoIterator<Item = impl AsRef<str>>) -> bool {
        self.is_everywhere() || namespaces.into_iter().any(|namespace| self.includes(namespace.as_ref()))
    }

    pub fn union(&self, other: &Self) -> Self {
        match (self, other) {
            (Self::Only(one), Self::Only(other)) => Self::Only(one | other),
            (Self::AllBut(one), Self::AllBut(other)) => Self::AllBut(one & other),
            (Self::AllBut(missing), Self::Only(added)) | (Self::Only(added), Self::AllBut(missing)) => {
                Self::AllBut(missing - added)
            }
        }
    }

    pub fn without(&self, other: &Self) -> Self {
        self.complement().union(other).complement()
    }

    fn complement(&self) -> Self {
        match self.clone() {
            Self::Only(listed) => Self::AllBut(listed),
            Self::AllBut(listed) => Self::Only(listed),
        }
    }
}

impl fmt::Display for Reach {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let list = |listed: &BTreeSet<String>| Vec::from_iter(listed.iter().map(String::as_str)).join(", ");
        match self {
            Self::Only(listed) if listed.is_empty() => f.write_str("nowhere"),
            Self::AllBut(listed) if listed.is_empty() => f.write_str("everywhere"),
            Self::Only(listed) => write!(f, "in {}", list(listed)),
            Self::AllBut(listed) => write!(f, "except in {}", list(listed)),
        }
    }
}
