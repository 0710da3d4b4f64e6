//! An action that an agent proposes. Rules are checked against what it would do, while an approval
//! covers its exact text.

use std::borrow::Cow;
use std::path::Path;
use std::sync::Arc;

use baton_api::Error;
use baton_api::constraint::ProposedAction;
use baton_clients::Adapter;
use baton_guard::{Context, Knowledge, shell_script, working_directories};
use serde_json::Value;

use super::disk::Disk;
use crate::kernel::agent::Mount;
use crate::kernel::{Result, ids};

#[derive(Clone)]
pub struct Action {
    tool: Option<(String, Value)>,
    description: Option<String>,
    working_directory: Option<String>,
    /// Set if the action would run in a container, whose paths it then uses.
    mount: Option<Mount>,
    /// Whether the agent could go on to type into a program that this starts, with no hook being told.
    is_typing_unchecked: bool,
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
        Ok(Self { tool, description, working_directory, mount: None, is_typing_unchecked: false })
    }

    /// This action as it would run in the caller's container, if the caller is in one.
    pub fn through(&self, mount: Option<&Mount>) -> Cow<'_, Self> {
        mount.map_or(Cow::Borrowed(self), |mount| {
            Cow::Owned(Self { mount: Some(mount.clone()), ..self.clone() })
        })
    }

    /// This action as proposed by the named agent, whose client may let it type unchecked.
    pub fn by(self, agent: &str) -> Self {
        let is_typing_unchecked = Adapter::named(agent).is_ok_and(|client| client.types_unchecked);
        Self { is_typing_unchecked, ..self }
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
        shell_script(name, parameters)
    }

    /// Works out what the action would do. A tool call is analysed directly; the agent's
    /// description is analysed too only if there is no tool call or it was not understood.
    pub fn read(
        &self,
        root: Option<&Path>,
        branch: Option<&str>,
        home: &Path,
        knowledge: &Knowledge,
    ) -> Vec<baton_guard::Action> {
        let project_root = root.map(|root| self.root_as_written(root));
        let disk = |root: &String| Disk::new(root.as_ref(), home).through(self.mount.clone());
        let context = Context {
            working_directory: self.working_directory.clone(),
            files: project_root.as_ref().map(|root| Arc::new(disk(root)) as _),
            project_root,
            branch: branch.map(str::to_owned),
            home: Some(home.to_string_lossy().into_owned()),
        };
        let called = self.tool.as_ref().map(|(name, parameters)| {
            let called = baton_guard::Action::from_tool(name, parameters, knowledge, &context);
            if self.is_typing_unchecked { called.with_typing_unchecked() } else { called }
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
                let mut folder =
                    self.mount.as_ref().map_or_else(|| folder.into(), |it| it.in_container(folder));
                folder.extend(own);
                let working_directory = Some(folder.to_string_lossy().into_owned());
                Cow::Owned(Self { working_directory, ..self.clone() })
            }
        }
    }

    /// The project's root as the agent writes it. An agent that entered the project through a
    /// symbolic link uses that link in all its paths.
    fn root_as_written(&self, root: &Path) -> String {
        if let Some(mount) = &self.mount {
            return mount.in_container(root).to_string_lossy().into_owned();
        }
        let mut above = self.working_directory.iter().flat_map(|it| Path::new(it).ancestors());
        let is_root = |folder: &&Path| {
            folder.is_absolute() && dunce::canonicalize(folder).is_ok_and(|real| real == root)
        };
        above.find(is_root).unwrap_or(root).to_string_lossy().into_owned()
    }
}
