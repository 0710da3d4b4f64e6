//! Removes from a value what another agent must not receive.
//!
//! Secrets are replaced by markers. Fields that hold a model's reasoning, prompts or transcripts
//! are always dropped. Fields marked as sensitive are dropped unless the boundary's scope names
//! them.

use std::collections::BTreeSet;

use baton_api::json::{Field, Json, Node};
use baton_guard::secrets;
use baton_log::Id;
use heck::ToSnakeCase;
use itertools::Itertools;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::value::RawValue;

use crate::kernel::{Call, Result};

/// A field is private if its name has one of these as whole words, as `internal_reasoning` and `systemPrompt` do.
const PRIVATE: &[&str] = &[
    "reasoning",
    "chain_of_thought",
    "cot",
    "thinking",
    "thought",
    "thoughts",
    "monologue",
    "scratchpad",
    "scratch_pad",
    "scratchpads",
    "system_prompt",
    "system_prompts",
    "system_message",
    "system_messages",
    "hidden_prompt",
    "hidden_prompts",
    "developer_prompt",
    "developer_prompts",
    "transcript",
    "transcripts",
    "chat_history",
    "chat_log",
    "conversation_history",
    "conversation_log",
    "message_history",
];
const SENSITIVE: &str = "sensitive";

/// Returns `text` as the caller may see it: secrets are masked unless the caller is its `author` or
/// the person.
pub fn as_shown(call: &Call, author: Id, text: &str) -> String {
    match call.caller.owns(author) {
        true => text.to_owned(),
        false => secrets::mask(text).text.into_owned(),
    }
}

/// Removes secrets and private fields from values, and remembers what it removed so that the sender
/// can be told.
#[derive(Debug, Default)]
pub struct Screen<'a> {
    /// The fields that the sender named explicitly when sharing. These are kept even if marked as sensitive.
    named: &'a [String],
    secrets: BTreeSet<String>,
    dropped: BTreeSet<String>,
}

impl<'a> Screen<'a> {
    pub fn naming(named: &'a [String]) -> Self {
        Self { named, ..Self::default() }
    }

    /// Screens a typed value by way of JSON. The type's own field names must not count as private
    /// or sensitive, or the result would not deserialize.
    pub fn typed<T: Serialize + DeserializeOwned>(&mut self, value: &T) -> Result<T> {
        Ok(serde_json::from_str(self.json(&Json::of(value)?)?.get())?)
    }

    /// Masks the secrets in `text`. `field` is the name of the field that holds the text, since a
    /// name such as `password` shows that the value is a secret.
    pub fn text(&mut self, field: &str, text: &str) -> String {
        let masked = secrets::mask_value_of(field, text);
        self.secrets.extend(masked.found.iter().map(ToString::to_string));
        masked.text.into_owned()
    }

    pub fn json(&mut self, json: &Json) -> Result<Json> {
        let mut screened = String::with_capacity(json.get().len());
        self.write("", json, &mut screened)?;
        Ok(Json::from_text(screened)?)
    }

