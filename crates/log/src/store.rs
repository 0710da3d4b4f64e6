//! The database: one writer thread, and readers that never wait for it.

mod pages;
mod scrub;

use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, mpsc};
use std::thread::JoinHandle;
use std::time::Duration;

use parking_lot::{Mutex, RwLock, RwLockWriteGuard};
use rusqlite::config::DbConfig;
use rusqlite::{Connection, OpenFlags};

use crate::migrate::migrate;
use crate::sentry::{Sentry, rescued_file};
use crate::writer::{self, Follower, Job, Revision, Write};
use crate::{Error, Migration, Result, tables};

/// Each connection has a page cache, so a burst of readers must not leave many behind.
const IDLE_READERS: usize = 4;
const READING: OpenFlags = OpenFlags::SQLITE_OPEN_READ_ONLY.union(OpenFlags::SQLITE_OPEN_NO_MUTEX);

pub struct Store {
    file: PathBuf,
    vfs: Option<&'static str>,
    readers: Mutex<Vec<Connection>>,
    writer: RwLock<Option<Writer>>,
    /// The writes that are queued or running.
    under_way: AtomicUsize,
    revision: Arc<Revision>,
    follower: Arc<Follower>,
    /// The database file, for one scrub at a time. It stays open, since closing it would drop SQLite's locks.
    scrubbing: Mutex<File>,
    /// Last, so that it is dropped after the connections.
    sentry: Arc<Sentry>,
}

struct Writer {
    jobs: mpsc::Sender<Box<dyn Job>>,
    thread: JoinHandle<()>,
}

/// No other write is queued for as long as this lives.
type Pause<'a> = RwLockWriteGuard<'a, Option<Writer>>;

impl Store {
    /// Opens or creates the database, with the log's tables and those of `migrations`.
    pub fn open(file: &Path, migrations: &[Migration]) -> Result<Self> {
        let rescued = rescued_file(file);
        if rescued.exists() {
            let damage = format!("{} was found at fault while it was open", file.display());
            return Err(Error::Rescued { damage, file: rescued });
        }
        match Self::open_on(None, file, migrations) {
            // This one keeps the index of the write-ahead log in memory, and so can read from a disk with no room at all.
            Err(Error::Full) if cfg!(unix) => Self::open_on(Some("unix-excl"), file, migrations),
            opened => opened,
        }
    }

    fn open_on(vfs: Option<&'static str>, file: &Path, migrations: &[Migration]) -> Result<Self> {
        let mut db = connect(file, OpenFlags::default(), vfs)?;
        // The write that fills the write-ahead log pays for emptying it. At this size, that is one in some hundreds.
        db.execute_batch(
            "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA fullfsync = ON; PRAGMA secure_delete = ON;
             PRAGMA wal_autocheckpoint = 4000; PRAGMA journal_size_limit = 16777216; PRAGMA cache_size = -8192;",
        )?;
        migrate(&mut db, &[tables::MIGRATIONS, migrations].concat())?;

        let revision = Arc::new(Revision::default());
        revision.set(tables::count(&db)?);
        let sentry = Arc::new(Sentry::new(file)?);
        let follower = Arc::<Follower>::default();
        let scrubbing = File::options().read(true).write(true).open(file)?.into();
        let (jobs, queue) = mpsc::channel();
        let thread = std::thread::Builder::new().name("writer".into()).spawn({
            let (revision, sentry, follower) = (revision.clone(), sentry.clone(), follower.clone());
            move || writer::run(&db, &queue, &revision, &sentry, &follower)
        })?;
        Ok(Self {
            file: file.to_owned(),
            vfs,
            readers: Mutex::default(),
            writer: Some(Writer { jobs, thread }).into(),
            under_way: AtomicUsize::new(0),
            revision,
            follower,
            scrubbing,
            sentry,
        })
    }

    /// Whether the files are still those that were opened. If not, it returns once their contents have been rescued.
    pub fn check(&self) -> Result<()> {
        self.sentry.look().or_else(|_| self.write(|_| Ok(())))
    }

    /// The same, but reads every page. It is for when a query has met damage, after which no write can be trusted.
    pub fn examine(&self) -> Result<()> {
        let sql = "PRAGMA quick_check(1)";
        let finding =
            self.read_afresh(|db| Ok(db.query_row(sql, [], |row| row.get::<_, String>(0))?));
        match finding {
            Ok(finding) if finding != "ok" => {
                self.sentry.report("some of its pages are malformed".into())
            }
            Err(Error::Damaged(damage)) => self.sentry.report(damage),
            _ => {}
        }
        self.check()
    }

    /// Whether the folder that it was opened in has been removed, moved or replaced.
    pub fn has_lost_folder(&self) -> bool {
        self.sentry.has_lost_folder()
    }

    /// Runs `query` on one snapshot.
    pub fn read<T, E: From<Error>>(
        &self,
        query: impl FnOnce(&Connection) -> Result<T, E>,
    ) -> Result<T, E> {
        let idle = self.readers.lock().pop();
        // By now the file's name may lead elsewhere, so a new connection needs a look first.
        let damage = if idle.is_some() { self.sentry.verdict() } else { self.sentry.look() };
        let db = match (damage, self.sentry.whole_rescue(), idle) {
            (Err(_), Some(rescued), _) => connect(&rescued, READING, None)?,
            (_, _, Some(idle)) => idle,
            (Err(damage), ..) => return Err(damage.into()),
            (Ok(()), ..) => connect(&self.file, READING, self.vfs)?,
        };
        self.read_on(db, query)
    }

