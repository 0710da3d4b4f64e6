//! Receipts: set-up's record of each file before and after its edit, so that the edit can be undone. They are kept in
//! the owner-only data folder, since clients' files can hold secrets.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::path::{Path, PathBuf};

use baton_api::{Error, Home, Result};
use jiff::Timestamp;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::disk;
use crate::session::Stamp;

#[derive(Serialize, Deserialize)]
pub struct Receipt {
    /// The file's text without Baton, including any changes that the person made before the latest set-up. `None` if
    /// set-up created the file.
    pub original: Option<String>,
    /// The file as set-up left it.
    pub written: String,
}

pub struct Receipts {
    data: Home,
    folder: PathBuf,
}

impl Receipts {
    pub fn new(data: &Home) -> Self {
        Self { data: data.clone(), folder: folder(data) }
    }

    /// Takes the lock that allows one set-up at a time, waiting if need be. Dropping the returned file releases it.
    pub fn lock(&self) -> Result<File> {
        self.data.create()?;
        let lock = || {
            fs::create_dir_all(&self.folder)?;
            let file = File::create(self.folder.join("lock"))?;
            file.lock().map(|()| file)
        };
        lock().map_err(|error| Error::file("lock", &self.folder, &error))
    }

    /// Loads the receipt for a configuration file. A damaged receipt is treated as missing, since Baton's entries can
    /// still be removed without one.
    pub fn find(&self, file: &Path) -> Option<Receipt> {
        load(&self.about(file, "receipt"))
    }

    pub fn has(&self, file: &Path) -> bool {
        self.about(file, "receipt").exists()
    }

    /// When set-up last changed a file.
    pub fn kept_at(&self, file: &Path) -> Option<Timestamp> {
        Stamp::of(&self.about(file, "receipt")).map(|stamp| stamp.modified)
    }

    /// Saves the receipt for a file. Also records which parent folders writing the file will create, so that undoing
    /// can remove them.
    pub fn keep(&self, file: &Path, receipt: &Receipt) -> Result<()> {
        let mut folders = self.made_folders();
        let missing = file.ancestors().skip(1).take_while(|folder| !folder.exists());
        folders.extend(missing.map(Path::to_owned));
        save(&self.folder_list(), &folders)?;
        save(&self.about(file, "receipt"), receipt)
    }

    pub fn discard(&self, file: &Path) -> Result<()> {
        disk::remove(&self.about(file, "receipt"))
    }

    pub fn back_up(&self, file: &Path, text: &str) -> Result<PathBuf> {
        let backup = self.about(file, "bak");
        disk::write(&backup, text).map(|()| backup)
    }

    /// Removes the folders that set-up created and that are now empty, deepest first.
    pub fn remove_empty_folders(&self) -> Result<()> {
        let folders = self.made_folders().into_iter().rev();
        let stays = |folder: &PathBuf| fs::remove_dir(folder).is_err() && folder.exists();
        save(&self.folder_list(), &folders.filter(stays).collect::<Vec<_>>())
    }

    fn made_folders(&self) -> BTreeSet<PathBuf> {
        load(&self.folder_list()).unwrap_or_default()
    }

    fn folder_list(&self) -> PathBuf {
        self.folder.join("folders.json")
    }

    fn about(&self, file: &Path, extension: &str) -> PathBuf {
        let hash = blake3::hash(file.as_os_str().as_encoded_bytes()).to_hex();
        let name = file.file_name().unwrap_or_default().display();
        self.folder.join(format!("{}-{name}.{extension}", &hash[..12]))
    }
}

pub fn folder(data: &Home) -> PathBuf {
    data.path().join("setup")
}

pub fn load<T: DeserializeOwned>(path: &Path) -> Option<T> {
    serde_json::from_slice(&fs::read(path).ok()?).ok()
}

pub fn save(path: &Path, value: &impl Serialize) -> Result<()> {
    disk::write(path, &serde_json::to_string(value).map_err(Error::internal)?)
}
