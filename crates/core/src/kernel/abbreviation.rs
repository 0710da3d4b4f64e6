//! The person may give the start of an id in place of the whole.
//!
//! Agents may not. They copy ids and need no shortcut, and this way a list of matching ids can never show an agent an
//! id that it may not see.

use baton_api::erasure::Erase;
use baton_api::{Arguments, Error, Operation};
use itertools::Itertools;
use serde_json::Value;

use super::boundary::Gate;
use super::sql::Sql;
use super::{Call, Result, ids};
use crate::kernel::ids::TypedId;

/// Where to find all the ids of one kind of record, in order to expand an abbreviated id.
pub struct IdSource {
    /// The prefix of these ids, such as `wk_`.
    pub prefix: &'static str,
    pub query: &'static str,
    /// Runs the query, and formats each id with its prefix.
    pub run: fn(&Gate<'_>, &str) -> Result<Vec<String>>,
}

impl IdSource {
    /// `query` selects every id of the type.
    pub const fn of<T: TypedId>(query: &'static str) -> Self {
        Self {
            prefix: T::PREFIX,
            query,
            run: |gate, query| Ok(ids::show_all::<T>(&gate.db.column(query, [])?)),
        }
    }

    /// A source of ids that are stored as text, prefix included.
    pub const fn of_text(prefix: &'static str, query: &'static str) -> Self {
        Self { prefix, query, run: |gate, query| gate.db.column(query, []) }
    }
}

const MOST_LISTED: usize = 8;

/// Replaces each abbreviated id among the arguments with the whole id.
pub fn expand_arguments(call: &Call, arguments: &mut Arguments) -> Result<()> {
    // `erase` expands its argument itself, by a stricter rule.
    if !call.caller.is_person() || call.spec.name == Erase::NAME {
        return Ok(());
    }
    for (_, value) in arguments.iter_mut().filter(|(name, _)| takes_ids(name)) {
        let values = match value {
            Value::Array(values) => values.as_mut_slice(),
            one => std::slice::from_mut(one),
        };
        for value in values {
            let Value::String(typed) = value else { continue };
            *typed = expand(call, typed)?;
        }
    }
    Ok(())
}

/// Whether this argument holds ids that may be abbreviated. A session's id does not count, since it is a name that its
/// agent chose.
fn takes_ids(argument: &str) -> bool {
    ["id", "from", "to", "supersedes", "package"].contains(&argument)
        || (argument.ends_with("_id") || argument.ends_with("_ids"))
            && !argument.starts_with("session_")
}

/// The only id that starts with `typed`. If no id does, the text is passed on unchanged for the operation to judge.
pub fn expand(call: &Call, typed: &str) -> Result<String> {
    let start = format!("{:.80}", typed.trim()).to_ascii_lowercase();
    let is_partial =
        digits(&start) > 0 && (start.starts_with("art_") || ids::any(&start).is_none());
    if !is_partial || !call.caller.is_person() {
        return Ok(typed.to_owned());
    }
    let mut found = call.read_across(|gate| of_its_kind(gate, &start))?;
    found.retain(|id| id.starts_with(&start));
    match found.into_iter().sorted().dedup().collect_vec().as_slice() {
        [] => Ok(typed.to_owned()),
        // Prefer an exact match. A merge of facts can have a name chosen by its caller, and one such name may be the
        // start of another.
        [first, ..] if *first == start => Ok(typed.to_owned()),
        [only] => Ok(only.clone()),
        several => {
            let listed = several.iter().take(MOST_LISTED).join(", ");
            let more = if several.len() > MOST_LISTED { " and more" } else { "" };
            let cause = format!("`{start}` is the start of {} ids: {listed}{more}.", several.len());
            Err(Error::invalid(cause, "Give more of the one that you mean.").into())
        }
    }
}

pub fn digits(id: &str) -> usize {
    id.trim().split_once('_').map_or(0, |(_, digits)| digits.len())
}

fn of_its_kind(gate: &Gate<'_>, start: &str) -> Result<Vec<String>> {
    let sources = gate.call.shared.subjects.iter().flat_map(|subject| subject.ids);
    let matching = sources.filter(|source| start.starts_with(source.prefix));
    matching.map(|source| (source.run)(gate, source.query)).flatten_ok().collect()
}
