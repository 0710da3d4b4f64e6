//! The commits that no remote has yet, as a git bundle.

use itertools::Itertools;

use super::capture::DEADLINE;
use super::{MAX_SNAPSHOT_BYTES, ObjectId};
use crate::{Checkout, GitFailure};

/// The commits that lead to some commit, and are on no remote-tracking branch.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Unpushed {
    pub count: usize,
    tip: ObjectId,
    /// The pushed commits that these build on, which whoever takes the bundle must have.
    prerequisites: Vec<ObjectId>,
}

impl Unpushed {
    /// A key that is equal for two bundles of the same commits, whose bytes git does not promise to repeat.
    pub fn key(&self) -> String {
        [&self.tip].into_iter().chain(&self.prerequisites).join(" ")
    }
}

impl Checkout {
    /// The unpushed commits that lead to `tip`. `None` if a remote has `tip`, as far as this repository knows.
    pub fn unpushed(&self, tip: &ObjectId) -> Result<Option<Unpushed>, GitFailure> {
        let walk = ["rev-list", "--boundary", tip.as_str(), "--not", "--remotes", "--"];
        let listing = self.git(DEADLINE)?.run(walk)?;
        let boundary = listing.lines().filter_map(|line| line.strip_prefix('-'));
        let prerequisites = boundary.filter_map(|id| ObjectId::parse(id.as_bytes())).collect_vec();
        let count = listing.lines().count() - prerequisites.len();
        Ok((count > 0).then(|| Unpushed { count, tip: tip.clone(), prerequisites }))
    }

    /// Each of these commits' id, with its message and its changes to text files.
    pub fn patches(&self, commits: &Unpushed) -> Result<Vec<(String, Vec<u8>)>, GitFailure> {
        let Unpushed { tip, prerequisites, .. } = commits;
        let range =
            format!("{tip}\n{}", prerequisites.iter().map(|id| format!("^{id}\n")).join(""));
        let log =
            ["log", "--stdin", "--format=%x00%H%n%B", "--patch", "--unified=0", "-m", "--root"];
        // A repository's configuration must not get a program run.
        let plain = ["--no-ext-diff", "--no-textconv", "--no-show-signature", "--no-color"];
        let output = self.git(DEADLINE)?.run_with_input(log.into_iter().chain(plain), range)?;
        let mut patches: Vec<(String, Vec<u8>)> = Vec::new();
        for line in output.split_inclusive(|byte| *byte == b'\n') {
            match (line, patches.last_mut()) {
                ([0, id @ ..], _) => {
                    patches.push((String::from_utf8_lossy(id).trim().to_owned(), Vec::new()))
                }
                ([b'+', added @ ..] | added, Some((_, text))) => text.extend(added),
                (_, None) => {}
            }
        }
        Ok(patches)
    }

    /// A bundle whose `HEAD` is the last of these commits, or `None` if it would be over a snapshot's limit.
    ///
    /// `git bundle create` takes only commits that a ref names, and making a ref would write to the repository. So the
    /// header is written here, before git's pack.
    pub fn bundle(&self, commits: &Unpushed) -> Result<Option<Vec<u8>>, GitFailure> {
        let (git, Unpushed { tip, prerequisites, .. }) = (self.git(DEADLINE)?, commits);
        let marked = |mark: char| prerequisites.iter().map(|id| format!("{mark}{id}\n")).join("");
        let range = format!("{tip}\n{}", marked('^'));

        // An older git cannot estimate the size, and the pack is then measured instead.
        let estimate =
            git.run_with_input(["rev-list", "--disk-usage", "--objects", "--stdin"], range.clone());
        let estimate = estimate.ok().and_then(|it| str::from_utf8(&it).ok()?.trim().parse().ok());
        if estimate > Some(MAX_SNAPSHOT_BYTES) {
            return Ok(None);
        }
        let signature = match tip.as_str().len() {
            ObjectId::SHA1_DIGITS => "# v2 git bundle\n",
            _ => "# v3 git bundle\n@object-format=sha256\n",
        };
        let mut bundle = format!("{signature}{}{tip} HEAD\n\n", marked('-')).into_bytes();
        let pack = ["pack-objects", "--stdout", "--revs", "--thin", "--delta-base-offset", "-q"];
        bundle.extend(git.run_with_input(pack, range)?);
        Ok((bundle.len() as u64 <= MAX_SNAPSHOT_BYTES).then_some(bundle))
    }
}
