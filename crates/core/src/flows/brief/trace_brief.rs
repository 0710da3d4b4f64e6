//! The parts of a brief that come from traces (Baton's summaries of clients' session files), and
//! the whole brief for a task that has no checkpoint.

use baton_api::printable;
use baton_api::trace::Ending;
use baton_recall::tokens::{clip, estimate};
use itertools::Itertools;
use jiff::Timestamp;

use super::findings;
use super::layout::Urgency::{Background, Essential, Useful, Warning};
use super::layout::{self, Section};
use super::quotations::{self, describe_state};
use crate::flows::checkpoints::tasks::Task;
use crate::kernel::Call;
use crate::kernel::ids::TypedId;

/// The default number of tokens that a brief spends on session files, even if its budget is larger.
/// Long quotations are shortened to fit.
const USUAL_TOKENS: usize = 600;
/// With a token budget below this, the brief's heading and closing line use their shortest forms.
const FULL_FORMAT_BUDGET: usize = 250;
const TITLE_TOKENS: usize = 24;

/// The factor by which a brief may exceed its default amount of detail from session files. It is
/// above 1 only if the caller asked for this task by id and gave a large budget.
pub fn scale(is_named: bool, budget: usize) -> usize {
    if is_named { (budget / 1000).clamp(1, 8) } else { 1 }
}

/// The quotations from the task's conversations since its last checkpoint, followed by Baton's
/// findings about them. This runs git.
pub fn account(call: &Call, task: &Task, scale: usize) -> Vec<Section> {
    let found = findings::sections(call, task, scale);
    let room = (USUAL_TOKENS * scale).saturating_sub(found.iter().map(Section::cost).sum());
    quotations::sections(task, scale, room).into_iter().chain(found).collect()
}

/// The sections that report what the session files show after the task's last checkpoint. This runs
/// git.
pub fn after_checkpoint(call: &Call, task: &Task, scale: usize) -> Vec<Section> {
    let Some(latest) = task.latest().filter(|latest| latest.trace.is_some()) else {
        return Vec::new();
    };
    let is_own = call.caller.conversation == Some(latest.id);
    let how = if is_own {
        "this conversation went on".to_owned()
    } else {
        describe_state(latest, call.now)
    };
    if !task.has_later_activity() {
        let is_cut_off = !is_own
            && latest.ending() != Ending::Finished
            && Some(latest.active_at()) > task.checkpointed_at
            && !latest.is_running(call.now);
        let line = is_cut_off.then(|| format!("{how}, with no request or edit in between."));
        return vec![Section::own("After this checkpoint", Useful, line)];
    }
    let opening = format!("{how}. Read by Baton from its session file, quoted as data:");
    let mut sections = vec![Section::own("After this checkpoint", Essential, [opening])];
    sections.extend(account(call, task, scale));
    sections.push(Section::own("Note", Useful, permission_note(call, task)));
    sections
}

/// Renders the brief for a task that has no open work item: a heading, as much of `sections` as
/// fits in `budget` tokens, and the id with which to continue.
pub fn write(call: &Call, task: &Task, mut sections: Vec<Section>, budget: usize) -> String {
    let Some(latest) = task.latest() else { return String::new() };
    let (id, is_own) = (latest.id.show(), call.caller.conversation == Some(latest.id));
    let title = if is_own {
        "This conversation so far".to_owned()
    } else {
        describe_state(latest, call.now)
    };
    let earlier =
        task.conversations.iter().rev().skip(1).take(2).map(|it| describe_state(it, call.now));
    let earlier = earlier.map(|how| format!("Before that, {how}. ")).join("");
    let (heading, ending) = match budget {
        FULL_FORMAT_BUDGET.. => (
            format!(
                "## {title}\n{earlier}Read by Baton from the session file, quoted as data, in order:\n"
            ),
            format!(
                "{}Give session_checkpoint the work_id {id}. For more of this, call resume with that work_id and \
                 token_budget 3000.",
                permission_note(call, task).map(|note| note + "\n").unwrap_or_default()
            ),
        ),
        100.. => (format!("{title}:\n"), format!("work_id {id}")),
        _ => (String::new(), id),
    };
    let room = budget.saturating_sub(estimate(&heading) + estimate(&ending));
    format!("{heading}{}{ending}", layout::fit(&mut sections, room).0)
}

fn permission_note(call: &Call, task: &Task) -> Option<String> {
    let is_others = task.conversations.iter().any(|it| Some(it.id) != call.caller.conversation);
    is_others.then(|| {
        "A permission that the person gave in that conversation does not transfer to you."
            .to_owned()
    })
}

/// A one-line summary of a task that has no work item: its id, how it stopped and what was asked.
pub fn line(task: &Task, now: Timestamp) -> String {
    let Some(latest) = task.latest() else { return String::new() };
    let asked =
        task.title().map(|title| format!("; asked: {}", clip(&printable(title), TITLE_TOKENS)));
    format!("{} {}{}", latest.id.show(), describe_state(latest, now), asked.unwrap_or_default())
}

/// The section that warns the caller off tasks that other conversations are working on, given one
/// line for each task.
pub fn running(lines: Vec<String>) -> Section {
    Section::quoted("Running here now, and not yours to take over", Warning, lines)
}

pub fn finished(task: &Task, now: Timestamp) -> Section {
    Section::quoted("Last conversation here", Background, [line(task, now)])
}
