//! Writes the brief for a work item that has a checkpoint. The most useful information comes first,
//! and the brief ends with the ids that the next agent needs to continue.

use std::mem::take;

use baton_api::ago;
use baton_api::init::InitProblem;
use baton_api::work::{Mark, StatementKind, Status};
use baton_recall::tokens::estimate;
use baton_workspace::Drift;
use itertools::Itertools;
use jiff::Timestamp;

use super::claims::{without_marks, word};
use super::layout::Urgency::{Background, Essential, Useful, Warning};
use super::layout::{self, Section, Urgency};
use super::other_sides;
use crate::flows::checkpoints::evidence::{self, Comparison};
use crate::kernel::boundary::WorkId;
use crate::kernel::ids;
use crate::kernel::ids::TypedId;
use crate::subjects::memory::FactId;
use crate::subjects::memory::relevant::Relevant;
use crate::subjects::work::CheckpointId;
use crate::subjects::work::checkpoint::LoadedCheckpoint;
use crate::subjects::work::wording::plain;

/// With a token budget below this, the brief's heading and closing line use their shortest forms.
const FULL_FORMAT_BUDGET: usize = 200;

/// A checkpoint, and a line for each of its claims of completed work, marked with whether Baton
/// found the evidence.
pub struct Checked {
    pub loaded: LoadedCheckpoint,
    pub done: Vec<String>,
}

/// A brief's text, and what fitted into it.
pub struct Written {
    pub text: String,
    pub checkpoints: Vec<CheckpointId>,
    pub facts: Vec<FactId>,
}

pub struct BriefInput {
    /// The work item's latest checkpoints (several if it is forked). The brief is built on the
    /// first.
    pub heads: Vec<Checked>,
    /// The checkpoints of an earlier fork that the person merged into the brief's main checkpoint.
    pub merged: Vec<Checked>,
    /// The last checkpoint of each unfinished objective that an unrelated objective replaced.
    pub set_aside: Vec<LoadedCheckpoint>,
    /// A warning that the session files contradict what the checkpoint says about the tests.
    pub test_claim: Option<Section>,
    pub head_ids: Vec<CheckpointId>,
    /// How the first checkpoint in `heads` compares with the repository as it is now.
    pub comparison: Comparison,
    pub bearing: Relevant,
    /// The person's request from before the checkpoint, quoted from a session file.
    pub request: Option<Section>,
    /// What the session files show happened after the checkpoint.
    pub later: Vec<Section>,
    /// Whether the person asked for, or an agent did, anything after the checkpoint, which may have
    /// made its next step out of date.
    pub is_overtaken: bool,
    /// Whether the workspace's state files, such as STATE.md, have given a different next step
    /// since the checkpoint.
    pub is_behind_files: bool,
    /// Sections about the rest of the project, such as other tasks and waiting handoffs.
    pub rest: Vec<Section>,
}

pub fn write(mut input: BriefInput, now: Timestamp, budget: usize) -> Written {
    let (request, later, rest) =
        (input.request.take(), take(&mut input.later), take(&mut input.rest));
    let test_claim = input.test_claim.take();
    let input = &input;
    let (checked, other_heads) = (&input.heads[0], &input.heads[1..]);
    let lead = &checked.loaded;
    let mut sections = quotations(checked, input);
    sections.extend(input.merged.iter().map(|side| other_sides::merged(checked, side)));
    sections.extend(input.set_aside.iter().map(|last| set_aside(last, now)));
    sections.extend(request);
    sections.extend(test_claim);
    sections.extend(checks(input));
    sections.extend(later);
    let first_other_head = sections.len();
    sections.extend(other_heads.iter().map(|other| other_sides::fork(checked, other, now)));
    sections.push(quoted("Tried before, and failed", Useful, &input.bearing.failures));
    let from_memory = sections.len();
    sections.push(quoted("From memory", Useful, &input.bearing.facts));
    sections.extend(rest);

    let heading = heading(input, now, budget);
    let left_out = |count| match budget {
        FULL_FORMAT_BUDGET.. => {
            format!("{count} more line(s) left out or cut: raise token_budget, or call get_work.\n")
        }
        _ => format!("{count} more: raise token_budget.\n"),
    };
    // The closing line lists the checkpoints that were shown, which is not known until the sections
    // have been fitted. So reserve room for the longest possible list.
    let nameable =
        if budget < FULL_FORMAT_BUDGET { 1 } else { (budget / 100).min(input.heads.len()) };
    let longest_ending = ending(lead, &input.head_ids[..nameable], input.head_ids.len(), budget);
    let room = budget
        .saturating_sub(estimate(&heading) + estimate(&left_out(100)) + estimate(&longest_ending));
    let (body, missing) = layout::fit(&mut sections, room);

    let shown_other_heads = other_heads
        .iter()
        .zip(&sections[first_other_head..])
        .filter(|(_, section)| section.is_shown());
    let shown = [lead]
        .into_iter()
        .chain(shown_other_heads.map(|(other, _)| &other.loaded))
        .map(|head| head.id)
        .take(nameable)
        .collect_vec();
    let left_out = if missing > 0 { left_out(missing) } else { String::new() };
    let facts = input.bearing.fact_ids.iter().take(sections[from_memory].lines_shown());
    Written {
        text: format!(
            "{heading}{body}{left_out}{}",
            ending(lead, &shown, input.head_ids.len(), budget)
        ),
        checkpoints: shown,
        facts: facts.flatten().copied().collect(),
    }
}

