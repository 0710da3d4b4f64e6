//! The blob store: large contents, kept as files named by their hash.
//!
//! A blob is written to disk before the log entry that refers to it commits, and is deleted only when no entry refers
//! to it. Between the write and the commit, a [`Kept`] guard stops the clean-up of unused blobs from deleting it.

use std::collections::{HashMap, HashSet};
use std::fs::{self, File, Metadata};
use std::io::{self, ErrorKind, Seek, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant, SystemTime};

use blake3::{Hash, Hasher};
use parking_lot::{Mutex, RecursiveRwLock, RecursiveRwLockReadGuard};

use crate::transit;

/// The prefix of a blob's file name while it is being written. The clean-up of unused blobs removes any such file that
/// a crash has left.
const PARTIAL: &str = "partial-";
const SYNCS_AT_ONCE: usize = 16;

pub struct Blobs {
    data_folder: PathBuf,
    sweeping: RecursiveRwLock<()>,
    checks: Mutex<HashMap<Hash, Check>>,
}

/// The result of opening a blob.
pub enum Blob {
    /// The blob's bytes match its hash. The file is open and positioned at its start.
    Sound(File),
    Damaged,
    Absent,
}

/// The cached result of the last time that a blob was checked against its hash.
struct Check {
    is_sound: bool,
    at: Instant,
    /// The file's change time at that check. A different time now means that the result is out of date.
    changed: Option<SystemTime>,
}

/// A blob that is safely on disk. While this guard lives, [`Blobs::sweep`] cannot delete it.
pub struct Kept<'a> {
    pub hash: Hash,
    pub size: u64,
    _no_sweep: RecursiveRwLockReadGuard<'a, ()>,
}

/// While this value exists, unused blobs are not deleted.
pub struct Hold<'a> {
    blobs: &'a Blobs,
    _no_sweep: RecursiveRwLockReadGuard<'a, ()>,
}

impl Hold<'_> {
    /// Stores many small blobs durably. They are synced side by side, so that the file system can commit them together.
    pub fn keep_all(&self, blobs: &[(Hash, &[u8])]) -> io::Result<()> {
        if blobs.is_empty() {
            return Ok(());
        }
        let folder = self.blobs.folder();
        let is_first = !folder.exists();
        fs::create_dir_all(&folder)?;
        let keep = |(hash, bytes): &(Hash, &[u8])| -> io::Result<()> {
            let mut file = tempfile::Builder::new().prefix(PARTIAL).tempfile_in(&folder)?;
            file.write_all(bytes)?;
            crate::flush(file.as_file())?;
            file.persist(self.blobs.path(hash))?;
            self.blobs.checks.lock().remove(hash);
            Ok(())
        };
        std::thread::scope(|scope| {
            let shares = blobs.chunks(blobs.len().div_ceil(SYNCS_AT_ONCE));
            let writers =
                Vec::from_iter(shares.map(|share| scope.spawn(|| share.iter().try_for_each(keep))));
            writers.into_iter().try_for_each(|it| it.join().expect("writing a file does not panic"))
        })?;
        if cfg!(unix) {
            let parent = is_first.then_some(&self.blobs.data_folder);
            [&folder].into_iter().chain(parent).try_for_each(|it| crate::flush_folder(it))?;
        }
        Ok(())
    }
}

impl Blobs {
    /// The name of the blob store's folder, inside the data folder.
    pub const FOLDER: &str = "blobs";

    pub fn new(data_folder: &Path) -> Self {
        Self {
            data_folder: data_folder.to_owned(),
            sweeping: RecursiveRwLock::default(),
            checks: Mutex::default(),
        }
    }

    /// The path at which the blob is stored. The file may not exist on this machine.
    pub fn path(&self, hash: &Hash) -> PathBuf {
        self.folder().join(hash.to_hex())
    }

