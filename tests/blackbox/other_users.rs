//! Another user of the machine. Acting as one needs root: `cargo test --test blackbox other_users -- --ignored`.

use std::fs::{self, Permissions};
use std::os::unix::fs::{PermissionsExt, chown, symlink};

use crate::prelude::*;

const NOBODY: u32 = 65534;

fn as_nobody(folder: &Folder) -> Cmd {
    folder.run("setpriv", &format!("--reuid {NOBODY} --regid {NOBODY} --clear-groups"))
}

#[test]
#[ignore = "needs root"]
fn a_link_is_of_no_use_to_another_user_and_is_not_used_up_by_them() {
    let sandbox = sandbox();
    let link = sandbox.baton("call browser_link {}").json();
    let (base, link) = link.text("url").split_once("/?link=").unwrap();

    let mut curl = as_nobody(&sandbox.home()).arg("curl").arg(format!("{base}/ui/session"));
    for word in ["--silent", "--request", "POST", "--oauth2-bearer", link] {
        curl = curl.arg(word);
    }
    assert_has!(curl.ok(), "another user");
    assert_eq!(sandbox.http().with_key(link).send("POST", "/ui/session", "").status, 200);
}

#[test]
#[ignore = "needs root"]
fn a_client_sends_nothing_to_another_users_daemon() {
    let sandbox = sandbox();
    let theirs = sandbox.home().folder(sandbox.path("theirs"));
    theirs.write("config.toml", "port = 0\n");
    let program = theirs.path.join("baton");
    fs::copy(sandbox.binary(), &program).unwrap();
    fs::set_permissions(sandbox.path(""), Permissions::from_mode(0o755)).unwrap();
    chown(&theirs.path, Some(NOBODY), Some(NOBODY)).unwrap();
    let _daemon =
        as_nobody(&theirs).arg(program).arg("serve").env("BATON_HOME", &theirs.path).spawn();
    let socket = theirs.path.join("daemon.sock");
    eventually("their daemon listens", || std::os::unix::net::UnixStream::connect(&socket).is_ok());

    symlink(socket, sandbox.data().join("daemon.sock")).unwrap();
    sandbox.baton("memory add shop plan unannounced").refused().names("another user");
}
