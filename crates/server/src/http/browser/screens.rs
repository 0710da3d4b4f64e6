//! The built screens. They hold nothing of the store, so anyone may load them.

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

/// The file at a URL's path, if the screens have one.
pub fn file(path: &str) -> Option<Response> {
    let name = path.strip_prefix('/').filter(|name| !name.is_empty()).unwrap_or(PAGE);
    // A debug build would join any name to the folder's path.
    let file = Screens::get(&Screens::iter().find(|known| known == name)?)?;
    Some(([(CONTENT_TYPE, file.metadata.mimetype().to_owned())], file.data).into_response())
}
