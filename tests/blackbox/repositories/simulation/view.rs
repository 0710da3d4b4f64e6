//! A checkout at one moment: every file on disk, in the index and in the last commit. `git status` is not used.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use super::objects::{Node, Objects, Tree};
use crate::prelude::*;

pub struct View {
    pub head: Option<String>,
    /// The branch that is checked out or being rebased.
    pub branch: Option<String>,
    /// The operations that git has begun and not finished.
    pub unfinished: Vec<&'static str>,
    pub disk: Tree,
    /// A file in conflict has several versions.
    pub index: BTreeMap<Vec<u8>, Vec<Node>>,
    pub committed: Tree,
}

impl View {
    pub fn of(repo: &Folder) -> Self {
        let ask = |words: &str| {
            let output = repo.git(words).output();
            output
                .status
                .success()
                .then(|| String::from_utf8(output.stdout).unwrap().trim().to_owned())
        };
        let git_folder = match fs::read_to_string(repo.path.join(".git")) {
            Ok(pointer) => PathBuf::from(pointer.trim().trim_start_matches("gitdir: ")),
            Err(_) => repo.path.join(".git"),
        };
        let rebased = fs::read_to_string(git_folder.join("rebase-merge/head-name")).ok();
        let branch = ask("symbolic-ref HEAD").or(rebased);
        let has_ref = |name: &str| match git_folder.join("reftable").exists() {
            true => ask(&format!("rev-parse --verify {name}")).is_some(),
            false => git_folder.join(name).exists(),
        };
        let markers = [
            ("MERGE_HEAD", "merge"),
            ("CHERRY_PICK_HEAD", "cherry-pick"),
            ("REVERT_HEAD", "revert"),
        ];
        let unfinished =
            markers.into_iter().filter(|(marker, _)| has_ref(marker)).map(|(_, name)| name);

        let (head, objects) = (ask("rev-parse --verify HEAD"), Objects::stored_in(repo));
        let mut index = BTreeMap::<_, Vec<_>>::new();
        for entry in repo.git("ls-files -z --stage").output().stdout.split(|byte| *byte == 0) {
            if let Some(tab) = entry.iter().position(|byte| *byte == b'\t') {
                let id = str::from_utf8(&entry[7..tab - 2]).unwrap();
                index
                    .entry(entry[tab + 1..].to_vec())
                    .or_default()
                    .push(objects.node(&entry[..6], id));
            }
        }
        let mut disk = Tree::new();
        walk(repo, Path::new(""), &mut disk);
        Self {
            branch: branch
                .and_then(|name| Some(name.trim().strip_prefix("refs/heads/")?.to_owned())),
            unfinished: unfinished
                .chain(git_folder.join("rebase-merge").exists().then_some("rebase"))
                .collect(),
            committed: objects.tree(head.as_ref()),
            head,
            disk,
            index,
        }
    }

    /// What is at `path`, unless that is a plain folder, which git does not keep.
    pub fn file(&self, path: &[u8]) -> Option<&Node> {
        self.disk.get(path).filter(|node| **node != Node::Folder)
    }

    pub fn staged(&self, path: &[u8]) -> &[Node] {
        self.index.get(path).map_or(&[], Vec::as_slice)
    }

    pub fn has_staged_changes(&self, path: &[u8]) -> bool {
        self.staged(path) != self.committed.get(path).cloned().as_slice()
    }

    pub fn is_ignored(&self, path: &[u8]) -> bool {
        path.ends_with(b".log")
            && self.file(b".gitignore").is_some()
            && !self.index.contains_key(path)
    }

    pub fn is_uncommitted(&self, path: &[u8]) -> bool {
        let committed = self.committed.get(path);
        let is_empty_submodule = matches!(
            (self.disk.get(path), committed),
            (Some(Node::Folder), Some(Node::Repository { .. }))
        );
        self.has_staged_changes(path)
            || self.file(path) != committed && !self.is_ignored(path) && !is_empty_submodule
    }

    pub fn paths(&self) -> BTreeSet<&Vec<u8>> {
        self.disk.keys().chain(self.index.keys()).chain(self.committed.keys()).collect()
    }

    pub fn uncommitted(&self) -> BTreeSet<&Vec<u8>> {
        self.paths().into_iter().filter(|path| self.is_uncommitted(path)).collect()
    }
}

fn walk(repo: &Folder, folder: &Path, disk: &mut Tree) {
    for entry in fs::read_dir(repo.path.join(folder)).unwrap().map(Result::unwrap) {
        let (path, about) = (folder.join(entry.file_name()), entry.metadata().unwrap());
        let node = if entry.file_name() == ".git" {
            continue;
        } else if about.is_symlink() {
            Node::Link(fs::read_link(entry.path()).unwrap().as_os_str().as_bytes().to_vec())
        } else if about.is_file() {
            Node::File {
                bytes: fs::read(entry.path()).unwrap(),
                is_executable: about.permissions().mode() & 0o100 != 0,
            }
        } else if entry.path().join(".git").exists() {
            let inner = View::of(&repo.folder(&path));
            let change = |path: &Vec<u8>| {
                (path.clone(), inner.file(path).cloned(), inner.staged(path).to_vec())
            };
            Node::Repository {
                changes: inner.uncommitted().into_iter().map(change).collect(),
                head: inner.head.clone(),
            }
        } else {
            walk(repo, &path, disk);
            Node::Folder
        };
        disk.insert(path.as_os_str().as_bytes().to_vec(), node);
    }
}
