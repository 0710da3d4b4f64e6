//! Memory as agents and the person use it.

use crate::prelude::*;

pub fn fact(key: &str, value: &str) -> Value {
    json!({ "entity": "api", "key": key, "value": value })
}

fn store(agent: &impl Caller, fact: Value) -> String {
    agent.call("store_fact", fact).text("fact_id").to_owned()
}

fn values(agent: &impl Caller, query: Value) -> String {
    agent.call("query_facts", query).column("rows", "value").join(",")
}

#[test]
fn corrections_clocks_and_overrides_survive_a_restart() {
    let machine = sandbox();
    machine.configure("port = 0\n[freshness]\nvolatile_stale_hours = 0\n");
    let shop = machine.repo("shop");
    let claude = shop.agent("claude");
    let old = store(&claude, fact("port", "80"));
    let new = store(&claude, fact("port", "8080").with(json!({ "valid_from": "2025-06-01" })));
    claude.call("memory_set_horizon", json!({ "fact_id": new, "horizon_class": "volatile" }));
    let reverified = claude.call("memory_reverify", json!({ "fact_id": new }));
    machine.stop();

    let codex = shop.agent("codex");
    assert_eq!(values(&codex, json!({ "as_of": "31 May 2025" })), "80");
    assert_eq!(values(&codex, json!({ "known_at": "2025-01-01" })), "");
    codex.refused("query_facts", json!({ "as_of": "01/06/2025" })).names("ambiguous");
    let row = &codex.call("query_facts", json!({ "query": "port" }))["rows"][0];
    assert_eq!((row.text("actor"), &row["supersedes"]), ("claude", &json!([old])));
    assert_eq!((row.text("freshness"), &row["effective_confidence"]), ("stale", &json!(0.5)));
    let ages = codex.call("memory_freshness", json!({ "entity": "api", "key": "port" }));
    assert_eq!(ages.column("rows", "reverified_at"), [reverified.text("reverified_at")]);
    assert_eq!(ages["policy"]["volatile_stale_hours"], 0);
    assert_eq!(codex.call("memory_sweep_candidates", json!({})).column("rows", "fact_id"), [new]);
}

#[test]
fn only_real_disagreements_are_contradictions_and_a_dismissed_one_stays_so() {
    let machine = sandbox();
    let shop = machine.repo("shop");
    let (claude, codex) = (shop.agent("claude"), shop.agent("codex"));
    for (key, one, spelling, other) in [
        ("tls", "yes", "tls", "true"),
        ("deployed", "true", "deployed", "no"),
        ("db_port", "5432", "dbPort", "6543"),
    ] {
        store(&claude, fact(key, one));
        store(&codex, fact(spelling, other));
    }
    let found = claude.call("memory_contradictions", json!({}));
    assert_eq!(found.column("candidates", "key"), ["db_port", "deployed"]);
    assert_eq!(found["candidates"][1]["reason"], "opposite_polarity_same_entity_key");

    let items = found.column("candidates", "review_id");
    shop.baton(&format!("review resolve {} --dismiss", items[0])).ok();
    assert_has!(shop.baton(&format!("review show {}", items[1])).ok(), "> true", "> no", "--merge");
    shop.baton(&format!("review resolve {} --merge staging", items[1])).ok();
    machine.stop();
    assert_eq!(claude.call("memory_contradictions", json!({}))["count"], 0);
    assert_eq!(values(&claude, json!({ "query": "deployed", "top_k": 1 })), "staging");
}

