//! The client for the daemon's socket. It starts the daemon if none is running, and reconnects when the daemon is
//! replaced.

use std::io::{self, BufReader};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

use interprocess::local_socket::prelude::*;
use interprocess::local_socket::{GenericFilePath, Stream};
use parking_lot::Mutex;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::value::{RawValue, to_raw_value};

use crate::conversation::Clues;
use crate::daemon::Stop;
use crate::launch::Launch;
use crate::wire::{self, Greeting, Line, Origin, Reply, Request};
use crate::{Code, Error, Home, Operation, Result, VERSION, limits, out_of_reach, socket_owner};

/// How long to wait for a daemon's greeting. A daemon that is starting may first have to migrate or rebuild its store.
const TIMEOUT: Duration = Duration::from_secs(60);
/// How many times to try a call whose daemon keeps dying, before reporting an error.
const ATTEMPTS: usize = 4;

pub struct Client {
    home: Home,
    origin: Origin,
    /// The `baton` binary to start a daemon with. Without it, a stopped daemon is an error.
    program: Option<PathBuf>,
    id: String,
    calls: AtomicU64,
    idle: Mutex<Vec<Connection>>,
}

impl Client {
    pub fn new(home: Home, origin: Origin) -> Result<Self> {
        let id = format!("{:016x}", getrandom::u64().map_err(Error::internal)?);
        Ok(Self {
            home,
            origin,
            program: None,
            id,
            calls: AtomicU64::new(0),
            idle: Mutex::default(),
        })
    }

    /// Makes the client start the daemon, by running `program`, whenever a call finds it stopped.
    pub fn starting(mut self, program: PathBuf) -> Self {
        self.program = Some(program);
        self
    }

    /// Tells the daemon that all of this client's calls belong together, as a "run". A new checkpoint then supersedes,
    /// by default, the checkpoint that this run last wrote or was shown.
    pub fn as_run(mut self) -> Self {
        self.origin.run = Some(self.id.clone());
        self
    }

    pub fn home(&self) -> &Home {
        &self.home
    }

    pub fn call<O: Operation>(&self, input: &O) -> Result<O::Output> {
        serde_json::from_str(self.call_json(O::NAME, input)?.get()).map_err(Error::internal)
    }

    /// Calls an operation by name. Calls may be made from several threads at once.
    pub fn call_json(&self, operation: &str, input: &impl Serialize) -> Result<Box<RawValue>> {
        self.send(&self.request(operation, input)?)
    }

    /// Like [`Client::call_json`], with clues to which conversation is calling, for a client that serves several.
    pub fn call_json_with(
        &self,
        clues: Clues,
        operation: &str,
        input: &impl Serialize,
    ) -> Result<Box<RawValue>> {
        let mut request = self.request(operation, input)?;
        *request.origin.clues = clues;
        self.send(&request)
    }

    fn send(&self, request: &Request) -> Result<Box<RawValue>> {
        let mut attempt = 1;
        loop {
            let idle = self.idle.lock().pop();
            let mut connection = idle.map_or_else(|| self.connect(), Ok)?;
            match connection.exchange(request) {
                Ok(reply) => {
                    self.idle.lock().push(connection);
                    return match reply {
                        Reply::Output(output) => Ok(output),
                        Reply::Error(error) => Err(error),
                    };
                }
                Err(error) if attempt == ATTEMPTS => {
                    return Err(unavailable(format!("stopped answering: {error}")));
                }
                // The daemon has gone. Retrying with the next daemon is safe, because a request with the same id is
                // applied only once.
                Err(_) => self.idle.lock().clear(),
            }
            attempt += 1;
        }
    }

    fn request(&self, operation: &str, input: &impl Serialize) -> Result<Request> {
        let input = to_raw_value(input).map_err(Error::internal)?;
        limits::REQUEST.check(input.get().len())?;
        let id = format!("{}{:08x}", self.id, self.calls.fetch_add(1, Ordering::Relaxed));
        let mut origin = self.origin.clone();
        // If the project folder was moved while the agent runs, this process's working directory has followed it.
        if origin.folder.as_ref().is_some_and(|folder| !folder.is_dir()) {
            origin.folder = std::env::current_dir().ok().or(origin.folder);
        }
        Ok(Request { id, origin, operation: operation.to_owned(), input })
    }

