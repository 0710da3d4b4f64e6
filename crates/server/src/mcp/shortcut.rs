//! Answers a tool call of `baton mcp` on the thread that read it.
//!
//! Through rmcp, a call changes threads four times, which takes longer than most calls do. rmcp still judges the
//! protocol: a call takes the shortcut only if rmcp has already accepted one in the same version, and anything unusual
//! is left to it.

use std::collections::HashSet;
use std::sync::OnceLock;
use std::time::Duration;

use baton_api::{Client, Json};
use parking_lot::{Condvar, Mutex};
use rmcp::RoleServer;
use rmcp::model::{
    CallToolRequestMethod, JsonRpcVersion2_0, ProtocolVersion, RequestId, RequestMetaObject,
    ServerJsonRpcMessage, ServerResult,
};
use rmcp::service::RequestContext;
use serde::Deserialize;

use super::ToolSet;
use super::call::ToolCall;

/// Each running call has a thread. Calls beyond this many wait in rmcp's queue.
const MOST_RUNNING: usize = 64;

pub struct Shortcut {
    pub client: Client,
    tools: ToolSet,
    accepted: OnceLock<Terms>,
    /// The calls whose replies are still wanted.
    running: Mutex<HashSet<RequestId>>,
    finished: Condvar,
}

/// The protocol of a call that rmcp accepted.
struct Terms {
    /// The version in the call's `_meta`. A call has none if the version was agreed in a handshake.
    stated: Option<ProtocolVersion>,
    has_result_type: bool,
}

/// A `tools/call` request, apart from its arguments.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Request {
    #[serde(rename = "jsonrpc")]
    _version: JsonRpcVersion2_0,
    #[serde(rename = "method")]
    _method: CallToolRequestMethod,
    id: RequestId,
    params: Params,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Params {
    name: String,
    #[serde(default, rename = "_meta")]
    meta: RequestMetaObject,
}

impl Shortcut {
    pub fn new(client: Client, tools: ToolSet) -> Self {
        let (accepted, running, finished) = Default::default();
        Self { client, tools, accepted, running, finished }
    }

    /// Opens the shortcut to calls like this one, which rmcp has accepted.
    pub fn open(&self, accepted: &RequestContext<RoleServer>) {
        self.accepted.get_or_init(|| Terms {
            stated: accepted.meta.protocol_version(),
            has_result_type: accepted.protocol_version().is_some_and(|it| !it.has_initialize()),
        });
    }

    /// Takes on a message if it is an ordinary tool call. The caller must then [`Shortcut::answer`] it.
    pub fn take(&self, message: &Json) -> Option<Request> {
        let Terms { stated, .. } = self.accepted.get()?;
        let request: Request = serde_json::from_str(message.get()).ok()?;
        let Params { name, meta } = &request.params;
        let is_ordinary = meta.protocol_version() == *stated
            && (stated.is_none()
                || meta.missing_required_keys(&ProtocolVersion::LATEST).is_empty())
            && self.tools.require(name).is_ok();
        let mut running = self.running.lock();
        let is_taken =
            is_ordinary && running.len() < MOST_RUNNING && running.insert(request.id.clone());
        is_taken.then_some(request)
    }

    /// Makes the call, and passes its reply to `send` unless the client has cancelled it meanwhile.
    pub fn answer(&self, request: Request, arguments: Json, send: impl Fn(&ServerJsonRpcMessage)) {
        let Request { id, params: Params { name, meta }, .. } = request;
        let mut result = ToolCall::new(self.tools, &name, arguments, &meta).forward(&self.client);
        result.result_type.take_if(|_| self.accepted.get().is_some_and(|it| !it.has_result_type));
        if self.running.lock().contains(&id) {
            send(&ServerJsonRpcMessage::response(ServerResult::CallToolResult(result), id.clone()));
        }
        self.forget(&id);
    }

    /// Notes that a call needs no reply, or no further one.
    pub fn forget(&self, id: &RequestId) {
        self.running.lock().remove(id);
        self.finished.notify_all();
    }

    /// Waits for the running calls to be answered, but no longer than `limit`.
    pub fn drain(&self, limit: Duration) {
        self.finished.wait_while_for(
            &mut self.running.lock(),
            |running| !running.is_empty(),
            limit,
        );
    }
}
