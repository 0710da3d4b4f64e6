//! Detects when the database's files are removed, replaced or overwritten while open, and saves a rescue copy of what
//! the open connection can still read. SQLite alone would not notice, and would keep committing to a deleted file.

use std::fs::{self, File, Metadata};
use std::io::{self, Read, Seek};
use std::path::{Path, PathBuf};

use parking_lot::Mutex;
use rusqlite::Connection;
use rusqlite::config::DbConfig;

use crate::{Error, Result, Transit};

const RESCUED: &str = "rescued.db";
pub const DATABASE_MAGIC: &[u8] = b"SQLite format 3\0";
/// The first three bytes of a write-ahead log. The fourth varies with the byte order of the checksums.
const WAL_MAGIC: &[u8] = &[0x37, 0x7f, 0x06];

/// The path of the rescue copy for `database`. While that copy exists, the database is assumed damaged and is not
/// opened.
pub fn rescued_file(database: &Path) -> PathBuf {
    database.with_file_name(RESCUED)
}

pub(crate) fn wal_file(database: &Path) -> PathBuf {
    let mut wal = database.as_os_str().to_owned();
    wal.push("-wal");
    wal.into()
}

/// Watches the database's files for damage. It must outlive every connection, because on Unix closing any descriptor of
/// a file drops all of the process's locks on that file.
pub(crate) struct FileMonitor {
    /// The database's folder. `None` on Windows, where a folder cannot be opened as a file.
    folder: Option<Watched>,
    database: Watched,
    wal: Watched,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    database_length: u64,
    /// A description of the damage found. Once set, it is never cleared.
    damage: Option<String>,
    rescue: Rescue,
}

#[derive(Default, Clone, Copy, PartialEq)]
enum Rescue {
    #[default]
    Due,
    Whole,
    /// Only the log's entries were saved. Everything except this machine's local tables can be rebuilt from them.
    Log,
    Impossible,
}

impl FileMonitor {
    pub fn new(database: &Path) -> Result<Self> {
        let folder = database.parent().and_then(|folder| Watched::open(folder).ok());
        let (database, wal) = (Watched::open(database)?, Watched::open(&wal_file(database))?);
        let state = State { database_length: database.opened.len(), ..State::default() };
        Ok(Self { folder, database, wal, state: state.into() })
    }

    /// Checks the database file and its write-ahead log now, at a cost of six system calls.
    pub fn check(&self) -> Result<()> {
        self.record_damage(|state| self.database_fault(state).or_else(|| self.wal_fault()))
    }

    /// Whether the database's folder was removed, moved or replaced.
    pub fn has_lost_folder(&self) -> bool {
        self.folder.as_ref().is_some_and(|folder| folder.length().is_err())
    }

    pub fn report(&self, damage: String) {
        self.state.lock().damage.get_or_insert(damage);
    }

    /// Fails if an earlier check found damage. It does not look at the files again.
    pub fn known_damage(&self) -> Result<()> {
        self.record_damage(|_| None)
    }

    /// The path of the rescue copy, if the whole database was saved, so that reads can continue from the copy.
    pub fn whole_rescue(&self) -> Option<PathBuf> {
        (self.state.lock().rescue == Rescue::Whole).then(|| rescued_file(&self.database.path))
    }

