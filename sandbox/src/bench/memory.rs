//! The most memory that Holdfast has held since it started.

use std::fs;

use anyhow::{Context, Result};

use super::report::{Figure, Row, Target};

pub fn measure(pid: u32, applications: usize, json_bytes: u64) -> Result<Row> {
    let status = fs::read_to_string(format!("/proc/{pid}/status")).context("measuring memory needs Linux's /proc")?;
    let peak = status.lines().find_map(|line| line.strip_prefix("VmHWM:")).context("the process has no VmHWM")?;
    let kibibytes: u64 = peak.trim_end_matches("kB").trim().parse()?;
    let budget = match applications {
        ..=500 => Some(48.0),
        501..=5000 => Some(128.0),
        _ => None,
    };
    Ok(Row {
        target: budget.map(|mebibytes| Target::AtMost(Figure::Mebibytes(mebibytes))),
        ..Row::new("peak memory", Figure::bytes(kibibytes * 1024), "the four kinds as JSON", Figure::bytes(json_bytes))
    })
}
