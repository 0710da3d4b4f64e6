//! `baton import` of what other tools wrote.

use crate::prelude::*;

#[test]
fn notes_are_reported_and_then_found_by_an_agent_of_that_project() {
    let shop = project();
    shop.write("../notes.md", "# Till\n\n- Receipts print on port 9100\n\n<!-- later -->\n");
    let rehearsed = shop.baton("import ../notes.md --dry-run").ok();
    assert_has!(rehearsed, "Found 1 fact (markdown)", "Would add 1 fact to", "notes.md, line 5");
    assert_eq!(shop.baton("import ../notes.md").ok(), rehearsed.replace("Would add", "Added"));
    assert_has!(shop.baton("import ../notes.md").ok(), "Added 0 facts", "1 imported before");

    let ask = |at: &Folder| at.agent("claude").call("query_facts", json!({ "query": "receipts" }));
    assert_eq!(ask(&shop)["rows"][0]["source_receipt"], "markdown: notes.md, line 3");
    assert_eq!(ask(&shop.sandbox.repo("other"))["rows"], json!([]));
    shop.baton("import").arg(shop.sandbox.data().join("baton.db")).refused().names("data folder");
}

#[test]
fn an_erased_note_is_not_imported_again() {
    let shop = project();
    shop.write("../notes.md", "# Till\n\n- The safe opens with 4711\n- Receipts print\n");
    shop.baton("import ../notes.md").ok();
    let found = shop.call("query_facts", json!({ "query": "safe opens" }));
    shop.baton("erase --yes").arg(found["rows"][0].text("fact_id")).ok();
    shop.baton("rebuild").ok();
    assert_eq!(shop.baton("import ../notes.md").json()["added"], 0);
    shop.write("../notes.md", "# Office\n\nThe safe opens\nwith 4711\n");
    assert_eq!(shop.baton("import ../notes.md").json()["added"], 0);
    assert_eq!(shop.call("query_facts", json!({})).column("rows", "value"), ["Receipts print"]);
}

#[test]
fn loose_front_matter_is_read_as_it_was_meant() {
    let shop = project();
    let fields = "name: Deploy: staging first\ndescription: See #12: why\nglobs: *.ts";
    shop.write("../rule.mdc", format!("---\n{fields}\n---\nWait for the smoke test\n"));
    shop.baton("import ../rule.mdc").ok();
    let found = shop.call("query_facts", json!({}));
    assert_eq!(found.column("rows", "value"), ["Wait for the smoke test", "See #12: why"]);
    assert_eq!(found.column("rows", "entity"), ["Deploy: staging first"; 2]);
}

#[test]
fn other_agents_rules_files_are_notes() {
    let shop = project();
    let names =
        [".cursorrules", ".WindsurfRules", ".clinerules/a.txt", ".roorules-code", ".goosehints"];
    for name in names.iter().chain(&[".env", ".cursorrules.swp"]) {
        shop.write(&format!("../old/{name}"), format!("- A rule from {name}\n"));
    }
    assert_eq!(shop.baton("import ../old/.cursorrules").json()["added"], 1);
    assert_eq!(shop.baton("import ../old").json()["added"], names.len() - 1);
}
