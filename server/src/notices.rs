//! What is wrong right now, for every page to show.

use std::{collections::BTreeMap, sync::Arc};

use holdfast_model::views::{Notice, NoticeKind};
use parking_lot::Mutex;

use crate::{Topic, live::Topics};

const MAX_NOTICES: usize = 100;

#[derive(Default)]
pub struct Notices {
    by_subject: Mutex<BTreeMap<String, Notice>>,
    topics: Arc<Topics>,
}

impl Notices {
    pub fn new(topics: Arc<Topics>) -> Self {
        Self { by_subject: Mutex::default(), topics }
    }

    pub fn raise(&self, kind: NoticeKind, subject: &str, detail: impl ToString) {
        let notice = Notice { kind, subject: subject.to_owned(), detail: detail.to_string() };
        let mut notices = self.by_subject.lock();
        if notices.get(subject) == Some(&notice) {
            return;
        }
        if kind != NoticeKind::Absent {
            tracing::warn!("{subject}: {}", notice.detail);
        }
        if kind != NoticeKind::Malformed || notices.len() < MAX_NOTICES {
            notices.insert(subject.to_owned(), notice);
            self.topics.send(Topic::System);
        }
    }

    pub fn clear(&self, subject: &str) {
        if self.by_subject.lock().remove(subject).is_some() {
            self.topics.send(Topic::System);
        }
    }

    /// Raises a notice for a failure, and clears it on success.
    pub fn track<T, E: ToString>(&self, subject: &str, outcome: Result<T, E>) -> Option<T> {
        match &outcome {
            Ok(_) => self.clear(subject),
            Err(error) => self.raise(NoticeKind::Unavailable, subject, error.to_string()),
        }
        outcome.ok()
    }

    pub fn list(&self) -> Vec<Notice> {
        self.by_subject.lock().values().cloned().collect()
    }
}