    fn connect(&self) -> Result<Connection> {
        if let Some(share) = self.home.host_share() {
            return Connection::open_to_host(&share).map_err(|error| {
                out_of_reach::if_socket_is_blocked(&error)
                    .unwrap_or_else(|| out_of_reach::from_container(&error))
            });
        }
        let deadline = Instant::now() + TIMEOUT;
        let mut launch = self.program.as_deref().map(|program| Launch::new(program, &self.home));
        loop {
            match (Connection::open(&self.home), &mut launch) {
                (Ok((mut connection, greeting)), Some(launch))
                    if is_older(&greeting) && !launch.has_started() =>
                {
                    // Ask the older daemon to stop. Its answer is ignored: the next attempt either finds it gone or
                    // asks again.
                    let mut stop = self.request(Stop::NAME, &Stop {})?;
                    // Leave out the folder, since release 0.1 rejects a request whose folder is not valid Unicode.
                    stop.origin.folder = None;
                    let _ = connection.exchange(&stop);
                }
                (Ok((connection, _)), _) => return Ok(connection),
                (Err(error), _) if error.kind() == io::ErrorKind::PermissionDenied => {
                    return Err(out_of_reach::if_socket_is_blocked(&error).unwrap_or_else(|| {
                        Error::file("use the socket in", self.home.path(), &error)
                    }));
                }
                (Err(_), Some(launch)) => launch.advance()?,
                // A daemon holds the lock but is not listening: it is starting, stopping, or about to recreate its
                // socket. Wait.
                (Err(_), None) if self.home.is_locked() => {}
                (Err(_), None) => {
                    return Err(Error::new(
                        Code::DaemonUnavailable,
                        "The daemon is not running.",
                        "Run `baton serve`.",
                    ));
                }
            }
            if Instant::now() > deadline {
                return Err(unavailable(format!("did not answer within {} s", TIMEOUT.as_secs())));
            }
            std::thread::sleep(Duration::from_millis(2));
        }
    }
}

fn is_older(daemon: &Greeting) -> bool {
    semver::Version::parse(VERSION).is_ok_and(|ours| daemon.version < ours)
}

fn unavailable(how: String) -> Error {
    Error::new(
        Code::DaemonUnavailable,
        format!("The daemon {how}."),
        "Run `baton serve` in a terminal to see why.",
    )
}

struct Connection(BufReader<Stream>);

impl Connection {
    fn open(home: &Home) -> io::Result<(Self, Greeting)> {
        let stream = Stream::connect(home.socket()?)?;
        socket_owner::check(&stream, &home.socket_path())?;
        Self::greeted(stream)
    }

    /// Connects from a container to its host. The listener's user is not checked, since a container has other user ids
    /// than its host.
    fn open_to_host(share: &Path) -> io::Result<Self> {
        let socket = share.join(Home::SOCKET).to_fs_name::<GenericFilePath>()?;
        Ok(Self::greeted(Stream::connect(socket)?)?.0)
    }

    fn greeted(stream: Stream) -> io::Result<(Self, Greeting)> {
        let mut connection = Self(BufReader::new(stream));
        // Ignore a failure, since Windows named pipes do not support timeouts.
        let _ = connection.0.get_ref().set_recv_timeout(Some(TIMEOUT));
        let greeting = connection.receive()?;
        let _ = connection.0.get_ref().set_recv_timeout(None);
        Ok((connection, greeting))
    }

    fn exchange(&mut self, request: &Request) -> io::Result<Reply> {
        wire::write_line(self.0.get_mut(), request)?;
        self.receive()
    }

    fn receive<T: DeserializeOwned>(&mut self) -> io::Result<T> {
        match wire::read_line(&mut self.0, usize::MAX)? {
            Line::Whole(line) => Ok(serde_json::from_slice(&line)?),
            Line::TooLong(_) | Line::End => Err(io::ErrorKind::UnexpectedEof.into()),
        }
    }
}
