//! `baton setup`. It edits the clients' files in this process, because the daemon's environment may lack the variables
//! that locate them.

use std::io::{IsTerminal, stdin};
use std::path::Path;
use std::process::ExitCode;

use baton_api::clients::{
    ClientChange, ClientChanges, ClientId, ClientOutcome, ConnectClients, DisconnectClients,
};
use baton_api::wire::Identity;
use baton_api::{Error, Home, Result, printable};
use baton_clients::{Adapter, Machine};
use baton_workspace::Checkout;
use clap::builder::{PossibleValuesParser, TypedValueParser};

use super::constraint::offers;
use crate::console::{Console, Outcome};

#[derive(clap::Args)]
pub struct Setup {
    /// The coding agents to connect; by default, all that are installed
    #[arg(value_name = "CLIENT", value_parser = client_parser(|_| true), ignore_case = true)]
    clients: Vec<&'static Adapter>,
    /// Print the diff, and change nothing
    #[arg(long)]
    dry_run: bool,
    /// Remove Baton from the clients' configuration
    #[arg(long)]
    undo: bool,
    /// Go ahead without asking
    #[arg(long, short)]
    yes: bool,
}

impl Setup {
    pub fn run(self, console: &Console) -> Outcome {
        let machine = machine()?;
        if self.dry_run {
            return self.report(console, &self.change(&machine, true)?);
        }
        // In an agent's shell, ask the daemon first. It refuses the agent, and records any use of `--as-person`.
        if console.identity() != Identity::Person {
            let clients = self.ids();
            match self.undo {
                true => console.call(&DisconnectClients { clients, dry_run: true })?,
                false => console.call(&ConnectClients { clients, dry_run: true })?,
            };
        }
        if !self.yes {
            let plan = self.change(&machine, true)?;
            if has(&plan, ClientOutcome::WouldChange) {
                console.tell(&self.describe(&plan));
                confirm(console)?;
            }
        }
        let changes = self.change(&machine, false)?;
        let status = self.report(console, &changes)?;
        if !self.undo && !changes.clients.is_empty() && !console.wants_json() {
            self.offer_rules(console);
        }
        Ok(status)
    }

    /// The clients are connected by now, so a failure here is reported without failing set-up.
    fn offer_rules(&self, console: &Console) {
        // A container's rules are set on its host.
        if crate::console::is_in_container() {
            return;
        }
        if let Err(error) = offers::offer_starter(console, !self.yes) {
            console.warn(&error);
        }
        let home = Home::user().ok().map(baton_core::user_home);
        let project = home.and_then(|home| Checkout::find(Path::new("."), &home).ok());
        let found = project.map_or(0, |it| offers::suggestion_count(console, &it.root));
        offers::mention_suggestions(found).inspect(|mention| console.tell(mention));
    }

    fn ids(&self) -> Vec<ClientId> {
        self.clients.iter().map(|adapter| adapter.id.clone()).collect()
    }

    fn change(&self, machine: &Machine, dry_run: bool) -> Result<ClientChanges> {
        let clients = self.ids();
        match self.undo {
            true => baton_clients::disconnect(machine, &DisconnectClients { clients, dry_run }),
            false => baton_clients::connect(machine, &ConnectClients { clients, dry_run }),
        }
    }

    fn report(&self, console: &Console, changes: &ClientChanges) -> Outcome {
        console.show(changes, |changes| self.describe(changes))?;
        Ok(if has(changes, ClientOutcome::Failed) { ExitCode::FAILURE } else { ExitCode::SUCCESS })
    }

    fn describe(&self, changes: &ClientChanges) -> String {
        if changes.clients.is_empty() {
            let ids = Adapter::ids(|_| true).join(", ");
            return format!("No client was found. Install one, or name it: {ids}.");
        }
        let mut parts: Vec<String> =
            changes.clients.iter().map(|client| self.describe_one(client)).collect();
        if changes.clients.iter().any(|client| client.session_folder.is_some()) {
            parts.push(changes.reading_policy.clone());
        }
        if !self.undo {
            parts.push(changes.sharing_policy.clone());
        }
        parts.join("\n\n")
    }

    fn describe_one(&self, client: &ClientChange) -> String {
        let outcome = match (client.outcome, self.undo) {
            (ClientOutcome::Changed, false) => "connected",
            (ClientOutcome::Changed, true) => "disconnected",
            (ClientOutcome::WouldChange, false) => "to be connected",
            (ClientOutcome::WouldChange, true) => "to be disconnected",
            (ClientOutcome::Unchanged, false) => "connected already",
            (ClientOutcome::Unchanged, true) => "not connected",
            (ClientOutcome::Failed, _) => "failed",
        };
        let mut lines = vec![format!("{}: {outcome}", client.name)];
        let note = |text: String| format!("  {}", printable(&text));
        lines.extend(client.session_folder.iter().map(|folder| {
            note(format!("Baton will read its session files, in {}", folder.display()))
        }));
        if client.outcome == ClientOutcome::WouldChange {
            lines.extend(client.files.iter().flat_map(|file| file.diff.lines()).map(str::to_owned));
            return lines.join("\n");
        }
        lines.extend(client.files.iter().map(|file| {
            let backup =
                file.backup.as_ref().map(|backup| format!(" (backup: {})", backup.display()));
            note(format!("Changed {}{}", file.path.display(), backup.unwrap_or_default()))
        }));
        lines.extend(
            client.fault.iter().map(|fault| note(format!("{} {}", fault.cause, fault.next_step))),
        );
        lines.extend(client.next_steps.iter().map(|step| note(format!("Next: {step}"))));
        lines.join("\n")
    }
}

pub fn machine() -> Result<Machine> {
    let user_home = baton_core::user_home(Home::user()?);
    let project = Checkout::find(Path::new("."), &user_home).ok().map(|checkout| checkout.root);
    Ok(Machine::of_this_process(user_home.path, Home::find()?)?.working_in(project))
}

fn has(changes: &ClientChanges, outcome: ClientOutcome) -> bool {
    changes.clients.iter().any(|client| client.outcome == outcome)
}

fn confirm(console: &Console) -> Result<()> {
    if !stdin().is_terminal() || console.wants_json() {
        return Err(Error::invalid(
            "Nothing was changed, because there is no terminal to ask on.",
            "Add --yes to go ahead.",
        ));
    }
    match crate::terminal::agrees("\nGo ahead?")? {
        true => Ok(()),
        false => Err(Error::invalid("Nothing was changed.", "Name clients to set up only those.")),
    }
}

/// A clap parser for a client's name. It accepts the clients for which `is_wanted` is true, and lists them in the help.
pub fn client_parser(
    is_wanted: fn(&Adapter) -> bool,
) -> impl TypedValueParser<Value = &'static Adapter> {
    PossibleValuesParser::new(Adapter::ids(is_wanted)).try_map(|id| Adapter::named(&id))
}
