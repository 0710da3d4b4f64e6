//! Copies records from another person's export, and tracks where each copy came from.
//!
//! The other person's entries never enter this log as they are: their headers could supersede local
//! records, and their agents have the same ids as local agents of the same name. Each record is
//! written as a new local entry, under an author such as `codex@3fa94c01b7d2`, a name that no
//! caller can have. A receipt links each copy to its original, and remains if the copy is erased.

use std::collections::{BTreeMap, HashMap, HashSet};

use baton_log::{Header, Id, WriterId};
use rusqlite::Connection;
use serde::{Deserialize, Serialize};

use super::record::{Kind, Record, Revision};
use super::sql::Sql;
use super::{Result, Subject, Tx, agent};

pub static SUBJECT: Subject = Subject {
    views: "CREATE TABLE view_origins (original BLOB, copy BLOB, entry BLOB, PRIMARY KEY (original, copy, entry)) WITHOUT ROWID;
            CREATE INDEX view_origins_by_copy ON view_origins (copy);
            CREATE TABLE view_imported_authors (subject BLOB, entry BLOB, name TEXT, PRIMARY KEY (subject, entry)) WITHOUT ROWID;",
    kinds: &[Kind::of::<Receipt>()],
    ..Subject::EMPTY
};

pub const KIND: &str = Receipt::KIND;
const LONGEST_AGENT_NAME: usize = 128;

/// The author of a record in the other store.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
struct Author {
    signer: WriterId,
    /// The agent's name in the signer's store.
    agent: String,
}

impl Author {
    fn of(theirs: &Connection, header: &Header, voucher: Option<WriterId>) -> Result<Self> {
        let name = agent::name(theirs, header.agent)?;
        Ok(Self::named(name, header.agent, voucher.unwrap_or(header.writer)))
    }

    fn named(name: String, id: Id, signer: WriterId) -> Self {
        // Briefs print names without quoting, so a name with unsafe characters is replaced.
        let is_plain = name.len() <= LONGEST_AGENT_NAME
            && name.chars().all(|c| c.is_ascii_alphanumeric() || "-_.@".contains(c));
        Self { signer, agent: if is_plain { name } else { format!("agent-{id}") } }
    }

    fn name(&self) -> String {
        format!("{}@{:.12}", self.agent, self.signer.fingerprint())
    }

    fn id(&self) -> Id {
        agent::id(&self.name())
    }
}

/// The local name for an agent that was imported from someone else's store, whose signing key is
/// `signer`.
pub fn imported_name(agent: &str, signer: WriterId) -> String {
    Author::named(agent.to_owned(), agent::id(agent), signer).name()
}

/// Whether this is the name of an agent of someone else's store.
pub fn is_imported(name: &str) -> bool {
    name.contains('@')
}

/// Records which originals were copied from one author. The entry's subject is the author's id, so
/// an export that includes the copies includes their receipts too.
#[derive(Debug, Serialize, Deserialize)]
struct Receipt {
    author: Author,
    /// Pairs of an original entry's id and its copy's id.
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

/// The store that is being imported from (`theirs`), and the local store (`ours`).
#[derive(Clone, Copy)]
pub struct Stores<'a> {
    pub theirs: &'a Connection,
    pub ours: &'a Connection,
}

impl Stores<'_> {
    /// The id that an entry of the other store had in the store that first wrote it. That first
    /// store may be the local one.
    pub fn original(self, theirs: Id) -> Result<Id> {
        let sql = "SELECT original FROM view_origins WHERE copy = ? ORDER BY original";
        Ok(self.theirs.value(sql, [theirs])?.unwrap_or(theirs))
    }

    pub fn copies_of(self, original: Id) -> Result<Vec<Id>> {
        self.ours.column("SELECT copy FROM view_origins WHERE original = ?", [original])
    }

    /// The local entries, including erased ones, that are the same record as the other store's
    /// entry `theirs`.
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

/// Copies records from the other store within one transaction, and writes their receipts on
/// closing.
pub struct Copier<'a> {
    pub tx: &'a Tx<'a>,
    pub stores: Stores<'a>,
    /// Maps each of the other store's workspace ids to the local one.
    workspaces: &'a HashMap<Id, Id>,
    /// The key that signed the imported entries' bodies, if that is not the key that signed each
    /// header.
    pub voucher: Option<WriterId>,
    unreceipted: BTreeMap<Author, Vec<(Id, Id)>>,
}

impl<'a> Copier<'a> {
    pub fn new(tx: &'a Tx<'a>, theirs: &'a Connection, workspaces: &'a HashMap<Id, Id>) -> Self {
        let stores = Stores { theirs, ours: tx.db };
        Self { tx, stores, workspaces, voucher: None, unreceipted: BTreeMap::new() }
    }

    pub fn workspace_for(&self, theirs: &Header) -> Id {
        self.workspaces.get(&theirs.workspace).copied().unwrap_or(Id::NONE)
    }

    /// The id of the author that the copy of an entry with this header gets.
    pub fn author_of(&self, theirs: &Header) -> Result<Id> {
        Ok(Author::of(self.stores.theirs, theirs, self.voucher)?.id())
    }

    /// Like [`Stores::copies_of`], but includes the copies made so far in this transaction.
    pub fn copies_of(&self, original: Id) -> Result<Vec<Id>> {
        let made = self.unreceipted.values().flatten().filter(|(id, _)| *id == original);
        Ok(self.stores.copies_of(original)?.into_iter().chain(made.map(|(_, id)| *id)).collect())
    }

    /// For each of the other store's `entries`, finds the entry itself or its nearest ancestors
    /// that were copied here. Returns pairs of original and copy. Only copies are returned, so an
    /// import never supersedes a record that was written locally.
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

    /// Writes `record` as the local copy of `original`, with the author and time from the
    /// original's header `theirs`.
    pub fn append<R: Record>(
        &mut self,
        original: Id,
        theirs: &Header,
        revision: Revision,
        record: &R,
    ) -> Result<Id> {
        let author = Author::of(self.stores.theirs, theirs, self.voucher)?;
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
