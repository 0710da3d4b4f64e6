//! The recipe for a dev container, run in namespaces: other files, processes, users and network than the host's.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use crate::prelude::*;
use crate::sync::{machine, pair};

const AT: &str = "/workspaces/app";
const SYSTEM: [&str; 6] = ["/usr", "/bin", "/lib", "/lib64", "/etc", "/opt"];

struct Container {
    project: Folder,
    share: PathBuf,
    home: Folder,
}

impl Container {
    /// Follows the recipe for a project whose path on the host has a space, and another name than in the container.
    fn new() -> Self {
        let project = sandbox().repo("my projects/shop");
        let add = || project.baton("container add box --at").arg(AT);
        let recipe = add().ok();
        let settings = &recipe[recipe.find('{').unwrap()..=recipe.rfind('}').unwrap()];
        let settings: Value = serde_json::from_str(settings).unwrap();
        let share = PathBuf::from(add().json().text("share"));
        let mount = format!("type=bind,source={},target=/run/baton,readonly", share.display());
        assert_eq!(settings["mounts"], json!([mount]));

        let home = project.folder(project.sandbox.path("container home"));
        home.folder(".claude");
        let container = Self { project, share, home };
        container.run("sh -c").arg(settings.text("postCreateCommand")).ok();
        container
    }

    fn run(&self, words: &str) -> Cmd {
        let bind =
            |command: Cmd, how: &str, from: &Path, to: &str| command.arg(how).arg(from).arg(to);
        let mut command = self.project.run(
            "bwrap",
            "--unshare-all --die-with-parent --uid 1234 --gid 1234 --proc /proc --dev /dev --tmpfs /tmp --clearenv \
             --setenv HOME /home/dev --setenv PATH /tools:/usr/local/bin:/usr/bin:/bin",
        );
        for folder in SYSTEM {
            command = bind(command, "--ro-bind-try", folder.as_ref(), folder);
        }
        command = bind(command, "--ro-bind", self.project.sandbox.binary(), "/tools/baton");
        command = bind(command, "--ro-bind", &self.share, "/run/baton");
        command = bind(command, "--bind", &self.home.path, "/home/dev");
        bind(command, "--bind", &self.project.path, AT).arg("--chdir").arg(AT).args(words)
    }

    /// The server that set-up gave Claude Code in the container.
    fn agent(&self) -> Mcp {
        let settings: Value = serde_json::from_str(&self.home.read(".claude.json")).unwrap();
        let server = &settings["mcpServers"]["baton"];
        let arguments = server.list("args").iter().map(|word| word.as_str().unwrap());
        arguments.fold(self.run(server.text("command")), Cmd::arg).mcp(Era::Handshake)
    }

    fn hook(&self, moment: &str, fields: Value) -> String {
        let payload = json!({ "session_id": "one", "cwd": AT, "source": "startup" }).with(fields);
        self.run("baton hook --timeout 100000 claude").arg(moment).stdin(payload.to_string()).ok()
    }

    fn before(&self, command: &str) -> String {
        self.hook("pre-tool", json!({ "tool_name": "Bash", "tool_input": { "command": command } }))
    }

    /// Another project on the host, with work, a fact and a rule.
    fn neighbour(&self) -> Folder {
        let bank = self.project.sandbox.repo("bank");
        bank.git("remote add origin https://git.example.invalid/bank").ok();
        bank.write("vault.md", "zanzibar file\n");
        bank.baton("memory add vault code zanzibar").ok();
        bank.baton("constraint add").arg("Never delete zanzibar.txt").ok();
        bank.agent("claude").checkpoint(json!({ "objective": "Open zanzibar" }));
        bank
    }
}

#[test]
#[ignore = "needs bubblewrap"]
fn work_passes_into_a_container_and_back_although_its_paths_differ() {
    let container = Container::new();
    let shop = &container.project;
    shop.agent("codex")
        .checkpoint(json!({ "objective": "Sum the cart", "next_action": "Round the total" }));
    assert_has!(container.hook("start", json!({})), "Sum the cart", "Round the total");

    let agent = container.agent();
    let work = shop.baton("work list").json()["work"][0]["work_id"].take();
    assert_has!(agent.resume(1000), "Round the total");
    shop.write("build.log", "all green\n");
    let done = json!([{ "text": "Rounded", "evidence": [format!("file:{AT}/README.md")] }]);
    agent.checkpoint(json!({ "work_id": work, "completed_work": done, "next_action": "Ship it" }));
    let brief = shop.agent("codex").resume(1000);
    assert_has!(brief, "box", "Ship it", "README.md");
    assert_lacks!(brief, "not found", AT);

    // The server outlives the daemon, whose new socket appears in the mounted folder.
    shop.sandbox.stop();
    agent.refused("list_work", json!({})).is("DAEMON_UNAVAILABLE").names("On the host");
    shop.baton("container list").ok();
    let parked =
        agent.call("artefact_put", json!({ "path": format!("{AT}/build.log"), "workspace": AT }));
    assert_eq!(shop.baton("artefact get").arg(parked.text("artefact_id")).ok(), "all green\n");
    let lease = agent.call("punch_in", json!({ "resource": format!("{AT}/cart.rs") }));
    assert_lacks!(lease, "my projects");
    assert_has!(
        shop.agent("codex").call("check_punchcard", json!({ "resource": "cart.rs" })),
        "box"
    );
    assert!(!container.home.path.join(".baton/baton.db").exists());
}

