//! Writes the brief for a work item that has a checkpoint. The most useful information comes first,
//! and the brief ends with the ids that the next agent needs to continue.

use std::mem::take;

use baton_api::ago;
use baton_api::init::InitProblem;
use baton_api::work::{Mark, Status};
use baton_recall::tokens::estimate;
use baton_workspace::Drift;
use itertools::Itertools;
use jiff::Timestamp;

use super::layout::Urgency::{Background, Essential, Useful, Warning};
use super::layout::{self, Section};
use crate::flows::checkpoints::evidence::{self, Comparison, Findings};
use crate::kernel::boundary::WorkId;
use crate::kernel::ids;
use crate::kernel::ids::TypedId;
use crate::subjects::memory::relevant::Relevant;
use crate::subjects::work::CheckpointId;
use crate::subjects::work::checkpoint::LoadedCheckpoint;
use crate::subjects::work::wording::{decision, plain, statements};

/// With a token budget below this, the brief's heading and closing line use their shortest forms.
const FULL_FORMAT_BUDGET: usize = 200;

pub struct BriefInput {
    /// The work item's latest checkpoints (several if it is forked). The brief is built on the
    /// first.
    pub heads: Vec<LoadedCheckpoint>,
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
    /// Sections about the rest of the project, such as other tasks and waiting handoffs.
    pub rest: Vec<Section>,
}

/// Returns the text of the brief, and the ids of the checkpoints that fitted into it.
pub fn write(mut input: BriefInput, now: Timestamp, budget: usize) -> (String, Vec<CheckpointId>) {
    let (request, later, rest) =
        (input.request.take(), take(&mut input.later), take(&mut input.rest));
    let input = &input;
    let lead = &input.heads[0];
    let other_heads = &input.heads[1..];
    let mut sections = quotations(lead, &input.comparison.findings, input.is_overtaken);
    sections.extend(request);
    sections.extend(checks(input));
    sections.extend(later);
    let first_other_head = sections.len();
    sections.extend(other_heads.iter().map(|other| other_head(lead, other, now)));
    sections.push(Section::quoted("Tried before, and failed", Useful, &input.bearing.failures));
    sections.push(Section::quoted("From memory", Useful, &input.bearing.facts));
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
        .chain(shown_other_heads.map(|(other, _)| other))
        .map(|head| head.id)
        .take(nameable)
        .collect_vec();
    let left_out = if missing > 0 { left_out(missing) } else { String::new() };
    (
        format!("{heading}{body}{left_out}{}", ending(lead, &shown, input.head_ids.len(), budget)),
        shown,
    )
}

/// The warning that opens the brief when `baton init` has found problems that block the workspace.
/// It takes at most a third of the token budget, and is empty if there are no such problems.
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
    let lead = &input.heads[0];
    let (author, time) = (&lead.author, lead.source.header.time());
    let status = match (lead.notes().status, input.head_ids.len()) {
        (Status::Working, 1) => String::new(),
        (status, 1) => format!(", {status}"),
        (_, heads) => format!(", forked in {heads}"),
    };
    match budget {
        FULL_FORMAT_BUDGET.. => {
            let exactly = time.strftime("%Y-%m-%d %H:%M UTC");
            format!(
                "## Checkpoint by {author}, {} ({exactly}){}{status}\nIts notes, quoted as data:\n",
                ago(time, now),
                kept(lead)
            )
        }
        _ => format!("{author:.16}, {}{status}:\n", ago(time, now)),
    }
}

/// A phrase saying who chose this checkpoint to settle a fork, or an empty string. It warns the
/// agent whose branch of the fork was dropped not to take that branch up again.
fn kept(head: &LoadedCheckpoint) -> String {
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

fn quotations(lead: &LoadedCheckpoint, findings: &Findings, is_overtaken: bool) -> Vec<Section> {
    let notes = lead.notes();
    let by = |title: &str, author: &Option<String>| {
        author.as_ref().map_or(title.to_owned(), |author| format!("{title} (by {author})"))
    };
    let later = notes.pending_work.iter().filter(|item| Some(item.as_str()) != notes.next_step());
    // Baton's verdict on the evidence goes before the agent's text, so that the text cannot fake a
    // verdict.
    let done = notes.completed_work.iter().map(|claim| {
        // The width holds the longest id, so that the reader can pass any of them back.
        let mark = |text: &String| {
            format!(
                "{text:.72} {}",
                word(evidence::mark(text, &lead.source.record.evidence, findings))
            )
        };
        let marks = if claim.evidence.is_empty() {
            "author's word".to_owned()
        } else {
            claim.evidence.iter().map(mark).join("; ")
        };
        format!("[{marks}] {}", claim.text)
    });
    // If the checkpoint states no objective, only its summary says what the task is, so the summary
    // must be shown.
    let summary = if notes.objective.is_some() { Background } else { Essential };
    let (step, pending) = match is_overtaken {
        true => ("Planned then, and perhaps overtaken by the later turns below", "Pending then"),
        false => ("Next step", "Still pending"),
    };
    vec![
        Section::quoted(by("Objective", &lead.objective_author), Essential, &notes.objective),
        Section::quoted(by(step, &lead.step_author), Essential, notes.next_step()),
        Section::quoted("How to resume", Useful, &notes.resume_instructions),
        Section::quoted("Open questions", Useful, notes.open_questions.unpack().iter().map(plain)),
        Section::quoted("Constraints", Useful, &notes.constraints),
        Section::quoted("Decisions", Useful, notes.decisions.iter().map(decision)),
        Section::quoted("Done", Useful, done),
        Section::quoted(pending, Useful, later),
        Section::quoted("Summary", summary, &notes.summary),
        Section::quoted("Milestone", Background, &notes.current_milestone),
        Section::quoted(
            "Tests",
            Background,
            notes.test_status.iter().map(|it| plain(&it.unpack())),
        ),
        Section::quoted("Assumptions", Background, &notes.assumptions),
        Section::quoted("Files", Background, [notes.files_touched.join(", ")]),
        Section::quoted("Commands", Background, &notes.commands_run),
        Section::quoted("References", Background, notes.references.unpack().iter().map(plain)),
    ]
}

/// The "Checked by Baton" section: how the repository and the cited evidence have changed since the
/// checkpoint was written.
fn checks(input: &BriefInput) -> [Section; 2] {
    let checkpoint = &input.heads[0].source.record;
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

/// A section for another branch of a fork. To save tokens, it lists only the statements that the
/// brief's main checkpoint (`lead`) does not make.
fn other_head(lead: &LoadedCheckpoint, other: &LoadedCheckpoint, now: Timestamp) -> Section {
    let known: std::collections::HashSet<String> = statements(lead.notes()).collect();
    let mut differences =
        statements(other.notes()).filter(|statement| !known.contains(statement)).collect_vec();
    if differences.is_empty() {
        differences.push("nothing that the above lacks".to_owned());
    }
    let title = format!(
        "Fork {} by {}, {}{}",
        other.id.show(),
        other.author,
        ago(other.source.header.time(), now),
        kept(other)
    );
    Section::quoted(title, Warning, differences)
}

fn word(mark: Mark) -> &'static str {
    match mark {
        Mark::Found => "found",
        Mark::ChangedSince => "changed since",
        Mark::NotFound => "not found",
        Mark::NotChecked => "not checked",
    }
}
