use baton_api::lease::{ForceRelease, Lease, ListLeases};
use baton_api::printable;
use jiff::Timestamp;

use crate::console::{Console, Outcome, local_time, more, table};

#[derive(clap::Subcommand)]
pub enum Command {
    /// List the leases held in this project or, outside a project, in all projects
    List {
        /// Continue an earlier list
        #[arg(long)]
        cursor: Option<String>,
    },
    /// End a lease, whoever holds it
    Release {
        /// The lease's id
        id: String,
        /// A reason, which the lease's holder can read
        #[arg(long)]
        reason: Option<String>,
    },
}

impl Command {
    pub fn run(self, console: &Console) -> Outcome {
        match self {
            Self::List { cursor } => {
                console.show(&console.call(&ListLeases { cursor, ..Default::default() })?, |list| {
                    let headings = ["ID", "HOLDER", "RESOURCE", "UNTIL", "REASON"];
                    table(headings, list.leases.iter().map(row), "No leases are held.")
                        + &more(list.left_out, list.next_cursor.as_deref())
                })
            }
            Self::Release { id, reason } => {
                let input = ForceRelease { lease_id: id, confirm: true, reason, by_agent: None };
                console.show(&console.call(&input)?, |lease| {
                    printable(&format!("{} no longer holds {}.", lease.holder, lease.resource))
                })
            }
        }
    }
}

fn row(lease: &Lease) -> [String; 5] {
    let checkout = lease.checkout.as_ref().map(|root| format!(" in {}", root.display()));
    let until = Timestamp::from_millisecond(lease.expires_at_unix_ms).unwrap_or_default();
    [
        lease.id.clone(),
        lease.holder.clone(),
        lease.resource.clone() + &checkout.unwrap_or_default(),
        local_time(until),
        lease.reason.clone().unwrap_or_default(),
    ]
}
