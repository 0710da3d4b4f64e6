//! Agents. Each has a lasting name, a grant that says what it may do, and any number of bearer
//! keys.

mod caller;
mod container;
mod contract;
mod grant;
mod key;
mod known;
mod mount;

#[cfg(test)]
mod tests;

use baton_api::agent::{AddAgent, Agent, AgentList, ChangeGrant, ListAgents, NewKey, RevokeAgent};
use baton_api::{Capability, Error};
use baton_log::Id;
use rusqlite::Connection;

pub use self::caller::{Caller, Role, identify, note_caller, register_caller, register_named};
pub use self::container::Container;
pub use self::grant::Grant;
pub use self::key::{KeyAdded, KeyRevoked};
use self::known::KnownCallers;
pub use self::known::identify_quickly;
pub use self::mount::Mount;
use crate::kernel::abbreviation::IdSource;
use crate::kernel::boundary::WorkId;
use crate::kernel::record::{Kind, Revision};
use crate::kernel::sql::Sql;
use crate::kernel::workspace::{self, Place};
use crate::kernel::{Call, Result, Shared, Subject, Tx, ids};

ids::typed_id!(
/// A conversation, which says where a call comes from and gives no authority.
ConversationId, "cv_", "conversation", "`baton conversation list` gives the ids.");
ids::typed_id!(KeyId, "key_", "key", "`baton agent key list` gives the ids.");

impl ConversationId {
    /// This id as a work item's id. Until a conversation has a work item, it is shared and resumed
    /// as a work item of its own.
    pub fn as_work(self) -> WorkId {
        WorkId(self.0)
    }
}

pub static SUBJECT: Subject = Subject {
    views: "CREATE TABLE view_agents (subject BLOB, entry BLOB, name TEXT, PRIMARY KEY (subject, entry)) WITHOUT ROWID;
            CREATE TABLE view_keys (entry BLOB PRIMARY KEY, subject BLOB, agent BLOB, time INTEGER) WITHOUT ROWID;",
    migrations: &[container::MIGRATION],
    restored_tables: &["containers"],
    kinds: &[Kind::of::<Grant>(), Kind::of::<KeyAdded>(), Kind::of::<KeyRevoked>()],
    operations: |router| {
        router.on(add);
        router.on(list);
        router.on(change_grant);
        router.on(container::list);
        router.on(contract::contract);
        router.on(revoke);
        router.on(key::add);
        router.on(key::revoke);
    },
    ids: &[IdSource::of::<KeyId>("SELECT subject FROM view_keys")],
    on_open: Shared::keep_default::<KnownCallers>,
    ..Subject::EMPTY
};

const PERSON: &str = "person";

/// An agent's id is derived from its name, so the agent has the same id on every device.
pub fn id(name: &str) -> Id {
    Id::derive("agent", &[name.to_ascii_lowercase().as_bytes()])
}

pub fn person() -> Id {
    id(PERSON)
}

pub fn name(db: &Connection, agent: Id) -> Result<String> {
    let sql = "SELECT name FROM view_agents WHERE subject = ?1
               UNION ALL SELECT name FROM view_imported_authors WHERE subject = ?1";
    let registered = db.value(sql, [agent])?;
    Ok(registered.unwrap_or_else(|| {
        if agent == person() { PERSON.to_owned() } else { format!("agent-{agent}") }
    }))
}

/// Validates an agent's name, and returns it in lower case. Briefs print names without quoting, so
/// only a few safe characters are allowed.
pub fn valid_name(typed: &str) -> Result<String> {
    let name = typed.to_ascii_lowercase();
    let is_plain = name.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c));
    if !is_plain || !(1..=64).contains(&name.len()) || [PERSON, "baton"].contains(&name.as_str()) {
        let next_step =
            "Use 1 to 64 letters, digits, `-`, `_` or `.`; `person` and `baton` are taken.";
        return Err(
            Error::invalid(format!("`{typed:.80}` cannot be an agent's name."), next_step).into()
        );
    }
    Ok(name)
}

fn registered(db: &Connection, name: &str) -> Result<Grant> {
    let unknown = || {
        Error::not_found(
            format!("There is no agent `{name:.80}`."),
            "`baton agent list` names them.",
        )
        .into()
    };
    Grant::current(db, id(name))?.ok_or_else(unknown)
}

pub fn is_revoked(db: &Connection, name: &str) -> Result<bool> {
    Ok(Grant::current(db, id(name))?.is_some_and(|grant| grant.revoked))
}

