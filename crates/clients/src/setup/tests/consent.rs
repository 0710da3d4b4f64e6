use super::*;
use crate::setup::consent::awaiting_consent;
use crate::{installed_session_folders, session_folders};

impl Person {
    fn agreed_folders(&self) -> Vec<PathBuf> {
        session_folders(&self.machine.data).into_iter().map(|(_, folder)| folder).collect()
    }

    fn consent_record(&self) -> PathBuf {
        self.machine.data.path().join("setup/session-folders.json")
    }
}

#[test]
fn connecting_gives_consent_for_each_clients_folder_and_undo_takes_it_back() {
    let mut person = Person::new();
    person.machine.variables.insert("XDG_DATA_HOME".into(), person.path("data").into());
    let folders = [".claude/projects", ".codex/sessions", ".gemini/tmp", "data/opencode"];
    let folders = folders.map(|name| person.path(name));

    let clients = ["claude", "codex", "gemini", "opencode", "vscode"];
    let told = person.connect_all(&clients, true).into_iter().filter_map(|it| it.session_folder);
    assert_eq!((Vec::from_iter(told), person.agreed_folders()), (folders.to_vec(), vec![]));
    person.connect_all(&clients, false);
    assert_eq!(person.agreed_folders(), folders);
    assert_eq!(fs::metadata(person.consent_record()).unwrap().permissions().mode() & 0o777, 0o600);

    person.disconnect(&["claude"]);
    assert_eq!(person.agreed_folders(), folders[1..]);
}

#[test]
fn a_client_that_was_connected_without_consent_is_a_change_to_ask_about() {
    let person = Person::new();
    person.connect_all(&["claude", "vscode"], false);
    fs::remove_file(person.consent_record()).unwrap();
    assert_eq!(awaiting_consent(&person.machine), ids(&["claude"]));
    assert!(person.state("claude").awaits_consent && !person.state("vscode").awaits_consent);

    let plan = person.connect_all(&["claude"], true).remove(0);
    assert_eq!((plan.outcome, plan.files.len()), (WouldChange, 0));
    assert_eq!(person.connect("claude").outcome, Changed);
    assert!(awaiting_consent(&person.machine).is_empty() && !person.state("claude").awaits_consent);
}

#[test]
fn neither_a_broken_file_nor_a_removed_client_leaves_consent_behind() {
    let person = Person::new();
    person.connect_all(&["codex", "gemini"], false);
    person.write(GEMINI, "{ baton");
    fs::remove_dir_all(person.path(".codex")).unwrap();

    person.disconnect(&[]);
    assert_eq!(person.connect("gemini").outcome, Failed);
    assert!(person.agreed_folders().is_empty());
}

#[test]
fn installed_folders_need_no_consent() {
    let person = Person::new();
    person.write(".codex/sessions/rollout.jsonl", "");
    let codex = (ClientId::new("codex"), person.path(".codex/sessions"));
    assert_eq!(installed_session_folders(&person.machine), [codex]);
}
