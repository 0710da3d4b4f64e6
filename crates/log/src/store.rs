//! Access to the SQLite database: one connection that writes, and a pool of readers that never wait for it.

mod pages;
mod scrub;

use std::fs::File;
use std::ops::Deref;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, mpsc};
use std::thread::JoinHandle;
use std::time::Duration;

use parking_lot::{Mutex, RwLock, RwLockWriteGuard};
use rusqlite::config::DbConfig;
use rusqlite::{Connection, OpenFlags};

use crate::migrate::migrate;
use crate::monitor::{FileMonitor, rescued_file};
use crate::writer::{self, CommitHook, Committer, Job, Revision, Write};
use crate::{Error, Migration, Result, tables};

/// The most idle read connections to keep. Each has its own page cache, so keeping all of them after a burst would
/// waste memory.
const IDLE_READERS: usize = 4;
const READING: OpenFlags = OpenFlags::SQLITE_OPEN_READ_ONLY.union(OpenFlags::SQLITE_OPEN_NO_MUTEX);

pub struct Store {
    file: PathBuf,
    vfs: Option<&'static str>,
    readers: Mutex<Vec<Connection>>,
    writer: RwLock<Option<Writer>>,
    /// The number of writes that are queued or running.
    under_way: AtomicUsize,
    revision: Arc<Revision>,
    commit_hook: Arc<CommitHook>,
    /// A handle to the database file for [`Store::scrub`], locked so that one scrub runs at a time. It stays open,
    /// because closing it would drop SQLite's file locks.
    scrubbing: Mutex<File>,
    /// Declared last, so that it is dropped after the connections.
    monitor: Arc<FileMonitor>,
}

struct Writer {
    committer: Arc<Mutex<Committer>>,
    jobs: mpsc::Sender<Box<dyn Job>>,
    thread: JoinHandle<()>,
}

/// A guard that keeps the writer thread idle: no write can be queued while it is held.
type Pause<'a> = RwLockWriteGuard<'a, Option<Writer>>;

impl Store {
    /// Opens or creates the database, with the log's tables and those of `migrations`.
    pub fn open(file: &Path, migrations: &[Migration]) -> Result<Self> {
        let rescued = rescued_file(file);
        if rescued.exists() {
            let damage = format!("{} was found at fault while it was open", file.display());
            return Err(Error::Rescued { damage, file: rescued });
        }
        // The write-ahead log's index is normally a memory-mapped file, which a network share does not keep coherent.
        // `unix-excl` keeps the index in this process, and locks other processes out.
        if cfg!(unix) && file.parent().and_then(baton_file::network_share).is_some() {
            return Self::open_on(Some("unix-excl"), file, migrations);
        }
        match Self::open_on(None, file, migrations) {
            // On a full disk, use `unix-excl`, which keeps the write-ahead log's index in memory and so can still read
            // the database.
            Err(Error::Full) if cfg!(unix) => Self::open_on(Some("unix-excl"), file, migrations),
            opened => opened,
        }
    }

    fn open_on(vfs: Option<&'static str>, file: &Path, migrations: &[Migration]) -> Result<Self> {
        let mut db = connect(file, OpenFlags::default(), vfs)?;
        // If writes never pause, the one that fills the write-ahead log is slowed by SQLite's checkpoint. At 4,000 pages,
        // that is one write in several hundred.
        db.execute_batch(
            "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA fullfsync = ON; PRAGMA secure_delete = ON;
             PRAGMA wal_autocheckpoint = 4000; PRAGMA journal_size_limit = 16777216; PRAGMA cache_size = -8192;",
        )?;
        migrate(&mut db, &[tables::MIGRATIONS, migrations].concat())?;

        let revision = Arc::new(Revision::default());
        revision.set(tables::count(&db)?);
        let monitor = Arc::new(FileMonitor::new(file)?);
        let commit_hook = Arc::<CommitHook>::default();
        let scrubbing = File::options().read(true).write(true).open(file)?.into();
        let (jobs, queue) = mpsc::channel();
        let committer = Arc::new(Mutex::new(Committer {
            db,
            revision: revision.clone(),
            monitor: monitor.clone(),
            commit_hook: commit_hook.clone(),
        }));
        let thread = std::thread::Builder::new().name("writer".into()).spawn({
            let committer = committer.clone();
            move || writer::run(&committer, &queue)
        })?;
        Ok(Self {
            file: file.to_owned(),
            vfs,
            readers: Mutex::default(),
            writer: Some(Writer { committer, jobs, thread }).into(),
            under_way: AtomicUsize::new(0),
            revision,
            commit_hook,
            scrubbing,
            monitor,
        })
    }

