//! The containers that the person has let in. A call on a container's socket is its agent's, whatever the call claims.

use std::collections::BTreeSet;
use std::path::{Component, Path, PathBuf};

use baton_api::container::{
    self as api, AddContainer, ContainerList, ListContainers, RemoveContainer,
};
use baton_api::{Code, Error, Home};
use baton_clients::Adapter;
use baton_log::{Id, Migration};
use rusqlite::Connection;

use super::{Grant, Mount, revoke_rights, valid_name};
use crate::kernel::record::Revision;
use crate::kernel::sql::Sql;
use crate::kernel::workspace::Joins;
use crate::kernel::{Call, Core, Result, Tx};

pub const MIGRATION: Migration = Migration {
    name: "container/1",
    sql: "CREATE TABLE containers (name TEXT PRIMARY KEY, host TEXT NOT NULL, inside TEXT NOT NULL,
                                   workspaces TEXT NOT NULL, aliases TEXT NOT NULL) WITHOUT ROWID;",
};
/// Where dev containers mount a project unless they are told otherwise.
const USUAL_PARENT: &str = "/workspaces";

#[derive(Debug)]
pub struct Container {
    pub name: String,
    pub mount: Mount,
    /// The project's workspace ids when the container was added, and those of its clones on other devices. The container
    /// can edit the repository's remotes, by which projects are joined, so no other join may widen what it reaches.
    pub workspaces: Vec<Id>,
}

impl Container {
    pub fn all(db: &Connection) -> Result<Vec<Self>> {
        let sql = "SELECT name, host, inside, workspaces, aliases FROM containers ORDER BY name";
        let read =
            |(name, host, inside, ids, aliases): (String, String, String, String, String)| {
                let mount = Mount { host: host.into(), inside: inside.into() };
                let (ids, aliases) = (serde_json::from_str(&ids)?, serde_json::from_str(&aliases)?);
                Ok(Self { name, mount, workspaces: with_clones(db, ids, aliases)? })
            };
        db.rows(sql, [])?.into_iter().map(read).collect()
    }

    pub fn named(db: &Connection, name: &str) -> Result<Self> {
        Self::all(db)?.into_iter().find(|it| it.name.eq_ignore_ascii_case(name)).ok_or_else(|| {
            let cause = format!("There is no container `{name:.80}`.");
            Error::not_found(cause, "On the host, `baton container list` names them.").into()
        })
    }

    fn describe(self, home: &Home) -> api::Container {
        let (share, Mount { host, inside }) = (home.container_share(&self.name), self.mount);
        api::Container { name: self.name, project: host, at: inside, share }
    }
}

impl Call {
    /// Records a container and grants its agent this project. The daemon then opens the container's socket.
    pub fn add_container(&self, input: AddContainer) -> Result<api::Container> {
        let name = valid_name(&input.name)?;
        let Some(host) = self.place.checkout.as_ref().map(|checkout| checkout.root.clone()) else {
            let next_step = "Run this in the project that the container mounts.";
            return Err(Error::invalid("This is not a project.", next_step).into());
        };
        let earlier = self.read(|db| Container::named(db, &name)).ok().map(|it| it.mount.inside);
        let usual = || Path::new(USUAL_PARENT).join(host.file_name().unwrap_or_default());
        let inside = valid_folder(input.at.or(earlier).unwrap_or_else(usual))?;
        let workspaces = self.place.members.clone();
        let container = Container { name, mount: Mount { host, inside }, workspaces };
        self.write(move |tx| {
            grant_project(tx, &container.name)?;
            let Container { name, mount, workspaces } = &container;
            let (host, inside) = (mount.host.to_string_lossy(), mount.inside.to_string_lossy());
            let aliases = serde_json::to_string(&aliases(&Joins::load(tx.db)?, workspaces))?;
            let row = (name, host, inside, serde_json::to_string(workspaces)?, aliases);
            tx.db.run("REPLACE INTO containers VALUES (?, ?, ?, ?, ?)", row)?;
            Ok(container.describe(&tx.shared.environment.home))
        })
    }