    /// Opens a blob and checks it against its hash; all reading of blobs goes through here. The check is skipped if the
    /// last one is more recent than `trust` and the file has not changed since.
    pub fn open(&self, hash: &Hash, trust: Duration) -> io::Result<Blob> {
        let mut file = match File::open(self.path(hash)) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Blob::Absent),
            file => file?,
        };
        let changed = last_change(&file.metadata()?);
        let still_holds = |check: &Check| {
            check.is_sound
                && check.at.elapsed() < trust
                && changed.is_some()
                && check.changed == changed
        };
        if self.checks.lock().get(hash).is_some_and(still_holds) {
            return Ok(Blob::Sound(file));
        }
        // A read error, such as from a bad sector, counts as damage too.
        let is_sound = hash_of(&file).is_ok_and(|found| found == *hash);
        self.checks.lock().insert(*hash, Check { is_sound, at: Instant::now(), changed });
        file.rewind()?;
        Ok(if is_sound { Blob::Sound(file) } else { Blob::Damaged })
    }

    /// The blobs that were damaged when last opened, and have not been replaced, in the order of their hashes.
    pub fn known_damaged(&self) -> Vec<Hash> {
        let checks = self.checks.lock();
        let mut damaged = Vec::from_iter(
            checks.iter().filter(|(_, check)| !check.is_sound).map(|(hash, _)| *hash),
        );
        damaged.sort_by_key(|hash| *hash.as_bytes());
        damaged
    }

    /// Adds the file of a [`Transit`](crate::Transit) to the blob store without copying it. Any existing blob with that
    /// hash is replaced, which repairs a damaged blob. `file` is not removed, so that the request can be retried.
    pub fn keep(&self, file: &Path) -> io::Result<Kept<'_>> {
        let open = File::options().read(true).write(true).open(file)?;
        let (hash, synced) = std::thread::scope(|scope| {
            let syncing = scope.spawn(|| crate::flush(&open));
            (hash_of(&open), syncing.join().expect("syncing a file does not panic"))
        });
        let (hash, ()) = (hash?, synced?);

        let _no_sweep = self.sweeping.read();
        let link = file.with_file_name(crate::Id::random().to_string());
        fs::create_dir_all(self.folder())?;
        fs::hard_link(file, &link)?;
        fs::rename(&link, self.path(&hash))?;
        self.checks.lock().remove(&hash);
        #[cfg(unix)]
        for folder in [&self.folder(), &self.data_folder] {
            crate::flush_folder(folder)?;
        }
        Ok(Kept { hash, size: open.metadata()?.len(), _no_sweep })
    }

    /// Deletes every blob that `in_use` does not list, and the files left behind by interrupted transfers.
    pub fn sweep<E: From<crate::Error>>(
        &self,
        in_use: impl FnOnce() -> Result<HashSet<Hash>, E>,
    ) -> Result<(), E> {
        let _sweeping = self.sweeping.write();
        let in_use = in_use()?;
        self.checks.lock().retain(|hash, _| in_use.contains(hash));
        let remove = || {
            for file in files_in(&self.folder())? {
                let name = file.file_name().unwrap_or_default().as_encoded_bytes();
                let is_unused = Hash::from_hex(name).is_ok_and(|hash| !in_use.contains(&hash));
                if is_unused || name.starts_with(PARTIAL.as_bytes()) {
                    fs::remove_file(file)?;
                }
            }
            transit::remove_strays(&self.data_folder)
        };
        Ok(remove().map_err(crate::Error::from)?)
    }

    pub fn hold(&self) -> Hold<'_> {
        Hold { blobs: self, _no_sweep: self.sweeping.read() }
    }

    pub fn data_folder(&self) -> &Path {
        &self.data_folder
    }

    fn folder(&self) -> PathBuf {
        self.data_folder.join(Self::FOLDER)
    }
}

/// When a file last changed. On Unix this is the inode's ctime, which a program cannot set back as it can the
/// modification time.
fn last_change(file: &Metadata) -> Option<SystemTime> {
    #[cfg(unix)]
    {
        use std::os::unix::fs::MetadataExt;
        let since =
            Duration::new(file.ctime().try_into().ok()?, file.ctime_nsec().try_into().ok()?);
        SystemTime::UNIX_EPOCH.checked_add(since)
    }
    #[cfg(not(unix))]
    file.modified().ok()
}

/// Hashes the rest of a stream, from its current position.
pub fn hash_of(file: impl io::Read) -> io::Result<Hash> {
    Ok(Hasher::new().update_reader(file)?.finalize())
}

/// Lists the files in a folder, treating a folder that does not exist as empty.
pub(crate) fn files_in(folder: &Path) -> io::Result<Vec<PathBuf>> {
    match fs::read_dir(folder) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(Vec::new()),
        files => files?.map(|file| Ok(file?.path())).collect(),
    }
}
