//! Chooses which of the person's requests, the agent's messages and the open to-dos a brief quotes
//! from a task's conversations, and puts them in chronological order.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use baton_api::trace::{Ending, Event, Step};
use baton_api::{ago, printable};
use baton_recall::tokens::estimate;
use itertools::Itertools;
use jiff::Timestamp;
use regex::{Captures, Regex};

use super::layout::Urgency::{self, Background, Essential, Useful, Warning};
use super::layout::{Section, clip_middle};
use crate::flows::checkpoints::tasks::Task;
use crate::kernel::origin;
use crate::subjects::conversation::Conversation;

/// This and the next five constants give the most tokens for each kind of quotation in a brief of
/// the default length.
const FIRST_REQUEST: usize = 50;
const EARLIER_REQUEST: usize = 30;
const LATEST_REQUEST: usize = 110;
const LAST_WORDS: usize = 85;
const EARLIER_WORDS: usize = 35;
const TODO: usize = 22;

const EARLIER_REQUESTS_SHOWN: usize = 4;
const EARLIER_WORDS_SHOWN: usize = 2;
const TODOS_SHOWN: usize = 6;

/// One step (a request, message, edit or command) and the conversation in which it happened.
#[derive(Clone, Copy)]
pub struct TimelineStep<'a> {
    pub conversation: &'a Conversation,
    pub step: &'a Step,
}

/// The steps of all of a task's conversations, oldest first.
pub fn timeline(task: &Task) -> Vec<TimelineStep<'_>> {
    let steps = task.conversations.iter().map(|conversation| {
        conversation.steps().iter().map(move |step| TimelineStep { conversation, step })
    });
    steps.kmerge_by(|one, other| one.step.at < other.step.at).collect()
}

/// A phrase for a conversation's state, such as "claude was stopped by a rate limit 4 min ago".
pub fn describe_state(conversation: &Conversation, now: Timestamp) -> String {
    let how = match conversation.ending() {
        _ if conversation.is_running(now) => "is still at work, and was last active",
        Ending::Finished => "finished its turn",
        Ending::RateLimit => "was stopped by a rate limit",
        Ending::Error => "was stopped by an error",
        Ending::Interrupted => "was interrupted",
        Ending::Unknown => "stopped in mid-turn",
    };
    format!("{} {how} {}", conversation.agent, ago(conversation.active_at(), now))
}

/// A request or message chosen for the brief, with its label and its limit in tokens.
struct Quotation {
    title: String,
    urgency: Urgency,
    text: String,
    tokens: usize,
}

/// The brief's quotations from the task's conversations. `scale` multiplies their default lengths
/// and counts. Whatever is left of `room` tokens goes to the person's main request.
pub fn sections(task: &Task, scale: usize, room: usize) -> Vec<Section> {
    let timeline = timeline(task);
    let start = timeline.partition_point(|timed| Some(timed.step.at) <= task.checkpointed_at);
    let (mut chosen, main_request) = requests(&timeline, start, scale);
    chosen.extend(messages(&timeline, start, scale));
    let todos = todos(task, scale);

    let cost = |it: &Quotation| estimate(&it.title) + 4 + estimate(&it.text).min(it.tokens);
    let expired =
        chosen.values().map(cost).sum::<usize>() + todos.as_ref().map_or(0, Section::cost);
    if let Some(request) = main_request.and_then(|place| chosen.get_mut(&place)) {
        request.tokens += room.saturating_sub(expired);
    }
    let quoted = chosen.into_values().map(|Quotation { title, urgency, text, tokens }| {
        Section::quoted(title, urgency, [clip_middle(&text, tokens)]).keeping_ends()
    });
    quoted.chain(todos).collect()
}

