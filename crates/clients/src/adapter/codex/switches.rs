//! Settings that keep Codex from running any of Baton's hooks.

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::{CONFIG_FILE, HOOKS_FILE, folder, trust};
use crate::Machine;
use crate::adapter::rules;
use crate::format::{Listed, Toml};
use crate::session::finder::entries;

/// The folder of the settings that an administrator controls.
const SYSTEM: &str = if cfg!(windows) { r"C:\ProgramData\OpenAI\Codex" } else { "/etc/codex" };

pub fn find(machine: &Machine) -> Vec<String> {
    let (own, system) = (folder(machine), Path::new(SYSTEM));
    let requirements = system.join("requirements.toml");
    let user_file = own.join(CONFIG_FILE);
    let user = Toml::peek(&user_file);

    // The system's `config.toml` only gives defaults, which the person's own overrides.
    let defaults = feature(&user).is_none().then(|| system.join(CONFIG_FILE));
    let profiles = entries(&own).map(|entry| entry.path());
    let profiles = profiles.filter(|file| file.to_string_lossy().ends_with(".config.toml"));
    let projects =
        machine.projects_with(user["projects"].as_object().into_iter().flat_map(|it| it.keys()));
    let in_projects = projects.iter().map(|project| project.join(".codex").join(CONFIG_FILE));
    let mut files: Vec<PathBuf> = in_projects.filter(|file| *file != user_file).collect();
    files.extend([user_file, system.join("managed_config.toml"), requirements.clone()]);
    files.extend(defaults.into_iter().chain(profiles));

    let switch = |file: &PathBuf| match feature(&Toml::peek(file))? {
        (name, false) => Some(rules::hooks_off(format!("`features.{name}`"), file)),
        (_, true) => None,
    };
    let mut found: Vec<String> = files.iter().filter_map(switch).collect();
    if Toml::peek(&requirements)["allow_managed_hooks_only"] == true {
        found.push(rules::hooks_off("`allow_managed_hooks_only`", &requirements));
    }
    let hooks_file = own.join(HOOKS_FILE);
    found.extend(rejection(&hooks_file).map(|cause| rules::hooks_off(cause, &hooks_file)));
    found.extend(trust::obstacle(machine));
    found
}

/// The name and value of the setting that turns hooks on or off, if `config` has it. `codex_hooks` is its older name.
fn feature(config: &Value) -> Option<(&'static str, bool)> {
    let setting = |name| Some((name, config["features"][name].as_bool()?));
    ["hooks", "codex_hooks"].into_iter().find_map(setting)
}

/// What in `hooks.json`, though it is valid JSON, makes Codex ignore the whole file.
fn rejection(file: &Path) -> Option<String> {
    let bytes = std::fs::read(file).ok()?;
    if bytes.starts_with("\u{feff}".as_bytes()) {
        return Some("The byte order mark".to_owned());
    }
    let root: Value = serde_json::from_slice(&bytes).ok()?;
    let is_unknown = |key: &&String| !matches!(key.as_str(), "hooks" | "description");
    if let Some(key) = root.as_object()?.keys().find(is_unknown) {
        return Some(format!("The unknown key `{key}`"));
    }
    let is_malformed = |Listed { place, hook, .. }: &&Listed| {
        let is_whole = hook["timeout"].is_null() || hook["timeout"].is_u64();
        place.member.is_some() && !(hook["type"].is_string() && is_whole)
    };
    let hooks = Listed::all(&root["hooks"]);
    let event = &hooks.iter().find(is_malformed)?.place.event;
    Some(format!("A hook on {event} with no `type`, or a `timeout` that is no whole number,"))
}
