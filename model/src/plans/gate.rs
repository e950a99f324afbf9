//! Whether a plan stands in the way of a deployment.

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use strum::VariantArray;

use super::{Coverage, service_account_username, subject_kind};
use crate::{
    discovery::{Application, Kind, ObjectRef},
    resources::{Exemption, Mode, ScopeKind, SubjectKind, Template, Terms},
};

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct GateQuery {
    /// An application's ID. Give this or `namespace`.
    pub application: Option<String>,
    pub namespace: Option<String>,
    /// The Kubernetes user who would deploy, or a service account as `namespace/name`. Their exemptions count.
    #[serde(rename = "as")]
    pub user: Option<String>,
    /// That user's groups, with commas between.
    #[serde(rename = "asGroups")]
    pub groups: Option<String>,
}

/// Whether a deployment would get through now.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Clearance {
    pub free: bool,
    /// The enforcing plans that are in force there.
    pub plans: Vec<GatePlan>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct GatePlan {
    pub id: String,
    pub name: String,
    pub bearing: Bearing,
    pub templates: Vec<Template>,
    /// Nothing for a plan that lasts until it is canceled.
    pub until: Option<Timestamp>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Bearing {
    /// It would refuse the deployment.
    Refuses,
    /// It refuses only what a deployment need not do, such as deleting or bringing in a certain tag.
    Limits,
    /// The user is exempt from it.
    Exempts,
}

#[derive(Clone, Copy)]
pub enum Destination<'a> {
    Application(&'a Application),
    Namespace(&'a str),
}

impl Template {
    /// Whether it refuses what a deployment does to an object of this kind.
    fn stops_deploying(self, kind: Kind) -> bool {
        use Template::*;
        match self {
            BlockUpdate => true,
            BlockConfigSecretResourceChanges => kind.is_workload() || matches!(kind, Kind::ConfigMap | Kind::Secret),
            BlockCreate | BlockImageChanges | BlockWorkloadConfigMountChanges => kind.is_workload(),
            BlockDelete | BlockReplicaScaling | BlockImageTypes | BlockImageTags | BlockStorageChanges => false,
        }
    }
}

impl Destination<'_> {
    /// What these terms mean here while they are in force, for someone who is not exempt.
    pub fn bearing(self, terms: &Terms, coverage: &Coverage) -> Option<Bearing> {
        let mut covered = self.in_scope(terms, coverage);
        covered.retain(|ObjectRef { kind, namespace, name }| !terms.excludes(&kind.to_string(), namespace, name));
        let refuses =
            covered.iter().any(|object| terms.policies.iter().any(|it| it.template.stops_deploying(object.kind)));
        (terms.mode == Mode::Enforce && !covered.is_empty()).then_some(if refuses {
            Bearing::Refuses
        } else {
            Bearing::Limits
        })
    }

    fn in_scope(self, terms: &Terms, coverage: &Coverage) -> Vec<ObjectRef> {
        let is_listed = |namespace: &str| {
            terms.scope.kind == ScopeKind::Namespaces && terms.scope.namespaces.iter().any(|listed| listed == namespace)
        };
        let objects = coverage.applications.iter().flat_map(|covered| &covered.objects);
        match self {
            Self::Application(application) => {
                let is_covered =
                    |member: &&ObjectRef| is_listed(&member.namespace) || objects.clone().any(|it| it == *member);
                application.resources.iter().filter(is_covered).cloned().collect()
            }
            Self::Namespace(namespace) => {
                let is_awaited = coverage.applications.iter().any(|covered| {
                    covered.objects.is_empty() && covered.namespaces.iter().any(|own| **own == *namespace)
                });
                if is_listed(namespace) || is_awaited {
                    // Anything might be deployed there.
                    Kind::VARIANTS.iter().map(|kind| ObjectRef::new(*kind, namespace, "")).collect()
                } else {
                    objects.filter(|object| *object.namespace == *namespace).cloned().collect()
                }
            }
        }
    }
}

impl GateQuery {
    pub fn is_exempt(&self, exemption: &Exemption, now: Timestamp) -> bool {
        let Some(user) = self.user.as_deref().map(str::trim).filter(|user| !user.is_empty()) else { return false };
        let user = if subject_kind(user) == SubjectKind::ServiceAccount {
            service_account_username(user)
        } else {
            user.to_owned()
        };
        let given = self.groups.iter().flat_map(|groups| groups.split(',')).map(str::trim);
        let mut groups: Vec<String> = given.chain(["system:authenticated"]).map(String::from).collect();
        if let ["system", "serviceaccount", namespace, _] = user.split(':').collect::<Vec<_>>()[..] {
            groups.extend(["system:serviceaccounts".to_owned(), format!("system:serviceaccounts:{namespace}")]);
        }
        exemption.expires_at > now && exemption.admits(&user, &groups)
    }
}

impl FromIterator<GatePlan> for Clearance {
    fn from_iter<T: IntoIterator<Item = GatePlan>>(plans: T) -> Self {
        let mut plans = Vec::from_iter(plans);
        plans.sort_by(|one, other| one.id.cmp(&other.id));
        Self { free: plans.iter().all(|plan| plan.bearing != Bearing::Refuses), plans }
    }
}
