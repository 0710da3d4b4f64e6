//! How the commit of a checkpoint relates to the one checked out now.

use std::collections::HashSet;

use crate::TreeState;
use crate::commits::has_commit;
use crate::git::{Failure, Git};
use crate::landing::Rewrites;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(super) enum History {
    #[default]
    Same,
    /// Commits were added since the checkpoint. `subjects` has their subject lines, newest first.
    Advanced { count: usize, subjects: Vec<String> },
    /// The commit exists, but is not an ancestor of the present one. `lacking` and `added` count the commits that only
    /// the old history and only the present one have.
    Diverged { commit: String, lacking: usize, added: usize, rewrites: Rewrites },
    /// The commit is not in this clone.
    Missing { commit: String },
    /// The clone is shallow, and lacks the commits that would link the two.
    CutOff,
}

impl History {
    pub fn between(git: &Git, then: &TreeState, to: Option<&str>) -> Result<Self, Failure> {
        let from = then.commit.as_deref();
        if from == to {
            return Ok(Self::Same);
        }
        if let Some(commit) = from.map(str::to_owned) {
            if !has_commit(git, &commit)? {
                return Ok(Self::Missing { commit });
            }
            if git.is_shallow() && git.run(["merge-base", &commit, to.unwrap_or(&commit)]).is_err()
            {
                return Ok(Self::CutOff);
            }
            let lacking = count(git, &range(to, from))?;
            if lacking > 0 {
                let added = if to.is_some() { count(git, &range(from, to))? } else { 0 };
                let rewrites = match to.filter(|_| added > 0) {
                    // If git gives no answer, report none of the old commits as either rebased or missing.
                    Some(to) => {
                        Rewrites::find(git, &commit, then.branch.as_deref(), to).unwrap_or_default()
                    }
                    None => Rewrites { absent: lacking, ..Rewrites::default() },
                };
                return Ok(Self::Diverged { commit, lacking, added, rewrites });
            }
        }
        let later = range(from, to);
        let newest = format!("--max-count={}", super::wording::MAX_NAMED);
        let options = [&newest, "--encoding=UTF-8", "--format=>%s"];
        let listing = rev_list(git, &options, &later)?;
        let subjects = listing.lines().filter_map(|line| line.strip_prefix('>'));
        Ok(Self::Advanced {
            count: count(git, &later)?,
            subjects: subjects.map(str::to_owned).collect(),
        })
    }

    /// Whether git can list the commits that were made since the checkpoint.
    pub fn is_known(&self) -> bool {
        !matches!(self, Self::Missing { .. } | Self::CutOff)
    }
}

/// Those of `paths` that a commit after `from`, up to `to`, has changed.
pub(super) fn committed(
    git: &Git,
    from: Option<&str>,
    to: Option<&str>,
    paths: &[&str],
) -> Result<HashSet<String>, Failure> {
    if paths.is_empty() || to.is_none() || from == to {
        return Ok(HashSet::new());
    }
    let later = match from.zip(to) {
        // A rebase makes copies of earlier commits, which hold none of the later work.
        Some((from, to)) => {
            vec!["--cherry-pick".into(), "--right-only".into(), format!("{from}...{to}")]
        }
        None => range(from, to),
    };
    let args = ["log", "--format=", "--name-only", "-z", "--root", "--diff-merges=combined"]
        .into_iter()
        .chain([
            "--full-history",
            "--no-show-signature",
            "--no-renames",
            "--no-follow",
            "--no-textconv",
        ])
        .chain(later.iter().map(String::as_str));
    let names = git.run(args.chain(["--"]).chain(paths.iter().copied()))?;
    Ok(names.split('\0').map(str::to_owned).collect())
}

/// The arguments that select the commits in `to` but not in `from`.
fn range(from: Option<&str>, to: Option<&str>) -> Vec<String> {
    to.map(str::to_owned).into_iter().chain(from.map(|id| format!("^{id}"))).collect()
}

fn count(git: &Git, range: &[String]) -> Result<usize, Failure> {
    rev_list(git, &["--count"], range)?.trim().parse().map_err(|_| Failure::Refused)
}

fn rev_list(git: &Git, options: &[&str], range: &[String]) -> Result<String, Failure> {
    let revisions = range.iter().map(String::as_str);
    git.run(["rev-list"].iter().chain(options).copied().chain(revisions).chain(["--"]))
}
