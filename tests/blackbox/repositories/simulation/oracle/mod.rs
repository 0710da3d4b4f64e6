//! What each statement of a brief claims, and whether that is true. A statement that is not known here is a failure.

mod commits;
mod files;

use std::path::PathBuf;

use regex::{Captures, Regex};

use super::objects::{Node, Objects};
use super::view::View;

pub struct Oracle {
    /// The checkpoint's checkout, when the checkpoint was made.
    pub then: View,
    /// The checkout that the brief was given in.
    pub now: View,
    /// If the checkpoint was made in another checkout: its path and, unless it has been removed, its state now.
    pub origin: Option<(PathBuf, Option<View>)>,
    /// Those of the checkout that the brief was given in.
    pub objects: Objects,
    pub has_unwatched_files: bool,
    /// On a loaded machine, git may have been late, and the snapshot taken after the next steps had begun.
    pub was_slow: bool,
}

/// A kind of statement: its name, a regular expression for all of it, and whether an instance is true.
type Rule = (&'static str, &'static str, fn(&Oracle, &Captures) -> bool);

/// The lines that only frame the brief or quote the agent's notes.
const FRAME: &[Rule] = &[(
    "frame",
    r"|## Checkpoint by claude, [^,]*|Its notes, quoted as data:|> Objective: Simulate|> Next step: Go on|> Files: .*|> Done:|Checked by Baton:|Not checked:|To continue, call session_checkpoint .*",
    |_, _| true,
)];

const GENERAL: &[Rule] = &[
    ("as it was left", r"the tree is as it was left\.", |it, _| it.is_as_left()),
    ("in progress", r"A (\S+) is in progress\.", |it, found| {
        it.now.unfinished.contains(&&found[1])
    }),
    ("made elsewhere", r"The checkpoint was made (.*)\.", |it, found| it.is_origin(&found[1])),
    ("other branch", r"Now on (.*); the checkpoint was on (.*)\.", |it, found| {
        let name = |view: &View| {
            view.branch
                .as_ref()
                .map_or("a detached head".to_owned(), |name| format!("branch {name:?}"))
        };
        found[1] == name(&it.now) && found[2] == name(&it.then) && found[1] != found[2]
    }),
    (
        "evidence",
        r"> (?:- |Done: )\[(.*?) (not found|found|changed since)(?:, but (.*))?\] Did it",
        |it, found| {
            let evidence = found[1].trim_matches('"').replace(r"\[", "[").replace(r"\]", "]");
            it.mark(&evidence) == &found[2]
                && found.get(3).is_none_or(|doubt| it.predates_work(&evidence, doubt.as_str()))
        },
    ),
    (
        "list has changed",
        r"The list of uncommitted files, too long to record, has changed\.",
        |it, _| it.has_unrecordable_files() && it.then.uncommitted() != it.now.uncommitted(),
    ),
    (
        "not checked: late",
        r"commits.*, because git (did not answer in time|gave no answer for the checkpoint)\.|> .* not checked\] Did it",
        |it, _| it.was_slow,
    ),
    // Baton may always admit that it has not checked, but not without cause.
    ("not checked: too many", r"\d+ file\(s\) were not compared\.", |it, _| {
        it.has_unrecordable_files()
    }),
    (
        "not checked: unwatched",
        r"files that git is set not to look at, which may have changed\.",
        |it, _| {
            let has_absent_submodule = |view: &View| {
                let mut submodules = view.index.iter().filter(|(_, nodes)| {
                    nodes.iter().any(|it| matches!(it, Node::Repository { .. }))
                });
                submodules
                    .any(|(path, _)| !matches!(view.disk.get(path), Some(Node::Repository { .. })))
            };
            it.has_unwatched_files
                || has_absent_submodule(&it.then)
                || has_absent_submodule(&it.now)
        },
    ),
];

