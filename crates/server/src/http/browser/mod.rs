//! The screens in a browser, with the person's rights.
//!
//! A one-time link, which only the person can ask for, is exchanged for a session. That is no cookie, which a browser
//! would send to every port of this host, and with requests that other pages make. The page keeps it in storage that
//! is its origin's alone, and puts it in a header.

mod download;
mod passes;
pub mod screens;

use std::sync::Arc;

use axum::extract::{Path, Request, State};
use axum::http::header::CONTENT_TYPE;
use axum::middleware::{Next, from_fn_with_state};
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use axum::{Json, Router};
use baton_api::daemon::BrowserLink;
use baton_api::wire::Origin;
use baton_api::{Code, Error, Home, Result};
use baton_core::{Core, Source};
use jiff::Timestamp;
use serde_json::value::RawValue;
use serde_json::{Value, json};

use self::download::Downloads;
use self::passes::{Kind, Passes};
use super::{Problem, guard};

const ANOTHER_LINK: &str = "Run `baton ui` for a new link.";

struct Browser {
    core: Arc<Core>,
    home: Home,
    passes: Passes,
    downloads: Downloads,
}

impl Browser {
    async fn call(&self, operation: &'static str, input: Value) -> Result<Box<RawValue>> {
        // A session stands for the person who asked for its link over the socket.
        let person = Source::Socket(Origin::default());
        super::call(self.core.clone(), person, None, operation, input).await
    }
}

/// Makes a link to the listener at `base`.
pub fn link(home: &Home, base: Option<&str>) -> Result<BrowserLink> {
    let base = base.ok_or_else(|| {
        let cause = "The daemon could get no port to listen on.";
        Error::new(Code::DaemonUnavailable, cause, "`baton status` says why.")
    })?;
    let link = Passes::new(home).issue(Kind::Link, Timestamp::now())?;
    Ok(BrowserLink {
        url: format!("{base}/?link={}", link.token),
        expires_at: link.expires_at,
        has_screens: screens::are_built(),
    })
}

pub fn routes(core: Arc<Core>, home: Home) -> Router<Arc<Core>> {
    let (passes, downloads) = (Passes::new(&home), Downloads::default());
    let browser = Arc::new(Browser { core, home, passes, downloads });
    Router::new()
        .route("/ui/call/{operation}", post(call))
        .route("/ui/artefacts/{artefact_id}/download", post(download::prepare))
        .route_layer(from_fn_with_state(browser.clone(), require_session))
        .route("/ui/session", post(begin_session))
        .route("/ui/downloads/{ticket}", get(download::fetch))
        .with_state(browser)
}

/// The page posts its link here, so that merely fetching one, as a chat's preview does, does not use it up.
async fn begin_session(
    State(browser): State<Arc<Browser>>,
    request: Request,
) -> Result<Json<Value>, Problem> {
    let now = Timestamp::now();
    if !guard::bearer(&request).is_some_and(|link| browser.passes.spend_link(link, now)) {
        let cause = "This link was used already, or has expired.";
        return Err(Error::new(Code::Unauthenticated, cause, ANOTHER_LINK).into());
    }
    let session = browser.passes.issue(Kind::Session, now)?;
    Ok(Json(json!({ "session": session.token, "expires_at": session.expires_at })))
}

async fn require_session(
    State(browser): State<Arc<Browser>>,
    request: Request,
    next: Next,
) -> Result<Response, Problem> {
    let is_session = |token| browser.passes.is_session(token, Timestamp::now());
    if !guard::bearer(&request).is_some_and(is_session) {
        let cause = "This browser has no session, or its session has ended.";
        return Err(Error::new(Code::Unauthenticated, cause, ANOTHER_LINK).into());
    }
    Ok(next.run(guard::within_limit(request)?).await)
}

async fn call(
    State(browser): State<Arc<Browser>>,
    Path(operation): Path<String>,
    request: Request,
) -> Result<Response, Problem> {
    let spec = baton_api::operation(&operation)?;
    let input = super::parse_body(super::read_body(request.into_body()).await?).await?;
    let output = String::from(Box::<str>::from(browser.call(spec.name, input).await?));
    Ok(([(CONTENT_TYPE, "application/json")], output).into_response())
}
