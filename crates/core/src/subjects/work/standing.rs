//! The constraints and decisions that still apply to ("stand for") a work item. Each applies, under
//! the name of the agent that first stated it, until a checkpoint or the person withdraws
//! ("retires") it.
//!
//! A checkpoint lists what it carries over from its parents, as pointers into earlier checkpoints.
//! A checkpoint that release 0.1 wrote has no such list, so only its own constraints and decisions
//! apply.

use std::collections::{HashMap, HashSet};

use baton_api::boundary::Permission;
use baton_api::work::{Decision, Notes, StatementKind};
use baton_log::Id;
use itertools::Itertools;
use rusqlite::Connection;
use serde::{Deserialize, Serialize};

use super::checkpoint::Checkpoint;
use super::{CheckpointId, ancestry, wording};
use crate::kernel::boundary::{Gate, WorkId};
use crate::kernel::ids::TypedId;
use crate::kernel::record::{self, Stored};
use crate::kernel::{Result, agent};

/// Decisions are carried from at most this many checkpoints, since every save loads those. No brief
/// could hold more, and older decisions are still found in memory. Constraints have no such limit.
pub const MOST_SOURCES: usize = 100;

/// Where a constraint or a decision is written.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Pointer {
    pub checkpoint: CheckpointId,
    pub kind: StatementKind,
    pub index: usize,
}

#[derive(Debug, Clone, PartialEq)]
enum Content {
    Constraint(String),
    Decision(Decision),
}

/// Identifies a constraint or a decision, whatever its letter case, spacing and final punctuation.
pub type Key = (StatementKind, String);

impl Content {
    fn all_in(notes: Notes) -> impl Iterator<Item = (usize, Self)> {
        let constraints = notes.constraints.into_iter().map(Self::Constraint).enumerate();
        constraints.chain(notes.decisions.into_iter().map(Self::Decision).enumerate())
    }

    fn into_notes(self) -> Notes {
        match self {
            Self::Constraint(text) => Notes { constraints: vec![text], ..Notes::default() },
            Self::Decision(choice) => Notes { decisions: vec![choice], ..Notes::default() },
        }
    }

    fn key(&self) -> Key {
        match self {
            Self::Constraint(text) => constraint_key(text),
            Self::Decision(choice) => decision_key(choice),
        }
    }

    fn text(&self) -> String {
        match self {
            Self::Constraint(text) => text.clone(),
            Self::Decision(choice) => wording::decision(choice),
        }
    }

    /// Whether this constraint or decision adds nothing to `earlier`, which has the same key. A
    /// decision that is given with other reasons does add something.
    fn repeats(&self, earlier: &Self) -> bool {
        wording::fold(&earlier.text()).contains(&wording::fold(&self.text()))
    }
}

pub fn constraint_key(text: &str) -> Key {
    (StatementKind::Constraint, wording::fold(text))
}

/// A decision is known by what was decided, also when an agent copies it from a brief as one text
/// together with its reason.
pub fn decision_key(choice: &Decision) -> Key {
    let text = wording::decision(choice);
    let decided = text.split(wording::BECAUSE).next().filter(|_| choice.details.is_empty());
    let decided = decided.or(Some(choice.decision.as_str()).filter(|it| !it.is_empty()));
    let decided = decided.and_then(|it| it.split(wording::DECIDED_BY).next());
    (StatementKind::Decision, wording::fold(decided.unwrap_or(&text)))
}

/// A constraint or a decision as it is stored, before any permission is applied.
pub struct Statement {
    at: Pointer,
    work: WorkId,
    author: Id,
    content: Content,
}

/// A constraint or a decision as one caller may read it.
#[derive(Debug, Clone)]
pub struct Readable {
    pub at: Pointer,
    pub author: String,
    pub key: Key,
    pub text: String,
}

fn stated_in(stored: Stored<Checkpoint>) -> impl Iterator<Item = Statement> {
    let Stored { id, header, record } = stored;
    Content::all_in(record.notes).map(move |(index, content)| Statement {
        at: Pointer { checkpoint: CheckpointId(id), kind: content.key().0, index },
        work: WorkId(header.subject),
        author: header.agent,
        content,
    })
}

/// Loads the constraints and decisions that `pointers` name, in order. Erased ones are left out.
fn resolve(db: &Connection, pointers: &[Pointer]) -> Result<Vec<Statement>> {
    let mut found = HashMap::new();
    for source in pointers.iter().map(|pointer| pointer.checkpoint).unique() {
        let stated = record::load(db, source)?.into_iter().flat_map(stated_in);
        found.extend(stated.map(|statement| (statement.at, statement)));
    }
    Ok(pointers.iter().filter_map(|pointer| found.remove(pointer)).collect())
}

/// The constraints and decisions that apply at a checkpoint, newest first.
pub fn at(db: &Connection, id: CheckpointId) -> Result<Vec<Statement>> {
    let load = |id| record::load::<Checkpoint>(db, id);
    let Some(stored) = load(id)? else { return Ok(Vec::new()) };
    let Some(stored) = stored.record.restates.map_or(Ok(Some(stored)), load)? else {
        return Ok(Vec::new());
    };
    let corrected_by_old_release =
        stored.record.corrects.filter(|_| stored.record.carried.is_none());
    let Some(stored) = corrected_by_old_release.map_or(Ok(Some(stored)), load)? else {
        return Ok(Vec::new());
    };
    let carried = resolve(db, stored.record.carried.as_deref().unwrap_or_default())?;
    let known: HashSet<Key> = carried.iter().map(|it| it.content.key()).collect();
    let own = stated_in(stored).filter(|it| !known.contains(&it.content.key()));
    Ok(own.chain(carried).collect())
}