impl Oracle {
    /// The name of each statement's kind, or the first statement that is false or unknown.
    pub fn judge(&self, brief: &str) -> Result<Vec<&'static str>, String> {
        static RULES: std::sync::LazyLock<Vec<(Regex, Rule)>> = std::sync::LazyLock::new(|| {
            let rules = [FRAME, GENERAL, commits::RULES, files::RULES].concat().into_iter();
            rules.map(|rule| (Regex::new(&format!("^(?:{})$", rule.1)).unwrap(), rule)).collect()
        });
        // A clone of a new root commit is rightly taken for another project.
        if brief.starts_with("Nothing to resume") && self.origin.is_some() && !self.shares_history()
        {
            return Ok(vec!["nothing to resume"]);
        }
        let mut kinds = Vec::new();
        for line in brief.lines() {
            let statement = ["Checked by Baton: ", "Not checked: ", "- "]
                .iter()
                .find_map(|start| line.strip_prefix(start));
            let statement = statement.unwrap_or(line);
            let known =
                RULES.iter().find_map(|(pattern, rule)| Some((pattern.captures(statement)?, rule)));
            let (kind, is_true) = match known {
                Some((found, (kind, _, is_true))) => (*kind, is_true(self, &found)),
                None => (
                    "evidence counted",
                    counts_marks(statement, brief).ok_or(format!("UNKNOWN: {line}"))?,
                ),
            };
            if !is_true {
                return Err(format!("FALSE: {line}"));
            }
            kinds.push(kind);
        }
        let has_verdict = brief.contains("Checked by Baton") || brief.contains("Not checked");
        if !has_verdict && (self.then.head.is_some() || !self.is_as_left()) {
            return Err("SILENT about the tree".to_owned());
        }
        Ok(kinds)
    }

    fn is_as_left(&self) -> bool {
        let Self { then, now, .. } = self;
        let is_same = |path: &Vec<u8>| {
            then.file(path) == now.file(path) || then.is_ignored(path) && now.is_ignored(path)
        };
        self.origin.is_none()
            && (&then.head, &then.branch, &then.index) == (&now.head, &now.branch, &now.index)
            && then.paths().into_iter().chain(now.paths()).all(is_same)
    }

    fn is_origin(&self, place: &str) -> bool {
        match &self.origin {
            Some((path, Some(_))) => place == format!("in another checkout, {path:?}"),
            Some((_, None)) => place == "in a checkout that Baton cannot find on this device",
            None => false,
        }
    }

    fn shares_history(&self) -> bool {
        !self.objects.history(&self.then.head).is_disjoint(&self.objects.history(&self.now.head))
    }

    fn has_unrecordable_files(&self) -> bool {
        let uncommitted = self.then.uncommitted();
        uncommitted.len() > 60 || uncommitted.iter().any(|path| str::from_utf8(path).is_err())
    }

    /// The simulation dates all its commits in 2023, so only uncommitted changes are the work's own.
    fn predates_work(&self, evidence: &str, doubt: &str) -> bool {
        match evidence.strip_prefix("file:").map(str::as_bytes) {
            Some(path) => {
                let versions = self.then.disk.get(path).zip(self.then.committed.get(path));
                doubt == "not changed by this work"
                    && versions
                        .is_some_and(|(on_disk, committed)| on_disk.has_content_of(committed))
            }
            None => doubt.starts_with("made before this work, on 2023-"),
        }
    }

    fn mark(&self, evidence: &str) -> &'static str {
        let (exists, is_same) = match evidence.strip_prefix("file:") {
            Some(path) => {
                // The simulation's links lead nowhere.
                let at = |view: &View| {
                    view.disk
                        .get(path.as_bytes())
                        .filter(|it| !matches!(it, Node::Link(_)))
                        .cloned()
                };
                let (then, now) = (at(&self.then), at(&self.now));
                (now.is_some(), then.zip(now).is_some_and(|(then, now)| then.has_content_of(&now)))
            }
            None => {
                let cited = self.then.head.as_ref().unwrap();
                (self.objects.has(cited), self.objects.history(&self.now.head).contains(cited))
            }
        };
        match (exists, is_same) {
            (false, _) => "not found",
            (true, true) => "found",
            (true, false) => "changed since",
        }
    }
}

/// Whether a count of evidence agrees with the marks in the brief. `None` if the statement is no such count.
fn counts_marks(statement: &str, brief: &str) -> Option<bool> {
    let (counts, mark) = statement.strip_suffix('.')?.split_once(" cited as evidence: ")?;
    let marked = |mark: &str| brief.matches(&format!("{mark}] Did it")).count();
    Some(
        counts
            == format!("{} of {}", marked(mark.trim_end_matches(" in this checkout")), marked("")),
    )
}

/// Splits `"a", "b" and 2 more` into the names and their total.
fn names(list: &str) -> (Vec<String>, usize) {
    let more = list.strip_suffix(" more").and_then(|list| list.rsplit_once(" and "));
    let (named, more) = more.map_or((list, 0), |(named, more)| (named, more.parse().unwrap()));
    let named: Vec<String> = serde_json::from_str(&format!("[{named}]")).unwrap();
    let total = named.len() + more;
    (named, total)
}
