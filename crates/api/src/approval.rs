//! Approvals: an agent asks the person to allow an action that a rule blocks. An approval covers one exact action, in
//! one folder, once.

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use serde_with::skip_serializing_none;

use crate::Access::{Agent, Person};
use crate::Capability::Approvals;
use crate::NoEffect;

operations! {
    /// When a rule blocks an action that you need, ask the person to allow it once.
    /// Example: {"action_summary":"Undo a bad push","payload":{"command":"git push --force"}}
    approval_request(RequestApproval) -> Approval, Agent(Approvals), writes(), in_workspace();
    /// Read the answer to an approval_request, or wait up to 50 s for it.
    approval_status(GetApproval) -> Approval, Agent(Approvals);
    /// Approve or reject an agent's approval request.
    approval_decide(DecideApproval) -> Approval, Person, writes();
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum RiskTier {
    Low,
    #[default]
    Medium,
    High,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct RequestApproval {
    pub action_summary: String,
    #[serde(default)]
    pub risk_tier: RiskTier,
    pub scope: Option<String>,
    pub payload: Option<Map<String, Value>>,
    pub tool_name: Option<String>,
    pub tool_parameters: Option<Map<String, Value>>,
    /// Where it will run, if not where you started.
    pub working_directory: Option<String>,
    #[schemars(extend("x-unlisted" = true))]
    pub ttl_seconds: Option<u64>,
    pub token_budget: Option<NoEffect<usize>>,
    pub tenant_id: Option<NoEffect<String>>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct GetApproval {
    pub request_id: String,
    pub wait_seconds: Option<u64>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum ApprovalDecision {
    Approve,
    Reject,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct DecideApproval {
    pub request_id: String,
    pub decision: ApprovalDecision,
    pub reviewer_notes: Option<String>,
    pub reviewer_tier: Option<NoEffect<String>>,
    pub reviewer_tenant_id: Option<NoEffect<String>>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum ApprovalStatus {
    Pending,
    Approved,
    Rejected,
    /// The person removed the request from the review queue without answering it.
    Dismissed,
    Used,
    Expired,
}

#[skip_serializing_none]
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Approval {
    pub request_id: String,
    pub status: ApprovalStatus,
    /// The exact action that the approval covers, shortened if it is long.
    pub action: String,
    /// The one folder in which the action may run.
    pub folder: Option<String>,
    pub risk_tier: RiskTier,
    pub agent: String,
    /// The id of this request's item in the person's review queue.
    pub review_id: String,
    pub expires_at: Timestamp,
    pub decided_at: Option<Timestamp>,
    pub reviewer_notes: Option<String>,
    pub next_step: String,
}
