use std::fs;

use baton_api::clients::ClientId;
use jiff::Timestamp;
use serde_json::json;

use super::claude::{FILE, asks, says};
use super::{Sessions, steps, with};
use crate::session::Effort;

#[test]
fn a_project_has_the_conversations_that_worked_inside_it() {
    let sessions = Sessions::of("claude");
    let in_folder = |folder: &str| with(asks("Go"), json!({ "cwd": folder }));
    sessions.append("-shop-src/below.jsonl", &[in_folder("/shop/src")]);
    sessions.append("-shop-2/neighbour.jsonl", &[in_folder("/shop-2")]);
    sessions.append("-/above.jsonl", &[in_folder("/")]);
    sessions.append("-shop/late.jsonl", &[json!({ "type": "summary" })]);
    let found = || {
        let mut ids: Vec<_> = sessions.in_project().into_iter().map(|it| it.conversation).collect();
        ids.sort();
        ids
    };
    assert_eq!(found(), ["below"]);

    sessions.append("-/above.jsonl", &[in_folder("/shop")]);
    sessions.append("-shop/late.jsonl", &[in_folder("/shop")]);
    assert_eq!(found(), ["above", "below", "late"]);

    let (claude, roots) = (ClientId::new("claude"), ["/shop".into()]);
    assert_eq!(
        sessions.finder.in_project(claude, &sessions.folder(), &roots, &[], Timestamp::MAX),
        []
    );
}

#[test]
fn a_moved_file_is_the_same_conversation() {
    let sessions = Sessions::of("claude");
    let old = sessions.append(FILE, &[asks("Round prices")]);
    let before = sessions.read(None, Effort::Whole);

    let new = sessions.append_bytes("-shop--worktrees-a/chat.jsonl", &fs::read(&old).unwrap());
    fs::remove_file(&old).unwrap();
    sessions.append("-shop--worktrees-a/chat.jsonl", &[says("Moved")]);
    assert_eq!(sessions.find("chat", Some(&old)).unwrap().path, new);
    assert_eq!(
        steps(&sessions.read(Some(before), Effort::Whole).trace),
        ["> Round prices", "< Moved"]
    );
}

#[test]
fn a_hint_counts_only_inside_the_session_folder() {
    let sessions = Sessions::of("claude");
    let outside = sessions.append("../elsewhere/chat.jsonl", &[asks("Go")]);
    sessions.append(&FILE.replace("chat", "other"), &[asks("Go")]);
    assert_eq!(sessions.find("chat", Some(&outside)), None);
    assert_eq!(sessions.find("../../elsewhere/chat", None), None);

    let inside = sessions.append("a/b/chat.jsonl", &[asks("Go")]);
    assert_eq!(sessions.find("chat", None), None);
    assert_eq!(sessions.find("chat", Some(&inside)).unwrap().path, inside);
    assert_eq!(sessions.find("another", Some(&inside)), None);
}
