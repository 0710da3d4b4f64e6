//! Passes an artefact's bytes within calls, for a container, which does not have the host's data folder.

use std::io::Write;

use baton_api::artefact::{Artefact, GetArtefact, PutArtefact};
use baton_api::{Error, Result, limits};
use data_encoding::BASE64;

use super::Put;
use crate::console::Console;

/// A token budget that no reply reaches, so that each holds as many bytes as the daemon allows.
const AMPLE_TOKENS: usize = 100_000_000;

pub fn put(console: &Console, put: Put) -> Result<Artefact> {
    if put.for_agent.is_some() {
        let cause = "`--for` belongs to the person, who is never in a container.";
        return Err(Error::denied(cause, "Leave it out, and cite the id in a checkpoint."));
    }
    let mut bytes = Vec::new();
    put.copy_to(&mut bytes, limits::ARTEFACT_FROM_CONTAINER)?;
    let (text, content_bytes_base64) = match str::from_utf8(&bytes) {
        Ok(text) if !text.contains('\0') => (Some(text.to_owned()), None),
        _ => (None, Some(BASE64.encode(&bytes))),
    };
    console.call(&PutArtefact {
        text,
        content_bytes_base64,
        tool_origin: put.origin.clone().or_else(|| put.file_name()),
        mime_type: put.mime_type,
        ttl_seconds: put.lifetime.ttl_seconds(),
        ..Default::default()
    })
}

pub fn get(console: &Console, artefact_id: String, target: &mut impl Write) -> Result<Artefact> {
    let mut input = GetArtefact {
        artefact_id,
        token_budget: Some(AMPLE_TOKENS),
        base64: Some(true),
        ..Default::default()
    };
    loop {
        let part = console.call(&input)?;
        let bytes = BASE64.decode(part.content_base64.unwrap_or_default().as_bytes());
        target.write_all(&bytes.map_err(Error::internal)?).map_err(Error::internal)?;
        input.offset = part.next_offset;
        if input.offset.is_none() {
            return Ok(part.artefact);
        }
    }
}
