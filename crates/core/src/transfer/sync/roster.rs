//! Maintains the roster: the signed history of invites, added and removed devices, and key changes.
//! Devices exchange it through encrypted files on the remote, called roster files.

use baton_api::Error;
use baton_log::{Entry, Id, WriterId};
use baton_sync::{Act, File, FileKind, Refusal, Roster, RosterFile, SecretKey, Standing};
use itertools::Itertools;

use super::remote_files::ReadResult;
use super::round::Round;
use crate::kernel::record::{Record, Revision};
use crate::kernel::{Call, Result, Tx};
use crate::subjects::device::state::State;
use crate::subjects::handoff;

impl Record for Act {
    const KIND: &'static str = baton_sync::KIND;
    const ERASABLE: bool = false;
}

/// Appends a change to the list of paired devices to the log, and returns the signed entry.
pub fn sign(tx: &Tx<'_>, act: &Act) -> Result<Entry> {
    let id = tx.append(Revision::of(Id::random()), act)?;
    Ok(baton_log::get(tx.db, id)?.ok_or_else(|| Error::internal("An entry was not stored"))?)
}

/// Appends a change to the list of paired devices to the log, and applies it to this device's list.
pub fn sign_and_apply(call: &Call, act: Act) -> Result<()> {
    let entry = call.write_aside(move |tx| sign(tx, &act))?;
    call.syncing().update(|state| _ = state.roster.merge(entry.header.writer, vec![entry]))
}

/// Removes a device from the list of paired devices. The removal records the device's last entries known here, and any
/// later entries from that device are held for review.
pub fn remove(call: &Call, roster: &Roster, device: Id) -> Result<()> {
    let accepted = roster.devices().get(&device).filter(|device| !device.is_intruder);
    let last_of = |writer: &WriterId| {
        let in_log = call.read(|db| Ok(baton_log::last_of(db, *writer)?))?;
        let on_roster = roster.entries().iter().map(|entry| &entry.header);
        let own = on_roster.filter(|header| header.writer == *writer).chain(&in_log);
        Ok((*writer, own.map(|header| header.sequence).max().unwrap_or(0)))
    };
    let writers = accepted.into_iter().flat_map(|device| &device.writers);
    sign_and_apply(call, Act::Remove { device, last: writers.map(last_of).collect::<Result<_>>()? })
}

pub fn start_key(call: &Call) -> Result<()> {
    let key = SecretKey::generate();
    call.keep_secret_key(&key)?;
    let act = call.syncing().update(|state| {
        state.keys.insert(key.recipient());
        state.roster.next_key(key.recipient())
    })?;
    sign_and_apply(call, act)
}

/// Makes the changes to the list of paired devices that are due: registers this device's new signing key, removes
/// devices that reused an invite, and replaces a group key that is no longer safe.
pub fn make_due_changes(call: &Call) -> Result<()> {
    let state = call.syncing().state()?;
    let (public_key, writer) = (state.device()?, call.shared.signer().id());
    if state.roster.standing(&writer.fingerprint()) == Standing::Unknown
        && let Some(device) = state.roster.devices().get(&public_key.id())
    {
        let secret_key = call.secret_key(&public_key.recipient)?;
        sign_and_apply(
            call,
            Act::admit(writer, public_key.clone(), device.name.clone(), &secret_key),
        )?;
    }
    if state.is_removed() {
        return Ok(());
    }
    state.roster.intruders().into_iter().try_for_each(|id| remove(call, &state.roster, id))?;
    match call.syncing().state()?.roster.key() {
        Some(_) => Ok(()),
        None => start_key(call),
    }
}

/// Merges a downloaded list of paired devices (a roster) into this device's list. Its keys are taken only if its
/// signer, `uploader`, is a current member. Returns the signer's membership status.
pub fn take(call: &Call, uploader: WriterId, roster_file: RosterFile) -> Result<Standing> {
    let (standing, known) = call.syncing().update(|state| {
        state.roster.merge(uploader, roster_file.roster);
        (state.roster.standing(&uploader.fingerprint()), state.keys.clone())
    })?;
    if standing == Standing::Member {
        for key in roster_file.keys.iter().filter(|key| !known.contains(&key.recipient())) {
            call.keep_secret_key(key)?;
            call.syncing().update(|state| state.keys.insert(key.recipient()))?;
        }
        for (id, secret) in &roster_file.handoff_keys {
            handoff::keys::adopt(call, *id, secret)?;
        }
    }
    Ok(standing)
}

/// A fingerprint of the list of paired devices and the known keys. When it changes, files that could not be decrypted
/// or trusted are worth another try.
pub fn mark(state: &State) -> Id {
    digest(state.roster.entries(), state.keys.iter().cloned())
}

