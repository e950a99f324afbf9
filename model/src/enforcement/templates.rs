//! The ten templates: which requests each looks at, and the CEL that says "this one violates".

use itertools::Itertools;

use super::{
    ApiKind,
    Operation::{self, Create, Delete, Update},
    ResolvedOwner, built_in_kinds,
    cel::{self, differs},
};
use crate::{
    declared::BOOKKEEPING,
    discovery::{Kind, ObjectRef},
    resources::{Params, Policy, Template},
};

const POD_BEARERS: [&str; 7] = ["Deployment", "StatefulSet", "DaemonSet", "CronJob", "Job", "ReplicaSet", "Pod"];
/// Finishing off an object that is on its way out changes nothing that the plan could still protect.
const NOT_DYING: &str = "!has(oldObject.metadata.deletionTimestamp)";
/// Whole references are compared: the garbage collector also deletes an object whose owner's name has changed.
const NEW_OWNER: &str =
    "object.metadata.?ownerReferences.orValue([]).exists(r, !(r in oldObject.metadata.?ownerReferences.orValue([])))";

/// A StatefulSet deletes its own claims when its retention policy says so.
const DROPS_CLAIMS: &str = "[object.spec.?persistentVolumeClaimRetentionPolicy.orValue({})].exists(p, \
    p.exists(k, p[k] == 'Delete' && oldObject.spec.?persistentVolumeClaimRetentionPolicy[?k].orValue('') != 'Delete') \
    || p.?whenScaled.orValue('') == 'Delete' && object.spec.replicas < oldObject.spec.replicas)";

#[derive(Clone, Debug)]
pub(super) struct Clause {
    pub operations: &'static [Operation],
    pub kinds: Vec<ApiKind>,
    /// Empty for the object itself.
    pub subresource: &'static str,
    pub condition: String,
    /// The condition counts only for objects in the plan's scope. Namespaces and owners are outside it.
    pub scoped: bool,
}

/// What a plan's templates are applied to.
pub(super) struct Protected<'a> {
    pub kinds: &'a [ApiKind],
    pub owners: &'a [ResolvedOwner],
    pub claim_droppers: &'a [ObjectRef],
}

