//! Identifies the caller, and checks what the caller may do.

use std::sync::Arc;

use baton_api::snapshot::SnapshotBeforeDiscard;
use baton_api::wire::Identity;
use baton_api::{Access, Error, Operation, Spec};
use baton_log::Id;
use rusqlite::Connection;

use super::ConversationId;
use super::{Container, Grant, Mount, PERSON, key};
use crate::kernel::record::Revision;
use crate::kernel::workspace::Place;
use crate::kernel::{Call, Result, Source, Tx, boundary};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Person,
    /// An agent connected through the local socket, which only this OS user can open: `baton mcp`,
    /// a hook, or a `baton` command in the agent's shell. An agent in a container is one too, with
    /// a socket of its own.
    LocalAgent,
    /// An agent that authenticated with a bearer key.
    KeyHolder,
}

#[derive(Debug, Clone)]
pub struct Caller {
    pub id: Id,
    pub role: Role,
    /// The id of the bearer key that the caller used, or [`Id::NONE`].
    pub key: Id,
    /// The conversation that the call comes from, where that is known.
    pub conversation: Option<ConversationId>,
    /// Tells concurrent instances of one agent apart: the conversation's id if known, otherwise an
    /// id for the `baton mcp` process or the bearer key.
    pub run: Option<Id>,
    /// True for a made-up agent that is used to preview, for the person, what a new agent would be
    /// shown.
    pub is_preview: bool,
    container: Option<Arc<Container>>,
    grant: Grant,
    is_registered: bool,
    /// If the person ran the command with `--as-person` inside an agent's shell, that agent's name.
    shell: Option<String>,
}

pub fn identify(db: &Connection, source: &Source) -> Result<Caller> {
    let caller = |name: String, role, key, run| -> Result<Caller> {
        let id = super::id(&name);
        let grant = Grant::current(db, id)?;
        let is_registered = grant.is_some() || role == Role::Person;
        Ok(Caller {
            id,
            role,
            key,
            conversation: None,
            run,
            is_preview: false,
            container: None,
            is_registered,
            grant: grant.unwrap_or_else(|| Grant::default_for(name)),
            shell: None,
        })
    };
    let run = source.origin().and_then(|origin| origin.run.as_ref());
    let run = run.map(|run| Id::derive("run", &[run.as_bytes()]));
    let caller = match source {
        Source::Container { name, .. } => Caller {
            container: Some(Arc::new(Container::named(db, name)?)),
            ..caller(name.clone(), Role::LocalAgent, Id::NONE, run)?
        },
        Source::BearerKey(bearer) => {
            let (key, name) = key::authenticate(db, bearer)?;
            caller(name, Role::KeyHolder, key, Some(key))?
        }
        Source::Socket(origin) => match &origin.identity {
            Identity::Agent(name) => {
                caller(super::valid_name(name)?, Role::LocalAgent, Id::NONE, run)?
            }
            Identity::Person => caller(PERSON.to_owned(), Role::Person, Id::NONE, run)?,
            Identity::PersonInShellOf(agent) => Caller {
                shell: Some(super::valid_name(agent)?),
                ..caller(PERSON.to_owned(), Role::Person, Id::NONE, run)?
            },
        },
    };
    // A revoked local agent is refused later, by `permit`. It must still be identified here, so
    // that its hooks go on enforcing constraints.
    if caller.role != Role::LocalAgent {
        caller.grant.check_not_revoked()?;
    }
    Ok(caller)
}

/// Registers an agent on its first call other than a hook's or another passive call, and records
/// any use of `--as-person` in the audit trail.
pub fn note_caller(call: &Call) -> Result<()> {
    if let Some(shell) = call.caller.shell.clone() {
        call.write_aside(move |tx| {
            let id = super::id(&shell);
            // The audit trail can name only a registered agent.
            register(tx, &Grant::default_for(shell))?;
            boundary::audit::record(tx, id, None, "--as-person")
        })?;
    }
    if call.spec.access.is_for_agents() && !call.spec.is_passive {
        register_caller(call)?;
    }
    Ok(())
}

pub fn register_caller(call: &Call) -> Result<()> {
    if !call.caller.is_registered {
        call.write_aside(|tx| register(tx, &tx.caller.grant))?;
    }
    Ok(())
}

/// Registers an agent that has not called Baton yet, so that sharing records and the audit trail
/// can name it as the source of shared work.
pub fn register_named(call: &Call, name: String) -> Result<()> {
    if call.read(|db| Grant::current(db, super::id(&name)))?.is_some() {
        return Ok(());
    }
    call.write_aside(move |tx| register(tx, &Grant::default_for(name)))
}

fn register(tx: &Tx<'_>, grant: &Grant) -> Result<()> {
    let id = super::id(&grant.name);
    match Grant::current(tx.db, id)? {
        Some(_) => Ok(()),
        None => tx.append(Revision::of(id), grant).map(drop),
    }
}

impl Caller {
    pub fn preview() -> Self {
        // Agent names cannot contain spaces, so this one matches no real agent.
        let name = "a new agent";
        Self {
            id: super::id(name),
            role: Role::LocalAgent,
            key: Id::NONE,
            conversation: None,
            run: None,
            is_preview: true,
            container: None,
            grant: Grant::default_for(name.to_owned()),
            is_registered: false,
            shell: None,
        }
    }

    pub fn enter(&mut self, conversation: ConversationId) {
        (self.conversation, self.run) = (Some(conversation), Some(conversation.0));
    }

    pub fn name(&self) -> &str {
        &self.grant.name
    }

