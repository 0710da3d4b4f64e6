//! The last step of a reply to an agent: every text in it is masked, whichever field it is in.
//!
//! This catches what is nobody's stored words and so passes no boundary, such as a branch's name or a commit's subject.
//! A secret that was cut short is no longer recognised, so code that clips a text masks it first.

use baton_api::json::{Field, Node};
use baton_api::work::{GetCheckpoint, GetWork, ListCheckpoints};
use baton_api::{Access, Capability, Error, Operation};
use baton_guard::secrets::mask;
use serde::ser::Error as _;
use serde::{Serialize, Serializer};
use serde_json::value::{RawValue, to_raw_value};

use crate::Call;

/// Their replies give an agent's own data back exactly, and they screen another's record by record.
const SCREEN_THEMSELVES: [Capability; 7] = [
    Capability::Sessions,
    Capability::Artefacts,
    Capability::Memory,
    Capability::Handoffs,
    Capability::Sharing,
    Capability::Constraints,
    Capability::Approvals,
];
/// They give an author its own checkpoints as they were written.
const GIVE_CHECKPOINTS: [&str; 3] = [GetWork::NAME, ListCheckpoints::NAME, GetCheckpoint::NAME];

type Reply = baton_api::Result<Box<RawValue>>;

pub fn mask_reply(call: &Call, reply: Reply) -> Reply {
    let screens_itself = match call.spec.access {
        Access::Agent(capability) => SCREEN_THEMSELVES.contains(&capability),
        // The `baton` command's own, which pass no record to a model.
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
    /// The agent whose checkpoints stay as they are.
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
