//! Masks secrets in every string of a reply, just before the reply goes to an agent.
//!
//! This catches text that is not a stored record and so passes no boundary check, such as a branch
//! name or a commit subject. A truncated secret can no longer be recognised, so code that shortens
//! a text must mask it first.

use baton_api::json::{Field, Node};
use baton_api::work::{GetCheckpoint, GetWork, ListCheckpoints};
use baton_api::{Access, Capability, Error, Operation};
use baton_guard::secrets::mask;
use serde::ser::Error as _;
use serde::{Serialize, Serializer};
use serde_json::value::{RawValue, to_raw_value};

use crate::kernel::Call;

/// The replies of operations that need these capabilities do not have their secrets masked here.
/// They must return an agent's own data unchanged, so they mask other agents' records themselves.
const SCREEN_THEMSELVES: [Capability; 7] = [
    Capability::Sessions,
    Capability::Artefacts,
    Capability::Memory,
    Capability::Handoffs,
    Capability::Sharing,
    Capability::Constraints,
    Capability::Approvals,
];
/// Operations that return the caller's own checkpoints unmasked.
const GIVE_CHECKPOINTS: [&str; 3] = [GetWork::NAME, ListCheckpoints::NAME, GetCheckpoint::NAME];

type Reply = baton_api::Result<Box<RawValue>>;

pub fn mask_reply(call: &Call, reply: Reply) -> Reply {
    let screens_itself = match call.spec.access {
        Access::Agent(capability) => SCREEN_THEMSELVES.contains(&capability),
        // Only the `baton` command calls these operations, and they give no record to a model.
        Access::Local => true,
        _ => false,
    };
    match reply {
        reply if call.caller.is_person() => reply,
        Err(error) => {
            Err(Error::new(error.code, mask(&error.cause).text, mask(&error.next_step).text))
        }
        Ok(output) if screens_itself => Ok(output),
        Ok(output) => {
            let author = GIVE_CHECKPOINTS.contains(&call.spec.name).then(|| call.caller.name());
            to_raw_value(&Masked { json: &output, author }).map_err(Error::internal)
        }
    }
}

#[derive(Clone, Copy)]
struct Masked<'a> {
    json: &'a RawValue,
    /// The agent whose checkpoints are left unmasked.
    author: Option<&'a str>,
}

impl Masked<'_> {
    fn is_authors_checkpoint(&self, fields: &[Field<'_>]) -> bool {
        let text = |wanted: &str| {
            let (_, value) = fields.iter().find(|(name, _)| name == wanted)?;
            serde_json::from_str::<String>(value.get()).ok()
        };
        self.author.is_some()
            && text("checkpoint_id").is_some()
            && text("agent").as_deref() == self.author
    }
}

impl Serialize for Masked<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let inner = |json| Masked { json, ..*self };
        if !self.json.get().contains('"') {
            return self.json.serialize(serializer);
        }
        match Node::of(self.json).map_err(S::Error::custom)? {
            Node::Text(text) => mask(&text).text.serialize(serializer),
            Node::List(items) => serializer.collect_seq(items.into_iter().map(inner)),
            Node::Object(fields) if !self.is_authors_checkpoint(&fields) => serializer
                .collect_map(fields.iter().map(|(name, value)| (mask(name).text, inner(*value)))),
            Node::Object(_) | Node::Other => self.json.serialize(serializer),
        }
    }
}
