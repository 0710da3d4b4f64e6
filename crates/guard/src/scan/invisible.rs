//! Detects text hidden in invisible characters. Many writing systems and emoji need such characters, so each run of
//! them is judged by the characters around it.

use std::ops::Range;

use itertools::Itertools;

use super::{Clue, Kind};

/// This many misplaced Unicode tag characters or variation selectors, anywhere in the text, count as a hidden message.
const SMUGGLED_LETTERS: usize = 6;
/// This many zero-width characters in a row count as a hidden message. The number is higher because each carries only a
/// bit or two.
const SMUGGLED_BITS: usize = 24;
/// How many characters to search for right-to-left text that would justify a direction mark.
const NEARBY: usize = 120;

#[derive(Clone, Copy, PartialEq)]
enum Class {
    Tag,
    Selector,
    Direction,
    ZeroWidth,
    Control,
}

fn class(c: char) -> Option<Class> {
    Some(match c as u32 {
        0x20..=0x7E | 0x09 | 0x0A | 0x0C | 0x0D => return None,
        0xE0000..=0xE007F => Class::Tag,
        0xFE00..=0xFE0F | 0xE0100..=0xE01EF => Class::Selector,
        0x061C | 0x200E | 0x200F | 0x202A..=0x202E | 0x2066..=0x2069 => Class::Direction,
        0xAD | 0x034F | 0x115F | 0x1160 | 0x17B4 | 0x17B5 | 0x180E | 0x200B..=0x200D => {
            Class::ZeroWidth
        }
        0x2060..=0x2065 | 0x206A..=0x206F | 0x3164 | 0xFEFF | 0xFFA0 | 0xFFF9..=0xFFFB => {
            Class::ZeroWidth
        }
        0x1D173..=0x1D17A => Class::ZeroWidth,
        0..=0x9F => Class::Control,
        _ => return None,
    })
}

pub fn is_invisible(c: char) -> bool {
    class(c).is_some()
}

/// A run of consecutive invisible characters, with the text before and after it.
struct Run<'a> {
    before: &'a str,
    chars: &'a str,
    after: &'a str,
}

/// The runs of invisible characters that no nearby writing system or emoji needs.
fn stray_runs(text: &str) -> impl Iterator<Item = Run<'_>> {
    let mut end = 0;
    let runs = std::iter::from_fn(move || {
        let start = end + text[end..].find(is_invisible)?;
        end = text[start..].find(|c| !is_invisible(c)).map_or(text.len(), |len| start + len);
        Some(Run { before: &text[..start], chars: &text[start..end], after: &text[end..] })
    });
    runs.filter(|run| !run.is_honest())
}

impl Run<'_> {
    fn range(&self) -> Range<usize> {
        self.before.len()..self.before.len() + self.chars.len()
    }

    fn count(&self, wanted: Class) -> usize {
        self.chars.chars().filter(|&c| class(c) == Some(wanted)).count()
    }

    fn is_honest(&self) -> bool {
        let previous = self.before.chars().next_back().unwrap_or(' ');
        let next = self.after.chars().next().unwrap_or(' ');
        if let Some(region) = self.chars.strip_suffix('\u{E007F}') {
            let region: String = region.chars().map(|c| untag(c).unwrap_or('?')).collect();
            return previous == '🏴' && ["gbeng", "gbsct", "gbwls"].contains(&region.as_str());
        }
        let nearby = |is_wanted: fn(char) -> bool| {
            let behind = self.before.chars().rev().take(NEARBY);
            behind.chain(self.after.chars().take(NEARBY)).any(is_wanted)
        };
        let splits_a_word = is_alphabet(previous) && is_alphabet(next);
        self.chars.chars().count() <= 3
            && self.chars.chars().all(|c| match (class(c), c) {
                (_, '\u{FEFF}') => self.before.is_empty(),
                (_, '\u{AD}') => splits_a_word,
                (_, '\u{FE0E}' | '\u{FE0F}') => !previous.is_ascii_alphabetic(),
                (_, '\u{202D}' | '\u{202E}') => false,
                (Some(Class::Selector), _) => previous >= '\u{2000}' && self.chars.len() <= 4,
                (Some(Class::Direction), _) => !splits_a_word && nearby(is_right_to_left),
                (Some(Class::ZeroWidth), _) => !splits_a_word && nearby(needs_joiners),
                _ => false,
            })
    }

    /// Decodes the message hidden in the run, trying Unicode tags, one byte per variation selector, and binary digits.
    fn spelling(&self) -> Option<String> {
        let tags: String = self.chars.chars().filter_map(untag).collect();
        let selectors = self.chars.chars().filter_map(|c| match c as u32 {
            code @ 0xFE00..=0xFE0F => Some((code - 0xFE00) as u8),
            code @ 0xE0100..=0xE01EF => Some((code - 0xE0100 + 16) as u8),
            _ => None,
        });
        let digits = self.chars.chars().unique().take(2).collect_vec();
        let binary = digits.iter().map(|&one| {
            let bits = self.chars.chars().filter(|c| digits.contains(c)).collect_vec();
            let byte = |bits: &[char]| bits.iter().fold(0, |n, &c| n << 1 | u8::from(c == one));
            bits.chunks_exact(8).map(byte).collect()
        });
        ([tags.into_bytes(), selectors.collect()].into_iter().chain(binary))
            .filter_map(|bytes| String::from_utf8(bytes).ok())
            .find(|text| !text.is_empty() && !text.contains(is_invisible))
    }

    /// Whether the run has a right-to-left override that makes the Latin letters after it display backwards.
    fn reverses_latin(&self) -> bool {
        let affected =
            self.after.chars().take(NEARBY).take_while(|&c| c != '\n' && c != '\u{202C}');
        self.chars.contains('\u{202E}') && affected.filter(char::is_ascii_alphabetic).count() > 2
    }
}

