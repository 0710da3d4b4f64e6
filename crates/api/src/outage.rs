//! A record of outages: hooks that failed, or that could not reach the daemon. It is a plain file, since the daemon may
//! be what is broken.

use std::fs::{self, File};
use std::path::PathBuf;

use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

use crate::{Home, ago, printable, wire};

/// When the outage file grows past this size, it is emptied.
const MOST_BYTES: u64 = 256 * 1024;
const SHOWN_FOR: SignedDuration = SignedDuration::from_hours(24);

#[derive(Serialize, Deserialize)]
struct Outage {
    time: Timestamp,
    hook: String,
    cause: String,
}

fn file(home: &Home) -> PathBuf {
    home.path().join("hook-outages.jsonl")
}

/// Appends an outage to the file. Errors are ignored, since there is nowhere else to report them.
pub fn note(home: &Home, hook: &str, cause: &str, time: Timestamp) {
    let (_, path) = (home.create(), file(home));
    if path.metadata().is_ok_and(|file| file.len() > MOST_BYTES) {
        let _ = fs::remove_file(&path);
    }
    let outage = Outage { time, hook: format!("{hook:.60}"), cause: format!("{cause:.400}") };
    let opened = File::options().create(true).append(true).open(path);
    let _ = opened.and_then(|file| wire::write_line(file, &outage));
}

/// The warning that `baton status` shows if hooks have had outages in the last day.
pub fn warning(home: &Home, now: Timestamp) -> Option<String> {
    let lines = fs::read(file(home)).ok()?;
    let recent: Vec<Outage> = lines
        .split(|byte| *byte == b'\n')
        .filter_map(|line| serde_json::from_slice(line).ok())
        .filter(|outage: &Outage| now.duration_since(outage.time) < SHOWN_FOR)
        .collect();
    let Outage { time, hook, cause } = recent.last()?;
    Some(printable(&format!(
        "Hook outage: {} call(s) failed in the last day. The last was `{hook}`, {}: {cause}",
        recent.len(),
        ago(*time, now)
    )))
}
