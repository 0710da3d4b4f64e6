//! Reads the JSON payload that a coding agent passes to a hook on standard input.

use std::io::{BufRead, BufReader, Read};

use baton_api::{Error, Result, limits};
use encoding_rs_io::DecodeReaderBytes;
use serde::Deserialize;
use serde_json::value::RawValue;
use serde_json::{Map, Value};

const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

/// Reads to the end of one JSON object and no further, since a client may leave the pipe open.
pub fn read_object() -> Result<Map<String, Value>> {
    let mut input = std::io::stdin().lock().take(limits::REQUEST.bytes as u64);
    let mut text = BufReader::new(DecodeReaderBytes::new(&mut input));
    // On Windows, Cursor pipes the payload through PowerShell, which adds a second byte order mark.
    if text.fill_buf().is_ok_and(|start| start.starts_with(BYTE_ORDER_MARK)) {
        text.consume(BYTE_ORDER_MARK.len());
    }
    let raw = Box::<RawValue>::deserialize(&mut serde_json::Deserializer::from_reader(text));
    // Parse as a `Value` rather than a map, because serde's error for a wrong type would quote the payload.
    let parse = |json: &str| serde_json::from_str::<Value>(json);
    match raw.and_then(|raw| parse(raw.get()).or_else(|_| parse(&without_surrogates(raw.get())))) {
        Ok(Value::Object(fields)) => Ok(fields),
        Ok(_) => Err(bad_payload("it is not an object")),
        Err(_) if input.limit() == 0 => Err(limits::REQUEST.exceeded(None)),
        Err(error) if error.to_string().starts_with("recursion limit") => Err(limits::too_deep()),
        Err(error) => Err(bad_payload(&error.to_string())),
    }
}

/// Replaces escaped UTF-16 surrogates with U+FFFD. JavaScript leaves half a pair when it cuts a string inside an emoji,
/// and rejecting such a payload would let the action skip the rules.
fn without_surrogates(json: &str) -> String {
    let mend = |piece: &str| match piece.get(..4).map(|hex| u16::from_str_radix(hex, 16)) {
        Some(Ok(0xd800..=0xdfff)) => format!("fffd{}", &piece[4..]),
        _ => piece.to_owned(),
    };
    json.split("\\u").map(mend).collect::<Vec<_>>().join("\\u")
}

pub fn bad_payload(fault: &str) -> Error {
    let cause = format!("The payload could not be read: {fault}.");
    Error::invalid(cause, "Run `baton setup` to write the hooks again.")
}
