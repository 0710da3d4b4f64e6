//! The single connection that writes to the database, and the thread that commits the jobs which queue for it.
//!
//! Jobs that arrive while a commit is being flushed share the next commit (group commit), so many clients cost little
//! more than one. A failing job is rolled back without affecting the others, and no job gets its result until the
//! commit is on disk.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::mpsc::{Receiver, RecvTimeoutError, SyncSender, sync_channel};
use std::time::Duration;

use parking_lot::{Condvar, Mutex};
use rusqlite::Connection;

use crate::monitor::FileMonitor;
use crate::{Error, Result};

/// The most jobs in one commit. This bounds how long the first job waits for the last.
const LARGEST_BATCH: usize = 128;
/// How often an idle writer checks the database's files. A deleted database is lost when this process exits, so its
/// rescue cannot wait for the next write.
const CHECK_EVERY: Duration = Duration::from_secs(5);
/// Empties the write-ahead log into the database file at shutdown. SQLite does that itself only if no reader is still
/// connected.
const LEAVE_ONE_FILE: &str = "PRAGMA busy_timeout = 500; PRAGMA wal_checkpoint(TRUNCATE)";
/// An idle writer checkpoints a write-ahead log of this many pages, so that no write has to when the log is full.
const IDLE_CHECKPOINT_PAGES: i64 = 2000;

/// A callback that keeps something outside the database, such as a file, up to date. It runs after each commit, before
/// any job gets its result, and periodically while the writer is idle.
pub(crate) type CommitHook = Mutex<Option<Box<dyn FnMut(&Connection) + Send>>>;

pub(crate) trait Job: Send {
    /// Makes the job's changes. Returns true to keep them, or false to roll them back.
    fn run(&mut self, db: &Connection) -> bool;
    fn finish(self: Box<Self>, commit: Result<()>);
}

pub(crate) struct Write<F, T, E> {
    change: Option<F>,
    outcome: Option<Result<T, E>>,
    reply: SyncSender<Result<T, E>>,
}

impl<F, T, E> Write<F, T, E> {
    /// A job that makes `change`, and the channel on which its result arrives.
    pub fn new(change: F) -> (Box<Self>, Receiver<Result<T, E>>) {
        let (reply, outcome) = sync_channel(1);
        (Box::new(Self { change: Some(change), outcome: None, reply }), outcome)
    }
}

impl<F, T, E> Job for Write<F, T, E>
where
    F: FnOnce(&Connection) -> Result<T, E> + Send,
    T: Send,
    E: From<Error> + Send,
{
    fn run(&mut self, db: &Connection) -> bool {
        self.outcome = self
            .change
            .take()
            .and_then(|change| catch_unwind(AssertUnwindSafe(|| change(db))).ok());
        matches!(self.outcome, Some(Ok(_)))
    }

    fn finish(self: Box<Self>, commit: Result<()>) {
        let outcome = match (self.outcome, commit) {
            (Some(Err(refusal)), _) => Err(refusal),
            (_, Err(error)) => Err(error.into()),
            (Some(Ok(output)), Ok(())) => Ok(output),
            (None, Ok(())) => {
                Err(Error::Failed("the write panicked, and was undone".into()).into())
            }
        };
        let _ = self.reply.send(outcome);
    }
}

/// A counter that grows with each committed entry and each signalled change. Threads can wait for it to move.
#[derive(Default)]
pub(crate) struct Revision {
    entries: AtomicU64,
    number: Mutex<u64>,
    changed: Condvar,
}

impl Revision {
    pub fn set(&self, entries: u64) {
        self.advance(entries.abs_diff(self.entries.swap(entries, Ordering::Relaxed)));
    }

    pub fn advance(&self, by: u64) {
        if by > 0 {
            *self.number.lock() += by;
            self.changed.notify_all();
        }
    }

    pub fn wake(&self) {
        // Holding the lock keeps the wake-up from falling between a waiter's check and its sleep.
        let _number = self.number.lock();
        self.changed.notify_all();
    }

    pub fn wait(&self, is_over: impl Fn(u64) -> bool, timeout: Duration) -> u64 {
        let mut number = self.number.lock();
        self.changed.wait_while_for(&mut number, |number| !is_over(*number), timeout);
        *number
    }
}

