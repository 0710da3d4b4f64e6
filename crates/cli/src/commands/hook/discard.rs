//! Having a snapshot taken before a command that would discard uncommitted work.

use std::time::Instant;

use baton_api::snapshot::SnapshotBeforeDiscard;
use baton_api::wire::Origin;
use baton_api::{Client, Code, Home};
use baton_server::Config;

use super::task::Task;
use crate::console;

/// Waits for the snapshot until `deadline`. Gives what to tell the person if some of their work is not in it.
pub fn save_work(
    origin: &Origin,
    request: SnapshotBeforeDiscard,
    deadline: Instant,
) -> Option<String> {
    let home = Home::find().ok().filter(Config::snapshots_enabled)?;
    let origin = Origin { deadline: None, ..origin.clone() };
    let saving = Task::start(move || {
        Client::new(home, origin)?.starting(console::program()?).call(&request)
    });
    let warning = "This command may discard uncommitted work";
    match saving.finish(deadline, "The snapshot") {
        Ok(saved) if saved.not_kept.is_empty() => None,
        Ok(saved) => {
            Some(format!("{warning}, and no snapshot holds {}.", saved.not_kept.join(", ")))
        }
        // The person has shut this agent out of Baton.
        Err(error) if matches!(error.code, Code::Revoked | Code::CapabilityDenied) => None,
        Err(error) => Some(format!("{warning}, and no snapshot was taken first. {}", error.cause)),
    }
}
