//! Holds `src/` to its layers: uses point down only, and the subjects form no cycle.
//!
//! A file uses a module when it names it in a path, or names one of its tables in SQL. Tests are not read, since they
//! drive the whole core.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use itertools::Itertools;
use regex::Regex;
use walkdir::WalkDir;

/// The layers, from the bottom up.
const LAYERS: [&str; 4] = ["kernel", "subjects", "flows", "transfer"];

/// A layer, and a module directly inside it.
type Unit = (String, String);

struct File {
    /// The file's path below `src/`, such as `subjects/work/forks.rs`.
    path: String,
    code: String,
}

impl File {
    fn new(path: &str, source: &str) -> Self {
        let product = source.split("#[cfg(test)]\nmod tests {").next().unwrap_or_default();
        let code = product.lines().filter(|line| !line.trim_start().starts_with("//")).join("\n");
        Self { path: path.to_owned(), code }
    }

    /// The path of its module, such as `["subjects", "work", "forks"]`.
    fn module(&self) -> Vec<&str> {
        self.path.trim_end_matches(".rs").trim_end_matches("/mod").split('/').collect()
    }

    fn unit(&self) -> Unit {
        unit_of(&self.module())
    }

    /// The modules that this file's `crate::` and `super::` paths lead to.
    fn imports(&self) -> Vec<Unit> {
        let paths = pattern(r"\b(crate::|(?:super::)+)((?:\w+::)*)(\w+|\*|\{[^;]*\})");
        let first_names = pattern(r"[{,]\s*(\w+)");
        let mut units = Vec::new();
        for found in paths.captures_iter(&self.code) {
            let mut path = self.module();
            let steps_up = found[1].matches("super").count();
            path.truncate(if steps_up == 0 { 0 } else { path.len().saturating_sub(steps_up) });
            path.extend(found[2].split_terminator("::"));
            let in_braces = first_names.captures_iter(&found[3]).map(|name| name[1].to_owned());
            let alone = (!found[3].starts_with('{')).then(|| found[3].to_owned());
            units.extend(
                in_braces.chain(alone).map(|name| unit_of(&[&path[..], &[&name]].concat())),
            );
        }
        units
    }

    fn words_after(&self, keywords: &str) -> Vec<String> {
        let words = pattern(&format!(r"\b(?:{keywords})\s+(\w+)"));
        words.captures_iter(&self.code).map(|found| found[1].to_owned()).collect()
    }
}

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("a valid pattern")
}

fn unit_of(path: &[&str]) -> Unit {
    (path[0].to_owned(), path.get(1).copied().unwrap_or_default().to_owned())
}

/// A layer's position from the bottom. A module at the crate's root is in no layer, and counts as above them all.
fn height((layer, _): &Unit) -> usize {
    LAYERS.iter().position(|name| name == layer).unwrap_or(LAYERS.len())
}

fn faults(files: &[File]) -> Vec<String> {
    let tables = |file: &File| file.words_after("CREATE TABLE|CREATE VIRTUAL TABLE");
    let owners: BTreeMap<String, Unit> = files
        .iter()
        .flat_map(|file| tables(file).into_iter().map(|table| (table, file.unit())))
        .collect();
    let (mut faults, mut among_subjects) = (Vec::new(), BTreeSet::new());
    for file in files {
        let queried = file.words_after("FROM|JOIN|INTO|UPDATE|IGNORE");
        let queried = queried.iter().filter_map(|table| owners.get(table).cloned());
        let user = file.unit();
        for used in file.imports().into_iter().chain(queried).unique() {
            if height(&used) > height(&user) {
                faults
                    .push(format!("{} uses {}::{}, which is above it", file.path, used.0, used.1));
            } else if user.0 == "subjects" && used.0 == "subjects" && user != used {
                among_subjects.insert((user.1.clone(), used.1));
            }
        }
    }
    let cycle = cycles(among_subjects);
    faults.extend(cycle.iter().map(|(user, used)| format!("{user} uses {used}, in a cycle")));
    faults
}

/// Drops the edges that lead into a dead end or out of one, until only cycles are left.
fn cycles(mut edges: BTreeSet<(String, String)>) -> BTreeSet<(String, String)> {
    loop {
        let (users, used): (BTreeSet<String>, BTreeSet<String>) = edges.iter().cloned().unzip();
        let before = edges.len();
        edges.retain(|(from, to)| used.contains(from) && users.contains(to));
        if edges.len() == before {
            return edges;
        }
    }
}

#[test]
fn uses_point_down_and_subjects_form_no_cycle() {
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let mut files = Vec::new();
    for found in WalkDir::new(&source).into_iter().map(Result::unwrap) {
        let parts = found.path().strip_prefix(&source).unwrap().iter();
        let path = parts.map(|part| part.to_str().unwrap()).join("/");
        if path.ends_with(".rs") && !path.ends_with("tests.rs") && !path.contains("/tests/") {
            files.push(File::new(&path, &fs::read_to_string(found.path()).unwrap()));
        }
    }

    let outside = files.iter().filter(|file| height(&file.unit()) == LAYERS.len());
    assert_eq!(outside.map(|file| &file.path).sorted().collect_vec(), ["lib.rs", "testing.rs"]);
    assert_eq!(faults(&files), [""; 0]);
}

#[test]
fn each_way_of_breaking_the_layers_is_found() {
    let work = r#"use crate::subjects::lease; const VIEWS: &str = "CREATE TABLE view_work (x)";"#;
    for (path, code, count) in [
        ("subjects/lease/mod.rs", "use crate::kernel::{Call, agent}; use super::lease;", 0),
        ("kernel/call.rs", "use crate::subjects::work;", 1),
        ("kernel/call.rs", "use crate::{kernel::Call, flows};", 1),
        ("kernel/call.rs", "let all = crate::SUBJECTS;", 1),
        ("kernel/agent/key.rs", "super::super::super::transfer::sync::run();", 1),
        ("kernel/call.rs", r#"let sql = "SELECT x FROM view_work";"#, 1),
        ("subjects/lease/mod.rs", "use crate::subjects::{init, work};", 2),
        ("subjects/lease/mod.rs", "use super::work;", 2),
    ] {
        let found = faults(&[File::new("subjects/work/mod.rs", work), File::new(path, code)]);
        assert_eq!(found.len(), count, "{code}: {found:?}");
    }
}
