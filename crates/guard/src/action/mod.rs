//! Works out the effects of an action: a shell command, a tool call, or a description in English.

mod call;
mod cmdlets;
mod command;
mod discard;
mod effect;
mod files;
mod git;
mod interactive;
mod interpreter;
pub(crate) mod invocation;
mod names;
mod paths;
mod places;
mod powershell;
mod prose;
mod query;
mod recipes;
pub(crate) mod shell;
mod shell_call;
mod special;
mod tasks;
mod tool;
mod wrapper;

use std::sync::Arc;

use itertools::Itertools;
use serde_json::Value;

pub use effect::Effect;
pub use files::Files;
pub(crate) use powershell::is_powershell;
pub use shell_call::{shell_script, working_directories};

use self::invocation::Invocation;
use crate::Knowledge;
use crate::language::{Concepts, VOCABULARY};

// Reading stops at these limits, and `Action::exceeds_limits` then reports it.
const MAX_BYTES: usize = 2 << 20;
const MAX_EFFECTS: usize = 10_000;
pub(crate) const MAX_DEPTH: usize = 64;
/// The most files, such as `package.json` and Makefiles, that are looked for while checking one action.
const MAX_TASK_FILES: usize = 100;

/// Where an action would run. A field that is None is treated as unknown.
#[derive(Clone, Debug, Default)]
pub struct Context {
    pub working_directory: Option<String>,
    pub project_root: Option<String>,
    pub branch: Option<String>,
    /// The folder that `~` stands for.
    pub home: Option<String>,
    /// Access to the project's files. Without it, links are not followed and the project's scripts and Makefile targets
    /// are known only by their names.
    pub files: Option<Arc<dyn Files>>,
}

/// One simple command, with quotes removed and known variables filled in. A wrapper such as `sudo`
/// and the command that it runs are listed separately.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Command {
    /// The program's name, without its directory.
    pub program: String,
    pub arguments: Vec<String>,
}

#[derive(Clone, Debug, Default)]
pub struct Action {
    text: String,
    effects: Vec<Effect>,
    commands: Vec<Command>,
    /// The folder in which each of the commands runs.
    directories: Vec<Arc<str>>,
    /// The project root, to which the effects' paths are relative.
    root: String,
    /// Each command as one line of text, for rules that are regular expressions.
    lines: Vec<String>,
    /// Whether some part of the action was not recognised.
    has_unknown_part: bool,
    exceeds_limits: bool,
    /// Whether the action starts a program that waits for commands to be typed.
    is_interactive: bool,
    hides_typed_commands: bool,
}

impl Action {
    pub fn from_shell(script: &str, knowledge: &Knowledge, context: &Context) -> Self {
        Reader::read(script, knowledge, context, |reader| reader.script(script))
    }

    pub fn from_powershell(script: &str, knowledge: &Knowledge, context: &Context) -> Self {
        Reader::read(script, knowledge, context, |reader| reader.powershell(script))
    }

    /// Reads the action from a command, which may be for a POSIX shell or for PowerShell.
    pub(crate) fn from_command(script: &str, knowledge: &Knowledge, context: &Context) -> Self {
        let read = if is_powershell(script) { Self::from_powershell } else { Self::from_shell };
        read(script, knowledge, context)
    }

    /// Reads the action from English, such as "drop the live table".
    pub fn from_prose(text: &str, knowledge: &Knowledge, context: &Context) -> Self {
        Reader::read(text, knowledge, context, |reader| reader.prose(text))
    }

    /// Reads the action from text that may be a shell command, SQL or English.
    pub fn from_description(text: &str, knowledge: &Knowledge, context: &Context) -> Self {
        Reader::read(text, knowledge, context, |reader| reader.description(text))
    }

    /// Reads the action from a call to one of an agent's tools.
    pub fn from_tool(
        name: &str,
        parameters: &Value,
        knowledge: &Knowledge,
        context: &Context,
    ) -> Self {
        Reader::read(name, knowledge, context, |reader| reader.tool(name, parameters))
    }

    /// The effects, in the order in which they would happen.
    pub fn effects(&self) -> &[Effect] {
        &self.effects
    }

    pub fn commands(&self) -> &[Command] {
        &self.commands
    }

    /// Whether every part of the action was recognised. The effects that were found hold either way.
    pub fn understood(&self) -> bool {
        !self.has_unknown_part && !self.exceeds_limits && !self.effects.is_empty()
    }

    /// Whether a part of the action was left unread because it was too long or too deeply nested. That part could break
    /// any rule.
    pub fn exceeds_limits(&self) -> bool {
        self.exceeds_limits
    }

    /// The local paths that would be created, changed or removed: relative to the project root when
    /// within it. They may hold globs, and a directory stands for everything under it. What the project's
    /// own tasks write is left out.
    pub fn written_paths(&self) -> Vec<&str> {
        let writes = |effect: &&Effect| {
            effect.concepts.has("change") && !effect.concepts.has("remote") && effect.task.is_none()
        };
        self.effects.iter().filter(writes).filter_map(Effect::path).unique().collect()
    }

    /// The command or description as given; for a tool, its name and main parameters.
    pub fn text(&self) -> &str {
        &self.text
    }

    pub(crate) fn lines(&self) -> impl Iterator<Item = &String> {
        [&self.text].into_iter().chain(self.lines.iter().filter(|line| **line != self.text))
    }
}

