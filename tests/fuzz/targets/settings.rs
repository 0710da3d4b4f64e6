//! Clients' configuration files, from which set-up works out what it would change.
#![no_main]

use std::fs;

use baton_api::Home;
use baton_api::clients::{ConnectClients, DisconnectClients};
use baton_clients::{Machine, connect, disconnect};
use baton_fuzz::seeds;

const FILES: [&str; 3] = [".codex/config.toml", ".cursor/hooks.json", ".gemini/settings.json"];

libfuzzer_sys::fuzz_target!(init: plant(), |data: &[u8]| {
    let home = tempfile::tempdir().unwrap();
    for file in FILES.map(|name| home.path().join(name)) {
        fs::create_dir(file.parent().unwrap()).and_then(|()| fs::write(file, data)).unwrap();
    }
    let store = Home::at(&home.path().join(".baton")).unwrap();
    let machine = Machine::of_this_process(home.path().into(), store).unwrap();
    // Only ever a dry run: a variable such as CODEX_HOME could lead to the person's own files.
    let (clients, dry_run) = (Vec::new(), true);
    connect(&machine, &ConnectClients { clients: clients.clone(), dry_run }).unwrap();
    disconnect(&machine, &DisconnectClients { clients, dry_run }).unwrap();
});

fn plant() {
    let connected = [
        "[mcp_servers.baton] # ours\ncommand = \"baton\"\nargs = [\"mcp\"]\n[mcp_servers.baton.env]\nA = \"b\"\n",
        "mcp_servers = { baton = { command = \"baton\", args = [\"mcp\"] }, other.command = \"x\" }\n",
        r#"{ "mcpServers": { /* ours */ "baton": { "command": "baton", "args": ["mcp"] } },
             "hooks": { "stop": [{ "command": "baton hook cursor stop" }],
                        "AfterAgent": [{ "hooks": [{ "command": "baton hook gemini stop" }] }] } }"#,
    ];
    let tried = seeds::quoted_in("crates/clients/src/setup/tests/mod.rs");
    seeds::plant(tried.iter().map(String::as_str).chain(connected));
}
