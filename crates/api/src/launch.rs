//! Starts the daemon as a detached process, so that it outlives the client that started it.

use std::io::Read;
use std::path::Path;
use std::process::{Child, Command, Stdio};

use crate::named_folder::{self, MODEL_DIR};
use crate::{Code, Error, Home, Result};

/// The variable that locates D-Bus, and so the keychain. Coding agents remove it from the environment of the `baton
/// mcp` that they start.
#[cfg(target_os = "linux")]
const SESSION_BUS: &str = "DBUS_SESSION_BUS_ADDRESS";

pub(crate) struct Launch<'a> {
    program: &'a Path,
    home: &'a Home,
    child: Option<Child>,
}

impl<'a> Launch<'a> {
    pub fn new(program: &'a Path, home: &'a Home) -> Self {
        Self { program, home, child: None }
    }

    pub fn has_started(&self) -> bool {
        self.child.is_some()
    }

    /// Starts a daemon unless one is already starting. Fails with the previous attempt's error, if that daemon could
    /// not start.
    pub fn advance(&mut self) -> Result<()> {
        if let Some(child) = &mut self.child {
            match child.try_wait().map_err(Error::internal)? {
                None => return Ok(()),
                Some(status) if status.code().is_some_and(|code| code != 0) => {
                    return Err(startup_error(child));
                }
                // The daemon that we started lost the race for the lock to another, or was killed.
                Some(_) => self.child = None,
            }
        }
        if !self.home.is_locked() {
            self.child = Some(self.spawn()?);
        }
        Ok(())
    }

    fn spawn(&self) -> Result<Child> {
        self.home.create()?;
        let mut command = Command::new(self.program);
        command
            .args(["serve", "--detached"])
            .env("BATON_HOME", self.home.path())
            .current_dir(self.home.path());
        // Pass the model's folder as an absolute path, since the daemon has a different working directory. An invalid
        // value is inherited unchanged, so that the daemon can warn about it.
        let model = named_folder::model().ok().flatten();
        command.envs(model.map(|folder| (MODEL_DIR, folder)));
        command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::piped());
        #[cfg(target_os = "linux")]
        if std::env::var_os(SESSION_BUS).is_none() {
            command.envs(from_ancestors(SESSION_BUS).map(|address| (SESSION_BUS, address)));
        }
        #[cfg(windows)]
        {
            const NO_WINDOW_AND_OWN_GROUP: u32 = 0x0800_0200;
            std::os::windows::process::CommandExt::creation_flags(
                &mut command,
                NO_WINDOW_AND_OWN_GROUP,
            );
        }
        command.spawn().map_err(|error| {
            let cause = format!("Could not start {}: {error}.", self.program.display());
            Error::new(Code::DaemonUnavailable, cause, "Install Baton again, or run `baton serve`.")
        })
    }
}

impl Drop for Launch<'_> {
    /// Reaps the daemon's process when it exits. A long-lived client would otherwise collect a zombie for each dead
    /// daemon.
    fn drop(&mut self) {
        if let Some(mut child) = self.child.take() {
            std::thread::spawn(move || child.wait());
        }
    }
}

/// Reads the error that a detached daemon prints, as JSON, when it cannot start.
fn startup_error(child: &mut Child) -> Error {
    let mut words = String::new();
    if let Some(mut stderr) = child.stderr.take() {
        let _ = stderr.read_to_string(&mut words);
    }
    serde_json::from_str(&words).unwrap_or_else(|_| {
        let cause = format!("The daemon could not start: {}", words.trim());
        Error::new(Code::DaemonUnavailable, cause, "Run `baton serve` in a terminal to see why.")
    })
}

/// Looks up an environment variable in this process's ancestors, nearest first, stopping at another user's process.
#[cfg(target_os = "linux")]
fn from_ancestors(variable: &str) -> Option<String> {
    use std::fs;
    use std::os::unix::fs::MetadataExt;

    let parent_of = |process: &String| {
        let status = fs::read_to_string(format!("{process}/status")).ok()?;
        let pid = status.lines().find_map(|line| line.strip_prefix("PPid:"))?;
        Some(format!("/proc/{}", pid.trim()))
    };
    let user = rustix::process::geteuid().as_raw();
    let prefix = format!("{variable}=");
    std::iter::successors(parent_of(&"/proc/self".to_owned()), parent_of)
        .take_while(|process| fs::metadata(process).is_ok_and(|about| about.uid() == user))
        .find_map(|process| {
            let environment = fs::read(format!("{process}/environ")).ok()?;
            let mut pairs = environment.split(|&byte| byte == 0);
            let value = pairs.find_map(|pair| pair.strip_prefix(prefix.as_bytes()))?;
            String::from_utf8(value.to_vec()).ok()
        })
}
