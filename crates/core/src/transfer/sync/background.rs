//! Background sync. Each remote is polled regularly, with exponential backoff while it fails.

use std::time::Instant;

use baton_api::Operation;
use baton_api::sync::RunSync;
use baton_sync::Location;

use super::round;
use crate::kernel::{Core, Result, clock};
use crate::subjects::device::Syncing;
use crate::subjects::device::health::{LONGEST_PAUSE, LOOK_EVERY};

impl Core {
    /// The background sync loop. It runs until the process ends, and sleeps while sync is not set
    /// up.
    pub fn sync_in_background(&self) {
        loop {
            let synced = self.sync_what_is_due();
            if let Err(failure) = &synced {
                tracing::warn!(error = %failure.0, "sync in the background failed");
            }
            std::thread::sleep(if synced.is_ok() { LOOK_EVERY } else { LONGEST_PAUSE });
        }
    }

    fn sync_what_is_due(&self) -> Result<()> {
        let syncing = self.shared.state::<Syncing>();
        syncing.wait_until_wanted()?;
        let _guard = syncing.exclusive.lock();
        let state = syncing.state()?;
        let is_due = |location: &&Location| {
            let due =
                syncing.health.lock().get(&location.to_string()).and_then(|health| health.due);
            state.background && due.is_none_or(|due| due <= Instant::now())
        };
        for location in state.remotes.iter().filter(is_due) {
            round::with_one(
                &self.own_call(RunSync::NAME)?,
                location,
                &mut round::Outcome::default(),
            );
            // Check the new entries' dates against this device's clock now, when they arrive, since
            // the next call may be much later.
            clock::check(&self.own_call(RunSync::NAME)?);
        }
        Ok(())
    }
}
