//! Answers the event that an agent is looking at a file, with the rules, leases and facts that
//! concern that file.

use std::path::{Path, PathBuf};

use baton_api::constraint::{CheckConstraints, ProposedAction};
use baton_api::event::Slot;
use baton_api::lease::CheckLease;
use baton_api::memory::{Fact, Freshness, QueryFacts};
use baton_api::{Error, limits};
use serde_json::Map;

use super::{Draft, quote};
use crate::flows::verdict;
use crate::kernel::boundary::as_shown;
use crate::kernel::{Call, Result, agent};
use crate::subjects::constraint::Action;
use crate::subjects::{lease, memory};

/// How many facts to fetch by searching for the file's name. Only those that really name the file
/// are then reported.
const FACTS_SEARCHED: usize = 50;

pub fn in_focus(call: &Call, path: Option<String>) -> Result<Draft> {
    let path = path.filter(|path| !path.trim().is_empty()).ok_or_else(|| {
        Error::invalid(
            "`file_in_focus` needs `path`.",
            "Give it whole, or from the project's root.",
        )
    })?;
    limits::QUERY.check(path.len())?;
    let file = in_project(call, &path);

    let mut draft = Draft::default();
    if call.caller.may_call::<CheckConstraints>() {
        let edit = ProposedAction {
            tool_name: Some("edit".to_owned()),
            tool_parameters: Some(Map::from_iter([("path".to_owned(), path.into())])),
            ..ProposedAction::default()
        };
        let checked = verdict::judge(call, &Action::new(edit)?)?.checked;
        draft.left_out = checked.matched - checked.matches.len();
        checked.matches.into_iter().for_each(|rule| draft.rule("Editing it breaks", rule));
    }
    if call.caller.may_call::<CheckLease>() {
        let leases =
            call.read(|db| lease::held_by_others(db, call, std::slice::from_ref(&file)))?;
        leases.into_iter().for_each(|lease| draft.lease(call, lease));
    }
    if call.caller.may_call::<QueryFacts>() {
        for fact in facts_about(call, &file)? {
            let said = format!("{} {}: {}", fact.entity, fact.key, fact.value);
            let said = quote(&as_shown(call, agent::id(&fact.actor), &said));
            let stale = if fact.freshness == Freshness::Stale { " (stale)" } else { "" };
            let contested = if fact.contested_with.is_empty() { "" } else { " (contested)" };
            draft.say(
                Slot::Orient,
                Some(fact.fact_id),
                format!("{} noted{stale}{contested}: {said}", fact.actor),
            );
        }
    }
    Ok(draft)
}

fn in_project(call: &Call, path: &str) -> PathBuf {
    call.place.checkout.as_ref().map_or_else(|| path.into(), |checkout| checkout.root.join(path))
}

fn facts_about(call: &Call, file: &Path) -> Result<Vec<Fact>> {
    let Some(name) = file.file_name() else { return Ok(Vec::new()) };
    let query = Some(name.to_string_lossy().into_owned());
    let search = QueryFacts { query, top_k: Some(FACTS_SEARCHED), ..QueryFacts::default() };
    let mut facts = call.read_across(|gate| {
        memory::rows(gate.db, call, memory::select(gate, &search)?.facts, None)
    })?;
    facts
        .retain(|fact| [&fact.entity, &fact.key, &fact.value].iter().any(|text| names(text, file)));
    Ok(facts)
}

/// Whether `text` mentions the file's path or a suffix of it. For the file `src/cart.rs`, `cart.rs`
/// matches and `tests/cart.rs` does not.
fn names(text: &str, file: &Path) -> bool {
    let words = text.split(|c: char| c.is_whitespace() || "\"'`(),:;".contains(c));
    words
        .chain([text])
        .map(|word| word.trim_start_matches("./").trim_end_matches(['.', '?', '!']))
        .any(|word| !word.is_empty() && file.ends_with(word))
}