impl Protected<'_> {
    /// An extra kind may have a built-in's name, but not its fields.
    fn among(&self, names: &[&str]) -> Vec<ApiKind> {
        let mut named = built_in_kinds();
        named.retain(|kind| names.contains(&kind.kind.as_str()));
        let is_named = |kind: &&ApiKind| named.iter().any(|it| (&it.group, &it.kind) == (&kind.group, &kind.kind));
        self.kinds.iter().filter(is_named).cloned().collect()
    }

    fn scalable(&self) -> Vec<ApiKind> {
        self.kinds.iter().filter(|kind| kind.scalable).cloned().collect()
    }

    /// Every way to get objects of these kinds deleted, including by controllers that the plan lets through.
    fn deleting(&self, kinds: &[ApiKind]) -> Vec<Clause> {
        let protects = |owned: Kind| kinds.contains(&owned.into());
        let owners: Vec<_> = self.owners.iter().filter(|owner| protects(owner.owned)).collect();
        let owner_kinds = owners.iter().map(|owner| owner.kind.clone()).sorted().dedup().collect();
        let is_owner =
            format!("{NOT_DYING} && oldObject.metadata.uid in {}", cel::list(owners.iter().map(|owner| &owner.uid)));
        let claim_makers = self.among(if protects(Kind::PersistentVolumeClaim) { &["StatefulSet"] } else { &[] });
        // A Scale does not show the retention policy.
        let droppers = cel::list(self.claim_droppers.iter().map(|set| format!("{}/{}", set.namespace, set.name)));
        let shrinks = format!(
            "object.metadata.namespace + '/' + object.metadata.name in {droppers} && {} < {}",
            replicas("object"),
            replicas("oldObject")
        );
        let scaled = claim_makers.iter().filter(|_| !self.claim_droppers.is_empty()).cloned().collect();
        vec![
            Clause { subresource: "scale", ..clause(&[Update], scaled, &shrinks) },
            clause(&[Delete], kinds.to_vec(), NOT_DYING),
            clause(&[Update], kinds.to_vec(), NEW_OWNER),
            clause(&[Update], claim_makers, DROPS_CLAIMS),
            Clause {
                scoped: false,
                ..clause(&[Delete], kinds.first().map(|_| ApiKind::namespace()).into_iter().collect(), NOT_DYING)
            },
            Clause { scoped: false, ..clause(&[Delete], owner_kinds, &is_owner) },
        ]
    }

    fn with_pods(&self, operations: &'static [Operation], condition: &str) -> Vec<Clause> {
        vec![
            clause(operations, self.among(&POD_BEARERS), condition),
            Clause { subresource: "ephemeralcontainers", ..clause(&[Update], self.among(&["Pod"]), condition) },
        ]
    }

    pub fn clauses(&self, Policy { template, params }: &Policy) -> Vec<Clause> {
        let scaling = Clause { subresource: "scale", ..clause(&[Update], self.scalable(), &differs(replicas)) };
        let pods = |subresource| Clause {
            subresource,
            ..clause(&[Update], self.among(&["Pod"]), "object.spec != oldObject.spec")
        };
        let mut clauses = match template {
            Template::BlockCreate => vec![clause(&[Create], self.kinds.to_vec(), "true")],
            Template::BlockUpdate => {
                vec![
                    clause(&[Update], self.kinds.to_vec(), &anything_changes()),
                    scaling,
                    pods("ephemeralcontainers"),
                    pods("resize"),
                ]
            }
            Template::BlockDelete => self.deleting(self.kinds),
            Template::BlockReplicaScaling => {
                let autoscalers = self.among(&["HorizontalPodAutoscaler"]);
                let bounds = ["minReplicas", "maxReplicas", "scaleTargetRef"]
                    .map(|field| differs(|o| format!("{o}.spec.?{field}")));
                vec![
                    clause(&[Update], self.scalable(), &differs(replicas)),
                    scaling,
                    clause(&[Create], autoscalers.clone(), "true"),
                    clause(&[Update], autoscalers, &cel::any(bounds)),
                ]
            }
            Template::BlockImageChanges => self.with_pods(&[Update], &images_change()),
            Template::BlockImageTypes | Template::BlockImageTags => {
                self.with_pods(&[Create, Update], &brings_in_image(params))
            }
            Template::BlockStorageChanges => {
                let claims = self.among(&["PersistentVolumeClaim"]);
                let volumes = [
                    differs(|o| format!("{}.?volumes", pod_spec(o))),
                    differs(|o| format!("{o}.spec.?volumeClaimTemplates")),
                ];
                let mut clauses = self.deleting(&claims);
                clauses.push(clause(&[Create], claims.clone(), "true"));
                clauses.push(clause(&[Update], claims, &anything_changes()));
                clauses.push(clause(&[Update], self.among(&POD_BEARERS), &cel::any(volumes)));
                clauses
            }
            Template::BlockConfigSecretResourceChanges => {
                let kinds = self.among(&["ConfigMap", "Secret"]);
                let mut clauses = self.deleting(&kinds);
                clauses.push(clause(&[Update], kinds, &anything_changes()));
                clauses
            }
            Template::BlockWorkloadConfigMountChanges => {
                vec![clause(&[Update], self.among(&POD_BEARERS), &mounts_change())]
            }
        };
        clauses.retain(|clause| !clause.kinds.is_empty());
        clauses
    }
}

pub(super) fn clause(operations: &'static [Operation], kinds: Vec<ApiKind>, condition: &str) -> Clause {
    Clause { operations, kinds, subresource: "", condition: condition.to_owned(), scoped: true }
}

/// Whether the policy looks at such writes for their own sake, apart from the deletions that they might bring about.
pub fn could_refuse(policy: &Policy, kinds: &[ApiKind], operation: Operation, plural: &str, subresource: &str) -> bool {
    Protected { kinds, owners: &[], claim_droppers: &[] }.clauses(policy).iter().any(|clause| {
        ![NEW_OWNER, DROPS_CLAIMS].contains(&clause.condition.as_str())
            && clause.operations.contains(&operation)
            && clause.subresource == subresource
            && clause.kinds.iter().any(|kind| kind.plural == plural)
    })
}

/// A Scale leaves `replicas` out when it is 0.
fn replicas(o: &str) -> String {
    format!("{o}.?spec.?replicas.orValue(0)")
}

