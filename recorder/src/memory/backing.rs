//! Where the bytes of a host-visible allocation live, and how the program gets to see them.

use super::{foreign::Foreign, mirror::Mirror};
use crate::{
    driver::Driver,
    os::pages::{Live, Pages},
};
use ash::{prelude::VkResult, vk};
use std::{ops::Range, ptr, sync::Arc};

pub const NO_HOST_MEMORY: vk::Result = vk::Result::ERROR_OUT_OF_HOST_MEMORY;

pub enum View {
    Mirrored(Mirror),
    Foreign(Foreign),
    /// Shared with another process or API, and not mapped so far.
    Unmapped,
}

impl View {
    /// What the program is given.
    pub fn live(&self) -> Option<Live> {
        match self {
            Self::Mirrored(mirror) => Some(mirror.view()),
            Self::Foreign(foreign) => Some(foreign.memory),
            Self::Unmapped => None,
        }
    }

    /// Those of the program's view, if the watcher tells of its writes together with those of others.
    pub fn addresses_side_by_side(&self) -> Option<Range<usize>> {
        let Self::Mirrored(mirror) = self else { return None };
        let start = mirror.view().start().addr();
        mirror.is_side_by_side().then(|| start..start + mirror.view().len())
    }

    /// The bytes as they were last collected or pulled.
    pub fn known(&mut self, range: Range<usize>) -> &[u8] {
        match self {
            Self::Mirrored(mirror) => mirror.baseline().get(range),
            Self::Foreign(foreign) => foreign.baseline.get(range),
            Self::Unmapped => &[],
        }
    }
}

/// The recorder maps an allocation once, whole, and answers the program's maps and unmaps itself.
pub struct Backing {
    pub view: View,
    pub size: usize,
    /// Whether it may be written while it is not mapped: it is the program's own memory, or others have it too.
    pub is_always_open: bool,
    /// Bytes of shared pages that were made private.
    pub detached: usize,
    pub is_coherent: bool,
    /// Of the recorder's own pages.
    pub imported_type: Option<u32>,
    /// What sparse resources get in their place.
    stand_in: Option<vk::DeviceMemory>,
    memory: vk::DeviceMemory,
    driver: Arc<Driver>,
    /// The pages that the driver imported.
    _imported: Option<Pages>,
}

impl Backing {
    pub fn new(
        driver: Arc<Driver>,
        memory: vk::DeviceMemory,
        size: usize,
        view: View,
        imported: Option<Pages>,
    ) -> Self {
        let (is_always_open, detached, imported_type, stand_in) = Default::default();
        Self {
            view,
            size,
            is_always_open,
            detached,
            is_coherent: true,
            imported_type,
            stand_in,
            memory,
            driver,
            _imported: imported,
        }
    }

    /// None unless it was imported.
    pub fn stand_in(&mut self) -> Option<vk::DeviceMemory> {
        let info =
            vk::MemoryAllocateInfo::default().allocation_size(self.size as u64).memory_type_index(self.imported_type?);
        // SAFETY: the description is whole.
        self.stand_in = self.stand_in.or_else(|| unsafe { self.driver.calls.allocate_memory(&info, None) }.ok());
        self.stand_in
    }

    /// The program is about to free the memory.
    pub fn free_stand_in(&mut self) {
        // SAFETY: the device is done with the memory that it stands for.
        self.stand_in.take().into_iter().for_each(|memory| unsafe { self.driver.calls.free_memory(memory, None) });
    }

    pub fn map_whole(&self) -> VkResult<Live> {
        // SAFETY: the memory is host-visible and unmapped, and stays mapped until it is freed.
        unsafe {
            let start = self.driver.calls.map_memory(self.memory, 0, vk::WHOLE_SIZE, vk::MemoryMapFlags::empty())?;
            Ok(Live::new(start.cast(), self.size))
        }
    }

    /// The address of the allocation's first byte, for the program.
    pub fn map(&mut self) -> VkResult<*mut u8> {
        if let View::Unmapped = self.view {
            self.view = View::Foreign(Foreign::new(self.map_whole()?).or(Err(NO_HOST_MEMORY))?);
        }
        Ok(self.view.live().map_or(ptr::null_mut(), Live::start))
    }

    fn atoms(&self, range: &Range<usize>) -> vk::MappedMemoryRange<'static> {
        let atom = self.driver.properties.limits.non_coherent_atom_size.max(1) as usize;
        let (start, end) = (range.start / atom * atom, range.end.next_multiple_of(atom).min(self.size));
        vk::MappedMemoryRange::default().memory(self.memory).offset(start as u64).size((end - start) as u64)
    }

    /// Makes what the recorder wrote in these ranges available to the device.
    pub fn flush(&self, ranges: &[Range<usize>]) {
        if !self.is_coherent && !ranges.is_empty() && !matches!(self.view, View::Foreign(_)) {
            let atoms: Vec<_> = ranges.iter().map(|range| self.atoms(range)).collect();
            // SAFETY: the memory is mapped whole, and the ranges are aligned.
            let _ = unsafe { self.driver.calls.flush_mapped_memory_ranges(&atoms) };
        }
    }

    fn invalidate(&self, range: &Range<usize>) {
        if !self.is_coherent && matches!(self.view, View::Mirrored(_)) {
            // SAFETY: as in `flush`.
            let _ = unsafe { self.driver.calls.invalidate_mapped_memory_ranges(&[self.atoms(range)]) };
        }
    }

    /// Takes in what the device wrote in `range`: all of it, or if `is_shaded` any part.
    pub fn pull(&mut self, range: &Range<usize>, is_shaded: bool, on_change: &mut impl FnMut(Range<usize>)) {
        self.invalidate(range);
        match &mut self.view {
            View::Mirrored(mirror) => mirror.pull(range, on_change),
            View::Foreign(foreign) if is_shaded => foreign.pull_shaded(range),
            View::Foreign(foreign) => foreign.pull_transfer(range, on_change),
            View::Unmapped => {}
        }
    }

    pub fn restore(&mut self, range: &Range<usize>) {
        self.invalidate(range);
        if let View::Mirrored(mirror) = &mut self.view {
            mirror.restore(range);
            self.flush(std::slice::from_ref(range));
        }
    }
}
