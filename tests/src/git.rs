//! Making the daemon's git behave differently: slowly, or as if another user owned every repository.

use std::ffi::OsString;
use std::os::unix::fs::PermissionsExt;
use std::{env, fs};

use crate::Sandbox;

impl Sandbox {
    /// A value for `PATH` under which `git` first runs the shell commands `before`.
    pub fn path_with_git_wrapper(&self, before: &str) -> OsString {
        let path = env::var_os("PATH").expect("a PATH");
        let mut candidates = env::split_paths(&path).map(|folder| folder.join("git"));
        let git = candidates.find(|file| file.is_file()).expect("git");
        let folder = self.home().folder(self.path("wrapped"));
        let script = folder
            .write("git.sh", format!("#!/bin/sh\n{before}\nexec '{}' \"$@\"\n", git.display()));
        // A file that this process has written may still be open in a child that another test is starting, and could
        // then not be run.
        folder.run("cp", "").arg(script).arg("git").ok();
        fs::set_permissions(folder.path.join("git"), fs::Permissions::from_mode(0o755))
            .expect("a mode");
        env::join_paths([folder.path].into_iter().chain(env::split_paths(&path))).expect("a PATH")
    }
}
