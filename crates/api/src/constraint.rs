//! Constraints: rules that an action is checked against before it is taken.

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use serde_with::skip_serializing_none;

use crate::Access::{Agent, Person};
use crate::Capability::Constraints;
use crate::Method::Post;
use crate::NoEffect;
use crate::Route;

operations! {
    /// Set a rule for every agent here, such as "Never force-push to main". Critical blocks, high warns.
    declare_constraint(DeclareConstraint) -> Declared, Agent(Constraints), writes(), destructive(), idempotent(), in_workspace();
    /// List the rules here, most severe first.
    get_constraints(GetConstraints) -> ConstraintList, Agent(Constraints), in_workspace();
    /// Before a risky action, ask whether the rules allow it: pass, warn or block.
    /// Example: {"action_description":"git push --force"}
    check_constraints(CheckConstraints) -> Checked, Agent(Constraints), writes(), in_workspace();
    /// Say what a tool call would do, and to what.
    enrich_action(EnrichAction) -> Proposal, Agent(Constraints), in_workspace();
    /// The same as `enrich_action`, but with the result under the key `proposal`.
    propose_action(ProposeAction) -> Enriched, Agent(Constraints), in_workspace(), unlisted(),
        routes(&[Route::new(Post, "/v1/actions/enrich")]);
    /// Suspend or resume a rule that you declared.
    set_constraint_status(SetConstraintStatus) -> Constraint, Agent(Constraints), writes(), destructive(), idempotent();
    /// List the prohibitions in the project's instruction files that are not yet rules. Nothing is added.
    suggest_constraints(SuggestConstraints) -> Suggestions, Person, in_workspace(), commands(&["constraint suggest"]);
    /// List the starter rules that are not yet rules here. Nothing is added.
    starter_constraints(StarterConstraints) -> Suggestions, Person, in_workspace();
    /// Say what a hook would answer if an agent ran this shell command. Nothing is run or counted.
    try_command(TryCommand) -> CommandTried, Person, in_workspace();
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum ConstraintType {
    Boundary,
    Relationship,
    #[default]
    Policy,
    ContextFlag,
    // A rule whose `assertion` is a regular expression, matched against shell commands.
    ShellPattern,
}

#[derive(
    Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "snake_case")]
pub enum Severity {
    Low,
    #[default]
    Medium,
    High,
    Critical,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum ConstraintStatus {
    #[default]
    Active,
    Suspended,
}

#[derive(
    Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    #[default]
    Pass,
    Warn,
    Block,
}

impl Severity {
    /// The verdict on an action that breaks a rule of this severity.
    pub fn verdict(self) -> Verdict {
        match self {
            Self::Critical => Verdict::Block,
            Self::High => Verdict::Warn,
            Self::Medium | Self::Low => Verdict::Pass,
        }
    }
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct DeclareConstraint {
    #[serde(default)]
    pub constraint_type: ConstraintType,
    /// Plain words; for shell_pattern, a regex.
    pub assertion: String,
    pub severity: Option<Severity>,
    /// Commands that it must stop.
    #[serde(default)]
    pub stops: Vec<String>,
    /// Commands that it must pass.
    #[serde(default)]
    pub allows: Vec<String>,
    /// Limits it to this sub-folder of the project.
    #[schemars(extend("x-unlisted" = true))]
    pub folder: Option<String>,
}

#[skip_serializing_none]
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Constraint {
    pub constraint_id: String,
    pub constraint_type: ConstraintType,
    pub assertion: String,
    pub severity: Severity,
    pub status: ConstraintStatus,
    pub declared_by: String,
    pub created_at: Timestamp,
    pub global: bool,
    /// How Baton interpreted the rule's text.
    pub reading: String,
    /// Whether Baton can show an `example`. If not, do not rely on the rule being enforced.
    pub understood: bool,
    pub example: Option<Example>,
    /// The commands that it was taught to stop.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub stops: Vec<String>,
    /// The commands that it was taught to pass.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub allows: Vec<String>,
    /// The sub-folder of the project to which it is limited.
    pub folder: Option<String>,
    /// Absent if nothing has broken it on this machine.
    pub fired: Option<Firings>,
}

/// Two similar commands that were run through the check.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Example {
    pub stops: String,
    pub allows: String,
}

