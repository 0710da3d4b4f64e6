//! Which checkout a checkpoint is about: when it is written, and when it is read somewhere else.

use std::path::Path;

use baton_api::work::Notes;
use baton_log::Id;
use baton_workspace::{Checkout, MadeIn};
use itertools::Itertools;

use crate::kernel::workspace::{self, neighbours};
use crate::kernel::{Call, Result};
use crate::subjects::device;
use crate::subjects::work::checkpoint::{self, LoadedCheckpoint};
use crate::subjects::work::{self, survey};

/// How many of a checkpoint's paths are looked at.
const PATHS_TRIED: usize = 64;
/// How many other worktrees are asked for their status.
const WORKTREES_ASKED: usize = 8;

/// The same call, moved to the checkout that holds the files which the checkpoint names. Without hooks, those files are
/// the only sign that an agent has moved into a worktree, or works on one of several repositories in a folder.
pub fn follow_files(call: &Call, notes: &Notes, session: &str) -> Result<Call> {
    let Some(here) = &call.place.checkout else { return Ok(call.clone()) };
    let cited = notes.completed_work.iter().flat_map(|claim| &claim.evidence);
    let cited = cited.filter_map(|text| super::evidence::file(text));
    let paths = notes.files_touched.iter().map(String::as_str).chain(cited);
    let paths = paths.unique().take(PATHS_TRIED).collect_vec();

    let there = match holder(call, here, &paths) {
        Some(there) if there.root != here.root => Some(there),
        _ if here.is_git() => worktree_that_changed(call, here, &paths),
        _ if paths.is_empty() => repository_of_session(call, here, session)?,
        _ => None,
    };
    let moved = there.map_or(Ok(None), |there| neighbours::enter(call, &there.root))?;
    Ok(moved.unwrap_or_else(|| call.clone()))
}

/// The one checkout that the paths lead into. Paths outside the project, as to a scratch file, do not count.
fn holder(call: &Call, here: &Checkout, paths: &[&str]) -> Option<Checkout> {
    let from = call.place.folder.as_ref().filter(|_| !here.is_git()).unwrap_or(&here.root);
    let holder = |path: &&str| {
        let path = from.join(path);
        let found = workspace::checkout_at(call, path.ancestors().find(|it| it.is_dir())?)?;
        let is_inside = found.root.starts_with(&here.root);
        match found.is_git() && (found.main_root == here.main_root || is_inside && !here.is_git()) {
            true => Some(found),
            false => is_inside.then(|| here.clone()),
        }
    };
    paths.iter().filter_map(holder).unique_by(|it| it.root.clone()).exactly_one().ok()
}

/// The one other worktree in which the files that are missing here are uncommitted.
fn worktree_that_changed(call: &Call, here: &Checkout, paths: &[&str]) -> Option<Checkout> {
    let relative = paths.iter().filter(|path| Path::new(path).is_relative());
    let relative = relative.filter_map(|path| here.relative_path(path)).collect_vec();
    let missing = relative.iter().filter(|path| !here.root.join(path).exists()).collect_vec();
    if missing.is_empty() {
        return None;
    }
    let others = here.worktrees().into_iter().unique().filter(|root| *root != here.root);
    let others = others.filter(|root| missing.iter().any(|path| root.join(path).exists()));
    let has_changed = |checkout: &Checkout, paths: &[&String]| {
        checkout
            .uncommitted()
            .is_some_and(|changed| paths.iter().any(|path| changed.contains(path)))
    };
    let others =
        others.take(WORKTREES_ASKED).filter_map(|root| workspace::checkout_at(call, &root));
    let there = others.filter(|other| has_changed(other, &missing)).exactly_one().ok()?;
    (!has_changed(here, &relative.iter().collect_vec())).then_some(there)
}

/// The repository inside the folder `here`, itself no repository, in which this session has open work.
fn repository_of_session(call: &Call, here: &Checkout, session: &str) -> Result<Option<Checkout>> {
    call.read(|db| {
        let nested = neighbours::registered(db, here)?;
        let ids: Vec<Id> =
            nested.iter().flat_map(|(_, ids)| ids).chain(&call.place.members).copied().collect();
        let work = work::linked_work(db, call.caller.id, session, Some(&ids))?;
        let item =
            work.map_or(Ok(None), |work| survey::item(db, work))?.filter(survey::Item::is_open);
        let workspace = item.map(|item| item.lead().ownership.workspace);
        let found = nested.iter().find(|(_, ids)| workspace.is_some_and(|id| ids.contains(&id)));
        Ok(found.and_then(|(folder, _)| workspace::checkout_at(call, folder)))
    })
}

/// Where a checkpoint was made, as seen from the checkout `here` of the project with the ids `members`.
pub fn made_in(
    call: &Call,
    loaded: &LoadedCheckpoint,
    here: &Checkout,
    members: &[Id],
) -> Result<MadeIn> {
    let (record, writer) = (&loaded.source.record, loaded.source.header.writer);
    if record.worktree.is_none() || here.is_folder_of(&record.tree) {
        return Ok(MadeIn::ThisCheckout);
    }
    // Two devices may well keep a project at the same path.
    if !call.shared.own_writers().contains(&writer) && device::is_other_device(call, writer)? {
        return Ok(MadeIn::OtherDevice(device::device_name(call, writer)?));
    }
    let has_path = |checkout: &Checkout| record.worktree == Some(checkpoint::worktree(checkout));
    let folders = call.read(|db| workspace::folders(db, members))?;
    let clones = folders.iter().filter_map(|folder| workspace::checkout_at(call, folder));
    let roots = clones.chain([here.clone()]).flat_map(|clone| clone.worktrees()).unique();
    let all = roots.filter_map(|root| workspace::checkout_at(call, &root)).collect_vec();
    let found = all
        .iter()
        .find(|it| it.is_folder_of(&record.tree))
        .or_else(|| all.iter().find(|it| has_path(it)));
    Ok(match found {
        Some(found) if found.root == here.root => MadeIn::ThisCheckout,
        Some(found) => MadeIn::OtherCheckout(Box::new(found.clone())),
        None => MadeIn::Unknown,
    })
}
