//! The branch, the commit and the uncommitted files, from one run of `git status` in each repository of the tree.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::{Arc, OnceLock};
use std::thread;

use itertools::Itertools;

use super::{DEADLINE, Failure, Git};
use crate::files::{file_stamp, is_behind_link, read_small, short_hash};
use crate::{Checkout, Standing};

const NESTED_AT_ONCE: usize = 4;

/// One result of `git status`, cached so that several checks can share it.
pub(crate) type SharedStatus = OnceLock<Result<Arc<Status>, Failure>>;

#[derive(Clone, Debug, Default)]
pub(crate) struct Status {
    pub branch: Option<String>,
    pub commit: Option<String>,
    /// The uncommitted files. A submodule or a nested repository counts as one file.
    pub changed: BTreeMap<String, Standing>,
    /// Those of `changed` that may be as committed after all: only a filter, which Baton does not run, could tell.
    pub doubtful: BTreeSet<String>,
    /// For each file with staged changes, a hash of what the index holds.
    pub staged: HashMap<String, String>,
    /// Each submodule that is checked out and each untracked repository, with its status if git gave it.
    pub nested: BTreeMap<String, Option<Arc<Status>>>,
    /// A hash that reveals possible changes which `git status` does not report: a file marked `assume-unchanged` or
    /// `skip-worktree`, the sparse checkout, or which submodules are checked out.
    pub unwatched: Option<String>,
    /// Git's own answer, with the modes, object ids and exact paths that a snapshot needs.
    pub output: Vec<u8>,
}

impl Status {
    /// The nested repositories in which there may be changes that are not known of.
    pub fn unread_repositories(&self) -> impl Iterator<Item = &String> {
        let is_read = |status: &Status| {
            status.doubtful.is_empty() && status.unread_repositories().count() == 0
        };
        let unread =
            self.nested.iter().filter(|(_, status)| !status.as_deref().is_some_and(is_read));
        unread.map(|(path, _)| path).collect_vec().into_iter()
    }
}

impl Git<'_> {
    pub fn status(&self) -> Result<Arc<Status>, Failure> {
        let run = || self.run_status().map(Arc::new);
        self.status.map_or_else(run, |shared| shared.get_or_init(run).clone())
    }

    fn run_status(&self) -> Result<Status, Failure> {
        let filter_keys = self.filter_keys()?;
        let mut command = self.command();
        command
            .env("BLANK", "")
            // Unlike `-c`, this option takes a key with `=` in it.
            .args(filter_keys.iter().map(|key| format!("--config-env={key}=BLANK")))
            .args(["status", "--porcelain=v2", "--branch", "-z", "--untracked-files=all"])
            // Git would look inside a submodule with that repository's filters switched on.
            .args(["--ignore-submodules=dirty", "--no-renames", "--no-ahead-behind"]);
        let (output, blind_spots) = thread::scope(|threads| {
            let blind_spots = threads.spawn(|| self.blind_spots());
            (
                self.bytes(&mut command, String::new()),
                blind_spots.join().unwrap_or(Err(Failure::Refused)),
            )
        });
        let (output, blind_spots) = (output?, blind_spots?);
        let text = String::from_utf8_lossy(&output).into_owned();
        let Report { mut status, modified, repositories } = Report::parse(&text);
        status.output = output;
        status.branch = status.branch.or_else(|| self.repository.branch());

        for (path, is_modified) in self.recheck_filtered(&modified, &filter_keys)? {
            match is_modified {
                Some(true) => {}
                Some(false) => drop(status.changed.remove(path)),
                None => drop(status.doubtful.insert(path.to_owned())),
            }
        }
        self.look_inside(
            blind_spots.submodules.iter().map(String::as_str).chain(repositories),
            &mut status,
        );

        let files = blind_spots.unwatched.iter().map(|path| file_stamp(&self.root.join(path)));
        let absent = blind_spots.submodules.iter().filter(|it| !status.nested.contains_key(*it));
        let within = status.nested.values().flatten().filter_map(|it| it.unwatched.clone());
        let parts =
            files.chain(absent.cloned()).chain(within).chain(read_small(&self.sparse_patterns()));
        let parts = parts.collect_vec();
        status.unwatched = (!parts.is_empty()).then(|| short_hash(parts.join("\0").as_bytes()));
        Ok(status)
    }

    /// Adds the status of the repositories at these paths, each of which counts as changed if it has uncommitted files.
    fn look_inside<'a>(&self, paths: impl Iterator<Item = &'a str>, status: &mut Status) {
        let open = |path: &'a str| {
            let root = self.root.join(path);
            let is_inside = !root.is_symlink() && !is_behind_link(self.root, path);
            Some((path, Checkout::at(&root).filter(|_| is_inside)?.until(Some(self.deadline))))
        };
        for batch in paths.unique().filter_map(open).collect_vec().chunks(NESTED_AT_ONCE) {
            thread::scope(|threads| {
                let asked = batch.iter().map(|(path, checkout)| {
                    (*path, threads.spawn(|| checkout.git(DEADLINE)?.status()))
                });
                for (path, answer) in asked.collect_vec() {
                    let inner = answer.join().ok().and_then(Result::ok);
                    if inner.as_ref().is_some_and(|it| it.changed.len() > it.doubtful.len()) {
                        status.changed.entry(path.to_owned()).or_insert(Standing::Changed);
                    }
                    status.nested.insert(path.to_owned(), inner);
                }
            });
        }
    }
}

/// The output of `git status --porcelain=v2`.
#[derive(Default)]
struct Report<'a> {
    status: Status,
    /// The files whose only change is an unstaged one to their content, with the ids of their blobs in the index.
    modified: HashMap<&'a str, &'a str>,
    /// Untracked repositories, which git lists as folders.
    repositories: Vec<&'a str>,
}

impl<'a> Report<'a> {
    fn parse(output: &'a str) -> Self {
        let mut report = Self::default();
        for (kind, rest) in output.split('\0').filter_map(|record| record.split_once(' ')) {
            match (kind, rest.split_once(' ')) {
                ("1", _) => report.add_tracked(&rest.splitn(8, ' ').collect_vec()),
                ("u", _) => report.add_tracked(&rest.splitn(10, ' ').collect_vec()),
                ("?", _) => {
                    report.repositories.extend(rest.strip_suffix('/'));
                    let path = rest.trim_end_matches('/').to_owned();
                    report.status.changed.entry(path).or_insert(Standing::Untracked);
                }
                (_, Some((_, "(initial)" | "(detached)"))) => {}
                (_, Some(("branch.oid", id))) => report.status.commit = Some(id.to_owned()),
                (_, Some(("branch.head", name))) => report.status.branch = Some(name.to_owned()),
                _ => {}
            }
        }
        report
    }

    fn add_tracked(&mut self, fields: &[&'a str]) {
        let (path, staged) = match *fields {
            [change, submodule, head_mode, index_mode, file_mode, _, index_id, path] => {
                if (change, submodule) == (".M", "N...") && index_mode == file_mode {
                    self.modified.insert(path, index_id);
                }
                // Git calls a file that was added with `--intent-to-add` unstaged, though the index has gained it.
                let is_staged = !change.starts_with('.') || head_mode == "000000";
                (path, is_staged.then(|| [index_mode, index_id].concat()))
            }
            [.., base, ours, theirs, path] => (path, Some([base, ours, theirs].concat())),
            _ => return,
        };
        self.status.changed.insert(path.to_owned(), Standing::Changed);
        self.status.staged.extend(staged.map(|it| (path.to_owned(), short_hash(it.as_bytes()))));
    }
}
