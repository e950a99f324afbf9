//! The latest notifications, for everyone. It is also the queue from which webhooks are served.

use std::{collections::VecDeque, sync::Arc};

use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

use super::{Holdings, Notification};
use crate::{history::json_bytes, resources::NotificationKind};

pub const MOST_NOTIFICATIONS: usize = 1000;
pub const FEED_BYTES: usize = 512 << 10;
const MAX_DETAIL_CHARACTERS: usize = 1000;
const KEPT_FOR: SignedDuration = SignedDuration::from_hours(30 * 24);

/// It is stored as one blob, so a notification and the knowledge that it was given cannot come apart.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Feed {
    /// Nothing that happened up to this time is news: it is from before the feed began, or has left it.
    pub floor: Timestamp,
    pub last_id: u64,
    /// In the order of their IDs.
    pub items: VecDeque<Arc<Notification>>,
    /// What the next change of roles is compared with.
    pub holdings: Option<Holdings>,
}

impl Feed {
    /// IDs start from the clock, so read marks and queues stay right even if an earlier feed was lost.
    pub fn beginning(now: Timestamp) -> Self {
        Self { floor: now, last_id: now.as_millisecond().unsigned_abs(), items: VecDeque::new(), holdings: None }
    }

    pub fn horizon(&self, now: Timestamp) -> Timestamp {
        self.floor.max(now - KEPT_FOR)
    }

    /// When the latest notification of this kind about this subject happened.
    pub fn latest(&self, kind: NotificationKind, subject: &str) -> Option<Timestamp> {
        self.items.iter().filter(|item| item.kind == kind && item.subject == subject).map(|item| item.at).max()
    }

    /// Takes those that are news, so the same ones may be offered any number of times.
    pub fn admit(&mut self, mut offered: Vec<Notification>, now: Timestamp) {
        // Times in a resource can be typed, and one from the future would raise the floor above all real news.
        offered.retain(|item| self.horizon(now) < item.at && item.at <= now);
        offered.sort_by_key(|item| item.at);
        let known = self.last_id;
        for item in offered {
            if !self.items.iter().any(|own| (own.at, own.kind, &own.subject) == (item.at, item.kind, &item.subject)) {
                self.last_id += 1;
                let detail = item.detail.chars().take(MAX_DETAIL_CHARACTERS).collect();
                self.items.push_back(Arc::new(Notification { id: self.last_id, detail, ..item }));
            }
        }
        if self.last_id != known {
            self.trim(now);
        }
    }

    fn trim(&mut self, now: Timestamp) {
        let mut bytes: usize = self.items.iter().map(json_bytes).sum();
        while let Some(oldest) = self.items.front()
            && (self.items.len() > MOST_NOTIFICATIONS || bytes > FEED_BYTES || oldest.at <= now - KEPT_FOR)
        {
            bytes -= json_bytes(oldest);
            self.floor = self.floor.max(oldest.at);
            self.items.pop_front();
        }
    }

    /// Oldest first.
    pub fn after(&self, id: u64) -> impl DoubleEndedIterator<Item = &Arc<Notification>> {
        self.items.range(self.items.partition_point(|item| item.id <= id)..)
    }
}