    /// Saves a rescue copy if damage has been found. `db` should be the writer's connection, whose cache may still hold
    /// pages that the files have lost.
    pub fn rescue(&self, db: &Connection) {
        let damage = match &*self.state.lock() {
            State { damage: Some(damage), rescue: Rescue::Due, .. } => damage.clone(),
            _ => return,
        };
        let rescue = self.copy_out(db);
        tracing::error!(damage, failure = ?rescue.as_ref().err(), "the store is damaged");
        let mut state = self.state.lock();
        state.rescue = match rescue {
            Ok(rescue) => rescue,
            Err(Error::Full) => Rescue::Due,
            Err(_) => Rescue::Impossible,
        };
        if self.wal_header_fault().is_some() {
            // By default, closing the connection would copy the damaged write-ahead log into the database.
            let _ = db.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true);
        }
    }

    fn copy_out(&self, db: &Connection) -> Result<Rescue> {
        let rescued = rescued_file(&self.database.path);
        // Someone who deletes the whole data folder does so on purpose, so no copy is written there.
        if self.has_lost_folder() {
            return Ok(Rescue::Impossible);
        }
        let folder = rescued.parent().unwrap_or(Path::new("."));
        let copy = |statements: &[&str]| -> Result<()> {
            let transit = Transit::begin(folder)?;
            db.execute(statements[0], [transit.path().as_os_str().as_encoded_bytes()])?;
            statements[1..].iter().try_for_each(|sql| db.execute_batch(sql))?;
            crate::flush(&transit.file)?;
            fs::rename(transit.path(), &rescued)?;
            Ok(self.folder.as_ref().map_or(Ok(()), |folder| crate::flush(&folder.file))?)
        };
        match copy(&["VACUUM INTO CAST(? AS TEXT)"]) {
            Ok(()) => Ok(Rescue::Whole),
            Err(Error::Full) => Err(Error::Full),
            Err(_) => {
                let copied = copy(&[
                    "ATTACH CAST(? AS TEXT) AS rescue",
                    "CREATE TABLE rescue.entries AS SELECT * FROM main.entries",
                    "CREATE TABLE rescue.bodies AS SELECT * FROM main.bodies",
                ]);
                let _ = db.execute_batch("DETACH rescue");
                copied.map(|()| Rescue::Log)
            }
        }
    }

    fn record_damage(&self, find: impl FnOnce(&mut State) -> Option<String>) -> Result<()> {
        let mut state = self.state.lock();
        if state.damage.is_none() {
            state.damage = find(&mut state);
        }
        match (state.damage.clone(), state.rescue) {
            (None, _) => Ok(()),
            (Some(damage), Rescue::Due | Rescue::Impossible) => Err(Error::Damaged(damage)),
            (Some(damage), Rescue::Whole | Rescue::Log) => {
                Err(Error::Rescued { damage, file: rescued_file(&self.database.path) })
            }
        }
    }

    fn database_fault(&self, state: &mut State) -> Option<String> {
        let length = match self.database.length() {
            Ok(length) => length,
            Err(fault) => return Some(fault),
        };
        let Some(header) = self.database.header().filter(|it| it.starts_with(DATABASE_MAGIC))
        else {
            return Some(self.database.was("overwritten"));
        };
        let page_size = u16::from_be_bytes([header[16], header[17]]);
        let pages = u32::from_be_bytes([header[28], header[29], header[30], header[31]]);
        // A growing file is also briefly shorter than its header says, so it counts as truncated only if it has shrunk.
        let has_shrunk = length < std::mem::replace(&mut state.database_length, length);
        (has_shrunk && length < u64::from(page_size) * u64::from(pages))
            .then(|| self.database.was("cut short"))
    }

    fn wal_fault(&self) -> Option<String> {
        self.wal.length().err().or_else(|| self.wal_header_fault())
    }

    fn wal_header_fault(&self) -> Option<String> {
        let header = self.wal.header()?;
        (!header.starts_with(WAL_MAGIC)).then(|| self.wal.was("overwritten"))
    }
}

struct Watched {
    path: PathBuf,
    file: File,
    opened: Metadata,
}

impl Watched {
    fn open(path: &Path) -> io::Result<Self> {
        let file = File::open(path)?;
        Ok(Self { path: path.to_owned(), opened: file.metadata()?, file })
    }

    /// The file's length, or a description of the damage if its path no longer leads to the file that was opened.
    fn length(&self) -> Result<u64, String> {
        match self.path.metadata() {
            Ok(found) if is_same_file(&found, &self.opened) => Ok(found.len()),
            Ok(_) => Err(self.was("replaced")),
            Err(error) if error.kind() == io::ErrorKind::NotFound => Err(self.was("removed")),
            // Other errors, such as a denied permission, do not mean that the file is damaged.
            Err(_) => Ok(self.file.metadata().map_or(0, |found| found.len())),
        }
    }

    /// Reads the file's first 32 bytes. This moves the shared file position, so the caller must hold the lock on
    /// `State`.
    fn header(&self) -> Option<[u8; 32]> {
        let (mut file, mut header) = (&self.file, [0; 32]);
        file.rewind().and_then(|()| file.read_exact(&mut header)).ok().map(|()| header)
    }

    fn was(&self, what: &str) -> String {
        format!("{} was {what} while it was open", self.path.display())
    }
}

#[cfg(unix)]
fn is_same_file(one: &Metadata, other: &Metadata) -> bool {
    use std::os::unix::fs::MetadataExt;
    (one.dev(), one.ino()) == (other.dev(), other.ino())
}

/// Windows lets nobody remove or replace a file that SQLite has open.
#[cfg(not(unix))]
fn is_same_file(_: &Metadata, _: &Metadata) -> bool {
    true
}
