//! The size limits of a trace, and the choice of what to drop when it exceeds them.

use baton_api::trace::{Event, MOST_BYTES, Step, Trace};

use crate::session::shell::CHECK_JOINER;
use crate::session::text::{GAP, clip};

pub const LATEST_REQUEST_BYTES: usize = 3000;
const FIRST_REQUEST_BYTES: usize = 800;
/// A person's request of up to this size counts as short, and is never truncated.
const SHORT_REQUEST_BYTES: usize = 300;
pub const LAST_MESSAGE_BYTES: usize = 1000;
const MESSAGE_BYTES: usize = 400;
pub const QUESTION_BYTES: usize = 200;
pub const ANSWER_BYTES: usize = 300;
pub const TODO_BYTES: usize = 120;
pub const MOST_TODOS: usize = 12;
/// The size limit for a branch name or an id.
pub const NAME_BYTES: usize = 120;
const MESSAGES_OF_LAST_TURN: usize = 3;

/// The size limit for the steps and to-dos, as JSON. The rest of the trace's limit is reserved for its other fields and
/// for unfinished tests and builds.
const ROOM_BYTES: usize = MOST_BYTES - 4100;

type IsKind = fn(&Event) -> bool;

/// For each kind of step: a test for the kind, the most to keep normally, and the most to keep when the trace is too
/// large. Earlier rows are cut first.
const QUOTAS: [(IsKind, usize, usize); 8] = [
    (|event| matches!(event, Event::Edit { .. }), 40, 20),
    (is_request, 16, 6),
    (|event| matches!(event, Event::Commit { .. }), 8, 3),
    (|event| matches!(event, Event::Answer { .. }), 6, 3),
    (|event| matches!(event, Event::Push { .. }), 2, 1),
    (|event| matches!(event, Event::Switch { .. }), 2, 1),
    (|event| matches!(event, Event::Check { .. }), 5, 3),
    (is_message, 5, 4),
];

/// Trims a trace to its size limits, and returns the steps that were dropped for lack of room. Old messages and
/// repeated requests, which are dropped first regardless of room, are not returned.
pub fn trim(trace: &mut Trace) -> Vec<Event> {
    trim_messages(&mut trace.steps);
    trim_requests(&mut trace.steps);
    let mut left_out = Vec::new();
    for (is_kind, most, _) in QUOTAS {
        left_out.extend(take_one(&mut trace.steps, is_kind, most));
    }
    while json_bytes(trace) > ROOM_BYTES {
        let steps = &mut trace.steps;
        let taken = (QUOTAS.iter().find_map(|&(is_kind, _, few)| take_one(steps, is_kind, few)))
            .or_else(|| QUOTAS.iter().find_map(|&(is_kind, ..)| take_one(steps, is_kind, 1)));
        match taken {
            Some(event) => left_out.push(event),
            None if trace.todos.pop().is_some() => {}
            None => left_out.push(trace.steps.remove(0).event),
        }
    }
    left_out
}

/// Whether the later action makes the earlier one redundant, as a second run of the same test does.
pub fn supersedes(later: &Event, earlier: &Event) -> bool {
    match (later, earlier) {
        (Event::Check { command: later, .. }, Event::Check { command: earlier, .. }) => {
            later == earlier || earlier.split(CHECK_JOINER).any(|part| part == later)
        }
        (Event::Commit { id: None, subject: None }, _) => false,
        _ => later == earlier,
    }
}

pub fn is_speech(event: &Event) -> bool {
    matches!(event, Event::Request { .. } | Event::Answer { .. } | Event::Message { .. })
}

fn is_request(event: &Event) -> bool {
    matches!(event, Event::Request { .. })
}

fn is_message(event: &Event) -> bool {
    matches!(event, Event::Message { .. })
}

/// Drops old messages from the agent. It keeps the last turn's latest messages, and the message before each of the
/// person's last two requests, since a request may be a reply to it.
fn trim_messages(steps: &mut Vec<Step>) {
    let (mut later_requests, mut later_in_turn) = (0, 0);
    let mut is_last = true;
    steps.reverse();
    steps.retain_mut(|step| match &mut step.event {
        Event::Request { .. } => {
            (later_requests, later_in_turn) = (later_requests + 1, 0);
            true
        }
        Event::Message { text } => {
            let ends_turn = later_in_turn == 0;
            let is_kept = match later_requests {
                0 => later_in_turn < MESSAGES_OF_LAST_TURN,
                1 | 2 => ends_turn,
                _ => is_last,
            };
            if !(is_last || ends_turn && later_requests == 1) {
                clip(text, MESSAGE_BYTES);
            }
            (later_in_turn, is_last) = (later_in_turn + 1, false);
            is_kept
        }
        _ => true,
    });
    steps.reverse();
}

/// Shortens the person's requests. The latest long request gets the most room, so that the task is not lost when a
/// short "continue" follows it.
fn trim_requests(steps: &mut Vec<Step>) {
    let requests = requests(steps);
    let task = latest_long(&requests);
    let repeated = requests.split_last().and_then(|((_, latest), earlier)| {
        earlier.iter().skip(1).find(|(_, text)| text == latest).map(|(index, _)| *index)
    });
    let indexes: Vec<_> = requests.iter().map(|(index, _)| *index).collect();
    for &index in indexes.iter().filter(|&&index| Some(index) != task) {
        if let Event::Request { text } = &mut steps[index].event {
            clip(text, if index == indexes[0] { FIRST_REQUEST_BYTES } else { SHORT_REQUEST_BYTES });
        }
    }
    if let Some(index) = repeated {
        steps.remove(index);
    }
}

/// The index and text of each of the person's requests among the steps.
fn requests(steps: &[Step]) -> Vec<(usize, &str)> {
    let texts = steps.iter().enumerate().filter_map(|(index, step)| match &step.event {
        Event::Request { text } => Some((index, text.as_str())),
        _ => None,
    });
    texts.collect()
}

fn latest_long(requests: &[(usize, &str)]) -> Option<usize> {
    requests.iter().rfind(|(_, text)| text.len() > SHORT_REQUEST_BYTES).map(|(index, _)| *index)
}

/// If there are more than `most` steps of a kind, removes and returns the least useful of them.
fn take_one(steps: &mut Vec<Step>, is_kind: IsKind, most: usize) -> Option<Event> {
    if steps.iter().filter(|step| is_kind(&step.event)).count() <= most {
        return None;
    }
    let oldest = steps.iter().position(|step| is_kind(&step.event))?;
    let index = if is_request(&steps[oldest].event) { spare_request(steps)? } else { oldest };
    Some(steps.remove(index).event)
}

/// Chooses a request to drop, never the first or the last two. Short requests are dropped last, since they often hold
/// prohibitions such as "don't push".
fn spare_request(steps: &[Step]) -> Option<usize> {
    let requests = requests(steps);
    let task = latest_long(&requests);
    let between = requests.get(1..requests.len().saturating_sub(2))?;
    let mut spare = between.iter().filter(|(index, _)| Some(*index) != task);
    let is_bare_or_clipped =
        |text: &str| !text.contains(' ') && text.is_ascii() || text.contains(GAP);
    let first = spare.clone().next();
    spare.find(|(_, text)| is_bare_or_clipped(text)).or(first).map(|(index, _)| *index)
}

fn json_bytes(trace: &Trace) -> usize {
    serde_json::to_vec(&(&trace.steps, &trace.todos)).map_or(0, |json| json.len())
}
