//! Simulates power cuts and a wrong clock for the daemon, by preloading the library in `shim.c`. Linux only.

use std::fs;
use std::os::unix::fs::{MetadataExt, symlink};
use std::path::{Path, PathBuf};

use crate::{Cmd, Process, Sandbox, random_below};

const SECTOR: usize = 512;

pub struct Shim {
    library: PathBuf,
    sandbox: Sandbox,
}

impl Sandbox {
    pub fn shim(&self) -> Shim {
        let folder = self.home().folder(self.path("shim"));
        folder.write("shim.c", include_str!("shim.c"));
        folder.run("cc", "-shared -fPIC -pthread -o shim.so shim.c -ldl").ok();
        Shim { library: folder.path.join("shim.so"), sandbox: self.clone() }
    }
}

impl Shim {
    /// Starts a daemon whose `fsync` calls do nothing, and whose clock is set by [`Shim::shift_clock`].
    pub fn serve(&self) -> Process {
        self.preload(self.sandbox.baton("serve")).serving()
    }

    /// Starts a daemon for which the standard library's flush is refused under `share`, as macOS refuses a full sync on
    /// SMB. A direct system call still works, as a plain `fsync` does there.
    pub fn serve_with_share(&self, share: &Path) -> Process {
        self.preload(self.sandbox.baton("serve")).env("SHIM_SHARE", share).serving()
    }

    /// Sets the daemon's clock this many seconds away from the true time.
    pub fn shift_clock(&self, seconds: i64) {
        let draft = self.library.with_file_name("next-clock");
        symlink(seconds.to_string(), &draft).expect("a link");
        fs::rename(draft, self.library.with_file_name("clock")).expect("its place");
    }

    /// Treats the data folder's current contents as flushed to disk, so that they survive a simulated power cut.
    pub fn settle(&self) {
        let _ = fs::remove_dir_all(self.disk());
        fs::create_dir(self.disk()).expect("a folder for the records");
        let sync = self.sandbox.home().run("find", "../data -type f,d -exec sync {} +");
        self.preload(sync).env("SHIM_DISK", self.disk()).ok();
    }

    /// Starts a daemon whose `fsync` calls are recorded, so that the data they flush survives a simulated power cut.
    pub fn serve_recorded(&self) -> Process {
        self.preload(self.sandbox.baton("serve")).env("SHIM_DISK", self.disk()).serving()
    }

    /// Simulates a power cut: the data folder keeps what was flushed, and a random part of what was not. The daemon
    /// must already be dead.
    pub fn cut_power(&self) {
        let (data, survivor) = (self.sandbox.data(), self.sandbox.path("survivor"));
        self.rebuild_folder(
            &data.metadata().expect("the data folder").ino().to_string(),
            &survivor,
        );
        fs::remove_dir_all(&data).and_then(|()| fs::rename(survivor, data)).expect("the exchange");
    }

    fn rebuild_folder(&self, inode: &str, path: &Path) {
        fs::create_dir(path).expect("a new folder");
        for line in String::from_utf8_lossy(&self.record(inode, "synced")).lines() {
            match Vec::from_iter(line.splitn(3, ' '))[..] {
                ["folder", inode, name] => self.rebuild_folder(inode, &path.join(name)),
                ["file", inode, name] => {
                    let bytes = tear(self.record(inode, "synced"), &self.record(inode, "live"));
                    fs::write(path.join(name), bytes).expect("a new file");
                }
                _ => panic!("the shim wrote {line:?}"),
            }
        }
    }

    /// The data recorded for an inode at its last `fsync`. It is empty if the file was never flushed.
    fn record(&self, inode: &str, kind: &str) -> Vec<u8> {
        fs::read(self.disk().join(format!("{inode}.{kind}"))).unwrap_or_default()
    }

    fn disk(&self) -> PathBuf {
        self.library.with_file_name("disk")
    }

    fn preload(&self, command: Cmd) -> Cmd {
        command
            .env("LD_PRELOAD", &self.library)
            .env("SHIM_CLOCK", self.library.with_file_name("clock"))
    }
}

/// Simulates a torn write: the file randomly gets its old or its new length, and none, some or nearly all of its
/// unflushed sectors.
fn tear(mut synced: Vec<u8>, live: &[u8]) -> Vec<u8> {
    if random_below(2) == 0 {
        synced.resize(live.len(), 0);
    }
    let percent = [0, 50, 95][random_below(3) as usize];
    for (old, new) in synced.chunks_mut(SECTOR).zip(live.chunks(SECTOR)) {
        if old != new && random_below(100) < percent {
            let length = old.len().min(new.len());
            old[..length].copy_from_slice(&new[..length]);
        }
    }
    synced
}
