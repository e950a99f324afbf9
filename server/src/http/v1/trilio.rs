use axum::extract::State;
use holdfast_model::{
    access::Action::{ChangeSettings, ManageTrilio, UninstallTrilio, ViewTrilio},
    paging::Page,
    resources::{TrilioSettings, TrilioVaultManager},
    trilio::{InstanceDetail, InstancePreview, InstanceSummary, PreflightCheck, TrilioSetup, export},
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::{
    Holdfast, Result,
    http::{Accepted, By, Items, Json, NoContent, Paging, Patch, Path, Query, Routes},
};

pub fn routes() -> Routes {
    Routes::about("Trilio")
        .get("/trilio/instances", ViewTrilio, "List Trilio instances", list)
        .post("/trilio/instances", ManageTrilio, "Install a TrilioVaultManager; its state shows the progress", install)
        .get("/trilio/instances/{namespace}/{name}", ViewTrilio, "Read an instance, with credentials masked", read)
        .put("/trilio/instances/{namespace}/{name}", ManageTrilio, "Replace an instance's spec", edit)
        .delete("/trilio/instances/{namespace}/{name}", UninstallTrilio, "Uninstall an instance", uninstall)
        .get("/trilio/instances/{namespace}/{name}/export", ManageTrilio, "Export an instance for GitOps", export_one)
        .post("/trilio/instances/{namespace}/{name}/upgrade", ManageTrilio, "Upgrade an instance", upgrade)
        .post(
            "/trilio/instances/{namespace}/{name}/retry",
            ManageTrilio,
            "Try a failed install or upgrade again",
            retry,
        )
        .post("/trilio/imports", ManageTrilio, "Find and check the TrilioVaultManager in YAML, without saving", import)
        .post("/trilio/previews", ManageTrilio, "Render the chart for a TrilioVaultManager, without saving", preview)
        .get("/trilio/preflight", ManageTrilio, "Check the cluster for what Trilio needs", preflight)
        .get("/trilio/settings", ViewTrilio, "Read the chart and the allowed namespaces", settings)
        .patch("/trilio/settings", ChangeSettings, "Change the chart and the allowed namespaces", configure)
        .post("/trilio/crd", ManageTrilio, "Install the TrilioVaultManager CRD, unless there is one", install_crd)
}

type Instance = Path<(String, String)>;

fn key(Path((namespace, name)): Instance) -> String {
    format!("{namespace}/{name}")
}

/// A TrilioVaultManager, as kubectl takes it. Fields of later Trilio versions are kept.
#[derive(Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct TrilioManifest {
    api_version: String,
    kind: String,
    metadata: Value,
    spec: Value,
}

#[derive(Serialize, JsonSchema)]
struct TrilioExport {
    manifest: Value,
    yaml: String,
}

fn exported(instance: &TrilioVaultManager) -> Json<TrilioExport> {
    Json(TrilioExport { manifest: json!(instance), yaml: export(instance) })
}

async fn list(
    State(holdfast): State<Holdfast>,
    By(caller): By,
    Query(paging): Paging,
) -> Result<Json<Page<InstanceSummary>>> {
    holdfast.trilio_instances(&caller, &paging).map(Json)
}

async fn install(
    State(holdfast): State<Holdfast>,
    By(caller): By,
    Json(manifest): Json<TrilioManifest>,
) -> Result<Accepted<InstanceDetail>> {
    let key = holdfast.install_trilio(&caller, json!(manifest)).await?;
    holdfast.trilio_instance(&caller, &key).map(Accepted)
}

async fn read(State(holdfast): State<Holdfast>, By(caller): By, instance: Instance) -> Result<Json<InstanceDetail>> {
    holdfast.trilio_instance(&caller, &key(instance)).map(Json)
}

#[derive(Deserialize, JsonSchema)]
struct SeenGeneration {
    /// The `generation` that you read. If it has changed since, nothing is written.
    generation: Option<i64>,
}

