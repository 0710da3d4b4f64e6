//! An envelope: as it comes, and with any terms and payload under a sound hash, HMAC and signature.
#![no_main]

use std::sync::LazyLock;

use baton_fuzz::{HANDOFF_SECRET, Store, history, json, seeds};
use baton_log::Id;
use data_encoding::BASE64;
use hmac::{Hmac, KeyInit, Mac};
use serde_json::{Value, json};

const DOMAIN: &str = "baton handoff v1";

libfuzzer_sys::fuzz_mutator!(|data: &mut [u8], size: usize, room: usize, seed: u32| {
    json::mutate(data, size, room, seed)
});

/// It holds the work that the first envelope hands over.
static STORE: LazyLock<Store> = LazyLock::new(|| {
    let store = Store::empty();
    let path = store.file("export", seeds::text("tests/compatibility/0.1/export.jsonl"));
    store.call(None, "import", json!({ "path": path, "trust": true })).expect("a sound export");
    store
});

libfuzzer_sys::fuzz_target!(init: plant(), |data: &[u8]| {
    accept(&String::from_utf8_lossy(data));
    if let Ok(envelope @ Value::Object(_)) = serde_json::from_slice(data) {
        accept(&seal(envelope, Id::derive("envelope", &[data])));
    }
});

fn accept(package: &str) -> Option<Value> {
    let call = |operation, input| STORE.call(Some("codex"), operation, input);
    let accepted = call("accept_handoff", json!({ "package": package }))?;
    call("resume", json!({ "work_id": accepted["work_ids"][0] }));
    call("get_session", json!({ "session_id": accepted["session_id"] }))
}

/// As `docs/format.md` specifies. It gets an id of its own, since one id is accepted once.
fn seal(mut it: Value, id: Id) -> String {
    let payload = it.as_object_mut().and_then(|fields| fields.remove("payload"));
    let (signer, payload) = (history::signer(0), payload.unwrap_or_default().to_string());
    let terms = json!([
        DOMAIN,
        it["version"],
        id,
        it["key_id"],
        it["target_agent"],
        it["expires_at"],
        signer.id()
    ]);
    let hash = blake3::hash(format!("{terms}{payload}").as_bytes());
    let mac = Hmac::<sha2::Sha256>::new_from_slice(&HANDOFF_SECRET).unwrap();
    let base64 = |bytes: &[u8]| json!(BASE64.encode(bytes));
    it["handoff_id"] = json!(format!("ho_{id}"));
    it["signer"] = json!(signer.id());
    it["payload_b64"] = base64(payload.as_bytes());
    it["content_hash"] = json!(hash.to_string());
    it["hmac_b64"] = base64(&mac.chain_update(hash.as_bytes()).finalize().into_bytes());
    it["signature_b64"] = base64(&signer.sign(DOMAIN, hash.as_bytes()));
    it.to_string()
}

fn plant() {
    let whole = seeds::text("tests/compatibility/0.1/envelope.json");
    let mut open: Value = serde_json::from_str(&whole).unwrap();
    let payload = BASE64.decode(open["payload_b64"].take().as_str().unwrap().as_bytes()).unwrap();
    open["payload"] = serde_json::from_slice(&payload).unwrap();
    accept(&seal(open.clone(), Id::NONE)).expect("this seal is one that Baton accepts");

    let mut fuller = open.clone();
    let facts = STORE.call(
        None,
        "export_facts",
        json!({ "workspace": format!("ws_{}", open["payload"]["workspace"].as_str().unwrap()) }),
    );
    fuller["payload"]["facts"] = facts.expect("facts")["facts"].take();
    fuller["payload"]["rests_on"] = json!([Id::NONE]);
    fuller["payload"]["artefact_ids"] =
        json!([seeds::text("tests/compatibility/0.1/artefact-id").trim()]);
    seeds::plant([whole, open.to_string(), fuller.to_string()]);
}
