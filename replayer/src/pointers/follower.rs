//! Follows one shader through all that it may read.

use super::{
    bound::{Bound, Described, SetsBound, Table},
    cargo::{CargoId, Cargoes},
    contents::{Giver, Word, apart},
    ledger::{Address, Ledger, Target},
    memory::{Memory, Region},
    shaders::Shader,
};
use crate::{
    spirv::{Flow, Passage, PointerIndex, Read, Space, Stripe, Use},
    state::{Key, Objects},
    survey::ObjectId,
};
use ash::vk;
use rustc_hash::FxHashMap;
use std::{collections::BTreeSet, rc::Rc};

/// With more visits remembered than this, a submission starts afresh.
const MOST_REMEMBERED: usize = 1 << 20;

/// Why the shaders do not tell which values are addresses.
pub struct Undecided(pub String);

/// One of a module's reads or stores.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Access {
    Read(usize),
    Store(usize),
}

/// An access, at these offsets of an allocation.
type Visit = (Access, ObjectId, Stripe);

#[derive(Default)]
pub struct Follower {
    pub memory: Memory,
    pub ledger: Ledger,
    /// How many more steps it may take.
    pub steps: usize,
    /// The shaders that may have taken numbers for addresses.
    pub guessers: BTreeSet<String>,
    cargoes: Cargoes,
    /// By module, the count of changes at which each visit was last made.
    visited: FxHashMap<(usize, Visit), u64>,
    /// The same for each access to a bound set, in this submission.
    opened: FxHashMap<(usize, Access, Rc<SetsBound>), u64>,
}

/// One shader at one draw or dispatch.
struct Run<'a> {
    follower: &'a mut Follower,
    shader: &'a Shader,
    flow: &'a Flow,
    open: Vec<Visit>,
}

impl Follower {
    pub fn begin_submission(&mut self) {
        self.opened.clear();
        if self.visited.len() > MOST_REMEMBERED {
            self.visited.clear();
        }
    }

    pub fn spend(&mut self, steps: usize) -> Result<(), Undecided> {
        let too_many = || Undecided("the shaders reach too many addresses to follow each".into());
        self.steps = self.steps.checked_sub(steps).ok_or_else(too_many)?;
        Ok(())
    }

    pub fn run(&mut self, shader: &Shader, bound: &Bound, within: (&Objects, vk::Device)) -> Result<(), Undecided> {
        let flow =
            shader.code.flow().ok_or_else(|| Undecided(format!("the code of {} cannot be followed", shader.name)))?;
        // What it stores may be what it reads.
        loop {
            let before = self.memory.changes;
            Run { follower: self, shader, flow, open: Vec::new() }.all(bound, within)?;
            if self.memory.changes == before {
                return Ok(());
            }
        }
    }
}

