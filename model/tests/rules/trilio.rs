use std::collections::BTreeMap;

use holdfast_model::{
    history::MASK,
    resources::{TrilioStatus, TrilioVaultManager},
    trilio::*,
};
use proptest::prelude::*;
use serde_json::{Value, json};

use crate::support::{at, seeded, start};

fn manifest(spec: Value) -> Value {
    let mut whole = json!({ "applicationScope": "Cluster" });
    whole.as_object_mut().unwrap().extend(spec.as_object().cloned().unwrap());
    json!({ "apiVersion": "triliovault.trilio.io/v1", "kind": "TrilioVaultManager", "metadata": { "name": "main", "namespace": "backup" }, "spec": whole })
}

fn instance(spec: Value) -> TrilioVaultManager {
    read_manifest(manifest(spec), "").unwrap()
}

/// As the wizard does it, with every control sent back as a browser would.
fn through_the_wizard(text: &str) -> Value {
    let mut draft = Draft::of(&import(text, "trilio-system").unwrap());
    let paths = [
        OTHER_FIELDS,
        "helmValues",
        "ingressConfig.host",
        "dataJobResources.limits.cpu",
        "componentConfiguration.web-backend",
    ];
    draft.enter(&paths.map(|path| (path.to_owned(), draft.text(path).replace('\n', "\r\n"))).into()).unwrap();
    serde_saphyr::from_str(&export(&draft.instance().unwrap())).unwrap()
}

#[test]
fn wrong_input_is_refused_at_its_field() {
    for (spec, field, words) in [
        (json!({ "applicationScope": null }), "applicationScope", "required"),
        (json!({ "applicationScope": "Namespace" }), "applicationScope", "write Namespaced"),
        (json!({ "applicationScope": "ClusterScope" }), "applicationScope", "write Cluster"),
        (json!({ "dataJobResources": { "limits": { "memory": "512m" } } }), "dataJobResources.limits.memory", "Mi"),
        (json!({ "logLevel": "Warning" }), "logLevel", "write Warn"),
        (json!({ "logLevel": "Loud" }), "logLevel", "Panic, Fatal"),
        (
            json!({ "componentConfiguration": { "webBackend": {} } }),
            "componentConfiguration.webBackend",
            "write web-backend",
        ),
        (json!({ "trilioVaultAppVersion": "--post-renderer=x" }), "trilioVaultAppVersion", "not a version"),
        (json!({ "deploymentLimits": { "memory": "4GB" } }), "deploymentLimits.memory", "not a quantity"),
        (json!({ "dataJobLimits": { "cpu": -1 } }), "dataJobLimits.cpu", "not a quantity"),
        (
            json!({ "dataJobResources": { "requests": { "cpu": 2 }, "limits": { "cpu": "1500m" } } }),
            "dataJobResources.requests.cpu",
            "above",
        ),
        (
            json!({ "componentConfiguration": { "web": { "resources": { "limits": { "cpu": "inf" } } } } }),
            "componentConfiguration.web.resources.limits.cpu",
            "quantity",
        ),
        (json!({ "ingressConfig": { "host": "https://a.example.com" } }), "ingressConfig.host", "no scheme"),
        (json!({ "ingressConfig": { "host": "10.0.0.1" } }), "ingressConfig.host", "not a host"),
        (json!({ "tolerations": [{ "key": "a", "operator": "exists" }] }), "tolerations", "Equal or Exists"),
        (json!({ "affinity": { "nodeAfinity": { "a": 1 } } }), "affinity.nodeAfinity", "no field"),
        (json!({ "nodeSelector": { "a b": "c" } }), "nodeSelector", "not a key"),
        (json!({ "tvkInstanceName": "My Trilio" }), "tvkInstanceName", "not a Kubernetes name"),
        (json!({ "helmValues": { "password": MASK } }), "manifest", "masked"),
    ] {
        let error = read_manifest(manifest(spec), "").unwrap_err();
        assert!(error.field == field && error.message.contains(words), "{error}");
    }
    let mut long = manifest(json!({}));
    long["metadata"]["name"] = "n".repeat(47).into();
    assert!(read_manifest(long, "").unwrap_err().message.contains("53"));
}

