//! Downloading an artefact in a browser. A browser streams to disk only a URL that it navigates to, and a navigation
//! cannot carry the session header, so the page first asks for a single-use URL.

use std::collections::HashMap;
use std::io::{self, Read};
use std::sync::Arc;
use std::time::Duration;

use axum::Json;
use axum::body::Body;
use axum::extract::{Path, State};
use axum::http::header::{CONTENT_DISPOSITION, CONTENT_LENGTH, CONTENT_TYPE};
use axum::response::{IntoResponse, Response};
use baton_api::artefact::DownloadArtefact;
use baton_api::{Error, Operation};
use baton_core::Transit;
use parking_lot::Mutex;
use serde_json::{Value, json};

use super::{Browser, tokens};
use crate::http::Problem;

const LIFE: Duration = Duration::from_secs(60);
const CHUNK: u64 = 256 << 10;

/// Temporary copies of artefacts that wait to be downloaded, by the token in their single-use URL.
pub type Downloads = Mutex<HashMap<String, Transit>>;

pub async fn prepare(
    State(browser): State<Arc<Browser>>,
    Path(artefact_id): Path<String>,
) -> Result<Json<Value>, Problem> {
    let home = browser.home.path();
    let transit = Transit::begin(home).map_err(|error| Error::file("write in", home, &error))?;
    let input = json!(DownloadArtefact { artefact_id, transit: transit.name() });
    browser.call(DownloadArtefact::NAME, input).await?;

    let ticket = tokens::token()?;
    let url = format!("/ui/downloads/{ticket}");
    browser.downloads.lock().insert(ticket.clone(), transit);
    tokio::spawn(async move {
        tokio::time::sleep(LIFE).await;
        browser.downloads.lock().remove(&ticket);
    });
    Ok(Json(json!({ "url": url })))
}

pub async fn fetch(
    State(browser): State<Arc<Browser>>,
    Path(ticket): Path<String>,
) -> Result<Response, Problem> {
    let transit = browser.downloads.lock().remove(&ticket).ok_or_else(|| {
        Error::not_found("This download was fetched already, or has expired.", "Save it again.")
    })?;
    let size = transit.file.metadata().map_err(Error::internal)?.len().to_string();
    // Always serve the artefact as an attachment, whatever its MIME type, so that a browser never renders it.
    let headers = [
        (CONTENT_TYPE, "application/octet-stream"),
        (CONTENT_DISPOSITION, "attachment"),
        (CONTENT_LENGTH, &size),
    ];
    let chunks = futures::stream::try_unfold(transit, async |transit| {
        tokio::task::spawn_blocking(|| next_chunk(transit)).await?
    });
    Ok((headers, Body::from_stream(chunks)).into_response())
}

fn next_chunk(transit: Transit) -> io::Result<Option<(Vec<u8>, Transit)>> {
    let mut chunk = Vec::new();
    (&transit.file).take(CHUNK).read_to_end(&mut chunk)?;
    Ok((!chunk.is_empty()).then_some((chunk, transit)))
}
