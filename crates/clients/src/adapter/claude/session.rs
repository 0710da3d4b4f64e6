//! Reads Claude Code's session files: `projects/FOLDER/SESSION.jsonl`, with one JSON record per line.

use baton_api::trace::Ending;
use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

use super::tools::Tools;
use crate::session::builder::Builder;
use crate::session::json::Object;
use crate::session::log::{self, Format};
use crate::session::text::{self, element};
use crate::session::{Key, Reader, push_bounded};

pub const READER: Reader = Reader { find: super::files::find, read: log::read::<Records> };

/// How many record ids from just before a prompt to remember. If the person rewinds to before that prompt, the next
/// prompt names one of them as its parent.
const MOST_ANCESTORS: usize = 3;

/// The openings of messages that Claude Code generates but records as the person's, with no flag to tell them apart.
const NOT_TYPED: [&str; 4] = [
    "Stop hook feedback:",
    "Caveat: The messages below",
    "This session is being continued from a previous conversation",
    "Base directory for this skill:",
];

#[derive(Default, Serialize, Deserialize)]
struct Records {
    /// The ids of the most recent records, for recognising a rewind.
    latest: Vec<Key>,
    /// The time of the file's first timestamped record, and whether that record queued a prompt.
    first: Option<(Timestamp, bool)>,
    tools: Tools,
}

impl Format for Records {
    fn record(&mut self, record: &Object, conversation: &str, builder: &mut Builder) {
        let (kind, time) = (record.text("type"), record.time("timestamp"));
        self.first = self.first.or(time.map(|time| (time, kind == "queue-operation")));
        if !matches!(&*kind, "user" | "assistant" | "system" | "attachment" | "progress") {
            return;
        }
        if record.has("forkedFrom") || time.is_some_and(|time| self.predates_file(time)) {
            return builder.forked_from(&record.object("forkedFrom").text("sessionId"));
        }
        builder.at(time);
        if record.is_true("isSidechain") {
            if record.text("sessionId") != conversation && record.has("agentId") {
                builder.mark_subagent_file();
            }
            return builder.as_subagent(|builder| self.take(&kind, record, builder));
        }
        self.take(&kind, record, builder);
        if record.has("uuid") {
            push_bounded(&mut self.latest, Key::of(record.text("uuid")), MOST_ANCESTORS);
        }
    }
}

impl Records {
    /// Whether a record is history copied by `--fork-session`. Copies are not marked, but they keep their old
    /// timestamps, which are earlier than the queued prompt that starts the new file.
    fn predates_file(&self, time: Timestamp) -> bool {
        let Some((queued, true)) = self.first else { return false };
        queued.duration_since(time) > SignedDuration::from_secs(1)
    }

    fn take(&mut self, kind: &str, record: &Object, builder: &mut Builder) {
        builder.works_in(&record.text("cwd"));
        builder.on_branch(&record.text("gitBranch"));
        if record.has("entrypoint") {
            builder.mark_headless(record.text("entrypoint").starts_with("sdk"));
        }
        match kind {
            "user" => self.user(record, builder),
            "assistant" => self.assistant(record, builder),
            "system" => system(record, builder),
            "attachment" => attachment(&record.object("attachment"), builder),
            _ => {}
        }
    }

