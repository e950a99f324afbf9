//! Time to serve pages and list routes, and how that grows with what there is to show.

use std::time::Duration;

use anyhow::{Context, Result};
use kube::Client;

use super::{
    api_server::{self, DEPLOYMENTS},
    dashboard::Dashboard,
    population::Application,
    report::{Row, Target},
    timing::median_of,
};

const RAW_LISTS: usize = 5;
const LIST_PAGE: &str = "/applications";

/// A page to time: its name in the report, its path, and something that it has to show.
pub type Page<'a> = (&'a str, &'a str, &'a str);

pub struct Times(Vec<(String, Duration)>);

impl Times {
    pub async fn of(dashboard: &Dashboard, pages: &[Page<'_>]) -> Result<Self> {
        let mut times = Vec::new();
        for (what, path, expected) in pages {
            times.push(((*what).to_owned(), dashboard.time_page(path, expected).await?));
        }
        Ok(Self(times))
    }

    pub async fn of_applications(dashboard: &Dashboard, applications: &[Application]) -> Result<Self> {
        let first = applications.first().context("there is no application")?;
        let (subject, _) = first.name.split_once('-').context("there is nothing to find")?;
        let pages = [
            ("applications page", LIST_PAGE, "/applications/"),
            ("  with a search", &format!("{LIST_PAGE}?q={subject}"), subject),
            ("  by health", "/applications?sort=health", "/applications/"),
            ("  through the API", "/api/v1/applications", "nextCursor"),
            ("one application's page", &format!("/applications/{}", first.id()), &first.name),
            ("overview", "/", "/changes/"),
            ("changes page", "/changes", "/changes/"),
            ("form for a new plan", "/plans/new", "form[application_ids][]"),
        ];
        Self::of(dashboard, &pages).await
    }

    pub fn beside(&self, baseline_name: &str, baseline: Duration) -> Vec<Row> {
        self.0.iter().map(|(what, time)| Row::new(what, *time, baseline_name, baseline)).collect()
    }

    /// For when there was a tenth as much.
    pub fn grown_from(&self, baseline_name: &str, before: &Self) -> Vec<Row> {
        let row = |((what, time), (_, before)): (&(String, _), &(_, _))| {
            Row::new(what, *time, baseline_name, *before).aiming_at(Target::TimesBaseline(2.0))
        };
        self.0.iter().zip(&before.0).map(row).collect()
    }
}

pub async fn list_against_api_server(dashboard: &Dashboard, client: &Client, applications: usize) -> Result<Row> {
    let page = dashboard.time_page(LIST_PAGE, "/applications/").await?;
    let raw_list = median_of(RAW_LISTS, async || api_server::raw_list(client, &[DEPLOYMENTS]).await).await?;
    let target = (applications >= 5000).then_some(Target::TimesBaseline(0.05));
    Ok(Row { target, ..Row::new("applications page", page, "raw list of Deployments", raw_list) })
}
