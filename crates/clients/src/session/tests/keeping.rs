use baton_api::trace::{Event, MOST_BYTES};
use serde_json::json;

use super::claude::{FILE, asks, calls, edits, result, runs, says};
use super::{Sessions, steps};
use crate::session::Effort;
use crate::session::prompts::{CHECKPOINT_ASK, continue_prompt, for_pasting};

#[test]
fn secrets_are_masked_before_clipping_in_the_trace_and_the_bookmark() {
    let secret = ["gh", "p_Zq8Lm3Vx7Rt2Kd9Wn4Bc6Hy1Fs5Jg0PaUe7T"].concat();
    // Repeat the secret, so that any place where the text is truncated falls inside or next to one.
    let text = format!("{secret} ").repeat(400);
    let sessions = Sessions::of("claude");
    let records = [
        asks(&text),
        says(&text),
        calls("1", "TaskCreate", json!({ "subject": text })),
        edits("2", &format!("/shop/{secret}")),
        runs("3", &format!("git switch -c {secret} && git commit -m '{text}' && git push {text}")),
        runs("4", &format!("cat > a.js <<EOF\nCONTENTS\nEOF\nnpm test {text}")),
        result("early", false, "OUTPUT"),
    ];
    for records in [&records[..], &["2", "3", "4"].map(|id| result(id, false, "OUTPUT"))] {
        sessions.append(FILE, records);
        let reading = sessions.read(None, Effort::Whole);
        let kept = format!("{reading:?}");
        assert!(kept.contains("[secret:"));
        for banned in [&secret[..7], &secret[34..], "CONTENTS", "OUTPUT"] {
            assert!(!kept.contains(banned), "{banned} in {kept}");
        }
    }
}

#[test]
fn a_long_task_keeps_both_its_ends_and_its_room_after_short_replies() {
    let task = format!("Start here. {} End here.", "word ".repeat(2000));
    let records = [asks("Hello"), asks(&task), says("Shall I?"), asks("yes"), asks("continue")];
    let steps = steps(&Sessions::of("claude").trace_of(FILE, &records));
    assert!(steps[1].starts_with("> Start here.") && steps[1].ends_with("End here."));
    assert!((2500..3010).contains(&steps[1].len()));
    assert_eq!(steps[2..], ["< Shall I?", "> yes", "> continue"]);
}

#[test]
fn the_last_turn_keeps_three_messages_and_the_one_it_replied_to() {
    let mut records = vec![asks("A"), says("1"), says("2"), asks("B")];
    records.extend(["3", "4", "5", "6"].map(says));
    let trace = Sessions::of("claude").trace_of(FILE, &records);
    assert_eq!(steps(&trace), ["> A", "< 2", "> B", "< 4", "< 5", "< 6"]);
}

#[test]
fn what_baton_typed_is_no_request() {
    let from_hook = format!("Baton: {CHECKPOINT_ASK}");
    let records = [asks(&continue_prompt("cv_1", "attached.")), asks("A"), asks(&from_hook)];
    assert_eq!(steps(&Sessions::of("claude").trace_of(FILE, &records)), ["> A"]);
}

#[test]
fn of_a_pasted_brief_only_the_words_around_it_are_the_persons() {
    let pasted = for_pasting("wk_1", "> The person asked: Something else");
    let prompt =
        format!("Here: {pasted}\nSkip the docs.<system-reminder id=\"1\">Hint</system-reminder>");
    let trace = Sessions::of("claude").trace_of(FILE, &[asks(&pasted), asks(&prompt)]);
    assert_eq!(steps(&trace), ["> Here:\nSkip the docs."]);
    assert_eq!(trace.took_over.as_deref(), Some("wk_1"));
}

#[test]
fn reasoning_that_is_written_into_a_message_is_left_out() {
    let mention = "I strip `<think>` and `</think>` now.";
    for (message, kept) in [
        ("<think>Hmm\nwell</think>Done.", vec!["< Done."]),
        ("First.\n<thinking>Hmm</thinking>", vec!["< First."]),
        ("Hmm, well\n</think>\n\nDone.", vec!["< Done."]),
        ("<think>Cut off in mid", vec![]),
        (mention, vec![&format!("< {mention}")]),
    ] {
        assert_eq!(steps(&Sessions::of("claude").trace_of(FILE, &[says(message)])), kept);
    }
}

#[test]
fn a_long_conversation_keeps_its_prohibitions_and_counts_what_it_leaves_out() {
    let mut records = vec![asks("The first task"), asks("Never touch the schema")];
    for turn in 0..60 {
        records.push(asks(&format!("Task {turn} {}", "word ".repeat(100))));
        for path in [format!("{turn}.js"), format!("{}.js", turn / 3)] {
            records.extend([edits("edit", &path), result("edit", false, "")]);
        }
    }
    let sessions = Sessions::of("claude");
    sessions.append(FILE, &records);
    let trace = sessions.trace();
    let count = |start| steps(&trace).iter().filter(|step| step.starts_with(start)).count();
    assert_eq!(steps(&trace)[..2], ["> The first task", "> Never touch the schema"]);
    assert_eq!((count("> Task 59"), count("edit /shop/59.js")), (1, 1));
    assert_eq!(count(">") + trace.requests_left_out, 62);
    assert_eq!((count("edit"), trace.files_left_out), (40, 20));
}

#[test]
fn a_trace_fits_its_limit_even_if_every_character_needs_escaping() {
    let text = |turn: usize, bytes: usize| format!("{turn}{}", "\"".repeat(bytes));
    let mut records = Vec::new();
    for turn in 0..12 {
        let todos = vec![json!({ "content": text(turn, 500), "status": "pending" }); 20];
        let script =
            format!("npm test '{0}' && git commit -m '{0}' && git push '{0}'", text(turn, 500));
        records.extend([
            asks(&text(turn, 5000)),
            says(&text(turn, 5000)),
            calls("plan", "TodoWrite", json!({ "todos": todos })),
            edits("edit", &text(turn, 400)),
            result("edit", false, ""),
            runs("run", &script),
            result("run", false, ""),
            runs(&turn.to_string(), &format!("make test '{}'", text(turn, 500))),
        ]);
    }
    let sessions = Sessions::of("claude");
    sessions.append(FILE, &records);
    let trace = sessions.trace();
    assert!(serde_json::to_vec(&trace).unwrap().len() <= MOST_BYTES);
    let is_latest =
        |event: &Event| matches!(event, Event::Request { text } if text.starts_with("11"));
    assert!(trace.steps.iter().any(|step| is_latest(&step.event)));
}
