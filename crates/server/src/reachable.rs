//! Keeps the daemon within reach. Clients know it by its lock file and its socket, and either can be deleted under it.

use std::fs::File;
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use baton_api::Home;
use baton_core::Core;

use crate::daemon::lock;
use crate::socket::{self, Connections};

const LOOK_EVERY: Duration = Duration::from_millis(250);

/// The device and the inode, which tell a file from a later one of the same name.
type FileId = (u64, u64);

fn file_at(path: &Path) -> Option<FileId> {
    path.metadata().ok().map(|file| (file.dev(), file.ino()))
}

pub struct Presence {
    home: Home,
    lock: Option<FileId>,
    socket: Option<FileId>,
    /// A lock that was taken again, and is held until the process ends.
    _later_lock: Option<File>,
}

impl Presence {
    /// Call it with the lock held and the socket bound.
    pub fn note(home: &Home) -> Self {
        let (lock, socket) = (file_at(&home.lock_file()), file_at(&home.socket_path()));
        Self { home: home.clone(), lock, socket, _later_lock: None }
    }

    /// Makes the two files again whenever they go. Stops the daemon if the data folder has gone, was emptied, or is
    /// another daemon's.
    pub fn keep(mut self, core: &Arc<Core>, connections: &Arc<Connections>) {
        let mut was_whole = true;
        loop {
            std::thread::sleep(LOOK_EVERY);
            let now = Self::note(&self.home);
            let is_whole = (now.lock, now.socket) == (self.lock, self.socket);
            // Not at the first look, which may fall in the middle of an `rm -r` that a new file would make fail.
            let is_due = !is_whole && !was_whole && !core.is_stopping();
            if core.has_lost_folder() || is_due && self.make_again(core, connections).is_none() {
                tracing::warn!("the data folder has gone, was emptied, or is another daemon's");
                connections.stop.notify_one();
            }
            was_whole = is_whole;
        }
    }

    fn make_again(&mut self, core: &Arc<Core>, connections: &Arc<Connections>) -> Option<()> {
        if file_at(&self.home.lock_file()) != self.lock {
            // With no lock, `stop` has said that nothing runs. With no database either, there is nothing to stay for.
            if core.has_lost_database() {
                return None;
            }
            self._later_lock = Some(lock(&self.home).ok()??);
            self.lock = file_at(&self.home.lock_file());
        }
        if file_at(&self.home.socket_path()) != self.socket {
            // The socket may have a folder of its own, among temporary files.
            self.home.create().ok()?;
            let listener = socket::bind(&self.home).ok()?;
            self.socket = file_at(&self.home.socket_path());
            let (core, connections) = (core.clone(), connections.clone());
            std::thread::spawn(move || socket::serve(&listener, &core, &connections));
        }
        Some(())
    }
}
