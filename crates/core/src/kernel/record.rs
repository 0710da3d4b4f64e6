//! Records: the typed bodies of entries.

use baton_log::{Entry, Header, Id};
use rusqlite::Connection;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::Result;
use super::sql::Sql;

/// The body of one kind of entry, stored as JSON. Fields may be added if they are optional; any other change is a new
/// version of the kind.
pub trait Record: Serialize + DeserializeOwned {
    const KIND: &'static str;
    /// False for a kind that holds no content, and whose loss would change who may do what or which version is current.
    const ERASABLE: bool = true;
    /// True for a kind that, when global, is read in every project. An agent that is limited to certain projects may
    /// not write such a global record.
    const REACHES_ALL: bool = false;
    /// What to call these records when telling the person that an import of someone else's export left them out.
    const NOT_IMPORTED: Option<&'static str> = None;
    /// How the current entries of this kind outlast a restore, if they do.
    const ON_RESTORE: Option<Restore> = None;

    /// Picks the entries that [`Record::ON_RESTORE`] applies to.
    fn outlasts_restore(&self, _db: &Connection, _subject: Id) -> Result<bool> {
        Ok(true)
    }

    /// The entries or records whose text this record holds a copy of. Erasing any of them erases this record too.
    fn copied_from(&self) -> Vec<Id> {
        Vec::new()
    }

    /// Adds this entry's rows to the views. It may read nothing else, since what has arrived so far differs by device.
    fn project(&self, _db: &Connection, _entry: Id, _header: &Header) -> Result<()> {
        Ok(())
    }
}

/// Why an entry is copied into a restored store from the store that it replaces.
#[derive(Clone, Copy, PartialEq)]
pub enum Restore {
    /// The entry erases content or withdraws a permission, and going back to a backup must not undo that. It is added
    /// beside the backup's entries, and the stricter wins.
    Withdrawal,
    /// Like `Withdrawal`, but the entry replaces the backup's entries of the named kind for the same record.
    WithdrawalReplacing(&'static str),
    /// The entry is copied because an erasure or a withdrawn permission may refer to it, as to a project's id. The
    /// person is not told of it.
    Supporting,
    /// Like `Supporting`, but the entry replaces the backup's entries of its own kind for the same record.
    SupportingReplacing,
}

/// A [`Record`] type, for entries whose kind is known only at run time.
pub struct Kind {
    pub name: &'static str,
    pub erasable: bool,
    pub not_imported: Option<&'static str>,
    pub on_restore: Option<Restore>,
    pub outlasts_restore: fn(&Connection, &Entry) -> Result<bool>,
    pub project: fn(&Connection, &Entry) -> Result<()>,
}

impl Kind {
    pub const fn of<R: Record>() -> Self {
        Self {
            name: R::KIND,
            erasable: R::ERASABLE,
            not_imported: R::NOT_IMPORTED,
            on_restore: R::ON_RESTORE,
            outlasts_restore: |db, entry| {
                decode::<R>(entry)
                    .map_or(Ok(false), |record| record.outlasts_restore(db, entry.header.subject))
            },
            project: |db, entry| {
                decode::<R>(entry).map_or(Ok(()), |record| project(db, &record, entry))
            },
        }
    }
}

/// Adds all of an entry's view rows.
pub fn project<R: Record>(db: &Connection, record: &R, entry: &Entry) -> Result<()> {
    for source in record.copied_from() {
        db.run("INSERT OR IGNORE INTO view_copies VALUES (?, ?)", [source, entry.id()])?;
    }
    record.project(db, entry.id(), &entry.header)
}

/// Where a new entry belongs.
#[derive(Debug, Clone)]
pub struct Revision {
    pub subject: Id,
    pub parents: Vec<Id>,
    pub workspace: Id,
}

impl Revision {
    /// A revision of the record `subject` that belongs to no workspace and replaces nothing.
    pub fn of(subject: impl Into<Id>) -> Self {
        Self { subject: subject.into(), parents: Vec::new(), workspace: Id::NONE }
    }

    /// A revision of the record `subject` that replaces all of its current revisions.
    pub fn next<R: Record>(db: &Connection, subject: impl Into<Id> + Copy) -> Result<Self> {
        Ok(Self::of(subject).replacing(baton_log::heads(db, subject, R::KIND)?))
    }

    pub fn replacing(self, parents: Vec<impl Into<Id>>) -> Self {
        Self { parents: parents.into_iter().map(Into::into).collect(), ..self }
    }

    pub fn within(self, workspace: Id) -> Self {
        Self { workspace, ..self }
    }
}

#[derive(Debug, Clone)]
pub struct Stored<R> {
    pub id: Id,
    pub header: Header,
    pub record: R,
}

/// The record with this id, unless it is unknown, of another kind, or erased.
pub fn load<R: Record>(db: &Connection, id: impl Into<Id>) -> Result<Option<Stored<R>>> {
    let id = id.into();
    let Some(entry) = baton_log::get(db, id)? else { return Ok(None) };
    Ok(decode(&entry).map(|record| Stored { id, header: entry.header, record }))
}

/// The current revisions of the record `subject`. There are several if they were written without knowledge of each
/// other.
pub fn current<R: Record>(db: &Connection, subject: impl Into<Id>) -> Result<Vec<Stored<R>>> {
    baton_log::heads(db, subject, R::KIND)?
        .into_iter()
        .filter_map(|head| load(db, head).transpose())
        .collect()
}

pub fn decode<R: Record>(entry: &Entry) -> Option<R> {
    let body = entry.body.as_ref().filter(|_| entry.header.kind == R::KIND)?;
    let warn = |error: &serde_json::Error| tracing::warn!(entry = %entry.id(), category = ?error.classify(), "unreadable body");
    serde_json::from_str(&body.text).inspect_err(warn).ok()
}
