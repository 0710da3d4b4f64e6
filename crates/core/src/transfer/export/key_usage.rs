//! Verifies the use of bearer keys in an export: each key must have been issued to the agent that
//! used it, and not be used after its revocation.
//!
//! Order can be proved only within one device's hash chain. Another device may not have received
//! the revocation yet, so its later use of the key is counted but is not a fault.

use std::collections::BTreeMap;

use baton_api::proof::{BadLine, KeyHistory};
use baton_log::{Entry, Id, WriterId};
use itertools::Itertools;

use super::verify::bad_entry;
use crate::kernel::agent::KeyId;
use crate::kernel::agent::{self, KeyAdded, KeyRevoked};
use crate::kernel::ids::TypedId;
use crate::kernel::record::{self, Record};
use crate::kernel::sql;

#[derive(Default)]
pub struct KeyUsage(BTreeMap<Id, Key>);

#[derive(Default)]
struct Key {
    added: Option<Event>,
    /// The agent that the key was issued to. `None` if the export withholds the body of the entry
    /// that added the key.
    agent: Option<String>,
    revocations: Vec<Event>,
    uses: Vec<Event>,
}

#[derive(Clone, Copy)]
struct Event {
    line: u64,
    entry: Id,
    writer: WriterId,
    sequence: u64,
    unix_ms: i64,
    agent: Id,
    has_body: bool,
}

impl Event {
    fn precedes(&self, other: &Self) -> bool {
        self.writer == other.writer && self.sequence < other.sequence
    }
}

impl KeyUsage {
    pub fn note(&mut self, line: u64, entry: &Entry) -> Result<(), BadLine> {
        let header = &entry.header;
        let event = Event {
            line,
            entry: entry.id(),
            writer: header.writer,
            sequence: header.sequence,
            unix_ms: header.unix_ms,
            agent: header.agent,
            has_body: entry.body.is_some(),
        };
        if header.kind == KeyAdded::KIND {
            let key = self.0.entry(header.subject).or_default();
            if key.added.replace(event).is_some() {
                return Err(bad_entry(line, entry.id(), "it adds a key that another entry added"));
            }
            key.agent = record::decode::<KeyAdded>(entry).map(|added| added.agent);
        } else if header.kind == KeyRevoked::KIND {
            self.0.entry(header.subject).or_default().revocations.push(event);
        }
        if let Some(key) = header.agent_key.some() {
            self.0.entry(key).or_default().uses.push(event);
        }
        Ok(())
    }

    pub fn first_fault(&self) -> Option<BadLine> {
        let faults = self.0.iter().filter_map(|(id, key)| {
            let (used, why) = key.uses.iter().find_map(|used| Some((used, key.misuse(used)?)))?;
            Some(bad_entry(used.line, used.entry, format!("its key {} {why}", KeyId(*id).show())))
        });
        faults.min_by_key(|fault| fault.line)
    }

    pub fn histories(&self) -> Vec<KeyHistory> {
        let histories = self.0.iter().filter_map(|(id, key)| {
            let revoked = key.revocations.iter().min_by_key(|revocation| revocation.unix_ms);
            let is_late = |used: &&Event| {
                revoked.is_some_and(|at| used.writer != at.writer && used.unix_ms > at.unix_ms)
            };
            Some(KeyHistory {
                agent: key.agent.clone()?,
                key_id: KeyId(*id).show(),
                added_at: sql::time(key.added?.unix_ms),
                revoked_at: revoked.map(|revocation| sql::time(revocation.unix_ms)),
                entries: key.uses.len(),
                late_elsewhere: key.uses.iter().filter(is_late).count(),
            })
        });
        histories.sorted_by_key(|key| (key.agent.clone(), key.added_at)).collect()
    }
}

impl Key {
    fn misuse(&self, used: &Event) -> Option<&'static str> {
        if self.added.is_none_or(|added| used.precedes(&added)) {
            return Some("had not been added");
        }
        if self.revocations.iter().any(|revocation| revocation.precedes(used)) {
            return Some("had been revoked");
        }
        match &self.agent {
            Some(name) => (agent::id(name) != used.agent).then_some("is another agent's"),
            None => used.has_body.then_some("has no readable record of whose it is"),
        }
    }
}
