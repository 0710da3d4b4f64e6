//! The way to the daemon, and the commands that give the screens the use of it.

use std::env;
use std::path::PathBuf;

use baton_api::wire::Origin;
use baton_api::{Client, Error, Home, Result};
use parking_lot::Mutex;
use serde_json::Value;
use serde_json::value::RawValue;
use tauri::{AppHandle, Manager, State};

pub struct Daemon {
    /// Starts a daemon when there is none.
    pub client: Client,
    /// Never starts one, and so notices when the daemon dies.
    pub observer: Client,
    /// Why the daemon cannot be reached, while it cannot.
    pub outage: Mutex<Option<Error>>,
}

impl Daemon {
    pub fn find() -> Result<Self> {
        let home = Home::find()?;
        Ok(Self {
            client: Client::new(home.clone(), Origin::default())?.starting(program()),
            observer: Client::new(home, Origin::default())?,
            outage: Mutex::default(),
        })
    }
}

/// The `baton` beside this executable, else its bare name, which the system looks up on PATH.
pub fn program() -> PathBuf {
    let name = format!("baton{}", env::consts::EXE_SUFFIX);
    let beside = env::current_exe().ok().map(|own| own.with_file_name(&name));
    beside.filter(|path| path.is_file()).unwrap_or_else(|| name.into())
}

/// Calls an operation as the person.
#[tauri::command]
pub async fn call(app: AppHandle, operation: String, input: Value) -> Result<Box<RawValue>> {
    let call = move || app.state::<Daemon>().client.call_json(&operation, &input);
    tauri::async_runtime::spawn_blocking(call).await.map_err(Error::internal)?
}

/// Tells a new window of an outage that began before it was listening.
#[tauri::command]
pub fn outage(daemon: State<Daemon>) -> Option<Error> {
    daemon.outage.lock().clone()
}
