//! A parcel: the traces, the snapshot and the unpushed commits of some work, packed for another device.
//!
//! A parcel is a small value that can be serialised, and the blobs that [`Parcel::blobs`] lists. Whoever sends one
//! reads those from the blob store; whoever receives one puts them there, and then calls [`Parcel::take_in`]. Each side
//! keeps a [`Contents`] alive meanwhile, so that the blobs are not swept.

use std::collections::HashMap;

use baton_api::snapshot::Occasion;
use baton_log::Id;
use baton_workspace::Checkout;
use baton_workspace::snapshot::{Content, ContentStore, MAX_SNAPSHOT_BYTES, Snapshot};
use itertools::Itertools;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use crate::kernel::{Call, Result, Tx, erasure, workspace};
use crate::subjects::conversation::{self, Carried, Conversation};
use crate::subjects::snapshot::{
    self, Bond, Commits, Contents, Details, Owner, Request, Row, SnapshotId,
};

#[skip_serializing_none]
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Parcel {
    pub conversations: Vec<Carried>,
    pub snapshot: Option<PackedSnapshot>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct PackedSnapshot {
    pub id: SnapshotId,
    /// The work item or conversation that the snapshot belongs to.
    pub owner: Owner,
    pub seen: Timestamp,
    pub details: Details,
    /// The contents of the snapshot's files, each once.
    pub contents: Vec<Content>,
}

/// Brings the snapshot of `owner` up to date with `checkout`, unless that has since moved to another branch. Call it
/// before packing, since the person may have edited or committed after the agent stopped.
pub fn refresh(call: &Call, checkout: &Checkout, owners: Vec<Owner>) -> Result<()> {
    let ids = owners.iter().map(|owner| owner.id()).collect_vec();
    let last = call.read(|db| snapshot::of_owners(db, &ids))?.into_iter().next();
    if last.is_some_and(|last| last.details.branch != checkout.branch()) {
        return Ok(());
    }
    snapshot::take(call, &Request::new(checkout, Occasion::Transfer, owners)).map(drop)
}

impl Parcel {
    /// Packs `conversations`, and the snapshot `row` of the work item or conversation `owner`, for another device. The
    /// git bundle in `earlier` is reused if it has the same commits. Runs git.
    pub fn pack(
        call: &Call,
        contents: &Contents<'_>,
        conversations: &[Conversation],
        snapshot: Option<(Owner, &Row)>,
        earlier: Option<&Self>,
    ) -> Result<Self> {
        let pack = |(owner, row): (Owner, &Row)| -> Result<_> {
            let manifest = contents.manifest(row.details.manifest)?;
            let known = earlier.and_then(|it| it.snapshot.as_ref()?.details.commits.as_ref());
            let commits = unpushed(call, contents, row, &manifest, known)?;
            Ok(PackedSnapshot {
                id: row.id,
                owner,
                seen: row.seen,
                details: Details { commits, replaces: None, ..row.details.clone() },
                contents: manifest.contents().unique().collect(),
            })
        };
        let conversations = conversations.iter().map(Carried::of).collect();
        Ok(Self { conversations, snapshot: snapshot.map(pack).transpose()? })
    }

    /// The stored files (blobs) that must be sent to the other device along with this value.
    pub fn blobs(&self) -> Vec<Content> {
        let of = |packed: &PackedSnapshot| {
            let own = [packed.details.manifest].into_iter().chain(packed.details.bundle());
            own.chain(packed.contents.clone()).collect_vec()
        };
        let blobs = self.snapshot.iter().flat_map(of);
        blobs.filter(|blob| blob.size <= MAX_SNAPSHOT_BYTES).unique().collect()
    }

    /// Stores the traces and the snapshot that came from `device`, in `workspace`. Storing them twice changes nothing,
    /// and what the person has erased stays out. Returns false if the snapshot still waits for some blobs.
    pub fn take_in(&self, tx: &Tx<'_>, workspace: Id, device: &str) -> Result<bool> {
        self.conversations.iter().try_for_each(|it| it.clone().take_in(tx, workspace, device))?;
        let Some(PackedSnapshot { id, owner, seen, details, .. }) = &self.snapshot else {
            return Ok(true);
        };
        let is_own = snapshot::load(tx.db, *id)?.is_some_and(|known| known.root.is_some());
        if is_own || erasure::was_erased_by_person(tx.db, *id)? || owner.is_erased(tx.db)? {
            return Ok(true);
        }
        let (blobs, contents) = (self.blobs(), Contents::of(tx));
        if !blobs.iter().all(|blob| contents.has(*blob)) {
            return Ok(false);
        }
        let row = Row {
            id: *id,
            project: conversation::project_key(workspace),
            root: None,
            seen: tx.now.min(*seen),
            details: Details { device: Some(device.to_owned()), replaces: None, ..details.clone() },
            lost: Vec::new(),
        };
        snapshot::insert(tx.db, &row, blobs)?;
        let bond = if matches!(owner, Owner::Work(_)) { Bond::Checkpoint } else { Bond::Observed };
        snapshot::link(tx.db, row.id, *owner, row.seen, bond)?;
        Ok(true)
    }
}

/// The unpushed commits that a snapshot builds on. Their git bundle is put in the blob store.
fn unpushed(
    call: &Call,
    contents: &Contents<'_>,
    row: &Row,
    manifest: &Snapshot,
    known: Option<&Commits>,
) -> Result<Option<Commits>> {
    let (Some(root), Some(tip)) = (&row.root, &manifest.commit) else {
        return Ok(row.details.commits.clone());
    };
    let checkout = [root, &row.project].into_iter().find_map(|it| workspace::checkout_at(call, it));
    let known = known.filter(|known| known.bundle.is_none_or(|bundle| contents.has(bundle)));
    let Some((checkout, Ok(unpushed))) = checkout.as_ref().map(|it| (it, it.unpushed(tip))) else {
        // If git does not answer, a bundle that was made before is still right.
        return Ok(known.filter(|known| known.tip() == tip.as_str()).cloned());
    };
    let Some(unpushed) = unpushed else { return Ok(None) };
    let key = unpushed.key();
    if let Some(known) = known.filter(|known| known.key == key) {
        return Ok(Some(known.clone()));
    }
    let Ok(bytes) = checkout.bundle(&unpushed) else { return Ok(None) };
    let bundle: HashMap<_, _> =
        bytes.map(|bytes| (Content::of(&bytes), bytes)).into_iter().collect();
    contents.add(&bundle)?;
    Ok(Some(Commits { count: unpushed.count, key, bundle: bundle.into_keys().next() }))
}
