//! Which memory type an allocation really gets. The recorder reads mapped memory back, which is far too slow where the
//! host does not cache it, so such memory moves to a type that it does cache.

use crate::driver::Driver;
use ash::vk::MemoryPropertyFlags as Flags;

/// By the type that the program asks for.
#[derive(Default)]
pub struct Placement(Vec<u32>);

impl Placement {
    pub fn new(driver: &Driver) -> Self {
        let types = 0..driver.memory_types().len() as u32;
        if !types.clone().any(|index| driver.is_slow_to_read(index)) {
            return Self::default();
        }
        // Some types are for one kind of buffer alone.
        let ordinary = driver.trial_buffer_needs(None).map_or(0, |needs| needs.memory_type_bits);
        let is_ordinary = |index: u32| ordinary >> index & 1 == 1;
        let cached = Flags::HOST_VISIBLE | Flags::HOST_COHERENT | Flags::HOST_CACHED;
        let is_cached =
            |&index: &u32| is_ordinary(index) && driver.memory_flags(index) & !Flags::DEVICE_LOCAL == cached;
        let home = types.clone().find(is_cached);
        let moves = |index| driver.is_slow_to_read(index) && is_ordinary(index);
        Self(types.map(|index| home.filter(|_| moves(index)).unwrap_or(index)).collect())
    }

    pub fn of(&self, wanted: u32) -> u32 {
        self.0.get(wanted as usize).copied().unwrap_or(wanted)
    }

    /// The types that a resource may be offered, out of `possible`: none that would move to where it cannot be.
    pub fn offered(&self, possible: u32) -> u32 {
        let works = (0..u32::BITS).map(|index| (possible >> self.of(index) & 1) << index).sum::<u32>();
        if possible & works == 0 { possible } else { possible & works }
    }
}
