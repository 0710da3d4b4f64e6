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
    assert_eq!(remote.list().unwrap(), [put]);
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
