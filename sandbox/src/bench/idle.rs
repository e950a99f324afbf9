//! CPU use and writes while nothing changes.

use std::{fs, time::Duration};

use anyhow::{Context, Result};

use super::{
    api_server,
    report::{Figure, Row, Target},
};
use crate::{ControlPlane, Holdfast};

const WINDOW: Duration = Duration::from_secs(10);

pub async fn measure(holdfast: &Holdfast, control_plane: &ControlPlane) -> Result<[Row; 2]> {
    let (client, pid) = (control_plane.cluster().client().await?, holdfast.pid().context("Holdfast is not running")?);
    let before = api_server::writes(&client).await?;
    let (own, api_server) = tokio::try_join!(usage(pid), usage(control_plane.api_server_pid()))?;
    let writes = Figure::Count(api_server::writes(&client).await? - before);
    Ok([
        Row::new("idle CPU, of one core", own, "the API server meanwhile", api_server)
            .aiming_at(Target::AtMost(Figure::PercentOfCore(1.0))),
        Row::new("idle writes, but for Leases", writes, "the writes before", Figure::Count(before))
            .aiming_at(Target::AtMost(Figure::Count(0.0))),
    ])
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
