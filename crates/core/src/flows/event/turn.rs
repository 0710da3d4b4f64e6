//! Answers the events at the start and end of an agent's turn, and before its context is compacted.
//! They record which files the turn changed, and may ask the agent to write a checkpoint.

use std::collections::HashSet;

use baton_api::event::{Hook, Slot};
use baton_api::snapshot::Occasion;
use baton_api::trace::Ending;
use baton_api::work::SessionCheckpoint;
use baton_clients::session::CHECKPOINT_ASK;
use baton_workspace::{Checkout, FileState, TreeState};
use itertools::Itertools;
use jiff::{SignedDuration, Timestamp};

use super::Draft;
use crate::flows::{brief, snapshots};
use crate::kernel::agent::{self, Role};
use crate::kernel::ids::TypedId;
use crate::kernel::{Call, Result, workspace};
use crate::subjects::conversation::Runtime;
use crate::subjects::conversation::{self, Conversation, Sources, Turn, WorktreeStatus};
use crate::subjects::lease;

/// The shortest time between two requests for a checkpoint, since each costs the person a model turn.
const BETWEEN_ASKS: SignedDuration = SignedDuration::from_mins(15);
/// If Baton can read a conversation's session file, it asks for a checkpoint only after this much
/// work without one. The file already shows what was done, though not why.
const LONG_WORK: SignedDuration = SignedDuration::from_hours(1);
const MANY_FILES: usize = 10;
const MOST_CHANGED_KEPT: usize = 64;

/// Applies `change` to the hook's conversation and saves it, along with what every hook reports,
/// such as the worktree and the client's process. Returns `None` outside a project.
pub fn note<T: Send + 'static>(
    call: &Call,
    hook: &Hook,
    change: impl FnOnce(&mut Conversation) -> T + Send + 'static,
) -> Result<Option<T>> {
    let (Some(id), Some(checkout)) = (call.caller.conversation, call.place.checkout.clone()) else {
        return Ok(None);
    };
    let sources = Sources::current(call);
    if call.caller.role == Role::LocalAgent && sources.reads(call.caller.name()) {
        call.shared.state::<Runtime>().following.follow(call, id, hook, &checkout);
    }
    let Hook { process, is_headless, is_leaving, .. } = *hook;
    call.write_aside(move |tx| {
        conversation::update(tx, &sources, (tx.caller.name(), id), |conversation| {
            conversation.visit(&checkout);
            conversation.process = process.filter(|_| !is_leaving);
            conversation.is_headless = is_headless.unwrap_or(conversation.is_headless);
            let output = change(conversation);
            if !conversation.is_in(tx) {
                // The hook ran in a different worktree from the conversation's, so the tree that it
                // saw is no basis for detecting the conversation's changes.
                conversation.baseline = None;
            }
            output
        })
    })
}

/// The current state of the working tree. `None` outside a git repository, where changes cannot be
/// detected, and for an agent that may not write checkpoints, whose work is not recorded.
pub fn tree(call: &Call) -> Option<TreeState> {
    let checkout = call.place.checkout.as_ref()?;
    let is_observed = checkout.is_git() && call.caller.may_call::<SessionCheckpoint>();
    let tree = is_observed.then(|| checkout.tree_state(&[]));
    tree.filter(|tree| tree.from_git)
}

pub fn began(call: &Call, hook: &Hook) -> Result<Draft> {
    let (tree, now) = (tree(call), call.now);
    note(call, hook, move |conversation| {
        conversation.turn = Some(Turn { at: now, ending: None });
        conversation.begin_with(tree, now);
    })?;
    Ok(Draft::default())
}

/// Records the turn's changes so far, just before the client compacts the context. It does not ask
/// for a checkpoint, because no client lets the model act at this point.
pub fn compacting(call: &Call, hook: &Hook) -> Result<Draft> {
    let changes = match (current(call, hook)?, tree(call)) {
        (Some(conversation), Some(tree)) => unsaved_changes(call, &conversation, &tree)?,
        _ => None,
    };
    if let Some(changes) = changes {
        note(call, hook, move |conversation| changes.record_in(conversation))?;
    }
    Ok(Draft::default())
}

pub fn ended(call: &Call, hook: &Hook) -> Result<Draft> {
    let call = &call.with_one_git_status();
    let draft = end_turn(call, hook)?;
    snapshots::in_conversation(call, Occasion::TurnEnd);
    // The window shows a conversation's snapshots beside it.
    call.shared.announce(call.caller.conversation.as_slice());
    Ok(draft)
}

fn end_turn(call: &Call, hook: &Hook) -> Result<Draft> {
    let mut draft = Draft::default();
    let Some(conversation) = current(call, hook)? else { return Ok(draft) };
    if hook.is_leaving {
        lease::transfer_to_agent(call, conversation.id)?;
    }
    let (tree, now) = (tree(call), call.now);
    let changes =
        tree.as_ref().map_or(Ok(None), |tree| unsaved_changes(call, &conversation, tree))?;
    let would_ask = changes.is_some()
        && hook.may_continue
        && hook.is_headless != Some(true)
        && call.shared.environment.settings.hooks.ask_for_checkpoint;
    // A client that is exiting does not tell us how its last turn ended, so keep the recorded
    // ending. If that turn is still open, its ending becomes unknown.
    let ending = hook.ending.or((!hook.is_leaving).then_some(Ending::Finished));
    let asks = note(call, hook, move |conversation| {
        let is_open = conversation.turn.is_some_and(|turn| turn.ending.is_none());
        if let Some(ending) = ending.or(is_open.then_some(Ending::Unknown)) {
            conversation.turn = Some(Turn { at: now, ending: Some(ending) });
        }
        changes.into_iter().for_each(|changes| changes.record_in(conversation));
        conversation.begin_with(tree, now);
        let asks = would_ask && is_worth_asking(conversation, now);
        conversation.asked_at = asks.then_some(now).or(conversation.asked_at);
        asks
    })?;
    if asks == Some(true) {
        let work = conversation.work.map(|work| work.show());
        draft.say(Slot::NextAction, work.clone(), ask(work));
    }
    Ok(draft)
}

