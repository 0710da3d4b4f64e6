//! Deciding a review item, and undoing that decision. Only the person can do either.

use baton_api::review::{ResolveReview, ReviewAction, ReviewItem, ReviewKind, UndoReview};
use baton_api::{Code, Error, limits};
use baton_log::{Header, Id};
use itertools::Itertools;
use rusqlite::Connection;
use serde::{Deserialize, Serialize};

use super::ReviewId;
use super::{QueueItem, Reviewer};
use crate::kernel::ids::TypedId;
use crate::kernel::record::Restore;
use crate::kernel::record::{self, Record, Revision, Stored};
use crate::kernel::sql::Sql;
use crate::kernel::{Call, Result, ids};

#[derive(Debug, Serialize, Deserialize)]
pub struct Decision {
    #[serde(rename = "matter")]
    pub queued: QueueItem,
    /// `None` marks an undo of the previous decision.
    pub action: Option<ReviewAction>,
    pub kept: Option<Id>,
    /// The log entries that were written to carry out the decision, which an undo must reverse.
    effects: Vec<Id>,
}

impl Record for Decision {
    const KIND: &'static str = "review/1";
    const NOT_IMPORTED: Option<&'static str> = Some("review decisions");
    const ERASABLE: bool = false;
    /// A decision that refused a permission survives a restore, as the refusal itself does, so that the review queue
    /// agrees with it.
    const ON_RESTORE: Option<Restore> = Some(Restore::SupportingReplacing);

    fn outlasts_restore(&self, _: &Connection, _: Id) -> Result<bool> {
        let is_of_a_permission =
            matches!(self.queued.kind, ReviewKind::Approval | ReviewKind::Quarantine);
        Ok(is_of_a_permission && self.action != Some(ReviewAction::Approve))
    }

    fn project(&self, db: &Connection, entry: Id, header: &Header) -> Result<()> {
        db.run(
            "INSERT INTO view_reviews VALUES (?, ?, ?)",
            (header.subject, entry, self.action == Some(ReviewAction::Dismiss)),
        )
    }
}

impl Decision {
    pub(super) fn standing(db: &Connection, review: ReviewId) -> Result<Option<Stored<Self>>> {
        Ok(record::current::<Self>(db, review)?
            .into_iter()
            .find(|stored| stored.record.action.is_some()))
    }
}

/// The action that the person chose for a review item, with its validated arguments.
pub struct Verdict {
    pub action: ReviewAction,
    /// The record that the person chose to keep. Always set when the action is `keep`.
    pub kept: Option<Id>,
    /// The merged value. Set when the action is `merge`, unless this kind of review item needs none.
    pub text: Option<String>,
}

impl Verdict {
    fn new(input: ResolveReview, queued: &QueueItem, reviewer: &dyn Reviewer) -> Result<Self> {
        let offered = [reviewer.actions(), &[ReviewAction::Dismiss]].concat();
        if !offered.contains(&input.action) {
            let offered =
                offered.iter().map(|action| format!("{action:?}").to_lowercase()).join(", ");
            return Err(Error::invalid(
                "That cannot be done with this item.",
                format!("It offers: {offered}."),
            )
            .into());
        }
        let named = input.record_id.as_deref().and_then(ids::any);
        let only = queued.records.iter().copied().exactly_one().ok();
        let named = if input.record_id.is_some() { named } else { only };
        let kept =
            named.filter(|id| input.action == ReviewAction::Keep && queued.records.contains(id));
        let text = input.text.filter(|text| !text.trim().is_empty());
        match input.action {
            ReviewAction::Keep if kept.is_none() => Err(Error::invalid(
                "To keep a side, `record_id` must be one of this item's.",
                "`baton review show` gives them.",
            )
            .into()),
            ReviewAction::Merge if text.is_none() && reviewer.merge_needs_text() => {
                Err(Error::invalid("A merge needs `text`.", "Give the value that stands.").into())
            }
            action => Ok(Self { action, kept, text }),
        }
    }
}

pub fn resolve(call: &Call, input: ResolveReview) -> Result<ReviewItem> {
    let id = ReviewId::parse(&input.review_id)?;
    limits::NOTE.check(input.text.as_ref().map_or(0, String::len))?;
    // Searching every kind of item is slow in a large store. Find the item's kind in a read first,
    // so that the write, which blocks other writes, searches only that kind.
    let kind = call.read_across(|gate| super::find_open(gate, None, id))?.map(|queued| queued.kind);
    let queued = call.write(move |tx| {
        let Some(queued) = tx.across(|gate| super::find_open(gate, kind, id))? else {
            Decision::standing(tx.db, id)?.ok_or_else(|| id.unknown())?;
            return Err(Error::new(
                Code::Conflict,
                "That item is settled already.",
                "Undo the decision to make another.",
            )
            .into());
        };
        let verdict = Verdict::new(input, &queued, queued.reviewer(tx)?)?;
        let effects = match verdict.action {
            ReviewAction::Dismiss => Vec::new(),
            _ => queued.reviewer(tx)?.settle(tx, &queued, &verdict)?,
        };
        let revision = Revision::next::<Decision>(tx.db, id)?.within(queued.workspace);
        let decision =
            Decision { queued, action: Some(verdict.action), kept: verdict.kept, effects };
        tx.append(revision, &decision)?;
        Ok(decision.queued)
    })?;
    queued.reviewer(call)?.follow_up(call)?;
    call.read_across(|gate| super::current(gate, id))
}

/// Undoes the decision on a review item. If the item is already open, nothing changes.
pub fn undo(call: &Call, input: UndoReview) -> Result<ReviewItem> {
    let id = ReviewId::parse(&input.review_id)?;
    let queued = call.write(move |tx| {
        let Some(Stored { record: decision, .. }) = Decision::standing(tx.db, id)? else {
            return Ok(tx
                .across(|gate| super::find_open(gate, None, id))?
                .ok_or_else(|| id.unknown())?);
        };
        let queued = decision.queued;
        if decision.action != Some(ReviewAction::Dismiss) {
            queued.reviewer(tx)?.undo(tx, &queued, &decision.effects)?;
        }
        let revision = Revision::next::<Decision>(tx.db, id)?.within(queued.workspace);
        tx.append(
            revision,
            &Decision { queued: queued.clone(), action: None, kept: None, effects: Vec::new() },
        )?;
        Ok(queued)
    })?;
    call.read_across(|gate| super::item(gate, &queued, None))
}
