//! Tracks the backups, exports and other files that Baton has written outside its store. An erasure
//! cannot remove text from those files, so it lists them for the person.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use baton_api::erasure::{NotReached, NoteSavedFile, SavedFileNoted};
use baton_api::{Code, limits};
use baton_log::{Id, WriterId};
use itertools::Itertools;
use parking_lot::Mutex;
use rusqlite::Connection;

use crate::kernel::engine::DATABASE_FILE;
use crate::kernel::erasure::{self, Erasure};
use crate::kernel::ids::TypedId;
use crate::kernel::sql::{IdList, Sql};
use crate::kernel::{Call, Failure, Result, Tx, ids};
use crate::subjects::handoff::HandoffId;
use crate::subjects::{device, handoff};

/// The name prefix of the folders, inside the data folder, to which a restore moves the previous
/// store.
pub const SET_ASIDE: &str = "replaced-";
/// For each backup or export, Baton stores how many log entries existed when it was made. This value is stored instead
/// if the file was made before a restore. The restored store numbers its entries differently, so the old count is
/// meaningless.
const BEFORE_RESTORE: i64 = -1;

/// Identifies this daemon process, to tell the files that it is still writing from those that a
/// killed daemon left unfinished.
static THIS_RUN: LazyLock<Id> = LazyLock::new(Id::random);

/// Backups and exports that could not be recorded in the store, because the disk was full or the
/// store was damaged.
#[derive(Default)]
pub struct UnnotedCopies(Mutex<BTreeSet<PathBuf>>);

/// The devices, remotes, files and handoffs that may still hold the text of these entries after
/// `erasure` has erased them here.
pub fn not_reached(
    db: &Connection,
    call: &Call,
    erasure: &Erasure,
    entries: &[Id],
) -> Result<NotReached> {
    let headers: Vec<_> =
        entries.iter().filter_map(|id| baton_log::header(db, *id).transpose()).try_collect()?;
    let envelopes = headers.iter().filter(|header| header.kind == handoff::ENVELOPE_KIND);
    let handoffs = envelopes.map(|header| HandoffId(header.subject).show()).collect_vec();

    // A restore gives the store a new signing key. So entries signed with the current key cannot be in a backup or
    // export made before the last restore.
    let own = call.shared.signer().id();
    let may_predate_restore = headers.iter().any(|header| header.writer != own);
    let sql = "SELECT path FROM copies_on_disk WHERE (entries = ?2 AND ?3) OR entries >= (
                   SELECT min(arrival) FROM entries WHERE entry IN (SELECT unhex(value) FROM json_each(?1)))
               UNION SELECT path FROM saved_files WHERE record IN (SELECT value FROM json_each(?4)) OR record IN (
                   SELECT 'art_' || hash FROM view_artefacts WHERE entry IN (SELECT unhex(value) FROM json_each(?1)))";
    let handoff_ids = serde_json::to_string(&handoffs)?;
    let noted = (IdList(entries), BEFORE_RESTORE, may_predate_restore, handoff_ids);
    let mut files = db.column::<String>(sql, noted)?.into_iter().map(PathBuf::from).collect_vec();
    if !entries.is_empty() {
        let unfinished = db.column::<String>("SELECT path FROM unfinished_copies", [])?;
        files.extend(unfinished.into_iter().map(PathBuf::from));
        files.extend(call.shared.state::<UnnotedCopies>().0.lock().clone());
    }
    let data = call.shared.environment.home.path();
    if may_predate_restore {
        files.extend(set_aside(data)?);
    }
    files.push(baton_log::rescued_file(&data.join(DATABASE_FILE)));
    // Drop missing files only inside the data folder. A missing file elsewhere may have been moved,
    // or be on a drive that is not plugged in.
    files.retain(|file| !file.starts_with(data) || file.exists());

    Ok(NotReached {
        devices: devices_not_reached(db, call, erasure, entries.is_empty())?,
        remotes: if entries.is_empty() { Vec::new() } else { device::remote_names(call)? },
        files: files.into_iter().sorted().dedup().collect(),
        handoffs,
    })
}

/// The other devices that may still have the erased data, each by its name or else by its signing key's fingerprint. If
/// the erasure `is_repeated`, those that are known to have received it are left out.
fn devices_not_reached(
    db: &Connection,
    call: &Call,
    erasure: &Erasure,
    is_repeated: bool,
) -> Result<Vec<String>> {
    let state = call.syncing().state()?;
    let ordered = erasure.entries.iter().map(|id| erasure::was_erased_by_person(db, *id));
    let reached = if is_repeated && ordered.process_results(|mut each| each.all(|is| is))? {
        let sql = "SELECT DISTINCT entry FROM view_erasures WHERE with_copies AND target IN (SELECT unhex(value) FROM json_each(?))";
        device::receipts::devices_with(db, &state, &db.column(sql, [IdList(&erasure.entries)])?)?
    } else {
        Vec::new()
    };
    let in_log =
        db.column::<[u8; 32]>("SELECT DISTINCT writer FROM entries", [])?.into_iter().map(WriterId);
    let paired = state.others().flat_map(|(_, device)| device.writers.iter().copied());
    let is_reached = |writer: &WriterId| {
        state.roster.device_of(&writer.fingerprint()).is_some_and(|id| reached.contains(&id))
    };
    let writers = in_log.chain(paired).filter(|writer| !is_reached(writer));
    writers
        .map(|writer| device::device_name(call, writer))
        .flatten_ok()
        .process_results(|names| names.unique().collect())
}

