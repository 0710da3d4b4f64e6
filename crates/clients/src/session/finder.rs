//! Finds conversations among a client's session files, opening each file only once.

use std::collections::HashMap;
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use baton_api::clients::ClientId;
use jiff::Timestamp;
use parking_lot::Mutex;

use super::{Reader, SessionFile, Stamp};

/// The most files in the cache. Past this, most of them have probably been deleted, so the cache is cleared.
const MOST_REMEMBERED: usize = 50_000;
/// The deepest nesting of subagents that is traced back to a conversation.
const MOST_GENERATIONS: usize = 8;

/// Finds session files, and caches which conversation and working folder each belongs to.
#[derive(Default)]
pub struct Finder {
    seen: Mutex<HashMap<OsString, Seen>>,
}

struct Seen {
    bytes: u64,
    header: Option<Arc<Header>>,
}

pub(crate) enum Wanted<'a> {
    Project { roots: &'a [PathBuf], parents: &'a [PathBuf], since: Timestamp },
    Conversation { id: &'a str, hint: Option<&'a Path> },
}

/// The identifying details of a session file, read from its start.
pub(crate) struct Header {
    pub id: String,
    /// For a subagent's file, the id of the conversation or subagent that started it (empty if the file does not say).
    pub parent: Option<String>,
    /// The folders in which the conversation is known to have worked.
    pub folders: Vec<PathBuf>,
    /// True if these details also depend on the end of the file, and so must be read again when the file grows.
    pub is_provisional: bool,
}

impl Header {
    /// Adds the canonical form of each folder, since a client may have recorded a path that goes through a symlink.
    fn with_real_folders(mut self) -> Self {
        let real = self.folders.iter().filter_map(|folder| dunce::canonicalize(folder).ok());
        let other: Vec<_> = real.filter(|real| !self.folders.contains(real)).collect();
        self.folders.extend(other);
        self
    }
}

type ReadHeader = fn(&Path, &Wanted) -> Option<Header>;

impl Finder {
    /// The conversations that may have worked inside any of `roots` and have changed since `since`, latest first.
    ///
    /// `sessions` is the client's session folder.
    ///
    /// It also finds conversations that ran directly in one of the folders `parents`, since they may have edited files
    /// below it.
    pub fn in_project(
        &self,
        client: ClientId,
        sessions: &Path,
        roots: &[PathBuf],
        parents: &[PathBuf],
        since: Timestamp,
    ) -> Vec<SessionFile> {
        let resolved = roots.iter().filter_map(|root| dunce::canonicalize(root).ok());
        let mut roots: Vec<_> = roots.iter().cloned().chain(resolved).collect();
        roots.sort();
        roots.dedup();
        let mut found =
            self.find(client, sessions, &Wanted::Project { roots: &roots, parents, since });
        found.retain(|file| file.stamp.modified >= since);
        found.sort_by_key(|file| std::cmp::Reverse(file.stamp.modified));
        found
    }

    /// Finds one conversation's session file, even if it has moved.
    ///
    /// `hint` is the file's last known path, or the path that a hook reported. It is ignored unless it is inside the
    /// session folder `sessions`.
    pub fn conversation(
        &self,
        client: ClientId,
        sessions: &Path,
        id: &str,
        hint: Option<&Path>,
    ) -> Option<SessionFile> {
        let is_plain = |c: char| c.is_alphanumeric() || "-_.".contains(c);
        if !id.starts_with(char::is_alphanumeric) || !id.chars().all(is_plain) {
            return None;
        }
        let hint = hint.and_then(|hint| {
            let (hint, folder) = (fs::canonicalize(hint).ok()?, fs::canonicalize(sessions).ok()?);
            Some(sessions.join(hint.strip_prefix(folder).ok()?))
        });
        self.find(client, sessions, &Wanted::Conversation { id, hint: hint.as_deref() }).pop()
    }

    /// The files that were looked at, and whose start did not say which conversation they hold.
    pub(super) fn unrecognised(&self) -> Vec<PathBuf> {
        let seen = self.seen.lock();
        seen.iter().filter(|(_, it)| it.header.is_none()).map(|(path, _)| path.into()).collect()
    }

    fn find(&self, client: ClientId, sessions: &Path, wanted: &Wanted) -> Vec<SessionFile> {
        Reader::of(&client).map_or_else(Vec::new, |reader| (reader.find)(self, sessions, wanted))
    }

