//! A small MCP client, written against the protocol and not against the server's library.

use std::io::{BufRead, BufReader, Write};
use std::process::{ExitStatus, Stdio};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::mpsc::{Receiver, channel};

use parking_lot::Mutex;
use serde_json::{Value, json};

use crate::process::TIMEOUT;
use crate::{Caller, Cmd, Http, Json, Process, Refusal, Sandbox};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Era {
    /// The versions of MCP in which a connection starts with `initialize`.
    Handshake,
    /// The versions of MCP in which a connection starts with `server/discover`, and every request describes the client.
    Stateless,
}

impl Era {
    pub const BOTH: [Self; 2] = [Self::Handshake, Self::Stateless];

    pub fn version(self) -> &'static str {
        match self {
            Self::Handshake => "2025-11-25",
            Self::Stateless => "2026-07-28",
        }
    }
}

pub struct Mcp {
    /// The result of `initialize` or `server/discover`.
    pub greeting: Value,
    era: Era,
    next_id: AtomicU64,
    transport: Mutex<Transport>,
}

enum Transport {
    Stdio { shim: Process, lines: Receiver<String>, _sandbox: Sandbox },
    Http(Http),
}

impl Cmd {
    /// Starts this command as an MCP server, and connects to it over stdio. Dropping the client kills the server.
    pub fn mcp(self, era: Era) -> Mcp {
        Mcp::open(self.transport(), era, json!({}))
    }

    /// Like [`Cmd::mcp`], for a client that offers roots. The test must give them with [`Mcp::answer`].
    pub fn mcp_offering_roots(self) -> Mcp {
        Mcp::open(self.transport(), Era::Handshake, json!({ "roots": { "listChanged": true } }))
    }

    fn transport(mut self) -> Transport {
        let mut shim = Process::spawn(self.command.stdin(Stdio::piped()).stdout(Stdio::piped()));
        let stdout = BufReader::new(shim.0.stdout.take().expect("a pipe"));
        let (sender, lines) = channel();
        std::thread::spawn(move || {
            stdout.lines().map_while(Result::ok).try_for_each(|line| sender.send(line))
        });
        Transport::Stdio { shim, lines, _sandbox: self.sandbox }
    }
}

impl Http {
    /// Speaks MCP over Streamable HTTP, with this client's key.
    pub fn mcp(&self, era: Era) -> Mcp {
        let http = self
            .with_header("accept", "application/json, text/event-stream")
            .with_header("mcp-protocol-version", era.version());
        Mcp::open(Transport::Http(http), era, json!({}))
    }
}

impl Mcp {
    fn open(transport: Transport, era: Era, capabilities: Value) -> Self {
        let mut mcp =
            Self { greeting: Value::Null, era, next_id: 1.into(), transport: transport.into() };
        mcp.greeting = match era {
            Era::Stateless => mcp.result("server/discover", json!({})),
            Era::Handshake => {
                let hello = json!({ "protocolVersion": era.version(), "capabilities": capabilities, "clientInfo": client_info() });
                let greeting = mcp.result("initialize", hello);
                mcp.transport
                    .lock()
                    .exchange(&json!({ "jsonrpc": "2.0", "method": "notifications/initialized" }));
                greeting
            }
        };
        mcp
    }

    /// Sends a request, and returns the whole JSON-RPC response.
    pub fn request(&self, method: &str, params: Value) -> Value {
        let id = self.next_id.fetch_add(1, Ordering::Relaxed);
        self.transport
            .lock()
            .exchange(&self.message(id.into(), method, params))
            .expect("a response")
    }

    /// Sends a request over stdio, without waiting for its response.
    pub fn send_request(&self, id: &str, method: &str, params: Value) {
        self.send_line(&self.message(id.into(), method, params).to_string());
    }

    fn message(&self, id: Value, method: &str, mut params: Value) -> Value {
        if self.era == Era::Stateless {
            params["_meta"] = json!({
                "io.modelcontextprotocol/protocolVersion": self.era.version(),
                "io.modelcontextprotocol/clientCapabilities": {},
                "io.modelcontextprotocol/clientInfo": client_info(),
            });
        }
        json!({ "jsonrpc": "2.0", "id": id, "method": method, "params": params })
    }

