//! MCP over Streamable HTTP.

use std::sync::Arc;

use axum::Json;
use axum::body::{Body, to_bytes};
use axum::extract::Request;
use axum::http::header::{CONTENT_LENGTH, CONTENT_TYPE};
use axum::response::{IntoResponse, Response};
use axum::routing::{MethodRouter, post};
use baton_api::{Error, limits};
use baton_core::Core;
use rmcp::transport::streamable_http_server::session::never::NeverSessionManager;
use rmcp::transport::{StreamableHttpServerConfig, StreamableHttpService};

use super::refusal::refusal;
use super::{Backend, Server, ToolSet, verbatim};
use crate::http::{Problem, off_thread, read_body};

type Service = StreamableHttpService<Server, NeverSessionManager>;

/// The route for MCP. It keeps no sessions, since each request's bearer key identifies the caller, and so it has no GET
/// or DELETE.
pub fn route(core: Arc<Core>) -> MethodRouter<Arc<Core>> {
    let config = StreamableHttpServerConfig::default()
        .with_legacy_session_mode(false)
        .with_json_response(true)
        .with_max_request_body_bytes(limits::MCP_MESSAGE.bytes);
    let server = Server { backend: Backend::Direct(core), tools: ToolSet::All };
    let service = Service::new(move || Ok(server.clone()), Arc::default(), config);
    post(move |request| handle(service, request))
}

async fn handle(service: Service, request: Request) -> Result<Response, Problem> {
    let (mut parts, body) = request.into_parts();
    let body = read_body(body).await?;
    let split = move || Ok(verbatim::split(&body).map_err(|error| refusal(&body, &error)));
    let (message, arguments) = match off_thread(split).await? {
        Ok(split) => split,
        Err(refusal) => return Ok(Json(refusal).into_response()),
    };
    parts.headers.remove(CONTENT_LENGTH);
    parts.extensions.insert(arguments);
    let request = Request::from_parts(parts, Body::from(message.get().to_owned()));
    let response = service.handle(request).await.into_response();
    if response.headers().get(CONTENT_TYPE).is_none_or(|kind| kind != "application/json") {
        return Ok(response);
    }
    let (mut parts, reply) = response.into_parts();
    let reply = to_bytes(reply, usize::MAX).await.map_err(Error::internal)?;
    let reply = off_thread(move || Ok(verbatim::fill_in(&reply).map_or(reply, Into::into))).await?;
    parts.headers.remove(CONTENT_LENGTH);
    Ok(Response::from_parts(parts, Body::from(reply)))
}
