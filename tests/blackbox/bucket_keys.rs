//! Where a bucket's keys come from, and how they are renewed.

use std::io::ErrorKind;
use std::net::TcpListener;

use crate::prelude::*;
use crate::sync::{machine, state};

/// Makes `cat issued.json` a `credential_process` that gives this secret key.
fn issue(home: &Folder, secret: &str, expiry: &str) {
    let keys = json!({ "Version": 1, "AccessKeyId": S3::ACCESS_KEY, "SecretAccessKey": secret, "Expiration": expiry });
    home.write("issued.json", keys.to_string());
}

#[test]
#[ignore = "needs an S3 server"]
fn a_profile_is_asked_again_for_keys_and_stored_keys_can_be_renewed() {
    let home = machine();
    let s3 = home.sandbox.s3();
    let (endpoint, issued) = (&s3.endpoint, home.path.join("issued.json"));
    let config =
        format!("[profile team]\nendpoint_url = {endpoint}\ncredential_process = cat {issued:?}\n");
    home.write(".aws/config", config);
    let sync = || home.baton("sync");

    issue(&home, S3::SECRET_KEY, "2020-01-01T00:00:00Z");
    home.baton("sync init s3://notes/team").env("AWS_PROFILE", "team").ok();
    assert!(home.folder(home.sandbox.data()).files_holding(S3::SECRET_KEY).is_empty());
    // Expired keys are not used again, and neither are keys that the store has refused.
    issue(&home, "withdrawn", "2999-01-01T00:00:00Z");
    sync().refused().names("SignatureDoesNotMatch").names("sync remote renew");
    issue(&home, S3::SECRET_KEY, "2999-01-01T00:00:00Z");
    sync().ok();
    // The program is not run while its keys last.
    std::fs::remove_file(&issued).unwrap();
    sync().ok();
    home.sandbox.stop();
    sync().refused().names("`team`").names("failed with status 1");

    let renew = |secret: &str| {
        let command = home.baton("sync remote renew s3://notes/team");
        command.env("AWS_ACCESS_KEY_ID", S3::ACCESS_KEY).env("AWS_SECRET_ACCESS_KEY", secret)
    };
    state(&home, "port", "8080");
    assert_has!(renew(S3::SECRET_KEY).ok(), "sent 1 entry");
    renew("mistyped").refused().names("SignatureDoesNotMatch");
    home.sandbox.stop();
    sync().ok();

    let store = |secret: &str| {
        let keys =
            format!("aws_access_key_id = {}\naws_secret_access_key = {secret}", S3::ACCESS_KEY);
        home.write(".aws/credentials", format!("[plain]\n{keys}\n"));
    };
    store(S3::SECRET_KEY);
    renew("not used").args("--profile plain").ok();
    store("rotated");
    sync().refused().names("SignatureDoesNotMatch");
}

#[test]
fn a_profile_without_keys_leads_to_no_metadata_service() {
    let home = sandbox().home();
    let stand_in = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", stand_in.local_addr().unwrap());
    let role = "role_arn = arn:aws:iam::1:role/r\ncredential_source = Ec2InstanceMetadata";
    let addresses = format!("endpoint_url = {url}\nec2_metadata_service_endpoint = {url}");
    home.write(
        ".aws/config",
        format!("[default]\n{addresses}\n[profile role]\n{addresses}\n{role}\n"),
    );
    let variables =
        ["AWS_EC2_METADATA_SERVICE_ENDPOINT", "AWS_CONTAINER_CREDENTIALS_FULL_URI", "ALL_PROXY"];

    for choice in ["", "--profile role", "--profile absent"] {
        let command = home.baton("sync init s3://notes").args(choice);
        let command = variables.iter().fold(command, |command, name| command.env(name, &url));
        command.refused().names("gave no keys").names("credential_process");
    }
    stand_in.set_nonblocking(true).unwrap();
    assert_eq!(stand_in.accept().unwrap_err().kind(), ErrorKind::WouldBlock);
    home.baton("sync remote renew s3://notes").refused().is("NOT_FOUND");
}
