//! Answers the event that an agent is about to run a tool or a command, by checking the action against rules, other
//! agents' leases (their claims on files) and the commands reserved for the person.

use std::path::{Path, PathBuf};

use baton_api::constraint::{CheckConstraints, CommandTried, ProposedAction, TryCommand, Verdict};
use baton_api::conversation::{Clues, fingerprint};
use baton_api::event::{Hook, Slot};
use baton_api::lease::{CheckLease, Lease};
use serde_json::Map;

use super::{Draft, reserved};
use crate::flows::snapshots;
use crate::flows::verdict::{self, Judgement};
use crate::kernel::{Call, Result};
use crate::subjects::constraint::Action;
use crate::subjects::conversation::Runtime;
use crate::subjects::conversation::{Activity, Announcement};
use crate::subjects::lease;

pub const UNREADABLE_REASON: &str =
    "A rule or a lease stands against this, which your grant does not let you read.";

/// The most paths reported as about to lose uncommitted work. Any further paths would lie in the same few worktrees.
const MAX_DISCARDS: usize = 200;

pub fn proposed(call: &Call, action: ProposedAction, hook: Option<&Hook>) -> Result<Draft> {
    if let Some(hook) = hook.filter(|_| reserved::is_own_tool(&action, call.caller.name())) {
        announce(call, hook, &action);
        return Ok(Draft { verdict: Some(Verdict::Pass), ..Draft::default() });
    }
    let hook = hook.map(|hook| hook.name.as_str());
    let action = Action::new(action)?.by(call.caller.name());
    let Judgement { mut checked, analyses, root, is_partial, .. } =
        verdict::judge(call, &action)?.counted(call);
    if let Some(denial) = deny_persons_command(&analyses).filter(|_| !call.caller.is_person()) {
        return Ok(denial);
    }
    let written = written_paths(&analyses, root.as_deref());
    let leases = weigh_leases(call, &written, &mut checked.verdict)?;
    let is_admitted = super::admit(call).is_ok();
    let existing_request = match is_admitted {
        true => verdict::seek_approval(call, &action, hook, &mut checked)?,
        false => None,
    };

    if checked.verdict != Verdict::Block {
        note_activity(
            call,
            &written,
            analyses.iter().any(|analysis| !analysis.commands().is_empty()),
        );
    }

    let mut draft = Draft {
        verdict: Some(checked.verdict),
        understood: Some(checked.understood),
        ..Draft::default()
    };
    // A hook asks for the snapshot itself, since it waits longer for a snapshot than for the check against the rules.
    if hook.is_some() {
        draft.discards = discards(&analyses);
    } else if is_admitted && checked.verdict != Verdict::Block {
        snapshots::before_proposed(call, discards(&analyses));
    }
    if let Some(id) = checked.approved_by {
        let text = format!("The person allowed this once, in {id}, which is now used.");
        draft.say(Slot::Approval, Some(id), text);
        return Ok(draft);
    }
    // A client shows a hook's message only if the hook warns or blocks, so add none when the action
    // passes.
    if hook.is_some() && checked.verdict == Verdict::Pass {
        return Ok(draft);
    }
    if is_admitted && call.caller.may_call::<CheckConstraints>() {
        draft.left_out = checked.matched - checked.matches.len();
        checked.matches.into_iter().for_each(|rule| draft.rule("This breaks", rule));
    }
    if is_admitted && call.caller.may_call::<CheckLease>() {
        leases.into_iter().for_each(|lease| draft.lease(call, lease));
    }
    // An agent that may not read the rule or lease still gets the verdict, with a generic reason.
    // Otherwise an agent with fewer permissions could do more.
    if checked.verdict != Verdict::Pass && draft.interventions.is_empty() {
        let unread = checked.notice.take_if(|_| is_partial);
        draft.say(Slot::Warning, None, unread.unwrap_or_else(|| UNREADABLE_REASON.to_owned()));
    }
    // Explain how to request approval, except when a hook only warns: the client then asks the person
    // directly or simply runs the action.
    if let Some(next_step) = checked.next_step
        && (hook.is_none() || checked.verdict == Verdict::Block)
    {
        draft.say(Slot::Approval, existing_request.map(|request| request.request_id), next_step);
        // Move this message to second place, so that even a small token budget shows both the
        // reason and what to do next.
        draft.interventions[1..].rotate_right(1);
    }
    if let Some(notice) = checked.notice {
        draft.say(Slot::Warning, None, notice);
    }
    Ok(draft)
}

