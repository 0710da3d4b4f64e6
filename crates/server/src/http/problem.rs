use axum::extract::OriginalUri;
use axum::http::header::{CONTENT_TYPE, WWW_AUTHENTICATE};
use axum::http::{Method, StatusCode};
use axum::response::{IntoResponse, Response};
use baton_api::{Code, Error};
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::json;

pub const MEDIA_TYPE: &str = "application/problem+json";

pub struct Problem(pub Error);

/// An error in the "problem details" format of RFC 9457, with the same code as over MCP and on the command line.
#[derive(Serialize, JsonSchema)]
#[schemars(rename = "Problem")]
pub struct Details {
    r#type: &'static str,
    title: &'static str,
    status: u16,
    code: Code,
    /// What went wrong.
    detail: String,
    next_step: String,
}

impl From<Error> for Problem {
    fn from(error: Error) -> Self {
        Self(error)
    }
}

impl IntoResponse for Problem {
    fn into_response(self) -> Response {
        let status = StatusCode::from_u16(self.0.code.http_status());
        respond(status.unwrap_or(StatusCode::INTERNAL_SERVER_ERROR), self.0)
    }
}

/// The response to a request with an unsupported method. axum's router adds the `Allow` header.
pub async fn wrong_method(method: Method, OriginalUri(uri): OriginalUri) -> Response {
    let cause = format!("{:.200} does not take {:.20}.", uri.path(), method.as_str());
    let error = Error::invalid(cause, "Use a method that the Allow header names.");
    respond(StatusCode::METHOD_NOT_ALLOWED, error)
}

fn respond(status: StatusCode, Error { code, cause, next_step }: Error) -> Response {
    let details = Details {
        r#type: "about:blank",
        title: status.canonical_reason().unwrap_or_default(),
        status: status.as_u16(),
        code,
        detail: cause,
        next_step,
    };
    let challenge = (status == StatusCode::UNAUTHORIZED).then_some([(WWW_AUTHENTICATE, "Bearer")]);
    (status, challenge, [(CONTENT_TYPE, MEDIA_TYPE)], json!(details).to_string()).into_response()
}
