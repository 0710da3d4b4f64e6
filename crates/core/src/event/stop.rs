//! A turn has ended, or is about to be compacted: what it did to the tree should not go unrecorded.

use baton_api::event::{Hook, Slot};
use baton_api::work::SessionCheckpoint;
use baton_workspace::{Checkout, TreeState};

use super::Draft;
use super::turns::Conversation;
use crate::{Call, Result, agent, work, workspace};

const ASK: &str = "Files have changed since the last checkpoint. Call `session_checkpoint` once now, so that any agent can \
                   carry on: the objective, what is done, what is pending, the next step, and the `work_id` if this \
                   continues known work. Then stop.";

pub fn turn_ended(call: &Call, hook: &Hook) -> Result<Draft> {
    let mut draft = Draft::default();
    let Some((checkout, tree)) = tree(call) else { return Ok(draft) };
    let conversation = Conversation::of(call, hook);
    let has_changed = call.read(|db| conversation.has_changed(db, &tree))?;
    if has_changed == Some(false) {
        return Ok(draft);
    }
    let should_ask = observe_if_unsaved(call, hook, checkout, &tree, has_changed)?
        && hook.may_continue
        && call.shared.environment.settings.hooks.ask_for_checkpoint;
    let asks = call.write_aside(move |tx| {
        conversation.begin_turn(tx, &tree)?;
        Ok(should_ask && conversation.claim_ask(tx)?)
    })?;
    if asks {
        draft.say(Slot::NextAction, None, ASK.to_owned());
    }
    Ok(draft)
}

/// No client lets the model act at this point, so there is nothing to say. The turn goes on, and its end may still ask.
pub fn compacting(call: &Call, hook: &Hook) -> Result<Draft> {
    if let Some((checkout, tree)) = tree(call) {
        let has_changed = call.read(|db| Conversation::of(call, hook).has_changed(db, &tree))?;
        if has_changed != Some(false) {
            observe_if_unsaved(call, hook, checkout, &tree, has_changed)?;
        }
    }
    Ok(Draft::default())
}

/// Only git can tell what has changed, and only an agent that may write checkpoints is observed.
fn tree(call: &Call) -> Option<(&Checkout, TreeState)> {
    let checkout =
        call.place.checkout.as_ref().filter(|_| call.caller.may_call::<SessionCheckpoint>())?;
    Some((checkout, checkout.without_init_records(checkout.tree_state(&[]))))
        .filter(|(_, tree)| tree.from_git)
}

/// Says whether there are changes that no checkpoint holds.
fn observe_if_unsaved(
    call: &Call,
    hook: &Hook,
    checkout: &Checkout,
    tree: &TreeState,
    has_changed: Option<bool>,
) -> Result<bool> {
    let is_unsaved = match work::is_as_checkpointed(call, checkout, tree)? {
        Some(is_same) => !is_same,
        // With no start to compare with either, only uncommitted files show that anything was done.
        None => has_changed.unwrap_or(!tree.files.is_empty()),
    };
    if is_unsaved {
        agent::register_caller(call)?;
        let began_at = call.read(|db| Conversation::of(call, hook).first_commit(db))?;
        work::observe(&call.clone().at(workspace::settled(call)?), checkout, tree, began_at)?;
    }
    Ok(is_unsaved)
}
