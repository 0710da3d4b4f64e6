//! Decides which entries to upload to a remote, and which old packs (files of log entries) can then be deleted.
//!
//! A device reads each pack once, and remembers which of the entries in its store the pack holds. Every entry that is
//! in no pack gets uploaded, whoever wrote it. That one rule covers the first upload, relaying other devices' entries,
//! and repairing a remote that has lost a file.

use std::collections::HashMap;

use rangemap::RangeSet;
use serde::{Deserialize, Serialize};

use crate::File;

/// Small packs (files of log entries) are merged once this many of them are within this factor of each other's size, so
/// that each entry is re-uploaded only a few times.
const MERGED_AT: u64 = 8;
const LARGE_BYTES: u64 = 256 << 10;

/// A set of entries, identified by their arrival numbers: the order in which this store received them.
pub type Arrivals = RangeSet<u64>;

/// Which of this store's entries a pack (one file on the remote) holds.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Contents {
    pub whole: Arrivals,
    /// The entries for which this file on the remote has the header but no body.
    pub bare: Arrivals,
}

impl Contents {
    pub fn add(&mut self, arrival: u64, has_body: bool) {
        if has_body { &mut self.whole } else { &mut self.bare }.insert(arrival..arrival + 1);
    }

    pub fn extend(&mut self, other: &Self) {
        self.whole.extend(other.whole.iter().cloned());
        self.bare.extend(other.bare.iter().cloned());
    }

    pub fn count(&self) -> u64 {
        self.all().iter().map(|range| range.end - range.start).sum()
    }

    pub fn all(&self) -> Arrivals {
        self.whole.union(&self.bare).collect()
    }
}

/// Who owns the folder, on the remote, that a file is in.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum FolderOwner {
    Own,
    /// The folder of an earlier signing key of this device, such as the key that it used before a restore.
    Former,
    Peer,
    /// The folder of a removed device. Newly paired devices do not trust its files of log entries, so their entries
    /// still count as not uploaded.
    Removed,
    /// The folder of a removed device with no entries left waiting for the person's review, so its files can be
    /// deleted.
    Gone,
}

pub struct RemotePack<'a> {
    pub file: &'a File,
    pub owner: FolderOwner,
    pub contents: &'a Contents,
}

#[derive(Debug, Default)]
pub struct Plan {
    pub send: Arrivals,
    /// Entries that the remote has without their bodies. Each is uploaded again if this store has the body and may
    /// share it.
    pub complete: Arrivals,
    /// The files of log entries to delete once the upload has finished.
    pub replaced: Vec<File>,
}

impl Plan {
    /// Plans an upload, given the remote's `packs`, the number of `entries` in this store, and which of those have been
    /// `erased`.
    pub fn new(packs: &[RemotePack<'_>], entries: u64, erased: &Arrivals) -> Self {
        let size_class = |pack: &RemotePack<'_>| {
            let size = pack.file.listed.size;
            (pack.owner == FolderOwner::Own && size < LARGE_BYTES)
                .then(|| size.max(1).ilog(MERGED_AT))
        };
        let mut alike = HashMap::<u32, u64>::new();
        packs.iter().filter_map(size_class).for_each(|class| *alike.entry(class).or_default() += 1);

        let mut plan = Self::default();
        let [mut there, mut own, mut moved] = <[Contents; 3]>::default();
        for pack in packs {
            let is_spoilt = pack.owner != FolderOwner::Peer
                && pack.contents.whole.intersection(erased).next().is_some();
            if pack.owner == FolderOwner::Gone {
                plan.replaced.push(pack.file.clone());
            } else if is_spoilt || size_class(pack).is_some_and(|class| alike[&class] >= MERGED_AT)
            {
                plan.replaced.push(pack.file.clone());
                if pack.owner != FolderOwner::Removed {
                    moved.extend(pack.contents);
                }
            } else if pack.owner != FolderOwner::Removed {
                there.extend(pack.contents);
                if pack.owner == FolderOwner::Own {
                    own.extend(pack.contents);
                }
            }
        }
        plan.send = there.all().gaps(&(1..entries + 1)).collect();
        // Upload the entries of the files being replaced even if another device's file also has them: that device may
        // be deleting its copy because of ours.
        plan.send.extend(without(moved.all(), &own.all()));
        plan.complete = without(without(without(there.bare, &there.whole), &plan.send), erased);
        plan
    }
}

fn without(mut arrivals: Arrivals, others: &Arrivals) -> Arrivals {
    others.iter().for_each(|range| arrivals.remove(range.clone()));
    arrivals
}

#[cfg(test)]
mod tests {
    use std::ops::Range;

    use super::*;
    use crate::Listed;

    /// Each pack is given as its owner and the range of entries that it holds. Returns the entries to upload and the
    /// number of packs to delete.
    fn plan(
        packs: &[(FolderOwner, Range<u64>)],
        entries: u64,
        erased: &[u64],
    ) -> (Vec<u64>, usize) {
        let listed = Listed { path: "a/1-b.pack".into(), size: 1000, stamp: String::new() };
        let file = File::recognise(listed).unwrap();
        let holding =
            |range: &Range<u64>| Contents { whole: [range.clone()].into(), ..Contents::default() };
        let contents: Vec<_> = packs.iter().map(|(_, range)| holding(range)).collect();
        let shelved: Vec<_> = std::iter::zip(packs, &contents)
            .map(|((owner, _), contents)| RemotePack { file: &file, owner: *owner, contents })
            .collect();
        let plan = Plan::new(&shelved, entries, &erased.iter().map(|n| *n..n + 1).collect());
        (plan.send.into_iter().flatten().collect(), plan.replaced.len())
    }

    #[test]
    fn what_no_trusted_pack_holds_is_sent() {
        let packs =
            [(FolderOwner::Own, 1..3), (FolderOwner::Peer, 4..5), (FolderOwner::Removed, 5..6)];
        assert_eq!(plan(&packs, 6, &[]), (vec![3, 5, 6], 0));
    }

    #[test]
    fn an_erasure_replaces_our_pack_and_leaves_a_peers_to_that_peer() {
        assert_eq!(
            plan(&[(FolderOwner::Own, 1..3), (FolderOwner::Peer, 1..4)], 3, &[2]),
            (vec![1, 2], 1)
        );
    }

    #[test]
    fn small_packs_are_merged_once_there_are_many() {
        let packs: Vec<_> = (1..=8).map(|n| (FolderOwner::Own, n..n + 1)).collect();
        assert_eq!(plan(&packs[..7], 7, &[]), (vec![], 0));
        assert_eq!(plan(&packs, 8, &[]), ((1..=8).collect(), 8));
    }
}
