//! How much of a record crosses: the least that the boundary's scope and purpose call for.

use baton_api::boundary::Boundary;
use baton_api::json::{Json, Node};
use baton_api::work::Notes;

use super::Screen;
use crate::Result;

/// The purpose of carrying work on, for which all of a checkpoint is needed.
pub const CONTINUE: &str = "continue";

#[derive(Debug, Clone, Copy)]
pub enum Projection<'a> {
    /// Nothing crosses: it is the caller's own, or the caller is the person.
    Own,
    /// All that may ever cross.
    Whole,
    Under(&'a Boundary),
}

/// A checkpoint's fields for each purpose. Any purpose not listed gets the least, as `orient` does.
fn fields_for(purpose: &str) -> &'static [&'static str] {
    match purpose {
        "prepare" => &[
            "objective",
            "summary",
            "current_milestone",
            "next_action",
            "pending_work",
            "open_questions",
            "constraints",
            "assumptions",
            "resume_instructions",
            "files_touched",
            "test_status",
            "references",
        ],
        "decide" => {
            &["objective", "summary", "decisions", "open_questions", "constraints", "assumptions"]
        }
        "relay" => &[
            "objective",
            "current_milestone",
            "next_action",
            "pending_work",
            "completed_work",
            "test_status",
            "references",
        ],
        "delegate" => &["objective", "next_action", "constraints"],
        _ => &["objective", "summary", "current_milestone", "next_action"],
    }
}

impl<'a> Projection<'a> {
    pub fn is_whole(self) -> bool {
        !matches!(self, Self::Under(boundary) if boundary.purpose != CONTINUE || !boundary.scope.fields.is_empty())
    }

    pub fn screen(self) -> Screen<'a> {
        match self {
            Self::Under(boundary) => Screen::naming(&boundary.scope.fields),
            Self::Own | Self::Whole => Screen::default(),
        }
    }

    /// Whether this field of a checkpoint crosses.
    pub fn includes(self, field: &str) -> bool {
        match self {
            Self::Under(boundary) if !boundary.scope.fields.is_empty() => {
                boundary.scope.fields.iter().any(|named| named == field)
            }
            Self::Under(boundary) if !self.is_whole() => {
                fields_for(&boundary.purpose).contains(&field)
            }
            _ => true,
        }
    }

    pub fn notes(self, mut notes: Notes) -> Result<Notes> {
        if matches!(self, Self::Own) {
            return Ok(notes);
        }
        if !self.includes("pending_work") {
            notes.next_action = notes.next_step().map(str::to_owned);
        }
        let notes = Json::of(&notes)?;
        let mut fields = Node::fields(&notes)?;
        fields.retain(|(field, _)| field == "status" || self.includes(field));
        Ok(serde_json::from_str(self.screen().json(&Json::object(fields)?)?.get())?)
    }

    /// A session's state has no fields that Baton knows, so only the scope can narrow it.
    pub fn state(self, state: &Json) -> Result<Json> {
        match self {
            Self::Under(boundary) if state.is_object() && !boundary.scope.fields.is_empty() => {
                let mut fields = Node::fields(state)?;
                fields.retain(|(name, _)| boundary.scope.fields.contains(name));
                self.screen().json(&Json::object(fields)?)
            }
            _ => self.screen().json(state),
        }
    }
}
