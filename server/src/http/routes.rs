//! The table of operations, from which both the router and the description are made.

use std::sync::{Arc, OnceLock};

use aide::{
    OperationInput, OperationOutput,
    generate::GenContext,
    openapi::{Operation, ReferenceOr},
    operation::OperationHandler,
};
use axum::{
    Router,
    extract::{OriginalUri, Request},
    handler::Handler,
    middleware::{self, Next},
    response::Response,
    routing::{MethodRouter, delete, get, patch, post, put},
};
use holdfast_model::access::{Action, Caller};
use http::Method;

use super::{Misuse, description, strict::Accepts};
use crate::{Error, Holdfast, Result};

/// What an operation needs before its input is looked at. The service then checks the namespaces concerned.
#[derive(Clone, Copy)]
pub enum Permission {
    SignedIn,
    /// In at least one namespace.
    To(Action),
    /// Which of the two it takes depends on the object.
    Either(Action, Action),
}

impl From<Action> for Permission {
    fn from(action: Action) -> Self {
        Self::To(action)
    }
}

/// One operation, apart from its handler.
pub struct Route {
    pub topic: &'static str,
    pub method: Method,
    pub path: &'static str,
    pub permission: Permission,
    pub summary: &'static str,
    /// Adds the handler's inputs and outputs. Schemas take memory, so it runs only when they are asked for.
    pub describe: fn(&mut GenContext, &mut Operation),
    accepts: OnceLock<Accepts>,
}

pub struct Routes {
    topic: &'static str,
    entries: Vec<(Route, MethodRouter<Holdfast>)>,
}

macro_rules! verbs {
    ($($verb:ident $method:ident),*) => {$(
        pub fn $verb<H, I, O, T>(
            self,
            path: &'static str,
            permission: impl Into<Permission>,
            summary: &'static str,
            handler: H,
        ) -> Self
        where
            H: Handler<T, Holdfast> + OperationHandler<I, O>,
            I: OperationInput,
            O: OperationOutput,
            T: 'static,
        {
            let (topic, method, permission) = (self.topic, Method::$method, permission.into());
            let (describe, accepts) = (describe::<I, O>, OnceLock::new());
            self.with(Route { topic, method, path, permission, summary, describe, accepts }, $verb(handler))
        }
    )*};
}

impl Routes {
    /// `topic` is their heading in the description.
    pub fn about(topic: &'static str) -> Self {
        Self { topic, entries: Vec::new() }
    }

    verbs!(get GET, post POST, put PUT, patch PATCH, delete DELETE);

    fn with(mut self, route: Route, handler: MethodRouter<Holdfast>) -> Self {
        self.entries.push((route, handler));
        self
    }

    pub fn and(mut self, other: Self) -> Self {
        self.entries.extend(other.entries);
        self
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = &Route> {
        self.entries.iter().map(|(route, _)| route)
    }

    pub(super) fn into_router(self, holdfast: &Holdfast) -> Router<Holdfast> {
        let guarded = self.entries.into_iter().fold(Router::new(), |router, (route, handler)| {
            let (path, route) = (route.path, Arc::new(route));
            let guard = move |caller: Caller, request: Request, next: Next| admit(route.clone(), caller, request, next);
            router.route(path, handler.route_layer(middleware::from_fn_with_state(holdfast.clone(), guard)))
        });
        guarded
            .method_not_allowed_fallback(async |_: Caller, method: Method| Error::from(Misuse::Method(method)))
            .fallback(async |_: Caller, OriginalUri(uri): OriginalUri| Error::not_found("route", uri.path()))
    }
}

fn describe<I: OperationInput, O: OperationOutput>(context: &mut GenContext, operation: &mut Operation) {
    I::operation_input(context, operation);
    for (status, response) in O::inferred_responses(context, operation) {
        let responses = &mut operation.responses.get_or_insert_default().responses;
        responses.extend(status.map(|status| (status, ReferenceOr::Item(response))));
    }
}

async fn admit(route: Arc<Route>, caller: Caller, request: Request, next: Next) -> Result<Response> {
    match route.permission {
        Permission::SignedIn => {}
        Permission::Either(_, other) if caller.reach(other).is_ok() => {}
        Permission::To(action) | Permission::Either(action, _) => _ = caller.reach(action)?,
    }
    let accepts = route.accepts.get_or_init(|| Accepts::of(&description::alone(&route)));
    let mut request = accepts.check(request).await?;
    request.extensions_mut().insert(caller);
    Ok(next.run(request).await)
}