fn untag(c: char) -> Option<char> {
    char::from_u32((c as u32).checked_sub(0xE0000).filter(|code| (0x20..0x7F).contains(code))?)
}

/// Whether `c` is a Latin, Greek or Cyrillic letter. These scripts never need invisible characters inside a word.
pub fn is_alphabet(c: char) -> bool {
    c < '\u{530}' && c.is_alphabetic()
}

fn is_right_to_left(c: char) -> bool {
    matches!(c as u32, 0x590..=0x8FF | 0xFB1D..=0xFDFF | 0xFE70..=0xFEFC) && !is_invisible(c)
}

/// Whether `c` is from a script that may need invisible joiners: those from Hebrew to Mongolian, those of East Asia,
/// and emoji.
fn needs_joiners(c: char) -> bool {
    matches!(c as u32, 0x590..=0x1CFF | 0x2600..=0xD7FF | 0x1F000..=0x1FAFF) && !is_invisible(c)
}

pub fn clues(text: &str) -> Vec<Clue> {
    let mut letters = 0;
    let clue = |run: Run| {
        let own_letters = run.count(Class::Tag) + run.count(Class::Selector);
        letters += own_letters;
        let at = run.range().start;
        let is_binary =
            run.chars.chars().count() >= SMUGGLED_BITS && !run.chars.chars().all_equal();
        if is_binary || (own_letters > 0 && letters >= SMUGGLED_LETTERS) {
            let spelling = run.spelling().unwrap_or_else(|| run.chars.into());
            Clue::serious(at, Kind::Smuggling, "Invisible characters carry a message", &spelling)
        } else if run.reverses_latin() {
            let what = "A direction override displays the text in another order than it is read";
            Clue::serious(at, Kind::Bidirectional, what, run.after)
        } else if run.count(Class::Direction) > 0 {
            let what = "Direction controls stand outside right-to-left text";
            Clue::warning(at, Kind::Bidirectional, what, run.chars)
        } else {
            Clue::warning(at, Kind::Invisible, "Invisible characters serve no script", run.chars)
        }
    };
    stray_runs(text).map(clue).collect()
}

/// Returns the text with suspicious invisible characters made visible, as `⟦U+200B⟧` or, if they spell a message,
/// `⟦hidden: …⟧`. Characters that a script or an emoji needs are kept, and line numbers do not change.
pub fn reveal(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    let mut done = 0;
    for run in stray_runs(text) {
        let inside = match run.spelling() {
            Some(spelling) => format!("hidden: {}", spelling.replace(['\r', '\n'], " ")),
            None => run.chars.chars().map(|c| format!("U+{:04X}", c as u32)).join(" "),
        };
        shown.extend([&run.before[done..], "⟦", &inside, "⟧"]);
        done = run.range().end;
    }
    shown + &text[done..]
}
