//! Recognises the commands that test, build or lint.

use baton_guard::ScriptCommand;
use serde::{Deserialize, Serialize};

/// Programs that always count as running tests, whatever their arguments.
const TEST_PROGRAMS: &str = "pytest py.test unittest tox nox jest vitest mocha ava tap rspec phpunit pest ctest bats \
                             gotestsum ginkgo behave busted prove nose2";
const BUILD_PROGRAMS: &str = "tsc tsgo vue-tsc svelte-check eslint oxlint stylelint mypy pyright basedpyright flake8 \
                              pylint rubocop shellcheck hadolint staticcheck phpstan psalm swiftlint ktlint clang-tidy \
                              actionlint yamllint markdownlint py_compile compileall javac msbuild";
/// Programs whose subcommand says whether they test, build or lint, as in `cargo test`.
const TOOLCHAINS: &str = "cargo go dotnet swift zig deno dart flutter mix stack cabal dune ruff biome golangci-lint \
                          playwright cypress next vite astro nuxt ng bazel bazelisk buck2 meson terraform tofu helm buf \
                          ty forge gleam lein rails artisan manage.py";
/// Programs that run a project's own tasks. Any of their operands may be the name of a task.
const TASK_RUNNERS: &str = "make gmake just task mise npm pnpm yarn bun turbo nx lerna rake gradle gradlew mvn mvnw sbt \
                            composer ninja xcodebuild invoke poe hatch pdm pixi mage";
/// Programs that run the command in their arguments.
const WRAPPERS: &str = "env time timeout gtimeout nice nohup sudo command exec stdbuf xvfb-run npx bunx pnpx uvx dotenv \
                        cross-env corepack";
/// Programs that run another command after a subcommand such as `run` or `exec`, as in `uv run pytest`.
const ENVIRONMENTS: &str = "uv poetry pipenv pdm hatch pixi conda bundle mise asdf direnv rustup nix npm pnpm yarn bun \
                            docker docker-compose podman coverage devbox";
const INTERPRETERS: &str = "python python3 py node tsx ruby php sh bash zsh pwsh";

const TEST_WORDS: &str = "test tests nextest spec e2e unittest";
const BUILD_WORDS: &str = "build compile check checks lint clippy vet typecheck tsc types verify validate analyze assemble";
/// Words that show that a task or script is not a test, build or lint: it does something else, or never ends.
const OTHER_WORDS: &str = "install add remove uninstall update view info why ls list tasks init create generate gen \
                           clean watch dev serve setup help";

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Kind {
    Test,
    /// A build, a type check or a lint.
    Build,
    /// A project's own task, such as `make check`, which may run tests, builds or both.
    Mixed,
}

impl Kind {
    /// Whether a command is a test, a build or a project task. `None` if it is none of these.
    pub fn of(command: &ScriptCommand) -> Option<Self> {
        const ONLY_ASKS: &str = "--help -h --version --dry-run --collect-only --list -list";
        // `kind_of` recurses once for each wrapper such as `env` or `sudo`, so limiting the words limits the recursion.
        let start: Vec<_> = command.words.iter().take(40).map(String::as_str).collect();
        kind_of(&start).filter(|_| !command.words.iter().any(|word| is_in(ONLY_ASKS, word)))
    }
}

