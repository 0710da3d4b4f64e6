//! One thing that an action would do, to one target.

use std::fmt;
use std::sync::Arc;

use itertools::Itertools;

use super::invocation::Invocation;
use crate::language::{Concepts, VOCABULARY, words};

/// The most words that an effect keeps for matching the names in rules. Real targets have far fewer.
pub(super) const MAX_WORDS: usize = 200;

#[derive(Clone, Debug, Default)]
pub struct Effect {
    pub(crate) concepts: Concepts,
    pub(crate) path: Option<String>,
    /// The other paths that lead to the same file through links.
    pub(crate) other_paths: Vec<String>,
    /// The folder in which the command with this effect runs.
    pub(crate) directory: Arc<str>,
    pub(crate) branch: Option<String>,
    /// The words of the target's names: hosts, tables, paths and so on.
    pub(crate) words: Vec<String>,
    /// The words that may say what is done: a verb, or a program with its subcommands and long flags.
    pub(crate) verb_words: Vec<String>,
    /// The text that would be written, in lower case.
    pub(crate) content: Option<Arc<str>>,
    /// The commit message, or the title and body of a pull request, in lower case.
    pub(crate) message: Option<Arc<str>>,
    /// The command that has this effect.
    pub(crate) invocation: Option<Arc<Invocation>>,
    /// The `NAME=value` assignments before the command that has this effect.
    pub(crate) assignments: Vec<Arc<str>>,
    /// The wrappers, such as `sudo`, around the command that has this effect, outermost first.
    pub(crate) launchers: Vec<Arc<Invocation>>,
    /// If the effect comes from a project's script or Makefile target, the command that runs it, such as `make clean`.
    pub(crate) task: Option<Arc<Invocation>>,
}

impl Effect {
    pub(super) fn of(concepts: &str) -> Self {
        Self::default().and(Concepts::of(concepts))
    }

    pub(super) fn and(mut self, concepts: Concepts) -> Self {
        self.concepts |= concepts;
        self
    }

    /// Adds what a host, table or resource name says about the target.
    pub(super) fn named(mut self, name: &str) -> Self {
        let words = words(name);
        self.concepts |= VOCABULARY.in_name(&words);
        if name.split(|c: char| !c.is_ascii_digit() && c != '.').any(|it| it == "0.0.0.0") {
            self.concepts |= Concepts::of("public");
        }
        let spelled_out = words.iter().flat_map(|word| VOCABULARY.spelled_out(word));
        let room = MAX_WORDS.saturating_sub(self.words.len());
        self.words.extend(
            words.iter().map(String::as_str).chain(spelled_out).take(room).map(str::to_owned),
        );
        self
    }

    pub(super) fn on_branch(mut self, branch: Option<&str>) -> Self {
        let Some(branch) = branch.map(|name| name.trim_start_matches("refs/heads/")) else {
            return self;
        };
        let family = branch.split(['/', '-']).next().unwrap_or(branch);
        self.concepts |= Concepts::of(match (branch, family) {
            ("main" | "master" | "trunk", _) => "main",
            ("production" | "prod", _) => "branch protected production",
            ("staging", _) => "branch protected staging",
            ("develop" | "development" | "dev", _) => "branch protected development",
            (_, "release" | "releases" | "stable") => "branch protected release",
            _ => "branch",
        });
        self.words.push(family.to_lowercase());
        self.branch = Some(branch.to_owned());
        self
    }

    /// What would be done: "delete", "push" and so on, with the broader verbs that these imply.
    pub fn verbs(&self) -> impl Iterator<Item = &'static str> {
        (self.concepts & VOCABULARY.verbs).names()
    }

    /// What the command would act on, and where: "database", "production".
    pub fn targets(&self) -> impl Iterator<Item = &'static str> {
        (self.concepts - VOCABULARY.verbs).names()
    }

    pub fn path(&self) -> Option<&str> {
        self.path.as_deref()
    }

    /// The path, and the others that lead to the same file.
    pub(crate) fn paths(&self) -> impl Iterator<Item = &str> {
        self.path.iter().chain(&self.other_paths).map(String::as_str)
    }

    /// The command that has this effect, and the wrappers and the task that lead to it.
    pub(crate) fn commands(&self) -> impl Iterator<Item = &Invocation> {
        self.invocation.iter().chain(&self.launchers).chain(&self.task).map(Arc::as_ref)
    }

    pub fn branch(&self) -> Option<&str> {
        self.branch.as_deref()
    }

    pub fn program(&self) -> Option<&str> {
        Some(&self.invocation.as_ref()?.program)
    }
}

impl fmt::Display for Effect {
    /// Formats the effect, as in "delete (production, table) by psql". Concepts that the others imply are left out.
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let implied = |name: &&str| Concepts::of(name);
        let implied: Concepts = self
            .concepts
            .names()
            .map(|name| VOCABULARY.closure(implied(&name)) - implied(&name))
            .collect();
        let shown = self.concepts - implied - Concepts::of("use tooling");
        let verbs = (shown & VOCABULARY.verbs).names().join(" and ");
        f.write_str(if verbs.is_empty() { "use" } else { &verbs })?;
        if let Some(target) = self.path().or(self.branch()) {
            write!(f, " {}", target.escape_debug())?;
        }
        if !(shown - VOCABULARY.verbs).is_empty() {
            write!(f, " ({})", (shown - VOCABULARY.verbs).names().join(", "))?;
        }
        if let Some(program) = self.program() {
            write!(f, " by {}", program.escape_debug())?;
        }
        self.task.as_ref().map_or(Ok(()), |task| {
            let words = task.operands.iter().take(2).map(|it| &it.word);
            write!(
                f,
                ", in `{}`",
                [&task.program].into_iter().chain(words).join(" ").escape_debug()
            )
        })
    }
}
