//! The `session_checkpoint` operation: validates an agent's notes, decides which work item they
//! belong to, and saves them with the state of the repository.

use std::thread::{self, ScopedJoinHandle};

use baton_api::boundary::Permission;
use baton_api::work::{
    CheckedEvidence, CheckpointSaved, Mark, Notes, OneOrMany, SessionCheckpoint, Status,
};
use baton_api::{Error, limits};
use baton_workspace::Checkout;
use baton_workspace::init::state_hash;
use itertools::Itertools;

use super::tasks::Named;
use super::{advice, evidence, linking, set_aside, whereabouts};
use crate::flows::snapshots;
use crate::kernel::boundary::WorkId;
use crate::kernel::boundary::{Gate, Ownership, Screen};
use crate::kernel::ids::TypedId;
use crate::kernel::record::Revision;
use crate::kernel::sql::Sql;
use crate::kernel::{Call, Result, Tx, agent, ids, workspace};
use crate::subjects::conversation::{self, Conversation, Sources};
use crate::subjects::work::CheckpointId;
use crate::subjects::work::checkpoint::{self, Checkpoint, LoadedCheckpoint};
use crate::subjects::work::survey::{self, Item};
use crate::subjects::work::{self, Root, inheritance, marks};
use crate::subjects::{init, session};

/// The most pieces of evidence that the reply lists. If more were cited, the reply lists only those
/// that were not found.
const EVIDENCE_REPORTED: usize = 50;

pub fn checkpoint(call: &Call, mut input: SessionCheckpoint) -> Result<CheckpointSaved> {
    ids::check_name("session_id", &input.session_id)?;
    if input.token_budget == 0 {
        return Err(Error::invalid(
            "`token_budget` is 0.",
            "Give the size that the checkpoint should fit, such as 800.",
        )
        .into());
    }
    let expires_at = input.ttl_seconds.map(|ttl| call.expiry(ttl)).transpose()?;
    let named = input.supersedes.take();
    let named = named
        .as_ref()
        .map_or(&[][..], OneOrMany::as_slice)
        .iter()
        .map(|id| CheckpointId::parse(id));
    let named: Vec<CheckpointId> =
        named.collect::<Result<Vec<_>>>()?.into_iter().unique().collect();
    let named_task = input.work_id.as_deref().map(Named::parse).transpose()?;
    let call = &match named_task {
        Some(Named::Conversation(id)) => conversation::in_project_of(call, id)?,
        _ => call.clone(),
    };
    let (work, conversation) = match named_task {
        Some(Named::Conversation(id)) => (linking::work_of(call, id)?, Some(id)),
        Some(Named::Work(id)) => (Some(id), None),
        None => (None, None),
    };
    let ownership = named_work(call, work, &named)?;
    let (session_id, budget) = (input.session_id.clone(), input.token_budget);
    let retire = std::mem::take(&mut input.retire);
    let notes = notes(input)?;

    let call = &whereabouts::follow_files(call, &notes, &session_id)?;
    let place = ownership.map_or_else(
        || Ok(call.place.clone()),
        |ownership| workspace::place_of(call, ownership.workspace),
    )?;
    let call = call.clone().at(place).with_one_git_status();
    let checkout = call.place.checkout.as_ref();
    let mut screen = Screen::default();
    let (tree, ahead_of_default, evidence, (total_tokens, over_budget)) =
        thread::scope(|threads| -> Result<_> {
            // `git status` is the slowest step, so validate the notes and look up evidence while it
            // runs.
            let touched = &notes.files_touched;
            let tree = checkout.map(|checkout| threads.spawn(move || checkout.tree_state(touched)));
            screen.typed(&notes)?;
            let size = advice::size(&notes, budget)?;
            let evidence = evidence::look_up(&call, checkout, &notes.completed_work)?;
            let is_ahead = checkout.is_some_and(Checkout::is_ahead_of_default);
            Ok((tree.map(outcome).unwrap_or_default(), is_ahead, evidence, size))
        })?;
    let screened = screen.notice();
    let checkpoint = Checkpoint {
        tree,
        worktree: checkout.map(checkpoint::worktree),
        folder: call.place.subfolder(),
        state_hash: init::nearest(&call.place).map(state_hash),
        ahead_of_default,
        evidence,
        session_id,
        notes,
        ..Checkpoint::default()
    };

    let saved = call.write(move |tx| {
        let contested = session::ensure(tx, &checkpoint.session_id, expires_at)?;
        let ownership = match (ownership, conversation) {
            (Some(ownership), _) => ownership,
            (None, Some(_)) => new_work(tx)?,
            (None, None) => {
                work_of_session(tx, &checkpoint.session_id)?.map_or_else(|| new_work(tx), Ok)?
            }
        };
        let mut saved = tx.across(|gate| {
            let passed_over =
                linking::link(tx, gate, ownership.work, conversation, &checkpoint.notes)?;
            let mut saved = append(tx, gate, ownership, named, &retire, checkpoint)?;
            saved.notices.extend(passed_over);
            Ok(saved)
        })?;
        saved.notices.extend(
            over_budget
                .into_iter()
                .chain(screened)
                .chain(contested)
                .chain(tx.place.global_notice()),
        );
        Ok(CheckpointSaved { total_tokens, ..saved })
    })?;
    snapshots::after_checkpoint(&call, WorkId::parse(&saved.work_id)?);
    Ok(saved)
}

