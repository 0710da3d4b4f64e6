//! Running git so that it only reads, runs nothing that a repository names, and ends on time.

mod blobs;
mod config;
mod filtered;
mod index;
mod objects;
mod patch;
mod reftable;
mod remotes;
mod repository;
mod ssh;
mod status;

use std::io::{self, Read, Write};
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::mpsc;
use std::time::{Duration, Instant};
use std::{env, thread};

pub(crate) use patch::Patch;
pub(crate) use remotes::remote_urls;
pub(crate) use repository::Repository;
pub(crate) use ssh::{ssh_config, ssh_host_name};
pub(crate) use status::{SharedStatus, Status};

use crate::Checkout;

/// How long all the git processes for one query may take together.
pub const DEADLINE: Duration = Duration::from_secs(5);

/// Enough to list the index of two million files.
const MAX_OUTPUT_BYTES: u64 = 256 << 20;

/// Why git gave no answer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Failure {
    /// There is no repository, or git is not installed.
    #[error("there is no git here")]
    Absent,
    #[error("another user owns this repository, and git's `safe.directory` does not list it")]
    NotOwned,
    #[error("git cannot read this repository")]
    Refused,
    #[error("git did not answer in time")]
    TimedOut,
}

pub(crate) struct Git<'a> {
    root: &'a Path,
    repository: &'a Repository,
    deadline: Instant,
    status: Option<&'a SharedStatus>,
}

impl Checkout {
    pub(crate) fn git(&self, allowed: Duration) -> Result<Git<'_>, Failure> {
        let repository = self.repository.as_ref().ok_or(Failure::Absent)?;
        let deadline = Instant::now() + allowed;
        Ok(Git {
            root: &self.root,
            repository,
            deadline: self.deadline.map_or(deadline, |shared| shared.min(deadline)),
            status: self.status.as_deref(),
        })
    }

    /// Why git cannot be asked about this repository, if it cannot.
    pub fn git_failure(&self) -> Option<Failure> {
        self.git(DEADLINE).and_then(|git| git.status()).err()
    }
}

impl Git<'_> {
    /// Runs a command that reads no file of the worktree, and so applies no filter.
    pub fn run<'a>(&self, args: impl IntoIterator<Item = &'a str>) -> Result<String, Failure> {
        self.output(self.command().args(args))
    }

    /// As [`Self::run`], for a command that reads `input`, and whose output need not be text.
    pub fn run_with_input<'a>(
        &self,
        args: impl IntoIterator<Item = &'a str>,
        input: String,
    ) -> Result<Vec<u8>, Failure> {
        self.bytes(self.command().args(args), input)
    }

    /// The commits that `git rev-list` selects, newest first. `args` must hold the `--` that ends the revisions.
    pub fn commits<'a>(
        &self,
        args: impl IntoIterator<Item = &'a str>,
    ) -> Result<Vec<String>, Failure> {
        Ok(self.run(["rev-list"].into_iter().chain(args))?.lines().map(str::to_owned).collect())
    }

    pub fn is_shallow(&self) -> bool {
        self.repository.is_shallow()
    }

    fn is_late(&self) -> bool {
        Instant::now() >= self.deadline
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
            // Stops a partial clone from fetching in versions of git that do not know the variable above.
            .env("GIT_ALLOW_PROTOCOL", "")
            .arg("-C")
            .arg(self.root)
            .args(["--work-tree=.", "--no-pager", "--no-optional-locks"])
            .args(["--no-replace-objects", "--literal-pathspecs"])
            .args(["-c", "core.fsmonitor=", "-c", "core.hooksPath=/dev/null"]);
        command
    }

    fn output(&self, command: &mut Command) -> Result<String, Failure> {
        Ok(String::from_utf8_lossy(&self.bytes(command, String::new())?).into_owned())
    }

    fn bytes(&self, command: &mut Command, input: String) -> Result<Vec<u8>, Failure> {
        match self.finish(command.stdout(Stdio::piped()).stderr(Stdio::null()), input)? {
            (true, output) => Ok(output),
            (false, _) => Err(self.cause_of_refusal()),
        }
    }

    /// Works out why git refused to run. Git's message names the setting at fault whatever language it is in.
    fn cause_of_refusal(&self) -> Failure {
        let mut command = self.command();
        command.args(["rev-parse", "--git-dir"]).stdout(Stdio::null()).stderr(Stdio::piped());
        match self.finish(&mut command, String::new()) {
            Ok((false, error)) if String::from_utf8_lossy(&error).contains("safe.directory") => {
                Failure::NotOwned
            }
            _ => Failure::Refused,
        }
    }

    /// Runs a command that has one output piped, and gives whether it succeeded, with that output.
    fn finish(&self, command: &mut Command, input: String) -> Result<(bool, Vec<u8>), Failure> {
        if self.is_late() {
            return Err(Failure::TimedOut);
        }
        command.stdin(if input.is_empty() { Stdio::null() } else { Stdio::piped() });
        let mut child = command.spawn().map_err(|error| match error.kind() {
            io::ErrorKind::NotFound => Failure::Absent,
            _ => Failure::Refused,
        })?;
        if let Some(mut stdin) = child.stdin.take()
            && thread::Builder::new().spawn(move || stdin.write_all(input.as_bytes())).is_err()
        {
            let _ = child.kill();
        }
        let (stdout, stderr) = (child.stdout.take(), child.stderr.take());
        let (sender, receiver) = mpsc::channel();
        // If the thread cannot start or the output is too long, the sender is dropped, which ends the wait below.
        let _ = thread::Builder::new().spawn(move || {
            let pipe: Box<dyn Read> = match stdout {
                Some(stdout) => Box::new(stdout),
                None => Box::new(stderr?),
            };
            let mut bytes = Vec::new();
            let length = pipe.take(MAX_OUTPUT_BYTES).read_to_end(&mut bytes).ok()?;
            ((length as u64) < MAX_OUTPUT_BYTES).then(|| sender.send(bytes))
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
            (Ok(bytes), Ok(exit)) => Ok((exit.success(), bytes)),
            _ => Err(Failure::Refused),
        }
    }
}
