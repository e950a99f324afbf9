use jiff::Timestamp;

use super::{Period, Report};
use crate::{
    ledger::{Journal, PlanEvent, PlanRecord, Verification, Violations},
    plans::Window,
};

const FORMAT_VERSION: u32 = 1;

impl Report {
    /// Nothing for a journal that lacks the plan's creation.
    pub fn build(
        plan_id: &str,
        journal: &Journal,
        violations: &Violations,
        downtimes: &[Window],
        ledger: Verification,
        now: Timestamp,
    ) -> Option<Self> {
        use PlanEvent::*;
        let records = &journal.records;
        let Created { uid, .. } = &records.first()?.event else { return None };
        let written = records.iter().rev().find_map(|record| match &record.event {
            Created { terms, .. } | Edited { terms } => Some(((**terms).clone(), Vec::new())),
            _ => None,
        });
        let (terms, trusted_controllers) = journal.enforced.clone().or(written)?;
        let in_force = in_force(records);
        let gaps = periods(
            records,
            |event| matches!(event, GapClosed | Stopped { .. }),
            |record| match &record.event {
                GapOpened { from, cause } => Some((*from, cause.clone())),
                _ => None,
            },
        );
        let mut not_recording = periods(
            records,
            |event| matches!(event, WitnessBack | Stopped { .. }),
            |record| match record.event {
                WitnessLost { from } => Some((from, "the API server did not reach the witness".to_owned())),
                _ => None,
            },
        );
        let matters = |down: &&Window| {
            in_force
                .iter()
                .chain(&gaps)
                .any(|period| period.from < down.end && period.to.is_none_or(|to| down.start < to))
        };
        not_recording.extend(downtimes.iter().filter(matters).map(|down| Period {
            from: down.start,
            to: Some(down.end),
            note: "Holdfast was not running, or could not reach the API server".to_owned(),
        }));
        not_recording.extend(records.iter().filter_map(|record| match &record.event {
            Adopted { audit } => Some(Period {
                from: audit.created_at.unwrap_or(record.at),
                to: Some(record.at),
                note: record.event.to_string(),
            }),
            _ => None,
        }));
        not_recording.sort_by_key(|period| period.from);
        Some(Self {
            format_version: FORMAT_VERSION,
            plan_id: plan_id.to_owned(),
            generated_at: now,
            terms,
            trusted_controllers,
            in_force,
            gaps,
            not_recording,
            attempts: violations.iter().filter(|row| row.attempt.plan_uid == *uid).cloned().collect(),
            journal: records.clone(),
            ledger,
        })
    }
}

/// One period for each stretch on the same terms.
fn in_force(records: &[PlanRecord]) -> Vec<Period> {
    let (mut periods, mut note) = (Vec::<Period>::new(), String::new());
    for record in records {
        let open = periods.last_mut().filter(|period| period.to.is_none());
        match (&record.event, open) {
            (PlanEvent::Started, None) => periods.push(Period { from: record.at, to: None, note: note.clone() }),
            (PlanEvent::Stopped { .. }, Some(open)) => open.to = Some(record.at),
            (PlanEvent::Enforced { terms, .. }, open) => {
                note = terms.to_string();
                if let Some(open) = open.filter(|open| open.note != note) {
                    open.to = Some(record.at);
                    periods.push(Period { from: record.at, to: None, note: note.clone() });
                }
            }
            _ => {}
        }
    }
    periods
}

fn periods(
    records: &[PlanRecord],
    closes: impl Fn(&PlanEvent) -> bool,
    opens: impl Fn(&PlanRecord) -> Option<(Timestamp, String)>,
) -> Vec<Period> {
    let mut periods: Vec<Period> = Vec::new();
    for record in records {
        match periods.last_mut().filter(|period| period.to.is_none()) {
            Some(open) => open.to = closes(&record.event).then_some(record.at),
            None => periods.extend(opens(record).map(|(from, note)| Period { from, to: None, note })),
        }
    }
    periods
}
