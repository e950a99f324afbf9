//! A signed-in request for a page.

use axum::{
    extract::FromRequestParts,
    http::{StatusCode, request::Parts},
    response::{IntoResponse, Redirect, Response},
};
use holdfast_model::{
    access::{Action, Caller},
    paging::{Page, PageRequest},
};
use holdfast_server::Holdfast;
use jiff::Timestamp;

use super::{Location, Preferences, Result};
use crate::{shell, text::capitalized};

/// As an extractor, it sends strangers to the sign-in page.
pub struct Visit {
    pub holdfast: Holdfast,
    pub caller: Caller,
    pub location: Location,
    pub preferences: Preferences,
    pub now: Timestamp,
}

impl FromRequestParts<Holdfast> for Visit {
    type Rejection = Response;

    async fn from_request_parts(parts: &mut Parts, holdfast: &Holdfast) -> Result<Self, Response> {
        let (location, preferences) = (Location::of(&parts.uri), Preferences::read(&parts.headers, holdfast));
        match Caller::from_request_parts(parts, holdfast).await {
            Ok(caller) => {
                let preferences = preferences.overridden_by(holdfast.preferences(&caller));
                Ok(Self { holdfast: holdfast.clone(), caller, location, preferences, now: holdfast_server::now() })
            }
            Err(error) if error.status() == StatusCode::UNAUTHORIZED => {
                let next = Some(location.href()).filter(|next| next != "/").unwrap_or_default();
                Err(Redirect::to(&Location::at("/login").with("next", next).href()).into_response())
            }
            Err(error) => Err(shell::refused(&preferences, error.into())),
        }
    }
}

/// One page of a list, and where in the list it is.
pub struct Paged<T> {
    pub items: Vec<T>,
    pub position: Position,
}

#[derive(Clone, Copy)]
pub struct Position {
    /// The parameter that holds the page number.
    pub parameter: &'static str,
    /// Counted from 1.
    pub page: usize,
    pub size: usize,
    pub total: usize,
}

impl Position {
    fn asked(location: &Location, parameter: &'static str, size: usize) -> Self {
        Self { parameter, page: location.get(parameter).parse().unwrap_or(1).max(1), size, total: 0 }
    }

    /// A list can shrink under a page that is open.
    fn within(self, total: usize) -> Self {
        Self { total, page: self.page.min(total.div_ceil(self.size)).max(1), ..self }
    }

    pub fn skipped(&self) -> usize {
        (self.page - 1) * self.size
    }
}

impl Visit {
    /// Why the caller may not do this anywhere.
    pub fn obstacle(&self, action: Action) -> Option<String> {
        self.caller.reach(action).err().map(capitalized)
    }

    /// Why the caller may not do this to the application.
    pub fn obstacle_on(&self, action: Action, application_id: &str) -> Option<String> {
        self.holdfast.require_on_application(&self.caller, action, application_id).err().map(capitalized)
    }

    /// The page that the address asks for, from a service.
    pub fn paged<T>(&self, list: impl Fn(&PageRequest) -> Result<Page<T>, holdfast_server::Error>) -> Result<Paged<T>> {
        let asked = Position::asked(&self.location, "page", self.preferences.page_size);
        let fetch = |page| list(&PageRequest { page: Some(page), ..PageRequest::first(asked.size) });
        let found = fetch(asked.page)?;
        let position = asked.within(found.total);
        Ok(Paged {
            items: if position.page == asked.page { found.items } else { fetch(position.page)?.items },
            position,
        })
    }

    /// The page that the address asks for, from a list at hand.
    pub fn page_of<T>(&self, parameter: &'static str, all: Vec<T>) -> Paged<T> {
        let position = Position::asked(&self.location, parameter, self.preferences.page_size).within(all.len());
        Paged { items: all.into_iter().skip(position.skipped()).take(position.size).collect(), position }
    }
}
