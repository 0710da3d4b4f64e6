//! Builds a sample project from a TOML script, whose steps are run as real git commits and real calls to Baton.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use baton_api::wire::{Identity, Origin};
use baton_api::{Client, Error, Home, Result};
use serde::Deserialize;
use serde_json::{Map, Value};

use super::stage::{commit, git};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Script {
    step: Vec<Step>,
}

/// One step of a script. Its fields are optional actions, carried out in the order listed.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Step {
    branch: Option<String>,
    /// The files to write: a map from path to text.
    write: BTreeMap<String, String>,
    /// Makes a commit with this message. Later steps can refer to its hash as `${commit}`.
    commit: Option<String>,
    /// The agent that makes the call. If absent, the person makes it.
    agent: Option<String>,
    call: Option<String>,
    with: Map<String, Value>,
    /// Names the call's reply, so that later steps can refer to its string fields as `${NAME.FIELD}`.
    name: Option<String>,
}

pub struct Player<'a> {
    home: &'a Home,
    repository: &'a Path,
    /// The values to substitute for `${…}` in the arguments of calls.
    values: BTreeMap<String, String>,
}

impl<'a> Player<'a> {
    pub fn new(home: &'a Home, repository: &'a Path) -> Self {
        Self { home, repository, values: BTreeMap::new() }
            .with("folder", repository.display().to_string())
    }

    pub fn with(mut self, name: &str, value: String) -> Self {
        self.values.insert(name.to_owned(), value);
        self
    }

    pub fn play(mut self, script: &str) -> Result<()> {
        let script: Script = toml::from_str(script).map_err(Error::internal)?;
        fs::create_dir_all(self.repository)
            .map_err(|error| Error::file("create", self.repository, &error))?;
        git(self.repository, &["init", "--initial-branch=main"])?;
        script.step.into_iter().try_for_each(|step| self.take(step))
    }

    fn take(&mut self, step: Step) -> Result<()> {
        if let Some(branch) = &step.branch {
            git(self.repository, &["checkout", "-b", branch])?;
        }
        for (path, text) in &step.write {
            let file = self.repository.join(path);
            fs::create_dir_all(file.parent().unwrap_or(self.repository))
                .and_then(|()| fs::write(&file, text))
                .map_err(|error| Error::file("write", &file, &error))?;
        }
        if let Some(message) = &step.commit {
            self.values.insert("commit".to_owned(), commit(self.repository, message)?);
        }
        let Some(operation) = &step.call else { return Ok(()) };

        let mut input = Value::Object(step.with);
        self.fill(&mut input);
        let reply = self.client(step.agent)?.call_json(operation, &input)?;
        let Some(name) = &step.name else { return Ok(()) };
        let reply: Map<_, _> = serde_json::from_str(reply.get()).map_err(Error::internal)?;
        self.values.extend(reply.iter().filter_map(|(field, value)| {
            Some((format!("{name}.{field}"), value.as_str()?.to_owned()))
        }));
        Ok(())
    }

    fn client(&self, agent: Option<String>) -> Result<Client> {
        let identity = agent.map_or(Identity::Person, Identity::Agent);
        let folder = Some(self.repository.to_owned());
        Client::new(self.home.clone(), Origin { identity, folder, ..Origin::default() })
            .map(Client::as_run)
    }

    fn fill(&self, value: &mut Value) {
        match value {
            Value::String(text) => {
                for (name, value) in &self.values {
                    *text = text.replace(&format!("${{{name}}}"), value);
                }
            }
            Value::Array(items) => items.iter_mut().for_each(|item| self.fill(item)),
            Value::Object(fields) => fields.values_mut().for_each(|field| self.fill(field)),
            _ => {}
        }
    }
}
