//! What a request must show before anything reads its body, and what a browser may do with the response.

use std::sync::Arc;
use std::time::Duration;

use axum::body::Body;
use axum::extract::{Request, State};
use axum::http::header::{AUTHORIZATION, CONNECTION, CONTENT_LENGTH, HOST, ORIGIN};
use axum::http::{HeaderValue, StatusCode};
use axum::middleware::Next;
use axum::response::Response;
use baton_api::{Code, Error, limits};
use baton_core::{Core, Source};
use futures::TryStreamExt;

use super::Problem;

/// How long the rest of a refused request is read for.
const LINGER: Duration = Duration::from_secs(10);
/// The window's policy, from `tauri.conf.json`, but for where calls go.
const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; font-src 'self'; \
    img-src 'self' data:; connect-src 'self'; base-uri 'none'; form-action 'none'; \
    frame-ancestors 'none'";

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
    let Some(key) = bearer(&request) else {
        let next_step = "Send `Authorization: Bearer KEY`; `baton agent add NAME` makes a key.";
        return Err(
            Error::new(Code::Unauthenticated, "The request has no bearer key.", next_step).into()
        );
    };
    let source = Source::BearerKey(key.to_owned());
    core.authenticate(&source)?;
    request.extensions_mut().insert(source);
    Ok(next.run(within_limit(request)?).await)
}

pub fn bearer(request: &Request) -> Option<&str> {
    let (scheme, token) = request.headers().get(AUTHORIZATION)?.to_str().ok()?.split_once(' ')?;
    scheme.eq_ignore_ascii_case("bearer").then(|| token.trim())
}

/// Refuses a request that says it is too large.
pub fn within_limit(request: Request) -> Result<Request, Error> {
    let length = request.headers().get(CONTENT_LENGTH);
    let length = length.and_then(|length| length.to_str().ok()?.parse().ok());
    if let Err(error) = limits::REQUEST.check(length.unwrap_or(0)) {
        discard(request.into_body());
        return Err(error);
    }
    Ok(request)
}

/// Tells a browser to run only our own files, and to let no other page frame, embed or keep a response.
pub async fn confine(mut response: Response) -> Response {
    for (name, value) in [
        ("content-security-policy", POLICY),
        ("cross-origin-opener-policy", "same-origin"),
        ("cross-origin-resource-policy", "same-origin"),
        ("referrer-policy", "same-origin"),
        ("x-content-type-options", "nosniff"),
        ("cache-control", "no-store"),
    ] {
        response.headers_mut().insert(name, HeaderValue::from_static(value));
    }
    // A guard leaves the body unread, so the connection ends, and a client that kept it would fail its next request.
    if matches!(response.status(), StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN) {
        response.headers_mut().insert(CONNECTION, HeaderValue::from_static("close"));
    }
    response
}

/// Many clients send all before they read. Closing on them would give a broken pipe in place of the refusal.
fn discard(body: Body) {
    let to_the_end = body.into_data_stream().try_for_each(|_| async { Ok(()) });
    tokio::spawn(tokio::time::timeout(LINGER, to_the_end));
}
