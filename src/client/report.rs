//! `holdfast report`.

use anyhow::Result;
use clap::{Args, ValueEnum};
use holdfast_model::report::{self, Report, Table};

use super::{
    Server,
    output::{Format, plain, print, table},
    plan_id,
};

#[derive(Args)]
#[command(after_help = "Examples:
  holdfast report black-friday
  holdfast report black-friday -o html > report.html")]
pub struct Arguments {
    /// A plan's ID, as `holdfast plans` lists them; the plan may have been deleted
    #[arg(value_parser = plan_id)]
    plan: String,
    /// How to print the report
    #[arg(short, long, value_name = "FORMAT", value_enum, ignore_case = true, default_value = "table")]
    output: Form,
    #[command(flatten)]
    server: Server,
}

#[derive(Clone, Copy, ValueEnum)]
enum Form {
    Table,
    Json,
    Yaml,
    Html,
    #[value(alias = "markdown")]
    Md,
    Csv,
}

pub async fn run(Arguments { plan, output, server }: Arguments) -> Result<()> {
    let api = server.connect()?;
    let found = api.get(&["plans", &plan, "report"]).reply::<Report>().await?;
    let document = |format| print(found.value.render(format).as_bytes());
    let view = |format: Format| format.show(&found.raw, || as_text(&found.value));
    match output {
        Form::Table => view(Format::Table),
        Form::Json => view(Format::Json),
        Form::Yaml => view(Format::Yaml),
        Form::Html => document(report::Format::Html),
        Form::Md => document(report::Format::Markdown),
        Form::Csv => document(report::Format::Csv),
    }
}

fn as_text(report: &Report) -> String {
    let section = |Table { title, columns, rows }| {
        format!("\n\n{title}\n{}", if rows.is_empty() { "None.".to_owned() } else { table(title, columns, rows) })
    };
    format!("Protection report: {}", plain(&report.terms.name))
        + &report.tables().into_iter().map(section).collect::<String>()
}