fn ask(work_id: Option<String>) -> String {
    let work_id = work_id
        .map_or("the `work_id` from your brief if this continues that".to_owned(), |id| {
            format!("`work_id` {id}")
        });
    format!(
        "{CHECKPOINT_ASK} Call `session_checkpoint` once now, so that any agent can carry \
         on. It requires `session_id` (a short name for the task) and `token_budget` (800 will do). Also give \
         `objective`, `completed_work`, `pending_work`, `decisions` and {work_id}. Then stop."
    )
}

fn is_worth_asking(conversation: &Conversation, now: Timestamp) -> bool {
    let has_passed = |time: SignedDuration, since: Option<Timestamp>| {
        since.is_none_or(|since| now.duration_since(since).abs() >= time)
    };
    let Conversation { asked_at, checkpointed_at, .. } = *conversation;
    match conversation.trace {
        _ if conversation.is_headless() => false,
        None => has_passed(BETWEEN_ASKS, asked_at),
        Some(_) => {
            has_passed(LONG_WORK, asked_at.max(checkpointed_at).max(conversation.began_at()))
                && conversation.edited(checkpointed_at).len() >= MANY_FILES
        }
    }
}

/// Loads the hook's conversation after reading what is new in its session file. `None` outside a
/// project.
fn current(call: &Call, hook: &Hook) -> Result<Option<Conversation>> {
    let (Some(id), Some(checkout)) = (call.caller.conversation, &call.place.checkout) else {
        return Ok(None);
    };
    let (sources, name) =
        (Sources::current(call), (call.caller.name(), hook.conversation.as_str()));
    conversation::read_one(call, &sources, name, hook.session_file.as_deref(), checkout)?;
    let known = call.read(|db| conversation::load(db, &sources, id))?;
    let mut conversation = known.unwrap_or_else(|| Conversation { id, ..Conversation::default() });
    conversation.visit(checkout);
    Ok(Some(conversation))
}

/// The changes that a turn made to the working tree and that no checkpoint records.
struct Changes {
    files: Vec<String>,
    worktree_status: WorktreeStatus,
}

impl Changes {
    fn record_in(self, conversation: &mut Conversation) {
        let room = MOST_CHANGED_KEPT.saturating_sub(conversation.changed.len());
        conversation.changed.extend(self.files.into_iter().take(room));
        conversation.worktree_status = Some(self.worktree_status);
    }
}

fn unsaved_changes(
    call: &Call,
    conversation: &Conversation,
    tree: &TreeState,
) -> Result<Option<Changes>> {
    let Some(checkout) = &call.place.checkout else { return Ok(None) };
    let before = conversation.baseline.as_ref();
    let (since, links) = (before.map(|before| before.at), &call.shared.state::<Runtime>().links);
    if !conversation.is_in(call)
        || before.is_some_and(|before| before.is_same(tree))
        || !links.is_likely_author(conversation.id, &checkout.root, since.unwrap_or_default())
    {
        return Ok(None);
    }
    let is_unsaved = match brief::is_as_checkpointed(call, checkout, tree)? {
        Some(is_same) => !is_same,
        // There is no checkpoint to compare with. If the turn's starting state is unknown too, only
        // uncommitted files show that anything was done.
        None => before.is_some() || tree.files.iter().any(FileState::is_uncommitted),
    };
    if !is_unsaved {
        return Ok(None);
    }
    // Register the agent and the workspace, so that briefs in the project's other clones on this
    // machine report these changes too.
    agent::register_caller(call)?;
    workspace::registered_for_write(call)?;
    let changed = before.into_iter().flat_map(|before| before.changed(tree));
    let others = edited_by_others(call, conversation, since)?;
    let files = changed.filter(|path| !others.contains(*path)).cloned().collect_vec();
    Ok(Some(Changes {
        files,
        worktree_status: worktree_status(call, checkout, conversation, tree),
    }))
}

/// The files that other conversations in this worktree have edited since `since`, according to
/// their session files.
fn edited_by_others(
    call: &Call,
    own: &Conversation,
    since: Option<Timestamp>,
) -> Result<HashSet<String>> {
    let all = call.read(|db| conversation::in_project(db, call, &Sources::current(call)))?;
    let others = all.iter().filter(|other| other.id != own.id && other.root == own.root);
    Ok(others.flat_map(|other| other.edited(since)).collect())
}

fn worktree_status(
    call: &Call,
    checkout: &Checkout,
    conversation: &Conversation,
    tree: &TreeState,
) -> WorktreeStatus {
    let commits = conversation.first_commit.as_ref().zip(tree.commit.as_ref());
    let committed = commits.into_iter().flat_map(|(from, to)| checkout.changed_between(from, to));
    WorktreeStatus {
        at: call.now,
        branch: tree.branch.clone(),
        commit: tree.commit.clone(),
        files: tree
            .files
            .iter()
            .filter(|it| it.is_uncommitted())
            .map(|it| it.path.clone())
            .collect(),
        omitted: tree.omitted,
        committed: committed.take(MOST_CHANGED_KEPT).collect(),
    }
}
