//! Parses untrusted JSON, with a limit on the size of the resulting tree.

use json_event_parser::JsonEvent;
use serde::de::DeserializeOwned;

use super::{REQUEST_DEPTH, reserved, scan, unreadable};
use crate::{Result, limits};

/// A key that serde_json uses internally to represent numbers. It would parse an object with this key as a number.
const NUMBER_KEY: &str = "$serde_json::private::Number";

pub fn parse_json<T: DeserializeOwned>(json: &[u8]) -> Result<T> {
    ItemCounter::default().parse(json)
}

/// Counts the JSON items parsed for one request, including JSON inside its strings, to enforce the limit on them.
#[derive(Default)]
pub struct ItemCounter {
    items: usize,
}

impl ItemCounter {
    pub fn parse<T: DeserializeOwned>(&mut self, json: &[u8]) -> Result<T> {
        limits::REQUEST.check(json.len())?;
        let (json, _, is_malformed) = encoding_rs::UTF_8.decode(json);
        if is_malformed {
            return Err(unreadable("it is not UTF-8"));
        }
        scan(json.as_bytes(), REQUEST_DEPTH, |event| match event {
            JsonEvent::ObjectKey(key) if key == NUMBER_KEY => Err(reserved(&key)),
            _ => self.spend(1),
        })?;
        serde_json::from_str(&json).map_err(unreadable)
    }

    pub fn spend(&mut self, items: usize) -> Result<()> {
        self.items += items;
        if self.items > limits::JSON_ITEMS { Err(limits::too_many_items()) } else { Ok(()) }
    }
}
