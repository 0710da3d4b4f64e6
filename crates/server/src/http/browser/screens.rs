//! Serves the web interface's static files. They hold no stored data, so they need no authentication.

use axum::http::header::CONTENT_TYPE;
use axum::response::{IntoResponse, Response};
use rust_embed::Embed;

const PAGE: &str = "index.html";

#[derive(Embed)]
#[folder = "../../ui/dist"]
#[allow_missing = true]
struct Screens;

pub fn are_built() -> bool {
    Screens::get(PAGE).is_some()
}

/// The static file for a URL's path, if there is one.
pub fn file(path: &str) -> Option<Response> {
    let name = path.strip_prefix('/').filter(|name| !name.is_empty()).unwrap_or(PAGE);
    // Accept only a listed file name, because in a debug build `get` would read any path from disk.
    let file = Screens::get(&Screens::iter().find(|known| known == name)?)?;
    Some(([(CONTENT_TYPE, file.metadata.mimetype().to_owned())], file.data).into_response())
}
