//! What git says of the changed paths, read as bytes so that no name or content is altered.

use std::collections::{BTreeMap, HashMap};

use itertools::Itertools;

use super::{Entry, MAX_FILE_BYTES, Mode, ObjectId, RepoPath};
use crate::git::{Failure, Git};

/// One changed path, as `git status --porcelain=v2` lists it.
#[derive(Clone, Debug, Default)]
pub(super) struct Listed {
    pub base: Option<Entry>,
    pub index: Option<Entry>,
    pub is_intent: bool,
    /// Whether the file is as the index has it.
    pub is_as_staged: bool,
    /// The mode of the tracked file in the worktree. `None` if that is deleted, or not tracked.
    pub mode: Option<Mode>,
    pub is_untracked: bool,
}

impl Listed {
    pub fn has_file(&self) -> bool {
        self.mode.is_some() || self.is_untracked
    }

    pub fn is_new(&self) -> bool {
        self.is_untracked && self.base.is_none()
    }

    pub fn staged_entry(&self) -> Option<&Entry> {
        self.index.as_ref().filter(|_| self.index != self.base)
    }

    pub fn is_submodule(&self) -> bool {
        let entries = self.base.iter().chain(&self.index).map(|entry| entry.mode);
        entries.chain(self.mode).any(|mode| mode == Mode::Submodule)
    }
}

pub(super) fn parse_status(output: &[u8]) -> BTreeMap<RepoPath, Listed> {
    let mut listed = BTreeMap::<RepoPath, Listed>::new();
    for record in output.split(|byte| *byte == 0) {
        let count = match record.first() {
            Some(b'1') => 9,
            Some(b'u') => 11,
            Some(b'?') => 2,
            _ => continue,
        };
        let fields = record.splitn(count, |byte| *byte == b' ').collect_vec();
        let Some((path, fields)) = fields.split_last() else { continue };
        // A file that was removed from the index alone is listed twice.
        let item = listed.entry(RepoPath::new(path)).or_default();
        match *fields {
            [_, states, _, base_mode, index_mode, mode, base_id, index_id] => {
                (item.base, item.index) = (entry(base_mode, base_id), entry(index_mode, index_id));
                (item.mode, item.is_intent) = (Mode::parse(mode), states.ends_with(b"A"));
                item.is_as_staged = states.ends_with(b".");
            }
            // Git lists three versions of a conflicted file, and the second is that of the checked-out commit.
            [_, _, _, _, base_mode, _, mode, _, base_id, _] => {
                item.base = entry(base_mode, base_id);
                (item.index, item.mode) = (item.base.clone(), Mode::parse(mode));
            }
            _ => item.is_untracked = true,
        }
    }
    listed
}

pub(super) fn entry(mode: &[u8], id: &[u8]) -> Option<Entry> {
    Some(Entry { mode: Mode::parse(mode)?, id: ObjectId::parse(id)? })
}

/// The sizes of those of these objects that the repository has.
pub(super) fn object_sizes<'a>(
    git: &Git,
    ids: impl IntoIterator<Item = &'a ObjectId>,
) -> Result<HashMap<ObjectId, u64>, Failure> {
    let input: String = ids.into_iter().map(|id| format!("{id}\n")).collect();
    if input.is_empty() {
        return Ok(HashMap::new());
    }
    let output =
        git.run_with_input(["cat-file", "--batch-check=%(objectname) %(objectsize)"], input)?;
    let size = |line: &str| {
        let (id, size) = line.split_once(' ')?;
        Some((ObjectId::parse(id.as_bytes())?, size.parse().ok()?))
    };
    Ok(String::from_utf8_lossy(&output).lines().filter_map(size).collect())
}

/// The bytes of those of these blobs that the repository has, and that are within the limit for one file.
pub(super) fn read_objects<'a>(
    git: &Git,
    ids: impl IntoIterator<Item = &'a ObjectId>,
) -> Result<HashMap<ObjectId, Vec<u8>>, Failure> {
    let blobs = git.blobs(ids.into_iter().map(ObjectId::as_str), MAX_FILE_BYTES as usize)?;
    Ok(blobs.into_iter().filter_map(|(id, bytes)| Some((id.try_into().ok()?, bytes))).collect())
}
