mod in_container;

use std::fs::File;
use std::io::{self, IsTerminal, Read, Seek, Write};
use std::path::{Path, PathBuf};

use baton_api::artefact::{
    Artefact, ArtefactList, DownloadArtefact, ExtendArtefact, GetArtefact, ListArtefacts,
    UploadArtefact,
};
use baton_api::limits::Limit;
use baton_api::{Error, Home, Result, limits, printable};
use baton_core::Transit;
use indicatif::HumanBytes;

use crate::console::{Console, Outcome, is_in_container, local_time, more, table, written};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Store a file or standard input as an artefact, and print its id
    Put(Put),
    /// Write out an artefact's exact bytes, or print a part of the artefact
    Get(Get),
    /// List artefacts, newest first
    List {
        /// List only artefacts with this origin, or whose MIME type contains this
        scope: Option<String>,
        /// List expired artefacts, which can still be extended
        #[arg(long)]
        expired: bool,
        /// How many to list
        #[arg(long)]
        limit: Option<usize>,
        /// Continue an earlier list
        #[arg(long)]
        cursor: Option<String>,
    },
    /// Keep an artefact for longer
    Extend {
        /// The artefact's id
        id: String,
        #[command(flatten)]
        lifetime: Lifetime,
    },
}

#[derive(clap::Args)]
pub struct Put {
    /// The file to store; without one, or with `-`, standard input is read
    file: Option<PathBuf>,
    /// Give the artefact to this agent, which can then list and read it
    #[arg(long = "for", value_name = "AGENT")]
    for_agent: Option<String>,
    /// The MIME type of the contents, such as application/json [default: guessed from the name and contents]
    #[arg(long, value_name = "TYPE")]
    mime_type: Option<String>,
    /// What produced the contents, such as "cargo test"
    #[arg(long)]
    origin: Option<String>,
    #[command(flatten)]
    lifetime: Lifetime,
}

#[derive(clap::Args)]
pub struct Lifetime {
    /// Keep the artefact for this many days from now
    #[arg(long, default_value_t = 7, value_parser = clap::value_parser!(u64).range(1..=90))]
    days: u64,
}

#[derive(clap::Args)]
pub struct Get {
    /// The artefact's id
    id: String,
    /// Write the whole artefact to this file
    #[arg(short, long, value_name = "FILE", conflicts_with_all = ["from", "to", "tail", "search"])]
    output: Option<PathBuf>,
    /// Print from this line
    #[arg(long, value_name = "LINE")]
    from: Option<u64>,
    /// Print up to this line
    #[arg(long, value_name = "LINE")]
    to: Option<u64>,
    /// Print this many lines from the end
    #[arg(long, value_name = "LINES")]
    tail: Option<usize>,
    /// Print the lines that contain this text, ignoring case
    #[arg(long, value_name = "TEXT")]
    search: Option<String>,
}

impl Command {
    pub fn run(self, console: &Console) -> Outcome {
        match self {
            Self::Put(put) => put.run(console),
            Self::Get(get) => get.run(console),
            Self::List { scope, expired, limit, cursor } => {
                let input =
                    ListArtefacts { scope, expired, top_k: limit, cursor, token_budget: None };
                console.show(&console.call(&input)?, |list| {
                    let hint = list.expired.filter(|_| !expired).map(|count| {
                        format!("\n{count} expired can still be extended; --expired lists them.")
                    });
                    describe(list) + &hint.unwrap_or_default()
                })
            }
            Self::Extend { id, lifetime } => {
                let input = ExtendArtefact { artefact_id: id, ttl_seconds: lifetime.ttl_seconds() };
                console.show(&console.call(&input)?, describe)
            }
        }
    }
}

impl Lifetime {
    fn ttl_seconds(&self) -> Option<u64> {
        Some(self.days * 24 * 60 * 60)
    }
}

impl Put {
    fn run(self, console: &Console) -> Outcome {
        let artefact = match is_in_container() {
            true => in_container::put(console, self)?,
            false => self.upload(console)?,
        };
        console.show(&artefact, |artefact| artefact.artefact_id.clone())
    }

    fn upload(self, console: &Console) -> Result<Artefact> {
        let mut transit = begin_transit()?;
        self.copy_to(&mut transit.file, limits::ARTEFACT)?;
        console.call(&UploadArtefact {
            transit: transit.name(),
            file_name: self.file_name(),
            for_agent: self.for_agent,
            mime_type: self.mime_type,
            tool_origin: self.origin,
            ttl_seconds: self.lifetime.ttl_seconds(),
        })
    }

    fn path(&self) -> Option<&Path> {
        self.file.as_deref().filter(|path| *path != Path::new("-"))
    }

    fn file_name(&self) -> Option<String> {
        // The name of a pipe, such as `/dev/fd/63`, says nothing about its contents.
        let name = self.path().filter(|path| path.is_file())?.file_name()?;
        Some(name.to_string_lossy().into_owned())
    }