    /// Forgets a container and revokes its agent. The daemon then closes the container's socket.
    pub fn remove_container(&self, input: RemoveContainer) -> Result<api::Container> {
        self.write(move |tx| {
            let container = Container::named(tx.db, &input.name)?;
            tx.db.run("DELETE FROM containers WHERE name = ?", [&container.name])?;
            let id = super::id(&container.name);
            if let Some(grant) = Grant::current(tx.db, id)? {
                let revoked = Grant { revoked: true, ..revoke_rights(tx, grant)? };
                tx.append(Revision::next::<Grant>(tx.db, id)?, &revoked)?;
            }
            Ok(container.describe(&tx.shared.environment.home))
        })
    }
}

impl Core {
    pub fn container_names(&self) -> Result<Vec<String>> {
        let containers = self.shared.store.read(Container::all)?;
        Ok(containers.into_iter().map(|container| container.name).collect())
    }
}

pub fn list(call: &Call, _: ListContainers) -> Result<ContainerList> {
    let describe = |container: Container| container.describe(&call.shared.environment.home);
    Ok(ContainerList { containers: call.read(Container::all)?.into_iter().map(describe).collect() })
}

/// The remotes and root commits of these workspaces.
fn aliases(joins: &Joins, workspaces: &[Id]) -> BTreeSet<String> {
    let aliases = joins.aliases(workspaces);
    aliases.remotes.into_iter().chain(aliases.roots).collect()
}

/// Adds each workspace that has since joined the project and has no remote or root commit but those in `known`, which
/// the project had when the container was added.
fn with_clones(db: &Connection, workspaces: Vec<Id>, known: BTreeSet<String>) -> Result<Vec<Id>> {
    let joins = Joins::load(db)?;
    let is_clone = |id: &Id| {
        let own = aliases(&joins, &[*id]);
        !own.is_empty() && own.is_subset(&known)
    };
    let clones = workspaces.iter().flat_map(|id| joins.members(*id)).filter(is_clone);
    Ok(Vec::from_iter(BTreeSet::from_iter(clones.chain(workspaces.iter().copied()))))
}

fn valid_folder(folder: PathBuf) -> Result<PathBuf> {
    let is_direct = folder.components().all(|part| part != Component::ParentDir);
    if folder.has_root() && folder.parent().is_some() && is_direct {
        return Ok(folder.components().collect());
    }
    let cause = format!("The project cannot be at {folder:?} in the container.");
    Err(Error::invalid(cause, "Give an absolute path, such as /workspaces/shop.").into())
}

/// Grants the call's project to the agent. An agent that also works elsewhere is refused, since the container would
/// get its sessions and private facts.
fn grant_project(tx: &Tx<'_>, name: &str) -> Result<()> {
    let (id, project) = (super::id(name), &tx.place.members);
    let known = Grant::current(tx.db, id)?;
    let works_elsewhere = known.as_ref().is_some_and(|grant| {
        grant.roams
            || grant.workspaces.iter().filter_map(|it| it.some()).any(|it| !project.contains(&it))
    });
    // The name is also that of the container's folder, which `..` must not be.
    if works_elsewhere || Adapter::named(name).is_ok() || name.starts_with('.') {
        let cause = format!("`{name}` cannot name this container, since it is in use elsewhere.");
        return Err(Error::new(Code::Conflict, cause, "Choose a name of its own.").into());
    }
    let grant = match known {
        Some(grant) if grant.revoked => revoke_rights(tx, grant)?,
        Some(grant) if !grant.workspaces.is_disjoint(&project.iter().copied().collect()) => {
            return Ok(());
        }
        Some(grant) => grant,
        None => Grant::default_for(name.to_owned()).without_workspaces(),
    };
    let grant = Grant { workspaces: BTreeSet::from([tx.place.id]), revoked: false, ..grant };
    tx.append(Revision::next::<Grant>(tx.db, id)?, &grant).map(drop)
}
