mod accept;
mod save;

use baton_api::ago;
use baton_api::handoff::{HandoffList, ListHandoffs, RevokeHandoff, RotateKeys};
use jiff::Timestamp;

pub use self::accept::next_steps;
use crate::console::{Console, Outcome, more, table, word};

#[derive(clap::Subcommand)]
pub enum Command {
    /// List handoffs, with their counts and timings
    List {
        /// Continue an earlier list
        #[arg(long)]
        cursor: Option<String>,
    },
    /// Hand a task over, and list what goes with it
    Create(save::Create),
    /// Write a handoff to a file, with its work, facts and artefacts
    Save(save::Save),
    /// Accept a handoff, by its id or from a file
    Accept(accept::Accept),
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
            Self::Create(create) => create.run(console),
            Self::Save(save) => save.run(console),
            Self::Accept(accept) => accept.run(console),
        }
    }
}

fn list(list: &HandoffList) -> String {
    if list.handoffs.is_empty() {
        return "No handoffs. `baton handoff create` makes one.".to_owned();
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
        "{}{}\n{} waiting, {} expired, {} revoked, {} ended, {} accepted{median}.",
        table(["HANDOFF", "STATUS", "FROM", "TO", "MADE"], rows, ""),
        more(list.left_out, list.next_cursor.as_deref()),
        totals.waiting,
        totals.expired,
        totals.revoked,
        totals.ended,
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
