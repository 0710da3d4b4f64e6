//! An approval is valid in only one folder, however the client reports a command's working directory.

use super::*;

const CLEAN: &str = "rm -rf *";

/// A project in which `rm -rf` is blocked, with its `build` and `src` folders.
fn guarded() -> [Folder; 3] {
    let repo = project();
    repo.baton("constraint add --pattern").arg("rm -rf").ok();
    [repo.folder("build"), repo.folder("src"), repo]
}

/// Requests an approval and grants it. Returns the text that the person was shown.
fn approve(agent: &Mcp, repo: &Folder, fields: Value) -> String {
    let request = json!({ "action_summary": "Clean", "payload": { "command": CLEAN } });
    let request = agent.call("approval_request", request.with(fields));
    let shown = repo.baton("review show").arg(request.text("review_id")).ok();
    repo.baton("review resolve --approve").arg(request.text("review_id")).ok();
    shown
}

#[test]
fn a_request_without_a_folder_is_for_where_its_agent_started() {
    let [build, src, repo] = guarded();
    for client in clients() {
        let shown = approve(&build.agent(client), &repo, json!({}));
        assert!(chat(&src, client).denies(CLEAN) && chat(&repo, client).denies(CLEAN), "{client}");
        assert!(!chat(&build, client).denies(CLEAN), "{client}");
        assert_has!(shown, &format!("Folder: {}", build.path.display()));
    }
}

#[test]
fn a_shell_tools_own_folder_counts() {
    let [build, _, repo] = guarded();
    for (client, tool, field, request) in [
        ("opencode", "bash", "workdir", json!({ "payload": { "command": CLEAN, "cwd": "build" } })),
        ("gemini", "run_shell_command", "dir_path", json!({ "working_directory": "./build/" })),
        ("cursor", "Shell", "working_directory", json!({ "working_directory": build.path })),
        (
            "codex",
            "exec_command",
            "workdir",
            json!({ "payload": {}, "tool_name": "shell", "tool_parameters": { "command": CLEAN, "workdir": "build" } }),
        ),
    ] {
        approve(&repo.agent(client), &repo, request);
        let chat = chat(&repo, client);
        let denies = |input: Value| {
            chat.denial(chat.tool(tool, input.with(json!({ "command": CLEAN })))).is_some()
        };
        assert!(denies(json!({})) && denies(json!({ field: "src" })), "{client}");
        assert!(denies(json!({ "directory": "build", field: "src" })), "{client}");
        assert!(
            denies(json!({ field: "build/../src" })) && !denies(json!({ field: "build" })),
            "{client}"
        );
    }
}

#[test]
fn a_cd_starts_from_the_approved_folder() {
    let [_, src, repo] = guarded();
    let command = "cd build && rm -rf *";
    approve(&repo.agent("claude"), &repo, json!({ "payload": { "command": command } }));
    let in_src = chat(&src, "claude");
    let reason = in_src.denial(in_src.shell(command)).unwrap();
    assert_has!(reason, &format!("`working_directory` {:?}", src.path));
    assert!(chat(&repo, "claude").denies("cd src && rm -rf *"));
    assert!(!chat(&repo, "claude").denies(command));
}

#[test]
fn neither_a_link_nor_an_earlier_check_moves_an_approval() {
    let [build, src, repo] = guarded();
    let (agent, link) =
        (repo.agent("claude"), Folder { path: repo.path.join("out"), ..repo.clone() });
    std::os::unix::fs::symlink(&build.path, &link.path).unwrap();
    approve(&agent, &repo, json!({ "working_directory": "out" }));
    std::fs::remove_file(&link.path).unwrap();
    std::os::unix::fs::symlink(&src.path, &link.path).unwrap();
    assert!(chat(&link, "claude").denies(CLEAN));

    let check = json!({ "tool_name": "Bash", "tool_parameters": { "command": CLEAN }, "working_directory": "build" });
    assert_eq!(agent.call("check_constraints", check)["verdict"], "pass");
    assert!(chat(&src, "claude").denies(CLEAN) && !chat(&build, "claude").denies(CLEAN));
}
