//! Many clients at once, clients that never read their replies, and changes made while clients are connected.

use std::io::{Read, Write};
use std::net::TcpStream;
use std::sync::Barrier;

use crate::prelude::load::{AGENT, Kind, assert_kept};
use crate::prelude::*;

#[test]
fn two_hundred_clients_at_once_are_all_answered() {
    const CLIENTS: usize = 200;
    let sandbox = sandbox();
    sandbox.status();
    let agents = Vec::from_iter((0..CLIENTS).map(|_| sandbox.socket(Some(AGENT))));
    let together = &Barrier::new(CLIENTS);
    let receipts: Vec<_> = std::thread::scope(|scope| {
        let writers = Vec::from_iter(agents.iter().zip(Kind::ALL.into_iter().cycle()).map(
            |(agent, kind)| {
                scope.spawn(move || {
                    together.wait();
                    load::Write::new(kind).make(agent)
                })
            },
        ));
        writers.into_iter().map(|writer| writer.join().unwrap()).collect()
    });
    assert_kept(&sandbox, &receipts);
}

#[test]
fn clients_that_never_read_their_replies_stall_nobody_and_no_stop() {
    let home = sandbox().home();
    let sandbox = &home.sandbox;
    let mut daemon = sandbox.baton("serve").serving();
    let key = home.baton("agent add deaf").json().text("key").to_owned();
    let socket = sandbox.socket(Some("deaf"));
    socket.save("large", json!("x".repeat(1 << 20)));
    let session = json!({ "session_id": "large" });

    socket.send("1", "get_session", &session).unwrap();

    let (_shim, mut input, mut output) = home.baton("mcp --agent deaf").spawn_piped();
    let hello = json!({ "protocolVersion": Era::Handshake.version(), "capabilities": {}, "clientInfo": { "name": "deaf", "version": "1" } });
    for message in [
        json!({ "id": 1, "method": "initialize", "params": hello }),
        json!({ "method": "notifications/initialized" }),
        json!({ "id": 2, "method": "tools/call", "params": { "name": "get_session", "arguments": session } }),
    ] {
        writeln!(input, "{}", message.with(json!({ "jsonrpc": "2.0" }))).unwrap();
    }

    let address = sandbox.status().text("url").replace("http://", "");
    let mut tcp = TcpStream::connect(&address).unwrap();
    let length = session.to_string().len();
    let request = format!(
        "POST /v1/get_session HTTP/1.1\r\nhost: {address}\r\nauthorization: Bearer {key}\r\n\
         content-type: application/json\r\ncontent-length: {length}\r\n\r\n{session}"
    );
    // Ask for more replies than the OS's socket buffers can hold.
    tcp.write_all(request.repeat(12).as_bytes()).unwrap();

    for deaf in [&mut &socket.stream as &mut dyn Read, &mut output, &mut tcp] {
        let mut start = vec![0; 16 << 10];
        deaf.read_exact(&mut start).unwrap();
        assert_has!(String::from_utf8_lossy(&start), "xxxxxxxx");
    }

    let receipts = load::write(sandbox, &Kind::ALL, 1);
    home.keyed_agent("ci").save("task", json!({}));
    let fact = home.call("store_fact", json!({ "entity": "api", "key": "pin", "value": "1234" }));
    // An erasure waits for every read of the store to end, so it would hang if a stalled client held one open.
    home.baton("erase --yes").arg(fact.text("fact_id")).ok();
    sandbox.stop();
    assert!(daemon.wait().success());
    sandbox.status();
    assert_kept(sandbox, &receipts);
}

#[test]
fn a_newer_binary_takes_over_under_connected_agents() {
    let shop = project();
    let (claude, codex) = (shop.agent("claude"), shop.agent("codex"));
    claude.checkpoint(json!({ "objective": "Add login", "next_action": "Draw the form" }));
    codex.save("task", json!("before"));
    let old = shop.sandbox.status().text("version").to_owned();
    let (new, newer) = (format!("9{}", &old[1..]), shop.sandbox.path("newer"));
    shop.run("cp", "").arg(shop.sandbox.binary()).arg(&newer).ok();
    shop.run("sed", "-i").arg(format!("s/{}/{new}/g", old.replace('.', "\\."))).arg(&newer).ok();

    // An older client that finds no daemon may start an old one first, which the newer client then replaces again.
    let last = std::thread::scope(|scope| {
        let upgrade = scope.spawn(|| {
            eventually("the newer daemon serves", || {
                shop.run(&newer, "call status {}").json()["version"] == new
            });
        });
        let mut step = 0;
        while step < 20 && !upgrade.is_finished() {
            step += 1;
            claude.save(&format!("step{step}"), json!(step));
        }
        step
    });

    let saved = claude.checkpoint(json!({ "next_action": "Check the password" }));
    assert_eq!(saved.get("other_heads"), None);
    (1..=last).for_each(|step| assert_eq!(claude.state(&format!("step{step}")), step));
    assert_eq!(codex.state("task"), "before");
    assert_eq!(shop.sandbox.status()["version"], new);
    shop.baton("verify").ok();
}

#[test]
fn the_keychain_and_its_bus_restart_under_one_daemon() {
    let shop = project();
    let mut keychain = shop.sandbox.keychain();
    let (claude, codex) = (shop.agent("claude"), shop.agent("codex"));
    claude.save("task", json!({}));
    let hand_off = || {
        let made = claude.call("create_handoff", json!({ "session_id": "task" }));
        json!({ "handoff_id": made["handoff_id"] })
    };
    let ([first, second], pid) = ([hand_off(), hand_off()], shop.sandbox.status().number("pid"));

    keychain.unlock();
    codex.call("accept_handoff", first);
    drop(keychain);
    claude.checkpoint(json!({ "objective": "Add login" }));
    let keychain = shop.sandbox.keychain();
    codex.call("accept_handoff", second);

    assert_eq!((shop.sandbox.status().number("pid"), keychain.secrets()), (pid, 1));
    shop.baton("verify").ok();
}

#[test]
fn status_says_that_a_daemon_hangs_and_not_that_there_is_none() {
    let sandbox = sandbox();
    let daemon = sandbox.baton("serve").serving();
    sandbox.home().run("sh", "-c").arg(format!("kill -STOP {}", daemon.id())).ok();
    sandbox.baton("status").refused().is("DAEMON_UNAVAILABLE").names("within 5 s");
}
