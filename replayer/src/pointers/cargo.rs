//! The addresses that shaders store. They are mended only if another shader comes to follow them.

use super::ledger::{Address, Target};
use rustc_hash::{FxHashMap, FxHashSet};

/// One of a module's stores.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct CargoId {
    pub code: usize,
    pub store: usize,
}

/// All that one store may ever have written.
#[derive(Default)]
struct Cargo {
    waiting: FxHashSet<Address>,
    targets: FxHashSet<Target>,
    /// What it may have read from other stores.
    passed_on: FxHashSet<CargoId>,
    is_from_elsewhere: bool,
}

/// What a reader of a store may find.
#[derive(Default)]
pub struct Unloaded {
    /// Those that no shader has followed before.
    pub addresses: Vec<Address>,
    pub targets: Vec<Target>,
    pub is_from_elsewhere: bool,
}

/// Each method that loads says whether that was news.
#[derive(Default)]
pub struct Cargoes(FxHashMap<CargoId, Cargo>);

impl Cargoes {
    pub fn has(&self, id: CargoId) -> bool {
        self.0.contains_key(&id)
    }

    /// Whether more than images and vertices went into it.
    pub fn may_have_addresses(&self, id: CargoId) -> bool {
        self.0.get(&id).is_some_and(|cargo| !cargo.targets.is_empty() || !cargo.passed_on.is_empty())
    }

    pub fn load(&mut self, id: CargoId, address: &Address) -> bool {
        let cargo = self.0.entry(id).or_default();
        let was_empty = cargo.waiting.is_empty();
        cargo.targets.insert(address.target.clone()) | (cargo.waiting.insert(address.clone()) && was_empty)
    }

    pub fn load_from(&mut self, id: CargoId, other: CargoId) -> bool {
        id != other && self.0.entry(id).or_default().passed_on.insert(other)
    }

    pub fn load_from_elsewhere(&mut self, id: CargoId) -> bool {
        !std::mem::replace(&mut self.0.entry(id).or_default().is_from_elsewhere, true)
    }

    pub fn unload(&mut self, id: CargoId) -> Unloaded {
        let (mut unloaded, mut open, mut seen) = (Unloaded::default(), vec![id], FxHashSet::default());
        while let Some(id) = open.pop() {
            let Some(cargo) = self.0.get_mut(&id).filter(|_| seen.insert(id)) else { continue };
            unloaded.addresses.extend(cargo.waiting.drain());
            unloaded.targets.extend(cargo.targets.iter().cloned());
            unloaded.is_from_elsewhere |= cargo.is_from_elsewhere;
            open.extend(&cargo.passed_on);
        }
        unloaded
    }
}
