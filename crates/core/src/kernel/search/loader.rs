//! Finds and loads the embedding model on first use. Until a model is found, each call looks again,
//! so a model that is downloaded later needs no restart.

use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::time::SystemTime;

use baton_recall::model::{Error, FILES, Model, ModelThread, Vector};
use parking_lot::{Mutex, MutexGuard};

pub struct Loaded {
    pub model: Model,
    folder: PathBuf,
    /// A separate compute thread for queries, so that a search never waits for background indexing.
    model_thread: ModelThread,
}

impl Loaded {
    pub fn embed_query(&self, query: &str) -> crate::kernel::Result<Vector> {
        Ok(self.model.embed(query, &self.model_thread).map_err(baton_api::Error::internal)?)
    }
}

/// The result of verifying a model folder's hashes. The files' sizes and modification times show
/// whether the result is still valid.
struct Checked {
    folder: PathBuf,
    stamps: [Option<(u64, SystemTime)>; 2],
    outcome: Result<(), Error>,
}

pub struct Loader {
    folders: Vec<PathBuf>,
    checked: Mutex<Option<Checked>>,
    loading: Mutex<()>,
    loaded: OnceLock<Loaded>,
}

impl Loader {
    pub fn new(folders: Vec<PathBuf>) -> Self {
        Self {
            folders,
            checked: Mutex::default(),
            loading: Mutex::default(),
            loaded: OnceLock::new(),
        }
    }

    pub fn loaded(&self) -> Option<&Loaded> {
        self.loaded.get()
    }

    /// Loads the model, if one is installed. If another thread is already loading it, waits for
    /// that thread.
    pub fn load(&self) -> Option<&Loaded> {
        let _alone = self.loading.lock();
        if let Some(loaded) = self.loaded() {
            return Some(loaded);
        }
        let folder = self.folder()?;
        if self.checked(folder).as_ref().is_some_and(|checked| checked.outcome.is_err()) {
            return None;
        }
        let (stamps, folder) = (stamps(folder), folder.clone());
        match Model::load(&folder) {
            Ok(model) => Some(self.loaded.get_or_init(|| Loaded {
                model,
                folder,
                model_thread: ModelThread::new(|| {}),
            })),
            Err(error) => {
                *self.checked.lock() = Some(Checked { folder, stamps, outcome: Err(error) });
                None
            }
        }
    }

    /// The first model folder that exists.
    pub fn folder(&self) -> Option<&PathBuf> {
        self.folders.iter().find(|folder| folder.exists())
    }

    /// The model's folder, and whether the files in it have the expected hashes.
    pub fn find(&self) -> Option<(PathBuf, Result<(), Error>)> {
        if let Some(loaded) = self.loaded() {
            return Some((loaded.folder.clone(), Ok(())));
        }
        let folder = self.folder()?;
        let mut checked = self.checked(folder);
        let checked = checked.get_or_insert_with(|| Checked {
            folder: folder.clone(),
            stamps: stamps(folder),
            outcome: Model::check(folder),
        });
        Some((folder.clone(), checked.outcome.clone()))
    }

    /// The result of the last check, unless it was of another folder or the files have changed since.
    fn checked(&self, folder: &Path) -> MutexGuard<'_, Option<Checked>> {
        let mut checked = self.checked.lock();
        checked.take_if(|checked| checked.folder != folder || checked.stamps != stamps(folder));
        checked
    }
}

fn stamps(folder: &Path) -> [Option<(u64, SystemTime)>; 2] {
    FILES.map(|file| {
        let file = folder.join(file.path).metadata().ok()?;
        Some((file.len(), file.modified().ok()?))
    })
}
