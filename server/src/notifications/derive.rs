//! Fills the feed from the ledger, the history and Holdfast's resources.
//!
//! Whatever is found is offered, and the feed takes what it has not had. So a start simply looks at everything.

use std::{
    collections::{BTreeSet, HashMap, HashSet},
    sync::Arc,
    time::Duration,
};

use holdfast_model::{
    history::ChangeQuery,
    ledger::Journal,
    names::fingerprint,
    notifications::{ApplicationNews, Audience, Feed, Holdings, Notification, PlanNews, untold},
    resources::{ChangeClass, NotificationKind, Phase},
};
use jiff::{SignedDuration, Timestamp};
use kube::ResourceExt;

use super::FEED;
use crate::{Error, Holdfast, Result, Topic, clock::sleep_until, exporter::Exporter, live::Subject, now};

/// Between passes, so that a burst is stored once.
const PAUSE: Duration = Duration::from_millis(200);
const RETRY: Duration = Duration::from_secs(2);
/// A violation may reach the ledger this long after it happened.
const LATE_ARRIVAL: SignedDuration = SignedDuration::from_mins(5);

/// What has to be looked at again.
#[derive(Default)]
struct Due {
    plans: bool,
    violations: bool,
    roles: bool,
    applications: HashSet<Arc<str>>,
}

/// What spares a pass from reading everything again.
#[derive(Default)]
struct Deriver {
    /// The length of each journal, and the time of its last record.
    journals: HashMap<String, (usize, Option<Timestamp>)>,
    violations_from: Option<Timestamp>,
    next_warning: Option<Timestamp>,
    next_group: Option<Timestamp>,
    next_role_change: Option<Timestamp>,
}

pub async fn run(holdfast: &Holdfast) {
    let Exporter { applications, groups, roles, users, .. } = &holdfast.exporter;
    let (topics, histories) = (holdfast.topics.subscribe(), holdfast.history.changes.subscribe());
    let (resources, users, groups, roles) =
        (applications.changes(), users.changes(), groups.changes(), roles.changes());
    let (mut deriver, mut due) = (Deriver::default(), Due::everything(holdfast));
    loop {
        if holdfast.notices.track("Writing notifications", deriver.pass(holdfast, due).await).is_none() {
            tokio::time::sleep(RETRY).await;
            (deriver, due) = (Deriver::default(), Due::everything(holdfast));
            continue;
        }
        tokio::time::sleep(PAUSE).await;
        due = Due::default();
        // Having woken for one source, it takes what the others have ready too.
        loop {
            tokio::select! {
                biased;
                news = topics.take() => {
                    due.plans |= news.iter().any(|(topic, _)| *topic == Topic::Plans);
                    due.violations |= news.iter().any(|(topic, _)| *topic == Topic::Violations);
                }
                ids = histories.take() => due.applications.extend(ids),
                ids = resources.take() => due.applications.extend(ids.into_iter().map(Arc::from)),
                _ = users.take() => due.roles = true,
                _ = groups.take() => due.roles = true,
                _ = roles.take() => due.roles = true,
                () = sleep_until(deriver.next_warning), if !due.plans => due.plans = true,
                () = sleep_until(deriver.next_group), if !due.violations => due.violations = true,
                () = sleep_until(deriver.next_role_change), if !due.roles => due.roles = true,
                () = std::future::ready(()), if due.is_any() => break,
            }
        }
    }
}

impl Due {
    fn everything(holdfast: &Holdfast) -> Self {
        let resources = holdfast.exporter.applications.list().into_iter().map(|it| Arc::from(it.name_any()));
        Self {
            plans: true,
            violations: true,
            roles: true,
            applications: resources.chain(holdfast.history.ids()).collect(),
        }
    }

    fn is_any(&self) -> bool {
        self.plans || self.violations || self.roles || !self.applications.is_empty()
    }
}

impl Deriver {
    async fn pass(&mut self, holdfast: &Holdfast, due: Due) -> Result<()> {
        let notifications = &holdfast.notifications;
        let (before, mut offered) = (notifications.feed(), Vec::new());
        let holdings = due.roles.then(|| {
            let (directory, now) = (holdfast.directory(), now());
            self.next_role_change = directory.next_turning_point(now);
            Holdings::of(&directory, now)
        });
        let holdings = holdings.filter(|holdings| before.holdings.as_ref() != Some(holdings));
        if let Some((holdings, known)) = holdings.as_ref().zip(before.holdings.as_ref()) {
            offered.extend(holdings.changes_since(known, now()));
        }
        // A plan's namespaces are those of its applications.
        holdfast.discovery.ready().await;
        if due.plans {
            offered.extend(self.of_plans(holdfast, &before));
        }
        if due.violations {
            offered.extend(self.of_violations(holdfast, &before));
        }
        for id in &due.applications {
            offered.extend(of_application(holdfast, id, &before).await?);
        }
        if offered.is_empty() && holdings.is_none() {
            return Ok(());
        }
        let mut feed = Feed::clone(&before);
        feed.admit(offered, now());
        if feed.last_id != before.last_id || holdings.is_some() {
            feed.holdings = holdings.or(feed.holdings);
            notifications.shelf.put(FEED, &feed).await?;
            *notifications.feed.write() = Arc::new(feed);
            notifications.for_sender.notify_one();
            holdfast.topics.send_about(Topic::Notifications, [Subject::NotificationsAfter(before.last_id)]);
        }
        Ok(())
    }