#[test]
fn every_guard_refuses_with_its_reason_and_changes_nothing() {
    let machine = sandbox();
    let shop = machine.repo("shop");
    let claude = shop.agent("claude");
    let with = |key: &str, more| store(&claude, fact(key, "1").with(more));
    let [plain, deleted, pinned, listed] =
        ["port", "Port", "PORT", "p-ort"].map(|key| with(key, json!({})));
    claude.call("delete_fact", json!({ "fact_id": deleted }));
    shop.baton(&format!("memory pin {pinned}")).ok();
    let guards = [
        ("f_none".to_owned(), "target_not_found"),
        (
            store(&shop.agent("codex"), fact("port", "1").with(json!({ "private": true }))),
            "target_not_found",
        ),
        (deleted, "target_deleted"),
        (pinned, "target_pinned"),
        (listed.clone(), "target_pinned"),
        (with("port", json!({ "private": true })), "target_private"),
        (with("po-rt", json!({ "source_receipt": "r1" })), "target_receipt_linked"),
        (with("por-t", json!({ "confidence": 1.0 })), "target_high_confidence"),
        (with("host", json!({})), "invalid_request"),
    ];
    let entries = machine.entries();
    for (target, reason) in guards {
        let input = json!({ "entity": "api", "key": "port", "canonical_value": "1", "target_fact_ids": [plain, target], "protected_fact_ids": [listed] });
        claude.refused("memory_consolidate", input).names(reason);
    }
    assert_eq!(machine.entries(), entries);
}

#[test]
fn an_agents_edit_of_a_pinned_fact_waits_for_the_person() {
    let shop = project();
    let claude = shop.agent("claude");
    let id = store(&claude, fact("port", "80").with(json!({ "horizon_class": "stable" })));
    claude.refused("memory_pin", json!({ "fact_id": id })).is("CAPABILITY_DENIED");
    shop.baton(&format!("memory pin {id}")).ok();
    let edit = json!({ "fact_id": id, "new_value": "8080", "reason": "moved" });
    assert_eq!(claude.call("memory_edit", edit.clone())["outcome"], "proposed");
    assert_eq!(values(&claude, json!({})), "80");

    let queue = shop.baton("review list").json();
    shop.baton(&format!("review resolve {} --approve", queue.column("items", "review_id")[0])).ok();
    let viewed = &claude.call("memory_view", json!({}))["facts"][0];
    assert_eq!((viewed.text("value"), viewed.text("horizon_class")), ("8080", "stable"));
    assert_eq!(viewed["pinned"], true);
    assert_eq!(
        claude.call("memory_history", json!({ "fact_id": id }))["facts"][1]["reason"],
        "moved"
    );
    claude.refused("memory_edit", edit).is("CONFLICT").names(viewed.text("id"));
}

#[test]
fn the_person_adds_searches_and_deletes_in_the_terminal() {
    let shop = project();
    let first = shop.baton("memory add api port 80").json();
    let first = first.text("fact_id");
    let second = shop.baton("memory add api port").arg("8080\u{1b}[2J").json();
    let second = second.text("fact_id");
    let found = shop.baton("memory search api port").ok();
    assert_has!(found, second, "8080");
    assert_lacks!(found, first, "\u{1b}");
    assert_has!(
        shop.baton(&format!("memory show {second}")).ok(),
        "> 8080",
        format!("replaces {first}")
    );
    assert_has!(shop.baton(&format!("memory pin {second}")).ok(), "pinned");
    assert_lacks!(shop.baton(&format!("memory unpin {second}")).ok(), "pinned");
    shop.baton(&format!("memory delete {second}")).ok();
    assert_has!(shop.baton("memory search").ok(), "No facts found.");
    for words in ["api port", first] {
        assert_has!(shop.baton(&format!("memory history {words}")).ok(), first, second, "deleted");
    }
    shop.baton("memory show f_none").refused().is("NOT_FOUND");
}

#[test]
fn with_five_thousand_facts_every_read_is_small_and_counts_the_rest() {
    let machine = sandbox();
    machine.configure("port = 0\n[freshness]\nvolatile_stale_hours = 0\n");
    let shop = machine.repo("shop");
    for agent in ["claude", "codex"] {
        let fact = |n| json!({ "entity": format!("service {n}"), "key": "owner", "value": agent.repeat(if n > 2495 { 2000 } else { 1 }), "horizon_class": "volatile" });
        shop.agent(agent)
            .call("store_facts", json!({ "facts": (0..2500).map(fact).collect::<Vec<_>>() }));
    }
    let gemini = shop.agent("gemini");
    for (read, list, total) in [
        ("query_facts", "rows", 5000),
        ("memory_view", "facts", 5000),
        ("memory_freshness", "rows", 5000),
        ("memory_sweep_candidates", "rows", 5000),
        ("memory_contradictions", "candidates", 2500),
        ("list_entities", "entities", 2500),
    ] {
        let reply = gemini.call(read, json!({}));
        let shown = reply.list(list).len() as u64;
        assert!(shown > 1 && reply.to_string().len() < 10_000, "{read}: {reply}");
        assert_eq!(shown + reply.number("left_out"), total, "{read}");
    }
    assert!(gemini.call("memory_queue", json!({})).to_string().len() < 10_000);
    assert!(shop.baton("call review_list {}").json().to_string().len() < 10_000);
}

