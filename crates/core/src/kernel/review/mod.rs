//! The review queue: conflicts and requests that wait for the person's decision.
//!
//! Items are not stored. Each [`Reviewer`] computes its items from the log when the queue is read.
//! So every device has the same queue, and an item disappears by itself when an agent resolves its
//! cause. Only the person's decisions are written to the log.

mod decide;
pub mod shown;

#[cfg(test)]
mod tests;

use std::cmp::Reverse;
use std::collections::HashSet;

use baton_api::review::{
    ListReviews, ReviewAction, ReviewItem, ReviewKind, ReviewList, ReviewOutcome, ReviewSide,
    ShowReview,
};
use baton_log::Id;
use baton_recall::tokens;
use itertools::Itertools;
use serde::{Deserialize, Serialize};

use self::decide::Decision;
pub use self::decide::{Verdict, resolve};
use crate::kernel::abbreviation::IdSource;
use crate::kernel::boundary::Gate;
use crate::kernel::ids::TypedId;
use crate::kernel::page::Paging;
use crate::kernel::record::{Kind, Stored};
use crate::kernel::sql::{self, Sql};
use crate::kernel::{Call, Result, Subject, Tx, ids, workspace};

ids::typed_id!(ReviewId, "rv_", "review item", "`baton review list` gives the open ones.");

pub static SUBJECT: Subject = Subject {
    views: "CREATE TABLE view_reviews (subject BLOB, entry BLOB, dismissed INTEGER, PRIMARY KEY (subject, entry)) WITHOUT ROWID;",
    kinds: &[Kind::of::<Decision>()],
    operations: |router| {
        router.on(list);
        router.on(show);
        router.on(decide::resolve);
        router.on(decide::undo);
    },
    ids: &[IdSource {
        run: all_ids,
        ..IdSource::of::<ReviewId>("SELECT subject FROM view_reviews")
    }],
    ..Subject::EMPTY
};

const LISTED_TOKENS: usize = 800;

/// Finds, describes and resolves the review items of one kind.
pub trait Reviewer: Sync {
    fn kind(&self) -> ReviewKind;

    /// The actions that the person can take on these items, besides dismissing them.
    fn actions(&self) -> &'static [ReviewAction];

    /// Whether the person has to write the result of a merge.
    fn merge_needs_text(&self) -> bool {
        true
    }

