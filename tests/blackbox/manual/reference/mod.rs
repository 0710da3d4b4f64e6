//! The generated parts of `docs/reference` are current. With BATON_REGENERATE set, they are written afresh.

mod command_line;
mod operations;
mod settings;

use std::fs;

use super::page::{GENERATED, Page, repository};
use crate::prelude::*;

#[track_caller]
fn assert_current(name: &str, generated: &str) {
    let page = Page::read(format!("docs/reference/{name}.md"));
    let current = format!("{}{GENERATED}{generated}", page.written());
    if std::env::var_os("BATON_REGENERATE").is_some() {
        fs::write(repository().join(&page.path), current).unwrap();
    } else {
        assert!(page.text == current, "{}\n{GENERATED}", page.fault("it is stale"));
    }
}

#[test]
fn the_tools_are_current() {
    let core = project().baton("mcp --agent claude --tools core").mcp(Era::Handshake).tools();
    let core = Vec::from_iter(core.iter().map(|tool| tool.text("name")));
    assert_current("tools", &operations::tools(&core));
}

#[test]
fn the_routes_are_current() {
    assert_current("rest", &(operations::routes() + &operations::unlisted()));
}

#[test]
fn the_commands_are_current() {
    assert_current("cli", &command_line::commands(&sandbox()));
}

#[test]
fn the_settings_are_current() {
    assert_current("configuration", &settings::table());
}