    /// The same on a new connection. SQLite's own integrity check misjudges a text index that a used one has cached.
    pub fn read_afresh<T, E: From<Error>>(
        &self,
        query: impl FnOnce(&Connection) -> Result<T, E>,
    ) -> Result<T, E> {
        self.check()?;
        self.read_on(connect(&self.file, READING, self.vfs)?, query)
    }

    fn read_on<T, E: From<Error>>(
        &self,
        db: Connection,
        query: impl FnOnce(&Connection) -> Result<T, E>,
    ) -> Result<T, E> {
        let execute = |sql| db.prepare_cached(sql)?.execute([]);
        execute("BEGIN").map_err(Error::from)?;
        let output = query(&db);
        if execute("ROLLBACK").is_ok() {
            let mut readers = self.readers.lock();
            if readers.len() < IDLE_READERS {
                readers.push(db);
            }
        }
        output
    }

    /// Runs `change` atomically, and returns once it is on the disk. If it fails, nothing of it remains.
    pub fn write<T, E>(
        &self,
        change: impl FnOnce(&Connection) -> Result<T, E> + Send + 'static,
    ) -> Result<T, E>
    where
        T: Send + 'static,
        E: From<Error> + Send + 'static,
    {
        self.under_way.fetch_add(1, Ordering::Relaxed);
        let reply = submit(self.writer.read().as_ref(), change);
        let outcome = reply.recv();
        self.under_way.fetch_sub(1, Ordering::Relaxed);
        outcome.map_err(closed)?
    }

    /// The same, for a change that may touch any number of pages. It leads its commit, since for a later change in one
    /// SQLite keeps each page's former contents in memory.
    pub fn write_bulky<T, E>(
        &self,
        change: impl FnOnce(&Connection) -> Result<T, E> + Send + 'static,
    ) -> Result<T, E>
    where
        T: Send + 'static,
        E: From<Error> + Send + 'static,
    {
        let pause = self.pause()?;
        self.under_way.fetch_add(1, Ordering::Relaxed);
        let reply = submit(pause.as_ref(), change);
        drop(pause);
        let outcome = reply.recv();
        self.under_way.fetch_sub(1, Ordering::Relaxed);
        outcome.map_err(closed)?
    }

    /// Once a job that is last in the queue has run, the writer is idle.
    fn pause(&self) -> Result<Pause<'_>> {
        let writer = self.writer.write();
        submit(writer.as_ref(), |_| Ok::<_, Error>(())).recv().map_err(closed)??;
        Ok(writer)
    }

    /// Runs `follow` on the writer's connection: once now, and then after each commit, before it is acknowledged.
    pub fn after_commits(&self, follow: impl FnMut(&Connection) + Send + 'static) -> Result<()> {
        *self.follower.lock() = Some(Box::new(follow));
        self.write(|_| Ok(()))
    }

    /// Tells a long write whether another waits for it.
    pub fn is_contended(&self) -> bool {
        self.under_way.load(Ordering::Relaxed) > 1
    }

    /// Wakes those who wait for a change, after one that made no entry.
    pub fn signal_change(&self) {
        self.revision.advance(1);
    }

    /// Returns the revision, which grows with each entry and signal, as soon as it is not `seen`, or after `timeout`.
    pub fn wait_for_change(&self, seen: Option<u64>, timeout: Duration) -> u64 {
        self.revision.wait(seen, timeout)
    }

    /// Finishes the writes that are queued, and refuses later ones.
    pub fn close(&self) {
        self.readers.lock().clear();
        if let Some(Writer { jobs, thread }) = self.writer.write().take() {
            drop(jobs);
            let _ = thread.join();
        }
    }
}

impl Drop for Store {
    fn drop(&mut self) {
        self.close();
    }
}

/// Queues a change. With no writer it is dropped, which its receiver sees.
fn submit<T, E>(
    writer: Option<&Writer>,
    change: impl FnOnce(&Connection) -> Result<T, E> + Send + 'static,
) -> mpsc::Receiver<Result<T, E>>
where
    T: Send + 'static,
    E: From<Error> + Send + 'static,
{
    let (reply, outcome) = mpsc::sync_channel(1);
    if let Some(writer) = writer {
        let _ = writer.jobs.send(Box::new(Write { change: Some(change), outcome: None, reply }));
    }
    outcome
}

fn closed(_: mpsc::RecvError) -> Error {
    Error::Failed("it is closed".into())
}

fn connect(file: &Path, flags: OpenFlags, vfs: Option<&str>) -> Result<Connection> {
    let db = match vfs {
        Some(vfs) => Connection::open_with_flags_and_vfs(file, flags, vfs)?,
        None => Connection::open_with_flags(file, flags)?,
    };
    db.set_prepared_statement_cache_capacity(128);
    // Otherwise a cached statement is planned again whenever a parameter changes.
    db.set_db_config(DbConfig::SQLITE_DBCONFIG_ENABLE_QPSG, true)?;
    // Temporary files would put stored text outside the data folder.
    db.execute_batch("PRAGMA temp_store = MEMORY")?;
    Ok(db)
}

#[cfg(test)]
mod tests;
