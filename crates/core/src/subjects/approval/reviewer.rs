//! Lists approval requests in the person's review queue, and records the person's decisions.

use baton_api::approval::{Approval, ApprovalDecision, ApprovalStatus, DecideApproval};
use baton_api::review::{ResolveReview, ReviewAction, ReviewKind, ReviewSide};
use baton_api::{Code, Error, printable};
use baton_log::Id;
use baton_recall::tokens;
use itertools::Itertools;

use super::ApprovalId;
use super::records::{Answer, Request, TrackedRequest};
use crate::kernel::boundary::Gate;
use crate::kernel::ids::TypedId;
use crate::kernel::record::Revision;
use crate::kernel::review::{self, Description, QueueItem, Reviewer, Verdict, shown};
use crate::kernel::sql::Sql;
use crate::kernel::{Call, Result, Tx, agent};

pub struct Requests;

impl Reviewer for Requests {
    fn kind(&self) -> ReviewKind {
        ReviewKind::Approval
    }

    fn actions(&self) -> &'static [ReviewAction] {
        &[ReviewAction::Approve, ReviewAction::Reject]
    }

    fn find(&self, gate: &Gate<'_>) -> Result<Vec<QueueItem>> {
        let Gate { db, call, .. } = gate;
        let sql = "SELECT subject FROM view_approvals WHERE expires > ? AND (? OR agent = ?)";
        let params = (call.now.as_millisecond(), call.caller.is_person(), call.caller.id);
        let unexpired = db.column(sql, params)?.into_iter();
        unexpired
            .filter_map(|id| TrackedRequest::load(db, id).transpose())
            .filter_ok(|tracked| tracked.status(call.now) == ApprovalStatus::Pending)
            .map_ok(|tracked| tracked.queued())
            .collect()
    }

    fn describe(&self, gate: &Gate<'_>, queued: &QueueItem) -> Result<Description> {
        let id = ApprovalId(queued.subject).show();
        let Some(TrackedRequest { request, .. }) =
            TrackedRequest::load(gate.db, ApprovalId(queued.subject))?
        else {
            let title = "An erased request".to_owned();
            return Ok(Description { title, about_id: Some(id), sides: Vec::new() });
        };
        let side = ReviewSide {
            record_id: id.clone(),
            agent: agent::name(gate.db, request.header.agent)?,
            device: None,
            created_at: request.header.time(),
            text: statements(&request.record),
        };
        Ok(Description {
            title: printable(&tokens::clip(&request.record.action, 40)),
            about_id: Some(id),
            sides: vec![side],
        })
    }

    fn settle(&self, tx: &Tx<'_>, queued: &QueueItem, verdict: &Verdict) -> Result<Vec<Id>> {
        let decision = match verdict.action {
            ReviewAction::Approve => ApprovalDecision::Approve,
            _ => ApprovalDecision::Reject,
        };
        Ok(vec![answer(
            tx,
            queued,
            &Answer { decision: Some(decision), notes: verdict.text.clone() },
        )?])
    }

    fn undo(&self, tx: &Tx<'_>, queued: &QueueItem, _: &[Id]) -> Result<()> {
        let tracked = TrackedRequest::require(tx.db, &ApprovalId(queued.subject).show())?;
        if tracked.status(tx.now) == ApprovalStatus::Used {
            let cause = "The approval has been used, so it cannot be taken back.";
            return Err(Error::new(Code::Conflict, cause, "It covers nothing more.").into());
        }
        check_unexpired(tx, &tracked)?;
        answer(tx, queued, &Answer::default()).map(drop)
    }
}

/// The text that the person reviews. The action comes first and every line is labelled, so that an
/// agent cannot use the summary or other fields to fake or hide the action.
fn statements(request: &Request) -> String {
    // A carriage return is part of the command, so only `\n` ends a line.
    let action = shown::lines(request.action.split('\n'));
    let action = action.into_iter().map(|line| format!("Action: {line}"));
    let beside = [
        Some(format!("Folder: {}", request.folder.as_deref().unwrap_or("the project's root"))),
        Some(format!("Summary: {}", printable(&request.summary))),
        request.scope.as_ref().map(|scope| format!("Scope: {}", printable(scope))),
        (!request.details.is_empty())
            .then(|| format!("Details: {}", serde_json::json!(request.details))),
        Some(format!("Risk, as the agent rates it: {:?}", request.risk_tier)),
        Some(format!("Expires: {}", request.expires_at.strftime("%F %R UTC"))),
    ];
    action.chain(beside.into_iter().flatten().map(|line| shown::line(&line))).join("\n")
}

fn answer(tx: &Tx<'_>, queued: &QueueItem, answer: &Answer) -> Result<Id> {
    tx.append(Revision::next::<Answer>(tx.db, queued.subject)?.within(queued.workspace), answer)
}

/// Rejects all of an agent's approved but unused requests, when the agent's access is revoked.
pub fn reject_all_of(tx: &Tx<'_>, agent: Id) -> Result<()> {
    let sql = "SELECT subject FROM view_approvals WHERE expires > ? AND agent = ?";
    let notes = Some("The agent was revoked.".to_owned());
    let rejection = Answer { decision: Some(ApprovalDecision::Reject), notes };
    for id in tx.db.column(sql, (tx.now.as_millisecond(), agent))? {
        if let Some(tracked) = TrackedRequest::load(tx.db, id)?
            && tracked.status(tx.now) == ApprovalStatus::Approved
        {
            answer(tx, &tracked.queued(), &rejection)?;
        }
    }
    Ok(())
}

fn check_unexpired(call: &Call, tracked: &TrackedRequest) -> Result<()> {
    if tracked.request.record.expires_at > call.now {
        return Ok(());
    }
    Err(Error::new(Code::Expired, "That request has expired.", "The agent can ask again.").into())
}

/// Approves or rejects a request. It goes through the review queue, so that `baton review undo` can
/// reverse the decision.
pub fn decide(call: &Call, input: DecideApproval) -> Result<Approval> {
    let tracked = call.read(|db| TrackedRequest::require(db, &input.request_id))?;
    check_unexpired(call, &tracked)?;
    let action = match input.decision {
        ApprovalDecision::Approve => ReviewAction::Approve,
        ApprovalDecision::Reject => ReviewAction::Reject,
    };
    let review_id = tracked.queued().id().show();
    review::resolve(
        call,
        ResolveReview { review_id, action, record_id: None, text: input.reviewer_notes },
    )?;
    call.read(|db| {
        super::describe(db, call, &TrackedRequest::require(db, &input.request_id)?, call.now)
    })
}
