//! The description of an operation: its name, help, permissions, schemas and routes.

use std::sync::OnceLock;

use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

/// Implemented by each operation's input type, to give the operation's name and output type.
pub trait Operation: Serialize + DeserializeOwned + Send + 'static {
    type Output: Serialize + DeserializeOwned + Send + 'static;
    const NAME: &'static str;
}

/// Declares a module's operations. Each row has the help text, name, input type, output type and access, then any
/// [`Spec`] builder calls.
macro_rules! operations {
    ($($(#[doc = $help:literal])+ $name:ident($input:ty) -> $output:ty, $access:expr $(, $option:ident $arguments:tt)*;)+) => {
        $(impl $crate::Operation for $input {
            type Output = $output;
            const NAME: &'static str = stringify!($name);
        })+

        pub(crate) static OPERATIONS: &[$crate::Spec] = {
            static ROWS: [$crate::Spec; [$(stringify!($name)),+].len()] = [$(
                $crate::Spec::new::<$input, $output>(stringify!($name), concat!($($help),+), $access)$(.$option $arguments)*
            ),+];
            &ROWS
        };
    };
}

/// A group of operations that an agent can be allowed or denied as a whole.
#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "snake_case")]
pub enum Capability {
    Sessions,
    Work,
    Handoffs,
    Memory,
    Artefacts,
    Constraints,
    Sharing,
    Approvals,
    Leases,
    Workspaces,
}

impl Capability {
    pub const ALL: [Self; 10] = [
        Self::Sessions,
        Self::Work,
        Self::Handoffs,
        Self::Memory,
        Self::Artefacts,
        Self::Constraints,
        Self::Sharing,
        Self::Approvals,
        Self::Leases,
        Self::Workspaces,
    ];
}

/// Who may call an operation. The person may call every operation.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Access {
    /// Agents that have been granted this capability.
    Agent(Capability),
    /// Every agent, whatever capabilities it has.
    AnyAgent,
    /// Any caller on the owner-only socket, but no caller that uses a bearer key over HTTP.
    Local,
    /// Only the person. No agent can be granted the operation.
    Person,
}

impl Access {
    pub const fn is_for_agents(self) -> bool {
        matches!(self, Self::Agent(_) | Self::AnyAgent)
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Method {
    Get,
    Put,
    Post,
    Delete,
}

/// An extra REST route for an operation, besides `POST /v1/NAME`. Path and query parameters become arguments of the
/// same name.
#[derive(Debug, Clone, Copy)]
pub struct Route {
    pub method: Method,
    pub path: &'static str,
    /// If set, the request's body is the value of this one argument. Otherwise the body is an object of arguments.
    pub body: Option<&'static str>,
    pub status: u16,
}

impl Route {
    pub const fn new(method: Method, path: &'static str) -> Self {
        Self { method, path, body: None, status: 200 }
    }

    pub(crate) const fn status(mut self, status: u16) -> Self {
        self.status = status;
        self
    }

    pub(crate) const fn body(mut self, argument: &'static str) -> Self {
        self.body = Some(argument);
        self
    }
}

/// The description of one operation: a row of the operation table.
#[derive(Debug)]
pub struct Spec {
    pub name: &'static str,
    pub help: &'static str,
    pub access: Access,
    /// Whether the operation changes any stored data.
    pub writes: bool,
    /// Whether the operation may withdraw or overwrite data, rather than only add to it.
    pub is_destructive: bool,
    /// Whether a second call of a tool, with the same arguments, has no further effect.
    pub is_idempotent: bool,
    /// Whether the operation acts in a workspace, and so takes a `workspace` argument.
    pub in_workspace: bool,
    /// If true, a call from a new project does not register that project as a workspace. The handler does so itself if
    /// it writes there.
    pub registers_late: bool,
    /// If true, hooks call the operation automatically wherever an agent runs. The handler then decides whether to
    /// register the caller and the project, and whether to refuse the call, because rules apply even to a revoked
    /// agent.
    pub is_passive: bool,
    /// The output field that a model is shown instead of the whole output.
    pub shown_field: Option<&'static str>,
    /// Other accepted names of arguments, as `(alias, argument)`.
    pub aliases: &'static [(&'static str, &'static str)],
    /// The object argument into which unknown arguments are moved instead of being refused. The output's `notices`
    /// tells the caller.
    pub keeps_unknown_in: Option<&'static str>,
    pub routes: &'static [Route],
    /// For an operation of the person's: how each `baton` command that calls it begins. The hooks deny these commands.
    pub commands: &'static [&'static str],
    pub input: fn(&mut SchemaGenerator) -> Schema,
    pub output: fn(&mut SchemaGenerator) -> Schema,
    listed: bool,
    tool_schema: OnceLock<Map<String, Value>>,
}

impl Spec {
    pub(crate) const fn new<I: JsonSchema, O: JsonSchema>(
        name: &'static str,
        help: &'static str,
        access: Access,
    ) -> Self {
        Self {
            name,
            help: help.trim_ascii(),
            access,
            writes: false,
            is_destructive: false,
            is_idempotent: true,
            in_workspace: false,
            registers_late: false,
            is_passive: false,
            shown_field: None,
            aliases: &[],
            keeps_unknown_in: None,
            routes: &[],
            commands: &[],
            input: SchemaGenerator::subschema_for::<I>,
            output: SchemaGenerator::subschema_for::<O>,
            listed: access.is_for_agents(),
            tool_schema: OnceLock::new(),
        }
    }

    pub(crate) const fn writes(mut self) -> Self {
        self.writes = true;
        self.is_idempotent = false;
        self
    }

    pub(crate) const fn destructive(mut self) -> Self {
        self.is_destructive = true;
        self
    }

    /// Marks the operation as idempotent. Call it after `writes`.
    pub(crate) const fn idempotent(mut self) -> Self {
        self.is_idempotent = true;
        self
    }

    pub(crate) const fn in_workspace(mut self) -> Self {
        self.in_workspace = true;
        self
    }

    pub(crate) const fn registers_late(mut self) -> Self {
        self.registers_late = true;
        self
    }

    pub(crate) const fn passive(mut self) -> Self {
        self.is_passive = true;
        self
    }

    pub(crate) const fn shows(mut self, field: &'static str) -> Self {
        self.shown_field = Some(field);
        self
    }

    pub(crate) const fn aliases(
        mut self,
        aliases: &'static [(&'static str, &'static str)],
    ) -> Self {
        self.aliases = aliases;
        self
    }

    pub(crate) const fn keeps_unknown_in(mut self, argument: &'static str) -> Self {
        self.keeps_unknown_in = Some(argument);
        self
    }

    pub(crate) const fn commands(mut self, commands: &'static [&'static str]) -> Self {
        assert!(
            matches!(self.access, Access::Person),
            "only the person's operations name commands"
        );
        self.commands = commands;
        self
    }

    pub(crate) const fn routes(mut self, routes: &'static [Route]) -> Self {
        self.routes = routes;
        self
    }

    /// Keeps an operation that only programs need out of the MCP tool list, which costs a model tokens on every turn.
    pub(crate) const fn unlisted(mut self) -> Self {
        self.listed = false;
        self
    }

    /// Whether the operation appears in the MCP tool list.
    pub fn is_tool(&self) -> bool {
        self.listed
    }

    /// The input schema as MCP lists it: without the arguments that have no effect or are marked `x-unlisted`, which
    /// only programs send.
    pub fn listed_schema(&self) -> Map<String, Value> {
        let mut schema = self.tool_schema().clone();
        if let Some(Value::Object(properties)) = schema.get_mut("properties") {
            properties.retain(|_, property| {
                property.get("x-unlisted").is_none() && !crate::has_no_effect(property)
            });
        }
        schema
    }

    /// The input schema, in the subset of JSON Schema that every MCP client accepts.
    pub fn tool_schema(&self) -> &Map<String, Value> {
        self.tool_schema.get_or_init(|| crate::schema::portable(self))
    }

    /// Each argument's name and schema.
    pub fn arguments(&self) -> impl Iterator<Item = (&str, &Value)> {
        let properties = self.tool_schema().get("properties").and_then(Value::as_object);
        properties.into_iter().flatten().map(|(name, schema)| (name.as_str(), schema))
    }
}
