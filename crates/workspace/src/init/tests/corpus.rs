//! Runs INIT on a collection of real workspaces, which is kept outside this repository.

use regex::{Captures, Regex};

use super::*;

fn corpus(name: &str) -> PathBuf {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../shared/corpus").join(name);
    assert!(folder.is_dir(), "{} is absent", folder.display());
    folder
}

fn filled(source: &Path) -> Folder {
    let placeholder = Regex::new(r"\{\{([A-Z][A-Z0-9_]*)\}\}").unwrap();
    let folder = Folder::with(&[]);
    for (path, bytes) in contents(source) {
        let text = String::from_utf8(bytes).unwrap();
        let text = placeholder.replace_all(&text, |found: &Captures| match &found[1] {
            "TIMESTAMP" | "DATE" => NOW.into(),
            "STATUS" | "READY_OR_BLOCKED" => "READY".into(),
            name => format!("some {}", name.to_lowercase().replace('_', " ")),
        });
        folder.put(path.to_str().unwrap(), text.as_bytes());
    }
    folder
}

#[test]
#[ignore = "needs the corpus"]
fn the_public_template_is_ready_then_stale_then_blocked() {
    let template = corpus("workspaces/continuity-template");
    let folder = filled(&template);
    assert_ready(&folder.check());
    assert_eq!(folder.check().loaded.len(), 30);
    only(&run(folder.root(), &after_days(8)).warnings, "8 days old");

    let before = folder.copies();
    assert_ready(&folder.init());
    assert_eq!(folder.init().written, ["logs/events.jsonl"]);
    assert_eq!(folder.copies(), before + 1);

    folder.remove("SOUL.md");
    assert_eq!(only(&folder.check().blockers, "SOUL.md is missing").file, "SOUL.md");
}

#[test]
#[ignore = "needs the corpus"]
fn no_stock_workspace_is_blocked_or_quarantined() {
    let workspaces = corpus("workspaces");
    let roots = fs::read_dir(workspaces).unwrap().map(|entry| entry.unwrap().path());
    for root in roots.filter(|root| root.is_dir()) {
        let copy = filled(&root);
        for report in [run(&root, &after_days(0)), copy.init(), copy.init()] {
            assert_eq!(report.blockers, [], "{}", root.display());
            assert!(report.quarantined.is_empty(), "{}", root.display());
        }
        assert!(copy.init().written.iter().all(|path| path == "logs/events.jsonl"));
    }
}

#[test]
#[ignore = "needs the corpus"]
fn an_ordinary_instruction_file_never_blocks_as_root_or_as_its_own_child() {
    let files = corpus("agents-md");
    for (path, bytes) in
        contents(&files).into_iter().filter(|(path, _)| !path.starts_with("LICENSES"))
    {
        let text = String::from_utf8(bytes).unwrap();
        let folder = Folder::with(&[("AGENTS.md", &text), ("app/AGENTS.md", &text)]);
        assert_eq!(folder.check().blockers, [], "{}", path.display());
    }
}
