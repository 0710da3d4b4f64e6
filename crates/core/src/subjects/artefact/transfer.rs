//! Transfers whole artefacts to and from the `baton` command, through a temporary file in the data
//! folder instead of JSON.

use std::fs::File;
use std::path::PathBuf;

use baton_api::artefact::{Artefact, DownloadArtefact, GetArtefact, PutArtefact, UploadArtefact};
use baton_api::{Error, Operation};
use baton_log::Transit;

use super::access::{self, Extent};
use super::put::{self, Metadata};
use crate::kernel::Context;
use crate::kernel::{Call, Result, agent};

pub fn upload(call: &Call, input: UploadArtefact) -> Result<Artefact> {
    let call = &as_call_of::<PutArtefact>(call)?;
    let mime_type = input.mime_type.unwrap_or_else(|| put::BINARY.to_owned());
    let metadata = Metadata::new(call, mime_type, input.tool_origin, input.ttl_seconds)?;
    put::store_file(call, &transit(call, &input.transit)?, metadata)
}

pub fn download(call: &Call, input: DownloadArtefact) -> Result<Artefact> {
    let call = &as_call_of::<GetArtefact>(call)?;
    let readable = access::readable(call, &input.artefact_id)?;
    let target = transit(call, &input.transit)?;
    std::io::copy(&mut readable.contents(call, Extent::Whole)?, &mut File::create(target)?)?;
    Ok(readable.description)
}

/// Turns an upload or download into a call of the tool `O`, so that it needs the same permissions
/// as that tool.
fn as_call_of<O: Operation>(call: &Call) -> Result<Call> {
    let spec = baton_api::operation(O::NAME)?;
    call.caller.permit(spec)?;
    let call = Call::new(call.shared.clone(), Context { spec, ..Context::clone(call) });
    if !call.caller.is_person() {
        agent::note_caller(&call)?;
    }
    Ok(call)
}

fn transit(call: &Call, name: &str) -> Result<PathBuf> {
    Transit::find(call.shared.environment.home.path(), name).ok_or_else(|| {
        let cause = format!("There is no transfer `{name:.80}`.");
        Error::not_found(cause, "Use `baton artefact put` or `baton artefact get`.").into()
    })
}
