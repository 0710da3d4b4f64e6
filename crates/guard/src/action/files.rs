//! The few questions that reading an action asks about the disk. The caller answers them, so this crate does no I/O.

use std::fmt::Debug;

use super::{Effect, Reader, paths};
use crate::language::{Concepts, VOCABULARY};

/// A project's files. Every path is absolute, with forward slashes, and starts with the project root as
/// [`super::Context`] spells it.
pub trait Files: Debug + Send + Sync {
    /// The text of a small file, such as `package.json`.
    fn text(&self, path: &str) -> Option<String>;

    fn exists(&self, path: &str) -> bool;

    /// The other paths that lead to the same file through symbolic links. The file need not exist yet.
    fn other_paths(&self, path: &str) -> Vec<String>;
}

impl<'a> Reader<'a> {
    /// The project's files. `None` inside `ssh` or `docker exec`, where paths name another machine's files.
    pub(super) fn local_files(&self) -> Option<&'a dyn Files> {
        self.files.filter(|_| !self.scope.inherited.has_any("machine container cluster"))
    }

    /// Notes the file's other names on `effect`, so that editing a link to a file counts as editing the file.
    pub(super) fn follow_links(&self, mut effect: Effect, full_path: &str) -> Effect {
        let Some(files) = self.local_files() else { return effect };
        // Removing, moving or replacing a link leaves its target alone. Only links among its folders count then.
        let spares_target =
            effect.concepts.has_any("delete move symlink") && !effect.concepts.has("write");
        let others = match full_path.rsplit_once('/').filter(|_| spares_target) {
            Some((folder, name)) => {
                files.other_paths(folder).iter().map(|it| format!("{it}/{name}")).collect()
            }
            None => files.other_paths(full_path),
        };
        for other in others {
            let other = self.relative_to_root(&paths::resolve("", &other));
            effect.concepts |= VOCABULARY.in_path(&other) - Concepts::of("temporary");
            effect.other_paths.push(other);
        }
        effect
    }
}
