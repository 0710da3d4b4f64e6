//! A pack: entries, by any writers, which its carrier signs for. That also declares the bodies that it withholds.

use std::io;

use baton_log::{Body, Entry, Id, Signer};
use borsh::{BorshDeserialize, BorshSerialize};

use crate::{File, Pass, Refusal, seal};

const DOMAIN: &str = "baton pack v1";
/// Small enough to hold in memory and to send again, large enough that requests cost nothing.
const FULL_BYTES: usize = 4 << 20;

/// An entry as it was signed, whatever its kind, so that one from a newer version passes through whole.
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

    pub fn seal(self, carrier: &Signer, key: &str) -> io::Result<Vec<u8>> {
        seal(&seal::sign(DOMAIN, &self.entries, carrier), &[key.to_owned()])
    }

    /// As a backup holds it: neither signed nor sealed.
    pub fn encode(self) -> Vec<u8> {
        borsh::to_vec(&self.entries).expect("encoding into memory does not fail")
    }

    /// The entries that were [encoded](Self::encode), not yet authenticated.
    pub fn decode(bytes: &[u8]) -> Result<Vec<Entry>, Refusal> {
        let entries = borsh::from_slice::<Vec<Packed>>(bytes).map_err(|_| Refusal::Malformed)?;
        entries.into_iter().map(Packed::decode).collect()
    }

    /// Its entries, each authenticated.
    pub fn open(file: &File, sealed: &[u8], keys: &[Pass]) -> Result<Vec<Entry>, Refusal> {
        let (_, entries) = seal::open::<Vec<Packed>>(DOMAIN, file, sealed, keys)?;
        entries.into_iter().map(Packed::authenticate).collect()
    }
}
