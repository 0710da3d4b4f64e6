use std::fs;
use std::path::Path;
use std::process::Command;

use baton_api::clients::ClientId;
use baton_api::trace::{Ending, Trace};
use jiff::Timestamp;
use serde_json::{Value, json};

use crate::session::Effort;
use crate::session::tests::{Sessions, lines, steps};

const FILE: &str = "shop/agent-transcripts/chat/chat.jsonl";

fn message(role: &str, blocks: Value) -> Value {
    json!({ "role": role, "message": { "content": blocks } })
}

fn text(role: &str, text: &str) -> Value {
    message(role, json!([{ "type": "text", "text": text }]))
}

fn asks(words: &str) -> Value {
    let attached = "<attached_files>\nCONTENTS\n</attached_files>\n<timestamp>Monday</timestamp>";
    text("user", &format!("{attached}\n<user_query>\n{words}\n</user_query>"))
}

fn calls(name: &str, input: Value) -> Value {
    let hidden = json!({ "type": "text", "text": "[REDACTED]" });
    message("assistant", json!([hidden, { "type": "tool_use", "name": name, "input": input }]))
}

fn edits(path: &str) -> Value {
    calls("Write", json!({ "path": path, "contents": "CONTENTS" }))
}

fn trace_of(records: &[Value]) -> Trace {
    let sessions = Sessions::of("cursor");
    sessions.append(FILE, records);
    sessions.trace()
}

#[test]
fn a_turn_gives_the_request_the_actions_and_the_words_and_nothing_else() {
    let todo = |id, content, status| json!({ "id": id, "content": content, "status": status });
    let trace = trace_of(&[
        text("user", "<available_subagent_types>\nexplore\n</available_subagent_types>"),
        asks("Add login"),
        calls(
            "TodoWrite",
            json!({ "todos": [todo("a", "Form", "pending"), todo("b", "Expiry", "pending")] }),
        ),
        calls("Shell", json!({ "command": "npm test" })),
        calls("StrReplace", json!({ "path": "/shop/login.js", "new_string": "CONTENTS" })),
        calls(
            "ApplyPatch",
            json!("*** Begin Patch\n*** Add File: form.js\n+CONTENTS\n*** End Patch"),
        ),
        calls("Read", json!({ "path": "/shop/README.md" })),
        calls(
            "TodoWrite",
            json!({ "merge": true, "todos": [{ "id": "a", "status": "completed" }] }),
        ),
        text(
            "user",
            "<system_notification>\nDone\n</system_notification>\n<user_query>Tell them</user_query>",
        ),
        text("assistant", "The form is there.\n\n[REDACTED]"),
    ]);
    let expected = [
        "> Add login",
        "npm test: Unknown",
        "edit /shop/login.js",
        "edit /shop/form.js",
        "< The form is there.",
    ];
    assert_eq!(steps(&trace), expected);
    assert!(
        trace.steps.is_sorted_by(|one, next| one.at <= next.at)
            && trace.steps[1].at < trace.steps[2].at
    );
    assert_eq!((&trace.todos[..], trace.ending), (&["Expiry".to_owned()][..], Ending::Finished));
    assert!(!json!(trace).to_string().contains("CONTENTS"));
}

#[test]
fn the_last_record_says_how_the_turn_ended() {
    let ended = |status, error| json!({ "type": "turn_ended", "status": status, "error": error });
    for (last, ending) in [
        (edits("/shop/b.js"), Ending::Unknown),
        (ended("success", ""), Ending::Finished),
        (ended("aborted", ""), Ending::Interrupted),
        (ended("error", "You've hit your usage limit"), Ending::RateLimit),
        (ended("error", "Connection failed"), Ending::Error),
    ] {
        assert_eq!(trace_of(&[asks("Add login"), edits("/shop/a.js"), last]).ending, ending);
    }
}

