use std::time::{Duration, Instant};

use anyhow::{Context, Result};

pub async fn time<T>(work: impl Future<Output = Result<T>>) -> Result<Duration> {
    let started = Instant::now();
    work.await?;
    Ok(started.elapsed())
}

pub async fn median_of<T>(runs: usize, work: impl AsyncFn() -> Result<T>) -> Result<Duration> {
    let mut samples = Vec::new();
    for _ in 0..runs {
        samples.push(time(work()).await?);
    }
    median(samples)
}

pub fn median(mut samples: Vec<Duration>) -> Result<Duration> {
    samples.sort();
    samples.get(samples.len() / 2).copied().context("nothing was measured")
}
