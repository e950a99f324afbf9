//! The sandbox leaves nothing behind, however it ends.
#![cfg(test)]

use std::{
    io::{BufRead, BufReader},
    path::PathBuf,
    process::{Command, Stdio},
    thread::sleep,
    time::{Duration, Instant},
};

use nix::{
    sys::signal::{Signal, kill},
    unistd::Pid,
};

fn run(script: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_holdfast-sandbox"));
    command.args(["run", "--", "sh", "-c", script]);
    command
}

/// Every descendant of `root` that is still alive.
fn descendants(root: u32) -> Vec<u32> {
    let table = process_table();
    let mut family = vec![root];
    let mut next = 0;
    while let Some(&parent) = family.get(next) {
        family.extend(table.iter().filter(|(_, of)| *of == parent).map(|(pid, _)| pid));
        next += 1;
    }
    family.split_off(1)
}

/// The pid and parent of each live process.
fn process_table() -> Vec<(u32, u32)> {
    let entry = |pid: u32| {
        let stat = std::fs::read_to_string(format!("/proc/{pid}/stat")).ok()?;
        let mut fields = stat.rsplit_once(')')?.1.split_whitespace();
        fields.next().filter(|state| *state != "Z")?;
        Some((pid, fields.next()?.parse().ok()?))
    };
    std::fs::read_dir("/proc")
        .unwrap()
        .filter_map(|file| entry(file.ok()?.file_name().to_str()?.parse().ok()?))
        .collect()
}

fn leaves_nothing_after(signal: Signal) {
    let mut sandbox = run(r#"echo "$HOLDFAST_SANDBOX"; sleep 600"#).stdout(Stdio::piped()).spawn().unwrap();
    let folder = PathBuf::from(BufReader::new(sandbox.stdout.take().unwrap()).lines().next().unwrap().unwrap());
    let family = descendants(sandbox.id());
    assert!(folder.exists() && family.len() >= 5, "{folder:?} {family:?}");

    kill(Pid::from_raw(sandbox.id().cast_signed()), signal).unwrap();
    sandbox.wait().unwrap();

    let deadline = Instant::now() + Duration::from_secs(20);
    while folder.exists() || process_table().iter().any(|(pid, _)| family.contains(pid)) {
        assert!(Instant::now() < deadline, "{folder:?} or one of {family:?} is left");
        sleep(Duration::from_millis(100));
    }
}

#[test]
fn an_interrupt_leaves_nothing() {
    leaves_nothing_after(Signal::SIGINT);
}

#[test]
fn being_killed_leaves_nothing() {
    leaves_nothing_after(Signal::SIGKILL);
}

#[test]
fn a_failing_command_passes_on_its_exit_code() {
    assert_eq!(run("kubectl get nodes >/dev/null && exit 7").status().unwrap().code(), Some(7));
}
