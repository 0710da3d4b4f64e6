//! The actions that an entry in the roster (the signed history of paired devices) can record, such as admitting or
//! removing a device.

use std::collections::{BTreeMap, BTreeSet};

use baton_log::{Id, WriterId};
use data_encoding::HEXLOWER;
use serde::{Deserialize, Serialize};

use crate::{PublicKey, SecretKey};

pub const KIND: &str = "roster/1";
const PROOF_DOMAIN: &str = "baton admission v1";

/// A sequence number in the log for each signing key.
pub type Positions = BTreeMap<WriterId, u64>;

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Act {
    /// Registers this entry's signing key as belonging to `device`. `by` is the id of the invite used, or of the device
    /// itself if it is the first device or is adding a new signing key.
    Admit { device: PublicKey, name: String, by: Id, proof: String },
    /// Creates an invite. An invite without an expiry is a recovery code: it is reusable, and replaces the previous
    /// recovery code.
    Invite {
        #[serde(rename = "badge")]
        public_key: PublicKey,
        expires_ms: Option<i64>,
    },
    /// Removes a device. Its entries after the sequence numbers in `last` are held for the person's review.
    Remove { device: Id, last: Positions },
    /// The person has reviewed a removed device's held entries, and accepts them up to the sequence numbers in `last`.
    Accept { last: Positions },
    /// Announces a new shared key for encrypting synced files. The devices in `kept_from` were never given its secret
    /// half.
    Key { recipient: String, generation: u64, kept_from: BTreeSet<Id> },
    /// Gives a device another name. The highest `revision` wins. Release 0.1 does not know this action, and relays it
    /// without applying it.
    Rename { device: Id, name: String, revision: u64 },
}

impl Act {
    pub fn admit(writer: WriterId, device: PublicKey, name: String, by: &SecretKey) -> Self {
        let proof = by.signer().sign(PROOF_DOMAIN, &claim(writer, &device));
        Self::Admit { device, name, by: by.public_key().id(), proof: HEXLOWER.encode(&proof) }
    }
}

/// Whether `proof` is a valid signature, by the key `by`, of the claim that `writer` belongs to `device`.
pub fn is_proven(proof: &str, by: &PublicKey, writer: WriterId, device: &PublicKey) -> bool {
    let proof = HEXLOWER.decode(proof.as_bytes()).ok().and_then(|bytes| bytes.try_into().ok());
    proof.is_some_and(|proof| by.verifier.signed(PROOF_DOMAIN, &claim(writer, device), &proof))
}

fn claim(writer: WriterId, device: &PublicKey) -> Vec<u8> {
    [&writer.0, &device.verifier.0, device.recipient.as_bytes()].concat()
}
