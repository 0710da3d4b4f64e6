//! Parsing JSON from outside, within a bound on the size of its tree.

use json_event_parser::JsonEvent;
use serde::de::DeserializeOwned;

use super::{REQUEST_DEPTH, scan, unreadable};
use crate::{Error, Result, limits};

/// serde_json passes numbers and raw text to itself under these keys, and would misread an object that has one.
const PARSERS_OWN_KEYS: [&str; 2] =
    ["$serde_json::private::Number", "$serde_json::private::RawValue"];

pub fn parse_json<T: DeserializeOwned>(json: &[u8]) -> Result<T> {
    Allowance::default().parse(json)
}

/// Counts all that one request has parsed, the JSON inside its strings included.
#[derive(Default)]
pub struct Allowance {
    items: usize,
}

impl Allowance {
    pub fn parse<T: DeserializeOwned>(&mut self, json: &[u8]) -> Result<T> {
        limits::REQUEST.check(json.len())?;
        let json = json.strip_prefix("\u{feff}".as_bytes()).unwrap_or(json);
        scan(json, REQUEST_DEPTH, |event| match event {
            JsonEvent::ObjectKey(key) if PARSERS_OWN_KEYS.contains(&&*key) => Err(Error::invalid(
                format!("The key `{key}` can be kept only in a session's state."),
                "Rename it, or give that JSON as a string.",
            )),
            _ => self.spend(1),
        })?;
        serde_json::from_slice(json).map_err(unreadable)
    }

    pub fn spend(&mut self, items: usize) -> Result<()> {
        self.items += items;
        if self.items > limits::JSON_ITEMS { Err(limits::too_many_items()) } else { Ok(()) }
    }
}
