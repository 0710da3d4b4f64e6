//! Search by words and by meaning, and the model behind it.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::path::PathBuf;

use baton_tests::recall::{corpus, keys, mean};

use crate::prelude::*;

/// Each fact's key and value, and queries that must find it first.
const AS_TYPED: &[(&str, &str, &[&str])] = &[
    (
        "lookup",
        "getUserId throws for guests",
        &["getUserId", "getuserid", "user id", "get_user_id"],
    ),
    ("decoy", "The user list can get long, so page it by order id and by creation time", &[]),
    ("ticket", "PROJ-123 tracks the slow export", &["PROJ-123", "what is proj-123 about?"]),
    ("neighbour", "PROJ-124 lists 123 exports", &["PROJ-124"]),
    ("routes", "Handlers live in src/api/v2/routes.rs", &["src/api/v2/routes.rs", "v2/routes.rs"]),
    ("old", "See src/v2/api and routes in rs files", &[]),
    (
        "error",
        "The log says \"connection reset by peer\"",
        &["\"connection reset by peer\"", "\"", "\"log says"],
    ),
    ("shuffled", "A peer may reset its connection", &[]),
    (
        "syntax",
        "Filters take NEAR, NOT and col:val*",
        &["NEAR", "NOT", "col:val*", "NEAR(col val)"],
    ),
    ("zh", "数据库连接池的上限是二十", &["连接池", "池", "连接池的上限是多少"]),
    ("ja", "本番環境へのデプロイは金曜日に禁止です", &["デプロイ", "金曜日"]),
    ("accents", "The café menu is cached", &["CAFE"]),
];

fn model() -> PathBuf {
    baton_tests::recall::model().expect("a model in BATON_MODEL_DIR")
}

fn store(agent: &Mcp, key: &str, value: &str) {
    agent.call("store_fact", json!({ "entity": "shop", "key": key, "value": value }));
}

fn assert_text_is_found_as_typed(model: Option<PathBuf>) {
    let project = project();
    let agent = project.agent_with_model("claude", model.as_deref());
    AS_TYPED.iter().for_each(|(key, value, _)| store(&agent, key, value));
    let check = || {
        for (key, _, queries) in AS_TYPED {
            for query in *queries {
                assert_eq!(
                    keys(&agent, query).first().map(String::as_str),
                    Some(*key),
                    "{query}, {model:?}"
                );
            }
        }
    };
    check();
    project.settle();
    check();
}

#[test]
fn text_is_found_as_typed_without_a_model() {
    assert_text_is_found_as_typed(None);
}

#[test]
#[ignore = "needs the model"]
fn text_is_found_as_typed_before_and_after_its_vector_is_made() {
    assert_text_is_found_as_typed(Some(model()));
}

#[test]
#[ignore = "needs the model"]
fn a_model_that_arrives_later_is_used_and_its_vectors_last() {
    let model = model();
    let sandbox = sandbox();
    let project = sandbox.repo("shop");
    let agent = project.agent("claude");
    store(&agent, "refunds", "Customers get their money back within two weeks");
    store(&agent, "logs", "Rotated at midnight and kept for a month");
    assert!(keys(&agent, "reimbursing a buyer").is_empty());
    assert_has!(sandbox.baton("status").ok(), "by words only");

    std::os::unix::fs::symlink(model, sandbox.data().join("model")).unwrap();
    project.settle();
    assert_eq!(keys(&agent, "reimbursing a buyer")[0], "refunds");
    assert!(keys(&agent, "Which planet has the most moons?").is_empty());

    sandbox.baton("rebuild").ok();
    sandbox.stop();
    assert_eq!(keys(&agent, "reimbursing a buyer")[0], "refunds");
    assert_eq!(sandbox.status()["pending_vectors"], 0);
}

#[test]
fn a_damaged_model_is_a_warning_and_search_goes_by_words() {
    let sandbox = sandbox();
    let project = sandbox.repo("shop");
    let model = sandbox.home().folder("model");
    let file = model.write("tokenizer.json", "{}");
    let agent = project.agent_with_model("claude", file.parent());
    store(&agent, "port", "The server listens on 8080");
    assert_eq!(keys(&agent, "which port does it use for traffic?"), ["port"]);
    let status = sandbox.status();
    assert_has!(status["warnings"], "tokenizer.json is damaged");
    assert_eq!((&status["model"], &status["pending_vectors"]), (&Value::Null, &json!(0)));
}

#[test]
fn a_download_with_the_wrong_hash_is_not_kept() {
    let hub = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", hub.local_addr().unwrap());
    std::thread::spawn(move || {
        let (mut client, _) = hub.accept().unwrap();
        BufReader::new(&client).lines().map_while(Result::ok).find(String::is_empty);
        client.write_all(b"HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\n{}").unwrap();
    });
    let sandbox = sandbox();
    sandbox.baton("model fetch").env("HF_ENDPOINT", url).refused().is("TAMPERED");
    assert_eq!(std::fs::read_dir(sandbox.data().join("model")).unwrap().count(), 0);
}

#[test]
fn reads_of_five_thousand_facts_are_short_and_count_the_rest() {
    let project = project();
    let fact = |n: usize| json!({ "entity": "fleet", "key": format!("host {n}"), "value": "Runs the standard image. ".repeat(1 + n % 3) });
    for start in (0..5000).step_by(500) {
        project.call(
            "store_facts",
            json!({ "facts": (start..start + 500).map(fact).collect::<Vec<_>>() }),
        );
    }
    let agent = project.agent("claude");
    for arguments in [json!({}), json!({ "entity": "fleet" }), json!({ "query": "standard image" })]
    {
        let found = agent.call("query_facts", arguments);
        assert!(found.to_string().len() < 10_000);
        assert_eq!(found.number("left_out") + found["rows"].as_array().unwrap().len() as u64, 5000);
    }
    assert_eq!(keys(&agent, "host 4321")[0], "host 4321");
}

/// `baton-bench recall` measures the whole corpus, which takes minutes.
#[test]
#[ignore = "needs the corpus and the model"]
fn meaning_adds_recall_on_real_conversations_and_silences_unrelated_questions() {
    let groups = corpus().expect("the recall corpus");
    let model = model();
    let group = groups.values().min_by_key(|group| group.facts.len()).unwrap();
    let sandbox = sandbox();
    let project = sandbox.repo("shop");
    let agent = project.agent("claude");
    group.store(&agent);
    let by_words = mean(&group.recalls(&agent));

    std::os::unix::fs::symlink(model, sandbox.data().join("model")).unwrap();
    project.settle();
    let by_meaning = mean(&group.recalls(&agent));
    assert!(
        0.5 < by_words && by_words < by_meaning,
        "{by_words} by words, {by_meaning} with meaning"
    );
    assert!(mean(&group.silences(&agent, &groups, 100)) >= 0.98);
}
