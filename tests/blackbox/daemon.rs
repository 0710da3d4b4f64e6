//! One daemon per data folder, started on demand.

use std::collections::BTreeSet;
use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::net::UnixListener;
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
    // Copy the binary with `cp`. If this process wrote it, a child being forked by another test could still hold it
    // open, and it would fail to run.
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

/// The pids of the sandbox's daemons, found by their working directory, which is the data folder.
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
#[cfg(target_os = "linux")]
fn the_daemons_children_inherit_no_socket_lock_or_store() {
    let repo = project();
    let (home, path) = (repo.sandbox.home(), std::env::var("PATH").unwrap());
    let spy = format!(
        "#!/bin/sh\nls -l /proc/$$/fd >>'{}/fds'\nPATH='{path}' exec git \"$@\"\n",
        home.path.display()
    );
    // Copy the script with `install`. If this process wrote it, a child being forked by another test could still hold
    // it open, and it would fail to run.
    home.run("install", "-D").arg(home.write("spy", spy)).arg("bin/git").ok();
    let serve = home.baton("serve").env("PATH", format!("{}/bin:{path}", home.path.display()));
    let _daemon = serve.serving();

    repo.agent("claude").checkpoint(json!({ "objective": "Add login" }));

    assert_has!(home.read("fds"), "pipe:");
    assert_lacks!(home.read("fds"), "socket:", "daemon.lock", "baton.db");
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

#[test]
fn only_a_week_of_log_files_is_kept() {
    let sandbox = sandbox();
    let logs = sandbox.home().folder(sandbox.data().join("logs"));
    for day in 10..22 {
        logs.write(&format!("baton.2020-01-{day}.log"), "earlier");
    }
    let url = sandbox.status().text("url").to_owned();
    sandbox.stop();

    assert_eq!((logs.files_holding("earlier").len(), logs.files_holding(&url).len()), (6, 1));
}

/// Runs `baton resume` against a stand-in daemon of another version, which answers one request and ends.
fn resume_against(version: &str, repo: &Folder) -> (Value, String) {
    let data = repo.sandbox.data();
    let listener = UnixListener::bind(data.join("daemon.sock")).unwrap();
    let greeting = json!({ "version": version, "pid": 0 });
    let daemon = std::thread::spawn(move || {
        let (mut stream, _) = listener.accept().unwrap();
        drop(listener);
        writeln!(stream, "{greeting}").unwrap();
        let request = BufReader::new(&stream).lines().next().unwrap().unwrap();
        writeln!(stream, "{}", json!({ "output": { "brief": "From the stand-in", "heads": [] } }))
            .unwrap();
        serde_json::from_str::<Value>(&request).unwrap()["operation"].take()
    });
    let printed = repo.baton("resume").ok();
    (daemon.join().unwrap(), printed)
}

#[test]
fn an_older_daemon_is_replaced_and_a_newer_one_is_used() {
    let (asked, printed) = resume_against("0.0.1", &project());
    assert_eq!(asked, "stop");
    assert_has!(printed, "Nothing to resume");

    let (asked, printed) = resume_against("999.0.0", &project());
    assert_eq!(asked, "resume");
    assert_has!(printed, "From the stand-in");
}
