//! The instruction files in the folders above the root. Their rules also apply when `baton init` checks a sub-folder.

use std::path::{Path, PathBuf};
use std::rc::Rc;

use super::Node;
use super::files::Source;
use super::order::ENTRY_FILES;
use super::run::Run;
use crate::Checkout;

#[derive(Default)]
pub struct Above {
    /// The repository's root or, outside a repository, the highest folder that has an instruction file.
    pub top: PathBuf,
    /// The names of the folders on the way from `top` down to the workspace root.
    pub descent: Vec<String>,
    /// The ancestors' instruction files to load, highest folder first. Empty outside a repository: each folder is then
    /// a separate project, which the caller may not be allowed to read.
    pub to_load: Vec<String>,
}

impl Run<'_> {
    /// Scans the AGENTS.md or CLAUDE.md of each folder above the root, and lists it at the start of the report's
    /// hierarchy.
    pub(super) fn scan_ancestors(&mut self) {
        let (root, home) = (self.root.clone(), &self.options.user_home);
        let repository = Checkout::find(&root, home).ok().filter(Checkout::is_git);
        let in_repository = repository.is_some();
        let top = repository.map_or_else(|| highest_instructed(&root, home), |found| found.root);
        let descent = root.strip_prefix(&top).into_iter().flatten();
        let descent: Vec<String> = descent.map(|name| name.to_string_lossy().into()).collect();

        let mut nodes: Vec<Node> = Vec::new();
        for depth in 0..descent.len() {
            let (folder, up) = (descent[..depth].join("/"), "../".repeat(descent.len() - depth));
            self.report.watched.extend(ENTRY_FILES.iter().map(|name| format!("{up}{name}")));
            let Some(name) = entry_file(&top.join(&folder)) else { continue };
            let path = format!("{up}{name}");
            let outcome = Source::read(&top, &format!("./{folder}/{name}"))
                .and_then(|source| self.admit(Source { path: path.clone(), ..source }));
            self.files.insert(path.clone(), outcome.map(Rc::new));
            nodes.push(Node { path, parent: nodes.last().map(|node| node.path.clone()) });
        }
        for node in self.report.hierarchy.iter_mut().filter(|node| node.parent.is_none()) {
            node.parent = nodes.last().map(|node| node.path.clone());
        }
        let to_load = nodes.iter().filter(|_| in_repository).map(|node| node.path.clone());
        self.above = Above { top, descent, to_load: to_load.collect() };
        self.report.hierarchy.splice(0..0, nodes);
    }
}

fn highest_instructed(root: &Path, home: &Path) -> PathBuf {
    let home = dunce::canonicalize(home).unwrap_or_default();
    let folders =
        root.ancestors().take_while(|one| one.parent().is_some() && !home.starts_with(one));
    folders.filter(|folder| entry_file(folder).is_some()).last().unwrap_or(root).to_owned()
}

fn entry_file(folder: &Path) -> Option<&'static str> {
    ENTRY_FILES.iter().copied().find(|name| folder.join(name).is_file())
}
