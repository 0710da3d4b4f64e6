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
const SMALLEST_BRIEF: usize = 50;

/// The brief gets what approvals and rules leave of the budget, and rules take no more than a third.
pub fn opened(call: &Call, work_id: Option<String>, budget: usize) -> Result<Draft> {
    let mut draft = Draft::default();
    for approval in call.read(|db| approval::outstanding(db, call))? {
        draft.approval(approval);
    }
    if call.caller.may_call::<GetConstraints>() {
        let (rules, left_out) = constraint::foremost(call, (budget / 3 / RULE_TOKENS).max(1))?;
        rules.into_iter().for_each(|rule| draft.rule("In force:", rule));
        draft.left_out = left_out;
    }
    if !call.caller.may_call::<Resume>() {
        return Ok(draft);
    }

    let spent = tokens::estimate(&serde_json::to_string(&draft.interventions)?) + RESERVED_TOKENS;
    // A tenth goes to the escapes that the brief needs as a JSON string.
    let room = (budget.saturating_sub(spent) / 10 * 9).max(SMALLEST_BRIEF);
    let brief = work::resume(call, Resume { token_budget: Some(room), work_id, query: None })?;
    let Some(work_id) = brief.work_id else { return Ok(draft) };
    let about_id = Some(work_id.clone());
    // In a fork no one step is next, and the brief shows both.
    let next = match brief.heads.len() {
        1 => next_step(call, work_id)?,
        _ => None,
    };
    let orient = Intervention { slot: Slot::Orient, text: brief.brief, about_id };
    draft.interventions.splice(..0, [orient].into_iter().chain(next));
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