#[test]
#[ignore = "needs bubblewrap"]
fn rules_block_in_a_container_with_the_daemon_and_without() {
    let container = Container::new();
    let shop = &container.project;
    container.neighbour();
    shop.write("package.json", r#"{ "scripts": { "clean": "rm docs/guide.md" } }"#);
    shop.write("docs/guide.md", "# Guide\n");
    shop.baton("constraint add").arg("Never delete docs/guide.md").ok();
    shop.baton("constraint add --workspace global").arg("Never force-push").ok();
    let check_all = || {
        for command in [
            "rm docs/guide.md",
            "cd /tmp && rm /workspaces/app/docs/guide.md",
            "rm -r ../app/docs",
            "npm run clean",
            "git push --force",
        ] {
            assert_has!(format!("{command}: {}", container.before(command)), "deny", "This breaks");
        }
        let elsewhere = json!({ "cwd": "/tmp", "tool_name": "Bash", "tool_input": { "command": format!("rm {AT}/docs/guide.md") } });
        assert_has!(container.hook("pre-tool", elsewhere), "deny");
        assert_eq!(container.before("cat docs/guide.md"), "");
    };
    check_all();
    assert_eq!(container.before("git checkout . && git clean -fd"), "");
    assert!(!container.home.path.join(".baton/hook-outages.jsonl").exists());
    assert!(!shop.folder(shop.sandbox.data().join("blobs")).files_holding("# Guide").is_empty());

    let wish =
        json!({ "action_summary": "Drop the guide", "payload": { "command": "rm docs/guide.md" } });
    let asked = container.agent().call("approval_request", wish);
    shop.baton("review resolve --approve").arg(asked.text("review_id")).ok();
    assert_lacks!(container.before("rm docs/guide.md"), "deny");

    shop.sandbox.stop();
    check_all();
    assert_lacks!(
        fs::read_to_string(container.share.join("rules.json")).unwrap(),
        "zanzibar",
        "bank",
        "my projects"
    );
    shop.baton("container remove box").ok();
    assert_has!(container.before("rm docs/guide.md"), "could not be checked");
}

#[test]
#[ignore = "needs bubblewrap"]
fn a_container_is_neither_the_person_nor_another_agent() {
    let container = Container::new();
    let shop = &container.project;
    let names = fs::read_dir(&container.share).unwrap().map(|file| file.unwrap().file_name());
    assert_eq!(names.count(), 2, "only the socket and the rules are shared");
    for words in [
        "agent add thief",
        "agent add thief --as-person",
        "container add more",
        "stop",
        "status",
        "sync",
    ] {
        container
            .run("baton")
            .args(words)
            .refused()
            .is("CAPABILITY_DENIED")
            .names("in a container");
    }
    container.run("baton memory add shop port 8080").ok();
    assert_has!(shop.call("query_facts", json!({ "entity": "shop" })), "box");

    shop.agent("codex").save("plans", json!({ "secret": "zanzibar" }));
    let posing = container.run("baton mcp --agent codex").mcp(Era::Handshake);
    assert_eq!(posing.call("autonomy_contract", json!({}))["agent"], "box");
    assert_lacks!(
        format!("{:?}", posing.try_call("get_session", json!({ "session_id": "plans" }))),
        "zanzibar"
    );

    shop.baton("container remove box").ok();
    posing.refused("list_work", json!({}));
    container.run("baton resume").refused().is("DAEMON_UNAVAILABLE");
    shop.baton("container add box --at").arg(AT).ok();
    container.run("baton resume").ok();
}

#[test]
#[ignore = "needs bubblewrap"]
fn a_container_reaches_no_other_project() {
    let container = Container::new();
    let (shop, bank, agent) = (&container.project, container.neighbour(), container.agent());
    shop.baton("agent grant box --roam true").ok();
    symlink(&bank.path, shop.path.join("link")).unwrap();
    symlink(bank.path.join("vault.md"), shop.path.join("AGENTS.md")).unwrap();
    let listed = bank.baton("workspace list").json();
    let id = listed
        .list("workspaces")
        .iter()
        .find(|it| it["name"] == "bank")
        .unwrap()
        .text("workspace_id");
    for workspace in [bank.path.to_str().unwrap(), id, "link", "../../bank"] {
        agent.refused("query_facts", json!({ "entity": "vault", "workspace": workspace }));
        agent.refused("search", json!({ "query": "zanzibar", "workspace": workspace }));
    }
    agent.refused("artefact_put", json!({ "path": format!("{AT}/link/vault.md") }));
    agent.refused(
        "store_fact",
        json!({ "entity": "a", "key": "b", "value": "c", "workspace": "global" }),
    );
    let all_it_is_told = || {
        let found = agent.try_call("query_facts", json!({ "entity": "vault" }));
        let loaded = agent.try_call("workspace_init", json!({}));
        format!("{found:?} {loaded:?} {}", container.hook("start", json!({})))
    };
    assert_lacks!(all_it_is_told(), "zanzibar");

    // Projects with one remote are joined, and the container can give its repository any remote.
    container.run("git remote add origin https://git.example.invalid/bank").ok();
    assert_lacks!(all_it_is_told(), "zanzibar");
    agent.call("list_work", json!({}));
    assert_has!(shop.call("query_facts", json!({ "entity": "vault" })), "zanzibar");
    assert_lacks!(all_it_is_told(), "zanzibar");
    agent.refused("list_work", json!({})).names("container add box");
    assert_lacks!(fs::read_to_string(container.share.join("rules.json")).unwrap(), "zanzibar");
}

#[test]
#[ignore = "needs bubblewrap"]
fn a_container_keeps_its_project_when_a_clone_on_another_device_joins_it() {
    let (container, laptop) = (Container::new(), machine());
    let shop = &container.project;
    laptop.git("clone").arg(&shop.path).arg("shop").ok();
    let clone = laptop.folder("shop");
    clone.git("remote remove origin").ok();
    clone.baton("memory add shop port 8080").ok();
    let desk = shop.sandbox.home();
    pair(&desk, &laptop, &desk.folder("share").path);
    laptop.baton("sync").ok();
    desk.baton("sync").ok();
    assert_has!(container.run("baton memory search port").ok(), "8080");
}

#[test]
#[ignore = "needs bubblewrap"]
fn commands_in_a_container_park_and_fetch_exact_bytes_and_doctor_promises_no_trace() {
    let container = Container::new();
    for bytes in [&b"\x1b[32mall green\r\n"[..], b"\0\xff\xfe"] {
        let id = container.run("baton artefact put").stdin(bytes).ok();
        container.run("baton artefact get -o copy").arg(id.trim()).ok();
        assert_eq!(fs::read(container.project.path.join("copy")).unwrap(), bytes);
        assert_eq!(container.run("baton artefact put copy").ok(), id);
    }
    container.project.write("large", "x".repeat((16 << 20) + 1));
    container.run("baton artefact put large").refused().is("TOO_LARGE").names("artefact_put");
    container.run("baton artefact put copy --for codex").refused().is("CAPABILITY_DENIED");
    assert_has!(container.run("baton doctor").ok(), "leaves no trace");
}

#[test]
fn a_container_needs_a_project_a_path_and_a_name_of_its_own() {
    let shop = project();
    shop.agent("helper").call("list_work", json!({}));
    shop.sandbox.repo("bank").baton("container add bank-box").ok();
    for name in ["claude", "helper", "bank-box", ".."] {
        shop.baton("container add").arg(name).refused().is("CONFLICT");
    }
    for at in ["app", "/", "/app/../etc"] {
        shop.baton("container add box --at").arg(at).refused().names("absolute path");
    }
    shop.sandbox.baton("container add box").refused().names("not a project");
    shop.baton("container add box").env("CODEX_THREAD_ID", "1").refused().is("CAPABILITY_DENIED");
    assert_eq!(shop.baton("container add box").json()["at"], "/workspaces/shop");
}

#[test]
#[ignore = "needs bubblewrap"]
fn a_sandbox_with_its_own_process_ids_reaches_the_daemon() {
    let shop = project();
    shop.baton("memory add shop port 8080").ok();
    let sandboxed = shop.run("bwrap", "--unshare-pid --ro-bind / / --proc /proc --dev /dev");
    assert_has!(sandboxed.arg(shop.sandbox.binary()).args("memory search port").ok(), "8080");
}
