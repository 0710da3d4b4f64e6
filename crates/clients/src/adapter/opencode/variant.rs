//! OpenCode, or a fork of it that keeps the same files under other names.

use std::path::{Path, PathBuf};

use serde_json::json;

use crate::adapter::rules;
use crate::format::{ConfigFile, Grant, Json, Permission, Plugin, Servers, Syntax};
use crate::process::ClientProcess;
use crate::{Adapter, Machine};

pub struct Variant {
    /// Its `program` also names the client's folders, its database and its usual configuration file.
    pub adapter: &'static Adapter,
    /// The names of the configuration files in a folder. The client merges them, and a later one takes priority.
    pub config_files: &'static [&'static str],
    /// The folders in a project that may hold configuration files, besides the project's own.
    pub project_folders: &'static [&'static str],
    pub schema: &'static str,
    /// How the names of the client's environment variables begin.
    pub variable_prefix: &'static str,
}

impl Variant {
    pub fn folder(&self, machine: &Machine) -> PathBuf {
        machine.folder_or("XDG_CONFIG_HOME", ".config").join(self.adapter.program)
    }

    pub fn data_folder(&self, machine: &Machine) -> PathBuf {
        machine.folder_or("XDG_DATA_HOME", ".local/share").join(self.adapter.program)
    }

    pub fn files(&self, machine: &Machine) -> Vec<ConfigFile> {
        let servers = Servers { key: "mcp", kind: Some("local"), one_list: true, ..Servers::USUAL };
        let allow = Permission {
            path: &["permission"],
            key: "baton_*",
            grant: Grant::Value(json!("allow")),
        };
        // Add `$schema` now. Otherwise the client adds it later, and `--undo` would find the file changed since set-up.
        let config = Json::new(Syntax::Relaxed).header("$schema", json!(self.schema));
        let plugin = Plugin { client: self.adapter, source: include_str!("plugin.js") };
        vec![
            ConfigFile::new(self.config_file(machine), config.servers(servers).permission(allow)),
            ConfigFile::new(self.folder(machine).join("plugins").join("baton.js"), plugin),
        ]
    }

    /// The paths of the person's own configuration files, in the order in which the client merges them.
    pub fn own_config_files(&self, machine: &Machine) -> Vec<PathBuf> {
        self.config_files.iter().map(|name| self.folder(machine).join(name)).collect()
    }

    /// The paths of the configuration files for the person and then for these projects.
    pub(super) fn all_config_files(
        &self,
        machine: &Machine,
        projects: impl IntoIterator<Item = impl AsRef<Path>>,
    ) -> Vec<PathBuf> {
        let mut files = self.own_config_files(machine);
        for project in projects {
            let project = project.as_ref();
            let below = self.project_folders.iter().map(|name| project.join(name));
            for folder in std::iter::once(project.to_owned()).chain(below) {
                files.extend(self.config_files.iter().map(|name| folder.join(name)));
            }
        }
        files
    }

    /// The configuration file for set-up to edit: the one that already has Baton's server, or else the one that takes
    /// priority.
    fn config_file(&self, machine: &Machine) -> PathBuf {
        let files = self.own_config_files(machine);
        let has_baton = |path: &&PathBuf| Syntax::Relaxed.peek(path)["mcp"]["baton"].is_object();
        let found = files.iter().rfind(has_baton).or_else(|| files.iter().rfind(|it| it.exists()));
        let usual = || self.folder(machine).join(self.adapter.program).with_extension("json");
        found.cloned().unwrap_or_else(usual)
    }

    /// Advice if the variable behind `--pure`, which loads no plugin, is set.
    pub fn hooks_switched_off(&self, machine: &Machine) -> Vec<String> {
        rules::hooks_off_by_variables(machine, &[&format!("{}_PURE", self.variable_prefix)])
    }

    /// Tells from the client's command line whether it runs without a person. Returns `None` for its server modes, which
    /// any kind of front end may use.
    pub fn is_headless(&self, launch: &ClientProcess) -> Option<bool> {
        let arguments = launch.arguments_of(self.adapter.program)?;
        if arguments.contains(&"run") {
            return Some(true);
        }
        (!arguments.contains(&"serve")).then_some(false)
    }
}
