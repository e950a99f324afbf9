//! The checks that every service method makes.

use jiff::Timestamp;

use super::{Action, Actor, Reach, Rights};

/// An authenticated user.
#[derive(Clone, Debug)]
pub struct Caller {
    pub user_id: String,
    pub username: String,
    /// The name under which their kubectl requests arrive.
    pub kubernetes_username: String,
    pub rights: Rights,
    /// Nothing when Holdfast asks on their behalf.
    pub proof: Option<Proof>,
}

/// What a request came with.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Proof {
    Session { id: String },
    Token { expires_at: Timestamp },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Denied {
    #[error("this needs {} access to {}", .0.level(), .0.area())]
    Level(Action),
    #[error("this needs {} access to {} in every namespace that it concerns", .0.level(), .0.area())]
    Namespace(Action),
    #[error("a rule in one of your roles denies {0}")]
    Rule(Action),
}

impl Caller {
    /// Where the caller may do this, if anywhere.
    pub fn reach(&self, action: Action) -> Result<&Reach, Denied> {
        Some(self.rights.reach(action)).filter(|reach| !reach.is_nowhere()).ok_or_else(|| {
            if self.rights.denied(action).is_nowhere() { Denied::Level(action) } else { Denied::Rule(action) }
        })
    }

    /// In the whole cluster.
    pub fn require(&self, action: Action) -> Result<(), Denied> {
        self.require_in(action, [""; 0])
    }

    /// In all of these namespaces, or in the whole cluster when there are none.
    pub fn require_in(
        &self,
        action: Action,
        namespaces: impl IntoIterator<Item = impl AsRef<str>> + Clone,
    ) -> Result<(), Denied> {
        if self.reach(action)?.covers(namespaces.clone()) {
            Ok(())
        } else if self.rights.denied(action).touches(namespaces) {
            Err(Denied::Rule(action))
        } else {
            Err(Denied::Namespace(action))
        }
    }

    pub fn actor(&self) -> Actor {
        Actor::User(self.username.clone())
    }

    /// Whether `actor` is this person, in Holdfast or through kubectl.
    pub fn is(&self, actor: &Actor) -> bool {
        match actor {
            Actor::User(name) => *name == self.username,
            Actor::Kubernetes(name) => {
                name.eq_ignore_ascii_case(&self.kubernetes_username) || name.eq_ignore_ascii_case(&self.username)
            }
            Actor::FieldManager(_) | Actor::Holdfast | Actor::Unknown => false,
        }
    }
}
