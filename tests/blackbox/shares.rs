//! Network shares, as a data folder and as a remote. A share cannot be mounted here, so its answers are simulated.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;

use crate::prelude::*;
use crate::sync::{machine, pair, state, values};

/// The file system types that `statfs` gives, as little-endian bytes.
const SHARES: [(&str, &str); 3] = [("NFS", "69690000"), ("SMB", "424d53ff"), ("SMB", "424d53fe")];

/// A daemon for which every folder is on a file system of this type. With `-D` the daemon is the process started.
fn serve_on(home: &Folder, file_system: &str) -> Cmd {
    let inject = format!(
        "-D -f -o /dev/null -e trace=statfs -e inject=statfs:poke_exit=@arg2={file_system}"
    );
    home.run("strace", &inject).arg(home.sandbox.binary()).arg("serve")
}

#[test]
#[ignore = "needs strace"]
fn no_store_is_created_on_a_share_but_one_that_is_there_opens_without_shared_memory() {
    let home = sandbox().home();
    let data = home.sandbox.data();
    for (protocol, file_system) in SHARES {
        serve_on(&home, file_system).refused().names(protocol).names("BATON_HOME");
        assert!(!data.join("baton.db").exists());
    }

    state(&home, "port", "8080");
    stop_with_all_in_one_file(&home.sandbox);
    let _daemon = serve_on(&home, SHARES[0].1).serving();
    state(&home, "host", "gateway");
    assert_has!(values(&home), "8080", "gateway");
    assert_has!(home.baton("status").ok(), "on an NFS share", "one machine only");
    assert!(data.join("baton.db-wal").exists() && !data.join("baton.db-shm").exists());
    home.baton("backup").arg(home.path.join("all.backup")).ok();
    home.baton("verify").ok();
}

#[test]
fn a_share_that_refuses_a_full_sync_takes_a_sync_and_a_backup() {
    let (desk, laptop) = (sandbox().home(), machine());
    let share = desk.folder("share").path;
    let _daemon = desk.sandbox.shim().serve_with_share(&share);
    state(&desk, "port", "8080");
    pair(&desk, &laptop, &share);
    assert_has!(values(&laptop), "8080");
    desk.baton("backup").arg(share.join("all.backup")).ok();
    desk.baton("export").arg(share.join("all.jsonl")).ok();
}

#[test]
#[ignore = "needs binding file modes"]
fn a_writers_folder_that_cannot_be_read_is_named_and_the_rest_is_synced() {
    let [desk, laptop, field] = [(); 3].map(|()| machine());
    let share = desk.folder("share").path;
    let folders = || {
        let found = fs::read_dir(share.join("baton-sync")).unwrap();
        Vec::from_iter(found.map(|folder| folder.unwrap().path()))
    };
    pair(&desk, &laptop, &share);
    let earlier = folders();
    let invite = desk.baton("sync invite").json();
    field.baton("sync join --name field --invite").arg(invite.text("invite")).arg(&share).ok();
    state(&field, "soil", "clay");
    field.baton("sync").ok();
    let closed = folders().into_iter().find(|folder| !earlier.contains(folder)).unwrap();
    state(&laptop, "host", "gateway");
    state(&desk, "port", "8080");

    fs::set_permissions(&closed, Permissions::from_mode(0o000)).unwrap();
    let powerless = "setpriv --bounding-set=-dac_override,-dac_read_search --inh-caps=-all";
    let wrapper = if fs::read_dir(&closed).is_ok() { powerless } else { "" };
    let bound = |home: &Folder, words: &str| {
        home.sandbox.stop();
        home.run("env", wrapper).arg(home.sandbox.binary()).args(words)
    };
    let name = closed.file_name().unwrap().to_str().unwrap();
    for home in [&laptop, &desk, &laptop] {
        assert_has!(bound(home, "sync").ok(), name, "may not open", "not everything was read");
        assert_has!(values(home), "gateway");
    }
    assert_has!(values(&laptop), "8080");
    assert_lacks!(values(&laptop), "clay");
    assert_has!(laptop.baton("sync status").ok(), name, "may be missing here");
    assert_has!(laptop.baton("status").ok(), "cannot be read");

    fs::set_permissions(&closed, Permissions::from_mode(0o755)).unwrap();
    assert_lacks!(laptop.baton("sync").ok(), name);
    assert_has!(values(&laptop), "clay");
    fs::set_permissions(&closed, Permissions::from_mode(0o000)).unwrap();
    assert_has!(bound(&laptop, "sync").ok(), "what field wrote");

    // A remote of which nothing can be read is not an empty one.
    let set_all = |mode| {
        folders()
            .iter()
            .for_each(|it| fs::set_permissions(it, Permissions::from_mode(mode)).unwrap());
    };
    set_all(0o000);
    bound(&machine(), "sync init").arg(&share).refused().is("REMOTE_UNAVAILABLE");
    set_all(0o755);
}
