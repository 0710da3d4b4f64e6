//! Work items and their checkpoints. A work item is one task; each checkpoint is an agent's full
//! account of that task, and names the earlier checkpoints that it replaces (its parents).
//!
//! A checkpoint that nothing replaces is a head. Timestamps never choose between heads: if two
//! agents continue from the same checkpoint, both results stay, as a fork, until a later checkpoint
//! replaces both.

mod ancestry;
pub mod archive;
pub mod checkpoint;
mod citations;
pub mod copying;
pub mod correction;
pub mod forks;
pub mod inheritance;
pub mod lineage;
mod loaded;
pub mod marks;
pub mod observation;
pub mod searching;
pub mod standing;
pub mod survey;
pub mod wording;

use baton_log::{Header, Id, Migration};
use itertools::Itertools;
use jiff::Timestamp;
use rusqlite::Connection;
use serde::{Deserialize, Serialize};

pub use self::ancestry::was_on_dropped_side;
use self::checkpoint::Checkpoint;
pub use self::citations::{all_cited, cited_in, is_cited, is_cited_by, pass_citation};
use self::forks::Forks;
pub use self::loaded::decisions_in;
use self::observation::Observation;
use crate::kernel::abbreviation::IdSource;
use crate::kernel::boundary::Ownership;
use crate::kernel::boundary::WorkId;
use crate::kernel::ids::TypedId;
use crate::kernel::record::{self, Kind, Record, Stored};
use crate::kernel::sql::{self, Sql};
use crate::kernel::{Result, Subject, clock, erasure, ids};

ids::typed_id!(CheckpointId, "cp_", "checkpoint", "`resume` gives the ids of the heads.");
ids::typed_id!(ObservationId, "ob_", "observation", "`resume` gives its id.");

pub static SUBJECT: Subject = Subject {
    views: "CREATE TABLE view_work (subject BLOB, entry BLOB, workspace BLOB, agent BLOB, PRIMARY KEY (subject, entry)) WITHOUT ROWID;
            CREATE INDEX view_work_by_workspace ON view_work (workspace);
            CREATE TABLE view_checkpoints (entry BLOB UNIQUE, subject BLOB, content BLOB, objective_from BLOB, agent BLOB,
                time INTEGER, status TEXT, branch TEXT, worktree TEXT, objective TEXT, summary TEXT, milestone TEXT,
                next_step TEXT, pending TEXT, session TEXT, is_blank INTEGER, paths TEXT, has_set_aside INTEGER,
                cached_is_head INTEGER);
            CREATE INDEX view_checkpoints_open ON view_checkpoints (subject)
                WHERE cached_is_head AND (status != 'done' OR has_set_aside OR content != entry);
            CREATE INDEX view_checkpoints_by_time ON view_checkpoints (time);
            CREATE TABLE view_observations (entry BLOB PRIMARY KEY, subject BLOB, workspace BLOB, agent BLOB, time INTEGER,
                branch TEXT, worktree TEXT) WITHOUT ROWID;
            CREATE INDEX view_checkpoints_by_work ON view_checkpoints (subject);
            CREATE TRIGGER checkpoint_added AFTER INSERT ON view_checkpoints BEGIN
                INSERT INTO search_queue VALUES ('work', NEW.subject) ON CONFLICT DO NOTHING; END;
            CREATE TRIGGER checkpoint_erased AFTER DELETE ON view_checkpoints BEGIN
                INSERT INTO search_queue SELECT 'work', subject FROM view_checkpoints WHERE objective_from = OLD.entry
                UNION SELECT 'work', OLD.subject WHERE true ON CONFLICT DO NOTHING; END;
            CREATE INDEX view_checkpoints_by_objective ON view_checkpoints (objective_from) WHERE objective_from NOTNULL;
            CREATE TRIGGER work_added AFTER INSERT ON view_work BEGIN
                INSERT INTO search_queue VALUES ('work', NEW.subject) ON CONFLICT DO NOTHING; END;
            CREATE TABLE view_ties (entry BLOB, agent BLOB, session TEXT, work BLOB, workspace BLOB);
            CREATE INDEX view_ties_by_session ON view_ties (agent, session);
            CREATE TABLE view_citations (digits TEXT, subject BLOB, entry BLOB, PRIMARY KEY (digits, subject, entry)) WITHOUT ROWID;
            CREATE TABLE view_retired (subject BLOB, entry BLOB, checkpoint BLOB, is_decision INTEGER, position INTEGER,
                PRIMARY KEY (subject, entry, checkpoint, is_decision, position)) WITHOUT ROWID;
            CREATE TABLE view_set_aside (entry BLOB, checkpoint BLOB, PRIMARY KEY (entry, checkpoint)) WITHOUT ROWID;
            CREATE TABLE view_archived (checkpoint BLOB, subject BLOB, entry BLOB, PRIMARY KEY (checkpoint, entry)) WITHOUT ROWID;",
    migrations: &[Migration {
        name: "work/1",
        sql: "CREATE TABLE read_marks (run BLOB, work BLOB, checkpoints TEXT NOT NULL, time INTEGER NOT NULL,
                                       PRIMARY KEY (run, work)) WITHOUT ROWID;",
    }],
    kinds: &[Kind::of::<Root>(), Kind::of::<Checkpoint>(), Kind::of::<archive::Archive>(), Kind::of::<Observation>()],
    operations: |router| router.on(lineage::check_lineage),
    is_consistent: survey::heads_are_marked,
    project_tables: &["view_work"],
    ids: &[
        IdSource::of::<WorkId>("SELECT subject FROM view_work"),
        IdSource::of::<CheckpointId>("SELECT entry FROM view_checkpoints"),
        IdSource::of::<ObservationId>("SELECT entry FROM view_observations"),
    ],
    reviewers: &[&Forks],
    corpora: &[&searching::WORK, &searching::DECISIONS],
    tidy: marks::prune,
    ..Subject::EMPTY
};

