//! The moments at which a snapshot is taken, and which work items and conversations it then belongs to.

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;
use std::time::Duration;

use baton_api::snapshot::{
    DiscardPrepared, Occasion, SnapshotBeforeDiscard, SnapshotForRestore, SnapshotTaken,
};
use baton_api::trace::Ending;
use baton_api::work::SessionCheckpoint;
use baton_api::{Error, limits};
use baton_workspace::snapshot::{Content, Snapshot};
use baton_workspace::{Checkout, quote_path};
use itertools::Itertools;
use jiff::Timestamp;

use super::finding;
use crate::flows::checkpoints::tasks::Task;
use crate::kernel::agent::{ConversationId, Role};
use crate::kernel::boundary::WorkId;
use crate::kernel::ids::TypedId;
use crate::kernel::{Call, Result, workspace};
use crate::subjects::conversation::{self, Sources};
use crate::subjects::snapshot::{self, Contents, Owner, Request, Row, SnapshotId};

/// How long a caller waits for its snapshot. A snapshot usually takes milliseconds, and one that is finished in time is
/// safe from the caller's next action.
const CHECKPOINT_PATIENCE: Duration = Duration::from_secs(2);
/// When a hook stops waiting for its snapshot. This is counted from the start of the call, and is well within the time
/// that a hook waits for its answer.
const HOOK_ANSWERED_AFTER: Duration = Duration::from_millis(500);
/// How many of a command's paths are followed to their worktrees.
const MAX_PATHS: usize = 200;
const MAX_WORKTREES: usize = 8;

pub fn after_checkpoint(call: &Call, work: WorkId) {
    let Some(checkout) = &call.place.checkout else { return };
    let conversation = call.caller.conversation.map(Owner::Conversation);
    let owners = [Owner::Work(work)].into_iter().chain(conversation).collect();
    let request = Request::new(checkout, Occasion::Checkpoint, owners);
    snapshot::take_within(call, request, CHECKPOINT_PATIENCE);
}

/// Takes a snapshot on behalf of a hook, which must not be late and cannot report a failure.
pub fn in_conversation(call: &Call, occasion: Occasion) {
    let checkout =
        call.place.checkout.as_ref().filter(|_| call.caller.may_call::<SessionCheckpoint>());
    if let (Some(checkout), Some(id)) = (checkout, call.caller.conversation) {
        let owners = with_its_work(call, id).unwrap_or_else(|_| vec![Owner::Conversation(id)]);
        snapshot::take_within(call, Request::new(checkout, occasion, owners), hook_patience(call));
    }
}

/// Takes a snapshot of what a task's last conversation left in its worktree, if no hook marked the end of its last
/// turn.
pub fn at_cut_off(call: &Call, task: &Task) -> Result<()> {
    let Some(latest) = task.latest() else { return Ok(()) };
    if latest.ending() == Ending::Finished
        || latest.is_running(call.now)
        || call.read(|db| snapshot::last_seen(db, latest.id.0))? >= Some(latest.active_at())
    {
        return Ok(());
    }
    if let Some(checkout) = latest.checkout(call) {
        let request = Request::new(&checkout, Occasion::CutOff, with_its_work(call, latest.id)?);
        snapshot::take_within(call, request, hook_patience(call));
    }
    Ok(())
}

fn hook_patience(call: &Call) -> Duration {
    HOOK_ANSWERED_AFTER.saturating_sub(Timestamp::now().duration_since(call.now).unsigned_abs())
}

fn with_its_work(call: &Call, id: ConversationId) -> Result<Vec<Owner>> {
    let known = call.read(|db| conversation::load(db, &Sources::default(), id))?;
    let work = known.and_then(|conversation| conversation.work).map(Owner::Work);
    Ok([Owner::Conversation(id)].into_iter().chain(work).collect())
}

/// Takes a snapshot when an agent without hooks announces an action that could discard work. A failure is recorded with
/// the worktree.
pub fn before_proposed(call: &Call, paths: Vec<PathBuf>) {
    if !paths.is_empty() && call.caller.may_call::<SessionCheckpoint>() {
        let _ = before_discard(call, SnapshotBeforeDiscard { paths, conversation: None });
    }
}

