//! Approvals let an agent do one action that a rule would stop. The agent asks, the person decides in
//! the review queue, and the next check of that exact action passes, once.

mod ask;
mod exact;
mod recent_use;
mod records;
mod redeem;
mod reviewer;

#[cfg(test)]
mod tests;

use baton_api::approval::{Approval, ApprovalStatus};
use baton_recall::tokens;
use jiff::Timestamp;
use rusqlite::Connection;

pub use self::exact::ExactAction;
pub use self::recent_use::recently_used_for;
use self::records::{Answer, Request, TrackedRequest, Use};
pub use self::redeem::{
    approved, outstanding, pending, redeem, require_delegable, unused_request_for,
};
pub use self::reviewer::{Requests, reject_all_of};
use crate::kernel::abbreviation::IdSource;
use crate::kernel::boundary::as_shown;
use crate::kernel::ids::TypedId;
use crate::kernel::record::Kind;
use crate::kernel::{Call, Result, Subject, agent, ids};

ids::typed_id!(ApprovalId, "ar_", "approval request", "Use the id that `approval_request` gave.");

pub static SUBJECT: Subject = Subject {
    views: "CREATE TABLE view_approvals (entry BLOB PRIMARY KEY, subject BLOB, workspace BLOB, agent BLOB, expires INTEGER) WITHOUT ROWID;
            CREATE INDEX view_approvals_by_expiry ON view_approvals (expires);",
    migrations: &[recent_use::MIGRATION],
    kinds: &[Kind::of::<Request>(), Kind::of::<Answer>(), Kind::of::<Use>()],
    operations: |router| {
        router.on(ask::request);
        router.on(ask::status);
        router.on(reviewer::decide);
    },
    ids: &[IdSource::of::<ApprovalId>("SELECT subject FROM view_approvals")],
    reviewers: &[&Requests],
    on_revocation: reject_all_of,
    ..Subject::EMPTY
};

/// The most tokens of the action that a reply repeats. The agent knows what it asked for, and the
/// action may contain a whole file.
const ECHOED_TOKENS: usize = 200;

fn describe(
    db: &Connection,
    call: &Call,
    tracked: &TrackedRequest,
    now: Timestamp,
) -> Result<Approval> {
    let (asker, request) = (tracked.request.header.agent, &tracked.request.record);
    let (status, answer) = (tracked.status(now), tracked.answer.as_ref());
    let next_step = match status {
        ApprovalStatus::Pending => "The person has not decided. Wait with `approval_status`.",
        ApprovalStatus::Approved => {
            "Do exactly this action, once, in the folder that it was asked for. The first check of it uses the approval up, and hooks then let it pass once."
        }
        ApprovalStatus::Rejected | ApprovalStatus::Dismissed => "Do not do it.",
        ApprovalStatus::Used | ApprovalStatus::Expired => "If it is still needed, ask again.",
    };
    Ok(Approval {
        request_id: tracked.id().show(),
        status,
        action: tokens::clip(&as_shown(call, asker, &request.action), ECHOED_TOKENS).into_owned(),
        folder: request.folder.as_deref().map(|folder| as_shown(call, asker, folder)),
        risk_tier: request.risk_tier,
        agent: agent::name(db, asker)?,
        review_id: tracked.queued().id().show(),
        expires_at: request.expires_at,
        decided_at: answer.map(|answer| answer.header.time()),
        reviewer_notes: answer
            .and_then(|answer| answer.record.notes.as_deref())
            .map(|notes| as_shown(call, agent::person(), notes)),
        next_step: next_step.to_owned(),
    })
}
