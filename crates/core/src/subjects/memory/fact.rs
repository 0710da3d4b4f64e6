//! The state of one version of a fact, after applying the later entries that supersede, delete,
//! undo or pin it. The state can also be computed as it was known at an earlier time.

use std::sync::LazyLock;

use baton_api::memory::Horizon;
use baton_api::{Code, Error};
use baton_log::{Header, Id};
use itertools::Itertools;
use jiff::Timestamp;
use rusqlite::Connection;

use super::records::Version;
use super::span::Span;
use super::{FactId, holding, normalise, standing};
use crate::kernel::ids::TypedId;
use crate::kernel::record::Stored;
use crate::kernel::sql::{self, Sql};
use crate::kernel::{Call, Result, clock, workspace};

/// The longest value that can contradict another whose key is only spelled alike, as `db_port` and
/// `dbPort` are. Longer values under such keys are more likely two separate notes than a
/// disagreement.
const SHORT_VALUE: usize = 80;

#[derive(Debug, Clone)]
pub struct Fact {
    pub id: FactId,
    pub header: Header,
    pub version: Version,
    /// The periods of valid time in which this version is the fact's value, earliest first. Empty
    /// once the version is wholly superseded, deleted or undone.
    pub holds: Vec<Span>,
    pub superseded_by: Option<FactId>,
    pub deleted: bool,
    pub undone: bool,
    /// Whether this version is an agent's proposed change that the person has not approved.
    pub proposed: bool,
    pub pinned: bool,
    pub horizon: Horizon,
    pub reverified_at: Option<Timestamp>,
}

impl Fact {
    /// The version as it was written, before any later entry is applied.
    pub fn as_written(id: FactId, header: Header, version: Version) -> Self {
        Self {
            id,
            holds: vec![version.span()],
            superseded_by: None,
            deleted: false,
            undone: false,
            proposed: !version.proposed_over.is_empty(),
            pinned: false,
            horizon: version.horizon,
            reverified_at: None,
            header,
            version,
        }
    }

    /// Loads a version and applies later entries, ignoring those written after `known_at`. Returns
    /// `None` if the version was erased, or was itself written after `known_at`.
    pub fn load(db: &Connection, id: FactId, known_at: Option<Timestamp>) -> Result<Option<Self>> {
        let known = known_at.map_or(i64::MAX, Timestamp::as_millisecond);
        let Some(Stored { header, record: version, .. }) = clock::load::<Version>(db, id)? else {
            return Ok(None);
        };
        if header.unix_ms > known {
            return Ok(None);
        }
        let mut fact = Self::as_written(id, header, version);
        // No later entry refers to most versions, so check that with one cheap query before running
        // the detailed ones.
        let sql = "SELECT EXISTS (SELECT 1 FROM parents WHERE parent = ?1) OR EXISTS (SELECT 1 FROM view_fact_marks WHERE fact = ?1)
                   OR EXISTS (SELECT 1 FROM view_annulments WHERE target = ?1)";
        if fact.proposed || db.value(sql, [id])? == Some(true) {
            fact.apply_later_entries(db, known)?;
        }
        Ok(Some(fact))
    }

    fn apply_later_entries(&mut self, db: &Connection, known: i64) -> Result<()> {
        static TABLES: LazyLock<String> = LazyLock::new(|| standing::tables("?2"));
        let sql = format!(
            "{} SELECT counts, undone, proposed, deleted, pinned, horizon_now, reverified FROM standings WHERE entry = ?1",
            *TABLES
        );
        let row = db.row::<(bool, _, _, _, _, String, Option<i64>)>(&sql, (self.id, known))?;
        let Some((counts, undone, proposed, deleted, pinned, horizon, reverified)) = row else {
            return Ok(());
        };
        (self.undone, self.proposed, self.deleted, self.pinned) =
            (undone, proposed, deleted, pinned);
        self.horizon = serde_json::from_value(horizon.into())?;
        self.reverified_at = reverified.map(sql::time);
        if !counts {
            self.holds.clear();
        }

        let sql = format!(
            "{} SELECT valid_from, valid_to, successor FROM replacements WHERE parent = ?1 ORDER BY written",
            *TABLES
        );
        for (from, to, successor) in
            db.rows::<(i64, i64, Option<FactId>)>(&sql, (self.id, known))?
        {
            self.holds =
                self.holds.iter().flat_map(|span| span.without(Span { from, to })).collect();
            self.superseded_by = successor.or(self.superseded_by);
        }
        Ok(())
    }

    /// Loads the fact with this id. A fact that the caller may not see gives the same error as one
    /// that does not exist.
    pub fn require(db: &Connection, call: &Call, fact_id: &str) -> Result<Self> {
        let id = FactId::parse(fact_id)?;
        if let Some(fact) = Self::load(db, id, None)?
            && fact.is_visible_to(call)
            && call.caller.may_enter(&workspace::members(db, call, fact.header.workspace)?)
        {
            return Ok(fact);
        }
        Err(id.unknown().into())
    }

