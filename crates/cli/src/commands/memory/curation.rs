//! The commands that consolidate facts, and that look through cases or all projects.

use baton_api::memory::{self, ConsolidationStatus, UndoConsolidation};
use baton_api::oversight::{BrowseMemory, MemoryItem};
use baton_api::{Error, ago};
use jiff::Timestamp;

use super::naming::Named;
use crate::console::{Console, Outcome, count, table};

/// Facts whose confidence reaches a floor are protected from being merged. That is meant for
/// agents, so the person's commands use a floor above 1, which protects none.
const NO_CONFIDENCE_FLOOR: f64 = 2.0;

#[derive(clap::Args)]
pub struct Consolidate {
    /// The entity that the result is stored under
    entity: String,
    /// The key that the result is stored under
    key: String,
    /// The value that stands [default: the value that they all have]
    #[arg(allow_negative_numbers = true)]
    value: Option<String>,
    /// Also replace the fact under this other name
    #[arg(long, num_args = 2, value_names = ["ENTITY", "KEY"])]
    with: Vec<String>,
}

impl Consolidate {
    pub fn run(self, console: &Console) -> Outcome {
        let Self { entity, key, value, with } = self;
        let mut targets = Vec::new();
        for [entity, key] in with.as_chunks().0 {
            targets.extend(Named::new(entity, key).current(console)?);
        }
        match Named::new(&entity, &key).current(console) {
            // The merged fact may be stored under an entity and key that do not exist yet.
            Err(error) if error.code == baton_api::Code::NotFound && !targets.is_empty() => {}
            own => targets.extend(own?),
        }
        let is_shared = |value: &String| {
            targets.iter().all(|fact| fact.value == *value && fact.clipped.is_none())
        };
        let shared = targets.first().map(|fact| fact.value.clone()).filter(is_shared);
        let canonical_value = value.or(shared).ok_or_else(|| {
            let values = Vec::from_iter(targets.iter().map(|fact| format!("{:.40}", fact.value)));
            let cause = format!("The values differ: {}.", values.join(", "));
            Error::invalid(cause, "Give the one that stands, after the key.")
        })?;
        let name = shlex::try_join([entity.as_str(), key.as_str()]).unwrap_or_default();
        let input = memory::Consolidate {
            entity,
            key,
            canonical_value,
            target_fact_ids: targets.into_iter().map(|fact| fact.fact_id).collect(),
            protected_confidence_floor: Some(NO_CONFIDENCE_FLOOR),
            ..memory::Consolidate::default()
        };
        console.show(&console.call(&input)?, |done| {
            let replaced = count(done.receipt.superseded_fact_ids.len(), "fact", "facts");
            let id = &done.receipt.canonical_fact_id;
            format!("Stored {id} in place of {replaced}. To take it back: baton memory undo {name}")
        })
    }
}

pub fn undo(console: &Console, consolidated: &Named) -> Outcome {
    let consolidation_id = Some(consolidated.id(console)?);
    let undone = console.call(&UndoConsolidation { consolidation_id, ..Default::default() })?;
    console.show(&undone, |undone| match undone.status {
        ConsolidationStatus::AlreadyUndone => "That was undone already.".to_owned(),
        _ => format!("Brought back {}.", count(undone.restored_fact_ids.len(), "fact", "facts")),
    })
}

pub fn browse(console: &Console, input: &BrowseMemory, when_empty: &str) -> Outcome {
    let row = |item: &MemoryItem| {
        let case = item.case.as_ref();
        let result = case.map(|case| if case.success { "worked" } else { "failed" });
        [
            item.id.clone(),
            if input.workspace_id.is_none() { item.workspace.clone() } else { String::new() },
            item.title.clone(),
            case.map(|case| case.action.clone()).unwrap_or_default(),
            result.unwrap_or_default().to_owned(),
            item.text.clone(),
            item.agent.clone(),
            ago(item.stored_at, Timestamp::now()),
        ]
    };
    console.show(&console.call(input)?, |found| {
        let headings = ["ID", "WORKSPACE", "ABOUT", "TRIED", "RESULT", "TEXT", "BY", "STORED"];
        let more = found.next_cursor.as_ref().map_or("", |_| "\nThere are more: raise --limit");
        table(headings, found.items.iter().map(row), when_empty) + more
    })
}
