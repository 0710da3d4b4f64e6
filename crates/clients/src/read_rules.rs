//! The files that a person has told a client not to read, or not without asking.

use std::cell::RefCell;
use std::collections::HashMap;
use std::path::{Path, PathBuf};

use ignore::gitignore::{Gitignore, GitignoreBuilder};
use serde_json::Value;

use crate::format::Syntax;
use crate::{ADAPTERS, Adapter, Machine};

/// The rules that bind one agent.
pub struct ReadRules {
    machine: Machine,
    clients: Vec<&'static Adapter>,
    compiled: Compiled,
}

/// Each pattern is compiled once, since the start hook may ask about many files.
type Compiled = RefCell<HashMap<String, Gitignore>>;

/// A file that is asked about.
pub(crate) struct Target<'a> {
    pub path: &'a Path,
    /// From the project's root down to the file's own folder. A client may have been started in any of them.
    pub folders: Vec<&'a Path>,
    /// The repository's main worktree, whose local settings hold in the others too.
    pub main_root: &'a Path,
    compiled: &'a Compiled,
}

impl ReadRules {
    /// An agent that does not bear a client's name could be any client, so the rules of all bind it.
    pub fn of(agent: &str, machine: Machine) -> Self {
        let clients =
            Adapter::named(agent).map_or_else(|_| ADAPTERS.to_vec(), |client| vec![client]);
        Self { machine, clients, compiled: Compiled::default() }
    }

    /// The settings file that keeps the agent from `path`, which is below the project's `root`.
    pub fn denied_by(&self, path: &Path, root: &Path, main_root: &Path) -> Option<PathBuf> {
        let above = path.ancestors().skip(1).take_while(|folder| folder.starts_with(root));
        let mut target =
            Target { path, folders: above.collect(), main_root, compiled: &self.compiled };
        target.folders.reverse();
        self.clients.iter().find_map(|client| (client.denies_reading)(&self.machine, &target))
    }
}

impl Target<'_> {
    /// The ignore file of this name that lists it.
    pub fn ignored_by(&self, name: &str) -> Option<PathBuf> {
        self.folders.iter().find_map(|folder| {
            let file = Some(folder.join(name)).filter(|file| file.is_file())?;
            self.is_listed(folder, &Gitignore::new(&file).0).then_some(file)
        })
    }

    /// Whether a pattern in the syntax of `.gitignore`, read from the folder `base`, covers it in any letter case.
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

/// What a settings file holds, or null. Opening a pipe would wait for ever.
pub(crate) fn settings(file: &Path) -> Value {
    if file.is_file() { Syntax::Relaxed.peek(file) } else { Value::Null }
}

/// The home folder as the paths of files begin, with links resolved.
pub(crate) fn real_home(machine: &Machine) -> PathBuf {
    dunce::canonicalize(&machine.user_home).unwrap_or_else(|_| machine.user_home.clone())
}
