//! Verifies an export using only the file. Entries are streamed, and no body is kept in memory.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::Path;

use baton_api::proof::{BadLine, ExportReport};
use baton_api::{Code, Error};
use baton_log::{ChainCheck, Entry, Id, WriterId};

use super::key_usage::KeyUsage;
use super::lines::{self, Closing, EntryLine, Line, Opening, Tally};
use super::reader::Reader;
use crate::kernel::boundary::WorkId;
use crate::kernel::{Failure, Result};
use crate::subjects::work::lineage::{self, Node};

/// A callback for each verified entry, with the file offset and the bytes of its line.
pub type Visit<'a> = &'a mut dyn FnMut(&Entry, u64, &[u8]) -> Result<()>;

/// Verifies the export at `path`. If `signers` lists any key fingerprints, the exporter and every
/// entry's signer must be among them.
pub fn verify_export(path: &Path, signers: &[String]) -> baton_api::Result<ExportReport> {
    Ok(verify(&mut Reader::open(path)?, signers, &mut |_, _, _| Ok(()))?)
}

pub fn verify(reader: &mut Reader, signers: &[String], visit: Visit<'_>) -> Result<ExportReport> {
    let expected = signers.iter().map(|signer| fingerprint(signer)).collect::<Result<_>>()?;
    let mut verifier = Verifier { expected, ..Verifier::default() };
    let fault = match verifier.run(reader, visit) {
        Ok(()) => None,
        Err(Stop::Bad(fault)) => Some(fault),
        Err(Stop::Failed(failure)) => return Err(failure),
    };
    let notices = [
        (reader.had_mark, "This copy has gained a byte order mark."),
        (reader.had_crlf, "This copy's line endings were changed to CRLF."),
        (verifier.had_blank_end, "This copy has gained blank lines at its end."),
    ];
    let intact = fault.is_none();
    let fault = fault.or(verifier.unexpected_signer);
    Ok(ExportReport {
        ok: fault.is_none(),
        intact,
        fault,
        entries: verifier.tally.entries,
        withheld: verifier.tally.withheld,
        signers: verifier.writers.iter().map(WriterId::fingerprint).collect(),
        work_items: verifier.work.len(),
        keys: verifier.key_usage.histories(),
        notices: notices
            .iter()
            .filter(|(is_so, _)| *is_so)
            .map(|(_, text)| (*text).into())
            .collect(),
        ..verifier.report
    })
}

/// The fingerprints of `signers`. Fails if `expected` lists any fingerprints, and not all of those.
pub fn expected_signers(signers: &[WriterId], expected: &[String]) -> Result<Vec<String>> {
    let expected: BTreeSet<_> =
        expected.iter().map(|typed| fingerprint(typed)).collect::<Result<_>>()?;
    let signers = BTreeSet::from_iter(signers.iter().map(WriterId::fingerprint));
    match signers.difference(&expected).next().filter(|_| !expected.is_empty()) {
        None => Ok(Vec::from_iter(signers)),
        Some(other) => {
            let cause =
                format!("It is signed by {other}, which is not among the signers expected.");
            Err(Error::denied(cause, "Nothing was imported. Ask the sender for their fingerprint.")
                .into())
        }
    }
}

fn fingerprint(typed: &str) -> Result<String> {
    let digits = typed.trim().to_ascii_lowercase();
    if digits.len() == 32 && digits.chars().all(|digit| digit.is_ascii_hexdigit()) {
        return Ok(digits);
    }
    let next_step = "Give all 32 hexadecimal digits, as `baton verify` prints them.";
    Err(Error::invalid(format!("`{typed:.80}` is not a fingerprint."), next_step).into())
}

pub fn bad_entry(line: u64, id: Id, cause: impl ToString) -> BadLine {
    BadLine { line, id: Some(id.to_string()), cause: cause.to_string() }
}

enum Stop {
    Bad(BadLine),
    /// Verification could not finish, for example because the file could not be read.
    Failed(Failure),
}

impl From<BadLine> for Stop {
    fn from(fault: BadLine) -> Self {
        Self::Bad(fault)
    }
}

impl From<Error> for Stop {
    fn from(error: Error) -> Self {
        Self::Failed(error.into())
    }
}

#[derive(Default)]
struct Verifier {
    expected: BTreeSet<String>,
    /// The first line signed by a key that is not in `expected`. Verification continues, to tell an
    /// intact file from an unexpected signer from a tampered file.
    unexpected_signer: Option<BadLine>,
    line: u64,
    tally: Tally,
    chains: ChainCheck,
    writers: BTreeSet<WriterId>,
    key_usage: KeyUsage,
    work: BTreeMap<Id, Vec<Node>>,
    checkpoint_lines: HashMap<Id, u64>,
    had_blank_end: bool,
    report: ExportReport,
}

