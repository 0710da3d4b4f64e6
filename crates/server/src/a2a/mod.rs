//! The Agent2Agent (A2A) protocol, version 1.0 over JSON-RPC, translated to Baton's operations.
//!
//! A work item appears as an A2A context. Each of its checkpoints is a completed task, with its history in the
//! metadata.

mod card;
mod fault;
mod message;
mod task;

use std::sync::Arc;

use axum::Json;
use axum::extract::{Extension, Query, Request, State};
use baton_api::{Error, Operation};
use baton_core::{Core, Source};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

pub use self::card::card;
use self::fault::{Fault, Kind};
use crate::http;

pub const PATH: &str = "/a2a";
pub const CARD_PATH: &str = "/.well-known/agent-card.json";
const VERSION: &str = "1.0";

type Answer<T = Value> = Result<T, Fault>;

/// The remote agent that made a request, identified by its bearer key.
struct Peer {
    core: Arc<Core>,
    source: Source,
}

impl Peer {
    async fn call<O: Operation>(&self, input: &O) -> Result<O::Output, Error> {
        self.send(O::NAME, None, json!(input)).await
    }

    async fn send<T: DeserializeOwned>(
        &self,
        operation: &'static str,
        request_id: Option<String>,
        input: Value,
    ) -> Result<T, Error> {
        let (core, source) = (self.core.clone(), self.source.clone());
        let output = http::call(core, source, request_id, operation, input).await?;
        serde_json::from_str(output.get()).map_err(Error::internal)
    }
}

pub async fn handle(
    State(core): State<Arc<Core>>,
    Extension(source): Extension<Source>,
    request: Request,
) -> Json<Value> {
    let version = version(&request);
    let (id, answer) = match read(request).await {
        Ok(mut call) => {
            (call["id"].take(), answer(&Peer { core, source }, version.as_deref(), call).await)
        }
        Err(fault) => (Value::Null, Err(fault)),
    };
    Json(match answer {
        Ok(result) => with(json!({ "jsonrpc": "2.0", "id": id }), "result", result),
        Err(fault) => json!({ "jsonrpc": "2.0", "id": id, "error": fault.to_json() }),
    })
}

/// Adds a field to a JSON object by moving its value, which may be large. `json!` would copy it.
fn with(mut object: Value, name: &str, value: impl Into<Value>) -> Value {
    object[name] = value.into();
    object
}

fn version(request: &Request) -> Option<String> {
    const NAME: &str = "A2A-Version";
    if let Some(header) = request.headers().get(NAME) {
        return header.to_str().ok().map(str::to_owned);
    }
    let Query(query) = Query::<Vec<(String, String)>>::try_from_uri(request.uri()).ok()?;
    query.into_iter().find(|(name, _)| name.eq_ignore_ascii_case(NAME)).map(|(_, value)| value)
}

/// Reads a request's body, which must be a JSON-RPC object with an id.
async fn read(request: Request) -> Answer {
    let body = http::read_body(request.into_body())
        .await
        .map_err(|error| Fault(Kind::InvalidRequest, error))?;
    let call = http::parse_body(body).await.map_err(|error| Fault(Kind::Parse, error))?;
    if call["id"].is_string() || call["id"].is_number() { Ok(call) } else { Err(malformed()) }
}

fn malformed() -> Fault {
    Kind::InvalidRequest.because(
        "This is not a JSON-RPC 2.0 call.",
        r#"Send one object with "jsonrpc": "2.0", an id and a method."#,
    )
}

async fn answer(peer: &Peer, version: Option<&str>, mut call: Value) -> Answer {
    let given = call["params"].take();
    let method =
        call["method"].as_str().filter(|_| call["jsonrpc"] == "2.0").ok_or_else(malformed)?;
    // The A2A specification says that a missing version means 0.3, and that a patch number is ignored.
    let version = version.filter(|version| !version.is_empty()).unwrap_or("0.3");
    if !version.split('.').take(2).eq(VERSION.split('.')) {
        return Err(Kind::VersionNotSupported.because(
            format!("A2A {version:.20} is not spoken here."),
            format!("Send the header `A2A-Version: {VERSION}`."),
        ));
    }
    let refuse = |kind: Kind| {
        Err(kind.because(
            format!("Baton does not offer `{method:.60}`."),
            "Use SendMessage, GetTask or ListTasks.",
        ))
    };
    match method {
        "SendMessage" => message::send(peer, params(given)?).await,
        "GetTask" => task::get(peer, params::<Named>(given)?.id).await,
        "ListTasks" => task::list(peer, params(given)?).await,
        "CancelTask" => {
            task::get(peer, params::<Named>(given)?.id).await?;
            Err(Kind::TaskNotCancelable
                .because("A checkpoint is complete once written.", "Write one that supersedes it."))
        }
        "SendStreamingMessage" | "SubscribeToTask" | "GetExtendedAgentCard" => {
            refuse(Kind::UnsupportedOperation)
        }
        "CreateTaskPushNotificationConfig"
        | "GetTaskPushNotificationConfig"
        | "DeleteTaskPushNotificationConfig"
        | "ListTaskPushNotificationConfigs" => refuse(Kind::PushNotificationNotSupported),
        _ => refuse(Kind::MethodNotFound),
    }
}

#[derive(Deserialize)]
struct Named {
    id: String,
}

fn params<T: DeserializeOwned>(given: Value) -> Answer<T> {
    let fields = match given {
        Value::Null => serde_json::Map::new(),
        Value::Object(fields) => fields,
        _ => return Err(Error::invalid("`params` is not an object.", "Name each one.").into()),
    };
    let fields = fields.into_iter().map(|(name, value)| (name, whole(value))).collect();
    serde_path_to_error::deserialize(Value::Object(fields)).map_err(|error| {
        let cause = format!("In `params`, {:.300}.", error.to_string());
        Error::invalid(cause, "The agent card has examples.").into()
    })
}

/// Turns a float such as `3.0` into an integer, since clients built on Protocol Buffers send every number as a float.
fn whole(value: Value) -> Value {
    match value.as_f64() {
        Some(number) if value.is_f64() && number.fract() == 0.0 => (number as i64).into(),
        _ => value,
    }
}
