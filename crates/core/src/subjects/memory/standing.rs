//! What later entries have made of each version of a fact. These rules are written once, in SQL, so that a question
//! about all facts gets the same answer as loading one of them.

use std::sync::LazyLock;

use super::span::Span;

/// The SQL of [`tables`], taking every entry in the log into account.
pub static PRESENT: LazyLock<String> = LazyLock::new(|| tables(&i64::MAX.to_string()));

/// A `WITH` clause that leaves out what was written after `known`, an SQL expression in milliseconds since 1970.
///
/// - `replacements` has a row for each entry that replaces or deletes a version, for a stretch of valid time.
/// - `standings` is `view_facts` with each version's standing. SQLite works out only the columns that a query uses.
///
/// Whether a fact is pinned, when it goes stale and when it was re-verified are always taken as they are now.
pub fn tables(known: &str) -> String {
    let Span { from: earliest, to: latest } = Span::ALWAYS;
    format!(
        r#"WITH annulments AS NOT MATERIALIZED (
            SELECT target FROM view_annulments LEFT JOIN misdated USING (entry) WHERE coalesce(believed, time) <= {known}),
        -- An erased or withheld successor has no row in view_successions. It replaces its parent for all time, so that
        -- erasing never brings back an older value.
        replacements AS NOT MATERIALIZED (
            SELECT p.parent, iif(s.entry IS NULL, child, successor) AS successor, coalesce(believed, time) AS written,
                coalesce(valid_from, {earliest}) AS valid_from, coalesce(valid_to, {latest}) AS valid_to
            FROM parents p LEFT JOIN view_successions s ON s.parent = p.parent AND s.entry = child
                LEFT JOIN misdated ON misdated.entry = child
            WHERE (time ISNULL OR coalesce(believed, time) <= {known})
                AND NOT EXISTS (SELECT 1 FROM annulments WHERE target = child)),
        marks AS NOT MATERIALIZED (SELECT * FROM view_fact_marks CROSS JOIN heads USING (subject, entry)),
        fates AS NOT MATERIALIZED (
            SELECT rowid AS arrival, *,
                EXISTS (SELECT 1 FROM annulments WHERE target = f.entry) AS undone,
                proposal AND NOT EXISTS (
                    SELECT 1 FROM view_successions s LEFT JOIN misdated USING (entry)
                    WHERE successor = f.entry AND coalesce(believed, s.time) <= {known}
                    AND NOT EXISTS (SELECT 1 FROM annulments WHERE target = s.entry)) AS proposed,
                EXISTS (SELECT 1 FROM replacements WHERE parent = f.entry AND successor IS NULL) AS deleted,
                EXISTS (SELECT 1 FROM replacements r WHERE parent = f.entry
                    AND r.valid_from = {earliest} AND r.valid_to = {latest}) AS replaced_outright,
                EXISTS (SELECT 1 FROM marks WHERE fact = f.entry AND mark = '{{"pinned":true}}') AS pinned,
                coalesce((SELECT mark ->> 'horizon' FROM marks WHERE fact = f.entry AND mark GLOB '{{"horizon"*'
                    ORDER BY marks.entry DESC), horizon) AS horizon_now,
                -- Unless some entry's time has been corrected, only the last re-verification need be read.
                (SELECT max(coalesce(believed, m.time)) FROM (
                    SELECT entry, time FROM view_fact_marks WHERE fact = f.entry AND mark = '"reverified"'
                    AND entry NOT IN (SELECT target FROM view_annulments)
                    ORDER BY time DESC LIMIT iif(EXISTS (SELECT 1 FROM misdated), -1, 1)
                ) m LEFT JOIN misdated USING (entry)) AS reverified,
                coalesce((SELECT believed FROM misdated WHERE entry = f.entry), time) AS stored
            FROM view_facts f),
        standings AS NOT MATERIALIZED (
            SELECT *, NOT (undone OR proposed) AS counts, NOT (replaced_outright OR undone OR proposed) AS may_hold
            FROM fates)"#
    )
}
