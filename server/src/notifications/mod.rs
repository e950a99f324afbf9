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
        let (shelf, marks_shelf) = (Shelf::new(blobs, FOLDER), Shelf::new(blobs, &format!("{FOLDER}/read")));
        let feed = shelf.get(FEED).await?.unwrap_or_else(|| Feed::beginning(now()));
        let mut marks = HashMap::new();
        for user_id in marks_shelf.names().await? {
            marks.extend(marks_shelf.get(&user_id).await?.map(|read| (user_id, read)));
        }
        Ok(Self {
            feed: RwLock::new(Arc::new(feed)),
            marks: RwLock::new(marks),
            marking: Default::default(),
            mended: Mutex::default(),
            for_sender: Notify::new(),
            deliveries: Shelf::new(blobs, &format!("{FOLDER}/deliveries")),
            shelf,
            marks_shelf,
        })
    }

    fn feed(&self) -> Arc<Feed> {
        self.feed.read().clone()
    }
}

pub async fn run(holdfast: Holdfast) {
    // The sender goes first, so that a new webhook has its place in the feed before that grows.
    tokio::join!(sender::run(&holdfast), derive::run(&holdfast));
}
