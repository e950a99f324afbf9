//! Refreshes the page when the server announces a change, and polls while it cannot.

use std::{
    cell::{Cell, RefCell},
    rc::Rc,
};

use js_sys::Date;
use leptos::prelude::document;
use wasm_bindgen::JsCast;
use wasm_bindgen_futures::spawn_local;
use web_sys::{EventSource, MessageEvent};

use super::{
    clock,
    dom::{listen, set_attribute, set_text, sleep},
    forms::busy_form,
    refresh,
};
use crate::protocol::{LIVE_PATH, LiveSetup};

/// The average time between refreshes while changes keep coming.
const PACE_MS: i32 = 250;
/// How far a page may run ahead of that pace, so that a few changes in a row each show at once.
const LEAD_MS: f64 = 2000.0;

struct Connection {
    setup: LiveSetup,
    source: RefCell<Option<EventSource>>,
    is_outdated: Cell<bool>,
    is_refreshing: Cell<bool>,
    /// When the refreshes so far would have ended, had they kept the pace.
    paced_until: Cell<f64>,
}

pub fn start(setup: LiveSetup) {
    spawn_local(clock::keep_times_fresh(setup.now_second));
    let connection = Rc::new(Connection {
        setup,
        source: RefCell::new(None),
        is_outdated: false.into(),
        is_refreshing: false.into(),
        paced_until: Cell::default(),
    });
    connection.reconnect();
    spawn_local(connection.clone().poll());
    listen(&document(), "visibilitychange", move |_| connection.reconnect());
}

impl Connection {
    /// A hidden tab holds no stream, since browsers allow only six connections to a host.
    fn reconnect(self: &Rc<Self>) {
        let source = if document().hidden() { None } else { self.open() };
        if let Some(previous) = self.source.replace(source) {
            previous.close();
        }
    }

    fn open(self: &Rc<Self>) -> Option<EventSource> {
        let source = EventSource::new(LIVE_PATH).ok()?;
        // Either may follow a missed change, and a stream also ends with its session, which a refresh reveals.
        for (event, is_online) in [("open", true), ("error", false)] {
            let this = self.clone();
            listen(&source, event, move |_| {
                this.show_state(is_online);
                this.refresh();
            });
        }
        let this = self.clone();
        listen(&source, "message", move |event| {
            let topic = event.unchecked_ref::<MessageEvent>().data().as_string();
            if topic.is_some_and(|topic| this.setup.topics.contains(&topic)) {
                this.refresh();
            }
        });
        Some(source)
    }

    async fn poll(self: Rc<Self>) {
        loop {
            sleep(self.setup.poll_seconds as i32 * 1000).await;
            let state = self.source.borrow().as_ref().map(EventSource::ready_state);
            match state {
                // After an HTTP error the browser does not retry by itself.
                Some(EventSource::CLOSED) => self.reconnect(),
                // Also while online: time alone moves a chart on, and no topic announces that.
                Some(_) => self.refresh(),
                None => {}
            }
        }
    }

    /// At once. While changes keep coming, it slows to what people can read.
    fn refresh(self: &Rc<Self>) {
        self.is_outdated.set(true);
        if self.is_refreshing.replace(true) {
            return;
        }
        let this = self.clone();
        spawn_local(async move {
            while this.is_outdated.get() {
                // An action under way may be about to leave the page, or to delete what it shows.
                let is_free = busy_form().is_none();
                if is_free {
                    this.is_outdated.set(false);
                    refresh::now().await;
                }
                if !is_free || this.spend_lead() {
                    sleep(PACE_MS).await;
                }
            }
            this.is_refreshing.set(false);
        });
    }

    /// Counts one refresh, and returns whether the lead is used up.
    fn spend_lead(&self) -> bool {
        let now = Date::now();
        let paced_until = self.paced_until.get().clamp(now, now + LEAD_MS) + f64::from(PACE_MS);
        self.paced_until.set(paced_until);
        paced_until > now + LEAD_MS
    }

    fn show_state(&self, is_online: bool) {
        if let Some(root) = document().document_element() {
            set_attribute(&root, "data-live", Some(if is_online { "on" } else { "off" }));
        }
        let notice = format!("Live updates are offline. Checking every {} s.", self.setup.poll_seconds);
        set_text("#offline", if is_online { "" } else { &notice });
    }
}
