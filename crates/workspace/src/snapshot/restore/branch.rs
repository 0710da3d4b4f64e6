//! Checking out a snapshot's unpushed commits on a new branch. None of the person's branches moves.

use super::git::Git;
use super::{Refusal, Result, Source};
use crate::snapshot::ObjectId;

pub(super) struct Switch {
    pub branch: String,
    commit: ObjectId,
    bundle: Vec<u8>,
    /// What was checked out before the switch: a branch's full name if any, and its commit if it has one.
    from: (Option<String>, Option<ObjectId>),
}

impl Switch {
    /// The switch to a new branch that a restore needs. `None` unless the snapshot has commits that `head` lacks. After
    /// this, `git` can read those commits.
    pub fn needed(git: &Git, source: &Source<'_>, head: Option<&ObjectId>) -> Result<Option<Self>> {
        let Some(commit) = source.snapshot.commit.clone().filter(|_| source.bundle.is_some())
        else {
            return Ok(None);
        };
        if git.succeeds(&["merge-base", "--is-ancestor", commit.as_str(), "HEAD"])? {
            return Ok(None);
        }
        let Some(bundle) = source.read_bundle()? else { return Ok(None) };
        for id in prerequisites(&bundle) {
            if git.commit(id.as_str())?.is_none() {
                return Err(Refusal::MissingCommit(id));
            }
        }
        git.unbundle(&bundle)?;
        // A bundle with a whole history builds on nothing, and so would go into any repository at all.
        if head.is_some() && !git.succeeds(&["merge-base", commit.as_str(), "HEAD"])? {
            return Err(Refusal::MissingCommit(commit));
        }

        let current = git.attempt(&["symbolic-ref", "--quiet", "HEAD"], b"")?.stdout;
        let current = String::from_utf8_lossy(&current).trim().to_owned();
        let from = (Some(current).filter(|name| !name.is_empty()), head.cloned());
        let branch = unused_name(git, source.snapshot.branch.as_deref())?;
        Ok(Some(Self { branch, commit, bundle, from }))
    }

    pub fn make(&self, git: &Git) -> Result<()> {
        git.unbundle(&self.bundle)?;
        let options = ["checkout", "--quiet", "--no-overwrite-ignore", "--no-recurse-submodules"];
        let target = ["-b", &self.branch, self.commit.as_str(), "--"];
        git.run(&[options, target].concat(), b"").map(drop)
    }

    /// Goes back to what was checked out, however far [`Switch::make`] came.
    pub fn reverse(&self, git: &Git) -> Result<()> {
        let reference = format!("refs/heads/{}", self.branch);
        if git.commit(&reference)?.is_none() {
            return Ok(());
        }
        // Git's plumbing commands run no hook, and a hook may be what failed.
        let (branch, commit) = &self.from;
        let empty_tree = || git.run(&["mktree"], b"").map(|id| ObjectId::parse(&id));
        let tree = commit.clone().map_or_else(empty_tree, |commit| Ok(Some(commit)))?;
        git.attempt(&["update-index", "-q", "--refresh"], b"")?;
        if let Some(tree) = &tree {
            git.run(&["read-tree", "-m", "-u", self.commit.as_str(), tree.as_str()], b"")?;
        }
        match (branch, commit) {
            (Some(branch), _) => git.run(&["symbolic-ref", "HEAD", branch], b"")?,
            (None, Some(id)) => git.run(&["update-ref", "--no-deref", "HEAD", id.as_str()], b"")?,
            (None, None) => Vec::new(),
        };
        git.run(&["update-ref", "-d", &reference, self.commit.as_str()], b"").map(drop)
    }
}

/// The commits that a bundle builds on, which its header lists.
fn prerequisites(bundle: &[u8]) -> impl Iterator<Item = ObjectId> {
    let header = bundle.split(|byte| *byte == b'\n').take_while(|line| !line.is_empty());
    header.filter_map(|line| ObjectId::parse(line.strip_prefix(b"-")?))
}

/// A name for the new branch, such as `baton-main`, or `baton-main-2` if that is taken.
fn unused_name(git: &Git, original: Option<&str>) -> Result<String> {
    let original = original.unwrap_or("detached");
    let plain = format!("{original:.80}").replace(|c: char| !c.is_alphanumeric() && c != '_', "-");
    let stem = format!("baton-{}", plain.trim_start_matches("baton-"));
    let taken = git.run(&["for-each-ref", "--format=%(refname:strip=2)", "refs/heads"], b"")?;
    let taken = String::from_utf8_lossy(&taken).to_lowercase();
    let is_taken =
        |name: &str| taken.lines().any(|it| it.split('/').next() == Some(&name.to_lowercase()));
    let mut name = stem.clone();
    for number in 2.. {
        if !is_taken(&name) {
            break;
        }
        name = format!("{stem}-{number}");
    }
    Ok(name)
}
