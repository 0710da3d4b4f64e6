use baton_api::boundary::{self, SetSharing};
use baton_api::{ago, printable};
use jiff::Timestamp;

use crate::console::{Console, Outcome, more, table};

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Switch {
    On,
    Off,
}

#[derive(clap::Args)]
pub struct Sharing {
    /// Turn sharing on or off for this project; without this, only show the settings
    switch: Option<Switch>,
    /// Turn sharing on or off for this agent instead, both for what it gives and for what it receives
    #[arg(long, requires = "switch")]
    agent: Option<String>,
}

impl Sharing {
    pub fn run(self, console: &Console) -> Outcome {
        let input = SetSharing {
            enabled: self.switch.map(|switch| switch == Switch::On),
            agent: self.agent,
        };
        console.show(&console.call(&input)?, |sharing| {
            let mut lines = vec![
                "Agents started over stdio in one project can read and continue each other's work."
                    .to_owned(),
            ];
            lines.extend(
                sharing
                    .off_for_agents
                    .iter()
                    .map(|name| format!("This is off for the agent {name}.")),
            );
            lines.extend(
                sharing
                    .off_in_workspaces
                    .iter()
                    .map(|name| format!("This is off in {}.", printable(name))),
            );
            lines.join("\n")
        })
    }
}

#[derive(clap::Args)]
pub struct Audit {
    /// Only what this agent received
    #[arg(long)]
    agent: Option<String>,
    /// How many to list
    #[arg(long, default_value_t = 30)]
    limit: usize,
    /// Continue an earlier list
    #[arg(long)]
    cursor: Option<String>,
}

impl Audit {
    pub fn run(self, console: &Console) -> Outcome {
        let trail = console.call(&boundary::Audit {
            agent: self.agent,
            limit: Some(self.limit),
            cursor: self.cursor,
        })?;
        console.show(&trail, |trail| {
            let rows = trail.events.iter().map(|event| {
                let (source, policy) = event
                    .boundary
                    .as_ref()
                    .map(|terms| (terms.source.clone(), terms.policy_refs.join(", ")))
                    .unzip();
                let when = ago(event.at, Timestamp::now());
                [
                    when,
                    event.agent.clone(),
                    source.unwrap_or_default(),
                    event.operation.clone(),
                    event.what.clone(),
                    policy.unwrap_or_default(),
                ]
            });
            table(
                ["WHEN", "TO", "FROM", "OPERATION", "WHAT", "POLICY"],
                rows,
                "Nothing has crossed between agents.",
            ) + &more(trail.left_out, trail.next_cursor.as_deref())
        })
    }
}
