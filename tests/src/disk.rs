//! Real file systems: one that is small enough to fill, and one like a USB stick's.

use std::io::Write;
use std::path::{Path, PathBuf};

use crate::Sandbox;

/// A small mounted file system, which is unmounted when this is dropped.
pub struct Disk {
    pub path: PathBuf,
    sandbox: Sandbox,
}

impl Sandbox {
    /// Mounts a small disk at [`Sandbox::path`] of `name`, which not every user may do.
    pub fn disk(&self, name: &str, mib: u32) -> Disk {
        let path = self.home().folder(self.path(name)).path;
        self.home().run("mount", &format!("-t tmpfs -o size={mib}m none")).arg(&path).ok();
        Disk { path, sandbox: self.clone() }
    }

    /// Makes a file that holds an empty exFAT file system.
    pub fn exfat_image(&self) -> PathBuf {
        let image = self.path("stick.img");
        std::fs::File::create(&image).and_then(|file| file.set_len(32 << 20)).expect("a new file");
        self.home().run("mkfs.exfat", "-L STICK").arg(&image).ok();
        image
    }

    /// Mounts an [`exfat_image`](Self::exfat_image) as the [`volume`](Self::volume) with this label.
    pub fn mount_exfat(&self, image: &Path, label: &str) -> Disk {
        let path = self.home().folder(self.volume(label)).path;
        self.home().run("mount", "-t exfat-fuse -o loop").arg(image).arg(&path).ok();
        Disk { path, sandbox: self.clone() }
    }
}

impl Disk {
    pub fn fill(&self) {
        let mut ballast = std::fs::File::create(self.path.join("ballast")).expect("a new file");
        while ballast.write_all(&[1; 4096]).is_ok() {}
    }

    pub fn free(&self) {
        std::fs::remove_file(self.path.join("ballast")).expect("the ballast");
    }

    /// Remounts the file system with `mode`, which is `ro` or `rw`.
    pub fn remount(&self, mode: &str) {
        self.sandbox.home().run("mount", &format!("-o remount,{mode}")).arg(&self.path).ok();
    }
}

impl Drop for Disk {
    fn drop(&mut self) {
        let _ = self.sandbox.baton("stop").output();
        let _ = self.sandbox.home().run("umount", "--lazy").arg(&self.path).output();
    }
}
