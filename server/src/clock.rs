use std::time::Duration;

use jiff::Timestamp;

/// The time, to the millisecond, which is as fine as anything that Holdfast stores.
#[expect(clippy::disallowed_methods, reason = "the one place that reads the clock")]
pub fn now() -> Timestamp {
    Timestamp::from_millisecond(Timestamp::now().as_millisecond()).unwrap_or_default()
}

pub fn until(deadline: Timestamp) -> Duration {
    deadline.duration_since(now()).try_into().unwrap_or_default()
}

/// Sleeps until the wall clock reads `deadline`, or for ever. Timers stand still while a machine is suspended
/// and ignore corrections of the clock, so the clock is read again now and then.
pub async fn sleep_until(deadline: Option<Timestamp>) {
    let Some(deadline) = deadline else { return std::future::pending().await };
    while now() < deadline {
        tokio::time::sleep(until(deadline).min(Duration::from_secs(10))).await;
    }
}
