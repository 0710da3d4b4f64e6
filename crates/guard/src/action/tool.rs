//! Calls to the tools that coding agents have.

use heck::ToSnakeCase;
use serde_json::Value;

use super::shell::Input;
use super::shell_call::{self, working_directories};
use super::{Effect, Reader, names, paths};
use crate::language::{Concepts, VOCABULARY};

const PATH: [&str; 11] = [
    "file_path",
    "files",
    "path",
    "paths",
    "target_file",
    "absolute_path",
    "notebook_path",
    "file",
    "filename",
    "target_directory",
    "dir_path",
];
const CONTENT: [&str; 9] = [
    "content",
    "contents",
    "new_string",
    "new_str",
    "new_text",
    "file_text",
    "code_edit",
    "new_source",
    "edits",
];
const PATCH: [&str; 4] = ["patch", "input", "patch_text", "command"];
const PROSE: [&str; 8] =
    ["description", "body", "title", "message", "text", "prompt", "explanation", "comment"];

/// The strings under any of `keys`, however the tool cases them, and one list deep.
pub(super) fn strings<'v>(parameters: &'v Value, keys: &[&str]) -> Vec<&'v str> {
    let fields = parameters
        .as_object()
        .into_iter()
        .flatten()
        .filter(|(key, _)| keys.contains(&&*key.to_snake_case()));
    let items = fields
        .flat_map(|(_, value)| value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice));
    items
        .filter_map(|item| {
            item.as_str().or_else(|| {
                ["new_string", "newString", "newText"].iter().find_map(|key| item[key].as_str())
            })
        })
        .collect()
}

