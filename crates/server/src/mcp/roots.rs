//! Asks the client which folders it has open, its MCP "roots". VS Code starts a user-level server in the home folder, so
//! without them a call would name no project.
//!
//! A process has one standard input and so one client, which is why the state here is static.

use std::io::stdout;
use std::path::PathBuf;
use std::time::Duration;

use baton_api::wire;
use baton_clients::hook::folder_named;
use parking_lot::{Condvar, Mutex};
use serde_json::{Value, json};

/// How long a call waits for the client's answer. After that, calls go ahead without waiting.
const PATIENCE: Duration = Duration::from_secs(5);
/// A longer message is a tool call, which is not worth parsing here.
const LONGEST_MESSAGE: usize = 64 << 10;
const ID_PREFIX: &str = "baton-roots-";

/// `None` unless this server needs roots and its client may offer them.
static ROOTS: Mutex<Option<Roots>> = Mutex::new(None);
static ANSWERED: Condvar = Condvar::new();

#[derive(Default)]
struct Roots {
    are_offered: bool,
    /// How many times the client has been asked. Only its answer to the latest request counts.
    requests: u64,
    is_awaited: bool,
    folders: Vec<PathBuf>,
}

/// Makes the server ask its client for roots. Call this before serving, if the working directory is not a project.
pub fn ask_for_roots() {
    *ROOTS.lock() = Some(Roots::default());
}

/// Looks at each line that the client sends, in order. Returns true if the line answers a request for roots, and so
/// needs no other handling.
pub fn intercept(line: &[u8]) -> bool {
    let mut state = ROOTS.lock();
    let Some(roots) = state.as_mut().filter(|_| line.len() <= LONGEST_MESSAGE) else {
        return false;
    };
    let Ok(message) = serde_json::from_slice::<Value>(line) else { return false };
    match (message["method"].as_str(), message["id"].as_str()) {
        (Some("initialize"), _) => {
            roots.are_offered = message["params"]["capabilities"]["roots"].is_object();
        }
        (Some("notifications/initialized" | "notifications/roots/list_changed"), _)
            if roots.are_offered =>
        {
            roots.request();
        }
        (Some("tools/call"), _) if !roots.are_offered => *state = None,
        (None, Some(id)) if id.starts_with(ID_PREFIX) => {
            if id == roots.latest_id() {
                roots.accept(&message["result"]);
            }
            return true;
        }
        _ => {}
    }
    false
}

/// The folders that the client has open. This may wait for its answer, so another thread must be reading its messages.
pub fn folders() -> Vec<PathBuf> {
    let mut state = ROOTS.lock();
    let is_awaited = |state: &mut Option<Roots>| state.as_ref().is_some_and(|it| it.is_awaited);
    ANSWERED.wait_while_for(&mut state, is_awaited, PATIENCE);
    let Some(roots) = state.as_mut() else { return Vec::new() };
    roots.is_awaited = false;
    roots.folders.clone()
}

impl Roots {
    fn latest_id(&self) -> String {
        format!("{ID_PREFIX}{}", self.requests)
    }

    fn request(&mut self) {
        self.requests += 1;
        let request = json!({ "jsonrpc": "2.0", "id": self.latest_id(), "method": "roots/list" });
        self.is_awaited = wire::write_line(stdout().lock(), &request).is_ok();
    }

    /// Takes the client's answer. An error, which Cursor may give although it offers roots, has no result and so no roots.
    fn accept(&mut self, result: &Value) {
        let roots = result["roots"].as_array().into_iter().flatten();
        self.folders = roots.filter_map(|root| folder_named(root["uri"].as_str()?)).collect();
        self.is_awaited = false;
        ANSWERED.notify_all();
    }
}
