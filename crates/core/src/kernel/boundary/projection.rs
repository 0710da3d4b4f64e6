//! Which fields of a record another agent receives: only those that the scope and the stated
//! purpose of the sharing need.

use baton_api::boundary::Boundary;
use baton_api::json::{Json, Node};
use baton_api::work::Notes;

use super::Screen;
use crate::kernel::Result;

/// The purpose given when work is shared with an agent that will continue the work, and so needs
/// every field of a checkpoint.
pub const CONTINUE: &str = "continue";

#[derive(Debug, Clone, Copy)]
pub enum Projection<'a> {
    /// The record is returned unchanged: the caller wrote it, or is the person.
    Own,
    /// Every field is returned, after secrets and private fields have been removed.
    Whole,
    Under(&'a Boundary),
}

/// The checkpoint fields that another agent receives when work is shared for this purpose. An
/// unknown purpose gets the smallest set, the same as `orient`.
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

    /// Whether the receiving agent gets this field of a checkpoint.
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

    /// Filters a session's state. The state is free-form JSON, so a purpose cannot select fields
    /// from it; only the field list in the boundary's scope can.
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
