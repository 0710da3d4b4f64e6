//! What is known about programs, as data. `data/programs/README.md` gives the format.

mod arguments;
mod program;

use std::collections::{BTreeMap, HashMap};
use std::sync::{Arc, LazyLock};

pub(crate) use arguments::Arguments;
pub(crate) use program::{Language, Operands, Program};

const BUILT_IN: [&str; 8] = [
    include_str!("../../data/programs/git.toml"),
    include_str!("../../data/programs/files.toml"),
    include_str!("../../data/programs/packages.toml"),
    include_str!("../../data/programs/databases.toml"),
    include_str!("../../data/programs/cloud.toml"),
    include_str!("../../data/programs/system.toml"),
    include_str!("../../data/programs/development.toml"),
    include_str!("../../data/programs/services.toml"),
];

/// What programs do, by name. Cheap to clone.
#[derive(Clone)]
pub struct Knowledge {
    programs: HashMap<String, Arc<Program>>,
}

/// Why a description of programs was refused.
#[derive(Debug, thiserror::Error)]
#[error("line {line}: {cause}")]
pub struct KnowledgeError {
    pub line: usize,
    pub cause: String,
}

impl Knowledge {
    pub fn builtin() -> &'static Self {
        static KNOWLEDGE: LazyLock<Knowledge> = LazyLock::new(|| {
            let empty = Knowledge { programs: HashMap::new() };
            BUILT_IN
                .iter()
                .try_fold(empty, |known, text| known.extended(text))
                .expect("the built-in programs parse")
        });
        &KNOWLEDGE
    }

    /// The built-in knowledge and the programs that `text` describes. A description of a built-in
    /// program adds to the built-in description, and wins where the two disagree.
    pub fn with(text: &str) -> Result<Self, KnowledgeError> {
        Self::builtin().clone().extended(text)
    }

    fn extended(mut self, text: &str) -> Result<Self, KnowledgeError> {
        let programs: BTreeMap<String, Program> = toml::from_str(text).map_err(|error| {
            let before = text.bytes().take(error.span().map_or(0, |span| span.start));
            KnowledgeError {
                line: 1 + before.filter(|&byte| byte == b'\n').count(),
                cause: error.message().to_owned(),
            }
        })?;
        for (name, program) in programs {
            let names: Vec<_> = program.also.iter().cloned().chain([name]).collect();
            let program = Arc::new(program);
            for name in names {
                let merged =
                    self.programs.get(&name).map(|known| Arc::new(known.extended(&program)));
                self.programs.insert(name, merged.unwrap_or_else(|| program.clone()));
            }
        }
        Ok(self)
    }

    pub(crate) fn program(&self, name: &str) -> Option<&Program> {
        self.programs.get(name).map(Arc::as_ref)
    }

    /// The other programs that do the same job as `name`. The rule "use pnpm" forbids pnpm's rivals.
    pub(crate) fn rivals(&self, name: &str) -> impl Iterator<Item = &String> {
        let among = self.program(name).into_iter().flat_map(|program| program.rivals.iter());
        among.filter(move |rival| *rival != name)
    }
}

/// The name that a program is known by: `/usr/bin/python3.12` is `python`.
pub(crate) fn program_name(word: &str) -> &str {
    let file = word.rsplit(['/', '\\']).next().unwrap_or(word);
    let file = [".exe", ".cmd", ".bat"].iter().find_map(|it| file.strip_suffix(it)).unwrap_or(file);
    let file = file.split('@').next().filter(|name| !name.is_empty()).unwrap_or(file);
    match file.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.') {
        versioned @ ("python" | "pip" | "sqlite" | "php" | "ruby") => versioned,
        _ if file.starts_with("mkfs.") => "mkfs",
        _ => file,
    }
}
