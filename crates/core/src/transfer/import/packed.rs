//! A prefix-compressed list. Without it, the notes from a file of tiny items would take a hundred
//! times the file's size in memory.

use std::marker::PhantomData;

use serde::Serialize;
use serde::de::DeserializeOwned;

/// Stores each item as JSON, without the prefix that it shares with the previous item.
pub struct Packed<T> {
    /// For each item, the length of the shared prefix, and the length of its remaining bytes in
    /// `tails`.
    lengths: Vec<(u32, u32)>,
    tails: Vec<u8>,
    last: Vec<u8>,
    item: PhantomData<T>,
}

impl<T> Default for Packed<T> {
    fn default() -> Self {
        Self { lengths: Vec::new(), tails: Vec::new(), last: Vec::new(), item: PhantomData }
    }
}

impl<T: Serialize + DeserializeOwned> Packed<T> {
    pub fn push(&mut self, item: T) {
        let json = serde_json::to_vec(&item).expect("texts and times encode");
        let shared = json.iter().zip(&self.last).take_while(|(new, old)| new == old).count();
        self.lengths.push((shared as u32, (json.len() - shared) as u32));
        self.tails.extend(&json[shared..]);
        self.last = json;
    }

    pub fn iter(&self) -> impl Iterator<Item = T> {
        let (mut json, mut tails) = (Vec::new(), self.tails.as_slice());
        self.lengths.iter().map(move |&(shared, added)| {
            let (tail, rest) = tails.split_at(added as usize);
            tails = rest;
            json.truncate(shared as usize);
            json.extend(tail);
            serde_json::from_slice(&json).expect("what was encoded decodes")
        })
    }
}
