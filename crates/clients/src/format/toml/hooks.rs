//! Applies changes to the lists of hooks in a client's TOML configuration. The person may have written a list as
//! `[[hooks.Stop]]` tables or inline, and it stays in that form.

use serde_json::Value as Json;
use toml_edit::{Array, ArrayOfTables, DocumentMut, InlineTable, Item, Table, Value};

use super::{keep_comments_above, parse, set};
use crate::format::EditError;
use crate::format::hooks::{KEY, Place, Step};

pub fn lists(text: &str) -> Json {
    toml::from_str::<Json>(text).unwrap_or_default()[KEY].clone()
}

pub fn apply(steps: Vec<Step>, text: &str) -> Result<String, EditError> {
    steps.into_iter().try_fold(text.to_owned(), |text, step| {
        let mut document = parse(&text)?;
        match step {
            Step::Append(event, group) => return append(document, &event, &group),
            Step::Rewrite(place, line) => {
                if let Some(hook) = find(&mut document, &place).and_then(Item::as_table_like_mut) {
                    set(hook, "command", line.into());
                }
            }
            Step::Remove(place) => remove(&mut document, &place),
        }
        Ok(document.to_string())
    })
}

fn append(mut document: DocumentMut, event: &str, group: &Json) -> Result<String, EditError> {
    let lists = document.get_mut(KEY);
    let is_inline = lists.as_ref().is_some_and(|lists| lists.is_value());
    let lists = lists.map(|it| it.as_table_like_mut().ok_or("has a `hooks` that is not a table"));
    if let Some(lists) = lists.transpose()? {
        match lists.get_mut(event) {
            Some(Item::Value(Value::Array(list))) => list.push(inline(group)),
            None if is_inline => {
                lists.insert(event, toml_edit::value(Array::from_iter([inline(group)])));
            }
            None | Some(Item::ArrayOfTables(_)) => return Ok(with_tables(&document, event, group)),
            Some(_) => return Err(format!("has a `{event}` that is not a list")),
        }
        return Ok(document.to_string());
    }
    Ok(with_tables(&document, event, group))
}

/// Adds a group as tables at the very end of the text, so that no other table is parted from its comments.
fn with_tables(document: &DocumentMut, event: &str, group: &Json) -> String {
    let fields = |object: &Json| {
        let fields = object.as_object().into_iter().flatten().filter(|(key, _)| *key != KEY);
        Table::from_iter(fields.map(|(key, value)| (key, inline(value))))
    };
    let (group, hook) = (fields(group), fields(&group[KEY][0]));
    format!("{document}\n[[{KEY}.{event}]]\n{group}[[{KEY}.{event}.{KEY}]]\n{hook}")
}

fn inline(value: &Json) -> Value {
    match value {
        Json::Bool(value) => (*value).into(),
        Json::Number(number) => number.as_i64().unwrap_or_default().into(),
        Json::Array(items) => Array::from_iter(items.iter().map(inline)).into(),
        Json::Object(fields) => {
            InlineTable::from_iter(fields.iter().map(|(key, value)| (key, inline(value)))).into()
        }
        Json::String(_) | Json::Null => value.as_str().unwrap_or_default().into(),
    }
}

fn list<'a>(document: &'a mut DocumentMut, event: &str) -> Option<&'a mut Item> {
    document.get_mut(KEY)?.as_table_like_mut()?.get_mut(event)
}

fn members<'a>(document: &'a mut DocumentMut, place: &Place) -> Option<&'a mut Item> {
    list(document, &place.event)?.get_mut(place.entry)?.as_table_like_mut()?.get_mut(KEY)
}

fn find<'a>(document: &'a mut DocumentMut, place: &Place) -> Option<&'a mut Item> {
    match place.member {
        Some(member) => members(document, place)?.get_mut(member),
        None => list(document, &place.event)?.get_mut(place.entry),
    }
}

fn remove(document: &mut DocumentMut, place: &Place) {
    let has_others = members(document, place).is_some_and(|hooks| hooks.get(1).is_some());
    let (from, index) = match place.member.filter(|_| has_others) {
        Some(member) => (members(document, place), member),
        None => (list(document, &place.event), place.entry),
    };
    match from {
        Some(Item::Value(Value::Array(list))) => drop(list.remove(index)),
        Some(Item::ArrayOfTables(list)) => {
            let removed = ArrayOfTables::remove(list, index);
            keep_comments_above(&removed, document);
        }
        _ => {}
    }
    let is_empty = list(document, &place.event).is_some_and(|list| list.get(0).is_none());
    if let Some(lists) =
        document.get_mut(KEY).and_then(Item::as_table_like_mut).filter(|_| is_empty)
    {
        lists.remove(&place.event);
    }
}
