//! Work is opened, or the context is about to be compacted.

use baton_api::constraint::GetConstraints;
use baton_api::event::{Intervention, Slot};
use baton_api::work::{GetWork, Resume, SessionCheckpoint};
use baton_recall::tokens;

use super::{Draft, quote};
use crate::{Call, Result, approval, constraint, ids, work};

/// About what one rule takes in a bundle.
const RULE_TOKENS: usize = 70;
/// The bundle's frame, and the next step beside the brief.
const RESERVED_TOKENS: usize = 200;

pub fn opened(call: &Call, work_id: Option<String>, budget: usize) -> Result<Draft> {
    let (mut draft, only_work) = orient(call, work_id, budget, false)?;
    if let Some(next) = only_work.map_or(Ok(None), |work_id| next_step(call, work_id))? {
        draft.interventions.insert(1, next);
    }
    Ok(draft)
}

/// For a hook, which has no slot to repeat the next step in.
pub fn greeting(
    call: &Call,
    work_id: Option<String>,
    budget: usize,
    with_brief: bool,
) -> Result<Draft> {
    if with_brief { Ok(orient(call, work_id, budget, true)?.0) } else { in_force(call, budget) }
}

/// The brief gets what approvals and rules leave of the budget, and rules take no more than a third. Also gives the
/// work's id, unless it is forked or later turns have overtaken it: then no one step is next.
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

    let spent = tokens::estimate(&serde_json::to_string(&draft.interventions)?) + RESERVED_TOKENS;
    // A tenth goes to the escapes that the brief needs as a JSON string.
    let brief = work::briefing(call, work_id, budget.saturating_sub(spent) / 10 * 9, by_hook)?;
    if !brief.brief.is_empty() {
        let about_id = brief.work_id.clone().or(brief.conversation_id.clone());
        let orient = Intervention { slot: Slot::Orient, text: brief.brief, about_id };
        draft.interventions.insert(0, orient);
    }
    Ok((draft, brief.work_id.filter(|_| brief.heads.len() == 1 && brief.conversation_id.is_none())))
}

/// Open approval requests, and the foremost rules.
fn in_force(call: &Call, budget: usize) -> Result<Draft> {
    let mut draft = Draft::default();
    for approval in call.read(|db| approval::outstanding(db, call))? {
        draft.approval(approval);
    }
    if call.caller.may_call::<GetConstraints>() {
        let (rules, left_out) = constraint::foremost(call, (budget / 3 / RULE_TOKENS).max(1))?;
        rules.into_iter().for_each(|rule| draft.rule("In force:", rule));
        draft.left_out = left_out;
    }
    Ok(draft)
}

fn next_step(call: &Call, work_id: String) -> Result<Option<Intervention>> {
    let work = work::history(call, GetWork { work_id, limit: Some(1), cursor: None })?.work;
    Ok(work.next_step.map(|step| Intervention {
        slot: Slot::NextAction,
        text: format!("Next, by {}'s notes: {}", work.agent, quote(&step)),
        about_id: Some(work.work_id),
    }))
}

/// Asks for a checkpoint, and repeats the requests whose ids would otherwise be lost.
pub fn compacting(call: &Call, work_id: Option<String>) -> Result<Draft> {
    let mut draft = Draft::default();
    if call.caller.may_call::<SessionCheckpoint>() {
        let work_id =
            work_id.map(|id| ids::WORK.parse(&id)).transpose()?.map(|id| ids::WORK.show(id));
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
