//! `baton doctor`'s checks of the daemon, and of the parts of Baton that only the daemon can inspect.

use std::time::Duration;

use baton_api::artefact::HOW_TO_MEND;
use baton_api::daemon::{
    CLOCK_WARNING, CheckHealth, CheckSecrets, Health, MODEL_WARNING, SecretStore, Verification,
    Verify, WATCHER_WARNING,
};
use baton_api::{Code, Error};

use super::{Check, Status};
use crate::commands::daemon::call_within;
use crate::commands::store::place;
use crate::console::{Console, is_in_container};

const PARTS: [&str; 5] = ["daemon", "store", "keychain", "model", "watcher"];
const TIMEOUT: Duration = Duration::from_secs(15);
const RESTORE: &str = "Put a backup in its place with `baton restore FILE --yes`, which sets the present store aside.";

pub fn checks(console: &Console, verifies: bool) -> Vec<Check> {
    match console.client().and_then(|client| call_within(TIMEOUT, client, CheckHealth {})?) {
        Ok(health) => {
            let store = match &health.store_fault {
                Some(fault) => Check::failed("store", fault.clone()),
                None if verifies => verified_store(console.call(&Verify {})),
                None => Check::ok(
                    "store",
                    format!(
                        "It opens, and has {} entries. `--verify` checks each.",
                        health.entries
                    ),
                ),
            };
            let parts =
                [daemon(&health), store, keychain(console), model(&health), watcher(&health)];
            parts.into_iter().chain(foreign_keys(&health)).chain(clock(&health)).collect()
        }
        // A container may not ask about its host, but the refusal shows that the host's daemon answers.
        Err(error) if error.code == Code::CapabilityDenied && is_in_container() => {
            vec![Check::new(
                "daemon",
                Status::Ok,
                "The host's answers. Run `baton doctor` there too.",
            )]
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

fn daemon(health: &Health) -> Check {
    let is_its_own = |warning: &&str| {
        ![CLOCK_WARNING, MODEL_WARNING, WATCHER_WARNING]
            .iter()
            .any(|start| warning.starts_with(start))
    };
    let warnings: Vec<&str> =
        health.warnings.iter().map(String::as_str).filter(is_its_own).collect();
    let detail =
        format!("Baton {}, pid {}, serves {}.", health.version, health.pid, health.home.display());
    if warnings.is_empty() {
        return Check::ok("daemon", detail);
    }
    let fix = "Remove the cause, then run `baton stop`. The next call starts another.";
    Check::warning("daemon", format!("{detail} {}", warnings.join(" ")), fix)
}

fn verified_store(verified: Result<Verification, Error>) -> Check {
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

fn foreign_keys(health: &Health) -> Option<Check> {
    let keys = health.foreign_keys.iter();
    let keys = keys.map(|key| format!("{} of {}, signed by {}", key.key_id, key.agent, key.signer));
    let detail = format!(
        "These keys work here, and came in an import, or from before a restore or a move: {}.",
        Vec::from_iter(keys).join("; ")
    );
    let fix = "Revoke any that is not yours with `baton agent key revoke KEY_ID`.";
    (!health.foreign_keys.is_empty()).then(|| Check::warning("keys", detail, fix))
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

fn model(health: &Health) -> Check {
    let fetch = "Run `baton model fetch`.";
    match (&health.model, health.warnings.iter().find(|warning| warning.starts_with(MODEL_WARNING)))
    {
        (_, Some(warning)) => Check::failed("model", Error::not_found(warning, fetch)),
        (None, None) => {
            Check::warning("model", "There is none, so search goes by words only.", fetch)
        }
        (Some(folder), None) => Check::ok("model", format!("It is in {}.", folder.display())),
    }
}

fn warnings_that_begin<'a>(health: &'a Health, start: &str) -> Vec<&'a str> {
    health.warnings.iter().map(String::as_str).filter(|it| it.starts_with(start)).collect()
}

fn clock(health: &Health) -> Option<Check> {
    let warning = warnings_that_begin(health, CLOCK_WARNING).pop()?;
    let fix = "Set the clock of this device, and of those that it syncs with. If they are right by now, do nothing: \
               those entries count from when they arrived, and this warning ends in a week.";
    Some(Check::warning("clock", warning, fix))
}

fn watcher(health: &Health) -> Check {
    let gaps = warnings_that_begin(health, WATCHER_WARNING);
    if gaps.is_empty() {
        return Check::ok("watcher", "It reports no gap.");
    }
    let fix = "Watch less with `baton workspace remove FOLDER`, or raise the system's limit and run `baton stop`.";
    Check::warning("watcher", gaps.join(" "), fix)
}
