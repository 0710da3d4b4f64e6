//! The HTTP server on loopback: MCP over HTTP, REST, A2A and the web interface.
//!
//! Other users and web pages can reach a loopback port. So every route checks `Host` and `Origin`, and every route that
//! touches the store needs a bearer key or a browser session.

pub mod browser;
mod guard;
mod openapi;
mod problem;
mod rest;

use std::net::{Ipv4Addr, SocketAddr, TcpListener};
use std::sync::Arc;

use axum::body::{Body, Bytes, to_bytes};
use axum::extract::OriginalUri;
use axum::http::Method;
use axum::middleware::{from_fn_with_state, map_response};
use axum::routing::{get, post};
use axum::serve::ListenerExt;
use axum::{Json, Router};
use baton_api::{Error, Home, Result, limits, parse_json};
use baton_core::{Core, Request, Source};
use jiff::Timestamp;
use serde_json::Value;
use serde_json::value::RawValue;

use self::browser::Tokens;
pub use self::problem::Problem;
use crate::{a2a, mcp};

/// Listens on `port` or, if that is in use, on any free port. Also returns warnings for `baton status`.
pub fn bind(port: u16) -> (Option<TcpListener>, Vec<String>) {
    match TcpListener::bind((Ipv4Addr::LOCALHOST, port)) {
        Ok(listener) => (Some(listener), Vec::new()),
        Err(error) => {
            let warning = format!(
                "Port {port} is not available ({error}). Free it, or set `port` in config.toml."
            );
            tracing::warn!(warning);
            (TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).ok(), vec![warning])
        }
    }
}

pub async fn serve(listener: TcpListener, core: Arc<Core>, home: Home, tokens: Tokens) {
    let serve = async {
        let port = listener.local_addr()?.port();
        listener.set_nonblocking(true)?;
        // Set `TCP_NODELAY`. Without it, a reply written in two parts waits 40 ms for an acknowledgement.
        let listener = tokio::net::TcpListener::from_std(listener)?
            .tap_io(|stream| drop(stream.set_nodelay(true)));
        let routes = routes(core, home, tokens, port);
        axum::serve(listener, routes.into_make_service_with_connect_info::<SocketAddr>()).await
    };
    if let Err(error) = serve.await {
        tracing::error!(%error, "the HTTP listener ended");
    }
}

fn routes(core: Arc<Core>, home: Home, tokens: Tokens, port: u16) -> Router {
    let screens = |method: Method, OriginalUri(uri)| async move {
        let is_read = matches!(method, Method::GET | Method::HEAD);
        is_read.then(|| browser::screens::file(uri.path())).flatten().ok_or_else(|| {
            Problem(Error::not_found(
                format!("There is no route {:.200}.", uri.path()),
                "Operations are at POST /v1/NAME, and `baton ui` opens the screens.",
            ))
        })
    };
    rest::routes()
        .route("/mcp", mcp::route(core.clone()))
        .route(a2a::PATH, post(a2a::handle))
        // Set the "wrong method" handler here, inside the key check, so that a caller without a key learns nothing
        // about these routes. It is set again below for the others.
        .method_not_allowed_fallback(problem::wrong_method)
        .route_layer(from_fn_with_state(core.clone(), guard::require_key))
        .route(a2a::CARD_PATH, get(async move || Json(a2a::card(port))))
        .merge(browser::routes(core.clone(), home, tokens, port))
        .method_not_allowed_fallback(problem::wrong_method)
        .fallback(screens)
        .layer(from_fn_with_state(port, guard::require_loopback))
        .layer(map_response(guard::add_security_headers))
        .with_state(core)
}

/// Reads a request's body, enforcing the size limit even if no `Content-Length` was given.
pub async fn read_body(body: Body) -> Result<Bytes> {
    to_bytes(body, limits::REQUEST.bytes).await.map_err(|_| limits::REQUEST.exceeded(None))
}

/// Reads a request's body as validated JSON text, without parsing it into a tree.
pub async fn read_json(body: Body) -> Result<baton_api::Json> {
    let body = read_body(body).await?;
    off_thread(move || baton_api::Json::read(&body)).await
}

/// Parses a request's body as JSON, on a worker thread.
pub async fn parse_body(body: Bytes) -> Result<Value> {
    off_thread(move || parse_json(&body)).await
}

/// Runs `work` on a worker thread. One thread serves every HTTP client, so it must not block or process large bodies
/// itself.
pub async fn off_thread<T: Send + 'static>(
    work: impl FnOnce() -> Result<T> + Send + 'static,
) -> Result<T> {
    tokio::task::spawn_blocking(work).await.map_err(Error::internal)?
}

/// Runs an operation on a worker thread.
pub async fn call(
    core: Arc<Core>,
    source: Source,
    id: Option<String>,
    operation: &'static str,
    input: impl Into<baton_api::Json> + Send + 'static,
) -> Result<Box<RawValue>> {
    let call = move || {
        core.call(Request {
            source: &source,
            id,
            operation,
            input: input.into(),
            now: Timestamp::now(),
        })
    };
    off_thread(call).await
}