/// The connection that writes, with what each commit must check and keep up to date.
pub(crate) struct Committer {
    pub db: Connection,
    pub revision: Arc<Revision>,
    pub monitor: Arc<FileMonitor>,
    pub commit_hook: Arc<CommitHook>,
}

impl Committer {
    /// Checks the database's files, commits the jobs together, and gives each its result. Returns whether all went well.
    pub fn carry_out(&self, mut batch: Vec<Box<dyn Job>>) -> bool {
        let Self { db, revision, monitor, commit_hook } = self;
        let mut outcome = monitor.check();
        if outcome.is_ok() && !batch.is_empty() {
            // Check the files again after the commit, to record the database's new length and to notice a write-ahead
            // log that another program had emptied.
            outcome = commit(db, &mut batch)
                .and_then(|entries| monitor.check().map(|()| revision.set(entries)))
                .inspect_err(|error| {
                    tracing::error!(%error, "a commit failed");
                    // Ignore a failure: it only means that SQLite has already rolled back.
                    let _ = db.execute_batch("ROLLBACK");
                });
        }
        if let Err(Error::Damaged(damage)) = outcome {
            monitor.report(damage);
            monitor.rescue(db);
            outcome = monitor.known_damage();
        }
        if let (Ok(()), Some(hook)) = (&outcome, &mut *commit_hook.lock()) {
            let _ = catch_unwind(AssertUnwindSafe(|| hook(db)));
        }
        for job in batch {
            job.finish(outcome.clone());
        }
        outcome.is_ok()
    }

    /// Does the upkeep that can wait until nobody is writing.
    fn rest(&self) -> Result<()> {
        let (_, pages, copied): (bool, i64, i64) =
            self.db.query_row("PRAGMA wal_checkpoint(NOOP)", [], |row| row.try_into())?;
        if pages - copied >= IDLE_CHECKPOINT_PAGES {
            self.db.execute_batch("PRAGMA wal_checkpoint(PASSIVE)")?;
        }
        Ok(self.db.execute_batch("PRAGMA shrink_memory")?)
    }
}

/// Commits queued jobs until the queue is closed.
pub(crate) fn run(committer: &Mutex<Committer>, jobs: &Receiver<Box<dyn Job>>) {
    let mut changes_seen = 0;
    loop {
        let first = jobs.recv_timeout(CHECK_EVERY);
        let is_last = matches!(first, Err(RecvTimeoutError::Disconnected));
        let committer = committer.lock();
        let rest = jobs.try_iter().take(LARGEST_BATCH - 1);
        let batch: Vec<_> = first.into_iter().chain(rest).collect();
        // A caller may have committed by itself meanwhile, so an empty queue alone does not show that all is idle.
        let is_idle = batch.is_empty() && committer.db.total_changes() == changes_seen;
        let is_sound = committer.carry_out(batch);
        changes_seen = committer.db.total_changes();
        if is_last {
            if is_sound {
                let _ = committer.db.execute_batch(LEAVE_ONE_FILE);
            }
            return;
        }
        if is_idle && is_sound {
            let _ = committer.rest();
        }
    }
}

fn commit(db: &Connection, batch: &mut [Box<dyn Job>]) -> Result<u64> {
    let execute = |sql| db.prepare_cached(sql)?.execute([]);
    execute("BEGIN IMMEDIATE")?;
    let mut has_changes = false;
    for job in batch {
        // A savepoint copies every page that changes under it, so take one only if earlier jobs in this batch have
        // changes to protect.
        let is_guarded = has_changes;
        if is_guarded {
            execute("SAVEPOINT job")?;
        }
        let is_kept = job.run(db);
        // When it runs out of room, SQLite may give up the whole transaction and not only the statement.
        if db.is_autocommit() {
            return Err(Error::Full);
        }
        let ending: &[_] = match (is_guarded, is_kept) {
            (false, true) => &[],
            (false, false) => &["ROLLBACK", "BEGIN IMMEDIATE"],
            (true, true) => &["RELEASE job"],
            (true, false) => &["ROLLBACK TO job", "RELEASE job"],
        };
        ending.iter().try_for_each(|sql| execute(sql).map(drop))?;
        has_changes |= is_kept;
    }
    let entries = crate::count(db)?;
    execute("COMMIT")?;
    Ok(entries)
}
