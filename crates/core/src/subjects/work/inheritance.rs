//! What a new checkpoint takes over from those that it replaces, and what its author withdraws of
//! that. It takes over constraints, decisions, and objectives that were set aside unfinished.

use baton_api::Error;
use baton_recall::tokens;
use itertools::Itertools;

use super::checkpoint::{Checkpoint, LoadedCheckpoint};
use super::standing::{self, Omitted};
use super::{CheckpointId, wording};
use crate::kernel::Result;
use crate::kernel::boundary::{Gate, Ownership};
use crate::kernel::record;

/// The most constraints and decisions that one call may withdraw. Each is named by a quotation,
/// which is compared with every one that still applies.
const MOST_RETIRED_AT_ONCE: usize = 100;
/// The most earlier, unfinished objectives that one work item keeps listing. Older ones remain in
/// its history.
pub const MOST_SET_ASIDE: usize = 10;

pub struct Inheritance {
    pub omitted: Omitted,
    /// A sentence naming the quotations that were given in `retire` but withdrew no constraint or
    /// decision, if there were any.
    pub not_retired: Option<String>,
}

/// Fills in what `checkpoint` inherits from `parents`, without whatever `retire` quotes.
pub fn inherit(
    gate: &Gate<'_>,
    ownership: Ownership,
    parents: &[CheckpointId],
    retire: &[String],
    checkpoint: &mut Checkpoint,
) -> Result<Inheritance> {
    if retire.len() > MOST_RETIRED_AT_ONCE {
        let cause = format!(
            "`retire` has {} items, and the limit is {MOST_RETIRED_AT_ONCE}.",
            retire.len()
        );
        return Err(Error::invalid(cause, "Retire the rest with the next checkpoint.").into());
    }
    let statements = standing::inherited(gate.db, ownership.work, parents)?;
    let set_aside = parents.iter().map(|parent| set_aside_at(gate, *parent)).flatten_ok();
    checkpoint.set_aside = set_aside.process_results(|ids| ids.unique().collect())?;

    let mut unmatched = Vec::new();
    if !retire.is_empty() {
        // Only what the caller may read can be withdrawn, or the caller could use quotations to
        // guess at hidden text.
        let readable = standing::readable(gate, &statements)?;
        let objectives = LoadedCheckpoint::load_all(gate, ownership, &checkpoint.set_aside)?;
        let texts = readable.iter().map(|statement| statement.text.as_str());
        let texts = texts.chain(objectives.iter().map(LoadedCheckpoint::objective));
        let texts = texts.map(wording::fold).collect_vec();
        for quotation in retire {
            match find(quotation, &texts) {
                Some(index) if index < readable.len() => {
                    checkpoint.retired.push(readable[index].at)
                }
                Some(index) => {
                    checkpoint.set_aside.retain(|id| *id != objectives[index - readable.len()].id);
                }
                None => unmatched.push(quotation),
            }
        }
    }
    let quote = |text: &&String| format!("{:?}", tokens::clip(text, 20));
    let not_retired = (!unmatched.is_empty()).then(|| {
        let quoted = unmatched.iter().take(5).map(quote).join(", ");
        format!(
            "No standing constraint, decision or objective, or more than one, matches {quoted}."
        )
    });
    Ok(Inheritance { omitted: standing::carry(checkpoint, statements), not_retired })
}

fn set_aside_at(gate: &Gate<'_>, id: CheckpointId) -> Result<Vec<CheckpointId>> {
    let load = |id| record::load::<Checkpoint>(gate.db, id);
    let Some(stored) = load(id)? else { return Ok(Vec::new()) };
    let content = stored.record.restates.map_or(Ok(Some(stored)), load)?;
    Ok(content.map(|stored| stored.record.set_aside).unwrap_or_default())
}

/// The index of the one text that `quotation` equals or, failing that, is a part of. A brief may
/// have shortened the text, so the start of it is enough.
fn find(quotation: &str, folded_texts: &[String]) -> Option<usize> {
    let quoted = wording::fold(quotation);
    let is_part = |text: &String| !quoted.is_empty() && text.contains(&quoted);
    let without_reason = |text: &String| text.split(wording::BECAUSE).next() == Some(&quoted);
    let equal = folded_texts.iter().position(|text| *text == quoted || without_reason(text));
    equal.or_else(|| folded_texts.iter().positions(is_part).exactly_one().ok())
}
