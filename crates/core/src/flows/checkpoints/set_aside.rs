//! Keeps an unfinished objective in sight when an agent starts an unrelated task in the same work
//! item, as happens when it reuses yesterday's `work_id` or session name.

use baton_api::work::{Notes, Status};
use itertools::Itertools;

use super::topic::Topic;
use crate::kernel::Result;
use crate::kernel::boundary::{Gate, Ownership};
use crate::subjects::work::checkpoint::{Checkpoint, LoadedCheckpoint};
use crate::subjects::work::inheritance::MOST_SET_ASIDE;
use crate::subjects::work::survey::Item;

/// Records as "set aside" each unfinished objective in `replaced` that is unrelated to the new
/// checkpoint, and takes an objective off that list if the checkpoint returns to it. Returns a
/// notice if anything was set aside.
pub fn update(
    gate: &Gate<'_>,
    ownership: Ownership,
    replaced: &[LoadedCheckpoint],
    checkpoint: &mut Checkpoint,
) -> Result<Option<String>> {
    let notes = &checkpoint.notes;
    let Some(objective) = notes.objective.as_deref() else { return Ok(None) };
    for earlier in LoadedCheckpoint::load_all(gate, ownership, &checkpoint.set_aside)? {
        if Topic::of([objective]).overlaps(&Topic::of([earlier.objective()])) {
            checkpoint.set_aside.retain(|id| *id != earlier.id);
        }
    }
    let displaced = replaced
        .iter()
        .filter(|it| it.notes().status != Status::Done && is_unrelated(notes, it.notes()))
        .unique_by(|it| it.objective())
        .map(|it| it.id)
        .collect_vec();
    let notice = (!displaced.is_empty()).then(|| {
        "This work had another, unfinished objective, which stays listed as set aside. If that no longer holds, \
         quote it in `retire`. For a new task, use a new session_id and no work_id."
            .to_owned()
    });
    checkpoint.set_aside.splice(..0, displaced);
    checkpoint.set_aside.truncate(MOST_SET_ASIDE);
    Ok(notice)
}

/// Whether neither checkpoint mentions the other's objective, and the later does not mention the
/// earlier's next step.
fn is_unrelated(later: &Notes, earlier: &Notes) -> bool {
    let objective = |notes: &Notes| Topic::of(notes.objective.as_deref());
    let everything = |notes: &Notes| {
        let done = notes.completed_work.iter().map(|claim| &claim.text);
        let fields = [&notes.objective, &notes.summary, &notes.next_action].into_iter().flatten();
        Topic::of(fields.chain(&notes.pending_work).chain(done).map(String::as_str))
    };
    let (new, old, all_new) = (objective(later), objective(earlier), everything(later));
    !(new.is_empty()
        || old.is_empty()
        || old.overlaps(&all_new)
        || new.overlaps(&everything(earlier))
        || Topic::of(earlier.next_step()).overlaps(&all_new))
}

/// The last checkpoint of each objective that a work item left unfinished when it moved on to an
/// unrelated one.
pub fn of(gate: &Gate<'_>, item: &Item) -> Result<Vec<LoadedCheckpoint>> {
    let ownership = item.lead().ownership;
    let heads = item.heads.iter().filter(|head| head.has_set_aside).map(|head| head.id);
    let heads = LoadedCheckpoint::load_all(gate, ownership, &heads.collect_vec())?;
    let ids = heads.into_iter().flat_map(|head| head.source.record.set_aside).unique();
    let mut earlier = LoadedCheckpoint::load_all(gate, ownership, &ids.collect_vec())?;
    earlier.retain(|loaded| !loaded.objective().is_empty());
    Ok(earlier)
}