fn digest<'a>(
    entries: impl IntoIterator<Item = &'a Entry>,
    more: impl Iterator<Item = String>,
) -> Id {
    let ids = entries.into_iter().map(|entry| entry.id().to_string());
    Id::derive("bulletin", &[ids.chain(more).sorted().join(" ").as_bytes()])
}

impl Round<'_> {
    /// Reads the remote's new roster files, which list the paired devices and their keys. One can bring the key or the
    /// membership that another needs, so this repeats until the roster and keys stop changing.
    pub(super) fn read_roster_files(&mut self) -> Result<()> {
        loop {
            let state = self.state()?;
            let before = mark(&state);
            for file in self.remote_files.due(FileKind::RosterFile, &[before]) {
                let Some(sealed) = self.link.get(&file)? else { continue };
                let mut secret_keys = self.call.keys(&state)?;
                secret_keys.push(self.call.secret_key(&state.device()?.recipient)?);
                let result =
                    match sealed.and_then(|bytes| RosterFile::open(&file, &bytes, &secret_keys)) {
                        Err(refusal) => ReadResult::refused(&refusal, before),
                        Ok((uploader, roster_file)) => {
                            let digest = roster_file.digest;
                            match take(self.call, uploader, roster_file)? {
                                Standing::Member => ReadResult::RosterFile(Some(digest)),
                                Standing::Removed => ReadResult::RosterFile(None),
                                Standing::Unknown => ReadResult::refused(&Refusal::Foreign, before),
                            }
                        }
                    };
                self.remote_files.note(self.call, file, result)?;
            }
            if mark(&*self.state()?) == before {
                return Ok(());
            }
        }
    }

    /// The lists of paired devices (roster files) that the remote should hold: one with the roster and keys for the
    /// members, and one that tells removed devices only that they were removed.
    fn roster_files(&self, state: &State) -> Result<Vec<PendingRosterFile>> {
        let roster = &state.roster;
        let key = roster.key().map(str::to_owned);
        let posting = |entries: Vec<&Entry>, mut readers: Vec<String>, secrets: Option<Vec<Id>>| {
            readers.extend(key.clone());
            let handoff = secrets.iter().flatten().map(Id::to_string);
            let named = readers.iter().chain(&state.keys).cloned().chain(handoff);
            let digest = digest(entries.iter().copied(), named);
            PendingRosterFile {
                digest,
                entries: entries.into_iter().cloned().collect(),
                readers,
                secrets,
            }
        };
        let readers = roster.readers(self.call.now.as_millisecond());
        let handoff_keys = handoff::keys::all(self.call)?;
        let mut postings =
            vec![posting(roster.entries().iter().collect(), readers, Some(handoff_keys))];
        let removed = roster.removed();
        if !removed.is_empty() {
            let readers =
                removed.iter().map(|id| roster.devices()[id].public_key.recipient.clone());
            postings.push(posting(roster.notice(), readers.collect(), None));
        }
        Ok(postings)
    }

    /// Uploads each list of paired devices (roster file) that no member has uploaded yet, and then deletes the outdated
    /// roster files that this device may delete.
    pub(super) fn upload_roster_files(&mut self) -> Result<()> {
        let state = self.state()?;
        if state.is_removed() {
            return Ok(());
        }
        let postings = self.roster_files(&state)?;
        let digests = postings.iter().map(|posting| posting.digest).collect_vec();
        for PendingRosterFile { digest, entries, readers, secrets } in postings {
            let is_posted = self.remote_files.read().any(|(file, result)| {
                *result == ReadResult::RosterFile(Some(digest))
                    && state.roster.standing(&file.folder) == Standing::Member
            });
            if is_posted {
                continue;
            }
            let mut roster_file = RosterFile { digest, roster: entries, ..RosterFile::default() };
            if let Some(handoff_keys) = secrets {
                roster_file.keys = self.call.keys(&state)?;
                for id in handoff_keys {
                    roster_file.handoff_keys.push((id, handoff::keys::secret(self.call, id)?));
                }
            }
            let sealed = roster_file.seal(&self.call.shared.signer(), &readers)?;
            self.put(
                FileKind::RosterFile,
                "0".into(),
                sealed,
                ReadResult::RosterFile(Some(digest)),
            )?;
        }
        let is_outdated = |(file, result): &(&File, &ReadResult)| match result {
            ReadResult::RosterFile(digest) => {
                digest.is_none_or(|digest| !digests.contains(&digest))
                    && self.may_delete(&state, file)
            }
            _ => false,
        };
        self.delete(
            self.remote_files.read().filter(is_outdated).map(|(file, _)| file.clone()).collect(),
        )
    }
}

struct PendingRosterFile {
    digest: Id,
    entries: Vec<Entry>,
    readers: Vec<String>,
    /// The ids of the handoff keys to send along with the group's keys. `None` for a roster file that
    /// must carry no keys.
    secrets: Option<Vec<Id>>,
}
