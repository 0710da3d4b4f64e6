//! Reads the tool calls in Copilot CLI's session file.

use serde::{Deserialize, Serialize};

use crate::session::builder::{Builder, Call, Status};
use crate::session::json::Object;
use crate::session::{Key, push_bounded, text};

const MOST_OPEN_CALLS: usize = 48;
const QUESTION_BYTES: usize = 1000;

/// The calls that await a result and need more than their success or failure from it.
#[derive(Default, Serialize, Deserialize)]
pub struct Tools {
    commands: Vec<Key>,
    /// The question that the person is being asked, with secrets masked.
    question: Option<(Key, String)>,
}

impl Tools {
    pub fn event(&mut self, kind: &str, data: &Object, builder: &mut Builder) {
        match kind {
            "tool.execution_start" => self.start(data, builder),
            "tool.execution_complete" => self.complete(data, builder),
            "system.notification" => {
                let notice = data.object("kind");
                if notice.text("type") == "shell_completed" {
                    let status = Status::of_exit(notice.get("exitCode"));
                    builder.result(&shell_id(&notice.text("shellId")), status, String::new);
                }
            }
            _ => {}
        }
    }

    fn start(&mut self, data: &Object, builder: &mut Builder) {
        let (id, arguments) = (data.text("toolCallId"), data.object("arguments"));
        match &*data.text("toolName") {
            "bash" | "powershell" => {
                push_bounded(&mut self.commands, Key::of(&id), MOST_OPEN_CALLS);
                builder.call(&id, Call::Shell { script: &arguments.text("command"), folder: "" });
            }
            // This call's result is that of the command which is still running in the shell.
            "read_bash" | "read_powershell" => {
                push_bounded(&mut self.commands, Key::of(&id), MOST_OPEN_CALLS);
                builder.continues_as(&shell_id(&arguments.text("shellId")), &id, "");
            }
            "edit" | "create" | "str_replace_editor" if arguments.text("command") != "view" => {
                builder.call(&id, Call::Edit { paths: &[arguments.text("path")], folder: "" });
            }
            // The patch is the whole input, unless the model can only give tools JSON.
            "apply_patch" => {
                let patch = data.text("arguments") + &arguments.text("input");
                builder.call(&id, Call::Patch { patch: &patch, folder: "" });
            }
            name => {
                if name == "ask_user" {
                    let question = text::safe(&arguments.text("question"), QUESTION_BYTES);
                    self.question = Some((Key::of(&id), question));
                }
                builder.call(&id, Call::Other);
            }
        }
    }

    fn complete(&mut self, data: &Object, builder: &mut Builder) {
        let id = data.text("toolCallId");
        let (key, content) = (Key::of(&id), || data.object("result").text("content"));
        let is_command = self.commands.extract_if(.., |open| *open == key).count() > 0;
        let question = self.question.take_if(|(asked, _)| *asked == key);
        if !data.is_true("success") {
            let is_refused = matches!(&*data.object("error").text("code"), "denied" | "rejected");
            builder.result(
                &id,
                if is_refused { Status::NotRun } else { Status::Unknown },
                String::new,
            );
        } else if is_command {
            command_result(&id, data.object("shellExecution").get("exitCode"), &content(), builder);
        } else {
            builder.result(&id, Status::Exited(0), String::new);
            if let Some((_, question)) = question
                && let Some(("User selected" | "User responded", answer)) =
                    content().split_once(": ")
            {
                builder.answer(Some(&question), answer);
            }
        }
    }
}

/// Reports a command's result. Copilot CLI ends the output with a note, such as `<shellId: 2 completed with exit code 1>`
/// or `<command started in background with shellId: 2>`.
fn command_result(id: &str, exit: Option<i64>, content: &str, builder: &mut Builder) {
    let parts = content.trim_end().strip_suffix('>').and_then(|rest| rest.rsplit_once('<'));
    let (output, note) = parts.unwrap_or((content, ""));
    let exit = exit.or_else(|| text::number_after(note, "exit code "));
    let shell = note.split_once("shellId: ").and_then(|(_, rest)| rest.split(' ').next());
    match shell.filter(|_| exit.is_none()) {
        Some(shell) => builder.continues_as(id, &shell_id(shell), output),
        None => builder.result(id, Status::of_exit(exit), || output.to_owned()),
    }
}

fn shell_id(shell: &str) -> String {
    format!("shell {shell}")
}
