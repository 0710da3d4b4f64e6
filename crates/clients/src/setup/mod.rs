//! Connecting and disconnecting clients. One that fails holds up no other.

mod disk;
mod edit;
mod receipt;
mod state;
#[cfg(test)]
#[cfg(unix)]
mod tests;

use baton_api::Result;
use baton_api::clients::{
    ClientChange, ClientChanges, ClientId, ClientOutcome, ConnectClients, DisconnectClients,
};

use self::edit::Edit;
use self::receipt::Receipts;
pub use self::state::list;
use crate::Machine;
use crate::adapter::Adapter;
use crate::commands::Commands;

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
        let is_chosen = |id: &ClientId| match named {
            [] => Adapter::of(*id, self.machine).is_installed(self.machine),
            _ => named.contains(id),
        };
        let chosen: Vec<ClientId> = ClientId::ALL.into_iter().filter(is_chosen).collect();
        let writes = !self.dry_run && !chosen.is_empty();
        let _turn = writes.then(|| self.receipts.lock()).transpose()?;
        if writes && self.direction == Direction::Connect {
            self.machine.keep_program()?;
        }
        let clients = chosen.into_iter().map(|id| self.change(id)).collect();
        if writes {
            self.receipts.remove_empty_folders()?;
        }
        Ok(ClientChanges { clients, sharing_policy: SHARING_POLICY.to_owned() })
    }

    fn change(&self, id: ClientId) -> ClientChange {
        let adapter = Adapter::of(id, self.machine);
        let mut files = Vec::new();
        let done = self.plan(id, &adapter).and_then(|edits| {
            edits.into_iter().try_for_each(|edit| {
                files.extend(if self.dry_run {
                    edit.preview()
                } else {
                    edit.apply(&self.receipts)?
                });
                Ok(())
            })
        });
        let outcome = match done {
            Err(_) => ClientOutcome::Failed,
            Ok(()) if files.is_empty() => ClientOutcome::Unchanged,
            Ok(()) if self.dry_run => ClientOutcome::WouldChange,
            Ok(()) => ClientOutcome::Changed,
        };
        let name = adapter.name.to_owned();
        let next_steps = self.next_steps(adapter, outcome);
        ClientChange { id, name, outcome, files, fault: done.err(), next_steps }
    }

    /// All of a client's files are read before any is written, so that a bad one leaves it as it was.
    fn plan(&self, id: ClientId, adapter: &Adapter) -> Result<Vec<Edit>> {
        let commands = Commands::new(self.machine, id)?;
        let edit = match self.direction {
            Direction::Connect => Edit::connecting,
            Direction::Disconnect => Edit::disconnecting,
        };
        adapter.files.iter().map(|file| edit(file, &commands, &self.receipts)).collect()
    }

    fn next_steps(&self, adapter: Adapter, outcome: ClientOutcome) -> Vec<String> {
        let restart = format!("Restart {} if it is running.", adapter.name);
        match (outcome, self.direction) {
            (ClientOutcome::Failed, _) | (ClientOutcome::Unchanged, Direction::Disconnect) => {
                Vec::new()
            }
            (ClientOutcome::Unchanged, Direction::Connect) => Vec::from_iter(adapter.hooks_await),
            (_, Direction::Disconnect) => vec![restart],
            (_, Direction::Connect) => {
                let steps = [Some(restart), adapter.hooks_await, adapter.advice.map(Into::into)];
                steps.into_iter().flatten().collect()
            }
        }
    }
}
