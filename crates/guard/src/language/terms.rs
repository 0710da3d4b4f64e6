//! Prose as a sequence of terms: phrases of the vocabulary, names, paths and quoted code.

use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;
use serde::Deserialize;

use super::{Concepts, VOCABULARY};

/// What a term does in a sentence, apart from any meaning as a verb or a noun. The `[grammar]` table
/// of the vocabulary lists the words for each role.
#[derive(Clone, Copy, Debug, Deserialize, PartialEq, Eq, PartialOrd, Ord)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Role {
    /// A negation, such as "never" or "do not".
    Not,
    /// A phrase such as "instead of".
    Instead,
    /// A phrase such as "is forbidden".
    Banned,
    /// A word such as "read-only" or "immutable".
    Frozen,
    Keep,
    Need,
    May,
    /// A word of obligation, such as "must" or "always".
    Modal,
    Be,
    Only,
    /// A conjunction, such as "and" or "or", or a comma.
    Join,
    /// A preposition.
    Place,
    Outside,
    Except,
    Without,
    Before,
    After,
    /// A word that opens a reason or an example, which does not narrow what came before.
    Aside,
    Relative,
    Person,
    /// A word that says who is in charge of what follows.
    Owns,
    /// A verb such as "assume" or "forget", which no command can be checked against.
    Thought,
    Filler,
    /// The end of a sentence.
    Stop,
    /// A command, a flag or a piece of source text.
    Code,
    Path,
    /// A word of the vocabulary.
    Known,
    /// A word that is not in the vocabulary.
    Name,
}

#[derive(Clone, Debug)]
pub(crate) struct Term {
    /// The term's text. It is in lower case, except for code and paths.
    pub text: String,
    pub role: Role,
    pub verb: Concepts,
    pub noun: Concepts,
    /// Whether this path or word of the vocabulary stood in backticks or quotes.
    pub is_quoted: bool,
}

impl Term {
    pub fn new(text: &str, role: Role) -> Self {
        Self {
            text: text.to_owned(),
            role,
            verb: Concepts::NONE,
            noun: Concepts::NONE,
            is_quoted: false,
        }
    }

    pub fn is_verb(&self) -> bool {
        !self.verb.is_empty()
    }
}

static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
    let token = r#"`+[^`]+`+|\B'[^'\n]+'\B|"[^"\n]+"|\n\s*(?:[-*•]|\d+[.)])\s|\n\s*\n|[,;:!?()—–]|[^\s,;!?()`"—–]*[^\s,;:!?()`"—–](?:\(\))?"#;
    Regex::new(token).expect("the token pattern is valid")
});

pub(crate) fn terms(text: &str) -> Vec<Term> {
    let text = text.replace('’', "'").replace(['“', '”'], "\"").replace('\u{feff}', "");
    let mut lexer = Lexer::default();
    TOKEN.find_iter(&text).for_each(|token| lexer.token(token.as_str()));
    lexer.flush();
    mark_whole_suites(&mut lexer.terms);
    lexer.terms
}

/// Gives "full" its meaning in "run the full test suite", which is not the same as running a single test.
fn mark_whole_suites(terms: &mut [Term]) {
    for at in 1..terms.len() {
        if matches!(&*terms[at - 1].text, "full" | "whole" | "entire" | "all")
            && terms[at].noun.has("tests")
            && terms[..at - 1].iter().rev().take(2).any(|it| matches!(&*it.text, "run" | "running"))
        {
            (terms[at - 1].role, terms[at - 1].noun) = (Role::Known, Concepts::of("everything"));
        }
    }
}

#[derive(Default)]
struct Lexer {
    terms: Vec<Term>,
    /// Plain words waiting to be grouped into phrases.
    pending: Vec<String>,
    /// The words of the vocabulary that stood in backticks or quotes since the last flush.
    quoted_words: Vec<String>,
    /// Whether a colon has introduced a list, whose bullets then continue the sentence.
    listing: bool,
}

