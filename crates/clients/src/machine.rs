//! The facts about this machine that set-up needs: the person's folders and environment variables, and a stable path to
//! `baton`.

use std::collections::{BTreeSet, HashMap};
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

use baton_api::{Error, Home, Result};
use tempfile::NamedTempFile;

#[derive(Clone)]
pub struct Machine {
    pub(crate) user_home: PathBuf,
    pub(crate) data: Home,
    /// The path of the running `baton` executable.
    pub(crate) program: PathBuf,
    pub(crate) variables: HashMap<OsString, OsString>,
    /// The project that the person is in. Its client settings can override the person's own.
    pub(crate) project: Option<PathBuf>,
}

impl Machine {
    pub fn of_this_process(user_home: PathBuf, data: Home) -> Result<Self> {
        let program = std::env::current_exe().map_err(Error::internal)?;
        // Linux appends " (deleted)" to the path of a running program whose file an upgrade has replaced.
        let replaced = program.to_str().and_then(|path| path.strip_suffix(" (deleted)"));
        let program = replaced.map(PathBuf::from).unwrap_or(program);
        Ok(Self {
            user_home,
            data,
            program,
            variables: std::env::vars_os().collect(),
            project: None,
        })
    }

    pub fn working_in(self, project: Option<PathBuf>) -> Self {
        Self { project, ..self }
    }

    /// The folders whose client settings apply where the person is: the working folder, and those above it as far as
    /// the project's root. Empty outside a project.
    pub(crate) fn projects_here(&self) -> Vec<PathBuf> {
        let Some(root) = &self.project else { return Vec::new() };
        let here = resolved(Path::new("."));
        let below =
            here.ancestors().take_while(|folder| folder.starts_with(root) && folder != root);
        below.map(Path::to_owned).chain([root.clone()]).collect()
    }

    /// The folders of [`Self::projects_here`], and those in which a client says that it has been used.
    pub(crate) fn projects_with<'a>(
        &self,
        known: impl Iterator<Item = &'a String>,
    ) -> BTreeSet<PathBuf> {
        let known = known.map(PathBuf::from).filter(|folder| folder.is_absolute());
        known.chain(self.projects_here()).collect()
    }

    pub(crate) fn variable(&self, name: &str) -> Option<&OsString> {
        // Variable names ignore case on Windows, where `PATH` is usually spelt `Path`.
        let is_named =
            |key: &OsString| key == name || cfg!(windows) && key.eq_ignore_ascii_case(name);
        self.variables
            .iter()
            .find(|(key, value)| is_named(key) && !value.is_empty())
            .map(|pair| pair.1)
    }

    /// The absolute path of the folder that an environment variable names, if it is set.
    pub(crate) fn folder(&self, variable: &str) -> Option<PathBuf> {
        std::path::absolute(self.variable(variable)?).ok()
    }

    /// The folder that an environment variable names or, if it is not set, `default` inside the home folder.
    pub(crate) fn folder_or(&self, variable: &str, default: &str) -> PathBuf {
        self.folder(variable).unwrap_or_else(|| self.user_home.join(default))
    }

    /// Where desktop applications keep their settings.
    pub(crate) fn application_settings(&self) -> PathBuf {
        if cfg!(target_os = "macos") {
            self.user_home.join("Library/Application Support")
        } else if cfg!(windows) {
            self.folder_or("APPDATA", r"AppData\Roaming")
        } else {
            self.folder_or("XDG_CONFIG_HOME", ".config")
        }
    }

    pub(crate) fn on_path(&self, program: &str) -> Vec<PathBuf> {
        let found = which::which_in_all(program, self.variable("PATH"), &self.user_home);
        found.into_iter().flatten().filter(|path| path.is_absolute()).collect()
    }

    pub(crate) fn default_data(&self) -> PathBuf {
        self.user_home.join(".baton")
    }

    /// The path of `baton` to write into clients' configuration. A symlink on `PATH` is preferred, since it survives an
    /// upgrade that replaces the versioned folder behind it.
    pub(crate) fn stable_program(&self) -> PathBuf {
        let is_stable = |path: &PathBuf| is_same(path, &self.program) && !self.is_temporary(path);
        let mut paths = self.on_path("baton").into_iter().chain([self.program.clone()]);
        paths.find(is_stable).unwrap_or_else(|| self.kept_program())
    }

    /// Returns the path of `baton` to register. If the running program is in a temporary location, it is first copied
    /// into the data folder.
    pub fn keep_program(&self) -> Result<PathBuf> {
        let (stable, kept) = (self.stable_program(), self.kept_program());
        if stable != kept || is_same(&kept, &self.program) {
            return Ok(stable);
        }
        let copy = || {
            let folder = self.data.path().join("bin");
            fs::create_dir_all(&folder)?;
            let partial = NamedTempFile::new_in(folder)?.into_temp_path();
            fs::copy(&self.program, &partial)?;
            Ok(partial.persist(&kept)?)
        };
        copy().map_err(|error| Error::file("copy Baton to", &kept, &error))?;
        Ok(kept)
    }

    fn kept_program(&self) -> PathBuf {
        self.data.path().join("bin").join(format!("baton{}", std::env::consts::EXE_SUFFIX))
    }

    /// Whether `program` is in, or links into, a temporary folder or a mounted AppImage, and so will disappear.
    fn is_temporary(&self, program: &Path) -> bool {
        let named = ["APPDIR", "TMPDIR", "TEMP"].into_iter().filter_map(|name| self.folder(name));
        let usual = ["/tmp", "/var/tmp", "/var/folders"].map(PathBuf::from);
        let real = resolved(program);
        named
            .chain(usual)
            .any(|folder| program.starts_with(&folder) || real.starts_with(resolved(&folder)))
    }
}

/// Whether two paths refer to the same file once symlinks are resolved.
pub(crate) fn is_same(one: &Path, other: &Path) -> bool {
    resolved(one) == resolved(other)
}

pub(crate) fn resolved(path: &Path) -> PathBuf {
    dunce::canonicalize(path).unwrap_or_else(|_| path.to_owned())
}
