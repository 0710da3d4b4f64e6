//! What makes two folders the same project: remotes and root commits.

use std::collections::BTreeSet;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::Checkout;
use crate::checkout::Repository;
use crate::files::{file_stamp, read_small, short_hash};
use crate::git::Git;

/// Finding roots walks the whole history, but only when the stamp has changed.
const DEADLINE: Duration = Duration::from_secs(10);

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Identity {
    /// The name of the project's folder.
    pub name: String,
    /// Each as `host/path`, sorted.
    pub remotes: Vec<String>,
    /// The commits without parents that `HEAD` descends from, sorted.
    pub roots: Vec<String>,
}

impl Checkout {
    /// A value that changes when [`Self::identity`] may have, and not with ordinary commits.
    /// Starts no process.
    pub fn stamp(&self) -> String {
        let Some(repository) = &self.repository else {
            return crate::folder_id(&self.root).unwrap_or_else(|| "plain".to_owned());
        };
        let files = ["config", "shallow", "reftable/tables.list"]
            .map(|name| file_stamp(&repository.common.join(name)));
        let branch = repository.branch();
        let has_commit = branch.as_ref().is_none_or(|name| has_commit(repository, name));
        short_hash(format!("{:?}", (files, branch, has_commit)).as_bytes())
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
        match (self.git(DEADLINE), &self.repository) {
            (Ok(git), Some(repository)) => {
                Identity { name, remotes: remotes(&git), roots: roots(&git, repository) }
            }
            _ => Identity { name, ..Identity::default() },
        }
    }
}

fn has_commit(repository: &Repository, branch: &str) -> bool {
    repository.common.join("refs/heads").join(branch).is_file()
        || repository.common.join("packed-refs").is_file()
}

fn remotes(git: &Git) -> Vec<String> {
    // Unlike the raw configuration, this expands `insteadOf` shorthands.
    let listing = git.run(["remote", "--verbose"]).unwrap_or_default();
    let urls = listing.lines().filter_map(|line| line.split_once('\t')?.1.split_once(" (fetch)"));
    urls.filter_map(|(url, _)| normalise(url)).collect::<BTreeSet<_>>().into_iter().collect()
}

fn roots(git: &Git, repository: &Repository) -> Vec<String> {
    let grafts = read_small(&repository.common.join("shallow")).unwrap_or_default();
    let listing = git.run(["rev-list", "--max-parents=0", "HEAD", "--"]).unwrap_or_default();
    let roots: BTreeSet<_> = listing.lines().filter(|id| !grafts.contains(id)).collect();
    roots.into_iter().map(str::to_owned).collect()
}

/// `host[:port]/path`, or `None` for a remote that means nothing on another machine.
pub(crate) fn normalise(url: &str) -> Option<String> {
    let (authority, path, default_port) = match url.split_once("://") {
        Some((scheme, rest)) => {
            let port = match scheme.to_ascii_lowercase().as_str() {
                "ssh" | "git+ssh" | "ssh+git" => ":22",
                "https" => ":443",
                "http" => ":80",
                "git" => ":9418",
                _ => return None,
            };
            let (authority, path) = rest.split_once('/')?;
            (authority, path, port)
        }
        None => {
            let (authority, path) = url.split_once(':')?;
            let is_local = authority.len() < 2 || authority.contains(['/', '\\']);
            if is_local || path.starts_with(':') {
                return None;
            }
            (authority, path, ":22")
        }
    };
    let host = authority.rsplit('@').next()?;
    let host = host.strip_suffix(default_port).unwrap_or(host).to_lowercase();
    // A password with an unescaped `/` or `:` spills into the path, up to its `@`.
    if let Some((_, rest)) = path.rsplit_once('@').filter(|_| !authority.contains('@')) {
        return normalise(&format!("https://{}", rest.replacen(':', "/", 1)));
    }
    let path = path.split(['?', '#']).next()?.trim_matches('/');
    let path = path.strip_suffix(".git").unwrap_or(path).trim_end_matches('/');
    (!host.is_empty() && !path.is_empty()).then(|| format!("{host}/{path}"))
}

#[cfg(test)]
mod tests {
    use super::normalise;

    #[test]
    fn every_spelling_of_a_remote_is_one() {
        for url in [
            "git@example.com:team/api.git",
            "example.com:/team/api",
            "ssh://git@Example.COM:22/team/api.git/",
            "https://user:p@ss@example.com:443/team/api",
            "https://user:pa/ss@example.com/team/api",
            "https://example.com/team/api.git?token=secret",
            "git://example.com:9418/team/api",
        ] {
            assert_eq!(normalise(url).as_deref(), Some("example.com/team/api"), "{url}");
        }
        assert_eq!(normalise("ssh://example.com:2222/api").unwrap(), "example.com:2222/api");
    }

    #[test]
    fn local_remotes_are_left_out() {
        for url in ["/srv/api.git", "../api", "./a:b", "file:///srv/api", "C:\\api", "ext::sh", ""]
        {
            assert_eq!(normalise(url), None, "{url}");
        }
    }
}
