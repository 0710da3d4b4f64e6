use proptest::prelude::*;
use proptest::strategy::ValueTree;
use proptest::test_runner::{RngSeed, TestRunner};
use tiktoken_rs::{cl100k_base_singleton, o200k_base_singleton};

use super::{clip, estimate};

const ENGLISH: &str = "The importer now reads every row before it writes any, so a bad file leaves \
    the store as it was. We decided against retrying on a timeout, because the payment service \
    does not promise that a second request is harmless. Next, move the remaining callers to the \
    new interface and delete the old one. It isn't clear yet whether the nightly job still needs \
    its own database user; ask before changing the permissions.";

const WRITTEN: &[(&str, &str)] = &[
    ("English", ENGLISH),
    (
        "jargon",
        "Refactor idempotent webhook deduplication; memoize tokenizer, debounce inotify, \
        unmarshal protobuf via serde, shard Postgres, rotate Kubernetes OAuth credentials in nginx",
    ),
    ("Rust", include_str!("meter.rs")),
    ("TOML", include_str!("../../../../Cargo.toml")),
    (
        "script",
        "for(let i=0;i<xs.length;i++){if(!/^[a-f\\d]{8}$/.test(xs[i].id))throw new \
        Error(`bad ${i}`);acc[k]??=[];}\n\tif err != nil {\r\n\t\treturn nil, errors.Wrap(err)\r\n\t}",
    ),
    (
        "JSON",
        r#"{"id":4021,"tags":["db","ci"],"owner":{"name":"api","ttl":3600.5},"ok":true,"at":"2031-04-09T17:05:33Z"}"#,
    ),
    (
        "paths",
        "crates/core/src/work/resume.rs ui/src/hooks/useWorkList.tsx /usr/lib/x86_64-linux-gnu/libssl.so.3 \
        C:\\Users\\dev\\AppData\\Roaming\\npm node_modules/@tauri-apps/api/dist/index.mjs",
    ),
    (
        "Chinese",
        "登录前先验证用户身份，然后把会话写入数据库。下一步：修复缓存过期的问题，并补充单元测试。",
    ),
    (
        "traditional Chinese",
        "登入前先驗證使用者身分，然後把連線階段寫進資料庫。請繼續處理權限與錯誤訊息。",
    ),
    (
        "Japanese",
        "ログインの前に利用者を確認します。次はキャッシュの期限切れを直して、単体テストを追加してください。",
    ),
    (
        "Korean",
        "로그인 전에 사용자를 확인합니다. 다음 단계는 캐시 만료 문제를 고치고 단위 테스트를 추가하는 것입니다.",
    ),
    (
        "Russian",
        "Перед входом проверяем пользователя. Дальше нужно исправить устаревание кэша и добавить тесты.",
    ),
    (
        "Ukrainian",
        "Перед входом перевіряємо користувача. Далі слід виправити застарівання кешу й додати тести.",
    ),
    (
        "German",
        "Vor der Anmeldung prüfen wir den Benutzer. Als Nächstes muss der Zwischenspeicher geleert werden.",
    ),
    (
        "Italian",
        "Prima di salvare controlliamo ogni riga del documento, poi aggiorniamo la tabella degli ordini.",
    ),
    ("emoji", "✅ 🚀 🎉🔥 👩‍👩‍👧‍👦 🇯🇵 ⚠️ 👍🏽 🧪🦀 ❤️"),
];

const GENERATED: &[(&str, &str)] = &[
    ("hex", "([0-9a-f]{40} ){40}"),
    ("upper hex", "[0-9A-F]{2000}"),
    ("base32", "(cp_[a-z2-7]{13} ){100}"),
    ("upper base32", "([A-Z2-7]{26}\n){60}"),
    ("base64", "[A-Za-z0-9+/]{2000}"),
    ("letters", "([a-z]{3,12} ){200}"),
    ("UUIDs", "([0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12} ){40}"),
    ("digits", "([0-9]{1,12}[ ,.]){200}"),
    ("printable", "[ -~]{2000}"),
    ("punctuation", "[!-/:-@]{1000}"),
    ("rare Chinese", "[一-鿿]{500}"),
    ("rarer Chinese", "[㐀-䶵𠀀-𪛖]{500}"),
    ("rare Korean", "[가-힣]{500}"),
    ("rare emoji", "[🌀-🙏🤐-🧿]{500}"),
];

fn real_count(text: &str) -> usize {
    let counts = [cl100k_base_singleton(), o200k_base_singleton()]
        .map(|tokenizer| tokenizer.encode_ordinary(text).len());
    counts[0].max(counts[1])
}

#[test]
fn real_counts_stay_within_five_percent_above_the_estimate() {
    let mut runner = TestRunner::deterministic();
    let written = WRITTEN.iter().map(|&(kind, text)| (kind, text.to_owned()));
    let generated = GENERATED
        .iter()
        .map(|&(kind, pattern)| (kind, pattern.new_tree(&mut runner).unwrap().current()));
    let too_low: Vec<_> = written
        .chain(generated)
        .map(|(kind, text)| (kind, estimate(&text), real_count(&text)))
        .inspect(|(kind, estimated, real)| println!("{kind}: {estimated} for {real}"))
        .filter(|(_, estimated, real)| real * 100 > estimated * 105)
        .collect();
    assert_eq!(too_low, []);
}

#[test]
fn english_wastes_little_budget() {
    assert!(estimate(ENGLISH) * 100 <= real_count(ENGLISH) * 125);
}

#[test]
fn clipping_ends_on_a_word_where_there_is_one() {
    assert_eq!(clip("one two three", 50), "one two three");
    assert_eq!(clip("one two internationalisation four", 5), "one two…");
    assert_eq!(clip("用户用户用户用户", 5), "用户用…");
    assert_eq!(clip("one two", 0), "");
    assert!(clip(&format!("id {}", "a1".repeat(200)), 100).len() > 90);
}

#[test]
fn no_character_repeats_for_free() {
    for character in (' '..='~').chain(['\n', '\t', 'я']) {
        let text = character.to_string().repeat(5000);
        assert!(clip(&text, 20).len() < 400, "{character:?}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(7), ..Default::default() })]

    #[test]
    fn lines_can_be_budgeted_apart(lines in prop::collection::vec("[ -~é用я]{0,30}", 1..8)) {
        let apart: usize = lines.iter().map(|line| estimate(line)).sum();
        prop_assert!(estimate(&lines.join("\n")) < apart + lines.len());
    }

    #[test]
    fn a_clip_is_a_prefix_that_fits(text in "([ -~]{1,9} |\\PC|\n){0,30}", budget in 0..80_usize) {
        let clipped = clip(&text, budget);
        prop_assert!(estimate(&clipped) <= budget);
        prop_assert!(text.starts_with(clipped.trim_end_matches('…')));
        prop_assert_eq!(clipped == text, estimate(&text) <= budget);
    }
}
