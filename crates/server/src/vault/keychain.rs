//! Stores secrets in the OS keychain.
//!
//! Every operation opens a new connection, because a connection does not survive a restart of the keychain. Every
//! operation also has a timeout, because an unlock prompt blocks until someone answers it.

use std::fmt::Display;
use std::sync::mpsc;
use std::time::Duration;

#[cfg(target_os = "macos")]
use apple_native_keyring_store::keychain::Store;
use baton_api::{Code, Error, Result};
use keyring_core::api::CredentialStoreApi;
use keyring_core::{Entry, Error as Refusal};
#[cfg(windows)]
use windows_native_keyring_store::Store;
#[cfg(target_os = "linux")]
use zbus_secret_service_keyring_store::Store;

use super::Backend;

const SERVICE: &str = "baton";
const TIMEOUT: Duration = Duration::from_secs(5);

const UNLOCK: &str = "Unlock it and try again. While it is unlocked, `baton secrets move file` makes Baton do without it.";
const RECONNECT: &str = "Start it, run `baton stop`, and try again from your desktop session. \
    While it is running, `baton secrets move file` makes Baton do without it.";

pub struct Keychain;

impl Keychain {
    #[cfg(target_os = "linux")]
    pub fn is_absent() -> bool {
        within(Duration::from_secs(2), super::bus::lacks_keychain).unwrap_or(false)
    }

    /// macOS and Windows always have a keychain.
    #[cfg(not(target_os = "linux"))]
    pub fn is_absent() -> bool {
        false
    }

    pub fn require() -> Result<()> {
        if Self::is_absent() {
            return Err(unavailable(
                "was not found",
                "Start one, such as GNOME Keyring or KWallet, run `baton stop`, and try again.",
            ));
        }
        Ok(())
    }
}

impl Backend for Keychain {
    fn read(&self, label: &str) -> Result<Option<String>> {
        with_entry(label, Entry::get_password)
    }

    fn write(&self, label: &str, secret: &str) -> Result<()> {
        let secret = secret.to_owned();
        with_entry(label, move |entry| entry.set_password(&secret)).map(drop)
    }

    fn delete(&self, label: &str) -> Result<()> {
        with_entry(label, Entry::delete_credential).map(drop)
    }
}

/// Runs `action` on the keychain entry with this label, with a timeout. Returns `None` if there is no such entry.
fn with_entry<T: Send + 'static>(
    label: &str,
    action: impl FnOnce(&Entry) -> keyring_core::Result<T> + Send + 'static,
) -> Result<Option<T>> {
    let label = label.to_owned();
    match within(TIMEOUT, move || action(&Store::new()?.build(SERVICE, &label, None)?)) {
        Some(Ok(value)) => Ok(Some(value)),
        Some(Err(Refusal::NoEntry)) => Ok(None),
        Some(Err(Refusal::NoStorageAccess(why))) => {
            Err(unavailable(format!("is locked or refused access ({why})"), UNLOCK))
        }
        Some(Err(why)) => Err(unavailable(format!("cannot be reached ({why})"), RECONNECT)),
        None => {
            let how = format!("did not answer within {} s, and may be locked", TIMEOUT.as_secs());
            Err(unavailable(how, UNLOCK))
        }
    }
}

/// Runs `work` on a detached thread, and returns `None` if it takes longer than `limit`. A stuck thread then blocks
/// neither the caller nor shutdown.
pub fn within<T: Send + 'static>(
    limit: Duration,
    work: impl FnOnce() -> T + Send + 'static,
) -> Option<T> {
    let (sender, outcome) = mpsc::channel();
    std::thread::spawn(move || sender.send(work()));
    outcome.recv_timeout(limit).ok()
}

fn unavailable(how: impl Display, next_step: &str) -> Error {
    Error::new(Code::KeychainUnavailable, format!("The keychain {how}."), next_step)
}
