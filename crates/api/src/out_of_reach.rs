//! The errors for a daemon that may well be running, but that this process is kept from.

use std::io;

use crate::{Code, Error};

const OUT_OF_REACH: &str = "The daemon cannot be reached";
/// Codex sets the first in its sandbox on macOS, and the second wherever its sandbox has no network.
const CODEX_SANDBOX: [&str; 2] = ["CODEX_SANDBOX", "CODEX_SANDBOX_NETWORK_DISABLED"];
const CODEX_SHELL: &str = "CODEX_THREAD_ID";

impl Error {
    /// Whether this error leaves open if the daemon is running.
    pub fn is_out_of_reach(&self) -> bool {
        self.code == Code::DaemonUnavailable && self.cause.starts_with(OUT_OF_REACH)
    }
}

fn is_set(variable: &&str) -> bool {
    std::env::var_os(variable).is_some_and(|value| !value.is_empty())
}

/// The error for a connection that failed, if a sandbox is the cause. Sandboxes answer with `EPERM`, whereas a file's
/// permissions give `EACCES`.
pub(crate) fn if_socket_is_blocked(error: &io::Error) -> Option<Error> {
    const EPERM: i32 = 1;
    let is_blocked = cfg!(unix) && error.raw_os_error() == Some(EPERM);
    if CODEX_SANDBOX.iter().any(is_set) && is_blocked {
        return Some(in_codex("it blocks local sockets along with the network"));
    }
    is_blocked.then(|| {
        Error::new(
            Code::DaemonUnavailable,
            format!("{OUT_OF_REACH} from this sandbox, which blocks local sockets."),
            "Use Baton's MCP tools, or run the command outside the sandbox.",
        )
    })
}

/// The error for a daemon that could not be started, if Codex's sandbox is the cause.
pub(crate) fn if_start_is_blocked(error: &io::Error) -> Option<Error> {
    let is_sandboxed = CODEX_SANDBOX.iter().any(is_set);
    let is_blocked = match error.kind() {
        io::ErrorKind::ReadOnlyFilesystem => is_sandboxed || is_set(&CODEX_SHELL),
        io::ErrorKind::PermissionDenied => is_sandboxed,
        _ => false,
    };
    is_blocked.then(|| in_codex("none is running, and the data folder is read-only here"))
}

fn in_codex(reason: &str) -> Error {
    Error::new(
        Code::DaemonUnavailable,
        format!("{OUT_OF_REACH} from Codex's sandbox: {reason}."),
        "Use Baton's MCP tools, which run outside the sandbox, or ask to run this command with escalated permissions.",
    )
}

/// The error for a container whose host does not answer.
pub(crate) fn from_container(error: &io::Error) -> Error {
    Error::new(
        Code::DaemonUnavailable,
        format!("{OUT_OF_REACH} on this container's host: {error}."),
        "On the host, run `baton container list`, which starts it and names the folder to mount.",
    )
}
