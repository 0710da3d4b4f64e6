//! The statements about commits. Every line in a simulated file is unique, so a change is known by its lines.

use std::collections::BTreeSet;

use super::super::objects::{Node, Tree};
use super::{Oracle, Rule, names};

pub const RULES: &[Rule] = &[
    ("later commits", r"(\d+) later commits?: (.*)\.", |it, found| {
        let (subjects, total) = names(&found[2]);
        let added = it.added();
        let is_added = |subject: &String| {
            added
                .iter()
                .any(|commit| it.objects.subject(commit).starts_with(subject.trim_end_matches('…')))
        };
        it.lacking().is_empty()
            && found[1] == added.len().to_string()
            && total == added.len()
            && subjects.iter().all(is_added)
    }),
    ("not in this clone", r"The checkpoint's commit (\w+) is not in this clone\.", |it, found| {
        it.then
            .head
            .as_ref()
            .is_some_and(|head| head.starts_with(&found[1]) && !it.objects.has(head))
    }),
    (
        "landed",
        r"The changes up to the checkpoint's commit (\w+) have landed in this history under other ids \(squash, rebase or cherry-pick\)\.",
        |it, found| it.is_lacking(&found[1]) && it.has_all_landed(),
    ),
    (
        "diverged",
        r"The checkpoint's commit (\w+) is (no longer|not) in this history \((.*), (\d+) added\)\.",
        |it, found| {
            let lacking = it.lacking();
            let count = |fates: &[&str]| -> usize {
                let parts = found[3].split(", ").filter_map(|part| part.split_once(' '));
                let parts = parts.filter(|(_, rest)| {
                    rest.split_once(' ').is_some_and(|(_, fate)| fates.contains(&fate))
                });
                parts.map(|(count, _)| count.parse::<usize>().unwrap()).sum()
            };
            let (absent, landed) =
                (count(&["dropped", "missing"]), count(&["landed under another id"]));
            let unclear = count(&["rewritten or dropped", "rewritten or missing"]);
            let have_landed = |is_strict| {
                lacking.iter().filter(|commit| it.has_landed(commit, is_strict)).count()
            };
            it.is_lacking(&found[1])
                && (&found[2] == "no longer") == it.origin.is_none()
                && found[4] == it.added().len().to_string()
                && absent + landed + unclear == lacking.len()
                && landed <= have_landed(false)
                && absent <= lacking.len() - have_landed(true)
        },
    ),
];

impl Oracle {
    /// The commits that only the present history has.
    fn added(&self) -> BTreeSet<String> {
        &self.objects.history(&self.now.head) - &self.objects.history(&self.then.head)
    }

    /// The commits that only the checkpoint's history has.
    fn lacking(&self) -> BTreeSet<String> {
        &self.objects.history(&self.then.head) - &self.objects.history(&self.now.head)
    }

    fn is_lacking(&self, abbreviation: &str) -> bool {
        self.then
            .head
            .as_ref()
            .is_some_and(|head| head.starts_with(abbreviation) && self.lacking().contains(head))
    }

    /// Whether what the checkpoint's commits changed in all has landed, or what its branch has made of that since.
    fn has_all_landed(&self) -> bool {
        let (head, present) =
            (self.then.head.as_ref().unwrap(), self.objects.history(&self.now.head));
        let branch = self.then.branch.iter().map(|name| format!("/{name}"));
        let tips = branch.flat_map(|name| {
            self.objects.refs.iter().filter(move |(full, _)| full.ends_with(&name))
        });
        let tips =
            tips.map(|(_, tip)| tip).filter(|tip| self.objects.history([*tip]).contains(head));
        tips.chain([head]).any(|tip| {
            let shared = &self.objects.history([tip]) & &present;
            let base = shared.iter().max_by_key(|commit| self.objects.history([*commit]).len());
            self.is_in_added(&self.objects.tree(base), &self.objects.tree(Some(tip)), false)
        })
    }

    /// Whether a commit's own changes have landed. Unless `is_strict`, that includes changing nothing, or removing what
    /// the present history never had.
    fn has_landed(&self, commit: &String, is_strict: bool) -> bool {
        let (before, after) = (
            self.objects.tree(self.objects.parents(commit).first()),
            self.objects.tree(Some(commit)),
        );
        (!is_strict || before != after) && self.is_in_added(&before, &after, is_strict)
    }

    /// Whether each file's change from `before` to `after` shows in some commit that only the present history has.
    fn is_in_added(&self, before: &Tree, after: &Tree, is_strict: bool) -> bool {
        let added = self.added();
        let trees = |commit: &String| {
            (
                self.objects.tree(self.objects.parents(commit).first()),
                self.objects.tree(Some(commit)),
            )
        };
        let added = Vec::from_iter(added.iter().map(trees));
        let mut changed =
            before.keys().chain(after.keys()).filter(|path| before.get(*path) != after.get(*path));
        changed.all(|path| {
            let mut theirs =
                added.iter().filter(|(old, new)| !is_strict || old.get(path) != new.get(path));
            theirs.any(|(_, new)| shows_change(before.get(path), after.get(path), new.get(path)))
        })
    }
}

fn shows_change(before: Option<&Node>, after: Option<&Node>, theirs: Option<&Node>) -> bool {
    let (
        Some(after @ Node::File { is_executable, .. }),
        Some(theirs @ Node::File { is_executable: is_theirs_executable, .. }),
    ) = (after, theirs)
    else {
        return after == theirs;
    };
    let keeps_mode =
        matches!(before, Some(Node::File { is_executable: was, .. }) if was == is_executable);
    let (before, after, theirs) =
        (before.map(Node::lines).unwrap_or_default(), after.lines(), theirs.lines());
    (&after - &before).is_subset(&theirs)
        && (&before - &after).is_disjoint(&theirs)
        && (keeps_mode || is_executable == is_theirs_executable)
}
