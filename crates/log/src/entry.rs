//! The format of a log entry. It must never change: `docs/format.md` specifies it, and the test below pins its bytes.

use borsh::{BorshDeserialize, BorshSerialize};
use jiff::Timestamp;

use crate::id::random;
use crate::{Fault, Id, Signer, WriterId};

pub(crate) const FORMAT: u8 = 1;
const SIGNATURE_DOMAIN: &str = "baton entry v1";

pub type Hash = [u8; 32];

/// The signed part of an entry. It holds only ids, hashes and other values that reveal no content, because it is kept
/// after the body is erased.
#[derive(Debug, Clone, PartialEq, Eq, BorshSerialize, BorshDeserialize)]
pub struct Header {
    pub format: u8,
    pub writer: WriterId,
    /// The entry's position among those signed by the same key (its "writer"), counted from 1.
    pub sequence: u64,
    /// The hash of the same writer's previous header, or zeros for the writer's first entry.
    pub previous: Hash,
    /// Milliseconds since 1970 by the writer's clock, which may be wrong. Which revision replaces which is decided by
    /// `parents`, never by this time.
    pub unix_ms: i64,
    /// The type of the body and its version, such as `checkpoint/1`.
    pub kind: String,
    pub workspace: Id,
    /// The id of the record, such as a work item or a fact, of which this entry is a revision.
    pub subject: Id,
    /// The hashes of the revisions that this entry replaces.
    pub parents: Vec<Hash>,
    pub agent: Id,
    pub agent_key: Id,
    pub commitment: Hash,
}

impl Header {
    pub fn time(&self) -> Timestamp {
        Timestamp::from_millisecond(self.unix_ms).unwrap_or_default()
    }

    pub fn parent_ids(&self) -> impl Iterator<Item = Id> {
        self.parents.iter().map(Id::from_hash)
    }
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Body {
    /// Random bytes hashed with the text. Once salt and text are erased, a short text cannot be guessed from the hash
    /// in the header.
    pub salt: [u8; 32],
    pub text: String,
}

impl Body {
    pub fn new(text: String) -> Self {
        Self { salt: random(), text }
    }

    pub fn commitment(&self) -> Hash {
        blake3::keyed_hash(&self.salt, self.text.as_bytes()).into()
    }
}

/// An entry before it is signed. The log adds the signing key's id, the sequence number and the link to the previous
/// entry.
#[derive(Debug, Clone)]
pub struct Draft {
    pub kind: &'static str,
    pub time: Timestamp,
    pub workspace: Id,
    pub subject: Id,
    pub parents: Vec<Id>,
    pub agent: Id,
    pub agent_key: Id,
    pub body: String,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Entry {
    pub header: Header,
    /// The encoded header, exactly as it was signed. These bytes are stored, synced and verified as they are, never
    /// re-encoded.
    pub header_bytes: Vec<u8>,
    pub hash: Hash,
    pub signature: [u8; 64],
    /// `None` if the body was erased, or was left out of the export or sync that brought the entry.
    pub body: Option<Body>,
}

impl Entry {
    pub fn sign(header: Header, body: Body, signer: &Signer) -> Self {
        let header_bytes = borsh::to_vec(&header).expect("encoding into memory does not fail");
        let signature = signer.sign(SIGNATURE_DOMAIN, &header_bytes);
        Self {
            header,
            hash: blake3::hash(&header_bytes).into(),
            header_bytes,
            signature,
            body: Some(body),
        }
    }

    /// Decodes an entry without verifying it. Call [`Entry::authenticate`] before trusting it.
    pub fn decode(
        header_bytes: Vec<u8>,
        signature: [u8; 64],
        body: Option<Body>,
    ) -> Result<Self, Fault> {
        let header = borsh::from_slice::<Header>(&header_bytes)
            .ok()
            .filter(|header| header.format == FORMAT);
        let header = header.ok_or(Fault::UnreadableHeader)?;
        Ok(Self { header, hash: blake3::hash(&header_bytes).into(), header_bytes, signature, body })
    }

    pub fn id(&self) -> Id {
        Id::from_hash(&self.hash)
    }

    /// Checks the signature and, if the body is present, that it matches the hash in the header.
    pub fn authenticate(&self) -> Result<(), Fault> {
        if !self.header.writer.signed(SIGNATURE_DOMAIN, &self.header_bytes, &self.signature) {
            return Err(Fault::BadSignature);
        }
        match &self.body {
            Some(body) if body.commitment() != self.header.commitment => Err(Fault::ChangedBody),
            _ => Ok(()),
        }
    }
}

#[cfg(test)]
mod tests {
    use data_encoding::HEXLOWER;

    use super::*;

    fn sample() -> Entry {
        let signer = Signer::from_seed([1; 32], Id::NONE);
        let body = Body { salt: [2; 32], text: r#"{"hello":"baton"}"#.into() };
        let header = Header {
            format: FORMAT,
            writer: signer.id(),
            sequence: 2,
            previous: [3; 32],
            unix_ms: 1_798_190_000_000,
            kind: "checkpoint/1".into(),
            workspace: Id([4; 10]),
            subject: Id([5; 10]),
            parents: vec![[6; 32]],
            agent: Id([7; 10]),
            agent_key: Id([8; 10]),
            commitment: body.commitment(),
        };
        Entry::sign(header, body, &signer)
    }

    #[test]
    fn the_encoding_is_frozen() {
        let entry = sample();
        let pinned = format!(
            "{}\n{}\n{}\n",
            HEXLOWER.encode(&entry.header_bytes),
            HEXLOWER.encode(&entry.signature),
            entry.id()
        );
        assert_eq!(pinned, include_str!("golden-entry.txt"));
    }

    #[test]
    fn any_changed_byte_is_noticed_and_a_missing_body_is_not_a_forgery() {
        let entry = sample();
        for position in 0..entry.header_bytes.len() {
            let mut bytes = entry.header_bytes.clone();
            bytes[position] ^= 1;
            assert!(
                Entry::decode(bytes, entry.signature, None)
                    .and_then(|entry| entry.authenticate())
                    .is_err()
            );
        }
        let changed = Body { salt: [2; 32], text: r#"{"hello":"Baton"}"#.into() };
        assert_eq!(
            Entry { body: Some(changed), ..entry.clone() }.authenticate(),
            Err(Fault::ChangedBody)
        );
        assert_eq!(Entry { body: None, ..entry }.authenticate(), Ok(()));
    }
}
