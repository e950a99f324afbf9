//! Reading, patching and deleting, which work alike for plans, users, groups, roles and categories.

use axum::extract::State;
use holdfast_model::{access::Caller, names::fingerprint};
use serde::{Serialize, de::DeserializeOwned};

use crate::{
    Error, Holdfast, Result,
    http::{By, Created, IfMatch, Json, NoContent, Patch, Path, Tagged},
};

const MAX_ATTEMPTS: usize = 20;

/// One of a kind, for one caller.
#[derive(Clone, Copy)]
pub struct At<'a> {
    pub holdfast: &'a Holdfast,
    pub caller: &'a Caller,
    pub id: &'a str,
}

pub trait Record: Sized {
    /// The part that can be edited.
    type Terms: Serialize + DeserializeOwned;

    fn read(at: At) -> Result<Self>;
    fn write(at: At, revision: &str, terms: Self::Terms) -> impl Future<Output = Result<()>> + Send;
    fn delete(at: At) -> impl Future<Output = Result<()>> + Send;
    fn terms(&self) -> &Self::Terms;

    fn revision(&self) -> String {
        fingerprint(self.terms())
    }
}

pub type Current<R> = Result<Tagged<Json<R>>>;
pub type New<R> = Result<Tagged<Created<R>>>;

pub fn current<R: Record>(holdfast: &Holdfast, caller: &Caller, id: &str) -> Current<R> {
    R::read(At { holdfast, caller, id }).map(|record| Tagged { revision: record.revision(), reply: Json(record) })
}

pub fn created<R: Record>(holdfast: &Holdfast, caller: &Caller, id: &str) -> New<R> {
    current(holdfast, caller, id).map(|Tagged { revision, reply }| Tagged { revision, reply: Created(reply.0) })
}

pub async fn read<R: Record>(State(holdfast): State<Holdfast>, By(caller): By, Path(id): Path<String>) -> Current<R> {
    current(&holdfast, &caller, &id)
}

/// A patch that loses a race is applied to what the winner wrote, unless `If-Match` forbids that.
pub async fn edit<R: Record>(
    State(holdfast): State<Holdfast>,
    By(caller): By,
    Path(id): Path<String>,
    seen: IfMatch,
    patch: Patch<R::Terms>,
) -> Current<R> {
    let at = At { holdfast: &holdfast, caller: &caller, id: &id };
    for _ in 0..MAX_ATTEMPTS {
        let before = R::read(at)?;
        let (revision, terms) = (before.revision(), patch.apply(before.terms())?);
        seen.check(&revision)?;
        match R::write(at, &revision, terms).await {
            Err(Error::Outdated) => {}
            written => return written.and_then(|()| current(&holdfast, &caller, &id)),
        }
    }
    Err(Error::Outdated)
}

pub async fn delete<R: Record>(
    State(holdfast): State<Holdfast>,
    By(caller): By,
    Path(id): Path<String>,
    seen: IfMatch,
) -> Result<NoContent> {
    let at = At { holdfast: &holdfast, caller: &caller, id: &id };
    seen.check(&R::read(at)?.revision())?;
    R::delete(at).await.map(|()| NoContent)
}
