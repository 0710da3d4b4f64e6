//! What any release wrote still opens, and no name that it offered goes away. The files are in `tests/compatibility`.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use crate::prelude::*;

const FIXTURES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../tests/compatibility");
const DECADE: i64 = 10 * 365 * 24 * 60 * 60;

/// A new machine with a clone of the fixture's project, a copy of one release's files, and a clock to set.
struct Visit {
    shop: Folder,
    files: Folder,
    shim: Shim,
}

impl Visit {
    fn each() -> impl Iterator<Item = Self> {
        let paths = Path::new(FIXTURES).read_dir().unwrap().map(|found| found.unwrap().path());
        let releases: Vec<PathBuf> = paths.filter(|path| path.is_dir()).collect();
        assert!(!releases.is_empty());
        releases.into_iter().map(|release| {
            let shop = project();
            shop.git("remote add origin https://example.invalid/shop.git").ok();
            shop.run("cp", "-r").arg(release).arg("../old").ok();
            let (files, shim) = (shop.sandbox.home().folder("old"), shop.sandbox.shim());
            Self { shop, files, shim }
        })
    }

    /// Starts a daemon with its clock set to when the fixture was made, so that nothing in it has expired.
    fn serve(&self) -> Process {
        let made_at: i64 = self.files.read("made-at").trim().parse().unwrap();
        self.shim.shift_clock(made_at + 1 - jiff::Timestamp::now().as_second());
        self.shim.serve()
    }

    fn assert_artefact_is_there(&self) {
        let id = self.files.read("artefact-id");
        assert_eq!(self.shop.baton("artefact get").arg(id.trim()).ok(), "a long build log");
    }

    /// Asserts that the data which should not expire is still there ten years later.
    fn assert_all_else_is_there(&self) {
        self.shim.shift_clock(DECADE);
        let then: Value = serde_json::from_str(&self.files.read("verified.json")).unwrap();
        let now = self.shop.baton("verify").json();
        assert!(now.number("entries") >= then.number("entries"), "{now}");

        let claude = self.shop.agent("claude");
        assert_eq!(claude.state("task"), json!({ "step": 3 }));
        assert_has!(claude.resume(1000), "Add login", "Check the password");
        let facts = claude.call("query_facts", json!({ "entity": "api" }));
        assert_eq!(facts.column("rows", "value"), ["9090"]);
        assert_has!(self.shop.baton("memory history api port").ok(), "8080");
        assert_has!(self.shop.baton("memory search sqlite").ok(), "Use SQLite");
        assert_has!(
            claude.call("retrieve_cases", json!({ "task": "Speed up the build" })),
            "linker"
        );
        assert_has!(self.shop.baton("constraint list").ok(), "Never force-push to main");
        claude.checkpoint(json!({ "objective": "Add login", "next_action": "Ship it" }));
    }
}

#[test]
fn a_store_opens_and_its_envelope_is_accepted() {
    for visit in Visit::each() {
        visit.files.run("cp", "-r store/.").arg(visit.shop.sandbox.data()).ok();
        let _daemon = visit.serve();
        let codex = visit.shop.agent("codex");
        codex.call("list_sessions", json!({}));
        visit.shop.baton("handoff accept ../old/envelope.json --agent codex").ok();
        assert_eq!(codex.state("task"), json!({ "step": 3 }));
        assert_has!(visit.shop.baton("sync devices").ok(), "desk");
        visit.assert_artefact_is_there();
        visit.assert_all_else_is_there();
    }
}

#[test]
fn an_export_verifies_and_is_imported() {
    for visit in Visit::each() {
        let _daemon = visit.serve();
        visit.files.baton("verify export.jsonl").ok();
        visit.files.baton("import export.jsonl --trust").ok();
        visit.assert_all_else_is_there();
    }
}

#[test]
fn a_backup_is_restored() {
    for visit in Visit::each() {
        visit.files.baton("restore backup.tar --yes").ok();
        let _daemon = visit.serve();
        visit.assert_artefact_is_there();
        visit.assert_all_else_is_there();
    }
}

#[test]
fn a_remote_is_joined_with_its_recovery_code() {
    for visit in Visit::each() {
        let _daemon = visit.serve();
        let (remote, code) = (visit.files.path.join("remote"), visit.files.read("recovery-code"));
        visit.files.baton("sync join --name later --invite").arg(code.trim()).arg(remote).ok();
        visit.assert_artefact_is_there();
        visit.assert_all_else_is_there();
    }
}

/// With BATON_RECORD_NAMES set, this test adds new names to the recorded list. Removing a name is done by hand.
#[test]
fn no_operation_route_command_or_argument_goes_away() {
    let mut names = BTreeSet::new();
    for spec in baton_api::operations() {
        let name = spec.name;
        names.insert(format!("{} {name}", if spec.is_tool() { "tool" } else { "operation" }));
        names.insert(format!("operation {name}"));
        names.extend(spec.arguments().map(|(argument, _)| format!("operation {name} {argument}")));
        names.extend(spec.aliases.iter().map(|(alias, _)| format!("operation {name} {alias}")));
        names.extend(
            spec.routes.iter().map(|route| format!("route {:?} {}", route.method, route.path)),
        );
    }
    add_commands(&sandbox(), "", &mut names);

    let file = Path::new(FIXTURES).join("names.txt");
    let promised = fs::read_to_string(&file).unwrap();
    let gone = Vec::from_iter(promised.lines().filter(|name| !names.contains(*name)));
    assert!(gone.is_empty(), "these have gone: {gone:#?}");
    if std::env::var_os("BATON_RECORD_NAMES").is_some() {
        return fs::write(file, String::from_iter(names.into_iter().map(|name| name + "\n")))
            .unwrap();
    }
    let new = Vec::from_iter(names.iter().filter(|name| !promised.lines().any(|old| old == *name)));
    assert!(new.is_empty(), "run this with BATON_RECORD_NAMES=1 to promise these too: {new:#?}");
}

/// Adds to `names` every subcommand and argument below `command`, by reading its help. A positional argument is
/// recorded by its position.
fn add_commands(sandbox: &Sandbox, command: &str, names: &mut BTreeSet<String>) {
    let help = sandbox.baton(command).arg("-h").ok();
    names.insert(format!("baton{command}"));
    let aliases = help.split("[alias:").skip(1).filter_map(|rest| rest.split_once(']'));
    names.extend(aliases.map(|(alias, _)| format!("baton{command} {}", alias.trim())));
    for (heading, rows) in help.split("\n\n").filter_map(|section| section.split_once(":\n")) {
        // Skip deeply indented rows, which continue the description of the row above.
        let rows = rows.lines().filter(|row| !row.starts_with("       "));
        for (position, row) in rows.map(|row| row.trim().split("  ").next().unwrap()).enumerate() {
            match heading {
                "Examples" => {}
                "Arguments" => drop(names.insert(format!("baton{command} <{}>", position + 1))),
                _ if row.starts_with('-') => {
                    let flags = row.split([' ', ',']).filter(|word| word.starts_with('-'));
                    let flags = flags.map(|flag| format!("baton{command} {flag}"));
                    names.extend(flags.filter(|flag| command.is_empty() || !is_global(flag)));
                }
                _ if row == "help" => {}
                _ => add_commands(sandbox, &format!("{command} {row}"), names),
            }
        }
    }
}

fn is_global(flag: &str) -> bool {
    [" -h", " --help", " --json", " --workspace", " --home", " --as-person"]
        .iter()
        .any(|it| flag.ends_with(it))
}
