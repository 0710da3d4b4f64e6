//! Settings that keep Claude Code from running any of Baton's hooks.

use std::path::Path;

use super::{MANAGED, all_settings_files, state_file};
use crate::Machine;
use crate::adapter::rules;
use crate::format::Syntax;

/// The variables behind `--bare` and `--safe-mode`.
const VARIABLES: [&str; 2] = ["CLAUDE_CODE_SIMPLE", "CLAUDE_CODE_SAFE_MODE"];

pub fn find(machine: &Machine) -> Vec<String> {
    let state = Syntax::Strict.peek(&state_file(machine));
    let known = state["projects"].as_object().into_iter().flat_map(|projects| projects.keys());
    let mut files = all_settings_files(machine, machine.projects_with(known));
    // The home folder can be among the projects, and its settings are the person's own.
    files.sort();
    files.dedup();
    let in_files = files.iter().flat_map(|file| in_file(file));
    in_files.chain(rules::hooks_off_by_variables(machine, &VARIABLES)).collect()
}

fn in_file(file: &Path) -> Vec<String> {
    let settings = Syntax::Strict.peek(file);
    let is_overridden = || {
        let local = file.with_file_name("settings.local.json");
        Syntax::Strict.peek(&local)["disableAllHooks"] == false
    };
    let is_managed = file.starts_with(MANAGED);
    let plugins_only = &settings["strictPluginOnlyCustomization"];
    let switches = [
        ("disableAllHooks", settings["disableAllHooks"] == true && !is_overridden()),
        ("allowManagedHooksOnly", is_managed && settings["allowManagedHooksOnly"] == true),
        (
            "strictPluginOnlyCustomization",
            is_managed && (*plugins_only == true || rules::texts(plugins_only).contains(&"hooks")),
        ),
    ];
    let variables =
        VARIABLES.map(|name| (name, settings["env"][name].as_str().is_some_and(rules::is_on)));
    let found = switches.into_iter().chain(variables).filter(|(_, applies)| *applies);
    found.map(|(setting, _)| rules::hooks_off(format!("`{setting}`"), file)).collect()
}
