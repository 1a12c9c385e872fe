//! The records that made what exists now.
//!
//! They are a part of the trace, in its order, that holds all that it refers to. So playing them makes the same objects
//! under the same recorded handles. An object that is gone stays, with the call that ended it, for as long as another
//! one's records name it: a pipeline keeps its shader modules. The rest is swept out as the trace goes on.

use crate::survey::{ObjectId, RecordNumber};
use ash::vk::{self, Handle};
use rustc_hash::{FxHashMap, FxHashSet};
use std::{collections::BTreeMap, sync::Arc};
use vklap_format::{
    schema::HandleKind,
    trace::{Call, CallHeader, Note, Record},
};

/// Fewer records than this are not worth a sweep.
const FEWEST_SWEPT: usize = 1024;

/// An object as the program names it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Key {
    /// Null for a device, physical or not.
    pub device: vk::Device,
    pub kind: HandleKind,
    pub handle: u64,
}

impl Key {
    pub fn new(device: vk::Device, kind: HandleKind, handle: u64) -> Self {
        let is_child = !matches!(kind, HandleKind::Device | HandleKind::PhysicalDevice);
        Self { device: if is_child { device } else { vk::Device::null() }, kind, handle }
    }

    pub fn of<H: Handle>(device: vk::Device, handle: H) -> Self {
        Self::new(device, HandleKind::of(H::TYPE).expect("the schema has this type"), handle.as_raw())
    }
}

#[derive(Clone)]
pub enum Stored {
    Call(CallHeader, Arc<[u8]>),
    Note(Note<'static>),
}

/// What a record that comes after an object's creation does to it.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum FollowUp {
    /// Of these only the latest counts.
    Name(Key),
    EndOfRecording(Key),
    /// Of these only the first counts.
    Answer(Key),
    /// Each of these counts.
    Other(RecordNumber),
}

#[derive(Clone)]
struct Entry {
    record: Stored,
    uses: Arc<[RecordNumber]>,
    follow_ups: FxHashMap<FollowUp, RecordNumber>,
}

#[derive(Clone)]
struct Alive {
    /// Several where the driver gave identical objects one handle. The first stands for all.
    twins: Vec<ObjectId>,
    /// The pool or swapchain that it ends with.
    parent: Option<Key>,
}

#[derive(Clone, Default)]
pub struct History {
    entries: BTreeMap<RecordNumber, Entry>,
    alive: FxHashMap<Key, Alive>,
    children: FxHashMap<Key, FxHashSet<Key>>,
    /// How many entries the last sweep left.
    kept: usize,
}

impl History {
    /// The object that has this handle now.
    pub fn id(&self, key: Key) -> Option<ObjectId> {
        self.alive.get(&key).map(|alive| alive.twins[0])
    }

    pub fn parent(&self, key: Key) -> Option<Key> {
        self.alive.get(&key)?.parent
    }

    /// The records that made these objects.
    pub fn creations(&self, keys: impl IntoIterator<Item = Key>) -> Arc<[RecordNumber]> {
        keys.into_iter().filter_map(|key| Some(self.id(key)?.call)).collect()
    }

    pub fn alive(&self) -> impl Iterator<Item = Key> {
        self.alive.keys().copied()
    }

    /// Adds a record. It stays while an object that it made is alive, or while a record that stays refers to it.
    pub fn add(&mut self, number: RecordNumber, record: Stored, uses: Arc<[RecordNumber]>) {
        if self.entries.len() >= FEWEST_SWEPT.max(2 * self.kept) {
            self.sweep();
        }
        self.entries.insert(number, Entry { record, uses, follow_ups: FxHashMap::default() });
    }

    pub fn begin(&mut self, key: Key, id: ObjectId, parent: Option<Key>) {
        match (self.alive.get_mut(&key), parent) {
            (Some(alive), None) => alive.twins.push(id),
            _ => {
                self.forget(key);
                self.alive.insert(key, Alive { twins: vec![id], parent });
                parent.into_iter().for_each(|parent| _ = self.children.entry(parent).or_default().insert(key));
            }
        }
    }

    /// Has the record `number` stay for as long as the one that made `key` does.
    pub fn follow_up(&mut self, key: Key, what: FollowUp, number: RecordNumber) {
        let Some(creation) = self.id(key).and_then(|id| self.entries.get_mut(&id.call)) else { return };
        let slot = creation.follow_ups.entry(what).or_insert(number);
        if matches!(what, FollowUp::Name(_) | FollowUp::EndOfRecording(_)) {
            *slot = number;
        }
    }

    /// The record `number` destroys `key`. Returns the handles that now stand for nothing.
    pub fn end(&mut self, key: Key, number: RecordNumber) -> Vec<Key> {
        let Some(Alive { twins, .. }) = self.alive.get_mut(&key) else { return Vec::new() };
        let (last, was_only) = (twins.pop().expect("what is alive was made"), twins.is_empty());
        self.entries.entry(last.call).and_modify(|made| _ = made.follow_ups.insert(FollowUp::Other(number), number));
        if !was_only {
            return Vec::new();
        }
        let mut ended = self.end_children(key);
        if key.kind == HandleKind::Device {
            ended.extend(self.alive().filter(|child| child.device.as_raw() == key.handle));
        }
        ended.push(key);
        ended.iter().for_each(|&key| self.forget(key));
        ended
    }

    /// Ends all that is in a pool, and returns it.
    pub fn end_children(&mut self, parent: Key) -> Vec<Key> {
        let children = Vec::from_iter(self.children.remove(&parent).unwrap_or_default());
        children.iter().for_each(|child| _ = self.alive.remove(child));
        children
    }

    fn forget(&mut self, key: Key) {
        self.children.remove(&key);
        if let Some(parent) = self.alive.remove(&key).and_then(|alive| alive.parent) {
            self.children.entry(parent).and_modify(|siblings| _ = siblings.remove(&key));
        }
    }

    /// Drops the records that nothing alive needs.
    pub fn sweep(&mut self) {
        let mut pending: Vec<_> = self.alive.values().flat_map(|alive| &alive.twins).map(|id| id.call).collect();
        let mut kept = BTreeMap::new();
        while let Some(number) = pending.pop() {
            if let Some(entry) = self.entries.remove(&number) {
                pending.extend(entry.uses.iter().chain(entry.follow_ups.values()));
                kept.insert(number, entry);
            }
        }
        (self.kept, self.entries) = (kept.len(), kept);
    }

    /// In the trace's order.
    pub fn records(&self) -> impl Iterator<Item = (RecordNumber, Record<'_>)> {
        self.entries.iter().map(|(&number, entry)| match &entry.record {
            Stored::Call(header, payload) => (number, Record::Call(Call { header: *header, payload })),
            Stored::Note(note) => (number, Record::Note(note.clone())),
        })
    }
}
