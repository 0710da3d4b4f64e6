//! What people do to a repository, chosen by a seed. A step may fail or stop at a conflict, as it would for them.

use std::ffi::OsStr;
use std::fs::{self, Permissions};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{PermissionsExt, symlink};

use crate::prelude::*;

const FILES: [&str; 9] = [
    "a.txt",
    "b.txt",
    "c.txt",
    "src/d.rs",
    "src/e f.rs",
    "名前.md",
    "-g",
    "h[1]*.txt",
    "build.log",
];
const BRANCHES: [&str; 3] = ["main", "side", "fix/it"];

/// Steps that need only git. `F` stands for a file, `B` for a branch and `N` for a new name.
const GIT_STEPS: &[&str] = &[
    "add -A; commit -m N",
    "add -A; commit -m N",
    "commit -a -m N",
    "commit -m N",
    "commit --allow-empty -m N",
    "commit --amend -m N",
    "commit -a --amend --no-edit",
    "add -A",
    "add -- F",
    "add -N -- F",
    "rm --cached -- F",
    "mv -- F F",
    "update-index --chmod=+x -- F",
    "reset",
    "reset --hard",
    "reset --soft HEAD~",
    "reset HEAD~",
    "reset --hard HEAD~",
    "reset --soft HEAD~2; commit -m N",
    "restore -- F",
    "clean -fd",
    "stash",
    "stash -u",
    "stash pop",
    "stash -u; stash drop",
    "stash -u; stash pop",
    "switch B",
    "switch -c B",
    "switch -C B; add -A; commit -m N; switch main",
    "switch -f --detach HEAD~",
    "checkout --orphan N",
    "branch -D B",
    "merge --no-edit B",
    "merge --squash B; commit -m N",
    "switch -f main; merge --squash side; commit -m N",
    "switch -f main; merge --squash side; commit -m N; branch -D side",
    "switch -f main; cherry-pick side",
    "rebase --autostash B",
    "rebase --autostash main",
    "cherry-pick B",
    "revert --no-edit HEAD",
    "merge --abort; rebase --abort; cherry-pick --abort",
    "reflog expire --expire=now --all; gc --prune=now",
];

pub struct Player {
    /// The plain folder that holds all of this seed's repositories.
    pub top: Folder,
    pub repo: Folder,
    pub log: Vec<String>,
    pub has_unwatched_files: bool,
    seed: u64,
    random: u64,
    names: u32,
}

impl Player {
    pub fn new(top: Folder, seed: u64) -> Self {
        let repo = top.folder("repo");
        let log = Vec::new();
        let mut player =
            Self { top, repo, log, has_unwatched_files: false, seed, random: seed, names: 0 };
        let format = player.pick(&["", "", "", "--ref-format=reftable", "--object-format=sha256"]);
        player.git(&format!("init --template= {format}"));
        player.repo.write(".gitignore", "*.log\n");
        FILES[..4].iter().for_each(|file| player.edit(file));
        if player.below(20) > 0 {
            player.git("add -A; commit -m N");
        }
        if player.below(4) == 0 {
            player.git(&format!("init --template= {format} lib; -C lib commit --allow-empty -m N; add lib; commit -m N"));
        }
        if player.below(2) == 0 {
            player.git("branch side");
            for branch in ["main", "side", "side"] {
                player.git(&format!("switch {branch}"));
                player.edit_any();
                player.git("add -A; commit -m N");
            }
        }
        player
    }

    /// What happens before the checkpoint: mostly edits.
    pub fn work(&mut self) {
        (0..self.below(5)).for_each(|_| self.step());
        (0..self.below(4)).for_each(|_| self.change_files());
    }

    /// What happens after it.
    pub fn meddle(&mut self) {
        (0..self.pick(&[0, 1, 1, 1, 2, 2, 3, 5])).for_each(|_| self.step());
    }

    /// Where the next agent starts. The checkpoint's own checkout may be moved or removed on the way.
    pub fn choose_checkout(&mut self) -> Folder {
        let (choice, other) = (self.below(12), self.top.path.join("other"));
        let has_commit = self.repo.git("rev-list -1 HEAD").output().status.success();
        match choice {
            0 if has_commit => self.git("worktree add ../other"),
            1 if has_commit => self.git("worktree add --detach ../other main"),
            2 | 3 if has_commit => self.git("clone --no-local . ../other"),
            _ => {}
        }
        if choice == 3 && other.exists() {
            self.log.push("remove the repository".to_owned());
            fs::remove_dir_all(&self.repo.path).unwrap();
        }
        if other.exists() { self.top.folder("other") } else { self.repo.clone() }
    }

