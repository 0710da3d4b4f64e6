//! A repository's commits and files, parsed from a dump of its raw objects.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use crate::prelude::*;

/// Paths are bytes, since not every name is Unicode.
pub type Tree = BTreeMap<Vec<u8>, Node>;

#[derive(Clone, Debug, PartialEq)]
pub enum Node {
    File {
        bytes: Vec<u8>,
        is_executable: bool,
    },
    Link(Vec<u8>),
    /// A submodule or nested repository: its commit, and each uncommitted file on disk and in its index.
    Repository {
        head: Option<String>,
        changes: Vec<(Vec<u8>, Option<Node>, Vec<Node>)>,
    },
    Folder,
}

impl Node {
    pub fn lines(&self) -> BTreeSet<&[u8]> {
        match self {
            Self::File { bytes, .. } => {
                bytes.split(|byte| *byte == b'\n').filter(|line| !line.is_empty()).collect()
            }
            _ => BTreeSet::new(),
        }
    }

    /// Whether they are equal apart from the executable bit.
    pub fn has_content_of(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::File { bytes, .. }, Self::File { bytes: others, .. }) => bytes == others,
            _ => self == other,
        }
    }
}

pub struct Objects {
    by_id: HashMap<String, Vec<u8>>,
    /// Full names, such as `refs/heads/main`.
    pub refs: BTreeMap<String, String>,
    pub stashes: Vec<String>,
}

impl Objects {
    /// Without the refs and stashes.
    pub fn stored_in(repo: &Folder) -> Self {
        let dump = repo.git("cat-file --batch-all-objects --batch --unordered").output().stdout;
        let (mut rest, mut by_id) = (dump.as_slice(), HashMap::new());
        while let Some(end) = rest.iter().position(|byte| *byte == b'\n') {
            let header = Vec::from_iter(str::from_utf8(&rest[..end]).unwrap().split(' '));
            let (content, after) = rest[end + 1..].split_at(header[2].parse().unwrap());
            by_id.insert(header[0].to_owned(), content.to_vec());
            rest = &after[1..];
        }
        Self { by_id, refs: BTreeMap::new(), stashes: Vec::new() }
    }

    pub fn of(repo: &Folder) -> Self {
        let listing = String::from_utf8(repo.git("show-ref").output().stdout).unwrap();
        let refs = listing.lines().filter_map(|line| line.split_once(' '));
        let refs = BTreeMap::from_iter(refs.map(|(id, name)| (name.to_owned(), id.to_owned())));
        let stashes =
            refs.contains_key("refs/stash").then(|| repo.git("stash list --format=%H").ok());
        let stashes = stashes.unwrap_or_default().lines().map(str::to_owned).collect();
        Self { refs, stashes, ..Self::stored_in(repo) }
    }

    pub fn has(&self, id: &str) -> bool {
        self.by_id.contains_key(id)
    }

    fn field(&self, commit: &str, name: &str) -> Vec<String> {
        let text = String::from_utf8_lossy(&self.by_id[commit]);
        let header = text.lines().take_while(|line| !line.is_empty());
        header.filter_map(|line| Some(line.strip_prefix(name)?.trim().to_owned())).collect()
    }

    pub fn parents(&self, commit: &str) -> Vec<String> {
        self.field(commit, "parent ")
    }

    pub fn subject(&self, commit: &str) -> String {
        let text = String::from_utf8_lossy(&self.by_id[commit]);
        text.lines().skip_while(|line| !line.is_empty()).nth(1).unwrap_or_default().to_owned()
    }

    /// These commits and their ancestors.
    pub fn history<'a>(&self, tips: impl IntoIterator<Item = &'a String>) -> BTreeSet<String> {
        let (mut found, mut waiting) = (BTreeSet::new(), Vec::from_iter(tips.into_iter().cloned()));
        while let Some(commit) = waiting.pop() {
            if self.has(&commit) && found.insert(commit.clone()) {
                waiting.extend(self.parents(&commit));
            }
        }
        found
    }

    /// The files of a commit, or none if there is no commit.
    pub fn tree(&self, commit: Option<&String>) -> Tree {
        let mut files = Tree::new();
        commit
            .into_iter()
            .for_each(|id| self.add_files(&self.field(id, "tree ")[0], b"", &mut files));
        files
    }

    fn add_files(&self, tree: &str, prefix: &[u8], files: &mut Tree) {
        let mut rest = self.by_id[tree].as_slice();
        while let Some(end) = rest.iter().position(|byte| *byte == 0) {
            let (mode, name) =
                rest[..end].split_at(rest.iter().position(|byte| *byte == b' ').unwrap());
            let (id, after) = rest[end + 1..].split_at(tree.len() / 2);
            let id = String::from_iter(id.iter().map(|byte| format!("{byte:02x}")));
            let path = [prefix, &name[1..]].concat();
            match mode {
                b"40000" => self.add_files(&id, &[&path[..], b"/"].concat(), files),
                _ => drop(files.insert(path, self.node(mode, &id))),
            }
            rest = after;
        }
    }

    pub fn node(&self, mode: &[u8], id: &str) -> Node {
        // The empty blob of `git add -N` need not be stored.
        let bytes = self.by_id.get(id).cloned().unwrap_or_default();
        match mode {
            b"160000" => Node::Repository { head: Some(id.to_owned()), changes: Vec::new() },
            b"120000" => Node::Link(bytes),
            _ => Node::File { bytes, is_executable: mode == b"100755" },
        }
    }
}
