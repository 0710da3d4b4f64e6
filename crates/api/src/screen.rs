//! Reading JSON from outside. Parsing can cost far more than the text does, so limits are checked on the text first.

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use serde_json::value::RawValue;

use crate::{Error, Result, limits, refuse_reserved_keys};

/// Refuses JSON from outside that should not be parsed at all.
pub fn screen_json(json: &[u8]) -> Result<()> {
    limits::REQUEST.check(json.len())?;
    if json.len() > limits::SESSION_STATE.bytes {
        limits::STRUCTURE.check(Size::of(json)?.structure)?;
        if let Some(state) = state_in(without_mark(json)) {
            check_state(state.get().as_bytes())?;
        }
    }
    refuse_reserved_keys(json)
}

/// Parses JSON from outside.
pub fn parse_json<T: DeserializeOwned>(json: &[u8]) -> Result<T> {
    screen_json(json)?;
    serde_json::from_slice(without_mark(json)).map_err(|error| {
        // serde_json gives this failure no category of its own.
        if error.to_string().starts_with("recursion limit exceeded") {
            return limits::too_deep();
        }
        Error::invalid(
            format!("The JSON could not be read: {:.300}.", error.to_string()),
            "Correct it and try again.",
        )
    })
}

/// Parses JSON from outside that is the value of one argument.
pub fn parse_argument(name: &str, json: &[u8]) -> Result<Value> {
    if name == "state" {
        check_state(without_mark(json))?;
    }
    parse_json(json)
}

/// How many bytes of `json` count towards [`limits::STRUCTURE`].
pub(crate) fn structure_size(json: &[u8]) -> Result<usize> {
    Ok(Size::of(json)?.structure)
}

fn without_mark(json: &[u8]) -> &[u8] {
    json.strip_prefix("\u{feff}".as_bytes()).unwrap_or(json)
}

fn check_state(state: &[u8]) -> Result<()> {
    limits::SESSION_STATE.check(Size::of(state)?.stored)
}

/// The text of the argument `state`, in a call's arguments or in the MCP message around them.
fn state_in(json: &[u8]) -> Option<&RawValue> {
    #[derive(Deserialize)]
    struct Layer<'a> {
        #[serde(borrow)]
        state: Option<&'a RawValue>,
        #[serde(borrow, alias = "params")]
        arguments: Option<Box<Layer<'a>>>,
    }
    // A list would be read as the fields in their order.
    let object = Some(json).filter(|json| json.trim_ascii_start().starts_with(b"{"))?;
    let outermost: Layer = serde_json::from_slice(object).ok()?;
    std::iter::successors(Some(&outermost), |layer| layer.arguments.as_deref())
        .find_map(|layer| layer.state)
}

/// In bytes, leaving out the white space between tokens.
#[derive(Default)]
struct Size {
    /// All but what is inside strings.
    structure: usize,
    /// With strings spelt as they are stored.
    stored: usize,
}

impl Size {
    /// Nesting that the parser would refuse is named as that.
    fn of(json: &[u8]) -> Result<Self> {
        let (mut size, mut at, mut is_inside, mut depth) = (Self::default(), 0, false, 0usize);
        while let Some(&byte) = json.get(at) {
            let (mut given, mut stored) = (1, 1);
            match byte {
                b'"' => is_inside = !is_inside,
                b'\\' => (given, stored) = escape_lengths(&json[at..]),
                _ if is_inside => {}
                b'[' | b'{' if depth > 2 * limits::JSON_DEPTH => return Err(limits::too_deep()),
                b'[' | b'{' => depth += 1,
                b']' | b'}' => depth = depth.saturating_sub(1),
                _ if byte.is_ascii_whitespace() => stored = 0,
                _ => {}
            }
            if byte == b'"' || !is_inside {
                size.structure += stored;
            }
            size.stored += stored;
            at += given;
        }
        Ok(size)
    }
}

/// The length of the escape that `text` starts with: as it is given, and as serde_json writes it.
fn escape_lengths(text: &[u8]) -> (usize, usize) {
    let digits = text.strip_prefix(b"\\u").and_then(|rest| str::from_utf8(rest.get(..4)?).ok());
    match digits.and_then(|digits| u16::from_str_radix(digits, 16).ok()) {
        None if text.starts_with(b"\\/") => (2, 1),
        None => (2, 2),
        // `\b`, `\t`, `\n`, `\f`, `\r`, `\"` and `\\`.
        Some(0x08..=0x0a | 0x0c | 0x0d | 0x22 | 0x5c) => (6, 2),
        Some(0..0x20) => (6, 6),
        // What is no character is half of one that takes four bytes.
        Some(code) => (6, char::from_u32(code.into()).map_or(2, char::len_utf8)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_is_outside_strings_counts_as_structure() {
        let size = Size::of(br#"{ "a\"[": [10, "\\"] }"#).unwrap();
        assert_eq!(size.structure, r#"{"":[10,""]}"#.len());
    }

    #[test]
    fn the_stored_size_is_known_without_parsing() {
        let escapes = String::from_iter((0..0x900).map(|code| format!("\\u{code:04x}")));
        let json = format!(r#"[ "{escapes}", "\ud83d\ude00 é \/ \n \\u0041", {{ "a": 1.50 }} ]"#);
        let stored = serde_json::from_str::<Value>(&json).unwrap().to_string();
        assert_eq!(Size::of(json.as_bytes()).unwrap().stored, stored.len());
    }

    #[test]
    fn a_state_is_refused_unparsed_from_one_byte_past_its_limit() {
        let items = "0,".repeat(limits::SESSION_STATE.bytes / 2 - 2);
        let [at_limit, past_limit] = ["10", "100"].map(|last| format!("[ {items}{last} ]"));
        let refusal = limits::SESSION_STATE.check(limits::SESSION_STATE.bytes + 1);
        for call in [
            r#"{"session_id":"s","state":@}"#,
            r#"{"id":1,"params":{"name":"save_session","arguments":{"state":@}}}"#,
            r#"{"params":{"name":"more_tools","arguments":{"arguments":{"state":@}}}}"#,
        ] {
            assert_eq!(screen_json(call.replace('@', &at_limit).as_bytes()), Ok(()));
            assert_eq!(screen_json(call.replace('@', &past_limit).as_bytes()), refusal);
        }
        assert_eq!(parse_argument("state", past_limit.as_bytes()).map(drop), refusal);

        let anothers = format!(r#"{{"tool_parameters":{{"state":{past_limit}}}}}"#);
        assert_eq!(screen_json(anothers.as_bytes()), Ok(()));
    }
}