    /// Checks that the database's files are still the ones that were opened. If not, it fails, after waiting for a
    /// rescue copy to be saved.
    pub fn check(&self) -> Result<()> {
        self.monitor.check().or_else(|_| self.write(|_| Ok(())))
    }

    /// Like [`Store::check`], but also runs SQLite's integrity check on every page. Call it after a query has reported
    /// corruption, since writing to a corrupt database is unsafe.
    pub fn examine(&self) -> Result<()> {
        let sql = "PRAGMA quick_check(1)";
        let finding =
            self.read_afresh(|db| Ok(db.query_row(sql, [], |row| row.get::<_, String>(0))?));
        match finding {
            Ok(finding) if finding != "ok" => {
                self.monitor.report("some of its pages are malformed".into())
            }
            Err(Error::Damaged(damage)) => self.monitor.report(damage),
            _ => {}
        }
        self.check()
    }

    /// Whether the database's folder has been removed, moved or replaced since it was opened.
    pub fn has_lost_folder(&self) -> bool {
        self.monitor.has_lost_folder()
    }

    /// Runs `query` in a read transaction, so that it sees one consistent state of the database.
    pub fn read<T, E: From<Error>>(
        &self,
        query: impl FnOnce(&Connection) -> Result<T, E>,
    ) -> Result<T, E> {
        let idle = self.readers.lock().pop();
        // The path may now lead to a different file, so check the files before opening a new connection.
        let damage =
            if idle.is_some() { self.monitor.known_damage() } else { self.monitor.check() };
        let db = match (damage, self.monitor.whole_rescue(), idle) {
            (Err(_), Some(rescued), _) => connect(&rescued, READING, None)?,
            (_, _, Some(idle)) => idle,
            (Err(damage), ..) => return Err(damage.into()),
            (Ok(()), ..) => connect(&self.file, READING, self.vfs)?,
        };
        self.read_on(db, query)
    }

    /// Like [`Store::read`], but on a new connection. SQLite's integrity check reports false errors on a connection
    /// that has cached a full-text index.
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

    /// Runs `change` atomically, and returns once it is on disk. If `change` fails, it is rolled back.
    pub fn write<T, E>(
        &self,
        change: impl FnOnce(&Connection) -> Result<T, E> + Send + 'static,
    ) -> Result<T, E>
    where
        T: Send + 'static,
        E: From<Error> + Send + 'static,
    {
        self.submit_and_wait(self.writer.read(), change)
    }

    /// Like [`Store::write`], but if no other write is under way, it commits on the calling thread, which saves waking
    /// the writer thread and being woken by it. A thread of low priority must not call it, since other writes would wait
    /// for that thread.
    pub fn write_directly<T, E>(
        &self,
        change: impl FnOnce(&Connection) -> Result<T, E> + Send + 'static,
    ) -> Result<T, E>
    where
        T: Send + 'static,
        E: From<Error> + Send + 'static,
    {
        let writer = self.writer.read();
        if self.under_way.load(Ordering::Relaxed) == 0
            && let Some(committer) = writer.as_ref().and_then(|it| it.committer.try_lock())
        {
            let (job, outcome) = Write::new(change);
            self.under_way.fetch_add(1, Ordering::Relaxed);
            committer.carry_out(vec![job]);
            self.under_way.fetch_sub(1, Ordering::Relaxed);
            return outcome.recv().map_err(closed)?;
        }
        self.submit_and_wait(writer, change)
    }

    /// Like [`Store::write`], for a change that may touch very many pages. It runs first in its transaction, because a
    /// later change would run under a savepoint, for which SQLite keeps each page's old contents in memory.
    pub fn write_bulky<T, E>(
        &self,
        change: impl FnOnce(&Connection) -> Result<T, E> + Send + 'static,
    ) -> Result<T, E>
    where
        T: Send + 'static,
        E: From<Error> + Send + 'static,
    {
        self.submit_and_wait(self.pause()?, change)
    }

