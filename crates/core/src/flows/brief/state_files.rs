//! An INIT workspace's state files, such as STATE.md, and Baton's checkpoints describe the same work. Whichever changed
//! last gives the next step, and the other is reported as out of date.

use std::cmp::Reverse;
use std::path::Path;

use baton_api::init::{InitProblem, InitReport, InitStatus, InitWorkspace, StateSource};
use baton_api::work::{Resume, Status};
use baton_workspace::init::{FileState, is_workspace, state_hash, state_modified_at};
use itertools::Itertools;

use super::choice;
use super::layout::{Section, Urgency};
use crate::flows::checkpoints::tasks::Task;
use crate::kernel::boundary::Gate;
use crate::kernel::ids::TypedId;
use crate::kernel::{Call, Result};
use crate::subjects::conversation::Sources;
use crate::subjects::init;
use crate::subjects::work::checkpoint::LoadedCheckpoint;
use crate::subjects::work::survey::{self, Item};

/// How many of the newest work items are tried, to find the last checkpoint that was written in the workspace.
const ITEMS_TRIED: usize = 8;

/// The state of the work, according to the state files (such as STATE.md) and the last checkpoint together.
pub struct State {
    /// Whether `next_step` comes from the state files or from the checkpoint.
    pub source: StateSource,
    next_step: Option<String>,
    /// The state file that gives a next step, or would.
    file: &'static str,
    /// The checkpoint's status, if the checkpoint is the more recent and the state files do not say the same.
    status: Option<Status>,
    behind: Option<InitProblem>,
}

impl State {
    /// The state of the caller's INIT workspace, if there is one. `lead` is the task that a brief would be about.
    pub fn of(gate: &Gate<'_>, lead: Option<&Task>) -> Result<Option<Self>> {
        let call = gate.call;
        let folder = init::nearest(&call.place).filter(|_| call.caller.may_call::<InitWorkspace>());
        let Some(folder) = folder else { return Ok(None) };
        let options = init::reading_options(call, gate.db)?;
        let Some(files) = init::file_state(call, folder, &options)? else { return Ok(None) };
        Ok(Some(match last_checkpoint(gate, folder, lead)? {
            Some(checkpoint) if is_later(&checkpoint, folder) => {
                Self::led_by_checkpoint(&checkpoint, files)
            }
            checkpoint => Self::led_by_files(files, checkpoint.as_ref()),
        }))
    }

    fn led_by_checkpoint(checkpoint: &LoadedCheckpoint, files: FileState) -> Self {
        let (notes, (file, line)) = (checkpoint.notes(), files.place);
        let step = notes.next_step();
        if step.is_none() && notes.status == Status::Working && notes.completed_work.is_empty() {
            // The checkpoint says nothing of progress, so the next action in the state files still applies.
            return Self::led_by_files(files, None);
        }
        let is_blocked = notes.status == Status::Blocked;
        let has_other_step = step.map_or(files.next_action.is_some(), |step| !files.names(step));
        let has_other_status = is_blocked != files.is_blocked;
        let behind = (has_other_step || has_other_status).then(|| InitProblem {
            file: file.to_owned(),
            line,
            message: format!(
                "{file} is behind: {}'s checkpoint {} is later, and gives the work as {}.",
                checkpoint.author,
                checkpoint.id.show(),
                match notes.status {
                    Status::Working => "further on".to_owned(),
                    status => status.to_string(),
                }
            ),
            fix: format!("Bring {file} up to date."),
        });
        Self {
            source: StateSource::Checkpoint,
            next_step: step.map(str::to_owned),
            file,
            status: (notes.status != Status::Working || files.is_blocked).then_some(notes.status),
            behind,
        }
    }

    fn led_by_files(files: FileState, checkpoint: Option<&LoadedCheckpoint>) -> Self {
        let (file, line) = files.place;
        let open = checkpoint.filter(|checkpoint| checkpoint.notes().status != Status::Done);
        let step = open.and_then(|checkpoint| checkpoint.notes().next_step());
        let has_other_step =
            files.next_action.is_some() && step.is_some_and(|step| !files.names(step));
        let behind = open.filter(|checkpoint| {
            has_other_step || (checkpoint.notes().status == Status::Blocked) != files.is_blocked
        });
        let behind = behind.map(|checkpoint| InitProblem {
            file: file.to_owned(),
            line,
            message: format!(
                "{}'s checkpoint {} is behind: the state files have changed since.",
                checkpoint.author,
                checkpoint.id.show()
            ),
            fix: "Call session_checkpoint with the present state.".to_owned(),
        });
        let (source, next_step) = match (files.next_action, step) {
            (None, Some(step)) => (StateSource::Checkpoint, Some(step.to_owned())),
            (own, _) => (StateSource::Files, own),
        };
        Self { source, next_step, file, status: None, behind }
    }

