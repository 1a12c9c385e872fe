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
    BeginOfRecording(Key),
    EndOfRecording(Key),
    /// Of these only the first counts.
    Answer(Key),
    /// Of these only the first with each hash of the arguments counts.
    Asked(u64),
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
    /// Records that stay whatever is alive.
    lasting: Vec<RecordNumber>,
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

    /// Adds a record that stays, unless one of those is the same.
    pub fn add_lasting(&mut self, number: RecordNumber, call: &Call) {
        let is_same =
            |number| matches!(&self.entries[number].record, Stored::Call(_, known) if **known == *call.payload);
        if !self.lasting.iter().any(is_same) {
            self.add(number, Stored::Call(call.header, call.payload.into()), Arc::default());
            self.lasting.push(number);
        }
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
        if matches!(what, FollowUp::Name(_) | FollowUp::BeginOfRecording(_) | FollowUp::EndOfRecording(_)) {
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

    /// `roots`, and all the records that they need.
    fn closure(&self, roots: impl Iterator<Item = RecordNumber>) -> FxHashSet<RecordNumber> {
        let (mut pending, mut reached) = (Vec::from_iter(roots), FxHashSet::default());
        while let Some(number) = pending.pop() {
            if let Some(entry) = self.entries.get(&number).filter(|_| reached.insert(number)) {
                pending.extend(entry.uses.iter().chain(entry.follow_ups.values()));
            }
        }
        reached
    }

    /// The records that the objects need which `is_wanted` picks among those alive.
    pub fn needed(&self, is_wanted: impl Fn(Key, ObjectId) -> bool) -> FxHashSet<RecordNumber> {
        let wanted = self.alive.iter().filter(|&(&key, alive)| is_wanted(key, alive.twins[0]));
        let made = wanted.flat_map(|(_, alive)| &alive.twins).map(|id| id.call);
        self.closure(made.chain(self.lasting.iter().copied()))
    }

    /// Drops the records that nothing alive needs.
    pub fn sweep(&mut self) {
        let needed = self.needed(|_, _| true);
        self.entries.retain(|number, _| needed.contains(number));
        self.kept = self.entries.len();
    }

    /// The record that made an object, and those that follow it up, but not those that they need.
    pub fn own_records(&self, key: Key) -> Vec<RecordNumber> {
        let made = self.alive.get(&key).into_iter().flat_map(|alive| &alive.twins).map(|id| id.call);
        let follow_ups =
            |made| self.entries.get(&made).into_iter().flat_map(|entry| entry.follow_ups.values().copied());
        made.flat_map(|made| follow_ups(made).chain([made])).collect()
    }

    pub fn record(&self, number: RecordNumber) -> Option<Record<'_>> {
        Some(match &self.entries.get(&number)?.record {
            Stored::Call(header, payload) => Record::Call(Call { header: *header, payload }),
            Stored::Note(note) => Record::Note(note.clone()),
        })
    }

    /// In the trace's order.
    pub fn records(&self) -> impl Iterator<Item = (RecordNumber, Record<'_>)> {
        self.entries.keys().filter_map(|&number| Some((number, self.record(number)?)))
    }
}
