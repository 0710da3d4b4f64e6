//! Keeps the daemon reachable. Clients find it through its lock file and its socket, so it recreates them if they are
//! deleted.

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

/// A file's device and inode numbers, which distinguish it from a later file of the same name.
type FileId = (u64, u64);

fn file_at(path: &Path) -> Option<FileId> {
    path.metadata().ok().map(|file| (file.dev(), file.ino()))
}

pub struct DaemonFiles {
    home: Home,
    lock: Option<FileId>,
    socket: Option<FileId>,
    /// The lock on a recreated lock file, held until the process ends.
    _later_lock: Option<File>,
}

impl DaemonFiles {
    /// Records which files the lock and the socket are. Call it after taking the lock and binding the socket.
    pub fn note(home: &Home) -> Self {
        let (lock, socket) = (file_at(&home.lock_file()), file_at(&home.socket_path()));
        Self { home: home.clone(), lock, socket, _later_lock: None }
    }

    /// Recreates the lock file and the socket whenever they disappear. Stops the daemon if the data folder was deleted
    /// or emptied, or another daemon has taken it.
    pub fn keep(mut self, core: &Arc<Core>, connections: &Arc<Connections>) {
        let mut was_whole = true;
        loop {
            std::thread::sleep(LOOK_EVERY);
            let now = Self::note(&self.home);
            let is_whole = (now.lock, now.socket) == (self.lock, self.socket);
            // Act only on the second check that finds a file missing. The first may fall during an `rm -r`, which a new
            // file would make fail.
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
            // If the database is gone as well as the lock, someone has emptied the folder on purpose, so exit.
            if core.has_lost_database() {
                return None;
            }
            self._later_lock = Some(lock(&self.home).ok()??);
            self.lock = file_at(&self.home.lock_file());
        }
        if file_at(&self.home.socket_path()) != self.socket {
            // Recreate the socket's folder too, since it may be a separate one under the system's temporary folder.
            self.home.create().ok()?;
            let listener = socket::bind(&self.home).ok()?;
            self.socket = file_at(&self.home.socket_path());
            let (core, connections) = (core.clone(), connections.clone());
            std::thread::spawn(move || socket::serve(&listener, None, &core, &connections));
        }
        Some(())
    }
}
