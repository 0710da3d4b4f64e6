//! A real gnome-keyring, on a D-Bus session bus that is private to the sandbox.

use std::io::Write;
use std::os::unix::net::UnixStream;
use std::process::Stdio;

use crate::{Cmd, Process, Sandbox, eventually};

/// The bus's configuration. It starts no services on demand, so a locked keyring never opens a prompt.
const BUS_CONFIG: &str = r#"<busconfig>
  <type>session</type>
  <listen>ADDRESS</listen>
  <policy context="default"><allow own="*"/><allow send_destination="*"/><allow receive_sender="*"/></policy>
</busconfig>"#;

const LOGIN_KEYRING: &str = "/org/freedesktop/secrets/collection/login";

/// A running keychain, which stops when this is dropped. Its secrets stay on disk for the sandbox's next keychain.
pub struct Keychain {
    keyring: Process,
    _bus: Process,
    sandbox: Sandbox,
}

impl Sandbox {
    /// Starts a keychain, unlocked.
    pub fn keychain(&self) -> Keychain {
        let config =
            self.home().write(".bus.conf", BUS_CONFIG.replace("ADDRESS", &self.bus_address()));
        let bus = self.home().run("dbus-daemon", "--nofork --config-file").arg(config).spawn();
        eventually("the bus listens", || UnixStream::connect(self.path("bus")).is_ok());
        Keychain { keyring: start_keyring(self), _bus: bus, sandbox: self.clone() }
    }
}

impl Keychain {
    pub fn lock(&self) {
        secret_service(
            &self.sandbox,
            "/org/freedesktop/secrets",
            "org.freedesktop.Secret.Service.Lock",
        )
        .arg(format!("[objectpath '{LOGIN_KEYRING}']"))
        .ok();
    }

    /// Unlocks the keychain as logging in again would, by restarting the keyring daemon with the password.
    pub fn unlock(&mut self) {
        self.keyring.kill();
        eventually("the keyring has left the bus", || items(&self.sandbox).is_none());
        self.keyring = start_keyring(&self.sandbox);
    }

    /// The number of secrets in the keychain.
    pub fn secrets(&self) -> usize {
        items(&self.sandbox).expect("a running keyring")
    }
}

fn start_keyring(sandbox: &Sandbox) -> Process {
    let mut command = sandbox.command("gnome-keyring-daemon");
    command.args(["--foreground", "--unlock", "--components=secrets"]);
    let mut keyring =
        Process::spawn(command.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()));
    keyring
        .0
        .stdin
        .take()
        .expect("a pipe")
        .write_all(b"test-password")
        .expect("it reads a password");
    eventually("the keyring answers", || items(sandbox).is_some());
    keyring
}

fn items(sandbox: &Sandbox) -> Option<usize> {
    let get = secret_service(sandbox, LOGIN_KEYRING, "org.freedesktop.DBus.Properties.Get");
    let output = get.arg("org.freedesktop.Secret.Collection").arg("Items").output();
    output
        .status
        .success()
        .then(|| String::from_utf8_lossy(&output.stdout).matches(LOGIN_KEYRING).count())
}

fn secret_service(sandbox: &Sandbox, object: &str, method: &str) -> Cmd {
    sandbox
        .home()
        .run("gdbus", &format!("call --session -d org.freedesktop.secrets -o {object} -m {method}"))
}
