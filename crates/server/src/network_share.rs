//! A data folder on NFS or SMB. There SQLite depends on the share's locks, which are often missing or lost, and a daemon
//! on one machine cannot be reached from another that mounts the same folder.

use baton_api::{Error, Home, Result};
use baton_file::network_share;

/// Refuses to create a store on a share. A store that is already there is opened, without SQLite's shared memory.
pub fn refuse_new_store(home: &Home) -> Result<()> {
    let Some(protocol) = network_share(home.path()).filter(|_| !baton_core::has_store(home)) else {
        return Ok(());
    };
    let folder = home.path().display();
    Err(Error::invalid(
        format!("{folder} is on an {protocol} share, where a database is not safe."),
        "Set BATON_HOME to a folder on a local disk, or replace that folder with a link to one, and run `baton setup`. \
         To use the share between machines, run `baton sync init` on it.",
    ))
}

pub fn warning(home: &Home) -> Option<String> {
    let protocol = network_share(home.path())?;
    Some(format!(
        "The data folder is on an {protocol} share. Use it from one machine only, or run `baton stop`, move it to a \
         local disk and leave a link in its place."
    ))
}
