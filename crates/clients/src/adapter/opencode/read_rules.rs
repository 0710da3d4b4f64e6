//! Checks a file against OpenCode's `read` permissions. The last matching rule decides, and a project's rules come
//! after the person's.

use std::path::{Path, PathBuf};

use globset::Glob;
use serde_json::Value;

use super::Variant;
use crate::Machine;
use crate::read_rules::{Target, real_home, settings};

struct Rule<'a> {
    action: &'a str,
    resource: &'a str,
    effect: &'a str,
}

impl Variant {
    pub fn denies_reading(&self, machine: &Machine, target: &Target<'_>) -> Option<PathBuf> {
        let (file, is_allowed) =
            self.all_config_files(machine, target.folders.iter()).into_iter().rev().find_map(
                |file| {
                    let settings = settings(&file);
                    let decisive =
                        rules(&settings).into_iter().rfind(|rule| covers(rule, machine, target))?;
                    Some((file, decisive.effect == "allow"))
                },
            )?;
        (!is_allowed).then_some(file)
    }
}

/// Extracts the permission rules from OpenCode's settings. Version 1 nests them under `permission`, where a value with
/// no pattern applies to `*`. Version 2 lists them under `permissions`.
fn rules(settings: &Value) -> Vec<Rule<'_>> {
    fn entries(value: &Value) -> Vec<(&str, &Value)> {
        match value {
            Value::Object(fields) => fields.iter().map(|(name, value)| (&**name, value)).collect(),
            effect => vec![("*", effect)],
        }
    }
    let nested = entries(&settings["permission"]).into_iter().flat_map(|(action, resources)| {
        entries(resources).into_iter().filter_map(move |(resource, effect)| {
            Some(Rule { action, resource, effect: effect.as_str()? })
        })
    });
    let listed = settings["permissions"].as_array().into_iter().flatten().filter_map(|rule| {
        let [action, resource, effect] =
            ["action", "resource", "effect"].map(|key| rule[key].as_str());
        Some(Rule { action: action?, resource: resource?, effect: effect? })
    });
    nested.chain(listed).collect()
}

fn covers(rule: &Rule<'_>, machine: &Machine, target: &Target<'_>) -> bool {
    let matches = |pattern: &str, path: &Path| {
        Glob::new(pattern).is_ok_and(|glob| glob.compile_matcher().is_match(path))
    };
    let matches_below = |pattern: &str, base: &Path| {
        target.path.strip_prefix(base).is_ok_and(|relative| matches(pattern, relative))
    };
    matches!(rule.action, "read" | "*")
        && match ["~/", "$HOME/"].iter().find_map(|home| rule.resource.strip_prefix(home)) {
            Some(in_home) => matches_below(in_home, &real_home(machine)),
            None => {
                matches(rule.resource, target.path)
                    || target.folders.first().is_some_and(|root| matches_below(rule.resource, root))
            }
        }
}
