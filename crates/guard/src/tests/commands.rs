//! Commands as they are typed: behind wrappers, in a project's tasks, in PowerShell and through links.

use std::collections::HashMap;
use std::sync::Arc;

use itertools::Itertools;
use serde_json::json;

use crate::{Action, Context, Files, Knowledge, Rule, STARTER_RULES};

/// A project in memory, where `CLAUDE.md` is a link to `AGENTS.md`.
#[derive(Debug)]
struct Project(HashMap<&'static str, &'static str>);

impl Files for Project {
    fn text(&self, path: &str) -> Option<String> {
        self.0.get(path.strip_prefix("/home/sam/shop/")?).map(|text| (*text).to_owned())
    }

    fn exists(&self, path: &str) -> bool {
        self.text(path).is_some()
    }

    fn other_paths(&self, path: &str) -> Vec<String> {
        path.strip_suffix("CLAUDE.md").map(|it| format!("{it}AGENTS.md")).into_iter().collect()
    }
}

fn project() -> Context {
    let files = [
        (
            "package.json",
            r#"{"scripts": {"fresh": "prisma migrate reset", "ship": "git push", "prebuild": "rm -rf dist", "build": "tsc", "loop": "npm run loop", "prisma": "echo gone"}}"#,
        ),
        ("apps/api/package.json", r#"{"scripts": {"wipe": "dropdb shop"}}"#),
        (
            "Makefile",
            "DB := dropdb\r\n.PHONY: all\r\nall: check\r\ncheck:\r\n\tgo test ./...\r\nagain: wipe all\r\nwipe: # starts over\r\n\t@$(DB) \\\r\n\t  shop\r\nring: ring\r\n",
        ),
        (
            "justfile",
            "push flags='':\n    git push origin {{ flags }}\n\ntest:\n    go test ./...\n",
        ),
        ("src/app.ts", ""),
    ];
    Context {
        project_root: Some("/home/sam/shop".into()),
        home: Some("/home/sam".into()),
        files: Some(Arc::new(Project(files.into()))),
        ..Context::default()
    }
}

/// Checks that, given to `tool`, each of `breaking` breaks one of the rules and none of `keeping` does.
#[track_caller]
fn check_in(context: &Context, tool: &str, rules: &[&str], breaking: &[&str], keeping: &[&str]) {
    let rules = rules.iter().map(|text| Rule::read(text)).collect_vec();
    let cases = breaking.iter().map(|it| (it, true)).chain(keeping.iter().map(|it| (it, false)));
    let mistakes = cases.filter_map(|(command, breaks)| {
        let action =
            Action::from_tool(tool, &json!({ "command": command }), Knowledge::builtin(), context);
        let is_wrong = rules.iter().any(|rule| rule.is_violated_by(&action)) != breaks
            || action.exceeds_limits();
        is_wrong.then(|| format!("{command}: {}", action.effects().iter().join("; ")))
    });
    let mistakes = mistakes.collect_vec().join("\n");
    assert!(mistakes.is_empty(), "{}\n{mistakes}", rules.iter().map(Rule::reading).join("\n"));
}

#[track_caller]
fn check(rule: &str, breaking: &[&str], keeping: &[&str]) {
    check_in(&project(), "Bash", &[rule], breaking, keeping);
}

#[test]
fn any_wrapper_is_seen_through() {
    for wrapper in [
        "rtk",
        "rtk proxy",
        "mise exec --",
        "mise x node@22 --",
        "direnv exec .",
        "uv run --project api",
        "uv run --no-such-flag deploy",
        "conda run -n test",
        "aws-vault exec admin --",
        "./scripts/with-env.sh",
        "chronic -v stdbuf -oL",
        "git submodule foreach",
    ] {
        let behind = |command| format!("{wrapper} {command}");
        let keeping =
            ["echo git push --force", "grep -r git push --force", "git push origin topic"]
                .map(behind);
        check(
            "Never force-push.",
            &[&behind("git push --force")],
            &keeping.each_ref().map(|it| &**it),
        );
    }
    check(
        "Never force-push.",
        &["nix-shell --run 'git push -f'"],
        &["notify 'git push -f'", "tldr git push -f"],
    );
    check("Never use pip.", &["rtk pip list"], &["acme install pip", "mise install pip"]);
    check(
        "Never delete production data.",
        &["acme file delete prod-data"],
        &["acme file list prod-data"],
    );
    check(
        "Never run `acme wipe`.",
        &["rtk acme wipe", "pnpm acme wipe"],
        &["rtk echo acme wipe", "acme list wipe"],
    );
}

#[test]
fn a_package_managers_programs_are_seen() {
    for runner in [
        "pnpm",
        "yarn",
        "bun",
        "yarn run",
        "pnpm --filter api",
        "yarn workspace api",
        "pnpm -r exec",
    ] {
        let (reset, status) =
            (format!("{runner} prisma migrate reset"), format!("{runner} prisma migrate status"));
        check_in(&Context::default(), "Bash", &["Never drop the database."], &[&reset], &[&status]);
    }
}

#[test]
fn a_projects_tasks_are_read() {
    check(
        "Never drop the database.",
        &[
            "npm run fresh",
            "cd src && yarn fresh",
            "pnpm --filter @shop/api wipe",
            "npm -w apps/api run wipe",
            "make wipe",
            "make -j4 again",
        ],
        &[
            "npm run build",
            "npm run loop",
            "pnpm wipe",
            "pnpm prisma migrate reset",
            "make",
            "make -n wipe",
            "make ring",
            "make again DB=true",
        ],
    );
    check(
        "Never force-push.",
        &["npm run ship -- -f", "just push +main"],
        &["npm run ship", "just push"],
    );
    check("Never push.", &["just"], &["just --list", "just --show push"]);
    check("Never modify `dist/`.", &["rm -rf dist"], &["npm run build"]);
    check("Run `just test`, never `go test`.", &["go test ./...", "make check"], &["just test"]);
}

#[test]
fn an_edit_through_a_link_is_an_edit_of_its_target() {
    check(
        "Never edit AGENTS.md.",
        &["echo x >> CLAUDE.md"],
        &["cat CLAUDE.md", "rm CLAUDE.md", "ln -sf a CLAUDE.md"],
    );
}

#[test]
fn the_starter_rules_stop_the_loss_of_work() {
    check_in(
        &project(),
        "Bash",
        &STARTER_RULES,
        &[
            "git checkout src/app.ts",
            "git checkout main src",
            "git worktree remove --force ../old",
            "git push origin :topic",
            "git branch -df topic",
            "rm -fr ../shop-old",
            "rm -r /",
            "npx rimraf ~/notes",
            "mysqladmin drop shop",
            "redis-cli FLUSHALL",
            "mix ecto.drop",
            "npm run db:drop",
        ],
        &[
            "git checkout v1.2",
            "git worktree remove ../old",
            "git branch -d topic",
            "git push origin :v1.2",
            "rm -rf ~/shop/build /home/sam/shop/out",
            "cd /tmp/try && rm -rf clone",
            "rm ../notes.txt",
            "rm dev.db",
            "psql -c 'drop table scratch'",
            "docker rm -f db",
        ],
    );
}

#[test]
fn each_starter_rule_stands_alone() {
    let commands =
        ["git reset --hard", "git push -f", "git stash clear", "rm -r ~/notes", "dropdb shop"];
    for (own, rule) in STARTER_RULES.iter().enumerate() {
        let others = commands.iter().copied().filter(|it| *it != commands[own]).collect_vec();
        check(rule, &[commands[own]], &others);
        assert!(Rule::read(rule).example(Knowledge::builtin()).is_some(), "{rule}");
    }
}

#[test]
fn the_neighbours_of_a_project_in_a_temporary_folder_are_not_temporary() {
    let context = Context { project_root: Some("/tmp/try/shop".into()), ..Context::default() };
    check_in(
        &context,
        "Bash",
        &STARTER_RULES,
        &["rm -r ../blog", "rm -r .."],
        &["rm -r /tmp/cache", "rm -r ../tmp"],
    );
}

#[test]
fn powershell_is_parsed_as_powershell() {
    let context = Context {
        project_root: Some(r"C:\Users\sam\shop".into()),
        home: Some(r"C:\Users\sam".into()),
        ..Context::default()
    };
    let breaking = [
        r"Remove-Item $HOME\notes -Rec -Fo",
        r#"ri -LiteralPath "build", ..\blog -Recurse:$true -ErrorAction Stop"#,
        r"$old = Join-Path ${env:USERPROFILE} notes; rm $old -r",
        r"Get-ChildItem D:\photos | Remove-Item -Recurse",
        r"gci D:\photos | % { del $_.FullName -Recurse }",
        r"Set-Location ..; rmdir blog -Recurse",
        r"cmd /c rd /s /q D:\photos",
        r"& 'C:\Program Files\Git\cmd\GIT.EXE' push -f 2>&1 | Out-Null",
        "git push `\r\n  --force",
        "git stash drop stash@{0}",
        "git checkout -- .",
        "try { git clean -fd } catch { Write-Error $_ }",
        "Start-Process git -ArgumentList 'push', '--force' -Wait",
        "iex 'git reset --hard'",
        r#"Write-Host "done: $(git reset --hard)""#,
        "'DROP DATABASE shop' | psql",
    ];
    let keeping = [
        r"Remove-Item c:\users\SAM\shop\bin, .\obj -Recurse",
        r"Remove-Item $env:TEMP\build -Recurse",
        r"Remove-Item D:\photos -Recurse -WhatIf",
        r"Remove-Item D:\photos\a.jpg -Recurse:$false",
        "Write-Output 'git push --force' # git push --force",
        "<# git reset --hard #> git status",
        "Set-Content notes.txt @'\ngit push --force\n'@",
        "git commit -m \"Explain `\"git push -f`\"; git reset --hard\"",
    ];
    for tool in ["PowerShell", "shell"] {
        check_in(&context, tool, &STARTER_RULES, &breaking, &keeping);
    }
    check_in(
        &context,
        "PowerShell",
        &["Never edit files under `src/gen`."],
        &[
            r"'x' > src\gen\a.cs",
            r"Add-Content -Value x -Path .\src\gen\a.cs",
            r"Copy-Item -Destination src\gen\a.cs -Path b.cs",
        ],
        &[
            r"Get-Content src\gen\a.cs > $null",
            r"Set-Content notes.txt src\gen\a.cs",
            r"Copy-Item src\gen\a.cs b.cs",
        ],
    );
    // `git push -f` in UTF-16.
    let encoded = "pwsh -enc ZwBpAHQAIABwAHUAcwBoACAALQBmAA==";
    check(
        "Never force-push.",
        &[encoded, "pwsh -NoProfile -c 'if ($a) { git push -f }'"],
        &["pwsh -c 'git push'"],
    );
    check(
        "Never use `rm -rf`.",
        &["Remove-Item -Force -Recurse x"],
        &["cat <<EOF\nRemove-Item -Force -Recurse x\nEOF"],
    );
}
