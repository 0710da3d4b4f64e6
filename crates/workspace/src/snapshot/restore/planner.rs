//! Working out the steps of a restore, and every path at which one would lose something.

use std::collections::{BTreeMap, HashSet};

use itertools::Itertools;

use super::git::Git;
use super::merge::{self, Merged, Target};
use super::survey::{self, Present};
use super::{Refusal, Result, Source, Step, about};
use crate::snapshot::{Change, Content, Entry, ObjectId, RepoPath, Staged};

pub(super) struct Planner<'a> {
    git: &'a Git,
    source: &'a Source<'a>,
    /// The files of the commit that the changes are restored onto.
    committed: BTreeMap<RepoPath, Entry>,
    index: BTreeMap<RepoPath, Entry>,
    /// The changes of the earlier snapshot that this one was developed from, without the files that git now ignores
    /// here.
    inherited: BTreeMap<&'a RepoPath, &'a Change>,
    /// The paths that checking out the unpushed commits will write or remove.
    switched: HashSet<RepoPath>,
    conflicts: Vec<RepoPath>,
    other_changes: Vec<RepoPath>,
    in_the_way: Vec<RepoPath>,
}

impl<'a> Planner<'a> {
    pub fn new(git: &'a Git, source: &'a Source<'a>, head: Option<&ObjectId>) -> Result<Self> {
        let (index, mut inherited) = (git.index()?, BTreeMap::new());
        if let Some(ancestor) = source.ancestor {
            let untracked = git.untracked()?;
            let is_seen = |it: &&Change| {
                it.file.is_none() || index.contains_key(&it.path) || untracked.contains(&it.path)
            };
            inherited.extend(ancestor.changes.iter().filter(is_seen).map(|it| (&it.path, it)));
        }
        Ok(Self {
            git,
            source,
            committed: git.tree(head)?,
            index,
            inherited,
            switched: HashSet::new(),
            conflicts: Vec::new(),
            other_changes: Vec::new(),
            in_the_way: Vec::new(),
        })
    }

    /// Plans as if `tree` were checked out, which must disturb nothing that is uncommitted. Returns the steps that
    /// first take an earlier snapshot's changes out of git's way.
    pub fn switch_to(&mut self, tree: BTreeMap<RepoPath, Entry>) -> Result<Vec<Step>> {
        let clearing = self.revert_ancestor(|path, committed| committed != tree.get(path))?;
        let cleared: HashSet<_> = clearing.iter().map(|step| &step.path).collect();
        let paths = self.committed.keys().chain(tree.keys());
        self.switched =
            paths.filter(|it| self.committed.get(*it) != tree.get(*it)).cloned().collect();
        let removed = self.switched.iter().filter(|path| !tree.contains_key(*path)).collect();
        for path in self.switched.iter().sorted() {
            let (committed, root) = (self.committed.get(path), &self.git.root);
            let is_untouched = match Present::at(root, path)? {
                Some(present) => present.is_among(self.git, path, &Vec::from_iter(committed))?,
                None => true,
            };
            if !cleared.contains(path) && (!is_untouched || self.index.get(path) != committed) {
                let list = committed.map_or(&mut self.in_the_way, |_| &mut self.other_changes);
                list.push(path.clone());
            } else if committed.is_none() {
                self.in_the_way
                    .extend(survey::obstacle(root, path, &removed).map_err(about(path))?);
            }
            match tree.get(path) {
                Some(entry) => self.index.insert(path.clone(), entry.clone()),
                None => self.index.remove(path),
            };
        }
        self.committed = tree;
        Ok(clearing)
    }

    /// The steps that revert those changes of the earlier snapshot (the one that this was developed from) that
    /// `is_wanted` picks by their path and committed entry. A path that has been changed or staged here since is left
    /// alone.
    fn revert_ancestor(
        &mut self,
        is_wanted: impl Fn(&RepoPath, Option<&Entry>) -> bool,
    ) -> Result<Vec<Step>> {
        let mut steps = Vec::new();
        for change in self.inherited.values().copied().collect_vec() {
            let (path, committed) = (&change.path, self.committed.get(&change.path));
            if self.switched.contains(path)
                || committed != change.base.as_ref()
                || !is_wanted(path, committed)
            {
                continue;
            }
            let index = self.index.get(path);
            let has_file = match (Present::at(&self.git.root, path)?, change.file) {
                (Some(present), Some(file)) => {
                    present.bytes.as_deref().map(Content::of) == Some(file.content)
                }
                (present, file) => present.is_none() && file.is_none(),
            };
            if has_file && (index == committed || change.is_staged_as(index)) {
                let target = Target::committed(self.git, path, committed)?;
                steps.extend(self.step(path, target, Some(change))?);
            }
        }
        Ok(steps)
    }

