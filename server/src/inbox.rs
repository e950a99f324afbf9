//! Wake-ups that coalesce: a slow reader finds each value once, however often it was sent.

use std::{
    collections::HashSet,
    hash::Hash,
    sync::{Arc, Weak},
};

use parking_lot::Mutex;
use tokio::sync::Notify;

pub struct Inbox<T> {
    waiting: Mutex<HashSet<T>>,
    arrived: Notify,
}

impl<T: Eq + Hash> Inbox<T> {
    pub fn extend(&self, values: impl IntoIterator<Item = T>) {
        self.waiting.lock().extend(values);
        self.arrived.notify_one();
    }

    /// Waits for at least one value. Safe to cancel.
    pub async fn take(&self) -> HashSet<T> {
        loop {
            let values = std::mem::take(&mut *self.waiting.lock());
            if !values.is_empty() {
                return values;
            }
            self.arrived.notified().await;
        }
    }
}

pub struct Fanout<T>(Mutex<Vec<Weak<Inbox<T>>>>);

impl<T> Default for Fanout<T> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<T: Clone + Eq + Hash> Fanout<T> {
    pub fn subscribe(&self) -> Arc<Inbox<T>> {
        let inbox = Arc::new(Inbox { waiting: Mutex::default(), arrived: Notify::new() });
        let mut inboxes = self.0.lock();
        inboxes.retain(|inbox| inbox.strong_count() > 0);
        inboxes.push(Arc::downgrade(&inbox));
        inbox
    }

    pub fn send(&self, value: T) {
        self.send_all(&[value]);
    }

    pub fn send_all<'a>(&self, values: impl IntoIterator<Item = &'a T> + Clone)
    where
        T: 'a,
    {
        for inbox in self.0.lock().iter().filter_map(Weak::upgrade) {
            inbox.extend(values.clone().into_iter().cloned());
        }
    }
}
