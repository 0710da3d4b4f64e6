//! Reading a worktree's uncommitted changes. Nothing in the repository is written, and none of its filters runs.

use std::collections::{BTreeMap, HashMap};
use std::fs::Metadata;
use std::io::ErrorKind;
use std::path::Path;
use std::time::Duration;

use itertools::Itertools;

use super::changes::{self, Listed};
use super::path::{Found, read_item};
use super::stamp::{Stamp, permissions};
use super::{
    Change, Content, ContentStore, File, LeftOut, MAX_FILE_BYTES, MAX_SNAPSHOT_BYTES, Mode,
    ObjectId, Omission, RepoPath, Snapshot, Staged, Unfinished, selection,
};
use crate::files::read_small;
use crate::git::Git;
use crate::{Checkout, GitFailure};

/// How long git may take for a snapshot. This is longer than for a brief, since a snapshot that is late is finished in
/// the background.
pub(super) const DEADLINE: Duration = Duration::from_secs(30);
const MAX_CHANGES: usize = 3000;
const MAX_NAMED: usize = 50;

/// What taking a snapshot needs to know besides the worktree.
#[derive(Clone, Copy)]
pub struct Setting<'a> {
    pub store: &'a dyn ContentStore,
    /// Snapshots whose uncommitted ignore rules still count: the worktree's last one, and one about to be restored.
    pub earlier: &'a [&'a Snapshot],
    /// Baton's data folder, which is left out if it lies in the worktree.
    pub data_folder: Option<&'a Path>,
}

pub struct Capture {
    pub snapshot: Snapshot,
    /// The file contents that are not stored yet.
    pub new_contents: HashMap<Content, Vec<u8>>,
}

/// The file hashes from a worktree's last snapshot, so that the next snapshot reads only what has changed.
#[derive(Default)]
pub struct HashCache {
    files: HashMap<RepoPath, (Stamp, Content)>,
    objects: HashMap<ObjectId, Content>,
}

impl Checkout {
    pub fn capture(
        &self,
        setting: &Setting<'_>,
        cache: &mut HashCache,
    ) -> Result<Capture, GitFailure> {
        let git = self.git(DEADLINE)?;
        let status = git.status()?;
        let mut listed = changes::parse_status(&status.output);
        // Without its filter, git lists an unchanged file of Git LFS as changed. `status.changed` is corrected for that.
        listed.retain(|path, _| status.changed.contains_key(&path.to_string()));
        let mut left_out = selection::leave_out(self, &mut listed, setting);

        let mut reader = Reader {
            store: setting.store,
            known: std::mem::take(cache),
            cache,
            new_contents: HashMap::new(),
            room: MAX_SNAPSHOT_BYTES,
        };
        let chosen = reader.choose(&git, &self.root, listed, &mut left_out)?;
        let staged = chosen.iter().filter_map(|it| Some(&it.listed.staged_entry()?.id));
        reader.read_staged(&git, staged.collect())?;
        let mut changes = Vec::new();
        for candidate in chosen {
            match reader.change(&candidate) {
                Ok(change) => changes.push(change),
                Err(reason) => left_out.push(LeftOut { path: candidate.path, reason }),
            }
        }
        changes.sort_by(|a, b| a.path.cmp(&b.path));

        let edited = status.nested.keys().filter(|path| status.changed.contains_key(*path));
        for path in edited.chain(status.unread_repositories()) {
            left_out.push(LeftOut {
                path: RepoPath::new(path.as_bytes()),
                reason: Omission::Repository,
            });
        }
        left_out.sort_by(|a, b| (a.reason, &a.path).cmp(&(b.reason, &b.path)));
        left_out.dedup();
        let unnamed = left_out.split_off(left_out.len().min(MAX_NAMED)).len();
        let snapshot = Snapshot {
            commit: status.commit.as_ref().and_then(|id| ObjectId::parse(id.as_bytes())),
            branch: status.branch.clone(),
            unfinished: self.unfinished_operation(),
            changes,
            left_out,
            unnamed,
        };
        Ok(Capture { snapshot, new_contents: reader.new_contents })
    }

    pub(super) fn unfinished_operation(&self) -> Option<Unfinished> {
        let repository = self.repository.as_ref()?;
        let operation = repository.unfinished()?.to_owned();
        let markers = [
            "rebase-merge/onto",
            "rebase-apply/onto",
            "MERGE_HEAD",
            "CHERRY_PICK_HEAD",
            "REVERT_HEAD",
        ];
        let text = markers.iter().find_map(|marker| read_small(&repository.own.join(marker)));
        let commit = text.and_then(|text| ObjectId::parse(text.lines().next()?.as_bytes()));
        Some(Unfinished { operation, commit })
    }
}

/// A changed path that is to be read.
struct Candidate {
    path: RepoPath,
    listed: Listed,
    found: Found,
}

impl Candidate {
    fn new(root: &Path, path: RepoPath, listed: Listed) -> Result<Self, LeftOut> {
        let reason = match path.find_in(root) {
            Err(_) => Omission::Unreadable,
            Ok(Found::Item(inner, it)) if it.is_dir() && inner.join(".git").exists() => {
                Omission::Repository
            }
            // Only the index lost this file, and git does not list it as untracked.
            Ok(Found::Item(_, it)) if !it.is_dir() && !listed.has_file() => Omission::Ignored,
            Ok(Found::Item(_, it)) if it.is_dir() => {
                return Ok(Self { path, listed, found: Found::Nothing });
            }
            Ok(found) => return Ok(Self { path, listed, found }),
        };
        Err(LeftOut { path, reason })
    }

