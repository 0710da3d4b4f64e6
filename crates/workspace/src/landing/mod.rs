//! Whether the changes that a checkpoint recorded have reached a branch, under the same commit ids or under others.

mod rewrites;
mod versions;

pub(crate) use rewrites::Rewrites;
pub(crate) use versions::stored_in;

use std::collections::HashSet;

use crate::commits::has_commit;
use crate::files::short_hash;
use crate::git::{DEADLINE, Failure, Git};
use crate::{Checkout, FileState, TreeState};

/// What a repository's default branch is called when no remote says, most likely first.
const USUAL_NAMES: [&str; 4] = ["main", "master", "trunk", "develop"];
const REVERTS_READ: usize = 20;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Landing {
    /// All the recorded changes are on this branch, such as `main` or `origin/main`.
    Landed { branch: String },
    /// Some of the recorded changes were not found on the default branch, or may have been reverted there.
    NotFound,
    /// Git gives no answer now or gave none then, there is no default branch, or the record is incomplete.
    NotChecked,
}

impl Checkout {
    /// Whether all that `tree` recorded is on the default branch, local or remote: its commits, by merge, squash, rebase
    /// or cherry-pick; any later commits on its branch; and the exact contents of its uncommitted files.
    ///
    /// A clean tree that was recorded on the default branch counts as being on that branch from the start. Whether the
    /// work changed anything at all is for the caller to ask, with [`Self::commits_lie_between`] for example.
    pub fn landing(&self, tree: &TreeState) -> Landing {
        let tree = self.without_init_records(tree.clone());
        self.git(DEADLINE).and_then(|git| landing(&git, &tree)).unwrap_or(Landing::NotChecked)
    }

    /// Whether the checked-out branch has commits that the default branch lacks. False if git cannot tell.
    pub fn is_ahead_of_default(&self) -> bool {
        let look = |git: Git| -> Result<bool, Failure> {
            let branches = Branches::list(&git)?;
            let tips = branches.defaults().into_iter().map(|branch| format!("^{}", branch.tip));
            let tips = Vec::from_iter(tips);
            let range =
                ["--max-count=1", "HEAD"].into_iter().chain(tips.iter().map(String::as_str));
            Ok(!tips.is_empty() && !git.commits(range.chain(["--"]))?.is_empty())
        };
        // Every checkpoint asks this, so avoid running git in the commonest case, where `main` is checked out.
        self.branch().as_deref() != Some(USUAL_NAMES[0])
            && self.git(DEADLINE).and_then(look).unwrap_or(false)
    }

    /// A hash of where all branches point. While it stays the same, so does the answer of [`Self::landing`].
    pub fn branch_tips(&self) -> Option<String> {
        let Branches(branches) = self.git(DEADLINE).and_then(|git| Branches::list(&git)).ok()?;
        let lines =
            branches.iter().map(|it| format!("{} {} {:?}\n", it.name, it.tip, it.points_to));
        Some(short_hash(lines.collect::<String>().as_bytes()))
    }

    /// Whether a commit that is not in the present history has reached it by squash, rebase or cherry-pick.
    pub fn has_rewrite_of(&self, sha: &str) -> bool {
        let look = |git: Git| -> Result<bool, Failure> {
            Ok(has_commit(&git, sha)? && Rewrites::find(&git, sha, None, "HEAD")?.is_complete)
        };
        self.git(DEADLINE).and_then(look).unwrap_or(false)
    }
}