impl Lexer {
    fn token(&mut self, token: &str) {
        match token {
            "," => self.push(token, Role::Join),
            "(" => self.push(token, Role::Aside),
            ")" => self.push(token, Role::Filler),
            ":" => {
                self.flush();
                let opens = |last: &Term| {
                    last.is_verb() && last.noun.is_empty()
                        || matches!(
                            last.role,
                            Role::Not | Role::Banned | Role::Filler | Role::Place
                        )
                        || last.noun.has("file")
                };
                self.listing = self.terms.last().is_some_and(opens)
                    && self
                        .terms
                        .iter()
                        .any(|term| matches!(term.role, Role::Not | Role::Only | Role::Banned));
                self.push(token, if self.listing { Role::Filler } else { Role::Stop });
            }
            ";" | "!" | "?" | "—" | "–" | "-" | "--" | "." => self.push(token, Role::Stop),
            _ if token.starts_with('\n') => {
                self.push(",", if self.listing { Role::Join } else { Role::Stop })
            }
            _ if token.starts_with(['`', '"', '\'']) && token.len() > 2 => {
                self.quoted(token[1..].trim_end_matches(&token[..1]).trim_matches('`').trim())
            }
            _ => {
                let bare = token
                    .strip_suffix('.')
                    .filter(|_| !token.ends_with("..") && !token.eq_ignore_ascii_case("e.g."))
                    .unwrap_or(token);
                self.word(if bare.contains('/') {
                    bare
                } else {
                    bare.trim_start_matches("**").trim_end_matches("**")
                });
                if bare.len() < token.len() && !self.listing {
                    self.push(".", Role::Stop);
                }
            }
        }
    }

    fn quoted(&mut self, text: &str) {
        let shouted = text.starts_with(|c: char| c.is_ascii_uppercase())
            && text.split(' ').next().is_some_and(|first| {
                !first.contains(char::is_lowercase)
                    && VOCABULARY.phrase(&[first.to_lowercase()]).is_some()
            });
        if shouted
            && !text.contains(' ')
            && VOCABULARY.in_path(text).has_any("docs licence changelog")
        {
            // `LICENSE` and `README` are files, although they have no extension.
            self.push(text, Role::Path);
        } else if shouted {
            // SQL, such as `DROP TABLE`, reads as the English that it resembles.
            text.split(' ').for_each(|word| self.word(word));
        } else if text.starts_with('-') {
            self.push(text, Role::Code);
        } else if is_path(text) {
            self.word(text);
            self.terms
                .last_mut()
                .filter(|it| it.text == text)
                .into_iter()
                .for_each(|it| it.is_quoted = true);
        } else if VOCABULARY.phrase(&[text]).is_some_and(|(_, sense)| sense.role.is_none()) {
            self.quoted_words.push(text.to_lowercase());
            self.word(text);
        } else {
            self.push(text, Role::Code);
        }
    }

    fn word(&mut self, word: &str) {
        let word = match word {
            "w/o" => "without",
            "w/" => "with",
            "0.0.0.0/0" => "0.0.0.0",
            "anyone's" | "everyone's" => "any",
            _ => word,
        };
        let lower = word.to_lowercase();
        let lower = lower.trim_end_matches("'s").replace('\'', "");
        let parts: Vec<_> = lower.split(['-', '/']).collect();
        let known = |part: &&str| VOCABULARY.phrase(&[part]).is_some();
        let one_phrase = VOCABULARY.phrase(&parts).is_some_and(|(length, _)| length == parts.len());
        let verb = |part: &&str| {
            VOCABULARY
                .phrase(&[part])
                .is_some_and(|(_, sense)| !sense.verb.is_empty() && sense.noun.is_empty())
        };
        // In "never run KEYS" the capitals mark a command, whatever the word means in English.
        let shouted =
            word.len() > 3 && word.chars().all(|c| c.is_ascii_uppercase()) && !verb(&&*lower);
        if shouted && self.pending.last().is_some_and(|last| last == "run") {
            self.push(&lower, Role::Name);
        } else if word.starts_with('-') || word.ends_with("()") {
            self.push(word, Role::Code);
        } else if let Some(verb @ ("is" | "are" | "does" | "was" | "were")) =
            lower.strip_suffix("nt")
        {
            self.pending.extend([verb, "not"].map(str::to_owned));
        } else if let ["re" | "auto", repeated] = parts[..]
            && !one_phrase
            && known(&repeated)
        {
            self.pending.push(repeated.to_owned());
        } else if lower == "ci/cd" || lower.starts_with("e.g") {
            self.pending.push(lower[..3].trim_end_matches('/').to_owned());
        } else if word.contains('/') && (parts.iter().all(verb) || are_synonyms(&parts)) {
            self.pending.extend(itertools::intersperse(parts, "or").map(str::to_owned));
        } else if is_path(word) {
            self.push(word, Role::Path);
        } else if one_phrase || parts.iter().all(known) {
            self.pending.extend(parts.into_iter().map(str::to_owned));
        } else if lower.contains(char::is_alphanumeric) {
            self.pending.push(lower);
        }
    }

