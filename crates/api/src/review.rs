//! The review queue: one list of everything that waits for the person's decision, such as approvals and conflicts.

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use crate::Access::Person;

operations! {
    /// List the review items that wait for a decision, most urgent first.
    review_list(ListReviews) -> ReviewList, Person, commands(&["review"]);
    /// Show one review item in full, whether or not it has been decided.
    review_show(ShowReview) -> ReviewItem, Person, commands(&["review"]);
    /// Decide a review item.
    review_resolve(ResolveReview) -> ReviewItem, Person, writes(), commands(&["review"]);
    /// Undo the decision on a review item, which reopens it.
    review_undo(UndoReview) -> ReviewItem, Person, writes(), commands(&["review"]);
}

/// The kinds of review item, in the order in which the queue lists them.
#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "snake_case")]
pub enum ReviewKind {
    Approval,
    Quarantine,
    ChangedFile,
    HeldEntries,
    Fork,
    SessionFork,
    AcceptedTwice,
    Proposal,
    Contradiction,
    EditAgainstDelete,
    NearDuplicate,
    StaleFact,
    LandedWork,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum ReviewAction {
    /// Keep one of the conflicting records, which replaces the others.
    Keep,
    /// Replace all of the conflicting records with a new value or, for a fork, with the results of all its sides.
    Merge,
    Approve,
    Reject,
    /// Remove the item from the queue, and change nothing else.
    Dismiss,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct ListReviews {
    pub kind: Option<ReviewKind>,
    /// List only the items of the project with this id or absolute path.
    pub project: Option<String>,
    /// List the items that have been decided, newest decision first.
    #[serde(default)]
    pub decided: bool,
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
    /// For the action `keep`, the id of the record to keep.
    pub record_id: Option<String>,
    /// The merged value, the next step of a merged fork, or a note that goes with an approval or a rejection.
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
    /// The id of the record that the conflicting versions belong to, such as a work item.
    pub about_id: Option<String>,
    pub sides: Vec<ReviewSide>,
    pub actions: Vec<ReviewAction>,
    /// How the item was decided. Absent while it is still open.
    pub outcome: Option<ReviewOutcome>,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct ReviewSide {
    pub record_id: String,
    pub agent: String,
    /// The name of the device on which the record was written. Absent unless this device is paired.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub device: Option<String>,
    pub created_at: Timestamp,
    /// The contents of this side of the conflict, one statement per line, with its spaces and tabs as they were
    /// written. Characters that cannot be seen are spelled out between `⟦` and `⟧`.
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
