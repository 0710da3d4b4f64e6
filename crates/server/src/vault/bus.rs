//! Finds the D-Bus session bus, through which the keychain is reached on Linux.

use std::path::Path;
use std::time::Duration;
use std::{env, fs};

use baton_api::Home;
use futures::FutureExt;
use zbus::blocking::Connection;
use zbus::blocking::connection::Builder;
use zbus::zvariant::OwnedObjectPath;

use super::keychain::within;
use super::record::{BUS_VARIABLE, Record};

/// Finds a working session bus address for a daemon whose environment has none. Returns `None` if the environment has
/// one, or if no bus answers.
///
/// The keychain library reads the address only from the environment, so the daemon must re-execute itself with it.
pub fn session_bus(home: &Home) -> Option<String> {
    if env::var_os(BUS_VARIABLE).is_some() {
        return None;
    }
    let recorded = Record::load(&Record::path(home)).ok().flatten();
    let usual = format!("unix:path=/run/user/{}/bus", rustix::process::geteuid().as_raw());
    let in_runtime_folder = env::var("XDG_RUNTIME_DIR").map(|run| format!("unix:path={run}/bus"));
    (recorded.and_then(|record| record.session_bus).into_iter())
        .chain([in_runtime_folder.unwrap_or(usual)])
        .chain(Home::user().iter().flat_map(|user| left_by_dbus_launch(user)))
        .find(|address| is_ours(address))
}

/// Whether there is definitely no keychain: no session bus, no Secret Service on the bus, or no default keyring in that
/// service.
pub fn lacks_keychain() -> bool {
    let Ok(bus) = Connection::session() else { return true };
    let default_keyring = bus.call_method(
        Some("org.freedesktop.secrets"),
        "/org/freedesktop/secrets",
        Some("org.freedesktop.Secret.Service"),
        "ReadAlias",
        &"default",
    );
    match default_keyring.and_then(|reply| reply.body().deserialize::<OwnedObjectPath>()) {
        Ok(path) => path.as_str() == "/",
        Err(error) => matches!(error.into(), zbus::fdo::Error::ServiceUnknown(_)),
    }
}

/// Whether the bus at `address` belongs to this user. Another user may have taken over an old address, and must not be
/// sent secrets.
fn is_ours(address: &str) -> bool {
    let address = address.to_owned();
    let owner = within(Duration::from_secs(1), move || {
        let bus = Builder::address(address.as_str()).ok()?.build().ok()?;
        bus.peer_creds().now_or_never()?.ok()?.unix_user_id()
    });
    owner.flatten() == Some(rustix::process::geteuid().as_raw())
}

/// The addresses in the files that `dbus-launch` writes, one for each display, newest first.
fn left_by_dbus_launch(user: &Path) -> Vec<String> {
    let folder = fs::read_dir(user.join(".dbus/session-bus"));
    let mut files: Vec<_> = folder.into_iter().flatten().flatten().collect();
    files.sort_by_cached_key(|file| file.metadata().and_then(|about| about.modified()).ok());
    let address_in = |file: &fs::DirEntry| {
        let text = fs::read_to_string(file.path()).ok()?;
        let value =
            text.lines().find_map(|line| line.strip_prefix(BUS_VARIABLE)?.strip_prefix('='));
        Some(value?.trim_matches('\'').to_owned())
    };
    files.iter().rev().filter_map(address_in).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_address_is_read_from_what_dbus_launch_leaves() {
        let user = tempfile::tempdir().unwrap();
        assert!(left_by_dbus_launch(user.path()).is_empty());
        let folder = user.path().join(".dbus/session-bus");
        fs::create_dir_all(&folder).unwrap();
        let text =
            "# DBUS_SESSION_BUS_ADDRESS=no\nDBUS_SESSION_BUS_ADDRESS='unix:path=/a,guid=1'\n";
        fs::write(folder.join("machine-0"), text).unwrap();
        assert_eq!(left_by_dbus_launch(user.path()), ["unix:path=/a,guid=1"]);
    }
}
