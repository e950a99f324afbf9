use std::time::Instant;

use anyhow::Result;

/// Announces `work` on standard error, then says how long it took.
pub async fn step<T>(what: &str, work: impl Future<Output = Result<T>>) -> Result<T> {
    eprint!("==> {what} ... ");
    let started = Instant::now();
    let outcome = work.await;
    match outcome {
        Ok(_) => eprintln!("{:.1} s", started.elapsed().as_secs_f64()),
        Err(_) => eprintln!("failed"),
    }
    outcome
}
