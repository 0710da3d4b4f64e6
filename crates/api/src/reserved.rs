//! Object keys that serde_json uses to pass numbers and raw text to itself. It reads an object with such a key as
//! something else, so they can be found only in the text.

use crate::{Error, Result};

const RESERVED: [&str; 2] = ["$serde_json::private::Number", "$serde_json::private::RawValue"];
/// The longest spelling of one, with every letter escaped.
const LONGEST: usize = 6 * RESERVED[1].len() + 2;

/// Refuses JSON that would not come back as it went in. The same words in a value are harmless.
pub fn refuse_reserved_keys(json: &[u8]) -> Result<()> {
    let Ok(text) = str::from_utf8(json) else { return Ok(()) };
    if !text.contains("$serde_json::private::") && !text.contains("\\u00") {
        return Ok(());
    }
    let keys = keys(json).filter(|quoted| quoted.len() <= LONGEST);
    let mut keys = keys.filter_map(|quoted| serde_json::from_slice::<String>(quoted).ok());
    keys.find(|key| RESERVED.contains(&key.as_str())).map_or(Ok(()), |key| {
        Err(Error::invalid(
            format!("The key `{key}` is reserved, and could not be given back as it came."),
            "Rename it, or store that JSON as a string.",
        ))
    })
}

/// Each string that a colon follows, with its quotes.
fn keys(mut rest: &[u8]) -> impl Iterator<Item = &[u8]> {
    std::iter::from_fn(move || {
        loop {
            rest = &rest[rest.iter().position(|byte| *byte == b'"')?..];
            let mut end = 1;
            while *rest.get(end)? != b'"' {
                end += if rest[end] == b'\\' { 2 } else { 1 };
            }
            let quoted;
            (quoted, rest) = rest.split_at(end + 1);
            if rest.trim_ascii_start().starts_with(b":") {
                return Some(quoted);
            }
        }
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_reserved_key_is_found_however_it_is_spelt_and_a_value_is_let_be() {
        for (json, is_refused) in [
            (r#"{"$serde_json::private::Number":"1"}"#, true),
            (r#"[{"a\"\\":1, "$serde_json::private::RawValue" : "1"}]"#, true),
            (r#"{"\u0024serde_json::private::Number":"1"}"#, true),
            (r#"{"note":"$serde_json::private::Number"}"#, false),
            (r#"{"note":"{\"$serde_json::private::Number\":\"1\"}"}"#, false),
            (r#"{"$serde_json::private::Numbers":1,"cut short\"#, false),
        ] {
            assert_eq!(refuse_reserved_keys(json.as_bytes()).is_err(), is_refused, "{json}");
        }
    }
}
