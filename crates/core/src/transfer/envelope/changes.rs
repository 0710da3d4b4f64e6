//! The part of a handoff file that is in no log entry: the task's traces and, if the person asks, its uncommitted
//! changes and unpushed commits.

use std::collections::{BTreeSet, HashMap};
use std::fs;
use std::io::Write;

use baton_api::handoff::Packed;
use baton_api::{Error, ago};
use baton_log::Id;
use baton_workspace::snapshot::{Content, ContentStore, MAX_SNAPSHOT_BYTES, Snapshot};
use baton_workspace::{Checkout, quote_path};
use itertools::Itertools;

use super::format::{Item, Writer};
use super::selection::counted;
use super::unpack::{self, unreadable};
use crate::flows::checkpoints::tasks::{self, Named, Task};
use crate::flows::snapshots::parcel::{self, Parcel};
use crate::kernel::ids::TypedId;
use crate::kernel::{Call, Result, agent, workspace};
use crate::subjects::artefact::secrets_in;
use crate::subjects::conversation::{self, Sources};
use crate::subjects::handoff::Payload;
use crate::subjects::snapshot::{self, Commits, Contents, Owner, Row};

/// Adds the traces of the handoff's main task to the file, and its changes if asked.
pub fn add(
    call: &Call,
    payload: &Payload,
    with_changes: bool,
    writer: &mut Writer<'_, impl Write>,
    list: &mut Packed,
) -> Result<()> {
    let call = &call.clone().at(workspace::place_of(call, payload.workspace)?);
    let Some((owner, task)) = main_task(call, payload)? else { return Ok(()) };
    let row = if with_changes { latest_snapshot(call, owner, &task)? } else { None };
    let contents = Contents::of(call);
    let mut parcel = Parcel::pack(
        call,
        &contents,
        &task.conversations,
        row.as_ref().map(|row| (owner, row)),
        None,
    )?;
    // Name the work item in each conversation. Some were linked to it only by a guess, which the other machine could
    // not repeat.
    parcel.conversations.iter_mut().for_each(|it| it.work = task.work().or(it.work));
    for traced in task.conversations.iter().filter(|it| it.trace.is_some()) {
        let (id, agent) = (traced.id.show(), &traced.agent);
        list.included.push(format!("the trace of {id}: what you asked {agent}, and what it did"));
    }
    match (&row, &parcel.snapshot) {
        (Some(row), Some(packed)) => {
            let manifest = contents.manifest(row.details.manifest)?;
            list_files(call, &contents, row, &manifest, list)?;
            packed
                .details
                .commits
                .iter()
                .try_for_each(|commits| list_commits(call, row, &manifest, commits, list))?;
        }
        _ if with_changes => list.left_out.push(
            "the changes: there is no snapshot, which takes git and `snapshots.enabled`".to_owned(),
        ),
        _ => {}
    }
    writer.add(&Item::Parcel(serde_json::to_string(&parcel)?))?;
    for blob in parcel.blobs() {
        writer.add_blob(&blob.hash.0, contents.read(blob)?.as_slice())?;
    }
    drop(contents);
    // A paired device needs the agents' names, for the audit trail of whoever reads their traces.
    let local = task.conversations.into_iter().filter(|it| it.device.is_none());
    local.map(|it| it.agent).try_for_each(|name| agent::register_named(call, name))
}

fn main_task(call: &Call, payload: &Payload) -> Result<Option<(Owner, Task)>> {
    let (owner, named) = match (payload.work_ids.first(), payload.conversation) {
        (Some(work), _) => (Owner::Work(*work), Named::Work(*work)),
        (None, Some(id)) => (Owner::Conversation(id), Named::Conversation(id)),
        (None, None) => return Ok(None),
    };
    let sources = Sources::current(call);
    conversation::read_project(call, &sources)?;
    match call.read_across(|gate| tasks::named(gate, &sources, named)) {
        // The list of records already says that the work is missing.
        Err(_) if matches!(named, Named::Work(_)) => Ok(None),
        task => Ok(Some((owner, task?))),
    }
}

/// The task's latest snapshot, taken afresh if its worktree is still on the same branch.
fn latest_snapshot(call: &Call, owner: Owner, task: &Task) -> Result<Option<Row>> {
    let owners = task.conversations.iter().map(|it| it.id.0).chain([owner.id()]).collect_vec();
    let latest = || Ok(call.read(|db| snapshot::of_owners(db, &owners))?.into_iter().next());
    let roots = task
        .latest()
        .map(|it| it.root.clone())
        .into_iter()
        .chain(latest()?.and_then(|row: Row| row.root));
    let worktree = roots
        .filter(|root| root.is_absolute())
        .find_map(|root| workspace::checkout_at(call, &root));
    let Some(checkout) = worktree.or_else(|| call.place.checkout.clone()) else { return latest() };
    parcel::refresh(call, &checkout, vec![owner])?;
    let is_current = |row: &Row| {
        row.root.as_ref() == Some(&checkout.root) && row.details.branch == checkout.branch()
    };
    Ok(latest()?.map(|row| {
        if is_current(&row) && snapshot::is_enabled(call) {
            Row { seen: call.now, ..row }
        } else {
            row
        }
    }))
}

