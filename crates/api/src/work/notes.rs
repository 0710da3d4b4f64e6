//! The contents of a checkpoint, as the agent wrote them. The log stores [`Notes`] as they are, so fields may be added
//! but never changed or removed.

use std::fmt;

use heck::ToSnakeCase;
use schemars::JsonSchema;
use serde::de::Error as _;
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::{Map, Value};
use serde_with::skip_serializing_none;

use crate::json::Packed;

#[skip_serializing_none]
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Notes {
    pub status: Status,
    pub objective: Option<String>,
    pub summary: Option<String>,
    pub current_milestone: Option<String>,
    pub next_action: Option<String>,
    pub pending_work: Vec<String>,
    pub completed_work: Vec<Claim>,
    pub decisions: Vec<Decision>,
    pub open_questions: Packed<Vec<Value>>,
    pub assumptions: Vec<String>,
    pub constraints: Vec<String>,
    pub resume_instructions: Option<String>,
    pub files_touched: Vec<String>,
    pub commands_run: Vec<String>,
    pub test_status: Option<Packed<Value>>,
    pub references: Packed<Vec<Value>>,
    pub metadata: Option<Packed<Map<String, Value>>>,
}

impl Notes {
    pub fn next_step(&self) -> Option<&str> {
        self.next_action.as_ref().or(self.pending_work.first()).map(String::as_str)
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(rename = "WorkStatus")]
pub enum Status {
    #[default]
    Working,
    Blocked,
    AwaitingApproval,
    Done,
}

impl Status {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Working => "working",
            Self::Blocked => "blocked",
            Self::AwaitingApproval => "awaiting_approval",
            Self::Done => "done",
        }
    }
}

impl std::str::FromStr for Status {
    type Err = String;

    fn from_str(spelling: &str) -> Result<Self, String> {
        match spelling.to_snake_case().as_str() {
            "working" | "in_progress" => Ok(Self::Working),
            "blocked" => Ok(Self::Blocked),
            "awaiting_approval" | "pending_approval" => Ok(Self::AwaitingApproval),
            "done" | "complete" | "completed" | "finished" => Ok(Self::Done),
            _ => {
                Err(format!("`{spelling:.40}` is not working, blocked, awaiting_approval or done"))
            }
        }
    }
}

impl<'de> Deserialize<'de> for Status {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer)?.parse().map_err(D::Error::custom)
    }
}

impl fmt::Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.as_str().replace('_', " "))
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Claim {
    pub text: String,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub evidence: Vec<String>,
    /// Set when the claim is shown to another agent, if it cites no evidence or cites evidence that was not found.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    #[schemars(skip)]
    pub unverified: bool,
}

#[derive(Debug, Clone, Serialize, JsonSchema)]
#[serde(untagged)]
pub enum ClaimArgument {
    Text(String),
    WithEvidence(Claim),
}

/// Implemented by hand, because the error from a derived untagged enum would not say which field is wrong.
impl<'de> Deserialize<'de> for ClaimArgument {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        match Value::deserialize(deserializer)? {
            Value::String(text) => Ok(Self::Text(text)),
            claim @ Value::Object(_) => {
                Claim::deserialize(claim).map(Self::WithEvidence).map_err(D::Error::custom)
            }
            _ => Err(D::Error::custom("expected text, or {text, evidence}")),
        }
    }
}

impl From<ClaimArgument> for Claim {
    fn from(argument: ClaimArgument) -> Self {
        match argument {
            ClaimArgument::Text(text) => Self { text, evidence: Vec::new(), unverified: false },
            ClaimArgument::WithEvidence(claim) => claim,
        }
    }
}

#[skip_serializing_none]
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Decision {
    pub decision: String,
    pub rationale: Option<String>,
    pub decided_by: Option<String>,
    /// Any other fields that the author gave with the decision.
    #[serde(default, skip_serializing_if = "Packed::is_empty")]
    pub details: Packed<Map<String, Value>>,
}

/// Agents may write a decision as any JSON, so its parts are recognised by the field names that they commonly use.
impl From<Value> for Decision {
    fn from(given: Value) -> Self {
        let mut details = match given {
            Value::Object(fields) => fields,
            Value::String(decision) => return Self { decision, ..Self::default() },
            other => return Self { decision: other.to_string(), ..Self::default() },
        };
        let mut take = |names: &[&str]| {
            let (field, text) = names.iter().find_map(|name| {
                let (field, value) =
                    details.iter().find(|(field, _)| field.to_snake_case() == *name)?;
                Some((field.clone(), value.as_str()?.to_owned()))
            })?;
            details.shift_remove(&field);
            Some(text)
        };
        let decision = take(&["decision", "text", "action", "choice", "what", "title", "summary"])
            .unwrap_or_default();
        let rationale = take(&["rationale", "reason", "why"]);
        let decided_by = take(&["decided_by", "rendered_by", "made_by", "by", "who"]);
        Self { decision, rationale, decided_by, details: details.into() }
    }
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(untagged, expecting = "expected an id or a list of ids")]
pub enum OneOrMany {
    One(String),
    Many(Vec<String>),
}

impl OneOrMany {
    pub fn as_slice(&self) -> &[String] {
        match self {
            Self::One(one) => std::slice::from_ref(one),
            Self::Many(many) => many,
        }
    }
}
