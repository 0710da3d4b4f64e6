//! A receipt: a device's signed statement of what it has, from which the other devices tell what it lacks.
//!
//! Receipts are not log entries. If they were, each receipt would be something new for the other devices to confirm,
//! and they would never come to rest. Each is signed on its own, so that any device can relay it.

use std::collections::BTreeMap;
use std::io;
use std::ops::Range;

use baton_log::{Id, Signer, WriterId};
use borsh::{BorshDeserialize, BorshSerialize};

use crate::{File, Refusal, SecretKey, seal};

const DOMAIN: &str = "baton receipt v1";
const FILE_DOMAIN: &str = "baton receipts v1";

/// The log entries and blobs that a device has.
#[derive(Debug, Clone, Default, PartialEq, BorshSerialize, BorshDeserialize)]
pub struct Holdings {
    /// The device has these entries, and every entry before them in their chains. A sequence number would not do,
    /// because a chain that has forked has two entries with one number.
    pub read_up_to: Vec<Id>,
    /// The sequence numbers of the entries that the device has without their bodies, other than erased ones.
    pub bare: BTreeMap<WriterId, Vec<Range<u64>>>,
    /// The blobs that the device's records need and that are absent or damaged, each as the start of its hash.
    pub missing_blobs: Vec<Id>,
    pub artefact_cap_bytes: u64,
}

impl Holdings {
    pub fn digest(&self) -> Id {
        Id::derive("holdings", &[&encode(self)])
    }

    pub fn is_missing(&self, blob: &blake3::Hash) -> bool {
        self.missing_blobs.contains(&Id::from_hash(blob.as_bytes()))
    }
}

#[derive(Debug, Clone, BorshSerialize, BorshDeserialize)]
pub struct Receipt {
    pub writer: WriterId,
    /// Of one device's receipts, the one with the highest serial is the current one.
    pub serial: i64,
    pub synced_ms: i64,
    pub holdings: Holdings,
    signature: [u8; 64],
}

impl Receipt {
    pub fn sign(signer: &Signer, serial: i64, synced_ms: i64, holdings: Holdings) -> Self {
        let unsigned =
            Self { writer: signer.id(), serial, synced_ms, holdings, signature: [0; 64] };
        Self { signature: signer.sign(DOMAIN, &unsigned.statement()), ..unsigned }
    }

    fn statement(&self) -> Vec<u8> {
        encode(&(self.serial, self.synced_ms, &self.holdings))
    }

    pub fn encode(&self) -> Vec<u8> {
        encode(self)
    }

    /// Decodes the output of [`encode`](Self::encode), without checking the signature.
    pub fn decode(bytes: &[u8]) -> Option<Self> {
        borsh::from_slice(bytes).ok()
    }

    pub fn seal_all(receipts: &[&Self], uploader: &Signer, key: &str) -> io::Result<Vec<u8>> {
        seal(&seal::sign(FILE_DOMAIN, &receipts, uploader), &[key.to_owned()])
    }

    /// Decrypts a file of receipts, and checks the uploader's signature and that of each receipt.
    pub fn open_all(file: &File, sealed: &[u8], keys: &[SecretKey]) -> Result<Vec<Self>, Refusal> {
        let (_, receipts) = seal::open::<Vec<Self>>(FILE_DOMAIN, file, sealed, keys)?;
        let is_signed = |one: &Self| one.writer.signed(DOMAIN, &one.statement(), &one.signature);
        if receipts.iter().all(is_signed) { Ok(receipts) } else { Err(Refusal::Malformed) }
    }
}

fn encode(value: &impl BorshSerialize) -> Vec<u8> {
    borsh::to_vec(value).expect("encoding into memory does not fail")
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Listed;

    #[test]
    fn a_device_can_relay_a_receipt_but_not_change_it() {
        let [author, relay] = [1, 2].map(|seed| Signer::from_seed([seed; 32], Id::NONE));
        let key = [SecretKey::generate()];
        let path = format!("{}/0-ff.receipts", relay.id().fingerprint());
        let file = File::recognise(Listed { path, size: 0, stamp: String::new() }).unwrap();
        let relayed = |receipt: &Receipt| {
            let sealed = Receipt::seal_all(&[receipt], &relay, &key[0].recipient()).unwrap();
            Receipt::open_all(&file, &sealed, &key).map(|receipts| receipts[0].writer)
        };

        let mut receipt = Receipt::sign(&author, 1, 1, Holdings::default());
        assert_eq!(relayed(&receipt), Ok(author.id()));
        receipt.holdings.read_up_to.push(Id::random());
        assert_eq!(relayed(&receipt), Err(Refusal::Malformed));
    }
}
