//! Results go to standard output, and everything else to standard error.

use std::{
    io::{ErrorKind, Write},
    time::Duration,
};

use anyhow::Result;
use clap::ValueEnum;
use comfy_table::{Table, presets::NOTHING};
use holdfast_model::plans::format_time;
use indicatif::{ProgressBar, ProgressFinish};
use jiff::{Timestamp, tz::TimeZone};
use serde_json::Value;

const COLUMN_GAP: u16 = 3;
const SPIN: Duration = Duration::from_millis(100);

#[derive(Clone, Copy, Default, PartialEq, ValueEnum)]
pub enum Format {
    #[default]
    Table,
    Json,
    Yaml,
}

impl Format {
    pub fn show(self, raw: &Value, for_people: impl FnOnce() -> String) -> Result<()> {
        let text = match self {
            Self::Table => for_people(),
            Self::Json => serde_json::to_string_pretty(raw)?,
            Self::Yaml => serde_saphyr::to_string(raw)?,
        };
        if text.is_empty() { Ok(()) } else { print(format!("{}\n", text.trim_end()).as_bytes()) }
    }
}

/// A reader that has had enough, as `head` has, is no failure.
pub fn print(bytes: &[u8]) -> Result<()> {
    let mut stdout = std::io::stdout();
    match stdout.write_all(bytes).and_then(|()| stdout.flush()) {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => Err(error.into()),
        _ => Ok(()),
    }
}

pub fn note(text: impl AsRef<str>) {
    drop(writeln!(std::io::stderr(), "{}", plain(text)));
}

/// Other people's text must not steer the terminal, nor start a line that a CI system would take as a command.
pub fn plain(text: impl AsRef<str>) -> String {
    text.as_ref().replace(char::is_control, " ")
}

pub fn lines(lines: impl IntoIterator<Item = String>) -> String {
    lines.into_iter().map(plain).collect::<Vec<_>>().join("\n")
}

/// Without rows it is empty, and says so on standard error.
pub fn table<R: IntoIterator<Item = String>>(
    what: &str,
    columns: &[&str],
    rows: impl IntoIterator<Item = R>,
) -> String {
    let cell = |text: String| if text.is_empty() { "-".to_owned() } else { plain(text) };
    let mut table = Table::new();
    table.load_style(NOTHING).set_header(columns.iter().map(|title| title.to_uppercase()));
    table.add_rows(rows.into_iter().map(|row| row.into_iter().map(cell)));
    if table.is_empty() {
        note(format!("No {what} found."));
        return String::new();
    }
    for column in table.column_iter_mut() {
        column.set_padding((0, COLUMN_GAP));
    }
    table.trim_fmt()
}

pub fn time(at: Timestamp) -> String {
    format_time(at, &TimeZone::system())
}

/// For a column, where every time has its seconds.
pub fn moment(at: Timestamp) -> String {
    at.to_zoned(TimeZone::system()).strftime("%Y-%m-%d %H:%M:%S %Z").to_string()
}

pub fn until(end: Option<Timestamp>) -> String {
    format!("until {}", end.map_or("it is canceled".to_owned(), time))
}

/// A spinner on a terminal. In a log, a line for each new message.
pub struct Progress(ProgressBar);

impl Progress {
    pub fn new() -> Self {
        Self(ProgressBar::new_spinner().with_finish(ProgressFinish::AndClear))
    }

    pub fn say(&self, message: impl AsRef<str>) {
        let message = plain(message);
        if self.0.message() == message {
            return;
        }
        if self.0.is_hidden() {
            note(&message);
        } else {
            self.0.enable_steady_tick(SPIN);
        }
        self.0.set_message(message);
    }
}
