//! Tells a query that names a file or folder from a query of words.

use std::path::Path;

use itertools::Itertools;

use crate::kernel::Call;

/// The path that `query` names, relative to the project's root and with forward slashes. A file
/// that was deleted, or that is given by its bare name, still counts if it has an extension.
pub fn named_by(call: &Call, query: &str) -> Option<String> {
    let checkout = call.place.checkout.as_ref()?;
    let typed = query.trim().replace('\\', "/");
    let path = Path::new(&typed);
    let from_here = call.place.folder.as_ref().and_then(|here| checkout.inside(&here.join(path)));
    let readings = from_here.into_iter().chain(checkout.inside(path)).collect_vec();

    // A plain word stays a word even if a folder has that name, as `tests` or `docs` may.
    let exists = |inside: &&_| {
        let whole = checkout.root.join(inside);
        whole.is_file() || (typed.contains('/') && whole.is_dir())
    };
    let inside =
        readings.iter().find(exists).or(readings.last().filter(|_| looks_like_file(&typed)))?;
    Some(inside.iter().map(|name| name.to_string_lossy()).join("/")).filter(|it| !it.is_empty())
}

pub fn looks_like_file(query: &str) -> bool {
    let has_extension = Path::new(query).extension().is_some_and(|it| !it.is_empty());
    has_extension && !query.contains(char::is_whitespace)
}
