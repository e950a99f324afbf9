//! Time to `/readyz`, against only downloading what Holdfast has to read.

use std::time::Duration;

use anyhow::Result;
use kube::Client;

use super::{
    api_server::{self, ALL_FOUR_KINDS},
    report::{Row, Target},
    timing::{median, time},
};
use crate::Holdfast;

const RESTARTS: usize = 5;
const BASELINE: &str = "raw list, four kinds at once";

pub async fn measure(holdfast: &mut Holdfast, client: &Client, first_start: Duration) -> Result<Vec<Row>> {
    let (mut lists, mut restarts) = (Vec::new(), Vec::new());
    for _ in 0..RESTARTS {
        holdfast.stop().await;
        lists.push(time(api_server::raw_list(client, &ALL_FOUR_KINDS)).await?);
        restarts.push(time(holdfast.start()).await?);
    }
    let list = median(lists)?;
    Ok(vec![
        Row::new("first start, installing CRDs", first_start, BASELINE, list),
        Row::new("restart to /readyz", median(restarts)?, BASELINE, list).aiming_at(Target::TimesBaseline(2.0)),
    ])
}
