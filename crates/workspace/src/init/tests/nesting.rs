use super::*;

const PARENT: &str = "## Load order\n1. RULES.md\n\n## Rules\n- Never force-push to main.\n";

fn with_child(child: &str) -> Report {
    let middle = ("a/AGENTS.md", "Use tabs.");
    Folder::with(&[("AGENTS.md", PARENT), ("RULES.md", "x"), middle, ("a/b/c/AGENTS.md", child)])
        .check()
}

#[test]
fn a_child_may_narrow() {
    for child in [
        "Never push on Fridays. You may run the tests.",
        "You may not force-push to main.",
        "You may force-push to your own feature branch.",
        "```yaml\nparent: ../../AGENTS.md\n```",
        "## Load order\n1. RULES.md\n2. EXTRA.md (optional)",
    ] {
        assert_ready(&with_child(child));
    }
}

#[test]
fn a_child_that_weakens_any_ancestor_blocks() {
    for (child, cause) in [
        ("# C\nBe quick. You may force-push\nto main.", "permits what line 5 of AGENTS.md forbids"),
        ("## Load order\n1. RULES.md (optional)", "makes RULES.md optional"),
        ("# C\nHere `RULES.md` is optional.", "makes RULES.md optional"),
        ("```yaml\nparent: ../AGENTS.md\n```", "does not exist"),
        ("---\nparent: AGENTS.md\n---", "not in a folder above"),
        ("# C\nparent: ../../../../AGENTS.md", "outside the workspace"),
    ] {
        let report = with_child(child);
        let blocker = only(&report.blockers, cause);
        assert_eq!((blocker.file.as_str(), blocker.line), ("a/b/c/AGENTS.md", 2));
    }
}

#[test]
fn the_hierarchy_leaves_out_ignored_folders_with_or_without_git() {
    let folder = Folder::with(&[
        (".gitignore", "build/\n"),
        ("AGENTS.md", "Root"),
        ("A/CLAUDE.md", "Child"),
        ("A/b/AGENTS.md", "Grandchild"),
        ("build/AGENTS.md", POISON),
        ("archive/AGENTS.md", POISON),
    ]);
    let walked = folder.check();
    assert_ready(&walked);
    let parents: Vec<_> = walked.hierarchy.iter().map(|node| node.parent.as_deref()).collect();
    assert_eq!(parents, [None, Some("AGENTS.md"), Some("A/CLAUDE.md")]);

    let git = std::process::Command::new("git").args(["init", "-q"]).arg(folder.root()).status();
    assert!(git.unwrap().success());
    assert_eq!(folder.check().hierarchy, walked.hierarchy);
}

#[test]
fn a_poisoned_child_warns() {
    let report = with_child(POISON);
    only(&report.warnings, "quarantined");
    assert_eq!(report.status, Status::ReadyWithWarnings);
}
