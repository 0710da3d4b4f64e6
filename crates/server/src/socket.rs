//! Serves calls on the owner-only socket and on containers' sockets, with one thread per connection for the lowest latency.

use std::io::{self, BufReader};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use baton_api::daemon::{Stop, Stopping, WaitForChange};
use baton_api::wire::{self, Greeting, Identity, Line, Reply, Request};
use baton_api::{Code, Error, Home, Operation, Result, VERSION, limits};
use baton_core::{Core, Source};
pub use interprocess::local_socket::Listener;
use interprocess::local_socket::prelude::*;
use interprocess::local_socket::{ListenerOptions, Stream};
use jiff::Timestamp;
use parking_lot::{Mutex, RwLock};
use tokio::sync::Notify;

/// Extra bytes allowed in a request for its fields other than the input.
const ENVELOPE: usize = 64 * 1024;
/// How long a stopping daemon waits for running calls to finish. Clients resend unfinished calls to the next daemon.
const GRACE: Duration = Duration::from_secs(2);

#[derive(Default)]
pub struct Connections {
    /// The agent's name for each open agent connection. The connection's thread holds the other reference.
    agents: Mutex<Vec<Arc<str>>>,
    /// The list of connected agents as it was when the tray and the window were last notified.
    announced: Mutex<Vec<String>>,
    /// Each call holds a read lock until its reply is sent, so taking the write lock waits for all running calls.
    calls: RwLock<()>,
    closed: AtomicBool,
    /// Notified when a client asks the daemon to stop.
    pub stop: Notify,
}

impl Connections {
    pub fn agents(&self) -> Vec<String> {
        let mut agents = self.agents.lock();
        agents.retain(|name| Arc::strong_count(name) > 1);
        let names: std::collections::BTreeSet<String> =
            agents.iter().map(|name| name.to_string()).collect();
        names.into_iter().collect()
    }

    /// Stops accepting calls, and waits briefly for the running ones to finish.
    pub fn drain(&self) {
        self.closed.store(true, Ordering::SeqCst);
        drop(self.calls.try_write_for(GRACE));
    }

    /// Notifies the tray and the window if an agent has connected or disconnected.
    fn announce(&self, core: &Core) {
        let (mut announced, agents) = (self.announced.lock(), self.agents());
        if *announced != agents {
            *announced = agents;
            core.signal_change();
        }
    }

    fn connect(&self, agent: &str) -> Arc<str> {
        let name = Arc::<str>::from(agent);
        let mut agents = self.agents.lock();
        agents.retain(|name| Arc::strong_count(name) > 1);
        agents.push(name.clone());
        name
    }
}

/// Binds the socket, replacing any existing one. The caller holds the daemon's lock, so an existing socket must be a
/// dead daemon's.
pub fn bind(home: &Home) -> Result<Listener> {
    let listen = || {
        let options =
            ListenerOptions::new().name(home.socket()?).try_overwrite(true).reclaim_name(false);
        #[cfg(windows)]
        let options = {
            use interprocess::os::windows::local_socket::ListenerOptionsExt;
            use interprocess::os::windows::security_descriptor::SecurityDescriptor;
            let text = baton_api::socket_owner::pipe_descriptor()?;
            let text = widestring::U16CString::from_str_truncate(text);
            options.security_descriptor(SecurityDescriptor::deserialize(&text)?)
        };
        let listener = options.create_sync()?;
        #[cfg(unix)]
        std::fs::set_permissions(
            home.socket_path(),
            std::os::unix::fs::PermissionsExt::from_mode(0o600),
        )?;
        Ok(listener)
    };
    listen().map_err(|error: io::Error| Error::file("make a socket for", home.path(), &error))
}

/// Serves a socket until the process ends. `container` names the container whose socket it is, if any.
pub fn serve(
    listener: &Listener,
    container: Option<&str>,
    core: &Arc<Core>,
    connections: &Arc<Connections>,
) {
    for stream in listener.incoming() {
        let (core, connections) = (core.clone(), connections.clone());
        let container = container.map(str::to_owned);
        let started = stream.and_then(|stream| {
            std::thread::Builder::new().spawn(move || {
                // Ignore errors, which only mean that the client has disconnected.
                let _ = converse(&stream, container.as_deref(), &core, &connections);
                connections.announce(&core);
            })
        });
        if let Err(error) = started {
            tracing::warn!(%error, "a connection was not accepted");
            std::thread::sleep(Duration::from_millis(100));
        }
    }
}

fn converse(
    stream: &Stream,
    container: Option<&str>,
    core: &Core,
    connections: &Connections,
) -> io::Result<()> {
    if connections.closed.load(Ordering::SeqCst) {
        return Ok(());
    }
    let version = VERSION.parse().map_err(io::Error::other)?;
    wire::write_line(stream, &Greeting { version, pid: std::process::id() })?;

    let mut reader = BufReader::new(stream);
    let mut agent = None;
    loop {
        let request = match wire::read_line(&mut reader, limits::REQUEST.bytes + ENVELOPE)? {
            Line::Whole(line) => serde_json::from_slice::<Request>(&line).map_err(Error::internal),
            Line::TooLong(_) => Err(limits::REQUEST.exceeded(None)),
            Line::End => return Ok(()),
        };
        // A long poll takes no lock: it changes nothing, and must not delay a shutdown.
        let is_poll =
            request.as_ref().is_ok_and(|request| request.operation == WaitForChange::NAME);
        let _under_way = (!is_poll).then(|| connections.calls.read());
        if connections.closed.load(Ordering::SeqCst) {
            return Ok(());
        }
        if let Ok(Request {
            origin: wire::Origin { identity: Identity::Agent(name), run: Some(_), .. },
            ..
        }) = &request
            && agent.is_none()
        {
            agent = Some(connections.connect(container.unwrap_or(name)));
            connections.announce(core);
        }
        let reply = request.and_then(|request| {
            let is_stop = request.operation == Stop::NAME && container.is_none();
            match answer(core, container, request) {
                // Obey `stop` even if the store is too damaged to identify the caller, since a restore needs the daemon
                // to exit.
                Err(error) if is_stop && error.code == Code::StoreDamaged => {
                    connections.stop.notify_one();
                    serde_json::value::to_raw_value(&Stopping { pid: std::process::id() })
                        .map_err(Error::internal)
                }
                reply => reply,
            }
        });
        // The data folder was moved or replaced. Exit without replying, so that the client resends its request to a new
        // daemon.
        if reply.is_err() && core.has_lost_folder() {
            connections.stop.notify_one();
            return Ok(());
        }
        wire::write_line(stream, &reply.map_or_else(Reply::Error, Reply::Output))?;
    }
}

fn answer(
    core: &Core,
    container: Option<&str>,
    request: Request,
) -> Result<Box<serde_json::value::RawValue>> {
    let source = match container {
        Some(name) => Source::Container { name: name.to_owned(), origin: request.origin },
        None => Source::Socket(request.origin),
    };
    let request = baton_core::Request {
        source: &source,
        id: Some(request.id),
        operation: &request.operation,
        input: request.input.into(),
        now: Timestamp::now(),
    };
    catch_unwind(AssertUnwindSafe(|| core.call(request)))
        .unwrap_or_else(|_| Err(Error::internal("The operation panicked")))
}
