//! Reads a signed handoff (an "envelope") from a file or from text, and checks all of it before
//! anything is stored.
//!
//! The contents are copied to a temporary folder as they are read. So memory stays bounded, and a
//! file that changes after it was checked changes nothing.

use std::collections::HashSet;
use std::fs::File;
use std::io::{BufReader, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use baton_api::handoff::Handoff;
use baton_api::{Error, limits};
use baton_log::{Blob, Transit, WriterId};
use baton_sync::Standing;
use blake3::Hash;
use data_encoding::BASE64;

use super::format::{self, Item};
use crate::kernel::{Call, Failure, Result};
use crate::subjects::handoff::envelope::{Envelope, tampered};
use crate::subjects::{artefact, device};
use crate::transfer::export::Reader;
use crate::transfer::sync;

/// A handoff whose hash and signature are valid. Its HMAC and its signer are still to be judged.
pub struct Unpacked {
    pub envelope: Envelope,
    /// The records that came with the handoff. `None` for a handoff that release 0.1 made.
    pub contents: Option<Contents>,
}

pub struct Contents {
    pub signer: WriterId,
    /// The blobs that came, each of which matches its hash.
    pub blobs: HashSet<Hash>,
    /// The temporary copy of the contents. Its main file holds every item but the blobs, which are
    /// files beside it.
    transit: Transit,
}

impl Unpacked {
    pub fn from_file(call: &Call, path: &Path) -> Result<Self> {
        let mut reader = Reader::open(path)?;
        if !format::is_envelope(reader.buffered()) {
            let cause = format!("{} is not an envelope.", path.display());
            return Err(Error::invalid(cause, "Give a file that `baton handoff` wrote.").into());
        }
        let first_line = reader.line()?.unwrap_or_default();
        let Some(fields) = first_line.strip_suffix(format::OPENS_CONTENTS) else {
            // The file holds a handoff that was returned inline, is from release 0.1, or was
            // reformatted.
            limits::REQUEST.check(usize::try_from(path.metadata()?.len()).unwrap_or(usize::MAX))?;
            return Self::from_inline(call, parse(&std::fs::read(path)?)?);
        };
        let handoff = parse(&[fields, b"}"].concat())?;
        let lines = std::iter::from_fn(|| reader.line().transpose());
        let lines = lines.filter(|line| !matches!(line, Ok(line) if [b"", format::LAST_LINE].contains(&line.trim_ascii())));
        Self::new(call, handoff, Some(lines.map(|line| item(line?.trim_ascii()))))
    }

    pub fn from_inline(call: &Call, mut handoff: Handoff) -> Result<Self> {
        let items =
            handoff.contents.take().map(|all| all.into_iter().map(|it| item(it.get().as_bytes())));
        Self::new(call, handoff, items)
    }

    fn new(
        call: &Call,
        handoff: Handoff,
        items: Option<impl Iterator<Item = Result<Item>>>,
    ) -> Result<Self> {
        let envelope = Envelope::from_inline(handoff.clone())?;
        envelope.check_signature()?;
        let contents = items.map(|items| Contents::read(call, &handoff, items)).transpose()?;
        Ok(Self { envelope, contents })
    }
}

pub fn parse(json: &[u8]) -> Result<Handoff> {
    baton_api::parse_json(json)
        .map_err(|_| tampered("it is not the JSON that `create_handoff` gives"))
}

fn item(json: &[u8]) -> Result<Item> {
    serde_json::from_slice(json.strip_suffix(b",").unwrap_or(json)).map_err(|_| unreadable())
}

fn decode(base64: &str) -> Result<Vec<u8>> {
    BASE64.decode(base64.as_bytes()).map_err(|_| unreadable())
}

pub fn unreadable() -> Failure {
    tampered("a part of its contents is changed or cut short")
}

impl Contents {
    fn read(
        call: &Call,
        handoff: &Handoff,
        mut items: impl Iterator<Item = Result<Item>>,
    ) -> Result<Self> {
        let mut next = || items.next().ok_or_else(unreadable)?;
        let mut item = next()?;
        let Item::Opening { version, signer } = item else { return Err(unreadable()) };
        if version != format::VERSION {
            let cause = format!("The envelope's contents say that they are of version {version}.");
            return Err(Error::invalid(cause, "Upgrade Baton, or get an unchanged copy.").into());
        }
        let transit = Transit::begin(call.shared.environment.home.path())?;
        let mut contents = Self { signer, blobs: HashSet::new(), transit };
        let mut tally = format::tally_for(handoff);
        let closing = loop {
            let line = serde_json::to_vec(&item)?;
            match item {
                Item::Closing(closing) => break closing,
                Item::Blob { hash, bytes } => contents.add_to_blob(&hash, &decode(&bytes)?)?,
                _ => contents.transit.file.write_all(&line)?,
            }
            tally.add_line(&line);
            item = next()?;
        };
        if closing.check(&tally, signer).is_err() || items.next().is_some() {
            return Err(tampered("its contents do not match their signature"));
        }
        for hash in &contents.blobs {
            if baton_log::hash_of(File::open(contents.path_of(hash))?)? != *hash {
                return Err(tampered("a file in it does not match its hash"));
            }
        }
        Ok(contents)
    }

    fn add_to_blob(&mut self, hash: &str, bytes: &[u8]) -> Result<()> {
        let hash = Hash::from_hex(hash).map_err(|_| unreadable())?;
        self.blobs.insert(hash);
        let mut options = File::options();
        #[cfg(unix)]
        std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
        let mut file = options.create(true).append(true).open(self.path_of(&hash))?;
        file.write_all(bytes)?;
        Ok(limits::ARTEFACT.check(usize::try_from(file.metadata()?.len()).unwrap_or(usize::MAX))?)
    }

    pub fn path_of(&self, hash: &Hash) -> PathBuf {
        self.transit.folder().join(hash.to_hex())
    }

    /// Every item but the blobs, in the order in which they came.
    pub fn items(&self) -> Result<impl Iterator<Item = Result<Item>> + use<>> {
        let items =
            serde_json::Deserializer::from_reader(BufReader::new(File::open(self.transit.path())?));
        Ok(items.into_iter().map(|item| Ok(item?)))
    }

    /// Stores the list of paired devices and their shared keys, if they are encrypted for this
    /// device. Returns whether the contents are then known to come from this device or a paired
    /// one.
    pub fn introduce_signer(&self, call: &Call) -> Result<bool> {
        for item in self.items()? {
            if let Item::Roster(sealed) = item? {
                sync::take_roster(call, self.signer, &decode(&sealed)?)?;
                break;
            }
        }
        Ok(device::standing(call, self.signer)? == Standing::Member)
    }

    /// Takes in the original entries from a paired device, as a sync would.
    pub fn take_packs(&self, call: &Call) -> Result<()> {
        let packs = self.items()?.filter_map(|item| match item {
            Ok(Item::KeptLocal(projects)) => call.syncing().keep_local(projects).err().map(Err),
            Ok(Item::Pack(sealed)) => Some(decode(&sealed)),
            other => other.err().map(Err),
        });
        sync::take_packs(call, self.signer, packs)
    }

    /// Stores the bytes of the artefacts that are on record here and have no sound copy.
    pub fn keep_artefacts(&self, call: &Call) -> Result<()> {
        for hash in &self.blobs {
            if call.read(|db| artefact::is_recorded(db, hash))?
                && !matches!(call.shared.blobs.open(hash, Duration::ZERO)?, Blob::Sound(_))
            {
                call.shared.blobs.keep(&self.path_of(hash))?;
            }
        }
        Ok(())
    }
}
