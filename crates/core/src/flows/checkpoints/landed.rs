//! Finds open work that has nothing pending and whose changes are all on the default branch, and
//! suggests closing it. Only the person or an agent actually closes it.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use baton_api::boundary::Permission;
use baton_api::review::{ReviewAction, ReviewKind};
use baton_api::trace::Event;
use baton_api::work::Status;
use baton_log::Id;
use baton_workspace::{Checkout, Landing, Standing, TreeState};
use itertools::Itertools;
use parking_lot::Mutex;

use crate::kernel::boundary::{Gate, WorkId};
use crate::kernel::review::{self, Description, QueueItem, Reviewer, Verdict};
use crate::kernel::{Call, Result, Tx, sql, workspace};
use crate::subjects::conversation::{self, Sources};
use crate::subjects::work::checkpoint::{Checkpoint, LoadedCheckpoint};
use crate::subjects::work::correction::Correction;
use crate::subjects::work::survey::{self, Item};
use crate::subjects::work::{self, CheckpointId, forks};

/// How long git may take for one project's work items. The next check continues where this one
/// stopped.
const TIME_PER_PROJECT: Duration = Duration::from_secs(5);
const MOST_REMEMBERED: usize = 10_000;

/// For each checkpoint, what git answered and where the branches pointed at the time. The tray reads
/// the review queue every few seconds, and must not start git for every work item each time.
#[derive(Default)]
pub struct Landings(Mutex<HashMap<CheckpointId, (String, Landing)>>);

/// A work item that can be closed if its changes have reached the default branch.
pub struct Candidate {
    queued: QueueItem,
    tree: TreeState,
}

impl Candidate {
    /// The work item as a candidate for closing. `None` if the work item has anything left to do,
    /// has changed nothing, or the person has already declined to close it. This does not run git.
    pub fn of(gate: &Gate<'_>, sources: &Sources, item: &Item) -> Result<Option<Self>> {
        let [head] = item.heads.as_slice() else { return Ok(None) };
        let (work, workspace) = (head.ownership.work, head.ownership.workspace);
        if head.status != Status::Working
            || head.has_next_step()
            || head.has_set_aside
            || item.is_archived()
            || !gate.allows_whole(head.ownership, Permission::Read)
        {
            return Ok(None);
        }
        let Some(loaded) = LoadedCheckpoint::load(gate, head.ownership, head.id)? else {
            return Ok(None);
        };
        let merged =
            LoadedCheckpoint::load_all(gate, head.ownership, &loaded.source.record.merges)?;
        let has_next_step =
            merged.iter().chain([&loaded]).any(|it| it.notes().next_step().is_some());
        let written_at = Some(loaded.source.header.time().min(sql::time(head.unix_ms)));
        let is_edited_since = conversation::of_work(gate.db, sources, work)?
            .iter()
            .flat_map(|conversation| conversation.steps_after(written_at))
            .any(|step| matches!(step.event, Event::Edit { .. }));
        let last = loaded.source.record;
        let first = work::first_checkpoint(gate.db, work)?;
        let has_changes = first.is_some_and(|first| has_changes(&first.record, &last));
        let queued = QueueItem {
            kind: ReviewKind::LandedWork,
            workspace,
            subject: work.0,
            records: vec![head.content.0],
            unix_ms: head.unix_ms,
        };
        let is_candidate = has_changes
            && !has_next_step
            && !is_edited_since
            && merged.iter().all(|side| side.source.record.tree == last.tree)
            && !review::is_dismissed(gate.db, &queued)?;
        Ok(is_candidate.then_some(Self { queued, tree: last.tree }))
    }

    pub fn work(&self) -> WorkId {
        WorkId(self.queued.subject)
    }
}

