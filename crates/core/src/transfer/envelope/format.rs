//! The format of a handoff file: the signed handoff (its "envelope"), and the records that go with
//! it (its "contents").
//!
//! A file is one JSON object, the same as an inline envelope, so it can be passed as a `package`.
//! Each item of its `contents` has a line of its own, so that a file of any size can be streamed.

use std::io::{self, Read, Write};
use std::sync::LazyLock;

use baton_api::handoff::Handoff;
use baton_log::{Id, Signer, WriterId};
use blake3::Hash;
use data_encoding::BASE64;
use regex::bytes::Regex;
use serde::{Deserialize, Serialize};

use crate::transfer::export::{Closing, EntryLine, Tally};

pub const VERSION: u32 = 1;
/// How the first line of a handoff file ends.
pub const OPENS_CONTENTS: &[u8] = br#","contents":["#;
pub const LAST_LINE: &[u8] = b"]}";
const CHUNK_BYTES: u64 = 768 << 10;

/// Whether a file that begins with `start` is a handoff file. A JSON tool may have indented the
/// file, or sorted its keys.
pub fn is_envelope(start: &[u8]) -> bool {
    static START: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"^\s*\{\s*("handoff_id"\s*:\s*"ho_|"content_hash"\s*:\s*"[0-9a-f]{64}"\s*,\s*"(contents|expires_at)")"#)
            .expect("a valid pattern")
    });
    START.is_match(start)
}

/// One item of a handoff file's contents. A record is kept as JSON text, so that a reader which
/// does not know all of its fields can still check the signature.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Item {
    /// The first item. `signer` packed the contents, and need not have made the handoff.
    Opening { version: u32, signer: WriterId },
    /// The list of paired devices and their shared keys, encrypted for those devices, in base64.
    Roster(String),
    /// Log entries, encrypted for the paired devices, in base64.
    Pack(String),
    /// The workspaces that the sender never syncs, but that have records among this file's
    /// encrypted entries.
    KeptLocal(Vec<Id>),
    /// An entry's signed header, and its body as another agent would get it. With its secrets
    /// masked, the body no longer matches the hash in the header, so only this file's signer
    /// vouches for it.
    Entry { signed: EntryLine, body: Option<String> },
    /// The notes of the work's latest checkpoint, if there was no room for the encrypted log
    /// entries.
    Notes(String),
    /// The traces, the snapshot and the unpushed commits, whose blobs follow.
    Parcel(String),
    /// The next part of a blob, in base64.
    Blob { hash: String, bytes: String },
    /// The last item, which signs the others and the envelope's hash.
    Closing(Closing),
}

/// The digest that the closing item signs, before any item is added to it.
pub fn tally_for(envelope: &Handoff) -> Tally {
    let mut tally = Tally::default();
    tally.add_line(envelope.content_hash.as_deref().unwrap_or_default().as_bytes());
    tally
}

pub struct Writer<'a, W> {
    out: W,
    tally: Tally,
    signer: &'a Signer,
}

impl<'a, W: Write> Writer<'a, W> {
    pub fn begin(mut out: W, envelope: &Handoff, signer: &'a Signer) -> io::Result<Self> {
        let mut first_line = serde_json::to_vec(envelope)?;
        // Take off the object's closing brace, since the contents follow as its last field.
        first_line.pop();
        out.write_all(&[&first_line, OPENS_CONTENTS, b"\n"].concat())?;
        let mut writer = Self { out, tally: tally_for(envelope), signer };
        writer.add(&Item::Opening { version: VERSION, signer: signer.id() })?;
        Ok(writer)
    }

    pub fn add(&mut self, item: &Item) -> io::Result<()> {
        let line = serde_json::to_vec(item)?;
        self.tally.add_line(&line);
        self.out.write_all(&line)?;
        self.out.write_all(b",\n")
    }

    pub fn add_blob(&mut self, hash: &Hash, mut source: impl Read) -> io::Result<()> {
        let mut chunk = Vec::new();
        loop {
            chunk.clear();
            let length = source.by_ref().take(CHUNK_BYTES).read_to_end(&mut chunk)?;
            self.add(&Item::Blob { hash: hash.to_string(), bytes: BASE64.encode(&chunk) })?;
            if (length as u64) < CHUNK_BYTES {
                return Ok(());
            }
        }
    }

    pub fn finish(mut self) -> io::Result<()> {
        let closing = serde_json::to_vec(&Item::Closing(Closing::sign(&self.tally, self.signer)))?;
        self.out.write_all(&[&closing[..], b"\n", LAST_LINE, b"\n"].concat())?;
        self.out.flush()
    }
}
