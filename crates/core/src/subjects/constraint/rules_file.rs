//! Maintains `rules.json`, a copy of the active rules that lets a hook check an action by itself
//! when the daemon does not answer. Each container gets a copy of its own project's rules only.

use std::collections::BTreeMap;
use std::fs;
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use baton_api::constraint::CheckConstraints;
use baton_api::wire::{Identity, Origin};
use baton_api::{Code, Error, Home};
use baton_clients::Adapter;
use baton_guard::secrets;
use baton_log::{Id, Store};
use baton_workspace::UserHome;
use rusqlite::Connection;
use serde::{Deserialize, Serialize};

use super::records::{ActiveRule, Declaration, Rule};
use crate::kernel::agent::Container;
use crate::kernel::engine::has_store;
use crate::kernel::sql::Sql;
use crate::kernel::workspace::Coverage;
use crate::kernel::{Environment, Result, Source, agent};

const RULES_FILE: &str = "rules.json";
/// The temporary file for writing the rules. Its name is fixed and not random, so that a crash
/// cannot leave stray copies of a rule's text that a later erasure would miss.
const UNFINISHED_FILE: &str = "rules.json.new";

/// The tables that the rules file is built from. A change to any of them triggers a rewrite.
const SOURCES: &[&str] = &[
    "view_constraints",
    "view_constraint_switches",
    "view_agents",
    "view_aliases",
    "view_links",
    "folders",
    "former_folders",
    "folder_ids",
    "containers",
];

#[derive(Default, Serialize, Deserialize)]
pub struct RulesFile {
    /// The active rules of all workspaces, most severe first.
    pub rules: Vec<ActiveRule>,
    pub projects: Coverage,
    /// The name of each rule's author, by agent id.
    pub authors: BTreeMap<Id, String>,
    /// The clients whose grant does not let them read every project's rules. Their hooks get a
    /// verdict without the rule's text.
    pub restricted_clients: Vec<String>,
    /// In a container's copy, the root of its project, whose rules apply everywhere in the container.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub container_root: Option<PathBuf>,
}

impl RulesFile {
    pub fn read(home: &Home) -> Result<Self> {
        let share = home.host_share();
        let path = share.as_deref().unwrap_or(home.path()).join(RULES_FILE);
        let fault = match fs::read(&path) {
            Ok(json) => match serde_json::from_slice(&json) {
                Ok(file) => return Ok(file),
                Err(_) => "it is damaged".to_owned(),
            },
            Err(error)
                if error.kind() == ErrorKind::NotFound && share.is_none() && !has_store(home) =>
            {
                return Ok(Self::default());
            }
            Err(error) => error.kind().to_string(),
        };
        let cause = format!("Could not read {}: {fault}.", path.display());
        Err(Error::new(Code::StoreDamaged, cause, "A running daemon writes it again.").into())
    }

    fn of(db: &Connection) -> Result<Self> {
        let workspaces = Rule::workspaces(db)?;
        let rules = ActiveRule::within(db, &workspaces)?;
        let mut authors = BTreeMap::new();
        for rule in &rules {
            authors.insert(rule.author, agent::name(db, rule.author)?);
        }
        let mut restricted_clients = Vec::new();
        for client in Adapter::ids(|adapter| adapter.hooks.is_some()) {
            let identity = Identity::Agent(client.to_owned());
            let caller =
                agent::identify(db, &Source::Socket(Origin { identity, ..Origin::default() }))?;
            if !(caller.roams() && caller.may_call::<CheckConstraints>()) {
                restricted_clients.push(client.to_owned());
            }
        }
        let projects = Coverage::load(db, &workspaces)?;
        Ok(Self { projects, rules, authors, restricted_clients, container_root: None })
    }

    /// The part of this file that a container may see, with the container's paths. `None` if the container's agent
    /// may not read rules.
    fn for_container(
        &self,
        db: &Connection,
        container: &Container,
        home: &UserHome,
    ) -> Result<Option<Self>> {
        let Container { name, mount, workspaces } = container;
        let source = Source::Container { name: name.clone(), origin: Origin::default() };
        if !agent::identify(db, &source)?.may_call::<CheckConstraints>() {
            return Ok(None);
        }
        let around = self.projects.around_mount(mount, home).into_iter();
        let around = around.map(|(id, root)| (id, root.unwrap_or_else(|| mount.host.clone())));
        let own = workspaces.iter().map(|id| (*id, mount.host.clone()));
        let roots = BTreeMap::from_iter(
            around.chain(own).map(|(id, root)| (id, mount.in_container(&root))),
        );
        let applies =
            |rule: &&ActiveRule| rule.workspace == Id::NONE || roots.contains_key(&rule.workspace);
        let mut rules = Vec::from_iter(self.rules.iter().filter(applies).cloned());
        for rule in &mut rules {
            let Declaration { assertion, stops, allows, .. } = &mut rule.declaration;
            for text in stops.iter_mut().chain(allows).chain([assertion]) {
                *text = secrets::mask(text).text.to_string();
            }
        }
        let mut authors = self.authors.clone();
        authors.retain(|author, _| rules.iter().any(|rule| rule.author == *author));
        Ok(Some(Self {
            rules,
            authors,
            projects: Coverage::of_roots(roots),
            restricted_clients: Vec::new(),
            container_root: Some(mount.inside.clone()),
        }))
    }
}

