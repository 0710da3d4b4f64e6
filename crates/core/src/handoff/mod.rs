//! Handoffs. An agent packs a session's state and its work into a signed envelope, which another
//! agent can accept exactly once.

mod accept;
mod envelope;
pub mod keys;
mod ledger;
mod of_work;
mod payload;
mod twice;

use baton_api::handoff::{CreateHandoff, Handoff};
use baton_api::limits;
use baton_log::{Id, Migration};
use jiff::Timestamp;

use self::envelope::{Envelope, Terms};
pub use self::ledger::{spent, waiting};
use self::payload::Payload;
pub use self::twice::AcceptedTwice;
use crate::boundary::Screen;
use crate::record::{Kind, Record, Revision};
use crate::{Call, Result, Subject, agent};

pub static SUBJECT: Subject = Subject {
    views: "CREATE TABLE view_handoffs (subject BLOB, entry BLOB, workspace BLOB, source BLOB, target TEXT, time INTEGER,
                expires INTEGER, PRIMARY KEY (subject, entry)) WITHOUT ROWID;
            CREATE INDEX view_handoffs_by_expiry ON view_handoffs (expires);
            CREATE TABLE view_handed_work (work BLOB, entry BLOB, PRIMARY KEY (work, entry)) WITHOUT ROWID;
            CREATE TABLE view_acceptances (subject BLOB, entry BLOB, PRIMARY KEY (subject, entry)) WITHOUT ROWID;",
    migrations: &[Migration {
        name: "handoff/1",
        sql: "CREATE TABLE handoff_keys (key BLOB NOT NULL UNIQUE);",
    }],
    kinds: &[Kind::of::<Envelope>(), Kind::of::<accept::Acceptance>(), Kind::of::<ledger::Revocation>()],
    operations: |router| {
        router.on(create);
        router.on(accept::accept);
        router.on(ledger::list);
        router.on(ledger::get);
        router.on(ledger::revoke);
        router.on(of_work::create);
        router.on(of_work::list);
        router.on(keys::rotate);
    },
};

pub const ENVELOPE_KIND: &str = Envelope::KIND;
const DEFAULT_TTL_SECONDS: u64 = 7 * 24 * 60 * 60;

fn create(call: &Call, input: CreateHandoff) -> Result<Handoff> {
    limits::NOTE.check(
        serde_json::to_vec(&(&input.message, &input.task_record, &input.artefact_ids))?.len(),
    )?;
    let target = input.target_agent.as_deref().map(agent::valid_name).transpose()?;
    let expires_at = call.expiry(input.ttl_seconds.unwrap_or(DEFAULT_TTL_SECONDS))?;
    let (inline, mut screen) = (input.inline, Screen::default());
    let payload = call.read_across(|gate| Payload::gather(gate, input, &mut screen))?;
    let envelope = seal(call, &payload, target, expires_at)?;
    Ok(Handoff { notice: screen.notice(), ..envelope.into_output(inline) })
}

/// Signs the payload into an envelope, and stores the envelope in the log.
fn seal(
    call: &Call,
    payload: &Payload,
    target: Option<String>,
    expires_at: Timestamp,
) -> Result<Envelope> {
    let (key, secret) = keys::current(call)?;
    let terms = Terms { version: envelope::VERSION, id: Id::random(), key, target, expires_at };
    let envelope =
        Envelope::seal(terms, serde_json::to_string(payload)?, &secret, &call.shared.signer())?;
    let id = call.write(move |tx| {
        tx.append(Revision::of(envelope.terms.id).within(tx.place.id), &envelope)
            .map(|_| envelope.terms.id)
    })?;
    call.read(|db| Envelope::load(db, id))
}
