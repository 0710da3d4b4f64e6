//! Permission rules that keep OpenCode from running Baton's tools.

use std::collections::BTreeSet;
use std::path::PathBuf;

use serde_json::Value;

use super::Variant;
use crate::Machine;
use crate::adapter::rules;
use crate::format::Syntax;

struct Rule {
    pattern: String,
    decision: Value,
    file: PathBuf,
}

impl Variant {
    /// Finds the rules that stop Baton's tools from running. In OpenCode the last matching rule decides, and a tool that no
    /// rule matches is allowed.
    pub fn obstacles(&self, machine: &Machine) -> Vec<String> {
        // Merge as OpenCode does: a later file overrides a rule with the same pattern in place, and appends its new rules.
        let mut merged: Vec<Rule> = Vec::new();
        for rule in self.all_config_files(machine, &machine.project).into_iter().flat_map(rules_in)
        {
            match merged.iter_mut().find(|earlier| earlier.pattern == rule.pattern) {
                Some(earlier) => *earlier = rule,
                None => merged.push(rule),
            }
        }
        let deciding = rules::tool_names("baton_")
            .filter_map(|tool| merged.iter().rfind(|rule| rules::matches(&rule.pattern, &tool)));
        let found: BTreeSet<String> = deciding
            .filter(|rule| rule.decision != "allow")
            .map(|rule| {
                rules::overridden_by(format!("The permission for `{}`", rule.pattern), &rule.file)
            })
            .collect();
        found.into_iter().collect()
    }
}

fn rules_in(file: PathBuf) -> Vec<Rule> {
    let rule = |(pattern, decision)| Rule { pattern, decision, file: file.clone() };
    match Syntax::Relaxed.peek(&file)["permission"].take() {
        Value::Object(rules) => rules.into_iter().map(rule).collect(),
        Value::Null => Vec::new(),
        for_all => vec![rule(("*".to_owned(), for_all))],
    }
}
