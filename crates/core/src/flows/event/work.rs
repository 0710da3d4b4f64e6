//! Answers two events: an agent starts work and needs its brief, or its context is about to be
//! compacted and it should write a checkpoint.

use baton_api::constraint::GetConstraints;
use baton_api::event::{Intervention, Slot};
use baton_api::work::{GetWork, Resume, SessionCheckpoint};
use baton_recall::tokens;

use super::{Draft, quote};
use crate::flows::{brief, checkpoints, verdict};
use crate::kernel::boundary::WorkId;
use crate::kernel::ids::TypedId;
use crate::kernel::{Call, Result};
use crate::subjects::approval;

/// Roughly how many tokens one rule takes in an answer.
const RULE_TOKENS: usize = 70;
/// Tokens kept back from the brief for the answer's JSON structure and the separate next-step
/// message.
const RESERVED_TOKENS: usize = 200;

pub fn opened(call: &Call, work_id: Option<String>, budget: usize) -> Result<Draft> {
    let (mut draft, only_work) = orient(call, work_id, budget, false)?;
    if let Some(next) = only_work.map_or(Ok(None), |work_id| next_step(call, work_id))? {
        draft.interventions.insert(1, next);
    }
    Ok(draft)
}

/// The answer to a start hook: open approval requests, rules and, if `with_brief` is set, the
/// brief. Unlike `opened`, it does not repeat the next step as a separate message.
pub fn for_start_hook(
    call: &Call,
    work_id: Option<String>,
    budget: usize,
    with_brief: bool,
) -> Result<Draft> {
    if with_brief { Ok(orient(call, work_id, budget, true)?.0) } else { in_force(call, budget) }
}

/// Builds an answer with the brief, open approval requests and rules. Rules take at most a third of
/// the budget, and the brief gets what is left.
///
/// Also returns the work id if the work has one clear next step: it is not forked, and nothing has
/// happened since its last checkpoint.
fn orient(
    call: &Call,
    work_id: Option<String>,
    budget: usize,
    by_hook: bool,
) -> Result<(Draft, Option<String>)> {
    let mut draft = in_force(call, budget)?;
    if !call.caller.may_call::<Resume>() {
        return Ok((draft, None));
    }

    let expired = tokens::estimate(&serde_json::to_string(&draft.interventions)?) + RESERVED_TOKENS;
    // Keep a tenth of the budget for the escapes that the brief gains when encoded as a JSON
    // string.
    let brief = brief::briefing(call, work_id, budget.saturating_sub(expired) / 10 * 9, by_hook)?;
    if !brief.brief.is_empty() {
        let about_id = brief.work_id.clone().or(brief.conversation_id.clone());
        let orient = Intervention { slot: Slot::Orient, text: brief.brief, about_id };
        draft.interventions.insert(0, orient);
    }
    let is_clear =
        brief.heads.len() == 1 && brief.conversation_id.is_none() && !brief.is_behind_files;
    Ok((draft, brief.work_id.filter(|_| is_clear)))
}

/// Builds an answer with the caller's open approval requests and the most severe active rules.
fn in_force(call: &Call, budget: usize) -> Result<Draft> {
    let mut draft = Draft::default();
    for approval in call.read(|db| approval::outstanding(db, call))? {
        draft.approval(approval);
    }
    if call.caller.may_call::<GetConstraints>() {
        let (rules, left_out) = verdict::most_severe(call, (budget / 3 / RULE_TOKENS).max(1))?;
        for told in rules {
            draft.rule(
                if told.is_understood { "In force:" } else { "In force, but not checked:" },
                told.rule,
            );
        }
        draft.left_out = left_out;
    }
    Ok(draft)
}

fn next_step(call: &Call, work_id: String) -> Result<Option<Intervention>> {
    let work = checkpoints::history(call, GetWork { work_id, limit: Some(1), cursor: None })?.work;
    Ok(work.next_step.map(|step| Intervention {
        slot: Slot::NextAction,
        text: format!("Next, by {}'s notes: {}", work.agent, quote(&step)),
        about_id: Some(work.work_id),
    }))
}

/// Asks the agent for a checkpoint, and repeats its open approval requests, whose ids it might
/// otherwise lose when its context is compacted.
pub fn compacting(call: &Call, work_id: Option<String>) -> Result<Draft> {
    let mut draft = Draft::default();
    if call.caller.may_call::<SessionCheckpoint>() {
        let work_id = work_id.map(|id| WorkId::parse(&id)).transpose()?.map(|id| id.show());
        let with = work_id.as_ref().map_or_else(String::new, |id| format!(" with work_id {id}"));
        let text = format!(
            "Your context is about to be compacted. Call `session_checkpoint`{with} now: what is done, what is pending, and why."
        );
        draft.say(Slot::NextAction, work_id, text);
    }
    for approval in call.read(|db| approval::outstanding(db, call))? {
        draft.approval(approval);
    }
    Ok(draft)
}