    /// Whether the state files, such as STATE.md, give a next step in place of the checkpoint's.
    pub fn replaces_checkpoint(&self) -> bool {
        self.source == StateSource::Files && self.behind.is_some()
    }

    /// What a brief says of the state files. A next step from the checkpoint is in the brief anyway.
    pub fn sections(&self) -> [Section; 2] {
        let step = self.next_step.iter().filter(|_| self.source == StateSource::Files);
        let behind = self.behind.iter().map(|it| format!("{} {}", it.message, it.fix));
        [
            Section::quoted(format!("Next step (by {})", self.file), Urgency::Essential, step),
            Section::own("Checked by Baton", Urgency::Warning, behind),
        ]
    }
}

/// The checkpoint to compare with the files in `folder`: that of the `lead` task, or else the newest, whose work may be
/// finished. A checkpoint that was written in another workspace of the same project does not count.
fn last_checkpoint(
    gate: &Gate<'_>,
    folder: &Path,
    lead: Option<&Task>,
) -> Result<Option<LoadedCheckpoint>> {
    let place = &gate.call.place;
    let Some(checkout) = place.checkout.as_ref().filter(|_| gate.call.caller.may_call::<Resume>())
    else {
        return Ok(None);
    };
    let items = match lead.and_then(|task| task.item.clone()) {
        Some(item) => vec![item],
        None => survey::readable(gate, Some(&place.members))?,
    };
    let heads = items.iter().map(Item::lead).sorted_by_key(|head| Reverse(head.unix_ms));
    for head in heads.take(ITEMS_TRIED) {
        let loaded = LoadedCheckpoint::load_all(gate, head.ownership, &[head.id])?.pop();
        let Some(loaded) = loaded else { continue };
        let written_in = checkout.root.join(loaded.source.record.folder.as_deref().unwrap_or(""));
        if written_in.ancestors().find(|above| is_workspace(above)) == Some(folder) {
            return Ok(Some(loaded));
        }
    }
    Ok(None)
}

/// Whether the checkpoint is later than the last change to the state files in `folder`.
fn is_later(checkpoint: &LoadedCheckpoint, folder: &Path) -> bool {
    let hash = checkpoint.source.record.state_hash.as_ref();
    // A checkpoint normally records a hash of the state files. The person's correction has none, nor has a checkpoint
    // from before the folder became a workspace or from release 0.1. Only then does the files' modification time count.
    let is_unhashed = hash.is_none() || checkpoint.id.0 != checkpoint.source.id;
    let written_at = checkpoint.header.time().into();
    hash == Some(&state_hash(folder))
        || (is_unhashed && state_modified_at(folder).is_none_or(|at| at < written_at))
}

/// Gives INIT's report the next step that a brief would give. If the checkpoints cannot be read, as on a full disk, the
/// report says so.
pub fn add_checkpoint(call: &Call, report: &mut InitReport) {
    if init::nearest(&call.place).is_none() {
        return;
    }
    let sources = Sources::current(call);
    let state = call.read_across(|gate| {
        let choice = choice::choose(gate, &sources, None)?;
        State::of(gate, choice.unfinished.first().filter(|_| !choice.is_for_others))
    });
    let (message, fix) = match state {
        Ok(None) => return,
        Ok(Some(State { source, next_step, status, behind, .. })) => {
            (report.next_action, report.next_action_from) = (next_step, Some(source));
            (report.work_status, report.behind) = (status, behind);
            let Some(status @ (Status::Blocked | Status::AwaitingApproval)) = status else {
                return;
            };
            let message = format!("The last checkpoint gives the work as {status}.");
            (message, "`resume` says why.".to_owned())
        }
        Err(failure) => {
            (format!("The checkpoints were not checked. {}", failure.0.cause), failure.0.next_step)
        }
    };
    report.warnings.push(InitProblem { file: ".".to_owned(), line: 1, message, fix });
    if report.status == InitStatus::Ready {
        report.status = InitStatus::ReadyWithWarnings;
    }
}
