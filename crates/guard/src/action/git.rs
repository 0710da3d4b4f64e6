//! Finds the branch that a git command affects. `data/programs/git.toml` says what each subcommand does.

use std::path::Path;

use super::call::Call;
use super::{Effect, Reader, paths};
use crate::language::Concepts;

impl Reader<'_> {
    /// Records the effects of a git command on a branch. Returns false for a subcommand that affects no branch, whose
    /// effects then come from the description of git in `data/programs/git.toml`.
    pub(super) fn git(&mut self, call: &Call) -> bool {
        let operands = call.arguments.operands_from(0);
        let selection = call.program.select(&call.arguments);
        let effect = call
            .base
            .clone()
            .and(selection.meaning.map_or(Concepts::NONE, |meaning| meaning.concepts()));
        let current = self.scope.branch.clone();
        if self.takes_files_from_revision(call, &operands) {
            return true;
        }
        match operands[..] {
            ["push", ..] => self.push(call, &operands[1..]),
            ["commit" | "merge" | "rebase" | "cherry-pick" | "revert" | "reset" | "am", ..] => {
                if operands[0] == "commit" {
                    operands[1..].iter().for_each(|path| {
                        self.emit_on_path(call.base.clone().and(Concepts::of("track")), path)
                    });
                }
                let branch = if let ["rebase", _, branch] = operands[..] {
                    Some(branch)
                } else {
                    current.as_deref()
                };
                self.emit(effect.on_branch(branch));
            }
            ["branch", _, ..] => operands[1..]
                .iter()
                .for_each(|branch| self.emit(effect.clone().on_branch(Some(branch)))),
            ["checkout" | "switch", ..] if !effect.concepts.has("delete") => {
                let created = call.arguments.values(&["-b", "-B", "-c", "--create"]);
                if created.is_empty() && self.checks_out_files(call, &operands) {
                    return true;
                }
                let Some(&branch) = created.first().or(operands.get(1)) else { return false };
                self.scope.branch = Some(branch.to_owned());
                self.emit(effect.on_branch(Some(branch)));
            }
            _ => return false,
        }
        true
    }

    /// Reads `git checkout REVISION -- FILE…` and `git restore --source REVISION FILE…`. Fetching single files from
    /// another revision overwrites them as `cp` would. Fetching a folder, or from the current revision, discards changes.
    fn takes_files_from_revision(&mut self, call: &Call, operands: &[&str]) -> bool {
        let (revision, files) = match (operands, &call.arguments.values(&["--source"])[..]) {
            (["restore", files @ ..], [source]) if !call.arguments.has("--staged") => {
                (*source, files)
            }
            (["checkout", revision, files @ ..], _)
                if call.words.windows(2).any(|pair| pair[0] == *revision && pair[1] == "--") =>
            {
                (*revision, files)
            }
            _ => return false,
        };
        let is_current =
            matches!(revision, "HEAD" | "@") || self.scope.branch.as_deref() == Some(revision);
        for file in files {
            let is_single_file = Path::new(file).extension().is_some()
                && !file.contains('*')
                && !file.ends_with('/');
            let does =
                if is_single_file && !is_current { "checkout edit" } else { "delete uncommitted" };
            self.emit_on_path(call.base.clone().and(Concepts::of(does)), file);
        }
        !files.is_empty()
    }

    /// Reads `git checkout [REVISION] FILE…`, which discards the files' changes. Returns false for a branch.
    fn checks_out_files(&mut self, call: &Call, operands: &[&str]) -> bool {
        let is_file = |word: &str| {
            let path = paths::resolve(&self.scope.directory, word);
            // A folder often shares its name with a branch, and then git takes the branch.
            word.contains('.') && self.local_files().is_some_and(|files| files.exists(&path))
        };
        let other_uses = ["--ours", "--theirs", "--orphan", "--track", "-t", "-p", "--patch"];
        let files = match operands {
            _ if other_uses.iter().any(|flag| call.arguments.has(flag)) => return false,
            ["checkout", files @ ..] if files.first().is_some_and(|first| is_file(first)) => files,
            ["checkout", _, files @ ..] if !files.is_empty() => files,
            _ => return false,
        };
        let discards = call.base.clone().and(Concepts::of("delete uncommitted"));
        files.iter().for_each(|file| self.emit_on_path(discards.clone(), file));
        true
    }

    fn push(&mut self, call: &Call, operands: &[&str]) {
        let (remote, refspecs) = operands.split_first().unwrap_or((&"origin", &[]));
        let deploys = matches!(*remote, "heroku" | "dokku");
        let base = call.base.clone().named(remote).and(Concepts::of(if deploys {
            "deploy remote"
        } else {
            "remote"
        }));
        let every_branch = call.arguments.has("--mirror") || call.arguments.has("--all");
        let implied = [if every_branch {
            "main"
        } else if call.arguments.has("--tags") {
            "refs/tags/*"
        } else {
            "HEAD"
        }];
        for refspec in if refspecs.is_empty() { &implied } else { refspecs } {
            let mut effect = base.clone();
            if refspec.starts_with('+') {
                let mut forced = effect.invocation.as_deref().cloned().unwrap_or_default();
                forced.flags.extend(["--force", "-f"].map(|flag| (flag.to_owned(), None)));
                effect =
                    Effect { invocation: Some(forced.into()), ..effect }.and(Concepts::of("force"));
            }
            let deletes = refspec.starts_with(':') || effect.concepts.has("delete");
            effect =
                effect.and(Concepts::of(if deletes { "delete shared unmerged" } else { "push" }));
            let target = refspec.rsplit(':').next().unwrap_or(refspec).trim_start_matches('+');
            let is_version =
                target.trim_start_matches('v').starts_with(|c: char| c.is_ascii_digit())
                    && target.contains('.');
            let effect = match target {
                _ if is_version || target.starts_with("refs/tags/") => {
                    effect.and(Concepts::of("tag release"))
                }
                "HEAD" => {
                    effect.and(Concepts::of("branch")).on_branch(self.scope.branch.as_deref())
                }
                _ => effect.on_branch(Some(target)),
            };
            self.emit(effect);
        }
    }
}
