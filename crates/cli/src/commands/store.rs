use baton_api::daemon::{MoveSecrets, Rebuild, SecretStore};

use crate::console::{Console, Outcome, count};
use crate::terminal::while_showing;

pub fn rebuild(console: &Console) -> Outcome {
    console.show(&while_showing("Rebuilding", || console.call(&Rebuild {}))?, |rebuilt| {
        let outcome = if rebuilt.changed {
            "They had differed from the log"
        } else {
            "They are as they were"
        };
        format!("Made the views from {}. {outcome}.", count(rebuilt.entries, "entry", "entries"))
    })
}

#[derive(clap::Subcommand)]
pub enum Secrets {
    /// Move Baton's secrets to the OS keychain, or to an owner-only file
    Move {
        /// Where to keep the secrets
        to: Destination,
    },
}

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Destination {
    Keychain,
    File,
}

impl Secrets {
    pub fn run(self, console: &Console) -> Outcome {
        let to = match self {
            Self::Move { to: Destination::Keychain } => SecretStore::Keychain,
            Self::Move { to: Destination::File } => SecretStore::File,
        };
        console.show(&console.call(&MoveSecrets { to })?, |moved| {
            format!(
                "Moved {}. Secrets are now in {}.",
                count(moved.moved, "secret", "secrets"),
                place(to)
            )
        })
    }
}

pub fn place(store: SecretStore) -> &'static str {
    match store {
        SecretStore::Keychain => "the OS keychain",
        SecretStore::File => "an owner-only file in the data folder, not a keychain",
    }
}
