//! Leases: an agent's notice that it is about to change a file, a folder or a service. They matter
//! only on this machine, so they are stored in a local table and not in the log.

mod acquire;
mod resource;
mod stored;

#[cfg(test)]
mod tests;

use std::path::PathBuf;

use baton_api::lease::{CheckLease, Lease, LeaseCheck, LeaseList, ListLeases};
use baton_log::{Id, Migration};
use itertools::Itertools;
use rusqlite::Connection;

use self::resource::Resource;
use self::stored::StoredLease;
use crate::kernel;
use crate::kernel::abbreviation::IdSource;
use crate::kernel::agent::ConversationId;
use crate::kernel::ids;
use crate::kernel::page::Paging;
use crate::kernel::sql::IdList;
use crate::kernel::{Call, Result, Subject, agent};

ids::typed_id!(LeaseId, "pc_", "lease", "`baton lease list` gives the ids.");

pub static SUBJECT: Subject = Subject {
    migrations: &[Migration {
        name: "lease/1",
        sql: "CREATE TABLE leases (id BLOB PRIMARY KEY, workspace BLOB NOT NULL, released INTEGER NOT NULL,
                                   ends INTEGER NOT NULL, card TEXT NOT NULL) WITHOUT ROWID;
              CREATE INDEX leases_by_end ON leases (ends);",
    }],
    operations: |router| {
        router.on(acquire::acquire);
        router.on(acquire::release);
        router.on(acquire::force_release);
        router.on(check);
        router.on(list);
    },
    on_split: stored::follow_split,
    restored_tables: &["leases"],
    ids: &[IdSource::of::<LeaseId>("SELECT id FROM leases")],
    ..Subject::EMPTY
};

/// The leases that others hold on any of `paths`. A path may be absolute or relative to the
/// caller's worktree, and may be a glob. Paths outside the worktree are ignored.
pub fn held_by_others(db: &Connection, call: &Call, paths: &[PathBuf]) -> Result<Vec<Lease>> {
    let Some(checkout) = &call.place.checkout else { return Ok(Vec::new()) };
    let resources = paths.iter().filter_map(|path| Resource::at(checkout, path, false));
    let resources = resources.collect_vec();
    others(db, call, |held| resources.iter().any(|it| held.overlaps(it) || held.is_matched_by(it)))
}

/// When a conversation ends, makes its leases belong to its agent as a whole, so that the agent's
/// next conversation can keep using them.
pub fn transfer_to_agent(call: &Call, conversation: ConversationId) -> Result<()> {
    let of_conversation = move |db: &Connection, call: &Call| {
        let held = StoredLease::held(db, call)?.into_iter();
        Ok::<_, kernel::Failure>(
            held.filter(|lease| lease.conversation == Some(conversation)).collect_vec(),
        )
    };
    if call.read(|db| of_conversation(db, call))?.is_empty() {
        return Ok(());
    }
    call.write_aside(move |tx| {
        of_conversation(tx.db, tx)?
            .into_iter()
            .try_for_each(|lease| StoredLease { conversation: None, ..lease }.save(tx.db))
    })
}

fn others(
    db: &Connection,
    call: &Call,
    is_meant: impl Fn(&Resource) -> bool,
) -> Result<Vec<Lease>> {
    StoredLease::held(db, call)?
        .iter()
        .filter(|lease| !lease.is_held_by(call))
        .filter(|lease| is_meant(&lease.resource))
        .map(|lease| lease.describe(db, call))
        .collect()
}

fn check(call: &Call, input: CheckLease) -> Result<LeaseCheck> {
    let resource = Resource::parse(&call.place, &input.resource)?;
    let others = call.read(|db| others(db, call, |held| held.overlaps(&resource)))?;
    let other = others.first();
    Ok(LeaseCheck {
        held_by_other: other.is_some(),
        enforce: call.shared.environment.settings.leases.enforce,
        resource: other.map_or_else(|| resource.to_string(), |lease| lease.resource.clone()),
        lease_id: other.map(|lease| lease.id.clone()),
        holder: other.map(|lease| lease.holder.clone()),
        mode: other.map(|lease| lease.mode),
        reason: other.and_then(|lease| lease.reason.clone()),
        expires_at_unix_ms: other.map(|lease| lease.expires_at_unix_ms),
    })
}

/// Lists leases, oldest first. If the person calls from outside any project, all projects' leases are
/// listed.
fn list(call: &Call, input: ListLeases) -> Result<LeaseList> {
    let paging = Paging::<String>::new(input.limit, input.cursor.as_deref())?;
    let resource = input.resource.map(|text| Resource::parse(&call.place, &text)).transpose()?;
    let holder = input.holder.as_deref().map(agent::id);
    let everywhere = call.caller.is_person() && call.place.id == Id::NONE;
    let key = |lease: &StoredLease| format!("{:015}{}", lease.acquired_ms, lease.id.0);
    let page = call.read(|db| {
        let sql = "SELECT card FROM leases WHERE ? OR workspace IN (SELECT unhex(value) FROM json_each(?))";
        let mut leases = StoredLease::select(db, sql, (everywhere, IdList(&call.place.members)))?;
        leases.retain(|lease| {
            lease.status(call) == input.status.unwrap_or_default()
                && holder.is_none_or(|holder| holder == lease.holder)
                && resource.as_ref().is_none_or(|resource| resource.overlaps(&lease.resource))
                && paging.after.as_ref().is_none_or(|after| key(lease) > *after)
        });
        leases.sort_by_cached_key(key);
        paging.fill(leases.len(), leases.iter().map(|lease| Ok((key(lease), lease.describe(db, call)?))))
    })?;
    Ok(LeaseList {
        count: page.rows.len(),
        leases: page.rows,
        left_out: page.left_out,
        next_cursor: page.next_cursor,
    })
}