/// Refuses an agent that Baton has never seen, or that was revoked.
pub fn require_active(db: &Connection, name: &str) -> Result<()> {
    registered(db, name)?.check_not_revoked()
}

fn add(call: &Call, input: AddAgent) -> Result<NewKey> {
    let name = valid_name(&input.name)?;
    key::issue(call, name.clone(), None, move |tx| {
        let mut grant = match Grant::current(tx.db, id(&name))? {
            None => Grant::default_for(name).without_workspaces(),
            // Clear the revoked agent's rights again before admitting it. A device that had not yet
            // synced the revocation may have granted more, and release 0.1 did not clear rights on
            // revoking.
            Some(grant) if grant.revoked => Grant { revoked: false, ..revoke_rights(tx, grant)? },
            Some(grant) => grant,
        };
        grant.workspaces.extend(to_grant(&tx.place));
        if let Some(capabilities) = input.capabilities {
            grant.withheld = Capability::ALL
                .into_iter()
                .filter(|capability| !capabilities.contains(capability))
                .collect();
        }
        tx.append(Revision::next::<Grant>(tx.db, id(&grant.name))?, &grant).map(drop)
    })
}

/// Revokes an agent's keys, rights to other agents' work, approvals and workspaces, so that adding
/// the agent again restores none of them.
fn revoke_rights(tx: &Tx<'_>, grant: Grant) -> Result<Grant> {
    let agent = id(&grant.name);
    key::revoke_all(tx, agent)?;
    tx.shared.subjects.iter().try_for_each(|subject| (subject.on_revocation)(tx, agent))?;
    Ok(grant.without_workspaces())
}

/// The workspace id to add to a grant for this project. A folder outside any project grants
/// nothing: global records affect every project, so `global` must be asked for by name.
fn to_grant(place: &Place) -> Option<Id> {
    place.id.some().or(place.is_global_by_choice.then_some(Id::NONE))
}

fn change_grant(call: &Call, input: ChangeGrant) -> Result<Agent> {
    if let Some(both) = input.allow.iter().find(|capability| input.deny.contains(capability)) {
        return Err(Error::invalid(
            format!("{both:?} is both allowed and denied."),
            "Name it once.",
        )
        .into());
    }
    let places = |names: &[String]| {
        names.iter().map(|name| workspace::named(call, name, None)).collect::<Result<Vec<_>>>()
    };
    let (added, removed) = (places(&input.add_workspaces)?, places(&input.remove_workspaces)?);
    call.write(move |tx| {
        let mut grant = registered(tx.db, &input.name)?;
        grant.withheld.retain(|capability| !input.allow.contains(capability));
        grant.withheld.extend(input.deny);
        grant.workspaces.extend(added.iter().filter_map(to_grant));
        grant
            .workspaces
            .retain(|granted| removed.iter().all(|place| !place.members.contains(granted)));
        grant.roams = input.roam.unwrap_or(grant.roams);
        tx.append(Revision::next::<Grant>(tx.db, id(&grant.name))?, &grant)?;
        describe(tx.db, &grant.name)
    })
}

fn list(call: &Call, _: ListAgents) -> Result<AgentList> {
    call.read(|db| {
        let names: Vec<String> =
            db.column("SELECT DISTINCT name FROM view_agents ORDER BY name", [])?;
        Ok(AgentList {
            agents: names.iter().map(|name| describe(db, name)).collect::<Result<_>>()?,
        })
    })
}

fn revoke(call: &Call, input: RevokeAgent) -> Result<Agent> {
    call.write(move |tx| {
        let grant = Grant { revoked: true, ..revoke_rights(tx, registered(tx.db, &input.name)?)? };
        tx.append(Revision::next::<Grant>(tx.db, id(&grant.name))?, &grant)?;
        describe(tx.db, &grant.name)
    })
}

fn describe(db: &Connection, name: &str) -> Result<Agent> {
    let grant = registered(db, name)?;
    Ok(Agent {
        revoked: grant.revoked,
        capabilities: Capability::ALL
            .into_iter()
            .filter(|capability| !grant.withheld.contains(capability))
            .collect(),
        workspaces: grant.workspaces.iter().map(|workspace| workspace::show(*workspace)).collect(),
        roams: grant.roams,
        keys: key::list(db, id(name))?,
        name: grant.name,
    })
}
