//! Tests against real repositories in temporary folders.

mod drift;
mod finding;
mod landing;
mod safety;
mod tree;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::rc::Rc;

use tempfile::TempDir;

use crate::{Checkout, MadeIn, TreeState};

/// A folder inside a scratch home.
pub(crate) struct Project {
    home: Rc<TempDir>,
    pub root: PathBuf,
}

impl Project {
    fn plain() -> Self {
        let home = Rc::new(TempDir::new().unwrap());
        let root = dunce::canonicalize(home.path()).unwrap().join("api");
        fs::create_dir(&root).unwrap();
        Self { home, root }
    }

    fn unborn() -> Self {
        let project = Self::plain();
        project.git("init -b main");
        project
    }

    /// A repository with `a.txt` committed.
    pub fn new() -> Self {
        let project = Self::unborn();
        project.commit("a.txt", "First");
        project
    }

    pub fn sibling(&self, name: &str) -> Self {
        Self { home: self.home.clone(), root: self.root.with_file_name(name) }
    }

    pub fn cloned(&self, options: &str) -> Self {
        self.git(&format!("clone {options} file://{} ../copy", self.root.display()));
        self.sibling("copy")
    }

    fn user_home(&self) -> crate::UserHome {
        crate::UserHome { path: self.home().into(), client_folders: vec![".codex"] }
    }

    pub fn home(&self) -> &Path {
        self.home.path()
    }

    pub fn command(&self) -> Command {
        let mut command = Command::new("git");
        command
            .env_clear()
            .env("PATH", std::env::var_os("PATH").unwrap())
            .env("HOME", self.home())
            .env("GIT_CONFIG_NOSYSTEM", "1")
            .current_dir(&self.root)
            .args(["-c", "user.name=test", "-c", "user.email=test@example.com"])
            .args(["-c", "protocol.file.allow=always"]);
        command
    }

    fn git_with(&self, args: &[&str]) -> String {
        let output = self.command().args(args).output().unwrap();
        assert!(output.status.success(), "{args:?}: {}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap().trim().to_owned()
    }

    pub fn git(&self, line: &str) -> String {
        self.git_with(&line.split_whitespace().collect::<Vec<_>>())
    }

    pub fn write(&self, path: &str, text: &str) {
        let path = self.root.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }

    pub fn remove(&self, path: &str) {
        fs::remove_file(self.root.join(path)).unwrap();
    }

    /// Writes `subject` to `path`, commits everything, and gives the commit's id.
    pub fn commit(&self, path: &str, subject: &str) -> String {
        self.write(path, subject);
        self.git("add --all");
        self.git_with(&["commit", "-m", subject]);
        self.git("rev-parse HEAD")
    }

    pub fn checkout(&self) -> Checkout {
        Checkout::find(&self.root, &self.user_home()).unwrap()
    }

    fn state(&self, touched: &[&str]) -> TreeState {
        self.checkout().tree_state(&touched.iter().map(|&path| path.to_owned()).collect::<Vec<_>>())
    }

    fn since(&self, state: &TreeState) -> Vec<String> {
        self.checkout().drift(state, MadeIn::ThisCheckout).sentences()
    }
}
