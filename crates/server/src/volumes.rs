//! Lists the volumes on which a sync remote that is not at its usual path may be.

use std::path::PathBuf;

use sysinfo::{Disk, DiskRefreshKind, Disks};

/// Where desktops mount what is plugged in. Memory cards and encrypted sticks appear there without being marked as
/// removable.
const MOUNT_FOLDERS: [&str; 3] = ["/media", "/run/media", "/Volumes"];

/// The system's removable volumes or, if `BATON_MOUNT_DIR` is set, the folders in that folder.
pub fn removable() -> Vec<PathBuf> {
    if let Some(folder) = std::env::var_os("BATON_MOUNT_DIR").filter(|it| !it.is_empty()) {
        let children = std::fs::read_dir(folder).into_iter().flatten().flatten();
        return children.map(|child| child.path()).collect();
    }
    let is_removable = |disk: &&Disk| {
        disk.is_removable() || MOUNT_FOLDERS.iter().any(|it| disk.mount_point().starts_with(it))
    };
    let disks = Disks::new_with_refreshed_list_specifics(DiskRefreshKind::nothing());
    disks.iter().flatten().filter(is_removable).map(|disk| disk.mount_point().to_owned()).collect()
}
