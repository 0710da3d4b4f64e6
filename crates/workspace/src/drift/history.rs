//! How the commit of a checkpoint relates to the one checked out now.

use std::collections::HashSet;

use crate::commits::is_commit_id;
use crate::git::{Failure, Git};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(super) enum History {
    #[default]
    Same,
    /// The newest subjects come first.
    Advanced { count: usize, subjects: Vec<String> },
    /// The commit exists, but is not an ancestor of the present one.
    Diverged { commit: String, dropped: usize, added: usize },
    /// The commit is not in this clone.
    Unknown { commit: String },
}

impl History {
    pub fn between(git: &Git, from: Option<&str>, to: Option<&str>) -> Result<Self, Failure> {
        if from == to {
            return Ok(Self::Same);
        }
        if let Some(commit) = from.map(str::to_owned) {
            if !exists(git, &commit)? {
                return Ok(Self::Unknown { commit });
            }
            let dropped = count(git, &range(to, from))?;
            if dropped > 0 {
                return Ok(Self::Diverged {
                    commit,
                    dropped,
                    added: count(git, &range(from, to))?,
                });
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
}

/// Those of `paths` that no commit after `from`, up to `to`, has touched.
pub(super) fn never_committed(
    git: &Git,
    from: Option<&str>,
    to: Option<&str>,
    paths: Vec<&str>,
) -> Result<Vec<String>, Failure> {
    let mut committed = String::new();
    if !paths.is_empty() && to.is_some() && from != to {
        let later = match from.zip(to) {
            // A rebase makes copies of earlier commits, which hold none of the later work.
            Some((from, to)) => {
                vec!["--cherry-pick".into(), "--right-only".into(), format!("{from}...{to}")]
            }
            None => range(from, to),
        };
        let args =
            ["log", "--format=", "--name-only", "-z", "--root", "--diff-merges=first-parent"]
                .into_iter()
                .chain(["--no-show-signature", "--no-renames", "--no-follow", "--no-textconv"])
                .chain(later.iter().map(String::as_str));
        committed = git.run(args.chain(["--"]).chain(paths.iter().copied()))?;
    }
    let committed: HashSet<_> = committed.split('\0').collect();
    Ok(paths.into_iter().filter(|path| !committed.contains(path)).map(str::to_owned).collect())
}

fn exists(git: &Git, commit: &str) -> Result<bool, Failure> {
    Ok(is_commit_id(commit)
        && !git.run(["rev-list", "--ignore-missing", "--no-walk", commit, "--"])?.is_empty())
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