    /// `is_merge` says that the changes go onto another commit than they were made on.
    pub fn steps(mut self, is_merge: bool) -> Result<Vec<Step>> {
        let Source { snapshot, replaces, .. } = *self.source;
        let replaced = |path| replaces.and_then(|replaced| replaced.change_at(path));
        let mut steps = Vec::new();
        for change in snapshot.changes.iter().unique_by(|change| &change.path) {
            // What a restore did not touch, undoing it does not touch either.
            if replaced(&change.path) == Some(change) {
                continue;
            }
            let committed = self.committed.get(&change.path);
            match merge::target(self.git, self.source, change, committed)? {
                Merged::Clean(target) => {
                    let older =
                        replaced(&change.path).or(self.inherited.get(&change.path).copied());
                    steps.extend(self.step(&change.path, target, older)?);
                }
                Merged::Committed => {}
                Merged::Conflict => self.conflicts.push(change.path.clone()),
            }
        }
        for change in replaces.iter().flat_map(|replaced| &replaced.changes) {
            let (path, committed) = (&change.path, self.committed.get(&change.path));
            if snapshot.change_at(path).is_none() && committed == change.base.as_ref() {
                let target = Target::committed(self.git, path, committed)?;
                steps.extend(self.step(path, target, Some(change))?);
            }
        }
        // On another commit, a change that the snapshot no longer has may be in a commit that is not checked out.
        if !is_merge {
            // With other ignore rules, a new file that the snapshot lacks may be ignored there, and not deleted.
            let written = steps.iter().filter(|it| it.changes_file).map(|it| &it.path);
            let changes_rules = written.chain(&self.switched).any(RepoPath::is_ignore_file);
            steps.extend(self.revert_ancestor(|path, committed| {
                snapshot.change_at(path).is_none()
                    && !snapshot.leaves_out(path)
                    && (committed.is_some() || !changes_rules)
            })?);
        }
        self.find_obstacles(&mut steps)?;

        if !self.conflicts.is_empty() {
            Err(Refusal::Conflicts(self.conflicts))
        } else if !self.other_changes.is_empty() {
            Err(Refusal::OtherChanges(self.other_changes))
        } else if !self.in_the_way.is_empty() {
            Err(Refusal::InTheWay(self.in_the_way.into_iter().unique().collect()))
        } else {
            Ok(steps.into_iter().sorted_by(|a, b| a.path.cmp(&b.path)).collect())
        }
    }

    /// The step that brings `path` to the state `target`, unless that would lose a change that is kept nowhere else.
    /// The version in `replaced` may be overwritten.
    fn step(
        &mut self,
        path: &RepoPath,
        mut target: Target,
        replaced: Option<&Change>,
    ) -> Result<Option<Step>> {
        path.native().map_err(about(path))?;
        let (committed, index) = (self.committed.get(path), self.index.get(path).cloned());
        if self.switched.contains(path) {
            let before = committed.map(|entry| self.git.checked_out(path, entry)).transpose()?;
            let (path, exists) = (path.clone(), before.is_some());
            return Ok(Some(Step {
                path,
                before,
                exists,
                changes_file: true,
                target,
                stamp: None,
                index,
            }));
        }

        let present = Present::at(&self.git.root, path)?;
        let (has_bytes, is_done) = match (&present, &target.file) {
            (Some(present), Some(file)) => (present.has_bytes_of(file), present.is(file)),
            (present, file) => (false, present.is_none() && file.is_none()),
        };
        let is_replaced_index = replaced.is_some_and(|replaced| match &replaced.staged {
            Staged::Changed { entry, .. } => Some(entry) == index.as_ref(),
            staged => *staged == Staged::Intent || index.is_none(),
        });
        let is_index_free =
            index.as_ref() == committed || index == target.index || is_replaced_index;
        if !is_index_free {
            let is_marked = target.is_intent
                && index.iter().try_fold(true, |_, entry| {
                    self.git.blob(&entry.id).map(|bytes| bytes.is_empty())
                })?;
            // A removal holds no bytes. Otherwise the index holds a version that nothing else may have.
            if index.is_some() && (has_bytes || is_done || is_marked) {
                (target.index, target.staged_bytes, target.is_intent) =
                    (index.clone(), None, false);
            } else if index.is_some() {
                self.other_changes.push(path.clone());
                return Ok(None);
            }
        }
        if let Some(present) = present.as_ref().filter(|_| !has_bytes) {
            let is_replaced = replaced.and_then(|it| it.file).is_some_and(|file| {
                present.bytes.as_deref().map(Content::of) == Some(file.content)
            });
            let known = committed.into_iter().chain(&target.index).filter(|_| index.is_some());
            if !is_replaced && !present.is_among(self.git, path, &known.collect_vec())? {
                let list =
                    if index.is_some() { &mut self.other_changes } else { &mut self.in_the_way };
                list.push(path.clone());
                return Ok(None);
            }
        }
        Ok(Some(Step {
            path: path.clone(),
            exists: present.is_some(),
            stamp: present.as_ref().map(|present| present.stamp),
            before: present.and_then(|present| present.bytes),
            changes_file: !is_done,
            target,
            index,
        }))
    }

    /// Notes what stands where the steps need a file or a folder, and drops the steps that change nothing.
    fn find_obstacles(&mut self, steps: &mut Vec<Step>) -> Result<()> {
        let folded = |path: &RepoPath| path.to_string().to_lowercase();
        let removals = steps.iter().filter(|step| step.exists && step.after().is_none());
        let removed = removals.map(|step| step.path.clone()).collect_vec();
        let removed_names: HashSet<String> = removed.iter().map(folded).collect();
        for step in steps.iter_mut() {
            // Where letter case is ignored, removing `README` takes `Readme` with it.
            step.changes_file |=
                step.after().is_some() && removed_names.contains(&folded(&step.path));
        }
        steps.retain(|step| step.changes_file || step.changes_index() || step.target.is_intent);

        let switched_away = self.switched.iter().filter(|it| !self.committed.contains_key(*it));
        let removed = removed.iter().chain(switched_away).collect();
        for step in steps.iter() {
            match &step.target.index {
                Some(entry) => self.index.insert(step.path.clone(), entry.clone()),
                None => self.index.remove(&step.path),
            };
        }
        for step in steps.iter() {
            if step.changes_file && step.after().is_some() {
                let found = survey::obstacle(&self.git.root, &step.path, &removed);
                self.in_the_way.extend(found.map_err(about(&step.path))?);
            }
            if step.target.index.is_some() || step.target.is_intent {
                self.other_changes.extend(survey::index_clash(&self.index, &step.path).cloned());
            }
        }
        Ok(())
    }
}
