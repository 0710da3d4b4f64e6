//! Stores an artefact. The blob is made durable before the record commits, so a crash never leaves
//! a record without its bytes.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use baton_api::artefact::{Artefact, PutArtefact};
use baton_api::{Error, limits};
use baton_log::{Id, Transit};
use data_encoding::BASE64_MIME;
use jiff::Timestamp;

use super::{ArtefactRecord, media_type, records, retention};
use crate::kernel::record::Revision;
use crate::kernel::workspace::AgentFiles;
use crate::kernel::{Call, Result, ids};

/// The metadata of a new artefact. It is validated before any bytes are copied.
pub struct Metadata {
    pub owner: Id,
    file_name: Option<String>,
    /// `None` if the type is to be guessed.
    mime_type: Option<String>,
    tool_origin: Option<String>,
    as_base64: bool,
    expires_at: Timestamp,
}

impl Metadata {
    pub fn new(
        call: &Call,
        path: Option<&str>,
        mime_type: Option<String>,
        tool_origin: Option<String>,
        ttl_seconds: Option<u64>,
    ) -> Result<Self> {
        let file_name =
            path.and_then(|path| Path::new(path).file_name()?.to_str()).map(str::to_owned);
        mime_type.iter().try_for_each(|given| ids::check_name("mime_type", given))?;
        tool_origin.iter().chain(&file_name).try_for_each(|name| limits::NAME.check(name.len()))?;
        let expires_at = retention::expiry(call, ttl_seconds)?;
        Ok(Self {
            owner: call.caller.id,
            file_name,
            mime_type,
            tool_origin,
            as_base64: false,
            expires_at,
        })
    }
}

pub fn put(call: &Call, input: PutArtefact) -> Result<Artefact> {
    let usual_type = if input.text.is_some() { media_type::TEXT } else { media_type::BINARY };
    let mime_type = input.mime_type.or_else(|| input.path.is_none().then(|| usual_type.to_owned()));
    let metadata = Metadata::new(
        call,
        input.path.as_deref(),
        mime_type,
        input.tool_origin,
        input.ttl_seconds,
    )?;
    match (input.path, input.text, input.content_bytes_base64) {
        (Some(path), None, None) => copy_in(call, workspace_file(call, &path)?, metadata),
        (None, Some(text), None) => copy_in(call, text.as_bytes(), metadata),
        (None, None, Some(base64)) => {
            let bytes = BASE64_MIME.decode(base64.as_bytes()).map_err(|error| {
                let cause = format!("`content_bytes_base64` is not base64: {error}.");
                Error::invalid(cause, "Use the standard alphabet, with padding.")
            })?;
            copy_in(call, bytes.as_slice(), Metadata { as_base64: true, ..metadata })
        }
        _ => Err(Error::invalid(
            "An artefact needs exactly one of `path`, `text` and `content_bytes_base64`, not empty.",
            "Prefer `path`, which keeps the bytes out of your context.",
        )
        .into()),
    }
}

fn copy_in(call: &Call, source: impl Read, metadata: Metadata) -> Result<Artefact> {
    let mut transit = Transit::begin(call.shared.environment.home.path())?;
    // Limit the copy even if the size was checked, because a file can grow while it is read.
    io::copy(&mut source.take(limits::ARTEFACT.bytes as u64 + 1), &mut transit.file)?;
    store_file(call, &transit.path(), metadata)
}

/// Stores the temporary `file` as an artefact. Storing the same bytes again renews the owner's
/// record, and never brings its expiry forward.
pub fn store_file(call: &Call, file: &Path, metadata: Metadata) -> Result<Artefact> {
    match file.metadata()?.len() {
        0 => return Err(Error::invalid("The content is empty.", "Give at least one byte.").into()),
        size if size > limits::ARTEFACT.bytes as u64 => {
            return Err(limits::ARTEFACT.exceeded(None).into());
        }
        _ => {}
    }
    let mime_type = match metadata.mime_type {
        Some(given) => given,
        None => media_type::guess(metadata.file_name.as_deref(), file)?,
    };
    let blob = call.shared.blobs.keep(file)?;
    let mut record = ArtefactRecord {
        hash: blob.hash.to_string(),
        size: blob.size,
        owner: metadata.owner,
        file_name: metadata.file_name,
        mime_type,
        tool_origin: metadata.tool_origin,
        as_base64: metadata.as_base64,
        created_at: call.now,
        expires_at: metadata.expires_at,
    };
    call.write(move |tx| {
        let mut subject = Id::random();
        let known = records(tx.db, &record.id())?;
        if let Some(earlier) = known.iter().find(|stored| stored.record.owner == record.owner) {
            subject = earlier.header.subject;
            record.file_name = record.file_name.or_else(|| earlier.record.file_name.clone());
            record.expires_at = record.expires_at.max(earlier.record.expires_at);
        }
        tx.append(Revision::next::<ArtefactRecord>(tx.db, subject)?.within(tx.place.id), &record)?;
        record.describe(tx.db, tx)
    })
}

fn workspace_file(call: &Call, given: &str) -> Result<File> {
    let refuse = |fault: &str| {
        let next_step =
            "Give a file inside the project, or pipe the bytes to `baton artefact put`.";
        Error::invalid(format!("`path` {given:.200} {fault}."), next_step)
    };
    let checkout = call.place.checkout.as_ref();
    let checkout =
        checkout.ok_or_else(|| refuse("cannot be read, as this call is in no project"))?;
    let inside = checkout.inside(Path::new(given));
    let path = checkout.root.join(inside.ok_or_else(|| refuse("leads outside the project"))?);
    if path.starts_with(dunce::canonicalize(call.shared.environment.home.path())?) {
        return Err(refuse("is in Baton's data folder").into());
    }
    if let Some(files) = AgentFiles::of(call)? {
        files.permit_storing(&checkout.root.join(given), &path)?;
    }
    let unreadable = |error| Error::file("read", &path, &error);
    // Check the file's type before opening it, because opening a named pipe would block for ever.
    let found = path.symlink_metadata().map_err(unreadable)?;
    if !found.is_file() {
        return Err(refuse("is not a regular file").into());
    }
    limits::ARTEFACT.check(usize::try_from(found.len()).unwrap_or(usize::MAX))?;
    Ok(File::open(&path).map_err(unreadable)?)
}
