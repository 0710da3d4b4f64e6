//! Settings that keep Qwen Code from running Baton's hooks or tools.

use std::path::PathBuf;

use super::{ADAPTER, settings_file};
use crate::Machine;
use crate::adapter::{claude, gemini, rules};
use crate::format::Syntax;

/// The variables behind `--bare` and `--safe-mode`.
const VARIABLES: [&str; 2] = ["QWEN_CODE_SIMPLE", "QWEN_CODE_SAFE_MODE"];

pub fn to_hooks(machine: &Machine) -> Vec<String> {
    let is_off = |file: &PathBuf| Syntax::Commented.peek(file)["disableAllHooks"] == true;
    let files = settings_files(machine).filter(is_off);
    let in_files = files.map(|file| rules::hooks_off("`disableAllHooks`", &file));
    in_files.chain(rules::hooks_off_by_variables(machine, &VARIABLES)).collect()
}

/// Qwen Code has both Gemini CLI's settings for a server and Claude Code's permission rules.
pub fn to_tools(machine: &Machine) -> Vec<String> {
    let in_file = |file: PathBuf| {
        let of_server = gemini::obstacles::in_settings(&file, ADAPTER.tool_prefix);
        [of_server, claude::obstacles::in_file(&file, Syntax::Commented)].concat()
    };
    settings_files(machine).flat_map(in_file).collect()
}

fn settings_files(machine: &Machine) -> impl Iterator<Item = PathBuf> {
    let in_projects = machine.projects_here().into_iter();
    let in_projects = in_projects.map(|project| project.join(".qwen").join("settings.json"));
    std::iter::once(settings_file(machine)).chain(in_projects)
}
