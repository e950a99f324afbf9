//! CPU use while nothing changes.

use std::{fs, time::Duration};

use anyhow::{Context, Result};

use super::report::{Figure, Row};

const WINDOW: Duration = Duration::from_secs(10);

pub async fn measure(holdfast: u32, api_server: u32) -> Result<Row> {
    let (figure, baseline) = tokio::try_join!(usage(holdfast), usage(api_server))?;
    Ok(Row::new("idle CPU, of one core", figure, "the API server meanwhile", baseline))
}

async fn usage(pid: u32) -> Result<Figure> {
    let before = ticks(pid)?;
    tokio::time::sleep(WINDOW).await;
    // A tick is a hundredth of a second, so ticks per second are percent.
    Ok(Figure::PercentOfCore((ticks(pid)? - before) / WINDOW.as_secs_f64()))
}

/// `utime` plus `stime`: the 12th and 13th fields after the program's name.
fn ticks(pid: u32) -> Result<f64> {
    let stat = fs::read_to_string(format!("/proc/{pid}/stat")).context("measuring CPU needs Linux's /proc")?;
    let (_, fields) = stat.rsplit_once(')').context("the process's stat is malformed")?;
    Ok(fields.split_whitespace().skip(11).take(2).map(str::parse::<f64>).sum::<Result<_, _>>()?)
}
