//! Works out which workspace ids belong to the same project.
//!
//! Two devices that see a project before they sync each give it an id, so ids are joined on
//! reading. Ids are joined if they share a git remote. They are also joined if they share a root
//! commit, unless their remotes differ, as those of a template and its copies do. The person can
//! link any others by hand, and split a folder off again.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use baton_log::Id;
use baton_workspace::{Checkout, Landmarks, remote};
use itertools::Itertools;
use rusqlite::Connection;

use super::Aliases;
use super::split::Split;
use crate::kernel::Result;
use crate::kernel::sql::Sql;

#[derive(Debug, Default)]
pub struct Joins {
    aliases: BTreeMap<Id, Aliases>,
    /// A disjoint-set forest that maps an id to its parent. An id that is not a key is the
    /// representative of its set.
    joined_to: BTreeMap<Id, Id>,
    /// Each split with the workspace that it made, oldest first.
    splits: Vec<(Id, Split)>,
}

impl Joins {
    pub fn load(db: &Connection) -> Result<Self> {
        let mut aliases = BTreeMap::<Id, Aliases>::new();
        for (workspace, is_remote, alias) in
            db.rows("SELECT subject, is_remote, alias FROM view_aliases", [])?
        {
            let Aliases { remotes, roots, .. } = aliases.entry(workspace).or_default();
            if is_remote { remotes } else { roots }.insert(alias);
        }
        let sql = "SELECT one, other FROM view_links CROSS JOIN heads USING (subject, entry) GROUP BY subject HAVING min(joined)";
        let splits = Split::all(db)?;
        splits.iter().for_each(|(workspace, split)| keep_apart(&mut aliases, *workspace, split));
        Ok(Self { splits, ..Self::new(aliases, db.rows(sql, [])?) })
    }

    fn new(aliases: BTreeMap<Id, Aliases>, links: Vec<(Id, Id)>) -> Self {
        let mut joins = Self::default();
        let sharing = |keys: fn(&Aliases) -> Vec<String>| {
            let pairs = aliases
                .iter()
                .flat_map(|(id, aliases)| keys(aliases).into_iter().map(move |key| (key, *id)));
            pairs.into_group_map().into_iter().sorted().map(|(_, ids)| ids)
        };
        for ids in sharing(|aliases| aliases.remotes.iter().map(|it| remote::key(it)).collect()) {
            joins.join(&ids);
        }
        let by_root = sharing(|aliases| aliases.roots.iter().cloned().collect()).collect_vec();
        for (one, other) in by_root
            .iter()
            .flat_map(|ids| ids.iter().copied().cartesian_product(ids.iter().copied()))
        {
            let mut remotes =
                aliases[&one].remotes.iter().cartesian_product(&aliases[&other].remotes);
            if one < other && remotes.any(|(one, other)| remote::may_be_same(one, other)) {
                joins.join(&[one, other]);
            }
        }
        let by_root = by_root.into_iter().map(|ids| {
            let (without_remote, with_remote): (Vec<Id>, Vec<Id>) =
                ids.iter().partition(|id| aliases[id].remotes.is_empty());
            if with_remote.iter().map(|id| joins.representative(*id)).all_equal() {
                ids
            } else {
                without_remote
            }
        });
        for ids in by_root.collect_vec() {
            joins.join(&ids);
        }
        for (one, other) in &links {
            joins.join(&[*one, *other]);
        }
        Self { aliases, ..joins }
    }

    /// Every workspace id of the project that `workspace` belongs to, sorted.
    pub fn members(&self, workspace: Id) -> Vec<Id> {
        let representative = self.representative(workspace);
        let others =
            self.joined_to.keys().copied().filter(|id| self.representative(*id) == representative);
        std::iter::once(representative).chain(others).collect()
    }

    /// The ids that are not their project's representative. Of any two ids of the same project, at
    /// least one is in this list.
    pub fn joined(&self) -> Vec<Id> {
        self.joined_to.keys().copied().collect()
    }

    /// The smallest workspace id of the project, which stands for all of its ids.
    pub fn representative(&self, mut workspace: Id) -> Id {
        while let Some(next) = self.joined_to.get(&workspace) {
            workspace = *next;
        }
        workspace
    }

    pub fn aliases(&self, members: &[Id]) -> Aliases {
        let known = || members.iter().filter_map(|member| self.aliases.get(member));
        Aliases {
            remotes: known().flat_map(|aliases| aliases.remotes.iter().cloned()).collect(),
            roots: known().flat_map(|aliases| aliases.roots.iter().cloned()).collect(),
            ..Aliases::default()
        }
    }

