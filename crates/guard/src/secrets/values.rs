//! Tells a real secret from other things written in its place: a variable, a placeholder, a description or code.

use std::sync::LazyLock;

use regex::bytes::Regex;

use super::names::{Name, listed};
use super::rules::compile;

/// Values that are never secrets, because they name a type, a state or the field itself.
const NON_VALUES: &str = "null none nil true false yes undefined unset empty missing required optional \
    string str text bool boolean bytes number any password passwd pass pwd secret token key apikey \
    hidden masked unknown invalid expired rotated incorrect enabled disabled inherit include n/a tbd todo";
const PLACEHOLDER_WORDS: &str =
    "your yourpassword here example placeholder redacted changeme replace dummy xxx not";
/// Common words that show a phrase to be a description rather than a passphrase.
const PROSE_WORDS: &str = "a an the in is are of to for from see ask must not be by with via at on and or \
    use set enter every password key token secret";

static REFERENCE: LazyLock<Regex> = LazyLock::new(|| {
    compile(
        r"(?x)^(?:
            \$[({] | \{\{ | \#\{ | <%                                  # templates
          | \$(?:[A-Z_][A-Z0-9_]*|[a-z_][A-Za-z_]*|\d)(?:$|[:/.])      # shell variables
          | (?:<.*>|\{[\w.]*\}|\[[A-Za-z\ _-]*\]|%\w+%|%(?:\(\w+\))?[sv])$
          | [A-Z]+[0-9]?(?:_[A-Z]+[0-9]?)+$                            # the name of a variable
          | (?:op|https?|file):// | (?:vault|env|arn|keychain):        # where it is kept
          | (?:process\.env|os\.environ|secrets|var)\.
          | (?:~|\.\.?)/ | /[a-z]+/ | [\w./-]+\.(?:pem|key|json|txt|env|ya?ml|toml)$
          | (?:(?:wk|cp|f|ho|cb|ar)_[A-Za-z0-9]{16}|art_[0-9a-f]{64})$ # Baton's ids
          | [\^~<>=]*v?\d+\.\d+[\d.]*$                                 # versions
        )",
    )
});

static CODE: LazyLock<Regex> = LazyLock::new(|| {
    compile(
        r"(?x)
          ^[&*!@(\[{]* [A-Za-z_]\w* (?: [(\[<] | :: | -> | !\( )                   # calls and types
        | ^[&*!@(\[{]* [A-Za-z_]\w* \??\. (?: [A-Za-z_]+[!?]?$ | [A-Za-z_]\w*[.(\[] ) # members
        | ^[&*(\[{|]+ [a-z_]* $",
    )
});

/// Whether `value`, assigned to a field with this kind of name, is a real secret.
pub(super) fn is_secret(name: Name, value: &str) -> bool {
    let has_spaces = value.contains(char::is_whitespace);
    let fits = match name {
        Name::Password | Name::Key if has_spaces => {
            !value.split_whitespace().any(|word| listed(PROSE_WORDS, word))
        }
        Name::Password => value.len() >= 4,
        Name::Key => value.len() >= 6,
        Name::Ambiguous => {
            value.len() >= 8 && looks_random(value) && !value.contains(['[', '(', '{', '\\'])
        }
    };
    fits && !is_stand_in(value)
}

/// Whether `value` is a variable, a placeholder, or a reference to where the secret is kept.
pub(super) fn is_stand_in(value: &str) -> bool {
    listed(NON_VALUES, value)
        || is_blanked(value)
        || !value.contains(char::is_alphanumeric)
        || value.split(['_', '-', ' ', '.']).any(|word| listed(PLACEHOLDER_WORDS, word))
        || REFERENCE.is_match(value.as_bytes())
}

/// Whether the author has already redacted or truncated the value.
pub(super) fn is_blanked(value: &str) -> bool {
    ["xxxxxx", "XXXXXX", "***", "...", "…"].iter().any(|blank| value.contains(blank))
}

/// Whether `value` looks generated rather than like a word or an identifier: it mixes letters with digits or symbols,
/// or keeps changing case.
pub(super) fn looks_random(value: &str) -> bool {
    let is_number_or_symbol = |c: char| c.is_ascii_digit() || "!@#$%^+".contains(c);
    let bytes = value.as_bytes();
    let humps = bytes
        .windows(2)
        .filter(|pair| pair[0].is_ascii_lowercase() && pair[1].is_ascii_uppercase());
    let mixed = value.contains(char::is_alphabetic)
        && value.trim_end_matches('!').contains(is_number_or_symbol);
    !value.contains(char::is_whitespace)
        && (mixed || (bytes.len() >= 20 && humps.count() * 6 >= bytes.len()))
}

/// Whether `value` is an expression or a type, such as `config.password`, `read()` or `Option<String>`.
pub(super) fn is_code(value: &str) -> bool {
    CODE.is_match(value.as_bytes())
}