/// The folders that hold stores replaced by a restore. They are found by listing the data folder,
/// because a damaged store cannot pass its records on to the restored one.
fn set_aside(data: &Path) -> Result<Vec<PathBuf>> {
    let children: Vec<_> = fs::read_dir(data)?.try_collect()?;
    let is_set_aside =
        |child: &&fs::DirEntry| child.file_name().to_string_lossy().starts_with(SET_ASIDE);
    Ok(children.iter().filter(is_set_aside).map(fs::DirEntry::path).collect())
}

/// Records the path of a backup or export before any text is written there, so that a crash cannot
/// leave an untracked copy.
pub fn note_unfinished_copy(call: &Call, path: &Path) -> Result<()> {
    let row = (text(path), *THIS_RUN);
    note_or_postpone(call, path, |tx| tx.db.run("INSERT INTO unfinished_copies VALUES (?, ?)", row))
}

/// Records that a backup or export at `path` is complete.
pub fn note_copy_on_disk(call: &Call, path: &Path) -> Result<()> {
    let name = text(path);
    note_or_postpone(call, path, move |tx| {
        // Delete only one row, since another backup or export may be writing to the same path.
        let sql = "DELETE FROM unfinished_copies WHERE rowid = (
                       SELECT rowid FROM unfinished_copies WHERE path = ? AND run = ?)";
        tx.db.run(sql, (&name, *THIS_RUN))?;
        note(tx.db, &name)
    })
}

/// Records a file whose contents are unknown. It may hold entries that reach this store only later,
/// so every future erasure lists the file.
pub fn note_unknown_copy(call: &Call, path: &Path) -> Result<()> {
    let row = (text(path), i64::MAX);
    note_or_postpone(call, path, |tx| tx.db.run("REPLACE INTO copies_on_disk VALUES (?, ?)", row))
}

/// Records a file in the store or, if the store is full or damaged, in memory for later. A backup
/// is needed most at such times, so it must not fail for lack of this record.
fn note_or_postpone(
    call: &Call,
    path: &Path,
    write: impl FnOnce(&Tx<'_>) -> Result<()> + Send + 'static,
) -> Result<()> {
    let noted = call.write_aside(write);
    let mut unnoted = call.shared.state::<UnnotedCopies>().0.lock();
    match noted {
        Ok(()) => unnoted.remove(path),
        Err(Failure(error)) if matches!(error.code, Code::StorageFull | Code::StoreDamaged) => {
            unnoted.insert(path.to_owned())
        }
        Err(failure) => return Err(failure),
    };
    Ok(())
}

/// Writes to the store the records that [`note_or_postpone`] had to keep in memory.
pub fn note_postponed(call: &Call) -> Result<()> {
    let paths = call.shared.state::<UnnotedCopies>().0.lock().clone();
    paths.iter().try_for_each(|path| note_unknown_copy(call, path))
}

/// Marks every recorded backup and export as made before a restore. Such a file may hold entries that the restored
/// store lacks now and receives later.
pub fn note_restore(call: &Call) -> Result<()> {
    call.write_aside(|tx| tx.db.run("UPDATE copies_on_disk SET entries = ?", [BEFORE_RESTORE]))
}

pub fn note_saved_file(call: &Call, input: NoteSavedFile) -> Result<SavedFileNoted> {
    ids::check_absolute(&input.path)?;
    let path = text(&input.path);
    limits::NOTE.check(path.len() + input.id.len())?;
    call.write_aside(move |tx| {
        // A saved handoff file holds much more than the handoff's own log entry.
        if input.id.starts_with(HandoffId::PREFIX) {
            note(tx.db, &path)?;
        }
        tx.db.run("REPLACE INTO saved_files VALUES (?, ?)", (path, input.id))?;
        Ok(SavedFileNoted {})
    })
}

/// Removes the partial backups and exports that an earlier daemon left. If a file's folder is
/// missing (an unplugged drive, say), its record is kept and removal is tried again later.
pub fn remove_abandoned(call: &Call) -> Result<()> {
    let sql = "SELECT DISTINCT path FROM unfinished_copies WHERE run != ?";
    for path in call.read(|db| db.column::<String>(sql, [*THIS_RUN]))? {
        let Some(folder) = Path::new(&path).parent().filter(|it| it.is_dir()) else { continue };
        baton_log::remove_abandoned(folder);
        // The file may have been completed just before the earlier daemon stopped.
        let is_there = Path::new(&path).exists();
        call.write_aside(move |tx| {
            if is_there {
                note(tx.db, &path)?;
            }
            tx.db
                .run("DELETE FROM unfinished_copies WHERE path = ? AND run != ?", (path, *THIS_RUN))
        })?;
    }
    Ok(())
}

fn note(db: &Connection, path: &str) -> Result<()> {
    db.run("REPLACE INTO copies_on_disk VALUES (?, ?)", (path, baton_log::count(db)?))
}

fn text(path: &Path) -> String {
    path.to_string_lossy().into_owned()
}
