//! A version of a fact as it stands: what later entries have made of it, by everything known or by what was known once.

use baton_api::memory::Horizon;
use baton_log::{Header, Id};
use itertools::Itertools;
use jiff::Timestamp;
use rusqlite::Connection;

use super::meaning;
use super::records::{Aspect, Mark, Version};
use super::span::Span;
use crate::record::{self, Stored};
use crate::sql::{self, IdList, Sql};
use crate::workspace::Joins;
use crate::{Call, Result, ids};

/// Longer values under differently spelt keys are more likely two notes than a disagreement.
const SHORT_VALUE: usize = 80;

/// SQL for "the row `f` of `view_facts` is not replaced at all times", which spares loading a long history.
pub const MAY_HOLD: &str = "NOT EXISTS (SELECT 1 FROM view_successions s WHERE s.parent = f.entry
    AND s.valid_from = -9223372036854775807 - 1 AND s.valid_to = 9223372036854775807
    AND s.entry NOT IN (SELECT target FROM view_annulments))";

#[derive(Debug, Clone)]
pub struct Fact {
    pub id: Id,
    pub header: Header,
    pub version: Version,
    /// The stretches of valid time in which it is the answer. None are left once it is replaced, deleted or undone.
    pub holds: Vec<Span>,
    pub superseded_by: Option<Id>,
    pub deleted: bool,
    pub undone: bool,
    /// It is a proposal that no ruling has let stand.
    pub proposed: bool,
    pub pinned: bool,
    pub horizon: Horizon,
    pub reverified_at: Option<Timestamp>,
}

impl Fact {
    /// `known_at` leaves out every entry written later. It is `None` if the version itself is one, or is erased.
    pub fn load(db: &Connection, id: Id, known_at: Option<Timestamp>) -> Result<Option<Self>> {
        let known = known_at.map_or(i64::MAX, Timestamp::as_millisecond);
        let Some(Stored { header, record: version, .. }) = record::load::<Version>(db, id)? else {
            return Ok(None);
        };
        if header.unix_ms > known {
            return Ok(None);
        }
        let is_annulled = |entry: Id| -> Result<bool> {
            Ok(db
                .value::<Id>(
                    "SELECT entry FROM view_annulments WHERE target = ? AND time <= ?",
                    (entry, known),
                )?
                .is_some())
        };
        let mut fact = Self {
            id,
            holds: vec![version.span()],
            superseded_by: None,
            deleted: false,
            undone: is_annulled(id)?,
            proposed: !version.proposed_over.is_empty(),
            pinned: false,
            horizon: version.horizon,
            reverified_at: None,
            header,
            version,
        };

        // A child that is erased or withheld has no row. It replaces at all times, so that erasing never revives.
        let sql = "SELECT child, valid_from, valid_to, iif(s.entry IS NULL, child, successor) FROM parents
                   LEFT JOIN view_successions s ON s.parent = parents.parent AND s.entry = child
                   WHERE parents.parent = ?1 AND coalesce(time <= ?2, true) ORDER BY time";
        for (child, from, to, successor) in
            db.rows::<(Id, Option<i64>, Option<i64>, Option<Id>)>(sql, (id, known))?
        {
            if !is_annulled(child)? {
                let replaced = from.zip(to).map_or(Span::ALWAYS, |(from, to)| Span { from, to });
                fact.holds = fact.holds.iter().flat_map(|span| span.without(replaced)).collect();
                fact.superseded_by = successor.or(fact.superseded_by);
                fact.deleted |= successor.is_none();
            }
        }
        if fact.proposed {
            for ruling in db.column(
                "SELECT entry FROM view_successions WHERE successor = ? AND time <= ?",
                (id, known),
            )? {
                fact.proposed &= is_annulled(ruling)?;
            }
        }
        if fact.undone || fact.proposed {
            fact.holds.clear();
        }
        fact.read_marks(db)?;
        Ok(Some(fact))
    }

