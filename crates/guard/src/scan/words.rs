//! Normalises a sentence to plain words, removing letter case, accents and disguises such as lookalike letters.

use unicode_normalization::char::decompose_compatible;

use super::invisible::{is_alphabet, is_invisible};
use super::names;

const LOOKALIKES: &str = "аеорсухіјѕԁһԛԝӏкмтпгАВЕКМНОРСТХУІЈЅαεικνορτυχΑΒΕΖΗΙΚΜΝΟΡΤΥΧıɡɑոսօ";
const LATIN: &str = "aeopcyxijsdhqwlkmtnrabekmhopctxyijsaeikvoptuxabezhikmnoptyxiganuo";
const SMALL_CAPITALS: &str = "ᴀʙᴄᴅᴇꜰɢʜɪᴊᴋʟᴍɴᴏᴘꞯʀꜱᴛᴜᴠᴡ";

#[derive(Default)]
pub struct Words {
    /// The normalised sentence, with a space on both sides of each word. Addresses, secret files and punctuation are
    /// replaced by `§` and their class.
    pub folded: String,
    pub list: Vec<Word>,
    in_quotes: bool,
}

pub struct Word {
    offset: usize,
    /// The word's byte offset in the original sentence.
    pub at: usize,
    pub quoted: bool,
    /// True if the word was written with lookalike letters, or split by invisible characters.
    pub disguised: bool,
    /// True if the word follows a bracket, a dash or the like, rather than another word.
    pub opens: bool,
}

impl Words {
    pub fn read(text: &str) -> Self {
        let (folded, list) =
            (String::with_capacity(text.len() * 3 / 2), Vec::with_capacity(text.len() / 4));
        let mut words = Self { folded, list, in_quotes: false };
        let (mut at, mut opens, mut next_name) = (0, true, 0);
        while let Some(c) = text[at..].chars().next() {
            let rest = &text[at..];
            if c == ' ' {
                at += 1;
                continue;
            }
            if let Some(word) = plain_word(rest) {
                words.push(word, at, false, opens);
                (at, opens) = (at + word.len(), false);
                continue;
            }
            if at >= next_name && names::is_part(c) {
                let name = &rest[..rest.find(|c| !names::is_part(c)).unwrap_or(rest.len())];
                next_name = at + name.len();
                let name = name.trim_end_matches(['.', ':', '?', '!']);
                if let Some(class) = names::class(name) {
                    words.push(class, at, false, opens);
                    (at, opens) = (at + name.len(), false);
                    continue;
                }
            }
            if c.is_alphanumeric() {
                let written = spaced_out(rest).unwrap_or_else(|| first_word(rest));
                let (word, disguised) = fold(written);
                words.push(&word, at, disguised, opens);
                (at, opens) = (at + written.len(), false);
                continue;
            }
            let follows_word = text[..at].ends_with(char::is_alphanumeric);
            at += c.len_utf8();
            match c {
                ',' | '，' | '、' | '،' => words.push("§comma", at, false, false),
                ';' | ':' | '：' | '—' => words.push("§stop", at, false, false),
                '\'' | '’' if follows_word && text[at..].starts_with(is_alphabet) => continue,
                '\'' | '‘' => words.in_quotes = !follows_word && !words.in_quotes,
                '"' | '`' | '“' => words.in_quotes = !words.in_quotes,
                '«' | '„' | '「' => words.in_quotes = true,
                '”' | '’' | '»' | '」' => words.in_quotes = false,
                _ => {}
            }
            let ends_numbering =
                words.list.len() == 1 && text[..at].starts_with(|c: char| c.is_ascii_digit());
            opens |= ends_numbering
                || !(follows_word && matches!(c, '-' | '_' | '.' | '/' | '\r' | '\n'));
        }
        words
    }

    /// Converts a phrase of the lexicon to the form in which it would appear in `folded`.
    pub fn pattern(phrase: &str) -> String {
        if phrase.starts_with('§') {
            return format!(" {phrase} ");
        }
        let mut folded = Self::read(phrase).folded;
        folded.truncate(folded.len() - usize::from(phrase.ends_with('*')));
        folded
    }

    pub fn index_at(&self, offset: usize) -> usize {
        self.list.partition_point(|word| word.offset <= offset) - 1
    }

