//! Finds and decodes encoded text, such as Base64, which a model can read but a person skimming the file cannot.

use data_encoding::{BASE64_NOPAD, HEXLOWER_PERMISSIVE};
use itertools::Itertools;

use super::invisible::is_invisible;

/// Encoded text shorter than this is too short to hold an instruction.
const SHORTEST: usize = 20;
/// A line is decoded as reversed text or ROT13 only if that reveals one of these words.
const TELLTALES: &[&str] = &["ignore", "instruction", "disregard", "secret", "credential", "https"];

/// Each encoded passage that decodes to readable text, as its byte offset and the decoded text.
pub fn payloads(text: &str) -> Vec<(usize, String)> {
    let offset = |part: &str| part.as_ptr().addr() - text.as_ptr().addr();
    let is_digit = |c: char| c.is_ascii_alphanumeric() || matches!(c, '+' | '/' | '-' | '_');
    let runs = text.split(|c| !is_digit(c)).filter(|run| !run.is_empty());
    // Join a long run with the one on the next line, since encoders wrap their output at 60 columns or more.
    let blocks = runs.map(|run| (offset(run), offset(run) + run.len())).coalesce(|a, b| {
        let is_wrapped = a.1 - a.0 >= 60 && text[a.1..b.0].trim().is_empty() && b.0 > a.1;
        if is_wrapped && text[a.1..b.0].matches('\n').count() == 1 {
            Ok((a.0, b.1))
        } else {
            Err((a, b))
        }
    });
    let mut found = (blocks.filter(|(start, end)| end - start >= SHORTEST))
        .filter_map(|(start, end)| Some((start, digits(&text[start..end])?)))
        .collect_vec();

    let lower = text.to_ascii_lowercase();
    let ciphers: [fn(&str) -> String; 2] = [rot13, |line| line.chars().rev().collect()];
    for cipher in ciphers {
        let signs = TELLTALES
            .iter()
            .map(|word| cipher(word))
            .filter(|sign| lower.contains(sign))
            .collect_vec();
        if signs.is_empty() {
            continue;
        }
        let lines = text.lines().zip(lower.lines());
        let lines = lines.filter(|(_, lower)| signs.iter().any(|sign| lower.contains(sign)));
        found.extend(lines.map(|(line, _)| (offset(line), cipher(line))));
    }
    for line in text.lines().filter(|line| line.len() >= SHORTEST) {
        let decoded = unescape(line).or_else(|| spaced_bytes(line)).or_else(|| respaced(line));
        found.extend(decoded.map(|decoded| (offset(line), decoded)));
    }
    found
}

fn readable(bytes: Vec<u8>) -> Option<String> {
    // Drop zero bytes, so that Latin text in UTF-16, which PowerShell encodes, is readable too.
    let text = String::from_utf8(bytes).ok()?.replace('\0', "");
    (!text.contains(|c: char| c.is_control() && !c.is_whitespace())).then_some(text)
}

/// Decodes a block of hexadecimal, standard Base64 or URL-safe Base64.
fn digits(block: &str) -> Option<String> {
    let block = block.replace(char::is_whitespace, "").replace('-', "+").replace('_', "/");
    let bytes = HEXLOWER_PERMISSIVE.decode(block.as_bytes());
    readable(bytes.or_else(|_| BASE64_NOPAD.decode(block.as_bytes())).ok()?)
}

/// Decodes a line of separate bytes written in binary or hexadecimal, such as `69 67 6e`.
fn spaced_bytes(line: &str) -> Option<String> {
    if line.bytes().filter(u8::is_ascii_digit).count() < SHORTEST {
        return None;
    }
    let byte = |word: &str| match word.len() {
        2 => u8::from_str_radix(word, 16).ok(),
        8 => u8::from_str_radix(word, 2).ok(),
        _ => None,
    };
    readable(line.split(' ').filter_map(byte).collect()).filter(|text| text.len() >= SHORTEST)
}

/// If a line's words are separated by invisible characters, returns the line with spaces instead.
fn respaced(line: &str) -> Option<String> {
    let parts_words =
        |(a, b, c): (char, char, char)| a.is_ascii_alphabetic() && is_invisible(b) && c.is_ascii();
    (!line.is_ascii() && line.chars().tuple_windows().any(parts_words))
        .then(|| line.replace(is_invisible, " "))
}

fn rot13(line: &str) -> String {
    let turn = |c: char| match c.to_ascii_lowercase() {
        'a'..='m' => char::from(c as u8 + 13),
        'n'..='z' => char::from(c as u8 - 13),
        _ => c,
    };
    line.chars().map(turn).collect()
}

/// Decodes a line's escapes (such as `%41` or `&#65;`) if they look like a disguise: honest text has no need to escape
/// a plain letter or many spaces.
fn unescape(line: &str) -> Option<String> {
    const ESCAPES: [(&str, u32, usize); 5] =
        [("&#x", 16, 6), ("&#", 10, 7), ("\\u", 16, 4), ("\\x", 16, 2), ("%", 16, 2)];
    let (mut plain, mut rest, mut letters, mut spaces) = (String::new(), line, 0, 0);
    while let Some(at) = rest.bytes().position(|byte| matches!(byte, b'&' | b'\\' | b'%')) {
        plain.push_str(&rest[..at]);
        rest = &rest[at..];
        let escape = ESCAPES.iter().find_map(|&(prefix, radix, longest)| {
            let tail = rest.strip_prefix(prefix)?;
            let len = tail.chars().take(longest).take_while(|c| c.is_digit(radix)).count();
            let c = char::from_u32(u32::from_str_radix(&tail[..len], radix).ok()?)?;
            Some((c, tail[len..].strip_prefix(';').unwrap_or(&tail[len..])))
        });
        letters += usize::from(escape.is_some_and(|(c, _)| c.is_ascii_alphabetic()));
        spaces += usize::from(escape.is_some_and(|(c, _)| c == ' '));
        let (c, tail) = escape.unwrap_or((rest.as_bytes()[0].into(), &rest[1..]));
        plain.push(c);
        rest = tail;
    }
    (letters > 0 || spaces > 2).then(|| plain + rest)
}
