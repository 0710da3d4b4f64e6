//! The `erase` operation, by which the person permanently destroys a record's text.

use baton_api::erasure::{Erase, Erased};
use baton_api::{Code, Error};
use baton_log::Id;
use itertools::Itertools;
use rusqlite::Connection;

use super::{boundaries, copies};
use crate::flows::checkpoints;
use crate::kernel::abbreviation;
use crate::kernel::agent::ConversationId;
use crate::kernel::boundary::WorkId;
use crate::kernel::erasure::{self, Erasure};
use crate::kernel::ids::TypedId;
use crate::kernel::sql::Sql;
use crate::kernel::{Call, Failure, Result, ids};
use crate::subjects::snapshot::{self, SnapshotId};
use crate::subjects::{artefact, conversation, init, memory, session};

/// The fewest digits of an id that `baton erase` accepts. A typo in fewer digits could well name another record, and an
/// erasure cannot be undone.
const FEWEST_DIGITS_TO_ERASE: usize = 4;

pub fn erase(call: &Call, input: Erase) -> Result<Erased> {
    let input = Erase { id: whole_id(call, &input.id)?, ..input };
    if let Ok(id) = ConversationId::parse(&input.id) {
        conversation::read_project_of(call, id)?;
    }
    let work_conversations = match WorkId::parse(&input.id) {
        Ok(work) => checkpoints::conversations_of(call, work)?,
        Err(_) => Vec::new(),
    };
    if input.dry_run {
        return call.read(|db| Ok(plan(db, call, &input, work_conversations)?.2));
    }
    copies::remove_abandoned(call)?;
    let erased = call.bulky().write(move |tx| {
        let (erasure, workspace, report) = plan(tx.db, tx, &input, work_conversations)?;
        // Write the erasure even if no body is stored here: a body that this store lacks may still
        // arrive by sync or import.
        let ordered = erasure.entries.iter().map(|id| erasure::was_erased_by_person(tx.db, *id));
        if report.entries + report.conversations + report.snapshots > 0
            || !ordered.process_results(|mut each| each.all(|is| is))?
        {
            boundaries::end_among(tx, &erasure.entries)?;
            erasure.carry_out(tx, workspace)?;
            // Conversations and snapshots are not log entries, so the copies made of them for sync can only be found
            // now.
            erasure::erase_stray_copies(tx)?;
        }
        Ok(report)
    })?;
    // Do this even if nothing was left to erase, so that repeating the command completes an
    // interrupted erasure.
    super::finish(call).map_err(|Failure(error)| match error.code {
        Code::StorageFull => Error::new(
            error.code,
            "The text is no longer shown, but the disk is too full to clear it from the files.",
            "Free some disk space and erase it again, or leave that to the hourly tidying.",
        ),
        _ => error,
    })?;
    Ok(erased)
}

/// Works out what to erase, and returns the erasure, its workspace and the report for the person.
/// `conversations` are erased too, besides those that a checkpoint links to the named record.
fn plan(
    db: &Connection,
    call: &Call,
    input: &Erase,
    conversations: Vec<ConversationId>,
) -> Result<(Erasure, Id, Erased)> {
    if let Ok(id) = ConversationId::parse(&input.id) {
        return with_carried_copies(db, call, plan_for_conversation(db, input, id.0)?);
    }
    if let Ok(id) = SnapshotId::parse(&input.id) {
        return with_carried_copies(db, call, plan_for_snapshot(db, input, id)?);
    }
    if let Ok(id) = init::VersionId::parse(&input.id) {
        return plan_for_file_version(db, input, id);
    }
    let subjects = call.shared.subjects;
    let (mut erasure, lines) = named(db, input)?;
    let named = conversations.into_iter().map(Id::from).chain(erasure.subjects.iter().copied());
    let conversations = conversation::erased_with(db, &named.collect_vec())?;
    erasure.subjects.extend(&conversations);
    // List each snapshot by its id, so that it is also erased on devices where it belongs to another work item or
    // conversation.
    let snapshots = snapshot::erased_with(db, &erasure.subjects)?;
    erasure.subjects.extend(&snapshots);
    // Follow copies from versions that have no body too: a version that expired here may still have
    // a copy in a handoff.
    let covered = erasure.covered(db, subjects)?;
    let own = erasure::with_bodies(db, covered.clone())?;
    erasure.entries = erasure::with_copies(db, covered.clone())?;
    let boundaries = boundaries::naming_sessions(db, &erasure.entries)?;
    erasure.entries.extend(boundaries.into_iter().unique());
    erasure.subjects.extend(memory::note_digests(db, &own)?);
    let copies = &erasure.entries[covered.len()..];
    let to_erase = [own.as_slice(), copies].concat();

    let headers = lines
        .iter()
        .map(|subject| baton_log::headers_of(db, *subject))
        .flatten_ok()
        .collect::<Result<Vec<_>, _>>()?;
    let is_from_policy =
        headers.first().map_or(Ok(false), |(id, _)| boundaries::is_from_policy(db, *id))?;
    if is_from_policy || !headers.iter().any(|(_, header)| erasure::is_erasable(subjects, header)) {
        let cause =
            format!("`{:.64}` says who may do what, and holds no content to erase.", input.id);
        return Err(Error::invalid(cause, "Revoke it instead.").into());
    }
    // Count only entries of the kinds being erased. A work item's first entry is filed in the log under the same id as
    // its checkpoints, but is not a version of them.
    let kinds = headers
        .iter()
        .filter(|(id, _)| own.binary_search(id).is_ok())
        .map(|(_, header)| &header.kind)
        .unique()
        .collect_vec();
    let same_kind = headers.iter().filter(|(_, header)| kinds.contains(&&header.kind));
    let versions =
        Erasure { entries: same_kind.map(|(id, _)| *id).collect(), ..Erasure::default() }
            .targets(db, subjects)?;
    let report = Erased {
        dry_run: input.dry_run,
        entries: to_erase.len(),
        copies: copies.len(),
        conversations: conversations.len(),
        snapshots: snapshots.len(),
        versions_kept: versions.len() - own.len(),
        similar_facts: ids::show_all(&memory::similar_to(db, &own)?),
        not_reached: copies::not_reached(db, call, &erasure, &to_erase)?,
    };
    Ok((erasure, headers[0].1.workspace, report))
}