/// The answer that [`proposed`] would give to the hook of an agent with no approval and no lease of its own.
pub fn try_command(call: &Call, input: TryCommand) -> Result<CommandTried> {
    let action = Action::new(ProposedAction {
        tool_name: Some("Bash".to_owned()),
        tool_parameters: Some(Map::from_iter([("command".to_owned(), input.command.into())])),
        ..ProposedAction::default()
    })?;
    let Judgement { checked, analyses, root, .. } = verdict::judge(call, &action)?;
    let mut draft = deny_persons_command(&analyses).unwrap_or_default();
    let mut verdict = checked.verdict.max(draft.verdict.unwrap_or_default());
    let leases = weigh_leases(call, &written_paths(&analyses, root.as_deref()), &mut verdict)?;
    leases.into_iter().for_each(|lease| draft.lease(call, lease));
    let notices = draft.interventions.into_iter().map(|it| it.text).chain(checked.notice);
    Ok(CommandTried {
        verdict,
        understood: checked.understood,
        matches: checked.matches,
        notices: notices.collect(),
    })
}

fn written_paths(analyses: &[baton_guard::Action], root: Option<&Path>) -> Vec<PathBuf> {
    let written = analyses.iter().flat_map(|analysis| analysis.written_paths());
    written.map(|path| root.unwrap_or(Path::new("")).join(path)).collect()
}

/// Finds other agents' leases on the `written` paths, and makes the verdict stricter if there are any.
fn weigh_leases(call: &Call, written: &[PathBuf], verdict: &mut Verdict) -> Result<Vec<Lease>> {
    let leases = call.read(|db| lease::held_by_others(db, call, written))?;
    if !leases.is_empty() {
        let is_enforced = call.shared.environment.settings.leases.enforce;
        *verdict = (*verdict).max(if is_enforced { Verdict::Block } else { Verdict::Warn });
    }
    Ok(leases)
}

/// Where the action could discard uncommitted work.
pub(super) fn discards(analyses: &[baton_guard::Action]) -> Vec<PathBuf> {
    let paths = analyses.iter().flat_map(baton_guard::Action::discarding_paths);
    paths.take(MAX_DISCARDS).map(PathBuf::from).collect()
}

pub(super) fn deny_persons_command(analyses: &[baton_guard::Action]) -> Option<Draft> {
    let part = analyses.iter().find_map(reserved::persons_part)?;
    let mut draft = Draft { verdict: Some(Verdict::Block), ..Draft::default() };
    let text = format!(
        "`{part}` belongs to the person. Ask them to run the command in their own terminal."
    );
    draft.say(Slot::Warning, None, text);
    Some(draft)
}

/// Remembers that the hook's conversation is about to call a Baton tool, so that the call can be
/// attributed to that conversation when it arrives.
fn announce(call: &Call, hook: &Hook, action: &ProposedAction) {
    let Some(conversation) = call.caller.conversation else { return };
    let clues = Clues {
        tool_call: hook.tool_call.clone(),
        arguments: action.tool_parameters.as_ref().map(fingerprint),
        process: hook.process,
        ..Clues::default()
    };
    let root = call.place.checkout.as_ref().map(|checkout| checkout.root.clone());
    let announcement =
        Announcement { agent: call.caller.id, conversation, clues, root, at: call.now };
    call.shared.state::<Runtime>().links.announce(announcement);
}

/// Remembers that this conversation is editing files or running commands. At the end of a turn,
/// that distinguishes its changes from those of another conversation in the same worktree.
fn note_activity(call: &Call, written: &[PathBuf], runs_commands: bool) {
    let (Some(conversation), Some(checkout)) = (call.caller.conversation, &call.place.checkout)
    else {
        return;
    };
    let edits = written.iter().any(|path| checkout.inside(path).is_some());
    if edits || runs_commands {
        let activity = if edits { Activity::Edit } else { Activity::Command };
        call.shared.state::<Runtime>().links.note(conversation, &checkout.root, activity, call.now);
    }
}
