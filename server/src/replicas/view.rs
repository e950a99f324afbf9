//! A follower's copy of what the leader has stored. It is read only when no leader answers.

use std::time::Duration;

use tokio::{sync::Mutex, time::Instant};

use crate::{Holdfast, Result, history};

const READING: &str = "Reading the shared storage";
const FRESH_FOR: Duration = Duration::from_secs(5);
/// A page waits this long for the storage, and then shows the older copy.
const PATIENCE: Duration = Duration::from_secs(3);

#[derive(Default)]
pub struct View(Mutex<State>);

#[derive(Default)]
enum State {
    #[default]
    Unread,
    Read(Instant),
    /// The replica leads, so its memory is ahead of the storage.
    Finished,
}

async fn reload(holdfast: &Holdfast) -> Result<()> {
    tokio::try_join!(holdfast.ledger.reload(&holdfast.blobs), holdfast.notifications.reload()).map(drop)
}

impl View {
    /// Reads the storage a last time, as a start would.
    pub async fn finish(&self, holdfast: &Holdfast) -> Result<()> {
        let mut state = self.0.lock().await;
        reload(holdfast).await?;
        history::begin_again(holdfast);
        holdfast.notices.clear(READING);
        *state = State::Finished;
        Ok(())
    }
}

pub async fn refresh(holdfast: &Holdfast) {
    let (done, waiting) = tokio::sync::oneshot::channel::<()>();
    let own = holdfast.clone();
    holdfast.spawn(async move {
        let holdfast = own;
        let Some(replica) = &holdfast.replica else { return };
        let mut state = replica.view.0.lock().await;
        let is_due = match *state {
            State::Unread => true,
            State::Read(at) => at.elapsed() > FRESH_FOR,
            State::Finished => false,
        };
        if is_due {
            holdfast.notices.track(READING, tokio::try_join!(reload(&holdfast), history::read_stored(&holdfast)));
            *state = State::Read(Instant::now());
        }
        drop(done);
    });
    drop(tokio::time::timeout(PATIENCE, waiting).await);
}
