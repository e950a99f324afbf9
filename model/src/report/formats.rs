//! Lays a report out. In every format, users' text stays text.

use itertools::Itertools;
use jiff::Timestamp;

use super::{Format, Report, document::Table};

const STYLE: &str = ":root{color-scheme:light dark}\
    body{font:14px/1.5 system-ui,sans-serif;max-width:70rem;margin:2rem auto;padding:0 1rem}h1{overflow-wrap:anywhere}\
    h2{margin-top:2rem;font-size:1.1rem}table{border-collapse:collapse;width:100%}time{white-space:nowrap}\
    th,td{text-align:left;vertical-align:top;padding:.35rem .75rem .35rem 0;border-bottom:1px solid #8884}\
    td:last-child{overflow-wrap:anywhere;min-width:5rem}@media screen{section{overflow-x:auto}}\
    @media screen and (max-width:40rem){tr:first-child,td:empty{display:none}\
    tr{display:block;padding:.5rem 0;border-bottom:1px solid #8884}\
    td{display:block;border:0;padding:0;overflow-wrap:anywhere}td:first-child:not([data-column]){font-weight:600}\
    td[data-column]::before{content:attr(data-column) ': ';font-weight:600}}";

impl Report {
    pub fn render(&self, format: Format) -> String {
        let title = format!("Protection report: {}", self.terms.name);
        match format {
            Format::Json => serde_json::to_string_pretty(self).unwrap_or_default(),
            Format::Html => html(&title, &self.tables()),
            Format::Markdown => markdown(&title, &self.tables()),
            Format::Csv => csv(&self.tables()).unwrap_or_default(),
        }
    }
}

fn html(title: &str, tables: &[Table]) -> String {
    let title = html_escape::encode_text(title);
    let mut page = format!(
        "<!DOCTYPE html>\n<html lang=\"en\"><meta charset=\"utf-8\">\
         <meta name=\"viewport\" content=\"width=device-width\"><title>{title}</title><style>{STYLE}</style>\n\
         <main><h1>{title}</h1>\n"
    );
    for Table { title, columns, rows } in tables {
        page += &format!("<h2>{title}</h2>\n");
        if rows.is_empty() {
            page += "<p>None.</p>\n";
            continue;
        }
        // A wide table scrolls, which the keyboard must be able to do too.
        page += &format!("<section aria-label=\"{title}\" tabindex=\"0\">");
        page += &format!("<table><tr><th>{}</th></tr>\n", columns.join("</th><th>"));
        // On a phone the cells are stacked, each after its column's name. A pair explains itself.
        let tag = |column| if columns.len() > 2 { format!("<td data-column=\"{column}\">") } else { "<td>".to_owned() };
        let tags: Vec<String> = columns.iter().map(tag).collect();
        for row in rows {
            let cells = tags.iter().zip(row).map(|(tag, cell)| format!("{tag}{}</td>", html_text(cell)));
            page += &format!("<tr>{}</tr>\n", cells.collect::<String>());
        }
        page += "</table></section>\n";
    }
    page + "</main></html>\n"
}

fn html_text(cell: &str) -> String {
    let text = html_escape::encode_text(cell);
    if cell.parse::<Timestamp>().is_ok() { format!("<time>{text}</time>") } else { text.into_owned() }
}

fn markdown(title: &str, tables: &[Table]) -> String {
    let mut text = format!("# {}\n", markdown_text(title));
    for Table { title, columns, rows } in tables {
        text += &format!("\n## {title}\n\n");
        if rows.is_empty() {
            text += "None.\n";
            continue;
        }
        text += &format!("| {} |\n|{}\n", columns.join(" | "), "---|".repeat(columns.len()));
        for row in rows {
            text += &format!("| {} |\n", row.iter().map(|cell| markdown_text(cell)).join(" | "));
        }
    }
    text
}

fn markdown_text(text: &str) -> String {
    let mut escaped = String::new();
    for character in text.chars() {
        if r"\`*_[]<>|#&~$".contains(character) {
            escaped.push('\\');
        }
        escaped.push(if character.is_control() { ' ' } else { character });
    }
    escaped
}

/// Each table follows the one before, under its own header row. The first column names the table.
fn csv(tables: &[Table]) -> Option<String> {
    let width = tables.iter().map(|table| table.columns.len()).max()?;
    let mut writer = csv::Writer::from_writer(Vec::new());
    for Table { title, columns, rows } in tables {
        let header = ("Section", columns.iter().map(|column| column.to_string()).collect::<Vec<_>>());
        let body = rows.iter().map(|row| (*title, row.iter().map(|cell| inert(cell)).collect()));
        for (section, mut cells) in [header].into_iter().chain(body) {
            cells.resize(width, String::new());
            writer.write_record([section.to_owned()].into_iter().chain(cells)).ok()?;
        }
    }
    String::from_utf8(writer.into_inner().ok()?).ok()
}

/// A spreadsheet runs a cell that starts with one of these. Where it splits on semicolons, so does a part of a cell.
pub(crate) fn inert(cell: &str) -> String {
    let defuse = |part: &str| {
        let runs = part.trim_start_matches(|c: char| c.is_whitespace() || c == '"').starts_with(['=', '+', '-', '@']);
        if runs { format!("'{part}") } else { part.to_owned() }
    };
    cell.split_inclusive([';', '\t', '\r', '\n']).map(defuse).collect()
}
