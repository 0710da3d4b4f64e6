//! A pack: a batch of log entries, by any writers, in one file on a remote. The uploader signs the pack, and so vouches
//! that any missing bodies were left out on purpose.

use std::io;

use baton_log::{Body, Entry, Id, Signer};
use borsh::{BorshDeserialize, BorshSerialize};

use crate::{File, Refusal, SecretKey, seal};

const DOMAIN: &str = "baton pack v1";
/// The size at which a pack is full: small enough to hold in memory and to send again, and large enough that the
/// overhead of a request is negligible.
const FULL_BYTES: usize = 4 << 20;

/// An entry's bytes exactly as they were signed, so that a kind of entry from a newer version of Baton is relayed
/// intact.
#[derive(Debug, Clone, BorshSerialize, BorshDeserialize)]
pub(crate) struct Packed {
    header: Vec<u8>,
    signature: [u8; 64],
    body: Option<([u8; 32], String)>,
}

impl From<Entry> for Packed {
    fn from(entry: Entry) -> Self {
        let body = entry.body.map(|body| (body.salt, body.text));
        Self { header: entry.header_bytes, signature: entry.signature, body }
    }
}

impl Packed {
    pub fn decode(self) -> Result<Entry, Refusal> {
        let id = Id::from_hash(blake3::hash(&self.header).as_bytes());
        let body = self.body.map(|(salt, text)| Body { salt, text });
        Entry::decode(self.header, self.signature, body)
            .map_err(|fault| Refusal::BadEntry(id, fault))
    }

    pub fn authenticate(self) -> Result<Entry, Refusal> {
        let entry = self.decode()?;
        entry.authenticate().map_err(|fault| Refusal::BadEntry(entry.id(), fault))?;
        Ok(entry)
    }
}

#[derive(Default)]
pub struct Pack {
    entries: Vec<Packed>,
    bytes: usize,
}

impl Pack {
    pub fn add(&mut self, entry: Entry) {
        self.bytes +=
            entry.header_bytes.len() + entry.body.as_ref().map_or(0, |body| body.text.len());
        self.entries.push(entry.into());
    }

    pub fn is_full(&self) -> bool {
        self.bytes >= FULL_BYTES
    }

    pub fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    pub fn seal(self, uploader: &Signer, key: &str) -> io::Result<Vec<u8>> {
        seal(&seal::sign(DOMAIN, &self.entries, uploader), &[key.to_owned()])
    }

    /// Encodes the entries without signing or encrypting them, as they are stored in a backup.
    pub fn encode(self) -> Vec<u8> {
        borsh::to_vec(&self.entries).expect("encoding into memory does not fail")
    }

    /// Decodes the output of [`encode`](Self::encode). The entries are not authenticated.
    pub fn decode(bytes: &[u8]) -> Result<Vec<Entry>, Refusal> {
        let entries = borsh::from_slice::<Vec<Packed>>(bytes).map_err(|_| Refusal::Malformed)?;
        entries.into_iter().map(Packed::decode).collect()
    }

    /// Decrypts a pack, checks its signature, and returns its entries, each authenticated.
    pub fn open(file: &File, sealed: &[u8], keys: &[SecretKey]) -> Result<Vec<Entry>, Refusal> {
        let (_, entries) = seal::open::<Vec<Packed>>(DOMAIN, file, sealed, keys)?;
        entries.into_iter().map(Packed::authenticate).collect()
    }
}