#[test]
fn an_import_takes_any_editor_s_file_and_loses_nothing() {
    let spec = json!({
        "ingressConfig": { "host": "", "ingressEnabled": false },
        "dataJobResources": { "limits": { "cpu": "2", "memory": 8589934592u64, "example.com/gpu": 1 }, "claims": [{ "name": "a" }] },
        "helmValues": { "off": null, "text": "yes", "version": "1.10", "lines": "a\nb\n" },
        "logConfig": { "logLevel": "Info" },
        "helmVersion": { "version": "v3" },
    });
    let mut stored = manifest(spec.clone());
    stored["metadata"]["resourceVersion"] = "7".into();
    stored["status"] = json!({ "helmRevision": 1 });
    let text = format!("\u{feff}# ours\n---\nkind: Namespace\n---\n{}---\n", serde_saphyr::to_string(&stored).unwrap());
    assert_eq!(through_the_wizard(&text.replace('\n', "\r\n")), manifest(spec));

    for (text, words) in
        [("a: [1", "not valid YAML"), ("kind: Pod", "no TrilioVaultManager"), (&text.repeat(2), "one at a time")]
    {
        assert!(import(text, "").unwrap_err().message.contains(words), "{text}");
    }
    let untidy = json!({ "applicationScope": " namespaced", "ingressConfig": { "host": "A.Example.com " }, "deploymentLimits": { "cpu": 0.5 } });
    let tidy = json!({ "applicationScope": "Namespaced", "ingressConfig": { "host": "a.example.com" }, "deploymentLimits": { "cpu": "0.5" } });
    assert_eq!(instance(untidy), instance(tidy));
}

#[test]
#[ignore = "needs HOLDFAST_TEST_DATA"]
fn real_manifests_come_back_whole_with_test_data() {
    let read = |name| {
        std::fs::read_to_string(format!("{}/tvm/{name}.yaml", std::env::var("HOLDFAST_TEST_DATA").unwrap())).unwrap()
    };
    for name in ["tvm-01", "tvm-06", "tvm-07"] {
        let mut expected: Value = serde_saphyr::from_str(&read(name)).unwrap();
        expected["metadata"]["namespace"] = "trilio-system".into();
        assert_eq!(through_the_wizard(&read(name)), expected);
    }
    assert_eq!(import(&read("tvm-10"), "").unwrap_err().field, "applicationScope");
}

#[test]
fn a_draft_keeps_wrong_text_and_points_at_its_control() {
    let mut draft = Draft::blank("backup");
    let mut enter = |path: &str, text: &str| {
        draft.enter(&[(path.to_owned(), text.to_owned())].into()).unwrap();
        assert_eq!(draft.text(path), text.replace('\r', ""));
        draft.instance().map(|instance| json!(instance.spec)).map_err(|error| {
            let (step, error) = at_control(error);
            (step, error.field)
        })
    };
    assert_eq!(
        enter("nodeSelector", "disk=fast\r\n zone = 1\r\n").unwrap()["nodeSelector"],
        json!({ "disk": "fast", "zone": "1" })
    );
    assert_eq!(enter("nodeSelector", "backup: true").unwrap()["nodeSelector"], json!({ "backup": "true" }));
    for (path, text, step) in [
        ("tolerations", "- key: [1]", WizardStep::Scheduling),
        ("helmValues", "a: [", WizardStep::Values),
        ("componentConfiguration.web-backend", "resources: { limits: { cpu: x } }", WizardStep::Components),
        (OTHER_FIELDS, "helmVersion: { version: v2 }", WizardStep::Values),
    ] {
        assert_eq!(enter(path, text), Err((step, path.to_owned())));
        assert!(enter(path, " ").is_ok());
    }
}

