//! Checks an action against the rules, and applies an approval if the caller has one for it.

use std::cmp::Reverse;
use std::path::PathBuf;

use baton_api::approval::{Approval, ApprovalStatus, RequestApproval};
use baton_api::constraint::{Breach, CheckConstraints, Checked, Verdict};
use itertools::Itertools;
use rusqlite::Connection;

use crate::kernel::boundary::as_shown;
use crate::kernel::{Call, Result, agent};
use crate::subjects::approval;
use crate::subjects::constraint::Action;
use crate::subjects::constraint::records::ActiveRule;
use crate::subjects::constraint::ruling::{Ruling, why_partial};
use crate::subjects::constraint::{ConstraintId, Rulebooks, firings};

pub const LISTED: usize = 10;
const RELATED: usize = 3;
pub struct Judgement {
    pub checked: Checked,
    /// What the action would do, as analysed from its tool call, its description or both.
    pub analyses: Vec<baton_guard::Action>,
    /// The folder that relative paths in `analyses` are relative to.
    pub root: Option<PathBuf>,
    /// Whether the verdict assumes the worst because the action was too long to analyse in full.
    /// `checked.notice` then says so.
    pub is_partial: bool,
    /// Every rule that the action breaks, including those not shown to the caller.
    broken: Vec<ConstraintId>,
}

impl Judgement {
    /// Counts the action against the rules that it breaks. A call that only asks what an action would do skips this.
    pub fn counted(self, call: &Call) -> Self {
        firings::note(call, &self.broken, self.analyses[0].text());
        self
    }
}

pub fn check(call: &Call, input: CheckConstraints) -> Result<Checked> {
    let action = Action::new(input.action)?;
    let mut checked = judge(call, &action)?.counted(call).checked;
    seek_approval(call, &action, None, &mut checked)?;
    Ok(checked)
}

/// Checks an action against the rules only, without considering approvals or leases.
pub fn judge(call: &Call, action: &Action) -> Result<Judgement> {
    let (book, site) = call.shared.state::<Rulebooks>().book(call)?;
    let action = &*action.through(call.caller.mount());
    let ruling = book.rule_on(action, &site);
    let mut reached = Vec::new();
    for reach in site.reaches(&ruling.analyses) {
        let book = call.shared.state::<Rulebooks>().book_of(call, vec![reach.workspace])?;
        reached.push((reach, book));
    }
    let Ruling { verdict, analyses, mut broken, is_partial } =
        ruling.and_within(&reached, action, &site);
    let all_broken = broken.iter().map(|it| it.rule.id).collect();
    // If the action reaches into another project, that project's rules affect the verdict. But do
    // not show them to an agent whose access is limited to this project.
    if !call.caller.is_person() && !call.caller.roams() {
        let scope = site.scope();
        broken.retain(|broken| scope.contains(&broken.rule.workspace));
    }
    // Only the first analysis counts, which is the tool call's if there is one. A clear description
    // must not make an unrecognised tool call look understood.
    let understood = analyses[0].understood();
    let related = match broken.is_empty() {
        true => book.compiled.nearest(&analyses[0], RELATED),
        false => Vec::new(),
    };

    let checked = call.read(|db| {
        let matches =
            broken.iter().take(LISTED).map(|it| cite(db, call, it.rule, it.because.as_deref()));
        let related = related.iter().filter(|(_, rule)| !understood || !rule.can_be_broken());
        Ok(Checked {
            verdict,
            understood,
            matched: broken.len(),
            total: book.rules.len().max(broken.len()),
            matches: matches.collect::<Result<_>>()?,
            related: related
                .map(|(at, _)| cite(db, call, &book.rules[**at], None))
                .try_collect()?,
            approved_by: None,
            next_step: None,
            notice: is_partial
                .then(|| why_partial(&analyses).to_owned())
                .or(book.knowledge.notice.clone()),
        })
    })?;
    Ok(Judgement { checked, analyses, root: site.root, is_partial, broken: all_broken })
}

/// If the verdict is to warn or block, uses the caller's approval to let the action pass, or else
/// sets `next_step` to explain how to get approval. Returns the caller's pending or refused
/// request, if any.
pub fn seek_approval(
    call: &Call,
    action: &Action,
    hook: Option<&str>,
    checked: &mut Checked,
) -> Result<Option<Approval>> {
    if checked.verdict == Verdict::Pass || !call.caller.may_call::<RequestApproval>() {
        return Ok(None);
    }
    let exact = approval::ExactAction::of(call, action);
    let mut existing = call.read(|db| approval::unused_request_for(db, call, &exact))?;
    let recently_used = hook.map_or(Ok(None), |hook| {
        call.read(|db| approval::recently_used_for(db, call, &exact, hook))
    })?;
    let approved = existing.take_if(|request| request.status == ApprovalStatus::Approved);
    if approved.is_some() || recently_used.is_some() {
        checked.approved_by = approval::redeem(call, exact.clone(), hook.map(str::to_owned))?;
    }
    match (&checked.approved_by, &existing) {
        (Some(_), _) => checked.verdict = Verdict::Pass,
        (None, Some(request)) => {
            checked.next_step = Some(format!(
                "You asked for this in {}. {}",
                request.request_id, request.next_step
            ));
        }
        (None, None) => {
            let with = action.approval_arguments() + &exact.folder_argument();
            checked.next_step =
                Some(format!("The person can allow it once: call `approval_request` with {with}."));
        }
    }
    Ok(existing)
}

/// An active rule, to be told to an agent.
pub struct Told {
    pub rule: Breach,
    pub is_understood: bool,
}

/// Up to `count` active rules, and the number left out. The most severe come first. Among equals, those that Baton
/// cannot check lead, since telling the agent is all that can be done about them.
pub fn most_severe(call: &Call, count: usize) -> Result<(Vec<Told>, usize)> {
    let (book, _) = call.shared.state::<Rulebooks>().book(call)?;
    let rules = book.with_understanding();
    let rules = rules.sorted_by_key(|(rule, is_understood)| {
        (Reverse(rule.declaration.severity), *is_understood)
    });
    let told = call.read(|db| {
        let tell =
            |(rule, is_understood)| Ok(Told { rule: cite(db, call, rule, None)?, is_understood });
        rules.take(count).map(tell).collect()
    })?;
    Ok((told, book.rules.len().saturating_sub(count)))
}

/// The active rules that Baton cannot check, most severe first.
pub fn not_understood(call: &Call) -> Result<Vec<Breach>> {
    let (book, _) = call.shared.state::<Rulebooks>().book(call)?;
    let rules = book.with_understanding().filter(|(_, is_understood)| !is_understood).collect_vec();
    call.read(|db| rules.iter().map(|(rule, _)| cite(db, call, rule, None)).collect())
}

fn cite(db: &Connection, call: &Call, rule: &ActiveRule, because: Option<&str>) -> Result<Breach> {
    let assertion = as_shown(call, rule.author, &rule.declaration.assertion);
    Ok(rule.cite(&assertion, agent::name(db, rule.author)?, because))
}
