//! How long data is kept: everything that open work needs stays, and nothing grows without bound.

use std::fs;
use std::io::Write;

use crate::prelude::*;

const DAY: i64 = 24 * 60 * 60;

/// Moves the clock to each of the given days in turn, and runs the daemon's clean-up.
fn pass(shim: &Shim, shop: &Folder, days: &[i64]) {
    for day in days {
        shim.shift_clock(day * DAY);
        shop.call("tidy", json!({}));
    }
}

fn park(agent: &impl Caller, text: &str) -> Value {
    json!({ "artefact_id": agent.call("artefact_put", json!({ "text": text }))["artefact_id"] })
}

fn peak_mib(sandbox: &Sandbox) -> u64 {
    let status =
        fs::read_to_string(format!("/proc/{}/status", sandbox.status().number("pid"))).unwrap();
    let kib = status.lines().find_map(|line| line.strip_prefix("VmHWM:")).unwrap();
    kib.trim_end_matches("kB").trim().parse::<u64>().unwrap() >> 10
}

#[test]
fn a_cited_artefact_lives_while_its_work_is_open() {
    let shop = project();
    let shim = shop.sandbox.shim();
    let _daemon = shim.serve();
    let claude = shop.socket(Some("claude"));
    let [evidence, mentioned, loose] =
        ["test log", "profile", "scratch"].map(|text| park(&claude, text));
    claude.checkpoint(json!({
        "objective": "Speed up the till",
        "summary": format!("The profile is {:.20}.", mentioned.text("artefact_id")),
        "completed_work": [{ "text": "Tests pass", "evidence": [evidence["artefact_id"]] }],
    }));

    pass(&shim, &shop, &[8]);
    assert_lacks!(claude.resume(1000), "not found");
    assert_has!(shop.baton("artefact list").ok(), "when its work is done", "1 expired");
    let expired = shop.baton("artefact list --expired").json();
    assert_eq!(expired.column("artefacts", "artefact_id"), [loose.text("artefact_id")]);

    pass(&shim, &shop, &[18, 200]);
    claude.refused("artefact_get", loose).is("NOT_FOUND");
    assert_eq!(claude.call("artefact_get", evidence.clone())["text"], "test log");
    assert_eq!(claude.call("artefact_get", mentioned)["text"], "profile");

    claude.checkpoint(json!({ "status": "done" }));
    pass(&shim, &shop, &[201, 207]);
    claude.refused("artefact_get", evidence.clone()).is("EXPIRED");
    pass(&shim, &shop, &[209]);
    claude.refused("artefact_get", evidence).is("NOT_FOUND");
}

#[test]
fn the_reaper_spares_an_artefact_until_it_has_been_synced() {
    let home = sandbox().home();
    let shim = home.sandbox.shim();
    let _daemon = shim.serve();
    home.baton("sync auto off").ok();
    home.baton("sync init").arg(home.sandbox.path("stick")).ok();
    let parked = park(&home, "output");

    pass(&shim, &home, &[8, 18, 40]);
    home.refused("artefact_get", parked.clone()).is("EXPIRED");
    assert_has!(home.baton("sync").ok(), "1 artefact");
    pass(&shim, &home, &[41, 49]);
    home.refused("artefact_get", parked).is("NOT_FOUND");
}

#[test]
fn expired_handoffs_and_old_audit_rows_go() {
    let shop = project();
    let shim = shop.sandbox.shim();
    let _daemon = shim.serve();
    let [claude, codex] = ["claude", "codex"].map(|name| shop.socket(Some(name)));
    claude.call("save_session", json!({ "session_id": "s", "state": "plan", "ttl_seconds": DAY }));
    let [_, accepted] =
        [(); 2].map(|()| claude.call("create_handoff", json!({ "session_id": "s" })));
    let accepted = json!({ "handoff_id": accepted["handoff_id"] });
    codex.call("accept_handoff", accepted.clone());
    let handoffs = || shop.call("list_handoffs", json!({})).list("handoffs").len();
    let audited =
        || shop.call("audit", json!({})).to_string().contains(accepted.text("handoff_id"));

    pass(&shim, &shop, &[8, 14]);
    assert_eq!(handoffs(), 2);
    pass(&shim, &shop, &[16, 40, 50]);
    assert_eq!(handoffs(), 1, "it links the acceptor's copy to its source");
    codex.call("delete_session", json!({ "session_id": "s" }));
    pass(&shim, &shop, &[51, 59, 67, 75]);
    assert_eq!((handoffs(), audited()), (0, true));

    claude.checkpoint(json!({ "objective": "Add login" }));
    codex.resume(500);
    pass(&shim, &shop, &[92, 100]);
    assert!(!audited());
    assert_has!(shop.baton("audit").ok(), "resume");
    assert_eq!(shop.baton("verify").json()["ok"], true);
}

#[test]
fn a_list_of_tiny_items_is_rehearsed_in_little_memory() {
    const ITEMS: u64 = 60_000;
    let shop = project();
    shop.write("../few.md", "- one\n");
    shop.write("../many.md", String::from_iter((0..ITEMS).map(|item| format!("- {item}\n"))));
    shop.baton("import ../few.md --dry-run").ok();
    let before = peak_mib(&shop.sandbox);
    assert_eq!(shop.baton("import ../many.md --dry-run").json()["added"], ITEMS);
    let added = peak_mib(&shop.sandbox) - before;
    assert!(added < 24, "{added} MiB");
}

#[test]
fn busy_logs_in_a_watched_folder_queue_nothing_up() {
    let repo = crate::init::furnished(crate::init::machine().repo("ledger"));
    repo.baton("workspace add").ok();
    // Write to two files in turn, since the OS merges repeats of the same event into one.
    let mut logs = ["a.log", "b.log"].map(|name| fs::File::create(repo.path.join(name)).unwrap());
    let before = peak_mib(&repo.sandbox);
    for line in 0..600_000 {
        logs[line % 2].write_all(b"\n").unwrap();
    }
    let added = peak_mib(&repo.sandbox) - before;
    assert!(added < 16, "{added} MiB");
}
