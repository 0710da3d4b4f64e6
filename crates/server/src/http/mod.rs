//! The loopback listener: MCP over HTTP, REST, A2A and the screens.
//!
//! Local is not private: other users and web pages can reach a loopback port. So every route checks `Host` and `Origin`,
//! and all that reach the store need a bearer key or a browser's session.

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

use self::browser::Passes;
pub use self::problem::Problem;
use crate::{a2a, mcp};

/// A taken port does not stop the daemon: it listens elsewhere, and says so.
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

pub async fn serve(listener: TcpListener, core: Arc<Core>, home: Home, passes: Passes) {
    let serve = async {
        let port = listener.local_addr()?.port();
        listener.set_nonblocking(true)?;
        // Without this, a reply in two parts waits 40 ms for an acknowledgement.
        let listener = tokio::net::TcpListener::from_std(listener)?
            .tap_io(|stream| drop(stream.set_nodelay(true)));
        let routes = routes(core, home, passes, port);
        axum::serve(listener, routes.into_make_service_with_connect_info::<SocketAddr>()).await
    };
    if let Err(error) = serve.await {
        tracing::error!(%error, "the HTTP listener ended");
    }
}

fn routes(core: Arc<Core>, home: Home, passes: Passes, port: u16) -> Router {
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
        // Once before the key check, so that these routes tell a stranger nothing, and once for the rest.
        .method_not_allowed_fallback(problem::wrong_method)
        .route_layer(from_fn_with_state(core.clone(), guard::require_key))
        .route(a2a::CARD_PATH, get(async move || Json(a2a::card(port))))
        .merge(browser::routes(core.clone(), home, passes, port))
        .method_not_allowed_fallback(problem::wrong_method)
        .fallback(screens)
        .layer(from_fn_with_state(port, guard::require_loopback))
        .layer(map_response(guard::confine))
        .with_state(core)
}

/// A body that gives no length is held to the limit as it is read.
pub async fn read_body(body: Body) -> Result<Bytes> {
    to_bytes(body, limits::REQUEST.bytes).await.map_err(|_| limits::REQUEST.exceeded(None))
}

/// The body as JSON text.
pub async fn read_json(body: Body) -> Result<baton_api::Json> {
    let body = read_body(body).await?;
    off_thread(move || baton_api::Json::read(&body)).await
}

/// The body, parsed.
pub async fn parse_body(body: Bytes) -> Result<Value> {
    off_thread(move || parse_json(&body)).await
}

/// One thread serves every client, so whatever blocks, or grows with the size of a body, is done on another.
pub async fn off_thread<T: Send + 'static>(
    work: impl FnOnce() -> Result<T> + Send + 'static,
) -> Result<T> {
    tokio::task::spawn_blocking(work).await.map_err(Error::internal)?
}

/// Runs an operation off the listener's thread.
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
