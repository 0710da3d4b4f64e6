//! A raw client for the daemon's socket. Unlike `baton`, it never starts a daemon or retries a request.

use std::io::{self, BufRead, BufReader, Write};
use std::os::unix::net::UnixStream;

use serde_json::{Value, json};

use crate::process::TIMEOUT;
use crate::{Caller, Folder, Refusal, Sandbox, random_below};

pub struct Socket {
    pub stream: UnixStream,
    pub origin: Value,
}

impl Sandbox {
    /// Connects as the named agent, or as the person if `agent` is `None`. Calls are made from the home folder, so writes
    /// belong to no project.
    #[track_caller]
    pub fn socket(&self, agent: Option<&str>) -> Socket {
        self.try_socket(agent).expect("a daemon that listens")
    }

    pub(crate) fn try_socket(&self, agent: Option<&str>) -> io::Result<Socket> {
        let stream = UnixStream::connect(self.data().join("daemon.sock"))?;
        stream.set_read_timeout(Some(TIMEOUT))?;
        let identity = agent.map_or(json!("person"), |name| json!({ "agent": name }));
        let origin = json!({ "identity": identity, "folder": self.path("home") });
        let socket = Socket { stream, origin };
        socket.receive().map(|_greeting| socket)
    }
}

impl Folder {
    /// Like [`Sandbox::socket`], but calls are made from this folder.
    #[track_caller]
    pub fn socket(&self, agent: Option<&str>) -> Socket {
        let mut socket = self.sandbox.socket(agent);
        socket.origin["folder"] = json!(self.path);
        socket
    }
}

impl Socket {
    pub fn send(&self, id: &str, operation: &str, input: &Value) -> io::Result<()> {
        let request =
            json!({ "id": id, "origin": self.origin, "operation": operation, "input": input });
        (&self.stream).write_all(format!("{request}\n").as_bytes())
    }

    /// Sends one request. The outer error means that the daemon went away without answering.
    pub fn exchange(
        &self,
        id: &str,
        operation: &str,
        input: &Value,
    ) -> io::Result<Result<Value, Refusal>> {
        self.send(id, operation, input)?;
        let mut reply = self.receive()?;
        Ok(match reply.get("error") {
            Some(error) => Err(Refusal::from_json(error)),
            None => Ok(reply["output"].take()),
        })
    }

    fn receive(&self) -> io::Result<Value> {
        let mut line = String::new();
        BufReader::new(&self.stream).read_line(&mut line)?;
        Ok(serde_json::from_str(&line)?)
    }
}

impl Caller for Socket {
    fn try_call(&self, operation: &str, arguments: Value) -> Result<Value, Refusal> {
        let id = random_below(u64::MAX).to_string();
        self.exchange(&id, operation, &arguments).expect("a daemon that answers")
    }
}
