//! Finds and loads the embedding model on first use. Until a model is found, each call looks again,
//! so a model that is downloaded later needs no restart.

use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::time::SystemTime;

use baton_recall::model::{Error, FILES, Model, ModelThread, Vector};
use parking_lot::Mutex;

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
        let (folder, outcome) = self.find()?;
        match outcome.and_then(|()| Model::load(&folder)) {
            Ok(model) => Some(self.loaded.get_or_init(|| Loaded {
                model,
                folder,
                model_thread: ModelThread::new(|| {}),
            })),
            Err(error) => {
                self.checked.lock().as_mut()?.outcome = Err(error);
                None
            }
        }
    }

    /// The first model folder that exists, and whether the model files in it have the expected
    /// hashes.
    pub fn find(&self) -> Option<(PathBuf, Result<(), Error>)> {
        if let Some(loaded) = self.loaded() {
            return Some((loaded.folder.clone(), Ok(())));
        }
        let folder = self.folders.iter().find(|folder| folder.exists())?;
        let stamps = FILES.map(|file| stamp(&folder.join(file.path)));
        let mut checked = self.checked.lock();
        checked.take_if(|checked| checked.folder != *folder || checked.stamps != stamps);
        let checked = checked.get_or_insert_with(|| {
            let outcome = FILES.iter().try_for_each(|file| file.check(&folder.join(file.path)));
            Checked { folder: folder.clone(), stamps, outcome }
        });
        Some((folder.clone(), checked.outcome.clone()))
    }
}

fn stamp(file: &Path) -> Option<(u64, SystemTime)> {
    let file = file.metadata().ok()?;
    Some((file.len(), file.modified().ok()?))
}
