//! Settings that keep Claude Code from running Baton's tools.

use std::path::Path;

use super::{SERVER_RULE, all_settings_files};
use crate::Machine;
use crate::adapter::rules;
use crate::format::Syntax;

pub fn find(machine: &Machine) -> Vec<String> {
    let files = all_settings_files(machine, &machine.project);
    files.iter().flat_map(|file| in_file(file, Syntax::Strict)).collect()
}

pub fn in_file(file: &Path, syntax: Syntax) -> Vec<String> {
    let settings = syntax.peek(file);
    let mut found = Vec::new();
    // A `deny` or `ask` rule overrides an `allow` rule, whichever settings file each is in.
    for list in ["deny", "ask"] {
        for rule in rules::texts(&settings["permissions"][list]) {
            if rule == SERVER_RULE || rules::matches_a_tool(rule, &format!("{SERVER_RULE}__")) {
                found.push(rules::overridden_by(format!("The `{list}` rule `{rule}`"), file));
            }
        }
    }
    found
}
