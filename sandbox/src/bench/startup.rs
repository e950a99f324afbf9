//! Time to `/readyz`, against only downloading what Holdfast has to read.

use anyhow::Result;
use kube::Client;

use super::{
    api_server,
    report::{Row, Target},
    timing::{median, time},
};
use crate::Holdfast;

const RESTARTS: usize = 9;

pub async fn measure(holdfast: &mut Holdfast, client: &Client, collections: &[&str]) -> Result<Row> {
    let (mut lists, mut restarts) = (Vec::new(), Vec::new());
    for _ in 0..RESTARTS {
        holdfast.stop().await;
        // A collection costs more than the list. Left alone, it falls in step with this loop and hits one side only.
        api_server::collect_garbage(client).await?;
        lists.push(time(api_server::raw_list(client, collections)).await?);
        api_server::collect_garbage(client).await?;
        restarts.push(time(holdfast.start()).await?);
    }
    let row = Row::new("restart to /readyz", median(restarts)?, "raw list of the same objects", median(lists)?);
    Ok(row.aiming_at(Target::TimesBaseline(2.0)))
}