    /// The wanted conversations among `paths`, each with its subagents' files.
    pub(crate) fn among(
        &self,
        client: &ClientId,
        mut paths: Vec<PathBuf>,
        wanted: &Wanted,
        read_header: ReadHeader,
    ) -> Vec<SessionFile> {
        if let Wanted::Conversation { hint: Some(hint), .. } = wanted
            && !paths.iter().any(|path| path == hint)
        {
            paths.push(hint.to_path_buf());
        }
        let mut files: Vec<_> = paths
            .into_iter()
            .filter_map(|path| {
                let (header, stamp) = self.look_at(&path, wanted, read_header)?;
                Some((header, stamp, path))
            })
            .collect();
        // Sort by modification time, so that if the client left an old copy of a conversation, the newer file replaces
        // it.
        files.sort_by_key(|(_, stamp, _)| stamp.modified);

        let mut conversations = HashMap::new();
        let mut parents = HashMap::new();
        for (header, stamp, path) in &files {
            if let Some(parent) = &header.parent {
                parents.insert(&header.id, parent);
            }
            if wanted.takes(header) {
                let (conversation, path) = (header.id.clone(), path.clone());
                let file = SessionFile {
                    client: client.clone(),
                    conversation,
                    path,
                    stamp: *stamp,
                    subagents: Vec::new(),
                };
                conversations.insert(&header.id, file);
            }
        }
        for (header, stamp, path) in &files {
            let ancestors =
                std::iter::successors(header.parent.as_ref(), |id| parents.get(id).copied());
            let root = ancestors.take(MOST_GENERATIONS).last();
            if let Some(file) = root.and_then(|id| conversations.get_mut(id)) {
                file.stamp = file.stamp.with(*stamp);
                file.subagents.push(path.clone());
            }
        }
        conversations.into_values().collect()
    }

    /// Returns a session file's identifying details and its size and modification time, or `None` if the file is known
    /// not to be wanted.
    fn look_at(
        &self,
        path: &Path,
        wanted: &Wanted,
        read_header: ReadHeader,
    ) -> Option<(Arc<Header>, Stamp)> {
        let seen = self.seen.lock().get(path.as_os_str()).map(|it| (it.bytes, it.header.clone()));
        if let Some((_, Some(header))) = &seen
            && !header.is_provisional
        {
            let matters = header.parent.is_some() || wanted.takes(header);
            return matters.then(|| Some((header.clone(), Stamp::of(path)?)))?;
        }
        let stamp = Stamp::of(path)?;
        if let Some((_, header)) = seen.filter(|(bytes, _)| *bytes == stamp.bytes) {
            return Some((header?, stamp));
        }
        if matches!(wanted, Wanted::Project { since, .. } if stamp.modified < *since) {
            return None;
        }
        let header = read_header(path, wanted).map(Header::with_real_folders).map(Arc::new);
        let mut seen = self.seen.lock();
        if seen.len() == MOST_REMEMBERED {
            seen.clear();
        }
        seen.insert(path.into(), Seen { bytes: stamp.bytes, header: header.clone() });
        Some((header?, stamp))
    }
}

impl Wanted<'_> {
    pub fn takes(&self, header: &Header) -> bool {
        match self {
            Self::Project { .. } => {
                header.parent.is_none() && header.folders.iter().any(|folder| self.covers(folder))
            }
            Self::Conversation { id, .. } => header.id == *id,
        }
    }

    /// Whether a conversation that worked in `folder` could match this search.
    pub fn covers(&self, folder: &Path) -> bool {
        match self {
            Self::Project { roots, parents, .. } => {
                roots.iter().any(|root| folder.starts_with(root))
                    || parents.iter().any(|it| it == folder)
            }
            Self::Conversation { .. } => true,
        }
    }
}

impl Stamp {
    /// The size and modification time of the file at `path`. `None` unless it is a regular file, since opening a named
    /// pipe would block forever.
    pub(crate) fn of(path: &Path) -> Option<Self> {
        let file = fs::symlink_metadata(path).ok().filter(fs::Metadata::is_file)?;
        Some(Self { modified: file.modified().ok()?.try_into().ok()?, bytes: file.len() })
    }

    /// Combines two files' sizes and modification times into one value that changes when either file does.
    pub(crate) fn with(self, other: Self) -> Self {
        Self { modified: self.modified.max(other.modified), bytes: self.bytes + other.bytes }
    }
}

/// Lists a folder's entries, treating a folder that cannot be read as empty.
pub(crate) fn entries(folder: &Path) -> impl Iterator<Item = fs::DirEntry> + use<> {
    fs::read_dir(folder).into_iter().flatten().flatten()
}

/// The JSON and JSON Lines files in a folder, and in the folders up to `depth` levels below it.
pub(crate) fn files_under(folder: &Path, depth: usize) -> Vec<PathBuf> {
    let mut files = Vec::new();
    for entry in entries(folder) {
        let path = entry.path();
        let name = path.as_os_str().as_encoded_bytes();
        if name.ends_with(b".jsonl") || name.ends_with(b".json") {
            files.push(path);
        } else if depth > 0 && !entry.file_type().is_ok_and(|kind| kind.is_file()) {
            files.extend(files_under(&path, depth - 1));
        }
    }
    files
}

/// Whether a file is named as one of JSON Lines.
pub(crate) fn is_log(path: &Path) -> bool {
    path.as_os_str().as_encoded_bytes().ends_with(b".jsonl")
}