    /// All unresolved items of this kind. An item that has been resolved must not be returned.
    fn find(&self, gate: &Gate<'_>) -> Result<Vec<QueueItem>>;

    fn describe(&self, gate: &Gate<'_>, queued: &QueueItem) -> Result<Description>;

    /// Carries out the person's chosen action, and returns the ids of the log entries written.
    fn settle(&self, tx: &Tx<'_>, queued: &QueueItem, verdict: &Verdict) -> Result<Vec<Id>>;

    /// Runs after [`Reviewer::settle`] has committed, for work too slow to do in its transaction.
    fn follow_up(&self, _call: &Call) -> Result<()> {
        Ok(())
    }

    /// The error to give for an undo, if decisions on this kind of item cannot be undone.
    fn why_no_undo(&self) -> Option<baton_api::Error> {
        None
    }

    /// Reverses [`Reviewer::settle`] by writing new entries, so that the item is open again.
    fn undo(&self, _tx: &Tx<'_>, _queued: &QueueItem, _effects: &[Id]) -> Result<()> {
        self.why_no_undo().map_or(Ok(()), |reason| Err(reason.into()))
    }
}

/// An item in the review queue. It holds only ids; [`Reviewer::describe`] loads the text.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct QueueItem {
    pub kind: ReviewKind,
    pub workspace: Id,
    pub subject: Id,
    /// The log entries under review, such as the two versions of a fact that disagree.
    pub records: Vec<Id>,
    pub unix_ms: i64,
}

pub struct Description {
    pub title: String,
    pub about_id: Option<String>,
    pub sides: Vec<ReviewSide>,
}

impl QueueItem {
    /// The id is derived from the item's records, so the same conflict has the same id on every
    /// device, and a conflict whose records change becomes a new item.
    pub fn id(&self) -> ReviewId {
        let records = self.records.iter().sorted().map(|record| record.0.as_slice()).collect_vec();
        ReviewId(Id::derive(&serde_json::json!(self.kind).to_string(), &records))
    }

    fn reviewer(&self, call: &Call) -> Result<&'static dyn Reviewer> {
        let reviewer =
            call.shared.subjects.reviewers().find(|reviewer| reviewer.kind() == self.kind);
        Ok(reviewer.ok_or_else(|| {
            baton_api::Error::internal(format!("Nothing reviews {:?}", self.kind))
        })?)
    }
}

/// The review items that are neither resolved nor dismissed, optionally of one kind only.
pub fn open(gate: &Gate<'_>, kind: Option<ReviewKind>) -> Result<Vec<QueueItem>> {
    let sql = "SELECT subject FROM view_reviews CROSS JOIN heads USING (subject, entry) GROUP BY subject HAVING min(dismissed)";
    let dismissed: HashSet<ReviewId> = gate.db.column(sql, [])?.into_iter().collect();
    let mut queue = Vec::new();
    for reviewer in gate
        .call
        .shared
        .subjects
        .reviewers()
        .filter(|reviewer| kind.is_none_or(|kind| kind == reviewer.kind()))
    {
        queue.extend(
            reviewer.find(gate)?.into_iter().filter(|queued| !dismissed.contains(&queued.id())),
        );
    }
    Ok(queue)
}

pub fn is_dismissed(db: &rusqlite::Connection, queued: &QueueItem) -> Result<bool> {
    let sql = "SELECT min(dismissed) IS 1 FROM view_reviews JOIN heads USING (subject, entry) WHERE subject = ?";
    Ok(db.value(sql, [queued.id()])? == Some(true))
}

/// Whether the person has decided this item. The code that finds review items needs this when the
/// decision may have changed no record, so that the item would otherwise be found again.
pub fn is_decided(db: &rusqlite::Connection, queued: &QueueItem) -> Result<bool> {
    Ok(Decision::standing(db, queued.id())?.is_some())
}

/// The ids of decided items, which are stored, and of open ones, which are derived.
fn all_ids(gate: &Gate<'_>, decided: &str) -> Result<Vec<String>> {
    let mut all = gate.db.column(decided, [])?;
    all.extend(open(gate, None)?.iter().map(QueueItem::id));
    Ok(ids::show_all(&all))
}

fn find_open(gate: &Gate<'_>, kind: Option<ReviewKind>, id: ReviewId) -> Result<Option<QueueItem>> {
    Ok(open(gate, kind)?.into_iter().find(|queued| queued.id() == id))
}

fn list(call: &Call, input: ListReviews) -> Result<ReviewList> {
    let paging = Paging::<String>::new(input.limit, input.cursor.as_deref())?;
    // Sorting by this key in descending order lists the kinds in the order of their declaration,
    // and the newest item first within each kind.
    let key = |queued: &QueueItem| {
        format!("{:03}.{:015}.{}", u8::MAX - queued.kind as u8, queued.unix_ms, queued.id().0)
    };
    let project = input.project.map(|name| workspace::named(call, &name, None)).transpose()?;
    let is_wanted = |queued: &QueueItem| {
        input.kind.is_none_or(|kind| kind == queued.kind)
            && project.as_ref().is_none_or(|place| place.members.contains(&queued.workspace))
    };
    call.read_across(|gate| {
        let mut queue = Vec::new();
        if input.decided {
            for id in gate.db.column("SELECT DISTINCT subject FROM view_reviews", [])? {
                queue.extend(Decision::standing(gate.db, id)?.map(|decision| {
                    let key = format!("{:015}.{}", decision.header.unix_ms, id.0);
                    (key, decision.record.queued.clone(), Some(decision))
                }));
            }
        } else {
            queue.extend(open(gate, input.kind)?.into_iter().map(|it| (key(&it), it, None)));
        }
        queue.retain(|(key, queued, _)| {
            is_wanted(queued) && paging.after.as_ref().is_none_or(|after| key < after)
        });
        queue.sort_by_cached_key(|(key, ..)| Reverse(key.clone()));
        let page = paging.fill(
            queue.len(),
            queue.into_iter().map(|(key, queued, decision)| {
                Ok((key, abridged(item(gate, &queued, decision.as_ref())?)))
            }),
        )?;
        Ok(ReviewList { items: page.rows, left_out: page.left_out, next_cursor: page.next_cursor })
    })
}

/// Shortens an item for a list: the texts of its competing versions share [`LISTED_TOKENS`]
/// equally. `review_show` returns them in full.
fn abridged(mut item: ReviewItem) -> ReviewItem {
    let share = LISTED_TOKENS / item.sides.len().max(1);
    for side in &mut item.sides {
        side.text = tokens::clip(&side.text, share).into_owned();
    }
    item
}

fn show(call: &Call, input: ShowReview) -> Result<ReviewItem> {
    let id = ReviewId::parse(&input.review_id)?;
    call.read_across(|gate| current(gate, id))
}

/// The review item with this id, with its outcome if it has been decided.
fn current(gate: &Gate<'_>, id: ReviewId) -> Result<ReviewItem> {
    if let Some(queued) = find_open(gate, None, id)? {
        return item(gate, &queued, None);
    }
    let decision = Decision::standing(gate.db, id)?.ok_or_else(|| id.unknown())?;
    item(gate, &decision.record.queued, Some(&decision))
}

pub fn item(
    gate: &Gate<'_>,
    queued: &QueueItem,
    decision: Option<&Stored<Decision>>,
) -> Result<ReviewItem> {
    let reviewer = queued.reviewer(gate.call)?;
    let Description { title, about_id, mut sides } = reviewer.describe(gate, queued)?;
    for side in sides.iter_mut().filter(|side| side.device.is_none()) {
        let record = queued.records.iter().find(|id| side.record_id.ends_with(&id.to_string()));
        side.device = record.map_or(Ok(None), |id| device_of(gate, *id))?;
    }
    let outcome = decision.and_then(|Stored { header, record, .. }| {
        let is_kept = |id: &String| record.kept.is_some_and(|kept| id.ends_with(&kept.to_string()));
        let kept = sides.iter().map(|side| side.record_id.clone()).find(is_kept);
        let action = record.action?;
        let can_undo = action == ReviewAction::Dismiss || reviewer.why_no_undo().is_none();
        Some(ReviewOutcome { action, decided_at: header.time(), kept, can_undo })
    });
    Ok(ReviewItem {
        review_id: queued.id().show(),
        kind: queued.kind,
        title,
        workspace: workspace::name(gate.db, queued.workspace)?,
        opened_at: sql::time(queued.unix_ms),
        about_id,
        sides,
        actions: [reviewer.actions(), &[ReviewAction::Dismiss]].concat(),
        outcome,
    })
}

/// The name of the paired device on which an entry was written.
fn device_of(gate: &Gate<'_>, entry: Id) -> Result<Option<String>> {
    let Some(header) = baton_log::header(gate.db, entry)? else { return Ok(None) };
    let subjects = gate.call.shared.subjects.iter();
    subjects
        .map(|subject| (subject.name_device)(gate.call, header.writer))
        .flatten_ok()
        .next()
        .transpose()
}
