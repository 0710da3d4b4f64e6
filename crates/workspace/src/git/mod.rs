//! Running git so that it only reads, runs nothing that a repository names, and ends on time.

mod config;
mod objects;
mod remotes;
mod status;

use std::io::Read;
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::{OnceLock, mpsc};
use std::time::{Duration, Instant};
use std::{env, thread};

pub(crate) use remotes::remote_urls;
pub(crate) use status::Status;

use crate::Checkout;
use crate::checkout::Repository;

/// How long all the git processes of one question may take together.
pub(crate) const DEADLINE: Duration = Duration::from_secs(3);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Failure {
    /// There is no repository, or git is not installed.
    Absent,
    Refused,
    TimedOut,
}

pub(crate) struct Git<'a> {
    root: &'a Path,
    repository: &'a Repository,
    deadline: Instant,
    status: Option<&'a OnceLock<Result<Status, Failure>>>,
}

impl Checkout {
    pub(crate) fn git(&self, allowed: Duration) -> Result<Git<'_>, Failure> {
        let repository = self.repository.as_ref().ok_or(Failure::Absent)?;
        Ok(Git {
            root: &self.root,
            repository,
            deadline: Instant::now() + allowed,
            status: self.status.as_deref(),
        })
    }
}

impl Git<'_> {
    /// Runs a command that reads no file of the worktree, and so applies no filter.
    pub fn run<'a>(&self, args: impl IntoIterator<Item = &'a str>) -> Result<String, Failure> {
        self.output(self.command().args(args))
    }

    fn command(&self) -> Command {
        let mut command = Command::new("git");
        for (name, _) in env::vars_os() {
            if name.to_string_lossy().to_ascii_uppercase().starts_with("GIT_") {
                command.env_remove(name);
            }
        }
        command
            // A damaged repository must not be mistaken for one further up.
            .env("GIT_CEILING_DIRECTORIES", self.root.parent().unwrap_or(self.root))
            .env("GIT_NO_LAZY_FETCH", "1")
            // Stops the fetch in versions that do not know the variable above.
            .env("GIT_ALLOW_PROTOCOL", "")
            .arg("-C")
            .arg(self.root)
            .args(["--work-tree=.", "--no-pager", "--no-optional-locks"])
            .args(["--no-replace-objects", "--literal-pathspecs"])
            .args(["-c", "core.fsmonitor=", "-c", "core.hooksPath=/dev/null"]);
        command
    }

    fn output(&self, command: &mut Command) -> Result<String, Failure> {
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::null());
        let mut child = command.spawn().map_err(|error| match error.kind() {
            std::io::ErrorKind::NotFound => Failure::Absent,
            _ => Failure::Refused,
        })?;
        let stdout = child.stdout.take();
        let (sender, receiver) = mpsc::channel();
        // If the thread cannot start, the sender is dropped, which ends the wait below.
        let _ = thread::Builder::new().spawn(move || {
            let mut bytes = Vec::new();
            stdout?.read_to_end(&mut bytes).ok()?;
            sender.send(bytes).ok()
        });
        let received =
            receiver.recv_timeout(self.deadline.saturating_duration_since(Instant::now()));
        if received.is_err() {
            let _ = child.kill();
        }
        if received == Err(mpsc::RecvTimeoutError::Timeout) {
            // On a hung mount, even a killed process may not end.
            let _ = thread::Builder::new().spawn(move || child.wait());
            return Err(Failure::TimedOut);
        }
        match (received, child.wait()) {
            (Ok(bytes), Ok(exit)) if exit.success() => Ok(String::from_utf8_lossy(&bytes).into()),
            _ => Err(Failure::Refused),
        }
    }
}
