//! A hook says that a session has started, or goes on after compaction.

use std::path::Path;

use baton_api::event::{Hook, Slot};
use baton_api::init::InitWorkspace;
use baton_workspace::watch::has_instructions;

use super::turns::Conversation;
use super::{Draft, work};
use crate::workspace::{self, Place};
use crate::{Call, Result, init};

const SMALLEST_REPORT: usize = 50;

pub fn started(call: &Call, hook: Hook, work_id: Option<String>, budget: usize) -> Result<Draft> {
    let conversation = Conversation::of(call, &hook);
    let Hook { name, after_compaction, .. } = hook;
    // What is remembered only spares a repetition, so a full disk must not cost the brief.
    if !call.write_aside(move |tx| conversation.claim_greeting(tx, &name)).unwrap_or(true) {
        return Ok(Draft::default());
    }
    // A poisoned file is worth finding even in a project of which there is nothing to say.
    if call.place.checkout.as_ref().is_some_and(|checkout| has_instructions(&checkout.root)) {
        init::note_use(call);
    }
    let folder = init::nearest(&call.place).filter(|_| call.caller.may_call::<InitWorkspace>());
    let share = folder.map_or(0, |_| (budget / 3).max(SMALLEST_REPORT));
    let report = match folder {
        Some(folder) if after_compaction => last_status(call, folder)?,
        Some(folder) => Some(run_init(call, folder, share)),
        None => None,
    };

    // After INIT, whose own writes are not the agent's; and beside the brief, since each waits for git.
    let mut draft = std::thread::scope(|threads| {
        if let Some(checkout) = call.place.checkout.as_ref().filter(|_| !after_compaction) {
            threads.spawn(move || {
                let tree = checkout.without_init_records(checkout.tree_state(&[]));
                let noted = call.write_aside(move |tx| conversation.begin_turn(tx, &tree));
                noted
                    .inspect_err(
                        |failure| tracing::warn!(error = %failure.0, "a tree was not noted"),
                    )
                    .ok()
            });
        }
        work::greeting(call, work_id, budget - share)
    })?;
    if let Some(report) = report {
        draft.say(Slot::Orient, None, format!("## INIT\n{}", report.trim_end()));
    }
    Ok(draft)
}

/// Its report, or why there is none. The brief is given either way.
fn run_init(call: &Call, folder: &Path, budget: usize) -> String {
    let run = || {
        let place = Place { folder: Some(folder.to_owned()), ..workspace::settled(call)? };
        let input = InitWorkspace { token_budget: Some(budget), ..InitWorkspace::default() };
        call.clone().at(place).invoke(&input)
    };
    match run() {
        Ok(report) => report.context.unwrap_or_default(),
        Err(failure) => {
            format!("It could not run. {}", baton_api::printable(&failure.0.to_string()))
        }
    }
}

fn last_status(call: &Call, folder: &Path) -> Result<Option<String>> {
    let watched = call.read(init::watched)?.into_iter().find(|watched| watched.folder == folder);
    let status = watched.and_then(|watched| watched.status);
    Ok(status.map(|status| format!("Status: {status}. `workspace_init` gives the files again.")))
}
