//! What an entry of the roster can say.

use std::collections::{BTreeMap, BTreeSet};

use baton_log::{Id, WriterId};
use data_encoding::HEXLOWER;
use serde::{Deserialize, Serialize};

use crate::{Badge, Pass};

pub const KIND: &str = "roster/1";
const PROOF_DOMAIN: &str = "baton admission v1";

/// A sequence number for each writer.
pub type Positions = BTreeMap<WriterId, u64>;

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Act {
    /// This entry's writer is that device's. `by` is an invite, or the device itself for its founder or a later writer.
    Admit { device: Badge, name: String, by: Id, proof: String },
    /// Without an expiry it is a recovery code, which retires the one before and can be used again and again.
    Invite { badge: Badge, expires_ms: Option<i64> },
    /// The device's entries after these are held.
    Remove { device: Id, last: Positions },
    /// The person has reviewed held entries, and takes them as far as these.
    Accept { last: Positions },
    /// Packs may be sealed for this recipient, whose secret those devices were never given.
    Key { recipient: String, generation: u64, kept_from: BTreeSet<Id> },
}

impl Act {
    pub fn admit(writer: WriterId, device: Badge, name: String, by: &Pass) -> Self {
        let proof = by.signer().sign(PROOF_DOMAIN, &claim(writer, &device));
        Self::Admit { device, name, by: by.badge().id(), proof: HEXLOWER.encode(&proof) }
    }
}

/// Whether the holder of `by` said that this writer is this device's.
pub fn is_proven(proof: &str, by: &Badge, writer: WriterId, device: &Badge) -> bool {
    let proof = HEXLOWER.decode(proof.as_bytes()).ok().and_then(|bytes| bytes.try_into().ok());
    proof.is_some_and(|proof| by.verifier.signed(PROOF_DOMAIN, &claim(writer, device), &proof))
}

fn claim(writer: WriterId, device: &Badge) -> Vec<u8> {
    [&writer.0, &device.verifier.0, device.recipient.as_bytes()].concat()
}
