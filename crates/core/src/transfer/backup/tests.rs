use std::fs;
use std::path::PathBuf;

use baton_api::Code;
use serde_json::{Value, json};

use crate::kernel::Source;
use crate::testing::Machine;

fn fact(machine: &Machine, value: &str) -> Value {
    let input = json!({ "entity": "api", "key": value, "value": value });
    machine.call("claude", "store_fact", input)["fact_id"].clone()
}

fn back_up(machine: &Machine) -> PathBuf {
    let path = machine.folder().join("backup.tar");
    machine.call("person", "backup", json!({ "path": path }));
    path
}

#[test]
fn restoring_goes_back_except_on_erasures_and_revocations() {
    let machine = Machine::new();
    fact(&machine, "precious");
    let erased = fact(&machine, "zanzibar");
    let parked = machine.call("claude", "artefact_put", json!({ "text": "a long log" }));
    let keys =
        ["ci", "bot"].map(|name| machine.call("person", "agent_add", json!({ "name": name })));
    let backup = back_up(&machine);

    fact(&machine, "later");
    let reached = machine.call("person", "erase", json!({ "id": erased }));
    assert_eq!(reached["not_reached"]["files"], json!([backup]));
    machine.call("person", "agent_key_revoke", json!({ "key_id": keys[0]["key_id"] }));
    machine.call("person", "agent_revoke", json!({ "name": "bot" }));
    let writer = machine.core.shared.signer().id();
    let machine = machine.restore(&backup);

    let facts = machine.call("claude", "query_facts", json!({ "entity": "api" }));
    assert_eq!((&facts["rows"][0]["value"], &facts["rows"][1]), (&json!("precious"), &Value::Null));
    machine.call("claude", "artefact_get", json!({ "artefact_id": parked["artefact_id"] }));
    for key in keys {
        let source = Source::BearerKey(key["key"].as_str().unwrap().into());
        assert_eq!(
            machine.send(&source, None, "list_work", json!({})).unwrap_err().code,
            Code::Revoked
        );
    }
    assert_eq!(machine.call("person", "verify", json!({}))["ok"], true);
    assert_ne!(machine.core.shared.signer().id(), writer);

    let holds =
        |file: PathBuf, word| String::from_utf8_lossy(&fs::read(file).unwrap()).contains(word);
    let data = machine.folder().join("data");
    let mut folders = data.read_dir().unwrap().map(|found| found.unwrap().path());
    let aside = folders.find(|path| path.to_string_lossy().contains("replaced-")).unwrap();
    assert!(holds(aside.join("baton.db"), "later") && !holds(data.join("baton.db"), "zanzibar"));
}

#[test]
fn a_backup_that_is_cut_or_altered_anywhere_that_matters_is_refused() {
    let machine = Machine::new();
    fact(&machine, "precious");
    machine.call("claude", "artefact_put", json!({ "text": "a long log" }));
    let backup = back_up(&machine);
    let whole = fs::read(&backup).unwrap();
    let find = |text: &str| memchr::memmem::find(&whole, text.as_bytes()).unwrap();
    let altered = |text: &str| [&whole[..find(text)], b"X", &whole[find(text) + 1..]].concat();
    let cuts = [700, find("precious"), find("blobs/"), find("a long log") + 3]
        .map(|end| whole[..end].to_vec());
    for bytes in cuts.into_iter().chain(["precious", "fact/1", "entries/"].map(altered)) {
        fs::write(&backup, bytes).unwrap();
        assert_eq!(machine.stage(&backup).err().map(|error| error.code), Some(Code::Tampered));
    }
    fs::write(&backup, "notes").unwrap();
    assert_eq!(machine.stage(&backup).err().map(|error| error.code), Some(Code::InvalidArgument));
}
