//! The roster: which devices are paired, and which key their packs are encrypted with.
//!
//! It is a list of signed entries that starts with the founding device's. Each entry must be authorised by earlier
//! ones; [`merge`] has the rules.

mod act;
mod merge;
mod notice;
#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, BTreeSet, HashMap};

use baton_log::{Entry, Header, Id, WriterId};
use data_encoding::BASE64;
use serde::{Deserialize, Serialize};

use self::act::Positions;
pub use self::act::{Act, KIND};
use crate::PublicKey;
use crate::pack::Packed;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(into = "Vec<String>", try_from = "Vec<String>")]
pub struct Roster {
    /// The signed entries that added or removed devices, invites and keys, in the order in which they were accepted.
    entries: Vec<Entry>,
    devices: BTreeMap<Id, Device>,
    /// Maps a signing key's fingerprint to the id of its device.
    writers: HashMap<String, Id>,
    invites: BTreeMap<Id, Invite>,
    removals: Vec<Removal>,
    accepted: Positions,
    keys: Vec<Key>,
    /// The revision and the new name of each device that has been renamed.
    new_names: BTreeMap<Id, (u64, String)>,
}

#[derive(Debug, Clone)]
pub struct Device {
    pub name: String,
    pub public_key: PublicKey,
    pub writers: Vec<WriterId>,
    pub joined_ms: i64,
    /// The device joined with an invite that had already been used. It is treated as removed even before an entry
    /// removes it.
    pub is_intruder: bool,
}

#[derive(Debug, Clone)]
pub struct Invite {
    public_key: PublicKey,
    maker: WriterId,
    pub expires_ms: Option<i64>,
    pub is_spent: bool,
}

#[derive(Debug, Clone)]
struct Removal {
    by: WriterId,
    device: Id,
    last: Positions,
}

#[derive(Debug, Clone)]
struct Key {
    recipient: String,
    generation: u64,
    kept_from: BTreeSet<Id>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Standing {
    Member,
    Removed,
    Unknown,
}

impl Roster {
    pub fn entries(&self) -> &[Entry] {
        &self.entries
    }

    pub fn devices(&self) -> &BTreeMap<Id, Device> {
        &self.devices
    }

    pub fn invite(&self, public_key: &PublicKey) -> Option<&Invite> {
        self.invites.get(&public_key.id())
    }

    /// The device whose signing key has this fingerprint.
    pub fn device_of(&self, fingerprint: &str) -> Option<Id> {
        self.writers.get(fingerprint).copied()
    }

    pub fn standing(&self, fingerprint: &str) -> Standing {
        match self.device_of(fingerprint) {
            None => Standing::Unknown,
            Some(device) if self.is_removed(device) => Standing::Removed,
            Some(_) => Standing::Member,
        }
    }

    pub fn is_removed(&self, device: Id) -> bool {
        self.removals_of(device).next().is_some()
            || self.devices.get(&device).is_some_and(|device| device.is_intruder)
    }

    /// The devices that joined with an already used invite, and that no entry has removed yet.
    pub fn intruders(&self) -> Vec<Id> {
        let is_left =
            |id: &Id| self.devices[id].is_intruder && self.removals_of(*id).next().is_none();
        self.devices.keys().copied().filter(is_left).collect()
    }

    /// Whether this entry must be held for the person's review: it is past the cut-off of its device's removal, and the
    /// person has not accepted it yet.
    pub fn holds(&self, header: &Header) -> bool {
        self.is_too_late(header)
            && self.accepted.get(&header.writer).is_none_or(|last| header.sequence > *last)
    }

    /// A permanent identifier for this group of paired devices, known only to them: the public half of their first
    /// shared key.
    pub fn circle(&self) -> &str {
        self.keys.iter().min_by_key(|key| key.generation).map_or("", |key| &key.recipient)
    }

