//! `baton setup`: connects and disconnects clients. A failure with one client does not stop the others.

mod consent;
mod disk;
mod edit;
mod evidence;
mod firings;
mod receipt;
mod state;
#[cfg(test)]
#[cfg(unix)]
mod tests;

use std::path::Path;

use baton_api::Result;
use baton_api::clients::{
    ClientChange, ClientChanges, ClientId, ClientOutcome, ConfigChange, ConnectClients,
    DisconnectClients,
};

pub use self::consent::{consent_warning, session_folders};
pub(crate) use self::edit::Edit;
pub use self::evidence::{Evidence, NewestSession};
pub use self::firings::note_firing;
use self::receipt::Receipts;
pub use self::state::list;
use crate::commands::Commands;
use crate::{ADAPTERS, Adapter, Machine};

const SHARING_POLICY: &str = "By default, agents in one project can read and continue each other's work. \
    Secrets are masked, and `baton audit` lists each time that work crosses. \
    `baton sharing off` ends that for a project or, with `--agent NAME`, for an agent.";

#[derive(Clone, Copy, PartialEq)]
enum Direction {
    Connect,
    Disconnect,
}

pub fn connect(machine: &Machine, input: &ConnectClients) -> Result<ClientChanges> {
    Run::new(machine, Direction::Connect, input.dry_run).over(&input.clients)
}

pub fn disconnect(machine: &Machine, input: &DisconnectClients) -> Result<ClientChanges> {
    Run::new(machine, Direction::Disconnect, input.dry_run).over(&input.clients)
}

struct Run<'a> {
    machine: &'a Machine,
    receipts: Receipts,
    direction: Direction,
    dry_run: bool,
}

impl<'a> Run<'a> {
    fn new(machine: &'a Machine, direction: Direction, dry_run: bool) -> Self {
        Self { machine, receipts: Receipts::new(&machine.data), direction, dry_run }
    }

    fn over(&self, named: &[ClientId]) -> Result<ClientChanges> {
        let chosen = self.choose(named)?;
        let writes = !self.dry_run && !chosen.is_empty();
        let _turn = writes.then(|| self.receipts.lock()).transpose()?;
        if writes && self.direction == Direction::Connect {
            self.machine.keep_program()?;
        }
        let clients = chosen.into_iter().map(|adapter| self.change(adapter)).collect();
        if writes {
            self.receipts.remove_empty_folders()?;
        }
        Ok(ClientChanges {
            clients,
            sharing_policy: SHARING_POLICY.to_owned(),
            reading_policy: consent::READING_POLICY.to_owned(),
        })
    }

    /// The clients to act on: those in `named` or, if that is empty, every client for which there is something to do.
    fn choose(&self, named: &[ClientId]) -> Result<Vec<&'static Adapter>> {
        let named = named.iter().map(|id| Ok(&Adapter::named(id.as_str())?.id));
        let named: Vec<&ClientId> = named.collect::<Result<_>>()?;
        let is_chosen = |adapter: &&Adapter| match (named.is_empty(), self.direction) {
            (false, _) => named.contains(&&adapter.id),
            (true, Direction::Connect) => adapter.is_installed(self.machine),
            (true, Direction::Disconnect) => {
                adapter.is_installed(self.machine)
                    || consent::is_given(&self.machine.data, &adapter.id)
            }
        };
        Ok(ADAPTERS.iter().copied().filter(is_chosen).collect())
    }

    fn change(&self, adapter: &'static Adapter) -> ClientChange {
        let mut files = Vec::new();
        let session_folder =
            adapter.session_folder(self.machine).filter(|_| self.direction == Direction::Connect);
        // Consent to read session files is recorded last when connecting and withdrawn first when disconnecting, so
        // that a failure never leaves it in place by mistake.
        let changes_consent = match self.direction {
            Direction::Connect => self
                .edit_files(adapter, &mut files)
                .and_then(|()| self.give_consent(&adapter.id, session_folder.as_deref())),
            Direction::Disconnect => self
                .withdraw_consent(&adapter.id)
                .and_then(|changes| self.edit_files(adapter, &mut files).map(|()| changes)),
        };
        let outcome = match changes_consent {
            Err(_) => ClientOutcome::Failed,
            Ok(false) if files.is_empty() => ClientOutcome::Unchanged,
            Ok(_) if self.dry_run => ClientOutcome::WouldChange,
            Ok(_) => ClientOutcome::Changed,
        };
        ClientChange {
            id: adapter.id.clone(),
            name: adapter.name.to_owned(),
            outcome,
            next_steps: self.next_steps(adapter, outcome, &files),
            files,
            session_folder: session_folder.filter(|_| outcome != ClientOutcome::Failed),
            fault: changes_consent.err(),
        }
    }

    /// Edits one client's files. All are read and checked before any is written, so that an invalid file leaves the
    /// client unchanged.
    fn edit_files(&self, adapter: &'static Adapter, changes: &mut Vec<ConfigChange>) -> Result<()> {
        let commands = Commands::new(self.machine, adapter.id.as_str())?;
        let plan = match self.direction {
            Direction::Connect => Edit::connecting,
            Direction::Disconnect => Edit::disconnecting,
        };
        let files = (adapter.files)(self.machine);
        let edits = files.iter().map(|file| plan(file, &commands, &self.receipts));
        let mut edits = edits.collect::<Result<Vec<_>>>()?;
        (adapter.amend_edits)(&mut edits, &commands);
        edits.iter().try_for_each(Edit::require_writable)?;
        for edit in edits {
            changes.extend(if self.dry_run { edit.preview() } else { edit.apply(&self.receipts)? });
        }
        if self.direction == Direction::Disconnect && !self.dry_run {
            firings::forget(&self.machine.data, &adapter.id);
        }
        Ok(())
    }

    /// Records the person's consent to reading the client's session folder. Returns false if there was nothing new to
    /// record.
    fn give_consent(&self, client: &ClientId, folder: Option<&Path>) -> Result<bool> {
        let data = &self.machine.data;
        match folder.filter(|folder| !consent::covers(data, client, folder)) {
            Some(folder) if !self.dry_run => consent::give(data, client, folder).map(|()| true),
            new => Ok(new.is_some()),
        }
    }

    /// Withdraws the person's consent to reading the client's session files. Returns whether it had been given.
    fn withdraw_consent(&self, client: &ClientId) -> Result<bool> {
        let is_given = consent::is_given(&self.machine.data, client);
        if is_given && !self.dry_run {
            consent::withdraw(&self.machine.data, client)?;
        }
        Ok(is_given)
    }

    fn next_steps(
        &self,
        adapter: &'static Adapter,
        outcome: ClientOutcome,
        files: &[ConfigChange],
    ) -> Vec<String> {
        let mut steps = Vec::new();
        if outcome == ClientOutcome::Failed {
            return steps;
        }
        if !files.is_empty() {
            steps.push(format!("Restart {} if it is running.", adapter.name));
        }
        if self.direction == Direction::Connect {
            // Skip the check for blocking settings in a dry run with pending edits, since it would see the files before
            // those edits.
            if !self.dry_run || files.is_empty() {
                steps.extend(state::hook_obstacles(self.machine, adapter));
                steps.extend((adapter.obstacles)(self.machine));
            }
            steps.extend(adapter.advice.filter(|_| !files.is_empty()).map(Into::into));
        } else {
            steps.extend(state::hooks_left_in_scripts(self.machine, adapter));
        }
        steps
    }
}
