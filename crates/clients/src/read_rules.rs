//! Finds out from a client's own settings which files the person has forbidden it to read, or to read without asking.

use std::cell::RefCell;
use std::collections::HashMap;
use std::path::{Path, PathBuf};

use ignore::gitignore::{Gitignore, GitignoreBuilder};
use serde_json::Value;

use crate::format::Syntax;
use crate::{ADAPTERS, Adapter, Machine};

/// The restrictions on reading files that apply to one agent.
pub struct ReadRules {
    machine: Machine,
    clients: Vec<&'static Adapter>,
    compiled: Compiled,
}

/// A cache of compiled patterns, since the start hook may check many files against the same rules.
type Compiled = RefCell<HashMap<String, Gitignore>>;

/// A file to check against a client's rules for reading.
pub(crate) struct Target<'a> {
    pub path: &'a Path,
    /// The folders from the project's root down to the file's own. The client may have been started in any of them, so
    /// each one's settings count.
    pub folders: Vec<&'a Path>,
    /// The root of the repository's main worktree, whose local settings also apply in the other worktrees.
    pub main_root: &'a Path,
    compiled: &'a Compiled,
}

impl ReadRules {
    /// The rules for the named agent. If the name is not that of a known client, it could be any client, so the rules
    /// of all clients apply.
    pub fn of(agent: &str, machine: Machine) -> Self {
        let clients =
            Adapter::named(agent).map_or_else(|_| ADAPTERS.to_vec(), |client| vec![client]);
        Self { machine, clients, compiled: Compiled::default() }
    }

    /// The settings file, if any, that forbids the agent to read `path`, a file below the project's `root`.
    pub fn denied_by(&self, path: &Path, root: &Path, main_root: &Path) -> Option<PathBuf> {
        let above = path.ancestors().skip(1).take_while(|folder| folder.starts_with(root));
        let mut target =
            Target { path, folders: above.collect(), main_root, compiled: &self.compiled };
        target.folders.reverse();
        self.clients.iter().find_map(|client| (client.denies_reading)(&self.machine, &target))
    }
}

impl Target<'_> {
    /// The path of an ignore file called `name` that matches this file, if there is one.
    pub fn ignored_by(&self, name: &str) -> Option<PathBuf> {
        self.folders.iter().find_map(|folder| {
            let file = Some(folder.join(name)).filter(|file| file.is_file())?;
            self.is_listed(folder, &Gitignore::new(&file).0).then_some(file)
        })
    }

    /// Whether a `.gitignore`-style pattern, relative to the folder `base`, matches this file, ignoring letter case.
    pub fn matches(&self, base: &Path, pattern: &str) -> bool {
        let mut compiled = self.compiled.borrow_mut();
        let entry = compiled.entry(pattern.to_owned());
        self.is_listed(
            base,
            entry.or_insert_with(|| compile(pattern).unwrap_or_else(|_| Gitignore::empty())),
        )
    }

    fn is_listed(&self, base: &Path, patterns: &Gitignore) -> bool {
        let relative = self.path.strip_prefix(base);
        relative.is_ok_and(|path| patterns.matched_path_or_any_parents(path, false).is_ignore())
    }
}

fn compile(pattern: &str) -> Result<Gitignore, ignore::Error> {
    GitignoreBuilder::new(".").case_insensitive(true)?.add_line(None, pattern)?.build()
}

/// The parsed contents of a settings file, or null. Only a regular file is opened, since opening a named pipe would
/// block forever.
pub(crate) fn settings(file: &Path) -> Value {
    if file.is_file() { Syntax::Relaxed.peek(file) } else { Value::Null }
}

/// The home folder with symlinks resolved, so that it can be compared with canonical file paths.
pub(crate) fn real_home(machine: &Machine) -> PathBuf {
    dunce::canonicalize(&machine.user_home).unwrap_or_else(|_| machine.user_home.clone())
}
