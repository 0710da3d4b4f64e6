//! Serves Baton's window in a browser, with the person's rights.
//!
//! The person asks for a one-time link, which the page exchanges for a session token. The token is not a cookie,
//! because a browser would send a cookie to every port on this host, and with requests from other pages. The page keeps
//! it in per-origin storage, and sends it in a header.
//!
//! Another OS user could take the port while the daemon is down. So before sending any token, the page makes the server
//! prove that it already knows that token, and a session ends when its daemon stops. The page gets a new session with a
//! renewal token, which it keeps only in memory.

mod download;
mod peer;
pub mod screens;
mod tokens;

use std::net::SocketAddr;
use std::sync::Arc;

use axum::extract::{ConnectInfo, Path, Request, State};
use axum::http::header::CONTENT_TYPE;
use axum::middleware::{Next, from_fn_with_state};
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use axum::{Json, Router};
use baton_api::daemon::BrowserLink;
use baton_api::wire::Origin;
use baton_api::{Code, Error, Home, Result};
use baton_core::{Core, Source};
use jiff::{SignedDuration, Timestamp};
use serde_json::value::RawValue;
use serde_json::{Value, json};

use self::download::Downloads;
use self::tokens::Kind;
pub use self::tokens::Tokens;
use super::{Problem, guard};

const ANOTHER_LINK: &str = "Run `baton ui` for a new link.";
const LINK_LIFE: SignedDuration = SignedDuration::from_mins(5);
const SESSION_LIFE: SignedDuration = SignedDuration::from_hours(24);

struct Browser {
    core: Arc<Core>,
    home: Home,
    port: u16,
    tokens: Tokens,
    downloads: Downloads,
}

impl Browser {
    async fn call(
        &self,
        operation: &'static str,
        input: impl Into<baton_api::Json> + Send + 'static,
    ) -> Result<Box<RawValue>> {
        // A browser session has the rights of the person who asked for its link over the socket.
        let person = Source::Socket(Origin::default());
        super::call(self.core.clone(), person, None, operation, input).await
    }

    fn begin_session(&self, token: &str, peer: SocketAddr) -> Result<Value> {
        if peer::is_another_user(peer.port(), self.port) {
            let cause = "This browser runs as another user than the daemon.";
            return Err(Error::denied(cause, "Open the link as the user who ran `baton ui`."));
        }
        let now = Timestamp::now();
        let (expires_at, renewal) = match self.tokens.expiry(Kind::Renewal, token, now) {
            Some(expires_at) => (expires_at, None),
            None if self.tokens.spend_link(token, now) => {
                let expires_at = now + SESSION_LIFE;
                (expires_at, Some(self.tokens.issue(Kind::Renewal, expires_at, now)?))
            }
            None => {
                let cause = "This link was used already, or has expired.";
                return Err(Error::new(Code::Unauthenticated, cause, ANOTHER_LINK));
            }
        };
        let session = self.tokens.issue(Kind::Session, expires_at, now)?;
        Ok(json!({ "session": session, "renewal": renewal, "expires_at": expires_at }))
    }
}

/// Creates a one-time sign-in link to the server at the URL `base`.
pub fn link(tokens: &Tokens, base: Option<&str>) -> Result<BrowserLink> {
    let base = base.ok_or_else(|| {
        let cause = "The daemon could get no port to listen on.";
        Error::new(Code::DaemonUnavailable, cause, "`baton status` says why.")
    })?;
    let now = Timestamp::now();
    let expires_at = now + LINK_LIFE;
    Ok(BrowserLink {
        url: format!("{base}/?link={}", tokens.issue(Kind::Link, expires_at, now)?),
        expires_at,
        has_screens: screens::are_built(),
    })
}

pub fn routes(core: Arc<Core>, home: Home, tokens: Tokens, port: u16) -> Router<Arc<Core>> {
    let browser = Arc::new(Browser { core, home, port, tokens, downloads: Downloads::default() });
    Router::new()
        .route("/ui/call/{operation}", post(call))
        .route("/ui/artefacts/{artefact_id}/download", post(download::prepare))
        .route_layer(from_fn_with_state(browser.clone(), require_session))
        .route("/ui/proof/{token_id}/{nonce}", post(prove))
        .route("/ui/session", post(begin_session))
        .route("/ui/downloads/{ticket}", get(download::fetch))
        .with_state(browser)
}

/// Proves to a page that this daemon knows one of its tokens. The port is part of what is signed, so an impostor on
/// another port cannot relay the proof.
async fn prove(
    State(browser): State<Arc<Browser>>,
    Path((token_id, nonce)): Path<(String, String)>,
) -> Result<String, Problem> {
    let challenge = format!("{} {nonce}", browser.port);
    Ok(browser.tokens.prove(&token_id, &challenge, Timestamp::now()).ok_or_else(no_session)?)
}

/// Exchanges a link's token or a renewal token for a session. It takes a POST, so that merely fetching a link, as a
/// chat preview does, does not use it up.
async fn begin_session(
    State(browser): State<Arc<Browser>>,
    ConnectInfo(peer): ConnectInfo<SocketAddr>,
    request: Request,
) -> Result<Json<Value>, Problem> {
    let token = guard::bearer(&request).unwrap_or_default().to_owned();
    Ok(Json(super::off_thread(move || browser.begin_session(&token, peer)).await?))
}

fn no_session() -> Error {
    let cause = "This browser has no session, or its session has ended.";
    Error::new(Code::Unauthenticated, cause, ANOTHER_LINK)
}

async fn require_session(
    State(browser): State<Arc<Browser>>,
    request: Request,
    next: Next,
) -> Result<Response, Problem> {
    let is_session =
        |token| browser.tokens.expiry(Kind::Session, token, Timestamp::now()).is_some();
    if !guard::bearer(&request).is_some_and(is_session) {
        return Err(no_session().into());
    }
    Ok(next.run(guard::within_limit(request)?).await)
}

async fn call(
    State(browser): State<Arc<Browser>>,
    Path(operation): Path<String>,
    request: Request,
) -> Result<Response, Problem> {
    let spec = baton_api::operation(&operation)?;
    let input = super::read_json(request.into_body()).await?;
    let output = String::from(Box::<str>::from(browser.call(spec.name, input).await?));
    Ok(([(CONTENT_TYPE, "application/json")], output).into_response())
}
