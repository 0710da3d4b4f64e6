//! Entries as JSON that the fuzzer can change, signed afterwards as a paired device would sign them.

use std::collections::HashMap;

use baton_log::{Body, Entry, Hash, Header, Id, Signer};
use data_encoding::HEXLOWER;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Draft {
    /// What later drafts call it. Signing gives it another id, which then stands wherever this did.
    pub id: Id,
    pub writer: u8,
    pub unix_ms: i64,
    pub kind: String,
    pub workspace: Id,
    pub subject: Id,
    pub parents: Vec<Id>,
    pub agent: Id,
    pub agent_key: Id,
    /// Null if it is withheld.
    pub body: Value,
}

pub fn signer(writer: u8) -> Signer {
    Signer::from_seed([writer; 32], Id::NONE)
}

/// Those that can be read, so that one bad change does not waste the others.
pub fn parse(data: &[u8]) -> Vec<Draft> {
    let drafts = serde_json::from_slice::<Vec<Value>>(data).unwrap_or_default();
    drafts.into_iter().filter_map(|draft| serde_json::from_value(draft).ok()).collect()
}

pub fn in_export(export: &str) -> Vec<Draft> {
    let draft = |line: Value| {
        let header = HEXLOWER.decode(line["header"].as_str()?.as_bytes()).ok()?;
        let entry = Entry::decode(header, [0; 64], None).ok()?;
        let (id, parents) = (entry.id(), entry.header.parent_ids().collect());
        let Header { unix_ms, kind, workspace, subject, agent, agent_key, .. } = entry.header;
        let body = serde_json::from_str(line["body"].as_str().unwrap_or("null")).ok()?;
        let writer = 0;
        Some(Draft {
            id,
            writer,
            unix_ms,
            kind,
            workspace,
            subject,
            parents,
            agent,
            agent_key,
            body,
        })
    };
    export.lines().filter_map(|line| draft(serde_json::from_str(line).ok()?)).collect()
}

pub fn sign(drafts: Vec<Draft>) -> Vec<Entry> {
    let mut chains = HashMap::<u8, (u64, Hash)>::new();
    let mut hashes = Vec::<(Id, Hash)>::new();
    let sign = |draft: Draft| {
        let Draft { unix_ms, kind, workspace, subject, agent, agent_key, .. } = draft;
        let renamed = |text: String, (old, new): &(Id, Hash)| {
            text.replace(&old.to_string(), &Id::from_hash(new).to_string())
        };
        let hash_of = |id: &Id| hashes.iter().rfind(|(old, _)| old == id).map(|(_, new)| *new);
        let body =
            Body { salt: [0; 32], text: hashes.iter().fold(draft.body.to_string(), renamed) };
        let (signer, last) = (signer(draft.writer), chains.entry(draft.writer).or_default());
        let header = Header {
            format: 1,
            writer: signer.id(),
            sequence: last.0 + 1,
            previous: last.1,
            unix_ms,
            kind,
            workspace,
            subject,
            parents: draft.parents.iter().filter_map(hash_of).collect(),
            agent,
            agent_key,
            commitment: body.commitment(),
        };
        let mut entry = Entry::sign(header, body, &signer);
        entry.body.take_if(|_| draft.body.is_null());
        *last = (last.0 + 1, entry.hash);
        hashes.push((draft.id, entry.hash));
        entry
    };
    drafts.into_iter().map(sign).collect()
}

/// The file that `docs/format.md` specifies.
pub fn export(mut entries: Vec<Entry>) -> String {
    let (exporter, hex) = (signer(0), |bytes: &[u8]| HEXLOWER.encode(bytes));
    let time = format!("{:.3}", crate::now());
    let opening =
        json!({ "baton_export": 1, "scope": "everything", "time": time, "signer": exporter.id() });
    let mut text = format!("{opening}\n");
    entries.sort_by_key(|entry| entry.header.writer);
    for entry in &entries {
        let mut line = json!({
            "id": entry.id(),
            "kind": entry.header.kind,
            "subject": entry.header.subject,
            "time": format!("{:.3}", entry.header.time()),
            "header": hex(&entry.header_bytes),
            "signature": hex(&entry.signature),
        });
        if let Some(body) = &entry.body {
            (line["salt"], line["body"]) = (json!(hex(&body.salt)), json!(body.text));
        }
        text += &format!("{line}\n");
    }
    let (count, digest) = (entries.len() as u64, *blake3::hash(text.as_bytes()).as_bytes());
    let withheld = entries.iter().filter(|entry| entry.body.is_none()).count() as u64;
    let tally = [&count.to_le_bytes()[..], &withheld.to_le_bytes(), &digest].concat();
    let signature = hex(&exporter.sign("baton export v1", &tally));
    let closing = json!({ "entries": count, "withheld": withheld, "digest": hex(&digest), "signature": signature });
    format!("{text}{closing}\n")
}