async fn edit(
    State(holdfast): State<Holdfast>,
    By(caller): By,
    instance: Instance,
    Query(SeenGeneration { generation }): Query<SeenGeneration>,
    Json(manifest): Json<TrilioManifest>,
) -> Result<Accepted<InstanceDetail>> {
    let key = key(instance);
    holdfast.edit_trilio(&caller, &key, json!(manifest), generation).await?;
    holdfast.trilio_instance(&caller, &key).map(Accepted)
}

#[derive(Deserialize, JsonSchema)]
struct TypedName {
    /// The instance's name, once more.
    confirm: String,
}

async fn uninstall(
    State(holdfast): State<Holdfast>,
    By(caller): By,
    instance: Instance,
    Query(TypedName { confirm }): Query<TypedName>,
) -> Result<NoContent> {
    holdfast.uninstall_trilio(&caller, &key(instance), &confirm).await.map(|()| NoContent)
}

async fn export_one(
    State(holdfast): State<Holdfast>,
    By(caller): By,
    instance: Instance,
) -> Result<Json<TrilioExport>> {
    Ok(exported(&holdfast.export_trilio_instance(&caller, &key(instance))?))
}

#[derive(Deserialize, JsonSchema)]
struct TrilioUpgrade {
    /// Of the chart, such as `5.0.0`.
    version: String,
}

async fn upgrade(
    State(holdfast): State<Holdfast>,
    By(caller): By,
    instance: Instance,
    Json(TrilioUpgrade { version }): Json<TrilioUpgrade>,
) -> Result<Accepted<InstanceDetail>> {
    let key = key(instance);
    holdfast.upgrade_trilio(&caller, &key, &version).await?;
    holdfast.trilio_instance(&caller, &key).map(Accepted)
}

async fn retry(State(holdfast): State<Holdfast>, By(caller): By, instance: Instance) -> Result<NoContent> {
    holdfast.retry_trilio(&caller, &key(instance)).await.map(|()| NoContent)
}

#[derive(Deserialize, JsonSchema)]
struct TrilioImport {
    /// One or more documents, of which one is a TrilioVaultManager.
    yaml: String,
}

async fn import(
    State(holdfast): State<Holdfast>,
    By(caller): By,
    Json(TrilioImport { yaml }): Json<TrilioImport>,
) -> Result<Json<TrilioExport>> {
    Ok(exported(&holdfast.import_trilio(&caller, &yaml)?))
}

#[derive(Deserialize, JsonSchema)]
struct EditedInstance {
    /// The `namespace/name` of the instance that this would replace.
    instance: Option<String>,
}

async fn preview(
    State(holdfast): State<Holdfast>,
    By(caller): By,
    Query(EditedInstance { instance }): Query<EditedInstance>,
    Json(manifest): Json<TrilioManifest>,
) -> Result<Json<InstancePreview>> {
    holdfast.preview_trilio(&caller, instance.as_deref(), json!(manifest)).await.map(Json)
}

async fn preflight(State(holdfast): State<Holdfast>, By(caller): By) -> Result<Json<Items<PreflightCheck>>> {
    holdfast.trilio_preflight(&caller).await.map(Json::from)
}

async fn settings(State(holdfast): State<Holdfast>, By(caller): By) -> Result<Json<TrilioSetup>> {
    holdfast.trilio_setup(&caller).map(Json)
}

async fn configure(
    State(holdfast): State<Holdfast>,
    By(caller): By,
    patch: Patch<TrilioSettings>,
) -> Result<Json<TrilioSetup>> {
    holdfast.configure_trilio(&caller, patch.apply(&holdfast.trilio_setup(&caller)?.settings)?).await?;
    holdfast.trilio_setup(&caller).map(Json)
}

async fn install_crd(State(holdfast): State<Holdfast>, By(caller): By) -> Result<NoContent> {
    holdfast.install_trilio_crd(&caller).await.map(|()| NoContent)
}
