//! The demo's throw-away repository, data folder and daemon.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;

use baton_api::daemon::{GetStatus, MoveSecrets, SecretStore};
use baton_api::wire::Origin;
use baton_api::{Client, Code, Error, Home, Result};
use tempfile::TempDir;

const LOGIN: &str = "from collections import Counter\n\nattempts = Counter()\n";

pub struct Stage {
    pub program: PathBuf,
    /// A client of the demo's daemon that calls as the person.
    pub person: Client,
    folder: TempDir,
}

impl Stage {
    pub fn new(program: &Path) -> Result<Self> {
        let folder = TempDir::with_prefix("baton-demo-")
            .map_err(|error| Error::file("make a folder in", &std::env::temp_dir(), &error))?;
        let home = Home::at(&folder.path().join("data"))?;
        home.create()?;
        // Use any free port, since the person's real daemon may need the default port.
        let config = home.path().join("config.toml");
        fs::write(&config, "port = 0\n").map_err(|error| Error::file("write", &config, &error))?;
        let person = Client::new(home, Origin::default())?.starting(program.to_owned());
        Ok(Self { program: program.to_owned(), person, folder })
    }

    pub fn path(&self) -> &Path {
        self.folder.path()
    }

    pub fn repository(&self) -> PathBuf {
        self.path().join("shop")
    }

    pub fn make_repository(&self) -> Result<()> {
        make_repository(&self.repository())
    }

    /// Kills the daemon, waits until it is gone, and gives its pid.
    pub fn kill_daemon(&self) -> Result<u32> {
        let pid = self.person.call(&GetStatus {})?.pid;
        kill(pid)?;
        await_exit(self.person.home())?;
        Ok(pid)
    }

    pub fn move_secrets_to_file(&self) -> Result<()> {
        self.person.call(&MoveSecrets { to: SecretStore::File }).map(drop)
    }

    /// Stops the daemon and deletes the demo's folder. The demo's secret is first moved out of the person's keychain
    /// and into that folder.
    pub fn clear(self) -> Result<()> {
        let moved = self.move_secrets_to_file();
        self.kill_daemon()?;
        moved.map_err(|error| {
            let cause = format!("The demo's secret may remain in the keychain. {}", error.cause);
            Error::new(error.code, cause, "It opens nothing now, and can stay.")
        })?;
        let path = self.path().to_owned();
        self.folder.close().map_err(|error| Error::file("delete", &path, &error))
    }
}

/// Makes the repository in which the demo's first agent is cut off.
pub fn make_repository(repository: &Path) -> Result<()> {
    let source = repository.join("src");
    fs::create_dir_all(&source)
        .and_then(|()| fs::write(source.join("login.py"), LOGIN))
        .map_err(|error| Error::file("write in", &source, &error))?;
    git(repository, &["init", "--initial-branch=main"])?;
    commit(repository, "Count login attempts").map(drop)
}

/// Waits until the daemon has released the lock on its data folder.
pub fn await_exit(home: &Home) -> Result<()> {
    let lock = home.lock_file();
    File::open(&lock)
        .and_then(|held| held.lock_shared())
        .map_err(|error| Error::file("lock", &lock, &error))
}

/// Commits all that is in the repository, and gives the commit's short hash.
pub fn commit(repository: &Path, message: &str) -> Result<String> {
    git(repository, &["add", "."])?;
    git(repository, &["commit", "--message", message])?;
    git(repository, &["rev-parse", "--short", "HEAD"])
}

/// Runs git without the person's settings, hooks or `GIT_DIR`.
pub fn git(repository: &Path, arguments: &[&str]) -> Result<String> {
    let mut git = Command::new("git");
    for (name, _) in std::env::vars_os() {
        if name.as_encoded_bytes().starts_with(b"GIT_") {
            git.env_remove(name);
        }
    }
    git.env("GIT_CONFIG_NOSYSTEM", "1").env("GIT_CONFIG_GLOBAL", repository.join("none"));
    git.args(["-c", "user.name=Baton demo", "-c", "user.email=demo@example.invalid"]);
    execute(git.args(arguments).current_dir(repository))
}

#[cfg(unix)]
pub fn kill(pid: u32) -> Result<()> {
    use rustix::process::{Pid, Signal, kill_process};
    let process = Pid::from_raw(pid.cast_signed()).ok_or_else(|| Error::internal("No such pid"))?;
    kill_process(process, Signal::KILL).map_err(Error::internal)
}

#[cfg(windows)]
pub fn kill(pid: u32) -> Result<()> {
    execute(Command::new("taskkill").args(["/F", "/PID", &pid.to_string()])).map(drop)
}

fn execute(command: &mut Command) -> Result<String> {
    let program = command.get_program().display().to_string();
    let output = command.output().map_err(|error| {
        Error::not_found(
            format!("Could not run {program}: {error}."),
            format!("Install {program}."),
        )
    })?;
    if output.status.success() {
        return Ok(String::from_utf8_lossy(&output.stdout).trim().to_owned());
    }
    let words = String::from_utf8_lossy(&output.stderr);
    let cause = format!("{program} failed ({}). {}", output.status, words.trim());
    Err(Error::new(Code::Internal, cause, "Put that right, and run `baton demo` again."))
}
