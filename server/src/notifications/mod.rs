//! The inbox and the webhooks.
//!
//! [`run`] is the part that writes the feed and sends, of which there must be only one. The rest serves requests from
//! what is stored.

mod derive;
mod inbox;
mod post;
mod sender;
mod webhooks;

use std::{
    collections::{HashMap, HashSet},
    sync::Arc,
};

use holdfast_model::notifications::{Feed, ReadMarks};
use parking_lot::{Mutex, RwLock};
pub use post::secret_name;
use tokio::sync::Notify;

use crate::{Holdfast, Result, blobs::Blobs, now, shelf::Shelf};

const FOLDER: &str = "notifications/v1";
const FEED: &str = "feed";

pub struct Notifications {
    /// As it is stored, so nothing is shown or sent that a restart could forget.
    feed: RwLock<Arc<Feed>>,
    /// By user ID.
    marks: RwLock<HashMap<String, ReadMarks>>,
    marking: tokio::sync::Mutex<()>,
    /// The webhooks that need not wait for their next retry.
    mended: Mutex<HashSet<String>>,
    for_sender: Notify,
    shelf: Shelf,
    marks_shelf: Shelf,
    deliveries: Shelf,
}

impl Notifications {
    pub async fn open(blobs: &Blobs) -> Result<Self> {
        let notifications = Self {
            feed: RwLock::new(Arc::new(Feed::beginning(now()))),
            marks: RwLock::default(),
            marking: Default::default(),
            mended: Mutex::default(),
            for_sender: Notify::new(),
            deliveries: Shelf::new(blobs, &format!("{FOLDER}/deliveries")),
            shelf: Shelf::new(blobs, FOLDER),
            marks_shelf: Shelf::new(blobs, &format!("{FOLDER}/read")),
        };
        notifications.reload().await?;
        Ok(notifications)
    }

    pub async fn reload(&self) -> Result<()> {
        if let Some(feed) = self.shelf.get(FEED).await? {
            *self.feed.write() = Arc::new(feed);
        }
        let mut marks = HashMap::new();
        for user_id in self.marks_shelf.names().await? {
            marks.extend(self.marks_shelf.get(&user_id).await?.map(|read| (user_id, read)));
        }
        *self.marks.write() = marks;
        Ok(())
    }

    fn feed(&self) -> Arc<Feed> {
        self.feed.read().clone()
    }
}

pub async fn run(holdfast: Holdfast) {
    // The sender goes first, so that a new webhook has its place in the feed before that grows.
    tokio::join!(sender::run(&holdfast), derive::run(&holdfast));
}
