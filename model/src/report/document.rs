//! A report as plain tables, which every format but JSON then only has to lay out.

use itertools::Itertools;
use jiff::Timestamp;

use super::{Period, Report};
use crate::{
    ledger::{Outcome, PlanEvent, PlanRecord, Violation},
    plans::listed,
    resources::Terms,
};

pub struct Table {
    pub title: &'static str,
    pub columns: &'static [&'static str],
    pub rows: Vec<Vec<String>>,
}

fn time(at: Timestamp) -> String {
    at.strftime("%Y-%m-%dT%H:%M:%SZ").to_string()
}

impl Report {
    pub fn tables(&self) -> Vec<Table> {
        use PlanEvent::*;
        let periods = |title, periods: &[Period]| {
            let row = |period: &Period| {
                vec![time(period.from), period.to.map_or("ongoing".to_owned(), time), period.note.clone()]
            };
            Table { title, columns: &["From", "To", "Note"], rows: periods.iter().map(row).collect() }
        };
        let events = |title, wanted: fn(&PlanRecord) -> bool| {
            let records =
                self.journal.iter().filter(|record| wanted(record)).sorted_by_key(|record| record.happened_at());
            let rows = records
                .map(|record| vec![time(record.happened_at()), record.actor.to_string(), record.event.to_string()]);
            Table { title, columns: &["When", "Who", "What"], rows: rows.collect() }
        };
        vec![
            Table { title: "Summary", columns: &["Item", "Value"], rows: self.summary() },
            periods("In force", &self.in_force),
            periods("Gaps in protection", &self.gaps),
            periods("Not recording", &self.not_recording),
            events("Approvals", |record| matches!(record.event, Approved { .. } | Rejected { .. })),
            events("Exemptions", |record| match &record.event {
                ExemptionGranted { .. } => true,
                // A grant clears away those that have expired, which nobody decided.
                ExemptionRevoked { exemption } => exemption.expires_at > record.at,
                _ => false,
            }),
            events("Changes that landed", |record| matches!(record.event, ChangeLanded { .. })),
            Table {
                title: "Attempts",
                columns: &["First", "Last", "Count", "Who", "What", "Rule", "Outcome", "Seen by"],
                rows: self.attempts.iter().map(attempt_row).collect(),
            },
            events("History", |_| true),
        ]
    }

    fn summary(&self) -> Vec<Vec<String>> {
        let terms = &self.terms;
        let count = |outcome| {
            self.attempts.iter().filter(|row| row.attempt.outcome == outcome).map(|row| row.count).sum::<u64>()
        };
        let trusted =
            self.trusted_controllers.iter().map(|one| format!("{} ({})", one.service_account, listed(&one.resources)));
        let head = &self.ledger.head;
        let ledger = match &self.ledger.problem {
            None => format!("verifies: {} entries, head {}", head.length, head.hash),
            Some(problem) => format!("DOES NOT VERIFY: {problem}"),
        };
        let attempts = format!(
            "{} refused, {} audited, {} exempted",
            count(Outcome::Refused),
            count(Outcome::Audited),
            count(Outcome::Exempted)
        );
        [
            ("Plan", format!("{} ({})", terms.name, self.plan_id)),
            ("Description", terms.description.clone()),
            ("Mode", terms.mode.to_string()),
            ("Severity", terms.severity.to_string()),
            ("Scope", terms.scope.to_string()),
            ("Also protects", listed(terms.extra_kinds.iter().map(|it| format!("{}/{}", it.api_version, it.kind)))),
            ("Excluded", listed(&terms.exclusions)),
            ("Rules", listed(&terms.policies)),
            ("Trusted controllers", listed(trusted)),
            ("Window", window(terms)),
            ("Attempts", attempts),
            ("Ledger", ledger),
            ("Generated", time(self.generated_at)),
        ]
        .into_iter()
        .filter(|(_, value)| !value.is_empty())
        .map(|(item, value)| vec![item.to_owned(), value])
        .collect()
    }
}

fn attempt_row(row: &Violation) -> Vec<String> {
    let attempt = &row.attempt;
    vec![
        time(row.first_at),
        time(row.last_at),
        row.count.to_string(),
        attempt.user.clone().unwrap_or_else(|| "unknown".to_owned()),
        attempt.action(),
        attempt.template.map_or_else(|| "unknown".to_owned(), |template| template.to_string()),
        attempt.outcome.to_string(),
        attempt.source.to_string(),
    ]
}

fn window(terms: &Terms) -> String {
    match (&terms.time_range, &terms.recurrence) {
        (Some(range), _) => format!("{} to {}", time(range.start_at), time(range.end_at)),
        (_, Some(recurrence)) => {
            let windows = recurrence
                .windows
                .iter()
                .map(|w| format!("{} {} to {} {}", w.start_day, w.start_time, w.end_day, w.end_time));
            format!("every {} ({})", listed(windows), recurrence.time_zone)
        }
        (None, None) => "permanent".to_owned(),
    }
}