    fn user(&mut self, record: &Object, builder: &mut Builder) {
        let message = record.object("message");
        let mut results = message.list("content");
        results.retain(|block| block.text("type") == "tool_result");
        if !results.is_empty() {
            builder.turn_is(Ending::Unknown);
            return results.iter().for_each(|result| self.tools.result(result, record, builder));
        }
        let parts = message.texts("content");
        let start = parts.first().map_or("", |part| part.trim_start());
        if start.starts_with("[Request interrupted by user") {
            return builder.turn_is(Ending::Interrupted);
        }
        if start.starts_with("<task-notification>") {
            return Tools::notification(start, builder);
        }
        if !is_from_person(record) || NOT_TYPED.iter().any(|known| start.starts_with(known)) {
            return;
        }
        let is_local_command = ["<bash-", "<local-command-"].iter().any(|it| start.starts_with(it));
        let prompt = match &parts[..] {
            _ if start.starts_with("<command-") => slash_command(start),
            // Keep a typed prompt even if it is all markup, which would otherwise be taken for injected text.
            [only] if record.text("promptSource") == "typed" && !is_local_command => {
                text::without_injected(only)
            }
            _ => text::typed(&parts),
        };
        if !prompt.is_empty() {
            // A rewind has no record of its own. It shows only as a prompt whose parent is an earlier record than the
            // last.
            let parent = Key::of(record.text("parentUuid"));
            let mut marks = self.latest.clone();
            if record.has("parentUuid") && marks.last() != Some(&parent) {
                builder.rewind(builder.turns_since(parent));
                marks = vec![parent];
            }
            builder.request(&prompt, &marks);
        }
    }

    fn assistant(&mut self, record: &Object, builder: &mut Builder) {
        let message = record.object("message");
        if record.is_true("isApiErrorMessage") {
            let said = message.texts("content").concat().to_lowercase();
            let is_limit = record.text("error") == "rate_limit"
                || record.get("apiErrorStatus") == Some(429)
                || ["limit reached", "hit your limit", "rate_limit"]
                    .iter()
                    .any(|it| said.contains(it));
            return builder.turn_is(if is_limit { Ending::RateLimit } else { Ending::Error });
        }
        if message.text("model") == "<synthetic>" {
            return;
        }
        builder.turn_is(Ending::Unknown);
        for block in message.list("content") {
            match &*block.text("type") {
                "text" => {
                    builder.message(&block.text("text"));
                    if message.text("stop_reason") == "end_turn" {
                        builder.turn_is(Ending::Finished);
                    }
                }
                "tool_use" => self.tools.call(&block, &record.text("cwd"), builder),
                _ => {}
            }
        }
    }
}

fn system(record: &Object, builder: &mut Builder) {
    match &*record.text("subtype") {
        // Claude Code is retrying after a rate limit. It can retry for minutes without firing a hook, so treat the turn
        // as rate-limited now.
        "api_error" if record.object("error").get("status") == Some(429) => {
            builder.turn_is(Ending::RateLimit);
        }
        "turn_duration" | "stop_hook_summary" if builder.ending() == Ending::Unknown => {
            builder.turn_is(Ending::Finished);
        }
        _ => {}
    }
}

/// Reads a message that the person typed while the agent was working, which Claude Code records only as an attachment.
fn attachment(attachment: &Object, builder: &mut Builder) {
    if attachment.text("type") != "queued_command" {
        return;
    }
    let parts = attachment.texts("prompt");
    let is_prompt = matches!(&*attachment.text("commandMode"), "prompt" | "");
    match text::typed(&parts) {
        prompt if is_prompt && is_from_person(attachment) && !prompt.is_empty() => {
            builder.request(&prompt, &[]);
        }
        _ => Tools::notification(&parts.concat(), builder),
    }
}

fn is_from_person(record: &Object) -> bool {
    !record.is_true("isMeta")
        && !record.is_true("isCompactSummary")
        && record.text("promptSource") != "system"
        && matches!(&*record.object("origin").text("kind"), "human" | "")
}

/// Reconstructs a slash command as the person typed it. The result is empty if the command only controls Claude Code
/// itself.
fn slash_command(record: &str) -> String {
    let name = element(record, "command-name").unwrap_or_default();
    let arguments = element(record, "command-args").unwrap_or_default();
    // A command that expands to a prompt starts with `<command-message>`. Other commands, such as `/goal`, count as a
    // task if they have several words of arguments.
    let is_task = record.starts_with("<command-message>")
        || arguments.split_whitespace().count() > 2
            && !matches!(name, "/compact" | "/rename" | "/btw");
    if is_task { format!("{name} {arguments}").trim().to_owned() } else { String::new() }
}
