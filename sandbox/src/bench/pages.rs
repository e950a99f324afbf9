//! Time to serve the application list, against asking the API server for the Deployments.

use std::time::Duration;

use anyhow::{Context, Result, ensure};
use kube::Client;
use reqwest::StatusCode;

use super::{
    api_server::{self, DEPLOYMENTS},
    population::Application,
    report::{Row, Target},
    timing::median_of,
};
use crate::Holdfast;

const REQUESTS: usize = 51;
const RAW_LISTS: usize = 5;

pub struct Pages {
    applications: usize,
    raw_list: Duration,
    times: Vec<(String, Duration)>,
}

pub async fn measure(holdfast: &Holdfast, client: &Client, applications: &[Application]) -> Result<Pages> {
    let token = holdfast.admin(&["token", "--email", "bench@example.com"]).await?;
    let http = crate::loopback_client()?;
    let (subject, _) = applications.first().and_then(|first| first.name.split_once('-')).context("nothing to find")?;
    let search = format!("/applications?q={subject}");

    let mut times = Vec::new();
    for path in ["/applications", &search, "/applications?sort=health", "/api/v1/applications?limit=50"] {
        let fetch = async || {
            let response = http.get(holdfast.url() + path).bearer_auth(&token).send().await?;
            ensure!(response.status() == StatusCode::OK, "GET {path} answered {}", response.status());
            Ok(response.text().await?)
        };
        // An empty page or a sign-in form would be fast, and meaningless.
        let page = fetch().await?;
        ensure!(applications.iter().any(|application| page.contains(&application.name)), "{path} lists no application");
        times.push((format!("GET {path}"), median_of(REQUESTS, fetch).await?));
    }
    let raw_list = median_of(RAW_LISTS, async || api_server::raw_list(client, &[DEPLOYMENTS]).await).await?;
    Ok(Pages { applications: applications.len(), raw_list, times })
}

impl Pages {
    pub fn rows(&self, reference: Option<&Self>) -> Vec<Row> {
        let against_list = |(what, time): &(String, _)| Row::new(what, *time, "raw list of Deployments", self.raw_list);
        let mut rows: Vec<_> = self.times.iter().map(against_list).collect();
        if let Some(reference) = reference {
            let baseline = format!("the same at {}", reference.applications);
            rows.extend(self.times.iter().zip(&reference.times).map(|((what, time), (_, before))| {
                Row::new(what, *time, &baseline, *before).aiming_at(Target::TimesBaseline(2.0))
            }));
        }
        rows
    }
}