/// Anything that a person declares. So a re-apply that changes nothing passes.
fn anything_changes() -> String {
    let maps_differ = |read: &dyn Fn(&str) -> String, ignored: &[&str]| {
        let (new, old, ignored) = (read("object"), read("oldObject"), cel::list(ignored));
        format!(
            "{new}.exists(k, !(k in {ignored}) && (!(k in {old}) || {new}[k] != {old}[k])) \
             || {old}.exists(k, !(k in {ignored}) && !(k in {new}))"
        )
    };
    cel::any([
        maps_differ(&|o| o.to_owned(), &["apiVersion", "kind", "metadata", "status"]),
        maps_differ(&|o| format!("{o}.metadata.?annotations.orValue({{}})"), &BOOKKEEPING),
        differs(|o| format!("{o}.metadata.?labels")),
        differs(|o| format!("{o}.metadata.?ownerReferences")),
        format!("{NOT_DYING} && {}", differs(|o| format!("{o}.metadata.?finalizers"))),
    ])
}

fn pod_spec(o: &str) -> String {
    format!(
        "(has({o}.spec.jobTemplate) ? {o}.spec.jobTemplate.spec.template : has({o}.spec.template) ? {o}.spec.template : {o}).spec"
    )
}

/// `each` is evaluated on every container `c`, and `volume` on every volume `v` that is an image.
fn image_list(o: &str, each: &str, volume: &str) -> String {
    format!(
        "[{}].map(s, (s.containers + s.?initContainers.orValue([]) + s.?ephemeralContainers.orValue([])).map(c, {each}) \
         + s.?volumes.orValue([]).filter(v, has(v.image)).map(v, {volume}))[0]",
        pod_spec(o)
    )
}

fn images_change() -> String {
    let named =
        |o| image_list(o, "c.name + '=' + c.?image.orValue('')", "v.name + '=' + v.image.?reference.orValue('')");
    format!(
        "[{}].exists(a, [{}].exists(b, size(a) != size(b) || a.exists(i, !(i in b))))",
        named("object"),
        named("oldObject")
    )
}

/// An image that the workload runs already is not being brought in.
fn brings_in_image(params: &Params) -> String {
    let images = |o| image_list(o, "c.?image.orValue('')", "v.image.?reference.orValue('')");
    // As a container runtime reads it: `redis` is `docker.io/library/redis:latest`.
    let full_name = "(!i.contains('/') ? 'docker.io/library/' : i.matches('^(localhost|[^/]*[.:][^/]*)/') ? '' : 'docker.io/') \
                     + (i.matches('^(index|registry-1)[.]docker[.]io/') ? i.substring(i.indexOf('.') + 1) : i) \
                     + (i.matches('[:@][^/]*$') ? '' : ':latest')";
    let alternatives = |values: &[String]| values.iter().map(|value| glob_to_regex(value.trim())).join("|");
    let forbidden = if params.tags.is_empty() {
        // A bare host stands for all that it serves.
        let is_host = |pattern: &&String| {
            !pattern.contains('/') && pattern.split(':').next().is_some_and(|name| name.contains('.'))
        };
        let hosts = params.image_patterns.iter().filter(is_host).map(|host| format!("{}/*", host.trim()));
        let patterns: Vec<String> = params.image_patterns.iter().cloned().chain(hosts).collect();
        format!("^(docker[.]io/(library/)?)?({})([:@][^/]*)?$", alternatives(&patterns))
    } else {
        format!("^[^@]*:({})(@.*)?$", alternatives(&params.tags))
    };
    format!(
        "{}.exists(i, ({full_name}).matches({}) && (request.operation == 'CREATE' || !(i in {})))",
        images("object"),
        cel::string(&forbidden),
        images("oldObject")
    )
}

fn glob_to_regex(glob: &str) -> String {
    regex_lite::escape(glob).replace(r"\*", ".*").replace(r"\?", ".")
}

fn mounts_change() -> String {
    let of_containers = |o: &str| {
        let sourced = "c.?env.orValue([]).filter(e, has(e.valueFrom) && (has(e.valueFrom.configMapKeyRef) || has(e.valueFrom.secretKeyRef)))";
        format!(
            "[{}].map(s, (s.containers + s.?initContainers.orValue([])) \
             .map(c, [c.name] + c.?volumeMounts.orValue([]) + c.?envFrom.orValue([]) + {sourced}).filter(m, size(m) > 1))",
            pod_spec(o)
        )
    };
    let of_volumes = |o: &str| {
        format!("{}.?volumes.orValue([]).filter(v, has(v.configMap) || has(v.secret) || has(v.projected))", pod_spec(o))
    };
    cel::any([differs(of_containers), differs(of_volumes)])
}
