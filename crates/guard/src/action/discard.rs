//! Whether an action could destroy uncommitted work, so that the work can be saved first.

use itertools::Itertools;

use super::{Action, Effect, paths};

impl Action {
    /// The paths at which this action could discard uncommitted changes: a file that it deletes, or the folder in which
    /// it resets a worktree. In doubt a path is listed, since saving work that then survives costs little.
    pub fn discarding_paths(&self) -> Vec<String> {
        let place = |effect: &Effect| match effect.path() {
            Some(path) => paths::resolve(&self.root, path),
            None => effect.directory.to_string(),
        };
        let places = self.effects.iter().filter(|effect| could_discard(effect)).map(place);
        places.chain(self.exceeds_limits.then(|| self.root.clone())).unique().collect()
    }
}

fn could_discard(effect: &Effect) -> bool {
    let concepts = effect.concepts;
    let is_git = effect.program() == Some("git");
    // `git checkout NAME` resets a file if no branch has that name, and `--abort` resets the whole tree.
    let may_reset =
        is_git && concepts.has_any("checkout stash") && !concepts.has_any("create read");
    let deletes = concepts.has("delete") && concepts.has_any("file uncommitted");
    (may_reset || deletes) && !concepts.has("remote") || could_overwrite(effect)
}

/// Whether the effect comes from a command that puts other contents in a file's place, which no rule would call
/// deleting it.
fn could_overwrite(effect: &Effect) -> bool {
    let Some(command) = &effect.invocation else { return false };
    let subcommand = command.operands.first().map_or("", |operand| operand.word.as_str());
    let has_flag = |names: &[&str]| command.flags.iter().any(|(it, _)| names.contains(&&**it));
    match (command.program.as_str(), subcommand) {
        ("git", "read-tree" | "checkout-index") | ("jj", "restore" | "abandon") => true,
        ("git", "apply") | ("patch", _) => has_flag(&["-R", "--reverse"]),
        ("git", "rebase" | "am" | "cherry-pick" | "revert") => has_flag(&["--skip"]),
        ("git", "mv" | "submodule") | ("gh", "pr") => has_flag(&["-f", "--force"]),
        // Git overwrites a file through a redirection, as in `git show HEAD:a.rs > a.rs`.
        ("git", "show" | "cat-file") => command.arguments().any(|word| word.contains(':')),
        // After `xargs`, the paths of these commands are unknown.
        ("cp" | "mv" | "rm", _) => !effect.concepts.has_any("remote machine cluster"),
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use crate::{Action, Context, Knowledge};

    fn paths(script: &str) -> Vec<String> {
        let context = Context { working_directory: Some("/shop".into()), ..Context::default() };
        Action::from_shell(script, Knowledge::builtin(), &context).discarding_paths()
    }

    #[test]
    fn commands_that_reset_or_delete_files_are_told_from_the_rest() {
        let discarding = "git checkout .; git checkout -- a.rs; git checkout a.rs; git checkout HEAD src; \
                          git restore .; git reset --hard; git clean -fdx; git switch -f main; git stash -u; \
                          git merge --abort; git rm -rf src; rm -r src; rm a.rs; find . -name '*.rs' -delete; \
                          sh -c 'make && git reset --hard HEAD~1'; truncate -s 0 a.rs; \
                          git read-tree --reset -u HEAD; git checkout-index -af; git apply -R x.patch; \
                          git diff | patch -R -p1; git rebase --skip; git show HEAD:a.rs > a.rs; cp b.rs a.rs; \
                          mv b.rs a.rs; git mv -f b.rs a.rs; git ls-files -o | xargs rm; jj restore; \
                          git submodule update --force; gh pr checkout 3 --force";
        let others = "git status; git diff; git add -A; git commit -m 'rm -r src'; git checkout -b new; \
                      git clean -n; git stash list; git push origin :old; cargo test; git show HEAD; \
                      git apply x.patch; echo git reset --hard";
        for (scripts, expected) in [(discarding, true), (others, false)] {
            for script in scripts.split("; ") {
                assert_eq!(!paths(script).is_empty(), expected, "{script}");
            }
        }
    }

    #[test]
    fn the_place_is_where_the_command_runs_or_what_it_deletes() {
        assert_eq!(paths("cd ../other && git reset --hard"), ["/other"]);
        assert_eq!(paths("git -C /other clean -fd"), ["/other"]);
        assert_eq!(paths("rm -r src"), ["/shop/src"]);
    }
}