/// The state that a command inherits from earlier and enclosing commands. A subshell works on a copy.
#[derive(Clone, Default)]
struct Scope {
    directory: String,
    /// Where `cd -` leads.
    previous_directory: Option<Arc<str>>,
    /// Where `popd` leads, last first.
    pushed_directories: Vec<Arc<str>>,
    branch: Option<String>,
    /// Concepts that hold for every command in the scope, such as "as root" or "in production". They come
    /// from wrappers, assignments and `kubectl config use-context`.
    inherited: Concepts,
    /// Words from the enclosing wrappers, such as the host name after `ssh`.
    words: Vec<String>,
    /// The last few `NAME=value` assignments.
    assignments: Vec<Arc<str>>,
    /// The enclosing wrappers, outermost first.
    launchers: Vec<Arc<Invocation>>,
    /// The command that runs the task being read, such as `make clean`.
    task: Option<Arc<Invocation>>,
}

/// Builds an [`Action`]. Each file of this folder adds the methods for one kind of input.
struct Reader<'a> {
    knowledge: &'a Knowledge,
    files: Option<&'a dyn Files>,
    root: Option<String>,
    home: Option<String>,
    scope: Scope,
    variables: std::collections::HashMap<String, String>,
    /// The indexes of the effects that download something.
    downloads: Vec<usize>,
    depth: usize,
    /// Bytes that may still be parsed or expanded, which bounds the cost of nesting.
    bytes_left: usize,
    task_bytes_left: usize,
    task_files_left: usize,
    action: Action,
}

impl<'a> Reader<'a> {
    fn read(
        text: &str,
        knowledge: &'a Knowledge,
        context: &'a Context,
        how: impl FnOnce(&mut Self),
    ) -> Action {
        // The working directory stands in for an unknown project, but the home folder is never one.
        let root = context
            .project_root
            .as_ref()
            .or(context.working_directory.as_ref().filter(|it| Some(*it) != context.home.as_ref()))
            .map(|root| paths::resolve("", root));
        let directory =
            context.working_directory.as_ref().map(|it| paths::resolve("", it)).or(root.clone());
        let mut reader = Self {
            knowledge,
            files: context.files.as_deref(),
            root,
            home: context.home.as_ref().map(|home| paths::resolve("", home)),
            scope: Scope {
                directory: directory.unwrap_or_default(),
                branch: context.branch.clone(),
                ..Scope::default()
            },
            variables: Default::default(),
            downloads: Vec::new(),
            depth: 0,
            bytes_left: 4 * MAX_BYTES,
            task_bytes_left: tasks::MAX_TASK_BYTES,
            task_files_left: MAX_TASK_FILES,
            action: Action { text: text.to_owned(), ..Action::default() },
        };
        how(&mut reader);
        let line =
            |command: &Command| [&command.program].into_iter().chain(&command.arguments).join(" ");
        reader.action.lines = reader.action.commands.iter().map(line).collect();
        reader.action.root = reader.root.unwrap_or_default();
        reader.action
    }

    /// Deducts the length of `text` from the bytes left to read. Returns false if too few are left.
    fn charge_bytes(&mut self, text: &str) -> bool {
        let affordable = text.len() <= MAX_BYTES.min(self.bytes_left) && self.has_room();
        self.action.exceeds_limits |= !affordable;
        self.bytes_left -= if affordable { text.len() } else { 0 };
        affordable
    }

    /// Whether another effect may be recorded. Every effect holds the directory, so a very long one also
    /// exceeds the limits.
    fn has_room(&mut self) -> bool {
        let has_room = self.action.effects.len() < MAX_EFFECTS
            && self.scope.directory.len() <= paths::MAX_PATH_BYTES;
        self.action.exceeds_limits |= !has_room;
        has_room
    }

    fn nested(&mut self, read: impl FnOnce(&mut Self)) {
        if self.depth == MAX_DEPTH || !self.has_room() {
            self.action.exceeds_limits = true;
            return;
        }
        self.depth += 1;
        read(self);
        self.depth -= 1;
    }

    fn scoped(&mut self, read: impl FnOnce(&mut Self)) {
        let outer = self.scope.clone();
        self.nested(read);
        self.scope = outer;
    }

    fn emit(&mut self, mut effect: Effect) {
        if !self.has_room() {
            return;
        }
        let stages = Concepts::of("production staging development");
        let inherited = if effect.concepts.intersects(stages) {
            self.scope.inherited - stages
        } else {
            self.scope.inherited
        };
        effect.concepts = VOCABULARY.closure(effect.concepts | inherited | Concepts::of("use"));
        if effect.concepts.has("test")
            && effect.invocation.as_ref().is_some_and(|it| it.runs_every_test())
        {
            effect.concepts |= Concepts::of("everything");
        }
        effect.words.extend(self.scope.words.iter().take(effect::MAX_WORDS).cloned());
        if effect.concepts.has("download") {
            self.downloads.push(self.action.effects.len());
        }
        effect.launchers.clone_from(&self.scope.launchers);
        effect.assignments.clone_from(&self.scope.assignments);
        effect.task.clone_from(&self.scope.task);
        effect.directory = self.shared_directory();
        self.action.effects.push(effect);
    }

    /// The paths that the commands before a pipe touched, which are what `xargs` is given.
    fn piped_paths(&self, input: &shell::Input) -> impl Iterator<Item = String> {
        let upstream = &self.action.effects[input.since.unwrap_or(self.action.effects.len())..];
        let full = |path| paths::resolve(self.root.as_deref().unwrap_or_default(), path);
        upstream.iter().filter_map(Effect::path).map(full)
    }

    /// All the concepts, such as "delete" or "production", in the effects from index `start` on.
    fn concepts_since(&self, start: usize) -> Concepts {
        self.action.effects[start..].iter().map(|effect| effect.concepts).collect()
    }
}
