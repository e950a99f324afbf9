//! Works through each webhook's queue in order. One that is slow or down holds up no other.

use std::{collections::HashSet, sync::Arc};

use holdfast_model::{
    notifications::{Deliveries, Message},
    resources::MOST_WEBHOOKS,
};
use jiff::{SignedDuration, Timestamp};

use super::post::post;
use crate::{Holdfast, Result, Topic, inbox::Fanout, now, queue::work_through};

const RETRY: SignedDuration = SignedDuration::from_secs(10);

pub async fn run(holdfast: &Holdfast) {
    let settings = holdfast.exporter.config.changes();
    let due = Fanout::<Arc<str>>::default().subscribe();
    let waking = async {
        // Those that were removed get a last look, which removes their queue.
        let stored = holdfast.notifications.deliveries.names().await.unwrap_or_default();
        let mut known: HashSet<Arc<str>> = stored.into_iter().map(Arc::from).collect();
        loop {
            let current = holdfast.config().spec.webhooks.iter().map(|webhook| webhook.id.as_str().into()).collect();
            due.extend(known.union(&current).cloned());
            known = current;
            tokio::select! {
                () = holdfast.notifications.for_sender.notified() => {}
                _ = settings.take() => {}
            }
        }
    };
    let work = |id: Arc<str>| async move {
        let outcome = attend(holdfast, &id).await;
        holdfast.notices.track(&format!("The queue of the webhook {id}"), outcome).unwrap_or(Some(now() + RETRY))
    };
    tokio::join!(waking, work_through(&due, MOST_WEBHOOKS, work));
}

/// Makes at most one attempt. Returns when to look again if nothing happens before.
async fn attend(holdfast: &Holdfast, id: &str) -> Result<Option<Timestamp>> {
    let (notifications, feed) = (&holdfast.notifications, holdfast.notifications.feed());
    let Some(webhook) = holdfast.webhook(id) else {
        return notifications.deliveries.delete(id).await.map(|()| None);
    };
    let Some(mut deliveries) = notifications.deliveries.get::<Deliveries>(id).await? else {
        return notifications.deliveries.put(id, &Deliveries::starting_after(feed.last_id)).await.map(|()| Some(now()));
    };
    if notifications.mended.lock().remove(id) {
        deliveries.hurry();
    }
    let next = deliveries.queue(&webhook, &feed).next();
    match next {
        Some(_) if deliveries.retry_at > Some(now()) => return Ok(deliveries.retry_at),
        Some(next) => {
            let outcome = post(holdfast, &webhook, &Message::of(next)).await;
            if let Err(failure) = &outcome {
                tracing::warn!(webhook = id, %failure, "a notification was not delivered");
            }
            deliveries.note(next, outcome, now());
        }
        None if deliveries.after >= feed.last_id => return Ok(None),
        // What it did not ask for then is not sent if it asks later.
        None => deliveries.after = feed.last_id,
    }
    notifications.deliveries.put(id, &deliveries).await?;
    holdfast.topics.send(Topic::Webhooks);
    Ok(Some(now()))
}
