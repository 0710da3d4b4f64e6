use super::*;

const CODEX_HOOKS: &str = ".codex/hooks.json";

/// The hashes that Codex 0.177.3 computes for the hooks of `/opt/bin/baton` when the person trusts them.
const REVIEWS: [(&str, &str); 7] = [
    ("pre_tool_use", "235108b5049379f54ededefc49297624a75e37181ba78e5a234f224a3b59aee1"),
    ("pre_compact", "5efe435f64cfa2c1788adf56a352bd350de68564e19bd380cce3cf0650d0bfbe"),
    ("session_start", "6dc39059ab642694cd177a2d42eb56d46f7c665b96d0a6bd7aba35a8f8e5b6c5"),
    ("session_end", "f82f75878d7d56c6fb3ccfd5a4d83d8e10223522505da27e86b815aec4740fcd"),
    ("user_prompt_submit", "37806fec867f0a8528679973d9ce141b20e69798e6bf79f6e7ee838eb0e95f70"),
    ("stop", "8360ce1153b7b084f35811a6f0518c82864ea84f0d4e54b6b993330b87bc4777"),
    ("interrupt", "410070aa1dacb74fa4680c27cce3ed7e8b01ee76582719f8cdd8e1b8082b7bd1"),
];

#[test]
fn codex_is_reported_for_each_hook_that_is_untrusted_changed_moved_or_off() {
    let mut person = Person::new();
    person.machine.data = Home::at(&person.path(".baton")).unwrap();
    let skipped = |steps: Vec<String>| Some(steps.last()?.split_once("turned off: ")?.1.to_owned());
    let every =
        "SessionStart, UserPromptSubmit, PreToolUse, Stop, Interrupt, SessionEnd, PreCompact.";
    assert_eq!(skipped(person.connect("codex").next_steps).unwrap(), every);

    let file = person.path(CODEX_HOOKS);
    let reviews = REVIEWS.map(|(event, hash)| {
        format!("[hooks.state.'{}:{event}:0:0']\ntrusted_hash = 'sha256:{hash}'\n", file.display())
    });
    person.write(CODEX, person.read(CODEX) + &reviews.concat());
    assert_eq!(person.state("codex").next_steps, [""; 0]);

    person.edit(CODEX_HOOKS, "pre-tool", "pre-tool --timeout 900");
    person.edit(CODEX_HOOKS, "\"Stop\": [", "\"Stop\": [{ \"hooks\": [] },");
    person.edit(CODEX, "pre_compact:0:0']", "pre_compact:0:0']\nenabled = false");
    assert_eq!(skipped(person.state("codex").next_steps).unwrap(), "PreToolUse, Stop, PreCompact.");

    person.machine.program = "/new/baton".into();
    assert_eq!(skipped(person.connect("codex").next_steps).unwrap(), every);
}

#[test]
fn a_retired_hook_is_taken_out_and_the_persons_own_stays() {
    let person = Person::new();
    let group = |command| json!({ "hooks": [{ "type": "command", "command": command }] });
    let groups = [group("/old/baton hook gemini compact"), group("mine")];
    person.write(GEMINI, json!({ "hooks": { "PreCompress": groups } }).to_string());
    person.connect("gemini");
    assert_eq!(person.json(GEMINI)["hooks"]["PreCompress"], json!([group("mine")]));
}

#[test]
fn the_plugin_holds_its_command_as_data() {
    let mut person = Person::new();
    person.machine.program = r#"/a\ "b"/baton"#.into();
    person.connect("opencode");
    let plugin = person.read(".config/opencode/plugins/baton.js");
    assert!(plugin.contains(r#"= ["/a\\ \"b\"/baton","--home","#), "{plugin}");
}

#[test]
fn only_claude_code_gets_a_hook_on_the_commands_of_skills() {
    let person = Person::new();
    for (client, is_hooked) in [("claude", true), ("qwen", false)] {
        person.connect(client);
        let hooks = &person.json(&format!(".{client}/settings.json"))["hooks"];
        assert!(hooks["PreToolUse"].is_array());
        assert_eq!(hooks["PreSkillShellCommand"].is_array(), is_hooked, "{client}");
    }
}