    fn write(&mut self, field: &str, value: &RawValue, out: &mut String) -> Result<()> {
        // JSON without a quotation mark has no strings or keys, so it holds no secret and need not
        // be parsed.
        let node = if value.get().contains('"') { Node::of(value)? } else { Node::Other };
        match node {
            Node::Text(text) => *out += &serde_json::to_string(&self.text(field, &text))?,
            Node::List(items) => {
                out.push('[');
                for item in items {
                    separate(out);
                    self.write(field, item, out)?;
                }
                out.push(']');
            }
            Node::Object(fields) if is_marked(&fields) && !self.is_named(field) => {
                self.dropped.insert(if field.is_empty() { SENSITIVE } else { field }.to_owned());
                *out += &format!(r#"{{"{SENSITIVE}":true}}"#);
            }
            Node::Object(fields) => self.write_object(field, fields, out)?,
            Node::Other => *out += value.get(),
        }
        Ok(())
    }

    fn write_object(
        &mut self,
        parent: &str,
        fields: Vec<Field<'_>>,
        out: &mut String,
    ) -> Result<()> {
        let listed = listed_as_sensitive(&fields);
        out.push('{');
        for (name, value) in fields {
            let words = format!("_{}_", format!("{name:.80}").to_snake_case());
            let is_private = is_private_name(&words) || is_transcript(value);
            let is_marker = words == "_sensitive_" && value.get().starts_with(['t', 'f', '{']);
            let is_sensitive = listed.contains(&name)
                || (parent.eq_ignore_ascii_case(SENSITIVE) && !self.is_named(parent))
                || (words.starts_with("_sensitive_") && !is_marker);
            if is_private || (is_sensitive && !self.is_named(&name)) {
                self.dropped.insert(format!("{name:.40}"));
            } else {
                // In `{"secrets": {"db": …}}` only the outer name shows that the value is a secret,
                // so inner fields inherit that.
                let inherits = secrets::is_secret_name(parent) && !secrets::is_secret_name(&name);
                let field = if inherits && !self.is_named(&name) { "credentials" } else { &name };
                separate(out);
                *out += &serde_json::to_string(&self.text("", &name))?;
                out.push(':');
                self.write(field, value, out)?;
            }
        }
        out.push('}');
        Ok(())
    }

    fn is_named(&self, field: &str) -> bool {
        self.named.iter().any(|named| named == field)
    }

    /// A notice for the sender that lists what was masked or dropped, if anything was.
    pub fn notice(&self) -> Option<String> {
        let secrets = format!(
            "Secrets are replaced by markers for other agents: {}.",
            self.secrets.iter().join(", ")
        );
        let dropped = self
            .dropped
            .iter()
            .take(10)
            .map(|name| secrets::mask(name).text.into_owned())
            .join(", ");
        let dropped = format!("These fields do not cross to other agents: {dropped}.");
        let parts = [(&self.secrets, secrets), (&self.dropped, dropped)];
        Some(
            parts
                .into_iter()
                .filter(|(found, _)| !found.is_empty())
                .map(|(_, part)| part)
                .join(" "),
        )
        .filter(|text| !text.is_empty())
    }
}

/// Puts a comma before all but the first member of a list or an object.
fn separate(out: &mut String) {
    if !out.ends_with(['[', '{']) {
        out.push(',');
    }
}

/// Whether a field name contains one of the [`PRIVATE`] names. `words` is the field name in snake
/// case, with `_` added at both ends.
fn is_private_name(words: &str) -> bool {
    let follows =
        |rest: &str, private| rest.strip_prefix(private).is_some_and(|end| end.starts_with('_'));
    let mut starts = words.match_indices('_').map(|(at, _)| &words[at + 1..]);
    starts.any(|rest| PRIVATE.iter().any(|private| follows(rest, *private)))
}

/// Whether an object marks itself as sensitive, as in `{"sensitive": true, …}`.
fn is_marked(fields: &[Field<'_>]) -> bool {
    fields.iter().any(|(name, value)| value.get() == "true" && is_sensitive_marker(name))
}

/// The fields that an object lists as sensitive, as in `{"sensitive": ["salary"], "salary": …}`.
fn listed_as_sensitive(fields: &[Field<'_>]) -> BTreeSet<String> {
    let lists = fields.iter().filter(|(name, _)| is_sensitive_marker(name));
    let listed = lists.flat_map(|(_, list)| items(list));
    listed.filter_map(|name| serde_json::from_str(name.get()).ok()).collect()
}

/// The items of a JSON array, or nothing if the value is not an array.
fn items(value: &RawValue) -> Vec<&RawValue> {
    serde_json::from_str(value.get()).unwrap_or_default()
}

fn is_sensitive_marker(name: &str) -> bool {
    name.len() < 24
        && ["sensitive", "is_sensitive", "sensitive_fields"]
            .contains(&name.to_snake_case().as_str())
}

/// Whether a value is a list of chat messages, judged by its shape and not by its field's name.
fn is_transcript(value: &RawValue) -> bool {
    const ROLES: [&str; 3] = [r#""system""#, r#""user""#, r#""assistant""#];
    let is_turn = |turn| {
        let fields = Node::fields(turn).unwrap_or_default();
        fields.iter().any(|(name, role)| name == "role" && ROLES.contains(&role.get()))
            && fields.iter().any(|(name, _)| name == "content")
    };
    value.get().starts_with('[')
        && value.get().contains(r#""role""#)
        && items(value).into_iter().any(is_turn)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn private_fields_are_never_shared_and_sensitive_fields_only_when_named() {
        let state = json!({
            "plan": { "step": 2, "internalReasoning": "A", "commit": "9f86d081884c7d659a2feaa0c55ad015a3bf4f1b" },
            "log": [{ "role": "assistant", "content": "B" }],
            "scratchpad": "C",
            "customer": { "sensitive": true, "name": "D" },
            "sensitive_fields": ["salary"],
            "salary": "E",
            "sensitive": { "address": "F" },
            "db": format!("postgres://app:{}@db/app", "hunter2hunter2"),
            "reasonable": "kept",
        });
        let mut screen = Screen::default();
        let crossed = screen.typed(&state).unwrap();
        assert_eq!(crossed["plan"], json!({ "step": 2, "commit": state["plan"]["commit"] }));
        assert_eq!(crossed["reasonable"], "kept");
        let text = crossed.to_string();
        assert!(
            ["\"A\"", "\"B\"", "\"C\"", "\"D\"", "\"E\"", "\"F\"", "hunter2"]
                .iter()
                .all(|word| !text.contains(word)),
            "{text}"
        );
        assert!(
            screen
                .notice()
                .is_some_and(|notice| notice.contains("scratchpad") && notice.contains("Secrets"))
        );

        let named = ["customer", "salary", "address", "scratchpad"].map(str::to_owned);
        let crossed = Screen::naming(&named).typed(&state).unwrap();
        assert_eq!(
            [&crossed["customer"]["name"], &crossed["salary"], &crossed["sensitive"]["address"]],
            ["D", "E", "F"]
        );
        assert!(crossed.get("scratchpad").is_none());
    }

    #[test]
    fn secrets_are_found_in_lists_and_tables_of_them() {
        let secret = "zebra-Horse-77x9";
        let state = json!({
            "hidden_prompts": secret, "passwords": [secret], "apiKeys": [secret], "access_tokens": [secret],
            "secrets": { "db": secret, "staging": { "mail": [secret] }, "kept_in": "vault" },
            "reset_password": { "status": "done" }, "primary_keys": ["order_id2"],
        });
        let crossed = Screen::default().typed(&state).unwrap();
        assert!(!crossed.to_string().contains(secret), "{crossed}");
        assert_eq!(crossed["secrets"]["kept_in"], "vault");
        for field in ["reset_password", "primary_keys"] {
            assert_eq!(crossed[field], state[field]);
        }
    }
}
