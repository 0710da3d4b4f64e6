//! `baton service`: installs a systemd user unit that keeps the daemon running and syncing on a machine without the
//! tray application.

use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use baton_api::{Code, Error, Home, Result};
use serde_json::json;

use super::{daemon, setup};
use crate::console::{Console, Outcome};

const NAME: &str = "baton.service";
const TEMPLATE: &str = include_str!("../../../../assets/baton.service");

#[derive(clap::Subcommand)]
pub enum Command {
    /// Have systemd run the daemon for this data folder, now and at each login
    Install,
    /// Stop the service and remove its unit; the data stays
    Uninstall,
}

impl Command {
    pub fn run(self, console: &Console) -> Outcome {
        if !cfg!(target_os = "linux") {
            return Err(Error::invalid(
                "Only Linux has systemd.",
                "Choose Start at login in the tray's menu.",
            ));
        }
        match self {
            Self::Install => install(console, &unit_file()?),
            Self::Uninstall => uninstall(console, &unit_file()?),
        }
    }
}

fn install(console: &Console, file: &Path) -> Outcome {
    is_installed(file)?;
    // Call systemctl first, so that no unit file is written on a machine without systemd.
    systemctl(&["daemon-reload"])?;
    let unit = unit(&setup::machine()?.keep_program()?, &Home::find()?)?;
    let written = fs::create_dir_all(file.parent().unwrap_or(file));
    written
        .and_then(|()| fs::write(file, unit))
        .map_err(|error| Error::file("write", file, &error))?;
    systemctl(&["enable", NAME])?;
    // Stop any daemon that a client started, since it holds the lock that the service needs.
    daemon::stop_and_wait(console)?;
    systemctl(&["restart", NAME])?;
    console.show(&json!({ "unit": file.to_string_lossy() }), |_| {
        format!(
            "Installed {}, and started it.\nTo run it from boot, with nobody logged in: `loginctl enable-linger`.",
            file.display()
        )
    })
}

fn uninstall(console: &Console, file: &Path) -> Outcome {
    if !is_installed(file)? {
        return console.show(&json!({ "removed": null }), |_| "It was not installed.".to_owned());
    }
    systemctl(&["disable", "--now", NAME])?;
    fs::remove_file(file).map_err(|error| Error::file("remove", file, &error))?;
    systemctl(&["daemon-reload"])?;
    console.show(&json!({ "removed": file.to_string_lossy() }), |_| {
        format!("Removed {}. The first call that needs the daemon starts it.", file.display())
    })
}

fn unit_file() -> Result<PathBuf> {
    let named = std::env::var_os("XDG_CONFIG_HOME").map(PathBuf::from);
    let settings = named.filter(|folder| folder.is_absolute());
    Ok(settings.unwrap_or(Home::user()?.join(".config")).join("systemd/user").join(NAME))
}

/// Whether Baton's unit file is installed. Fails if the file exists but the person wrote it, so that it is not
/// overwritten.
fn is_installed(file: &Path) -> Result<bool> {
    match fs::read_to_string(file) {
        Ok(unit) if unit.lines().next() == TEMPLATE.lines().next() => Ok(true),
        Ok(_) => Err(Error::new(
            Code::Conflict,
            format!("{} was not written by Baton.", file.display()),
            "Move it away, and try again.",
        )),
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(false),
        Err(error) => Err(Error::file("read", file, &error)),
    }
}

fn unit(program: &Path, home: &Home) -> Result<String> {
    let model = baton_api::named_folder::model()?;
    let mut settings = format!("ExecStart=\"{}\" serve", escaped(program)?);
    for (name, folder) in [("BATON_HOME", Some(home.path())), ("BATON_MODEL_DIR", model.as_deref())]
    {
        if let Some(folder) = folder {
            settings += &format!("\nEnvironment=\"{name}={}\"", escaped(folder)?);
        }
    }
    let filled = |line: &'static str| if line.starts_with("ExecStart=") { &settings } else { line };
    Ok(TEMPLATE.lines().flat_map(|line| [filled(line), "\n"]).collect())
}

/// Escapes a path for use between double quotes in a systemd unit.
fn escaped(path: &Path) -> Result<String> {
    let text = path.to_str().filter(|text| !text.contains(char::is_control)).ok_or_else(|| {
        Error::invalid(format!("A unit cannot name {path:?}."), "Give it a name of plain text.")
    })?;
    Ok(text.replace('\\', r"\\").replace('"', "\\\"").replace('%', "%%"))
}

fn systemctl(arguments: &[&str]) -> Result<()> {
    let fault = match std::process::Command::new("systemctl").arg("--user").args(arguments).output()
    {
        Ok(output) if output.status.success() => return Ok(()),
        Ok(output) => String::from_utf8_lossy(&output.stderr).into_owned(),
        Err(error) => error.to_string(),
    };
    Err(Error::new(
        Code::DaemonUnavailable,
        format!(
            "`systemctl --user {}` failed: {}.",
            arguments.join(" "),
            fault.trim().trim_end_matches('.')
        ),
        "Log in as this user directly, not through su or sudo. Without systemd, have your init system run `baton serve`.",
    ))
}
