//! What set-up goes by: the person's folders and variables, and a path to `baton` that will last.

use std::collections::HashMap;
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

use baton_api::{Error, Home, Result};
use tempfile::NamedTempFile;

pub struct Machine {
    pub(crate) user_home: PathBuf,
    pub(crate) data: Home,
    /// The running `baton`.
    pub(crate) program: PathBuf,
    pub(crate) variables: HashMap<OsString, OsString>,
    /// The project that the person is in, whose settings can override their own.
    pub(crate) project: Option<PathBuf>,
}

impl Machine {
    pub fn of_this_process(user_home: PathBuf, data: Home) -> Result<Self> {
        let program = std::env::current_exe().map_err(Error::internal)?;
        // What Linux calls a running program that an upgrade has replaced.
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

    pub(crate) fn variable(&self, name: &str) -> Option<&OsString> {
        // Windows spells it `Path`.
        let is_named =
            |key: &OsString| key == name || cfg!(windows) && key.eq_ignore_ascii_case(name);
        self.variables
            .iter()
            .find(|(key, value)| is_named(key) && !value.is_empty())
            .map(|pair| pair.1)
    }

    /// The folder that a variable names.
    pub(crate) fn folder(&self, variable: &str) -> Option<PathBuf> {
        std::path::absolute(self.variable(variable)?).ok()
    }

    /// The folder that a variable names, or else this one in the home folder.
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

    /// The path to register. A link on `PATH` outlives the versioned folder that a package manager points it to.
    pub(crate) fn stable_program(&self) -> PathBuf {
        let is_stable = |path: &PathBuf| is_same(path, &self.program) && !self.is_passing(path);
        let mut paths = self.on_path("baton").into_iter().chain([self.program.clone()]);
        paths.find(is_stable).unwrap_or_else(|| self.kept_program())
    }

    /// Gives the path to register, first copying there a program that will not last.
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

    /// Whether it is, or links to something, in a temporary folder or a mounted AppImage.
    fn is_passing(&self, program: &Path) -> bool {
        let named = ["APPDIR", "TMPDIR", "TEMP"].into_iter().filter_map(|name| self.folder(name));
        let usual = ["/tmp", "/var/tmp", "/var/folders"].map(PathBuf::from);
        let real = resolved(program);
        named
            .chain(usual)
            .any(|folder| program.starts_with(&folder) || real.starts_with(resolved(&folder)))
    }
}

/// Whether two paths lead to one place.
pub(crate) fn is_same(one: &Path, other: &Path) -> bool {
    resolved(one) == resolved(other)
}

fn resolved(path: &Path) -> PathBuf {
    dunce::canonicalize(path).unwrap_or_else(|_| path.to_owned())
}
