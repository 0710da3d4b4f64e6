//! If a daemon's socket or lock file is deleted, it either becomes reachable again or exits.

use std::fs;

use crate::prelude::*;

#[test]
fn a_daemon_whose_data_folder_has_gone_serves_nothing_more_and_leaves() {
    for is_moved in [false, true] {
        let repo = project();
        let mut daemon = repo.baton("serve").serving();
        let (agent, keyed) = (repo.agent("claude"), repo.keyed_agent("ci"));
        agent.call("store_fact", json!({ "entity": "api", "key": "port", "value": "zanzibar" }));
        assert_has!(keyed.call("query_facts", json!({})), "zanzibar");
        let data = repo.sandbox.data();
        fs::rename(&data, repo.sandbox.path("moved")).unwrap();
        if !is_moved {
            fs::remove_dir_all(repo.sandbox.path("moved")).unwrap();
            assert!(daemon.wait().success());
            assert!(!data.exists());
        }

        repo.sandbox.configure("port = 0\n");
        assert_lacks!(agent.call("query_facts", json!({})), "zanzibar");
        assert!(daemon.wait().success());
    }
}

#[test]
fn a_daemon_makes_its_socket_and_its_lock_again() {
    let sandbox = sandbox();
    let pid = sandbox.status()["pid"].take();
    let [socket, lock] = ["daemon.sock", "daemon.lock"].map(|name| sandbox.data().join(name));
    fs::remove_file(&socket).unwrap();
    assert_eq!(sandbox.status()["pid"], pid);

    fs::remove_file(&lock).unwrap();
    eventually("the lock is held again", || {
        fs::File::open(&lock).is_ok_and(|lock| lock.try_lock_shared().is_err())
    });
    sandbox.baton("serve").refused().names("already running");

    fs::remove_file(&socket).unwrap();
    assert_eq!(sandbox.baton("status").json()["pid"], pid);
    fs::remove_file(&socket).unwrap();
    assert_eq!(sandbox.baton("stop").json()["stopped"], pid);
}

#[test]
fn a_daemon_whose_data_folder_was_emptied_leaves_a_rescue_and_goes() {
    let repo = project();
    let mut daemon = repo.baton("serve").serving();
    repo.call("store_fact", json!({ "entity": "api", "key": "port", "value": "zanzibar" }));
    let data = repo.sandbox.data();
    for name in ["baton.db", "daemon.sock", "daemon.lock"] {
        fs::remove_file(data.join(name)).unwrap();
    }
    daemon.wait();
    repo.baton("restore --yes").arg(data.join("rescued.db")).ok();
    assert_has!(repo.call("query_facts", json!({})), "zanzibar");
}
