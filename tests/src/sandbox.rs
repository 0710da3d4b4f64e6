//! A simulated machine for one test: a scratch HOME and BATON_HOME, an empty environment, and no keychain unless one is
//! started.

use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;

use rustix::process::{Pid, Signal, kill_process};
use serde_json::Value;
use tempfile::TempDir;

use crate::{Cmd, Folder, Json, eventually};

const GIT_CONFIG: &str = "[user]\nname = Test\nemail = test@example.invalid\n\
    [init]\ndefaultBranch = main\n[safe]\ndirectory = *\n[maintenance]\nauto = false\n";

/// A handle to a simulated machine. Dropping the last clone stops its daemon and deletes its files.
#[derive(Clone)]
pub struct Sandbox(Arc<Machine>);

struct Machine {
    baton: PathBuf,
    root: PathBuf,
    _files: TempDir,
}

impl Sandbox {
    pub fn new(baton: impl AsRef<Path>) -> Self {
        let files = TempDir::with_prefix("baton-").expect("a scratch folder");
        let sandbox = Self(Arc::new(Machine {
            baton: dunce::canonicalize(baton).expect("the baton binary"),
            root: dunce::canonicalize(files.path()).expect("the scratch folder's path"),
            _files: files,
        }));
        sandbox.home().write(".gitconfig", GIT_CONFIG);
        sandbox.configure("port = 0\n");
        sandbox
    }

    pub fn binary(&self) -> &Path {
        &self.0.baton
    }

    /// A path outside the home folder, which need not exist.
    pub fn path(&self, name: &str) -> PathBuf {
        self.0.root.join(name)
    }

    /// The sandbox's data folder, which is its BATON_HOME.
    pub fn data(&self) -> PathBuf {
        self.path("data")
    }

    /// Replaces `config.toml`, which the next daemon reads. Keep `port = 0` in it.
    pub fn configure(&self, toml: &str) {
        Folder::create(self, self.data()).write("config.toml", toml);
    }

    /// Where a volume with this label would be mounted. Sync looks for a moved stick among these, and never among the
    /// real machine's volumes.
    pub fn volume(&self, label: &str) -> PathBuf {
        Folder::create(self, self.path("media")).path.join(label)
    }

    pub fn home(&self) -> Folder {
        Folder::create(self, self.path("home"))
    }

    /// Creates a git repository under the home folder, with one commit that is unique to it.
    pub fn repo(&self, name: &str) -> Folder {
        let repo = self.home().folder(name);
        repo.git("init").ok();
        repo.write("README.md", format!("# {name}\n"));
        repo.commit("Start");
        repo
    }

    pub fn clone_repo(&self, source: impl AsRef<OsStr>, name: &str) -> Folder {
        self.home().git("clone --quiet").arg(source).arg(name).ok();
        self.home().folder(name)
    }

    /// A clone of Baton's own repository.
    pub fn clone_of_baton(&self) -> Folder {
        self.clone_repo(Path::new(env!("CARGO_MANIFEST_DIR")).join(".."), "baton")
    }

    /// Runs `baton` in the home folder.
    pub fn baton(&self, words: &str) -> Cmd {
        self.home().baton(words)
    }

    /// `baton status --json`, if a daemon is running.
    pub fn running(&self) -> Option<Value> {
        let output = self.baton("status --json").output();
        output.status.success().then(|| serde_json::from_slice(&output.stdout).expect("JSON"))
    }

    /// The daemon's status, starting one if need be.
    pub fn status(&self) -> Value {
        self.baton("call status {}").json()
    }

    /// The number of entries in the log. Tests compare it before and after an action to show that nothing was written.
    pub fn entries(&self) -> u64 {
        self.status().number("entries")
    }

    /// Stops the daemon with `baton stop`, which returns once its lock is free. On Linux, this also waits for its
    /// process to exit.
    pub fn stop(&self) {
        if let Some(pid) = self.baton("stop").json()["stopped"].as_u64() {
            eventually("the daemon has ended", || {
                fs::read_link(format!("/proc/{pid}/cwd")).is_err()
            });
        }
    }

    /// `kill -9` of the daemon, which must be running.
    #[track_caller]
    pub fn kill(&self) {
        let pid = self.running().expect("a daemon to kill").number("pid");
        let process = i32::try_from(pid).ok().and_then(Pid::from_raw).expect("a process id");
        kill_process(process, Signal::KILL).expect("the daemon is ours to kill");
        eventually("the daemon is gone", || self.running().is_none_or(|now| now["pid"] != pid));
    }

    pub(crate) fn bus_address(&self) -> String {
        self.0.bus_address()
    }

    pub(crate) fn command(&self, program: impl AsRef<OsStr>) -> Command {
        self.0.command(program)
    }
}

impl Machine {
    /// The sandbox's own D-Bus address. Nothing listens there until a test starts a keychain, so the developer's real
    /// keychain is never found.
    fn bus_address(&self) -> String {
        format!("unix:path={}", self.root.join("bus").display())
    }

    /// Prepares a command with an emptied environment. Otherwise, tests run from a coding agent's shell would make
    /// `baton` act as that agent.
    fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command
            .env_clear()
            .env("PATH", std::env::var_os("PATH").unwrap_or_default())
            .env("HOME", self.root.join("home"))
            .env("BATON_HOME", self.root.join("data"))
            .env("BATON_MOUNT_DIR", self.root.join("media"))
            .env("DBUS_SESSION_BUS_ADDRESS", self.bus_address())
            .env("GIT_CONFIG_NOSYSTEM", "1")
            .current_dir(self.root.join("home"));
        command
    }
}

impl Drop for Machine {
    fn drop(&mut self) {
        let _ = self.command(&self.baton).arg("stop").output();
        if std::thread::panicking() {
            for log in fs::read_dir(self.root.join("data/logs")).into_iter().flatten().flatten() {
                eprintln!(
                    "The daemon's log:\n{}",
                    fs::read_to_string(log.path()).unwrap_or_default()
                );
            }
        }
    }
}
