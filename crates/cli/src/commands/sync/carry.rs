//! `baton sync carry`, which also syncs a project's traces and uncommitted work, and the question that offers it after
//! pairing.

use std::io::IsTerminal;

use baton_api::snapshot::{Carrying, SetCarry};
use baton_api::{Home, Result, printable};
use baton_workspace::Checkout;

use crate::console::{Console, Outcome};
use crate::terminal;

const WHAT: &str = "traces, uncommitted changes and unpushed commits";

pub fn set(console: &Console, on: bool) -> Outcome {
    console.show(&console.call(&SetCarry { on })?, describe)
}

fn describe(carrying: &Carrying) -> String {
    let project = printable(&carrying.project);
    match carrying {
        Carrying { on: false, .. } => format!("The {WHAT} of {project} now stay on this device."),
        Carrying { kept_local: true, .. } => format!(
            "Carry is on for {project}, but nothing of it leaves this device until `baton sync keep-local --undo`."
        ),
        _ => format!("From the next sync, this device sends the {WHAT} of {project}, encrypted."),
    }
}

/// Asks whether to also sync the current project's traces and uncommitted work. If nobody can be asked, or `declined`
/// is set, it only prints how to turn that on.
pub fn offer(console: &Console, declined: bool) -> Result<()> {
    let folder = std::path::Path::new(console.workspace().unwrap_or("."));
    let checkout = Checkout::find(folder, &baton_core::user_home(Home::user()?));
    let is_in_project = checkout.is_ok_and(|checkout| checkout.is_git());
    let can_ask =
        !declined && is_in_project && std::io::stdin().is_terminal() && !console.wants_json();
    if can_ask && terminal::agrees(&format!("\nSync this project's {WHAT} too?"))? {
        return set(console, true).map(drop);
    }
    console.tell(&format!(
        "A project's {WHAT} stay on this device unless you run `baton sync carry on` in it."
    ));
    Ok(())
}
