//! Where uncommitted work has gone, once it is no longer in the files that held it.

use itertools::Itertools;

use super::{FileChange, history};
use crate::file_state::LARGE_FILE_BYTES;
use crate::git::{Failure, Git, Status};
use crate::landing::stored_in;
use crate::{Checkout, FileState, TreeState};

const MAX_STASHES: &str = "--max-count=20";
const MAX_NEW_NAMES: usize = 128;

/// Files that have been written or committed since the checkpoint. Work that was renamed is in one of them.
pub(super) fn rewritten_files(
    checkout: &Checkout,
    then: &TreeState,
    now: &Status,
) -> Vec<FileState> {
    let commits = then.commit.as_ref().zip(now.commit.as_ref());
    let committed =
        commits.map(|(from, to)| checkout.changed_between(from, to)).unwrap_or_default();
    let paths = now.changed.keys().chain(&committed).unique().take(MAX_NEW_NAMES);
    let mut allowance = LARGE_FILE_BYTES;
    let is_as_recorded = |file: &FileState| {
        then.files.iter().any(|it| it.path == file.path && it.has_content_of(file) == Some(true))
    };
    let files = paths.map(|path| checkout.file_state(path, now, &mut allowance));
    files.filter(|file| file.exists() && !is_as_recorded(file)).collect()
}

/// For each file, where its recorded content is now. `None` for a file that a later commit in the present history has
/// changed, since that commit has presumably taken the work in.
pub(super) fn find(
    git: &Git,
    then: &TreeState,
    now: &Status,
    files: &[&FileState],
) -> Result<Vec<Option<FileChange>>, Failure> {
    if files.is_empty() {
        return Ok(Vec::new());
    }
    let (from, to) = (then.commit.as_deref(), now.commit.as_deref());
    let paths = files.iter().map(|file| file.path.as_str()).collect_vec();
    let committed = history::committed(git, from, to, &paths)?;
    let in_history = stored_in(git, files, to.as_slice(), from)?;
    let on_branch = stored_in(git, files, &["--branches", "--remotes"], from)?;
    let stashes =
        git.commits(["--walk-reflogs", "--ignore-missing", MAX_STASHES, "refs/stash", "--"])?;
    let in_stash = stored_in(git, files, &stashes.iter().map(String::as_str).collect_vec(), from)?;

    let locate = |index: usize| {
        Ok(match &on_branch[index] {
            _ if in_history[index].is_some() => None,
            Some(commit) => Some(FileChange::OnBranch(branch_with(git, commit)?)),
            None if in_stash[index].is_some() => Some(FileChange::Stashed),
            None if committed.contains(paths[index]) => None,
            None => Some(FileChange::Lost),
        })
    };
    (0..files.len()).map(locate).collect()
}

/// A branch that holds the commit, a local one if possible.
fn branch_with(git: &Git, commit: &str) -> Result<String, Failure> {
    let options = ["for-each-ref", "--format=%(refname:lstrip=2)", "--contains", commit];
    let names = git.run(options.into_iter().chain(["refs/heads", "refs/remotes"]))?;
    names.lines().find(|name| !name.ends_with("/HEAD")).map(str::to_owned).ok_or(Failure::Refused)
}
