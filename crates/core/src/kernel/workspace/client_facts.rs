//! Passes facts about each coding agent, such as its folders, to `baton_workspace`, which knows of no particular agent.

use std::path::PathBuf;

use baton_clients::ADAPTERS;
use baton_workspace::UserHome;
use baton_workspace::init::{Host, Options};
use jiff::Timestamp;

/// The home folder at `path`, with every client's own folders.
pub fn user_home(path: PathBuf) -> UserHome {
    let folders = ADAPTERS.iter().flat_map(|adapter| adapter.own_folders);
    UserHome { path, client_folders: folders.copied().collect() }
}

/// The options of an INIT run that writes nothing, with the files in which each client looks for instructions.
pub fn init_options(now: Timestamp, host: Host) -> Options {
    let instructions = ADAPTERS.iter().flat_map(|adapter| adapter.instructions);
    Options { client_instructions: instructions.copied().collect(), ..Options::new(now, host) }
}
