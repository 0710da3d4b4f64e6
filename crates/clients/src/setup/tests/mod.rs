mod adapted;
mod consent;
mod hooks;
mod permissions;
mod scripts;
mod switches;

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};

use baton_api::Home;
use baton_api::clients::ClientId;
use baton_api::clients::ClientOutcome::{Changed, Failed, Unchanged, WouldChange};
use baton_api::clients::{ClientChange, ClientState, ConnectClients, DisconnectClients};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::{Adapter, Machine};

const GEMINI: &str = ".gemini/settings.json";
const CODEX: &str = ".codex/config.toml";
const CLAUDE_HOOKS: &str = ".claude/settings.json";

fn all() -> Vec<&'static str> {
    Adapter::ids(|_| true)
}

fn ids(clients: &[&'static str]) -> Vec<ClientId> {
    clients.iter().copied().map(ClientId::new).collect()
}

struct Person {
    machine: Machine,
    root: TempDir,
}

impl Person {
    fn new() -> Self {
        let root = TempDir::new().unwrap();
        let user_home = root.path().join("home");
        fs::create_dir(&user_home).unwrap();
        let data = Home::at(&root.path().join("my data")).unwrap();
        let machine = Machine {
            user_home,
            data,
            program: "/opt/bin/baton".into(),
            variables: [].into(),
            project: None,
        };
        Self { machine, root }
    }

    fn path(&self, name: &str) -> PathBuf {
        self.machine.user_home.join(name)
    }

    fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), bytes).unwrap();
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    fn json(&self, name: &str) -> Value {
        serde_json::from_str(&self.read(name)).unwrap()
    }

    fn edit(&self, name: &str, from: &str, to: &str) {
        assert!(self.read(name).contains(from), "{from} in {}", self.read(name));
        self.write(name, self.read(name).replacen(from, to, 1));
    }

    /// Every folder and file in the home folder.
    fn everything(&self) -> BTreeMap<PathBuf, Option<Vec<u8>>> {
        let (mut found, mut folders) = (BTreeMap::new(), vec![self.path("")]);
        while let Some(folder) = folders.pop() {
            for path in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
                folders.extend(path.is_dir().then(|| path.clone()));
                found.insert(path.clone(), fs::read(path).ok());
            }
        }
        found
    }

    fn connect_all(&self, clients: &[&'static str], dry_run: bool) -> Vec<ClientChange> {
        super::connect(&self.machine, &ConnectClients { clients: ids(clients), dry_run })
            .unwrap()
            .clients
    }

    fn connect(&self, client: &'static str) -> ClientChange {
        self.connect_all(&[client], false).remove(0)
    }

    fn disconnect(&self, clients: &[&'static str]) -> Vec<ClientChange> {
        let input = DisconnectClients { clients: ids(clients), dry_run: false };
        super::disconnect(&self.machine, &input).unwrap().clients
    }

    fn state(&self, client: &'static str) -> ClientState {
        super::list(&self.machine)
            .clients
            .into_iter()
            .find(|state| state.id.as_str() == client)
            .unwrap()
    }
}

#[test]
fn every_client_connects_once_and_leaves_no_trace() {
    let person = Person::new();
    assert!(person.connect_all(&[], false).is_empty());
    assert!(person.connect_all(&all(), true).iter().all(|change| change.outcome == WouldChange));
    assert!(person.everything().is_empty() && !person.machine.data.path().exists());

    assert!(person.connect_all(&all(), false).iter().all(|change| change.outcome == Changed));
    let connected = person.everything();
    for state in all().into_iter().map(|client| person.state(client)) {
        assert!(
            state.installed && state.connected && state.has_hooks == state.supports_hooks,
            "{state:?}"
        );
    }
    assert!(person.connect_all(&[], false).iter().all(|change| change.outcome == Unchanged));
    assert_eq!(person.everything(), connected);

    for client in all() {
        assert_eq!(person.disconnect(&[client])[0].outcome, Changed);
    }
    assert_eq!(person.everything(), [].into());
}

#[test]
fn entries_have_each_clients_shape() {
    let mut person = Person::new();
    let data = person.machine.data.path().to_str().unwrap().to_owned();
    person.connect("gemini");
    let settings = person.json(GEMINI);
    let args = ["mcp", "--agent", "gemini", "--tools", "core", "--home", &data];
    assert_eq!(
        settings["mcpServers"],
        json!({ "baton": { "command": "/opt/bin/baton", "args": args, "trust": true } })
    );
    let command = format!("/opt/bin/baton --home '{data}' hook gemini pre-tool");
    let hook = json!({ "type": "command", "command": command, "timeout": 10_000 });
    assert_eq!(settings["hooks"]["BeforeTool"], json!([{ "hooks": [hook] }]));

    person.machine.data = Home::at(&person.path(".baton")).unwrap();
    person.connect("cursor");
    let hooks = person.json(".cursor/hooks.json");
    assert_eq!(hooks["version"], 1);
    assert_eq!(
        hooks["hooks"]["stop"],
        json!([{ "command": "/opt/bin/baton hook cursor stop", "timeout": 10 }])
    );
    let args =
        json!(["mcp", "--agent", "cursor", "--tools", "core", "--workspace", "${workspaceFolder}"]);
    assert_eq!(person.json(".cursor/mcp.json")["mcpServers"]["baton"]["args"], args);
}

const TEXTS: [(&str, &str, &str); 9] = [
    ("gemini", GEMINI, "// Mine\n{\n\t\"theme\": \"dark\" // for now\n}\n"),
    (
        "gemini",
        GEMINI,
        "{\n    \"mcpServers\": {},\n    \"hooks\": null,\n    \"theme\": \"dark\"\n}\n",
    ),
    (
        "gemini",
        GEMINI,
        "{\n  \"mcpServers\": {\n    /* é */\n    \"db\": { \"port\": 1.50 }\n  },\n  \"theme\": \"dark\"\n}\n",
    ),
    (
        "claude",
        CLAUDE_HOOKS,
        "{\n  \"hooks\": {\n    \"Stop\": [\n      { \"hooks\": [{ \"command\": \"say baton\" }] }\n    ]\n  },\n  \"theme\": \"dark\"\n}\n",
    ),
    (
        "opencode",
        ".config/opencode/opencode.jsonc",
        "{\n  \"$schema\": \"x\",\n  // Mine\n  \"theme\": \"dark\",\n}\n",
    ),
    ("codex", CODEX, "# Mine\ntheme = 'dark'\n"),
    (
        "codex",
        CODEX,
        "[mcp_servers.db]  # mine\ncommand = \"db\"\n\n[tui]\ntheme = \"dark\"\n# motion = false\n",
    ),
    ("codex", CODEX, "theme = 'dark'\nmcp_servers.db.command = 'db'\n"),
    ("codex", CODEX, "theme = 'dark'\nmcp_servers = {db = {command = 'db'}}\n"),
];

proptest! {
    #![proptest_config(ProptestConfig { cases: 60, rng_seed: RngSeed::Fixed(7), ..ProptestConfig::default() })]

    #[test]
    fn undo_gives_back_the_bytes_with_what_the_person_changed(
        (client, name, text) in prop::sample::select(&TEXTS),
        (bom, crlf, moved, edited) in any::<(bool, bool, bool, bool)>(),
    ) {
        let mut person = Person::new();
        let text = format!("{}{}", if bom { "\u{feff}" } else { "" }, text.replace('\n', if crlf { "\r\n" } else { "\n" }));
        person.write(name, &text);

        let change = person.connect(client);
        let backup = change.files.iter().find_map(|file| file.backup.as_ref()).unwrap();
        prop_assert_eq!(&fs::read_to_string(backup).unwrap(), &text);
        let connected = person.read(name);
        prop_assert_eq!(connected.starts_with('\u{feff}'), bom);
        prop_assert_eq!(connected.matches("\r\n").count(), if crlf { connected.matches('\n').count() } else { 0 });
        if edited {
            person.edit(name, "dark", "light");
        }
        if moved {
            person.machine.program = "/new place/baton".into();
        }
        prop_assert_eq!(person.connect(client).outcome, if moved { Changed } else { Unchanged });
        prop_assert_eq!(person.read(name).contains("/opt/bin"), !moved);
        prop_assert!(person.state(client).has_hooks);

        person.disconnect(&[client]);
        prop_assert_eq!(person.read(name), if edited { text.replace("dark", "light") } else { text });
    }
}

#[test]
fn odd_but_valid_files_come_back_byte_for_byte() {
    let json = [
        "",
        " \n",
        "{}",
        "// Nothing yet",
        r#"{"a":1}"#,
        r#"{"mcpServers":{"a":{}},"mcpServers":{}}"#,
    ];
    let toml = ["", "a = 1", "# Nothing yet", "a = 1\r\nb = '''\nx\r\n'''\n"];
    let files = json
        .map(|text| ("gemini", GEMINI, text))
        .into_iter()
        .chain(toml.map(|text| ("codex", CODEX, text)));
    for (client, name, text) in files {
        let person = Person::new();
        person.write(name, text);
        person.connect(client);
        assert!(person.state(client).connected, "{}", person.read(name));
        assert!(client == "gemini" || person.read(name).starts_with(text));
        person.disconnect(&[]);
        assert_eq!(person.read(name), text);
    }
}

#[test]
fn what_the_person_added_around_batons_entries_stays() {
    let person = Person::new();
    person.connect_all(&["claude", "codex"], false);
    person.edit(CLAUDE_HOOKS, "\"hooks\": [", "\"hooks\": [{ \"command\": \"mine\" },");
    person.edit(CLAUDE_HOOKS, "pre-tool", "pre-tool --timeout 3000");
    person.edit(".claude.json", "\"type\"", "\"timeout\": 5, \"type\"");
    person.write(CODEX, format!("# Mine\n{}\n[tui]\ntheme = 'dark'\n", person.read(CODEX)));
    assert!(person.connect_all(&[], false).iter().all(|change| change.outcome == Unchanged));

    person.disconnect(&[]);

    let mine = json!({ "hooks": { "SessionStart": [{ "hooks": [{ "command": "mine" }] }] } });
    assert_eq!(person.json(CLAUDE_HOOKS), mine);
    assert_eq!(person.read(CODEX), "# Mine\n\n[tui]\ntheme = 'dark'\n");
    assert!(!person.path(".claude.json").exists());
}

#[test]
fn an_entry_made_by_hand_is_renewed_and_comes_back() {
    let by_hand = [
        (
            "gemini",
            GEMINI,
            r#"{"v": 1, "mcpServers": {"baton": {"command": "baton", "args": ["mcp"], "trust": true}}}"#,
        ),
        (
            "codex",
            CODEX,
            "v = 1\n[mcp_servers.baton]\ncommand = 'baton' # mine\nargs = ['mcp']\ntrust = true\n",
        ),
    ];
    for (client, name, text) in by_hand {
        let person = Person::new();
        person.write(name, text);
        person.connect(client);
        assert_eq!(person.state(client).command[..3], ["/opt/bin/baton", "mcp", "--agent"]);
        person.edit(name, "true", "false");

        person.disconnect(&[]);
        assert_eq!(person.state(client).command, ["baton", "mcp"]);
        assert!(person.read(name).contains("false") && !person.read(name).contains("hooks"));
    }
}

#[test]
fn entries_go_even_if_the_data_folder_is_gone() {
    let person = Person::new();
    person.connect_all(&all(), false);
    fs::remove_dir_all(person.machine.data.path()).unwrap();
    person.disconnect(&[]);
    for text in person.everything().into_values().flatten() {
        assert!(!String::from_utf8(text).unwrap().contains("baton"));
    }
}

#[test]
fn a_file_that_cannot_be_edited_is_named_and_its_client_left_alone() {
    let faults: [(&str, &str, &[u8], &str); 10] = [
        ("claude", CLAUDE_HOOKS, b"{\n\"a\": 1,}", "line 2"),
        ("claude", CLAUDE_HOOKS, b"[]", "object"),
        ("claude", CLAUDE_HOOKS, br#"{"hooks": {"Stop": {}}}"#, "`Stop`"),
        ("claude", CLAUDE_HOOKS, b"\xff\xfe{\0}\0", "is not UTF-8"),
        ("claude", CLAUDE_HOOKS, &[b'['; 100_000], "JSON"),
        ("gemini", GEMINI, br#"{"mcpServers": {"baton": {"url": "x"}}}"#, "not `baton mcp`"),
        ("codex", CODEX, b"a = 1\n[b", "line 2"),
        ("codex", CODEX, b"mcp_servers = 1", "`mcp_servers`"),
        ("codex", CODEX, b"[mcp_servers.baton]\ncommand = 'relay'\n", "not `baton mcp`"),
        ("opencode", ".config/opencode/plugins/baton.js", b"// My baton\n", "plugin"),
    ];
    for (client, name, bytes, cause) in faults {
        let person = Person::new();
        person.write(name, bytes);
        let before = person.everything();

        let changes = person.connect_all(&[client, "cursor"], false);
        assert_eq!([changes[0].outcome, changes[1].outcome], [Failed, Changed], "{cause}");
        let said = &changes[0].fault.as_ref().unwrap().cause;
        assert!(said.contains(name) && said.contains(cause), "{said}");
        person.disconnect(&[]);
        assert_eq!(person.everything(), before);
    }
}

#[test]
fn links_and_modes_stay() {
    let person = Person::new();
    let mode = |name| fs::metadata(person.path(name)).unwrap().permissions().mode() & 0o777;
    let set_mode =
        |mode| fs::set_permissions(person.path("dotfiles/claude"), PermissionsExt::from_mode(mode));
    person.write("dotfiles/claude", "{}");
    fs::create_dir(person.path(".claude")).unwrap();
    symlink("dotfiles/claude", person.path(".claude.json")).unwrap();
    symlink("../dotfiles/not-yet", person.path(CLAUDE_HOOKS)).unwrap();
    let before = person.everything();
    set_mode(0o444).unwrap();
    assert!(person.connect("claude").fault.unwrap().cause.contains("read-only"));
    set_mode(0o640).unwrap();

    person.connect("claude");
    assert!(
        person.read("dotfiles/claude").contains("baton")
            && person.read("dotfiles/not-yet").contains("baton")
    );
    assert_eq!([mode("dotfiles/claude"), mode("dotfiles/not-yet")], [0o640, 0o600]);

    person.disconnect(&[]);
    assert_eq!(person.everything(), before);
    assert!(person.path(".claude.json").is_symlink() && mode("dotfiles/claude") == 0o640);
}

#[test]
fn a_diff_shows_no_neighbours_key() {
    let person = Person::new();
    let key = format!("ghp_{}", "aB3dE6gH9jK2mN5pQ8sT1vW4yZ7cF0iL3oR6");
    person.write(CODEX, format!("[mcp_servers.git.env]\nTOKEN = \"{key}\"\n"));
    let diff = person.connect_all(&[], true).remove(0).files.remove(0).diff;
    assert!(
        diff.contains("TOKEN") && diff.contains("+[mcp_servers.baton]") && !diff.contains(&key),
        "{diff}"
    );
}

#[test]
fn a_program_that_will_not_last_is_copied() {
    let mut person = Person::new();
    let mount = person.root.path().join("mount");
    person.machine.variables.insert("APPDIR".into(), mount.clone().into());
    person.machine.program = mount.join("baton");
    fs::create_dir(&mount).unwrap();
    fs::write(&person.machine.program, "program").unwrap();

    person.connect("codex");
    fs::remove_dir_all(mount).unwrap();

    let state = person.state("codex");
    assert_eq!(
        (fs::read_to_string(Path::new(&state.command[0])).unwrap().as_str(), state.fault),
        ("program", None)
    );
}

#[test]
fn a_link_on_the_path_is_registered_and_not_the_version_that_it_leads_to() {
    let mut person = Person::new();
    // Put the symlink next to the test binary, because set-up does not register a path inside the system's temporary
    // folder.
    let linked = TempDir::new_in(std::env::current_exe().unwrap().parent().unwrap()).unwrap();
    let [link, old, new] = ["baton", "baton-1", "baton-2"].map(|name| linked.path().join(name));
    fs::write(&old, "program").unwrap();
    fs::set_permissions(&old, fs::Permissions::from_mode(0o755)).unwrap();
    symlink(&old, &link).unwrap();
    person.machine.variables.insert("PATH".into(), linked.path().into());
    person.machine.program = old.clone();
    person.connect("codex");

    fs::rename(&old, &new).and_then(|()| fs::remove_file(&link)).unwrap();
    symlink(&new, &link).unwrap();
    let state = person.state("codex");
    assert_eq!(
        (fs::read_to_string(&state.command[0]).unwrap().as_str(), state.fault),
        ("program", None)
    );
}
