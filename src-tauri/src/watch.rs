//! Keeps a daemon running, and tells the window and the tray when it or its store changes.

use std::convert::Infallible;
use std::thread;
use std::time::Duration;

use baton_api::daemon::WaitForChange;
use baton_api::{Error, Result};
use tauri::{AppHandle, Emitter, Manager};

use crate::daemon::Daemon;
use crate::notify::Notified;
use crate::overview::Overview;
use crate::tray::{self, Contents};

/// Writes that come closer together than this cause one refresh.
const BATCH: Duration = Duration::from_millis(150);
const RETRY: Duration = Duration::from_secs(1);
const LONGEST_POLL_SECONDS: u64 = 300;

pub fn start(app: AppHandle) {
    thread::spawn(move || {
        let mut watch =
            Watch { daemon: app.state::<Daemon>().inner(), app: &app, menu: None, notified: None };
        loop {
            let Err(error) = watch.follow();
            watch.report(Some(error));
            watch.show(Contents::Outage);
            thread::sleep(RETRY);
        }
    });
}

struct Watch<'a> {
    app: &'a AppHandle,
    daemon: &'a Daemon,
    menu: Option<Contents>,
    notified: Option<Notified>,
}

impl Watch<'_> {
    /// Connects to the daemon, starting it if need be, and waits for its changes until it stops answering.
    fn follow(&mut self) -> Result<Infallible> {
        let mut revision = self.daemon.client.call(&WaitForChange::default())?.revision;
        self.changed();
        loop {
            let overview = Overview::read(&self.daemon.observer)?;
            self.report(None);
            self.notified
                .get_or_insert_with(|| Notified::new(&overview))
                .notify_of_new(self.app, &overview);
            self.show(Contents::Running(overview));
            thread::sleep(BATCH);

            // Refresh after a poll times out too, since approvals expire and facts go stale without any write.
            let poll = WaitForChange {
                revision: Some(revision),
                timeout_seconds: Some(LONGEST_POLL_SECONDS),
            };
            revision = self.daemon.observer.call(&poll)?.revision;
            self.changed();
        }
    }

    fn changed(&self) {
        // Emitting fails only when the window is closing, and then nobody is listening.
        let _ = self.app.emit("change", ());
    }

    fn report(&self, outage: Option<Error>) {
        let before = std::mem::replace(&mut *self.daemon.outage.lock(), outage.clone());
        if before != outage {
            let _ = self.app.emit("outage", outage);
        }
    }

    /// Updates the tray menu, unless it is unchanged: replacing a menu closes it if the person has it open.
    fn show(&mut self, contents: Contents) {
        if self.menu.as_ref() == Some(&contents) {
            return;
        }
        match tray::show(self.app, &contents) {
            Ok(()) => self.menu = Some(contents),
            Err(error) => eprintln!("Could not update the tray menu: {error}"),
        }
    }
}
