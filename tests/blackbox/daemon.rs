//! One daemon per data folder, started on demand.

use std::collections::BTreeSet;
use std::net::TcpListener;
use std::os::unix::fs::PermissionsExt;
use std::sync::Barrier;

use crate::prelude::*;

#[test]
fn status_starts_nothing_and_the_first_call_does() {
    let sandbox = sandbox();
    let stopped = sandbox.baton("status --json").output();
    assert_eq!(stopped.status.code(), Some(3));
    assert_eq!(serde_json::from_slice::<Value>(&stopped.stdout).unwrap()["running"], false);

    sandbox.baton("resume").ok();
    let status = sandbox.running().unwrap();
    assert!(status.text("url").starts_with("http://127.0.0.1:"));
    assert_eq!((status.text("secret_store"), status.number("pending_vectors")), ("file", 0));

    sandbox.stop();
    assert_eq!(sandbox.running(), None);
    sandbox.stop();
}

#[test]
fn serve_runs_until_stopped_and_a_second_one_gives_way() {
    let sandbox = sandbox();
    let mut first = sandbox.baton("serve").spawn();
    eventually("the daemon answers", || sandbox.running().is_some());

    sandbox.baton("serve").spawn().wait();
    assert_eq!(sandbox.status()["pid"], first.id());

    sandbox.stop();
    assert!(first.wait().success());
}

#[test]
fn ten_shims_started_at_once_give_one_daemon() {
    let repo = project();
    let copy = repo.sandbox.path("baton-copy");
    // A copy made by this process could still be open in a child that another test is forking.
    repo.run("cp", "").arg(repo.sandbox.binary()).arg(&copy).ok();
    let together = Barrier::new(10);

    let shims: Vec<Mcp> = std::thread::scope(|scope| {
        let start = |n: usize| {
            let (binary, repo, together) =
                ([repo.sandbox.binary(), &copy][n % 2], &repo, &together);
            scope.spawn(move || {
                together.wait();
                let shim = repo.run(binary, &format!("mcp --agent agent-{n}")).mcp(Era::Handshake);
                shim.save("task", json!({ "n": n }));
                shim
            })
        };
        let started: Vec<_> = (0..10).map(start).collect();
        started.into_iter().map(|thread| thread.join().unwrap()).collect()
    });

    let status = repo.sandbox.status();
    assert_eq!(status.list("connected_agents").len(), shims.len(), "{status}");
    let only = BTreeSet::from([status.number("pid")]);
    eventually("those that lost the race have ended", || daemons(&repo.sandbox) == only);
}

/// A daemon that was started on demand works in its data folder.
fn daemons(sandbox: &Sandbox) -> BTreeSet<u64> {
    let processes = std::fs::read_dir("/proc").unwrap().flatten();
    processes
        .filter(|process| {
            process.path().join("cwd").read_link().is_ok_and(|cwd| cwd == sandbox.data())
        })
        .filter_map(|process| process.file_name().to_str()?.parse().ok())
        .collect()
}

#[test]
fn the_daemon_outlives_the_shim_that_started_it() {
    let repo = project();
    let claude = repo.agent("claude");
    claude.save("task", json!({}));
    let pid = repo.sandbox.status().number("pid");

    assert!(claude.close().success());

    assert_eq!(repo.sandbox.running().unwrap()["pid"], pid);
}

#[test]
fn only_the_owner_can_reach_the_socket_and_the_data() {
    let sandbox = sandbox();
    sandbox.status();
    for path in [sandbox.data(), sandbox.data().join("daemon.sock")] {
        assert_eq!(path.metadata().unwrap().permissions().mode() & 0o077, 0, "{path:?}");
    }
}

#[test]
fn a_taken_port_is_named_and_stops_nothing() {
    let repo = project();
    let squatter = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = squatter.local_addr().unwrap().port().to_string();
    repo.sandbox.configure(&format!("port = {port}\n"));

    repo.agent("claude").save("task", json!({}));
    repo.keyed_agent("ci").save("task", json!({}));

    assert_has!(repo.sandbox.status()["warnings"], port);
}

#[test]
fn the_data_folder_is_found_from_the_home_directory_alone() {
    let repo = project();
    repo.sandbox.status();
    std::os::unix::fs::symlink(repo.sandbox.data(), repo.sandbox.home().path.join(".baton"))
        .unwrap();

    let stripped = repo.baton("mcp --agent codex").without_env("BATON_HOME").mcp(Era::Handshake);
    stripped.save("task", json!({ "n": 1 }));

    assert_eq!(repo.agent("codex").state("task"), json!({ "n": 1 }));
}

#[test]
fn configuration_is_read_as_editors_save_it() {
    let sandbox = sandbox();
    sandbox.configure("prot = 0\n");
    sandbox.baton("resume").refused().is("INVALID_ARGUMENT").names("config.toml").names("prot");

    sandbox.configure("\u{feff}# Any free port.\r\n\r\nport = 0\r\n");
    assert_eq!(sandbox.status()["warnings"], json!([]));
}

#[test]
fn the_log_file_records_the_daemon_and_no_content() {
    let repo = project();
    repo.agent("claude").save("task", json!({ "note": "quokka" }));
    let url = repo.sandbox.status().text("url").to_owned();
    repo.sandbox.stop();

    let logs = repo.folder(repo.sandbox.data().join("logs"));
    assert_eq!(logs.files_holding(&url).len(), 1);
    assert_eq!(logs.files_holding("quokka").len(), 0);
}
