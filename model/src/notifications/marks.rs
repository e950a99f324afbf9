use std::collections::BTreeSet;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Feed;

/// What one person has read.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default, deny_unknown_fields)]
pub struct ReadMarks {
    /// The notification with this ID, and all before it.
    pub up_to: u64,
    /// Single notifications.
    #[schemars(with = "Vec<u64>")]
    pub ids: BTreeSet<u64>,
}

impl ReadMarks {
    pub fn cover(&self, id: u64) -> bool {
        id <= self.up_to || self.ids.contains(&id)
    }

    /// Only what is in the feed can be marked, which bounds the result and leaves what is yet to come unread.
    pub fn with(&self, more: &Self, feed: &Feed) -> Self {
        let up_to = self.up_to.max(more.up_to.min(feed.last_id));
        let later = feed.after(up_to).map(|item| item.id);
        Self { up_to, ids: later.filter(|id| self.ids.contains(id) || more.ids.contains(id)).collect() }
    }
}
