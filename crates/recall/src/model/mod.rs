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

/// What the model was trained on, with the two marks around the text. The rest of a text is found by its words.
const MOST_TOKENS: usize = 256;
/// More than those tokens can span in ordinary text, so that a long one is not split in vain.
const MOST_BYTES: usize = 4096;
const START: u32 = 101;
const END: u32 = 102;

#[derive(Debug, Clone, thiserror::Error)]
#[error("{0}")]
pub struct Error(String);

fn failed(cause: impl ToString) -> Error {
    Error(cause.to_string())
}

/// One thread to run the model on. More make a model this small slower.
pub struct Lane(Arc<ThreadPool>);

impl Lane {
    /// `prepare` runs on the new thread, and may lower its priority.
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
    /// Loads a folder whose [`FILES`] have been checked.
    pub fn load(folder: &Path) -> Result<Self, Error> {
        // A first search may be waiting, so the two files are read side by side.
        std::thread::scope(|scope| {
            let pieces = scope.spawn(|| Self::load_pieces(folder));
            let network = Self::load_network(folder)?;
            let pieces = pieces.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))?;
            Ok(Self { network, pieces })
        })
    }

    /// The library's whole tokenizer cannot be shared between threads, and its parts can.
    fn load_pieces(folder: &Path) -> Result<WordPiece, Error> {
        let json = std::fs::read(folder.join(VOCABULARY.path)).map_err(failed)?;
        let tokenizer: TokenizerFile = serde_json::from_slice(&json).map_err(failed)?;
        Ok(WordPiece::from_vocab(tokenizer.model.vocab, WordPieceOptions::default()))
    }

    fn load_network(folder: &Path) -> Result<rten::Model, Error> {
        // Only the operators that this model has, which keeps the others out of the binary.
        #[rustfmt::skip]
        let mut options = ModelOptions::with_ops(op_registry!(
            Add, Cast, Concat, DequantizeLinear, Div, DynamicQuantizeLinear, Erf, Gather, MatMul, MatMulInteger, Mul,
            Pow, ReduceMean, Reshape, Shape, Slice, Softmax, Sqrt, Sub, Transpose, Unsqueeze
        ));
        options.prepack_weights(true).load_file(folder.join(WEIGHTS.path)).map_err(failed)
    }

    pub fn embed(&self, text: &str, lane: &Lane) -> Result<Vector, Error> {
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
        let options = RunOptions::default().with_thread_pool(Some(lane.0.clone()));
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
