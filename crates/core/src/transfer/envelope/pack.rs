//! Packs a signed handoff with the records that go with it: all of them for a file, and those that fit for a handoff
//! returned inline in a tool's answer.

use std::fs::File;
use std::io::{self, BufWriter, Write};

use baton_api::handoff::{CreateHandoff, GetHandoff, Handoff, Packed, SaveHandoff};
use baton_api::{Error, join_notices, printable};
use baton_log::Signer;
use data_encoding::BASE64;
use itertools::Itertools;

use super::changes;
use super::format::{Item, Writer};
use super::selection::Selection;
use crate::flows::handing_off;
use crate::kernel::boundary::Gate;
use crate::kernel::{Call, Result, workspace};
use crate::subjects::artefact::Outgoing;
use crate::subjects::handoff::envelope::Envelope;
use crate::subjects::handoff::ledger;
use crate::transfer::sync::CatchUp;

/// The most that each kind of contents may add to a handoff that is returned inline, since that passes through a model.
const INLINE_BYTES: usize = 32 << 10;
/// More log entries than this cannot fit in a handoff that is returned inline, since signatures do not compress.
const INLINE_ENTRIES: usize = INLINE_BYTES / 128;
/// A log of up to this many entries goes into a handoff file whole, which costs little and serves even a device that
/// has lost some of what it had.
const SMALL_LOG: usize = 2000;

pub fn create(call: &Call, input: CreateHandoff) -> Result<Handoff> {
    let is_inline = input.inline;
    let (envelope, notice) = handing_off::create(call, input)?;
    if !is_inline {
        return Ok(Handoff { notice, ..envelope.into_output(false) });
    }
    let (handoff, left_out) = inline(call, envelope)?;
    let left_out = (!left_out.is_empty()).then(|| {
        format!(
            "Not in this envelope: {}. `baton handoff save` writes a whole one.",
            left_out.join("; ")
        )
    });
    Ok(Handoff { notice: join_notices([notice, left_out]), ..handoff })
}

/// The handoff with the records that fit in a tool's answer, and a list of those that do not.
fn inline(call: &Call, envelope: Envelope) -> Result<(Handoff, Vec<String>)> {
    let mut selection = call.read_across(|gate| select(gate, &envelope, false))?;
    let signer = call.shared.signer();
    let fits =
        |items: &Vec<Item>| serde_json::to_vec(items).is_ok_and(|json| json.len() <= INLINE_BYTES);
    let mut left_out = std::mem::take(&mut selection.list.left_out);
    left_out.extend(selection.artefacts.iter().map(|it| format!("the bytes of {}", it.id())));

    let mut items = Vec::new();
    if let Some(mut catch_up) = catch_up(call, &selection)? {
        items.push(Item::Roster(BASE64.encode(&catch_up.roster(&signer)?)));
        catch_up.skip_what_all_have()?;
        let mut packs = Vec::new();
        while catch_up.entries_left() <= INLINE_ENTRIES
            && fits(&packs)
            && let Some(pack) = catch_up.next_pack(&signer)?
        {
            packs.push(Item::Pack(BASE64.encode(&pack)));
        }
        if !packs.is_empty() && fits(&packs) {
            items.extend(packs);
            selection.notes = None;
        }
    }
    if let Some(notes) = &selection.notes {
        items.push(Item::Notes(serde_json::to_string(notes)?));
    }
    match fits(&selection.entries) {
        true => items.extend(selection.entries),
        false => left_out.push("the work's earlier checkpoints".to_owned()),
    }

    let mut text = Vec::new();
    let mut writer = Writer::begin(&mut text, &envelope.into_output(true), &signer)?;
    items.iter().try_for_each(|item| writer.add(item))?;
    writer.finish()?;
    Ok((serde_json::from_slice(&text)?, left_out))
}

