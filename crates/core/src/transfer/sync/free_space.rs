//! Frees space on a full remote, by deleting unused pieces of artefacts and removing erased text
//! from packs (batches of log entries).

use baton_api::Code;
use baton_sync::{Arrivals, Contents, File, FileKind, FolderOwner};
use itertools::Itertools;

use super::remote_files::ReadResult;
use super::round::Round;
use super::send::KeptLocal;
use crate::kernel::{Failure, Result, erasure};

pub fn is_full<T>(outcome: &Result<T>) -> bool {
    matches!(outcome, Err(Failure(error)) if error.code == Code::StorageFull)
}

impl Round<'_> {
    pub(super) fn make_room(&mut self) -> Result<()> {
        // Delete other devices' unused pieces of artefacts too, or there may never be room for the
        // erasure that tells those devices to delete them. Skip this if any file is unreadable,
        // since it may hold a record that needs the parts.
        if self.remote_files.unread().is_empty() {
            self.delete_unused_parts(|_| true)?;
        }
        let state = self.state()?;
        let erased = self.call.read(erasure::erased_arrivals)?;
        let ours = self.remote_files.read().filter_map(|(file, result)| {
            match (result, self.owner(&state, file)) {
                (ReadResult::Pack(contents), FolderOwner::Own | FolderOwner::Former) => {
                    Some((file, contents))
                }
                _ => None,
            }
        });
        let with_erased_text = ours
            .filter(|(_, contents)| erased.iter().any(|arrival| contents.whole.contains(arrival)))
            .map(|(file, contents)| (file.clone(), contents.clone()))
            .collect_vec();
        with_erased_text.into_iter().try_for_each(|(file, contents)| self.shrink(file, &contents))
    }

    /// Replaces a pack (a file of log entries on the remote) with one that has the same entries but
    /// not their erased bodies.
    ///
    /// The old pack is deleted first only if there is no room for both and the new pack is no
    /// larger. If that is interrupted, the entries are still in this store, and the next sync sends
    /// them again.
    fn shrink(&mut self, old: File, contents: &Contents) -> Result<()> {
        let (state, all): (_, Arrivals) = (self.state()?, contents.all());
        let local = self.call.read(|db| KeptLocal::load(db, &state))?;
        let mut arrivals = all.iter().cloned().flatten();
        let packed = self.pack(&state, &local, &mut arrivals, |_| true)?;
        let Some((sealed, contents)) = packed.filter(|_| arrivals.next().is_none()) else {
            return Ok(());
        };
        let (label, result) = (old.label.clone(), ReadResult::Pack(contents));
        let beside = self.put(FileKind::Pack, label.clone(), sealed.clone(), result.clone());
        if is_full(&beside) && sealed.len() as u64 <= old.listed.size {
            self.delete(vec![old])?;
            return self.put(FileKind::Pack, label, sealed, result);
        }
        beside.and_then(|()| self.delete(vec![old]))
    }
}
