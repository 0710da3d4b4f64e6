//! The sections of a brief for the competing checkpoints of a fork, whether the fork is still open or was merged. To
//! save tokens, each lists only what the brief's main checkpoint does not say.

use std::collections::HashSet;

use baton_api::ago;
use baton_api::work::{Notes, StatementKind};
use itertools::Itertools;
use jiff::Timestamp;

use super::checkpoint_brief::{Checked, settled};
use super::claims::without_marks;
use super::layout::{Section, Urgency};
use crate::kernel::ids::TypedId;
use crate::subjects::work::checkpoint::LoadedCheckpoint;
use crate::subjects::work::wording;

pub fn fork(lead: &Checked, other: &Checked, now: Timestamp) -> Section {
    let loaded = &other.loaded;
    let by = match &loaded.corrected_by {
        Some(name) => {
            format!("{name}, {}, correcting {}", ago(loaded.header.time(), now), loaded.author)
        }
        None => format!(
            "{}, {}{}",
            loaded.author,
            ago(loaded.source.header.time(), now),
            settled(loaded)
        ),
    };
    let mut lines = differences(lead, other);
    if lines.is_empty() {
        lines.push("nothing that the above lacks".to_owned());
    }
    Section::quoted(format!("Fork {} by {by}", loaded.id.show()), Urgency::Warning, lines)
}

pub fn merged(lead: &Checked, side: &Checked) -> Section {
    let title = format!("Merged in, by {}", side.loaded.author);
    Section::quoted(title, Urgency::Warning, differences(lead, side))
}

fn differences(lead: &Checked, other: &Checked) -> Vec<String> {
    let mut known: HashSet<String> = statements(&lead.loaded).collect();
    // The person has replaced this step, so it is not to be done even if the fork's other checkpoint still has it.
    if let Some(step) = &lead.loaded.replaced_step {
        known.extend([format!("next step: {step}"), format!("pending: {step}")]);
    }
    let new = statements(&other.loaded).filter(|statement| !known.contains(statement));
    let mut lines = new.map(|statement| without_marks(&statement).into_owned()).collect_vec();

    let known: HashSet<&String> = lead.done.iter().collect();
    let done = other.done.iter().filter(|line| !known.contains(line));
    let after_next_step = lines.len().min(1);
    lines.splice(after_next_step..after_next_step, done.map(|line| format!("done: {line}")));
    lines
}

/// Everything that a checkpoint states apart from its claims of completed work, which are shown separately with their
/// evidence.
fn statements(loaded: &LoadedCheckpoint) -> impl Iterator<Item = String> {
    let notes = loaded.notes().clone();
    let notes = Notes { completed_work: vec![], constraints: vec![], decisions: vec![], ..notes };
    let standing = loaded.standing.iter().map(|statement| match statement.at.kind {
        StatementKind::Constraint => format!("constraint: {}", statement.text),
        StatementKind::Decision => format!("decision: {}", statement.text),
    });
    wording::statements(&notes).collect_vec().into_iter().chain(standing)
}
