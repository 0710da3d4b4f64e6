use super::*;

#[test]
fn an_empty_mount_point_is_away_and_is_not_written_to() {
    let mount = tempfile::tempdir().unwrap();
    let remote = Location::Folder(mount.path().to_owned()).open(None).unwrap();
    assert_eq!(remote.list(), Err(RemoteError::Away));
    assert_eq!(remote.put("a/b.pack", vec![1]), Err(RemoteError::Away));
    assert_eq!(mount.path().read_dir().unwrap().count(), 0);

    remote.prepare().unwrap();
    let put = remote.put("a/b.pack", vec![1, 2, 3]).unwrap();
    assert_eq!(remote.list().unwrap().files, [put]);
    assert_eq!(remote.get("a/b.pack", 2).unwrap(), Some(vec![1, 2]));
    remote.delete("a/b.pack").and_then(|()| remote.delete("a/b.pack")).unwrap();
    assert_eq!(remote.get("a/b.pack", 2).unwrap(), None);
}

#[test]
fn a_bucket_that_cannot_be_addressed_is_refused_before_any_request() {
    let open = |url: &str, endpoint: &str, key: &str| {
        let credentials = Credentials {
            access_key_id: key.into(),
            secret_access_key: "secret".into(),
            session_token: None,
        };
        let location =
            Location::Bucket { url: url.into(), endpoint: Some(endpoint.into()), region: None };
        assert!(location.open(None).is_err());
        location.open(Some(credentials)).is_ok()
    };
    assert!(open("s3://notes/team", "http://127.0.0.1:1", "key"));
    assert!(!open("s3://my notes", "http://127.0.0.1:1", "key"));
    assert!(!open("s3://notes", "127.0.0.1:1", "key"));
    assert!(!open("s3://notes", "http://127.0.0.1:1", "key\r\n"));
}

#[test]
fn an_endpoint_may_spell_out_its_default_port() {
    for (typed, used) in [
        ("https://s3.example.test:443", "https://s3.example.test"),
        ("HTTP://S3.example.test:80/store/", "http://s3.example.test/store"),
        ("https://[::1]:443", "https://[::1]"),
        ("http://127.0.0.1:443", "http://127.0.0.1:443"),
    ] {
        assert_eq!(s3::normalised(typed).as_deref(), Ok(used));
    }
    for typed in
        ["ftp://a.test", "https://me:secret@a.test", "https://a.test?b", "https://a{b.test"]
    {
        assert!(s3::normalised(typed).is_err(), "{typed}");
    }
}

fn profile(folder: &tempfile::TempDir, config: &str) -> Profile {
    let file = |name: &str| folder.path().join(name).display().to_string();
    std::fs::write(file("config"), config).unwrap();
    let (config_file, credentials_file) = (file("config"), file("credentials"));
    Profile { name: "team".into(), config_file, credentials_file, search_path: None }
}

#[test]
fn a_profile_that_needs_a_service_for_its_keys_gives_none() {
    let folder = tempfile::tempdir().unwrap();
    let keys = "aws_access_key_id = a\r\naws_secret_access_key = b\r\n";
    let issue =
        |lines: &str| profile(&folder, &format!("\u{feff}[profile team]\r\n{lines}")).issue();
    assert_eq!(issue(keys).unwrap().credentials.access_key_id, "a");
    for lines in ["", "sso_session = work", &format!("{keys}role_arn = arn:aws:iam::1:role/r")] {
        assert!(issue(lines).is_err_and(|error| error.to_string().contains("no keys or")));
    }
}

#[cfg(unix)]
#[test]
fn a_programs_keys_are_reused_until_they_are_about_to_expire() {
    let folder = tempfile::tempdir().unwrap();
    let script = folder.path().join("issue keys");
    let json = r#"{"Version":1,"AccessKeyId":"%s","SecretAccessKey":"b","Expiration":"%s"}"#;
    std::fs::write(&script, format!("printf '{json}' $AWS_EC2_METADATA_DISABLED $1")).unwrap();
    let issue = |expiry: &str| {
        let config = format!("[profile team]\ncredential_process = sh {script:?} {expiry}\n");
        profile(&folder, &config).issue().unwrap()
    };
    let lasting = issue("2999-01-01T00:00:00+00:00");
    assert!(lasting.is_reusable() && !issue("2020-01-01T00:00:00Z").is_reusable());
    // The program is told to stay away from the metadata address.
    assert_eq!(lasting.credentials.access_key_id, "true");
}
