//! Memory: facts, each a series of versions under an entity and a key.
//!
//! Nothing here destroys data. A new version supersedes an old one only for the period in which the
//! new version is valid. A deletion, or the person's choice between versions, is a *ruling*: an
//! entry that names the losing versions. An undo is an *annulment*: an entry that cancels the
//! entries it names. Current values are computed on reading, in [`fact`].

mod browse;
mod case;
mod consolidate;
pub mod copying;
mod decision;
mod erasing;
mod fact;
mod freshness;
pub mod hits;
mod holding;
mod normalise;
mod oversight;
mod protection;
mod query;
mod queue;
mod records;
pub mod relevant;
mod reviewers;
mod rulings;
mod salience;
mod seen;
mod sharing;
mod span;
mod splitting;
mod standing;
mod store;
mod survey;
mod sweep;
mod sync_conflicts;

#[cfg(test)]
mod curation_tests;
#[cfg(test)]
mod experience_tests;
#[cfg(test)]
mod tests;

use baton_api::experience::RecordCase;
use baton_log::Migration;

pub use self::erasing::{note_digest, note_digests, similar_to, subjects_of_key};
pub use self::query::{at_most, rows, select};
use self::records::{Annulment, Mark, Ruling, Version};
pub use self::reviewers::{CONTRADICTIONS, NEAR_DUPLICATES, PROPOSALS, STALE_FACTS};
pub use self::salience::Salience;
pub use self::seen::SeenFacts;
pub use self::sharing::{require_shareable, screen_row, shared, to_hand_over};
pub use self::store::{Statement, store};
pub use self::sync_conflicts::{EditsAgainstDeletes, reopen_opposed_rulings};
use crate::kernel::Result;
use crate::kernel::Shared;
use crate::kernel::Subject;
use crate::kernel::abbreviation::IdSource;
use crate::kernel::ids;
use crate::kernel::record::Kind;
use crate::kernel::search::Corpus;
use crate::subjects::work::searching::DECISIONS;

ids::typed_id!(FactId, "f_", "fact", "`query_facts` gives the ids.");
ids::typed_id!(
    ConsolidationId,
    "con_",
    "consolidation",
    "Use the id in the receipt of `memory_consolidate`."
);
ids::typed_id!(DecisionId, "d_", "decision", "`query_facts` finds decisions.");
ids::typed_id!(CaseId, "c_", "case", "`retrieve_cases` gives the ids.");

pub static FACTS: Corpus = Corpus { pairs_duplicates: true, ..Corpus::of_entries("facts") };
pub static CASES: Corpus = Corpus::of_entries("cases");
/// What a search for facts covers. A checkpoint's decisions are presented as facts.
static FACTS_AND_DECISIONS: [&Corpus; 2] = [&FACTS, &DECISIONS];

pub static SUBJECT: Subject = Subject {
    views: "CREATE TABLE view_facts (entry BLOB UNIQUE, subject BLOB, workspace BLOB, owner BLOB, slot BLOB, entity TEXT,
                key TEXT, version INTEGER, time INTEGER, valid_from INTEGER, valid_to INTEGER, horizon TEXT, proposal INTEGER,
                consolidation TEXT, cached_end INTEGER);
            CREATE INDEX view_facts_by_end ON view_facts (slot, cached_end) WHERE version > 1 AND cached_end NOTNULL;
            CREATE INDEX view_facts_proposed ON view_facts (slot) WHERE proposal;
            CREATE INDEX view_facts_aging ON view_facts (entry) WHERE horizon != 'none';
            CREATE INDEX view_facts_by_consolidation ON view_facts (consolidation) WHERE consolidation IS NOT NULL;
            CREATE INDEX view_facts_decided ON view_facts (time) WHERE entity GLOB '__decisions__::*';
            CREATE INDEX view_facts_by_slot ON view_facts (slot, version, workspace);
            CREATE TABLE view_successions (parent BLOB, entry BLOB, time INTEGER, valid_from INTEGER, valid_to INTEGER,
                successor BLOB, PRIMARY KEY (parent, entry)) WITHOUT ROWID;
            CREATE INDEX view_successions_by_successor ON view_successions (successor);
            CREATE INDEX view_successions_ruled ON view_successions (successor) WHERE successor != entry;
            CREATE TABLE view_annulments (target BLOB, entry BLOB, time INTEGER, PRIMARY KEY (target, entry)) WITHOUT ROWID;
            CREATE TABLE view_fact_marks (subject BLOB, entry BLOB, fact BLOB, time INTEGER, mark TEXT,
                PRIMARY KEY (subject, entry)) WITHOUT ROWID;
            CREATE INDEX view_fact_marks_by_fact ON view_fact_marks (fact, mark, time);",
    is_consistent: holding::ends_are_right,
    migrations: &[Migration {
        name: "memory/1",
        sql: "CREATE TABLE fact_recalls (fact BLOB PRIMARY KEY, recalls INTEGER NOT NULL) WITHOUT ROWID;",
    }],
    kinds: &[Kind::of::<Version>(), Kind::of::<Ruling>(), Kind::of::<Annulment>(), Kind::of::<Mark>(), Kind::of::<RecordCase>()],
    on_split: splitting::copy_all,
    operations: |router| {
        router.on(store::one);
        router.on(store::many);
        router.on(store::delete);
        router.on(store::pin);
        router.on(store::restore);
        router.on(decision::record);
        router.on(case::record);
        router.on(case::retrieve);
        router.on(query::recall);
        router.on(query::list);
        router.on(query::history);
        router.on(query::get);
        router.on(browse::put);
        router.on(browse::put_many);
        router.on(browse::edit);
        router.on(browse::history);
        router.on(browse::entities);
        router.on(browse::view);
        router.on(browse::export);
        router.on(oversight::browse);
        router.on(oversight::inspect);
        router.on(sweep::ages);
        router.on(sweep::candidates);
        router.on(sweep::set_horizon);
        router.on(sweep::reverify);
        router.on(sweep::expire);
        router.on(queue::contradictions);
        router.on(queue::list);
        router.on(consolidate::consolidate);
        router.on(consolidate::undo);
    },
    ids: &[
        IdSource::of::<FactId>("SELECT entry FROM view_facts"),
        IdSource::of::<DecisionId>("SELECT subject FROM view_facts WHERE key GLOB 'd_*'"),
        IdSource::of::<CaseId>("SELECT entry FROM heads WHERE kind GLOB 'case/*'"),
        IdSource::of_text("con_", "SELECT consolidation FROM view_facts WHERE consolidation IS NOT NULL"),
    ],
    reviewers: &[&PROPOSALS, &CONTRADICTIONS, &EditsAgainstDeletes, &NEAR_DUPLICATES, &STALE_FACTS],
    corpora: &[&FACTS, &CASES],
    tidy: |call| save_salience(&call.shared),
    on_open: |shared| {
        shared.keep(Salience::load(&shared.store, shared.environment.settings.freshness.salience)?);
        shared.keep_default::<SeenFacts>()
    },
    on_close: save_salience,
    ..Subject::EMPTY
};

fn save_salience(shared: &Shared) -> Result<()> {
    shared.state::<Salience>().save(&shared.store)
}
