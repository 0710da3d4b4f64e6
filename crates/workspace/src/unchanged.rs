//! Which of the files that a checkpoint cites were already as they are before its work began.

use std::path::Path;

use jiff::Timestamp;

use crate::commits::{differing_files, is_commit_id};
use crate::git::DEADLINE;
use crate::{Checkout, TreeState};

/// The most paths passed to one git command, so that its command line fits on every system.
const MOST_PATHS: usize = 100;
const MOST_COMMITS: usize = 500;

pub struct Unchanged<'a> {
    pub paths: Vec<&'a str>,
    /// Whether the repository is younger than the time asked about, so that its first commit was compared instead.
    pub since_first_commit: bool,
}

impl Checkout {
    /// Those of the `cited` files and folders that were committed before `time`, and were still the same when `tree`
    /// was recorded. `None` if that cannot be checked.
    pub fn unchanged_since<'a>(
        &self,
        cited: &[&'a str],
        time: Timestamp,
        tree: &TreeState,
    ) -> Option<Unchanged<'a>> {
        let holds = |path: &str, file: &str| Path::new(file).starts_with(path);
        let is_uncommitted =
            |path: &str| tree.files.iter().any(|it| it.is_uncommitted() && holds(path, &it.path));
        let clean = cited.iter().filter_map(|cited| Some((*cited, self.relative_path(cited)?)));
        let mut clean =
            Vec::from_iter(clean.filter(|(_, path)| !is_uncommitted(path)).take(MOST_PATHS));
        let tip = tree.commit.as_deref().filter(|tip| is_commit_id(tip))?;
        if clean.is_empty() || tree.omitted_names.is_some() {
            return None;
        }

        let git = self.git(DEADLINE).ok()?;
        let most = format!("--max-count={MOST_COMMITS}");
        let history = git.commits([&most, "--first-parent", "--format=%H %at", tip, "--"]).ok()?;
        let history = Vec::from_iter(history.iter().filter_map(|line| {
            let (id, seconds) = line.split_once(' ').filter(|(id, _)| is_commit_id(id))?;
            Some((id, seconds.parse::<i64>().ok()?))
        }));
        let earlier = history.iter().find(|(_, made_at)| *made_at < time.as_second());
        let first = history.last().filter(|_| history.len() < MOST_COMMITS && !git.is_shallow());
        let (base, _) = earlier.or(first)?;

        let changed = differing_files(&git, base, tip).ok()?;
        let paths = clean.iter().map(|(_, path)| path.as_str());
        let listing = ["ls-tree", "-z", "--name-only", base, "--"].into_iter().chain(paths);
        let committed = git.run(listing).ok()?;
        clean.retain(|(_, path)| {
            committed.split('\0').any(|file| holds(path, file))
                && !changed.iter().any(|file| holds(path, file))
        });
        let paths = clean.into_iter().map(|(cited, _)| cited).collect();
        Some(Unchanged { paths, since_first_commit: earlier.is_none() })
    }
}
