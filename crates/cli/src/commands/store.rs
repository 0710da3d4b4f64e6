use std::process::ExitCode;

use baton_api::daemon::{self, MoveSecrets, Rebuild, SecretStore};

use crate::console::{Console, Outcome};

#[derive(clap::Args)]
pub struct Verify {}

impl Verify {
    pub fn run(self, console: &Console) -> Outcome {
        let verification = console.call(&daemon::Verify {})?;
        console.show(&verification, |verification| match &verification.fault {
            Some(fault) => format!(
                "TAMPERED: {fault} The {} entries checked before it are sound.",
                verification.entries
            ),
            None => {
                let signers =
                    verification.signers.iter().map(|signer| format!("\nSigned by {signer}"));
                format!(
                    "All {} entries are sound.{}",
                    verification.entries,
                    signers.collect::<String>()
                )
            }
        })?;
        Ok(if verification.ok { ExitCode::SUCCESS } else { ExitCode::FAILURE })
    }
}

pub fn rebuild(console: &Console) -> Outcome {
    console.show(&console.call(&Rebuild {})?, |rebuilt| {
        let outcome = if rebuilt.changed {
            "They had differed from the log"
        } else {
            "They are as they were"
        };
        format!("Made the views from {} entries. {outcome}.", rebuilt.entries)
    })
}

#[derive(clap::Subcommand)]
pub enum Secrets {
    /// Move them to the OS keychain, or to an owner-only file
    Move { to: Destination },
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
            format!("Moved {}. Secrets are now in {}.", moved.moved, place(to))
        })
    }
}

pub fn place(store: SecretStore) -> &'static str {
    match store {
        SecretStore::Keychain => "the OS keychain",
        SecretStore::File => "an owner-only file in the data folder, not a keychain",
    }
}
