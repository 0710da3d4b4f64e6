use clap::CommandFactory;
use clap_complete::Shell;
use serde_json::json;

use crate::Arguments;
use crate::console::{Console, Outcome};

#[derive(clap::Args)]
pub struct Completions {
    /// The shell to write the completion script for
    shell: Shell,
}

impl Completions {
    pub fn run(self, console: &Console) -> Outcome {
        // Generate into memory, because the generator panics if it cannot write, as on a closed pipe.
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut Arguments::command(), "baton", &mut script);
        let script = String::from_utf8_lossy(&script);
        let output = json!({ "shell": self.shell.to_string(), "script": script });
        console.show(&output, |_| script.trim_end().to_owned())
    }
}
