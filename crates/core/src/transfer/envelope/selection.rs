//! Chooses the records that go with a handoff file, masks their secrets, and writes the list that
//! the sender is shown.

use std::collections::{BTreeSet, HashSet};

use baton_api::boundary::Permission;
use baton_api::handoff::Packed;
use baton_api::work::Notes;
use baton_api::{Json, printable};
use baton_log::{Entry, Id};
use itertools::Itertools;
use serde_json::Value;

use super::format::Item;
use crate::flows::checkpoints::list;
use crate::kernel::boundary::{Gate, Screen, WorkId};
use crate::kernel::ids::TypedId;
use crate::kernel::record::{self, Record};
use crate::kernel::{Result, agent, ids, origin, workspace};
use crate::subjects::artefact::{self, Outgoing};
use crate::subjects::handoff::{HandoffId, Payload};
use crate::subjects::memory::{self, FactId};
use crate::subjects::work::checkpoint::{Checkpoint, LoadedCheckpoint};
use crate::subjects::work::{self, CheckpointId, survey};
use crate::transfer::export::EntryLine;
use crate::transfer::sync::KeptLocal;

/// The kinds of entry that give the names of the records' authors and projects.
const NAMING_KINDS: [&str; 3] = [agent::Grant::KIND, origin::KIND, workspace::Aliases::KIND];

#[derive(Default)]
pub struct Selection {
    pub entries: Vec<Item>,
    /// The ids of those entries, and of the handoff's own.
    pub ids: HashSet<Id>,
    /// The masked notes of the first work item's latest checkpoint.
    pub notes: Option<Notes>,
    pub artefacts: Vec<Outgoing>,
    /// The workspaces, among those of the selected records, that the person has excluded from sync.
    pub kept_local: BTreeSet<Id>,
    pub list: Packed,
}

impl Selection {
    pub fn of(gate: &Gate<'_>, handoff: HandoffId, payload: &Payload) -> Result<Self> {
        let mut selector = Selector {
            gate,
            screen: Screen::default(),
            named: BTreeSet::from([payload.workspace]),
            cited: payload.artefact_ids.clone(),
            selection: Self::default(),
        };
        payload.work_ids.iter().try_for_each(|work| selector.add_work(*work))?;
        selector.add_facts(payload)?;
        selector.add_artefacts(&payload.artefact_ids)?;
        selector.add_names()?;
        let Selector { mut selection, screen, .. } = selector;
        selection.list.warnings.extend(screen.notice());
        selection
            .ids
            .extend(baton_log::headers_of(gate.db, handoff)?.into_iter().map(|(id, _)| id));
        selection.find_kept_local(gate, payload)?;
        Ok(selection)
    }

    fn find_kept_local(&mut self, gate: &Gate<'_>, payload: &Payload) -> Result<()> {
        let local = KeptLocal::load(gate.db, &*gate.call.syncing().state()?)?;
        self.kept_local
            .extend(Some(payload.workspace).filter(|workspace| local.keeps_project(*workspace)));
        for id in self.ids.iter().copied().chain(payload.sources()) {
            let workspace = baton_log::header(gate.db, id)?.map(|header| header.workspace);
            self.kept_local.extend(workspace.filter(|workspace| local.keeps_project(*workspace)));
        }
        Ok(())
    }
}

struct Selector<'a> {
    gate: &'a Gate<'a>,
    screen: Screen<'static>,
    /// The agents and workspaces that the selected entries refer to.
    named: BTreeSet<Id>,
    /// The ids of the artefacts that the handoff names or that its work cites.
    cited: Vec<String>,
    selection: Selection,
}

