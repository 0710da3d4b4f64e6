//! An action that an agent proposes. Rules are checked against what it would do, while an approval
//! covers its exact text.

use std::borrow::Cow;
use std::path::Path;

use baton_api::Error;
use baton_api::constraint::ProposedAction;
use baton_guard::{Context, Knowledge, working_directories};
use itertools::Itertools;
use serde_json::Value;

use crate::kernel::{Result, ids};

/// The tools whose `command` parameter describes the whole action. Other tools may have a `command`
/// too, but an editor's command, for example, means nothing without its path.
const SHELL_TOOLS: [&str; 8] = [
    "bash",
    "shell",
    "shell_command",
    "local_shell",
    "exec_command",
    "run_shell_command",
    "run_terminal_cmd",
    "run_in_terminal",
];

#[derive(Clone)]
pub struct Action {
    tool: Option<(String, Value)>,
    description: Option<String>,
    working_directory: Option<String>,
}

impl Action {
    pub fn new(proposed: ProposedAction) -> Result<Self> {
        let ProposedAction { action_description, tool_name, tool_parameters, working_directory } =
            proposed;
        let given = |text: Option<String>| text.filter(|text| !text.trim().is_empty());
        let (description, parameters) =
            (given(action_description), tool_parameters.unwrap_or_default());
        let tool = match given(tool_name) {
            Some(name) => {
                ids::check_name("tool_name", &name)?;
                Some((name, Value::Object(parameters)))
            }
            None if description.is_some() && parameters.is_empty() => None,
            None => {
                let next_step = "Give `action_description`, or `tool_name` with `tool_parameters`.";
                let cause = if parameters.is_empty() {
                    "No action is given."
                } else {
                    "`tool_parameters` needs `tool_name`."
                };
                return Err(Error::invalid(cause, next_step).into());
            }
        };
        Ok(Self { tool, description, working_directory })
    }

    /// The text that identifies the action in an approval: a shell command as typed, another tool's
    /// name and parameters, or the description if no tool is given.
    pub fn exact(&self) -> String {
        let Some((name, parameters)) = &self.tool else {
            return self.description.as_deref().unwrap_or_default().trim().to_owned();
        };
        if let Some(command) = self.shell_command() {
            return command.trim().to_owned();
        }
        let mut parameters = parameters.clone();
        parameters.sort_all_objects();
        format!("{name} {parameters}")
    }

    /// The folders that determine where the action would run: the client's working directory, then
    /// the shell tool's own, which may be relative to the first.
    pub fn folders(&self) -> impl Iterator<Item = &str> {
        let shell = self.tool.iter().filter(|_| self.shell_command().is_some());
        let own = shell.flat_map(|(_, parameters)| working_directories(parameters));
        self.working_directory.as_deref().into_iter().chain(own.filter(|it| !it.is_empty()).take(1))
    }

    /// A phrase that tells the agent which arguments describe this action to `approval_request`.
    pub fn approval_arguments(&self) -> String {
        match (&self.tool, self.shell_command()) {
            (_, Some(_)) => "this exact command as `payload.command`".to_owned(),
            (Some((name, _)), None) => {
                format!("`tool_name` {name:?} and the same `tool_parameters`")
            }
            (None, None) => "these exact words as `action_summary`".to_owned(),
        }
    }

    fn shell_command(&self) -> Option<&str> {
        let (name, parameters) = self.tool.as_ref()?;
        if !SHELL_TOOLS.contains(&name.to_ascii_lowercase().as_str()) {
            return None;
        }
        // The parameters name different working directories, and we cannot know which the client
        // would use. So treat this as a general tool call, identified by all its parameters.
        if !working_directories(parameters).iter().filter(|it| !it.is_empty()).all_equal() {
            return None;
        }
        // Require exactly one parameter that could hold a command. With two, approving one of them
        // would let the other run unseen.
        let mut runnable = ["command", "cmd", "script", "argv", "args"]
            .iter()
            .filter_map(|field| parameters.get(field));
        match runnable.next().filter(|_| runnable.next().is_none())? {
            Value::Array(words) => match words.as_slice() {
                [shell, flag, script]
                    if is_one_of(shell, &["bash", "sh", "zsh"])
                        && is_one_of(flag, &["-c", "-lc"]) =>
                {
                    script.as_str()
                }
                _ => None,
            },
            command => command.as_str(),
        }
    }

    /// Works out what the action would do. A tool call is analysed directly; the agent's
    /// description is analysed too only if there is no tool call or it was not understood.
    pub fn read(
        &self,
        root: Option<&Path>,
        branch: Option<&str>,
        knowledge: &Knowledge,
    ) -> Vec<baton_guard::Action> {
        let context = Context {
            working_directory: self.working_directory.clone(),
            project_root: root.map(|root| self.root_as_written(root)),
            branch: branch.map(str::to_owned),
        };
        let called = self.tool.as_ref().map(|(name, parameters)| {
            baton_guard::Action::from_tool(name, parameters, knowledge, &context)
        });
        let described = self
            .description
            .as_ref()
            .filter(|_| !called.as_ref().is_some_and(baton_guard::Action::understood))
            .map(|text| baton_guard::Action::from_description(text, knowledge, &context));
        called.into_iter().chain(described).collect()
    }

    /// This action with its working directory resolved against `folder`. An absolute working
    /// directory is left as it is.
    pub fn starting_in(&self, folder: Option<&Path>) -> Cow<'_, Self> {
        let own = self.working_directory.as_deref();
        let is_anchored = |own: &str| own.starts_with(['~', '$']) || Path::new(own).has_root();
        match folder.filter(|_| !own.is_some_and(is_anchored)) {
            None => Cow::Borrowed(self),
            Some(folder) => {
                let folder = own.map_or_else(|| folder.to_owned(), |own| folder.join(own));
                let working_directory = Some(folder.to_string_lossy().into_owned());
                Cow::Owned(Self { working_directory, ..self.clone() })
            }
        }
    }

    /// The project's root as the agent writes it. An agent that entered the project through a
    /// symbolic link uses that link in all its paths.
    fn root_as_written(&self, root: &Path) -> String {
        let mut above = self.working_directory.iter().flat_map(|it| Path::new(it).ancestors());
        let is_root = |folder: &&Path| {
            folder.is_absolute() && dunce::canonicalize(folder).is_ok_and(|real| real == root)
        };
        above.find(is_root).unwrap_or(root).to_string_lossy().into_owned()
    }
}

fn is_one_of(word: &Value, choices: &[&str]) -> bool {
    word.as_str().is_some_and(|word| choices.contains(&word))
}
