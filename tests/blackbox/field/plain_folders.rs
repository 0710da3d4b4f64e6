//! Projects without git, renamed and copied.

use std::fs;

use super::*;

const RULES: &str = "# Essay\n\nWrite in the first person.\n";

fn begin_essay(home: &Folder, path: &str) -> Folder {
    let essay = home.folder(path);
    essay.write("AGENTS.md", RULES);
    essay.agent("claude").checkpoint(json!({ "objective": "Finish the essay" }));
    essay.baton("constraint add").arg("Never edit sources.txt").ok();
    essay
}

fn brief(folder: &Folder) -> String {
    folder.agent("codex").resume(1000)
}

fn doctor(folder: &Folder) -> String {
    String::from_utf8_lossy(&folder.baton("doctor").output().stdout).into_owned()
}

#[track_caller]
fn assert_is_essay(folder: &Folder) {
    assert_has!(brief(folder), "Finish the essay");
    assert_has!(folder.baton("constraint list").ok(), "sources.txt");
    assert_lacks!(brief(folder) + &doctor(folder), "workspace link");
}

/// Runs the `baton workspace link` command that `text` gives.
fn link_as_told(folder: &Folder, text: &str) -> String {
    let command = text.split('`').find_map(|part| part.strip_prefix("baton workspace link "));
    let id = command.unwrap_or_else(|| panic!("no command in {text}"));
    folder.baton("workspace link").arg(id).ok();
    id.to_owned()
}

#[test]
fn a_renamed_folder_keeps_its_work_and_a_new_folder_in_its_place_has_none() {
    let home = sandbox().home();
    let essay = begin_essay(&home, "papers/essay");
    let has_creation_times = essay.path.metadata().unwrap().created().is_ok();
    let rename =
        |from: &str, to: &str| fs::rename(home.path.join(from), home.path.join(to)).unwrap();

    rename("papers/essay", "papers/thesis");
    if !has_creation_times {
        // Such a disk cannot tell a renamed folder from a copy.
        return assert_has!(brief(&home.folder("papers/thesis")), "baton workspace link");
    }
    let successor = home.folder("papers/essay");
    assert_is_essay(&home.folder("papers/thesis/notes"));
    assert_is_essay(&home.folder("papers/thesis"));
    assert_has!(
        home.baton("workspace list").json()["workspaces"].to_string(),
        r#""name":"thesis""#
    );
    assert_lacks!(brief(&successor), "Finish the essay");

    rename("papers", "archive");
    assert_is_essay(&home.folder("archive/thesis"));
    rename("archive", "papers");
    assert_is_essay(&home.folder("papers/thesis"));

    rename("papers/thesis", "book");
    home.folder("book").git("init").ok();
    assert_is_essay(&home.folder("book"));
}

#[test]
fn a_copy_on_a_paired_laptop_is_told_how_to_join_its_project() {
    let [desk, laptop] = paired();
    begin_essay(&desk, "essay");
    desk.folder("poem").baton("resume").ok();
    exchange(&desk, &laptop);
    assert_eq!(brief(&laptop.folder("poem")), brief(&laptop.folder("other")));

    let by_name = laptop.folder("Essay");
    assert_has!(brief(&by_name), "Nothing to resume", "which has the same name");
    assert_has!(doctor(&by_name), "the same name as the project essay");
    link_as_told(&by_name, &brief(&by_name));
    assert_is_essay(&by_name);

    let by_files = laptop.folder("from the stick");
    by_files.write("AGENTS.md", format!("\u{feff}{}", RULES.replace('\n', "\r\n")));
    assert_has!(brief(&by_files), "the same instruction files");
    let id = link_as_told(&by_files, &doctor(&by_files));
    assert_is_essay(&by_files);
    by_files.baton("workspace link --undo").arg(id).ok();
    assert_lacks!(brief(&by_files) + &doctor(&by_files), "workspace link");
}

#[test]
fn a_copy_is_known_by_instruction_files_that_came_later_and_even_once_it_has_work() {
    let home = sandbox().home();
    let essay = begin_essay(&home, "essay");
    essay.write("CLAUDE.md", "Cite every claim.\n");
    brief(&essay);

    let copy = home.folder("copy");
    copy.write("AGENTS.md", RULES);
    copy.write("CLAUDE.md", "Cite every claim.\n");
    copy.agent("codex").checkpoint(json!({ "objective": "Add a figure" }));
    assert_has!(brief(&copy), "Add a figure", "baton workspace link ws_");

    let namesake = home.folder("school/essay");
    namesake.agent("codex").checkpoint(json!({ "objective": "Pick a topic" }));
    assert_lacks!(brief(&namesake), "workspace link");
}
