//! A long list in little memory. A file of tiny items would otherwise take a hundred times its size.

use std::marker::PhantomData;

use serde::Serialize;
use serde::de::DeserializeOwned;

/// Each item is kept as JSON, less the start that it shares with the item before it.
pub struct Packed<T> {
    /// For each item, the number of bytes shared, and the number that follow in `tails`.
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
