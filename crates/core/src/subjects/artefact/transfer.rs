//! Transfers whole artefacts to and from the `baton` command, through a temporary file in the data
//! folder instead of JSON.

use std::fs::File;

use baton_api::Error;
use baton_api::artefact::{Artefact, DownloadArtefact, GetArtefact, PutArtefact, UploadArtefact};
use baton_log::Id;

use super::access::{self, Extent};
use super::put::{self, Metadata};
use crate::kernel::{Call, Result, agent};

pub fn upload(call: &Call, input: UploadArtefact) -> Result<Artefact> {
    let call = &call.on_terms_of::<PutArtefact>()?;
    let UploadArtefact { file_name, mime_type, tool_origin, ttl_seconds, .. } = input;
    let mut metadata =
        Metadata::new(call, file_name.as_deref(), mime_type, tool_origin, ttl_seconds)?;
    let file = call.transit(&input.transit)?;
    if let Some(name) = input.for_agent {
        metadata.owner = recipient(call, &name)?;
    }
    put::store_file(call, &file, metadata)
}

/// The id of the agent to which the person gives an artefact. The agent need not have called Baton yet.
fn recipient(call: &Call, name: &str) -> Result<Id> {
    if !call.caller.is_person() {
        let cause = "Only the person stores an artefact in an agent's name.";
        return Err(
            Error::denied(cause, "Park it as your own, and cite its id in a checkpoint.").into()
        );
    }
    let name = agent::valid_name(name)?;
    agent::register_named(call, name.clone())?;
    Ok(agent::id(&name))
}

pub fn download(call: &Call, input: DownloadArtefact) -> Result<Artefact> {
    let call = &call.on_terms_of::<GetArtefact>()?;
    let readable = access::readable(call, &input.artefact_id)?;
    let target = call.transit(&input.transit)?;
    std::io::copy(&mut readable.contents(call, Extent::Whole)?, &mut File::create(target)?)?;
    Ok(readable.description)
}