pub fn before_discard(call: &Call, input: SnapshotBeforeDiscard) -> Result<DiscardPrepared> {
    let label = input.conversation.unwrap_or_default();
    limits::NAME.check(label.len())?;
    let own = call.caller.conversation.unwrap_or_else(|| conversation::id(call.caller.id, &label));
    let (owners, mut not_kept) = (with_its_work(call, own)?, Vec::new());
    let paths =
        input.paths.into_iter().take(MAX_PATHS).filter_map(|path| match call.caller.mount() {
            Some(mount) if mount.inside.starts_with(&path) => Some(mount.host.clone()),
            Some(mount) => mount.on_host(&path),
            None => Some(path),
        });
    let places = paths.filter_map(|path| {
        let folder = path.ancestors().find(|folder| folder.is_absolute() && folder.is_dir())?;
        let resolved = dunce::canonicalize(folder).ok()?.join(path.strip_prefix(folder).ok()?);
        Some((workspace::checkout_at(call, folder), resolved))
    });
    let (found, paths): (Vec<_>, Vec<_>) = places.unzip();

    let here = call.place.checkout.as_ref();
    let beneath = here.filter(|here| paths.iter().any(|path| here.root.starts_with(path)));
    let worktrees = found.iter().flatten().chain(beneath).unique_by(|it| &it.root);
    let worktrees =
        worktrees.filter(|it| call.caller.mount().is_none_or(|mount| mount.holds(&it.root)));
    for checkout in worktrees.take(MAX_WORKTREES) {
        if here.is_none_or(|here| here.main_root != checkout.main_root) {
            if call.caller.role != Role::KeyHolder {
                // Another project's changes are not part of this conversation's work, so their snapshot is filed under
                // another id.
                let visitor = conversation::id(own.0, &checkout.root.to_string_lossy());
                let owners = vec![Owner::Conversation(visitor)];
                snapshot::take(call, &Request::new(checkout, Occasion::BeforeDiscard, owners))?;
            }
            continue;
        }
        let request = Request::new(checkout, Occasion::BeforeDiscard, owners.clone());
        let Some((_, taken)) = snapshot::take(call, &request)? else { continue };
        for left_out in taken.left_out.iter().filter(|it| it.reason.may_hide_work()) {
            let name = left_out.path.to_string();
            if paths.iter().any(|path| checkout.root.join(&name).starts_with(path)) {
                not_kept.push(format!("{} ({})", quote_path(&name), left_out.reason));
            }
        }
    }
    Ok(DiscardPrepared { not_kept })
}

pub fn for_restore(call: &Call, input: SnapshotForRestore) -> Result<SnapshotTaken> {
    let restored = finding::permitted(call, SnapshotId::parse(&input.snapshot_id)?)?;
    let before = input.before_id.map(|id| finding::permitted(call, SnapshotId::parse(&id)?));
    let before = before.transpose()?;
    let request = Request {
        checkout: worktree(call)?.clone(),
        occasion: if before.is_some() { Occasion::AfterRestore } else { Occasion::BeforeRestore },
        // Use the restored snapshot's work items and conversations, so that erasing the work erases these snapshots
        // too.
        owners: call.read(|db| snapshot::owners(db, restored.id))?,
        restoring: Some(restored.details.manifest),
        arrived: (before.is_some() && restored.root.is_none()).then_some(restored.id),
    };
    let Some((id, taken)) = snapshot::take(call, &request)? else {
        return Ok(SnapshotTaken { snapshot_id: None });
    };
    if let Some(before) = before {
        make_undoable(call, before, &restored, taken)?;
    }
    Ok(SnapshotTaken { snapshot_id: Some(id.show()) })
}

/// Records, with the snapshot taken `before` a restore, the files that the restore wrote. Undoing the restore may then
/// overwrite those files.
fn make_undoable(call: &Call, mut before: Row, restored: &Row, mut after: Snapshot) -> Result<()> {
    let contents = Contents::of(call);
    let manifests = [restored.details.manifest, before.details.manifest]
        .into_iter()
        .chain(restored.details.replaces);
    let known: Vec<_> = manifests.map(|manifest| contents.manifest(manifest)).try_collect()?;
    let paths: HashSet<_> =
        known.iter().flat_map(|it| &it.changes).map(|change| &change.path).collect();
    // Any other file was not the restore's doing, though a restored `.gitignore` may only now have made it show.
    after.changes.retain(|change| paths.contains(&change.path));

    let bytes = serde_json::to_vec(&after)?;
    let manifest = Content::of(&bytes);
    contents.add(&HashMap::from([(manifest, bytes)]))?;
    before.details.replaces = Some(manifest);
    call.write(move |tx| {
        snapshot::require(tx.db, before.id)?;
        snapshot::insert(tx.db, &before, [manifest])
    })
}

fn worktree(call: &Call) -> Result<&Checkout> {
    let checkout = call.place.checkout.as_ref();
    let next_step = "Run this in the project's folder.";
    Ok(checkout.ok_or_else(|| Error::invalid("This is not a project.", next_step))?)
}
