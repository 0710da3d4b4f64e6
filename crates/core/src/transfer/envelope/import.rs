//! The person's import of a handoff file, which needs no key and gives nobody any right.
//!
//! As from someone else's export, the records are copied under their signer's name. From a paired
//! device the original entries are taken instead, if the envelope has them.

use std::collections::{HashMap, HashSet};

use baton_api::Error;
use baton_api::artefact::PutArtefact;
use baton_api::proof::{Import, Imported, ImportedHandoff};
use baton_log::{Body, Entry, Id};
use blake3::Hash;

use super::changes;
use super::format::Item;
use super::renaming::Renaming;
use super::unpack::{Contents, Unpacked, unreadable};
use crate::kernel::ids::TypedId;
use crate::kernel::{Call, Result, workspace};
use crate::subjects::handoff::{Payload, arrivals};
use crate::subjects::{artefact, device, work};
use crate::transfer::export::{self, OtherStore};

pub fn import(call: &Call, input: &Import) -> Result<Imported> {
    if input.trust {
        let next_step = "Import it without --trust, or pair the two devices and accept it.";
        return Err(Error::invalid(
            "Only an export can be trusted, and this is an envelope.",
            next_step,
        )
        .into());
    }
    let Unpacked { envelope, contents } = Unpacked::from_file(call, &input.path)?;
    let (maker, payload) = (envelope.check_signature()?, envelope.read_payload()?);
    let packer = contents.as_ref().map_or(maker, |contents| contents.signer);
    let signers = export::expected_signers(&[maker, packer], &input.signers)?;

    let items = contents.as_ref().map(Contents::items).transpose()?;
    let blobs = contents.as_ref().map(|contents| contents.blobs.clone()).unwrap_or_default();
    let theirs = OtherStore::vouched_for_by(call, packer, move |add| {
        for item in items.into_iter().flatten() {
            entry(item?, &blobs)?.map_or(Ok(()), |entry| add(&entry))?;
        }
        Ok(())
    })?;
    let report = theirs.copy(call, true)?;
    let mut handoff = ImportedHandoff {
        handoff_id: envelope.terms.id.show(),
        source_agent: payload.source_agent.clone(),
        message: payload.message.clone(),
        ..ImportedHandoff::default()
    };
    if !input.dry_run {
        let is_paired = contents.as_ref().map_or(Ok(false), |it| it.introduce_signer(call))?;
        contents.iter().filter(|_| is_paired).try_for_each(|it| it.take_packs(call))?;
        theirs.copy(call, false)?;
        let workspace = theirs.workspace_here(call, payload.workspace)?;
        let mut renaming =
            Renaming { signer: (!is_paired).then_some(packer), work: HashMap::new() };
        for work in &payload.work_ids {
            let here = theirs.compare(call, |stores| work::copying::work_here(stores, *work))?;
            renaming.work.extend(here.map(|here| (*work, here)));
        }
        if let Some(contents) = &contents {
            contents.keep_artefacts(call)?;
            if let Some(parcel) = changes::parcel_in(contents)? {
                let device =
                    device::device_name(call, packer)?.unwrap_or_else(|| "this device".to_owned());
                handoff.snapshot_id =
                    changes::take_in(call, contents, renaming.parcel(parcel), workspace, device)?;
            }
        }
        let absent = payload.work_ids.iter().filter(|work| !renaming.work.contains_key(work));
        handoff.not_included.extend(absent.map(|work| work.show()));
        handoff
            .not_included
            .extend(call.read(|db| artefact::missing(db, call, &payload.artefact_ids))?);
        let here = Payload {
            work_ids: payload
                .work_ids
                .iter()
                .filter_map(|work| renaming.work.get(work).copied())
                .collect(),
            conversation: payload.conversation.map(|id| renaming.conversation(id)),
            ..payload
        };
        arrivals::note(call, here.tasks().next())?;
        handoff.work_ids = here.task_ids().collect();
        if has_more(&here, contents.is_some()) {
            handoff.state_artefact_id = Some(keep_payload(call, workspace, envelope.payload)?);
        }
    }
    Ok(Imported { dry_run: input.dry_run, signers, handoff: Some(handoff), ..report })
}

/// The log entry in one item of a handoff file. An artefact's record counts only if its bytes came
/// too: otherwise a citation of it would open a local artefact with the same hash to other agents.
fn entry(item: Item, blobs: &HashSet<Hash>) -> Result<Option<Entry>> {
    let Item::Entry { signed, body } = item else { return Ok(None) };
    let entry = signed.into_entry().map_err(|_| unreadable())?;
    entry.authenticate().map_err(|_| unreadable())?;
    let entry = Entry { body: body.map(|text| Body { salt: [0; 32], text }), ..entry };
    let came_whole = artefact::described(&entry).is_some_and(|(hash, _)| blobs.contains(&hash));
    Ok((entry.header.kind != artefact::KIND || came_whole).then_some(entry))
}

/// Whether the handoff's payload says anything that the copied records and the message do not.
fn has_more(payload: &Payload, has_records: bool) -> bool {
    !payload.session_state.is_null()
        || payload.task_record.is_some()
        || !(has_records || payload.facts.is_empty())
}

/// Keeps the handoff's payload as an artefact of the person's, since a session's state belongs to
/// one agent and no agent here has accepted it.
fn keep_payload(call: &Call, workspace: Id, payload: String) -> Result<String> {
    let hash = blake3::hash(payload.as_bytes());
    if call.read(|db| artefact::is_recorded(db, &hash))? {
        return Ok(artefact::ids_of(&[hash]).concat());
    }
    let put = PutArtefact {
        text: Some(payload),
        mime_type: Some("application/json".to_owned()),
        tool_origin: Some("handoff".to_owned()),
        ..PutArtefact::default()
    };
    Ok(call.clone().at(workspace::place_of(call, workspace)?).invoke(&put)?.artefact_id)
}