    #[track_caller]
    pub fn result(&self, method: &str, params: Value) -> Value {
        let mut response = self.request(method, params);
        assert!(response["result"].is_object(), "{method} failed: {response}");
        response["result"].take()
    }

    pub fn tools(&self) -> Vec<Value> {
        self.result("tools/list", json!({})).list("tools").to_vec()
    }

    /// Writes a raw line to the server's standard input, without waiting for an answer.
    pub fn send_line(&self, line: &str) {
        let Transport::Stdio { shim, .. } = &mut *self.transport.lock() else {
            panic!("not on stdio")
        };
        write_line(shim, line);
    }

    /// Waits for the server's request for `method`, and responds with `outcome`, which has a `result` or an `error`.
    #[track_caller]
    pub fn answer(&self, method: &str, outcome: Value) {
        let Transport::Stdio { shim, lines, .. } = &mut *self.transport.lock() else {
            panic!("not on stdio")
        };
        let line = lines.recv_timeout(TIMEOUT).expect("a request from the server");
        let request: Value = serde_json::from_str(&line).expect("JSON-RPC");
        assert_eq!(request["method"], method);
        let response = json!({ "jsonrpc": "2.0", "id": request["id"] }).with(outcome);
        write_line(shim, &response.to_string());
    }

    /// Closes the server's standard input, and gives whatever it still writes.
    pub fn last_replies(self) -> Vec<Value> {
        let Transport::Stdio { shim, lines, .. } = &mut *self.transport.lock() else {
            panic!("not on stdio")
        };
        shim.0.stdin = None;
        lines.iter().map(|line| serde_json::from_str(&line).expect("only JSON-RPC")).collect()
    }

    /// Closes the server's standard input, as a client does when it quits, and waits for the server to exit.
    pub fn close(self) -> ExitStatus {
        let Transport::Stdio { shim, .. } = &mut *self.transport.lock() else {
            panic!("not on stdio")
        };
        shim.0.stdin = None;
        shim.wait()
    }
}

impl Caller for Mcp {
    fn try_call(&self, operation: &str, arguments: Value) -> Result<Value, Refusal> {
        let result =
            self.result("tools/call", json!({ "name": operation, "arguments": arguments }));
        let text = result["content"][0].text("text");
        if result["isError"] == true {
            return Err(Refusal::from_text(text));
        }
        let Some(structured) = result.get("structuredContent") else { return Ok(text.into()) };
        let shown: Value = serde_json::from_str(text).expect("JSON text beside structured content");
        assert_eq!(&shown, structured, "a client may show the model either form");
        Ok(shown)
    }
}

impl Transport {
    /// Sends a message and, unless it is a notification, gives its response.
    fn exchange(&mut self, message: &Value) -> Option<Value> {
        let response_in = |line: &str| {
            let received: Value =
                serde_json::from_str(line).expect("only JSON-RPC on the transport");
            (received["id"] == message["id"]).then_some(received)
        };
        match self {
            Self::Stdio { shim, lines, .. } => {
                write_line(shim, &message.to_string());
                message.get("id")?;
                std::iter::from_fn(|| lines.recv_timeout(TIMEOUT).ok())
                    .find_map(|line| response_in(&line))
            }
            Self::Http(http) => {
                let mut post = http.with_header("mcp-method", message.text("method"));
                if let Some(name) = message["params"]["name"].as_str() {
                    post = post.with_header("mcp-name", name);
                }
                let response = post.send("POST", "/mcp", message);
                assert!(response.status < 300, "{response:?}");
                if let Some(session) = response.header("mcp-session-id") {
                    *http = http.with_header("mcp-session-id", session);
                }
                message.get("id")?;
                if response.header("content-type")?.starts_with("application/json") {
                    return response_in(&response.body);
                }
                let events = response.body.lines().filter_map(|line| line.strip_prefix("data:"));
                events.filter(|data| !data.trim().is_empty()).find_map(response_in)
            }
        }
    }
}

fn write_line(shim: &mut Process, line: &str) {
    let stdin = shim.0.stdin.as_mut().expect("an open pipe");
    stdin.write_all(format!("{line}\n").as_bytes()).expect("the shim is reading");
}

fn client_info() -> Value {
    json!({ "name": "baton-tests", "version": "1" })
}
