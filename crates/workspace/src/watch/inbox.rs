//! The queue of file system events that the watcher has not handled yet. Each path is stored once however often it
//! changes, so a busy log file cannot make the queue grow.

use std::collections::HashMap;
use std::path::PathBuf;
use std::time::Instant;

use notify::event::ModifyKind;
use notify::{Event, EventKind};
use parking_lot::{Condvar, Mutex};

/// With more changed paths than this, checking every workspace again is cheaper than remembering the paths.
const MOST_PATHS: usize = 4096;

#[derive(Default)]
pub struct Changes {
    /// The changed paths. The value is true if the path was created, removed or renamed, and false if it was only
    /// written to.
    pub paths: HashMap<PathBuf, bool>,
    pub some_were_lost: bool,
    pub was_woken: bool,
}

#[derive(Default)]
pub struct Inbox {
    changes: Mutex<Option<Changes>>,
    filled: Condvar,
}

impl Inbox {
    pub fn report(&self, event: notify::Result<Event>) {
        self.add(|changes| match event {
            Ok(event) if !event.need_rescan() && changes.paths.len() < MOST_PATHS => {
                let comes_or_goes = matches!(
                    event.kind,
                    EventKind::Create(_)
                        | EventKind::Remove(_)
                        | EventKind::Modify(ModifyKind::Name(_))
                );
                for path in event.paths {
                    *changes.paths.entry(path).or_default() |= comes_or_goes;
                }
            }
            _ => changes.some_were_lost = true,
        });
    }

    pub fn wake(&self) {
        self.add(|changes| changes.was_woken = true);
    }

    /// Waits for file system events and returns all that are queued, or `None` if the deadline passes first.
    pub fn take(&self, deadline: Option<Instant>) -> Option<Changes> {
        let mut changes = self.changes.lock();
        let is_empty = |changes: &mut Option<Changes>| changes.is_none();
        match deadline {
            None => self.filled.wait_while(&mut changes, is_empty),
            Some(deadline) if deadline <= Instant::now() => return None,
            Some(deadline) => _ = self.filled.wait_while_until(&mut changes, is_empty, deadline),
        }
        changes.take()
    }

    fn add(&self, note: impl FnOnce(&mut Changes)) {
        note(self.changes.lock().get_or_insert_default());
        self.filled.notify_one();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_flood_is_kept_within_bounds_and_a_loss_is_owned_up_to() {
        let inbox = Inbox::default();
        let write = |name: String| {
            inbox.report(Ok(Event::new(EventKind::Modify(ModifyKind::Any)).add_path(name.into())));
        };
        (0..3 * MOST_PATHS).for_each(|line| write(format!("{}.log", line % 2)));
        let changes = inbox.take(None).unwrap();
        assert_eq!((changes.paths.len(), changes.some_were_lost), (2, false));

        (0..3 * MOST_PATHS).for_each(|file| write(format!("{file}.log")));
        let changes = inbox.take(None).unwrap();
        assert_eq!((changes.paths.len(), changes.some_were_lost), (MOST_PATHS, true));
    }
}
