//! Where the bytes of a host-visible allocation live, and how the program gets to see them.

use super::{
    foreign::Foreign,
    import::Importer,
    mirror::Mirror,
    pages::{self, Live, PAGE, Pages, Views},
    watch::{Watched, Watcher},
};
use crate::{device::Driver, settings::Tracking};
use ash::{prelude::VkResult, vk};
use std::{ffi::c_void, ops::Range, ptr, sync::Arc};
use vklap_format::{
    codec::pointers,
    schema::{Args, Function, args::AllocateMemory},
};

/// Up to this size a shadow is cheap, and it is exact whatever the program does.
const SMALL_BYTES: usize = 64 << 10;
/// Up to this size comparing is as quick as asking the system for the written pages.
const UNWATCHED_BYTES: usize = 2 * PAGE;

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
    /// Whether the program imported its own memory, which it may write without mapping it.
    pub is_host_pointer: bool,
    /// Bytes of shared pages that were made private.
    pub detached: usize,
    memory: vk::DeviceMemory,
    driver: Arc<Driver>,
    is_coherent: bool,
    /// The pages that the driver imported.
    _imported: Option<Pages>,
}

/// Decides how each allocation of a device is tracked.
pub struct Allocator {
    pub driver: Arc<Driver>,
    pub method: Tracking,
    /// Whether even small allocations are imported.
    pub is_forced: bool,
    /// `--digests` needs to know exactly which bytes the device wrote.
    pub shadows_only: bool,
    pub watcher: Option<Arc<Watcher>>,
    pub importer: Option<Importer>,
}

const NO_HOST_MEMORY: vk::Result = vk::Result::ERROR_OUT_OF_HOST_MEMORY;

impl Allocator {
    /// Does the program's `vkAllocateMemory`. There is no backing for memory that the host cannot write.
    ///
    /// # Safety
    /// `call` is valid, and `function` is the next layer's.
    pub unsafe fn allocate(&self, call: &AllocateMemory, function: Function) -> VkResult<Option<Backing>> {
        // SAFETY: the call's pointers are valid.
        let (info, origin) = unsafe { (*call.p_allocate_info, Origin::of(&*call.p_allocate_info)) };
        let (size, flags) = (info.allocation_size as usize, self.driver.memory_flags(info.memory_type_index));
        let is_visible = flags.contains(vk::MemoryPropertyFlags::HOST_VISIBLE);
        if is_visible && origin == Origin::Plain {
            // SAFETY: as for this function.
            if let Some(backing) = unsafe { self.import(call, function) } {
                return Ok(Some(backing));
            }
        }
        // SAFETY: as for this function.
        let memory = unsafe { call.call(function).result().map(|()| *call.p_memory)? };
        let mut backing = self.backing(memory, size, View::Unmapped, None);
        backing.is_coherent = flags.contains(vk::MemoryPropertyFlags::HOST_COHERENT);
        let view = match origin {
            Origin::HostPointer(start) => {
                backing.is_host_pointer = true;
                // SAFETY: the program keeps imported memory mapped until it frees the allocation.
                Foreign::new(unsafe { Live::new(start.cast(), size) }).map(View::Foreign).or(Err(NO_HOST_MEMORY))
            }
            _ if !is_visible => return Ok(None),
            Origin::External => Ok(View::Unmapped),
            Origin::Plain | Origin::Particular => backing.map_whole().and_then(|device| {
                clear(device, self.driver.is_slow_to_read(info.memory_type_index));
                backing.flush(std::slice::from_ref(&(0..size)));
                self.shadow(device).ok_or(NO_HOST_MEMORY)
            }),
        };
        // SAFETY: the program has not seen the allocation.
        backing.view = view.inspect_err(|_| unsafe {
            (self.driver.calls.fp_v1_0().free_memory)(call.device, memory, call.p_allocator.cast())
        })?;
        Ok(Some(backing))
    }

