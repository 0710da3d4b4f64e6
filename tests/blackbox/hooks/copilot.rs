//! Copilot CLI's own tools, and the folder that it shares with VS Code.

use super::*;

fn ruled() -> Folder {
    let repo = project();
    for rule in ["Never delete README.md", "Never drop a table"] {
        repo.baton("constraint add").arg(rule).ok();
    }
    repo
}

/// Runs a hook from the settings of `configured` as Copilot CLI does, and returns what it prints.
fn run_by_copilot(repo: &Folder, configured: &str, moment: &str, fields: Value) -> String {
    let hook = repo.baton(&format!("hook {configured} {moment} --timeout 100000"));
    let payload = chat(repo, "copilot").payload(moment).with(fields);
    hook.env("COPILOT_PROJECT_DIR", &repo.path).stdin(payload.to_string()).ok()
}

#[test]
fn its_patches_are_checked_and_its_own_database_is_not() {
    let repo = ruled();
    let copilot = chat(&repo, "copilot");
    let patch =
        |change| json!(format!("*** Begin Patch\n*** {change} File: README.md\n*** End Patch\n"));
    assert!(copilot.denial(copilot.tool("Edit", patch("Delete"))).is_some());
    assert_eq!(copilot.tool("Edit", patch("Update")), Value::Null);

    let drop = json!({ "description": "Reset", "query": "DROP TABLE todos" });
    assert_eq!(copilot.tool("sql", drop.clone()), Value::Null);
    assert!(copilot.denial(copilot.tool("db-sql", drop)).is_some());
}

#[test]
fn vs_codes_hooks_serve_it_only_while_it_has_none_of_its_own() {
    let repo = ruled();
    repo.agent("claude").checkpoint(json!({ "objective": "Restyle the cart" }));
    repo.baton("setup vscode --yes").ok();
    let delete = chat(&repo, "copilot").shell_call("rm README.md");
    let denies =
        |configured| run_by_copilot(&repo, configured, "pre-tool", delete.clone()).contains("deny");

    let brief: Value =
        serde_json::from_str(&run_by_copilot(&repo, "vscode", "start", json!({}))).unwrap();
    assert_has!(brief.text("additionalContext"), "Restyle the cart");
    assert!(denies("vscode"));

    repo.baton("setup copilot --yes").ok();
    assert_eq!(["copilot", "vscode"].map(denies), [true, false]);
    assert!(chat(&repo, "vscode").denies("rm README.md"));
    assert_lacks!(repo.sandbox.home().read(".copilot/hooks/baton.json"), "hook copilot");

    repo.baton("setup copilot --undo --yes").ok();
    assert!(denies("vscode"));
}

#[test]
fn setting_up_vs_code_does_not_make_it_look_installed() {
    let repo = project();
    repo.baton("setup vscode --yes").ok();
    let plan = || repo.baton("setup --dry-run").env("PATH", "").ok();
    assert_lacks!(plan(), "Copilot CLI");
    repo.sandbox.home().write(".copilot/config.json", "{}");
    assert_has!(plan(), "Copilot CLI");
}