#[test]
fn steps_keep_their_times_when_the_next_prompt_overwrites_the_end_of_a_turn() {
    let sessions = Sessions::of("cursor");
    let turn = [asks("Add login"), edits("/shop/a.js")];
    sessions.append(FILE, &turn);
    let path = sessions.append(FILE, &[json!({ "type": "turn_ended", "status": "success" })]);
    let yesterday = Timestamp::now() - jiff::SignedDuration::from_hours(24);
    fs::File::options().append(true).open(&path).unwrap().set_modified(yesterday.into()).unwrap();
    let first = sessions.read(None, Effort::Quick);

    fs::write(&path, lines(&turn) + &lines(&[asks("Now logout")])).unwrap();
    let second = sessions.read(Some(first.clone()), Effort::Quick).trace;
    assert_eq!(steps(&second), ["> Add login", "edit /shop/a.js", "> Now logout"]);
    assert_eq!(second.steps[..2], first.trace.steps);
    assert!(second.active_at > first.trace.active_at && second.ending == Ending::Unknown);
}

#[test]
fn a_subagents_edits_count_and_its_words_do_not() {
    let sessions = Sessions::of("cursor");
    sessions.append(FILE, &[asks("Add login"), edits("/shop/a.js")]);
    let subagent = [asks("Look"), edits("/shop/b.js"), text("assistant", "Found")];
    sessions.append("shop/agent-transcripts/chat/subagents/helper.jsonl", &subagent);
    assert_eq!(steps(&sessions.trace()), ["> Add login", "edit /shop/a.js", "edit /shop/b.js"]);
}

#[cfg(unix)]
#[test]
fn a_conversation_belongs_only_to_the_folder_that_it_can_be_shown_to_be_in() {
    let sessions = Sessions::of("cursor");
    let top = dunce::canonicalize(sessions.folder().parent().unwrap()).unwrap();
    let [one, twin] = ["my_shop/api", "my-shop-api"].map(|name| top.join(name));
    let name = super::files::dashed(&one);
    let found_in = |root: &Path| {
        let (finder, cursor) = (crate::session::Finder::default(), ClientId::new("cursor"));
        finder
            .in_project(cursor, &sessions.folder(), &[root.into()], &[], Timestamp::UNIX_EPOCH)
            .len()
    };
    let file = format!("{name}/agent-transcripts/chat.jsonl");
    sessions.append(&file, &[asks("Add login")]);
    fs::create_dir_all(&one).unwrap();
    assert_eq!([found_in(&one), found_in(&twin)], [1, 0]);
    fs::create_dir_all(&twin).unwrap();
    assert_eq!([found_in(&one), found_in(&twin)], [0, 0]);
    sessions.append(&file, &[edits(twin.join("a.js").to_str().unwrap())]);
    assert_eq!([found_in(&one), found_in(&twin)], [0, 1]);
}

#[test]
#[ignore = "needs the corpus"]
fn real_sessions_give_what_they_are_labelled_with() {
    let mut corpus = Path::new(env!("CARGO_MANIFEST_DIR"))
        .ancestors()
        .map(|it| it.join("shared/corpus/sessions"));
    let corpus = corpus.find(|it| it.exists()).expect("the corpus is beside the repository");
    let labels: Value =
        serde_json::from_slice(&fs::read(corpus.join("labels.json")).unwrap()).unwrap();
    let labels = labels["sessions"].as_object().unwrap().values();
    let labels: Vec<&Value> = labels.filter(|label| label["client"] == "cursor").collect();
    assert!(!labels.is_empty());
    for label in labels {
        let field = |name: &str| label[name].as_str().unwrap();
        let unpacked =
            Command::new("gzip").arg("-dc").arg(corpus.join(field("file"))).output().unwrap();
        let sessions = Sessions::of("cursor");
        let records =
            String::from_utf8(unpacked.stdout).unwrap().replace(field("project"), "/shop");
        sessions.append_bytes(FILE, records.as_bytes());
        let steps = steps(&sessions.trace());

        let edited: Vec<&str> =
            steps.iter().filter_map(|it| it.strip_prefix("edit /shop/")).collect();
        assert_eq!(
            (&steps[0], &json!(edited)),
            (&format!("> {}", field("request")), &label["edited"])
        );
        let first_line = field("last_words").lines().next().unwrap();
        assert!(steps.last().unwrap().starts_with(&format!("< {first_line}")));
        assert!(!steps.concat().contains("[REDACTED]"));
    }
}
