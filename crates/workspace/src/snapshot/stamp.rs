//! What a file's metadata says: its permissions, and whether it has changed.

use std::fs::Metadata;
use std::time::{Duration, SystemTime};

/// A file can change again without its times changing for up to this long, on FAT.
const TIME_RESOLUTION: Duration = Duration::from_secs(2);

#[cfg(unix)]
pub(super) fn permissions(metadata: &Metadata) -> Option<u32> {
    let bits = std::os::unix::fs::MetadataExt::mode(metadata) & 0o777;
    metadata.is_file().then_some(bits)
}

#[cfg(not(unix))]
pub(super) fn permissions(_: &Metadata) -> Option<u32> {
    None
}

/// A summary of a file's metadata, which differs once the file has been written or replaced.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Stamp {
    size: u64,
    modified: Option<SystemTime>,
    /// The inode and when it last changed, which no program can set back.
    inode: Option<(u64, SystemTime)>,
}

impl Stamp {
    pub fn of(metadata: &Metadata) -> Self {
        #[cfg(unix)]
        let inode = {
            use std::os::unix::fs::MetadataExt;
            let seconds = metadata.ctime().try_into().unwrap_or_default();
            let since = Duration::new(seconds, metadata.ctime_nsec() as u32);
            SystemTime::UNIX_EPOCH.checked_add(since).map(|changed| (metadata.ino(), changed))
        };
        #[cfg(not(unix))]
        let inode = None;
        Self { size: metadata.len(), modified: metadata.modified().ok(), inode }
    }

    /// The file's stamp, or `None` if the file changed so recently that a further change might not
    /// show.
    pub fn if_settled(metadata: &Metadata) -> Option<Self> {
        let stamp = Self::of(metadata);
        let changed = stamp.modified.max(stamp.inode.map(|(_, changed)| changed))?;
        (changed.elapsed().ok()? > TIME_RESOLUTION).then_some(stamp)
    }
}
