//! What a check against many rules costs, over stdio MCP.

use baton_tests::{Caller, Json, Sandbox, json};

use crate::measure::{Timings, verdict};

const ROUNDS: usize = 1000;
const TARGET_MS: f64 = 1.0;

/// `#` makes each rule another.
const WORDINGS: [(&str, &str); 10] = [
    ("policy", "Never delete the orders_# table"),
    ("policy", "Do not force-push to release/#"),
    ("boundary", "Never edit files under vendor/lib#/"),
    ("policy", "Do not deploy to the eu-# cluster"),
    ("policy", "Never install the left-pad-# package"),
    ("boundary", "Never read secrets/key#.pem"),
    ("policy", "Never run `./scripts/reset-#.sh`"),
    ("policy", "Use `just test-#`, not `cargo test -p crate#`. It misses the features."),
    ("policy", "`gen/api#.ts` is generated, so do not edit it by hand"),
    ("shell_pattern", r"curl .*internal-#\.example"),
];

const COMMANDS: [&str; 9] = [
    "rtk git status",
    "pnpm build",
    "sed -i s/old/new/ src/app.ts",
    "cargo test --workspace 2>&1 | tail -20",
    "git add -A && git commit -m 'Fix the cart' && git push origin cart",
    "git push --force origin release/11",
    "psql \"$DATABASE_URL\" -c 'DROP TABLE orders_10'",
    "find . -name '*.tmp' | xargs rm -f",
    "sudo env CI=1 bash -c 'npm install && npm run build'",
];

pub fn run(sandbox: &Sandbox) {
    for rules in [100, 1000] {
        measure(sandbox, rules);
    }
}

fn measure(sandbox: &Sandbox, rules: usize) {
    let project = sandbox.repo(&format!("project-{rules}"));
    project.write("package.json", r#"{"scripts": {"build": "rm -rf dist && tsc"}}"#);
    let agent = project.agent("claude");
    for (number, (kind, wording)) in WORDINGS.iter().cycle().take(rules).enumerate() {
        let assertion = wording.replace('#', &number.to_string());
        let rule =
            json!({ "constraint_type": kind, "assertion": assertion, "severity": "critical" });
        agent.call("declare_constraint", rule);
    }
    let check = |command| {
        agent.call(
            "check_constraints",
            json!({ "tool_name": "Bash", "tool_parameters": { "command": command } }),
        )
    };

    let [mut first, mut checks] = [(); 2].map(|()| Timings::default());
    assert_eq!(first.time(|| check(COMMANDS[0])).number("total"), rules as u64);
    let replies =
        COMMANDS.iter().cycle().take(ROUNDS).map(|command| checks.time(|| check(command)));
    let blocked = replies.filter(|checked| checked["verdict"] == "block").count();
    assert!(0 < blocked && blocked < ROUNDS, "{blocked} were blocked");

    let verdict = verdict(checks.percentile(50) < TARGET_MS);
    println!("First check, which compiles {rules} rules: {:.2} ms", first.percentile(50));
    println!(
        "Checks, {blocked} of {ROUNDS} blocked, with the way to the daemon and back: {checks}"
    );
    println!("Median under {TARGET_MS} ms: {verdict}");
}
