//! The stdio transport of `baton mcp`.
//!
//! rmcp's own transport silently drops a line that is too long or too deeply nested, leaving its sender waiting
//! forever. This transport answers such a line with an error.

use std::io::{self, Write, stdin, stdout};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use baton_api::wire::{self, Line};
use baton_api::{Client, Error, Json, Result, limits, parse_json};
use parking_lot::Mutex;
use rmcp::model::{ClientJsonRpcMessage, ClientNotification, GetExtensions, ServerJsonRpcMessage};
use rmcp::service::ServerInitializeError;
use rmcp::transport::Transport;
use rmcp::{RoleServer, ServiceExt};
use tokio::sync::mpsc;

use super::refusal::refusal;
use super::shortcut::{Request, Shortcut};
use super::verbatim::ToolArguments;
use super::{Backend, Server, ToolSet, roots, verbatim};

/// How long calls that are still running get to answer, once the client has closed standard input.
const GRACE: Duration = Duration::from_secs(5);
/// The most threads that are kept waiting for a message.
const MOST_IDLE: usize = 3;

/// Serves one client until it closes standard input.
pub fn serve_stdio(client: Client, tools: ToolSet) -> Result<()> {
    let (sender, messages) = mpsc::channel(1);
    let shortcut = Arc::new(Shortcut::new(client, tools));
    let readers = Readers { turn: Some(sender).into(), idle: 0.into(), shortcut: shortcut.clone() };
    Arc::new(readers).add();
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_time()
        .build()
        .map_err(Error::internal)?;
    let server = Server { backend: Backend::Forwarded(shortcut), tools };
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

/// The threads that read standard input, by turns. One that reads a tool call answers it, while the next reads on.
struct Readers {
    /// Whoever holds this lock reads. It guards the channel to rmcp, which is dropped when the input ends.
    turn: Mutex<Option<mpsc::Sender<ClientJsonRpcMessage>>>,
    /// How many threads are not answering a call.
    idle: AtomicUsize,
    shortcut: Arc<Shortcut>,
}

impl Readers {
    fn add(self: &Arc<Self>) {
        self.idle.fetch_add(1, Ordering::Relaxed);
        let readers = self.clone();
        std::thread::spawn(move || readers.serve());
    }

    fn serve(self: Arc<Self>) {
        while let Some((request, arguments)) = self.take_turn() {
            if self.idle.fetch_sub(1, Ordering::Relaxed) == 1 {
                self.add();
            }
            // A failed write means that the client has gone, which the next read finds out.
            self.shortcut.answer(request, arguments, |reply| drop(write(reply)));
            let stay = |idle| (idle < MOST_IDLE).then_some(idle + 1);
            if self.idle.fetch_update(Ordering::Relaxed, Ordering::Relaxed, stay).is_err() {
                return;
            }
        }
    }

    /// Waits for this thread's turn, and for a call that it can answer. Returns `None` once the input has ended.
    fn take_turn(&self) -> Option<(Request, Json)> {
        let mut to_rmcp = self.turn.lock();
        let call = self.read_until_call(to_rmcp.as_ref()?);
        if call.is_none() {
            self.shortcut.drain(GRACE);
            *to_rmcp = None;
        }
        call
    }

    fn read_until_call(
        &self,
        to_rmcp: &mpsc::Sender<ClientJsonRpcMessage>,
    ) -> Option<(Request, Json)> {
        loop {
            let (line, split) = match wire::read_line(&mut stdin().lock(), limits::REQUEST.bytes)
                .ok()?
            {
                Line::Whole(line) if line.trim_ascii().is_empty() || roots::intercept(&line) => {
                    continue;
                }
                Line::Whole(line) => {
                    let split = verbatim::split(&line);
                    (line, split)
                }
                Line::TooLong(ends) => (ends, Err(limits::REQUEST.exceeded(None))),
                Line::End => return None,
            };
            if let Some(request) = split.as_ref().ok().and_then(|(it, _)| self.shortcut.take(it)) {
                return Some((request, split.ok()?.1.into_json()));
            }
            match split.and_then(|(message, arguments)| self.parse(&message, arguments)) {
                Ok(message) => to_rmcp.blocking_send(message).ok()?,
                Err(error) => wire::write_line(stdout().lock(), &refusal(&line, &error)).ok()?,
            }
        }
    }

    /// Parses a message for rmcp. A cancellation also applies to the calls that rmcp never saw.
    fn parse(&self, message: &Json, arguments: ToolArguments) -> Result<ClientJsonRpcMessage> {
        let mut message = parse_json(message.get().as_bytes())?;
        match &mut message {
            ClientJsonRpcMessage::Request(call) => {
                call.request.extensions_mut().insert(arguments);
            }
            ClientJsonRpcMessage::Notification(notice) => {
                if let ClientNotification::CancelledNotification(cancelled) = &notice.notification {
                    cancelled.params.request_id.iter().for_each(|id| self.shortcut.forget(id));
                }
            }
            _ => {}
        }
        Ok(message)
    }
}
