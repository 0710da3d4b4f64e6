//! The envelope: a handoff's payload in tamper-proof form. One hash covers the terms, the signer
//! and the payload. An HMAC of that hash proves that the sender held the shared handoff secret, and
//! a signature shows which device sent it.

use baton_api::handoff::Handoff;
use baton_api::{Code, Error};
use baton_log::{Header, Id, Signer, WriterId};
use data_encoding::{BASE64, HEXLOWER};
use hmac::{Hmac, KeyInit, Mac};
use jiff::Timestamp;
use rusqlite::Connection;
use serde::{Deserialize, Serialize};
use sha2::Sha256;

use super::HandoffId;
use super::Payload;
use crate::kernel::ids::TypedId;
use crate::kernel::record::{self, Record};
use crate::kernel::sql::Sql;
use crate::kernel::{Failure, Result};

pub const VERSION: u32 = 1;
const DOMAIN: &str = "baton handoff v1";
const ALGORITHM: &str = "ed25519";

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Terms {
    pub version: u32,
    pub id: HandoffId,
    pub key: Id,
    pub target: Option<String>,
    pub expires_at: Timestamp,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Envelope {
    pub terms: Terms,
    /// The payload as JSON. It is kept as the exact text that was hashed, so that the hash can be
    /// checked.
    pub payload: String,
    signer: String,
    content_hash: String,
    hmac: String,
    signature: String,
}

impl Record for Envelope {
    const KIND: &'static str = "handoff/1";
    const NOT_IMPORTED: Option<&'static str> = Some("handoffs");

    fn copied_from(&self) -> Vec<Id> {
        serde_json::from_str::<Payload>(&self.payload)
            .map_or(Vec::new(), |payload| payload.sources().collect())
    }

    fn project(&self, db: &Connection, entry: Id, header: &Header) -> Result<()> {
        let Terms { target, expires_at, .. } = &self.terms;
        let row = (
            header.subject,
            entry,
            header.workspace,
            header.agent,
            target,
            header.unix_ms,
            expires_at.as_millisecond(),
        );
        let carried =
            serde_json::from_str::<Payload>(&self.payload).map(|payload| payload.work_ids);
        for work in carried.unwrap_or_default() {
            db.run("INSERT OR IGNORE INTO view_handed_work VALUES (?, ?)", (work, entry))?;
        }
        db.run("INSERT INTO view_handoffs VALUES (?, ?, ?, ?, ?, ?, ?)", row)
    }
}

impl Envelope {
    pub fn seal(terms: Terms, payload: String, secret: &[u8], signer: &Signer) -> Result<Self> {
        let signer_hex = HEXLOWER.encode(&signer.id().0);
        let hash = hash(&terms, &signer_hex, &payload);
        Ok(Self {
            terms,
            payload,
            signer: signer_hex,
            content_hash: hash.to_string(),
            hmac: BASE64.encode(&mac(secret, &hash)?.finalize().into_bytes()),
            signature: BASE64.encode(&signer.sign(DOMAIN, hash.as_bytes())),
        })
    }

    pub fn load(db: &Connection, id: HandoffId) -> Result<Self> {
        Ok(record::current(db, id)?.pop().ok_or_else(|| id.unknown())?.record)
    }

    /// Verifies the envelope's hash and signature, which needs no secret, and returns its signer.
    pub fn check_signature(&self) -> Result<WriterId> {
        let hash = hash(&self.terms, &self.signer, &self.payload);
        if hash.to_string() != self.content_hash {
            return Err(tampered("its content does not match its hash"));
        }
        let signer = || {
            let signer = WriterId(HEXLOWER.decode(self.signer.as_bytes()).ok()?.try_into().ok()?);
            let signature = BASE64.decode(self.signature.as_bytes()).ok()?.try_into().ok()?;
            signer.signed(DOMAIN, hash.as_bytes(), &signature).then_some(signer)
        };
        signer().ok_or_else(|| tampered("its signature does not match"))
    }

    /// Verifies that whoever made the handoff's envelope had the handoff key with this `secret`.
    pub fn check_hmac(&self, secret: &[u8]) -> Result<()> {
        let hash = hash(&self.terms, &self.signer, &self.payload);
        let tag = BASE64.decode(self.hmac.as_bytes()).unwrap_or_default();
        mac(secret, &hash)?.verify_slice(&tag).map_err(|_| tampered("its HMAC does not match"))
    }

    pub fn read_payload(&self) -> Result<Payload> {
        if self.terms.version != VERSION {
            let cause = format!("The envelope is of version {}.", self.terms.version);
            return Err(Error::invalid(cause, "Upgrade Baton.").into());
        }
        serde_json::from_str(&self.payload).map_err(|_| {
            let cause = format!(
                "{} is soundly sealed, but what it carries cannot be read.",
                self.terms.id.show()
            );
            Error::invalid(
                cause,
                "Use the same version of Baton at both ends, and ask for a new one.",
            )
            .into()
        })
    }

    pub fn into_output(self, inline: bool) -> Handoff {
        let if_inline = |text: String| inline.then_some(text);
        Handoff {
            handoff_id: self.terms.id.show(),
            version: self.terms.version,
            key_id: self.terms.key.to_string(),
            target_agent: self.terms.target,
            expires_at: self.terms.expires_at,
            payload_b64: inline.then(|| BASE64.encode(self.payload.as_bytes())),
            content_hash: if_inline(self.content_hash),
            hmac_b64: if_inline(self.hmac),
            signer: if_inline(self.signer),
            signature_alg: if_inline(ALGORITHM.to_owned()),
            signature_b64: if_inline(self.signature),
            notice: None,
            contents: None,
        }
    }

    pub fn from_inline(inline: Handoff) -> Result<Self> {
        let read = || {
            inline.signature_alg.filter(|algorithm| algorithm == ALGORITHM)?;
            let id = HandoffId::parse(&inline.handoff_id)
                .ok()
                .filter(|id| id.show() == inline.handoff_id)?;
            let key = inline.key_id.parse().ok()?;
            Some(Self {
                terms: Terms {
                    version: inline.version,
                    id,
                    key,
                    target: inline.target_agent,
                    expires_at: inline.expires_at,
                },
                payload: String::from_utf8(BASE64.decode(inline.payload_b64?.as_bytes()).ok()?)
                    .ok()?,
                signer: inline.signer?,
                content_hash: inline.content_hash?,
                hmac: inline.hmac_b64?,
                signature: inline.signature_b64?,
            })
        };
        read().ok_or_else(|| tampered("a field is missing or cannot be read"))
    }
}

pub fn tampered(how: &str) -> Failure {
    let next_step =
        "Ask the sender for it again, and pass it on exactly as it came. Nothing was changed.";
    Error::new(Code::Tampered, format!("The envelope cannot be trusted: {how}."), next_step).into()
}

fn hash(terms: &Terms, signer: &str, payload: &str) -> blake3::Hash {
    let Terms { version, id, key, target, expires_at } = terms;
    // Encode the fields as a JSON array, so that two different sets of values cannot produce the
    // same bytes.
    let covered =
        serde_json::json!([DOMAIN, version, id, key, target, expires_at, signer]).to_string();
    blake3::Hasher::new().update(covered.as_bytes()).update(payload.as_bytes()).finalize()
}

fn mac(secret: &[u8], hash: &blake3::Hash) -> Result<Hmac<Sha256>> {
    Ok(Hmac::<Sha256>::new_from_slice(secret)
        .map_err(Error::internal)?
        .chain_update(hash.as_bytes()))
}
