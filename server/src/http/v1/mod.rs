//! `/api/v1`. Each handler only adapts one service method.

mod accounts;
mod applications;
mod audit;
mod categories;
mod groups;
mod history;
mod notifications;
mod operators;
mod plan_actions;
mod plans;
mod record;
mod roles;
mod rollbacks;
mod settings;
mod summaries;
mod system;
mod trilio;
mod users;
mod violations;

use holdfast_model::{FieldError, plans::CALENDAR};
use jiff::{SignedDuration, Timestamp};
use schemars::JsonSchema;
use serde::Deserialize;

use super::Routes;

const LONGEST_PERIOD_DAYS: i64 = 366;

pub fn routes() -> Routes {
    applications::routes()
        .and(history::routes())
        .and(rollbacks::routes())
        .and(plans::routes())
        .and(plan_actions::routes())
        .and(violations::routes())
        .and(users::routes())
        .and(accounts::routes())
        .and(groups::routes())
        .and(roles::routes())
        .and(categories::routes())
        .and(audit::routes())
        .and(settings::routes())
        .and(trilio::routes())
        .and(operators::routes())
        .and(notifications::routes())
        .and(summaries::routes())
        .and(system::routes())
}

#[derive(Deserialize, JsonSchema)]
struct Period {
    from: Timestamp,
    /// At most 366 days after `from`.
    to: Timestamp,
}

impl Period {
    fn checked(self) -> Result<(Timestamp, Timestamp), FieldError> {
        if !CALENDAR.contains(&self.from) {
            return Err(FieldError::new("from", "must be within the years 0 to 8999"));
        }
        let length = self.to.duration_since(self.from);
        if length.is_positive() && length <= SignedDuration::from_hours(24 * LONGEST_PERIOD_DAYS) {
            return Ok((self.from, self.to));
        }
        Err(FieldError::new("to", format!("must be after `from`, by at most {LONGEST_PERIOD_DAYS} days")))
    }
}
