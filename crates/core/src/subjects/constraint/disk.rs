//! Answers the checker's questions about a project's files: where its links lead, and what its `package.json` scripts
//! and Makefile targets run.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};

use crate::kernel::agent::Mount;

/// A larger `package.json` or Makefile is not looked into.
const MAX_TEXT_BYTES: u64 = 512 << 10;
/// The most paths of one action whose links are followed.
const MAX_LOOKUPS: usize = 2_000;
/// The most entries of the project's root that are searched for links.
const MAX_ROOT_ENTRIES: usize = 1_000;

/// The files of one project, for one check. Nothing outside the project is read.
#[derive(Debug)]
pub struct Disk {
    /// The project's root as the action writes it, and with its links resolved.
    root: PathBuf,
    real_root: OnceLock<Option<PathBuf>>,
    /// The links directly in the root, such as `CLAUDE.md`, each with its target.
    links: OnceLock<Vec<(PathBuf, PathBuf)>>,
    home: PathBuf,
    mount: Option<Mount>,
    lookups: AtomicUsize,
}

impl Disk {
    pub fn new(root: &Path, home: &Path) -> Self {
        let (real_root, links, lookups) = Default::default();
        Self {
            root: root.to_owned(),
            real_root,
            links,
            home: home.to_owned(),
            mount: None,
            lookups,
        }
    }

    /// The same files, for an action that names them by their paths in a container.
    pub fn through(self, mount: Option<Mount>) -> Self {
        Self { mount, ..self }
    }

    fn absolute(&self, path: &Path) -> PathBuf {
        if let Some(mount) = &self.mount {
            // The container's other files are not on this machine, and an empty path names none.
            return mount.on_host(path).unwrap_or_default();
        }
        path.strip_prefix("~").map_or_else(|_| path.to_owned(), |rest| self.home.join(rest))
    }

    fn real_root(&self) -> Option<&Path> {
        self.real_root
            .get_or_init(|| dunce::canonicalize(self.absolute(&self.root)).ok())
            .as_deref()
    }

    /// Where a path in the project leads. Its last parts need not exist yet.
    fn resolve(&self, path: &str) -> Option<PathBuf> {
        let (path, root) = (self.absolute(Path::new(path)), self.absolute(&self.root));
        self.real_root()?;
        let mut within = path.ancestors().take_while(|it| it.starts_with(&root));
        within.find_map(|existing| {
            (self.lookups.fetch_add(1, Ordering::Relaxed) < MAX_LOOKUPS).then_some(())?;
            let real = dunce::canonicalize(existing).ok()?;
            Some(real.join(path.strip_prefix(existing).ok()?).components().collect())
        })
    }

    fn links(&self) -> &[(PathBuf, PathBuf)] {
        self.links.get_or_init(|| {
            let entries = self.real_root().and_then(|root| fs::read_dir(root).ok());
            let entries = entries.into_iter().flatten().flatten().take(MAX_ROOT_ENTRIES);
            let links = entries.filter(|it| it.file_type().is_ok_and(|kind| kind.is_symlink()));
            links.filter_map(|it| Some((it.path(), dunce::canonicalize(it.path()).ok()?))).collect()
        })
    }
}

impl baton_guard::Files for Disk {
    fn text(&self, path: &str) -> Option<String> {
        let root = self.real_root()?;
        let real = self.resolve(path).filter(|real| real.starts_with(root))?;
        // Opening a named pipe would never return.
        real.metadata().ok().filter(|it| it.is_file() && it.len() <= MAX_TEXT_BYTES)?;
        Some(encoding_rs::UTF_8.decode(&fs::read(real).ok()?).0.into_owned())
    }

    fn exists(&self, path: &str) -> bool {
        self.resolve(path).is_some_and(|real| real.exists())
    }

    fn other_paths(&self, path: &str) -> Vec<String> {
        let Some((real, root)) = self.resolve(path).zip(self.real_root()) else {
            return Vec::new();
        };
        let through_links = self.links().iter().filter(|(_, target)| !root.starts_with(target));
        let through_links = through_links
            .filter_map(|(link, target)| Some(link.join(real.strip_prefix(target).ok()?)));
        let as_written =
            |it: PathBuf| it.strip_prefix(root).map_or(it.clone(), |rest| self.root.join(rest));
        let all = through_links.chain([real.clone()]).map(as_written);
        let others = all.filter(|it| self.absolute(it) != self.absolute(Path::new(path)));
        others.map(|it| it.to_string_lossy().into_owned()).collect()
    }
}
