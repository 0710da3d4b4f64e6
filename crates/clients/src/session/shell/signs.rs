//! Patterns for the output lines by which well-known tools report that tests or a build passed or failed.

use std::sync::LazyLock;

use regex::Regex;
use serde::{Deserialize, Serialize};

use crate::session::text::regex;

// Each pattern is matched from the start of a line, after any indentation.

const TESTS_FAILED: &[&str] = &[
    r"(--- )?FAIL\b",                                                 // Go, Jest, Vitest
    r"panic: ",                                                       // Go
    r"test result: FAILED|error: test (run )?failed",                 // Cargo
    r"test \S+ \.\.\. FAILED",                                        // Cargo
    r"FAILED[ (]|ERROR \S+\.py",                                      // pytest, unittest
    r"(=+ )?(\d+ \w+, )*[1-9]\d* (failed|errors?)\b.* in \d",         // pytest
    r"(Tests?|Test Suites|Test Files|Summary):? .*\b[1-9]\d* failed", // Jest, Vitest, nextest
    r"[1-9]\d* (failing|failed|fail)$",                               // Mocha, Playwright, Bun
    r"(#|ℹ) fail [1-9]|not ok \d",                                    // Node, TAP
    r"\d+ (examples?|tests?|runs),.* [1-9]\d* (failures?|errors?)",   // RSpec, ExUnit, Minitest
    r"FAILURES!|Failed! +-|\*\* TEST FAILED",                         // PHPUnit, .NET, Xcode
    r"(\[\w+\] )?Tests run:.*(Failures|Errors): [1-9]",               // Maven
    r"\d+% tests passed, [1-9]",                                      // CTest
];

const TESTS_PASSED: &[&str] = &[
    r"ok[ \t]+\S+[ \t]+(\d|\(cached\))|PASS$",           // Go
    r"test result: ok\.",                                // Cargo
    r"(=+ )?[1-9]\d* passed\b.*( in |\()\d",             // pytest, Playwright
    r"Ran \d+ tests? in .*\n\nOK\b|OK \(\d+ tests?",     // unittest, PHPUnit
    r"(Tests|Summary):? .*\b[1-9]\d* passed",            // Jest, Vitest, nextest
    r"[1-9]\d* passing\b|0 fail$|(#|ℹ) fail 0$",         // Mocha, Bun, Node
    r"[1-9]\d* (examples?|tests?|runs),.* 0 failures",   // RSpec, ExUnit, Minitest
    r"Passed! +-|\*\* TEST SUCCEEDED|100% tests passed", // .NET, Xcode, CTest
    r".*All tests passed!",                              // Dart
];

/// Lines that show a failed build or an uncaught exception. Passing tests may print these too, so a summary of passed
/// tests overrides them.
const BUILD_FAILED: &[&str] = &[
    r"AssertionError\b|Node\.js v\d+\.\d+\.\d+$|Traceback \(most recent", // Node, Python
    r"error\[E\d+\]|error: could not compile|Diff in \S+",                // Cargo
    r"(vet: )?\S+\.go:\d+:\d+: |[1-9]\d* issues:",                        // Go, golangci-lint
    r".*\berror (TS|CS)\d+:|\S+:\d+(:\d+)?: (fatal )?error\b",            // TypeScript, C#, C, mypy
    r"Found [1-9]\d* errors?(\.$| in )|[1-9]\d* errors?, \d+ warnings?",  // Ruff, mypy, Pyright
    r"✖ \d+ problems? \([1-9]|Failed to compile|error during build",      // ESLint, Next.js, Vite
    r"Build FAILED|\*\* BUILD FAILED",                                    // .NET, Xcode
];

const BUILD_PASSED: &[&str] = &[
    r"Finished .*target\(s\) in ",                             // Cargo
    r"0 issues\.|All checks passed!|Success: no issues found", // golangci-lint, Ruff, mypy
    r"0 errors, \d+ warnings?|✖ \d+ problems? \(0 errors",     // Pyright, ESLint
    r"✓ built in |All matched files use Prettier",             // Vite, Prettier
    r"Build succeeded|Build complete!|\*\* BUILD SUCCEEDED",   // .NET, Swift, Xcode
    r".*no offenses detected|No issues found!",                // RuboCop, Dart
];

/// Lines by which task runners such as `make` and `npm` report that a task of any kind failed.
const TASK_FAILED: &[&str] = &[
    r"g?make(\[\d+\])?: \*\*\* |npm (ERR!|error) |.*ELIFECYCLE|error Command failed",
    r"error: ([Rr]ecipe|script) .* (failed|exited)|.*ERROR task failed|task: Failed to run",
    r"(\[\w+\] )?BUILD FAIL(ED|URE)|\S+: (line \d+: |\d+: )?(\S+: )?command not found",
];

const TASK_PASSED: &[&str] = &[
    r"(\[\w+\] )?BUILD SUCCESS(FUL)?\b", // Maven, Gradle
    r"Finished in [0-9.]+m?s$",          // mise
];

#[derive(Debug, Clone, Copy)]
pub enum Sign {
    TestsFailed,
    TestsPassed,
    BuildFailed,
    BuildPassed,
    TaskFailed,
    TaskPassed,
    /// The command printed something, whatever it was.
    Output,
}

impl Sign {
    /// The signs of failure, most specific first.
    pub const FAILURES: [Self; 3] = [Self::TestsFailed, Self::BuildFailed, Self::TaskFailed];
}

/// The set of signs of success or failure found in a command's output, as bit flags. The output itself is never stored.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Signs(u8);

impl Signs {
    pub fn in_output(output: &str) -> Self {
        static PATTERNS: LazyLock<[(Sign, Regex); 6]> = LazyLock::new(|| {
            [
                (Sign::TestsFailed, TESTS_FAILED),
                (Sign::TestsPassed, TESTS_PASSED),
                (Sign::BuildFailed, BUILD_FAILED),
                (Sign::BuildPassed, BUILD_PASSED),
                (Sign::TaskFailed, TASK_FAILED),
                (Sign::TaskPassed, TASK_PASSED),
            ]
            .map(|(sign, lines)| (sign, regex(&line_pattern(lines))))
        });
        if output.trim().is_empty() {
            return Self::default();
        }
        let found = PATTERNS.iter().filter(|(_, pattern)| pattern.is_match(output));
        Self(found.fold(1 << Sign::Output as u8, |signs, (sign, _)| signs | (1 << *sign as u8)))
    }

    pub fn has(self, sign: Sign) -> bool {
        self.0 & (1 << sign as u8) != 0
    }

    pub fn with(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

/// Builds a regular expression that matches any of `lines` at the start of a line, allowing for the `[task]` prefix
/// that some runners add.
///
/// Character classes are narrowed to ASCII, because the Unicode ones are many times slower to compile and to match.
fn line_pattern(lines: &[&str]) -> String {
    let any = lines.join("|");
    let any = (any.replace(r"\d", "[0-9]").replace(r"\w", "[0-9A-Za-z_]"))
        .replace(r"\S", r"[^ \t\n]")
        .replace(r"\b", r"(?-u:\b)");
    format!(r"(?m)^(\[[a-z:_-]+\])?[ \t]*({any})")
}
