//! The payloads and replies of Baton's own plugins, which run its hooks in clients that cannot run commands as hooks.

use baton_api::trace::Ending;
use serde_json::{Value, json};

use super::{Fields, Payload, Protocol, Reply};
use crate::session::text;

pub const PROTOCOL: Protocol = Protocol { read, ..Protocol::replying(render) };

/// Reads the usual fields, and two of the plugin's own: `is_headless`, and the `error` that cut a turn off.
pub fn read(mut fields: Fields) -> Payload {
    let (error, is_headless) = (fields.take("error"), fields.take("is_headless").as_bool());
    let mut payload = Payload { is_headless, ..Payload::usual(fields) };
    if matches!(error["name"].as_str(), Some("AbortError" | "MessageAbortedError")) {
        payload.cut_off(Ending::Interrupted);
    } else if error["status"] == 429 {
        payload.cut_off(Ending::RateLimit);
    } else if !error.is_null() {
        payload.cut_off(text::ending_of_error(error["message"].as_str().unwrap_or_default()));
    }
    payload
}

fn render(reply: Reply, text: &str, payload: &Payload) -> Value {
    match reply {
        Reply::Context => json!({ "context": text }),
        Reply::Deny => json!({ "deny": text }),
        Reply::Warn => json!({ "warning": text, "ask": payload.is_headless == Some(false) }),
        Reply::Notice => json!({ "warning": text }),
        Reply::Continue => json!({ "prompt": text }),
    }
}
