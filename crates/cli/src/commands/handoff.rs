use std::path::PathBuf;

use baton_api::handoff::{
    AcceptHandoff, GetHandoff, HandoffList, ListHandoffs, RevokeHandoff, RotateKeys,
};
use baton_api::wire::Identity;
use baton_api::{Error, ago, limits};
use jiff::Timestamp;

use super::export::protect;
use crate::console::{self, Console, Outcome, absolute, more, table, word};

#[derive(clap::Subcommand)]
pub enum Command {
    /// List handoffs, with their counts and timings
    List {
        /// Continue an earlier list
        #[arg(long)]
        cursor: Option<String>,
    },
    /// Write a handoff's envelope to a file
    Save {
        /// The handoff's id
        id: String,
        /// The file to write
        file: PathBuf,
        /// Replace the file if it holds something else
        #[arg(long)]
        force: bool,
    },
    /// Accept a handoff, by its id or from a file
    Accept {
        /// The handoff's id, or a file that `handoff save` wrote
        #[arg(value_name = "ID|FILE")]
        handoff: String,
        /// The agent on whose behalf to accept it
        #[arg(long)]
        agent: Option<String>,
    },
    /// Revoke a handoff, so that it can no longer be accepted
    Revoke {
        /// The handoff's id
        id: String,
    },
}

impl Command {
    pub fn run(self, console: &Console) -> Outcome {
        match self {
            Self::List { cursor } => console.show(
                &console.call(&ListHandoffs { status: None, limit: Some(50), cursor })?,
                list,
            ),
            Self::Revoke { id } => console
                .show(&console.call(&RevokeHandoff { handoff_id: id })?, |handoff| {
                    format!("Revoked {}.", handoff.handoff_id)
                }),
            Self::Save { id, file, force } => {
                let handoff = console.call(&GetHandoff { handoff_id: id })?;
                let envelope = serde_json::to_vec(&handoff).map_err(Error::internal)?;
                protect(&file, &envelope, force)?;
                super::erase::note_saved(console, &handoff.handoff_id, &file)?;
                baton_core::write_private(&absolute(&file)?, &envelope)
                    .map_err(|error| Error::file("write", &file, &error))?;
                console.show(&serde_json::json!({ "path": file }), |_| {
                    format!("Wrote {}.", file.display())
                })
            }
            Self::Accept { handoff, agent } => {
                let identity = match (console.identity(), agent) {
                    (Identity::Agent(own), Some(other)) if own != other => {
                        return Err(Error::denied(
                            format!("This is {own}'s shell."),
                            "An agent accepts only for itself.",
                        ));
                    }
                    (_, Some(agent)) => Identity::Agent(agent),
                    (identity, None) => identity,
                };
                let input = AcceptHandoff {
                    package: Some(package(console, handoff)?),
                    ..AcceptHandoff::default()
                };
                let accepted =
                    console.passive_client(identity)?.starting(console::program()?).call(&input)?;
                console.show(&accepted, |accepted| {
                    format!("Accepted {} from {}.", accepted.handoff_id, accepted.source_agent)
                })
            }
        }
    }
}

/// Resolves the argument of `handoff accept`: returns the envelope's text if `typed` names a file, and otherwise the
/// handoff's id.
fn package(console: &Console, typed: String) -> baton_api::Result<String> {
    let path = PathBuf::from(&typed);
    let unreadable = |error| Error::file("read", &path, &error);
    if typed.starts_with("ho_") && !path.exists() {
        // Expand an abbreviated id now. Only the user may abbreviate, and the handoff may be accepted in an agent's
        // name.
        return match console.identity() {
            Identity::Agent(_) => Ok(typed),
            _ => Ok(console.call(&GetHandoff { handoff_id: typed })?.handoff_id),
        };
    }
    limits::REQUEST
        .check(usize::try_from(path.metadata().map_err(unreadable)?.len()).unwrap_or(usize::MAX))?;
    std::fs::read_to_string(&path).map_err(unreadable)
}

fn list(list: &HandoffList) -> String {
    if list.handoffs.is_empty() {
        return "No handoffs. An agent makes one with `create_handoff`.".to_owned();
    }
    let rows = list.handoffs.iter().map(|handoff| {
        let to = if handoff.accepted_by.is_empty() {
            handoff.target_agent.clone()
        } else {
            Some(handoff.accepted_by.join(", "))
        };
        [
            handoff.handoff_id.clone(),
            word(handoff.status),
            handoff.source_agent.clone(),
            to.unwrap_or_else(|| "anyone".to_owned()),
            ago(handoff.created_at, Timestamp::now()),
        ]
    });
    let totals = &list.totals;
    let median = totals
        .median_seconds_to_accept
        .map_or_else(String::new, |seconds| format!(", after a median of {seconds} s"));
    format!(
        "{}{}\n{} waiting, {} expired, {} revoked, {} accepted{median}.",
        table(["HANDOFF", "STATUS", "FROM", "TO", "MADE"], rows, ""),
        more(list.left_out, list.next_cursor.as_deref()),
        totals.waiting,
        totals.expired,
        totals.revoked,
        totals.accepted,
    )
}

#[derive(clap::Subcommand)]
pub enum Keys {
    /// Switch to a new secret for signing handoffs; existing ones stay valid until they expire
    Rotate,
}

impl Keys {
    pub fn run(self, console: &Console) -> Outcome {
        let Self::Rotate = self;
        console.show(&console.call(&RotateKeys {})?, |rotated| {
            format!("New handoffs are sealed with key {}.", rotated.key_id)
        })
    }
}
