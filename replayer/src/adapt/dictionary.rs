//! From bytes that the recording's driver handed out to this driver's, in a form that a shader can search.

use rustc_hash::FxHashMap;
use std::{
    collections::BTreeMap,
    sync::{Arc, OnceLock},
};
use vklap_format::schema::HandleKind;

/// A live object, with which the bytes that stand for it lose their meaning.
pub type Owner = (HandleKind, u64);

/// What some bytes are, and how many words they have. The shader takes both as one word.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(transparent)]
pub struct KeyKind(u32);

impl KeyKind {
    pub const ADDRESS: Self = Self::new(0, 8);

    pub const fn new(sort: u16, bytes: u64) -> Self {
        Self((sort as u32) << 16 | (bytes / 4) as u16 as u32)
    }

    /// As `lookUp` in shaders/translate.comp has it.
    fn hash(self, bytes: &[u8]) -> u64 {
        let (mut low, mut high) = (0x9e37_79b9 ^ self.0, 0x85eb_ca6b_u32);
        for word in words(bytes).take(usize::from(self.0 as u16)) {
            low = (low ^ word).wrapping_mul(0xcc9e_2d51);
            low ^= low >> 15;
            high = high.wrapping_add(low).wrapping_mul(0x1b87_3593);
            high ^= high >> 13;
            low = low.wrapping_add(high);
        }
        u64::from(high) << 32 | u64::from(low)
    }
}

pub fn words(bytes: &[u8]) -> impl ExactSizeIterator<Item = u32> {
    bytes.as_chunks().0.iter().copied().map(u32::from_le_bytes)
}

/// The meanings of one key, the latest last. Several objects may have equal bytes.
type Meanings = Vec<(Owner, Arc<[u8]>)>;

#[derive(Clone, Default)]
pub struct Dictionary {
    entries: BTreeMap<u64, Meanings>,
    by_owner: FxHashMap<Owner, Vec<u64>>,
    packed: OnceLock<Arc<[u32]>>,
}

impl Dictionary {
    pub fn len(&self) -> usize {
        self.entries.len()
    }

    pub fn get(&self, kind: KeyKind, recorded: &[u8]) -> Option<(Owner, &[u8])> {
        self.entries.get(&kind.hash(recorded))?.last().map(|(owner, live)| (*owner, &**live))
    }

    pub fn insert(&mut self, owner: Owner, (kind, recorded): (KeyKind, &[u8]), live: &[u8]) {
        self.add(owner, kind.hash(recorded), live, false);
    }

    /// The same for a meaning that holds only while the key has no other.
    pub fn insert_weak(&mut self, owner: Owner, (kind, recorded): (KeyKind, &[u8]), live: &[u8]) {
        self.add(owner, kind.hash(recorded), live, true);
    }

    fn add(&mut self, owner: Owner, key: u64, live: &[u8], is_weak: bool) {
        let meanings = self.entries.entry(key).or_default();
        match meanings.iter().position(|meaning| meaning.0 == owner) {
            Some(at) if is_weak || (at + 1 == meanings.len() && *meanings[at].1 == *live) => return,
            Some(at) => _ = meanings.remove(at),
            None => self.by_owner.entry(owner).or_default().push(key),
        }
        meanings.insert(if is_weak { 0 } else { meanings.len() }, (owner, live.into()));
        self.packed.take();
    }

    pub fn remove(&mut self, owner: Owner) {
        for key in self.by_owner.remove(&owner).unwrap_or_default() {
            let meanings = self.entries.entry(key).or_default();
            meanings.retain(|meaning| meaning.0 != owner);
            if meanings.is_empty() {
                self.entries.remove(&key);
            }
            self.packed.take();
        }
    }

    /// For each key, in order, its hash and the index of its value. Then the values, each after its length.
    pub fn packed(&self) -> &Arc<[u32]> {
        self.packed.get_or_init(|| {
            let (mut index, mut values) = (Vec::new(), Vec::new());
            for (&key, (_, live)) in self.entries.iter().filter_map(|(key, meanings)| Some((key, meanings.last()?))) {
                index.extend([key as u32, (key >> 32) as u32, (3 * self.entries.len() + values.len()) as u32]);
                values.push(words(live).len() as u32);
                values.extend(words(live));
            }
            [index, values].concat().into()
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn bytes_that_several_objects_share_mean_the_latest_that_is_left() {
        let (mut dictionary, key) = (Dictionary::default(), (KeyKind::ADDRESS, &[1; 8][..]));
        let [first, second, third] = [1, 2, 3].map(|handle| (HandleKind::ImageView, handle));
        dictionary.insert(first, key, b"AAAA");
        dictionary.insert(second, key, b"BBBB");
        dictionary.insert_weak(third, key, b"CCCC");
        for (owner, meaning) in [(second, b"BBBB"), (first, b"AAAA"), (third, b"CCCC")] {
            assert_eq!(dictionary.packed()[2..], [3, 1, u32::from_le_bytes(*meaning)]);
            dictionary.remove(owner);
        }
        assert!(dictionary.packed().is_empty() && dictionary.get(key.0, key.1).is_none());
    }
}
