//! Reads the tool calls and their results in Claude Code's session files.

use serde::{Deserialize, Serialize};

use crate::session::builder::{Builder, Call, Status, TODO_BYTES, is_open};
use crate::session::json::Object;
use crate::session::text::{self, element, number_after};
use crate::session::{Key, push_bounded};

const MOST_TASKS: usize = 30;

/// Tracks the agent's open to-dos across tool calls, since Claude Code creates and updates them one at a time.
#[derive(Default, Serialize, Deserialize)]
pub struct Tools {
    tasks: Vec<Task>,
    /// The number that Claude Code gave to the most recently created to-do.
    numbered: i64,
}

#[derive(Serialize, Deserialize)]
struct Task {
    number: i64,
    created_by: Key,
    subject: String,
}

impl Tools {
    pub fn call(&mut self, block: &Object, folder: &str, builder: &mut Builder) {
        let (id, name, input) = (block.text("id"), block.text("name"), block.object("input"));
        match &*name {
            "Bash" | "PowerShell" => {
                return builder.call(&id, Call::Shell { script: &input.text("command"), folder });
            }
            "Edit" | "MultiEdit" | "Write" | "NotebookEdit" => {
                let paths = &[input.text("file_path"), input.text("notebook_path")];
                return builder.call(&id, Call::Edit { paths, folder });
            }
            "TodoWrite" => builder.plan_from(&input.list("todos"), "content"),
            "TaskCreate" | "TaskUpdate" => {
                if name == "TaskCreate" {
                    self.create(&id, &input)
                } else {
                    self.update(&input)
                }
                builder.plan(self.tasks.iter().map(|task| &task.subject));
            }
            _ => {}
        }
        builder.call(&id, Call::Other);
    }

    pub fn result(&mut self, block: &Object, record: &Object, builder: &mut Builder) {
        let (id, details) = (block.text("tool_use_id"), record.object("toolUseResult"));
        let output = || block.texts("content").join("\n");
        if block.is_true("is_error") {
            return failure(&id, &output(), builder);
        }
        if let Some(task) = self.tasks.iter_mut().find(|task| task.created_by == Key::of(&id)) {
            task.number = number_after(&output(), "Task #").unwrap_or(task.number);
            self.numbered = task.number;
        }
        let answers = details.object("answers");
        for question in details.list("questions").iter().map(|it| it.text("question")) {
            builder.answer(Some(&question), &answers.text(&question));
        }
        let background = details.object("task");
        if let Some(code) = background.get("exitCode") {
            let id = task_id(&background.text("task_id"));
            builder.result(&id, Status::of_exit(Some(code)), || background.text("output"));
        }
        if let Some(task) = background_task(block, &details) {
            builder.continues_as(&id, &task_id(&task), "");
        } else if details.is_true("interrupted") {
            builder.result(&id, Status::Stopped, output);
        } else if details.has("returnCodeInterpretation") {
            // The command exited with 1, but Claude Code did not treat that as a failure (as with `grep` finding
            // nothing), so the outcome is unknown.
            builder.result(&id, Status::Unknown, output);
        } else {
            let is_placeholder = |text: &String| text.ends_with("completed with no output)");
            let output = || Some(output()).filter(|text| !is_placeholder(text)).unwrap_or_default();
            builder.result(&id, Status::Exited(0), output);
        }
    }

    /// Reads Claude Code's notice that a background command has finished.
    pub fn notification(notice: &str, builder: &mut Builder) {
        let (Some(task), Some(state)) = (element(notice, "task-id"), element(notice, "status"))
        else {
            return;
        };
        let summary = element(notice, "summary").unwrap_or_default();
        let code = summary.rfind("exit code ").and_then(|at| number_after(&summary[at..], "code "));
        let status = if state == "killed" { Status::Stopped } else { Status::of_exit(code) };
        // The command's output is in a separate file. Pass a placeholder, since empty output could be taken as a sign
        // of success.
        builder.result(&task_id(task), status, || "(not read)".to_owned());
    }

    /// Adds a to-do under the next number, as Claude Code does. The tool call's result later confirms the number.
    fn create(&mut self, call: &str, input: &Object) {
        self.numbered = self.numbered.saturating_add(1);
        let subject = text::safe(&input.text("subject"), TODO_BYTES);
        let task = Task { number: self.numbered, created_by: Key::of(call), subject };
        push_bounded(&mut self.tasks, task, MOST_TASKS);
    }

    fn update(&mut self, input: &Object) {
        let number = input.raw("taskId").trim_matches('"').parse().ok();
        let Some(index) = self.tasks.iter().position(|task| Some(task.number) == number) else {
            return;
        };
        if !is_open(&input.text("status")) {
            self.tasks.remove(index);
        } else if input.has("subject") {
            self.tasks[index].subject = text::safe(&input.text("subject"), TODO_BYTES);
        }
    }
}

/// The id of the background task, if the command was left running in the background. In a subagent's results the id
/// appears only in the text.
fn background_task(result: &Object, details: &Object) -> Option<String> {
    details.get("backgroundTaskId").or_else(|| {
        let notice = result.raw("content").strip_prefix("\"Command ")?;
        let (before, task) = notice.split_once("ID: ")?;
        let task = task.split(|c: char| !c.is_ascii_alphanumeric()).next()?;
        before.contains("background").then(|| task.to_owned())
    })
}

fn failure(id: &str, error: &str, builder: &mut Builder) {
    let status = if error.starts_with("Exit code ") {
        Status::of_exit(number_after(error, "Exit code "))
    } else if error.starts_with("Command timed out") || error.starts_with("[Request interrupted") {
        Status::Stopped
    } else {
        Status::NotRun
    };
    builder.result(id, status, || error.to_owned());
    if error.starts_with("The user doesn't want to proceed")
        && let Some((_, reason)) = error.split_once("the user said:")
    {
        let reason = reason.split("\n\nNote: The user's next message").next().unwrap_or(reason);
        builder.answer(None, &text::typed(&[reason.to_owned()]));
    }
}

fn task_id(task: &str) -> String {
    format!("task {task}")
}
