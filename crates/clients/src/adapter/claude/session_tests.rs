use baton_api::trace::{Ending, Trace};
use serde_json::{Value, json};

use crate::session::Effort;
use crate::session::tests::claude::{FILE, asks, calls, edits, record, result, runs, says};
use crate::session::tests::{Sessions, steps, with};

fn trace(records: &[Value]) -> Trace {
    Sessions::of("claude").trace_of(FILE, records)
}

fn attachment(attachment: Value) -> Value {
    with(record("attachment", Value::Null), json!({ "attachment": attachment }))
}

#[test]
fn only_what_the_person_typed_is_a_request() {
    let queued =
        |mode, prompt| json!({ "type": "queued_command", "commandMode": mode, "prompt": prompt });
    let trace = trace(&[
        asks("<system-reminder>INJECTED</system-reminder>\nRound prices"),
        with(asks("INJECTED"), json!({ "isMeta": true })),
        with(asks("INJECTED"), json!({ "isCompactSummary": true })),
        with(asks("INJECTED"), json!({ "origin": { "kind": "peer" } })),
        asks("<bash-stdout>INJECTED</bash-stdout><bash-stderr></bash-stderr>"),
        asks("Stop hook feedback:\nINJECTED"),
        asks("<command-name>/model</command-name><command-args>opus</command-args>"),
        asks("<command-name>/goal</command-name><command-args>make it all pass</command-args>"),
        attachment(json!({ "type": "hook_additional_context", "content": ["INJECTED"] })),
        attachment(queued("task-notification", "INJECTED")),
        attachment(queued("prompt", "<b>Bold</b> too")),
        record("assistant", json!([{ "type": "thinking", "thinking": "REASONING" }])),
    ]);
    assert_eq!(steps(&trace), ["> Round prices", "> /goal make it all pass", "> <b>Bold</b> too"]);
    assert_eq!((trace.folder, trace.branch), (Some("/shop".into()), Some("main".into())));
}

#[test]
fn calls_count_by_their_own_results_in_either_order() {
    let trace = trace(&[
        result("early", false, "FAIL"),
        runs("early", "go test | tail"),
        edits("a", "/shop/a.js"),
        edits("b", "/shop/b.js"),
        edits("cut off", "/shop/c.js"),
        result("b", false, ""),
        result("a", true, "<tool_use_error>File has not been read yet."),
    ]);
    assert_eq!(steps(&trace), ["go test: Failed", "edit /shop/b.js"]);
}

#[test]
fn a_check_is_running_until_its_result_and_a_refused_one_never_ran() {
    let mut records =
        vec![runs("1", "npm test"), result("1", true, "Exit code 1"), runs("2", "npm test")];
    assert_eq!(steps(&trace(&records)), ["npm test: Running"]);
    records.push(result("2", true, "Permission denied"));
    assert_eq!(steps(&trace(&records)), ["npm test: Failed"]);

    let in_background = json!({ "toolUseResult": { "backgroundTaskId": "b1" } });
    let in_words =
        [runs("3", "npm test"), result("3", false, "Command running in background with ID: b1.")];
    assert_eq!(steps(&trace(&in_words)), ["npm test: Running"]);
    records.extend([runs("3", "npm test"), with(result("3", false, ""), in_background)]);
    assert_eq!(steps(&trace(&records)), ["npm test: Running"]);
    records.push(asks(
        "<task-notification><task-id>b1</task-id><status>completed</status>\
         <summary>Tests completed (exit code 0)</summary></task-notification>",
    ));
    assert_eq!(steps(&trace(&records)), ["npm test: Passed"]);
}

#[test]
fn answers_and_reasons_for_refusing_are_the_persons_words() {
    let answered =
        json!({ "questions": [{ "question": "Which?" }], "answers": { "Which?": "Postgres" } });
    let refusal = "The user doesn't want to proceed with this tool use. To tell you how to proceed, the user said:\nNot there";
    let trace = trace(&[
        calls("1", "AskUserQuestion", json!({})),
        with(result("1", false, "OUTPUT"), json!({ "toolUseResult": answered })),
        edits("2", "/shop/a.js"),
        result("2", true, refusal),
    ]);
    assert_eq!(steps(&trace), ["Which?> Postgres", "no> Not there"]);
}

#[test]
fn tasks_are_updated_by_the_number_in_their_result() {
    let trace = trace(&[
        calls("1", "TaskCreate", json!({ "subject": "Round" })),
        result("1", false, "Task #7 created successfully"),
        calls("2", "TaskCreate", json!({ "subject": "Test" })),
        calls("3", "TaskUpdate", json!({ "taskId": "7", "status": "completed" })),
        calls("4", "TaskUpdate", json!({ "taskId": "8", "status": "in_progress" })),
    ]);
    assert_eq!(trace.todos, ["Test"]);
}

