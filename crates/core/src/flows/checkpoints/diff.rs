//! What changed between two checkpoints, field by field.

use baton_api::work::{Checkpoint, CheckpointDiff, DiffCheckpoints, FieldChange};
use itertools::{Either, Itertools};
use serde_json::{Map, Value};

use super::list;
use crate::kernel::boundary::Gate;
use crate::kernel::boundary::WorkId;
use crate::kernel::ids::TypedId;
use crate::kernel::{Call, Result};
use crate::subjects::work::CheckpointId;
use crate::subjects::work::survey;

pub fn diff(call: &Call, input: DiffCheckpoints) -> Result<CheckpointDiff> {
    let (from, to) = call.read_across(|gate| {
        let to = named(gate, &input.to)?;
        let from = input.from.as_ref().or(to.supersedes.first());
        Ok((from.map(|id| named(gate, id)).transpose()?, to))
    })?;
    let (before, after) = (from.as_ref().map_or(Ok(Map::new()), fields)?, fields(&to)?);
    let changes = after.keys().chain(before.keys()).unique().filter_map(|field| {
        let (kept_before, removed) = split(items(before.get(field)), items(after.get(field)));
        let (kept_after, added) = split(items(after.get(field)), items(before.get(field)));
        let reordered = kept_before != kept_after;
        (reordered || !removed.is_empty() || !added.is_empty()).then(|| FieldChange {
            field: field.clone(),
            removed,
            added,
            reordered,
        })
    });
    Ok(CheckpointDiff {
        changes: changes.collect(),
        from: from.map(|from| from.checkpoint_id),
        to: to.checkpoint_id,
    })
}

/// Loads the checkpoint for a checkpoint id or a work id. A work id means the checkpoint that the
/// work item's brief is built on.
fn named(gate: &Gate<'_>, name: &str) -> Result<Checkpoint> {
    let id = match WorkId::parse(name) {
        Ok(work) => survey::require(gate.db, work)?.lead().id,
        Err(unknown) if name.starts_with(WorkId::PREFIX) => return Err(unknown),
        Err(_) => CheckpointId::parse(name)?,
    };
    list::find(gate, id)
}

fn fields(checkpoint: &Checkpoint) -> Result<Map<String, Value>> {
    let mut fields: Map<_, _> = serde_json::from_value(serde_json::to_value(&checkpoint.notes)?)?;
    for (name, value) in [("branch", &checkpoint.branch), ("commit", &checkpoint.commit)] {
        fields.extend(value.clone().map(|value| (name.to_owned(), value.into())));
    }
    Ok(fields)
}

fn items(field: Option<&Value>) -> &[Value] {
    match field {
        None => &[],
        Some(Value::Array(items)) => items,
        Some(one) => std::slice::from_ref(one),
    }
}

/// Splits `items` into those that are also in `others` and those that are not. Duplicates count: an
/// item that occurs twice needs two matches in `others`.
fn split<'a>(items: &'a [Value], others: &[Value]) -> (Vec<&'a Value>, Vec<Value>) {
    let mut unmatched = others.iter().counts();
    items.iter().partition_map(|item| match unmatched.get_mut(item) {
        Some(count) if *count > 0 => {
            *count -= 1;
            Either::Left(item)
        }
        _ => Either::Right(item.clone()),
    })
}
