//! The `.roster` file on a remote: the list of paired devices and the shared keys, encrypted for each device and each
//! open invite.
//!
//! The entries of that list are also in the log. They need a file of their own because no file of log entries can be
//! decrypted or trusted without them.

use std::io;

use baton_log::{Entry, Id, Signer, WriterId};
use borsh::{BorshDeserialize, BorshSerialize};

use crate::pack::Packed;
use crate::{File, Refusal, SecretKey, seal};

const DOMAIN: &str = "baton bulletin v1";

#[derive(Default)]
pub struct RosterFile {
    /// The same for two roster files that have the same contents and recipients, so that a remote needs only one of
    /// them.
    pub digest: Id,
    pub roster: Vec<Entry>,
    /// Every key with which synced files have ever been encrypted.
    pub keys: Vec<SecretKey>,
    pub handoff_keys: Vec<(Id, Vec<u8>)>,
}

#[derive(BorshSerialize, BorshDeserialize)]
struct Content {
    digest: Id,
    roster: Vec<Packed>,
    keys: Vec<String>,
    handoff_keys: Vec<(Id, Vec<u8>)>,
}

impl RosterFile {
    pub fn seal(self, uploader: &Signer, recipients: &[String]) -> io::Result<Vec<u8>> {
        let content = Content {
            digest: self.digest,
            roster: self.roster.into_iter().map(Packed::from).collect(),
            keys: self.keys.iter().map(|key| key.code("key")).collect(),
            handoff_keys: self.handoff_keys,
        };
        seal(&seal::sign(DOMAIN, &content, uploader), recipients)
    }

    /// Decrypts a roster file, and returns the writer that uploaded it and its contents. Its entries are not
    /// authenticated here; `Roster::merge` does that.
    pub fn open(
        file: &File,
        sealed: &[u8],
        secret_keys: &[SecretKey],
    ) -> Result<(WriterId, Self), Refusal> {
        let (uploader, content) = seal::open::<Content>(DOMAIN, file, sealed, secret_keys)?;
        let roster_file = Self {
            digest: content.digest,
            roster: content.roster.into_iter().map(Packed::decode).collect::<Result<_, _>>()?,
            keys: content.keys.iter().filter_map(|code| SecretKey::from_code(code)).collect(),
            handoff_keys: content.handoff_keys,
        };
        Ok((uploader, roster_file))
    }
}
