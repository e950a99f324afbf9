//! Summaries written by a language model.
//!
//! A request only reads the cache, and leaves a job for what it does not find. [`run`] alone talks to the provider,
//! so nothing waits for that.

mod provider;
mod queries;
mod settings;
mod writer;

use std::{collections::HashMap, sync::Arc};

use holdfast_model::ai::{Destination, Prompt, SummaryState};
use parking_lot::Mutex;

pub use self::{settings::AI_SECRET, writer::run};
use crate::{
    blobs::Blobs,
    inbox::{Fanout, Inbox},
    shelf::Shelf,
};

pub struct Summaries {
    /// By the digest of the prompt and its destination, as are the jobs.
    cache: Shelf,
    jobs: Mutex<HashMap<Arc<str>, Job>>,
    due: Arc<Inbox<Arc<str>>>,
}

#[derive(Clone)]
struct Job {
    application_id: Arc<str>,
    prompt: Prompt,
    destination: Destination,
    failures: u32,
    /// What its readers are told meanwhile.
    state: SummaryState,
}

impl Summaries {
    pub fn new(blobs: &Blobs) -> Self {
        Self { cache: Shelf::new(blobs, "summaries/v1"), jobs: Mutex::default(), due: Fanout::default().subscribe() }
    }
}
