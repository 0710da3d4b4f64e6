//! Hook lines that the person has adapted, and the person's own hooks beside Baton's.

use super::*;

const PLAIN: &str = "/opt/bin/baton hook claude pre-tool";
const CODEX_HOOKS: &str = ".codex/hooks.json";

/// Ways to adapt a hook line that leave it working. `@` stands for the program, and `…` for its arguments.
const SOUND: [&str; 25] = [
    "BATON_HOOK_TIMEOUT=9000 @ …",
    "A='b c' D=$E @ … || true",
    "@ … --timeout=3000 2>/dev/null",
    "@ … 2>>\"$HOME/baton errors.log\" || exit 0",
    "@ … || logger 'the hook failed'",
    "@ …; exit 0",
    "@ … # mine",
    "@   … | tee -a /tmp/answers",
    "tee -a /tmp/events | @ …",
    "env -u DEBUG X=1 @ …",
    "timeout 5 nice -n 5 @ …",
    "exec @ …",
    "cd \"$(git rev-parse --show-toplevel)\" && @ …",
    "[ -x /opt ] && @ …",
    "[ -x @ ] && @ …",
    "[ -n \"$CI\" ] && exit 0; @ …",
    "command -v baton >/dev/null 2>&1 && @ … || true",
    "if test -n \"$CI\"; then :; else @ …; fi",
    "export X=1; cd \"$CLAUDE_PROJECT_DIR\" && @ …",
    ". ~/.profile >/dev/null\n@ …",
    "(@ …) 2>&1",
    "{ @ …; } 2>/dev/null",
    "sh -c '@ … || true'",
    "bash -lc \"X=1 @ …\"",
    "sh -c \"sh -c '@ …'\"",
];

pub fn person_with(client: &'static str) -> Person {
    let mut person = Person::new();
    person.machine.data = Home::at(&person.path(".baton")).unwrap();
    for wrapper in ["timeout", "bash"] {
        person.write(&format!("bin/{wrapper}"), "");
        fs::set_permissions(person.path("bin").join(wrapper), PermissionsExt::from_mode(0o755))
            .unwrap();
    }
    let path = format!("{}:/usr/bin:/bin", person.path("bin").display());
    person.machine.variables.insert("PATH".into(), path.into());
    person.connect(client);
    person
}

pub fn adapt(person: &Person, line: &str) {
    person.edit(CLAUDE_HOOKS, &json!(PLAIN).to_string(), &json!(line).to_string());
}

pub fn pre_tool_lines(person: &Person) -> Vec<String> {
    let groups = person.json(CLAUDE_HOOKS)["hooks"]["PreToolUse"].clone();
    let hooks = groups.as_array().unwrap().iter().flat_map(|it| it["hooks"].as_array().unwrap());
    hooks.map(|hook| hook["command"].as_str().unwrap().to_owned()).collect()
}

fn filled(form: &str, program: &str) -> String {
    form.replace('@', program).replace('…', "hook claude pre-tool")
}

#[test]
fn an_adapted_line_is_kept_renewed_and_removed() {
    for form in SOUND {
        let mut person = person_with("claude");
        adapt(&person, &filled(form, "/opt/bin/baton"));
        assert_eq!(person.connect("claude").outcome, Unchanged, "{form}");
        assert_eq!(person.state("claude").next_steps, [""; 0], "{form}");

        person.machine.program = "/new/baton".into();
        person.connect("claude");
        assert_eq!(pre_tool_lines(&person), [filled(form, "/new/baton")]);

        person.disconnect(&["claude"]);
        assert!(!person.path(CLAUDE_HOOKS).exists(), "{form}: {}", person.read(CLAUDE_HOOKS));
    }
}

#[test]
fn other_spellings_of_the_program_and_the_data_folder_are_kept() {
    for line in [
        "\"/opt/bin/baton\" 'hook' claude \"pre-tool\"",
        "$BATON hook claude pre-tool",
        "\"$(command -v baton)\" hook claude pre-tool",
        "/opt/bin/baton hook claude pre-tool --home ~/.baton",
        "BATON_HOME=\"$HOME/.baton\" /opt/bin/baton hook claude pre-tool",
    ] {
        let person = person_with("claude");
        adapt(&person, line);
        assert_eq!(person.connect("claude").outcome, Unchanged, "{line}");
        person.disconnect(&["claude"]);
        assert!(!person.path(CLAUDE_HOOKS).exists(), "{line}");
    }
}

#[test]
fn another_data_folder_is_corrected_within_the_line() {
    let person = person_with("claude");
    adapt(&person, "X=1 /opt/bin/baton --home /other hook claude pre-tool || true");
    assert!(!person.state("claude").has_hooks);
    person.connect("claude");
    assert_eq!(pre_tool_lines(&person), [format!("X=1 {PLAIN} || true")]);
}

