//! `baton mcp`.
//!
//! rmcp's own stdio transport drops a line that is too long or too deep, and its sender would wait for ever. This one
//! answers it.

use std::io::{self, stdin, stdout};
use std::sync::Arc;

use baton_api::wire::{self, Line};
use baton_api::{Client, Code, Error, Result, limits, parse_json};
use rmcp::model::{ClientJsonRpcMessage, ErrorCode, ServerJsonRpcMessage};
use rmcp::service::ServerInitializeError;
use rmcp::transport::Transport;
use rmcp::{RoleServer, ServiceExt};
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::sync::mpsc;

use super::Tools;

/// Serves one client until it closes standard input.
pub fn serve_stdio(client: Client) -> Result<()> {
    let (sender, messages) = mpsc::channel(1);
    std::thread::spawn(move || read(&sender));
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_time()
        .build()
        .map_err(Error::internal)?;
    let outcome = runtime.block_on(async {
        match Tools::Forwarded(Arc::new(client)).serve(Stdio(messages)).await {
            Ok(service) => service.waiting().await.map(drop).map_err(Error::internal),
            // A client that only wanted to discover the server leaves this way.
            Err(ServerInitializeError::ConnectionClosed(_)) => Ok(()),
            Err(error) => Err(Error::invalid(
                format!("The client did not speak MCP: {error}."),
                "Start this from an MCP client.",
            )),
        }
    });
    runtime.shutdown_background();
    outcome
}

struct Stdio(mpsc::Receiver<ClientJsonRpcMessage>);

impl Transport<RoleServer> for Stdio {
    type Error = io::Error;

    fn send(
        &mut self,
        message: ServerJsonRpcMessage,
    ) -> impl Future<Output = io::Result<()>> + Send + 'static {
        std::future::ready(wire::write_line(stdout().lock(), &message))
    }

    async fn receive(&mut self) -> Option<ClientJsonRpcMessage> {
        self.0.recv().await
    }

    async fn close(&mut self) -> io::Result<()> {
        Ok(())
    }
}

fn read(messages: &mpsc::Sender<ClientJsonRpcMessage>) -> io::Result<()> {
    let mut input = stdin().lock();
    loop {
        let (line, message) = match wire::read_line(&mut input, limits::REQUEST.bytes)? {
            Line::Whole(line) if line.trim_ascii().is_empty() => continue,
            Line::Whole(line) => {
                let message = parse_json(&line);
                (line, message)
            }
            Line::TooLong(ends) => (ends, Err(limits::REQUEST.exceeded(None))),
            Line::End => return Ok(()),
        };
        match message {
            Ok(message) => messages.blocking_send(message).map_err(io::Error::other)?,
            Err(error) => wire::write_line(stdout().lock(), &refusal(request_id(&line), &error))?,
        }
    }
}

fn refusal(id: Option<Value>, error: &Error) -> Value {
    match (id, error.code) {
        // Only a tool's arguments grow this large, and the model should hear why they were refused.
        (Some(id), Code::TooLarge) => {
            json!({ "jsonrpc": "2.0", "id": id, "result": super::failure(error) })
        }
        (id, _) => {
            let code =
                if id.is_some() { ErrorCode::INVALID_REQUEST } else { ErrorCode::PARSE_ERROR };
            json!({ "jsonrpc": "2.0", "id": id, "error": { "code": code, "message": error.to_string() } })
        }
    }
}

/// The id of a request that cannot be parsed whole. It stands before the parameters or after them.
fn request_id(line: &[u8]) -> Option<Value> {
    let line = String::from_utf8_lossy(line);
    let before_params = line.split("\"params\"").next()?;
    let key = before_params.find("\"id\"").or_else(|| line.rfind("\"id\""))?;
    let (_, rest) = line[key..].split_once(':')?;
    Value::deserialize(&mut serde_json::Deserializer::from_str(rest))
        .ok()
        .filter(|id| id.is_string() || id.is_number())
}
