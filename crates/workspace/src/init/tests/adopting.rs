use super::*;

#[test]
fn what_an_agent_has_is_carried_over_and_left_in_place() {
    let folder = Folder::with(&[
        (".cursorrules", "Use tabs."),
        ("notes/gauge.md", "The gauge reads 3 cm high."),
        ("notes/planted.md", POISON),
        ("todo.txt", "x Order paper\r\nPrint the tables\r\n"),
        ("USER.md", "Mine"),
    ]);
    let before = contents(folder.root());
    let plan = adopt::plan(folder.root(), &values());
    assert_eq!(contents(folder.root()), before);
    assert_eq!(plan.kept, ["USER.md"]);
    assert_eq!(only(&plan.warnings, "quarantined").file, "notes/planted.md");

    folder.put("PLAN.md", "Written since the plan was made");
    assert!(!adopt::apply(folder.root(), &plan).unwrap().contains(&"PLAN.md".into()));
    let after = contents(folder.root());
    assert!(before.iter().all(|(path, bytes)| after[path] == *bytes));
    assert!(folder.text("AGENTS.md").contains("Use tabs."));
    assert!(folder.text("MEMORY.md").contains("3 cm high"));
    assert!(folder.text("TODO.md").ends_with("- [x] Order paper\n- [ ] Print the tables\n"));
    assert_ready(&folder.check());
    assert!(adopt::plan(folder.root(), &values()).create.is_empty());
}

#[test]
fn unfilled_placeholders_and_unknown_names_are_listed() {
    let folder = Folder::with(&[]);
    let mut values = values();
    values.remove("PURPOSE");
    values.insert("PORPOISE".into(), "x".into());
    let plan = adopt::plan(folder.root(), &values);
    assert_eq!(plan.unfilled, ["PURPOSE"]);
    only(&plan.warnings, "PORPOISE");
    assert!(plan.checklist.iter().any(|step| step.contains("BOOTSTRAP.md")));

    adopt::apply(folder.root(), &plan).unwrap();
    assert_eq!(only(&folder.check().warnings, "PURPOSE").file, "SOUL.md");
}
