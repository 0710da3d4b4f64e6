//! Starts a client with a brief for its model, whether or not `baton setup` has connected that client.
//!
//! Other users can read a command line, so the brief goes in a private file. Each adapter knows how to point its client
//! at that file.

mod folder;
mod terminal;

use std::path::{Path, PathBuf};
use std::process::Command;

use baton_api::Result;

pub use self::folder::BriefFolder;
pub use self::terminal::terminal_line;
use crate::Machine;
use crate::adapter::Adapter;
use crate::session::prompts;

/// The brief's heading. It says when the brief was true, because a system prompt stays in place as the work moves on.
const HEADING: &str =
    "# Baton's brief of unfinished work, as it stood when this client was started";

/// An adapter's function for starting its client: it saves the brief, and adds to the command a first prompt and
/// whatever makes the client read the brief.
pub(crate) type Launch = fn(&Handover, &mut Command) -> Result<BriefFolder>;

pub(crate) struct Handover<'a> {
    pub machine: &'a Machine,
    /// Where the client keeps its settings.
    pub client_folder: &'a Path,
    pub working_folder: &'a Path,
    /// The id of the work item or conversation that the brief describes.
    pub task: &'a str,
    pub brief: &'a str,
}

impl Handover<'_> {
    /// The first prompt, which Baton gives the client on the person's behalf.
    pub fn prompt(&self, where_the_brief_is: &str) -> String {
        prompts::continue_prompt(self.task, where_the_brief_is)
    }

    /// Saves the brief in Baton's data folder, for a client that can read a file from any location.
    pub fn save_in_data_folder(&self) -> Result<(BriefFolder, PathBuf)> {
        let folder = self.private_folder()?;
        let file = folder.write("brief.md", self.brief)?;
        Ok((folder, file))
    }

    /// An empty folder for the brief, in Baton's data folder.
    pub fn private_folder(&self) -> Result<BriefFolder> {
        BriefFolder::create(&self.machine.data.path().join("briefs"))
    }
}

impl Adapter {
    /// Whether Baton knows how to start this client with a brief.
    pub fn can_be_launched(&self) -> bool {
        self.launch.is_some()
    }
}

/// An installed client that Baton can start with a brief.
pub struct Launcher {
    pub adapter: &'static Adapter,
    program: PathBuf,
    launch: Launch,
}

impl Launcher {
    /// Finds the client's executable. The error says why Baton cannot start this client.
    pub fn find(adapter: &'static Adapter, machine: &Machine) -> Result<Self, String> {
        let Adapter { name, program, .. } = adapter;
        let launch =
            adapter.launch.ok_or_else(|| format!("Baton cannot start {name} with a brief."))?;
        let program = (machine.on_path(program).into_iter().next())
            .ok_or_else(|| format!("{name}'s program, `{program}`, is not on PATH."))?;
        Ok(Self { adapter, program, launch })
    }

    /// The command that starts the client, and the folder with the brief, which must be kept until the client ends.
    pub fn command(
        &self,
        machine: &Machine,
        working_folder: &Path,
        task: &str,
        brief: &str,
    ) -> Result<(Command, BriefFolder)> {
        let mut command = Command::new(&self.program);
        // Set `PWD` too, because OpenCode reads that instead of its real working directory.
        command.current_dir(working_folder).env("PWD", working_folder);
        let brief = &format!("{HEADING}\n\n{brief}\n");
        let client_folder = &(self.adapter.folder)(machine);
        let handover = Handover { machine, client_folder, working_folder, task, brief };
        let folder = (self.launch)(&handover, &mut command)?;
        Ok((command, folder))
    }
}
