//! Recognising commits that reached a branch under other ids: by squash, rebase, cherry-pick or amendment.

use super::{Branches, is_ancestor};
use crate::commits::differing_files;
use crate::git::{Failure, Git, Patch};

/// The most commits compared from each of the two branches.
const MAX_COMMITS: usize = 300;
/// The most paths passed to one git command. More would not fit on every system's command line.
const MAX_PATHS: usize = 100;

/// Whether some commits that a branch (the target) lacks have reached it under other ids. A commit counts as neither
/// copied nor absent if the target has other changes to the same files.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Rewrites {
    /// Whether the branch that was searched has all the changes of the commits that were looked for.
    pub is_complete: bool,
    /// The number of the commits looked for whose changes are on the searched branch, under other commit ids.
    pub copied: usize,
    /// The number of the commits looked for that change a file which no commit on the searched branch has changed.
    pub absent: usize,
}

impl Rewrites {
    /// Looks in `target` for `commit` and those of its ancestors that `target` lacks. `branch` is the one that `commit`
    /// was made on, which may have gained more commits before it was squashed.
    pub fn find(
        git: &Git,
        commit: &str,
        branch: Option<&str>,
        target: &str,
    ) -> Result<Self, Failure> {
        let found = Self::compare(git, commit, target)?;
        let Some(branch) = branch.filter(|_| !found.is_complete) else { return Ok(found) };
        for tip in
            Branches::list(git)?.tips_of(branch).filter(|tip| ![commit, target].contains(tip))
        {
            if is_ancestor(git, commit, tip)? && Self::compare(git, tip, target)?.is_complete {
                return Ok(Self { is_complete: true, ..found });
            }
        }
        Ok(found)
    }

    fn compare(git: &Git, commit: &str, target: &str) -> Result<Self, Failure> {
        // Histories with nothing in common are compared with the empty tree.
        let base = match git.run(["merge-base", commit, target]) {
            Err(Failure::Refused) => git.run(["hash-object", "-t", "tree", "--stdin"])?,
            base => base?,
        };
        let whole = git.patch_between(base.trim(), commit, &[])?;
        if whole.files.is_empty() {
            return Ok(Self::default());
        }
        let paths = differing_files(git, base.trim(), commit)?;
        let can_name = paths.len() <= MAX_PATHS
            && !paths.iter().any(|it| it.contains(char::REPLACEMENT_CHARACTER));
        let paths = Vec::from_iter(paths.iter().map(String::as_str).filter(|_| can_name));
        let only_in = |tip: &str, other: &str| {
            let range =
                ["--no-merges", "--full-history", "--reverse", tip, &format!("^{other}"), "--"]
                    .map(str::to_owned);
            git.commits(range.iter().map(String::as_str).chain(paths.iter().copied()))
        };
        let (ours, theirs) = (only_in(commit, target)?, only_in(target, commit)?);
        let is_all_read = ours.len().max(theirs.len()) <= MAX_COMMITS;
        let patches =
            |commits: &[String]| git.patches(&commits[..commits.len().min(MAX_COMMITS)], &paths);
        let (ours, mut theirs) = (patches(&ours)?, patches(&theirs)?);
        // Also compare with the combined change of the target branch's commits. That shows what a merge changed, and
        // matches a commit that was split into several.
        theirs.push(git.patch_between(base.trim(), target, &paths)?);

        let is_copied = |patch: &Patch| {
            !patch.files.is_empty()
                && patch.files.iter().all(|(file, edit)| {
                    theirs.iter().filter_map(|it| it.files.get(file)).any(|it| edit.is_part_of(it))
                })
        };
        let is_untouched = |file: &String| {
            whole.files.contains_key(file) && !theirs.iter().any(|it| it.files.contains_key(file))
        };
        let copied = ours.iter().filter(|patch| is_copied(patch)).count();
        let absent =
            ours.iter().filter(|patch| is_all_read && patch.files.keys().any(is_untouched)).count();
        // A merge among the commits being looked for may have made changes of its own.
        let explains_whole = is_all_read
            && whole.files.keys().all(|file| ours.iter().any(|it| it.files.contains_key(file)));
        Ok(Self {
            is_complete: is_copied(&whole) || explains_whole && copied == ours.len(),
            copied,
            absent,
        })
    }
}
