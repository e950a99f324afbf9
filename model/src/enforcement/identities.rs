//! Who passes a plan. It is always decided by authenticated identity, never by a label.

use super::cel::{self, Dialect, GROUPS, USER};
use crate::{
    plans::service_account_username,
    resources::{Exemption, SubjectKind, TrustedController},
};

/// The service accounts in `kube-system` that the controller managers use. Any other there is an ordinary one.
const CONTROLLER_ACCOUNTS: [&str; 29] = [
    "attachdetach-controller",
    "cloud-provider",
    "cronjob-controller",
    "daemon-set-controller",
    "deployment-controller",
    "device-taint-eviction-controller",
    "disruption-controller",
    "ephemeral-volume-controller",
    "expand-controller",
    "generic-garbage-collector",
    "horizontal-pod-autoscaler",
    "job-controller",
    "legacy-service-account-token-cleaner",
    "namespace-controller",
    "node-controller",
    "persistent-volume-binder",
    "pod-garbage-collector",
    "pv-protection-controller",
    "pvc-protection-controller",
    "replicaset-controller",
    "replication-controller",
    "resource-claim-controller",
    "root-ca-cert-publisher",
    "service-account-controller",
    "service-ca-cert-publisher",
    "service-controller",
    "statefulset-controller",
    "taint-eviction-controller",
    "ttl-after-finished-controller",
];

/// Where the controller manager has no credentials for each controller, the autoscaler writes under the manager's name.
const AUTOSCALERS: [&str; 2] =
    ["system:serviceaccount:kube-system:horizontal-pod-autoscaler", "system:kube-controller-manager"];

pub fn is_autoscaler(username: &str) -> bool {
    AUTOSCALERS.contains(&username)
}

/// Kubernetes' own controllers and nodes.
pub(super) fn is_kubernetes() -> String {
    let accounts = CONTROLLER_ACCOUNTS.join("|");
    let users = format!(
        "^system:(apiserver|kube-scheduler|(kube|cloud)-controller-manager|serviceaccount:kube-system:({accounts}))$"
    );
    format!("{USER}.matches('{users}') || 'system:nodes' in {GROUPS}")
}

/// Whoever keeps applications alive, doing that job.
pub(super) fn keeps_alive(trusted: &[TrustedController], block_autoscaler: bool, dialect: Dialect) -> String {
    let subresource = dialect.subresource;
    let autoscaling =
        block_autoscaler.then(|| format!("!({subresource} == 'scale' && {USER} in {})", cel::list(AUTOSCALERS)));
    let replacing_a_pod = format!(
        "request.operation == 'CREATE' && request.resource.resource == 'pods' && {USER}.startsWith('system:serviceaccount:') \
         && object.metadata.?ownerReferences.orValue([]).exists(r, r.?controller.orValue(false))"
    );
    let jobs = trusted.iter().map(|controller| {
        let resources = controller
            .resources
            .iter()
            .map(|resource| if resource.contains('/') { resource.clone() } else { format!("{resource}/") });
        let username = cel::string(&service_account_username(&controller.service_account));
        format!("{USER} == {username} && request.resource.resource + '/' + {subresource} in {}", cel::list(resources))
    });
    cel::any([cel::all([is_kubernetes()].into_iter().chain(autoscaling)), replacing_a_pod].into_iter().chain(jobs))
}

pub(super) fn is_exempt(exemptions: &[Exemption]) -> String {
    cel::any(exemptions.iter().map(|exemption| match exemption.kind {
        SubjectKind::Group => format!("{} in {GROUPS}", cel::string(&exemption.subject())),
        SubjectKind::User | SubjectKind::ServiceAccount => format!("{USER} == {}", cel::string(&exemption.subject())),
    }))
}

/// `resource` is named as in RBAC.
pub fn is_trusted(trusted: &[TrustedController], username: &str, resource: &str) -> bool {
    trusted.iter().any(|controller| {
        service_account_username(&controller.service_account) == username
            && controller.resources.iter().any(|own| own == resource)
    })
}

/// Under the names that their own charts give them. Deployment tools are left out on purpose.
pub fn well_known_controllers() -> Vec<TrustedController> {
    let database = "pods persistentvolumeclaims services secrets configmaps poddisruptionbudgets jobs";
    [
        ("cert-manager/cert-manager", "secrets"),
        ("external-secrets/external-secrets", "secrets"),
        ("keda/keda-operator", "deployments/scale statefulsets/scale jobs"),
        ("cnpg-system/cnpg-manager", database),
        ("cnpg-system/cnpg-cloudnative-pg", database),
    ]
    .map(|(account, resources)| TrustedController {
        service_account: account.to_owned(),
        resources: resources.split(' ').map(String::from).collect(),
    })
    .into()
}

/// Whether `username` is the service account of one of Kubernetes' own controllers.
pub fn is_kubernetes_user(username: &str) -> bool {
    username
        .strip_prefix("system:serviceaccount:kube-system:")
        .is_some_and(|account| CONTROLLER_ACCOUNTS.contains(&account))
}
