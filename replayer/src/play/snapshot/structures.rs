//! The acceleration structures that laps change. Each goes back to the very bytes that it had, at the very same address.

use crate::{
    adapt::Live,
    device::{
        full_barrier,
        heaps::{Block, Intent},
        run_once, transfer,
    },
    error::{Result, unknown},
    state::Key,
};
use ash::vk::{self, Handle};

struct Kept {
    original: vk::Buffer,
    copy: (vk::Buffer, Block),
    size: u64,
}

#[derive(Default)]
pub struct StructureCopies(Vec<Kept>);

impl StructureCopies {
    /// The device must be idle. After an error it holds what it has got so far.
    pub fn fill(&mut self, live: &mut Live, changed: impl Iterator<Item = Key>) -> Result {
        for key in changed {
            let handle = live.devices.of(key.device.as_raw())?.get(key.kind, key.handle);
            let structure = live.structures.all.get(&handle).ok_or_else(|| unknown("an acceleration structure"))?;
            let copy = transfer::allocate_buffer(&live.device, &mut live.memory.heaps, structure.size, Intent::DEVICE)?;
            self.0.push(Kept { original: structure.buffer, copy, size: structure.size });
        }
        self.copy(live, |kept| [kept.original, kept.copy.0])
    }

    pub fn write(&self, live: &Live) -> Result {
        self.copy(live, |kept| [kept.copy.0, kept.original])
    }

    fn copy(&self, live: &Live, ends: impl Fn(&Kept) -> [vk::Buffer; 2]) -> Result {
        let (device, (family, queue)) = (&*live.device, live.device.general_queue());
        if !self.0.is_empty() {
            run_once(device, family, queue, |buffer| {
                full_barrier(device, buffer);
                for ([from, to], size) in self.0.iter().map(|kept| (ends(kept), kept.size)) {
                    // SAFETY: both buffers are bound, and that large.
                    unsafe { device.raw.cmd_copy_buffer(buffer, from, to, &[vk::BufferCopy::default().size(size)]) }
                }
                full_barrier(device, buffer);
            })?;
        }
        Ok(())
    }

    /// The device must be idle.
    pub fn destroy(self, live: &mut Live) {
        for Kept { copy: (buffer, block), .. } in self.0 {
            // SAFETY: all work with it has been waited for.
            unsafe { live.device.raw.destroy_buffer(buffer, None) };
            live.memory.heaps.free(block);
        }
    }
}