    /// The workspaces that were split off the project with these ids, and are still apart from it.
    pub fn split_off(&self, members: &[Id]) -> Vec<Id> {
        let has_left = |(workspace, split): &&(Id, Split)| {
            !members.contains(workspace) && split.from.iter().any(|id| members.contains(id))
        };
        self.splits.iter().filter(has_left).map(|(workspace, _)| *workspace).collect()
    }

    /// The existing workspace that matches these remotes and root commits. Links made by the person
    /// are ignored, so that undoing a link separates the two projects cleanly.
    pub fn recognise(&self, newcomer: &Aliases) -> Option<Id> {
        // A clone of a split-off project may also have the remote of the starter that both came from.
        let has_taken = |split: &Split| {
            newcomer.remotes.iter().any(|it| split.remotes.contains(&remote::key(it)))
        };
        if let Some((workspace, _)) = self.splits.iter().rfind(|(_, split)| has_taken(split)) {
            return Some(*workspace);
        }
        let placeholder_id = Id([u8::MAX; 10]);
        let mut aliases = self.aliases.clone();
        aliases.insert(placeholder_id, newcomer.clone());
        Some(Self::new(aliases, Vec::new()).representative(placeholder_id))
            .filter(|id| *id != placeholder_id)
    }

    /// Like [`Self::recognise`], but reads the checkout's files directly and does not run git, so
    /// it is fast enough for a hook.
    pub fn recognise_without_git(&self, checkout: &Checkout, home: &Path) -> Option<Id> {
        let known_roots = self.aliases.values().flat_map(|aliases| &aliases.roots);
        self.recognise(&Aliases {
            remotes: Landmarks::of(checkout, home).remotes,
            roots: checkout.commits_among(known_roots).into_iter().cloned().collect(),
            ..Aliases::default()
        })
    }

    fn join(&mut self, ids: &[Id]) {
        let representatives: BTreeSet<Id> = ids.iter().map(|id| self.representative(*id)).collect();
        if let Some(least) = representatives.first() {
            self.joined_to.extend(representatives.iter().skip(1).map(|id| (*id, *least)));
        }
    }
}

/// Removes the remotes and root commits that would join a split-off workspace to the project that it left.
fn keep_apart(aliases: &mut BTreeMap<Id, Aliases>, workspace: Id, split: &Split) {
    let mut left_behind = BTreeSet::new();
    for former in &split.from {
        let remotes = &mut aliases.entry(*former).or_default().remotes;
        remotes.retain(|it| !split.remotes.contains(&remote::key(it)));
        left_behind.extend(remotes.iter().map(|it| remote::key(it)));
    }
    let own = aliases.entry(workspace).or_default();
    own.remotes.retain(|it| !left_behind.contains(&remote::key(it)));
    own.roots.clear();
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Joins projects given as `(remotes, root commits)` and numbered from 1. Returns the number of
    /// each project's representative.
    fn grouped(projects: &[(&str, &str)], links: &[(u8, u8)]) -> Vec<u8> {
        let id = |number: u8| Id([number; 10]);
        let set = |alias: &str| alias.split_whitespace().map(str::to_owned).collect();
        let aliases = (1..).zip(projects).map(|(n, (remotes, roots))| {
            (id(n), Aliases { remotes: set(remotes), roots: set(roots), ..Aliases::default() })
        });
        let joins =
            Joins::new(aliases.collect(), links.iter().map(|(a, b)| (id(*a), id(*b))).collect());
        (1..=projects.len() as u8).map(|n| joins.members(id(n))[0].0[0]).collect()
    }

    #[test]
    fn remotes_roots_and_links_join_and_names_do_not() {
        assert_eq!(grouped(&[("x", "r"), ("x y", "s"), ("y", "")], &[]), [1, 1, 1]);
        assert_eq!(grouped(&[("x", "r"), ("", "r")], &[]), [1, 1]);
        assert_eq!(grouped(&[("", "r"), ("", "s"), ("", "")], &[]), [1, 2, 3]);
        assert_eq!(grouped(&[("x", "r"), ("y", "r")], &[]), [1, 2]);
        assert_eq!(grouped(&[("x", "r"), ("y", "r")], &[(1, 2)]), [1, 1]);
    }

    #[test]
    fn a_clone_without_a_remote_does_not_bridge_two_that_disagree() {
        assert_eq!(grouped(&[("x", "r"), ("y", "r"), ("", "r"), ("", "r")], &[]), [1, 2, 3, 3]);
    }
}
