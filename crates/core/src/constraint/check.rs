//! Judging an action against the rules.

use baton_api::approval::{Approval, ApprovalStatus, RequestApproval};
use baton_api::constraint::{Breach, CheckConstraints, Checked, Verdict};
use baton_recall::tokens;
use itertools::Itertools;
use rusqlite::Connection;

use super::Action;
use super::records::Rule;
use crate::boundary::as_shown;
use crate::{Call, Result, agent, approval, ids};

const LISTED: usize = 10;
const RELATED: usize = 3;
const LISTED_TOKENS: usize = 120;

pub struct Judgement {
    pub checked: Checked,
    /// What the action would do.
    pub readings: Vec<baton_guard::Action>,
}

pub fn check(call: &Call, input: CheckConstraints) -> Result<Checked> {
    let action = Action::new(input.action)?;
    let mut checked = judge(call, &action)?.checked;
    seek_approval(call, &action, None, &mut checked)?;
    Ok(checked)
}

/// The verdict of the rules alone.
pub fn judge(call: &Call, action: &Action) -> Result<Judgement> {
    let book = call.shared.rulebooks.book(call)?;
    let readings = action.read(call, &book.knowledge.programs);
    let verdict_of = |violation: &baton_guard::Violation<'_, usize>| {
        let at_most = if violation.certain { Verdict::Block } else { Verdict::Warn };
        book.rules[*violation.key].severity().verdict().min(at_most)
    };
    let violations = readings
        .iter()
        .flat_map(|reading| book.compiled.violations(reading))
        .sorted_by_key(|violation| (std::cmp::Reverse(verdict_of(violation)), *violation.key))
        .unique_by(|violation| *violation.key)
        .collect_vec();
    // A description cannot vouch for a tool call that was not understood.
    let understood = readings[0].understood();
    let related = match violations.is_empty() {
        true => book.compiled.nearest(&readings[0], RELATED),
        false => Vec::new(),
    };

    let checked = call.read(|db| {
        let matches = violations.iter().take(LISTED).map(|violation| {
            let because = violation.effect.map(|effect| clipped(&effect.to_string()));
            Ok(Breach { because, ..cite(db, call, &book.rules[*violation.key])? })
        });
        let related = related.iter().filter(|(_, rule)| !understood || !rule.is_understood());
        Ok(Checked {
            verdict: violations.first().map(verdict_of).unwrap_or_default(),
            understood,
            matched: violations.len(),
            total: book.rules.len(),
            matches: matches.collect::<Result<_>>()?,
            related: related.map(|(at, _)| cite(db, call, &book.rules[**at])).try_collect()?,
            approved_by: None,
            next_step: None,
            notice: book.knowledge.notice.clone(),
        })
    })?;
    Ok(Judgement { checked, readings })
}

/// Lets an action that would not pass use up its approval, or else says how to get one. Gives the request that stands
/// in its way, if one does.
pub fn seek_approval(
    call: &Call,
    action: &Action,
    hook: Option<&str>,
    checked: &mut Checked,
) -> Result<Option<Approval>> {
    if checked.verdict == Verdict::Pass || !call.caller.may_call::<RequestApproval>() {
        return Ok(None);
    }
    let exact = action.exact();
    let mut standing = call.read(|db| approval::standing_for(db, call, &exact))?;
    let on_its_way =
        hook.map_or(Ok(None), |hook| call.read(|db| approval::awaiting(db, call, &exact, hook)))?;
    let approved = standing.take_if(|request| request.status == ApprovalStatus::Approved);
    if approved.is_some() || on_its_way.is_some() {
        checked.approved_by = approval::redeem(call, exact, hook.map(str::to_owned))?;
    }
    match (&checked.approved_by, &standing) {
        (Some(_), _) => checked.verdict = Verdict::Pass,
        (None, Some(request)) => {
            checked.next_step = Some(format!(
                "You asked for this in {}. {}",
                request.request_id, request.next_step
            ));
        }
        (None, None) => {
            let with = action.approval_arguments();
            checked.next_step =
                Some(format!("The person can allow it once: call `approval_request` with {with}."));
        }
    }
    Ok(standing)
}

/// The most severe of the rules in force, and how many more there are.
pub fn foremost(call: &Call, count: usize) -> Result<(Vec<Breach>, usize)> {
    let rules = &call.shared.rulebooks.book(call)?.rules;
    let cited =
        call.read(|db| rules.iter().take(count).map(|rule| cite(db, call, rule)).collect())?;
    Ok((cited, rules.len().saturating_sub(count)))
}

fn cite(db: &Connection, call: &Call, rule: &Rule) -> Result<Breach> {
    Ok(Breach {
        constraint_id: ids::CONSTRAINT.show(rule.id()),
        assertion: clipped(&as_shown(call, rule.author(), &rule.declared.record.assertion)),
        severity: rule.severity(),
        declared_by: agent::name(db, rule.author())?,
        because: None,
    })
}

pub(super) fn clipped(text: &str) -> String {
    tokens::clip(text, LISTED_TOKENS).into_owned()
}
