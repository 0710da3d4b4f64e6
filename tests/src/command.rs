//! Runs a command in a sandbox, and asserts on how it ends.

use std::ffi::OsStr;
use std::io::{Seek, Write};
use std::process::{ChildStdin, ChildStdout, Command, Output, Stdio};

use serde_json::Value;

use crate::{Process, Refusal, Sandbox};

#[must_use = "nothing runs until it is asked for a result"]
pub struct Cmd {
    pub(crate) command: Command,
    pub(crate) sandbox: Sandbox,
}

impl Cmd {
    pub(crate) fn new(command: Command, sandbox: &Sandbox) -> Self {
        Self { command, sandbox: sandbox.clone() }
    }

    pub fn arg(mut self, argument: impl AsRef<OsStr>) -> Self {
        self.command.arg(argument);
        self
    }

    /// Adds arguments that are separated by spaces.
    pub fn args(mut self, words: &str) -> Self {
        self.command.args(words.split_whitespace());
        self
    }

    pub fn env(mut self, name: &str, value: impl AsRef<OsStr>) -> Self {
        self.command.env(name, value);
        self
    }

    pub fn without_env(mut self, name: &str) -> Self {
        self.command.env_remove(name);
        self
    }

    pub fn stdin(mut self, input: impl AsRef<[u8]>) -> Self {
        let mut file = tempfile::tempfile().expect("a scratch file");
        file.write_all(input.as_ref()).and_then(|()| file.rewind()).expect("room for the input");
        self.command.stdin(file);
        self
    }

    /// Starts the command in the background.
    pub fn spawn(mut self) -> Process {
        Process::spawn(
            self.command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null()),
        )
    }

    /// Starts the command in the background, with pipes to its standard input and output.
    pub fn spawn_piped(mut self) -> (Process, ChildStdin, ChildStdout) {
        let mut process = Process::spawn(self.command.stdin(Stdio::piped()).stdout(Stdio::piped()));
        let (input, output) = (process.0.stdin.take(), process.0.stdout.take());
        (process, input.expect("a pipe"), output.expect("a pipe"))
    }

    /// Starts `baton serve` and waits until it listens. Dropping the returned process kills it with SIGKILL.
    #[track_caller]
    pub fn serving(self) -> Process {
        let sandbox = self.sandbox.clone();
        let mut daemon = self.spawn();
        crate::eventually("the daemon listens", || {
            assert!(matches!(daemon.0.try_wait(), Ok(None)), "the daemon did not start");
            sandbox.try_socket(None).is_ok()
        });
        daemon
    }

    /// Runs the command and returns its output, whether or not it succeeds.
    #[track_caller]
    pub fn output(mut self) -> Output {
        match self.command.output() {
            Ok(output) => output,
            Err(error) => panic!("could not start {:?}: {error}", self.command.get_program()),
        }
    }

    /// Runs the command, asserts that it succeeds, and returns what it printed.
    #[track_caller]
    pub fn ok(self) -> String {
        let output = self.output();
        assert!(output.status.success(), "the command failed: {output:?}");
        String::from_utf8(output.stdout).expect("UTF-8 output")
    }

    /// Runs the command with `--json`, asserts that it succeeds, and returns the parsed output.
    #[track_caller]
    pub fn json(self) -> Value {
        match self.try_json() {
            Ok(value) => value,
            Err(refusal) => panic!("the command was refused: {refusal}"),
        }
    }

    /// Runs the command, asserts that it exits with 1, and returns its error.
    #[track_caller]
    pub fn refused(self) -> Refusal {
        let output = self.output();
        assert_eq!(output.status.code(), Some(1), "{output:?}");
        Refusal::from_text(&String::from_utf8_lossy(&output.stderr))
    }

    #[track_caller]
    pub fn try_json(self) -> Result<Value, Refusal> {
        let output = self.arg("--json").output();
        let printed: Result<Value, _> = serde_json::from_slice(&output.stdout);
        match (output.status.code(), printed) {
            (Some(0), Ok(value)) => Ok(value),
            (Some(1), Ok(value)) => Err(Refusal::from_json(&value["error"])),
            _ => panic!("expected JSON, and exit status 0 or 1: {output:?}"),
        }
    }
}
