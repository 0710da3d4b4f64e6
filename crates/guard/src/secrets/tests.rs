//! Tests of masking. The sample secrets are assembled at run time, so that secret scanners do not flag this file.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;

fn noise(length: usize) -> String {
    let alphabet: Vec<_> = ('a'..='z').chain('0'..='9').chain('A'..='Z').collect();
    (0..length).map(|index| alphabet[(index * 23 + 5) % alphabet.len()]).collect()
}

fn pem(line_break: &str) -> String {
    let fence = |word| format!("-----{word} RSA {} KEY-----", "PRIVATE");
    [fence("BEGIN"), noise(64), noise(64), "Qw==".into(), fence("END")].join(line_break)
}

/// Puts `secret` in place of the `§` in `template`, and asserts that exactly that part is masked.
#[track_caller]
fn assert_masks(template: &str, secret: &str, kind: &str) {
    let text = template.replace('§', secret);
    let masked = mask(&text);
    assert_eq!(masked.text, template.replace('§', &format!("[secret:{kind}]")));
    assert_eq!(masked.found, [kind]);
    assert_eq!(find(&masked.text), []);
}

#[test]
fn a_token_is_named_by_its_shape_wherever_it_stands() {
    let token = format!("ghp_{}", noise(36));
    for template in [
        "§",
        "鍵は§です",
        r"one\n§\ntwo",
        "\x1b[1;32m§\x1b[0m",
        r"\u001b[32m§",
        r"next\u003d§",
        "next%3d§",
        "GH_TOKEN=§",
        "https://me:§@host/x",
        "Authorization: Bearer §",
    ] {
        assert_masks(template, &token, "github-token");
    }
    assert_masks("(§)", &format!("baton_{}_{}", noise(16), "3f".repeat(32)), "baton-key");
}

#[test]
fn private_keys_go_whole_however_their_lines_break() {
    for line_break in ["\n", "\r\n", r"\n", r"\\n", " ", "\n    ", "\n> ", "\" +\n \""] {
        assert_masks("before § after", &pem(line_break), "private-key");
    }
    assert_masks(r#"{"private_key": "§"}"#, &pem(r"\n"), "private-key");
    assert_masks("§\nand so on", &pem("\n")[..130], "private-key");
    let encrypted =
        pem("\n").replacen('\n', "\nProc-Type: 4,ENCRYPTED\nDEK-Info: AES-128-CBC,0F\n\n", 1);
    assert_masks("§", &encrypted, "private-key");
}

#[test]
fn urls_and_headers_keep_all_but_the_credential() {
    assert_masks("postgres://app:§@db:5432/app", "p@ss:w0rd", "url-password");
    assert_masks("redis://:§@cache", "tulips", "url-password");
    assert_masks("curl -H 'Authorization: Basic §' host", &noise(24), "authorization");
    assert_masks("https://host/x?api_key=§&page=2", &noise(20), "credential");
}

#[test]
fn passwords_are_found_by_their_setting() {
    for template in [
        "PASSWORD=§",
        "export PGPASSWORD='§'; psql",
        "db:\r\n  password: §\r\n",
        r#"{"dbPassword": "§", "port": 1}"#,
        r#"{\"password\":\"§\"}"#,
        "const PASSWORD: &str = \"§\";",
        "Server=db;Password=§;User Id=sa",
        "tool --password § --verbose",
        "mysql -u root -p§ shop",
        "curl -u admin:§ host",
        "CREATE USER app WITH PASSWORD '§';",
        "The password for the staging box is §.",
        "**Password:** §",
    ] {
        for password in ["tulips42", "Zü&9!kq#Lm"] {
            assert_masks(template, password, "password");
        }
    }
    assert_masks("DB_PASSWORD=§", "xK9<mQ(2v", "password");
    assert_masks("DB_PASS=§ make", "tulips", "password");
    assert_masks("passphrase = \"§\"", "plum otter violin crane", "password");
}

#[test]
fn ids_code_and_placeholders_are_left_alone() {
    let artefact = format!("token: art_{}", "3f".repeat(32));
    for text in [
        &artefact,
        "commit 9c1e4b7a02d35f68e1a4c7b90d2f5e8a3b6c9d01, id 7d3f0c52-91ab-4e6d-8c21-5f0a9b3e7d14",
        "let token = lexer.next_token(); let password = form.password;",
        "fn login(password: &str, api_key: Option<String>, secret: [u8; 32], token: Token2) {}",
        "connect(password=password, token=self.token2())",
        "password = input(\"Password: \") or read(\"x\")",
        "PASSWORD=$DB_PASSWORD TOKEN=${TOKEN} API_KEY=<your key> SECRET=$(cat file)",
        "api_key: ${{ secrets.API_KEY }}\npassword: string\nAPI_KEY=your-key-goes-here",
        r#"PASSWORD=os.getenv("X"); token = '[a-z0-9]+'; api_key="not-needed""#,
        r#"{"prompt": "say \"Password: \"", "ids": ["c1"]}"#,
        "password_hashing: argon2id, token_budget=12000, PWD=/home/me2",
        "postgres://user:password@host, http://host:8080/a@b, ssh://git@host:22, x://a:${B}@c",
        "Authorization: Bearer $TOKEN, or Authorization: Bearer YOUR_TOKEN",
        "The password is required. The token: expired. risk-assessment-for-the-2026-release",
    ] {
        assert!(matches!(mask(text).text, Cow::Borrowed(_)), "{}", mask(text).text);
    }
}

#[test]
fn a_field_name_gives_away_a_shapeless_value() {
    for field in [
        "password",
        "db.password",
        "apiKey",
        "X-API-Key",
        "SECRET_KEY_BASE",
        "token",
        "password_prod",
    ] {
        assert!(is_secret_name(field), "{field}");
        let masked = mask_value_of(field, "tulips42");
        assert!(masked.found.len() == 1 && !masked.text.contains("tulips"), "{field}");
        assert_eq!(mask_value_of(field, &masked.text).found, [""; 0]);
    }
    for field in [
        "password_hashing",
        "token_budget",
        "key",
        "public_key",
        "has_password",
        "next_page_token",
        "",
    ] {
        assert!(!is_secret_name(field), "{field}");
    }
    for value in ["$DB_PASSWORD", "<password>", "", "********", "kept in the team vault"] {
        assert_eq!(mask_value_of("password", value).text, value);
    }
    assert_eq!(mask_value_of("api_key", &format!("npm_{}", noise(36))).found, ["npm-token"]);
}

#[test]
fn a_secret_cannot_pose_as_a_marker() {
    assert_masks("[secret:§]", &format!("pul-{}", "3f".repeat(20)), "pulumi-token");
}

fn fragments() -> impl Strategy<Value = String> {
    let fixed = "password|TOKEN|api_key|=|: | |\"|'|\\|\n|://|@|:|é|[secret:|[secret:jwt]|]|Bearer |&|_| is ";
    let mut pieces: Vec<_> = fixed.split('|').map(String::from).collect();
    pieces.extend([
        noise(9),
        format!("ghp_{}", noise(36)),
        format!("AKIA{}", "Q7".repeat(8)),
        pem("\n"),
    ]);
    prop::collection::vec(prop::sample::select(pieces), 0..24).prop_map(|pieces| pieces.concat())
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 2000,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn masking_twice_changes_nothing(text in fragments()) {
        prop_assert_eq!(find(&mask(&text).text), []);
        let once = mask_value_of("password", &text).text;
        prop_assert_eq!(&mask_value_of("password", &once).text, &once);
    }
}