#[test]
fn the_last_record_says_how_the_turn_ended() {
    let system = |fields| with(record("system", Value::Null), fields);
    let error = |kind| with(says("API Error"), json!({ "isApiErrorMessage": true, "error": kind }));
    let (prompt, reply) = (asks("A"), says("Working"));
    for (last, ending) in [
        (system(json!({ "subtype": "api_error", "error": { "status": 429 } })), Ending::RateLimit),
        (error("rate_limit"), Ending::RateLimit),
        (error("authentication_failed"), Ending::Error),
        (asks("[Request interrupted by user]"), Ending::Interrupted),
        (system(json!({ "subtype": "turn_duration" })), Ending::Finished),
        (result("1", false, ""), Ending::Unknown),
    ] {
        let trace = trace(&[prompt.clone(), reply.clone(), last]);
        assert_eq!(trace.ending, ending);
        assert_eq!(steps(&trace), ["> A", "< Working"]);
    }
}

#[test]
fn a_rewound_turn_loses_its_words_and_keeps_its_edits() {
    let linked = |record, id, parent| with(record, json!({ "uuid": id, "parentUuid": parent }));
    let start = [
        linked(asks("A"), "1", "0"),
        linked(says("Did A"), "2", "1"),
        linked(asks("B"), "3", "2"),
        linked(edits("edit", "/shop/b.js"), "4", "3"),
        linked(result("edit", false, ""), "5", "4"),
    ];
    let after = |parent| steps(&trace(&[&start[..], &[linked(asks("C"), "6", parent)]].concat()));
    assert_eq!(after("2"), ["> A", "< Did A", "edit /shop/b.js", "> C"]);
    assert_eq!(after("unknown"), ["> A", "< Did A", "> B", "edit /shop/b.js", "> C"]);
}

#[test]
fn a_plan_that_was_made_in_a_rewound_turn_goes_with_it() {
    let linked = |record, id, parent| with(record, json!({ "uuid": id, "parentUuid": parent }));
    let plan = json!({ "todos": [{ "content": "Do B", "status": "pending" }] });
    let records = [
        linked(asks("A"), "1", "0"),
        linked(asks("B"), "2", "1"),
        linked(calls("plan", "TodoWrite", plan), "3", "2"),
        linked(asks("C"), "4", "1"),
    ];
    assert_eq!(trace(&records[..3]).todos, ["Do B"]);
    assert_eq!(trace(&records).todos, [""; 0]);
}

#[test]
fn a_typed_prompt_may_be_all_markup() {
    let typed = |text| with(asks(text), json!({ "promptSource": "typed" }));
    let story = "<user_story>A cart</user_story>";
    let records = [
        typed(story),
        typed("<bash-stdout>Output</bash-stdout>"),
        asks("<new-notice>x</new-notice>"),
    ];
    assert_eq!(steps(&trace(&records)), [format!("> {story}")]);
}

#[test]
fn a_fork_has_only_its_own_turns() {
    let unmarked = with(asks("A"), json!({ "timestamp": "2020-01-01T00:00:00Z" }));
    let records = [record("queue-operation", Value::Null), unmarked, asks("B")];
    assert_eq!(steps(&trace(&records)), ["> B"]);

    let copied = with(asks("A"), json!({ "forkedFrom": { "sessionId": "parent" } }));
    let trace = trace(&[copied, asks("B")]);
    assert_eq!((steps(&trace), trace.forked_from), (vec!["> B".into()], Some("parent".into())));
}

#[test]
fn a_subagent_adds_its_actions_but_not_its_words() {
    let sessions = Sessions::of("claude");
    let prompt = asks("A");
    let subagent =
        [asks("PROMPT"), edits("1", "/shop/a.js"), result("1", false, ""), says("WORDS")]
            .map(|record| with(record, json!({ "isSidechain": true, "agentId": "a" })));
    sessions.append(FILE, &[prompt, says("Done")]);
    let (before, stamp) = (sessions.read(None, Effort::Whole), sessions.in_project()[0].stamp);

    sessions.append("-shop/chat/subagents/agent-a.jsonl", &subagent);
    assert_ne!(sessions.in_project()[0].stamp, stamp);
    let after = sessions.read(Some(before), Effort::Whole);
    assert_eq!(steps(&after.trace), ["> A", "edit /shop/a.js", "< Done"]);
    assert!(!after.is_subagent);
}
