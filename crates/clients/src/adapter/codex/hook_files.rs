//! Codex takes hooks from both `config.toml` and `hooks.json`, and warns at every start if both have some. So Baton's
//! hooks go where the person's are.

use std::path::PathBuf;

use serde_json::Value;

use super::{ADAPTER, APPROVAL_MODE, APPROVE, CONFIG_FILE, EVENTS, HOOKS_FILE, folder};
use crate::Machine;
use crate::commands::Commands;
use crate::format::{ConfigFile, Hooks, Json, Listed, Syntax, Toml};

/// The paths of `config.toml` and `hooks.json`, each with its lists of hooks.
pub fn read(machine: &Machine) -> [(PathBuf, Value); 2] {
    let [config, hooks] = [CONFIG_FILE, HOOKS_FILE].map(|name| folder(machine).join(name));
    let lists = [Toml::peek(&config), Syntax::Strict.peek(&hooks)].map(|it| it["hooks"].clone());
    let [in_config, in_hooks] = lists;
    [(config, in_config), (hooks, in_hooks)]
}

pub fn files(machine: &Machine) -> Vec<ConfigFile> {
    let [(config_file, in_config), (hooks_file, in_hooks)] = read(machine);
    let commands = Commands::for_recognising(machine, ADAPTER.id.as_str());
    let has_persons = |lists| {
        let is_persons =
            |hook: &Listed| hook.as_batons(&commands).is_none_or(|it| it.remainder.is_some());
        Listed::all(lists).iter().any(is_persons)
    };
    let belongs_in_config = match (has_persons(&in_config), has_persons(&in_hooks)) {
        (true, false) => true,
        (false, true) => false,
        _ => !Listed::batons(&in_config, &commands).is_empty(),
    };
    let on = |events, other: Value| Hooks { moving_from: Some(other), ..Hooks::on(events) };
    // The file that does not get Baton's hooks loses any that it has.
    let elsewhere = || Hooks { retired: EVENTS, ..Hooks::on(&[]) };
    let (for_config, for_hooks) = match belongs_in_config {
        true => (on(EVENTS, in_hooks), elsewhere()),
        false => (elsewhere(), on(EVENTS, in_config)),
    };
    vec![
        ConfigFile::new(
            config_file,
            Toml { permission: (APPROVAL_MODE, APPROVE), hooks: for_config },
        ),
        ConfigFile::new(hooks_file, Json::new(Syntax::Strict).hooks(for_hooks)),
    ]
}
