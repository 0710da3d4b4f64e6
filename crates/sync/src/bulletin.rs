//! A bulletin: the roster and the keys, sealed for each device and each open invite.
//!
//! The roster's entries are in the log too. They also travel here, since no pack can be opened or trusted without them.

use std::io;

use baton_log::{Entry, Id, Signer, WriterId};
use borsh::{BorshDeserialize, BorshSerialize};

use crate::pack::Packed;
use crate::{File, Pass, Refusal, seal};

const DOMAIN: &str = "baton bulletin v1";

#[derive(Default)]
pub struct Bulletin {
    /// Equal for two that tell the same readers the same, so that one is enough on a remote.
    pub digest: Id,
    pub roster: Vec<Entry>,
    /// Every key that packs were ever sealed with.
    pub keys: Vec<Pass>,
    pub handoff_keys: Vec<(Id, Vec<u8>)>,
}

#[derive(BorshSerialize, BorshDeserialize)]
struct Content {
    digest: Id,
    roster: Vec<Packed>,
    keys: Vec<String>,
    handoff_keys: Vec<(Id, Vec<u8>)>,
}

impl Bulletin {
    pub fn seal(self, carrier: &Signer, recipients: &[String]) -> io::Result<Vec<u8>> {
        let content = Content {
            digest: self.digest,
            roster: self.roster.into_iter().map(Packed::from).collect(),
            keys: self.keys.iter().map(|key| key.code("key")).collect(),
            handoff_keys: self.handoff_keys,
        };
        seal(&seal::sign(DOMAIN, &content, carrier), recipients)
    }

    /// Its carrier, and what it says. The roster authenticates the entries that are new to it.
    pub fn open(file: &File, sealed: &[u8], passes: &[Pass]) -> Result<(WriterId, Self), Refusal> {
        let (carrier, content) = seal::open::<Content>(DOMAIN, file, sealed, passes)?;
        let bulletin = Self {
            digest: content.digest,
            roster: content.roster.into_iter().map(Packed::decode).collect::<Result<_, _>>()?,
            keys: content.keys.iter().filter_map(|code| Pass::from_code(code)).collect(),
            handoff_keys: content.handoff_keys,
        };
        Ok((carrier, bulletin))
    }
}
