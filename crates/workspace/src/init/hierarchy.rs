//! Checks nested instruction files against those in the folders above. The parent's rules win, so a nested file that
//! weakens them is reported.

use std::collections::{BTreeMap, HashMap, HashSet};

use baton_guard::Rule;
use itertools::Itertools;

use super::files::Source;
use super::markdown::{Document, key};
use super::order::{Need, Order, Shape};
use super::run::Run;
use super::{Node, Problem, grants};

/// The most pairs of a permission and a prohibition to compare in one run, which bounds the time taken.
const MAX_COMPARISONS: usize = 20_000;
const PARENT_WINS: &str = "The parent wins: remove this line, or change the parent.";

/// Builds the tree of instruction files: one node per folder, whose parent is the file in the nearest folder above.
pub fn tree(paths: Vec<String>) -> Vec<Node> {
    let mut by_folder = BTreeMap::new();
    // AGENTS.md sorts before CLAUDE.md, so it is the one chosen in a folder that has both.
    for path in paths.iter().sorted() {
        by_folder.entry(folder_of(path)).or_insert(path);
    }
    let nodes = by_folder.iter().map(|(folder, path)| {
        let mut above = (0..folder.len()).rev().map(|depth| &folder[..depth]);
        let parent = above.find_map(|folder| by_folder.get(folder));
        Node { path: path.to_string(), parent: parent.map(|parent| parent.to_string()) }
    });
    nodes.collect()
}

fn folder_of(path: &str) -> Vec<&str> {
    path.split('/').dropping_back(1).collect()
}

/// The rules of an instruction file that the files in its sub-folders must not weaken.
struct Authority {
    required: HashSet<String>,
    prohibitions: Vec<(usize, Rule)>,
}

impl Run<'_> {
    pub(super) fn reconcile_hierarchy(&mut self) {
        let nodes = self.report.hierarchy.clone();
        let parents: HashMap<_, _> =
            nodes.iter().filter_map(|node| Some((&node.path, node.parent.as_ref()?))).collect();
        let mut authorities = HashMap::new();
        let mut comparisons = 0;
        let is_nested = !self.above.descent.is_empty();
        let is_child = |path: &str| !path.starts_with("../") && (is_nested || path.contains('/'));
        for node in nodes.iter().filter(|node| is_child(&node.path)) {
            let Some(child) = self.source(&node.path) else { continue };
            let document = Document::parse(&child.text);
            let ancestors: Vec<_> =
                std::iter::successors(node.parent.as_ref(), |path| parents.get(path).copied())
                    .filter_map(|path| self.source(path))
                    .collect();
            self.check_parent_link(&child, &document);

            let permissions = grants::permissions(&document);
            let relaxed = relaxed_files(&child, &document);
            if permissions.is_empty() && relaxed.is_empty() {
                continue;
            }
            for ancestor in &ancestors {
                let authority = &*authorities
                    .entry(ancestor.path.clone())
                    .or_insert_with(|| Authority::of(ancestor));
                for (line, file) in
                    relaxed.iter().filter(|(_, file)| authority.required.contains(file))
                {
                    let message = format!(
                        "{} makes {file} optional, but {} requires it.",
                        child.path, ancestor.path
                    );
                    self.block(Problem::new(&child.path, *line, message, PARENT_WINS));
                }
                comparisons += permissions.len() * authority.prohibitions.len();
                if comparisons > MAX_COMPARISONS {
                    let message =
                        format!("There are too many rules to compare from {} on.", child.path);
                    return self.warn(Problem::new(
                        &child.path,
                        1,
                        message,
                        "Shorten the instruction files.",
                    ));
                }
                self.check_permissions(&child, &permissions, ancestor, authority);
            }
        }
    }

    fn check_permissions(
        &mut self,
        child: &Source,
        permissions: &[(usize, String)],
        ancestor: &Source,
        authority: &Authority,
    ) {
        for (line, permission) in permissions {
            let mut prohibitions = authority.prohibitions.iter();
            if let Some((rule_line, _)) =
                prohibitions.find(|(_, rule)| grants::conflict(rule, permission))
            {
                let message = format!(
                    "{} permits what line {rule_line} of {} forbids.",
                    child.path, ancestor.path
                );
                self.block(Problem::new(&child.path, *line, message, PARENT_WINS));
            }
        }
    }

    /// Checks a nested instruction file's `parent:` line against the known instruction files. The path that it names is
    /// never opened.
    fn check_parent_link(&mut self, child: &Source, document: &Document) {
        let Some(link) = document.labelled("parent").filter(|link| link.text.ends_with(".md"))
        else {
            return;
        };
        let mut illustrations =
            document.sections(|key| key.starts_with("declaring") || key.starts_with("example"));
        if illustrations.any(|(_, body)| body.iter().any(|line| line.number == link.line)) {
            return;
        }
        let descent = self.above.descent.iter().map(String::as_str);
        let folder = descent.chain(folder_of(&child.path)).collect_vec();
        let cause = match join(&folder, &link.text) {
            None => "is outside the workspace",
            Some(target) if !self.above.top.join(&target).is_file() => "does not exist",
            Some(target) if !is_above(&folder_of(&target), &folder) => {
                "is not in a folder above it"
            }
            Some(_) => return,
        };
        let message = format!("{} names the parent {}, which {cause}.", child.path, link.text);
        let fix = "Point `parent:` at the instruction file of a folder above, or remove it.";
        self.block(Problem::new(&child.path, link.line, message, fix));
    }
}

impl Authority {
    fn of(source: &Source) -> Self {
        let document = Document::parse(&source.text);
        let entries = Order::declared(&source.path, &document).unwrap_or_default().entries;
        let required = entries.into_iter().filter(|entry| entry.need == Need::Required);
        Self {
            required: required.map(|entry| entry.path).collect(),
            prohibitions: grants::prohibitions(&document),
        }
    }
}

/// The files that a nested instruction file marks as not required, in its load order or in a sentence, each with the
/// line number.
fn relaxed_files(child: &Source, document: &Document) -> Vec<(usize, String)> {
    let order =
        Order::declared(&child.path, document).filter(|order| order.shape != Shape::Routine);
    let listed = order.into_iter().flat_map(|order| order.entries).filter_map(|entry| {
        Some((entry.line.filter(|_| entry.need < Need::Required)?, entry.path))
    });
    let said = document.lines.iter().filter_map(|line| {
        let (before, after) = line.text.split_once(".md")?;
        let name = before.rsplit([' ', '`', '*']).next()?;
        let after = key(after);
        ["is optional", "is now optional", "is not required", "is no longer required"]
            .iter()
            .any(|phrase| after.starts_with(phrase))
            .then(|| (line.number, format!("{name}.md")))
    });
    listed.chain(said).unique().collect()
}

/// Resolves `link`, written in `folder`, to a path relative to the root, or `None` if it leads outside. A leading `/`
/// means the root.
fn join(folder: &[&str], link: &str) -> Option<String> {
    let mut parts = if link.starts_with('/') { Vec::new() } else { folder.to_vec() };
    for part in link.split(['/', '\\']) {
        match part {
            "" | "." => {}
            ".." => drop(parts.pop()?),
            name => parts.push(name),
        }
    }
    Some(parts.join("/"))
}

fn is_above(upper: &[&str], lower: &[&str]) -> bool {
    upper.len() < lower.len() && lower.starts_with(upper)
}