impl Selector<'_> {
    /// Adds a work item with its whole history, if the caller may still hand it over.
    fn add_work(&mut self, work: WorkId) -> Result<()> {
        let (gate, id) = (self.gate, work.show());
        let item = survey::item(gate.db, work)?;
        let Some(item) =
            item.filter(|it| gate.allows_whole(it.lead().ownership, Permission::Write))
        else {
            self.selection.list.left_out.push(format!(
                "{id}: it is erased, not on this machine, or no longer yours to hand over"
            ));
            return Ok(());
        };
        let (lead, mut checkpoints) = (item.lead(), 0);
        for (entry, header) in baton_log::headers_of(gate.db, work)? {
            let Some(entry) = baton_log::get(gate.db, entry)? else { continue };
            let body = match record::decode::<Checkpoint>(&entry) {
                Some(mut checkpoint) => {
                    gate.pass(
                        lead.ownership,
                        header.agent,
                        Permission::Read,
                        CheckpointId(entry.id()).show(),
                    )?;
                    checkpoint.notes = self.screen.typed(&checkpoint.notes)?;
                    self.cited.extend(work::cited_in(&checkpoint.notes)?);
                    checkpoints += 1;
                    Some(Json::of(&checkpoint)?)
                }
                None => record::decode::<work::Root>(&entry).as_ref().map(Json::of).transpose()?,
            };
            self.add(entry, body)?;
        }
        if self.selection.notes.is_none() {
            let latest = LoadedCheckpoint::load_whole(gate, lead.ownership, lead.id)?;
            self.selection.notes =
                latest.map(|it| self.screen.typed(&it.into_whole_notes())).transpose()?;
        }
        let objective = list::summary(gate, &item)?.objective.unwrap_or_default();
        let objective = printable(&self.screen.text("", &objective));
        self.selection
            .list
            .included
            .push(format!("{id} \"{objective}\", with {}", counted(checkpoints, "checkpoint")));
        Ok(())
    }

    fn add_facts(&mut self, payload: &Payload) -> Result<()> {
        let mut facts = 0;
        for id in payload.facts.iter().filter_map(|fact| ids::any(&fact.fact_id)) {
            if let Some(body) =
                memory::copying::outgoing(self.gate.db, FactId(id), &mut self.screen)?
                && let Some(entry) = baton_log::get(self.gate.db, id)?
            {
                self.add(entry, Some(body))?;
                facts += 1;
            }
        }
        self.selection.list.included.extend((facts > 0).then(|| counted(facts, "fact")));
        Ok(())
    }

    fn add_artefacts(&mut self, named: &[String]) -> Result<()> {
        for id in std::mem::take(&mut self.cited).into_iter().unique() {
            match artefact::outgoing(self.gate, &id, named) {
                Ok(found) if self.selection.artefacts.iter().any(|it| it.hash == found.hash) => {}
                Ok(found) => {
                    for (entry, owner) in &found.records {
                        self.named.insert(*owner);
                        self.add_as_stored(*entry)?;
                    }
                    self.selection.artefacts.push(found);
                }
                Err(refusal) => {
                    self.selection.list.left_out.push(format!("{id}: {}", refusal.0.cause))
                }
            }
        }
        Ok(())
    }

    fn add_names(&mut self) -> Result<()> {
        for subject in std::mem::take(&mut self.named) {
            for (id, header) in baton_log::headers_of(self.gate.db, subject)? {
                if NAMING_KINDS.contains(&header.kind.as_str()) {
                    self.add_as_stored(id)?;
                }
            }
        }
        Ok(())
    }

    fn add_as_stored(&mut self, id: Id) -> Result<()> {
        let Some(mut entry) = baton_log::get(self.gate.db, id)? else { return Ok(()) };
        let body = entry.body.take().map(|body| Json::from_text(body.text)).transpose()?;
        self.add(entry, body)
    }

    fn add(&mut self, entry: Entry, body: Option<Json>) -> Result<()> {
        self.named.extend([entry.header.agent, entry.header.workspace]);
        self.selection.ids.insert(entry.id());
        let body = body.map(|body| serde_json::from_str(body.get())).transpose()?;
        let body = body.map(|body| self.masked(body).to_string());
        let signed = EntryLine::of(&Entry { body: None, ..entry });
        self.selection.entries.push(Item::Entry { signed, body });
        Ok(())
    }

    /// Masks every string of a body, since a secret can also be in a branch's or a session's name.
    fn masked(&mut self, value: Value) -> Value {
        match value {
            Value::String(text) => self.screen.text("", &text).into(),
            Value::Array(items) => items.into_iter().map(|item| self.masked(item)).collect(),
            Value::Object(fields) => {
                let field = |(name, value): (String, Value)| {
                    (self.screen.text("", &name), self.masked(value))
                };
                Value::Object(fields.into_iter().map(field).collect())
            }
            other => other,
        }
    }
}

pub fn counted(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}