/// Quotes the person's request from before the last checkpoint, because the agent may have reworded
/// the request in the checkpoint or left it out.
pub fn earlier_request(task: &Task, has_objective: bool) -> Option<Section> {
    let before = timeline(task).into_iter().filter(|it| Some(it.step.at) <= task.checkpointed_at);
    let requests =
        before.filter_map(|it| Some((it.conversation, request_text(it.step)?))).collect_vec();
    let whole = requests.iter().rfind(|(_, text)| !Conversation::is_reply(text));
    let (conversation, text) = whole.or(requests.first())?;
    let title =
        format!("{} had asked {} (from its session file)", asker(conversation), conversation.agent);
    let urgency = if has_objective { Useful } else { Essential };
    Some(
        Section::quoted(title, urgency, [clip_middle(&plain(text), LATEST_REQUEST)]).keeping_ends(),
    )
}

/// Puts `text` on one line and replaces each Markdown link to a file with the link's text. Some
/// clients turn every file name into a link, which wastes tokens.
fn plain(text: &str) -> String {
    static LINK: LazyLock<Result<Regex, regex::Error>> =
        LazyLock::new(|| Regex::new(r"\[([^\[\]]+)\]\(([^()\s]+)\)"));
    let name = |link: &Captures<'_>| {
        let is_to_file = link[2].contains(link[1].trim_matches('`')) && !link[2].contains("://");
        link[usize::from(is_to_file)].to_owned()
    };
    printable(&LINK.as_ref().map_or(text.into(), |link| link.replace_all(text, name)))
}

/// Who typed a conversation's requests. Requests that came in someone else's handoff file have none
/// of the person's authority.
fn asker(conversation: &Conversation) -> &'static str {
    if origin::is_imported(&conversation.agent) { "Someone else" } else { "The person" }
}

fn request_text(step: &Step) -> Option<&str> {
    match &step.event {
        Event::Request { text } => Some(text),
        _ => None,
    }
}