impl Reader<'_> {
    pub(super) fn tool(&mut self, name: &str, parameters: &Value) {
        let tool = name
            .rsplit("__")
            .next()
            .and_then(|name| name.rsplit('.').next())
            .unwrap_or(name)
            .to_snake_case();
        let patches = || strings(parameters, &PATCH).into_iter().chain(parameters.as_str());
        // Copilot CLI tells a hook that its patch tool is called `Edit`.
        let is_patch = matches!(&*tool, "apply_patch" | "patch")
            || tool == "edit"
                && strings(parameters, &PATH).is_empty()
                && patches().next().is_some();
        if is_patch {
            return patches().for_each(|patch| self.patch(patch));
        }
        let on_files = match &*tool {
            // These type into a program that is already running, which is most often a shell.
            "write_stdin" | "write_bash" | "write_powershell" => {
                let typed = strings(parameters, &["chars", "input"]).concat();
                let script = typed.replace("{enter}", "\n").replace('\r', "\n");
                return self.shell_tool(tool.trim_start_matches("write_"), &[&script], parameters);
            }
            "create_and_run_task" => return self.editor_task(parameters),
            "multi_replace_string_in_file" => {
                let edits = parameters["replacements"].as_array().into_iter().flatten();
                return edits.for_each(|edit| self.nested(|this| this.tool("edit", edit)));
            }
            "replace_string_in_file"
            | "insert_edit_into_file"
            | "edit_files"
            | "edit_notebook_file" => "write edit",
            "edit" | "str_replace_editor" | "str_replace_based_edit_tool" => {
                match parameters["command"].as_str() {
                    Some("view") => "read",
                    Some("create") => "create edit",
                    _ => "write edit",
                }
            }
            "multi_edit" | "multiedit" | "notebook_edit" | "edit_file" | "replace"
            | "search_replace" | "str_replace" | "replace_in_file" => "write edit",
            "write" | "write_file" | "write_to_file" | "create_file" => "create edit",
            "delete" | "delete_file" | "remove_file" => "delete",
            "read" | "read_file" | "read_many_files" | "view" | "notebook_read"
            | "read_text_file" => "read print",
            "grep"
            | "rg"
            | "glob"
            | "ls"
            | "list"
            | "list_dir"
            | "list_directory"
            | "grep_search"
            | "search_file_content"
            | "codebase_search"
            | "file_search" => "read",
            _ => {
                return match &shell_call::words(&tool, parameters)[..] {
                    [] => self.named_tool(name, &tool, parameters),
                    words => self.shell_tool(&tool, words, parameters),
                };
            }
        };
        let mut files = strings(parameters, &PATH);
        if tool == "read_many_files" {
            files.extend(strings(parameters, &["include"]));
        }
        self.action.text = format!("{name} {}", files.join(" "));
        let effect = Effect::of(on_files).writing(&strings(parameters, &CONTENT).join("\n"));
        if files.is_empty() {
            self.action.has_unknown_part |= on_files != "read";
            self.emit(effect.clone());
        }
        files.into_iter().for_each(|path| self.emit_on_path(effect.clone(), path));
    }

    fn shell_tool(&mut self, tool: &str, words: &[&str], parameters: &Value) {
        if let Some(directory) = working_directories(parameters).first() {
            self.scope.directory = paths::resolve(&self.scope.directory, directory);
        }
        let argv: Vec<_> = words.iter().copied().map(str::to_owned).collect();
        self.action.text = argv.join(" ");
        match &argv[..] {
            [script] if self.runs_powershell(tool, parameters, script) => self.powershell(script),
            [script] => self.script(script),
            _ => drop(self.command(&argv, &Input::default())),
        }
    }

    /// Records the effects of a task that VS Code writes down and runs: a line for a shell, then arguments to add to it.
    fn editor_task(&mut self, parameters: &Value) {
        let task = &parameters["task"];
        let folders = [&parameters["workspaceFolder"], &task["options"]["cwd"]];
        for folder in folders.into_iter().filter_map(Value::as_str) {
            let folder = folder.replace("${workspaceFolder}", ".");
            self.scope.directory = paths::resolve(&self.scope.directory, &folder);
        }
        let mut script = strings(task, &["command"]).join(" ");
        for argument in strings(task, &["args"]) {
            // VS Code quotes only an argument with a space in it, so `&&` keeps its meaning.
            let quoted = shlex::try_quote(argument).ok().filter(|_| argument.contains(' '));
            script.extend([" ", quoted.as_deref().unwrap_or(argument)]);
        }
        self.shell_tool("task", &[&script], task);
    }

    /// Records the effects of a patch in Codex's format, or a unified diff.
    pub(super) fn patch(&mut self, patch: &str) {
        const HEADERS: [(&str, &str); 5] = [
            ("*** Add File: ", "create"),
            ("*** Update File: ", "write edit"),
            ("*** Delete File: ", "delete"),
            ("*** Move to: ", "create move"),
            ("+++ b/", "write edit"),
        ];
        let mut files: Vec<(&str, &str, String)> = Vec::new();
        let mut previous = "";
        for line in patch.lines() {
            let old_path = std::mem::replace(&mut previous, line).strip_prefix("--- a/");
            if let Some(path) = old_path.filter(|_| line.starts_with("+++ /dev/null")) {
                files.push((path.trim(), "delete", String::new()));
            } else if let Some((path, does)) =
                HEADERS.iter().find_map(|(header, does)| Some((line.strip_prefix(header)?, does)))
            {
                files.push((path.trim(), does, String::new()));
            } else if let (Some(added), Some((_, _, content))) =
                (line.strip_prefix('+'), files.last_mut())
            {
                content.extend([added, "\n"]);
            }
        }
        for (path, does, content) in files {
            self.emit_on_path(Effect::of(does).writing(&content), path);
        }
    }

    /// Records the effects of any other tool, going by its name and its short parameters.
    fn named_tool(&mut self, name: &str, tool: &str, parameters: &Value) {
        let fields =
            parameters.as_object().into_iter().flatten().filter(|(key, _)| {
                !PROSE.contains(&key.as_str()) && !CONTENT.contains(&key.as_str())
            });
        let values: Vec<_> = fields
            .filter_map(|(_, value)| value.as_str())
            .filter(|value| value.len() < 300 && !value.contains(' '))
            .collect();
        self.action.text = format!("{name} {}", values.join(" "));
        let mut effect =
            values.iter().fold(Effect::default().named(name), |effect, value| effect.named(value));
        if let Some(sql) = strings(parameters, &["sql", "query", "statement"])
            .into_iter()
            .find(|text| super::query::is_sql(&format!("{text};")))
        {
            self.action.text = format!("{} {sql}", self.action.text.trim_end());
            return self.sql(&effect, sql);
        }
        let server = names::meaning(&[&name.to_snake_case()]) - VOCABULARY.verbs;
        effect.concepts |= if tool.contains("web") || tool == "fetch" {
            Concepts::of("download internet")
        } else {
            server | names::meaning(&[tool])
        };
        if parameters["force"] == true {
            effect.concepts |= Concepts::of("force");
        }
        self.action.has_unknown_part |= !effect.concepts.intersects(VOCABULARY.verbs);
        let effect = effect.on_branch(strings(parameters, &["branch"]).first().copied());
        match strings(parameters, &PATH)[..] {
            [] => self.emit(effect),
            ref files => files.iter().for_each(|path| self.emit_on_path(effect.clone(), path)),
        }
    }
}
