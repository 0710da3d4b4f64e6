//! Checks the evidence (files, commits and Baton ids) that a checkpoint cites for completed work. A
//! signature only proves who made a claim; the evidence shows whether anything backs it.

use std::collections::BTreeMap;

use baton_api::work::{Claim, Mark};
use baton_log::Id;
use baton_workspace::{Checkout, CitedFiles, CommitState, Drift, NOT_CHECKED};
use itertools::Itertools;
use rusqlite::Connection;

use super::whereabouts;
use crate::kernel::ids::TypedId;
use crate::kernel::sql::Sql;
use crate::kernel::workspace::Place;
use crate::kernel::{Call, Result, ids, workspace};
use crate::subjects::artefact;
use crate::subjects::work::CheckpointId;
use crate::subjects::work::checkpoint::LoadedCheckpoint;

/// Maps each piece of cited evidence to its state at one moment: a hash or a word that changes when
/// the evidence does. Evidence that was not found has no entry.
pub type Findings = BTreeMap<String, String>;

/// The state of a commit that is in this clone, but not in the history of the checked-out branch.
pub const ELSEWHERE: &str = "elsewhere";

/// How a checkpoint compares with the repository as it is now.
#[derive(Default)]
pub struct Comparison {
    /// How the repository has changed since the checkpoint. `None` if the project is not on this
    /// machine.
    pub drift: Option<Drift>,
    pub findings: Findings,
}

/// Compares a checkpoint with the repository and looks up its evidence again. This runs git.
pub fn compare(call: &Call, loaded: &LoadedCheckpoint) -> Result<Comparison> {
    let checkpoint = &loaded.source.record;
    let Place { checkout, members, .. } = workspace::place_of(call, loaded.header.workspace)?;
    let drift = |checkout: &Checkout| -> Result<Drift> {
        Ok(checkout
            .drift(&checkpoint.tree, whereabouts::made_in(call, loaded, checkout, &members)?))
    };
    let findings = look_up_again(call, checkout.as_ref(), loaded)?;
    Ok(Comparison { drift: checkout.as_ref().map(drift).transpose()?, findings })
}

/// The present state of a stored checkpoint's evidence.
pub fn look_up_again(
    call: &Call,
    checkout: Option<&Checkout>,
    loaded: &LoadedCheckpoint,
) -> Result<Findings> {
    let checkpoint = &loaded.source.record;
    let mut findings = look_up(call, checkout, &checkpoint.notes.completed_work)?;
    if checkout.is_none() {
        // The files and commits that were found when the checkpoint was saved are in a project that
        // is not on this machine.
        let unreachable = checkpoint.evidence.keys().filter(|cited| cited.contains(':'));
        findings.extend(unreachable.map(|cited| (cited.clone(), NOT_CHECKED.to_owned())));
    }
    Ok(findings)
}

pub fn look_up(call: &Call, checkout: Option<&Checkout>, claims: &[Claim]) -> Result<Findings> {
    let mut findings = Findings::new();
    let (mut commits, mut files) = (Vec::new(), checkout.map(CitedFiles::new));
    for evidence in claims.iter().flat_map(|claim| &claim.evidence).unique() {
        let found = if let Some(path) = file(evidence) {
            files.as_mut().and_then(|files| files.state(path))
        } else if let Some(sha) = commit(evidence) {
            commits.push((evidence, sha));
            continue;
        } else if is_web_address(evidence) {
            Some(NOT_CHECKED.to_owned())
        } else if artefact::is_id(evidence) {
            call.read(|db| artefact::is_live(db, call, evidence))?.then(|| "parked".to_owned())
        } else {
            call.read(|db| record(db, evidence.trim()))?.map(str::to_owned)
        };
        findings.extend(found.map(|found| (evidence.clone(), found)));
    }
    if let Some(checkout) = checkout.filter(|_| !commits.is_empty()) {
        let states = checkout.find_commits(&commits.iter().map(|(_, sha)| *sha).collect_vec());
        for ((evidence, _), state) in commits.into_iter().zip(states) {
            match state {
                CommitState::InHistory => {
                    findings.insert(evidence.clone(), "in history".to_owned())
                }
                CommitState::Elsewhere => findings.insert(evidence.clone(), ELSEWHERE.to_owned()),
                CommitState::NotChecked => {
                    findings.insert(evidence.clone(), NOT_CHECKED.to_owned())
                }
                CommitState::Missing => None,
            };
        }
    }
    Ok(findings)
}

/// The path in `file:PATH`.
pub fn file(evidence: &str) -> Option<&str> {
    after_scheme("file", evidence)
}

/// The commit id in `commit:SHA`.
pub fn commit(evidence: &str) -> Option<&str> {
    after_scheme("commit", evidence)
}

/// Baton fetches nothing, so it cannot say whether a link to a pull request or a CI run is good.
fn is_web_address(evidence: &str) -> bool {
    ["http", "https"].iter().any(|scheme| after_scheme(scheme, evidence).is_some())
}

fn after_scheme<'a>(wanted: &str, evidence: &'a str) -> Option<&'a str> {
    let (scheme, rest) = evidence.split_once(':')?;
    scheme.trim().eq_ignore_ascii_case(wanted).then(|| rest.trim())
}

pub fn mark(evidence: &str, then: &Findings, now: &Findings) -> Mark {
    match now.get(evidence) {
        None => Mark::NotFound,
        Some(state) if state == NOT_CHECKED => Mark::NotChecked,
        Some(_) if then.get(evidence).is_some_and(|state| state == NOT_CHECKED) => Mark::Found,
        same if same == then.get(evidence) => Mark::Found,
        Some(state) => match then.get(evidence).map(|then| CitedFiles::are_same(then, state)) {
            Some(Some(true)) => Mark::Found,
            Some(None) => Mark::NotChecked,
            Some(Some(false)) | None => Mark::ChangedSince,
        },
    }
}

/// Whether the record with the Baton id in `text` is "current" or "replaced", or `None` if there is
/// no such record. The id may name a record as a whole or a single revision of it.
fn record(db: &Connection, text: &str) -> Result<Option<&'static str>> {
    let Some(id) = ids::any(text) else {
        return Ok(None);
    };
    if db.value::<Id>("SELECT entry FROM heads WHERE subject = ?", [id])?.is_some() {
        return Ok(Some("current"));
    }
    let is_replaced = db.value::<Id>("SELECT child FROM parents WHERE parent = ?", [id])?.is_some();
    // A checkpoint describes one moment, so a later checkpoint does not invalidate it as evidence.
    let state =
        if is_replaced && !text.starts_with(CheckpointId::PREFIX) { "replaced" } else { "current" };
    Ok(db
        .value::<i64>(
            "SELECT arrival FROM entries JOIN bodies USING (arrival) WHERE entry = ?",
            [id],
        )?
        .map(|_| state))
}
