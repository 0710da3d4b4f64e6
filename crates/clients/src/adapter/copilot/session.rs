//! Reads Copilot CLI's sessions. Each has a folder, `session-state/ID`, in which `events.jsonl` has one JSON record per
//! line, its subagents' too, and `session.db` has the to-dos.

use std::path::{Path, PathBuf};

use baton_api::trace::Ending;
use serde::{Deserialize, Serialize};

use super::tools::Tools;
use crate::adapter::opencode::database;
use crate::session::builder::Builder;
use crate::session::finder::{Header, Wanted, entries};
use crate::session::json::Object;
use crate::session::log::{self, Format};
use crate::session::{Finder, Reader, SessionFile, Stamp, lines, text};

pub const READER: Reader = Reader { find, read: log::read::<Events> };

const EVENTS: &str = "events.jsonl";

/// The session file of a conversation, in the session folder `sessions`.
pub fn file(sessions: &Path, conversation: &str) -> PathBuf {
    sessions.join(conversation).join(EVENTS)
}

fn find(finder: &Finder, sessions: &Path, wanted: &Wanted) -> Vec<SessionFile> {
    let paths = match wanted {
        Wanted::Conversation { id, .. } => vec![file(sessions, id)],
        Wanted::Project { .. } => entries(sessions).map(|it| it.path().join(EVENTS)).collect(),
    };
    finder.among(&super::ADAPTER.id, paths, wanted, header)
}

/// The id is the folder's name, since a fork may begin with a copy of another session's records.
fn header(path: &Path, _: &Wanted) -> Option<Header> {
    let id = path.parent()?.file_name()?.to_str()?.to_owned();
    let folder = lines::find_near_start(path, |record| {
        let context = record.object("data").object("context");
        context.has("cwd").then(|| context.text("cwd"))
    })?;
    Some(Header { id, parent: None, folders: vec![folder.into()], is_provisional: false })
}

#[derive(Default, Serialize, Deserialize)]
struct Events {
    /// Whether the agent's latest message called no tool, so that its turn ends with that message.
    has_answered: bool,
    tools: Tools,
}

impl Format for Events {
    fn begin(session: &SessionFile, builder: &mut Builder) {
        let path = session.path.with_file_name("session.db");
        // The table does not exist until the agent first uses it.
        if let Some(stamp) = Stamp::of(&path)
            && let Ok(todos) = open_todos(&path)
        {
            builder.at(Some(stamp.modified));
            builder.plan(todos);
        }
    }

    fn record(&mut self, record: &Object, _: &str, builder: &mut Builder) {
        let (kind, data) = (record.text("type"), record.object("data"));
        builder.at(record.time("timestamp"));
        if record.has("agentId") || data.has("parentToolCallId") {
            builder.as_subagent(|builder| self.tools.event(&kind, &data, builder));
        } else {
            self.event(&kind, &data, builder);
        }
    }
}

impl Events {
    fn event(&mut self, kind: &str, data: &Object, builder: &mut Builder) {
        match kind {
            "session.start" | "session.resume" => works_in(&data.object("context"), builder),
            "session.context_changed" => works_in(data, builder),
            "system.message" => {
                builder.mark_headless(data.raw("content").contains("in non-interactive mode"));
            }
            "user.message" => {
                self.has_answered = false;
                // A skill, a subagent and the autopilot write messages in the person's place, and mark them.
                let is_typed = matches!(&*data.text("source"), "" | "user")
                    && !data.is_true("isAutopilotContinuation");
                if is_typed {
                    builder.request(&text::typed(&[data.text("content")]), &[]);
                }
            }
            "assistant.message" => {
                self.has_answered = data.list("toolRequests").is_empty();
                builder.message(&data.text("content"));
            }
            "assistant.turn_end" if std::mem::take(&mut self.has_answered) => {
                builder.turn_is(Ending::Finished);
            }
            "session.task_complete" if data.raw("success") != "false" => {
                self.has_answered = true;
                builder.message(&data.text("summary"));
            }
            "session.error" => builder.turn_is(match &*data.text("errorType") {
                "rate_limit" | "quota" => Ending::RateLimit,
                _ => Ending::Error,
            }),
            "abort" => builder.turn_is(Ending::Interrupted),
            _ => self.tools.event(kind, data, builder),
        }
    }
}

fn works_in(context: &Object, builder: &mut Builder) {
    if context.has("cwd") {
        builder.works_in(&context.text("cwd"));
        builder.on_branch(&context.text("branch"));
    }
}

fn open_todos(path: &Path) -> rusqlite::Result<Vec<String>> {
    let database = database::open(path)?;
    let mut titles = database
        .prepare("SELECT title FROM todos WHERE status IS NOT 'done' ORDER BY rowid LIMIT 100")?;
    titles.query_map([], |row| row.get(0))?.collect()
}
