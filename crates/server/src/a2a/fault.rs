//! Maps Baton's errors to the error codes of JSON-RPC and A2A.

use baton_api::{Code, Error};
use heck::ToShoutySnakeCase;
use serde_json::{Value, json};

#[derive(Debug, Clone, Copy)]
pub enum Kind {
    Parse = -32700,
    InvalidRequest = -32600,
    MethodNotFound = -32601,
    InvalidParams = -32602,
    Internal = -32603,
    /// A2A has no code for a denied permission, so this uses one from the range that JSON-RPC reserves for servers.
    PermissionDenied = -32000,
    TaskNotFound = -32001,
    TaskNotCancelable = -32002,
    PushNotificationNotSupported = -32003,
    UnsupportedOperation = -32004,
    ContentTypeNotSupported = -32005,
    VersionNotSupported = -32009,
}

impl Kind {
    pub fn because(self, cause: impl Into<String>, next_step: impl Into<String>) -> Fault {
        Fault(self, Error::invalid(cause, next_step))
    }
}

pub struct Fault(pub Kind, pub Error);

impl Fault {
    /// The error for a record that does not exist or that the caller may not see. It is the same for both, so as not to
    /// reveal which.
    pub fn unknown() -> Self {
        Error::not_found(
            "A work item or checkpoint that this names does not exist, or is not open to this key.",
            "ListTasks gives the ids: wk_… for a context or parent, cp_… for a task of it.",
        )
        .into()
    }

    /// Converts an error from a call that names a record, hiding "permission denied", which would reveal that the
    /// record exists.
    pub fn hiding_existence(error: Error) -> Self {
        match error.code {
            Code::NotFound | Code::CapabilityDenied => Self::unknown(),
            _ => error.into(),
        }
    }

    pub fn to_json(&self) -> Value {
        let Self(kind, error) = self;
        json!({
            "code": *kind as i32,
            "message": error.to_string(),
            "data": [{
                "@type": "type.googleapis.com/google.rpc.ErrorInfo",
                "reason": format!("{kind:?}").to_shouty_snake_case(),
                "domain": "a2a-protocol.org",
                "metadata": { "code": error.code, "cause": error.cause, "nextStep": error.next_step },
            }],
        })
    }
}

impl From<Error> for Fault {
    fn from(error: Error) -> Self {
        let kind = match error.code {
            Code::InvalidArgument | Code::TooLarge => Kind::InvalidParams,
            Code::NotFound => Kind::TaskNotFound,
            Code::CapabilityDenied | Code::Unauthenticated | Code::Revoked => {
                Kind::PermissionDenied
            }
            _ => Kind::Internal,
        };
        Self(kind, error)
    }
}
