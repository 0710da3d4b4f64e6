//! A record of when each client last ran Baton's hooks, by which `baton doctor` tells hooks that run from hooks that are
//! merely in place. It is an empty file for each moment, so that a hook pays almost nothing for it.

use std::fs::{self, File};
use std::path::PathBuf;
use std::time::SystemTime;

use baton_api::Home;
use baton_api::clients::ClientId;
use jiff::Timestamp;

use super::receipt;
use crate::session::Stamp;

const MOMENTS: [&str; 5] = ["start", "prompt", "pre-tool", "stop", "compact"];

/// Notes that the client has just run the hook for `moment`. Does nothing if set-up has never run.
pub fn note_firing(data: &Home, client: &ClientId, moment: &str) {
    let _ =
        File::create(file(data, client, moment)).and_then(|it| it.set_modified(SystemTime::now()));
}

pub fn last_of(data: &Home, client: &ClientId, moment: &str) -> Option<Timestamp> {
    Stamp::of(&file(data, client, moment)).map(|stamp| stamp.modified)
}

pub fn last(data: &Home, client: &ClientId) -> Option<Timestamp> {
    MOMENTS.into_iter().filter_map(|moment| last_of(data, client, moment)).max()
}

pub fn forget(data: &Home, client: &ClientId) {
    for moment in MOMENTS {
        let _ = fs::remove_file(file(data, client, moment));
    }
}

fn file(data: &Home, client: &ClientId, moment: &str) -> PathBuf {
    receipt::folder(data).join(format!("{client}-{moment}.fired"))
}
