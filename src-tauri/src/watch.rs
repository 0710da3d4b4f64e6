//! Keeps a daemon running, and tells the window and the tray when it or its store changes.

use std::convert::Infallible;
use std::thread;
use std::time::{Duration, Instant};

use baton_api::daemon::WaitForChange;
use baton_api::{Error, Result};
use tauri::{AppHandle, Emitter, Manager};

use crate::conversations;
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
        let mut watch = Watch {
            daemon: app.state::<Daemon>().inner(),
            app: &app,
            menu: None,
            notified: None,
            read_at: Instant::now(),
        };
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
    /// When everything was last read.
    read_at: Instant,
}

impl Watch<'_> {
    /// Connects to the daemon, starting it if need be, and waits for its changes until it stops answering.
    fn follow(&mut self) -> Result<Infallible> {
        let observer = &self.daemon.observer;
        let first = WaitForChange { conversation_revision: Some(0), ..WaitForChange::default() };
        let mut seen = self.daemon.client.call(&first)?;
        let mut overview = self.read_all()?;
        loop {
            self.report(None);
            self.notified
                .get_or_insert_with(|| Notified::new(&overview))
                .notify_of_new(self.app, &overview);
            self.show(Contents::Running(overview.clone()));
            thread::sleep(BATCH);

            let now = observer.call(&WaitForChange {
                revision: Some(seen.revision),
                conversation_revision: seen.conversation_revision,
                timeout_seconds: Some(LONGEST_POLL_SECONDS),
            })?;
            // Read everything now and then too, since approvals expire and facts go stale without any write.
            let is_rest_current = now.revision == seen.revision
                && self.read_at.elapsed().as_secs() < LONGEST_POLL_SECONDS;
            match now.conversation_ids.clone().filter(|ids| is_rest_current && !ids.is_empty()) {
                Some(ids) => {
                    self.changed(Some(&ids));
                    conversations::update(observer, &mut overview.conversations, Some(ids))?;
                }
                None => overview = self.read_all()?,
            }
            seen = now;
        }
    }

    fn read_all(&mut self) -> Result<Overview> {
        self.changed(None);
        self.read_at = Instant::now();
        let mut overview = Overview::read(&self.daemon.observer)?;
        conversations::update(&self.daemon.observer, &mut overview.conversations, None)?;
        Ok(overview)
    }

    /// Tells the window that only these conversations have changed or, with `None`, that anything may have.
    fn changed(&self, conversation_ids: Option<&[String]>) {
        // Emitting fails only when the window is closing, and then nobody is listening.
        let _ = self.app.emit("change", conversation_ids);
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