#[test]
fn values_follow_the_documented_precedence() {
    let spec = json!({
        "trilioVaultAppVersion": "5.0.0",
        "helmVersion": { "version": "v3" },
        "helmValues": { "applicationScope": "Namespaced", "web": { "replicas": 1, "kept": true } },
        "componentConfiguration": { "web": { "replicas": 2 } },
        "dataJobLimits": { "cpu": 1, "memory": "1Gi" },
        "dataJobResources": { "limits": { "cpu": 2 } },
        "pauseSchedule": true,
    });
    let ChartValues { values, warnings } = chart_values(&instance(spec).spec);
    let expected = json!({
        "applicationScope": "Cluster",
        "web": { "replicas": 2, "kept": true },
        "dataJobResources": { "limits": { "cpu": 2, "memory": "1Gi" } },
        "pauseSchedule": true,
    });
    assert_eq!(values, expected);
    for words in [
        "helmVersion is deprecated",
        "dataJobLimits is deprecated",
        "applicationScope is set twice",
        "web.replicas is set twice",
    ] {
        assert!(warnings.iter().any(|warning| warning.contains(words)), "{words} in {warnings:?}");
    }
}

#[test]
fn a_misspelt_field_draws_a_warning_and_one_of_a_later_trilio_does_not() {
    let spec = json!({ "nodeSelecter": { "disk": "fast" }, "logConfig": { "logLevel": "Info" } });
    let ChartValues { values, warnings } = chart_values(&instance(spec).spec);
    assert_eq!(warnings, ["nodeSelecter is not a field that Holdfast knows: check its spelling"]);
    assert_eq!(values["nodeSelecter"]["disk"], "fast");
}

#[test]
fn a_chart_is_a_path_or_an_address_without_credentials() {
    assert_eq!(
        ChartSource::parse(" HTTPS://a.example/stable\r\n"),
        Ok(ChartSource::Repository("https://a.example/stable".into()))
    );
    assert_eq!(
        ChartSource::parse("https://a.example/c.tgz"),
        Ok(ChartSource::Reference("https://a.example/c.tgz".into()))
    );
    for text in [
        "--set=a",
        "relative/folder",
        "ftp://a.example/c",
        "https://me:pw@a.example",
        "https://a.example?token=pw",
        "oci://",
    ] {
        assert!(ChartSource::parse(text).is_err_and(|error| !error.message.contains("pw")), "{text}");
    }
}

