//! `baton service`, with a fake `systemctl` that only records its arguments.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use crate::prelude::*;

const UNIT: &str = ".config/systemd/user/baton.service";
const TAKES_NOTES: &str = r#"echo "$*" >> "$HOME/calls""#;

fn service(sandbox: &Sandbox, verb: &str, systemctl: &str) -> Cmd {
    let program = sandbox.home().write("bin/systemctl", format!("#!/bin/sh\n{systemctl}\n"));
    fs::set_permissions(program, PermissionsExt::from_mode(0o755)).unwrap();
    sandbox.baton("service").arg(verb).env("PATH", sandbox.path("home/bin"))
}

fn setting(unit: &str, name: &str) -> String {
    unit.lines().find_map(|line| line.strip_prefix(name)).unwrap().to_owned()
}

#[test]
fn the_service_takes_over_from_a_running_daemon_and_leaves_the_data() {
    let repo = project();
    let (sandbox, home) = (&repo.sandbox, repo.sandbox.home());
    repo.baton("memory add api port 8080").ok();

    service(sandbox, "install", TAKES_NOTES).ok();
    assert_eq!(sandbox.running(), None);
    let unit = home.read(UNIT);
    let start = setting(&unit, "ExecStart=");
    let program = start.strip_suffix(" serve").unwrap().trim_matches('"');
    assert_eq!(fs::metadata(program).unwrap().len(), sandbox.binary().metadata().unwrap().len());
    let data = format!("\"BATON_HOME={}\"", sandbox.data().display());
    assert_eq!(setting(&unit, "Environment="), data);

    service(sandbox, "uninstall", TAKES_NOTES).ok();
    assert!(!home.path.join(UNIT).exists());
    assert_has!(service(sandbox, "uninstall", TAKES_NOTES).ok(), "not installed");
    assert_eq!(
        home.read("calls"),
        "--user daemon-reload\n--user enable baton.service\n--user restart baton.service\n\
         --user disable --now baton.service\n--user daemon-reload\n"
    );
    assert_has!(repo.baton("memory search port").ok(), "8080");
}

#[test]
fn a_folder_s_name_stays_a_name_in_the_unit() {
    let sandbox = sandbox();
    let install =
        |name| service(&sandbox, "install", TAKES_NOTES).env("BATON_HOME", sandbox.path(name));
    install(r#"my "100%" \data"#).ok();
    assert_has!(sandbox.home().read(UNIT), r#"/my \"100%%\" \\data""#);
    install("data\nExecStart=other").refused().is("INVALID_ARGUMENT");
    assert_lacks!(sandbox.home().read(UNIT), "other");
}

#[test]
fn without_systemd_nothing_is_written() {
    let sandbox = sandbox();
    let no_bus = "echo 'Failed to connect to bus' >&2; exit 1";
    service(&sandbox, "install", no_bus).refused().names("Failed to connect to bus");
    sandbox.baton("service install").env("PATH", sandbox.data()).refused().names("`baton serve`");
    assert!(!sandbox.home().path.join(".config").exists());
}

#[test]
fn a_unit_that_the_person_wrote_is_left_alone() {
    let sandbox = sandbox();
    sandbox.home().write(UNIT, "[Service]\n");
    for verb in ["install", "uninstall"] {
        service(&sandbox, verb, TAKES_NOTES).refused().is("CONFLICT");
    }
    assert_eq!(sandbox.home().read(UNIT), "[Service]\n");
}
