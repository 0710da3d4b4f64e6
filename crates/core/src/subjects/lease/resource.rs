//! The things that can be leased (files, folders and services) in normalised form, and whether two
//! of them overlap.

use std::fmt;
use std::path::{Path, PathBuf};

use baton_api::Error;
use baton_guard::secrets;
use baton_log::Id;
use baton_workspace::Checkout;
use itertools::Itertools;
use serde::{Deserialize, Serialize};

use crate::kernel::workspace::Place;
use crate::kernel::{Result, ids};

/// Something that can be leased. Paths are relative to the worktree's root, with symbolic links
/// resolved.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Resource {
    File {
        checkout: PathBuf,
        path: PathBuf,
    },
    Tree {
        checkout: PathBuf,
        path: PathBuf,
    },
    /// A named service, such as a database. Unlike a file, it is shared by all of a project's
    /// worktrees.
    Service {
        name: String,
    },
}

impl Resource {
    pub fn parse(place: &Place, text: &str) -> Result<Self> {
        let refuse = |fault: &str| {
            let next_step =
                "Give a path in the project, file://PATH, tree://FOLDER or service://NAME.";
            Error::invalid(format!("The resource `{text:.200}` {fault}."), next_step)
        };
        let (scheme, name) = text.trim().split_once("://").unwrap_or(("", text.trim()));
        let scheme = scheme.to_ascii_lowercase();
        if !["", "file", "tree", "service"].contains(&scheme.as_str()) {
            return Err(refuse("has an unknown scheme").into());
        }
        if name.is_empty() {
            return Err(refuse("names nothing").into());
        }
        if scheme == "service" {
            ids::check_name("resource", name)?;
            return Ok(Self::Service { name: secrets::mask(name).text.into_owned() });
        }
        let checkout = place.checkout.as_ref().filter(|_| place.id != Id::NONE);
        let checkout =
            checkout.ok_or_else(|| refuse("is a path, and this call is in no project"))?;
        let is_tree = scheme == "tree" || name.ends_with('/');
        let resource = Self::at(checkout, Path::new(name), is_tree);
        Ok(resource.ok_or_else(|| refuse("leads outside the project"))?)
    }

    /// The resource for a path in the worktree, or `None` if the path leads outside it. An existing
    /// folder is always a `Tree`, even if `is_tree` is false.
    pub fn at(checkout: &Checkout, path: &Path, is_tree: bool) -> Option<Self> {
        let (path, checkout) = (checkout.inside(path)?, checkout.root.clone());
        Some(if is_tree || checkout.join(&path).is_dir() {
            Self::Tree { checkout, path }
        } else {
            Self::File { checkout, path }
        })
    }

    /// Whether both name the same resource. A `File` and a `Tree` with the same path are the same,
    /// since a folder may have been created or removed there after the lease was taken.
    pub fn is(&self, other: &Self) -> bool {
        self.location().map_or(self == other, |location| other.location() == Some(location))
    }

    pub fn overlaps(&self, other: &Self) -> bool {
        self.is(other) || self.contains(other) || other.contains(self)
    }

    /// Whether a shell could expand `glob` to this resource, to a folder that contains it or, if
    /// this is a tree, to something inside it.
    pub fn is_matched_by(&self, glob: &Self) -> bool {
        let Some(((root, path), (glob_root, glob))) = self.location().zip(glob.location()) else {
            return false;
        };
        let mut names = path.iter().map(|name| name.to_string_lossy());
        for pattern in glob.iter().map(|pattern| pattern.to_string_lossy()) {
            if pattern == "**" {
                let is_tree = matches!(self, Self::Tree { .. });
                let is_match = |above: &Path| matches(&slashed(glob), &slashed(above));
                return root == glob_root && (is_tree || path.ancestors().any(is_match));
            }
            match names.next() {
                Some(name) if matches(&pattern, &name) => {}
                None if matches!(self, Self::Tree { .. }) => break,
                _ => return false,
            }
        }
        root == glob_root
    }

    /// The worktree's root and the path within it, or `None` for a service.
    pub fn location(&self) -> Option<(&Path, &Path)> {
        match self {
            Self::File { checkout, path } | Self::Tree { checkout, path } => Some((checkout, path)),
            Self::Service { .. } => None,
        }
    }

    fn contains(&self, other: &Self) -> bool {
        let Self::Tree { checkout, path } = self else { return false };
        other.location().is_some_and(|(root, inner)| root == checkout && inner.starts_with(path))
    }
}

/// Matches a name against a glob as a shell would: a leading wildcard does not match a dotfile, and
/// a leading `!` is an ordinary character and not a negation.
fn matches(pattern: &str, name: &str) -> bool {
    let is_hidden = name.starts_with('.') && pattern.starts_with(['*', '?', '[']);
    !is_hidden && fast_glob::glob_match(format!("/{pattern}"), format!("/{name}"))
}

fn slashed(path: &Path) -> String {
    path.iter().map(|name| name.display()).join("/")
}

impl fmt::Display for Resource {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::File { path, .. } => write!(f, "file://{}", slashed(path)),
            Self::Tree { path, .. } if path.as_os_str().is_empty() => f.write_str("tree://."),
            Self::Tree { path, .. } => write!(f, "tree://{}", slashed(path)),
            Self::Service { name } => write!(f, "service://{name}"),
        }
    }
}
