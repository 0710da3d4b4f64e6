//! The review queue: everything that waits for a person, in one list.

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use crate::Access::Person;

operations! {
    /// List what waits for a decision, most pressing first.
    review_list(ListReviews) -> ReviewList, Person;
    /// Show one item in full, open or settled.
    review_show(ShowReview) -> ReviewItem, Person;
    /// Settle an item.
    review_resolve(ResolveReview) -> ReviewItem, Person, writes();
    /// Take a decision back, which opens the item again.
    review_undo(UndoReview) -> ReviewItem, Person, writes();
}

/// In the order that the queue shows them.
#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "snake_case")]
pub enum ReviewKind {
    Approval,
    Quarantine,
    HeldEntries,
    Fork,
    SessionFork,
    AcceptedTwice,
    Proposal,
    Contradiction,
    EditAgainstDelete,
    NearDuplicate,
    StaleFact,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum ReviewAction {
    /// One side stands, and replaces the others.
    Keep,
    /// A new value replaces all sides.
    Merge,
    Approve,
    Reject,
    /// Nothing changes, and the item leaves the queue.
    Dismiss,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct ListReviews {
    pub kind: Option<ReviewKind>,
    pub limit: Option<usize>,
    pub cursor: Option<String>,
}

#[skip_serializing_none]
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct ReviewList {
    pub items: Vec<ReviewItem>,
    pub left_out: usize,
    pub next_cursor: Option<String>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct ShowReview {
    pub review_id: String,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct ResolveReview {
    pub review_id: String,
    pub action: ReviewAction,
    /// The side to keep.
    pub record_id: Option<String>,
    /// The merged value, or a note that goes with an approval or a rejection.
    pub text: Option<String>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct UndoReview {
    pub review_id: String,
}

#[skip_serializing_none]
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct ReviewItem {
    pub review_id: String,
    pub kind: ReviewKind,
    pub title: String,
    pub workspace: String,
    pub opened_at: Timestamp,
    /// What the sides belong to, such as a work item.
    pub about_id: Option<String>,
    pub sides: Vec<ReviewSide>,
    pub actions: Vec<ReviewAction>,
    /// Absent while it is open.
    pub outcome: Option<ReviewOutcome>,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct ReviewSide {
    pub record_id: String,
    pub agent: String,
    pub created_at: Timestamp,
    /// What this side says, a statement a line.
    pub text: String,
}

#[skip_serializing_none]
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct ReviewOutcome {
    pub action: ReviewAction,
    pub decided_at: Timestamp,
    pub kept: Option<String>,
    pub can_undo: bool,
}
