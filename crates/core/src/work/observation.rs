//! What Baton saw of a worktree when its agent left no checkpoint: the branch, the commit and the changed files' names.

use std::cmp::Reverse;

use baton_api::ago;
use baton_api::boundary::Permission;
use baton_log::{Header, Id};
use baton_workspace::{Checkout, TreeState};
use itertools::Itertools;
use jiff::SignedDuration;
use rusqlite::{Connection, params};
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use super::checkpoint::{self, Checkpoint};
use super::layout::{Section, Urgency};
use crate::boundary::{Gate, Holding};
use crate::record::{self, Record, Revision};
use crate::sql::{IdList, Sql};
use crate::{Call, Result, agent, ids};

const SHOWN_FOR: SignedDuration = SignedDuration::from_hours(30 * 24);
const NAMED: usize = 20;

#[skip_serializing_none]
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Observation {
    worktree: String,
    branch: Option<String>,
    commit: Option<String>,
    /// Those that are not as committed.
    files: Vec<String>,
    omitted: usize,
    /// Some of those that differ from the commit at which the conversation began.
    committed: Vec<String>,
}

impl Record for Observation {
    const KIND: &'static str = "observation/1";

    fn project(&self, db: &Connection, entry: Id, header: &Header) -> Result<()> {
        let Header { subject, workspace, agent, unix_ms, .. } = header;
        let row = params![entry, subject, workspace, agent, unix_ms, self.branch, self.worktree];
        db.run("INSERT INTO view_observations VALUES (?, ?, ?, ?, ?, ?, ?)", row)
    }
}

/// An observation's entry, workspace, agent, branch and worktree.
type Row = (Id, Id, Id, Option<String>, String);

/// The observations that no checkpoint of their worktree or branch has followed, newest first.
fn standing(db: &Connection, call: &Call) -> Result<Vec<Row>> {
    let sql = "SELECT seen.entry, seen.workspace, seen.agent, seen.branch, seen.worktree
               FROM view_observations seen JOIN heads USING (subject, entry)
               WHERE seen.workspace IN (SELECT unhex(value) FROM json_each(?1)) AND seen.time > ?2
               AND NOT EXISTS (
                   SELECT 1 FROM view_checkpoints later CROSS JOIN view_work work ON work.subject = later.subject
                   WHERE later.time > seen.time AND NOT later.is_blank
                   AND (later.worktree = seen.worktree OR later.branch = seen.branch)
                   AND work.workspace IN (SELECT unhex(value) FROM json_each(?1)))
               ORDER BY seen.time DESC, seen.entry";
    db.rows(sql, (IdList(&call.place.members), (call.now - SHOWN_FOR).as_millisecond()))
}

/// Records the tree, unless the same names already stand.
pub fn observe(
    call: &Call,
    checkout: &Checkout,
    tree: &TreeState,
    began_at: Option<String>,
) -> Result<()> {
    let commits = began_at.zip(tree.commit.as_ref());
    let committed = commits.into_iter().flat_map(|(from, to)| checkout.changed_between(&from, to));
    let observation = Observation {
        committed: committed.take(NAMED + 1).collect(),
        worktree: checkpoint::worktree(checkout),
        branch: tree.branch.clone(),
        commit: tree.commit.clone(),
        files: tree.files.iter().map(|file| file.path.clone()).collect(),
        omitted: tree.omitted,
    };
    call.write(move |tx| {
        for (entry, ..) in standing(tx.db, tx)? {
            if record::load(tx.db, entry)?.is_some_and(|known| observation == known.record) {
                return Ok(());
            }
        }
        let subject = Id::derive("observation", &[&tx.place.id.0, observation.worktree.as_bytes()]);
        let revision = Revision::next::<Observation>(tx.db, subject)?.within(tx.place.id);
        tx.append(revision, &observation).map(drop)
    })
}

/// Whether the tree is as the last checkpoint of this worktree left it. `None` if there is no such checkpoint.
pub fn is_as_checkpointed(
    call: &Call,
    checkout: &Checkout,
    tree: &TreeState,
) -> Result<Option<bool>> {
    let last = call.read(|db| {
        let sql = "SELECT entry FROM view_checkpoints WHERE worktree = ? ORDER BY time DESC, rowid DESC LIMIT 1";
        let last = db.value(sql, [checkpoint::worktree(checkout)])?;
        last.map_or(Ok(None), |id| record::load::<Checkpoint>(db, id))
    })?;
    Ok(last.map(|last| {
        let then = checkout.without_init_records(last.record.tree);
        match last.record.notes.files_touched.as_slice() {
            [] => then == *tree,
            touched => then == checkout.without_init_records(checkout.tree_state(touched)),
        }
    }))
}

/// The observation nearest to the caller, for its brief. Another agent's crosses on the terms that its work would.
pub fn section(gate: &Gate<'_>) -> Result<Option<Section>> {
    let call = gate.call;
    let branch = call.place.checkout.as_ref().and_then(Checkout::branch);
    let worktree = call.place.checkout.as_ref().map(checkpoint::worktree);
    let holding = |(entry, workspace, owner, ..): &Row| Holding {
        work: *entry,
        workspace: *workspace,
        owner: *owner,
    };
    let nearest = standing(gate.db, call)?
        .into_iter()
        .filter(|row| gate.allows(holding(row), row.2, Permission::Read))
        .min_by_key(|(.., on, at)| Reverse((Some(at) == worktree.as_ref(), *on == branch)));
    let Some(holding) = nearest.as_ref().map(holding) else { return Ok(None) };
    let Some(stored) = record::load::<Observation>(gate.db, holding.work)? else { return Ok(None) };
    let id = ids::OBSERVATION.show(stored.id);
    let mut screen = gate.pass(holding, holding.owner, Permission::Read, id.clone())?.screen();
    let mut quote = |name: &String| format!("{:?}", screen.text("", name));

    let seen = stored.record;
    let place = [
        seen.branch.as_ref().map(|branch| format!(" on branch {}", quote(branch))),
        seen.commit.as_ref().map(|commit| format!(" at commit {}", commit_digits(commit))),
        (Some(&seen.worktree) != worktree.as_ref()).then(|| " in another checkout".to_owned()),
    ];
    let who = format!(
        "{} worked{} {}, and wrote no checkpoint of it ({id}).",
        agent::name(gate.db, holding.owner)?,
        place.into_iter().flatten().join(""),
        ago(stored.header.time(), call.now)
    );
    let mut list = |names: &[String], count: usize| {
        let named = names.iter().take(NAMED).map(&mut quote).join(", ");
        format!("{named}{}", if count > NAMED { ", …" } else { "." })
    };
    let files = match seen.files.len().saturating_add(seen.omitted) {
        0 => "Nothing was uncommitted.".to_owned(),
        count => format!("{count} uncommitted file(s): {}", list(&seen.files, count)),
    };
    let committed = (!seen.committed.is_empty()).then(|| {
        format!("Commits since it began changed: {}", list(&seen.committed, seen.committed.len()))
    });
    Ok(Some(Section::own(
        "Observed by Baton",
        Urgency::Warning,
        [who, files].into_iter().chain(committed),
    )))
}

/// It stands unquoted, and may come from another machine.
fn commit_digits(commit: &str) -> String {
    commit.chars().take_while(char::is_ascii_hexdigit).take(8).collect()
}