#[test]
fn a_line_that_cannot_work_is_kept_and_reported() {
    for (form, cause) in [
        ("@ … >/dev/null 2>&1", "output redirected"),
        ("true && @ … &>/tmp/log", "output redirected"),
        ("sh -c '@ …' >>/tmp/log", "output redirected"),
        ("@ … | logger", "output redirected"),
        ("@ … </dev/null", "input redirected"),
        ("@ … &", "background"),
        ("exit 0; @ …", "skipped"),
        ("true || @ …", "skipped"),
        ("false && @ …", "skipped"),
        ("@ … --quiet", "`--quiet`"),
        ("BATON_HOOK_TIMEOUT=9s @ …", "`9s`"),
        ("no-such-wrapper @ …", "no-such-wrapper, which does not exist"),
        ("@ … || {", "syntax error"),
    ] {
        let person = person_with("claude");
        adapt(&person, &filled(form, "/opt/bin/baton"));
        let change = person.connect("claude");
        assert_eq!(change.outcome, Unchanged, "{form}");
        assert_eq!(change.next_steps, person.state("claude").hook_obstacles);
        let said = change.next_steps.concat();
        assert!(said.contains("on PreToolUse") && said.contains(cause), "{form}: {said}");
    }
}

#[test]
fn undo_leaves_the_persons_own_commands_and_lookalikes() {
    for (line, left) in [
        ("./audit.sh; @ …", "./audit.sh; true"),
        ("X=1 @ … && notify-send done", "true && notify-send done"),
        ("sh -c './audit.sh && @ …'", "sh -c './audit.sh && true'"),
        ("echo @ …", "echo @ …"),
        ("# @ …", "# @ …"),
        ("/home/baton/bin/other …", "/home/baton/bin/other …"),
        ("@ hook codex stop", "@ hook codex stop"),
    ] {
        let person = person_with("claude");
        adapt(&person, &filled(line, "/opt/bin/baton"));
        person.connect("claude");
        person.disconnect(&["claude"]);
        assert_eq!(pre_tool_lines(&person), [filled(left, "/opt/bin/baton")]);
    }
}

#[test]
fn the_second_hook_that_an_earlier_release_added_goes() {
    let person = person_with("claude");
    let adapted =
        json!({ "hooks": [{ "type": "command", "command": format!("{PLAIN} || true") }] });
    person.edit(CLAUDE_HOOKS, "\"PreToolUse\": [", &format!("\"PreToolUse\": [{adapted},"));
    person.connect("claude");
    assert_eq!(pre_tool_lines(&person), [format!("{PLAIN} || true")]);
}

#[test]
fn hooks_from_before_set_up_go_too_on_any_event_and_without_a_shell() {
    let person = Person::new();
    let hook =
        json!({ "type": "command", "command": "/old/baton", "args": ["hook", "claude", "stop"] });
    let lists = json!({ "Stop": [{ "hooks": [hook] }], "SubagentStop": [{ "hooks": [hook] }] });
    person.write(CLAUDE_HOOKS, json!({ "model": "opus", "hooks": lists }).to_string());
    person.connect("claude");
    let lists = person.json(CLAUDE_HOOKS)["hooks"].clone();
    assert_eq!(lists["Stop"], lists["SubagentStop"]);
    assert_eq!(lists["Stop"][0]["hooks"][0]["command"], "/opt/bin/baton");
    person.disconnect(&["claude"]);
    assert_eq!(person.json(CLAUDE_HOOKS), json!({ "model": "opus" }));
}

#[test]
fn the_plugin_keeps_a_wrapper_around_its_command() {
    const PLUGIN: &str = ".config/opencode/plugins/baton.js";
    let mut person = person_with("opencode");
    person.edit(PLUGIN, r#"["/opt/bin/baton","#, r#"["env","X=1","/opt/bin/baton","#);
    person.machine.program = "/new/baton".into();
    person.connect("opencode");
    assert!(person.read(PLUGIN).contains(r#"["env","X=1","/new/baton","hook","opencode"]"#));
}

const MINE_IN_TOML: [&str; 3] = [
    "v = 1\n\n# Mine\n[[hooks.Stop]]\n[[hooks.Stop.hooks]]\ntype = 'command'\ncommand = 'mine'\n\n[tui]\na = 1\n",
    "v = 1\n[hooks]\nStop = [{ hooks = [{ type = 'command', command = 'mine' }] }] # Mine\n",
    "v = 1\nhooks = { Stop = [{ hooks = [{ type = 'command', command = 'mine' }] }] }\n",
];

#[test]
fn codex_gets_its_hooks_in_the_file_that_has_the_persons() {
    for text in MINE_IN_TOML {
        let person = Person::new();
        person.write(CODEX, text);
        person.connect("codex");
        assert!(person.state("codex").has_hooks && !person.path(CODEX_HOOKS).exists(), "{text}");
        person.edit(CODEX, "codex stop", "codex stop || true");
        assert_eq!(person.connect("codex").outcome, Unchanged);

        person.disconnect(&["codex"]);
        assert_eq!(person.read(CODEX).replace(' ', ""), text.replace(' ', ""));
    }
}

#[test]
fn codex_hooks_move_as_they_are_when_the_person_starts_their_own_in_the_other_file() {
    let person = person_with("codex");
    person.edit(CODEX_HOOKS, "codex pre-tool", "codex pre-tool || true");
    person.write(CODEX, format!("{}{}", MINE_IN_TOML[0], person.read(CODEX)));
    person.connect("codex");
    assert!(!person.path(CODEX_HOOKS).exists());
    assert!(person.read(CODEX).contains("codex pre-tool || true"));
    assert!(person.state("codex").has_hooks);
}
