//! The person may give the start of an id in place of the whole.
//!
//! Agents may not. They copy ids and need no shortcut, and so a list of candidates never shows an id beyond a grant.

use baton_api::erasure::Erase;
use baton_api::{Arguments, Error, Operation};
use baton_log::Id;
use itertools::Itertools;
use serde_json::Value;

use crate::boundary::Gate;
use crate::ids::{self, Prefix};
use crate::sql::Sql;
use crate::{Call, Result, review};

/// Where the ids of each kind are.
const SOURCES: &[(Prefix, &str)] = &[
    (ids::WORK, "SELECT subject FROM view_work"),
    (ids::CHECKPOINT, "SELECT entry FROM view_checkpoints"),
    (ids::CONVERSATION, "SELECT id FROM conversations WHERE NOT is_erased"),
    (ids::OBSERVATION, "SELECT entry FROM view_observations"),
    (ids::FACT, "SELECT entry FROM view_facts"),
    (ids::DECISION, "SELECT subject FROM view_facts WHERE key GLOB 'd_*'"),
    (ids::CASE, "SELECT entry FROM heads WHERE kind GLOB 'case/*'"),
    (ids::CONSTRAINT, "SELECT subject FROM view_constraints"),
    (ids::HANDOFF, "SELECT subject FROM view_handoffs"),
    (ids::BOUNDARY, "SELECT entry FROM view_boundaries"),
    (ids::WORKSPACE, "SELECT subject FROM view_workspaces"),
    (ids::REVIEW, "SELECT subject FROM view_reviews"),
    (ids::LEASE, "SELECT id FROM leases"),
    (ids::APPROVAL, "SELECT subject FROM view_approvals"),
    (ids::WITHHELD, "SELECT id FROM init_quarantine"),
    (ids::KEY, "SELECT subject FROM view_keys"),
];

/// Likewise, for ids that are kept as text.
const TEXT_SOURCES: &[(&str, &str)] = &[
    ("art_", "SELECT 'art_' || hash FROM view_artefacts"),
    ("con_", "SELECT consolidation FROM view_facts WHERE consolidation IS NOT NULL"),
];

/// A slip in fewer digits could well name another record, and an erasure cannot be undone.
const FEWEST_DIGITS_TO_ERASE: usize = 4;
const MOST_LISTED: usize = 8;

/// Puts whole ids in the arguments that take one.
pub fn expand_arguments(call: &Call, arguments: &mut Arguments) -> Result<()> {
    if !call.caller.is_person() {
        return Ok(());
    }
    for (_, value) in arguments.iter_mut().filter(|(name, _)| takes_ids(name)) {
        let values = match value {
            Value::Array(values) => values.as_mut_slice(),
            one => std::slice::from_mut(one),
        };
        for value in values {
            let Value::String(typed) = value else { continue };
            *typed = match call.spec.name {
                Erase::NAME => expand_to_erase(call, typed)?,
                _ => expand(call, typed)?,
            };
        }
    }
    Ok(())
}

/// A session's id is a name that its agent chose.
fn takes_ids(argument: &str) -> bool {
    ["id", "from", "to", "supersedes", "package"].contains(&argument)
        || (argument.ends_with("_id") || argument.ends_with("_ids"))
            && !argument.starts_with("session_")
}

/// The one id that starts as typed. Text that starts none is left for the operation to judge.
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
        // A consolidation may have been given a name of its own, which another can begin with.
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

/// `erase` also takes a session's name, which wins however much it looks like an id.
fn expand_to_erase(call: &Call, typed: &str) -> Result<String> {
    let sql = "SELECT 1 FROM view_sessions WHERE name = ?";
    if call.read(|db| db.value::<bool>(sql, [typed]))?.is_some() {
        return Ok(typed.to_owned());
    }
    let whole = expand(call, typed)?;
    if whole != typed && digits(typed) < FEWEST_DIGITS_TO_ERASE {
        let next_step = format!("If you mean {whole}, give more of it.");
        return Err(
            Error::invalid(format!("`{typed}` is too short to erase by."), next_step).into()
        );
    }
    Ok(whole)
}

fn digits(id: &str) -> usize {
    id.trim().split_once('_').map_or(0, |(_, digits)| digits.len())
}

fn of_its_kind(gate: &Gate<'_>, start: &str) -> Result<Vec<String>> {
    let mut all = Vec::new();
    for (prefix, sql) in SOURCES.iter().filter(|(prefix, _)| prefix.starts(start)) {
        all.extend(prefix.show_all(&gate.db.column::<Id>(sql, [])?));
    }
    for (_, sql) in TEXT_SOURCES.iter().filter(|(letters, _)| start.starts_with(letters)) {
        all.extend(gate.db.column::<String>(sql, [])?);
    }
    // An open item is derived on reading, and stored nowhere.
    if ids::REVIEW.starts(start) {
        all.extend(review::open(gate, None)?.iter().map(|matter| ids::REVIEW.show(matter.id())));
    }
    Ok(all)
}
