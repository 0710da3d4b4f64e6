//! Says in words what came from the other devices, and what they are not known to have.

use baton_api::sync::{Device, OverCap, Received, Tally};
use baton_api::{ago, printable};
use indicatif::HumanBytes;
use jiff::Timestamp;

use crate::console::{self, count};

const SHOWN_ARTEFACTS: usize = 10;

pub fn table(devices: &[Device]) -> String {
    let row = |device: &Device| {
        let when = match device.synced_at {
            Some(time) => ago(time, Timestamp::now()),
            None if device.is_this => "never".to_owned(),
            None => format!("unknown; wrote {}", ago(device.heard_at, Timestamp::now())),
        };
        let lacks = match device {
            Device { removed: true, entries_held: 0, .. } => "(removed)".to_owned(),
            Device { removed: true, entries_held, .. } => {
                format!("(removed; {entries_held} held for review)")
            }
            Device { is_this: true, .. } => "(this device)".to_owned(),
            Device { lacks: None, .. } => "anything: it has not said what it has".to_owned(),
            Device { lacks: Some(tally), .. } if *tally == Tally::default() => {
                "nothing: it is up to date".to_owned()
            }
            Device { lacks: Some(tally), .. } => phrases(tally).join(", "),
        };
        [device.device_id.clone(), device.name.clone(), when, lacks]
    };
    let headings = ["ID", "NAME", "LAST SYNCED", "MAY LACK"];
    console::table(headings, devices.iter().map(row), "This device is not paired with any other.")
}

/// For example, "From laptop: 3 checkpoints in shop, 12 facts, 1 conflict to review."
pub fn received(received: &Received) -> String {
    let in_project = |(project, number): (&String, &u64)| {
        format!("{} in {project}", count(*number, "checkpoint", "checkpoints"))
    };
    let mut parts: Vec<String> = received.checkpoints_by_project.iter().map(in_project).collect();
    parts.extend(phrases(&Tally { checkpoints: 0, ..received.records }));
    if received.conflicts > 0 {
        parts.push(count(received.conflicts, "conflict to review", "conflicts to review"));
    }
    format!("  {}", printable(&format!("From {}: {}.", received.device, parts.join(", "))))
}

fn phrases(tally: &Tally) -> Vec<String> {
    let Tally { checkpoints, facts, rules, erasures, artefacts, handoffs, other } = *tally;
    let all = [
        (checkpoints, "checkpoint"),
        (facts, "fact"),
        (rules, "rule"),
        (erasures, "erasure"),
        (artefacts, "artefact"),
        (handoffs, "handoff"),
        (other, "other record"),
    ];
    let some = all.into_iter().filter(|(number, _)| *number > 0);
    some.map(|(number, noun)| count(number, noun, &format!("{noun}s"))).collect()
}

pub fn over_cap(artefacts: &[OverCap]) -> Vec<String> {
    let line = |OverCap { artefact_id, size_bytes, is_here, capped_by }: &OverCap| {
        printable(&format!(
            "{}: {artefact_id} ({}) is over the cap of {}. Run `baton sync cap {}` there.",
            if *is_here { "Not everywhere" } else { "Not here" },
            HumanBytes(*size_bytes),
            capped_by.join(" and "),
            size_bytes.div_ceil(1 << 20),
        ))
    };
    let more = artefacts.len().checked_sub(SHOWN_ARTEFACTS).filter(|more| *more > 0);
    let more = more.map(|more| format!("{more} more are over a cap; --json names them all."));
    artefacts.iter().take(SHOWN_ARTEFACTS).map(line).chain(more).collect()
}