fn list_files(
    call: &Call,
    contents: &Contents<'_>,
    row: &Row,
    manifest: &Snapshot,
    list: &mut Packed,
) -> Result<()> {
    let files = counted(manifest.changes.len(), "file");
    list.included
        .push(format!("uncommitted changes to {files}, as they were {}", ago(row.seen, call.now)));
    for change in &manifest.changes {
        let mut kinds = BTreeSet::new();
        for content in change.contents() {
            kinds.extend(secrets_in(contents.read(content)?.as_slice())?);
        }
        warn_of_secrets(list, &quote_path(&change.path.to_string()), &kinds);
    }
    let named = manifest
        .left_out
        .iter()
        .map(|it| format!("{}: {}", quote_path(&it.path.to_string()), it.reason));
    list.left_out.extend(
        named.chain((manifest.unnamed > 0).then(|| counted(manifest.unnamed, "more file"))),
    );
    Ok(())
}

fn list_commits(
    call: &Call,
    row: &Row,
    manifest: &Snapshot,
    commits: &Commits,
    list: &mut Packed,
) -> Result<()> {
    let counted = counted(commits.count, "unpushed commit");
    if commits.bundle.is_none() {
        list.left_out.push(format!("{counted}: over 64 MiB, so push them instead"));
        return Ok(());
    }
    let checkout = row
        .root
        .iter()
        .chain([&row.project])
        .filter(|it| it.is_absolute())
        .find_map(|it| workspace::checkout_at(call, it));
    let patches = |checkout: Checkout| {
        checkout.patches(&checkout.unpushed(manifest.commit.as_ref()?).ok()??).ok()
    };
    match checkout.and_then(patches) {
        Some(patches) => {
            for (commit, text) in patches {
                warn_of_secrets(
                    list,
                    &format!("The commit {commit:.12}"),
                    &secrets_in(text.as_slice())?,
                );
            }
        }
        None => {
            list.warnings.push(format!("Baton could not search the {counted} for secrets."));
            list.needs_consent = true;
        }
    }
    list.included.push(counted);
    Ok(())
}

pub fn warn_of_secrets(list: &mut Packed, place: &str, kinds: &BTreeSet<&str>) {
    if !kinds.is_empty() {
        list.warnings.push(format!(
            "{place} holds a secret ({}), which is not masked.",
            kinds.iter().join(", ")
        ));
        list.needs_consent = true;
    }
}

/// The traces, snapshot and unpushed commits (the "parcel") in a handoff file, if it has any.
pub fn parcel_in(envelope: &unpack::Contents) -> Result<Option<Parcel>> {
    for item in envelope.items()? {
        if let Item::Parcel(json) = item? {
            let unknown = |_| {
                Error::invalid(
                    "The envelope's traces and changes cannot be read.",
                    "Use the same version of Baton at both ends.",
                )
            };
            return Ok(Some(serde_json::from_str(&json).map_err(unknown)?));
        }
    }
    Ok(None)
}

/// Stores the traces and the snapshot that came from `device`. Returns the id of the snapshot, if that has anything to
/// restore.
pub fn take_in(
    call: &Call,
    envelope: &unpack::Contents,
    parcel: Parcel,
    workspace: Id,
    device: String,
) -> Result<Option<String>> {
    // A snapshot may reach the size limit once with its files and once with its commits, and also has its list of
    // files.
    let (mut room, mut blobs) = (3 * MAX_SNAPSHOT_BYTES, HashMap::new());
    for blob in parcel.blobs() {
        let path = envelope.path_of(&blob.hash.0);
        let came = envelope.blobs.contains(&blob.hash.0) && path.metadata()?.len() == blob.size;
        room = room.checked_sub(blob.size).filter(|_| came).ok_or_else(unreadable)?;
        blobs.insert(blob, path);
    }
    let contents = Contents::of(call);
    let read = blobs.into_iter().map(|(blob, path)| fs::read(path).map(|bytes| (blob, bytes)));
    contents.add(&read.collect::<Result<HashMap<Content, _>, _>>()?)?;
    call.write_aside(move |tx| {
        parcel.take_in(tx, workspace, &device)?;
        let row = parcel.snapshot.map_or(Ok(None), |packed| snapshot::load(tx.db, packed.id))?;
        Ok(row.filter(|row| row.details.has_changes()).map(|row| row.id.show()))
    })
}