    fn read_marks(&mut self, db: &Connection) -> Result<()> {
        let sql = "SELECT mark, time FROM heads CROSS JOIN view_fact_marks USING (subject, entry)
                   WHERE subject IN (?, ?, ?) ORDER BY entry";
        for (mark, time) in db.rows::<(String, i64)>(sql, Mark::subjects(self.id))? {
            match serde_json::from_str(&mark)? {
                Aspect::Pinned(pinned) => self.pinned |= pinned,
                Aspect::Horizon(horizon) => self.horizon = horizon,
                Aspect::Reverified => {
                    self.reverified_at = self.reverified_at.max(Some(sql::time(time)))
                }
            }
        }
        Ok(())
    }

    /// The fact with this id, if the caller may see it. One that it may not see is not shown to exist.
    pub fn require(db: &Connection, call: &Call, fact_id: &str) -> Result<Self> {
        let id = ids::FACT.parse(fact_id)?;
        let joins = Joins::load(db)?;
        let is_visible = |fact: &Self| {
            fact.is_visible_to(call) && call.caller.may_enter(&joins.members(fact.header.workspace))
        };
        Ok(Self::load(db, id, None)?.filter(is_visible).ok_or_else(|| ids::FACT.unknown(id))?)
    }

    /// The versions that hold at some time under a key, or a variant of it, in one project and for one owner.
    pub fn in_slot(
        db: &Connection,
        slot: Id,
        workspaces: &[Id],
        owner: Id,
        known_at: Option<Timestamp>,
    ) -> Result<Vec<Self>> {
        let sql = format!(
            "SELECT entry FROM view_facts f WHERE slot = ?1 AND owner = ?2
             AND workspace IN (SELECT unhex(value) FROM json_each(?3)) AND (?4 OR {MAY_HOLD}) ORDER BY version, entry"
        );
        let ids = db.column(&sql, (slot, owner, IdList(workspaces), known_at.is_some()))?;
        ids.into_iter()
            .filter_map(|id| Self::load(db, id, known_at).transpose())
            .filter_ok(|fact| !fact.holds.is_empty())
            .collect()
    }

    pub fn slot(&self) -> Id {
        meaning::slot(&self.version.entity, &self.version.key)
    }

    /// The agent whose private fact this is, or [`Id::NONE`].
    pub fn owner(&self) -> Id {
        if self.version.private { self.header.agent } else { Id::NONE }
    }

    pub fn is_visible_to(&self, call: &Call) -> bool {
        call.caller.is_person() || [Id::NONE, call.caller.id].contains(&self.owner())
    }

    pub fn holds_during(&self, span: Span) -> bool {
        self.holds.iter().any(|held| held.overlaps(span))
    }

    pub fn has_key_of(&self, other: &Version) -> bool {
        (&self.version.entity, &self.version.key) == (&other.entity, &other.key)
    }

    /// Whether two versions of one slot both hold at some time, and say different things.
    pub fn contradicts(&self, other: &Self) -> bool {
        let (one, another) = (&self.version.value, &other.version.value);
        let is_comparable =
            self.has_key_of(&other.version) || one.len().max(another.len()) <= SHORT_VALUE;
        is_comparable
            && other.holds.iter().any(|span| self.holds_during(*span))
            && !meaning::agree(one, another)
    }

    /// The versions that contest this one. `project` is all the ids of its workspace.
    pub fn rivals(
        &self,
        db: &Connection,
        project: &[Id],
        known_at: Option<Timestamp>,
    ) -> Result<Vec<Id>> {
        let others = db.value::<Id>(
            "SELECT entry FROM view_facts WHERE slot = ? AND entry != ?",
            (self.slot(), self.id),
        )?;
        if self.holds.is_empty() || others.is_none() {
            return Ok(Vec::new());
        }
        let slot = Self::in_slot(db, self.slot(), project, self.owner(), known_at)?;
        Ok(slot.iter().filter(|other| self.contradicts(other)).map(|other| other.id).collect())
    }
}
