//! The three kinds of line in an export: opening, entry and closing. Each has exactly one valid
//! serialization, so any other counts as tampering.

use baton_log::{Body, Entry, Fault, Hash, Id, Signer, WriterId};
use data_encoding::HEXLOWER;
use jiff::Timestamp;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

pub const VERSION: u32 = 1;
const SIGNATURE_DOMAIN: &str = "baton export v1";

pub trait Line: Serialize + DeserializeOwned {
    fn parse(bytes: &[u8]) -> Option<Self> {
        serde_json::from_slice(bytes).ok()
    }

    fn is_canonical(&self, bytes: &[u8]) -> bool {
        serde_json::to_vec(self).is_ok_and(|spelling| spelling == bytes)
    }
}

#[derive(Serialize, Deserialize)]
pub struct Opening {
    pub baton_export: u32,
    pub scope: String,
    pub time: String,
    signer: String,
}

impl Line for Opening {}

impl Opening {
    pub const START: &'static [u8] = br#"{"baton_export":"#;

    pub fn new(scope: String, now: Timestamp, signer: WriterId) -> Self {
        let signer = HEXLOWER.encode(&signer.0);
        Self { baton_export: VERSION, scope, time: format!("{now:.3}"), signer }
    }

    pub fn signer(&self) -> Option<WriterId> {
        unhex(&self.signer).map(WriterId)
    }
}

/// One log entry in an export. The fields before `header` repeat parts of the header in readable
/// form, for people and `grep`.
#[skip_serializing_none]
#[derive(Serialize, Deserialize)]
pub struct EntryLine {
    pub id: Id,
    kind: String,
    subject: Id,
    time: String,
    header: String,
    signature: String,
    salt: Option<String>,
    body: Option<String>,
}

impl Line for EntryLine {}

impl EntryLine {
    pub fn of(entry: &Entry) -> Self {
        Self {
            id: entry.id(),
            kind: entry.header.kind.clone(),
            subject: entry.header.subject,
            time: format!("{:.3}", entry.header.time()),
            header: HEXLOWER.encode(&entry.header_bytes),
            signature: HEXLOWER.encode(&entry.signature),
            salt: entry.body.as_ref().map(|body| HEXLOWER.encode(&body.salt)),
            body: entry.body.as_ref().map(|body| body.text.clone()),
        }
    }

    /// Decodes the line into an entry. The entry's signature is not checked here.
    pub fn into_entry(self) -> Result<Entry, Fault> {
        let body = match (self.salt, self.body) {
            (None, None) => None,
            (Some(salt), Some(text)) => {
                Some(Body { salt: unhex(&salt).ok_or(Fault::ChangedBody)?, text })
            }
            _ => return Err(Fault::ChangedBody),
        };
        let header = unhex(&self.header).ok_or(Fault::UnreadableHeader)?;
        Entry::decode(header, unhex(&self.signature).ok_or(Fault::BadSignature)?, body)
    }
}

/// The running counts and hash of an export's lines, which the closing line signs.
#[derive(Default)]
pub struct Tally {
    pub entries: u64,
    pub withheld: u64,
    lines: blake3::Hasher,
}

impl Tally {
    pub fn add_line(&mut self, bytes: &[u8]) {
        self.lines.update(bytes).update(b"\n");
    }

    pub fn count(&mut self, entry: &Entry) {
        self.entries += 1;
        self.withheld += u64::from(entry.body.is_none());
    }

    fn digest(&self) -> Hash {
        self.lines.finalize().into()
    }

    fn message(&self) -> Vec<u8> {
        [&self.entries.to_le_bytes()[..], &self.withheld.to_le_bytes(), &self.digest()].concat()
    }
}

#[derive(Serialize, Deserialize)]
pub struct Closing {
    entries: u64,
    withheld: u64,
    digest: String,
    signature: String,
}

impl Line for Closing {}

impl Closing {
    pub const START: &'static [u8] = br#"{"entries":"#;

    pub fn sign(tally: &Tally, signer: &Signer) -> Self {
        Self {
            entries: tally.entries,
            withheld: tally.withheld,
            digest: HEXLOWER.encode(&tally.digest()),
            signature: HEXLOWER.encode(&signer.sign(SIGNATURE_DOMAIN, &tally.message())),
        }
    }

    pub fn check(&self, tally: &Tally, signer: WriterId) -> Result<(), String> {
        let is_signed = |signature| signer.signed(SIGNATURE_DOMAIN, &tally.message(), &signature);
        if (self.entries, self.withheld) != (tally.entries, tally.withheld) {
            Err(format!(
                "the closing line declares {} entries with {} withheld, and the file has {} with {}",
                self.entries, self.withheld, tally.entries, tally.withheld
            ))
        } else if unhex(&self.digest) != Some(tally.digest()) {
            Err("the lines before the closing line are not those that it commits to".into())
        } else if !unhex(&self.signature).is_some_and(is_signed) {
            Err("the closing line's signature is not the exporter's".into())
        } else {
            Ok(())
        }
    }
}

fn unhex<T: TryFrom<Vec<u8>>>(text: &str) -> Option<T> {
    HEXLOWER.decode(text.as_bytes()).ok()?.try_into().ok()
}
