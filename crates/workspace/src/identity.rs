//! What makes two folders the same project: remotes and root commits.

use std::env;
use std::time::Duration;

use itertools::Itertools;

use crate::Checkout;
use crate::files::{file_stamp, read_small, short_hash};
use crate::git::{Failure, Git, Repository, remote_urls, ssh_config};
use crate::remote::stored_forms;
use crate::watch::INSTRUCTIONS;

/// Finding the root commits walks the whole history, so git gets more time for it than usual. [`Checkout::stamp`] keeps
/// it rare.
const DEADLINE: Duration = Duration::from_secs(10);

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Identity {
    /// The name of the project's folder.
    pub name: String,
    /// The repository's remotes, each as `host/path`, sorted.
    pub remotes: Vec<String>,
    /// The commits without parents that `HEAD` descends from, sorted.
    pub roots: Vec<String>,
    /// Git did not find the root commits in time, so asking again may give more.
    pub is_partial: bool,
}

impl Checkout {
    /// A value that changes when [`Self::identity`] may have, and not with ordinary commits.
    /// Starts no process.
    pub fn stamp(&self) -> String {
        let Some(repository) = &self.repository else {
            let files = INSTRUCTIONS.map(|name| file_stamp(&self.root.join(name)));
            return short_hash(format!("{:?}", (crate::folder_id(&self.root), files)).as_bytes());
        };
        let files = ["config", "shallow", "reftable/tables.list"]
            .map(|name| file_stamp(&repository.common.join(name)));
        let ssh = file_stamp(&ssh_config(&env::home_dir().unwrap_or_default()));
        let branch = repository.branch();
        let has_commit = branch.as_ref().is_none_or(|name| has_commit(repository, name));
        short_hash(format!("{:?}", (files, ssh, branch, has_commit)).as_bytes())
    }

    /// A hash of the instruction files of a project without git, by which a copy of its folder can be told. Line ends
    /// and byte order marks make no difference, since copying to another system may change them.
    pub fn instructions_hash(&self) -> Option<String> {
        let words = |name: &&str| {
            let text = read_small(&self.root.join(name))?;
            (!text.trim().is_empty())
                .then(|| format!("{name}\0{}", text.trim().lines().format("\n")))
        };
        let all = INSTRUCTIONS.iter().filter(|_| !self.is_git()).filter_map(words).join("\0");
        (!all.is_empty()).then(|| short_hash(all.as_bytes()))
    }

    pub fn identity(&self) -> Identity {
        // A bare repository is called `project.git`, or is hidden in the project's folder.
        let name = self
            .main_root
            .iter()
            .rev()
            .map(|name| name.to_string_lossy())
            .find(|name| name != ".bare");
        let name = name.unwrap_or_default().trim_end_matches(".git").to_owned();
        let (Ok(git), Some(repository)) = (self.git(DEADLINE), &self.repository) else {
            return Identity { name, ..Identity::default() };
        };
        let home = env::home_dir().unwrap_or_default();
        let urls = fetch_urls(&git).unwrap_or_else(|_| remote_urls(repository, &home));
        let remotes = urls.iter().flat_map(|url| stored_forms(url, &home)).sorted().dedup();
        let roots = roots(&git, repository);
        Identity {
            name,
            remotes: remotes.collect(),
            is_partial: roots == Err(Failure::TimedOut),
            roots: roots.unwrap_or_default(),
        }
    }
}

fn has_commit(repository: &Repository, branch: &str) -> bool {
    repository.common.join("refs/heads").join(branch).is_file()
        || repository.common.join("packed-refs").is_file()
}

/// The URLs that git fetches from, with `insteadOf` shorthands expanded.
fn fetch_urls(git: &Git) -> Result<Vec<String>, Failure> {
    let listing = git.run(["remote", "--verbose"])?;
    let urls = listing.lines().filter_map(|line| line.split_once('\t')?.1.split_once(" (fetch)"));
    Ok(urls.map(|(url, _)| url.to_owned()).collect())
}

fn roots(git: &Git, repository: &Repository) -> Result<Vec<String>, Failure> {
    // The oldest commits of a shallow clone only seem to have no parents.
    let cut_off = read_small(&repository.common.join("shallow")).unwrap_or_default();
    let listing = git.run(["rev-list", "--max-parents=0", "HEAD", "--"])?;
    Ok(listing.lines().filter(|id| !cut_off.contains(id)).sorted().map(str::to_owned).collect())
}
