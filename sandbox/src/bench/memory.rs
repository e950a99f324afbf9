//! The most memory that Holdfast has held since it started.

use std::fs;

use anyhow::{Context, Result};
use kube::Client;

use super::{
    api_server,
    report::{Figure, Row, Target},
};
use crate::Holdfast;

pub async fn measure(holdfast: &Holdfast, client: &Client, collections: &[&str], applications: usize) -> Result<Row> {
    let pid = holdfast.pid().context("Holdfast is not running")?;
    let status = fs::read_to_string(format!("/proc/{pid}/status")).context("measuring memory needs Linux's /proc")?;
    let bytes = |field| {
        let value = status.lines().find_map(|line| line.strip_prefix(field)).context("/proc lacks a field")?;
        anyhow::Ok(Figure::bytes(value.trim_end_matches("kB").trim().parse::<u64>()? << 10))
    };
    let budget = match applications {
        ..=500 => Some(48.0),
        501..=5000 => Some(128.0),
        _ => None,
    };
    let json = Figure::bytes(api_server::raw_list(client, collections).await?);
    let what = format!("peak memory ({} is code)", bytes("RssFile:")?);
    Ok(Row {
        target: budget.map(|mebibytes| Target::AtMost(Figure::Mebibytes(mebibytes))),
        ..Row::new(&what, bytes("VmHWM:")?, "the objects as JSON", json)
    })
}
