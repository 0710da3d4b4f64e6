//! The sections of a brief about the project's other tasks, and about work that is ready to close.

use baton_api::ago;
use baton_workspace::quote;
use jiff::SignedDuration;

use super::choice::Choice;
use super::layout::{Section, Urgency};
use super::trace_brief;
use crate::flows::checkpoints::landed::{self, Candidate};
use crate::flows::checkpoints::list;
use crate::flows::checkpoints::tasks::{self, Task};
use crate::kernel::boundary::Gate;
use crate::kernel::ids::TypedId;
use crate::kernel::{Call, Result};

pub const LISTED: usize = 5;
/// A task that nobody has touched for this many days is only counted. `list_work` still lists it.
pub const IDLE_DAYS: i64 = 14;
pub const IDLE: SignedDuration = SignedDuration::from_hours(IDLE_DAYS * 24);

/// Sections with one line for each task other than the one that the brief is about.
pub fn sections(gate: &Gate<'_>, choice: &Choice, lead: Option<&Task>) -> Result<Vec<Section>> {
    let lines = |tasks: &[Task]| -> Result<Vec<String>> {
        tasks.iter().take(LISTED).map(|task| line(gate, task)).collect()
    };
    let mut sections = vec![trace_brief::running(lines(&choice.running)?)];
    let (count, others) = (choice.unfinished.len(), lines(&choice.unfinished)?);
    // If the chosen task has no checkpoint, it may have won only by being newer than a work item
    // for the same task. Then, as after a tie, show the other candidates prominently.
    let may_be_meant = choice.is_tie || lead.is_some_and(|task| task.item.is_none());
    let (title, urgency) = match may_be_meant && !choice.is_for_others {
        true => (format!("{count} other candidate(s); resume one by work_id"), Urgency::Warning),
        false => (format!("{count} other work item(s)"), Urgency::Background),
    };
    sections.push(Section::quoted(title, urgency, others));
    let title = "Finished, but with an earlier objective left open";
    sections.push(Section::quoted(title, Urgency::Useful, lines(&choice.left_open)?));
    let idle = (choice.idle > 0).then(|| format!("{} more; list_work has them.", choice.idle));
    sections.push(Section::own(
        format!("Untouched for {IDLE_DAYS} days"),
        Urgency::Background,
        idle,
    ));
    if let Some(task) = &choice.finished {
        record_access(gate, task)?;
        sections.push(trace_brief::finished(task, gate.call.now));
    }
    Ok(sections)
}

fn record_access(gate: &Gate<'_>, task: &Task) -> Result<()> {
    task.conversations.iter().try_for_each(|conversation| tasks::record_access(gate, conversation))
}

pub fn line(gate: &Gate<'_>, task: &Task) -> Result<String> {
    let Some(item) = &task.item else {
        record_access(gate, task)?;
        return Ok(trace_brief::line(task, gate.call.now));
    };
    let work = list::summary(gate, item)?;
    let about = work.objective.or(work.next_step).unwrap_or_else(|| "(no objective)".to_owned());
    let set_aside = work.set_aside.iter().map(|objective| format!("; set aside: {objective}"));
    let age = ago(work.updated_at, gate.call.now);
    Ok(format!(
        "{} by {}, {age}: {about}{}",
        work.work_id,
        work.agent,
        String::from_iter(set_aside)
    ))
}

/// The section that suggests closing work whose changes have reached the default branch. This runs
/// git.
pub fn ready_to_close(call: &Call, candidates: Vec<Candidate>) -> Option<Section> {
    let landed = landed::among(call, call.place.checkout.as_ref()?, candidates);
    let (_, branch) = landed.first()?;
    let ids = Vec::from_iter(landed.iter().map(|(candidate, _)| candidate.work().show()));
    let line = format!(
        "{}: all changes have landed on {}, and nothing is pending. If the person agrees, checkpoint with final: true.",
        ids.join(", "),
        quote(branch)
    );
    Some(Section::own("Ready to close", Urgency::Warning, [line]))
}
