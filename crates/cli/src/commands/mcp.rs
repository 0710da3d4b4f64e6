use std::process::ExitCode;

use baton_api::Home;
use baton_api::wire::Identity;
use baton_server::ToolSet;
use baton_workspace::{Checkout, NotAProject};

use crate::console::{self, Console, Outcome};

#[derive(clap::Args)]
pub struct Mcp {
    /// The name that this agent's work is recorded under
    #[arg(long)]
    agent: String,
    /// Which tools to list
    #[arg(long, value_enum, default_value = "all")]
    tools: Tools,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Tools {
    /// Every tool for agents
    All,
    /// The everyday tools, and `more_tools`, which finds and calls the rest
    Core,
}

impl Mcp {
    pub fn run(self, console: &Console) -> Outcome {
        let client =
            console.passive_client(Identity::Agent(self.agent))?.starting(console::program()?);
        let tools = match self.tools {
            Tools::All => ToolSet::All,
            Tools::Core => ToolSet::Core,
        };
        if is_outside_projects() {
            baton_server::ask_for_roots();
        }
        baton_server::serve_stdio(client.as_run(), tools).map(|()| ExitCode::SUCCESS)
    }
}

/// Whether the working directory is one that is never a project, such as the home folder.
fn is_outside_projects() -> bool {
    let (Ok(folder), Ok(home)) = (std::env::current_dir(), Home::user()) else { return false };
    matches!(Checkout::find(&folder, &baton_core::user_home(home)), Err(NotAProject::Reserved(_)))
}
