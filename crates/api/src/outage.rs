//! Hooks that failed, or that had to do without the daemon. They are noted in a file, since the daemon may be the cause.

use std::fs::{self, File};
use std::path::PathBuf;

use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

use crate::{Home, ago, printable, wire};

/// Past this, the file starts over.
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

/// If even this fails, there is nobody left to tell.
pub fn note(home: &Home, hook: &str, cause: &str, time: Timestamp) {
    let (_, path) = (home.create(), file(home));
    if path.metadata().is_ok_and(|file| file.len() > MOST_BYTES) {
        let _ = fs::remove_file(&path);
    }
    let outage = Outage { time, hook: format!("{hook:.60}"), cause: format!("{cause:.400}") };
    let opened = File::options().create(true).append(true).open(path);
    let _ = opened.and_then(|file| wire::write_line(file, &outage));
}

/// What the status says of the last day's outages.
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