impl Verifier {
    fn run(&mut self, reader: &mut Reader, visit: Visit<'_>) -> Result<(), Stop> {
        let first = self.next_line(reader)?;
        let exporter = self.opening(&first)?;
        let last = loop {
            let (offset, bytes) = (reader.offset, self.next_line(reader)?);
            if bytes.starts_with(Closing::START) {
                break bytes;
            }
            visit(&self.entry(&bytes)?, offset, &bytes).map_err(Stop::Failed)?;
        };
        let closing = Closing::parse(&last).filter(|closing| closing.is_canonical(&last));
        let closing = closing.ok_or_else(|| self.bad("the closing line was changed"))?;
        closing.check(&self.tally, exporter).map_err(|cause| self.bad(cause))?;
        while let Some(bytes) = reader.line()? {
            self.line += 1;
            if !bytes.is_empty() {
                return Err(self.bad("it comes after the closing line").into());
            }
            self.had_blank_end = true;
        }
        let faults = self.lineage().into_iter().chain(self.key_usage.first_fault());
        faults.min_by_key(|fault| fault.line).map_or(Ok(()), |fault| Err(fault.into()))
    }

    fn next_line(&mut self, reader: &mut Reader) -> Result<Vec<u8>, Stop> {
        self.line += 1;
        let cause = match reader.line()? {
            None => "the file ends here, with no closing line",
            Some(_) if reader.was_cut => "the file ends in this line, before its line break",
            Some(bytes) if bytes.is_empty() => "a blank line was added",
            Some(bytes) => return Ok(bytes),
        };
        Err(self.bad(cause).into())
    }

    fn opening(&mut self, bytes: &[u8]) -> Result<WriterId, Stop> {
        let unreadable = || self.bad("it is not the opening line of a Baton export");
        let opening = Opening::parse(bytes).ok_or_else(unreadable)?;
        if opening.baton_export != lines::VERSION {
            let cause = format!("The file says it is export format {}.", opening.baton_export);
            let next_step = "Upgrade Baton, or get an unchanged copy.";
            return Err(Error::new(Code::InvalidArgument, cause, next_step).into());
        }
        let exporter =
            opening.signer().filter(|_| opening.is_canonical(bytes)).ok_or_else(unreadable)?;
        self.report.scope = Some(opening.scope);
        self.report.exported_by = Some(exporter.fingerprint());
        self.expect(exporter, None);
        self.tally.add_line(bytes);
        Ok(exporter)
    }

    fn entry(&mut self, bytes: &[u8]) -> Result<Entry, BadLine> {
        let parsed = EntryLine::parse(bytes).ok_or_else(|| self.bad("it is not an entry"))?;
        let (line, id) = (self.line, parsed.id);
        let entry = parsed.into_entry().map_err(|fault| bad_entry(line, id, fault))?;
        self.chains.next(&entry).map_err(|fault| bad_entry(line, id, fault))?;
        if !EntryLine::of(&entry).is_canonical(bytes) {
            let cause = "its readable fields or its spacing were changed";
            return Err(bad_entry(line, entry.id(), cause));
        }
        if self.writers.insert(entry.header.writer) {
            self.expect(entry.header.writer, Some(id));
        }
        self.key_usage.note(line, &entry)?;
        if let Some(node) = Node::of(id, &entry.header) {
            self.work.entry(entry.header.subject).or_default().push(node);
            self.checkpoint_lines.insert(id, line);
        }
        self.tally.add_line(bytes);
        self.tally.count(&entry);
        Ok(entry)
    }

    /// Checks each work item's chain of checkpoints, and returns broken links as faults. Forks and
    /// second starting checkpoints can arise in normal use, so they are only reported.
    fn lineage(&mut self) -> Vec<BadLine> {
        let mut faults = Vec::new();
        for (work, nodes) in &self.work {
            let findings = lineage::examine(nodes, None);
            let links = &findings.links_resolve;
            let broken = links.at_fault.first();
            faults.extend(
                broken.map(|id| bad_entry(self.checkpoint_lines[&id.0], id.0, links.problem)),
            );
            self.report
                .forked
                .extend(Some(findings.into_output(WorkId(*work))).filter(|work| !work.ok));
        }
        faults
    }

    fn expect(&mut self, signer: WriterId, entry: Option<Id>) {
        let fingerprint = signer.fingerprint();
        if !self.expected.is_empty() && !self.expected.contains(&fingerprint) {
            let cause = format!("its signer, {fingerprint}, is not among those expected");
            let id = entry.map(|id| id.to_string());
            self.unexpected_signer.get_or_insert(BadLine { line: self.line, id, cause });
        }
    }

    fn bad(&self, cause: impl Into<String>) -> BadLine {
        BadLine { line: self.line, id: None, cause: cause.into() }
    }
}
