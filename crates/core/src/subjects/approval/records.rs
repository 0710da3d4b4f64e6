//! The three kinds of log entry that make up an approval: the agent's request, the person's answer,
//! and the record that the approval was used.

use baton_api::approval::{ApprovalDecision, ApprovalStatus, RiskTier};
use baton_api::review::ReviewKind;
use baton_log::{Header, Id};
use jiff::Timestamp;
use rusqlite::Connection;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::ApprovalId;
use crate::kernel::ids::TypedId;
use crate::kernel::record::Restore;
use crate::kernel::record::{self, Record, Stored};
use crate::kernel::review::{self, QueueItem};
use crate::kernel::sql::Sql;
use crate::kernel::{Result, agent};

#[derive(Debug, Serialize, Deserialize)]
pub struct Request {
    /// The exact text of the action. An approval covers nothing else.
    pub action: String,
    /// The folder in which the action must start.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub folder: Option<String>,
    pub summary: String,
    pub risk_tier: RiskTier,
    pub scope: Option<String>,
    /// The other fields of the agent's payload. They are shown to the person and have no other
    /// effect.
    pub details: Map<String, Value>,
    pub expires_at: Timestamp,
}

impl Record for Request {
    const KIND: &'static str = "approval/1";
    const NOT_IMPORTED: Option<&'static str> = Some("approvals");

    fn project(&self, db: &Connection, entry: Id, header: &Header) -> Result<()> {
        db.run(
            "INSERT INTO view_approvals VALUES (?, ?, ?, ?, ?)",
            (
                entry,
                header.subject,
                header.workspace,
                header.agent,
                self.expires_at.as_millisecond(),
            ),
        )
    }
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Answer {
    /// The person's decision. `None` withdraws the previous answer.
    pub decision: Option<ApprovalDecision>,
    pub notes: Option<String>,
}

impl Record for Answer {
    const KIND: &'static str = "approval-answer/1";
    const ON_RESTORE: Option<Restore> = Some(Restore::WithdrawalReplacing(Self::KIND));

    fn outlasts_restore(&self, _: &Connection, _: Id) -> Result<bool> {
        Ok(self.decision != Some(ApprovalDecision::Approve))
    }
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Use {}

impl Record for Use {
    const KIND: &'static str = "approval-use/1";
    const ERASABLE: bool = false;
    const ON_RESTORE: Option<Restore> = Some(Restore::Withdrawal);
}

/// An approval request together with the person's answer and whether it has been used or dismissed.
pub struct TrackedRequest {
    pub request: Stored<Request>,
    pub answer: Option<Stored<Answer>>,
    is_used: bool,
    is_dismissed: bool,
}

impl TrackedRequest {
    pub fn load(db: &Connection, id: ApprovalId) -> Result<Option<Self>> {
        let Some(request) = record::current::<Request>(db, id)?.pop() else { return Ok(None) };
        // If the person answered on two devices between syncs, the request is approved only if both
        // answers approve it.
        let answer = record::current::<Answer>(db, id)?
            .into_iter()
            .filter(|answer| answer.header.agent == agent::person())
            .max_by_key(|answer| answer.record.decision != Some(ApprovalDecision::Approve))
            .filter(|answer| answer.record.decision.is_some());
        Ok(Some(Self {
            is_used: !baton_log::heads(db, id, Use::KIND)?.is_empty(),
            is_dismissed: review::is_dismissed(db, &queued(&request))?,
            request,
            answer,
        }))
    }

    pub fn require(db: &Connection, id: &str) -> Result<Self> {
        let id = ApprovalId::parse(id)?;
        Ok(Self::load(db, id)?.ok_or_else(|| id.unknown())?)
    }

    pub fn id(&self) -> ApprovalId {
        ApprovalId(self.request.header.subject)
    }

    pub fn queued(&self) -> QueueItem {
        queued(&self.request)
    }

    pub fn status(&self, now: Timestamp) -> ApprovalStatus {
        match self.answer.as_ref().and_then(|answer| answer.record.decision) {
            _ if self.is_used => ApprovalStatus::Used,
            Some(ApprovalDecision::Reject) => ApprovalStatus::Rejected,
            _ if self.request.record.expires_at <= now => ApprovalStatus::Expired,
            Some(ApprovalDecision::Approve) => ApprovalStatus::Approved,
            None if self.is_dismissed => ApprovalStatus::Dismissed,
            None => ApprovalStatus::Pending,
        }
    }
}

fn queued(request: &Stored<Request>) -> QueueItem {
    QueueItem {
        kind: ReviewKind::Approval,
        workspace: request.header.workspace,
        subject: request.header.subject,
        records: vec![request.id],
        unix_ms: request.header.unix_ms,
    }
}
