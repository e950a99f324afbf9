//! Summaries written by a language model.

use axum::extract::State;
use holdfast_model::{
    FieldError,
    access::Action,
    ai::{AiSettingsView, Prompt, Subject, SummaryState},
    resources::AiSettings,
};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::{
    Holdfast, Result,
    http::{By, Json, NoContent, Path, Query, Routes},
};

pub fn routes() -> Routes {
    Routes::about("AI summaries")
        .get("/applications/{id}/summary", Action::ViewApplications, "Read a summary, or have it written", summary)
        .get("/applications/{id}/prompt", Action::ViewApplications, "See what a model would be told", prompt)
        .get("/ai", Action::ViewSettings, "Read the AI settings", settings)
        .put("/ai", Action::ChangeSettings, "Replace the AI settings; without apiKey, the stored key stays", configure)
        .delete("/ai/key", Action::ChangeSettings, "Remove the provider's key", remove_key)
}

#[derive(Deserialize, JsonSchema)]
struct About {
    /// Of this change or incident, instead of the application.
    generation: Option<i64>,
    /// Of the open incident, instead of the application.
    #[serde(default)]
    incident: bool,
}

impl About {
    fn subject(self) -> Result<Subject, FieldError> {
        match (self.generation, self.incident) {
            (None, false) => Ok(Subject::Application),
            (None, true) => Ok(Subject::Incident),
            (Some(generation), false) => Ok(Subject::Generation(generation)),
            (Some(_), true) => Err(FieldError::new("incident", "give either this or generation")),
        }
    }
}

async fn summary(
    State(holdfast): State<Holdfast>,
    By(caller): By,
    Path(id): Path<String>,
    Query(about): Query<About>,
) -> Result<Json<SummaryState>> {
    holdfast.summary(&caller, &id, about.subject()?).await.map(Json)
}

async fn prompt(
    State(holdfast): State<Holdfast>,
    By(caller): By,
    Path(id): Path<String>,
    Query(about): Query<About>,
) -> Result<Json<Prompt>> {
    holdfast.prompt(&caller, &id, about.subject()?).await.map(Json)
}

async fn settings(State(holdfast): State<Holdfast>, By(caller): By) -> Result<Json<AiSettingsView>> {
    holdfast.ai_settings(&caller).await.map(Json)
}

async fn configure(
    State(holdfast): State<Holdfast>,
    By(caller): By,
    Json(settings): Json<AiSettings>,
) -> Result<Json<AiSettingsView>> {
    holdfast.set_ai_settings(&caller, settings).await.map(Json)
}

async fn remove_key(State(holdfast): State<Holdfast>, By(caller): By) -> Result<NoContent> {
    holdfast.remove_ai_key(&caller).await.map(|()| NoContent)
}