    fn copy_to(&self, target: &mut impl Write, limit: Limit) -> Result<()> {
        // One byte more than the limit is enough to refuse the artefact as too large.
        let most = limit.bytes as u64 + 1;
        let copied = if let Some(path) = self.path() {
            let failed = |error| Error::file("park", path, &error);
            let size = path.metadata().map_err(failed)?.len();
            limit.check(usize::try_from(size).unwrap_or(usize::MAX))?;
            io::copy(&mut File::open(path).map_err(failed)?.take(most), target).map_err(failed)?
        } else if io::stdin().is_terminal() {
            return Err(Error::invalid(
                "There is nothing to park.",
                "Name a file, or pipe into this.",
            ));
        } else {
            io::copy(&mut io::stdin().lock().take(most), target)
                .map_err(|error| Error::file("park", Path::new("standard input"), &error))?
        };
        if copied < most { Ok(()) } else { Err(limit.exceeded(None)) }
    }
}

impl Get {
    fn run(self, console: &Console) -> Outcome {
        let Self { id: artefact_id, output, from, to, tail, search } = self;
        let is_part = from.or(to).is_some() || tail.is_some() || search.is_some();
        // Raw bytes could contain control characters that a terminal would obey, so a terminal gets a text excerpt
        // instead.
        if is_part || (output.is_none() && (console.wants_json() || io::stdout().is_terminal())) {
            let input = GetArtefact {
                artefact_id,
                start_line: from,
                end_line: to,
                tail,
                search,
                // A person would rather read a log with a wrong character in it than not at all.
                base64: (!console.wants_json()).then_some(false),
                ..Default::default()
            };
            return print_part(console, &input);
        }
        let mut transit = begin_transit()?;
        let artefact = if is_in_container() {
            let artefact = in_container::get(console, artefact_id, &mut transit.file)?;
            transit.file.rewind().map_err(Error::internal)?;
            artefact
        } else {
            console.call(&DownloadArtefact { artefact_id, transit: transit.name() })?
        };
        let Some(path) = output else {
            let mut stdout = io::stdout().lock();
            return written(io::copy(&mut transit.file, &mut stdout).and_then(|_| stdout.flush()));
        };
        // The host has no use for a path in a container.
        if !is_in_container() {
            super::erase::note_saved(console, &artefact.artefact_id, &path)?;
        }
        // The temporary file is already a private copy, so try a hard link before copying it again.
        if std::fs::hard_link(transit.path(), &path).is_err() {
            File::create(&path)
                .and_then(|mut file| io::copy(&mut transit.file, &mut file))
                .map_err(|error| Error::file("write", &path, &error))?;
        }
        console.show(&artefact, |_| printable(&format!("Wrote {}.", path.display())))
    }
}

fn print_part(console: &Console, input: &GetArtefact) -> Outcome {
    console.show(&console.call(input)?, |excerpt| {
        let Some(text) = excerpt.text.as_ref().filter(|text| !text.contains('\0')) else {
            return "This is not text. Write it to a file with --output.".to_owned();
        };
        let notice = excerpt.notice.as_ref().map(|_| "[There is more. --output writes all of it.]");
        let indented = |line: &str| {
            let indent = line.len() - line.trim_start_matches([' ', '\t']).len();
            line[..indent].to_owned() + &printable(line)
        };
        text.lines().chain(notice).map(indented).collect::<Vec<_>>().join("\n")
    })
}

pub fn begin_transit() -> Result<Transit> {
    let home = Home::find()?;
    home.create()?;
    Transit::begin(home.path()).map_err(|error| Error::file("write in", home.path(), &error))
}

fn describe(list: &ArtefactList) -> String {
    // A full id would fill a terminal's line, and commands accept a prefix of an id.
    let id_width = if io::stdout().is_terminal() { 20 } else { 80 };
    let rows = list.artefacts.iter().map(|artefact| {
        let what = artefact.tool_origin.as_ref().or(artefact.file_name.as_ref());
        [
            format!("{:.id_width$}", artefact.artefact_id),
            artefact.owner.clone().unwrap_or_else(|| "you".to_owned()),
            HumanBytes(artefact.size_bytes).to_string(),
            what.unwrap_or(&artefact.mime_type).clone(),
            match artefact.kept_for_open_work {
                Some(true) => "when its work is done".to_owned(),
                _ => local_time(artefact.expires_at),
            },
        ]
    });
    table(["ID", "OWNER", "SIZE", "WHAT", "EXPIRES"], rows, "No artefacts.")
        + &more(list.left_out, list.next_cursor.as_deref())
}

/// Lines that report each damaged artefact, followed by advice on repairing them.
pub fn damage(ids: &[String]) -> impl Iterator<Item = String> {
    let lines = ids.iter().map(|id| format!("DAMAGED: the bytes of {id} do not match its hash."));
    lines.chain(ids.first().map(|_| baton_api::artefact::HOW_TO_MEND.to_owned()))
}