#[test]
fn a_word_is_found_under_the_particles_of_its_language() {
    let claude = project().agent("claude");
    let texts = [
        ("배포는 금요일에 하지 않습니다", "배포 배포를 배포합니다 금요일"),
        ("세션은 Redis에 저장합니다", "Redis redis를 세션 저장"),
        ("자동백업의 값은 8080번", "백업 값을 8080"),
        ("주간회의는 짧게", "회의 회의를"),
        ("השרת רץ בKafka", "שרת לשרת kafka"),
        ("نحفظ بالخادِم والـNginx", "خادم الخادم nginx"),
        ("Новый кластер живёт в Dockerе", "кластера нового docker"),
        ("সার্ভারের ঠিকানা", "সার্ভার সার্ভারে"),
    ];
    for (key, (text, _)) in texts.iter().enumerate() {
        store(&claude, fact(&key.to_string(), text));
    }
    for (text, queries) in texts {
        for query in queries.split(' ') {
            assert_eq!(values(&claude, json!({ "query": query })), text, "{query}");
        }
    }
}

#[test]
fn a_time_is_taken_as_git_prints_it() {
    let shop = project();
    let printed = |format: &str| shop.git(&format!("log -1 --format=%cd --date={format}")).ok();
    let stored = ["iso-strict", "default", "iso", "rfc", "unix", "raw"].map(|format| {
        let since = json!({ "valid_from": printed(format) });
        let id = store(&shop, fact(format, "x").with(since));
        shop.call("get_fact", json!({ "fact_id": id })).text("valid_from").to_owned()
    });
    assert!(stored.iter().all(|time| *time == stored[0]), "{stored:?}");
}

#[test]
fn different_states_are_contested_even_if_both_are_good_news() {
    let shop = project();
    let (claude, codex) = (shop.agent("claude"), shop.agent("codex"));
    for (first, second, outcome) in [
        ("active", "completed", "contested"),
        ("blocked", "failed", "contested"),
        ("passed", "Pass", "stored"),
    ] {
        store(&claude, fact(first, first));
        assert_eq!(codex.call("store_fact", fact(first, second))["outcome"], outcome);
    }
}

#[test]
fn a_failed_case_earns_no_reward_unless_one_is_given() {
    let claude = project().agent("claude");
    let case = json!({ "task": "Upgrade", "action": "Ran it", "outcome": "It ended" });
    let reward =
        |more| claude.call("record_case", case.clone().with(more))["case"]["reward"].take();
    assert_eq!(reward(json!({})), 1.0);
    assert_eq!(reward(json!({ "success": false })), 0.0);
    assert_eq!(reward(json!({ "success": false, "reward": 0.5 })), 0.5);
}

#[test]
fn the_person_reads_decisions_as_words() {
    let shop = project();
    let claude = shop.agent("claude");
    let decision =
        json!({ "action": "Use SQLite", "rationale": "offline", "alternatives": ["Redis"] });
    let id = claude.call("record_decision", decision).text("fact_id").to_owned();
    claude.checkpoint(json!({ "objective": "Cache", "decisions": ["Vacuum SQLite weekly"] }));
    let (found, shown) =
        (shop.baton("memory search sqlite").ok(), shop.baton("memory show").arg(id).ok());
    assert_has!(found, "Vacuum SQLite weekly");
    for printed in [found, shown] {
        assert_has!(printed, "Use SQLite (over Redis), because: offline");
        assert_lacks!(printed, "__decisions__", "{");
    }
}
