//! Receives packs (batches of log entries) from a remote. An entry is stored only after its
//! predecessor in its hash chain, so the store verifies at every moment.

use std::sync::{Arc, mpsc};

use baton_log::{Entry, Id};
use baton_sync::{Arrivals, Contents, File, FileKind, Pack, Refusal, SecretKey, Standing};

use super::remote_files::ReadResult;
use super::remotes::Link;
use super::round::Round;
use super::{held, roster};
use crate::kernel::{Result, Tx};
use crate::subjects::device::state::State;
use crate::transfer::intake::{self, Admission, Batch};

const GAP: &str = "it continues a chain whose earlier entries have not arrived";

/// The result of storing a batch of received entries.
#[derive(Default)]
pub struct Taken {
    contents: Contents,
    /// The entries whose header or body is new.
    pub new: Arrivals,
    held: u64,
    has_gap: bool,
}

impl Round<'_> {
    /// Reads all new packs (files of log entries). A pack that lacks earlier entries is retried for
    /// as long as other packs bring new entries.
    pub(super) fn receive_packs(&mut self) -> Result<()> {
        let (call, state) = (self.call, self.state()?);
        let roster_mark = roster::mark(&state);
        let due = |round: &Self| -> Result<_> {
            Ok(round.remote_files.due(FileKind::Pack, &[roster_mark, log_mark(call.entries()?)]))
        };
        intake::then_reconcile(call, || {
            loop {
                let before = self.report.entries_received;
                self.note_new(held::release(call, &state)?);
                self.receive(&state, roster_mark, due(self)?)?;
                if self.report.entries_received == before {
                    return Ok(());
                }
            }
        })
    }

    fn note_new(&mut self, new: Arrivals) {
        self.report.entries_received +=
            new.iter().map(|range| range.end - range.start).sum::<u64>();
        self.new.extend(new);
    }

    /// Downloads and stores packs (files of log entries). A second thread fetches and authenticates
    /// the next pack while the current one is stored.
    fn receive(&mut self, state: &Arc<State>, roster_mark: Id, files: Vec<File>) -> Result<()> {
        if files.is_empty() {
            return Ok(());
        }
        let (link, keys) = (self.link, self.call.keys(state)?);
        let (mut done, total) = (0, files.iter().map(|file| file.listed.size).sum());
        self.show_progress("Receiving from", done, total);
        std::thread::scope(|scope| {
            let (sender, packs) = mpsc::sync_channel(0);
            scope.spawn(move || {
                let mut opened =
                    files.into_iter().map(|file| (fetch(link, state, &keys, &file), file));
                opened.try_for_each(|pack| sender.send(pack).ok())
            });
            for (pack, file) in packs {
                done += file.listed.size;
                let result = match pack? {
                    None => continue,
                    Some(Err(refusal)) => ReadResult::refused(&refusal, roster_mark),
                    Some(Ok(entries)) => self.store(state, &file, entries)?,
                };
                self.remote_files.note(self.call, file, result)?;
                self.show_progress("Receiving from", done, total);
            }
            Ok(())
        })
    }

    fn store(
        &mut self,
        state: &Arc<State>,
        file: &File,
        mut entries: Vec<Entry>,
    ) -> Result<ReadResult> {
        // A paired device is trusted for any entries that it relays. From a removed device, drop
        // new entries signed by a key that is not in the list of paired devices.
        let is_ours =
            state.roster.device_of(&file.folder) == state.device.as_ref().map(|own| own.id());
        if state.roster.standing(&file.folder) == Standing::Removed && !is_ours {
            self.call.read(|db| {
                entries.retain(|entry| {
                    state.roster.device_of(&entry.header.writer.fingerprint()).is_some()
                        || baton_log::arrival(db, entry.id()).is_ok_and(|known| known.is_some())
                });
                Ok(())
            })?;
        }
        let mut all = Taken::default();
        let state = state.clone();
        for taken in intake::in_batches(self.call, entries, move |tx, turn| take(tx, &state, turn))?
        {
            self.note_new(taken.new);
            self.report.entries_held += taken.held;
            all.contents.extend(&taken.contents);
            all.has_gap |= taken.has_gap;
        }
        if all.has_gap {
            let mark = log_mark(self.call.entries()?);
            return Ok(ReadResult::Deferred { reason: GAP.into(), refused: false, mark });
        }
        Ok(ReadResult::Pack(all.contents))
    }
}

fn log_mark(entries: u64) -> Id {
    Id::derive("entries", &[&entries.to_le_bytes()])
}

fn fetch(
    link: &Link,
    state: &State,
    keys: &[SecretKey],
    file: &File,
) -> Result<Option<Result<Vec<Entry>, Refusal>>> {
    if state.roster.standing(&file.folder) == Standing::Unknown {
        return Ok(Some(Err(Refusal::Foreign)));
    }
    Ok(link.get(file)?.map(|sealed| Pack::open(file, &sealed?, keys)))
}

pub fn take(tx: &Tx<'_>, state: &State, turn: Batch<'_>) -> Result<Taken> {
    let (mut taken, mut admission) = (Taken::default(), Admission::default());
    let mut own_writer = tx.shared.signer().id();
    for entry in turn {
        let (id, has_body) = (entry.id(), entry.body.is_some());
        let known = baton_log::arrival(tx.db, id)?;
        if known.is_none() {
            if state.roster.holds(&entry.header) {
                taken.held += u64::from(held::hold(tx, entry)?);
                continue;
            }
            if !baton_log::follows(tx.db, &entry.header)? {
                taken.has_gap = true;
                continue;
            }
            // An unknown entry signed with this store's own key means that the store was rolled
            // back. Switch to a new key, so that the old key's hash chain does not fork.
            if entry.header.writer == own_writer {
                own_writer = tx.shared.renew_signer()?;
            }
        }
        let is_new = admission.admit(tx, entry)?;
        let arrival = known.map_or_else(|| baton_log::count(tx.db), Ok)?;
        taken.contents.add(arrival, has_body);
        taken.new.extend(is_new.then_some(arrival..arrival + 1));
    }
    admission.close(tx)?;
    Ok(taken)
}
