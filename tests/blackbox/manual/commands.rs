//! Every `baton` command that a page shows is tried on the real binary.
//!
//! Those in fenced blocks are run by a shell, in the page's order, in a project of the page's own. There:
//! - a command must exit with 0, unless its comment says "exits with N";
//! - one whose comment says "on the laptop" runs on a second machine;
//! - `wk_…` and the like, `CODE` and `FINGERPRINT` are copied from the latest output that has one.
//!
//! Those in running text are often incomplete, so they are parsed and not run.

use std::cell::LazyCell;
use std::os::unix::fs::symlink;
use std::process::Output;

use regex::{Captures, Regex};

use super::page::{Page, repository};
use super::{abandoned_project, assert_none};
use crate::prelude::*;

/// Sample values for the placeholders in inline commands that do not accept an arbitrary word.
const SAMPLES: &[(&str, &str)] = &[
    ("CLIENT", "claude"),
    ("COMMAND", "resume"),
    ("MOMENT", "start"),
    ("SHELL", "bash"),
    ("MIB", "100"),
];

/// A simulated user, who runs the commands that a page of the manual shows.
struct Reader {
    desk: Folder,
    laptop: LazyCell<Folder>,
    printed: Vec<String>,
}

impl Reader {
    fn new() -> Self {
        let laptop: fn() -> Folder = || installed(project());
        let desk = installed(furnished(abandoned_project()));
        Self { desk, laptop: LazyCell::new(laptop), printed: Vec::new() }
    }

    fn types(&mut self, line: &str) -> Result<(), String> {
        let (command, comment) = line.split_once(" # ").unwrap_or((line, ""));
        let folder = if comment.contains("on the laptop") { &self.laptop } else { &self.desk };
        let output = shell(folder, &self.filled(command.trim()));
        self.printed.push(String::from_utf8_lossy(&output.stdout).into_owned());

        let has_screens = repository().join("ui/dist/index.html").exists();
        let expected = match comment.split_once("exits with ") {
            Some((_, status)) => status[..1].parse().unwrap(),
            None => i32::from(command.contains("baton ui") && !has_screens),
        };
        if output.status.code() == Some(expected) {
            return Ok(());
        }
        Err(format!("`{line}` should exit with {expected}: {output:?}"))
    }

    fn filled(&self, command: &str) -> String {
        // Add `--yes`, since there is no terminal on which to confirm.
        let command = Regex::new(r"^baton setup( --undo)?$").unwrap().replace(command, "$0 --yes");
        let media = self.desk.sandbox.path("media");
        let command = command.replace("/media/", &format!("{}/", media.display()));
        let copy = |placeholder: &Captures<'_>| {
            let shape = match &placeholder[0] {
                "CODE" => r"baton-invite-\w+".to_owned(),
                "FINGERPRINT" => r"\b[0-9a-f]{32}\b".to_owned(),
                id => format!(r"\b{}\w{{16,}}", id.trim_end_matches('…')),
            };
            let shape = Regex::new(&shape).unwrap();
            let found = self.printed.iter().rev().find_map(|output| shape.find(output));
            found.map_or(&placeholder[0], |it| it.as_str()).to_owned()
        };
        let placeholders = Regex::new(r"\b([a-z]+_…|CODE\b|FINGERPRINT\b)").unwrap();
        placeholders.replace_all(&command, copy).into_owned()
    }
}

/// Adds to the project the work, facts and files that the manual's examples assume.
fn furnished(shop: Folder) -> Folder {
    shop.sandbox.configure("port = 0\n[init]\ndisk_limit_percent = 100\n");
    let (claude, codex) = (shop.agent("claude"), shop.agent("codex"));
    shop.write("src/draft.rs", "// Uncommitted, and so in a snapshot.\n");
    let saved = claude.checkpoint(json!({ "next_action": "Document the limit" }));
    claude.call("create_handoff", json!({ "session_id": saved["session_id"] }));
    claude.call("punch_in", json!({ "resource": "src/limiter.rs" }));
    claude.call("store_fact", json!({ "entity": "login", "key": "attempts", "value": "5" }));
    codex.call("store_fact", json!({ "entity": "login", "key": "attempts", "value": "10" }));
    shop.write("AGENTS.md", "Run the tests before you commit.\n");

    let home = shop.sandbox.home();
    home.write("notes/deploys.md", "We deploy on Tuesdays.\n");
    for folder in ["../media/stick", ".claude", "code", "tides"] {
        home.folder(folder);
    }
    shop
}

fn installed(folder: Folder) -> Folder {
    let bin = folder.sandbox.home().folder("bin");
    symlink(folder.sandbox.binary(), bin.path.join("baton")).unwrap();
    folder
}

fn shell(folder: &Folder, command: &str) -> Output {
    let bash = folder.run("bash", "-o pipefail -c").env("HF_HUB_OFFLINE", "1");
    bash.arg(format!("PATH=~/bin:$PATH\n{command}")).output()
}

#[test]
fn every_command_in_a_block_runs() {
    // Matches `baton` as a command: at the start of the line, after a shell operator, or after variable assignments.
    let calls_baton = Regex::new(r"(^|[|;&(])\s*(\w+=\S+ +)*baton( |$)").unwrap();
    let (mut faults, mut tried) = (Vec::new(), 0);
    for page in Page::all() {
        let script = String::from_iter(page.blocks().into_iter().map(|(_, text)| text));
        let script = script.replace("\\\n", "");
        let mut reader = None;
        for line in script.lines().filter(|line| calls_baton.is_match(line)) {
            let outcome = reader.get_or_insert_with(Reader::new).types(line);
            faults.extend(outcome.err().map(|fault| page.fault(fault)));
            tried += 1;
        }
    }
    assert_none(faults);
    assert!(tried > 50, "{tried}");
}

/// The arguments of an inline `baton …` command, including optional parts and the first of any alternatives.
fn words(span: &str) -> Option<Vec<String>> {
    let plain = span.strip_prefix("baton ")?.replace(['[', ']', '…'], "");
    let words = shlex::split(&plain).unwrap().into_iter().map(|word| {
        let word = word.split('|').next().unwrap();
        SAMPLES.iter().find(|(name, _)| *name == word).map_or(word, |(_, it)| it).to_owned()
    });
    Some(words.collect())
}

#[test]
fn every_command_in_running_text_parses() {
    let sandbox = sandbox();
    // Append `--help`: clap rejects any wrong argument before reaching it, and it keeps the command from running.
    let parses = |words: &Vec<String>| {
        let output = words.iter().fold(sandbox.baton(""), Cmd::arg).arg("--help").output();
        output.status.success() && !output.stdout.is_empty()
    };
    for wrong in ["baton wrok", "baton work list --oldest", "baton hook claude finish"] {
        assert!(!parses(&words(wrong).unwrap()), "{wrong}");
    }
    let mut pages = Page::all();
    // Skip format.md, whose signing domains, such as `baton entry v1`, look like commands.
    pages.retain(|page| !page.path.ends_with("format.md"));
    assert_none(pages.iter().flat_map(|page| {
        let wrong = page.spans().filter(|span| words(span).is_some_and(|words| !parses(&words)));
        wrong.map(|span| page.fault(format!("`{span}` does not parse")))
    }));
}