    pub fn any_file(&mut self) -> &'static str {
        self.pick(&FILES)
    }

    pub fn some_files(&mut self) -> Vec<&'static str> {
        (0..self.below(3)).map(|_| self.any_file()).collect()
    }

    fn step(&mut self) {
        match self.below(20) {
            0..7 => self.change_files(),
            7 => self.do_something_rare(),
            _ => {
                let step = self.pick(GIT_STEPS);
                self.git(step);
            }
        }
    }

    fn change_files(&mut self) {
        let (file, other) = (self.any_file(), self.any_file());
        let (path, other_path) = (self.repo.path.join(file), self.repo.path.join(other));
        let choice = self.pick(&[
            "edit", "edit", "edit", "edit", "stage", "remove", "rename", "chmod", "link", "nested",
        ]);
        self.log.push(format!("{choice} {file} {other}"));
        match choice {
            "edit" => self.edit(file),
            "stage" => {
                self.edit(file);
                self.git("add -A");
            }
            "remove" => drop(fs::remove_file(path)),
            "rename" => drop(fs::rename(path, other_path)),
            "chmod" if !path.is_symlink() => drop(fs::set_permissions(
                path,
                Permissions::from_mode(self.pick(&[0o755, 0o755, 0o644])),
            )),
            "link" => drop((fs::remove_file(&path), symlink(self.name(), &path))),
            _ => self.work_in_nested_repository(),
        }
    }

    fn work_in_nested_repository(&mut self) {
        let name = if self.repo.path.join("lib/.git").exists() {
            self.pick(&["lib", "lib", "inner"])
        } else {
            "inner"
        };
        if !self.repo.path.join(name).join(".git").exists() {
            let format = self.repo.git("rev-parse --show-object-format").ok();
            self.git(&format!("init --template= --object-format={format} {name}; -C {name} commit --allow-empty -m N"));
        }
        match self.below(5) {
            0 => self.git(&format!("-C {name} add -A; -C {name} commit -m N")),
            1 => self.git(&format!("-C {name} reset --hard; -C {name} clean -f")),
            2 => self.git(&format!("-C {name} add -A")),
            _ => self.edit(&format!("{name}/a.txt")),
        }
    }

    fn do_something_rare(&mut self) {
        let choice = self.pick(&[
            "many files",
            "odd name",
            "hide",
            "large",
            "touch",
            "file to folder",
            "same bytes",
        ]);
        let file = self.any_file();
        let (path, name) = (self.repo.path.join(file), self.name());
        self.log.push(format!("{choice} {file}"));
        match choice {
            "many files" => (0..70).for_each(|number| {
                drop(self.repo.write(&format!("many/{number}"), format!("{name} {number}")))
            }),
            "odd name" => drop(fs::write(self.repo.path.join(OsStr::from_bytes(b"caf\xe9")), name)),
            "hide" => {
                self.has_unwatched_files = true;
                let flag = self.pick(&["--assume-unchanged", "--skip-worktree"]);
                self.git(&format!("update-index {flag} -- F"));
            }
            "large" => {
                drop(self.repo.write("large.bin", [name.as_bytes(), &vec![0; 2 << 20]].concat()))
            }
            "touch" => {
                drop(self.repo.run("touch", "-c -d 2020-01-01 large.bin a.txt src/d.rs").output())
            }
            "file to folder" if fs::remove_file(&path).is_ok() => {
                drop(self.repo.write(&format!("{file}/x"), name))
            }
            _ if !path.is_symlink() => drop(fs::read(&path).map(|bytes| fs::write(&path, bytes))),
            _ => {}
        }
    }

    fn edit_any(&mut self) {
        let file = self.any_file();
        self.edit(file);
    }

    /// Adds, replaces or removes a line. No two lines are ever alike, so the oracle can tell where each came from.
    fn edit(&mut self, file: &str) {
        let path = self.repo.path.join(file);
        if path.is_symlink() || path.is_dir() {
            return;
        }
        let text = fs::read_to_string(&path)
            .unwrap_or_else(|_| (0..5).map(|_| self.name() + "\n").collect());
        let mut lines = Vec::from_iter(text.lines().map(str::to_owned));
        let place = self.below(lines.len().max(1));
        match self.below(4) {
            0 if lines.len() > 2 => drop(lines.remove(place)),
            1 if !lines.is_empty() => lines[place] = self.name(),
            _ => lines.insert(place, self.name()),
        }
        self.repo.write(file, lines.join("\n") + "\n");
    }

    fn git(&mut self, lines: &str) {
        for line in lines.split(';') {
            let words = Vec::from_iter(line.split_whitespace().map(|word| match word {
                "F" => self.any_file().to_owned(),
                "B" => self.pick(&BRANCHES).to_owned(),
                "N" => self.name(),
                word => word.to_owned(),
            }));
            // Fixed dates give a seed the same commit ids in every run.
            self.names += 1;
            let date = format!("{} +0000", 1_700_000_000 + self.names);
            let git = self
                .repo
                .git("--literal-pathspecs")
                .env("GIT_AUTHOR_DATE", &date)
                .env("GIT_COMMITTER_DATE", &date);
            let has_worked = words.iter().fold(git, Cmd::arg).output().status.success();
            self.log.push(format!(
                "git {}{}",
                words.join(" "),
                if has_worked { "" } else { " (failed)" }
            ));
        }
    }

    fn name(&mut self) -> String {
        self.names += 1;
        format!("n{}-{}", self.seed, self.names)
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())]
    }

    /// SplitMix64.
    fn below(&mut self, bound: usize) -> usize {
        self.random = self.random.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.random ^ self.random >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        ((mixed ^ mixed >> 31) % bound as u64) as usize
    }
}
