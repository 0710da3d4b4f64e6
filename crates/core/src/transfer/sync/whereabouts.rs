//! Finds a USB stick that is mounted under another name or drive letter than when it became a remote.
//!
//! A stick is known by the files that this device last saw on it. Their names hold a hash of their encrypted bytes, so
//! no other remote has them, not even one of the same devices.

use std::path::{Component, Path, PathBuf};

use baton_sync::{File, Location, Standing};
use itertools::Itertools;

use super::remote_files;
use crate::kernel::{Call, Result};
use crate::subjects::device::state::State;

/// Where a remote is now, or `None` if it is a folder that cannot be found, as on an unplugged USB stick.
pub fn find(call: &Call, remote: &Location) -> Result<Option<Location>> {
    let Location::Folder(path) = remote else { return Ok(Some(remote.clone())) };
    let state = call.syncing().state()?;
    let marks = Marks::of(call, &state, remote)?;
    if marks.are_on(remote) {
        return Ok(Some(remote.clone()));
    }
    let others = state.remotes.iter().filter(|other| *other != remote);
    let others: Vec<Marks> = others.map(|other| Marks::of(call, &state, other)).try_collect()?;
    let is_another =
        |place: &Location| others.iter().any(|other| other.are_files && other.are_on(place));
    // The usual place may hold the remote without the files by which it is recognised, because it is new or was
    // emptied.
    let may_be_here =
        remote.is_at_hand() && !is_another(remote) && !is_of_strangers(&state, remote);
    if marks.are_files || !may_be_here {
        let volumes = (call.shared.environment.volumes)();
        let mut places = volumes.iter().flat_map(|volume| places_on(volume, path));
        if let Some(found) =
            places.find(|place| marks.are_on(place) && (marks.are_files || !is_another(place)))
        {
            return Ok(Some(found));
        }
    }
    Ok(may_be_here.then(|| remote.clone()))
}

/// The paths within a remote by which it is recognised.
struct Marks {
    paths: Vec<String>,
    /// False if no file is remembered, as after a restore. The paths are then this device's own folders, which it has
    /// on each of its remotes.
    are_files: bool,
}

impl Marks {
    fn of(call: &Call, state: &State, remote: &Location) -> Result<Self> {
        let paths = call.read(|db| remote_files::remembered_paths(db, &remote.to_string()))?;
        let is_ours = |path: &String| {
            let folder = path.split('/').next().unwrap_or_default();
            state.roster.standing(&folder.to_lowercase()) != Standing::Unknown
        };
        let paths = paths.into_iter().filter(is_ours).collect_vec();
        if !paths.is_empty() {
            return Ok(Self { paths, are_files: true });
        }
        let device = state.roster.devices().get(&state.device()?.id());
        let writers = device.iter().flat_map(|device| &device.writers);
        Ok(Self { paths: writers.map(|writer| writer.fingerprint()).collect(), are_files: false })
    }

    fn are_on(&self, place: &Location) -> bool {
        place.is_at_hand() && self.paths.iter().any(|path| place.has(path))
    }
}

/// Whether only other people's devices use this folder, as when their stick has the same label as ours.
fn is_of_strangers(state: &State, place: &Location) -> bool {
    let listing = place.open(None).and_then(|remote| remote.list()).unwrap_or_default();
    let files = listing.files.into_iter().filter_map(File::recognise).collect_vec();
    !files.is_empty()
        && files.iter().all(|file| state.roster.standing(&file.folder) == Standing::Unknown)
}

/// Where the folder `path` would be if its stick were `volume`. It is not known how much of `path` was the mount point,
/// so each ending of it is tried.
fn places_on(volume: &Path, path: &Path) -> Vec<Location> {
    let names = path.components().filter(|part| matches!(part, Component::Normal(_))).collect_vec();
    let place = |start: usize| {
        volume.components().chain(names[start..].iter().copied()).collect::<PathBuf>()
    };
    (0..=names.len()).map(place).map(Location::Folder).collect()
}
