//! Formats the results and status of sync for the terminal.

use baton_api::sync::{DeviceRemoved, Exchange, Invitation, Paired, SyncStatus, Synced, Unread};
use baton_api::{ago, printable};
use jiff::Timestamp;

use super::devices;
use crate::console::{count, local_time};

const REMOVED: &str =
    "This device has been removed. It receives nothing new, and what it sends is held for review.";
const NO_REMOTE: &str = "There is no remote. `baton sync remote add` gives one.";
const SHOWN_FILES: usize = 10;

pub fn started(paired: &Paired, remote: &str) -> String {
    let mut lines = vec![exchanges(&paired.remotes)];
    if let Some(invite) = &paired.invite {
        lines.push(
            "\nOn the next device, within 7 days, with the remote as it is called there:".into(),
        );
        let remote = shlex::try_quote(remote).unwrap_or_default();
        lines.push(format!("  baton sync join {remote} --invite {invite}"));
    }
    lines.extend(paired.recovery_code.as_deref().map(|code| format!("\n{}", recovery(code))));
    lines.join("\n")
}

fn recovery(code: &str) -> String {
    format!(
        "Keep this recovery code somewhere safe; it is shown only now. It stands in for an invite, even if every device is lost:\n  {code}"
    )
}

pub fn invitation(invitation: &Invitation) -> String {
    let code = &invitation.invite;
    let mut lines = vec![invitation.expires_at.map_or_else(
        || recovery(code),
        |time| {
            format!(
                "On one new device, before {}:\n  baton sync join REMOTE --invite {code}",
                local_time(time)
            )
        },
    )];
    let missed = invitation.remotes.iter().filter(|remote| !remote.is_complete());
    lines.extend(missed.map(|remote| {
        format!("It works at {} once this device has synced with it.", remote.remote)
    }));
    lines.join("\n")
}

pub fn removed(removed: &DeviceRemoved) -> String {
    let told = "Removed. Each other device stops sharing with it once it hears of this.";
    let replaced = removed.recovery_code.as_deref().map(|code| {
        format!(
            "\n\nThe recovery code was made on that device, and no longer works.\n{}",
            recovery(code)
        )
    });
    format!("{told}\n{}{}", exchanges(&removed.remotes), replaced.unwrap_or_default())
}

pub fn synced(synced: &Synced) -> String {
    match synced {
        Synced { removed: true, .. } => REMOVED.into(),
        Synced { remotes, .. } if remotes.is_empty() => NO_REMOTE.into(),
        Synced { remotes, damaged_artefacts, over_cap, .. } => {
            let damage = crate::commands::artefact::damage(damaged_artefacts);
            Vec::from_iter(
                [exchanges(remotes)].into_iter().chain(damage).chain(devices::over_cap(over_cap)),
            )
            .join("\n")
        }
    }
}

pub fn exchanges(remotes: &[Exchange]) -> String {
    let lines = remotes.iter().flat_map(|remote| {
        let passed = |verb: &str, entries: u64, artefacts: u64, files: u64| {
            let entries = (entries > 0).then(|| count(entries, "entry", "entries"));
            let artefacts = (artefacts > 0).then(|| count(artefacts, "artefact", "artefacts"));
            let files = (files > 0).then(|| count(files, "snapshot file", "snapshot files"));
            let counts = [entries, artefacts, files].into_iter().flatten();
            counts.reduce(|a, b| format!("{a} and {b}")).map(|all| format!("{verb} {all}"))
        };
        let parts = [
            passed(
                "received",
                remote.entries_received,
                remote.artefacts_received,
                remote.snapshot_files_received,
            ),
            passed("sent", remote.entries_sent, remote.artefacts_sent, remote.snapshot_files_sent),
            passed("held for review", remote.entries_held, 0, 0),
            (!remote.is_complete()).then(|| if remote.away { "away" } else { "not synced" }.into()),
            (!remote.unread.is_empty()).then(|| "not everything was read".into()),
        ];
        let summary = parts.into_iter().flatten().reduce(|a, b| format!("{a}, {b}"));
        let line = format!(
            "{}: {}.",
            place(&remote.remote, remote.found_at.as_deref()),
            summary.as_deref().unwrap_or("nothing new")
        );
        std::iter::once(line)
            .chain(remote.received.iter().map(devices::received))
            .chain(unread(&remote.unread))
    });
    lines.collect::<Vec<_>>().join("\n")
}

fn place(remote: &str, found_at: Option<&str>) -> String {
    printable(
        &found_at.map_or_else(|| remote.to_owned(), |path| format!("{remote} (now at {path})")),
    )
}

fn unread(files: &[Unread]) -> Vec<String> {
    let line = |file: &Unread| {
        let verb = if file.refused { "Refused" } else { "Not read" };
        printable(&format!("{verb} {}: {}.", file.file, file.reason))
    };
    let more = files.len().checked_sub(SHOWN_FILES).filter(|more| *more > 0);
    let lines = files.iter().take(SHOWN_FILES).map(line);
    let lines = lines.chain(more.map(|more| format!("{more} more; --json names them all.")));
    lines.map(|line| format!("  {line}")).collect()
}

pub fn status(status: &SyncStatus) -> String {
    if !status.paired {
        return "Sync is not set up. `baton sync init REMOTE` starts it, and `baton sync join` pairs with another device.".into();
    }
    let mut lines = Vec::from_iter(status.removed.then(|| REMOVED.to_owned()));
    lines.extend(status.remotes.is_empty().then(|| NO_REMOTE.to_owned()));
    for remote in &status.remotes {
        let when = remote.synced_at.map(|time| format!("synced {}", ago(time, Timestamp::now())));
        let waiting = match remote.entries_waiting {
            0 if status.over_cap.iter().any(|artefact| artefact.is_here) => "no entries".to_owned(),
            0 => "nothing".to_owned(),
            entries => count(entries, "entry", "entries"),
        };
        let when = when.as_deref().unwrap_or("not synced yet");
        let (place, away) = (
            place(&remote.remote, remote.found_at.as_deref()),
            if remote.away { "away; " } else { "" },
        );
        lines.push(format!("{place}: {away}{when}, {waiting} to send."));
        lines.extend(
            remote.error.iter().map(|error| format!("  {}", printable(&error.to_string()))),
        );
        lines.extend(unread(&remote.unread));
    }
    lines.extend(devices::over_cap(&status.over_cap));
    lines.push(format!("\n{}", devices::table(&status.devices)));
    if !status.awaiting_erasures.is_empty() {
        lines.push(printable(&format!(
            "An erasure has yet to reach {}.",
            status.awaiting_erasures.join(", ")
        )));
    }
    format!("{}\n\n{}", lines.join("\n"), choices(status))
}

pub fn choices(status: &SyncStatus) -> String {
    let names: Vec<_> = status.kept_local.iter().map(|project| printable(&project.name)).collect();
    format!(
        "Background  {}\nArtefacts   up to {} MiB\nKept local  {}",
        if status.background { "on" } else { "off" },
        status.artefact_cap_bytes >> 20,
        if names.is_empty() { "none".to_owned() } else { names.join(", ") },
    )
}
