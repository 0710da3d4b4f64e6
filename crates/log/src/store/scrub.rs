//! Scrubbing: removes deleted text from the database's files in place, with no copy, no free disk space and little
//! memory.
//!
//! While a read transaction that began on an empty write-ahead log stays open, SQLite writes only to that log, not to
//! the database file. So the database file can be cleared while writes continue. Writes are paused only to empty the
//! log, and to clear the pages that they changed in the meantime.

use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use rusqlite::{Connection, OpenFlags};

use super::pages::{self, Pages};
use super::{Pause, Store, closed, connect, submit};
use crate::monitor::wal_file;
use crate::{Error, Result};

/// The total time that scrubbing waits for long reads, such as a backup, to finish.
const LONGEST_READ: Duration = Duration::from_secs(120);
/// How long writes are paused while waiting for reads to finish: on the first attempt, and at most.
const SHORTEST_HOLD: Duration = Duration::from_millis(25);
const LONGEST_HOLD: Duration = Duration::from_millis(800);
const BEGIN_READ: &str = "BEGIN; SELECT 1 FROM sqlite_schema WHERE rowid = 0";

impl Store {
    /// Removes every trace of deleted rows from the database's files. If interrupted, it can safely be run again.
    pub fn scrub(&self) -> Result<()> {
        let file = self.scrubbing.lock();
        self.check()?;
        let db = connect(&self.file, OpenFlags::SQLITE_OPEN_READ_WRITE, self.vfs)?;
        db.execute_batch("PRAGMA synchronous = FULL; PRAGMA fullfsync = ON")?;
        db.execute_batch(BEGIN_READ)?;

        drop(self.empty_wal(&db)?);
        let all = Pages::of(&file)?;
        all.clear(1..=all.count)?;

        // The writer thread may have cached pages from before they were cleared. Clear the pages that it has written
        // since, then drop its cache so that it cannot write old bytes back.
        let (pause, changed) = self.empty_wal(&db)?;
        Pages::of(&file)?.clear(changed)?;
        db.execute_batch("ROLLBACK")?;
        let drop_cache = |db: &Connection| Ok(db.execute_batch("PRAGMA shrink_memory")?);
        submit(pause.as_ref(), drop_cache).recv().map_err(closed)?
    }

    /// Pauses writes and checkpoints the write-ahead log into the database. Returns the pause and the numbers of the
    /// pages that the log held. `db` holds a read transaction whenever a write can run, which stops SQLite from
    /// resetting the log before its pages have been noted.
    fn empty_wal(&self, db: &Connection) -> Result<(Pause<'_>, BTreeSet<u32>)> {
        let (started, mut hold, mut changed) = (Instant::now(), SHORTEST_HOLD, BTreeSet::new());
        loop {
            let pause = self.pause()?;
            changed.extend(pages::in_wal(&wal_file(&self.file))?);
            db.execute_batch("ROLLBACK")?;
            db.busy_timeout(hold)?;
            let is_busy: bool =
                db.query_row("PRAGMA wal_checkpoint(TRUNCATE)", [], |row| row.get(0))?;
            db.execute_batch(BEGIN_READ)?;
            if !is_busy {
                return Ok((pause, changed));
            }
            drop(pause);
            if started.elapsed() > LONGEST_READ {
                let cause = "a long read kept the old text in the write-ahead log";
                return Err(Error::Failed(cause.into()));
            }
            std::thread::sleep(4 * hold);
            hold = LONGEST_HOLD.min(2 * hold);
        }
    }
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicBool, Ordering};

    use super::*;
    use crate::Migration;

    const NOTES: Migration = Migration {
        name: "notes/1",
        sql: "CREATE TABLE notes (number INTEGER PRIMARY KEY, text TEXT); CREATE INDEX by_text ON notes (text);",
    };

    /// Inserts rows of varied length in scattered order, so that SQLite moves them between pages. Every third row
    /// contains the word `doomed`.
    fn add(db: &Connection, numbers: std::ops::Range<u32>, doomed: &str) -> Result<()> {
        for number in numbers {
            let scattered = number.wrapping_mul(2_654_435_761);
            let word = if number % 3 == 0 { doomed } else { "kept" };
            let text = format!("{scattered} {}", word.repeat(1 + scattered as usize % 7 * 9));
            let text = text.repeat(if number % 50 == 0 { 40 } else { 1 });
            db.execute("INSERT INTO notes VALUES (?, ?)", (scattered, text))?;
        }
        Ok(())
    }

    #[test]
    fn nothing_deleted_stays_and_nothing_else_goes_while_writes_go_on() {
        let folder = tempfile::tempdir().unwrap();
        let file = folder.path().join("log.db");
        let store = Store::open(&file, &[NOTES]).unwrap();
        let holds = |word: &str| {
            let bytes = [file.clone(), wal_file(&file)].map(|file| std::fs::read(file).unwrap());
            bytes.concat().windows(word.len()).any(|window| window == word.as_bytes())
        };
        // Without `secure_delete`, free blocks and free pages keep their text too.
        let delete = "PRAGMA secure_delete = OFF; DELETE FROM notes WHERE text LIKE '%doomed%'; PRAGMA secure_delete = ON";
        store.write(|db| add(db, 0..3000, "doomed")).unwrap();
        store.write(move |db| db.execute_batch(delete).map_err(Error::from)).unwrap();
        assert!(holds("doomed"));

        let is_over = AtomicBool::new(false);
        let end = std::thread::scope(|scope| {
            let writer = scope.spawn(|| {
                let mut next = 3000;
                while !is_over.load(Ordering::Relaxed) && next < 9000 {
                    store.write(move |db| add(db, next..next + 10, "kept")).unwrap();
                    next += 10;
                }
                next
            });
            let scrubbed = store.scrub();
            is_over.store(true, Ordering::Relaxed);
            scrubbed.unwrap();
            writer.join().unwrap()
        });
        store.write(move |db| add(db, end..end + 100, "kept")).unwrap();

        let sql =
            "SELECT integrity_check, (SELECT count(*) FROM notes) FROM pragma_integrity_check";
        let found: Result<(String, u32)> =
            store.read_afresh(|db| Ok(db.query_row(sql, [], |row| row.try_into())?));
        assert_eq!(found.unwrap(), ("ok".into(), end + 100 - 1000));
        assert!(!holds("doomed"));
    }

    #[test]
    fn writes_go_on_while_it_waits_for_a_long_read() {
        let folder = tempfile::tempdir().unwrap();
        let store = Store::open(&folder.path().join("log.db"), &[NOTES]).unwrap();
        std::thread::scope(|scope| {
            let scrub = store.read(|db| {
                crate::count(db)?;
                store.write(|db| add(db, 0..1, "kept"))?;
                let scrub = scope.spawn(|| store.scrub());
                while !store.scrubbing.is_locked() {
                    std::thread::yield_now();
                }
                (1..20).try_for_each(|n| store.write(move |db| add(db, n..n + 1, "kept")))?;
                assert!(!scrub.is_finished());
                Ok::<_, Error>(scrub)
            });
            scrub.unwrap().join().unwrap().unwrap();
        });
    }
}
