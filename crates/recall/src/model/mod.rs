//! The embedding model: all-MiniLM-L6-v2 with 8-bit weights, run in this process.

mod files;
mod vector;

use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;

use rten::{ModelOptions, RunOptions, ThreadPool, Value, op_registry};
use rten_text::models::{Model as _, WordPiece, WordPieceOptions};
use rten_text::normalizers::{self, Normalizer};
use rten_text::pre_tokenizers::{self, PreTokenizer};
use serde::Deserialize;

pub use self::files::{FILES, File, REPOSITORY, REVISION, VOCABULARY, WEIGHTS};
pub use self::vector::Vector;

/// The input length that the model was trained on, including the start and end tokens. Text beyond it can only be found
/// by word search.
const MOST_TOKENS: usize = 256;
/// Text is cut to this many bytes before tokenising, to avoid wasted work. It is more than `MOST_TOKENS` tokens span in
/// ordinary text.
const MOST_BYTES: usize = 4096;
const START: u32 = 101;
const END: u32 = 102;

#[derive(Debug, Clone, thiserror::Error)]
#[error("{0}")]
pub struct Error(String);

fn failed(cause: impl ToString) -> Error {
    Error(cause.to_string())
}

/// A single thread on which to run the model. A model this small runs more slowly on several.
pub struct ModelThread(Arc<ThreadPool>);

impl ModelThread {
    /// Starts the thread, and runs `prepare` on it, for example to lower its priority.
    pub fn new(prepare: fn()) -> Self {
        let thread = ThreadPool::with_num_threads(1);
        thread.run(prepare);
        Self(Arc::new(thread))
    }
}

pub struct Model {
    network: rten::Model,
    pieces: WordPiece,
}

#[derive(Deserialize)]
struct TokenizerFile {
    model: Vocabulary,
}

#[derive(Deserialize)]
struct Vocabulary {
    vocab: HashMap<String, u32>,
}

impl Model {
    /// Checks that a folder has the model's files, unchanged.
    pub fn check(folder: &Path) -> Result<(), Error> {
        FILES.iter().try_for_each(|file| file.check(&folder.join(file.path)))
    }

    /// Checks the model's files in a folder, and loads them.
    pub fn load(folder: &Path) -> Result<Self, Error> {
        let size = folder.join(WEIGHTS.path).metadata().map(|file| file.len());
        if !size.is_ok_and(|size| size == WEIGHTS.bytes) {
            Self::check(folder)?;
        }
        // A search may be waiting, so the network is read while the files are checked, and dropped if they are wrong.
        std::thread::scope(|scope| {
            let network = scope.spawn(|| Self::load_network(folder));
            let pieces = Self::check(folder).and_then(|()| Self::load_pieces(folder));
            let network = network.join().unwrap_or_else(|_| Err(failed("it could not be loaded")));
            Ok(Self { pieces: pieces?, network: network? })
        })
    }

    /// Loads only the WordPiece part of the tokenizer, because the library's full tokenizer cannot be shared between
    /// threads.
    fn load_pieces(folder: &Path) -> Result<WordPiece, Error> {
        let json = std::fs::read(folder.join(VOCABULARY.path)).map_err(failed)?;
        let tokenizer: TokenizerFile = serde_json::from_slice(&json).map_err(failed)?;
        Ok(WordPiece::from_vocab(tokenizer.model.vocab, WordPieceOptions::default()))
    }

    fn load_network(folder: &Path) -> Result<rten::Model, Error> {
        // Register only the operators that this model uses, which keeps the others out of the binary.
        #[rustfmt::skip]
        let mut options = ModelOptions::with_ops(op_registry!(
            Add, Cast, Concat, DequantizeLinear, Div, DynamicQuantizeLinear, Erf, Gather, MatMul, MatMulInteger, Mul,
            Pow, ReduceMean, Reshape, Shape, Slice, Softmax, Sqrt, Sub, Transpose, Unsqueeze
        ));
        options.prepack_weights(true).load_file(folder.join(WEIGHTS.path)).map_err(failed)
    }

    pub fn embed(&self, text: &str, model_thread: &ModelThread) -> Result<Vector, Error> {
        let tokens = self.tokenize(text)?;
        let count = tokens.len();
        let node = |name| self.network.node_id(name).map_err(failed);
        let input = |name, row: Vec<i32>| {
            Ok::<_, Error>((
                node(name)?,
                Value::from_shape([1, count], row).map_err(failed)?.into(),
            ))
        };
        let inputs = vec![
            input("input_ids", tokens)?,
            input("attention_mask", vec![1; count])?,
            input("token_type_ids", vec![0; count])?,
        ];
        let options = RunOptions::default().with_thread_pool(Some(model_thread.0.clone()));
        let outputs = self.network.run_n(inputs, [node("last_hidden_state")?], Some(options));
        let [states] = outputs.map_err(failed)?;
        let (_, states) = states.into_shape_vec::<f32, 3>().map_err(failed)?;
        Ok(Vector::pool(&states))
    }

    fn tokenize(&self, text: &str) -> Result<Vec<i32>, Error> {
        let folding = normalizers::BertOptions { lowercase: true, strip_accents: true };
        let text = &text[..text.floor_char_boundary(MOST_BYTES)];
        let (text, _) = normalizers::Bert::new(folding).normalize(text).map_err(failed)?;
        let mut tokens = vec![START];
        for word in pre_tokenizers::Bert::new().pre_tokenize(&text).map_err(failed)? {
            tokens.extend(self.pieces.encode(word).map_err(failed)?);
        }
        tokens.truncate(MOST_TOKENS - 1);
        Ok(tokens.into_iter().chain([END]).map(u32::cast_signed).collect())
    }
}
