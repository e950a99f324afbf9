//! Violations, told in groups: one for each plan and namespace.

use std::collections::BTreeMap;

use jiff::{SignedDuration, Timestamp};

use super::{Audience, Feed, Notification, QUIET_TIME};
use crate::{
    ledger::{Attempt, Outcome, Violation},
    names::fingerprint,
    resources::NotificationKind,
};

/// A deployment that is refused is refused object by object. They get this long to arrive.
const GATHERING_TIME: SignedDuration = SignedDuration::from_secs(5);

/// Rows that nobody has been told of. A row whose count only grows, as in a retry loop, is told once.
#[derive(Clone, Debug)]
pub struct ViolationGroup {
    pub since: Timestamp,
    pub due: Timestamp,
    attempts: u64,
    latest: Violation,
}

fn subject(attempt: &Attempt) -> (&str, &str) {
    (&attempt.plan_uid, &attempt.target.namespace)
}

pub fn untold<'a>(rows: impl Iterator<Item = &'a Violation>, feed: &Feed, now: Timestamp) -> Vec<ViolationGroup> {
    let mut by_subject = BTreeMap::<_, Vec<&Violation>>::new();
    for row in rows.filter(|row| row.attempt.outcome != Outcome::Exempted && row.first_at > feed.horizon(now)) {
        by_subject.entry(subject(&row.attempt)).or_default().push(row);
    }
    let groups = by_subject.into_iter().filter_map(|(subject, mut rows)| {
        let told = feed.latest(NotificationKind::Violations, &fingerprint(&subject));
        rows.retain(|row| Some(row.first_at) > told && row.first_at <= now);
        let since = rows.iter().map(|row| row.first_at).min()?;
        Some(ViolationGroup {
            since,
            due: told.map_or(since, |at| at + QUIET_TIME).max(since + GATHERING_TIME),
            attempts: rows.iter().map(|row| row.count).sum(),
            latest: (*rows.iter().max_by_key(|row| row.first_at)?).clone(),
        })
    });
    groups.collect()
}

impl ViolationGroup {
    pub fn plan_id(&self) -> &str {
        &self.latest.attempt.plan_id
    }

    /// `audience` is that of the plan.
    pub fn into_notification(self, audience: Audience) -> Notification {
        let Violation { attempt, first_at, .. } = &self.latest;
        let Attempt { plan_id, plan_name, outcome, user, target, .. } = attempt;
        let namespaces = Some(target.namespace.clone()).filter(|namespace| !namespace.is_empty());
        let place = namespaces.as_ref().map(|namespace| format!(" in {namespace}")).unwrap_or_default();
        let audience = Audience { namespaces: namespaces.into_iter().collect(), ..audience };
        let (noun, lead) = if self.attempts == 1 { ("violation", "") } else { ("violations", "The latest: ") };
        Notification {
            title: format!("{} {noun} of the plan “{plan_name}”{place}", self.attempts),
            detail: format!(
                "{lead}{} tried to {} ({outcome}).",
                user.as_deref().unwrap_or("someone"),
                attempt.action()
            ),
            path: format!("/violations?plan={plan_id}&namespace={}", target.namespace),
            ..Notification::about(NotificationKind::Violations, &subject(attempt), *first_at, audience)
        }
    }
}
