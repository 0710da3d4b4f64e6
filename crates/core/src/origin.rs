//! Copies of another store's records, and where each came from.
//!
//! No entry of someone else's export enters the log: heads follow from headers alone, and their agents have the ids of
//! ours. Their records are written again as entries of this store, under an author such as `codex@3fa94c01b7d2`, which
//! no caller can be. A receipt ties each copy to its original, and outlasts the copy's erasure.

use std::collections::{BTreeMap, HashMap, HashSet};

use baton_log::{Header, Id, WriterId};
use rusqlite::Connection;
use serde::{Deserialize, Serialize};

use crate::call::Tx;
use crate::record::{Kind, Record, Revision};
use crate::sql::Sql;
use crate::{Result, Subject, agent};

pub static SUBJECT: Subject = Subject {
    views: "CREATE TABLE view_origins (original BLOB, copy BLOB, entry BLOB, PRIMARY KEY (original, copy, entry)) WITHOUT ROWID;
            CREATE INDEX view_origins_by_copy ON view_origins (copy);
            CREATE TABLE view_imported_authors (subject BLOB, entry BLOB, name TEXT, PRIMARY KEY (subject, entry)) WITHOUT ROWID;",
    migrations: &[],
    kinds: &[Kind::of::<Receipt>()],
    operations: |_| (),
};

const LONGEST_AGENT_NAME: usize = 128;

/// Who wrote an original.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
struct Author {
    signer: WriterId,
    /// The agent's name in the signer's store.
    agent: String,
}

impl Author {
    fn of(theirs: &Connection, header: &Header) -> Result<Self> {
        // Names stand unquoted in briefs.
        let is_plain = |name: &String| {
            name.len() <= LONGEST_AGENT_NAME
                && name.chars().all(|c| c.is_ascii_alphanumeric() || "-_.@".contains(c))
        };
        let name = Some(agent::name(theirs, header.agent)?).filter(is_plain);
        let agent = name.unwrap_or_else(|| format!("agent-{}", header.agent));
        Ok(Self { signer: header.writer, agent })
    }

    fn name(&self) -> String {
        format!("{}@{:.12}", self.agent, self.signer.fingerprint())
    }

    fn id(&self) -> Id {
        agent::id(&self.name())
    }
}

/// Its subject is the author's id, so an export that holds the copies holds their receipts too.
#[derive(Debug, Serialize, Deserialize)]
struct Receipt {
    author: Author,
    /// Each original's id, and its copy's.
    copies: Vec<(Id, Id)>,
}

impl Record for Receipt {
    const KIND: &'static str = "origin/1";
    const ERASABLE: bool = false;

    fn project(&self, db: &Connection, entry: Id, header: &Header) -> Result<()> {
        let author = (header.subject, entry, self.author.name());
        db.run("INSERT INTO view_imported_authors VALUES (?, ?, ?)", author)?;
        let sql = "INSERT OR IGNORE INTO view_origins VALUES (?, ?, ?)";
        self.copies.iter().try_for_each(|(original, copy)| db.run(sql, (original, copy, entry)))
    }
}

/// Another store beside this one.
#[derive(Clone, Copy)]
pub struct Stores<'a> {
    pub theirs: &'a Connection,
    pub ours: &'a Connection,
}

impl Stores<'_> {
    /// The id that one of their entries had where it was first written, which may be here.
    pub fn original(self, theirs: Id) -> Result<Id> {
        let sql = "SELECT original FROM view_origins WHERE copy = ? ORDER BY original";
        Ok(self.theirs.value(sql, [theirs])?.unwrap_or(theirs))
    }

    pub fn copies_of(self, original: Id) -> Result<Vec<Id>> {
        self.ours.column("SELECT copy FROM view_origins WHERE original = ?", [original])
    }

    /// Our entries that are, or were until erased, the same record as one of theirs.
    pub fn counterparts(self, theirs: Id) -> Result<Vec<Id>> {
        let original = self.original(theirs)?;
        let mut found = self.copies_of(original)?;
        let sql = "SELECT entry FROM entries WHERE entry IN (?, ?)
                   AND (arrival IN (SELECT arrival FROM bodies)
                        OR EXISTS (SELECT 1 FROM view_erasures WHERE target IN (entries.entry, entries.subject)))";
        found.extend(self.ours.column::<Id>(sql, [theirs, original])?);
        Ok(found)
    }
}

/// Writes the copies of one transaction.
pub struct Copier<'a> {
    pub tx: &'a Tx<'a>,
    pub stores: Stores<'a>,
    /// Our workspace for each of theirs.
    workspaces: &'a HashMap<Id, Id>,
    unreceipted: BTreeMap<Author, Vec<(Id, Id)>>,
}

impl<'a> Copier<'a> {
    pub fn new(tx: &'a Tx<'a>, theirs: &'a Connection, workspaces: &'a HashMap<Id, Id>) -> Self {
        let stores = Stores { theirs, ours: tx.db };
        Self { tx, stores, workspaces, unreceipted: BTreeMap::new() }
    }

    pub fn workspace_for(&self, theirs: &Header) -> Id {
        self.workspaces.get(&theirs.workspace).copied().unwrap_or(Id::NONE)
    }

    /// As [`Stores::copies_of`], with those that this transaction has made.
    pub fn copies_of(&self, original: Id) -> Result<Vec<Id>> {
        let made = self.unreceipted.values().flatten().filter(|(id, _)| *id == original);
        Ok(self.stores.copies_of(original)?.into_iter().chain(made.map(|(_, id)| *id)).collect())
    }

    /// The nearest of these entries of theirs, or of their ancestors, that were copied; each with its copy.
    /// Only copies are found, so an import never replaces a record that was written here.
    pub fn nearest_copied(&self, mut entries: Vec<Id>) -> Result<Vec<(Id, Id)>> {
        let (mut found, mut seen) = (Vec::new(), HashSet::new());
        while let Some(entry) = entries.pop() {
            if !seen.insert(entry) {
                continue;
            }
            let copies = self.copies_of(self.stores.original(entry)?)?;
            if copies.is_empty()
                && let Some(header) = baton_log::header(self.stores.theirs, entry)?
            {
                entries.extend(header.parent_ids());
            }
            found.extend(copies.into_iter().map(|copy| (entry, copy)));
        }
        Ok(found)
    }

    /// Writes `record` as the copy of `original`, with the author and the time that their header gives.
    pub fn append<R: Record>(
        &mut self,
        original: Id,
        theirs: &Header,
        revision: Revision,
        record: &R,
    ) -> Result<Id> {
        let author = Author::of(self.stores.theirs, theirs)?;
        let time = theirs.time().min(self.tx.now);
        let copy = self.tx.append_as(author.id(), time, revision, record)?;
        self.unreceipted.entry(author).or_default().push((original, copy));
        Ok(copy)
    }

    pub fn close(self) -> Result<()> {
        for (author, copies) in self.unreceipted {
            self.tx.append(Revision::of(author.id()), &Receipt { author, copies })?;
        }
        Ok(())
    }
}
