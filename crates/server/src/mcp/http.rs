//! MCP over Streamable HTTP.

use std::sync::Arc;

use axum::Json;
use axum::body::Body;
use axum::extract::Request;
use axum::response::{IntoResponse, Response};
use axum::routing::{MethodRouter, post};
use baton_api::{limits, screen_json};
use baton_core::Core;
use rmcp::transport::streamable_http_server::session::never::NeverSessionManager;
use rmcp::transport::{StreamableHttpServerConfig, StreamableHttpService};

use super::refusal::refusal;
use super::{Backend, Server, ToolSet};
use crate::http::{Problem, read_body};

type Service = StreamableHttpService<Server, NeverSessionManager>;

/// Identity comes from each request's key, so there is no session to keep, to listen to or to delete.
pub fn route(core: Arc<Core>) -> MethodRouter<Arc<Core>> {
    let config = StreamableHttpServerConfig::default()
        .with_legacy_session_mode(false)
        .with_json_response(true)
        .with_max_request_body_bytes(limits::REQUEST.bytes);
    let server = Server { backend: Backend::Direct(core), tools: ToolSet::All };
    let service = Service::new(move || Ok(server.clone()), Arc::default(), config);
    post(move |request| handle(service, request))
}

async fn handle(service: Service, request: Request) -> Result<Response, Problem> {
    let (parts, body) = request.into_parts();
    let message = read_body(body).await?;
    if let Err(error) = screen_json(&message) {
        return Ok(Json(refusal(&message, &error)).into_response());
    }
    Ok(service.handle(Request::from_parts(parts, Body::from(message))).await.into_response())
}