    /// Allocates by importing the recorder's own pages, where that is possible and worthwhile.
    unsafe fn import(&self, call: &AllocateMemory, function: Function) -> Option<Backing> {
        // SAFETY: the call's pointers are valid.
        let info = unsafe { *call.p_allocate_info };
        let (importer, size) = (self.importer.as_ref()?, info.allocation_size as usize);
        let memory_type = importer.type_for(info.memory_type_index)?;
        let is_large = self.method == Tracking::Import && (size > SMALL_BYTES || self.is_forced);
        if !is_large && !self.driver.is_slow_to_read(info.memory_type_index) {
            return None;
        }
        let whole_pages = size.checked_next_multiple_of(pages::system_page())?;
        let shared = (is_large && !self.shadows_only).then(|| Views::new(whole_pages).ok()).flatten();
        let shared =
            shared.map(|views| (Watched::new(views.program, self.watcher.as_ref()), views.spare, views.device));
        // SAFETY: the pages live in the backing, beside the view.
        let live = |pages: &Pages| unsafe { Live::new(pages.live().start(), size) };
        let (view, pages) = match shared.filter(|(program, ..)| program.is_watched()) {
            Some((program, spare, device)) => {
                (View::Mirrored(Mirror::shared(program, spare, live(&device)).ok()?), device)
            }
            None => Pages::pinnable(size).ok().and_then(|device| Some((self.shadow(live(&device))?, device)))?,
        };
        let mut import = Importer::import_info(&pages);
        import.p_next = info.p_next;
        let mut info = info.allocation_size(whole_pages as u64).memory_type_index(memory_type);
        info.p_next = (&raw const import).cast();
        // SAFETY: the substituted info lives through the call, and the pages until the memory is freed.
        let memory = unsafe {
            AllocateMemory { p_allocate_info: (&raw mut info).cast(), ..*call }.call(function).result().ok()?;
            *call.p_memory
        };
        let backing = self.backing(memory, size, view, Some(pages));
        // Only so that the program's flushes, which go down, are of mapped memory.
        let _ = backing.map_whole();
        Some(backing)
    }

    fn shadow(&self, device: Live) -> Option<View> {
        let watcher = self.watcher.as_ref().filter(|_| device.len() > UNWATCHED_BYTES);
        Mirror::shadow(Watched::new(Pages::private(device.len()).ok()?, watcher), device).ok().map(View::Mirrored)
    }

    fn backing(&self, memory: vk::DeviceMemory, size: usize, view: View, imported: Option<Pages>) -> Backing {
        let driver = self.driver.clone();
        Backing {
            view,
            size,
            is_host_pointer: false,
            detached: 0,
            memory,
            driver,
            is_coherent: true,
            _imported: imported,
        }
    }
}

/// Makes new memory hold zeros, as the shadow and a replay's memory do.
fn clear(memory: Live, is_slow_to_read: bool) {
    for page in pages::split(0..memory.len()) {
        let zeros = &[0; PAGE][..page.len()];
        // Writing would make the system provide pages that the program may never use.
        if is_slow_to_read || !memory.equals(page.start, zeros) {
            memory.write(page.start, zeros);
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Origin {
    Plain,
    /// Dedicated, or with another wish that an import could break.
    Particular,
    HostPointer(*mut c_void),
    /// Imported from or exported to another process or API.
    External,
}

impl Origin {
    unsafe fn of(info: &vk::MemoryAllocateInfo) -> Self {
        use {pointers::find, vk::StructureType as S};
        // SAFETY: the caller vouches for the chain.
        unsafe {
            let host = find::<vk::ImportMemoryHostPointerInfoEXT>(info.p_next).filter(|it| !it.handle_type.is_empty());
            let imports = find::<vk::ImportMemoryFdInfoKHR>(info.p_next).is_some_and(|it| !it.handle_type.is_empty());
            let exports =
                find::<vk::ExportMemoryAllocateInfo>(info.p_next).is_some_and(|it| !it.handle_types.is_empty());
            let harmless = [S::MEMORY_ALLOCATE_FLAGS_INFO, S::MEMORY_PRIORITY_ALLOCATE_INFO_EXT];
            match host {
                Some(host) => Self::HostPointer(host.p_host_pointer),
                None if imports || exports => Self::External,
                None if pointers::chain(info.p_next).all(|node| harmless.contains(&(*node).s_type)) => Self::Plain,
                None => Self::Particular,
            }
        }
    }
}

impl Backing {
    fn map_whole(&self) -> VkResult<Live> {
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