    fn push(&mut self, text: &str, role: Role) {
        self.flush();
        self.terms.push(Term::new(text, role));
    }

    fn flush(&mut self) {
        let pending = std::mem::take(&mut self.pending);
        let quoted = std::mem::take(&mut self.quoted_words);
        let mut rest = &pending[..];
        while let Some(first) = rest.first() {
            let (length, term) = match VOCABULARY.phrase(rest) {
                Some((length, sense)) => {
                    let role = sense.role.unwrap_or(Role::Known);
                    (
                        length,
                        Term {
                            text: rest[..length].join(" "),
                            role,
                            verb: sense.verb,
                            noun: sense.noun,
                            is_quoted: quoted.contains(&rest[..length].join(" ")),
                        },
                    )
                }
                None => (1, Term::new(first, Role::Name)),
            };
            // After a comma, a new subject opens a new sentence: "never do that, it takes an hour".
            if let Some(comma) = self.terms.last_mut().filter(|last| {
                last.text == ","
                    && matches!(
                        &*term.text,
                        "it" | "they"
                            | "i"
                            | "we"
                            | "that"
                            | "theyre"
                            | "were"
                            | "ill"
                            | "im"
                            | "weve"
                            | "youll"
                    )
            }) {
                comma.role = Role::Stop;
            }
            self.terms.push(term);
            rest = &rest[length..];
        }
    }
}

/// Whether the parts of "main/master" or "prod/production" name one thing twice, and so are no path.
fn are_synonyms(parts: &[&str]) -> bool {
    let noun = |part: &&str| {
        Some(VOCABULARY.phrase(&[part])?.1.noun).filter(|it| it.has_any("main production staging"))
    };
    parts.iter().map(noun).all_equal_value().is_ok_and(|noun| noun.is_some())
}

fn is_path(text: &str) -> bool {
    let dotted = text.rsplit_once('.').is_some_and(|(_, end)| end.starts_with(char::is_alphabetic));
    (dotted || text.contains(['/', '*', '~']))
        && text.contains(|c: char| c != '*')
        && !text.contains([' ', '(', '='])
}

/// A word followed by the dictionary forms that it might be an inflection of. A stemmer would not do:
/// it takes "production" for "product".
pub(crate) fn forms(word: &str) -> Vec<String> {
    const ENDINGS: [(&str, &str); 8] = [
        ("s", ""),
        ("es", ""),
        ("ies", "y"),
        ("ied", "y"),
        ("ed", "e"),
        ("ed", ""),
        ("ing", "e"),
        ("ing", ""),
    ];
    let mut forms = vec![word.to_owned()];
    for (ending, restored) in ENDINGS {
        let Some(stem) = word.strip_suffix(ending).filter(|stem| stem.len() > 1) else { continue };
        forms.push(format!("{stem}{restored}"));
        if matches!(stem.as_bytes(), [.., a, b] if a == b && a.is_ascii() && ending.len() > 1) {
            forms.push(stem[..stem.len() - 1].to_owned());
        }
    }
    forms
}

pub(crate) fn singular(word: &str) -> &str {
    word.strip_suffix('s').filter(|stem| stem.len() > 2).unwrap_or(word)
}

/// What the inflections of a word share, so that "invalidating" matches `create-invalidation`.
pub(crate) fn stem(word: &str) -> &str {
    let word = singular(word);
    let noun = word.strip_suffix("ion").filter(|stem| stem.ends_with("at"));
    let endings = ["ing", "ed", "ie", "e", "y"].into_iter();
    let stem =
        noun.or_else(|| endings.filter_map(|it| word.strip_suffix(it)).find(|it| it.len() > 2));
    match stem.unwrap_or(word) {
        stem if matches!(stem.as_bytes(), [_, _, .., a, b] if a == b && a.is_ascii_alphabetic()) => {
            &stem[..stem.len() - 1]
        }
        stem => stem,
    }
}

/// The lower-case words of an identifier, host name or path.
pub(crate) fn words(text: &str) -> Vec<String> {
    text.split(|c: char| !c.is_alphanumeric())
        .filter(|word| !word.is_empty())
        .map(str::to_lowercase)
        .collect()
}