#[test]
fn no_credential_is_shown_wherever_the_chart_puts_it() {
    let credentials =
        Credentials::among(&json!({ "proxy": { "password": "hunter22" }, "tolerations": [{ "key": "backups" }] }));
    let rendered = "---\n# hunter22\nkind: SecretList\nitems: [{ kind: Secret, metadata: {}, stringData: { pin: 987654 }, data: { k: cmFuZG9tbHk= } }]\n---\n\
        kind: Pod\nmetadata: { name: a, name: backups }\nspec: { y1: a/randomly, x: aHVudGVyMjI=, env: [{ name: API_TOKEN, value: generated }] }\n---\n\
        kind: Secret\nstringData: { broken: [unreadable\n";
    let shown = shown_manifest(rendered_objects(rendered), &credentials);
    assert!(shown.contains("pin:") && shown.contains("name: backups"), "{shown}");
    assert!(
        ["hunter22", "987654", "aHVudGVyMjI", "generated", "randomly", "unreadable"]
            .iter()
            .all(|secret| !shown.contains(secret)),
        "{shown}"
    );
    let refusal = r#"cannot patch "a": Invalid value: "{\"data\":{\"k\":\"dg==\"}}": hunter22 is bad"#;
    assert_eq!(
        credentials.scrub_message(refusal),
        format!(r#"cannot patch "a": Invalid value: {MASK}: {MASK} is bad"#)
    );
}

#[test]
fn a_name_that_means_a_credential_masks_all_that_is_under_it() {
    let values = json!({
        "credentials": { "value": "planted" },
        "tokens": ["planted"],
        "adminPassword": 918273,
        "license": "planted",
        "imagePullSecrets": [{ "name": "registry" }],
    });
    let shown = masked_instance(&instance(json!({ "helmValues": values }))).to_string();
    assert!(!shown.contains("planted") && !shown.contains("918273") && shown.contains("registry"), "{shown}");
}

#[test]
fn a_leading_zero_is_octal_as_it_is_to_kubectl() {
    let text = serde_saphyr::to_string(&manifest(json!({ "helmValues": { "defaultMode": 1 } }))).unwrap();
    let imported = through_the_wizard(&text.replace("defaultMode: 1", "defaultMode: 0644"));
    assert_eq!(imported["spec"]["helmValues"]["defaultMode"], 420);
}

#[test]
fn reporting_the_same_again_changes_nothing() {
    let mut status = TrilioStatus { helm_revision: Some(2), ..TrilioStatus::default() };
    status.report(&Progress::Refused("é".repeat(5000)), &[], start());
    let first = status.clone();
    status.report(&Progress::Refused("é".repeat(5000)), &[], at("2028-01-01T00:00:00Z"));
    assert_eq!((&status, status.status.as_deref()), (&first, Some("Irreconcilable")));
}

#[test]
fn preflight_wants_a_snapshot_class_for_a_csi_driver() {
    let class = |driver: &str| DriverClass { name: "a".into(), driver: driver.into() };
    let passes = |version: &str, storage: &str, snapshots: &str| {
        let snapshot_kinds = Ok(SNAPSHOT_KINDS.map(String::from).into());
        let survey = ClusterSurvey {
            version: version.into(),
            snapshot_kinds,
            storage_classes: Ok(vec![class(storage)]),
            snapshot_classes: Ok(vec![class(snapshots)]),
        };
        survey.checks().map(|check| check.fix.is_none())
    };
    assert_eq!(passes("v1.29.0-eks-1", "ebs.csi", "ebs.csi"), [true; 4]);
    assert_eq!(passes("v1.28.9", "ebs.csi", "other.csi"), [false, true, true, false]);
    assert_eq!(passes("v1.34.3", "kubernetes.io/aws-ebs", "kubernetes.io/aws-ebs"), [true, true, false, false]);
}

fn stamp(owner: &str, request: u8) -> Stamp {
    Stamp { owner: owner.into(), request: request.to_string(), attempt: request.to_string() }
}

fn revision(number: usize, status: &str, stamp: &Stamp) -> Revision {
    let helms = [("version", number.to_string()), ("status", status.to_owned())];
    let labels = stamp.labels().into_iter().map(|(key, value)| (key, value.to_owned())).chain(helms);
    Revision::from_labels(&labels.map(|(key, value)| (key.to_owned(), value)).collect::<BTreeMap<_, _>>()).unwrap()
}

proptest! {
    #![proptest_config(seeded())]

    /// Whatever state a crash leaves, a few remedies lead to a deployed release, and one that ran is never removed.
    #[test]
    fn every_history_comes_to_rest(
        past in prop::collection::vec((prop::sample::select(&["deployed", "superseded", "failed", "pending-upgrade"][..]), 0..3u8), 0..6),
        upgrades_fail: bool,
    ) {
        let wanted = stamp("home", 0);
        let mut revisions: Vec<Revision> = past.iter().enumerate().map(|(at, (status, request))| revision(at + 1, status, &stamp("home", *request))).collect();
        let foreign = revisions.iter().cloned().chain([revision(9, "pending-install", &stamp("", 0))]);
        prop_assert_eq!(ReleaseHistory::from_iter(foreign).remedy(&wanted), Remedy::LeaveAlone);
        for round in 0.. {
            prop_assert!(round < 5, "{revisions:?}");
            let (history, next) = (ReleaseHistory::from_iter(revisions.clone()), revisions.len() + 1);
            match history.remedy(&wanted) {
                Remedy::Keep | Remedy::GiveUp { .. } => break,
                Remedy::ClearLeftovers => {
                    prop_assert!(past.iter().all(|(status, _)| !["deployed", "superseded"].contains(status)));
                    revisions.clear();
                }
                Remedy::Upgrade if upgrades_fail => revisions.push(revision(next, "failed", &wanted)),
                Remedy::Install | Remedy::Upgrade => revisions.push(revision(next, "deployed", &wanted)),
                Remedy::RollBack { to } => revisions.push(revision(next, "deployed", &revisions[to as usize - 1].stamp.clone())),
                Remedy::LeaveAlone => prop_assert!(false, "it is Holdfast's own"),
            }
        }
        prop_assert_eq!(revisions.last().unwrap().state, RevisionState::Deployed);
    }

    #[test]
    fn any_text_in_the_values_survives_an_export(key in "[ -~]{1,8}", text in "[ -~\n\té]{0,24}|yes|null|0o7|1e3|~") {
        let declared = instance(json!({ "helmValues": { key: [text] } }));
        prop_assert_eq!(import(&export(&declared), "").unwrap(), declared);
    }
}
