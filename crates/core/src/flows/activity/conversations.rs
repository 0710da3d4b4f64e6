//! The activity log's entries for conversations, which give only what Baton saw for itself.

use std::ops::Range;

use baton_api::activity::{ActivityEntry, ActivityKind, CheckRun, CommitMade};
use baton_api::trace::{Event, Step};
use itertools::Itertools;
use jiff::Timestamp;

use super::{Newest, Wanted, short};
use crate::flows::checkpoints::tasks;
use crate::kernel::Result;
use crate::kernel::boundary::Gate;
use crate::kernel::ids::TypedId;
use crate::subjects::conversation::{self, Conversation, Sources};

pub fn newest(gate: &Gate<'_>, sources: &Sources, wanted: &Wanted) -> Result<Newest> {
    let (db, call) = (gate.db, gate.call);
    let is_person = call.caller.is_person();
    let is_everywhere = wanted.is_everywhere && is_person;
    let mut rows =
        conversation::active_since(db, call, wanted.period.since, is_everywhere)?.into_iter();
    let (mut entries, mut loaded) = (Vec::new(), 0);
    while loaded < wanted.limit
        && let Some(row) = rows.next()
    {
        let Some(it) = conversation::load_row(db, sources, row)? else { continue };
        let days = days(&it, &conversation::project_name(db, &gate.joins, &it)?, wanted, call.now);
        if !days.is_empty() && (is_person || tasks::is_readable(gate, &it)) {
            tasks::record_access(gate, &it)?;
            entries.extend(days);
            loaded += 1;
        }
    }
    Ok(Newest { entries, unread: rows.len() })
}

/// An activity log entry for each day of the period on which the conversation did something.
fn days(
    conversation: &Conversation,
    project: &str,
    wanted: &Wanted,
    now: Timestamp,
) -> Vec<ActivityEntry> {
    let (steps, period) = (conversation.steps(), &wanted.period);
    let blank = |at| ActivityEntry {
        day: period.day_of(at),
        at,
        kind: ActivityKind::Conversation,
        id: conversation.id.show(),
        agent: conversation.agent.clone(),
        project: project.to_owned(),
        work_id: conversation.work.map(|work| work.show()),
        asked: Vec::new(),
        state: "continued".to_owned(),
        commits: Vec::new(),
        checks: Vec::new(),
        files_edited: 0,
        done: Vec::new(),
        left: Vec::new(),
    };
    let mut start = steps.iter().take_while(|step| step.at < period.since).count();
    let mut entries = Vec::new();
    for day in steps[start..].chunk_by(|a, b| period.day_of(a.at) == period.day_of(b.at)) {
        let range = start..start + day.len();
        start = range.end;
        entries.push(with_steps(blank(day[day.len() - 1].at), conversation, range));
    }
    // Where no session file is read, the hooks still saw which files changed.
    if steps.is_empty() && !conversation.changed.is_empty() {
        let files_edited = conversation.changed.len();
        entries.push(ActivityEntry { files_edited, ..blank(conversation.active_at()) });
    }
    if let Some(last) = entries.last_mut() {
        last.state = conversation.state(now).to_owned();
        last.left = conversation.todos().iter().map(short).collect();
    }
    entries
}

fn with_steps(
    mut entry: ActivityEntry,
    conversation: &Conversation,
    range: Range<usize>,
) -> ActivityEntry {
    let steps = &conversation.steps()[range.clone()];
    let edits = steps.iter().positions(|step| conversation.edited_by(step).is_some()).collect_vec();
    for (place, Step { event, .. }) in steps.iter().enumerate() {
        match event {
            Event::Request { text } if !Conversation::is_reply(text) => {
                entry.asked.push(short(text))
            }
            Event::Commit { id, subject } => {
                entry.commits.push(CommitMade { id: id.clone(), subject: subject.clone() });
            }
            Event::Check { command, outcome } => {
                let edited_since = edits.last() > Some(&place);
                entry.checks.push(CheckRun {
                    command: short(command),
                    outcome: *outcome,
                    edited_since,
                });
            }
            _ => {}
        }
    }
    if entry.asked.is_empty() {
        entry.asked.extend(conversation.title_at(range.end - 1).map(short));
    }
    ActivityEntry { files_edited: edits.len(), ..entry }
}