fn notes(input: SessionCheckpoint) -> Result<Notes> {
    let status = match (input.is_final, input.status) {
        (true, None | Some(Status::Done)) => Status::Done,
        (true, Some(other)) => {
            return Err(Error::invalid(
                format!("`final` is set, but `status` is {other}."),
                "Drop one.",
            )
            .into());
        }
        (false, status) => status.unwrap_or_default(),
    };
    if status == Status::Done && !input.pending_work.is_empty() {
        let cause = format!(
            "The work cannot be final while `pending_work` has {} item(s).",
            input.pending_work.len()
        );
        return Err(Error::invalid(cause, "Finish or remove them, or leave the work open.").into());
    }
    let said = |text: Option<String>| text.filter(|text| !text.trim().is_empty());
    let notes = Notes {
        status,
        objective: said(input.objective),
        summary: said(input.summary),
        current_milestone: said(input.current_milestone),
        next_action: said(input.next_action),
        pending_work: input.pending_work,
        completed_work: input.completed_work.into_iter().map(Into::into).collect(),
        decisions: input.decisions.into_iter().map(Into::into).collect(),
        open_questions: input.open_questions.into(),
        assumptions: input.assumptions,
        constraints: input.constraints,
        resume_instructions: said(input.resume_instructions),
        files_touched: input.files_touched,
        commands_run: input.commands_run,
        test_status: input.test_status.map(Into::into),
        references: input.references.into(),
        metadata: input.metadata.map(Into::into),
    };
    limits::CHECKPOINT.check(serde_json::to_vec(&notes)?.len())?;
    Ok(notes)
}

/// The work item that the caller identified, either by `work` or through the checkpoints in
/// `supersedes`. Fails if they belong to different work items.
pub(super) fn named_work(
    call: &Call,
    work: Option<WorkId>,
    supersedes: &[CheckpointId],
) -> Result<Option<Ownership>> {
    call.read(|db| {
        let mut named = work.map(|work| work::ownership(db, work)).transpose()?;
        for id in supersedes {
            let work = work::work_of(db, *id)?.ok_or_else(|| id.unknown())?;
            let ownership = named.map_or_else(|| work::ownership(db, work), Ok)?;
            if ownership.work != work {
                let cause = format!("{} has no checkpoint {}.", ownership.work.show(), id.show());
                return Err(Error::not_found(
                    cause,
                    "A checkpoint can only supersede those of its own work.",
                )
                .into());
            }
            named = Some(ownership);
        }
        Ok(named)
    })
}