/// Chooses the person's requests and answers to quote from index `start` on, keyed by index in
/// `timeline`. Also returns the index of the main request, which states the task.
fn requests(
    timeline: &[TimelineStep<'_>],
    start: usize,
    scale: usize,
) -> (BTreeMap<usize, Quotation>, Option<usize>) {
    let places = (start..timeline.len()).filter(|at| request_text(timeline[*at].step).is_some());
    let places = places.collect_vec();
    let (first, latest) = (places.first().copied(), places.last().copied());
    let is_whole =
        |at: &usize| request_text(timeline[*at].step).is_some_and(|it| !Conversation::is_reply(it));
    // The main request is the latest one that makes sense alone. A reply such as "yes" or
    // "continue" does not state the task.
    let main = places.iter().copied().rfind(is_whole).or(latest);

    let (mut chosen, mut earlier) = (BTreeMap::new(), Vec::new());
    for (at, TimelineStep { step, conversation }) in timeline.iter().enumerate().skip(start) {
        let (verb, text) = match &step.event {
            Event::Request { text } if first == latest => ("asked", text.clone()),
            Event::Request { text } if Some(at) == first => ("first asked", text.clone()),
            Event::Request { text } if Some(at) == latest => ("last asked", text.clone()),
            Event::Request { text } => ("then asked", text.clone()),
            Event::Answer { question: None, text } => ("replied", text.clone()),
            Event::Answer { question: Some(question), text } => {
                let question = clip_middle(question, EARLIER_REQUEST / 2 * scale);
                ("answered", format!("{text} (to the agent's question: {question})"))
            }
            _ => continue,
        };
        let quotation = |urgency, tokens: usize| Quotation {
            title: format!("{} {verb}", asker(conversation)),
            urgency,
            text: plain(&text),
            tokens: tokens * scale,
        };
        if [main, latest].contains(&Some(at)) {
            chosen.insert(at, quotation(Essential, LATEST_REQUEST));
        } else if Some(at) == first {
            chosen.insert(at, quotation(Warning, FIRST_REQUEST));
        } else if Some(at) > latest || is_prohibition(&text) {
            earlier.push((at, quotation(Useful, FIRST_REQUEST)));
        } else {
            earlier.push((at, quotation(Useful, EARLIER_REQUEST)));
        }
    }
    // Rank the remaining requests for the few places left. Prohibitions ("don't touch the API")
    // come first, so that they are never displaced by a "yes" or by a fragment of a long request.
    let worth = |(at, it): &(usize, Quotation)| {
        (
            is_prohibition(&it.text),
            Some(*at) > latest,
            it.text.len() > 12,
            estimate(&it.text) <= it.tokens,
            *at,
        )
    };
    let has_gaps = earlier.len() > EARLIER_REQUESTS_SHOWN * scale;
    chosen.extend(earlier.into_iter().k_largest_by_key(EARLIER_REQUESTS_SHOWN * scale, worth));
    if let Some(first) = first.filter(|_| has_gaps).and_then(|at| chosen.get_mut(&at)) {
        first.title += " (not all that followed is shown)";
    }
    (chosen, main)
}

fn is_prohibition(request: &str) -> bool {
    const WORDS: &str = "not don't dont don’t never no only avoid leave nicht nie kein keine nur pas jamais nunca \
                         não non niet nooit не нельзя только";
    // Chinese, Japanese and Korean do not put spaces around a negation, so match these as
    // substrings.
    const PARTS: [&str; 8] = ["不要", "不能", "别", "勿", "禁止", "ないで", "마세요", "말고"];
    let request = request.to_lowercase();
    let mut words = request.split([' ', ',', '.']);
    request.len() < 240
        && (words.any(|word| WORDS.split(' ').contains(&word))
            || PARTS.iter().any(|part| request.contains(part)))
}

/// Chooses the agent's messages to quote: its last message, a few earlier ones from the same turn,
/// and the message that the person's last request answers if that request is a reply.
fn messages(
    timeline: &[TimelineStep<'_>],
    start: usize,
    scale: usize,
) -> BTreeMap<usize, Quotation> {
    let quote = |at: usize, verb: &str, urgency, tokens: usize| {
        let TimelineStep { conversation, step } = timeline[at];
        let Event::Message { text } = &step.event else { return None };
        let title = format!("{}{verb}", conversation.agent);
        Some((at, Quotation { title, urgency, text: plain(text), tokens: tokens * scale }))
    };
    let places = || start..timeline.len();
    let said = places().filter(|at| matches!(timeline[*at].step.event, Event::Message { .. }));
    let said = said.collect_vec();
    let request = places().rev().find_map(|at| Some((at, request_text(timeline[at].step)?)));

    let in_turn = said.iter().rev().skip(1).filter(|at| Some(**at) > request.map(|(at, _)| at));
    let mut chosen: BTreeMap<_, _> = in_turn
        .take(EARLIER_WORDS_SHOWN * scale)
        .filter_map(|at| quote(*at, " said", Background, EARLIER_WORDS))
        .collect();
    let reply = request.filter(|(_, text)| Conversation::answers_agent(text));
    let replied_to = reply.and_then(|(reply, _)| said.iter().rfind(|at| **at < reply));
    chosen.extend(replied_to.and_then(|at| quote(*at, " said", Useful, LAST_WORDS)));
    chosen.extend(said.last().and_then(|at| quote(*at, "'s last words", Essential, LAST_WORDS)));
    chosen
}

/// A section with the unfinished items of the most recent to-do list that an agent kept.
fn todos(task: &Task, scale: usize) -> Option<Section> {
    let mut later =
        task.conversations.iter().filter(|it| Some(it.active_at()) > task.checkpointed_at);
    let planner = later.rfind(|conversation| !conversation.todos().is_empty())?;
    let (todos, shown) = (planner.todos(), TODOS_SHOWN * scale);
    let lines =
        todos.iter().take(shown).map(|it| clip_middle(&printable(it), TODO * scale).into_owned());
    let more = match todos.len().saturating_sub(shown) {
        0 => String::new(),
        more => format!(" ({more} more not shown)"),
    };
    let has_edited_since = |it: &Conversation| !it.edited(Some(planner.active_at())).is_empty();
    let title = if task.conversations.iter().any(has_edited_since) {
        "to-dos when it stopped, perhaps done by the edits since"
    } else if planner.trace.as_ref()?.planned_at < task.checkpointed_at {
        "to-dos from before the checkpoint, perhaps overtaken"
    } else {
        "open to-dos"
    };
    Some(Section::quoted(format!("{}'s {title}{more}", planner.agent), Warning, lines))
}
