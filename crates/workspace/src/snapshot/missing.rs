//! Which of a snapshot's changes a worktree no longer has, either as files or in a commit.

use std::collections::{HashMap, HashSet};

use itertools::Itertools;

use super::changes::{self, parse_status};
use super::{Change, Content, ContentStore, Entry, ObjectId, RepoPath, Snapshot, Staged};
use crate::git::{DEADLINE, Git};
use crate::{Checkout, GitFailure};

/// How many later commits are searched for the changes.
const MAX_COMMITS: &str = "--max-count=200";
/// How many committed versions of one file are compared with the snapshot's.
const MAX_VERSIONS: usize = 3;

/// How much evidence is needed that a snapshot's change is still in the worktree or in a commit.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scrutiny {
    /// A file that was edited or committed since is taken to have been developed further.
    Usual,
    /// The file may have been reset in between, so a later version must have some line that the change added.
    Strict,
}

impl Checkout {
    /// The paths whose changes in `snapshot` are neither in this worktree nor in a commit on a local branch.
    pub fn missing_changes(
        &self,
        snapshot: &Snapshot,
        scrutiny: Scrutiny,
        store: &dyn ContentStore,
    ) -> Result<Vec<RepoPath>, GitFailure> {
        if snapshot.changes.is_empty() {
            return Ok(Vec::new());
        }
        let git = self.git(DEADLINE)?;
        let status = git.status()?;
        let listed = parse_status(&status.output);
        let mut doubtful = Vec::new();
        for change in &snapshot.changes {
            let is_edited = listed.get(&change.path).is_some_and(|now| {
                // `git checkout .` restores the staged version, which discards the edits made after staging.
                let is_as_staged = now.staged_entry().is_some() && now.is_as_staged;
                now.has_file() && !(is_as_staged && change.is_staged_as(now.index.as_ref()))
            });
            if is_edited && scrutiny == Scrutiny::Usual {
                continue;
            }
            let present = change.path.read_in(&self.root);
            let is_ignored_now =
                change.base.is_none() && present.is_some() && !listed.contains_key(&change.path);
            let is_same = present.as_deref().map(Content::of) == change.file.map(|it| it.content);
            if !(is_same || is_ignored_now && scrutiny == Scrutiny::Usual) {
                doubtful.push((change, present.filter(|_| is_edited)));
            }
        }
        if doubtful.is_empty() {
            return Ok(Vec::new());
        }

        let versions = later_versions(&git, snapshot.commit.as_ref(), status.commit.is_some())?;
        let none = Vec::new();
        let versions_of = |change: &Change| versions.get(&change.path).unwrap_or(&none);
        if scrutiny == Scrutiny::Usual {
            doubtful.retain(|(change, _)| versions_of(change).is_empty());
        } else {
            let mut missing = Vec::new();
            for (change, edited) in doubtful {
                if !lives_on(&git, change, edited, versions_of(change), store)? {
                    missing.push((change, None));
                }
            }
            doubtful = missing;
        }
        Ok(doubtful.into_iter().map(|(change, _)| change.path.clone()).collect())
    }

    /// The paths that `snapshot` changed further, while this worktree still has them as they were in `ancestor`, the
    /// snapshot that it was developed from.
    pub fn outdated_files(&self, snapshot: &Snapshot, ancestor: &Snapshot) -> Vec<RepoPath> {
        let content = |change: &Change| change.file.map(|file| file.content);
        let is_outdated = |change: &&Change| {
            ancestor.change_at(&change.path).map(content).is_some_and(|earlier| {
                earlier != content(change)
                    && earlier == change.path.read_in(&self.root).as_deref().map(Content::of)
            })
        };
        snapshot.changes.iter().filter(is_outdated).map(|change| change.path.clone()).collect()
    }
}

impl Change {
    pub(super) fn is_staged_as(&self, index: Option<&Entry>) -> bool {
        matches!(&self.staged, Staged::Changed { entry, .. } if Some(entry) == index)
    }
}

/// The versions of each path in the commits made since `base`, newest first. `None` stands for a deletion.
fn later_versions(
    git: &Git,
    base: Option<&ObjectId>,
    has_head: bool,
) -> Result<HashMap<RepoPath, Vec<Option<ObjectId>>>, GitFailure> {
    // Without the base commit, a later commit cannot be told from an earlier one.
    if changes::object_sizes(git, base)?.len() < base.iter().len() {
        return Ok(HashMap::new());
    }
    let exclusion = base.map(|base| format!("^{base}"));
    let options = ["log", "-z", "--raw", "--root", "--no-abbrev", "--no-renames", "--format="];
    let plain = ["--no-show-signature", "--no-notes", "--no-color", MAX_COMMITS, "--branches"];
    let tips = has_head.then_some("HEAD").into_iter().chain(exclusion.as_deref());
    let output = git.run_with_input(
        options.into_iter().chain(plain).chain(tips).chain(["--"]),
        String::new(),
    )?;
    let records = output.split(|byte| *byte == 0).tuples().map(|(header, path): (&[u8], &[u8])| {
        let id = header.split(|byte| *byte == b' ').nth(3).filter(|_| !header.ends_with(b"D"));
        (RepoPath::new(path), id.and_then(ObjectId::parse))
    });
    Ok(records.into_group_map())
}

/// Whether the edited file or a committed version of it still has the change, or a part of it.
fn lives_on(
    git: &Git,
    change: &Change,
    edited: Option<Vec<u8>>,
    committed: &[Option<ObjectId>],
    store: &dyn ContentStore,
) -> Result<bool, GitFailure> {
    let Some(file) = change.file else { return Ok(committed.contains(&None)) };
    if edited.is_none() && committed.is_empty() {
        return Ok(false);
    }
    let Ok(saved) = store.read(file.content) else { return Ok(false) };
    let base_id = change.base.as_ref().map(|base| &base.id);
    let ids = committed.iter().flatten().take(MAX_VERSIONS).chain(base_id);
    let mut versions = changes::read_objects(git, ids)?;
    let base = base_id.and_then(|id| versions.remove(id)).unwrap_or_default();

    let (before, after) = (lines(&base), lines(&saved));
    let (added, removed) = (&after - &before, &before - &after);
    Ok(versions.values().chain(&edited).any(|version| {
        let now = lines(version);
        if added.is_empty() { now.is_disjoint(&removed) } else { !now.is_disjoint(&added) }
    }))
}

/// The lines of a text, without their indentation or endings, which formatters and `core.autocrlf` change.
fn lines(text: &[u8]) -> HashSet<&[u8]> {
    let lines = text.split(|byte| *byte == b'\n').map(<[u8]>::trim_ascii);
    lines.filter(|line| !line.is_empty()).collect()
}
