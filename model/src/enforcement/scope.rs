//! Whether a request's object is one that the plan protects.

use std::collections::BTreeSet;

use itertools::Itertools;

use super::{
    ApiKind,
    cel::{self, Dialect, SUBJECT},
};
use crate::{
    discovery::{ARGO_INSTANCE, ARGO_TRACKING_ID, FLUX_NAME, HELM_NAME, NAMING_LABELS},
    names::APPLICATION_KEY,
    plans::Coverage,
    resources::{ScopeKind, Terms},
};

/// Names come from the object: a collection delete has none in its request, and Kyverno's `Policy` blanks the
/// namespace of any delete. A namespace scope needs no expression, as a selector matches it.
pub(super) fn in_scope(terms: &Terms, coverage: &Coverage, kinds: &[ApiKind], dialect: Dialect) -> String {
    let membership = (terms.scope.kind == ScopeKind::Applications)
        .then(|| cel::any([is_member(coverage, dialect), selects_pods(coverage)]));
    let exclusions = terms.exclusions.iter().filter_map(|exclusion| {
        // A kind that is excluded whole is not among `kinds`, and matches no rule.
        let kind = kinds.iter().find(|kind| kind.kind.eq_ignore_ascii_case(&exclusion.kind))?;
        let resource = format!("request.resource.resource == {}", cel::string(&kind.plural));
        let namespace = exclusion
            .namespace
            .as_ref()
            .map(|namespace| format!("{SUBJECT}.metadata.?namespace.orValue('') == {}", cel::string(namespace)));
        let name = exclusion
            .name
            .as_ref()
            .map(|name| format!("{SUBJECT}.metadata.?name.orValue('') == {}", cel::string(name)));
        Some(format!("!({})", cel::all([resource].into_iter().chain(namespace).chain(name))))
    });
    cel::all(exclusions.chain(membership))
}

/// Lists the names under which the object might be covered, and looks each up in one set.
fn is_member(coverage: &Coverage, dialect: Dialect) -> String {
    let mut covered = BTreeSet::new();
    for application in &coverage.applications {
        covered.extend(
            application.namespaces.iter().map(|namespace| format!("{namespace}/application/{}", application.name)),
        );
        covered.extend(
            application.objects.iter().map(|o| format!("{}/{}/{}", o.namespace, o.kind.coordinates().2, o.name)),
        );
    }
    // A Deployment names its ReplicaSets, and a CronJob its Jobs, by adding one more part to its own name.
    let parent = |name: &str| format!("({name}.contains('-') ? {name}.substring(0, {name}.lastIndexOf('-')) : {name})");
    let owners = "o.metadata.?ownerReferences.orValue([])";
    let names = [
        "[request.resource.resource + '/' + o.metadata.?name.orValue('')]".to_owned(),
        format!("{owners}.map(r, r.kind.lowerAscii() + 's/' + r.name)"),
        format!("{owners}.filter(r, r.kind == 'ReplicaSet').map(r, 'deployments/' + {})", parent("r.name")),
        format!("{owners}.filter(r, r.kind == 'Job').map(r, 'cronjobs/' + {})", parent("r.name")),
        // A Scale has neither labels nor owners.
        format!(
            "(request.resource.resource == 'replicasets' && {} == 'scale' ? ['deployments/' + {}] : [])",
            dialect.subresource,
            parent("o.metadata.name")
        ),
        "(request.resource.resource == 'horizontalpodautoscalers' && request.operation != 'DELETE' \
         ? [object.spec.scaleTargetRef.kind.lowerAscii() + 's/' + object.spec.scaleTargetRef.name] : [])"
            .to_owned(),
        // Helm labels its release Secrets with a name, but they are in no application.
        format!("(o.?type.orValue('') == 'helm.sh/release.v1' ? [] : ['application/' + {}])", claimed_name()),
    ];
    format!(
        "[{SUBJECT}].exists(o, ([{}] + {}).exists(l, l.exists(n, o.metadata.?namespace.orValue('') + '/' + n in {})))",
        names.join(" + "),
        routed_services(),
        cel::list(covered)
    )
}

/// For each rule of an Ingress or an HTTPRoute, the Services behind it, as the request would leave it.
fn routed_services() -> &'static str {
    "(request.operation == 'DELETE' || !(request.resource.resource in ['ingresses', 'httproutes']) ? [] : \
     [['services/' + object.spec.?defaultBackend.?service.?name.orValue('')]] + object.spec.?rules.orValue([]).map(r, \
     r.?http.?paths.orValue([]).map(p, 'services/' + p.backend.?service.?name.orValue('')) \
     + r.?backendRefs.orValue([]).map(b, 'services/' + b.name)))"
}

/// Whether the request would aim a selector at the application's pods. Such an object joins it, and can cut it off.
fn selects_pods(coverage: &Coverage) -> String {
    let mut pods = coverage.applications.iter().flat_map(|application| &application.pods).map(|pods| {
        // No label has an empty key, so that one can carry the namespace.
        let labels =
            pods.labels.iter().map(|(key, value)| (key.as_str(), value.as_str())).chain([("", &*pods.namespace)]);
        let pairs: Vec<String> =
            labels.map(|(key, value)| format!("{}:{}", cel::string(key), cel::string(value))).collect();
        format!("{{{}}}", pairs.join(","))
    });
    let has_all = |labels: &str| format!("{labels}.all(k, k in p && p[k] == {labels}[k])");
    let requirements = "s.?matchExpressions.orValue([]).all(e, (e.key in p && (e.operator in ['Exists', 'DoesNotExist'] \
                        || p[e.key] in e.?values.orValue([]))) == (e.operator in ['In', 'Exists']))";
    let selector = "(request.resource.resource == 'networkpolicies' ? object.spec.?podSelector.orValue({}) : object.spec.selector)";
    format!(
        "request.operation != 'DELETE' && (request.resource.resource == 'networkpolicies' \
         || request.resource.resource in ['services', 'poddisruptionbudgets'] && has(object.spec.selector)) \
         && [{selector}].exists(s, [{}].exists(p, p[''] == object.metadata.namespace \
         && (request.resource.resource == 'services' ? {} : {} && {requirements})))",
        pods.join(","),
        has_all("s"),
        has_all("s.?matchLabels.orValue({})"),
    )
}

/// The application that `o` names by its first signal, so that a new member is covered before discovery has seen it.
fn claimed_name() -> String {
    let label = |key: &str| format!("o.metadata.?labels[?'{key}']");
    let annotation = |key: &str| format!("o.metadata.?annotations[?'{key}']");
    let on_pods = |path: &'static str| {
        [APPLICATION_KEY]
            .into_iter()
            .chain(NAMING_LABELS)
            .map(move |key| format!("o.?spec.?{path}.?metadata.?labels[?'{key}']"))
    };
    let argo = format!(
        "{}.or({}).optMap(a, a.split(':')[0]).optMap(a, a.substring(a.indexOf('_') + 1))",
        annotation(ARGO_TRACKING_ID),
        label(ARGO_INSTANCE)
    );
    let signals = [label(APPLICATION_KEY), argo, label(FLUX_NAME), annotation(HELM_NAME)]
        .into_iter()
        .chain(NAMING_LABELS.map(label))
        .chain(on_pods("template"))
        .chain(on_pods("jobTemplate.?spec.?template"));
    format!(
        "{}{}.orValue('')",
        annotation(APPLICATION_KEY),
        signals.map(|signal| format!(".or({signal})")).collect::<String>()
    )
}
