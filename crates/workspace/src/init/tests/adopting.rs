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
    let plan = adopt::plan(folder.root(), &values(), &after_days(0));
    assert_eq!(contents(folder.root()), before);
    assert_eq!(plan.kept, ["USER.md"]);
    assert_eq!(only(&plan.warnings[..1], "quarantined").file, "notes/planted.md");
    only(&plan.warnings[1..], "USER_NAME was not used");

    folder.put("PLAN.md", "Written since the plan was made");
    assert!(!adopt::apply(folder.root(), &plan).unwrap().contains(&"PLAN.md".into()));
    let after = contents(folder.root());
    assert!(before.iter().all(|(path, bytes)| after[path] == *bytes));
    assert!(folder.text("AGENTS.md").contains("Use tabs."));
    assert!(folder.text("MEMORY.md").contains("3 cm high"));
    assert!(folder.text("TODO.md").ends_with("- [x] Order paper\n- [ ] Print the tables\n"));
    assert_ready(&folder.check());
    assert!(adopt::plan(folder.root(), &values(), &after_days(0)).create.is_empty());
}

#[test]
fn unfilled_placeholders_and_unknown_names_are_listed() {
    let folder = Folder::with(&[]);
    let mut values = values();
    values.remove("PURPOSE");
    values.insert("PORPOISE".into(), "x".into());
    let plan = adopt::plan(folder.root(), &values, &after_days(0));
    assert_eq!(plan.unfilled, ["PURPOSE"]);
    only(&plan.warnings, "PORPOISE");
    assert!(plan.checklist.iter().any(|step| step.contains("BOOTSTRAP.md")));

    adopt::apply(folder.root(), &plan).unwrap();
    let report = folder.check();
    let warning = only(&report.warnings, "PURPOSE");
    assert!(warning.file == "SOUL.md" && warning.fix.contains("BOOTSTRAP.md"));
    folder.remove("BOOTSTRAP.md");
    assert!(!only(&folder.check().warnings, "PURPOSE").fix.contains("BOOTSTRAP.md"));
}

fn adopt_with(folder: &Folder, values: &BTreeMap<String, String>) -> adopt::Plan {
    let plan = adopt::plan(folder.root(), values, &after_days(0));
    adopt::apply(folder.root(), &plan).unwrap();
    plan
}

#[test]
fn a_second_adoption_fills_what_is_left_and_names_a_value_that_it_cannot_use() {
    let folder = Folder::with(&[]);
    adopt_with(&folder, &[("AGENT_NAME".into(), "Lark".into())].into());
    assert!(adopt_with(&folder, &BTreeMap::new()).unfilled.contains(&"PURPOSE".into()));

    let mut values = values();
    values.remove("TIMESTAMP");
    let plan = adopt_with(&folder, &values);
    only(&plan.warnings, "AGENT_NAME was not used");
    assert!(plan.unfilled.is_empty() && folder.text("IDENTITY.md").contains("Lark"));
    assert_ready(&folder.check());
}

#[test]
fn what_was_taken_in_is_loaded_once_until_the_original_changes() {
    let folder = Folder::with(&[("CLAUDE.md", "Use tabs.\r\n"), ("TASKS.md", "- Oil the gauge\n")]);
    adopt_with(&folder, &values());
    let times =
        |words| folder.check().loaded.iter().filter(|file| file.text.contains(words)).count();
    assert_eq!((times("Use tabs."), times("Oil the gauge")), (1, 1));
    folder.put("CLAUDE.md", "Use tabs.\nWrap at 80.\n");
    assert_eq!(times("Wrap at 80."), 1);
}
