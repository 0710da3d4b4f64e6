//! The rules for which entries the roster (the signed history of paired devices) accepts.
//!
//! A member's entries are valid. A removed device's entries are valid only up to the last one that its removal names,
//! even if later ones had been accepted before.
//!
//! Admitting a device needs a signature by a valid invite, or by the device itself.
//!
//! A removal is permanent once any member has accepted it. If two devices remove each other, both removals stand.

use std::collections::HashSet;

use baton_log::{Entry, Header, Id, WriterId};

use super::act::is_proven;
use super::{Act, Device, Invite, KIND, Key, Removal, Roster, Standing};
use crate::PublicKey;

impl Roster {
    /// Adds the valid entries among those that the writer `uploader` uploaded, and returns whether any were added. An
    /// empty list of devices takes the first entry as the founding device's.
    pub fn merge(&mut self, uploader: WriterId, offered: Vec<Entry>) -> bool {
        let is_vouched = self.standing(&uploader.fingerprint()) == Standing::Member;
        let mut known: HashSet<Id> = self.entries.iter().map(Entry::id).collect();
        let mut offered: Vec<(Option<Act>, Entry)> = offered
            .into_iter()
            .filter(|entry| entry.header.kind == KIND && entry.body.is_some())
            .filter(|entry| entry.header.sequence > 0 && !known.contains(&entry.id()))
            .filter(|entry| entry.authenticate().is_ok())
            .map(|entry| (act(&entry), entry))
            .collect();
        let (entries, removals) = (self.entries.len(), self.removals.len());
        // The first list of paired devices that a device receives is accepted in the uploader's order, because that
        // order says which device used an invite first.
        let is_first = entries == 0;
        loop {
            let before = self.entries.len();
            offered.retain(|(act, entry)| {
                let is_removal = matches!(act, Some(Act::Remove { .. }));
                let is_taken = (is_removal
                    && (is_vouched || (is_first && !self.entries.is_empty())))
                    || self.allows(act.as_ref(), &entry.header);
                if is_taken && known.insert(entry.id()) {
                    self.add(entry.clone());
                }
                !is_taken
            });
            if self.entries.len() == before {
                break;
            }
        }
        let has_grown = self.entries.len() > entries;
        if self.removals.len() > removals {
            self.drop_what_came_too_late();
        }
        has_grown
    }

    fn allows(&self, act: Option<&Act>, header: &Header) -> bool {
        let own_device = self.device_of(&header.writer.fingerprint());
        match act {
            Some(Act::Admit { device, by, proof, .. }) => {
                own_device.is_none()
                    && is_recipient(&device.recipient)
                    && self
                        .sponsor(*by, device, header)
                        .is_some_and(|by| is_proven(proof, by, header.writer, device))
            }
            Some(Act::Key { recipient, .. }) if !is_recipient(recipient) => false,
            Some(Act::Remove { device, .. })
                if own_device.is_some_and(|own| self.was_removed_by(own, *device)) =>
            {
                true
            }
            // This includes an unknown action from a newer version of Baton, which is kept and relayed.
            _ => own_device.is_some() && !self.is_too_late(header),
        }
    }

    /// The public key that must have signed the admission of `device`: the invite's, or the device's own if it is the
    /// first device or is already known.
    fn sponsor<'a>(
        &'a self,
        by: Id,
        device: &'a PublicKey,
        header: &Header,
    ) -> Option<&'a PublicKey> {
        if self.entries.is_empty() || self.devices.contains_key(&device.id()) {
            return Some(device);
        }
        let invite = self.invites.get(&by)?;
        invite
            .expires_ms
            .is_none_or(|expires| header.unix_ms < expires)
            .then_some(&invite.public_key)
    }

    fn was_removed_by(&self, device: Id, other: Id) -> bool {
        !self.devices[&device].is_intruder
            && self
                .removals_of(device)
                .any(|removal| self.device_of(&removal.by.fingerprint()) == Some(other))
    }

    /// Rebuilds the list of paired devices with every removal known from the start, dropping entries past the cut-off
    /// of their device's removal. This makes the result independent of the order of arrival.
    fn drop_what_came_too_late(&mut self) {
        let all = std::mem::take(self);
        self.removals = all.removals;
        for entry in all.entries {
            match act(&entry) {
                Some(Act::Remove { .. }) => self.entries.push(entry),
                act if self.allows(act.as_ref(), &entry.header) => self.add(entry),
                _ => {}
            }
        }
    }

    pub(super) fn add(&mut self, entry: Entry) {
        let Header { writer, unix_ms, .. } = entry.header;
        match act(&entry) {
            Some(Act::Admit { device: public_key, name, by, .. }) => {
                let is_intruder = self.invites.get_mut(&by).is_some_and(Invite::spend);
                self.writers.insert(writer.fingerprint(), public_key.id());
                let id = public_key.id();
                let new =
                    Device { name, public_key, writers: vec![], joined_ms: unix_ms, is_intruder };
                self.devices.entry(id).or_insert(new).writers.push(writer);
                self.apply_new_name(id);
            }
            Some(Act::Invite { public_key, expires_ms }) => {
                for earlier in self.invites.values_mut() {
                    earlier.is_spent |= expires_ms.is_none() && earlier.expires_ms.is_none();
                }
                let invite = Invite { public_key, maker: writer, expires_ms, is_spent: false };
                self.invites.entry(invite.public_key.id()).or_insert(invite);
            }
            Some(Act::Remove { device, last }) => {
                self.removals.push(Removal { by: writer, device, last });
            }
            Some(Act::Accept { last }) => {
                for (writer, sequence) in last {
                    let accepted = self.accepted.entry(writer).or_default();
                    *accepted = sequence.max(*accepted);
                }
            }
            Some(Act::Key { recipient, generation, kept_from }) => {
                self.keys.push(Key { recipient, generation, kept_from });
            }
            Some(Act::Rename { device, name, revision }) => {
                // Between two renamings that did not know of each other, the name decides, so that all devices agree.
                let latest = self.new_names.entry(device).or_default();
                *latest = (revision, name).max(std::mem::take(latest));
                self.apply_new_name(device);
            }
            None => {}
        }
        self.entries.push(entry);
    }

    /// A device's admission and its renaming may arrive in either order.
    fn apply_new_name(&mut self, id: Id) {
        if let Some((device, (_, name))) = self.devices.get_mut(&id).zip(self.new_names.get(&id)) {
            device.name.clone_from(name);
        }
    }
}

impl Invite {
    /// Marks the invite as used, unless it is a reusable recovery code. Returns whether it had already been used.
    fn spend(&mut self) -> bool {
        let was_spent = self.is_spent;
        self.is_spent |= self.expires_ms.is_some();
        was_spent
    }
}

pub(super) fn act(entry: &Entry) -> Option<Act> {
    serde_json::from_str(&entry.body.as_ref()?.text).ok()
}

fn is_recipient(text: &str) -> bool {
    text.parse::<age::pq::Recipient>().is_ok()
}
