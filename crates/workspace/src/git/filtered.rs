//! Files that git keeps through a filter, such as Git LFS or git-crypt.
//!
//! Baton runs no filters. So when such a file has merely been touched, git compares its bytes with the filtered ones in
//! the index, and calls it modified.

use std::collections::HashMap;
use std::fs::File;
use std::io::Read;

use itertools::Itertools;
use sha2::{Digest, Sha256};

use super::{Failure, Git};

const MAX_POINTER_BYTES: usize = 1024;

impl Git<'_> {
    /// Takes the files that git calls modified, with the ids of their blobs in the index. Returns those that go through
    /// a filter such as Git LFS, each with whether it really is modified, if that can be told.
    pub(super) fn recheck_filtered<'a>(
        &self,
        modified: &HashMap<&'a str, &str>,
        filter_keys: &[String],
    ) -> Result<Vec<(&'a str, Option<bool>)>, Failure> {
        if modified.is_empty() || filter_keys.is_empty() {
            return Ok(Vec::new());
        }
        let paths = modified.keys().map(|path| format!("{path}\0")).collect();
        let attributes = self.run_with_input(["check-attr", "-z", "--stdin", "filter"], paths)?;
        let attributes = String::from_utf8_lossy(&attributes);
        let is_configured = |driver: &str| {
            ["clean", "process"]
                .iter()
                .any(|it| filter_keys.contains(&format!("filter.{driver}.{it}")))
        };
        let filtered =
            attributes.split('\0').tuples().filter(|(_, _, driver)| is_configured(driver));
        let filtered = filtered.filter_map(|(path, ..)| modified.get_key_value(path)).collect_vec();

        let pointers = self.blobs(filtered.iter().map(|(_, id)| **id), MAX_POINTER_BYTES)?;
        let recheck = |(path, id): (&&'a str, &&str)| {
            (
                *path,
                pointers.get(*id).and_then(|pointer| self.differs_from_lfs_pointer(path, pointer)),
            )
        };
        Ok(filtered.into_iter().map(recheck).collect())
    }

    /// Whether the file differs from what its Git LFS pointer describes. `None` if `pointer` is no Git LFS pointer, or
    /// the file cannot be read in time.
    fn differs_from_lfs_pointer(&self, path: &str, pointer: &[u8]) -> Option<bool> {
        let pointer = str::from_utf8(pointer).ok().filter(|text| text.starts_with("version "))?;
        let field = |name| pointer.lines().find_map(|line| line.strip_prefix(name));
        let (digest, size) = (field("oid sha256:")?, field("size ")?.parse::<u64>().ok()?);
        let path = self.root.join(path);
        if path.symlink_metadata().ok().filter(|about| about.is_file())?.len() != size {
            return Some(true);
        }
        let (mut file, mut hasher, mut buffer) =
            (File::open(path).ok()?, Sha256::new(), vec![0; 1 << 20]);
        while !self.is_late() {
            match file.read(&mut buffer).ok()? {
                0 => return Some(format!("{:02x}", hasher.finalize().iter().format("")) != digest),
                length => hasher.update(&buffer[..length]),
            }
        }
        None
    }
}
