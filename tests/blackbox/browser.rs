//! `baton ui`: the one-time sign-in link, the browser session that it gives, and the checks that keep others from using
//! either.

use std::fs;
use std::path::Path;

use crate::prelude::*;

fn in_repository(path: &str) -> std::path::PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(path)
}

fn link(sandbox: &Sandbox) -> String {
    let link = sandbox.baton("call browser_link {}").json();
    link.text("url").split_once("/?link=").unwrap().1.to_owned()
}

fn redeem(sandbox: &Sandbox, link: &str) -> Response {
    sandbox.http().with_key(link).send("POST", "/ui/session", "")
}

fn session(sandbox: &Sandbox) -> String {
    redeem(sandbox, &link(sandbox)).json().text("session").to_owned()
}

/// Calls an operation that only the person may call.
fn review(page: &Http) -> Response {
    page.send("POST", "/ui/call/review_list", "{}")
}

#[test]
fn the_command_gives_a_link_to_the_screens_or_says_that_they_are_missing() {
    let sandbox = sandbox();
    let Ok(page) = fs::read_to_string(in_repository("ui/dist/index.html")) else {
        sandbox.baton("ui --no-open").refused().is("NOT_FOUND").names("npm --prefix ui run build");
        return;
    };
    let (link, anonymous) = (sandbox.baton("ui --no-open").json(), sandbox.http());
    let path = link.text("url").strip_prefix(&anonymous.url).unwrap();
    let response = anonymous.get(path);
    assert_eq!((response.header("content-type"), &response.body), (Some("text/html"), &page));
    // Fetching the link has not used it up.
    assert_eq!(redeem(&sandbox, path.strip_prefix("/?link=").unwrap()).status, 200);
    assert_has!(sandbox.baton("ui").ok(), "/?link=", "No browser", "ssh -L");
}

#[test]
fn a_link_works_once_and_its_session_has_the_persons_rights() {
    let sandbox = sandbox();
    let link = link(&sandbox);
    review(&sandbox.http().with_key(&link)).problem(401);

    let begun = redeem(&sandbox, &link);
    assert_eq!(begun.header("set-cookie"), None);
    redeem(&sandbox, &link).problem(401).names("used already").names("baton ui");

    let session = begun.json().text("session").to_owned();
    let page = sandbox.http().with_key(&session);
    assert_eq!(review(&page).json()["items"], json!([]));
    page.send("POST", "/ui/call/review_lisp", "{}").problem(404).names("review_list");
    page.send("POST", "/ui/call/review_list", "{").problem(400);
    // A session token works neither as a sign-in link nor as an agent's key.
    redeem(&sandbox, &session).problem(401);
    page.refused("list_work", json!({})).is("UNAUTHENTICATED");
}

#[test]
fn of_many_who_bring_one_link_one_gets_in() {
    let sandbox = sandbox();
    let page = sandbox.http().with_key(&link(&sandbox));
    let admitted = std::thread::scope(|scope| {
        let tries = [(); 8].map(|()| scope.spawn(|| page.send("POST", "/ui/session", "").status));
        tries.map(|status| status.join().unwrap()).iter().filter(|status| **status == 200).count()
    });
    assert_eq!(admitted, 1);
}

#[test]
fn no_agent_gets_a_session() {
    let repo = project();
    let keyed = repo.keyed_agent("ci");
    keyed.refused("browser_link", json!({})).is("CAPABILITY_DENIED");
    keyed.send("POST", "/ui/session", "").problem(401);
    for caller in [&keyed, &repo.sandbox.http()] {
        review(caller).problem(401).names("baton ui");
        caller.send("POST", "/ui/artefacts/art_0/download", "").problem(401);
    }

    repo.baton("ui --no-open").env("CLAUDECODE", "1").refused().names("--as-person");
    repo.baton("call browser_link {} --as-person").env("CLAUDECODE", "1").ok();
    assert_has!(repo.baton("audit").ok(), "--as-person");
}

#[test]
fn another_page_is_refused_even_with_a_session_or_a_link() {
    let sandbox = sandbox();
    let link = link(&sandbox);
    let page = sandbox.http().with_key(&session(&sandbox));
    for (header, value) in [
        ("origin", "http://127.0.0.1:1"),
        ("origin", "https://example.invalid"),
        ("origin", "null"),
        ("host", "example.invalid"),
    ] {
        let other = page.with_header(header, value);
        review(&other).problem(403);
        other.get("/").problem(403);
        other.get("/ui/downloads/any").problem(403);
        other.with_key(&link).send("POST", "/ui/session", "").problem(403);
    }
    assert_eq!(review(&page.with_header("origin", &page.url)).status, 200);
    assert_eq!(redeem(&sandbox, &link).status, 200);
}

