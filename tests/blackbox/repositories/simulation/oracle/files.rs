//! The statements that name files.

use super::super::objects::Node;
use super::{Oracle, Rule, names};

pub const RULES: &[Rule] = &[
    ("lost", r"Uncommitted work is no longer there: (.*)\.", |it, found| {
        it.origin.is_none()
            && it.all(&found[1], |path| it.is_work_absent(path) && !it.is_kept_in_git(path))
    }),
    ("left elsewhere", r"Uncommitted work was left (.*), and is not here: (.*)\.", |it, found| {
        it.is_origin(&found[1]) && it.all(&found[2], |path| it.is_work_absent(path))
    }),
    ("still elsewhere", r"Uncommitted work is still (.*), and not here: (.*)\.", |it, found| {
        let Some((_, Some(origin))) = &it.origin else { return false };
        let is_there =
            |path: &[u8]| it.is_work_absent(path) && origin.file(path) == it.then.file(path);
        it.is_origin(&found[1]) && it.all(&found[2], is_there)
    }),
    ("stashed", r"Uncommitted work is in a stash: (.*)\.", |it, found| {
        it.all(&found[1], |path| {
            it.is_work_absent(path) && it.is_held_by(&it.objects.stashes, path)
        })
    }),
    (
        "on a branch",
        r#"Uncommitted work has been committed to branch "(.*)": (.*)\."#,
        |it, found| {
            let tips = ["heads", "remotes"]
                .map(|kind| it.objects.refs.get(&format!("refs/{kind}/{}", &found[1])));
            it.all(&found[2], |path| {
                it.is_work_absent(path) && it.is_held_by(tips.into_iter().flatten(), path)
            })
        },
    ),
    ("gone", r"(Gone since|Not in this checkout): (.*)\.", |it, found| {
        (&found[1] == "Gone since") == it.origin.is_none()
            && it.all(&found[2], |path| {
                it.then.disk.contains_key(path) && !it.now.disk.contains_key(path)
            })
    }),
    ("changed", r"(Changed since|Different in this checkout): (.*)\.", |it, found| {
        (&found[1] == "Changed since") == it.origin.is_none()
            && it.all(&found[2], |path| {
                it.now.disk.get(path).is_some_and(|now| it.then.disk.get(path) != Some(now))
            })
    }),
    ("unstaged", r"No longer staged: (.*)\.", |it, found| {
        it.all(&found[1], |path| {
            it.then.has_staged_changes(path) && !it.now.has_staged_changes(path)
        })
    }),
    ("staged", r"Now staged: (.*)\.", |it, found| {
        it.all(&found[1], |path| {
            it.now.has_staged_changes(path)
                && (!it.then.has_staged_changes(path)
                    || it.then.staged(path) != it.now.staged(path))
        })
    }),
    ("newly changed", r"New uncommitted changes: (.*)\.", |it, found| {
        it.all(&found[1], |path| it.now.is_uncommitted(path) && !it.then.is_uncommitted(path))
    }),
    ("uncommitted here", r"Uncommitted here: (.*)\.", |it, found| {
        it.all(&found[1], |path| it.now.is_uncommitted(path))
    }),
    (
        "snapshot",
        r"Missing here: A snapshot taken [^,]* has uncommitted changes to (\d+) file\(s\) that this worktree lacks\. `baton work restore \w+` brings that back\.(?: Changes in (.*) were not kept\.)?",
        |it, found| {
            let absent = it.then.paths().into_iter().filter(|path| it.is_work_absent(path)).count();
            let is_repository =
                |path: &[u8]| matches!(it.then.disk.get(path), Some(Node::Repository { .. }));
            let is_right = found[1].parse::<usize>().unwrap() <= absent
                && found.get(2).is_none_or(|list| it.all(list.as_str(), is_repository));
            is_right || it.was_slow
        },
    ),
    ("not checked: contents", r"the contents of (.*)\.", |it, found| {
        it.all(&found[1], |path| {
            matches!(it.then.disk.get(path), Some(Node::Repository { .. })) && it.origin.is_some()
        })
    }),
];

impl Oracle {
    /// Whether `holds` is true of each file that `list` names, and of at least as many as it counts.
    fn all(&self, list: &str, holds: impl Fn(&[u8]) -> bool) -> bool {
        let paths = &self.then.paths() | &self.now.paths();
        let fitting = Vec::from_iter(
            paths.into_iter().filter(|path| holds(path)).map(|path| String::from_utf8_lossy(path)),
        );
        let (named, total) = names(list);
        fitting.len() >= total && named.iter().all(|name| fitting.iter().any(|path| path == name))
    }

    /// Whether the file was uncommitted at the checkpoint, and is not like that here and now.
    fn is_work_absent(&self, path: &[u8]) -> bool {
        self.then.is_uncommitted(path) && self.then.file(path) != self.now.file(path)
    }

    /// Whether the file's uncommitted work is in any branch or stash, under this name or as a file of another name.
    fn is_kept_in_git(&self, path: &[u8]) -> bool {
        let tips = self.objects.refs.values().chain(&self.objects.stashes).chain(&self.now.head);
        let is_renamed = |(other, node): (&Vec<u8>, &Node)| {
            let is_new =
                self.then.file(other) != Some(node) && self.then.committed.get(other) != Some(node);
            self.then.file(path) == Some(node) && is_new && !self.now.is_ignored(other)
        };
        self.is_stored_in(tips, path, Node::eq) || self.now.disk.iter().any(is_renamed)
    }

    /// Whether the file's uncommitted work is in a commit that `tips` lead to, even if its mode was changed afterwards.
    fn is_held_by<'a>(
        &self,
        tips: impl IntoIterator<Item = &'a String> + Clone,
        path: &[u8],
    ) -> bool {
        let has_same_bytes = |one: &Node, other: &Node| match (one, other) {
            (Node::File { bytes, .. }, Node::File { bytes: stored, .. }) => bytes == stored,
            _ => one == other,
        };
        self.is_stored_in(tips.clone(), path, Node::eq)
            || self.is_stored_in(tips, path, has_same_bytes)
    }

    /// Whether a commit that `tips` lead to, and the checkpoint's commit does not, made the file what it was then.
    fn is_stored_in<'a>(
        &self,
        tips: impl IntoIterator<Item = &'a String>,
        path: &[u8],
        are_same: fn(&Node, &Node) -> bool,
    ) -> bool {
        let at = |commit: Option<&String>| self.objects.tree(commit).remove(path);
        let is_as_then = |commit: Option<&String>| match (self.then.file(path), at(commit)) {
            (Some(then), Some(stored)) => are_same(then, &stored),
            (then, stored) => then.is_none() && stored.is_none(),
        };
        let later = &self.objects.history(tips) - &self.objects.history(&self.then.head);
        later.iter().any(|commit| {
            let parents = self.objects.parents(commit);
            let is_new = parents.iter().any(|parent| !is_as_then(Some(parent)))
                || parents.is_empty() && !is_as_then(None);
            is_as_then(Some(commit)) && is_new
        })
    }
}
