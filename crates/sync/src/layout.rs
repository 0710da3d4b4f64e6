//! How files on a remote are named: `WRITER/LABEL-HASH.KIND`, using only characters that FAT and file-sync tools leave
//! unchanged.

use baton_log::WriterId;

use crate::{LARGEST_FILE, Listed, Refusal, Remote, RemoteError};

/// An artefact is uploaded in parts of this size, so that an interrupted transfer loses at most one part.
pub const PART_BYTES: u64 = 8 << 20;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum FileKind {
    /// A batch of log entries. Its label is a number, which gives the best order in which to read a writer's packs.
    Pack,
    /// The list of paired devices, and the shared keys.
    RosterFile,
    /// A part of an artefact. Its label is one of [`part_labels`].
    Part,
    /// The receipts in which devices say what they have. Release 0.1 does not recognise these files, and leaves them be.
    Receipts,
}

impl FileKind {
    fn extension(self) -> &'static str {
        match self {
            Self::Pack => "pack",
            Self::RosterFile => "roster",
            Self::Part => "part",
            Self::Receipts => "receipts",
        }
    }
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct File {
    pub kind: FileKind,
    pub listed: Listed,
    /// The name of the folder that holds the file, which is the fingerprint of the signing key that uploaded it.
    pub folder: String,
    pub label: String,
}

impl File {
    /// Parses the name of a file on a remote. Returns `None` for files that are not Baton's, such as hidden files and a
    /// file-sync tool's temporary files.
    pub fn recognise(listed: Listed) -> Option<Self> {
        let path = listed.path.to_lowercase();
        let (folder, name) = path.split_once('/').filter(|(_, name)| !name.starts_with('.'))?;
        let (stem, extension) = name.rsplit_once('.')?;
        let kinds = [FileKind::Pack, FileKind::RosterFile, FileKind::Part, FileKind::Receipts];
        Some(Self {
            kind: kinds.into_iter().find(|kind| kind.extension() == extension)?,
            folder: folder.to_owned(),
            label: stem.split('-').next()?.to_owned(),
            listed,
        })
    }

    pub fn put(
        remote: &dyn Remote,
        writer: WriterId,
        kind: FileKind,
        label: String,
        sealed: Vec<u8>,
    ) -> Result<Self, RemoteError> {
        let folder = writer.fingerprint();
        let path = format!("{folder}/{label}-{}.{}", short_hash(&sealed), kind.extension());
        Ok(Self { kind, listed: remote.put(&path, sealed)?, folder, label })
    }

    /// Downloads the file, and refuses it unless its bytes match the hash in its name. Returns `None` if it was deleted
    /// after it was listed.
    pub fn get(
        &self,
        remote: &dyn Remote,
    ) -> Result<Option<Result<Vec<u8>, Refusal>>, RemoteError> {
        if self.listed.size > LARGEST_FILE {
            return Ok(Some(Err(Refusal::TooLarge)));
        }
        // The name only has to contain the hash, because a file-sync tool adds a suffix to the name of a conflicting
        // copy.
        let is_named = |bytes: &[u8]| self.path().to_lowercase().contains(&short_hash(bytes));
        let check = |bytes: Vec<u8>| is_named(&bytes).then_some(bytes).ok_or(Refusal::Altered);
        match remote.get(self.path(), LARGEST_FILE) {
            Err(RemoteError::Denied(_)) => Ok(Some(Err(Refusal::Forbidden))),
            bytes => Ok(bytes?.map(check)),
        }
    }

    pub fn path(&self) -> &str {
        &self.listed.path
    }

    pub fn is_of(&self, writer: WriterId) -> bool {
        self.folder == writer.fingerprint()
    }

    pub fn number(&self) -> u32 {
        self.label.parse().unwrap_or(0)
    }
}

/// The label for the file name of each part of an artefact. Labels are keyed with `circle`, which only the paired
/// devices know, so the remote's owner cannot use them to confirm a guess at the contents.
pub fn part_labels(circle: &str, artefact: &blake3::Hash, size: u64) -> Vec<String> {
    let key = blake3::derive_key("baton 2026-12 part label", circle.as_bytes());
    let label = |part: u64| {
        let hash =
            blake3::keyed_hash(&key, &[artefact.as_bytes(), &part.to_le_bytes()[..]].concat());
        hash.to_hex()[..32].to_owned()
    };
    (0..size.div_ceil(PART_BYTES).max(1)).map(label).collect()
}

fn short_hash(bytes: &[u8]) -> String {
    blake3::hash(bytes).to_hex()[..32].to_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn copies_and_capitals_are_ours_and_leavings_are_not() {
        let kind = |path: &str| {
            let listed = Listed { path: path.into(), size: 0, stamp: String::new() };
            File::recognise(listed).map(|file| (file.kind, file.number()))
        };
        assert_eq!(kind("AB/000007-FF.PACK"), Some((FileKind::Pack, 7)));
        assert_eq!(kind("ab/000007-ff (conflicted copy).pack"), Some((FileKind::Pack, 7)));
        for other in ["ab/._000007-ff.pack", "ab/.syncthing.000007-ff.pack.tmp", "ab/Thumbs.db"] {
            assert_eq!(kind(other), None);
        }
    }
}
