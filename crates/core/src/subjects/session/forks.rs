//! Lists forked sessions in the person's review queue, and applies the person's decision. A session
//! forks when two devices change it between syncs, or one changes it and the other deletes it.

use baton_api::json::{Json, Reformatted};
use baton_api::review::{ReviewAction, ReviewKind, ReviewSide};
use baton_api::{Code, Error, printable};
use baton_log::Id;
use baton_recall::tokens;
use rusqlite::Connection;

use super::SessionVersionId;
use super::version::{Head, NamedSession, Version};
use crate::kernel::boundary::Gate;
use crate::kernel::ids::TypedId;
use crate::kernel::record::Revision;
use crate::kernel::review::{Description, QueueItem, Reviewer, Verdict, shown};
use crate::kernel::sql::Sql;
use crate::kernel::{Result, Tx, agent};

const SHOWN_TOKENS: usize = 2000;

pub struct SessionForks;

impl Reviewer for SessionForks {
    fn kind(&self) -> ReviewKind {
        ReviewKind::SessionFork
    }

    fn actions(&self) -> &'static [ReviewAction] {
        &[ReviewAction::Keep]
    }

    fn find(&self, gate: &Gate<'_>) -> Result<Vec<QueueItem>> {
        let sql = "SELECT agent, name FROM view_sessions CROSS JOIN heads USING (subject, entry)
                   GROUP BY agent, name HAVING count(*) > 1";
        let mut queue = Vec::new();
        for (owner, name) in gate.db.rows::<(Id, String)>(sql, [])? {
            let stored = NamedSession::of(gate.db, owner, &name)?;
            let sides = stored.sides(gate.call.now);
            if let [first, _, ..] = sides[..] {
                queue.push(QueueItem {
                    kind: ReviewKind::SessionFork,
                    workspace: first.workspace,
                    subject: first.subject,
                    records: sides.iter().map(|head| head.content).collect(),
                    unix_ms: sides.iter().map(|head| head.time.as_millisecond()).max().unwrap_or(0),
                });
            }
        }
        Ok(queue)
    }

    fn describe(&self, gate: &Gate<'_>, queued: &QueueItem) -> Result<Description> {
        let heads = sides(gate.db, queued)?;
        let side = |head: &Head| {
            let state = if head.deleted {
                "Deleted".to_owned()
            } else {
                indented_start(&head.state(gate.db)?)
            };
            Ok(ReviewSide {
                record_id: SessionVersionId(head.entry).show(),
                agent: agent::name(gate.db, head.owner)?,
                device: None,
                created_at: head.time,
                text: shown::text(&tokens::clip(&state, SHOWN_TOKENS)),
            })
        };
        let name = heads.first().map_or("that was erased", |head| &head.name);
        Ok(Description {
            title: printable(&format!("Session {}", tokens::clip(name, 40))),
            about_id: None,
            sides: heads.iter().map(side).collect::<Result<_>>()?,
        })
    }

    fn settle(&self, tx: &Tx<'_>, queued: &QueueItem, verdict: &Verdict) -> Result<Vec<Id>> {
        let kept =
            sides(tx.db, queued)?.into_iter().filter(|side| Some(side.entry) == verdict.kept);
        kept.map(|side| restate(tx, &side, current(tx.db, &side)?)).collect()
    }

    fn undo(&self, tx: &Tx<'_>, queued: &QueueItem, effects: &[Id]) -> Result<()> {
        let sides = sides(tx.db, queued)?;
        if sides.first().map(|side| current(tx.db, side)).transpose()?.as_deref() != Some(effects) {
            let cause = "The session has changed since this was settled.";
            return Err(Error::new(
                Code::Conflict,
                cause,
                "Its earlier versions are still listed.",
            )
            .into());
        }
        sides.iter().try_for_each(|side| restate(tx, side, effects.to_vec()).map(drop))
    }
}

/// Pretty-prints the start of a session's state, somewhat more than will be displayed. The output
/// is capped because indentation can make deeply nested JSON a hundred times larger.
fn indented_start(state: &Json) -> String {
    let mut start = std::io::Cursor::new(vec![0; 32 * SHOWN_TOKENS].into_boxed_slice());
    // The write fails once the buffer is full, which is how the output gets capped.
    let _ = serde_json::to_writer_pretty(&mut start, &Reformatted(state));
    String::from_utf8_lossy(&start.get_ref()[..start.position() as usize]).into_owned()
}

fn sides(db: &Connection, queued: &QueueItem) -> Result<Vec<Head>> {
    queued.records.iter().filter_map(|id| Head::load(db, *id).transpose()).collect()
}

fn current(db: &Connection, side: &Head) -> Result<Vec<Id>> {
    Ok(NamedSession::of(db, side.owner, &side.name)?.heads.iter().map(|head| head.entry).collect())
}

fn restate(tx: &Tx<'_>, side: &Head, parents: Vec<Id>) -> Result<Id> {
    let version = Version {
        owner: Some(side.owner),
        restates: Some(side.entry),
        deleted: side.deleted,
        ..side.successor()
    };
    tx.append(Revision::of(side.subject).within(side.workspace).replacing(parents), &version)
}
