//! An action is proposed.

use std::path::PathBuf;

use baton_api::constraint::{CheckConstraints, ProposedAction, Verdict};
use baton_api::event::Slot;
use baton_api::lease::CheckLease;

use super::{Draft, reserved};
use crate::constraint::{self, Action, Judgement};
use crate::{Call, Result, lease};

pub fn proposed(call: &Call, action: ProposedAction, hook: Option<&str>) -> Result<Draft> {
    if hook.is_some() && action.tool_name.as_deref().is_some_and(reserved::is_own_tool) {
        return Ok(Draft { verdict: Some(Verdict::Pass), ..Draft::default() });
    }
    let action = Action::new(action)?;
    let Judgement { mut checked, readings } = constraint::judge(call, &action)?;
    let mut commands = readings.iter().flat_map(baton_guard::Action::commands);
    if let Some(part) =
        commands.find_map(reserved::persons_part).filter(|_| !call.caller.is_person())
    {
        let mut draft = Draft { verdict: Some(Verdict::Block), ..Draft::default() };
        let text = format!(
            "`{part}` belongs to the person. Ask them to run the command in their own terminal."
        );
        draft.say(Slot::Warning, None, text);
        return Ok(draft);
    }
    let written = readings.iter().flat_map(|reading| reading.written_paths()).map(PathBuf::from);
    let leases = call.read(|db| lease::held_by_others(db, call, &written.collect::<Vec<_>>()))?;
    if !leases.is_empty() {
        let is_enforced = call.shared.environment.settings.leases.enforce;
        checked.verdict =
            checked.verdict.max(if is_enforced { Verdict::Block } else { Verdict::Warn });
    }
    let is_admitted = super::admit(call).is_ok();
    let standing = match is_admitted {
        true => constraint::seek_approval(call, &action, hook, &mut checked)?,
        false => None,
    };

    let mut draft = Draft {
        verdict: Some(checked.verdict),
        understood: Some(checked.understood),
        ..Draft::default()
    };
    if let Some(id) = checked.approved_by {
        let text = format!("The person allowed this once, in {id}, which is now used.");
        draft.say(Slot::Approval, Some(id), text);
        return Ok(draft);
    }
    // A hook has no way to show what does not stop the action.
    if hook.is_some() && checked.verdict == Verdict::Pass {
        return Ok(draft);
    }
    if is_admitted && call.caller.may_call::<CheckConstraints>() {
        draft.left_out = checked.matched - checked.matches.len();
        checked.matches.into_iter().for_each(|rule| draft.rule("This breaks", rule));
    }
    if is_admitted && call.caller.may_call::<CheckLease>() {
        leases.into_iter().for_each(|lease| draft.lease(lease));
    }
    // The verdict binds an agent that may not read the reason, or else a narrower grant would let it do more.
    if checked.verdict != Verdict::Pass && draft.interventions.is_empty() {
        let text = "A rule or a lease stands against this, which your grant does not let you read.";
        draft.say(Slot::Warning, None, text.to_owned());
    }
    // On a hook's warning the person is asked there and then, or the action runs.
    if let Some(next_step) = checked.next_step
        && (hook.is_none() || checked.verdict == Verdict::Block)
    {
        draft.say(Slot::Approval, standing.map(|request| request.request_id), next_step);
        // Second, so that a small budget still says both why and what to do.
        draft.interventions[1..].rotate_right(1);
    }
    if let Some(notice) = checked.notice {
        draft.say(Slot::Warning, None, notice);
    }
    Ok(draft)
}
