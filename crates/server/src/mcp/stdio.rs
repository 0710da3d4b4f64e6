//! The stdio transport of `baton mcp`.
//!
//! rmcp's own transport silently drops a line that is too long or too deeply nested, leaving its sender waiting
//! forever. This transport answers such a line with an error.

use std::io::{self, Write, stdin, stdout};
use std::sync::Arc;

use baton_api::wire::{self, Line};
use baton_api::{Client, Error, Result, limits, parse_json};
use rmcp::model::{ClientJsonRpcMessage, GetExtensions, ServerJsonRpcMessage};
use rmcp::service::ServerInitializeError;
use rmcp::transport::Transport;
use rmcp::{RoleServer, ServiceExt};
use tokio::sync::mpsc;

use super::refusal::refusal;
use super::{Backend, Server, ToolSet, roots, verbatim};

/// Serves one client until it closes standard input.
pub fn serve_stdio(client: Client, tools: ToolSet) -> Result<()> {
    let (sender, messages) = mpsc::channel(1);
    std::thread::spawn(move || read(&sender));
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_time()
        .build()
        .map_err(Error::internal)?;
    let server = Server { backend: Backend::Forwarded(Arc::new(client)), tools };
    let outcome = runtime.block_on(async {
        match server.serve(Stdio(messages)).await {
            Ok(service) => service.waiting().await.map(drop).map_err(Error::internal),
            // Not an error: a client that only wanted to discover the server closes the connection like this.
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
        std::future::ready(write(&message))
    }

    async fn receive(&mut self) -> Option<ClientJsonRpcMessage> {
        self.0.recv().await
    }

    async fn close(&mut self) -> io::Result<()> {
        Ok(())
    }
}

fn write(message: &ServerJsonRpcMessage) -> io::Result<()> {
    let line = serde_json::to_vec(message)?;
    let mut line = verbatim::fill_in(&line).unwrap_or(line);
    line.push(b'\n');
    let mut output = stdout().lock();
    output.write_all(&line)?;
    output.flush()
}

fn parse(line: &[u8]) -> Result<ClientJsonRpcMessage> {
    let (message, arguments) = verbatim::split(line)?;
    let mut message = parse_json(message.get().as_bytes())?;
    if let (ClientJsonRpcMessage::Request(call), Some(arguments)) = (&mut message, arguments) {
        call.request.extensions_mut().insert(arguments);
    }
    Ok(message)
}

fn read(messages: &mpsc::Sender<ClientJsonRpcMessage>) -> io::Result<()> {
    let mut input = stdin().lock();
    loop {
        let (line, message) = match wire::read_line(&mut input, limits::REQUEST.bytes)? {
            Line::Whole(line) if line.trim_ascii().is_empty() => continue,
            Line::Whole(line) if roots::intercept(&line) => continue,
            Line::Whole(line) => {
                let message = parse(&line);
                (line, message)
            }
            Line::TooLong(ends) => (ends, Err(limits::REQUEST.exceeded(None))),
            Line::End => return Ok(()),
        };
        match message {
            Ok(message) => messages.blocking_send(message).map_err(io::Error::other)?,
            Err(error) => wire::write_line(stdout().lock(), &refusal(&line, &error))?,
        }
    }
}
