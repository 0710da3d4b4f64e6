//! `baton demo --keep`: creates sample data that fills every screen of the window, by calling the same operations as
//! agents do.

use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use baton_api::conversation::ListUnfinished;
use baton_api::daemon::{GetStatus, MoveSecrets, SecretStore, Stop};
use baton_api::wire::Origin;
use baton_api::{Client, Error, Home, Result, printable};
use data_encoding::BASE64;
use serde::Serialize;
use tempfile::TempDir;

use super::script::Player;

/// The sample projects' names and scripts. They run in this order, so the last appears first in lists of recent work.
const PROJECTS: [(&str, &str); 4] = [
    ("field-sensors", include_str!("projects/field-sensors.toml")),
    ("tide-tables", include_str!("projects/tide-tables.toml")),
    ("ledger-api", include_str!("projects/ledger-api.toml")),
    ("storefront", include_str!("projects/storefront.toml")),
];
const CHART: &[u8] = include_bytes!("projects/page-weight.png");

const SETTINGS: &str = "
# A volatile fact is stale at once, so that there is one to look at.
[freshness]
volatile_stale_hours = 0

# However full this disk is, it blocks no sample workspace.
[init]
disk_limit_percent = 100
";

#[derive(Serialize)]
pub struct Kept {
    /// The folder that contains the sample projects and their data folder.
    folder: PathBuf,
    /// The sample data folder, to use as `BATON_HOME`.
    home: PathBuf,
    projects: Vec<PathBuf>,
}

/// Makes the projects and their data folder, and leaves no daemon running.
pub fn make(program: &Path, folder: Option<PathBuf>) -> Result<Kept> {
    let folder = empty_folder(folder)?;
    let home = Home::at(&folder.join("data"))?;
    home.create()?;
    // Use any free port, since the person's real daemon may need the default port.
    configure(&home, "0")?;
    let person = Client::new(home.clone(), Origin::default())?.starting(program.to_owned());
    let url = person.call(&GetStatus {})?.url.unwrap_or_default();
    let filled = fill(&person, &folder);
    let projects = stop(&person).and(filled)?;
    // Pin the chosen port, so that an open browser tab can reconnect after the daemon restarts.
    configure(&home, url.rsplit_once(':').map_or("0", |(_, port)| port))?;
    Ok(Kept { home: home.path().to_owned(), folder, projects })
}

fn empty_folder(named: Option<PathBuf>) -> Result<PathBuf> {
    let Some(folder) = named else {
        return TempDir::with_prefix("baton-demo-")
            .map(TempDir::keep)
            .map_err(|error| Error::file("make a folder in", &std::env::temp_dir(), &error));
    };
    match folder.read_dir().map(|mut entries| entries.next()) {
        Ok(Some(_)) => Err(Error::invalid(
            format!("{} is not empty.", folder.display()),
            "Name a new folder, or none for a temporary one.",
        )),
        Err(error) if error.kind() != ErrorKind::NotFound => {
            Err(Error::file("use", &folder, &error))
        }
        _ => std::path::absolute(&folder).map_err(|error| Error::file("use", &folder, &error)),
    }
}

fn configure(home: &Home, port: &str) -> Result<()> {
    let file = home.path().join("config.toml");
    fs::write(&file, format!("port = {port}\n{SETTINGS}"))
        .map_err(|error| Error::file("write", &file, &error))
}

fn fill(person: &Client, folder: &Path) -> Result<Vec<PathBuf>> {
    // Keep secrets in a file, so that deleting the folder leaves nothing behind in the person's keychain.
    person.call(&MoveSecrets { to: SecretStore::File })?;
    let play = |(name, script)| {
        let repository = folder.join(name);
        Player::new(person.home(), &repository).with("chart", BASE64.encode(CHART)).play(script)?;
        Ok(repository)
    };
    leave_cut_off_conversation(person.home(), folder)?;
    PROJECTS.into_iter().map(play).collect()
}

/// Gives Now a conversation to show. It has a repository of its own, so that it changes no sample project's brief.
fn leave_cut_off_conversation(home: &Home, folder: &Path) -> Result<()> {
    let repository = folder.join("login-service");
    super::stage::make_repository(&repository)?;
    let session_folders = vec![super::cut_off::play(&repository, folder)?];
    let origin = Origin { folder: Some(repository), ..Origin::default() };
    Client::new(home.clone(), origin)?.call(&ListUnfinished { session_folders }).map(drop)
}

fn stop(person: &Client) -> Result<()> {
    Client::new(person.home().clone(), Origin::default())?.call(&Stop {})?;
    super::stage::await_exit(person.home())
}

impl Kept {
    pub fn describe(&self) -> String {
        let home = printable(&self.home.display().to_string());
        let prefix = if cfg!(windows) {
            format!("$env:BATON_HOME = '{}';", home.replace('\'', "''"))
        } else {
            format!("BATON_HOME='{}'", home.replace('\'', r"'\''"))
        };
        format!(
            "{} sample projects and their store are in {}. Your own store was not touched.\n\n  \
             {prefix} baton ui         # in a browser\n  \
             {prefix} baton-desktop    # in the window\n  \
             {prefix} baton stop       # then delete the folder",
            self.projects.len(),
            printable(&self.folder.display().to_string()),
        )
    }
}
