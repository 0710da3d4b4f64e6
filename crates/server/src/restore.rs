//! Replaces the store with a backup, which requires stopping the daemon and taking its lock.

use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};

use baton_api::backup::Restored;
use baton_api::{Code, Error, Home, Result};
use baton_core::{Settings, Staged};

use crate::{Vault, daemon};

const TIMEOUT: Duration = Duration::from_secs(60);

pub fn stage(home: &Home, backup: &Path) -> Result<Staged> {
    Staged::new(backup, daemon::environment(home, Arc::new(Vault::new(home)), Settings::default())?)
}

/// Restores a backup while holding the daemon's lock. Clients wait meanwhile, and then start a daemon on the restored
/// store.
pub fn restore(home: &Home, staged: Staged, stop_daemon: impl Fn()) -> Result<Restored> {
    let deadline = Instant::now() + TIMEOUT;
    // Keep trying, since the tray or an agent may start a new daemon as soon as the old one stops.
    while Instant::now() < deadline {
        if let Some(_lock) = daemon::lock(home)? {
            return staged.replace();
        }
        stop_daemon();
    }
    let next_step = "Nothing was changed. Quit the tray and your agents, and try again.";
    Err(Error::new(Code::DaemonUnavailable, "The daemon would not stay stopped.", next_step))
}
