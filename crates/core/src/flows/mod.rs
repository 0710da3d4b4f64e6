//! The flows: operations that involve several kinds of record, and so belong to no single module in
//! `subjects/`.

pub mod activity;
pub mod brief;
pub mod checkpoints;
pub mod clients;
pub mod erase;
pub mod event;
pub mod handing_off;
pub mod now;
pub mod search;
pub mod sharing;
pub mod snapshots;
pub mod suggestions;
pub mod verdict;
pub mod workspaces;

use crate::kernel::Subject;

pub static ALL: &[&Subject] = &[
    &activity::SUBJECT,
    &brief::SUBJECT,
    &checkpoints::SUBJECT,
    &clients::SUBJECT,
    &erase::SUBJECT,
    &event::SUBJECT,
    &handing_off::SUBJECT,
    &now::SUBJECT,
    &search::SUBJECT,
    &sharing::SUBJECT,
    &snapshots::SUBJECT,
    &suggestions::SUBJECT,
    &verdict::SUBJECT,
    &workspaces::SUBJECT,
];
