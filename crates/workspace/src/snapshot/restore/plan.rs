//! What a restore changes, and carrying that out as a whole or not at all.

use itertools::Itertools;

use super::branch::Switch;
use super::files::{Replacement, Staging};
use super::git::Git;
use super::merge::Target;
use super::planner::Planner;
use super::{Refusal, Result, Source, Version};
use crate::Checkout;
use crate::snapshot::stamp::Stamp;
use crate::snapshot::{Entry, RepoPath};

pub struct Plan {
    git: Git,
    switch: Option<Switch>,
    /// The steps that revert outdated changes which would keep git from switching to the new branch.
    clearing: Vec<Step>,
    steps: Vec<Step>,
    is_merge: bool,
}

/// What changes at one path.
pub struct Step {
    pub path: RepoPath,
    /// The file's bytes before the step. `None` if there is no file, or it is too large to compare.
    pub before: Option<Vec<u8>>,
    pub exists: bool,
    /// Whether the file changes, and not only the index.
    pub changes_file: bool,
    pub(super) target: Target,
    pub(super) stamp: Option<Stamp>,
    /// What the index holds before the step.
    pub(super) index: Option<Entry>,
}

impl Step {
    /// The file after the step.
    pub fn after(&self) -> Option<&Version> {
        self.target.file.as_ref()
    }

    pub(super) fn changes_index(&self) -> bool {
        self.index != self.target.index
    }
}

impl Plan {
    pub fn new(checkout: &Checkout, source: &Source<'_>) -> Result<Self> {
        let git = Git::for_planning(checkout)?;
        if let Some(unfinished) = checkout.unfinished_operation() {
            return Err(Refusal::Unfinished(unfinished.operation));
        }
        let (head, base) = (git.commit("HEAD")?, source.snapshot.commit.as_ref());
        let switch = Switch::needed(&git, source, head.as_ref())?;
        if let Some(base) = base
            && git.commit(base.as_str())?.is_none()
        {
            return Err(Refusal::MissingCommit(base.clone()));
        }
        let mut planner = Planner::new(&git, source, head.as_ref())?;
        let clearing = match switch {
            Some(_) => planner.switch_to(git.tree(base)?)?,
            None => Vec::new(),
        };
        let is_merge = switch.is_none() && head.as_ref() != base;
        let steps = planner.steps(is_merge)?;
        Ok(Self { git, switch, clearing, steps, is_merge })
    }

    pub fn steps(&self) -> &[Step] {
        &self.steps
    }

    /// The new branch on which the snapshot's unpushed commits are checked out first.
    pub fn new_branch(&self) -> Option<&str> {
        self.switch.as_ref().map(|switch| switch.branch.as_str())
    }

    /// Whether the changes go onto another commit than they were made on.
    pub fn is_merge(&self) -> bool {
        self.is_merge
    }

    pub fn is_empty(&self) -> bool {
        self.steps.is_empty() && self.switch.is_none()
    }

    pub fn apply(self) -> Result<()> {
        let (git, steps) = (self.git.for_writing(), self.steps);
        let Some(switch) = self.switch else { return write(&git, &steps, false, || Ok(())) };
        write(&git, &self.clearing, false, || {
            let outcome = switch.make(&git).and_then(|()| write(&git, &steps, true, || Ok(())));
            outcome.map_err(|cause| match switch.reverse(&git) {
                Ok(()) => cause,
                Err(_) => Refusal::NotReversed { cause: cause.into(), set_aside: git.root.clone() },
            })
        })
    }
}

/// Writes the files, and then the index, which git replaces in one step. If `finish` then fails, both are put back.
fn write(
    git: &Git,
    steps: &[Step],
    has_switched: bool,
    finish: impl FnOnce() -> Result<()>,
) -> Result<()> {
    let files = steps.iter().filter(|step| step.changes_file).map(|step| Replacement {
        path: &step.path,
        version: step.after(),
        // The files that git has just checked out are not the files that were examined during
        // planning.
        expected: (!has_switched || step.stamp.is_some()).then_some(step.stamp),
    });
    let staging = Staging::prepare(&git.root, files.collect())?;
    for bytes in steps.iter().filter_map(|step| step.target.staged_bytes.as_ref()) {
        git.store(bytes)?;
    }
    staging.swap_then(|| {
        set_index(git, steps, |step| &step.target.index)?;
        let intents = steps.iter().filter(|step| step.target.is_intent);
        let intents = intents.flat_map(|step| [step.path.as_bytes(), b"\0"]).collect_vec().concat();
        let add = ["add", "-N", "--force", "--pathspec-from-file=-", "--pathspec-file-nul"];
        let marked = if intents.is_empty() { Ok(()) } else { git.run(&add, &intents).map(drop) };
        let finished = marked.and_then(|()| finish());
        finished.or_else(|refusal| set_index(git, steps, |step| &step.index).and(Err(refusal)))
    })?;
    // Spares the next `git status` from hashing the files. Its failure changes nothing.
    let _ = git.attempt(&["update-index", "-q", "--refresh"], b"");
    Ok(())
}

fn set_index(git: &Git, steps: &[Step], entry: fn(&Step) -> &Option<Entry>) -> Result<()> {
    let mut records = Vec::new();
    // Removals go first, since a file may take the place of a folder.
    for step in steps.iter().filter(|it| it.changes_index()).sorted_by_key(|it| entry(it).is_some())
    {
        let Some(known) = entry(step).iter().chain(&step.index).chain(&step.target.index).next()
        else {
            continue;
        };
        let mode = if entry(step).is_some() { known.mode.octal() } else { "0" };
        records.extend(
            [format!("{mode} {}\t", known.id).as_bytes(), step.path.as_bytes(), b"\0"].concat(),
        );
    }
    if records.is_empty() {
        return Ok(());
    }
    git.run(&["update-index", "-z", "--index-info"], &records).map(drop)
}
