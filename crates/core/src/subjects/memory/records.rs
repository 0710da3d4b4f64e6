//! The kinds of log entry for facts: versions, rulings, annulments and marks.

use baton_api::memory::Horizon;
use baton_log::{Header, Id};
use jiff::Timestamp;
use rusqlite::{Connection, params};
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use super::span::Span;
use super::{FACTS, FactId, holding, normalise};
use crate::kernel::record::Restore;
use crate::kernel::record::{Record, Revision};
use crate::kernel::search;
use crate::kernel::sql::Sql;
use crate::kernel::{Result, Tx};

/// A version of a fact. It supersedes its parent entries for the period in which their validity
/// overlaps.
#[skip_serializing_none]
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Version {
    pub entity: String,
    pub key: String,
    pub value: String,
    pub version: u32,
    /// Set only if the author stated a confidence.
    pub confidence: Option<f64>,
    pub horizon: Horizon,
    pub valid_from: Option<Timestamp>,
    pub valid_to: Option<Timestamp>,
    pub source_receipt: Option<String>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub private: bool,
    /// Whether this is a note imported from another tool. The person is its author, but it is not
    /// protected as the person's own facts are.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub imported: bool,
    /// The protected versions that this version proposes to replace. If there are any, this version
    /// takes effect only once the person approves it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub proposed_over: Vec<FactId>,
    /// The parents that this version supersedes for all time, and not only where validity overlaps.
    /// Correcting a fact's dates needs this.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub outright: Vec<FactId>,
    /// The id of the consolidation that created this version.
    pub consolidation: Option<String>,
    /// The reason that the editor gave for this version.
    pub reason: Option<String>,
}

impl Version {
    pub fn span(&self) -> Span {
        Span::new(self.valid_from, self.valid_to)
    }
}

impl Record for Version {
    const KIND: &'static str = "fact/1";
    const REACHES_ALL: bool = true;

    fn project(&self, db: &Connection, entry: Id, header: &Header) -> Result<()> {
        let Self { entity, key, version, private, .. } = self;
        let owner = if *private { header.agent } else { Id::NONE };
        let (span, horizon) = (self.span(), serde_json::to_value(self.horizon)?);
        let row = params![
            entry,
            header.subject,
            header.workspace,
            owner,
            normalise::slot(entity, key),
            entity,
            key,
            version,
            header.unix_ms,
            span.from,
            span.to,
            horizon.as_str(),
            !self.proposed_over.is_empty(),
            self.consolidation,
            span.to,
        ];
        db.run("INSERT INTO view_facts VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", row)?;
        // A version's successors may have arrived before it.
        holding::refresh(db, entry)?;
        for parent in header.parent_ids() {
            let span = if self.outright.contains(&FactId(parent)) { Span::ALWAYS } else { span };
            record_succession(db, parent, entry, header, span, Some(entry))?;
        }
        search::index(db, entry, header, &FACTS, *private, &super::decision::as_text(self))
    }
}

/// Supersedes its parent versions in favour of an existing version, `winner`, for the winner's
/// validity period. With no winner, it deletes the parent versions.
#[skip_serializing_none]
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Ruling {
    pub winner: Option<FactId>,
    pub valid_from: Option<Timestamp>,
    pub valid_to: Option<Timestamp>,
}

impl Record for Ruling {
    const KIND: &'static str = "fact-ruling/1";
    const REACHES_ALL: bool = true;
    const ERASABLE: bool = false;

    fn project(&self, db: &Connection, entry: Id, header: &Header) -> Result<()> {
        let span = Span::new(self.valid_from, self.valid_to);
        header.parent_ids().try_for_each(|parent| {
            record_succession(db, parent, entry, header, span, self.winner.map(Id::from))
        })
    }
}

fn record_succession(
    db: &Connection,
    parent: Id,
    entry: Id,
    header: &Header,
    span: Span,
    successor: Option<Id>,
) -> Result<()> {
    let row = (parent, entry, header.unix_ms, span.from, span.to, successor);
    db.run("INSERT OR IGNORE INTO view_successions VALUES (?, ?, ?, ?, ?, ?)", row)?;
    holding::refresh(db, parent)
}

/// An undo. It cancels versions of a fact, deletions, choices between versions or re-verifications,
/// so that the versions they superseded are current again under their original ids.
#[derive(Debug, Serialize, Deserialize)]
pub struct Annulment {
    pub entries: Vec<Id>,
}

impl Record for Annulment {
    const KIND: &'static str = "fact-annulment/1";
    const REACHES_ALL: bool = true;
    const ERASABLE: bool = false;

    fn project(&self, db: &Connection, entry: Id, header: &Header) -> Result<()> {
        let sql = "INSERT OR IGNORE INTO view_annulments VALUES (?, ?, ?)";
        for target in &self.entries {
            db.run(sql, (target, entry, header.unix_ms))?;
            let undone = baton_log::header(db, *target)?;
            let mut revived = undone.iter().flat_map(Header::parent_ids);
            revived.try_for_each(|version| holding::refresh(db, version))?;
        }
        Ok(())
    }
}

/// Pins a version, sets how soon it goes stale or re-verifies it, without creating a new version.
/// Each of these three aspects has its own revision history.
#[derive(Debug, Serialize, Deserialize)]
pub struct Mark {
    pub fact: FactId,
    pub mark: Aspect,
}

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Aspect {
    Pinned(bool),
    Horizon(Horizon),
    Reverified,
}

impl Record for Mark {
    const KIND: &'static str = "fact-mark/1";
    const NOT_IMPORTED: Option<&'static str> = Some("pins and other marks");
    const REACHES_ALL: bool = true;
    const ERASABLE: bool = false;
    const ON_RESTORE: Option<Restore> = Some(Restore::Withdrawal);

    fn outlasts_restore(&self, _: &Connection, _: Id) -> Result<bool> {
        Ok(matches!(self.mark, Aspect::Pinned(true)))
    }

    fn project(&self, db: &Connection, entry: Id, header: &Header) -> Result<()> {
        let row =
            (header.subject, entry, self.fact, header.unix_ms, serde_json::to_string(&self.mark)?);
        db.run("INSERT INTO view_fact_marks VALUES (?, ?, ?, ?, ?)", row)
    }
}

impl Mark {
    /// The ids under which the log files a fact version's pin, its time to go stale, and its
    /// re-verification, in that order.
    pub fn subjects(fact: FactId) -> [Id; 3] {
        ["pin", "horizon", "reverified"].map(|aspect| Id::derive(aspect, &[&fact.0.0]))
    }

    pub fn append(self, tx: &Tx<'_>, workspace: Id) -> Result<Id> {
        let [pin, horizon, reverified] = Self::subjects(self.fact);
        let subject = match self.mark {
            Aspect::Pinned(_) => pin,
            Aspect::Horizon(_) => horizon,
            Aspect::Reverified => reverified,
        };
        tx.append(Revision::next::<Self>(tx.db, subject)?.within(workspace), &self)
    }
}
