//! The DISCOVER stage of INIT: lists the available tools, MCP servers, agents and skills, without starting or
//! contacting any.

use itertools::Itertools;
use serde_json::Value;

use super::Problem;
use super::files::{self, Unusable};
use super::markdown::Document;
use super::run::Run;

const SKILL_FOLDERS: &[&str] = &["skills", ".agents/skills", ".claude/skills"];

impl Run<'_> {
    pub(super) fn discover(&mut self) {
        self.note_all("Framework tools", self.options.tools.clone());
        if let Some(config) = self.json(".mcp.json") {
            let servers = config["mcpServers"].as_object().or(config["servers"].as_object());
            let servers = servers.into_iter().flatten();
            self.note_all("MCP servers", servers.map(describe_server).collect());
        }
        if let Some(config) = self.json("agents.json") {
            self.note_all("Agent profiles", profile_names(config.get("agents").unwrap_or(&config)));
        }
        let skills = self.skill_files().into_iter().filter_map(|path| {
            let name = Document::parse(&self.source(&path)?.text).labelled("name");
            name.map(|name| name.text).or_else(|| Some(path.rsplit('/').nth(1)?.into()))
        });
        self.note_all("Skills", skills.collect());
    }

    pub(super) fn skill_files(&self) -> Vec<String> {
        let in_folder = |folder: &'static &str| {
            let real = files::resolve(&self.root, folder).ok();
            let names = real.and_then(|real| files::list(&real).ok()).unwrap_or_default();
            names.into_iter().map(move |name| format!("{folder}/{name}/SKILL.md"))
        };
        SKILL_FOLDERS
            .iter()
            .flat_map(in_folder)
            .filter(|path| self.root.join(path).exists())
            .collect()
    }

    fn note_all(&mut self, label: &str, names: Vec<String>) {
        // The names come from untrusted files, so they are shortened and stripped of control characters.
        let short =
            |name: &String| name.chars().filter(|c| !c.is_control()).take(100).collect::<String>();
        let listed = names.iter().map(short).join(", ");
        self.note(format!("{label}: {}", if names.is_empty() { "none" } else { &listed }));
    }

    fn json(&mut self, path: &str) -> Option<Value> {
        let problem = match self.read(path).map(|source| serde_json::from_str(&source.text)) {
            Ok(Ok(value)) => return Some(value),
            Err(Unusable::Missing) => return None,
            Err(cause) => cause.problem(path),
            Ok(Err(error)) => {
                let message = format!("{path} is not valid JSON: {error}.");
                Problem::new(path, error.line(), message, "Correct the syntax.")
            }
        };
        self.warn(problem);
        None
    }
}

/// Describes an MCP server by name, transport and host only, since its arguments, variables and full URL may hold
/// secrets.
fn describe_server((name, server): (&String, &Value)) -> String {
    let Some(url) = server["url"].as_str() else { return format!("{name} (stdio)") };
    let authority = url.split("://").nth(1).and_then(|rest| rest.split(['/', '?', '#']).next());
    let host = authority.and_then(|authority| authority.rsplit('@').next()).unwrap_or("unknown");
    format!("{name} ({}, {host})", server["type"].as_str().unwrap_or("http"))
}

fn profile_names(profiles: &Value) -> Vec<String> {
    let name = |profile: &Value| {
        profile["name"].as_str().or(profile["id"].as_str()).or(profile.as_str()).map(String::from)
    };
    match profiles {
        Value::Array(profiles) => profiles.iter().filter_map(name).collect(),
        Value::Object(profiles) => profiles.keys().cloned().collect(),
        _ => Vec::new(),
    }
}
