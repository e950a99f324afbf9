//! Starts a chronicle, from whatever is left of an earlier one. A generation's number is never given twice.

use std::sync::Arc;

use holdfast_model::history::{Chronicle, Extent, Segment, Snapshot};

use super::archive::Packed;
use crate::{Error, Holdfast, Result, now};

/// Also says whether it is as stored.
pub async fn load(holdfast: &Holdfast, id: &Arc<str>) -> Result<(Chronicle, bool)> {
    let archive = &holdfast.history.archive;
    let listed = holdfast.exporter.applications.get(id).filter(|resource| !resource.spec.change_log.is_empty());
    let mut chronicle = Chronicle { id: id.clone(), ..Chronicle::default() };
    match archive.chronicle(id).await {
        Ok(Some(stored)) => return Ok((stored, true)),
        Ok(None) if listed.is_none() => return Ok((chronicle, false)),
        Ok(None) => {
            tracing::warn!(%id, "the application's chronicle is missing, so its latest cycles are lost");
            let cause = "the storage lacks history that the resources list; if it has moved, restore a backup into it";
            holdfast.notices.track("Missing history", Err::<(), _>(cause));
        }
        Err(error @ Error::Damaged { .. }) => {
            archive.set_aside(id).await?;
            holdfast.notices.track(&format!("History of {id}"), Err::<(), _>(format!("{error}; it was set aside")));
        }
        Err(error) => return Err(error),
    }
    for first_generation in archive.segments(id).await? {
        let Ok(cycles) = archive.segment(id, first_generation).await else { continue };
        chronicle.generation = cycles.last().map_or(chronicle.generation, |last| last.generation);
        chronicle.segments.push(Segment { first_generation, extent: Extent::of(&cycles) });
    }
    let Some(spec) = listed.as_ref().map(|resource| &resource.spec) else { return Ok((chronicle, false)) };
    chronicle.generation = spec.change_log.iter().map(|entry| entry.generation).fold(chronicle.generation, i64::max);
    for entry in &spec.snapshots {
        let Ok(state) = archive.state(id, entry.path.rsplit('/').next().unwrap_or_default()).await else { continue };
        let cycle = spec.change_log.iter().find(|cycle| cycle.generation == entry.generation);
        chronicle.snapshots.push(Snapshot {
            generation: entry.generation,
            taken_at: cycle.map_or_else(now, |cycle| cycle.detected_at),
            class: entry.class,
            severity: entry.severity,
            stored: Packed::new(&state)?.stored,
            healthy: false,
            // Which ones were pinned is lost, so none is let go until someone unpins it.
            pinned: true,
        });
    }
    Ok((chronicle, false))
}