    /// Like [`Fact::require`], but also fails if the version is no longer current, or is an
    /// unapproved proposal.
    pub fn require_standing(db: &Connection, call: &Call, fact_id: &str) -> Result<Self> {
        let fact = Self::require(db, call, fact_id)?;
        if !fact.holds.is_empty() {
            return Ok(fact);
        }
        let (code, fate) = match fact.superseded_by {
            _ if fact.deleted || fact.undone => (Code::NotFound, "was withdrawn".to_owned()),
            Some(successor) => (Code::Conflict, format!("was replaced by {}", successor.show())),
            None => (Code::Conflict, "waits for the person's review".to_owned()),
        };
        let cause = format!("{} {fate}.", fact.id.show());
        Err(Error::new(code, cause, "`query_facts` gives what stands now.").into())
    }

    /// Only a private fact's own agent may replace it. A private version belongs to its author, so
    /// a version written by the person would be hidden from that agent.
    pub fn check_replaceable_by(&self, call: &Call) -> Result<()> {
        if [Id::NONE, call.caller.id].contains(&self.owner()) {
            return Ok(());
        }
        let cause = "Only its agent can give a private fact a new value.";
        Err(Error::new(Code::Conflict, cause, "You can keep it or delete it.").into())
    }

    /// The versions that hold at some time in `during`, under one normalised entity and key
    /// (`slot`), in one project and with one owner.
    pub fn in_slot(
        db: &Connection,
        slot: Id,
        workspaces: &[Id],
        owner: Id,
        during: Span,
        known_at: Option<Timestamp>,
    ) -> Result<Vec<Self>> {
        let all = "SELECT entry, workspace FROM view_facts WHERE slot = ? AND owner = ? ORDER BY version, entry";
        let candidates = match known_at {
            Some(_) => db.rows(all, (slot, owner))?,
            None => holding::candidates(db, slot, owner, during)?,
        };
        candidates
            .into_iter()
            .filter(|(_, workspace)| workspaces.contains(workspace))
            .filter_map(|(id, _)| Self::load(db, id, known_at).transpose())
            .filter_ok(|fact| fact.holds_during(during))
            .collect()
    }

    /// The ids of the versions that this version superseded.
    pub fn replaced(&self) -> Vec<FactId> {
        let approved_over = self.version.proposed_over.iter().copied().filter(|_| !self.proposed);
        self.header.parent_ids().map(FactId).chain(approved_over).collect()
    }

    /// A version with this fact's value that holds for `span`, and refers to no other version.
    pub fn copy_for(&self, span: Span) -> Version {
        Version {
            horizon: self.horizon,
            valid_from: (span.from != i64::MIN).then(|| sql::time(span.from)),
            valid_to: (span.to != i64::MAX).then(|| sql::time(span.to)),
            proposed_over: Vec::new(),
            outright: Vec::new(),
            consolidation: None,
            ..self.version.clone()
        }
    }

    pub fn slot(&self) -> Id {
        normalise::slot(&self.version.entity, &self.version.key)
    }

    /// The agent whose private fact this is, or [`Id::NONE`].
    pub fn owner(&self) -> Id {
        if self.version.private { self.header.agent } else { Id::NONE }
    }

    pub fn is_visible_to(&self, call: &Call) -> bool {
        !self.version.private || call.caller.owns(self.header.agent)
    }

    /// Whether this version is the fact's value for any period of valid time.
    pub fn stands(&self) -> bool {
        !self.holds.is_empty()
    }

    pub fn holds_during(&self, span: Span) -> bool {
        self.holds.iter().any(|held| held.overlaps(span))
    }

    pub fn has_key_of(&self, other: &Version) -> bool {
        (&self.version.entity, &self.version.key) == (&other.entity, &other.key)
    }

    /// Whether two versions under the same normalised key are valid at overlapping times and have
    /// different values.
    pub fn contradicts(&self, other: &Self) -> bool {
        let (one, another) = (&self.version.value, &other.version.value);
        let is_comparable =
            self.has_key_of(&other.version) || one.len().max(another.len()) <= SHORT_VALUE;
        is_comparable
            && other.holds.iter().any(|span| self.holds_during(*span))
            && !normalise::agree(one, another)
    }

    /// The current versions that contradict this one. `project` is every workspace id of the fact's
    /// project.
    pub fn rivals(
        &self,
        db: &Connection,
        project: &[Id],
        known_at: Option<Timestamp>,
    ) -> Result<Vec<FactId>> {
        let others = db.value::<Id>(
            "SELECT entry FROM view_facts WHERE slot = ? AND entry != ?",
            (self.slot(), self.id),
        )?;
        let (Some(first), Some(last), Some(_)) = (self.holds.first(), self.holds.last(), others)
        else {
            return Ok(Vec::new());
        };
        let during = Span { from: first.from, to: last.to };
        let slot = Self::in_slot(db, self.slot(), project, self.owner(), during, known_at)?;
        Ok(slot.iter().filter(|other| self.contradicts(other)).map(|other| other.id).collect())
    }
}
