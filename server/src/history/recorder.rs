//! Decides when a cycle closes, and when a change of health has lasted long enough to count.

use std::sync::Arc;

use holdfast_model::resources::HealthStatus;
use jiff::{SignedDuration, Timestamp};

use super::{
    Session, Tracked,
    capture::{Capture, Sight},
};
use crate::{Holdfast, Result, now};

/// A cycle closes this long after its last write. Health, too, has to hold for this long.
pub const QUIET: SignedDuration = SignedDuration::from_secs(3);
/// A stream of writes that never pauses is cut into cycles of this length.
pub const LONGEST_CYCLE: SignedDuration = SignedDuration::from_secs(30);

#[derive(Clone, Copy, PartialEq)]
pub enum Urgency {
    /// A watch or a timer woke the application. Most such passes touch no blob.
    Routine,
    /// Applies the retention. What has never been compared in this run is recorded without a wait.
    Sweep,
    Close,
}

/// Returns when to look again if nothing happens before.
pub async fn pass(holdfast: &Holdfast, id: &Arc<str>, urgency: Urgency) -> Result<Option<Timestamp>> {
    if urgency == Urgency::Routine {
        let _turn = holdfast.history.turn(id).await;
        let capture = Capture::take(holdfast, id).await;
        let mut tracked = holdfast.history.tracked(id);
        tracked.observe(capture.health());
        let is_known =
            tracked.open.as_ref().map(|open| open.fingerprint).or(tracked.recorded) == Some(capture.fingerprint);
        let due = tracked.due();
        if is_known && tracked.sight == Sight::Whole && due.is_none_or(|due| now() < due) {
            holdfast.history.track(id, tracked);
            return Ok(due);
        }
    }
    let mut session = Session::open(holdfast, id).await?;
    let at_once = urgency == Urgency::Close || (urgency == Urgency::Sweep && session.is_first_look());
    session.compare(at_once && session.chronicle.rollback.is_none()).await?;
    session.commit().await
}

impl Tracked {
    pub(super) fn observe(&mut self, health: HealthStatus) {
        match self.health {
            Some((known, _)) if known == health => return,
            // Flapping between the two is one trouble, and does not put off its incident.
            Some((known, since)) if is_trouble(known) && is_trouble(health) => self.health = Some((health, since)),
            _ => self.health = Some((health, now())),
        }
        self.is_judged = false;
    }

    /// When there is something to store, even if the members stay as they are.
    pub(super) fn due(&self) -> Option<Timestamp> {
        match (&self.open, self.health) {
            _ if self.summary.as_ref().is_some_and(|summary| summary.rollback.is_some()) => None,
            (Some(open), _) => Some(open.closes_at),
            (None, Some((health, since))) if health == HealthStatus::Healthy || is_trouble(health) => {
                (!self.is_judged).then_some(since + QUIET)
            }
            (None, _) => None,
        }
    }
}

pub fn is_trouble(health: HealthStatus) -> bool {
    matches!(health, HealthStatus::Down | HealthStatus::Degraded)
}
