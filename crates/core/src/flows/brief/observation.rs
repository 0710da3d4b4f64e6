//! The "Observed by Baton" section of a brief. If an agent left no checkpoint and no readable
//! session file, this reports what hooks saw of its worktree: the branch, the commit and the
//! changed files.

use baton_api::ago;
use baton_api::boundary::Permission;
use baton_workspace::{Checkout, TreeState};
use itertools::Itertools;
use jiff::SignedDuration;
use rusqlite::Connection;

use super::layout::{Section, Urgency};
use crate::kernel::boundary::WorkId;
use crate::kernel::boundary::{Gate, Ownership};
use crate::kernel::ids::TypedId;
use crate::kernel::record::{self, Stored};
use crate::kernel::sql::{IdList, Sql};
use crate::kernel::{Call, Result, agent, clock};
use crate::subjects::conversation::{self, Sources, WorktreeStatus};
use crate::subjects::work::CheckpointId;
use crate::subjects::work::ObservationId;
use crate::subjects::work::WORKSPACE;
use crate::subjects::work::checkpoint::{self, Checkpoint};
use crate::subjects::work::observation::Observation;

const SHOWN_FOR: SignedDuration = SignedDuration::from_hours(30 * 24);
const NAMED: usize = 20;

/// A worktree's status, taken either from a conversation's row or from an "observation" entry that
/// release 0.1 wrote to the log.
struct Observed {
    /// The id that the brief prints, which the person can pass to `baton erase`.
    label: String,
    ownership: Ownership,
    worktree: String,
    seen: WorktreeStatus,
}

/// The project's recent worktree statuses in the log. Only release 0.1 wrote them there.
fn from_log(db: &Connection, call: &Call) -> Result<Vec<Observed>> {
    let sql = "SELECT entry FROM view_observations CROSS JOIN heads USING (subject, entry) LEFT JOIN misdated USING (entry)
               WHERE workspace IN (SELECT unhex(value) FROM json_each(?)) AND coalesce(believed, time) > ?";
    let entries =
        db.column(sql, (IdList(&call.place.members), (call.now - SHOWN_FOR).as_millisecond()))?;
    let stored = entries
        .into_iter()
        .filter_map(|entry: ObservationId| clock::load::<Observation>(db, entry).transpose());
    let observed = stored.map_ok(|Stored { id, header, record }| {
        let Observation { worktree, branch, commit, files, omitted, committed } = record;
        Observed {
            label: ObservationId(id).show(),
            ownership: Ownership {
                work: WorkId(id),
                workspace: header.workspace,
                owner: header.agent,
            },
            worktree,
            seen: WorktreeStatus { at: header.time(), branch, commit, files, omitted, committed },
        }
    });
    observed.collect()
}

/// The worktree statuses that hooks saved for stopped conversations whose session files Baton has
/// not read.
fn from_hooks(db: &Connection, call: &Call, sources: &Sources) -> Result<Vec<Observed>> {
    let mut conversations = conversation::in_project(db, call, sources)?;
    conversations.retain(|it| it.trace.is_none() && !it.is_running(call.now));
    let observed = conversations.into_iter().filter_map(|conversation| {
        Some(Observed {
            label: conversation.id.show(),
            ownership: conversation.ownership(call.place.id),
            worktree: checkpoint::worktree_at(&conversation.root),
            seen: conversation.worktree_status?,
        })
    });
    Ok(observed.collect())
}

