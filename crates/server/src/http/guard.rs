//! What a request must show before anything reads its body.

use std::sync::Arc;

use axum::extract::{Request, State};
use axum::http::HeaderValue;
use axum::http::header::{AUTHORIZATION, CONTENT_LENGTH, HOST, ORIGIN};
use axum::middleware::Next;
use axum::response::Response;
use baton_api::{Code, Error, limits};
use baton_core::{Core, Source};

use super::Problem;

/// Refuses a page from another site, and a name that was pointed at this address.
pub async fn require_loopback(
    State(port): State<u16>,
    request: Request,
    next: Next,
) -> Result<Response, Problem> {
    let is_ours = |value: &HeaderValue, scheme: &str| {
        let names = ["127.0.0.1", "localhost"].map(|host| format!("{scheme}{host}:{port}"));
        names.iter().any(|name| name.as_bytes().eq_ignore_ascii_case(value.as_bytes()))
    };
    let headers = request.headers();
    if !headers.get(HOST).is_some_and(|host| is_ours(host, "")) {
        return Err(Error::denied(
            "The Host header is not this daemon's.",
            format!("Use http://127.0.0.1:{port}."),
        )
        .into());
    }
    if !headers.get_all(ORIGIN).iter().all(|origin| is_ours(origin, "http://")) {
        return Err(Error::denied(
            "The Origin header names another site.",
            "Call Baton from a program, not a web page.",
        )
        .into());
    }
    Ok(next.run(request).await)
}

/// Refuses a stranger, and gives the routes behind it the caller's [`Source`].
pub async fn require_key(
    State(core): State<Arc<Core>>,
    mut request: Request,
    next: Next,
) -> Result<Response, Problem> {
    let headers = request.headers();
    let header = |name| headers.get(name).and_then(|value| value.to_str().ok());
    let bearer = header(AUTHORIZATION).and_then(|value| value.split_once(' '));
    let Some((_, key)) = bearer.filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer")) else {
        let next_step = "Send `Authorization: Bearer KEY`; `baton agent add NAME` makes a key.";
        return Err(
            Error::new(Code::Unauthenticated, "The request has no bearer key.", next_step).into()
        );
    };
    let source = Source::BearerKey(key.trim().to_owned());
    core.authenticate(&source)?;
    if let Some(length) = header(CONTENT_LENGTH).and_then(|length| length.parse().ok()) {
        limits::REQUEST.check(length)?;
    }
    request.extensions_mut().insert(source);
    Ok(next.run(request).await)
}