/// The constraints and decisions that apply at any of the checkpoints `parents`, except those that
/// one of the parents has withdrawn.
pub fn inherited(
    db: &Connection,
    work: WorkId,
    parents: &[CheckpointId],
) -> Result<Vec<Statement>> {
    let parents = ancestry::nearest_unerased(db, parents)?;
    let retired = match parents.len() {
        0 | 1 => HashSet::new(),
        _ => ancestry::retired_by(db, work, &ancestry::kept(db, work, &parents)?)?,
    };
    let all: Vec<Statement> = parents.iter().map(|id| at(db, *id)).flatten_ok().try_collect()?;
    let standing = all.into_iter().filter(|statement| !retired.contains(&statement.at));
    Ok(standing.unique_by(|statement| statement.content.key()).collect())
}

/// Those of these constraints and decisions that the caller may read, with secrets masked.
pub fn readable(gate: &Gate<'_>, statements: &[Statement]) -> Result<Vec<Readable>> {
    let mut readable = Vec::new();
    for Statement { at, work, author, content } in statements {
        let Ok(projection) = super::ownership(gate.db, *work).and_then(|ownership| {
            gate.pass(ownership, *author, Permission::Read, at.checkpoint.show())
        }) else {
            continue;
        };
        for (_, shown) in Content::all_in(projection.notes(content.clone().into_notes())?) {
            let author = agent::name(gate.db, *author)?;
            readable.push(Readable { at: *at, author, key: shown.key(), text: shown.text() });
        }
    }
    Ok(readable.into_iter().unique_by(|statement| statement.key.clone()).collect())
}

/// What became of the inherited constraints and decisions that a new checkpoint does not repeat.
#[derive(Default)]
pub struct Omitted {
    /// The number of omitted constraints and decisions that still apply.
    pub standing: usize,
    /// How many decisions were too old to be passed on to the new checkpoint.
    pub too_old: usize,
}

/// Fills in which of the `inherited` constraints and decisions a new checkpoint keeps, and which of
/// its own decisions are new. `checkpoint.retired` must already list those that its author has
/// withdrawn.
pub fn carry(checkpoint: &mut Checkpoint, inherited: Vec<Statement>) -> Omitted {
    let own = Content::all_in(checkpoint.notes.clone());
    let own: HashMap<Key, Content> = own.map(|(_, content)| (content.key(), content)).collect();
    let retired: HashSet<Pointer> = checkpoint.retired.iter().copied().collect();
    let sources = inherited.iter().map(|statement| statement.at.checkpoint).unique();
    let recent: HashSet<CheckpointId> = sources.take(MOST_SOURCES).collect();

    let (mut carried, mut repeated, mut omitted) = (Vec::new(), HashSet::new(), Omitted::default());
    for Statement { at, content, .. } in
        inherited.into_iter().filter(|it| !retired.contains(&it.at))
    {
        match own.get(&content.key()) {
            Some(again) if again.repeats(&content) => {
                repeated.insert(content.key());
                carried.push(at);
            }
            Some(_) => checkpoint.retired.push(at),
            None if at.kind == StatementKind::Decision && !recent.contains(&at.checkpoint) => {
                omitted.too_old += 1;
            }
            None => {
                omitted.standing += 1;
                carried.push(at);
            }
        }
    }
    let is_new = |choice: &Decision| !repeated.contains(&decision_key(choice));
    checkpoint.new_decisions = checkpoint.notes.decisions.iter().positions(is_new).collect();
    checkpoint.carried = Some(carried);
    omitted
}

/// The indexes of the decisions first stated in a checkpoint that still count: they are not
/// withdrawn, and not on a branch of a fork that the person has dropped.
pub fn decisions_in_force(db: &Connection, work: WorkId, id: CheckpointId) -> Result<Vec<usize>> {
    let Some(Stored { record, .. }) = record::load::<Checkpoint>(db, id)? else {
        return Ok(Vec::new());
    };
    if !ancestry::has_withdrawals(db, work)? {
        return Ok(record.new_decisions);
    }
    let kept = ancestry::kept(db, work, &super::heads(db, work)?)?;
    // Release 0.1 did not record where a repeated decision was first stated, so its decisions are
    // matched with those withdrawn from any checkpoint.
    let retired = ancestry::retired_by(db, work, &kept)?.into_iter();
    let retired =
        retired.filter(|at| at.checkpoint == id || record.carried.is_none()).collect_vec();
    let retired: HashSet<Key> = resolve(db, &retired)?.iter().map(|it| it.content.key()).collect();
    let is_in_force = |index: &usize| {
        let choice = record.notes.decisions.get(*index);
        kept.contains(&id) && choice.is_some_and(|it| !retired.contains(&decision_key(it)))
    };
    Ok(record.new_decisions.iter().copied().filter(is_in_force).collect())
}
