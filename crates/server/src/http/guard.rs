//! HTTP middleware: the checks that a request must pass before its body is read, and the security headers of responses.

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

/// How long to keep reading, and discarding, the body of a refused request.
const LINGER: Duration = Duration::from_secs(10);
/// The content security policy. It matches the desktop window's in `tauri.conf.json`, except for `connect-src`.
const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; font-src 'self'; \
    img-src 'self' data:; connect-src 'self'; base-uri 'none'; form-action 'none'; \
    frame-ancestors 'none'";

/// Checks the `Origin` and `Host` headers, to refuse cross-site requests and DNS rebinding.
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

/// Refuses a request without a valid bearer key. Otherwise, attaches the caller's [`Source`] to the request for the
/// handler.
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

/// Refuses a request whose `Content-Length` is over the limit.
pub fn within_limit(request: Request) -> Result<Request, Error> {
    let length = request.headers().get(CONTENT_LENGTH);
    let length = length.and_then(|length| length.to_str().ok()?.parse().ok());
    if let Err(error) = limits::REQUEST.check(length.unwrap_or(0)) {
        discard(request.into_body());
        return Err(error);
    }
    Ok(request)
}

/// Adds headers that tell a browser to run only Baton's own scripts, and never to frame, embed or cache the response.
pub async fn add_security_headers(mut response: Response) -> Response {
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
    // A refused request's body is unread, so the connection will close. Say so, or a client would reuse it and fail.
    if matches!(response.status(), StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN) {
        response.headers_mut().insert(CONNECTION, HeaderValue::from_static("close"));
    }
    response
}

/// Reads and discards a refused request's body. Many clients send everything before they read, and would otherwise see
/// a broken pipe instead of the error.
fn discard(body: Body) {
    let to_the_end = body.into_data_stream().try_for_each(|_| async { Ok(()) });
    tokio::spawn(tokio::time::timeout(LINGER, to_the_end));
}
