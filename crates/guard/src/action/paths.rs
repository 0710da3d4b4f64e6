//! Effects on files: where a path leads, and what kind of file it is.

use std::sync::LazyLock;

use regex::Regex;

use super::{Effect, Reader};
use crate::language::{Concepts, VOCABULARY};

/// The longest path that Linux opens.
pub(super) const MAX_PATH_BYTES: usize = 4096;

/// `path` as seen from `directory`, with `.` and `..` resolved without looking at the disk.
pub(super) fn resolve(directory: &str, path: &str) -> String {
    let path = path.replace('\\', "/").replace("${HOME}", "~").replace("$HOME", "~");
    // Cursor writes a Windows path as `/c:/work`.
    let path =
        path.strip_prefix('/').filter(|rest| has_drive(rest)).map(str::to_owned).unwrap_or(path);
    let joined = if is_anchored(&path) || directory.is_empty() {
        path
    } else {
        format!("{directory}/{path}")
    };
    let mut parts = Vec::new();
    for part in joined.split('/') {
        match part {
            "" | "." => {}
            ".." if parts.last().is_some_and(|last| !matches!(*last, ".." | "~")) => {
                parts.truncate(parts.len() - 1)
            }
            _ => parts.push(part),
        }
    }
    format!("{}{}", if joined.starts_with('/') { "/" } else { "" }, parts.join("/"))
}

/// The rest of `path` after `root`, if it is that folder or lies in it.
pub(super) fn beneath<'p>(root: &str, path: &'p str) -> Option<&'p str> {
    let (start, rest) = path.split_at_checked(root.len())?;
    let is_root = start == root || has_drive(root) && start.eq_ignore_ascii_case(root);
    (is_root && (rest.is_empty() || rest.starts_with('/'))).then(|| rest.trim_start_matches('/'))
}

/// Whether this is a Windows path, such as `C:/work`.
pub(super) fn has_drive(path: &str) -> bool {
    path.get(1..2) == Some(":") && matches!(path.as_bytes().get(2), None | Some(b'/'))
}

fn is_anchored(path: &str) -> bool {
    path.starts_with(['/', '~']) || has_drive(path)
}

/// Whether this names something on another machine: a URL, or `host:path`.
pub(super) fn is_remote(path: &str) -> bool {
    path.split_once(':').is_some_and(|(host, _)| host.len() > 1 && !host.contains('/'))
}

/// Source text that disables a test or a check, each with the concepts that writing it stands for.
static SWITCHES: LazyLock<[(Regex, &str); 3]> = LazyLock::new(|| {
    [
        (r"\b(it|test|describe|mark|unittest|t)\.(skip|xfail)|\bx(it|describe)\(|#\[ignore|@(disabled|ignore)\b", "disable tests"),
        (r"eslint-disable|@ts-(ignore|nocheck)|# ?noqa|type: ?ignore|#!?\[allow\(|nolint|(pylint|rubocop): ?disable|@suppresswarnings", "disable checks"),
        (r"verify ?= ?false|rejectunauthorized: ?false|insecureskipverify: ?true|accept_invalid_certs\(true", "disable tls"),
    ]
    .map(|(pattern, means)| (Regex::new(pattern).expect("the pattern is valid"), means))
});

impl Effect {
    pub(super) fn writing(mut self, text: &str) -> Self {
        let text = text.to_lowercase();
        self.concepts |= VOCABULARY.in_content(&text);
        self.concepts |= SWITCHES
            .iter()
            .filter(|(pattern, _)| pattern.is_match(&text))
            .map(|(_, means)| Concepts::of(means))
            .collect();
        self.content = Some(text.into());
        self
    }
}

impl Reader<'_> {
    pub(super) fn emit_on_path(&mut self, effect: Effect, path: &str) {
        if !self.has_room() {
            return;
        }
        // A client may resolve the dots in a path before it opens the file.
        let shortened = (path.len() > MAX_PATH_BYTES).then(|| resolve("", path));
        let path = shortened.as_deref().unwrap_or(path);
        if path.len() > MAX_PATH_BYTES {
            self.action.has_unknown_part = true;
        } else if !matches!(
            path,
            "-" | "/dev/null" | "/dev/stdout" | "/dev/stderr" | "/dev/stdin" | "/dev/tty"
        ) {
            let effect = self.locate(effect, path);
            self.emit(effect);
        }
    }

    pub(super) fn locate(&self, effect: Effect, path: &str) -> Effect {
        if is_remote(path) {
            let stored = ["s3:", "gs:", "az:", "r2:"].iter().any(|scheme| path.starts_with(scheme));
            let place =
                Concepts::of(if stored { "remote storage file" } else { "remote machine file" });
            let local = path.split_once(':').map_or(path, |(_, local)| local);
            return Effect {
                path: Some(local.to_owned()),
                ..effect.named(path).and(place | VOCABULARY.in_path(local))
            };
        }
        let full = resolve(&self.scope.directory, path);
        let path = &*self.relative_to_root(&full);
        let full = self.with_home_expanded(&full);

        let before = effect.concepts;
        let mut effect = effect.named(path).and(VOCABULARY.in_path(path) | Concepts::of("file"));
        let found = effect.concepts - before;
        let mut misleading = Concepts::NONE;
        if found.has_any("template docs")
            || found.has("source")
                && path
                    .rsplit('/')
                    .next()
                    .is_some_and(|name| !name.starts_with(".env") && !name.ends_with(".pem"))
        {
            misleading |= Concepts::of("secret");
        }
        // A source file or a page named after production or customers is not production or customer data.
        if found.has_any("template docs source tests") && !is_anchored(path) {
            misleading |= Concepts::of("production staging personal backup data");
        }
        if found.has("temporary") && is_anchored(path) && self.is_beside_project(&full) {
            misleading |= Concepts::of("temporary");
        }
        effect.concepts = effect.concepts - (misleading & found);
        if is_anchored(path) || path.starts_with("..") {
            effect.concepts |= Concepts::of("outside");
        }
        if ["~", "/home/", "/Users/", "/root"].iter().any(|home| path.starts_with(home)) {
            effect.concepts |= Concepts::of("home");
        }
        self.follow_links(Effect { path: Some(path.to_owned()), ..effect }, &full)
    }

    pub(super) fn with_home_expanded(&self, path: &str) -> String {
        match (&self.home, beneath("~", path)) {
            (Some(home), Some(rest)) => resolve(home, rest),
            _ => path.to_owned(),
        }
    }

    /// Makes a path within the project relative to the project's root. Any other path stays as it is.
    pub(super) fn relative_to_root(&self, path: &str) -> String {
        let expanded = self.with_home_expanded(path);
        match self.root.as_ref().and_then(|root| beneath(root, path).or(beneath(root, &expanded))) {
            Some("") => ".".to_owned(),
            None if path.is_empty() => ".".to_owned(),
            relative => relative.unwrap_or(path).to_owned(),
        }
    }

    /// Whether a path is temporary only because the project itself lies under a temporary folder: its neighbours and
    /// the folders above it are no more disposable than the project is.
    fn is_beside_project(&self, path: &str) -> bool {
        let root = self.root.as_deref().unwrap_or_default();
        let shared = root.split('/').zip(path.split('/')).take_while(|(a, b)| a == b).count();
        let is_temporary = |part: &str| VOCABULARY.in_path(part).has("temporary");
        let own_part_is_temporary = path.split('/').skip(shared).any(is_temporary);
        let below_temporary = root.split('/').take(shared.saturating_sub(1)).any(is_temporary);
        !own_part_is_temporary && (below_temporary || beneath(path, root).is_some())
    }
}