#[test]
fn what_a_port_taker_could_get_ends_with_the_daemon_and_a_renewal_carries_on() {
    let sandbox = sandbox();
    let (begun, unused) = (redeem(&sandbox, &link(&sandbox)).json(), link(&sandbox));
    sandbox.kill();
    let page = |token: &str| sandbox.http().with_key(token);
    review(&page(begun.text("session"))).problem(401).names("has ended");
    redeem(&sandbox, &unused).problem(401);

    review(&page(begun.text("renewal"))).problem(401);
    let renewed = redeem(&sandbox, begun.text("renewal")).json();
    assert_eq!(renewed["expires_at"], begun["expires_at"]);
    assert_eq!(review(&page(renewed.text("session"))).status, 200);
}

#[test]
fn passes_are_stored_hashed_and_can_be_ended() {
    let sandbox = sandbox();
    let begun = redeem(&sandbox, &link(&sandbox)).json();
    let folder = sandbox.data().join("browser");
    for file in folder.read_dir().unwrap().map(|file| file.unwrap().path()) {
        let stored = format!("{file:?} {}", fs::read_to_string(&file).unwrap());
        assert_lacks!(stored, begun.text("session"), begun.text("renewal"));
    }
    fs::remove_dir_all(folder).unwrap();
    review(&sandbox.http().with_key(begun.text("session"))).problem(401).names("has ended");
    redeem(&sandbox, begun.text("renewal")).problem(401);
}

#[cfg(target_os = "linux")]
#[test]
fn the_link_is_on_no_command_line() {
    use std::os::unix::fs::PermissionsExt;
    let (sandbox, has_screens) = (sandbox(), in_repository("ui/dist/index.html").exists());
    let home = sandbox.home();
    let opener = home.write("bin/xdg-open", "#!/bin/sh\necho \"$@\" > \"$HOME/opened\"\n");
    fs::set_permissions(&opener, fs::Permissions::from_mode(0o755)).unwrap();
    let command = sandbox.baton("ui").env("PATH", opener.parent().unwrap()).env("DISPLAY", ":9");
    if !has_screens {
        command.refused().is("NOT_FOUND");
        return;
    }
    let link = command.json();
    let opened = || fs::read_to_string(home.path.join("opened")).unwrap_or_default();
    eventually("the browser is started", || opened().ends_with('\n'));

    let page = sandbox.data().join("sign-in.html");
    assert_eq!(Path::new(opened().trim()), page);
    assert_eq!(page.metadata().unwrap().permissions().mode() & 0o077, 0);
    assert_has!(fs::read_to_string(page).unwrap(), link.text("url"));
}

#[test]
fn the_policy_is_the_windows_and_nothing_outside_the_screens_is_served() {
    let anonymous = sandbox().http();
    let window = fs::read_to_string(in_repository("src-tauri/tauri.conf.json")).unwrap();
    let window: Value = serde_json::from_str(&window).unwrap();
    let response = anonymous.get("/");
    let policy: Vec<_> = response.header("content-security-policy").unwrap().split("; ").collect();
    for (directive, sources) in window["app"]["security"]["csp"].as_object().unwrap() {
        let sources = if directive == "connect-src" { "'self'" } else { sources.as_str().unwrap() };
        assert!(policy.contains(&format!("{directive} {sources}").as_str()), "{directive}");
    }
    assert!(policy.contains(&"frame-ancestors 'none'"));

    for path in ["/../package.json", "/%2e%2e/package.json", "/assets/../../package.json"] {
        anonymous.get(path).problem(404);
    }
}

#[test]
fn an_artefact_is_downloaded_once_whole_and_never_as_a_page() {
    let repo = project();
    let html = "<script>alert(1)</script>\n".repeat(30_000);
    let parked = repo
        .agent("claude")
        .call("artefact_put", json!({ "text": html, "mime_type": "text/html" }));
    let anonymous = repo.sandbox.http();
    let page = anonymous.with_key(&session(&repo.sandbox));
    let prepare = |id: &str| page.send("POST", &format!("/ui/artefacts/{id}/download"), "");

    let prepared = prepare(parked.text("artefact_id")).json();
    let download = anonymous.get(prepared.text("url"));
    assert_eq!(download.header("content-type"), Some("application/octet-stream"));
    assert_eq!(download.header("content-disposition"), Some("attachment"));
    assert!(download.body == html);
    anonymous.get(prepared.text("url")).problem(404);

    prepare(&format!("art_{}", "0".repeat(64))).problem(404);
    eventually("no copy is left", || {
        repo.sandbox.data().join("transit").read_dir().unwrap().count() == 0
    });
}
