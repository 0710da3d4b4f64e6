//! Files as the present commit has them.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use itertools::Itertools;
use jiff::Timestamp;

use crate::Checkout;
use crate::git::DEADLINE;
use crate::init::MAX_FILE_BYTES;

impl Checkout {
    /// The committed bytes of those of `files` that the present commit has, unless they are large. `None` if git gives
    /// no answer, as before the first commit.
    pub(crate) fn committed_bytes(&self, files: &[PathBuf]) -> Option<HashMap<PathBuf, Vec<u8>>> {
        if files.is_empty() {
            return Some(HashMap::new());
        }
        let git = self.git(DEADLINE).ok()?;
        let paths = files.iter().filter_map(|file| file.to_str());
        let listing = git.run(["ls-tree", "-z", "HEAD", "--"].into_iter().chain(paths)).ok()?;
        let entries = listing.split('\0').filter_map(|entry| {
            let (details, path) = entry.split_once('\t')?;
            let (mode, _, id) = details.split(' ').collect_tuple()?;
            // The blob of a symbolic link holds a path, not the text behind it.
            mode.starts_with("100").then_some((id, path))
        });
        let entries = entries.collect_vec();
        let blobs = git.blobs(entries.iter().map(|(id, _)| *id), MAX_FILE_BYTES as usize).ok()?;
        let file = |(id, path): (&str, &str)| Some((self.root.join(path), blobs.get(id)?.clone()));
        Some(entries.into_iter().filter_map(file).collect())
    }

    /// When the last commit that changed `file` was written. A rebase keeps that time.
    pub(crate) fn last_commit_time(&self, file: &Path) -> Option<Timestamp> {
        let log = ["log", "-1", "--no-show-signature", "--format=%at", "--", file.to_str()?];
        let seconds = self.git(DEADLINE).ok()?.run(log).ok()?;
        Timestamp::from_second(seconds.trim().parse().ok()?).ok()
    }
}