fn kind_of(words: &[&str]) -> Option<Kind> {
    let (path, arguments) = words.split_first()?;
    let name = path.rsplit(['/', '\\']).next()?.trim_end_matches(".exe");
    let program = name.split('@').next()?;
    let program = if program.starts_with("python3.") { "python3" } else { program };
    let has = |flags: &str| arguments.iter().any(|word| is_in(flags, word));
    let operands = operands(arguments);
    let wrapped = || kind_of(&arguments[arguments.iter().position(|it| is_known(it))?..]);

    if is_in(WRAPPERS, program) {
        let is_setting = |word: &&&str| {
            word.starts_with(|c: char| c == '-' || c.is_ascii_digit()) || word.contains('=')
        };
        let inner = &arguments[arguments.iter().take_while(is_setting).count()..];
        return kind_of(inner).filter(|_| program != "command" || !has("-v"));
    }
    if is_in(ENVIRONMENTS, program)
        && has("run exec x dlx develop")
        && let Some(kind) = wrapped()
    {
        return Some(kind);
    }
    match program {
        _ if is_in(TEST_PROGRAMS, program) => Some(Kind::Test),
        _ if is_in(BUILD_PROGRAMS, program) => Some(Kind::Build),
        "cargo" | "ruff" | "deno" if has("fmt format") => has("--check").then_some(Kind::Build),
        "prettier" | "black" | "rustfmt" | "isort" => has("--check").then_some(Kind::Build),
        "cmake" => has("--build").then_some(Kind::Build),
        "golangci-lint" | "pre-commit" => has("run").then_some(Kind::Build),
        "cypress" if has("run") => Some(Kind::Test),
        "node" | "tsx" if has("--test") => Some(Kind::Test),
        "node" if has("--check") => Some(Kind::Build),
        "make" | "gmake" if has("-n") => None,
        "make" | "gmake" | "ninja" if matches!(operands[..], [] | ["all"]) => Some(Kind::Build),
        "mvn" | "mvnw" if has("package install verify") => Some(Kind::Mixed),
        "npm" | "pnpm" | "yarn" | "bun" if has("install i add remove exec dlx") => None,
        "npm" if operands.first() == Some(&"ci") => None,
        _ if is_in(TOOLCHAINS, program) => named(operands.first()?),
        _ if is_in(TASK_RUNNERS, program) => {
            if operands.first().is_some_and(|first| is_in(OTHER_WORDS, first) && *first != "clean")
            {
                return None;
            }
            let tasks = operands.iter().take(4).filter(|task| !task.contains(['/', ' ']));
            let kinds: Vec<_> = tasks.filter_map(|task| task_kind(task)).collect();
            let own_program = || kind_of(&operands).filter(|_| is_in("pnpm yarn bun", program));
            kinds
                .into_iter()
                .reduce(|a, b| if a == b { a } else { Kind::Mixed })
                .or_else(own_program)
        }
        _ if is_in(INTERPRETERS, program) => match arguments {
            _ if has("-c -e -") && !has("-m") => None,
            ["-m", module @ ..] => kind_of(module),
            _ if is_known(operands.first()?) => kind_of(&operands),
            _ => script_kind(operands.first()?),
        },
        _ if path.contains('/') => script_kind(path),
        _ => None,
    }
}

/// Whether a word names a program that can run a test, build or lint.
fn is_known(word: &str) -> bool {
    let name = word.rsplit('/').next().unwrap_or(word);
    let lists = [TEST_PROGRAMS, BUILD_PROGRAMS, TOOLCHAINS, TASK_RUNNERS, INTERPRETERS];
    lists.iter().any(|list| is_in(list, name)) || is_in("prettier black pre-commit", name)
}

/// The arguments before any `--` that are neither flags nor the values of common ones.
fn operands<'a>(arguments: &[&'a str]) -> Vec<&'a str> {
    const VALUED: &str = "-C -f -j -F --filter --prefix --dir --cwd --workspace --manifest-path";
    let own = arguments.split(|word| *word == "--").next().unwrap_or_default();
    let is_value = |at: usize| at > 0 && is_in(VALUED, own[at - 1]);
    let is_operand =
        |&at: &usize| !own[at].starts_with(['-', '+']) && !own[at].contains('=') && !is_value(at);
    (0..own.len()).filter(is_operand).map(|at| own[at]).collect()
}

fn named(word: &str) -> Option<Kind> {
    match word {
        _ if is_in(TEST_WORDS, word) => Some(Kind::Test),
        _ => is_in(BUILD_WORDS, word).then_some(Kind::Build),
    }
}

/// Guesses whether a task tests or builds from its name, such as `test:unit`, `testDebugUnitTest` or `run_tests`.
fn task_kind(name: &str) -> Option<Kind> {
    let name = heck::ToSnakeCase::to_snake_case(name);
    let words = || name.split('_');
    if words().any(|word| is_in(OTHER_WORDS, word)) {
        None
    } else if words().any(|word| is_in(TEST_WORDS, word)) {
        Some(Kind::Test)
    } else if words().any(|word| is_in("check checks verify validate ci", word)) {
        Some(Kind::Mixed)
    } else {
        words().find_map(named)
    }
}

/// Guesses whether a script tests or builds from its path, such as `./run_tests.sh`, `scripts/lint` or `tests/run`.
fn script_kind(path: &str) -> Option<Kind> {
    let mut parts = path.rsplit('/');
    let name = parts.next()?;
    match name.rsplit_once('.').map_or(name, |(stem, _)| stem) {
        "run" => task_kind(parts.next()?),
        _ if matches!(path, "/bin/test" | "/usr/bin/test") => None,
        stem => task_kind(stem),
    }
}

fn is_in(list: &str, word: &str) -> bool {
    list.split_ascii_whitespace().any(|item| item == word)
}