    fn file_size(&self) -> Option<u64> {
        match &self.found {
            Found::Item(_, metadata) => Some(metadata.len()),
            _ => None,
        }
    }
}

struct Reader<'a> {
    store: &'a dyn ContentStore,
    known: HashCache,
    /// The cache of file hashes. It is filled afresh, so that it holds only the files that are changed now.
    cache: &'a mut HashCache,
    new_contents: HashMap<Content, Vec<u8>>,
    room: u64,
}

impl Reader<'_> {
    /// Chooses as many changed files as fit in a snapshot: edits to tracked files first, then untracked files, then
    /// deletions, and of each the smallest.
    fn choose(
        &mut self,
        git: &Git,
        root: &Path,
        listed: BTreeMap<RepoPath, Listed>,
        left_out: &mut Vec<LeftOut>,
    ) -> Result<Vec<Candidate>, GitFailure> {
        let candidates = listed.into_iter().map(|(path, item)| Candidate::new(root, path, item));
        let (mut candidates, unusable): (Vec<_>, Vec<_>) = candidates.partition_result();
        left_out.extend(unusable);
        // An untracked file may have gone since git listed it.
        candidates.retain(|it| !it.listed.is_new() || it.file_size().is_some());
        candidates.sort_by_key(|it| (it.file_size().is_none(), it.listed.is_new(), it.file_size()));

        let staged = candidates.iter().filter_map(|it| Some(&it.listed.staged_entry()?.id));
        let unknown = staged.filter(|id| !self.known.objects.contains_key(*id));
        let mut sizes = changes::object_sizes(git, unknown)?;
        sizes.extend(self.known.objects.iter().map(|(id, content)| (id.clone(), content.size)));

        let mut chosen = Vec::new();
        for candidate in candidates {
            let staged = candidate.listed.staged_entry().and_then(|entry| sizes.get(&entry.id));
            let parts = [candidate.file_size().unwrap_or(0), staged.copied().unwrap_or(0)];
            let size = parts.iter().sum::<u64>();
            let reason = if parts.iter().any(|part| *part > MAX_FILE_BYTES) {
                Omission::TooLarge
            } else if size > self.room || chosen.len() == MAX_CHANGES {
                Omission::NoRoom
            } else {
                self.room -= size;
                chosen.push(candidate);
                continue;
            };
            left_out.push(LeftOut { path: candidate.path, reason });
        }
        Ok(chosen)
    }

    fn read_staged(&mut self, git: &Git, mut ids: Vec<&ObjectId>) -> Result<(), GitFailure> {
        ids.retain(|&id| {
            let stored = self.known.objects.get(id).filter(|content| self.store.has(**content));
            self.cache.objects.extend(stored.map(|content| (id.clone(), *content)));
            stored.is_none()
        });
        for (id, bytes) in changes::read_objects(git, ids)? {
            let content = self.keep(bytes);
            self.cache.objects.insert(id, content);
        }
        Ok(())
    }

    fn change(&mut self, candidate: &Candidate) -> Result<Change, Omission> {
        let Candidate { path, listed, found } = candidate;
        let staged = match listed.staged_entry() {
            _ if listed.is_intent => Staged::Intent,
            Some(entry) => {
                let content = *self.cache.objects.get(&entry.id).ok_or(Omission::Unreadable)?;
                Staged::Changed { entry: entry.clone(), content }
            }
            None if listed.index == listed.base => Staged::Nothing,
            None => Staged::Removed,
        };
        let file = match found {
            Found::Item(native, metadata) => {
                let permissions = permissions(metadata);
                let mode = match (listed.mode, permissions) {
                    _ if metadata.is_symlink() => Mode::Link,
                    (Some(mode), _) => mode,
                    (None, Some(bits)) if bits & 0o100 != 0 => Mode::Executable,
                    (None, _) => Mode::Regular,
                };
                Some(File { mode, permissions, content: self.read_file(path, native, metadata)? })
            }
            _ => None,
        };
        Ok(Change { path: path.clone(), base: listed.base.clone(), staged, file })
    }

    fn read_file(
        &mut self,
        path: &RepoPath,
        native: &Path,
        metadata: &Metadata,
    ) -> Result<Content, Omission> {
        let stamp = Stamp::if_settled(metadata);
        let content = match self.known.files.get(path) {
            Some((then, content)) if Some(then) == stamp.as_ref() && self.store.has(*content) => {
                *content
            }
            _ => self.keep(read_item(native, metadata).map_err(|error| match error.kind() {
                ErrorKind::FileTooLarge => Omission::TooLarge,
                _ => Omission::Unreadable,
            })?),
        };
        self.cache.files.extend(stamp.map(|stamp| (path.clone(), (stamp, content))));
        Ok(content)
    }

    fn keep(&mut self, bytes: Vec<u8>) -> Content {
        let content = Content::of(&bytes);
        if !self.store.has(content) {
            self.new_contents.insert(content, bytes);
        }
        content
    }
}
