//! Context events. Nothing is stored: each is answered from the other subjects, as far as the caller may call them.

mod action;
mod file;
mod work;

#[cfg(test)]
mod tests;

use baton_api::Error;
use baton_api::approval::Approval;
use baton_api::constraint::{Breach, Verdict};
use baton_api::event::{
    Bundle, ContextEvent, Intervention, PublishContextEvent, Slot, TriggerDecision,
};
use baton_api::lease::Lease;
use baton_recall::tokens;

use crate::budget::Budget;
use crate::{Call, Result, Subject, sql};

pub static SUBJECT: Subject =
    Subject { views: "", migrations: &[], kinds: &[], operations: |router| router.on(publish) };

const DEFAULT_BUDGET: usize = 1000;
/// Below this, not one intervention fits.
const SMALLEST_BUDGET: usize = 200;
/// What a bundle with a verdict and a notice spends beyond the usual frame.
const FRAME_TOKENS: usize = 20;
const QUOTED_TOKENS: usize = 80;

/// What there is to say, most pressing first, before it is fitted to the budget.
#[derive(Default)]
struct Draft {
    interventions: Vec<Intervention>,
    left_out: usize,
    verdict: Option<Verdict>,
    understood: Option<bool>,
}

impl Draft {
    fn say(&mut self, slot: Slot, about_id: Option<String>, text: String) {
        self.interventions.push(Intervention { slot, text, about_id });
    }

    fn rule(&mut self, lead: &str, rule: Breach) {
        let Breach { constraint_id, declared_by, severity, assertion, because } = rule;
        let because =
            because.map_or_else(String::new, |act| format!(" It would: {}.", quote(&act)));
        let severity = format!("{severity:?}").to_lowercase();
        let text =
            format!("{lead} {declared_by}'s {severity} rule {}.{because}", quote(&assertion));
        self.say(Slot::Warning, Some(constraint_id), text);
    }

    fn lease(&mut self, lease: Lease) {
        let Lease { id, holder_passport: holder, resource, reason, expires_at_unix_ms, .. } = lease;
        let until = sql::time(expires_at_unix_ms).strftime("%F %R UTC");
        let reason =
            reason.map_or_else(String::new, |reason| format!(", saying {}", quote(&reason)));
        let text = format!("{holder} has leased {} until {until}{reason}.", quote(&resource));
        self.say(Slot::Warning, Some(id), text);
    }

    fn approval(&mut self, approval: Approval) {
        let Approval { request_id, status, action, next_step, .. } = approval;
        let status = format!("{status:?}").to_lowercase();
        let text = format!("Request {request_id} for {} is {status}. {next_step}", quote(&action));
        self.say(Slot::Approval, Some(request_id), text);
    }
}

fn publish(call: &Call, input: PublishContextEvent) -> Result<Bundle> {
    let budget = input.token_budget.unwrap_or(DEFAULT_BUDGET);
    if budget < SMALLEST_BUDGET {
        let cause = format!("No bundle fits a `token_budget` of {budget}.");
        return Err(Error::invalid(cause, format!("Give at least {SMALLEST_BUDGET}.")).into());
    }
    let draft = match input.event {
        ContextEvent::WorkOpened => work::opened(call, input.work_id, budget)?,
        ContextEvent::ContextCompacting => work::compacting(call, input.work_id)?,
        ContextEvent::FileInFocus => file::in_focus(call, input.path)?,
        ContextEvent::ActionProposed => action::proposed(call, input.action)?,
    };

    let drafted = draft.interventions.len() + draft.left_out;
    let interventions = Budget::new(Some(budget))?.less(FRAME_TOKENS).fit(
        draft.interventions,
        |intervention, room| {
            intervention.text = tokens::clip(&intervention.text, room).into_owned();
        },
    )?;
    let left_out = drafted - interventions.len();
    Ok(Bundle {
        decision: if drafted == 0 {
            TriggerDecision::NothingToSay
        } else {
            TriggerDecision::Intervene
        },
        verdict: draft.verdict,
        understood: draft.understood,
        interventions,
        left_out,
        notice: (left_out > 0)
            .then(|| "For more, raise token_budget or call get_constraints.".to_owned()),
    })
}

/// Stored text inside one of Baton's sentences, which it cannot break out of.
fn quote(text: &str) -> String {
    serde_json::json!(baton_api::printable(&tokens::clip(text, QUOTED_TOKENS))).to_string()
}
