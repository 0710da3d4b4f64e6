//! REST, generated from the table of operations: `POST /v1/NAME` for every operation, and the routes that an operation
//! declares in addition.

use std::sync::Arc;

use axum::Router;
use axum::body::Bytes;
use axum::extract::{Extension, FromRequestParts, Query, RawPathParams, Request, State};
use axum::http::StatusCode;
use axum::http::header::CONTENT_TYPE;
use axum::response::{IntoResponse, Response};
use axum::routing::{MethodFilter, get, on};
use baton_api::json::{Json, Node};
use baton_api::{Error, Method, Route, Spec};
use baton_core::{Core, Source};

use super::{Problem, openapi};

pub fn routes() -> Router<Arc<Core>> {
    let mut router =
        Router::new().route(openapi::PATH, get(async || axum::Json(openapi::document())));
    for spec in baton_api::operations() {
        for (path, route) in routes_of(spec) {
            let method = match route.method {
                Method::Get => MethodFilter::GET,
                Method::Put => MethodFilter::PUT,
                Method::Post => MethodFilter::POST,
                Method::Delete => MethodFilter::DELETE,
            };
            let handler = move |State(core), Extension(source), request| {
                handle(core, source, spec, route, request)
            };
            router = router.route(&path, on(method, handler));
        }
    }
    router
}

/// An operation's REST routes, each with its full path.
pub fn routes_of(spec: &Spec) -> impl Iterator<Item = (String, Route)> {
    let by_name = (format!("/v1/{}", spec.name), Route::new(Method::Post, ""));
    [by_name].into_iter().chain(spec.routes.iter().map(|route| (route.path.to_owned(), *route)))
}

async fn handle(
    core: Arc<Core>,
    source: Source,
    spec: &'static Spec,
    route: Route,
    request: Request,
) -> Result<Response, Problem> {
    let id = request
        .headers()
        .get("idempotency-key")
        .map(|id| String::from_utf8_lossy(id.as_bytes()).into_owned());
    let (in_url, body) = read(request).await?;
    let (id, input) = super::off_thread(move || {
        let input = arguments(route, &in_url, &body)?;
        // Combine the idempotency key with the arguments. The same key with different arguments is not a retry, and
        // replaying the first answer would acknowledge a write that was never made.
        let id = id.map(|id| blake3::hash(format!("{id}\n{}", input.get()).as_bytes()).to_string());
        Ok((id, input))
    })
    .await?;
    let output = super::call(core, source, id, spec.name, input).await?;
    let status = StatusCode::from_u16(route.status).map_err(Error::internal)?;
    Ok((status, [(CONTENT_TYPE, "application/json")], String::from(Box::<str>::from(output)))
        .into_response())
}

/// Splits a request into the arguments in its URL (query first, then path) and its body.
async fn read(request: Request) -> Result<(Vec<(String, String)>, Bytes), Error> {
    let unreadable = |cause: String| {
        Error::invalid(format!("{cause}."), "Percent-encode the path and the query as UTF-8.")
    };
    let (mut parts, body) = request.into_parts();
    let path = RawPathParams::from_request_parts(&mut parts, &())
        .await
        .map_err(|error| unreadable(error.body_text()))?;
    let Query(mut in_url) = Query::<Vec<(String, String)>>::try_from_uri(&parts.uri)
        .map_err(|error| unreadable(error.body_text()))?;
    in_url.extend(path.iter().map(|(name, text)| (name.to_owned(), text.to_owned())));
    Ok((in_url, super::read_body(body).await?))
}

/// Merges the arguments in a request's body with those in its URL.
fn arguments(route: Route, in_url: &[(String, String)], body: &[u8]) -> Result<Json, Error> {
    let is_blank = route.body.is_none() && body.trim_ascii().is_empty();
    let body = Json::read(if is_blank { b"{}" } else { body })?;
    let mut fields = match route.body {
        Some(name) => vec![(name.to_owned(), &*body)],
        None if body.is_object() => Node::fields(&body)?,
        None => {
            return Err(Error::invalid("The body is not a JSON object.", "Name each argument."));
        }
    };
    let texts: Vec<_> = in_url.iter().map(|(_, text)| Json::of(text)).collect::<Result<_, _>>()?;
    // The URL's arguments go last, so they override any of the same name in the body.
    fields.extend(in_url.iter().zip(&texts).map(|((name, _), text)| (name.clone(), &**text)));
    Json::object(fields)
}
