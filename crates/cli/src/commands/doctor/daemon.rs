//! `baton doctor`'s checks of the daemon, and of the parts of Baton that only the daemon can inspect.

use std::time::Duration;

use baton_api::artefact::HOW_TO_MEND;
use baton_api::daemon::{
    CLOCK_WARNING, CONSENT_WARNING, CheckSecrets, DaemonStatus, FORMAT_WARNING, GetStatus,
    MODEL_WARNING, STORE_WARNING, SecretStore, Verification, Verify, WATCHER_WARNING,
};
use baton_api::{Code, Error};

use super::{Check, Status};
use crate::commands::daemon::call_within;
use crate::commands::store::place;
use crate::console::Console;

const PARTS: [&str; 5] = ["daemon", "store", "keychain", "model", "watcher"];
const TIMEOUT: Duration = Duration::from_secs(15);
const RESTORE: &str = "Put a backup in its place with `baton restore FILE --yes`, which sets the present store aside.";

pub fn checks(console: &Console) -> Vec<Check> {
    match console.client().and_then(|client| call_within(TIMEOUT, client, GetStatus {})?) {
        Ok(status) => {
            let verified = console.call(&Verify {});
            let keys = verified.as_ref().ok().and_then(foreign_keys);
            let parts = [
                daemon(&status),
                store(verified),
                keychain(console),
                model(&status),
                watcher(&status),
            ];
            parts.into_iter().chain(keys).chain(traces(&status)).chain(clock(&status)).collect()
        }
        Err(error) => without_daemon(&error),
    }
}

fn without_daemon(error: &Error) -> Vec<Check> {
    let is_of_store =
        matches!(error.code, Code::StoreDamaged | Code::StoreTooNew | Code::StorageFull);
    let check = |part| match (part, is_of_store) {
        ("daemon", true) => Check::failed(
            part,
            Error::new(error.code, "It cannot open the store.", "Mend the store."),
        ),
        ("daemon", false) => Check::failed(part, error.clone()),
        ("store", true) => Check::failed(part, error.clone()),
        _ => Check::new(part, Status::Skipped, "This needs the daemon."),
    };
    PARTS.map(check).into()
}

fn daemon(status: &DaemonStatus) -> Check {
    let is_its_own = |warning: &&str| {
        ![
            CLOCK_WARNING,
            CONSENT_WARNING,
            FORMAT_WARNING,
            MODEL_WARNING,
            WATCHER_WARNING,
            STORE_WARNING,
        ]
        .iter()
        .any(|start| warning.starts_with(start))
    };
    let warnings: Vec<&str> =
        status.warnings.iter().map(String::as_str).filter(is_its_own).collect();
    let detail =
        format!("Baton {}, pid {}, serves {}.", status.version, status.pid, status.home.display());
    if warnings.is_empty() {
        return Check::ok("daemon", detail);
    }
    let fix = "Remove the cause, then run `baton stop`. The next call starts another.";
    Check::warning("daemon", format!("{detail} {}", warnings.join(" ")), fix)
}

fn store(verified: Result<Verification, Error>) -> Check {
    let (cause, fix) = match verified {
        Err(error) => return Check::failed("store", error),
        Ok(Verification { ok: true, entries, .. }) => {
            return Check::ok("store", format!("Its {entries} entries verify."));
        }
        Ok(Verification { fault: Some(fault), .. }) => (fault, RESTORE),
        Ok(Verification { damaged_artefacts, .. }) => {
            (format!("The bytes of {} are damaged.", damaged_artefacts.join(", ")), HOW_TO_MEND)
        }
    };
    Check::failed("store", Error::new(Code::Tampered, cause, fix))
}

fn foreign_keys(verified: &Verification) -> Option<Check> {
    let keys = verified.foreign_keys.iter();
    let keys = keys.map(|key| format!("{} of {}, signed by {}", key.key_id, key.agent, key.signer));
    let detail = format!(
        "These keys work here, and came in an import, or from before a restore or a move: {}.",
        Vec::from_iter(keys).join("; ")
    );
    let fix = "Revoke any that is not yours with `baton agent key revoke KEY_ID`.";
    (!verified.foreign_keys.is_empty()).then(|| Check::warning("keys", detail, fix))
}

fn keychain(console: &Console) -> Check {
    let checked = match console.call(&CheckSecrets {}) {
        Ok(checked) => checked,
        Err(error) => return Check::failed("keychain", error),
    };
    let detail = format!(
        "Secrets are kept in {}; {} read back.",
        place(checked.secret_store),
        checked.readable
    );
    match checked.secret_store {
        SecretStore::Keychain => Check::ok("keychain", detail),
        SecretStore::File => Check::warning(
            "keychain",
            detail,
            "If this machine has one, run `baton secrets move keychain`.",
        ),
    }
}

fn model(status: &DaemonStatus) -> Check {
    let fetch = "Run `baton model fetch`.";
    match (&status.model, status.warnings.iter().find(|warning| warning.starts_with(MODEL_WARNING)))
    {
        (_, Some(warning)) => Check::failed("model", Error::not_found(warning, fetch)),
        (None, None) => {
            Check::warning("model", "There is none, so search goes by words only.", fetch)
        }
        (Some(folder), None) => Check::ok("model", format!("It is in {}.", folder.display())),
    }
}

fn warnings_that_begin<'a>(status: &'a DaemonStatus, start: &str) -> Vec<&'a str> {
    status.warnings.iter().map(String::as_str).filter(|it| it.starts_with(start)).collect()
}

fn traces(status: &DaemonStatus) -> Option<Check> {
    let unread = warnings_that_begin(status, FORMAT_WARNING);
    let fix = "Upgrade Baton. Until then, ask that agent for a checkpoint before you leave it.";
    (!unread.is_empty()).then(|| Check::warning("traces", unread.join(" "), fix))
}

fn clock(status: &DaemonStatus) -> Option<Check> {
    let warning = warnings_that_begin(status, CLOCK_WARNING).pop()?;
    let fix = "Set the clock of this device, and of those that it syncs with. If they are right by now, do nothing: \
               those entries count from when they arrived, and this warning ends in a week.";
    Some(Check::warning("clock", warning, fix))
}

fn watcher(status: &DaemonStatus) -> Check {
    let gaps = warnings_that_begin(status, WATCHER_WARNING);
    if gaps.is_empty() {
        return Check::ok("watcher", "It reports no gap.");
    }
    let fix = "Watch less with `baton workspace remove FOLDER`, or raise the system's limit and run `baton stop`.";
    Check::warning("watcher", gaps.join(" "), fix)
}
