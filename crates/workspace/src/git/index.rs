//! The entries of the index that `git status` does not look into.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use parking_lot::Mutex;

use super::{Failure, Git};
use crate::files::file_stamp;

const MAX_REMEMBERED: usize = 256;
const SUBMODULE_MODE: &str = "160000";

#[derive(Debug, Default)]
pub(super) struct BlindSpots {
    pub submodules: Vec<String>,
    /// The files marked `assume-unchanged` or `skip-worktree`, other than by a sparse checkout.
    pub unwatched: Vec<String>,
}

/// For each index file, its stamp when it was last listed and what that showed.
static REMEMBERED: Mutex<BTreeMap<PathBuf, (String, Arc<BlindSpots>)>> =
    Mutex::new(BTreeMap::new());

impl Git<'_> {
    /// Lists the index entries that `git status` does not look into. This runs git only if the
    /// index has changed since the last call.
    pub(super) fn blind_spots(&self) -> Result<Arc<BlindSpots>, Failure> {
        let index = self.repository.own.join("index");
        let stamp = file_stamp(&index);
        if let Some((_, known)) = REMEMBERED.lock().get(&index).filter(|(then, _)| *then == stamp) {
            return Ok(known.clone());
        }

        let is_sparse = self.sparse_patterns().is_file();
        let mut found = BlindSpots::default();
        // Each entry is `TAG MODE ID STAGE\tPATH`.
        for entry in self.run(["ls-files", "-z", "--stage", "-v"])?.split('\0') {
            let Some(((tag, details), path)) = entry
                .split_once('\t')
                .and_then(|(about, path)| Some((about.split_once(' ')?, path)))
            else {
                continue;
            };
            if details.starts_with(SUBMODULE_MODE) {
                found.submodules.push(path.to_owned());
            } else if matches!(tag, "h" | "s") || tag == "S" && !is_sparse {
                found.unwatched.push(path.to_owned());
            }
        }

        let (found, mut remembered) = (Arc::new(found), REMEMBERED.lock());
        if remembered.len() >= MAX_REMEMBERED {
            remembered.clear();
        }
        remembered.insert(index, (stamp, found.clone()));
        Ok(found)
    }

    pub(super) fn sparse_patterns(&self) -> PathBuf {
        self.repository.own.join("info/sparse-checkout")
    }
}
