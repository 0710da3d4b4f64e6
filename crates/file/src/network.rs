//! Tells whether a folder is on a network share.

use std::path::Path;

/// The protocol by which `folder` is mounted, if it is on an NFS or SMB share.
#[cfg(target_os = "linux")]
pub fn network_share(folder: &Path) -> Option<&'static str> {
    // The numbers are those of statfs(2). The field's width and sign differ between architectures.
    match rustix::fs::statfs(folder).ok()?.f_type as u32 {
        0x6969 => Some("NFS"),
        0x517b | 0xff53_4d42 | 0xfe53_4d42 => Some("SMB"),
        _ => None,
    }
}

/// The protocol by which `folder` is mounted, if it is on an NFS or SMB share.
#[cfg(target_os = "macos")]
pub fn network_share(folder: &Path) -> Option<&'static str> {
    let name = rustix::fs::statfs(folder).ok()?.f_fstypename.map(|letter| letter as u8);
    match name.split(|letter| *letter == 0).next()? {
        b"nfs" => Some("NFS"),
        b"smbfs" => Some("SMB"),
        _ => None,
    }
}

/// The protocol by which `folder` is mounted, if it is on a share. A mapped drive resolves to its share's UNC path.
#[cfg(not(any(target_os = "linux", target_os = "macos")))]
pub fn network_share(folder: &Path) -> Option<&'static str> {
    use std::path::{Component, Prefix};
    let real = folder.canonicalize().ok()?;
    let Component::Prefix(start) = real.components().next()? else { return None };
    matches!(start.kind(), Prefix::UNC(..) | Prefix::VerbatimUNC(..)).then_some("SMB")
}
