//! One person's view of the feed, decided from the rights that they have when they read.

use holdfast_model::{
    access::Caller,
    notifications::{Feed, InboxEntry, InboxQuery, Notification, ReadMarks, Reader},
    paging::{Page, PageRequest},
};

use crate::{Holdfast, Result, Topic, live::Subject};

impl Holdfast {
    /// Newest first.
    pub fn inbox(&self, caller: &Caller, query: &InboxQuery, paging: &PageRequest) -> Result<Page<InboxEntry>> {
        let (feed, marks, cursor) = (self.notifications.feed(), self.marks_of(caller), paging.after::<u64>()?);
        let mut items = self.readable(caller, &feed, 0);
        items.retain(|item| query.kind.is_none_or(|kind| kind == item.kind) && !(query.unread && marks.cover(item.id)));
        let rest = items.iter().rev().filter(|item| cursor.is_none_or(|cursor| item.id < cursor));
        let page = paging.cut(rest.map(|item| (item.id, item)), items.len())?;
        Ok(page.map(|item| item.as_read_by(caller, marks.cover(item.id))))
    }

    pub fn unread_count(&self, caller: &Caller) -> usize {
        let (feed, marks) = (self.notifications.feed(), self.marks_of(caller));
        self.readable(caller, &feed, marks.up_to).iter().filter(|item| !marks.cover(item.id)).count()
    }

    pub async fn mark_read(&self, caller: &Caller, more: &ReadMarks) -> Result<()> {
        let notifications = &self.notifications;
        let _turn = notifications.marking.lock().await;
        let known = self.marks_of(caller);
        let marks = known.with(more, &notifications.feed());
        if marks == known {
            return Ok(());
        }
        notifications.marks_shelf.put(&caller.user_id, &marks).await?;
        notifications.marks.write().insert(caller.user_id.clone(), marks);
        self.topics.send_about(Topic::Notifications, [Subject::Inbox(caller.user_id.clone())]);

        let mut departed: Vec<String> = notifications.marks.read().keys().cloned().collect();
        departed.retain(|user_id| self.exporter.users.get(user_id).is_none());
        for user_id in departed {
            notifications.marks_shelf.delete(&user_id).await?;
            notifications.marks.write().remove(&user_id);
        }
        Ok(())
    }

    pub(crate) fn has_news(&self, caller: &Caller, after: u64) -> bool {
        !self.readable(caller, &self.notifications.feed(), after).is_empty()
    }

    fn marks_of(&self, caller: &Caller) -> ReadMarks {
        self.notifications.marks.read().get(&caller.user_id).cloned().unwrap_or_default()
    }

    fn readable<'a>(&self, caller: &Caller, feed: &'a Feed, after: u64) -> Vec<&'a Notification> {
        let group_ids = self.directory().groups_of(&caller.user_id).map(|(id, _)| id.clone()).collect();
        let reader = Reader { caller, group_ids };
        feed.after(after).map(|item| &**item).filter(|item| item.is_for(&reader)).collect()
    }
}