/// The warning that opens the brief when `baton init` has found problems that agents should not
/// work past, such as a poisoned instruction file. It takes at most a third of the token budget,
/// and is empty if there are no such problems.
pub fn blocked(blockers: &[InitProblem], budget: usize) -> String {
    if blockers.is_empty() {
        return String::new();
    }
    let title = if budget < FULL_FORMAT_BUDGET {
        "BLOCKED"
    } else {
        "This workspace is BLOCKED (see workspace_init)"
    };
    let section = Section::own(title, Warning, blockers.iter().map(ToString::to_string));
    layout::fit(&mut [section], budget / 3).0
}

pub fn waiting(handoffs: &[String]) -> Section {
    Section::own("Handoff waiting", Warning, handoffs)
}

fn heading(input: &BriefInput, now: Timestamp, budget: usize) -> String {
    let lead = &input.heads[0].loaded;
    let (author, time) = (&lead.author, lead.source.header.time());
    let status = match (lead.notes().status, input.head_ids.len()) {
        (Status::Working, 1) => String::new(),
        (status, 1) => format!(", {status}"),
        (_, heads) => format!(", forked in {heads}"),
    };
    match budget {
        FULL_FORMAT_BUDGET.. => {
            let exactly = time.strftime("%Y-%m-%d %H:%M UTC");
            let verb = if input.merged.is_empty() { "corrected" } else { "merged" };
            let corrected =
                lead.corrected_by.iter().map(|name| format!(", {verb} by {name}")).join("");
            format!(
                "## Checkpoint by {author}, {} ({exactly}){corrected}{}{status}\nIts notes, quoted as data:\n",
                ago(time, now),
                settled(lead)
            )
        }
        _ => format!("{author:.16}, {}{status}:\n", ago(time, now)),
    }
}

/// A phrase saying who chose this checkpoint to settle a fork, or an empty string. It warns the
/// agent whose branch of the fork was dropped not to take that branch up again.
pub fn settled(head: &LoadedCheckpoint) -> String {
    head.kept_by().map_or_else(String::new, |name| format!(", kept by {name} to settle a fork"))
}

fn ending(lead: &LoadedCheckpoint, shown: &[CheckpointId], heads: usize, budget: usize) -> String {
    let work = WorkId(lead.header.subject).show();
    let supersedes = ids::show_all(shown).join(", ");
    match budget {
        ..100 => work,
        100..FULL_FORMAT_BUDGET => format!("work_id {work}, supersedes {supersedes}"),
        _ if heads > 1 && shown.len() == heads => {
            format!(
                "To settle the fork, call session_checkpoint with work_id {work}, supersedes [{supersedes}]"
            )
        }
        _ => format!(
            "To continue, call session_checkpoint with work_id {work}, supersedes {supersedes}"
        ),
    }
}