    /// The public key with which to encrypt new files for the remote, or `None` if a removed device may know every
    /// existing key.
    pub fn key(&self) -> Option<&str> {
        let removed = self.removed();
        newest(self.keys.iter().filter(|key| key.kept_from.is_superset(&removed)))
    }

    /// The paired devices' newest shared key, whoever may know it. A removed device keeps encrypting with this key.
    pub fn last_key(&self) -> Option<&str> {
        newest(self.keys.iter())
    }

    pub fn next_key(&self, recipient: String) -> Act {
        let generation = self.keys.iter().map(|key| key.generation.saturating_add(1)).max();
        Act::Key { recipient, generation: generation.unwrap_or(0), kept_from: self.removed() }
    }

    /// The action that gives `device` a name in place of every name known here.
    pub fn next_name(&self, device: Id, name: String) -> Act {
        let revision = self.new_names.get(&device).map_or(0, |(last, _)| last.saturating_add(1));
        Act::Rename { device, name, revision }
    }

    /// The recipients for whom the shared keys are encrypted: each member, each open invite and the recovery code.
    pub fn readers(&self, now_ms: i64) -> Vec<String> {
        let members = self.devices.iter().filter(|(id, _)| !self.is_removed(**id));
        let open = self.invites.values().filter(|invite| {
            let is_in_force = |expires| {
                now_ms < expires && self.standing(&invite.maker.fingerprint()) == Standing::Member
            };
            !invite.is_spent && invite.expires_ms.is_none_or(is_in_force)
        });
        let public_keys =
            members.map(|(_, device)| &device.public_key).chain(open.map(|open| &open.public_key));
        public_keys.map(|public_key| public_key.recipient.clone()).collect()
    }

    /// Whether the current recovery code was created on `device`, in which case whoever has that device may know the
    /// code.
    pub fn made_recovery_code(&self, device: Id) -> bool {
        let mut open =
            self.invites.values().filter(|code| code.expires_ms.is_none() && !code.is_spent);
        open.any(|code| self.device_of(&code.maker.fingerprint()) == Some(device))
    }

    pub fn removed(&self) -> BTreeSet<Id> {
        self.devices.keys().copied().filter(|device| self.is_removed(*device)).collect()
    }

    fn removals_of(&self, device: Id) -> impl Iterator<Item = &Removal> {
        self.removals.iter().filter(move |removal| removal.device == device)
    }

    /// Whether the entry is past the cut-off of its device's removal: the last entry that the removing device knew of.
    /// If the device was removed twice, the earlier cut-off applies. Every entry of an intruder is too late.
    fn is_too_late(&self, header: &Header) -> bool {
        self.device_of(&header.writer.fingerprint()).is_some_and(|device| {
            let mut lasts =
                self.removals_of(device).map(|removal| removal.last.get(&header.writer));
            self.devices[&device].is_intruder
                || lasts.any(|last| last.is_none_or(|last| header.sequence > *last))
        })
    }
}

fn newest<'a>(keys: impl Iterator<Item = &'a Key>) -> Option<&'a str> {
    keys.max_by_key(|key| (key.generation, &key.recipient)).map(|key| key.recipient.as_str())
}

impl From<Roster> for Vec<String> {
    fn from(roster: Roster) -> Self {
        let encode = |entry: Entry| {
            let bytes = borsh::to_vec(&Packed::from(entry));
            BASE64.encode(&bytes.expect("encoding into memory does not fail"))
        };
        roster.entries.into_iter().map(encode).collect()
    }
}

impl TryFrom<Vec<String>> for Roster {
    type Error = &'static str;

    fn try_from(lines: Vec<String>) -> Result<Self, Self::Error> {
        let decode = |line: String| {
            borsh::from_slice::<Packed>(&BASE64.decode(line.as_bytes()).ok()?).ok()?.decode().ok()
        };
        let mut roster = Self::default();
        for line in lines {
            roster.add(decode(line).ok_or("an entry of the roster is damaged")?);
        }
        Ok(roster)
    }
}