/// The open work item in this project that the caller's session name is linked to. Two
/// conversations running side by side may pick the same session name; each then keeps its own work
/// item.
fn work_of_session(tx: &Tx<'_>, session: &str) -> Result<Option<Ownership>> {
    let mut linked_work = work::linked_work(tx.db, tx.caller.id, session, Some(&tx.place.members))?;
    if let (Some(own), Some(latest)) = (tx.caller.conversation, linked_work) {
        let sql = "SELECT work FROM view_ties WHERE agent = ? AND session = ? AND work IN (SELECT work FROM conversations WHERE id = ?)";
        let holders = conversation::of_work(tx.db, &Sources::current(tx), latest)?;
        let is_by_another = holders.iter().any(Conversation::is_alive);
        linked_work = tx
            .db
            .value(sql, (tx.caller.id, session, own))?
            .or(linked_work.filter(|_| !is_by_another));
    }
    let item = linked_work.map_or(Ok(None), |work| survey::item(tx.db, work))?;
    let is_here = |item: &Item| tx.place.members.contains(&item.lead().ownership.workspace);
    Ok(item.filter(Item::is_open).filter(is_here).map(|item| item.lead().ownership))
}

fn new_work(tx: &Tx<'_>) -> Result<Ownership> {
    let ownership =
        Ownership { work: WorkId::random(), workspace: tx.place.id, owner: tx.caller.id };
    tx.append(Revision::of(ownership.work).within(ownership.workspace), &Root {})?;
    Ok(ownership)
}

/// The checkpoints that a new checkpoint replaces if the caller names none: those that the caller
/// last wrote or was shown, or else the work item's latest checkpoint.
fn default_parents(tx: &Tx<'_>, work: WorkId) -> Result<Vec<CheckpointId>> {
    if let Some(mark) = marks::get(tx.db, tx, work)? {
        return Ok(mark);
    }
    // If the work is forked and the caller has not seen the fork, continue only one branch (the
    // caller's own, if any). Replacing every branch would end the fork without anyone having read
    // the other branches.
    Ok(match survey::item(tx.db, work)? {
        Some(item) => vec![
            item.heads.iter().find(|head| head.author == tx.caller.id).unwrap_or(item.lead()).id,
        ],
        None => work::heads(tx.db, work)?,
    })
}

/// Returns `parents` or, if that is a single checkpoint which the person has since chosen to keep,
/// the checkpoint that records this choice. When the person keeps one branch of a fork, the agent
/// on that branch has missed nothing, and must not fork again by carrying on.
fn past_restatement(
    tx: &Tx<'_>,
    work: WorkId,
    parents: Vec<CheckpointId>,
) -> Result<Vec<CheckpointId>> {
    let [parent] = parents[..] else { return Ok(parents) };
    let sql = "SELECT entry FROM heads CROSS JOIN view_checkpoints USING (subject, entry)
               WHERE subject = ? AND content = ? ORDER BY entry != content";
    Ok(vec![tx.db.value(sql, (work, parent))?.unwrap_or(parent)])
}

/// A notice for a caller that creates a new work item right after being shown another agent's open
/// work item. The caller may have meant to continue that work and forgotten its `work_id`.
fn new_work_notice_for(tx: &Tx<'_>) -> Result<Option<String>> {
    let shown = marks::latest(tx.db, tx)?.map_or(Ok(None), |work| survey::item(tx.db, work))?;
    let is_waiting = |item: &Item| {
        let lead = item.lead();
        item.is_open()
            && lead.author != tx.caller.id
            && tx.place.members.contains(&lead.ownership.workspace)
    };
    Ok(shown.filter(is_waiting).map(|item| {
        let work = item.lead().ownership.work.show();
        format!("This opened new work. To continue what you were shown, pass work_id {work}.")
    }))
}