    /// Releases the lock on `writer` before it waits, so that later writes can queue and share the commit.
    fn submit_and_wait<T, E>(
        &self,
        writer: impl Deref<Target = Option<Writer>>,
        change: impl FnOnce(&Connection) -> Result<T, E> + Send + 'static,
    ) -> Result<T, E>
    where
        T: Send + 'static,
        E: From<Error> + Send + 'static,
    {
        self.under_way.fetch_add(1, Ordering::Relaxed);
        let reply = submit(writer.as_ref(), change);
        drop(writer);
        let outcome = reply.recv();
        self.under_way.fetch_sub(1, Ordering::Relaxed);
        outcome.map_err(closed)?
    }

    /// Blocks new writes, and waits for the queued ones to finish by queueing an empty job behind them.
    fn pause(&self) -> Result<Pause<'_>> {
        let writer = self.writer.write();
        submit(writer.as_ref(), |_| Ok::<_, Error>(())).recv().map_err(closed)??;
        Ok(writer)
    }

    /// Runs `hook` on the writer's connection: once now, and then after each commit, before the commit is reported to
    /// its callers.
    pub fn after_commits(&self, hook: impl FnMut(&Connection) + Send + 'static) -> Result<()> {
        *self.commit_hook.lock() = Some(Box::new(hook));
        self.write(|_| Ok(()))
    }

    /// Whether more than one write is queued or running. A long write asks this to decide whether to yield.
    pub fn is_contended(&self) -> bool {
        self.under_way.load(Ordering::Relaxed) > 1
    }

    /// Wakes the callers of [`Store::wait_for_change`] after a change that added no log entry.
    pub fn signal_change(&self) {
        self.revision.advance(1);
    }

    /// Waits until the revision number differs from `seen`, or `timeout` passes, and returns that number. It grows with
    /// each new entry and each [`Store::signal_change`].
    pub fn wait_for_change(&self, seen: Option<u64>, timeout: Duration) -> u64 {
        self.wait_until(|revision| Some(revision) != seen, timeout)
    }

    /// Like [`Store::wait_for_change`], for any condition. `is_over` is given the revision number, and is asked again
    /// when that moves and after [`Store::wake_waiters`].
    pub fn wait_until(&self, is_over: impl Fn(u64) -> bool, timeout: Duration) -> u64 {
        self.revision.wait(is_over, timeout)
    }

    /// Makes the callers of [`Store::wait_until`] check their conditions again.
    pub fn wake_waiters(&self) {
        self.revision.wake();
    }

    /// Finishes the writes that are queued, and refuses later ones.
    pub fn close(&self) {
        self.readers.lock().clear();
        if let Some(Writer { jobs, thread, .. }) = self.writer.write().take() {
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

/// Queues a change for the writer thread. If the store is closed, the change is dropped and the returned channel
/// disconnects.
fn submit<T, E>(
    writer: Option<&Writer>,
    change: impl FnOnce(&Connection) -> Result<T, E> + Send + 'static,
) -> mpsc::Receiver<Result<T, E>>
where
    T: Send + 'static,
    E: From<Error> + Send + 'static,
{
    let (job, outcome) = Write::new(change);
    if let Some(writer) = writer {
        let _ = writer.jobs.send(job);
    }
    outcome
}

/// An empty database in memory, with the log's tables and those of `migrations`.
pub fn in_memory(migrations: &[Migration]) -> Result<Connection> {
    let mut db = connect(Path::new(":memory:"), OpenFlags::default(), None)?;
    migrate(&mut db, &[tables::MIGRATIONS, migrations].concat())?;
    Ok(db)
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
    // Without the query planner stability guarantee, SQLite plans a cached statement again whenever a parameter
    // changes.
    db.set_db_config(DbConfig::SQLITE_DBCONFIG_ENABLE_QPSG, true)?;
    // Temporary files would put stored text outside the data folder.
    db.execute_batch("PRAGMA temp_store = MEMORY")?;
    Ok(db)
}

#[cfg(test)]
mod tests;
