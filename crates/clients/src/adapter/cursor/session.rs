//! Reads Cursor's session files, which have one message per line.
//!
//! They record no times and no results of tool calls. So a step gets the time at which the file had last changed when
//! Baton read the step, an edit counts as made, and the outcome of a check is unknown.

use baton_api::trace::Ending;
use serde::{Deserialize, Serialize};

use crate::session::builder::{Builder, Call, Status, TODO_BYTES, is_open};
use crate::session::json::Object;
use crate::session::log::{self, Format};
use crate::session::{Key, Reader, SessionFile, push_bounded, text};

pub const READER: Reader = Reader { find: super::files::find, read: log::read::<Messages> };

/// What Cursor writes in place of the model's reasoning.
const REDACTED: &str = "[REDACTED]";
const MOST_TODOS: usize = 30;

#[derive(Default, Serialize, Deserialize)]
struct Messages {
    /// The open to-dos by their ids, since the agent may send only those that have changed.
    todos: Vec<(Key, String)>,
    /// Whether the last record marks the end of a turn. Cursor writes the next prompt over that record.
    has_ended: bool,
}

impl Format for Messages {
    fn begin(file: &SessionFile, builder: &mut Builder) {
        builder.at(Some(file.stamp.modified));
        if let Some(folder) = super::files::folder_of(&file.path) {
            builder.works_in(&folder.to_string_lossy());
        }
    }

    fn record(&mut self, record: &Object, _: &str, builder: &mut Builder) {
        self.has_ended = record.text("type") == "turn_ended";
        if self.has_ended {
            return builder.turn_is(ending(record));
        }
        let message = record.object("message");
        match &*record.text("role") {
            "user" => {
                let prompt = prompt(&message.texts("content"));
                if !prompt.is_empty() {
                    builder.a_moment_later();
                    builder.request(&prompt, &[]);
                }
            }
            "assistant" => self.assistant(&message, builder),
            _ => {}
        }
    }

    fn rewrites_last_record(&self) -> bool {
        self.has_ended
    }
}

impl Messages {
    fn assistant(&mut self, message: &Object, builder: &mut Builder) {
        let mut blocks = message.list("content");
        builder.a_moment_later();
        for block in blocks.iter().filter(|block| block.text("type") == "text") {
            builder.message(block.text("text").trim().trim_end_matches(REDACTED));
        }
        blocks.retain(|block| block.text("type") == "tool_use");
        for call in &blocks {
            builder.a_moment_later();
            self.call(call, builder);
        }
        // Older versions do not mark the end of a turn, which comes with the first message that calls no tool.
        builder.turn_is(if blocks.is_empty() { Ending::Finished } else { Ending::Unknown });
    }

    fn call(&mut self, block: &Object, builder: &mut Builder) {
        let input = block.object("input");
        match &*block.text("name") {
            "Shell" => {
                let (script, folder) = (&input.text("command"), &input.text("working_directory"));
                // Pass a placeholder, since empty output could be taken as a sign of success.
                builder.completed(
                    "",
                    Call::Shell { script, folder },
                    Status::Unknown,
                    "(not read)",
                );
            }
            "Write" | "StrReplace" | "Edit" | "MultiEdit" | "Delete" | "EditNotebook" => {
                let paths = &["path", "file_path", "target_notebook"].map(|key| input.text(key));
                builder.completed("", Call::Edit { paths, folder: "" }, Status::Exited(0), "");
            }
            "ApplyPatch" => {
                let patch = &(block.text("input") + &input.text("patch"));
                builder.completed("", Call::Patch { patch, folder: "" }, Status::Exited(0), "");
            }
            "TodoWrite" => {
                self.update_todos(&input);
                builder.plan(self.todos.iter().map(|(_, todo)| todo));
            }
            _ => {}
        }
    }

    fn update_todos(&mut self, input: &Object) {
        if !input.is_true("merge") {
            self.todos.clear();
        }
        for todo in input.list("todos") {
            let content = text::safe(&todo.text("content"), TODO_BYTES);
            let id = Key::of(if todo.has("id") { todo.raw("id") } else { &content });
            match self.todos.iter().position(|(known, _)| *known == id) {
                Some(index) if !is_open(&todo.text("status")) => drop(self.todos.remove(index)),
                _ if content.is_empty() || !is_open(&todo.text("status")) => {}
                Some(index) => self.todos[index].1 = content,
                None => push_bounded(&mut self.todos, (id, content), MOST_TODOS),
            }
        }
    }
}

/// What the person typed. Cursor puts that last, in `<user_query>`, after the files and rules that it attaches.
fn prompt(parts: &[String]) -> String {
    let whole = parts.join("\n");
    match whole.rsplit_once("<user_query>") {
        // Cursor itself writes the query that follows its notice of a finished background task.
        Some((before, _)) if before.trim_end().ends_with("</system_notification>") => String::new(),
        Some((_, rest)) => {
            text::without_injected(rest.split("</user_query>").next().unwrap_or(rest))
        }
        None if whole.trim_start().starts_with('<') => String::new(),
        None => text::typed(parts),
    }
}

fn ending(record: &Object) -> Ending {
    let error = record.text("error");
    match &*record.text("status") {
        "success" | "completed" => Ending::Finished,
        "aborted" => Ending::Interrupted,
        _ if error.to_lowercase().contains("aborted") => Ending::Interrupted,
        _ => text::ending_of_error(&error),
    }
}
