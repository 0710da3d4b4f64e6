//! Works out what each path should hold after a restore: the snapshot's version, merged with whatever was committed
//! there since.

use std::path::Path;

use super::git::Git;
use super::{Result, Source, Version};
use crate::snapshot::{Change, Entry, Mode, RepoPath, Staged};

/// The state that one path is to be in.
pub(super) struct Target {
    pub file: Option<Version>,
    pub index: Option<Entry>,
    /// The bytes of the version to stage, if they come from the snapshot and so may not be in the repository.
    pub staged_bytes: Option<Vec<u8>>,
    pub is_intent: bool,
}

impl Target {
    /// The state of `path` exactly as committed, with no uncommitted change.
    pub fn committed(git: &Git, path: &RepoPath, committed: Option<&Entry>) -> Result<Self> {
        let file = committed.map(|entry| checked_out(git, path, entry)).transpose()?;
        Ok(Self { file, index: committed.cloned(), staged_bytes: None, is_intent: false })
    }
}

pub(super) enum Merged<T> {
    Clean(T),
    /// The commit already has the change.
    Committed,
    Conflict,
}

/// Applies `change` to what the commit that is checked out has at its path.
pub(super) fn target(
    git: &Git,
    source: &Source<'_>,
    change: &Change,
    committed: Option<&Entry>,
) -> Result<Merged<Target>> {
    let (path, base) = (&change.path, change.base.as_ref());
    let mut file = source.read_file(change)?;
    let (mut index, mut staged_bytes) = match &change.staged {
        Staged::Nothing => (base.cloned(), None),
        Staged::Removed | Staged::Intent => (None, None),
        Staged::Changed { entry, content } => {
            (Some(entry.clone()), Some(source.read(path, *content)?))
        }
    };
    if committed != base {
        let as_entry = |it: &Version| -> Result<Entry> {
            Ok(Entry { mode: it.mode, id: git.store_cleaned(path, it.mode, &it.bytes)? })
        };
        let saved = file.as_ref().map(as_entry).transpose()?;
        let Merged::Clean(merged) = merge(git, base, committed, saved.as_ref())? else {
            return Ok(Merged::Conflict);
        };
        if merged.as_ref() == committed {
            return Ok(Merged::Committed);
        }
        if merged != saved {
            let kept = file.filter(|saved| Some(saved.mode) == merged.as_ref().map(|it| it.mode));
            let permissions = kept.and_then(|saved| saved.permissions);
            let version = merged.map(|entry| checked_out(git, path, &entry)).transpose()?;
            file = version.map(|version| Version { permissions, ..version });
        }

        if let Some(bytes) = &staged_bytes {
            git.store(bytes)?;
        }
        let Merged::Clean(merged) = merge(git, base, committed, index.as_ref())? else {
            return Ok(Merged::Conflict);
        };
        let staged = merged.as_ref().filter(|entry| Some(*entry) != committed);
        staged_bytes = staged.map(|entry| git.blob(&entry.id)).transpose()?;
        index = merged;
    }
    let is_intent = change.staged == Staged::Intent && index.is_none() && file.is_some();
    Ok(Merged::Clean(Target { file, index, staged_bytes, is_intent }))
}

fn checked_out(git: &Git, path: &RepoPath, entry: &Entry) -> Result<Version> {
    Ok(Version { mode: entry.mode, permissions: None, bytes: git.checked_out(path, entry)? })
}

fn merge(
    git: &Git,
    base: Option<&Entry>,
    ours: Option<&Entry>,
    theirs: Option<&Entry>,
) -> Result<Merged<Option<Entry>>> {
    if let Some(side) = changed_side(base, ours, theirs) {
        return Ok(Merged::Clean(side.cloned()));
    }
    let (Some(base), Some(ours), Some(theirs)) = (base, ours, theirs) else {
        return Ok(Merged::Conflict);
    };
    let mode = changed_side(base.mode, ours.mode, theirs.mode);
    let Some(mode) = mode.filter(|_| [base, ours, theirs].iter().all(|it| it.mode.is_file()))
    else {
        return Ok(Merged::Conflict);
    };
    match changed_side(&base.id, &ours.id, &theirs.id) {
        Some(id) => Ok(Merged::Clean(Some(Entry { mode, id: id.clone() }))),
        None => merge_lines(git, mode, [ours, base, theirs]),
    }
}

/// The outcome of a merge in which both versions agree, or only one differs from their common base.
fn changed_side<T: PartialEq>(base: T, ours: T, theirs: T) -> Option<T> {
    if ours == base { Some(theirs) } else { (theirs == base || theirs == ours).then_some(ours) }
}

fn merge_lines(
    git: &Git,
    mode: Mode,
    [ours, base, theirs]: [&Entry; 3],
) -> Result<Merged<Option<Entry>>> {
    let (base, mut theirs) = (git.blob(&base.id)?, git.blob(&theirs.id)?);
    // The snapshot may come from a clone that converts line endings where this one does not.
    if !base.contains(&b'\r') && has_only_crlf(&theirs) {
        theirs.retain(|byte| *byte != b'\r');
    }
    let ours = git.scratch_file("ours", &git.blob(&ours.id)?)?;
    let (base, theirs) = (git.scratch_file("base", &base)?, git.scratch_file("theirs", &theirs)?);
    let args = [Path::new("merge-file"), Path::new("--stdout"), &ours, &base, &theirs];
    // The command also fails for binary files, which cannot be merged.
    let output = git.attempt(&args, b"")?;
    if !output.status.success() {
        return Ok(Merged::Conflict);
    }
    Ok(Merged::Clean(Some(Entry { mode, id: git.store(&output.stdout)? })))
}

fn has_only_crlf(text: &[u8]) -> bool {
    let count = |wanted: &[u8]| text.windows(wanted.len()).filter(|it| *it == wanted).count();
    let pairs = count(b"\r\n");
    pairs == count(b"\r") && pairs == count(b"\n") && !text.contains(&0)
}