#[skip_serializing_none]
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Firings {
    pub count: u64,
    pub last_at: Timestamp,
    /// Shown only to the person.
    pub last_action: Option<String>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct SuggestConstraints {}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct StarterConstraints {}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct TryCommand {
    pub command: String,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct CommandTried {
    pub verdict: Verdict,
    /// Whether Baton could work out every effect of the command.
    pub understood: bool,
    /// The rules that the command breaks. If there are many, only the most severe are listed.
    pub matches: Vec<Breach>,
    /// Whatever else bears on the verdict, such as a lease, or that only the person may run the command.
    pub notices: Vec<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Suggestions {
    pub suggestions: Vec<Suggestion>,
    /// Why a file was not read.
    pub notices: Vec<String>,
}

#[skip_serializing_none]
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Suggestion {
    /// The text to declare.
    pub rule: String,
    /// The file and the line, such as `AGENTS.md:12`, or `starter set`.
    pub source: String,
    /// The sub-folder that a nested file speaks for.
    pub folder: Option<String>,
    pub reading: String,
    pub understood: bool,
    pub example: Option<Example>,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Declared {
    #[serde(flatten)]
    pub constraint: Constraint,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub notices: Vec<String>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct GetConstraints {
    pub constraint_type: Option<ConstraintType>,
    pub status: Option<ConstraintStatus>,
    pub limit: Option<usize>,
    pub cursor: Option<String>,
}

#[skip_serializing_none]
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct ConstraintList {
    pub constraints: Vec<Constraint>,
    pub left_out: usize,
    pub next_cursor: Option<String>,
    pub notice: Option<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct SetConstraintStatus {
    pub constraint_id: String,
    pub status: ConstraintStatus,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct ProposedAction {
    /// A command, or plain words.
    pub action_description: Option<String>,
    pub tool_name: Option<String>,
    pub tool_parameters: Option<Map<String, Value>>,
    /// Where it would run, if not in the project's root.
    #[schemars(extend("x-unlisted" = true))]
    pub working_directory: Option<String>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct CheckConstraints {
    #[serde(flatten)]
    pub action: ProposedAction,
    pub tenant_id: Option<NoEffect<String>>,
}

#[skip_serializing_none]
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Checked {
    pub verdict: Verdict,
    /// Whether Baton could work out every effect of the action.
    pub understood: bool,
    pub matched: usize,
    pub total: usize,
    /// The rules that the action breaks. If there are many, only the most severe are listed.
    pub matches: Vec<Breach>,
    /// Other rules that may be relevant to the action. They do not affect the verdict.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub related: Vec<Breach>,
    /// The id of the approval that allowed the action, and that this check has used up.
    pub approved_by: Option<String>,
    pub next_step: Option<String>,
    pub notice: Option<String>,
}

#[skip_serializing_none]
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Breach {
    pub constraint_id: String,
    pub assertion: String,
    pub severity: Severity,
    pub declared_by: String,
    /// What the action would do that the rule forbids.
    pub because: Option<String>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct EnrichAction {
    #[serde(flatten)]
    pub action: ProposedAction,
    pub tenant_id: Option<NoEffect<String>>,
    pub include_first_party_enrichers: Option<NoEffect<bool>>,
}

#[skip_serializing_none]
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Proposal {
    pub narrative: String,
    pub understood: bool,
    /// The verdict that `check_constraints` would give if there were no approvals.
    pub verdict: Verdict,
    pub consequences: Vec<Consequence>,
    pub affected_resources: Vec<Resource>,
    pub consequence_metadata: ConsequenceMetadata,
    /// The number of consequences that did not fit in the list.
    pub left_out: usize,
    pub notice: Option<String>,
}

#[skip_serializing_none]
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Consequence {
    /// The kind of effect, as a verb such as `delete` or `push`.
    pub consequence_type: String,
    /// The path or branch that the action affects.
    pub target: Option<String>,
    pub detail: String,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
pub struct Resource {
    pub id: String,
    /// The type of the affected resource: `file` or `branch`.
    pub resource_type: String,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct ConsequenceMetadata {
    pub reversibility: Reversibility,
    /// Tags that say why the action is risky, such as `touches_production`.
    pub materiality: Vec<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Reversibility {
    Reversible,
    ReversibleWithCompensation,
    Irreversible,
    Unknown,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(transparent)]
pub struct ProposeAction(pub EnrichAction);

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Enriched {
    pub proposal: Proposal,
}
