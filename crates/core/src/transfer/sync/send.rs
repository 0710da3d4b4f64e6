//! Uploads packs (batches of log entries) with every entry that the remote lacks, whichever device
//! wrote it.

use std::collections::HashSet;

use baton_api::Error;
use baton_log::{Entry, Header, Id};
use baton_sync::{Arrivals, Contents, File, FileKind, FolderOwner, Pack, Plan, RemotePack};
use itertools::Itertools;
use rusqlite::Connection;

use super::held;
use super::remote_files::ReadResult;
use super::round::Round;
use crate::kernel::{Result, erasure};
use crate::subjects::device::state::State;

/// What must not be synced: the workspace ids of the projects that are excluded from sync, and the
/// ids of entries in other projects that hold copies of their text.
pub struct KeptLocal(HashSet<Id>);

impl KeptLocal {
    pub fn load(db: &Connection, state: &State) -> Result<Self> {
        if state.kept_local.is_empty() {
            return Ok(Self(HashSet::new()));
        }
        let projects = state.all_kept_local(db)?;
        let copies = erasure::copies_from(db, |header| projects.contains(&header.workspace))?;
        Ok(Self(projects.into_iter().chain(copies).collect()))
    }

    pub fn keeps_project(&self, workspace: Id) -> bool {
        self.0.contains(&workspace)
    }

    /// Whether this entry's body must stay on this device. An erasure is always sent: it holds no
    /// free text, and must reach copies that were synced earlier.
    pub fn keeps(&self, entry: &Entry) -> bool {
        self.keeps_body_of(entry.id(), &entry.header)
    }

    pub fn keeps_body_of(&self, entry: Id, header: &Header) -> bool {
        let Header { workspace, subject, kind, .. } = header;
        [*workspace, *subject, entry].iter().any(|id| self.0.contains(id)) && kind != erasure::KIND
    }
}

impl Round<'_> {
    pub(super) fn send_packs(&mut self, entries: u64) -> Result<()> {
        let state = self.state()?;
        let (local, erased) = self
            .call
            .read(|db| Ok((KeptLocal::load(db, &state)?, erasure::erased_arrivals(db)?)))?;
        let under_review = self.call.read(|db| held::devices(db, &state.roster))?;
        let owner =
            |file: &File| match (self.owner(&state, file), state.roster.device_of(&file.folder)) {
                (FolderOwner::Removed, Some(device)) if !under_review.contains(&device) => {
                    FolderOwner::Gone
                }
                (owner, _) => owner,
            };
        let packs = self.remote_files.read().filter_map(|(file, result)| match result {
            ReadResult::Pack(contents) => Some(RemotePack { file, owner: owner(file), contents }),
            _ => None,
        });
        let packs = packs.collect_vec();
        let erased: Arrivals = erased.into_iter().map(|arrival| arrival..arrival + 1).collect();
        let Plan { send, complete, replaced } = Plan::new(&packs, entries, &erased);

        // Packs (files of log entries) are read in order of their numbers, so a new pack takes the
        // lowest number of the packs that it replaces.
        let own = packs.iter().filter(|pack| pack.owner == FolderOwner::Own);
        let next = own.map(|pack| pack.file.number().saturating_add(1)).max().unwrap_or(0);
        let mut number = replaced.iter().map(|file| file.number()).min().unwrap_or(next).min(next);

        let wanted: Arrivals = send.union(&complete).collect();
        let total = wanted.iter().map(|range| range.end - range.start).sum();
        let (mut arrivals, mut done) = (wanted.into_iter().flatten().peekable(), 0);
        while arrivals.peek().is_some() {
            let mut counted = arrivals.by_ref().inspect(|_| done += 1);
            let packed =
                self.pack(&state, &local, &mut counted, |arrival| send.contains(&arrival))?;
            if let Some((sealed, contents)) = packed {
                let count = contents.count();
                self.show_progress("Sending to", done - count, total);
                self.put(
                    FileKind::Pack,
                    format!("{number:06}"),
                    sealed,
                    ReadResult::Pack(contents),
                )?;
                self.report.entries_sent += count;
                number = number.saturating_add(1);
            }
        }
        self.delete(replaced)
    }

    /// Builds and encrypts one pack from as many of `arrivals` (positions in the log) as fit. An
    /// entry without a body is included only if `may_lack_body` allows it.
    pub(super) fn pack(
        &self,
        state: &State,
        local: &KeptLocal,
        arrivals: &mut dyn Iterator<Item = u64>,
        may_lack_body: impl Fn(u64) -> bool,
    ) -> Result<Option<(Vec<u8>, Contents)>> {
        let (mut pack, mut contents) = (Pack::default(), Contents::default());
        self.call.read(|db| {
            while !pack.is_full()
                && let Some(arrival) = arrivals.next()
            {
                let entry =
                    baton_log::nth(db, arrival)?.and_then(|entry| outgoing(entry, state, local));
                if let Some(entry) =
                    entry.filter(|entry| entry.body.is_some() || may_lack_body(arrival))
                {
                    contents.add(arrival, entry.body.is_some());
                    pack.add(entry);
                }
            }
            Ok(())
        })?;
        if pack.is_empty() {
            return Ok(None);
        }
        Ok(Some((pack.seal(&self.call.shared.signer(), sealing_key(state)?)?, contents)))
    }
}

/// Prepares an entry for upload, removing its body if its project is excluded from sync. A removed
/// device sends only the entries written after its removal, for the other devices to review.
fn outgoing(mut entry: Entry, state: &State, local: &KeptLocal) -> Option<Entry> {
    if local.keeps(&entry) {
        entry.body = None;
    }
    (!state.is_removed() || state.roster.holds(&entry.header)).then_some(entry)
}

pub fn sealing_key(state: &State) -> Result<&str> {
    let key = if state.is_removed() { state.roster.last_key() } else { state.roster.key() };
    Ok(key.ok_or_else(|| Error::internal("There is no key to seal with"))?)
}