/// Writes the rules file now, and arranges to rewrite it after any commit that changes the tables
/// it is built from, before that commit is reported as done.
pub fn keep_rules_file(store: &Store, environment: &Environment) -> Result<()> {
    let mut writer = RulesFileWriter {
        path: environment.home.path().join(RULES_FILE),
        home: environment.home.clone(),
        user_home: environment.user_home.clone(),
        written: None,
        has_failed: false,
    };
    Ok(store.after_commits(move |db| writer.follow(db))?)
}

/// After a restore, replaces the current rules file with the restored store's. If that fails, the
/// current file is deleted, since it is out of date.
pub fn move_rules_file(from: &Path, to: &Path) {
    if fs::rename(from.join(RULES_FILE), to.join(RULES_FILE)).is_err() {
        let _ = fs::remove_file(to.join(RULES_FILE));
    }
}

struct RulesFileWriter {
    path: PathBuf,
    home: Home,
    user_home: UserHome,
    /// As of the last write: the version of the source tables, and the file's size and modification
    /// time.
    written: Option<(i64, (u64, SystemTime))>,
    has_failed: bool,
}

impl RulesFileWriter {
    fn follow(&mut self, db: &Connection) {
        let outcome = self.refresh(db);
        if let Err(failure) = &outcome {
            // Delete the outdated file. Without it a hook reports that it cannot check, which is
            // better than giving wrong verdicts.
            let _ = fs::remove_file(&self.path);
            if !self.has_failed {
                tracing::warn!(error = %failure.0, "the rules file was not written");
            }
        }
        self.has_failed = outcome.is_err();
    }

    fn refresh(&mut self, db: &Connection) -> Result<()> {
        let version = version_of_sources(db)?;
        if self.stamp().is_ok_and(|stamp| self.written == Some((version, stamp))) {
            return Ok(());
        }
        let file = RulesFile::of(db)?;
        for container in Container::all(db)? {
            let path = self.home.container_share(&container.name).join(RULES_FILE);
            let part = file.for_container(db, &container, &self.user_home)?;
            // Without its copy, a container's hook says that it cannot check. The host's own hooks are not affected.
            if part.is_none_or(|part| self.share(&path, &part).is_err()) {
                let _ = fs::remove_file(path);
            }
        }
        let json = serde_json::to_vec(&file)?;
        if !fs::read(&self.path).is_ok_and(|present| present == json) {
            self.replace(&self.path, &json)?;
        }
        self.written = Some((version, self.stamp()?));
        Ok(())
    }

    fn stamp(&self) -> io::Result<(u64, SystemTime)> {
        let file = self.path.metadata()?;
        Ok((file.len(), file.modified()?))
    }

    fn share(&self, path: &Path, file: &RulesFile) -> io::Result<()> {
        fs::create_dir_all(path.with_file_name(""))?;
        self.replace(path, &serde_json::to_vec(file)?)
    }

    fn replace(&self, path: &Path, json: &[u8]) -> io::Result<()> {
        let _ = fs::remove_file(self.path.with_file_name(UNFINISHED_FILE));
        let mut builder = tempfile::Builder::new();
        let folder = self.path.with_file_name("");
        let mut file = builder.prefix(UNFINISHED_FILE).rand_bytes(0).tempfile_in(folder)?;
        // A container's user may be any user. On this machine, the data folder keeps other users away.
        #[cfg(unix)]
        if path != self.path {
            file.as_file().set_permissions(std::os::unix::fs::PermissionsExt::from_mode(0o644))?;
        }
        file.write_all(json)?;
        baton_log::flush(file.as_file())?;
        file.persist(path)?;
        Ok(())
    }
}

/// A number that changes whenever a row in one of the source tables does, maintained by temporary
/// triggers. Rebuilding the views drops those triggers, so they are recreated here if any is
/// missing.
fn version_of_sources(db: &Connection) -> Result<i64> {
    const CHANGES: [&str; 3] = ["INSERT", "UPDATE", "DELETE"];
    let sql = "SELECT count(*) FROM temp.sqlite_schema WHERE name GLOB 'rules_file_*'";
    if db.value(sql, [])? != Some(SOURCES.len() * CHANGES.len()) {
        db.execute_batch(
            "CREATE TEMP TABLE IF NOT EXISTS rules_version (one INTEGER PRIMARY KEY, version INTEGER);
             REPLACE INTO rules_version VALUES (1, random());",
        )?;
        for (table, change) in itertools::iproduct!(SOURCES, CHANGES) {
            db.execute_batch(&format!(
                "CREATE TEMP TRIGGER IF NOT EXISTS rules_file_{table}_{change} AFTER {change} ON main.{table}
                 BEGIN UPDATE rules_version SET version = random(); END"
            ))?;
        }
    }
    Ok(db.value("SELECT version FROM rules_version", [])?.unwrap_or_default())
}
