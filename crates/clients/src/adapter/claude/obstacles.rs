//! Settings that keep Claude Code from running Baton's tools.

use std::path::Path;

use super::{SERVER_RULE, all_settings_files};
use crate::Machine;
use crate::adapter::rules;
use crate::format::Syntax;

pub fn find(machine: &Machine) -> Vec<String> {
    all_settings_files(machine, &machine.project).iter().flat_map(|file| in_file(file)).collect()
}

fn in_file(file: &Path) -> Vec<String> {
    let settings = Syntax::Strict.peek(file);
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
