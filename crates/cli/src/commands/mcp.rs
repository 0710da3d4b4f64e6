use std::process::ExitCode;

use baton_api::wire::Identity;

use crate::console::{self, Console, Outcome};

#[derive(clap::Args)]
pub struct Mcp {
    /// The name that this agent's work is recorded under
    #[arg(long)]
    agent: String,
}

impl Mcp {
    pub fn run(self, console: &Console) -> Outcome {
        let client =
            console.passive_client(Identity::Agent(self.agent))?.starting(console::program()?);
        baton_server::serve_stdio(client.as_run()).map(|()| ExitCode::SUCCESS)
    }
}
