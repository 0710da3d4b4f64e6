//! Finds secrets by the name that they are assigned to, as in `password=…`, in shell, YAML, JSON, code, flags and query
//! strings.

use std::ops::Range;
use std::sync::LazyLock;

use regex::bytes::Regex;

use super::names::Name;
use super::rules::compile;
use super::{Finding, values};

/// Matches a name that may introduce a secret, up to where its value starts.
static ASSIGNMENT: LazyLock<Regex> = LazyLock::new(|| {
    compile(
        r#"(?xi)
        (?<name> (?:api\ |access\ |secret\ )? [\w.-]* (?:pass|pwd|secret|key|token|auth|credential|pat) [\w.-]* )
        [\\"'`\]*]*
        (?<sign> :\ ?(?:&?str|string)\ =\ | [\ \t]* (?::=|=>|=|:\*\*|:) [\ \t]* )
        | (?<flag> --[a-z-]*(?:password|secret|key|token) ) \ +"#,
    )
});

/// A value without quotes ends at a space, a quote, an escaped line break or the next parameter.
static BARE_END: LazyLock<Regex> =
    LazyLock::new(|| compile(r#"[\s"'`]|\\[nr"]|[&;,][A-Za-z_][A-Za-z_ ]*="#));

pub(super) fn find(text: &str) -> Vec<Finding> {
    let mut findings = Vec::new();
    let mut at = 0;
    while let Some(groups) = ASSIGNMENT.captures_at(text.as_bytes(), at) {
        at = groups.get_match().end();
        let group = |name| groups.name(name).map(|group| &text[group.range()]);
        let field = group("name").or(group("flag")).unwrap_or_default();
        let Some(name) = Name::of(field) else { continue };
        let (range, is_text) = match quoted(text, at) {
            Some(range) => (range, true),
            None => {
                let range = bare(text, at);
                let sign = group("sign").unwrap_or_default();
                // Continue after the value. Otherwise `token=token=…` would be rescanned from each name, which takes
                // quadratic time.
                at = range.end;
                let is_text =
                    is_bare_text(name, field, sign, &text[range.clone()], &text[range.end..]);
                (range, is_text)
            }
        };
        if is_text && values::is_secret(name, &text[range.clone()]) {
            at = range.end;
            findings.push(Finding { range, kind: name.kind() });
        }
    }
    findings
}

/// The range inside the quotes that open at `start` or, if they never close, the rest of the line.
fn quoted(text: &str, start: usize) -> Option<Range<usize>> {
    let quote =
        ["\\\"", "\"", "'", "`"].into_iter().find(|quote| text[start..].starts_with(quote))?;
    let start = start + quote.len();
    // If a space or comma follows, this quote closed a string rather than opened one, as in `input("Password: ") `.
    if text[start..].starts_with([' ', ',', ')', ';', '"']) {
        return None;
    }
    let mut escaped = false;
    let end = text[start..].char_indices().find(|&(offset, c)| {
        let ends =
            matches!(c, '\n' | '\r') || (!escaped && text[start + offset..].starts_with(quote));
        escaped = c == '\\' && !escaped;
        ends
    });
    Some(start..end.map_or(text.len(), |(offset, _)| start + offset))
}

fn bare(text: &str, start: usize) -> Range<usize> {
    let end = BARE_END.find_at(text.as_bytes(), start).map_or(text.len(), |end| end.start());
    let value = &text[start..end];
    let closers = if value.contains(['{', '[']) { ",;.)" } else { ",;.)}]" };
    start..start + value.trim_end_matches(|c| closers.contains(c)).len()
}

/// Whether an unquoted value is a literal, rather than a variable, code or prose, judging by the syntax around it.
fn is_bare_text(name: Name, field: &str, sign: &str, value: &str, rest: &str) -> bool {
    let is_environment = sign == "=" && !field.contains(char::is_lowercase);
    // In an environment variable, only a complete call counts as code, since generated passwords also contain brackets
    // and dots.
    let may_be_code = !is_environment || value.ends_with(['(', '[', ']']) || rest.starts_with(')');
    if value.starts_with([':', '=']) || (may_be_code && values::is_code(value)) {
        return false;
    }
    let is_option = sign == "=" && (field.starts_with("--") || rest.starts_with(['&', ';']));
    let ends_line = rest.is_empty() || rest.starts_with(['\n', '\r']);
    let is_setting = name == Name::Password
        && matches!(sign, "=" | ": ")
        && (ends_line || value.matches('-').count() >= 2)
        && value.chars().all(|c| c.is_lowercase() || c.is_ascii_digit() || c == '-');
    let is_long_enough = value.len() >= if name == Name::Password { 6 } else { 8 };
    is_environment || is_option || is_setting || (is_long_enough && values::looks_random(value))
}