    /// For a caller in a container, where its project is there and on this machine.
    pub fn mount(&self) -> Option<&Mount> {
        self.container.as_ref().map(|container| &container.mount)
    }

    pub fn is_person(&self) -> bool {
        self.role == Role::Person
    }

    /// Whether the caller may read and change what `author` wrote without it having been shared.
    /// The person always may.
    pub fn owns(&self, author: Id) -> bool {
        self.is_person() || author == self.id
    }

    /// Checks that the caller's role and capabilities allow this operation.
    pub fn permit(&self, spec: &Spec) -> baton_api::Result<()> {
        self.grant.check_not_revoked()?;
        let operation = spec.name;
        match (spec.access, self.role) {
            (Access::Person, _) if self.container.is_some() => Err(Error::denied(
                format!("`{operation}` belongs to the person, who is never in a container."),
                "Ask the person to do it on the host.",
            )),
            // These concern the whole machine, or pass files through its data folder. A hook needs the snapshot.
            (Access::Local, _)
                if self.container.is_some() && operation != SnapshotBeforeDiscard::NAME =>
            {
                Err(Error::denied(
                    format!("`{operation}` is not open to an agent in a container."),
                    "Use Baton's MCP tools, or ask the person to do it on the host.",
                ))
            }
            (_, Role::Person) | (Access::AnyAgent, _) | (Access::Local, Role::LocalAgent) => Ok(()),
            (Access::Agent(capability), _) if !self.grant.withheld.contains(&capability) => Ok(()),
            (Access::Agent(capability), _) => {
                let capability = format!("{capability:?}").to_lowercase();
                let cause = format!(
                    "`{operation}` needs the `{capability}` capability, which {} lacks.",
                    self.name()
                );
                Err(Error::denied(cause, "Ask the person to widen your grant."))
            }
            (Access::Local, _) => Err(Error::denied(
                format!("`{operation}` is not open to bearer keys."),
                "Use the `baton` command.",
            )),
            (Access::Person, _) => Err(Error::denied(
                format!("`{operation}` belongs to the person, not to {}.", self.name()),
                "Ask the person to do it. A person typing in an agent's shell adds --as-person.",
            )),
        }
    }

    /// Whether the caller may call the operation `O`. A reply that includes data from other
    /// operations uses this to leave out what the caller could not ask for directly.
    pub fn may_call<O: baton_api::Operation>(&self) -> bool {
        baton_api::operation(O::NAME).is_ok_and(|spec| self.permit(spec).is_ok())
    }

    /// Whether the caller may work in any project, including projects that Baton has not seen yet.
    pub fn roams(&self) -> bool {
        let is_on_host = self.role == Role::LocalAgent && self.container.is_none();
        self.is_person() || (is_on_host && self.grant.roams)
    }

    /// Whether the caller is barred from changing global records, which every project reads.
    /// Changing them needs access to all projects, or an explicit grant of `global`.
    pub fn is_confined(&self) -> bool {
        !self.roams() && !self.grant.workspaces.contains(&Id::NONE)
    }

    /// The workspaces that the caller's grant lists, other than `global`.
    pub fn granted_workspaces(&self) -> impl Iterator<Item = Id> {
        self.grant.workspaces.iter().filter_map(|workspace| workspace.some())
    }

    /// Whether the caller's grant covers the project whose workspace ids are `members`. Every
    /// caller may read global records.
    pub fn may_enter(&self, members: &[Id]) -> bool {
        let is_granted = members.iter().any(|member| self.grant.workspaces.contains(member));
        let is_mounted = |container: &Arc<Container>| {
            members.iter().all(|member| container.workspaces.contains(member))
        };
        self.roams()
            || members.contains(&Id::NONE)
            || is_granted && self.container.as_ref().is_none_or(is_mounted)
    }

    pub fn permit_entry(&self, members: &[Id]) -> Result<()> {
        if self.may_enter(members) {
            return Ok(());
        }
        let name = self.name();
        let next_step = match self.container {
            None => format!("The person can grant it by running `baton agent add {name}` there."),
            Some(_) => format!(
                "A container reaches one project. If that was joined with another, the person can run `baton \
                 container add {name}` again."
            ),
        };
        Err(Error::denied(
            format!("That workspace is outside the grant of {}.", self.name()),
            next_step,
        )
        .into())
    }

    /// Refuses a revision that adds or replaces a global record, if the caller is limited to
    /// certain projects.
    pub fn permit_global_write(&self, db: &Connection, revision: &Revision) -> Result<()> {
        if !self.is_confined() {
            return Ok(());
        }
        let mut is_global = revision.workspace == Id::NONE;
        for parent in &revision.parents {
            is_global |= baton_log::header(db, *parent)?.is_some_and(|it| it.workspace == Id::NONE);
        }
        if !is_global {
            return Ok(());
        }
        let cause = format!("Global memory reaches projects outside the grant of {}.", self.name());
        let next_step =
            "Write your own with `workspace` naming a granted project, or ask the person.";
        Err(Error::denied(cause, next_step).into())
    }

    /// Repeats the permission checks inside a write's transaction, so that no write commits after
    /// the agent or its key was revoked.
    pub fn permit_write(&self, db: &Connection, spec: &Spec, place: &Place) -> Result<()> {
        let Some(grant) = Grant::current(db, self.id)? else { return Ok(()) };
        if let Some(key) = self.key.some() {
            key::check_not_revoked(db, key)?;
        }
        let current = Self { grant, ..self.clone() };
        current.permit(spec)?;
        current.permit_entry(&place.members)
    }
}
