//! The output and source code that the manual quotes match the real thing.

use std::fs;

use baton_api::Code;
use regex::Regex;

use super::page::{Page, repository};
use super::{abandoned_project, assert_none};
use crate::conversations::{connected, cut_off};
use crate::prelude::*;

#[test]
fn the_briefs_that_are_shown_are_real_ones() {
    let cut_off_project = connected();
    cut_off(&cut_off_project);
    let times_and_ids = Regex::new(r", [\w ]+ \(.* UTC\)|\d+ min ago|_\w{16}").unwrap();
    for (page, project) in [("README.md", cut_off_project), ("docs/work.md", abandoned_project())] {
        let blocks = Page::read(page).blocks();
        let (_, shown) = blocks.iter().find(|(language, _)| language == "markdown").unwrap();
        let real = project.agent("codex").resume(1000);
        let [shown, masked] = [shown, &real].map(|it| times_and_ids.replace_all(it.trim(), ""));
        assert!(shown == masked, "the brief in {page} is now:\n{real}");
    }
}

/// A Rust block is made of excerpts, each under a comment that names its file.
#[test]
fn the_walk_through_quotes_the_source() {
    let page = Page::read("CONTRIBUTING.md");
    let blocks = page.blocks().into_iter().filter(|(language, _)| language == "rust");
    let (mut source, mut quoted) = (String::new(), 0);
    for line in String::from_iter(blocks.map(|(_, text)| text)).lines() {
        match line.strip_prefix("// ") {
            Some(file) => source = fs::read_to_string(repository().join(file)).unwrap(),
            None => assert!(source.contains(line.trim()), "{}", page.fault(line)),
        }
        quoted += 1;
    }
    assert!(quoted > 10, "{quoted}");
}

#[test]
fn every_error_code_is_listed_with_its_status() {
    let page = Page::read("docs/interfaces.md");
    let schema = schemars::schema_for!(Code).to_value().to_string();
    let names = Regex::new(r#""([A-Z_]+)""#).unwrap();
    let codes = names.find_iter(&schema).map(|it| serde_json::from_str(it.as_str()).unwrap());
    let mut codes: Vec<Code> = codes.collect();
    assert!(codes.contains(&Code::NotFound), "{schema}");
    codes.retain(|code| {
        let row = Regex::new(&format!(r"`{code}`.* \| {}", code.http_status())).unwrap();
        !row.is_match(&page.text)
    });
    assert_none(codes.iter().map(|code| page.fault(format!("{code} is not in the table"))));
}

/// The table of environment variables is written by hand, so this compares it with the names in the source.
#[test]
fn the_variables_listed_are_those_that_the_source_reads() {
    let page = Page::read("docs/reference/configuration.md");
    let grep =
        sandbox().home().run("grep", r#"-rhoE --include=*.rs --exclude-dir=tests "[A-Z_]+""#);
    let found = grep.arg(repository().join("crates")).ok().replace('"', "");
    let read = Vec::from_iter(found.lines());
    let variable = Regex::new("^[A-Z]+(_[A-Z]+)+$").unwrap();
    let listed = Vec::from_iter(page.spans().filter(|span| variable.is_match(span)));

    let unread = listed.iter().filter(|name| !read.contains(&name.as_str()));
    assert_none(unread.map(|name| page.fault(format!("nothing reads {name}"))));
    let own = read.iter().filter(|name| name.starts_with("BATON_"));
    let unlisted = own.filter(|name| !listed.iter().any(|it| it == *name));
    assert_none(unlisted.map(|name| page.fault(format!("{name} is not listed"))));
}