    fn of_plans(&mut self, holdfast: &Holdfast, feed: &Feed) -> Vec<Notification> {
        let (now, mut found, seen) = (now(), Vec::new(), std::mem::take(&mut self.journals));
        self.next_warning = None;
        for id in holdfast.ledger.plan_ids() {
            let plan = holdfast.exporter.plans.get(&id);
            let extent = holdfast.ledger.journal(&id, |it| (it.records.len(), it.records.last().map(|last| last.at)));
            let has_grown = seen.get(&id) != Some(&extent) && extent.1 > Some(feed.horizon(now));
            self.journals.insert(id.clone(), extent);
            let waiting = plan.as_deref().filter(|plan| plan.awaits_approval() || plan.phase() == Phase::Scheduled);
            if !has_grown && waiting.is_none() {
                continue;
            }
            // A copy, so that the ledger is not locked while the index is.
            let journal = holdfast.ledger.journal(&id, Journal::clone);
            let news =
                PlanNews { id: &id, journal: &journal, namespaces: &|terms| holdfast.namespaces_of_terms(terms) };
            if has_grown {
                found.extend(news.recorded(feed.horizon(now)));
            }
            found.extend(waiting.and_then(|plan| news.approval_asked(plan)));
            match waiting.and_then(|plan| news.warning(plan, now)) {
                Some(Notification { at, .. }) if at > now => {
                    self.next_warning = self.next_warning.into_iter().chain([at]).min();
                }
                warning => found.extend(warning.filter(|it| feed.latest(it.kind, &it.subject).is_none())),
            }
        }
        found
    }

    fn of_violations(&mut self, holdfast: &Holdfast, feed: &Feed) -> Vec<Notification> {
        let now = now();
        let from = self.violations_from.unwrap_or(feed.horizon(now));
        let groups = holdfast.ledger.violations(|rows| untold(rows.since(from), feed, now));
        let (ripe, waiting): (Vec<_>, Vec<_>) = groups.into_iter().partition(|group| group.due <= now);
        self.next_group = waiting.iter().map(|group| group.due).min();
        self.violations_from = waiting.iter().map(|group| group.since).chain([now - LATE_ARRIVAL]).min();
        let notifications = ripe.into_iter().map(|group| {
            let audience = holdfast.ledger.journal(group.plan_id(), |journal| journal.audience(BTreeSet::new()));
            group.into_notification(audience)
        });
        notifications.collect()
    }
}

async fn of_application(holdfast: &Holdfast, id: &str, feed: &Feed) -> Result<Vec<Notification>> {
    let (Some(summary), horizon) = (holdfast.history.summary(id), feed.horizon(now())) else { return Ok(Vec::new()) };
    let is_news = |kind, at: Option<Timestamp>| at > Some(horizon) && at > feed.latest(kind, &fingerprint(&id));
    let latest = |class| ChangeQuery { class: Some(class), ..ChangeQuery::default() }.latest_in(&summary.extent);
    let has_cycles = is_news(NotificationKind::Incident, latest(ChangeClass::Incident))
        || is_news(NotificationKind::Recovery, latest(ChangeClass::Recovery));
    let resource = holdfast.exporter.applications.get(id);
    let rollbacks = resource.as_ref().map_or(&[][..], |resource| &resource.spec.rollbacks);
    if !has_cycles && rollbacks.is_empty() {
        return Ok(Vec::new());
    }

    let namespaces: BTreeSet<String> = summary.namespaces.iter().map(ToString::to_string).collect();
    let plans = holdfast.exporter.plans.list();
    let covering =
        plans.iter().filter(|plan| plan.phase() == Phase::Active).filter_map(|plan| plan.accepted()).filter(|terms| {
            terms.scope.application_ids.iter().any(|own| own == id)
                || terms.scope.namespaces.iter().any(|namespace| namespaces.contains(namespace))
        });
    let participants = covering.flat_map(|terms| terms.participant_ids.iter().cloned()).collect();
    let news = ApplicationNews { id, audience: Audience { namespaces, participants, actors: Vec::new() } };
    let mut found: Vec<Notification> = rollbacks.iter().filter_map(|entry| news.of_rollback(entry)).collect();
    if has_cycles {
        match holdfast.history.chronicle(id).await {
            Ok(chronicle) => found.extend(chronicle.recent.iter().filter_map(|cycle| news.of_cycle(cycle))),
            // The history says so itself, and one application must not hold up the news of all.
            Err(Error::Damaged { .. } | Error::NotFound { .. }) => {}
            Err(error) => return Err(error),
        }
    }
    Ok(found)
}
