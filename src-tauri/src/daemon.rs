//! The tray application's connection to the daemon, and the Tauri commands through which the window calls it.

use std::env;
use std::path::PathBuf;

use baton_api::wire::Origin;
use baton_api::{Client, Error, Home, Result};
use parking_lot::Mutex;
use serde_json::Value;
use tauri::{AppHandle, Manager, State};

pub struct Daemon {
    /// A client that starts the daemon if it is not running.
    pub client: Client,
    /// A client that never starts the daemon, and so notices when it dies.
    pub observer: Client,
    /// While the daemon cannot be reached, the reason.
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

/// Calls an operation with the person's rights, on behalf of the window. The reply is JSON text, because the web view
/// would round its large numbers.
#[tauri::command]
pub async fn call(app: AppHandle, operation: String, input: Value) -> Result<String> {
    let call = move || app.state::<Daemon>().client.call_json(&operation, &input);
    let reply = tauri::async_runtime::spawn_blocking(call).await.map_err(Error::internal)??;
    Ok(reply.get().to_owned())
}

/// Returns the reason that the daemon cannot be reached, if any, for a window that opened after the failure was
/// announced.
#[tauri::command]
pub fn outage(daemon: State<Daemon>) -> Option<Error> {
    daemon.outage.lock().clone()
}
