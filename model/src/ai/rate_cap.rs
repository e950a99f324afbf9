use std::collections::VecDeque;

use jiff::{SignedDuration, Timestamp};

const HOUR: SignedDuration = SignedDuration::from_hours(1);

/// No hour ever holds more requests than the cap. A token bucket would allow twice as many in its first.
#[derive(Default)]
pub struct RateCap(VecDeque<Timestamp>);

impl RateCap {
    /// Counts a request, or says when there will be room for it.
    pub fn take(&mut self, per_hour: usize, now: Timestamp) -> Result<(), Timestamp> {
        self.0.retain(|at| now < *at + HOUR);
        match self.0.len().checked_sub(per_hour) {
            Some(excess) => Err(self.0.get(excess).copied().unwrap_or(now) + HOUR),
            None => {
                self.0.push_back(now);
                Ok(())
            }
        }
    }
}