pub fn save(call: &Call, input: SaveHandoff) -> Result<Packed> {
    let call = &call.on_terms_of::<GetHandoff>()?;
    if input.with_changes && !call.caller.is_person() {
        let cause = "Only the person may put uncommitted changes in an envelope.";
        return Err(Error::denied(cause, "Leave out --with-changes, or ask the person.").into());
    }
    let envelope = call.read(|db| ledger::load_as_sender(db, call, &input.handoff_id))?;
    let mut selection =
        call.read_across(|gate| select(gate, &envelope, call.caller.is_person()))?;
    let out: Box<dyn Write> = match &input.transit {
        Some(name) => Box::new(BufWriter::new(File::create(call.transit(name)?)?)),
        None => Box::new(io::sink()),
    };
    let payload = envelope.read_payload()?;
    let (signer, handoff) = (call.shared.signer(), envelope.into_output(true));

    let mut writer = Writer::begin(out, &handoff, &signer)?;
    selection.entries.iter().try_for_each(|entry| writer.add(entry))?;
    for artefact in &selection.artefacts {
        add_artefact(call, &mut writer, artefact, &mut selection.list)?;
    }
    if call.caller.is_person() && input.transit.is_some() {
        changes::add(call, &payload, input.with_changes, &mut writer, &mut selection.list)?;
    }
    if !input.for_import
        && input.transit.is_some()
        && let Some(catch_up) = catch_up(call, &selection)?
    {
        // List the never-synced workspaces before the log entries, so that the receiver cannot sync those entries
        // before it knows.
        writer.add(&Item::KeptLocal(Vec::from_iter(selection.kept_local)))?;
        add_catch_up(&mut writer, catch_up, &signer)?;
        let line = "the rest of what a sync would send, without other artefacts, encrypted for your paired devices";
        selection.list.included.push(line.to_owned());
    }
    writer.finish()?;
    Ok(Packed { handoff_id: handoff.handoff_id, ..selection.list })
}

/// Selects the records that go with a handoff. Those of a project that is excluded from sync leave only if the person
/// is `shown` the list.
fn select(gate: &Gate<'_>, envelope: &Envelope, shown: bool) -> Result<Selection> {
    let mut selection = Selection::of(gate, envelope.terms.id, &envelope.read_payload()?)?;
    if selection.kept_local.is_empty() {
        return Ok(selection);
    }
    let names: Vec<_> =
        selection.kept_local.iter().map(|id| workspace::name(gate.db, *id)).try_collect()?;
    let names = printable(&names.iter().unique().join(", "));
    if shown {
        selection
            .list
            .warnings
            .push(format!("This takes records of {names}, which is kept local, off this machine."));
        selection.list.needs_consent = true;
        return Ok(selection);
    }
    let left_out = vec![format!("the records of {names}, which the person keeps local")];
    Ok(Selection { list: Packed { left_out, ..Packed::default() }, ..Selection::default() })
}

fn catch_up<'a>(call: &'a Call, selection: &Selection) -> Result<Option<CatchUp<'a>>> {
    CatchUp::begin(call, selection.ids.clone())
}

fn add_catch_up(
    writer: &mut Writer<'_, impl Write>,
    mut catch_up: CatchUp<'_>,
    signer: &Signer,
) -> Result<()> {
    if catch_up.entries_left() > SMALL_LOG {
        catch_up.skip_what_all_have()?;
    }
    writer.add(&Item::Roster(BASE64.encode(&catch_up.roster(signer)?)))?;
    while let Some(pack) = catch_up.next_pack(signer)? {
        writer.add(&Item::Pack(BASE64.encode(&pack)))?;
    }
    Ok(())
}

/// Adds an artefact's exact bytes. Masking would change its id, so one that holds a secret goes in only if the person
/// allows it.
fn add_artefact(
    call: &Call,
    writer: &mut Writer<'_, impl Write>,
    artefact: &Outgoing,
    list: &mut Packed,
) -> Result<()> {
    let id = artefact.id();
    let (file, secrets) = match artefact.open(call) {
        Ok(opened) => opened,
        Err(refusal) => {
            list.left_out.push(format!("{id}: {}", refusal.0.cause));
            return Ok(());
        }
    };
    if !secrets.is_empty() && !call.caller.is_person() {
        let kinds = secrets.iter().join(", ");
        list.left_out
            .push(format!("{id}: it holds a secret ({kinds}), so only the person may save it"));
        return Ok(());
    }
    changes::warn_of_secrets(list, &id, &secrets);
    list.included.push(format!("{id}, {} bytes", file.metadata()?.len()));
    Ok(writer.add_blob(&artefact.hash, file)?)
}
