//! Where the shaders do not tell: any eight bytes that lie among a buffer's addresses are taken for one.

use super::{
    contents::{Word, apart},
    ledger::{Address, Ledger},
    memory::{Memory, Region},
};
use crate::{spirv::Stripe, survey::ObjectId};
use std::{collections::BTreeSet, ops::Range};

#[derive(Default)]
pub struct ByValue {
    /// Whether some that were taken are like numbers.
    pub has_guessed: bool,
    /// Each address that was found in a buffer, and where.
    found: BTreeSet<(u64, ObjectId, u64)>,
}

impl ByValue {
    fn take(&mut self, ledger: &mut Ledger, address: &Address) {
        self.has_guessed |= address.is_like_a_number();
        ledger.add(address);
    }

    /// `words` are in order.
    pub fn words(&mut self, memory: &Memory, ledger: &mut Ledger, words: impl Iterator<Item = Word>) {
        let mut low = None;
        for high in words {
            let address = low.replace(high).and_then(|low| memory.address(low, high));
            low.take_if(|_| address.is_some());
            address.iter().for_each(|address| self.take(ledger, address));
        }
    }

    /// All that reaches into a region.
    pub fn region(&mut self, memory: &Memory, ledger: &mut Ledger, (id, range): Region) {
        let Some(contents) = memory.allocations.get(&id).map(|allocation| &allocation.contents) else { return };
        let find = |offset: u64| {
            let address = memory.address(contents.word(offset)?, contents.word(offset + 4)?)?;
            (offset.is_multiple_of(4) || !address.is_like_a_number()).then_some(address)
        };
        let offsets = contents.offsets(Stripe { first: range.start.saturating_sub(7), step: 1, last: range.end });
        for (offset, address) in apart(offsets, find) {
            self.take(ledger, &address);
            self.found.insert((address.value(), id, offset));
        }
    }

    /// These addresses are now another buffer's.
    pub fn recycle(&mut self, memory: &Memory, ledger: &mut Ledger, addresses: Range<u64>) {
        let first = |address| (address, ObjectId { call: Default::default(), element: 0 }, 0);
        let stale: Vec<_> = self.found.extract_if(first(addresses.start)..first(addresses.end), |_| true).collect();
        stale.into_iter().for_each(|(_, id, offset)| self.region(memory, ledger, (id, offset..offset)));
    }
}
