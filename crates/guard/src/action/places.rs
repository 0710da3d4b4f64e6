//! Tracks the folder in which each command runs, which decides which project's rules apply to it.

use std::sync::Arc;

use itertools::Itertools;

use super::call::Call;
use super::{Action, Effect, MAX_DEPTH, Reader, paths};
use crate::knowledge::Arguments;

/// The flags with which a program runs in another folder.
fn folder_flags(program: &str) -> &'static [&'static str] {
    match program {
        "git" => &["-C", "--git-dir", "--work-tree"],
        "make" | "env" => &["-C", "--directory", "--chdir"],
        "npm" | "pnpm" | "yarn" | "bun" => &["-C", "--prefix", "--cwd", "--dir"],
        "terraform" | "tofu" => &["-chdir"],
        _ => &[],
    }
}

impl Reader<'_> {
    /// Moves to the folder that a command's flags name, as in `git -C api`, and gives the folder to go back to.
    pub(super) fn enter_folder_of(
        &mut self,
        program: &str,
        words: &[String],
        arguments: &Arguments,
    ) -> Option<String> {
        // After git's subcommand, `-C` means something else.
        let subcommand = arguments.operands.first().filter(|_| program == "git");
        let words = &words[..subcommand.map_or(words.len(), |(at, _)| *at)];
        let mut outer = None;
        for (at, word) in words.iter().enumerate() {
            let next = words.get(at + 1).map_or("", String::as_str);
            let (flag, folder) = word.split_once('=').unwrap_or((word, next));
            if folder_flags(program).contains(&flag) {
                let left = self.enter(folder);
                outer = outer.or(left);
            }
        }
        outer
    }

    /// Follows an assignment such as `GIT_DIR=../api/.git` before a command.
    pub(super) fn enter_repository_of(&mut self, assignment: &str) {
        if let Some(("GIT_DIR" | "GIT_WORK_TREE", folder)) = assignment.split_once('=') {
            self.enter(folder);
        }
    }

    /// Moves to `folder` and returns the previous folder. Returns None and stays if `folder` cannot be known.
    fn enter(&mut self, folder: &str) -> Option<String> {
        let folder = self.has_room().then(|| paths::resolve(&self.scope.directory, folder))?;
        // A variable whose value is unknown most often names the project itself.
        if folder.contains(['$', '`']) {
            return None;
        }
        let folder = folder.strip_suffix("/.git").unwrap_or(&folder).to_owned();
        Some(std::mem::replace(&mut self.scope.directory, folder))
    }

    /// Follows `cd`, `pushd` and `popd`.
    pub(super) fn change_directory(&mut self, call: &Call) {
        let (here, scope) = (self.shared_directory(), &mut self.scope);
        let there = if call.name == "popd" {
            scope.pushed_directories.pop()
        } else if call.words.last().is_some_and(|word| word == "-") {
            scope.previous_directory.take()
        } else {
            let operands = call.arguments.operands_from(0);
            Some(paths::resolve(&here, operands.first().unwrap_or(&"~")).into())
        };
        let Some(there) = there else { return };
        if call.name == "pushd" {
            if scope.pushed_directories.len() < MAX_DEPTH {
                scope.pushed_directories.push(here.clone());
            } else {
                self.action.exceeds_limits = true;
            }
        }
        (scope.directory, scope.previous_directory) = (there.to_string(), Some(here));
    }

    /// The current folder. Thousands of commands in one folder share one copy of its name.
    pub(super) fn shared_directory(&self) -> Arc<str> {
        let last = self.action.directories.last().filter(|last| ***last == *self.scope.directory);
        last.cloned().unwrap_or_else(|| self.scope.directory.as_str().into())
    }
}

impl Action {
    /// The folders in which the action runs commands and the local paths that it touches. Links and `~`
    /// are not resolved.
    pub fn places(&self) -> Vec<String> {
        let folders = self.effects.iter().map(|effect| &*effect.directory).unique();
        let files = self.effects.iter().filter_map(|effect| self.full_path(effect));
        folders.map(str::to_owned).chain(files).collect()
    }

    /// Keeps only the parts of the action that run in the project's root or beneath it, or that touch a path there.
    pub fn within_root(mut self) -> Self {
        let root = self.root.clone();
        let is_inside = |path: &str| paths::beneath(&root, path).is_some();
        let mut effects = std::mem::take(&mut self.effects);
        effects.retain(|effect| {
            is_inside(&effect.directory) || self.full_path(effect).is_some_and(|it| is_inside(&it))
        });
        let lines = self.lines.into_iter().zip(&self.directories);
        let lines = lines.filter(|(_, folder)| is_inside(folder)).map(|(line, _)| line).collect();
        Self { effects, lines, root, exceeds_limits: self.exceeds_limits, ..Self::default() }
    }

    /// Whether the effect is on a path in this sub-folder of the project or, having no path, comes from a command there.
    pub(crate) fn is_in_folder(&self, effect: &Effect, folder: &str) -> bool {
        let place = self.full_path(effect).unwrap_or_else(|| effect.directory.to_string());
        paths::beneath(&paths::resolve(&self.root, folder), &place).is_some()
    }

    fn full_path(&self, effect: &Effect) -> Option<String> {
        let local = effect.path().filter(|_| !effect.concepts.has("remote"));
        local.map(|path| paths::resolve(&self.root, path))
    }
}