impl Run<'_> {
    fn cargo(&self, store: usize) -> CargoId {
        CargoId { code: self.shader.code.number, store }
    }

    fn words(&self, access: Access) -> (Space<PointerIndex>, Stripe) {
        let words = match access {
            Access::Read(index) => self.flow.reads[index].high,
            Access::Store(index) => self.flow.stores[index],
        };
        (words.space, words.at)
    }

    /// Those stores that have something to store.
    fn stores(&self) -> Vec<Access> {
        (0..self.flow.stores.len())
            .filter(|&store| self.follower.cargoes.has(self.cargo(store)))
            .map(Access::Store)
            .collect()
    }

    fn all(&mut self, bound: &Bound, within: (&Objects, vk::Device)) -> Result<(), Undecided> {
        let (flow, constants) = (self.flow, &self.shader.constants);
        let outside = [
            flow.reads_of(Space::Elsewhere),
            0..flow.reads.partition_point(|read| {
                matches!(read.high.space, Space::Push | Space::Constants | Space::Record | Space::Binding { .. })
            }),
        ];
        for index in outside.into_iter().flatten() {
            let read = &flow.reads[index];
            match read.high.space {
                Space::Push => {
                    let word = |offset: u64| {
                        bound.constants.get(offset as usize / 4).copied()?.filter(|word| word.offset == offset)
                    };
                    self.small(read, 4 * bound.constants.len() as u64, word)?
                }
                Space::Constants => {
                    let end = constants.last_key_value().map_or(0, |(last, _)| last + 4);
                    self.small(read, end, |offset| constants.get(&offset).copied())?
                }
                Space::Elsewhere => self.elsewhere(read)?,
                Space::Record => self.records(index, bound)?,
                _ => self.open_binding(Access::Read(index), bound, within)?,
            }
        }
        self.stores().into_iter().try_for_each(|store| self.open_binding(store, bound, within))?;
        while let Some(visit) = self.open.pop() {
            self.visit(visit)?;
        }
        Ok(())
    }

    fn elsewhere(&mut self, read: &Read) -> Result<(), Undecided> {
        for &how in &read.uses {
            let Use::Stores(store) = how else {
                let name = &self.shader.name;
                return Err(Undecided(format!("{name} may get an address from an image, a vertex or another stage")));
            };
            let is_news = self.follower.cargoes.load_from_elsewhere(self.cargo(store));
            self.follower.memory.changes += u64::from(is_news);
        }
        Ok(())
    }

    /// Reads the data of every record that may be this shader's.
    fn records(&mut self, index: usize, bound: &Bound) -> Result<(), Undecided> {
        let unknown = || {
            Undecided(format!("{} may get an address from the binding table of an indirect trace", self.shader.name))
        };
        let tables = bound.tables.as_ref().ok_or_else(unknown)?;
        for Table { data: (memory, range), stride, length, .. } in
            tables.iter().filter(|it| it.stages.contains(self.shader.stage))
        {
            for start in range.clone().step_by(*stride) {
                self.follower.spend(1)?;
                self.plan(
                    Access::Read(index),
                    (*memory, start..range.end.min(start + length)),
                    self.flow.reads[index].high.at,
                );
            }
        }
        Ok(())
    }

    /// Reads data of `size` bytes that is in no buffer.
    fn small(&mut self, read: &Read, size: u64, word: impl Fn(u64) -> Option<Word>) -> Result<(), Undecided> {
        for offset in read.high.at.within(0..size).into_iter().flat_map(Stripe::offsets) {
            self.follower.spend(1)?;
            if let Some(address) = address_at(&self.follower.memory, read, offset, &word) {
                self.take(read, &address, read.high.at)?;
            }
        }
        Ok(())
    }

    fn open_binding(
        &mut self,
        access: Access,
        bound: &Bound,
        (objects, device): (&Objects, vk::Device),
    ) -> Result<(), Undecided> {
        let (Space::Binding { set, binding }, at) = self.words(access) else { return Ok(()) };
        if bound.in_buffers.contains(&set) {
            return Err(Undecided(format!(
                "{} may pass an address through a set in a descriptor buffer",
                self.shader.name
            )));
        }
        let Follower { opened, memory, .. } = &mut *self.follower;
        let key = bound.set(set).map(|sets| (self.shader.code.number, access, sets.clone()));
        if key.is_some_and(|key| opened.insert(key, memory.changes) == Some(memory.changes)) {
            return Ok(());
        }
        for described in bound.described(objects, device, set, binding) {
            self.follower.spend(1)?;
            match (described, access) {
                (Described::Buffer(buffer, part), _) => {
                    let region = objects.resources.buffers.get(&Key::of(device, buffer)).and_then(|it| it.locate(part));
                    region.into_iter().for_each(|region| self.plan(access, region, at));
                }
                (Described::Inline(bytes), Access::Read(index)) => {
                    self.small(&self.flow.reads[index], bytes.len() as u64, |offset| {
                        let value = u32::from_le_bytes(*bytes.get(offset as usize..)?.first_chunk()?);
                        Some(Word { value, giver: Giver::InlineBlock, offset })
                    })?
                }
                (Described::Inline(_), Access::Store(_)) => {}
            }
        }
        Ok(())
    }

    /// `at` counts from the start of the region.
    fn plan(&mut self, access: Access, (memory, range): Region, at: Stripe) {
        self.open.extend(at.after(range.start).within(range).map(|at| (access, memory, at)));
    }

    /// `offset` is where the address leads, if it is used as it is.
    fn plan_behind(&mut self, pointer: PointerIndex, target: &Target, offset: Option<u64>) -> Result<(), Undecided> {
        let allocation = self.follower.memory.allocations.get(&target.memory);
        let has_any = allocation.is_some_and(|it| !it.contents.is_empty() || !it.stored.is_empty());
        let reads = self.flow.reads_of(Space::Behind(pointer)).filter(|_| has_any).map(Access::Read);
        let stores = self.stores().into_iter().filter(|&store| self.words(store).0 == Space::Behind(pointer));
        let accesses: Vec<_> = reads.chain(stores).collect();
        for &access in &accesses {
            let (start, at) =
                offset.map_or((target.bytes.start, Stripe::EVERY_WORD), |offset| (offset, self.words(access).1));
            self.plan(access, (target.memory, start..target.bytes.end), at);
        }
        self.follower.spend(accesses.len() + self.flow.stores.len())
    }

    fn visit(&mut self, visit @ (access, memory, at): Visit) -> Result<(), Undecided> {
        let index = match access {
            Access::Read(index) => index,
            Access::Store(store) => {
                self.store(self.cargo(store), memory, at);
                return Ok(());
            }
        };
        let (read, follower) = (&self.flow.reads[index], &mut *self.follower);
        let Some(allocation) = follower.memory.allocations.get(&memory) else { return Ok(()) };
        let leads_on = !allocation.stored.is_empty() || read.uses.iter().any(|how| matches!(how, Use::Points(..)));
        let changed = if leads_on { follower.memory.changes } else { allocation.changed.max(follower.memory.recycled) };
        if (leads_on || !at.is_single())
            && follower.visited.insert((self.shader.code.number, visit), changed) == Some(changed)
        {
            return Ok(());
        }
        let mut steps = 1 + allocation.stored.len();
        // Four bytes past a high half is aligned as the low half before it is.
        let found = apart(allocation.contents.offsets(at).map(|high| high + 4), |offset| {
            steps += 1;
            address_at(&follower.memory, read, offset - 4, |at| allocation.contents.word(at))
        });
        let stored: Vec<_> =
            allocation.stored.iter().filter(|(stripe, _)| stripe.meets(at)).map(|&(_, cargo)| cargo).collect();
        follower.spend(steps)?;
        found.iter().try_for_each(|(_, address)| self.take(read, address, at))?;
        stored.into_iter().try_for_each(|cargo| self.take_cargo(read, cargo))
    }

    fn store(&mut self, cargo: CargoId, memory: ObjectId, at: Stripe) {
        let Follower { memory: all, cargoes, ledger, .. } = self.follower;
        if all.allocations.get(&memory).is_none_or(|allocation| !allocation.stored.contains(&(at, cargo))) {
            all.change(memory).stored.insert((at, cargo));
        }
        if cargoes.may_have_addresses(cargo) {
            let stored = ledger.mends.stored_by_shaders.entry(memory).or_default();
            stored.insert(at.first.saturating_sub(4)..at.last.saturating_add(4));
        }
    }

    /// `among` are the offsets at which it was looked for.
    fn take(&mut self, read: &Read, address: &Address, among: Stripe) -> Result<(), Undecided> {
        for &how in &read.uses {
            match how {
                Use::Follows => {
                    self.follower.ledger.add(address);
                    self.shader.code.has_followed.set(true);
                    if address.is_like_a_number()
                        && (1..=4).contains(&among.step)
                        && !self.follower.guessers.contains(&self.shader.name)
                    {
                        self.follower.guessers.insert(self.shader.name.clone());
                    }
                }
                Use::Points(pointer, passage) => self.plan_behind(
                    pointer,
                    &address.target,
                    (passage == Passage::Unchanged).then(|| address.offset()),
                )?,
                Use::Stores(store) => {
                    let is_news = self.follower.cargoes.load(self.cargo(store), address);
                    self.follower.memory.changes += u64::from(is_news);
                }
            }
        }
        Ok(())
    }

    fn take_cargo(&mut self, read: &Read, cargo: CargoId) -> Result<(), Undecided> {
        let is_followed = read.uses.contains(&Use::Follows);
        let unloaded = if is_followed { self.follower.cargoes.unload(cargo) } else { Default::default() };
        if unloaded.is_from_elsewhere {
            let name = &self.shader.name;
            return Err(Undecided(format!(
                "{name} may get an address that was in an image, a vertex or another stage"
            )));
        }
        self.follower.spend(1 + unloaded.targets.len())?;
        unloaded.addresses.iter().for_each(|address| self.follower.ledger.add(address));
        self.shader.code.has_followed.update(|had| had || !unloaded.targets.is_empty());
        for &how in &read.uses {
            match how {
                Use::Follows => {}
                Use::Points(pointer, _) => {
                    unloaded.targets.iter().try_for_each(|it| self.plan_behind(pointer, it, None))?
                }
                Use::Stores(store) => {
                    let is_news = self.follower.cargoes.load_from(self.cargo(store), cargo);
                    self.follower.memory.changes += u64::from(is_news);
                }
            }
        }
        Ok(())
    }
}

/// The address whose high half is at `offset`.
fn address_at(memory: &Memory, read: &Read, offset: u64, word: impl Fn(u64) -> Option<Word>) -> Option<Address> {
    let high = word(offset)?;
    read.to_low.iter().find_map(|&distance| memory.address(word(offset.checked_add_signed(distance)?)?, high))
}
