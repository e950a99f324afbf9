use std::time::{Duration, Instant};

use anyhow::{Context, Result};

/// How often to look, and when to give up.
#[derive(Clone, Copy)]
pub struct Patience {
    pub interval: Duration,
    pub limit: Duration,
}

impl Patience {
    /// The limit is generous because a busy build machine is many times slower than an idle one.
    pub const NORMAL: Self = Self { interval: Duration::from_millis(100), limit: Duration::from_secs(120) };
    /// For a wait that is itself being timed.
    pub const PRECISE: Self = Self { interval: Duration::from_millis(3), ..Self::NORMAL };
    pub const BULK: Self = Self { interval: Duration::from_millis(500), limit: Duration::from_secs(600) };
}

/// Repeats `check` until it succeeds. A timeout carries the last failure as its cause.
pub async fn until<Check>(what: &str, patience: Patience, mut check: impl FnMut() -> Check) -> Result<()>
where
    Check: Future<Output = Result<()>>,
{
    let deadline = Instant::now() + patience.limit;
    loop {
        let outcome = tokio::time::timeout(patience.limit, check()).await.unwrap_or_else(|hung| Err(hung.into()));
        if outcome.is_ok() || Instant::now() >= deadline {
            return outcome.with_context(|| format!("waited {:?} for {what}", patience.limit));
        }
        tokio::time::sleep(patience.interval).await;
    }
}