/// The log entry that creates a work item. It needs no fields, because the entry's header already
/// holds the work id (as `subject`) and the owner (as `agent`).
#[derive(Debug, Serialize, Deserialize)]
pub struct Root {}

impl Record for Root {
    const KIND: &'static str = "work/1";

    fn project(&self, db: &Connection, entry: Id, header: &Header) -> Result<()> {
        db.run(
            "INSERT INTO view_work VALUES (?, ?, ?, ?)",
            (header.subject, entry, header.workspace, header.agent),
        )
    }
}

/// SQL for the workspace of the `view_work` row called `work`: the one that it began in, unless it
/// has moved to a workspace that was split off.
pub const WORKSPACE: &str = "coalesce((SELECT moved.workspace FROM view_moved_work moved WHERE moved.work = work.subject
                                       ORDER BY moved.time DESC, moved.entry LIMIT 1), work.workspace)";

pub fn ownership(db: &Connection, work: WorkId) -> Result<Ownership> {
    let root = db
        .row(&format!("SELECT {WORKSPACE}, agent FROM view_work work WHERE subject = ?"), [work])?;
    let (workspace, owner) = root.ok_or_else(|| work.unknown())?;
    Ok(Ownership { work, workspace, owner })
}

pub fn is_open(db: &Connection, work: WorkId) -> Result<bool> {
    Ok(survey::item(db, work)?.is_some_and(|item| item.is_open() && !item.is_archived()))
}

/// When the work item was finished or archived. `None` if it is open or is not in this store, and
/// the end of time if the person has erased it.
pub fn closed_at(db: &Connection, work: WorkId) -> Result<Option<Timestamp>> {
    let Some(item) = survey::item(db, work)? else {
        let named = heads(db, work)?.into_iter().map(Id::from).chain([work.0]);
        let erased = named.map(|id| erasure::was_erased_by_person(db, id));
        return Ok(erased
            .process_results(|mut each| each.contains(&true))?
            .then_some(Timestamp::MAX));
    };
    if item.is_archived() {
        let archivals = record::current::<archive::Archive>(db, archive::subject(work))?;
        return Ok(archivals.iter().map(|stored| stored.header.time()).max());
    }
    Ok(item.heads.iter().map(|head| sql::time(head.unix_ms)).max().filter(|_| !item.is_open()))
}

/// The work item that `agent` last wrote a checkpoint of, if it has written any since `time`.
pub fn last_written_since(db: &Connection, agent: Id, time: Timestamp) -> Result<Option<WorkId>> {
    let sql =
        "SELECT subject FROM view_checkpoints WHERE time > ? AND agent = ? ORDER BY time DESC";
    db.value(sql, (time.as_millisecond(), agent))
}

/// The first checkpoint of a work item that is not erased.
pub fn first_checkpoint(db: &Connection, work: WorkId) -> Result<Option<Stored<Checkpoint>>> {
    let sql = "SELECT entry FROM view_checkpoints WHERE subject = ? ORDER BY time, rowid LIMIT 1";
    db.value(sql, [work])?.map_or(Ok(None), |id: CheckpointId| clock::load(db, id))
}

/// The id of the work item that `checkpoint` belongs to, or `None` if no checkpoint has that id.
pub fn work_of(db: &Connection, checkpoint: CheckpointId) -> Result<Option<WorkId>> {
    db.value("SELECT subject FROM view_checkpoints WHERE entry = ?", [checkpoint])
}

pub fn heads(db: &Connection, work: WorkId) -> Result<Vec<CheckpointId>> {
    Ok(baton_log::heads(db, work, Checkpoint::KIND)?.into_iter().map(CheckpointId).collect())
}

/// Links the named session of the entry's author to a work item, so that later checkpoints with the
/// same session name continue that work item.
pub fn link(
    db: &Connection,
    entry: Id,
    header: &Header,
    session: &str,
    work: WorkId,
) -> Result<()> {
    db.run(
        "INSERT INTO view_ties VALUES (?, ?, ?, ?, ?)",
        (entry, header.agent, session, work, header.workspace),
    )
}

/// The work item that the agent's session was most recently linked to. `within` limits the search
/// to those workspaces; `None` searches all workspaces.
pub fn linked_work(
    db: &Connection,
    agent: Id,
    session: &str,
    within: Option<&[Id]>,
) -> Result<Option<WorkId>> {
    let sql = "SELECT work FROM view_ties WHERE agent = ?1 AND session = ?2
               AND (?3 IS NULL OR workspace IN (SELECT unhex(value) FROM json_each(?3))
                    OR work IN (SELECT work FROM view_moved_work WHERE workspace IN (SELECT unhex(value) FROM json_each(?3))))
               ORDER BY rowid DESC LIMIT 1";
    db.value(sql, (agent, session, within.map(sql::IdList)))
}
