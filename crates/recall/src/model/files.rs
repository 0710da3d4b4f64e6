//! The embedding model's files, pinned by hash. The relevance thresholds in `ranking` were measured with exactly these
//! files.

use std::io::Read;
use std::path::Path;

use data_encoding::HEXLOWER;
use sha2::{Digest, Sha256};

use super::Error;

pub const REPOSITORY: &str = "Xenova/all-MiniLM-L6-v2";
pub const REVISION: &str = "751bff37182d3f1213fa05d7196b954e230abad9";

pub struct File {
    /// The file's relative path, both in the model's download repository and in a local model folder.
    pub path: &'static str,
    pub bytes: u64,
    pub sha256: &'static str,
}

pub const WEIGHTS: File = File {
    path: "onnx/model_quantized.onnx",
    bytes: 22_972_370,
    sha256: "afdb6f1a0e45b715d0bb9b11772f032c399babd23bfc31fed1c170afc848bdb1",
};
pub const VOCABULARY: File = File {
    path: "tokenizer.json",
    bytes: 711_661,
    sha256: "da0e79933b9ed51798a3ae27893d3c5fa4a201126cef75586296df9b4d2c62a0",
};
pub const FILES: [File; 2] = [VOCABULARY, WEIGHTS];

impl File {
    /// Checks that the file at `path` has the expected hash.
    pub fn check(&self, path: &Path) -> Result<(), Error> {
        match self.hash(path) {
            Ok(hash) if hash == self.sha256 => Ok(()),
            Ok(_) => Err(Error(format!("{} is damaged, or belongs to another model", self.path))),
            Err(error) => Err(Error(format!("{} cannot be read: {error}", self.path))),
        }
    }

    fn hash(&self, path: &Path) -> std::io::Result<String> {
        let mut file = std::fs::File::open(path)?.take(self.bytes + 1);
        let (mut hasher, mut buffer) = (Sha256::new(), vec![0; 64 * 1024]);
        loop {
            match file.read(&mut buffer)? {
                0 => return Ok(HEXLOWER.encode(&hasher.finalize())),
                count => hasher.update(&buffer[..count]),
            }
        }
    }
}
