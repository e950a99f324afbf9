//! Tells open pages and programs that something has changed, without saying what.

use std::{collections::BTreeSet, sync::Arc, time::Duration};

use futures::{Stream, StreamExt, stream};
use holdfast_model::access::{Action, Caller};
use tokio::sync::Semaphore;

use crate::{
    Credential, Holdfast, Result,
    http::Misuse,
    inbox::{Fanout, Inbox},
};

/// Sessions, tokens and roles also end by the clock.
const RECHECK: Duration = Duration::from_millis(500);

/// What a live page can ask to be told about.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum Topic {
    Applications,
    History,
    Plans,
    Violations,
    Notifications,
    Webhooks,
    Summaries,
    Trilio,
    Operators,
    Access,
    Audit,
    System,
}

impl Topic {
    /// What a reader must be allowed, to be told of it.
    fn action(self) -> Option<Action> {
        match self {
            Self::Applications | Self::History => Some(Action::ViewApplications),
            Self::Summaries => Some(Action::ViewApplications),
            Self::Webhooks => Some(Action::ViewSettings),
            Self::Notifications => None,
            Self::Plans => Some(Action::ViewPlans),
            Self::Violations => Some(Action::ViewViolations),
            Self::Trilio => Some(Action::ViewTrilio),
            Self::Operators => Some(Action::ViewOperators),
            Self::Audit => Some(Action::ViewAudit),
            Self::Access | Self::System => None,
        }
    }
}

/// Decides which of the readers that are limited to namespaces are told.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Subject {
    Anything,
    Application(Arc<str>),
    Namespace(String),
    Plan(String),
    /// The inbox of the user with this ID.
    Inbox(String),
    /// The notifications after the one with this ID.
    NotificationsAfter(u64),
}

/// Each holds a connection and looks at its credential twice a second.
pub const MAX_STREAMS: usize = 1000;
static STREAMS: Semaphore = Semaphore::const_new(MAX_STREAMS);

pub fn open_streams() -> usize {
    MAX_STREAMS - STREAMS.available_permits()
}

#[derive(Default)]
pub struct Topics(Fanout<(Topic, Subject)>);

impl Topics {
    pub fn subscribe(&self) -> Arc<Inbox<(Topic, Subject)>> {
        self.0.subscribe()
    }

    pub fn send(&self, topic: Topic) {
        self.send_about(topic, [Subject::Anything]);
    }

    pub fn send_about(&self, topic: Topic, subjects: impl IntoIterator<Item = Subject>) {
        self.0.send_all(&Vec::from_iter(subjects.into_iter().map(|subject| (topic, subject))));
    }
}

impl Holdfast {
    /// Ends with the credential. A reader that falls behind gets each topic once, and one whose rights change gets
    /// `System`.
    pub fn changes(&self, credential: Credential) -> Result<impl Stream<Item = Topic> + Send + use<>> {
        let place = STREAMS.try_acquire().map_err(|_| Misuse::TooManyStreams)?;
        let rights = self.identify(&credential).map(|caller| caller.rights);
        let reader = (self.clone(), self.topics.0.subscribe(), credential, rights, place);
        let batches = stream::unfold(reader, |(holdfast, inbox, credential, before, place)| async move {
            let news = tokio::time::timeout(RECHECK, inbox.take()).await.unwrap_or_default();
            let caller = holdfast.identify(&credential)?;
            let mut topics = BTreeSet::from_iter((before.as_ref() != Some(&caller.rights)).then_some(Topic::System));
            for (topic, subject) in news {
                if !topics.contains(&topic) && holdfast.concerns(&caller, topic, &subject) {
                    topics.insert(topic);
                }
            }
            Some((stream::iter(topics), (holdfast, inbox, credential, Some(caller.rights), place)))
        });
        Ok(batches.flatten().take_until(self.until_closing()))
    }

    fn concerns(&self, caller: &Caller, topic: Topic, subject: &Subject) -> bool {
        let reach = topic.action().map(|action| caller.rights.reach(action)).filter(|reach| !reach.is_everywhere());
        match (subject, reach) {
            (Subject::Inbox(user_id), _) => *user_id == caller.user_id,
            (Subject::NotificationsAfter(id), _) => self.has_news(caller, *id),
            (_, None) => true,
            (Subject::Anything, Some(reach)) => !reach.is_nowhere(),
            (Subject::Application(id), Some(reach)) => reach.covers(self.namespaces_of_application(id)),
            (Subject::Namespace(namespace), Some(reach)) => reach.includes(namespace),
            (Subject::Plan(id), Some(reach)) => reach.touches(self.namespaces_of_journal(id)),
        }
    }
}
