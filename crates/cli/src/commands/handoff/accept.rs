//! `baton handoff accept`.

use std::path::Path;

use baton_api::handoff::{AcceptHandoff, AcceptHandoffFile, GetHandoff, HandoffAccepted};
use baton_api::wire::Identity;
use baton_api::{Error, printable};

use crate::console::{self, Console, Outcome, absolute};
use crate::terminal::while_showing;

#[derive(clap::Args)]
pub struct Accept {
    /// The handoff's id, or a file that `handoff create` or `handoff save` wrote
    #[arg(value_name = "ID|FILE")]
    handoff: String,
    /// The agent on whose behalf to accept it; for a file, the default is the agent that it is for
    #[arg(long)]
    agent: Option<String>,
}

impl Accept {
    pub fn run(self, console: &Console) -> Outcome {
        let identity = match (console.identity(), self.agent) {
            (Identity::Agent(own), Some(other)) if own != other => {
                return Err(Error::denied(
                    format!("This is {own}'s shell."),
                    "An agent accepts only for itself.",
                ));
            }
            (_, Some(agent)) => Identity::Agent(agent),
            (identity, None) => identity,
        };
        let client = console.passive_client(identity)?.starting(console::program()?);
        let path = Path::new(&self.handoff);
        let accepted = if self.handoff.starts_with("ho_") && !path.exists() {
            // Expand an abbreviated id now. Only the person may abbreviate, and the handoff may be accepted in an
            // agent's name.
            let id = match console.identity() {
                Identity::Agent(_) => self.handoff,
                _ => console.call(&GetHandoff { handoff_id: self.handoff })?.handoff_id,
            };
            client.call(&AcceptHandoff { handoff_id: Some(id), ..AcceptHandoff::default() })?
        } else {
            let input = AcceptHandoffFile { path: absolute(path)? };
            while_showing("Reading the envelope", || client.call(&input))?
        };
        console.show(&accepted, describe)
    }
}

fn describe(accepted: &HandoffAccepted) -> String {
    let HandoffAccepted { handoff_id, source_agent, work_ids, yet_to_arrive, message, .. } =
        accepted;
    let mut lines = vec![format!("Accepted {handoff_id} from {source_agent}.")];
    lines.extend(message.iter().map(|text| format!("Their message: {}", printable(text))));
    if !yet_to_arrive.is_empty() {
        lines.push(
            "Yet to arrive, with `baton sync` or in a new file from `baton handoff save`:"
                .to_owned(),
        );
        lines.extend(yet_to_arrive.iter().map(|id| format!("  {id}")));
    }
    let task = work_ids.first().filter(|id| !yet_to_arrive.contains(id));
    lines.extend(next_steps(accepted.snapshot_id.as_ref(), task));
    lines.join("\n")
}

/// The commands that put a handed-over task's changes in the worktree, and start an agent on it.
pub fn next_steps(
    snapshot_id: Option<&String>,
    task: Option<&String>,
) -> impl Iterator<Item = String> + use<> {
    let restore = snapshot_id.map(|id| format!("To get its changes: `baton work restore {id}`"));
    restore.into_iter().chain(task.map(|id| format!("To carry on: `baton continue --work {id}`")))
}