/// Adds to an erasure plan the places to which sync has copied a conversation or a snapshot.
fn with_carried_copies(
    db: &Connection,
    call: &Call,
    (erasure, workspace, mut report): (Erasure, Id, Erased),
) -> Result<(Erasure, Id, Erased)> {
    let carried =
        erasure::with_copies(db, erasure.subjects.clone())?.split_off(erasure.subjects.len());
    if !carried.is_empty() {
        report.not_reached = copies::not_reached(db, call, &erasure, &carried)?;
    }
    Ok((erasure, workspace, report))
}

/// Plans the erasure of a conversation. Conversations are not stored in the log, but the erasure
/// is, so that it still applies after a backup is restored.
fn plan_for_conversation(db: &Connection, input: &Erase, id: Id) -> Result<(Erasure, Id, Erased)> {
    let mut subjects = conversation::erased_with(db, &[id])?;
    let conversations = subjects.len();
    subjects.extend((conversations == 0).then_some(id));
    let snapshots = snapshot::erased_with(db, &subjects)?;
    if conversations + snapshots.len() == 0 && !erasure::was_erased_by_person(db, id)? {
        return Err(ConversationId(id).unknown().into());
    }
    subjects.extend(&snapshots);
    let report = Erased {
        dry_run: input.dry_run,
        conversations,
        snapshots: snapshots.len(),
        ..Erased::default()
    };
    Ok((Erasure { entries: Vec::new(), subjects, with_copies: true }, Id::NONE, report))
}

fn plan_for_snapshot(
    db: &Connection,
    input: &Erase,
    id: SnapshotId,
) -> Result<(Erasure, Id, Erased)> {
    let snapshots = snapshot::load(db, id)?.iter().len();
    if snapshots == 0 && !erasure::was_erased_by_person(db, id)? {
        return Err(id.unknown().into());
    }
    let report = Erased { dry_run: input.dry_run, snapshots, ..Erased::default() };
    Ok((Erasure { entries: Vec::new(), subjects: vec![id.0], with_copies: true }, Id::NONE, report))
}

/// Plans the erasure of the saved last good version of a file that INIT loads. Like a conversation, that is a row in a
/// local table and not a log entry.
fn plan_for_file_version(
    db: &Connection,
    input: &Erase,
    id: init::VersionId,
) -> Result<(Erasure, Id, Erased)> {
    let exists = init::versions::exists(db, id)?;
    if !exists && !erasure::was_erased_by_person(db, id)? {
        return Err(id.unknown().into());
    }
    let report = Erased { dry_run: input.dry_run, entries: exists.into(), ..Erased::default() };
    Ok((Erasure { entries: Vec::new(), subjects: vec![id.0], with_copies: true }, Id::NONE, report))
}

/// Resolves the id or session name in `input`. Returns an erasure of that record, and the ids under which the log files
/// the record's versions.
fn named(db: &Connection, input: &Erase) -> Result<(Erasure, Vec<Id>)> {
    let erasure = |entries, subjects| Erasure { entries, subjects, with_copies: true };
    if artefact::is_id(&input.id) {
        let records = artefact::named(db, &input.id, input.agent.as_deref())?;
        return Ok((erasure(vec![], records.clone()), records));
    }
    if let Some(id) = ids::any(&input.id.to_ascii_lowercase()) {
        match baton_log::header(db, id)? {
            Some(header) if input.all_versions => {
                let of_key = memory::subjects_of_key(db, id)?;
                let lines = [header.subject].into_iter().chain(of_key).unique().collect_vec();
                return Ok((erasure(vec![], lines.clone()), lines));
            }
            Some(header) => return Ok((erasure(vec![id], vec![]), vec![header.subject])),
            None if !baton_log::headers_of(db, id)?.is_empty() => {
                return Ok((erasure(vec![], vec![id]), vec![id]));
            }
            None => {}
        }
    }
    let sessions = session::named(db, &input.id, input.agent.as_deref())?;
    if sessions.is_empty() {
        let next_step = "Give a record's id, or a session's name.";
        return Err(Error::not_found(
            format!("There is no record or session `{:.200}`.", input.id),
            next_step,
        )
        .into());
    }
    Ok((erasure(vec![], sessions.clone()), sessions))
}

/// `erase` also takes a session's name, which wins however much it looks like an id.
fn whole_id(call: &Call, typed: &str) -> Result<String> {
    let sql = "SELECT 1 FROM view_sessions WHERE name = ?";
    if call.read(|db| db.value::<bool>(sql, [typed]))?.is_some() {
        return Ok(typed.to_owned());
    }
    let whole = abbreviation::expand(call, typed)?;
    if whole != typed && abbreviation::digits(typed) < FEWEST_DIGITS_TO_ERASE {
        let next_step = format!("If you mean {whole}, give more of it.");
        return Err(
            Error::invalid(format!("`{typed}` is too short to erase by."), next_step).into()
        );
    }
    Ok(whole)
}