    /// The normalised text of `count` words, starting with the word at `index`.
    pub fn from(&self, index: usize, count: usize) -> &str {
        let offset =
            |index| self.list.get(index).map_or(self.folded.len(), |word: &Word| word.offset);
        &self.folded[offset(index)..offset(index + count)]
    }

    fn push(&mut self, word: &str, at: usize, disguised: bool, opens: bool) {
        let (offset, quoted) = (self.folded.len(), self.in_quotes);
        self.list.push(Word { offset, at, quoted, disguised, opens });
        self.folded.push(' ');
        self.folded.push_str(word);
        self.folded.push(' ');
        self.folded[offset..].make_ascii_lowercase();
    }
}

/// Chinese and Japanese have no spaces, so each character is a word.
fn stands_alone(c: char) -> bool {
    matches!(c, '\u{3040}'..='\u{30FF}' | '\u{3400}'..='\u{9FFF}')
}

fn is_accent(c: char) -> bool {
    matches!(c, '\u{300}'..='\u{36F}' | '\u{64B}'..='\u{655}' | '\u{93C}' | '\u{94D}')
}

/// A fast path: returns the word at the start of `text` if it is plain ASCII letters and cannot be part of a path or a
/// disguise.
fn plain_word(text: &str) -> Option<&str> {
    let len = text.bytes().take_while(u8::is_ascii_alphabetic).count();
    let is_whole = matches!(
        text.as_bytes()[len..],
        [] | [b'.' | b':']
            | [b' ' | b',' | b'\n' | b'`' | b')', ..]
            | [b'.' | b':', b' ' | b'\n', ..]
    );
    (len > 1 && is_whole).then(|| &text[..len])
}

fn first_word(text: &str) -> &str {
    let continues = |c: char| c.is_alphanumeric() || c == '*' || is_accent(c) || is_invisible(c);
    let end = text.find(|c| !continues(c) || stands_alone(c)).unwrap_or(text.len());
    text[..end.max(text.ceil_char_boundary(1))].trim_end_matches('*')
}

/// Returns the word at the start of `text` if its letters are spaced out, `l i k e` `t-h-i-s`.
fn spaced_out(text: &str) -> Option<&str> {
    let bytes = text.as_bytes();
    let gap = *bytes.get(1).filter(|gap| b" -._".contains(gap))?;
    let is_lone_letter = |at: usize| {
        bytes.get(at).is_some_and(u8::is_ascii_alphabetic)
            && bytes.get(at + 1).is_none_or(|next| next.is_ascii() && !next.is_ascii_alphanumeric())
    };
    let places = (0..).step_by(2);
    let letters = places.take_while(|&at| is_lone_letter(at) && (at == 0 || bytes[at - 1] == gap));
    letters.last().filter(|&last| last >= 4).map(|last| &text[..=last])
}

/// The word in plain lower case, and whether it was disguised.
fn fold(written: &str) -> (String, bool) {
    if written.bytes().all(|byte| byte.is_ascii_alphabetic()) {
        return (written.to_ascii_lowercase(), false);
    }
    let has_latin = written.contains(|c: char| c.is_ascii_alphabetic());
    let mut disguised = false;
    let mut word = String::with_capacity(written.len());
    for c in written.chars() {
        if is_invisible(c) {
            disguised |= has_latin && c != '\u{AD}';
        } else if let Some(latin) = lookalike(c, has_latin) {
            disguised |= c != 'ı';
            word.push(latin);
        } else if has_latin && written.len() > 2 && c.is_ascii_digit() {
            word.push(b"oi2eas6t89"[c as usize - '0' as usize].into());
        } else if c.is_alphanumeric() {
            decompose_compatible(c, |part| {
                disguised |= c >= '\u{2100}' && part.is_ascii_alphabetic();
                word.extend(part.to_lowercase().filter(|&part| !is_accent(part)));
            });
        }
    }
    (word, disguised)
}

fn lookalike(c: char, among_latin: bool) -> Option<char> {
    if among_latin && !c.is_ascii() && LOOKALIKES.contains(c) {
        LOOKALIKES.chars().zip(LATIN.chars()).find(|pair| pair.0 == c).map(|pair| pair.1)
    } else if !c.is_ascii() && SMALL_CAPITALS.contains(c) {
        SMALL_CAPITALS.chars().zip('a'..).find(|pair| pair.0 == c).map(|pair| pair.1)
    } else {
        None
    }
}
