//! What a subject (a module for one kind of record) declares about itself. The kernel walks these declarations, and so
//! keeps no list of subjects.

use baton_api::wire::Origin;
use baton_log::{Id, Migration, WriterId};
use baton_workspace::Checkout;
use blake3::Hash;
use jiff::Timestamp;
use rusqlite::Connection;

use super::abbreviation::IdSource;
use super::agent::Caller;
use super::clock::Shift;
use super::record::Kind;
use super::review::Reviewer;
use super::search::Corpus;
use super::workspace::Place;
use super::{Call, Result, Router, Shared, Tx};
use crate::kernel::agent::ConversationId;

/// What one module adds to the store and the daemon. Give the fields that apply, and end with `..Subject::EMPTY`.
pub struct Subject {
    /// The SQL that creates this module's views: tables computed from the log, named `view_*`, with an `entry` column.
    /// Changing this text rebuilds them. A row depends on its own entry alone, except in columns named `cached_*`.
    pub views: &'static str,
    /// Checks what this module derives from several entries, such as totals and `cached_*` columns, against the views'
    /// other contents. `baton rebuild` repairs the views if it is not so.
    pub is_consistent: fn(&Connection) -> Result<bool>,
    /// Creates and changes this module's local tables, which hold what is true of this machine only.
    pub migrations: &'static [Migration],
    /// The local tables whose rows a restored store takes over from the store that it replaces.
    pub restored_tables: &'static [&'static str],
    /// The tables with a `workspace` column in which a row shows that a folder without git is a project.
    pub project_tables: &'static [&'static str],
    pub kinds: &'static [Kind],
    /// Where to find this module's ids, so that the person may abbreviate them.
    pub ids: &'static [IdSource],
    pub reviewers: &'static [&'static dyn Reviewer],
    /// This subject's kinds of searchable text.
    pub corpora: &'static [&'static Corpus],
    pub operations: fn(&mut Router),

    /// The stored files (blobs) that this module's records refer to. A blob that no module refers to is deleted.
    pub blobs: fn(&Connection) -> Result<Vec<Hash>>,
    /// The blobs that only this subject's local tables refer to. They are kept on disk, but are not backed up.
    pub local_blobs: fn(&Connection) -> Result<Vec<Hash>>,
    /// Clears erased content from this module's local tables. It is given the entries that are losing their bodies, and
    /// is also called with none, since an erasure may name something that is in no entry.
    pub erase: fn(&Connection, &[Id]) -> Result<()>,
    /// The expired records that the clean-up job deletes, once their grace period is over.
    pub expiring: Option<Expiring>,
    /// Those of the expired entries that the clean-up job must leave alone for now.
    pub spare: fn(&Tx<'_>, &[Id]) -> Result<Vec<Id>>,
    /// Runs every hour, to keep this module's local tables within their bounds.
    pub tidy: fn(&Call) -> Result<()>,

    /// Runs when the store is opened. It may give [`Shared::keep`] the state that this module keeps in memory while the
    /// daemon runs.
    pub on_open: fn(&mut Shared) -> Result<()>,
    pub on_close: fn(&Shared) -> Result<()>,
    /// Tells which conversation a call over the socket comes from.
    pub find_conversation: fn(&Shared, &Caller, &Origin, Timestamp) -> Option<ConversationId>,
    /// Tells which checkout the caller's conversation works in now, given the place where its server was started.
    pub find_checkout: fn(&Call, &Place) -> Result<Option<Checkout>>,
    /// Copies or moves this module's records from the project with these workspace ids to a new workspace that is
    /// being split off from it.
    pub on_split: fn(&Tx<'_>, &[Id], Id) -> Result<()>,
    /// Names the paired device that has this signing key.
    pub name_device: fn(&Call, WriterId) -> Result<Option<String>>,
    /// Runs before each operation that is not a hook's. It must not wait for anything.
    pub on_call: fn(&Call),
    /// Withdraws what the agent with this id holds, because that agent is being revoked.
    pub on_revocation: fn(&Tx<'_>, Id) -> Result<()>,
    /// Corrects the times in this module's local tables, because the clock has turned out to have been wrong.
    pub on_clock_shift: fn(&Connection, &Shift) -> Result<()>,
}

impl Subject {
    pub const EMPTY: Self = Self {
        views: "",
        is_consistent: |_| Ok(true),
        migrations: &[],
        restored_tables: &[],
        project_tables: &[],
        kinds: &[],
        ids: &[],
        reviewers: &[],
        corpora: &[],
        operations: |_| (),
        blobs: |_| Ok(Vec::new()),
        local_blobs: |_| Ok(Vec::new()),
        erase: |_, _| Ok(()),
        expiring: None,
        spare: |_, _| Ok(Vec::new()),
        tidy: |_| Ok(()),
        on_open: |_| Ok(()),
        on_close: |_| Ok(()),
        find_conversation: |_, _, _, _| None,
        find_checkout: |_, _| Ok(None),
        on_split: |_, _, _| Ok(()),
        name_device: |_, _| Ok(None),
        on_call: |_| (),
        on_revocation: |_, _| Ok(()),
        on_clock_shift: |_, _| Ok(()),
    };
}

/// How a module's records expire. `find` gives the ids of those that have expired.
#[derive(Clone, Copy)]
pub enum Expiring {
    /// Log entries, which the clean-up job erases.
    Entries { find: FindExpired },
    /// Rows of local tables, which the module itself deletes.
    Rows { find: FindExpired, delete: fn(&Tx<'_>, &[Id]) -> Result<()> },
}

type FindExpired = fn(&Tx<'_>) -> Result<Vec<Id>>;

/// The declarations of every layer, from the kernel up.
#[derive(Clone, Copy)]
pub struct Subjects(pub &'static [&'static [&'static Subject]]);

impl Subjects {
    pub fn iter(self) -> impl Iterator<Item = &'static Subject> {
        self.0.iter().copied().flatten().copied()
    }

    pub fn kinds(self) -> impl Iterator<Item = &'static Kind> {
        self.iter().flat_map(|subject| subject.kinds)
    }

    pub fn kind(self, name: &str) -> Option<&'static Kind> {
        self.kinds().find(|kind| kind.name == name)
    }

    pub fn corpus(self, name: &str) -> Option<&'static Corpus> {
        self.iter().flat_map(|subject| subject.corpora).copied().find(|corpus| corpus.name == name)
    }

    pub fn reviewers(self) -> impl Iterator<Item = &'static dyn Reviewer> {
        self.iter().flat_map(|subject| subject.reviewers).copied()
    }
}