fn landing(git: &Git, tree: &TreeState) -> Result<Landing, Failure> {
    let uncommitted: Vec<&FileState> = tree.files.iter().filter(|it| it.is_uncommitted()).collect();
    let is_whole =
        tree.from_git && tree.omitted_names.is_none() && !uncommitted.iter().any(|it| it.unread);
    let (branches, commit) = (Branches::list(git)?, tree.commit.as_deref());
    let defaults = branches.defaults();
    if !is_whole || defaults.is_empty() || !commit.map_or(Ok(true), |id| has_commit(git, id))? {
        return Ok(Landing::NotChecked);
    }
    let is_default = |name: &&str| defaults.iter().any(|default| default.name == *name);
    let own_branch = tree.branch.as_deref().filter(|name| !is_default(name));
    let own_tip = own_branch.and_then(|name| branches.tips_of(name).next());

    for Branch { name, tip, .. } in &defaults {
        let has_landed = |commit: &str| -> Result<bool, Failure> {
            Ok(is_ancestor(git, commit, tip)?
                || Rewrites::find(git, commit, own_branch, tip)?.is_complete)
        };
        if commit.map_or(Ok(true), has_landed)?
            && own_tip.map_or(Ok(true), has_landed)?
            && stored_in(git, &uncommitted, &[tip], commit)?.iter().all(Option::is_some)
            && !commit.map_or(Ok(false), |id| may_be_reverted(git, id, &uncommitted, tip))?
        {
            return Ok(Landing::Landed { branch: name.clone() });
        }
    }
    Ok(Landing::NotFound)
}

/// Whether a revert, between the work's last `commit` and `tip`, touches a file that this commit changed or that the work
/// left uncommitted. A squash leaves no id by which to tell exactly what was reverted.
fn may_be_reverted(
    git: &Git,
    commit: &str,
    uncommitted: &[&FileState],
    tip: &str,
) -> Result<bool, Failure> {
    let reverts = git.commits(["--grep=^Revert ", tip, &format!("^{commit}"), "--"])?;
    if reverts.is_empty() {
        return Ok(false);
    }
    let files_of = |commit: &str| {
        git.run(["diff-tree", "-r", "-z", "--name-only", "--no-commit-id", commit, "--"])
    };
    let committed = files_of(commit)?;
    let own = committed.split_terminator('\0').chain(uncommitted.iter().map(|it| it.path.as_str()));
    let own: HashSet<&str> = own.collect();
    // The list is newest first, and work is most often reverted soon after it lands.
    for revert in reverts.iter().rev().take(REVERTS_READ) {
        if files_of(revert)?.split_terminator('\0').any(|file| own.contains(file)) {
            return Ok(true);
        }
    }
    Ok(false)
}

pub(crate) fn is_ancestor(git: &Git, commit: &str, of: &str) -> Result<bool, Failure> {
    Ok(git.commits(["--max-count=1", commit, &format!("^{of}"), "--"])?.is_empty())
}

/// A repository's branches, the local ones first.
struct Branches(Vec<Branch>);

struct Branch {
    /// The branch's name, such as `main` or `origin/main`.
    name: String,
    is_remote: bool,
    tip: String,
    /// For a remote's `HEAD`, the name of that remote's default branch.
    points_to: Option<String>,
}

impl Branch {
    /// The branch's name without its remote: `main` for `origin/main`.
    fn short_name(&self) -> &str {
        self.name.split_once('/').filter(|_| self.is_remote).map_or(&self.name, |(_, name)| name)
    }
}

impl Branches {
    fn list(git: &Git) -> Result<Self, Failure> {
        let format = "--format=%(objectname) %(refname) %(symref:lstrip=3)";
        let listing = git.run(["for-each-ref", format, "refs/heads", "refs/remotes"])?;
        let branch = |line: &str| {
            let mut fields = line.split(' ');
            let (tip, (kind, name)) =
                (fields.next()?, fields.next()?.strip_prefix("refs/")?.split_once('/')?);
            let points_to = fields.next().filter(|it| !it.is_empty()).map(str::to_owned);
            Some(Branch {
                name: name.to_owned(),
                is_remote: kind == "remotes",
                tip: tip.to_owned(),
                points_to,
            })
        };
        Ok(Self(listing.lines().filter_map(branch).collect()))
    }

    fn named(&self, name: &str) -> impl Iterator<Item = &Branch> {
        self.0.iter().filter(move |branch| branch.short_name() == name)
    }

    fn tips_of(&self, name: &str) -> impl Iterator<Item = &str> {
        self.named(name).map(|branch| branch.tip.as_str())
    }

    /// The default branch, here and on each remote.
    fn defaults(&self) -> Vec<&Branch> {
        let declared = self.named("HEAD").filter_map(|head| head.points_to.as_deref());
        let candidates = declared.chain(USUAL_NAMES).map(|name| Vec::from_iter(self.named(name)));
        candidates.into_iter().find(|branches| !branches.is_empty()).unwrap_or_default()
    }
}
