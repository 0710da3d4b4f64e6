//! A project's history, written as steps in TOML, and played as real commits and real calls.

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

/// Its parts are done in this order.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Step {
    branch: Option<String>,
    /// Each file's text, by its path.
    write: BTreeMap<String, String>,
    /// The message of a commit, whose hash is then `${commit}`.
    commit: Option<String>,
    /// Who calls. Without one, the person.
    agent: Option<String>,
    call: Option<String>,
    with: Map<String, Value>,
    /// Makes each text in the reply `${NAME.FIELD}`.
    name: Option<String>,
}

pub struct Player<'a> {
    home: &'a Home,
    repository: &'a Path,
    /// What `${…}` stands for in a call's arguments.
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