fn append(
    tx: &Tx<'_>,
    gate: &Gate<'_>,
    ownership: Ownership,
    named: Vec<CheckpointId>,
    retire: &[String],
    mut checkpoint: Checkpoint,
) -> Result<CheckpointSaved> {
    let work = ownership.work;
    gate.pass(ownership, ownership.owner, Permission::Write, work.show())?;
    let parents = if named.is_empty() { default_parents(tx, work)? } else { named };
    let parents = past_restatement(tx, work, parents)?;
    let new_work_notice = if parents.is_empty() { new_work_notice_for(tx)? } else { None };
    let replaced = parents
        .iter()
        .filter_map(|id| LoadedCheckpoint::load(gate, ownership, *id).transpose())
        .collect::<Result<Vec<_>>>()?;
    let inherited = inheritance::inherit(gate, ownership, &parents, retire, &mut checkpoint)?;
    let set_aside = set_aside::update(gate, ownership, &replaced, &mut checkpoint)?;
    if checkpoint.notes.objective.is_none() {
        checkpoint.objective_from = replaced.iter().find_map(LoadedCheckpoint::objective_source);
    }

    let id = tx.append(
        Revision::of(work).within(ownership.workspace).replacing(parents.clone()),
        &checkpoint,
    )?;
    marks::set(tx, work, &[CheckpointId(id)])?;

    let other_heads = work::heads(tx.db, work)?
        .into_iter()
        .filter(|head| *head != CheckpointId(id))
        .collect_vec();
    let correction = correction_notice(gate, ownership, &other_heads)?;
    let other_heads = ids::show_all(&other_heads);
    let cited = checkpoint.notes.completed_work.iter().flat_map(|claim| &claim.evidence).unique();
    let check = |text: &String| CheckedEvidence {
        evidence: text.clone(),
        mark: evidence::mark(text, &checkpoint.evidence, &checkpoint.evidence),
    };
    let mut evidence = cited.map(check).collect_vec();
    if evidence.len() > EVIDENCE_REPORTED {
        evidence.retain(|checked| checked.mark != Mark::Found);
        evidence.truncate(EVIDENCE_REPORTED);
    }

    let fork = (!other_heads.is_empty()).then(|| {
        "This work is now forked: it has other heads, which this checkpoint did not know of. Nothing was lost. Call resume \
         to see them, then write a checkpoint that supersedes them all."
            .to_owned()
    });
    let missing_evidence = evidence.iter().any(|checked| checked.mark == Mark::NotFound).then(|| {
        "Some evidence was not found, and the next agent will be told so. Cite commit:SHA, file:PATH or a Baton id.".to_owned()
    });
    let merged = replaced.iter().flat_map(|loaded| &loaded.source.record.merges).copied();
    let merged = LoadedCheckpoint::load_all(gate, ownership, &merged.collect_vec())?;
    let vanished = advice::vanished(
        &replaced.iter().chain(&merged).map(LoadedCheckpoint::notes).collect_vec(),
        &checkpoint.notes,
    );
    Ok(CheckpointSaved {
        checkpoint_id: CheckpointId(id).show(),
        work_id: work.show(),
        session_id: checkpoint.session_id,
        updated_at: tx.now,
        total_tokens: 0,
        supersedes: ids::show_all(&parents),
        other_heads,
        evidence,
        notices: [fork, correction, new_work_notice, set_aside, missing_evidence, vanished]
            .into_iter()
            .flatten()
            .chain(advice::inherited(inherited))
            .collect(),
    })
}

/// A notice for an agent whose checkpoint has forked with the person's correction.
fn correction_notice(
    gate: &Gate<'_>,
    ownership: Ownership,
    other_heads: &[CheckpointId],
) -> Result<Option<String>> {
    if other_heads.is_empty() {
        return Ok(None);
    }
    let heads = survey::require(gate.db, ownership.work)?.heads;
    let is_corrected =
        heads.iter().any(|head| head.author == agent::person() && other_heads.contains(&head.id));
    Ok(is_corrected
        .then(|| "The person has corrected this work. Read that before you go on.".to_owned()))
}

/// Joins a thread and returns its result. If the thread panicked, the calling thread panics too.
fn outcome<T>(thread: ScopedJoinHandle<'_, T>) -> T {
    thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}
