//! Reads Codex's session files, which have one JSON record per line.
//!
//! Messages are taken from the `event_msg` records, which hold what the person saw. The `response_item` records hold
//! what the model saw, including injected context, so only their tool calls are read.

use baton_api::trace::Ending;
use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

use super::{files, tools};
use crate::session::builder::Builder;
use crate::session::json::Object;
use crate::session::log::{self, Format};
use crate::session::{Reader, text};

pub const READER: Reader = Reader { find: files::find, read: log::read::<Records> };

/// A forked thread starts with a copy of its parent's history, written at once. Records later than this after the start
/// are not part of the copy.
const COPYING: SignedDuration = SignedDuration::from_secs(10);

#[derive(Default, Serialize, Deserialize)]
struct Records {
    thread: Option<Thread>,
    /// Whether the records being read were copied from the thread that this one was forked from.
    is_in_copy: bool,
    tools: tools::Tools,
}

#[derive(Serialize, Deserialize)]
struct Thread {
    id: String,
    began: Option<Timestamp>,
}

impl Format for Records {
    fn record(&mut self, record: &Object, _: &str, builder: &mut Builder) {
        let (kind, time) = (record.text("type"), record.time("timestamp"));
        if !matches!(&*kind, "session_meta" | "turn_context" | "event_msg" | "response_item") {
            return;
        }
        let payload = record.object("payload");
        builder.at(time);
        self.is_in_copy &= !self.ends_copy(&payload, time);
        match &*kind {
            "session_meta" => self.meta(&payload, time, builder),
            _ if self.is_in_copy => {}
            "turn_context" => builder.works_in(&payload.text("cwd")),
            "event_msg" => self.event(&payload, builder),
            _ => self.tools.response_item(&payload, builder),
        }
    }
}

impl Records {
    fn meta(&mut self, meta: &Object, time: Option<Timestamp>, builder: &mut Builder) {
        let id = text::safe(&meta.text("id"), 100);
        match &self.thread {
            Some(thread) if thread.id != id => {
                self.is_in_copy = true;
                return builder.forked_from(&id);
            }
            Some(_) => {}
            None => self.thread = Some(Thread { id, began: time }),
        }
        if files::parent(meta).is_some() {
            builder.mark_subagent_file();
        }
        builder.forked_from(&meta.text("forked_from_id"));
        builder.works_in(&meta.text("cwd"));
        builder.on_branch(&meta.object("git").text("branch"));
        builder.mark_headless(meta.text("source") == "exec");
    }

    /// Whether this record comes after the history that a fork copied. Copied records get new timestamps but keep their
    /// turn ids, which sort by time and so can be compared with the thread's id.
    fn ends_copy(&self, payload: &Object, time: Option<Timestamp>) -> bool {
        let Some(thread) = self.thread.as_ref().filter(|_| self.is_in_copy) else { return true };
        let is_own_turn =
            payload.text("type") == "task_started" && payload.text("turn_id") > thread.id;
        is_own_turn
            || time
                .zip(thread.began)
                .is_some_and(|(now, began)| now.duration_since(began) > COPYING)
    }

    fn event(&mut self, event: &Object, builder: &mut Builder) {
        match &*event.text("type") {
            "task_started" => builder.turn_is(Ending::Unknown),
            "user_message" => request(&event.texts("message"), builder),
            "agent_message" => message(event, "message", builder),
            "item_completed" => self.item(event, builder),
            "exec_command_end" => tools::command_ended(&event.text("call_id"), event, builder),
            "patch_apply_end" => {
                tools::files_changed(
                    &event.text("call_id"),
                    event,
                    event.is_true("success"),
                    builder,
                );
            }
            "error" => builder.turn_is(failure(event)),
            "task_complete" if event.has("error") => {
                builder.turn_is(failure(&event.object("error")))
            }
            // Keep an ending that is already known: older versions of Codex report a failure in a separate event just
            // before `task_complete`.
            "task_complete" if builder.ending() == Ending::Unknown => {
                builder.turn_is(Ending::Finished)
            }
            "turn_aborted" => builder.turn_is(Ending::Interrupted),
            "thread_rolled_back" => builder.rewind(event.get("num_turns").unwrap_or(0)),
            _ => {}
        }
    }

    fn item(&mut self, event: &Object, builder: &mut Builder) {
        let item = event.object("item");
        match &*item.text("type") {
            "UserMessage" => {
                self.tools.has_items = true;
                request(&item.texts("content"), builder);
            }
            "AgentMessage" => message(&item, "content", builder),
            "CommandExecution" => {
                self.tools.has_items = true;
                self.tools.has_command_ended = true;
                let began =
                    event.get("started_at_ms").and_then(|ms| Timestamp::from_millisecond(ms).ok());
                if began.is_some() {
                    builder.at(began);
                }
                tools::command_ended(&item.text("id"), &item, builder);
            }
            "FileChange" => {
                tools::files_changed(
                    &item.text("id"),
                    &item,
                    item.text("status") == "completed",
                    builder,
                );
            }
            _ => {}
        }
    }
}

fn request(parts: &[String], builder: &mut Builder) {
    let prompt = text::typed(parts);
    // Codex's editor extension puts the open files and the selection before this heading. Only what follows it is the
    // person's request.
    let own = prompt.split_once("## My request for Codex:").map_or(&*prompt, |(_, own)| own);
    builder.request(own, &[]);
}

/// Adds an agent's message to the trace, without the directives that Codex's desktop application shows as buttons, such
/// as `::git-push{…}`.
fn message(message: &Object, field: &str, builder: &mut Builder) {
    let text = message.texts(field).concat();
    let is_directive = |line: &&str| line.starts_with("::") && line.trim_end().ends_with('}');
    let lines: Vec<_> = text.lines().filter(|line| !is_directive(line)).collect();
    builder.message(&lines.join("\n"));
    if message.text("phase") == "final_answer" {
        builder.turn_is(Ending::Finished);
    }
}

fn failure(error: &Object) -> Ending {
    let said =
        format!("{} {}", error.raw("codex_error_info"), error.text("message")).to_lowercase();
    let signs = ["usage_limit", "usage limit", "rate_limit", "rate limit", ":429", "429 too many"];
    if signs.iter().any(|sign| said.contains(sign)) { Ending::RateLimit } else { Ending::Error }
}
