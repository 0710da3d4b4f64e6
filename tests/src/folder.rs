//! A working directory in a sandbox, with helpers to run commands and agents in it.

use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::{Caller, Cmd, Era, Http, Json, Mcp, Refusal, Sandbox};

#[derive(Clone)]
pub struct Folder {
    pub sandbox: Sandbox,
    pub path: PathBuf,
}

impl Folder {
    pub(crate) fn create(sandbox: &Sandbox, path: PathBuf) -> Self {
        fs::create_dir_all(&path).expect("a folder in the sandbox");
        Self { sandbox: sandbox.clone(), path }
    }

    /// Returns a sub-folder, creating it if need be.
    pub fn folder(&self, name: impl AsRef<Path>) -> Self {
        Self::create(&self.sandbox, self.path.join(name))
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) -> PathBuf {
        let file = self.path.join(name);
        fs::create_dir_all(file.parent().expect("a file has a folder")).expect("its folder");
        fs::write(&file, contents).expect("a file in the sandbox");
        file
    }

    #[track_caller]
    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path.join(name)).expect("a text file")
    }

    /// Every file in or below this folder that contains `text`.
    pub fn files_holding(&self, text: &str) -> Vec<PathBuf> {
        let found = self.run("grep", "-rlaF -e").arg(text).arg(&self.path).output();
        String::from_utf8_lossy(&found.stdout).lines().map(PathBuf::from).collect()
    }

    /// Commits everything, and gives the commit's id.
    pub fn commit(&self, message: &str) -> String {
        self.git("add --all").ok();
        self.git("commit --allow-empty --message").arg(message).ok();
        self.git("rev-parse HEAD").ok().trim().to_owned()
    }

    /// Prepares a command in this folder. `words` is split at spaces, so add any argument that contains a space with
    /// [`Cmd::arg`].
    pub fn run(&self, program: impl AsRef<OsStr>, words: &str) -> Cmd {
        let mut command = self.sandbox.command(program);
        command.current_dir(&self.path).args(words.split_whitespace());
        Cmd::new(command, &self.sandbox)
    }

    pub fn git(&self, words: &str) -> Cmd {
        self.run("git", words)
    }

    pub fn baton(&self, words: &str) -> Cmd {
        self.run(self.sandbox.binary(), words)
    }

    /// An agent connected over stdio to a `baton mcp` started in this folder.
    pub fn agent(&self, name: &str) -> Mcp {
        self.baton("mcp --agent").arg(name).mcp(Era::Handshake)
    }

    /// An agent connected over HTTP, with a bearer key that is allowed in this project.
    pub fn keyed_agent(&self, name: &str) -> Http {
        let added = self.baton("agent add").arg(name).json();
        self.sandbox.http().with_key(added.text("key"))
    }
}

/// Calls operations as the person, through `baton call`.
impl Caller for Folder {
    fn try_call(&self, operation: &str, arguments: Value) -> Result<Value, Refusal> {
        self.baton("call").arg(operation).arg(arguments.to_string()).try_json()
    }
}