impl Observed {
    /// Whether a later checkpoint on the same worktree or branch has made this status obsolete.
    fn is_superseded(&self, db: &Connection, call: &Call) -> Result<bool> {
        let sql = format!("SELECT 1 FROM view_checkpoints later CROSS JOIN view_work work ON work.subject = later.subject
                   LEFT JOIN misdated ON misdated.entry = later.entry
                   WHERE (later.time > ?1 OR later.entry IN (SELECT entry FROM misdated WHERE believed > ?1))
                   AND coalesce(believed, later.time) > ?1 AND NOT later.is_blank AND (later.worktree = ? OR later.branch = ?)
                   AND {WORKSPACE} IN (SELECT unhex(value) FROM json_each(?))");
        let WorktreeStatus { at, branch, .. } = &self.seen;
        let params = (at.as_millisecond(), &self.worktree, branch, IdList(&call.place.members));
        Ok(db.value::<bool>(&sql, params)?.is_some())
    }
}

/// Whether the working tree is unchanged since the last checkpoint written in this worktree. `None`
/// if the worktree has no checkpoint.
pub fn is_as_checkpointed(
    call: &Call,
    checkout: &Checkout,
    tree: &TreeState,
) -> Result<Option<bool>> {
    let last = call.read(|db| {
        let sql =
            "SELECT entry FROM view_checkpoints WHERE worktree = ? ORDER BY rowid DESC LIMIT 1";
        let last = db.value(sql, [checkpoint::worktree(checkout)])?;
        last.map_or(Ok(None), |id: CheckpointId| record::load::<Checkpoint>(db, id))
    })?;
    Ok(last.map(|last| {
        let then = checkout.without_init_records(last.record.tree);
        match last.record.notes.files_touched.as_slice() {
            [] => then == *tree,
            touched => then == checkout.tree_state(touched),
        }
    }))
}

/// The brief's section for the most relevant worktree status: same worktree first, then same
/// branch, then newest. Another agent's status is shown only if its checkpoints could be.
pub fn section(gate: &Gate<'_>, sources: &Sources) -> Result<Option<Section>> {
    let (db, call) = (gate.db, gate.call);
    let branch = call.place.checkout.as_ref().and_then(Checkout::branch);
    let worktree = call.place.checkout.as_ref().map(checkpoint::worktree);
    let mut candidates = Vec::new();
    for observed in from_log(db, call)?.into_iter().chain(from_hooks(db, call, sources)?) {
        if gate.allows(observed.ownership, observed.ownership.owner, Permission::Read)
            && !observed.is_superseded(db, call)?
        {
            candidates.push(observed);
        }
    }
    let nearness = |it: &Observed| {
        (Some(&it.worktree) == worktree.as_ref(), it.seen.branch == branch, it.seen.at)
    };
    let Some(nearest) = candidates.into_iter().max_by_key(nearness) else { return Ok(None) };
    let Observed { label: id, ownership, seen, .. } = &nearest;
    let mut screen = gate.pass(*ownership, ownership.owner, Permission::Read, id.clone())?.screen();
    let mut quote = |name: &String| format!("{:?}", screen.text("", name));

    let place = [
        seen.branch.as_ref().map(|branch| format!(" on branch {}", quote(branch))),
        seen.commit.as_ref().map(|commit| format!(" at commit {}", commit_digits(commit))),
        (Some(&nearest.worktree) != worktree.as_ref()).then(|| " in another checkout".to_owned()),
    ];
    let who = format!(
        "{} worked{} {}, and wrote no checkpoint of it ({id}).",
        agent::name(gate.db, ownership.owner)?,
        place.into_iter().flatten().join(""),
        ago(seen.at, call.now)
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

/// The first eight hex digits of a commit id. Anything else is dropped, because the id is printed
/// unquoted and may have been synced from another machine.
fn commit_digits(commit: &str) -> String {
    commit.chars().take_while(char::is_ascii_hexdigit).take(8).collect()
}

#[cfg(test)]
mod tests {
    use crate::kernel::workspace::WorkspaceId;
    use baton_log::Id;
    use serde_json::json;

    use super::*;
    use crate::kernel::record::Revision;
    use crate::testing::Machine;

    #[test]
    fn an_observation_in_the_log_is_still_shown_and_can_be_erased() {
        let machine = Machine::new();
        let brief = || machine.call("codex", "resume", json!({}))["brief"].to_string();
        brief();
        let listed = machine.call("person", "workspace_list", json!({}));
        let workspace =
            WorkspaceId::parse(listed["workspaces"][0]["workspace_id"].as_str().unwrap());
        let revision = Revision::of(Id::random()).within(workspace.unwrap().0);
        let observation = Observation { files: vec!["cart.rs".into()], ..Observation::default() };
        let call = machine.core.own_call("tidy").unwrap();
        let id = call.write_aside(move |tx| tx.append(revision, &observation)).unwrap();

        assert!(brief().contains("cart.rs"), "{}", brief());
        machine.call("person", "erase", json!({ "id": ObservationId(id).show() }));
        assert!(!brief().contains("cart.rs"));
    }
}
