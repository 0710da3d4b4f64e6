//! Settings and policies that keep Gemini CLI from running Baton's tools.

use std::path::Path;

use serde_json::Value;

use super::{folder, settings_file};
use crate::Machine;
use crate::adapter::rules;
use crate::format::{NAME, Syntax, Toml};

const TOOL_PREFIX: &str = "mcp_baton_";
/// The priority that Gemini CLI's policy engine gives to a trusted server. A person's policy with this priority or a
/// higher one is taken to override that trust.
const PRIORITY_OF_TRUST: u64 = 200;

pub fn find(machine: &Machine) -> Vec<String> {
    let mut settings = vec![settings_file(machine)];
    settings.extend(
        machine.project.iter().map(|project| project.join(".gemini").join("settings.json")),
    );
    let policies = std::fs::read_dir(folder(machine).join("policies")).into_iter().flatten();
    let policies = policies
        .filter_map(|entry| Some(entry.ok()?.path()))
        .filter(|file| file.extension().is_some_and(|extension| extension == "toml"));
    let in_policies = policies.filter_map(|file| in_policy(&file));
    settings.iter().flat_map(|file| in_settings(file, TOOL_PREFIX)).chain(in_policies).collect()
}

pub fn in_settings(file: &Path, tool_prefix: &str) -> Vec<String> {
    let settings = Syntax::Commented.peek(file);
    let (server, mcp, tools) =
        (&settings["mcpServers"][NAME], &settings["mcp"], &settings["tools"]);
    let lists_server = |list| rules::texts(list).contains(&NAME);
    let lists_a_tool =
        |list| rules::texts(list).iter().any(|name| rules::matches_a_tool(name, tool_prefix));
    let overrides = [
        ("`\"trust\": false`", server["trust"] == false),
        ("`excludeTools`", !rules::texts(&server["excludeTools"]).is_empty()),
        ("`includeTools`", server["includeTools"].is_array()),
        ("`mcp.excluded`", lists_server(&mcp["excluded"])),
        (
            "`mcp.allowed`",
            !rules::texts(&mcp["allowed"]).is_empty() && !lists_server(&mcp["allowed"]),
        ),
        ("`tools.exclude`", lists_a_tool(&tools["exclude"])),
        ("`tools.confirmationRequired`", lists_a_tool(&tools["confirmationRequired"])),
    ];
    let found = overrides.into_iter().filter(|(_, applies)| *applies);
    found.map(|(setting, _)| rules::overridden_by(setting, file)).collect()
}

fn in_policy(file: &Path) -> Option<String> {
    let policy = Toml::peek(file);
    let rule = policy["rule"].as_array()?.iter().find(|rule| {
        rule["decision"] != "allow"
            && rule["priority"].as_u64() >= Some(PRIORITY_OF_TRUST)
            && is_about_baton(rule)
    })?;
    Some(rules::overridden_by(format!("A `{}` rule", rule["decision"].as_str()?), file))
}

fn is_about_baton(rule: &Value) -> bool {
    let tools = rules::texts(&rule["toolName"]);
    let names_a_tool = |prefix| tools.iter().any(|name| rules::matches_a_tool(name, prefix));
    match rule["mcpName"].as_str() {
        Some(server) => rules::matches(server, NAME) && (tools.is_empty() || names_a_tool("")),
        None => names_a_tool(TOOL_PREFIX),
    }
}
