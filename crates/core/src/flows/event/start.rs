//! Answers the hook that runs when a client starts a session, or continues one after compacting its
//! context. The answer is the brief and the workspace's INIT report.

use baton_api::event::{Hook, Slot};
use baton_api::init::InitWorkspace;
use baton_api::snapshot::Occasion;
use baton_api::trace::Event;
use baton_workspace::watch::has_instructions;
use jiff::SignedDuration;

use super::workspace_files::WorkspaceFiles;
use super::{Draft, turn, work};
use crate::flows::snapshots;
use crate::kernel::{Call, Result};
use crate::subjects::conversation::Runtime;
use crate::subjects::conversation::{self, Sources};
use crate::subjects::init;
use crate::subjects::work::marks;

/// Different start hooks of one conversation that fire within this time are treated as the same
/// start, so that the brief is given only once.
const SAME_START_WITHIN: SignedDuration = SignedDuration::from_secs(10);

pub fn started(call: &Call, hook: Hook, work_id: Option<String>, budget: usize) -> Result<Draft> {
    // Recording the start only prevents a duplicate brief. If that fails, as on a full disk, give
    // the brief anyway.
    let reply = record_start(call, &hook).unwrap_or(StartReply::Brief);
    if reply == StartReply::None {
        return Ok(Draft::default());
    }
    let after_compaction = hook.after_compaction;
    // Have the project's instruction files (such as AGENTS.md) scanned for malicious content, even
    // if there is no brief to give.
    if call.place.checkout.as_ref().is_some_and(|checkout| has_instructions(&checkout.root)) {
        init::note_use(call);
    }
    let folder = init::nearest(&call.place).filter(|_| call.caller.may_call::<InitWorkspace>());
    let files = folder.map(|folder| WorkspaceFiles::load(call, folder, !after_compaction));
    // The workspace's files get at least a third of the budget, and all that the brief leaves.
    let for_files = files.as_ref().map_or(0, |_| budget / 3);

    // Take the `git status` only now, so that files which Baton itself wrote in an INIT workspace
    // are not attributed to the agent.
    let call = &call.with_one_git_status();
    let mut draft = std::thread::scope(|threads| {
        if !after_compaction {
            threads.spawn(|| note_tree(call, &hook));
        }
        work::for_start_hook(call, work_id, budget - for_files, reply == StartReply::Brief)
    })?;
    let is_briefed =
        draft.interventions.iter().any(|it| it.slot == Slot::Orient && it.about_id.is_some());
    draft.workspace_files = files.map(|files| files.with_checkpoint(call, is_briefed));
    Ok(draft)
}

#[derive(PartialEq)]
enum StartReply {
    Brief,
    /// `baton continue` already put the brief in this conversation's prompt, so send everything
    /// else.
    WithoutBrief,
    /// Send nothing: the client ran two hooks for the same start, and the other hook has answered.
    None,
}

fn record_start(call: &Call, hook: &Hook) -> Result<StartReply> {
    let (links, sources) = (&call.shared.state::<Runtime>().links, Sources::current(call));
    let Some(checkout) = &call.place.checkout else { return Ok(StartReply::Brief) };
    // Read the session file only if the hook names one that exists. A new conversation has no file
    // yet, and searching for one would be slow.
    if let Some(file) = hook.session_file.as_deref().filter(|file| file.exists()) {
        conversation::read_one(
            call,
            &sources,
            (call.caller.name(), &hook.conversation),
            Some(file),
            checkout,
        )?;
    }
    let is_new = !hook.after_compaction && hook.is_headless != Some(true);
    let succession =
        is_new.then(|| links.claim_succession(call.caller.id, &checkout.root)).flatten();

    let took_over = succession.as_ref().map(|(task, _)| *task);
    let (name, now, after_compaction) = (hook.name.clone(), call.now, hook.after_compaction);
    let is_first = turn::note(call, hook, move |conversation| {
        let is_duplicate = conversation.briefed.as_ref().is_some_and(|(by, at)| {
            *by != name && now.duration_since(*at).abs() <= SAME_START_WITHIN
        });
        if !is_duplicate {
            conversation.briefed = Some((name, now));
        }
        conversation.took_over = took_over.or(conversation.took_over);
        conversation.was_compacted |= after_compaction;
        conversation.was_reopened |=
            conversation.steps().iter().any(|it| matches!(it.event, Event::Message { .. }));
        !is_duplicate
    })?;
    Ok(match (is_first, succession) {
        (Some(false), _) => StartReply::None,
        (_, None) => StartReply::Brief,
        (_, Some((task, checkpoints))) => {
            marks::shown_by_hook(call, task, checkpoints);
            StartReply::WithoutBrief
        }
    })
}

/// Records the state of the working tree at the start of the conversation, so that the changes of
/// its first turn can be detected.
fn note_tree(call: &Call, hook: &Hook) {
    let (Some(tree), now) = (turn::tree(call), call.now) else { return };
    if let Err(failure) = turn::note(call, hook, move |it| it.begin_with(Some(tree), now)) {
        tracing::warn!(error = %failure.0, "a tree was not noted");
    }
    snapshots::in_conversation(call, Occasion::ConversationStart);
}