/// Whether the work changed the repository at all. A plan that was written on a clean tree has
/// nothing to merge. Other people's commits also move a branch, so that counts only if the agent
/// reports results.
fn has_changes(first: &Checkpoint, last: &Checkpoint) -> bool {
    let had_own_changes = |it: &Checkpoint| {
        it.ahead_of_default || it.tree.files.iter().any(|file| file.standing != Standing::Clean)
    };
    let done = &last.notes.completed_work;
    let points_to_changes = first.tree.commit != last.tree.commit
        || !last.tree.files.is_empty()
        || done
            .iter()
            .flat_map(|claim| &claim.evidence)
            .any(|it| super::evidence::commit(it).is_some());
    had_own_changes(first) || had_own_changes(last) || !done.is_empty() && points_to_changes
}

/// Those of one project's `candidates` whose changes have reached the default branch, each with
/// that branch's name. This runs git.
pub fn among(
    call: &Call,
    checkout: &Checkout,
    candidates: Vec<Candidate>,
) -> Vec<(Candidate, String)> {
    let Some(tips) = candidates.first().and_then(|_| checkout.branch_tips()) else {
        return Vec::new();
    };
    let Landings(known) = call.shared.state();
    let deadline = Instant::now() + TIME_PER_PROJECT;
    let landing = |Candidate { queued, tree }: &Candidate| {
        let head = CheckpointId(queued.records[0]);
        if let Some((_, landing)) = known.lock().get(&head).filter(|(then, _)| *then == tips) {
            return landing.clone();
        }
        if Instant::now() > deadline {
            return Landing::NotChecked;
        }
        let landing = checkout.landing(tree);
        // `NotChecked` may only mean that the caller has run out of time. Remember it only if git
        // still answers.
        if landing != Landing::NotChecked || checkout.branch_tips().is_some() {
            let mut known = known.lock();
            if known.len() >= MOST_REMEMBERED {
                known.clear();
            }
            known.insert(head, (tips.clone(), landing.clone()));
        }
        landing
    };
    let landed = |candidate| match landing(&candidate) {
        Landing::Landed { branch } => Some((candidate, branch)),
        Landing::NotFound | Landing::NotChecked => None,
    };
    candidates.into_iter().filter_map(landed).collect()
}

pub struct LandedWork;

impl Reviewer for LandedWork {
    fn kind(&self) -> ReviewKind {
        ReviewKind::LandedWork
    }

    fn actions(&self) -> &'static [ReviewAction] {
        &[ReviewAction::Approve]
    }

    fn find(&self, gate: &Gate<'_>) -> Result<Vec<QueueItem>> {
        let (items, sources) = (survey::readable(gate, None)?, Sources::current(gate.call));
        let candidates = items.iter().map(|item| Candidate::of(gate, &sources, item));
        let candidates: Vec<Candidate> = candidates.flatten_ok().try_collect()?;
        let project = |candidate: &Candidate| gate.joins.representative(candidate.queued.workspace);
        let mut queue = Vec::new();
        for (project, candidates) in candidates.into_iter().into_group_map_by(project) {
            let folders = workspace::folders(gate.db, &gate.joins.members(project))?;
            if let Some(checkout) =
                folders.iter().find_map(|it| workspace::checkout_at(gate.call, it))
            {
                let landed = among(gate.call, &checkout, candidates);
                queue.extend(landed.into_iter().map(|(candidate, _)| candidate.queued));
            }
        }
        Ok(queue)
    }

    fn describe(&self, gate: &Gate<'_>, queued: &QueueItem) -> Result<Description> {
        forks::describe(gate, queued)
    }

    fn settle(&self, tx: &Tx<'_>, queued: &QueueItem, _: &Verdict) -> Result<Vec<Id>> {
        let item = survey::require(tx.db, WorkId(queued.subject))?;
        let finish = Correction { finish: true, ..Correction::default() };
        Ok(vec![finish.append(tx, item.lead().ownership, item.head_ids())?])
    }

    fn undo(&self, tx: &Tx<'_>, queued: &QueueItem, effects: &[Id]) -> Result<()> {
        forks::undo(tx, queued, effects)
    }
}