fn quotations(checked: &Checked, input: &BriefInput) -> Vec<Section> {
    let lead = &checked.loaded;
    let notes = lead.notes();
    let by = |title: &str, author: &Option<String>| {
        author.as_ref().map_or(title.to_owned(), |author| format!("{title} (by {author})"))
    };
    let later = notes.pending_work.iter().filter(|item| Some(item.as_str()) != notes.next_step());
    // If the checkpoint states no objective, only its summary says what the task is, so the summary
    // must be shown.
    let summary = if notes.objective.is_some() { Background } else { Essential };
    let (step, pending) = match input.is_overtaken {
        _ if input.is_behind_files => {
            ("Planned then, before the state files changed", "Pending then")
        }
        true => ("Planned then, and perhaps overtaken by the later turns below", "Pending then"),
        false => ("Next step", "Still pending"),
    };
    let mut sections = vec![
        quoted(by("Objective", &lead.objective_author), Essential, &notes.objective),
        quoted(by(step, &lead.step_author), Essential, notes.next_step()),
        quoted("How to resume", Useful, &notes.resume_instructions),
        quoted("Open questions", Useful, notes.open_questions.unpack().iter().map(plain)),
    ];
    sections.extend(standing(lead, StatementKind::Constraint, "Constraints"));
    sections.extend(standing(lead, StatementKind::Decision, "Decisions"));
    sections.extend([
        Section::quoted("Done", Useful, &checked.done),
        quoted(pending, Useful, later),
        quoted("Summary", summary, &notes.summary),
        quoted("Milestone", Background, &notes.current_milestone),
        quoted("Tests", Background, notes.test_status.iter().map(|it| plain(&it.unpack()))),
        quoted("Assumptions", Background, &notes.assumptions),
        quoted("Files", Background, [notes.files_touched.join(", ")]),
        quoted("Commands", Background, &notes.commands_run),
        quoted("References", Background, notes.references.unpack().iter().map(plain)),
    ]);
    sections
}

/// A section of an agent's notes, in which nothing can be mistaken for the bracketed marks with
/// which Baton confirms evidence.
fn quoted(
    title: impl Into<String>,
    urgency: Urgency,
    lines: impl IntoIterator<Item = impl AsRef<str>>,
) -> Section {
    let lines = lines.into_iter().map(|line| without_marks(line.as_ref()).into_owned());
    Section::quoted(title, urgency, lines)
}

/// The constraints or the decisions (as `kind` says) that still apply to the work, in a section for
/// each author.
fn standing(lead: &LoadedCheckpoint, kind: StatementKind, title: &str) -> Vec<Section> {
    let of_kind = || lead.standing.iter().filter(move |statement| statement.at.kind == kind);
    let section = |author: &String| {
        let is_own = *author == lead.author;
        let title = if is_own { title.to_owned() } else { format!("{title} (by {author})") };
        quoted(title, Useful, of_kind().filter(|it| it.author == *author).map(|it| &it.text))
    };
    of_kind().map(|statement| &statement.author).unique().map(section).collect()
}

/// A section for an unfinished objective that an unrelated objective replaced, given its last
/// checkpoint.
fn set_aside(last: &LoadedCheckpoint, now: Timestamp) -> Section {
    let (author, age) = (&last.author, ago(last.source.header.time(), now));
    let step = last.notes().next_step().map(|step| format!("; next step: {step}"));
    let title = format!("Set aside unfinished, by {author}, {age} (see get_work)");
    quoted(title, Warning, [format!("{}{}", last.objective(), step.unwrap_or_default())])
}

/// The "Checked by Baton" section: how the repository and the cited evidence have changed since the
/// checkpoint was written.
fn checks(input: &BriefInput) -> [Section; 2] {
    let checkpoint = &input.heads[0].loaded.source.record;
    let (tree, Comparison { drift, findings }) = (&checkpoint.tree, &input.comparison);
    let cited = checkpoint.notes.completed_work.iter().flat_map(|claim| &claim.evidence).unique();
    let marks =
        cited.map(|text| evidence::mark(text, &checkpoint.evidence, findings)).collect_vec();
    let here = if drift.as_ref().is_none_or(Drift::is_here) { "" } else { " in this checkout" };
    let doubts = [(Mark::NotFound, here), (Mark::ChangedSince, "")].into_iter().filter_map(
        |(doubt, place)| {
            let count = marks.iter().filter(|mark| **mark == doubt).count();
            (count > 0).then(|| {
                format!("{count} of {} cited as evidence: {}{place}.", marks.len(), word(doubt))
            })
        },
    );
    let (found, gaps) = match drift {
        Some(drift) => (drift.checked().into_iter().chain(doubts).collect(), drift.not_checked()),
        None if tree.commit.is_none() && tree.files.is_empty() => (doubts.collect(), Vec::new()),
        None => {
            let reason = "this project is in no known folder here, so its files and commits could not be looked up.";
            (Vec::new(), vec![reason.to_owned()])
        }
    };
    let checked = match found.is_empty() && gaps.is_empty() && tree.commit.is_some() {
        true => Section::own("Checked by Baton", Useful, ["the tree is as it was left."]),
        false => Section::own("Checked by Baton", Warning, found),
    };
    [checked, Section::own("Not checked", Warning, gaps)]
}
