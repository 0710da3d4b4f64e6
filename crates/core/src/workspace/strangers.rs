//! Projects that hooks run in, and where nothing has been saved. Remembering them spares each hook a run of git.

use std::collections::HashMap;
use std::path::PathBuf;

use baton_log::Id;
use baton_workspace::Checkout;
use parking_lot::Mutex;

use super::{Aliases, Joins};
use crate::{Call, Result};

const MOST_REMEMBERED: usize = 1000;

/// Each folder's stamp, and the aliases that it had then.
#[derive(Default)]
pub struct Strangers(Mutex<HashMap<PathBuf, (String, Aliases)>>);

impl Strangers {
    /// Whether no workspace has this checkout's aliases. One can arrive at any time, so that is asked afresh.
    pub fn includes(&self, call: &Call, checkout: &Checkout) -> Result<bool> {
        let stamp = checkout.stamp();
        let remembered = self.0.lock().get(&checkout.main_root).cloned();
        let aliases = match remembered {
            Some((then, aliases)) if then == stamp => aliases,
            _ => {
                let aliases = Aliases::of(checkout);
                let mut folders = self.0.lock();
                if folders.len() >= MOST_REMEMBERED {
                    folders.clear();
                }
                folders.insert(checkout.main_root.clone(), (stamp, aliases.clone()));
                aliases
            }
        };
        Ok(call.read(Joins::load)?.recognise(&aliases).is_none())
    }
}

/// The workspace of every stranger. Nothing is ever filed under it.
pub fn stand_in() -> Id {
    Id::derive("stranger", &[])
}
