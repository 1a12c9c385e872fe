//! Chooses how a device's writes are tracked, and makes each allocation to suit.

use super::{
    backing::{Backing, NO_HOST_MEMORY, View},
    foreign::Foreign,
    import::{Importer, Unmarked},
    mirror::Mirror,
    placement::Placement,
    sharing,
};
use crate::{
    driver::{Driver, chain},
    os::{
        pages::{self, Live, PAGE, Pages, Views},
        watch::{Watched, Watcher},
    },
    output::{Session, Tracking},
    panics::lock,
};
use ash::{prelude::VkResult, vk};
use std::{
    ffi::c_void,
    sync::{
        Arc, Mutex,
        atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed},
    },
};
use vklap_format::{
    codec::{Arena, pointers},
    schema::{Args, Function, args::AllocateMemory},
};

/// Up to this size a shadow is cheap, and it is exact whatever the program does.
const SMALL_BYTES: usize = 64 << 10;
/// A few allocations of up to this size are quicker to compare than to watch.
const UNWATCHED_BYTES: usize = 2 * PAGE;
const MOST_UNWATCHED: usize = 32;
/// `VK_MEMORY_ALLOCATE_ZERO_INITIALIZE_BIT_EXT`, which is newer than ash.
const ZERO_INITIALIZE: vk::MemoryAllocateFlags = vk::MemoryAllocateFlags::from_raw(8);

pub struct Allocator {
    pub driver: Arc<Driver>,
    /// Whether even small allocations are imported.
    is_forced: bool,
    pub watcher: Option<Arc<Watcher>>,
    /// How many allocations of up to `UNWATCHED_BYTES` there have been.
    tiny: AtomicUsize,
    /// None if all memory is shadowed.
    pub importer: Option<Importer>,
    pub unmarked: Mutex<Unmarked>,
    pub placement: Placement,
    /// A sparse resource has been made. It may get any later allocation, and can have no imported one.
    pub has_sparse: AtomicBool,
}

impl Allocator {
    /// Takes the best method that passes its trial. `can_import` says that the extension is enabled.
    pub fn choose(session: &Session, driver: &Arc<Driver>, can_import: bool) -> Self {
        let forced = session.settings.tracking;
        let watcher = (forced != Some(Tracking::Compare)).then(|| Watcher::open().ok()).flatten();
        let importer = can_import.then(|| Importer::new(driver)).flatten();
        let method = match (&watcher, &importer) {
            (Some(_), Some(_)) if forced != Some(Tracking::Shadow) => Tracking::Import,
            (Some(_), _) => Tracking::Shadow,
            (None, _) => Tracking::Compare,
        };
        if let Some(forced) = forced.filter(|&forced| forced != method) {
            session.warn(&format!("tracking by {} does not work here, so {} was used", forced.name(), method.name()));
        }
        session.note_setting("tracking", method.name());
        // `--digests` needs to know exactly which bytes the device wrote.
        let digests = session.settings.digests;
        let importer = importer.filter(|_| method == Tracking::Import && (forced.is_some() || !digests));
        let (is_forced, placement) = (forced.is_some() && !digests, Placement::new(driver));
        Self { is_forced, watcher, importer, placement, ..Self::comparing(driver.clone()) }
    }

    /// The method that needs no trial.
    pub fn comparing(driver: Arc<Driver>) -> Self {
        let (tiny, unmarked, placement, has_sparse) = Default::default();
        Self { driver, is_forced: false, watcher: None, tiny, importer: None, unmarked, placement, has_sparse }
    }

    /// Does the program's `vkAllocateMemory`. There is no backing for memory that the host cannot write.
    ///
    /// # Safety
    /// `call` is valid, and `function` is the next layer's.
    pub unsafe fn allocate(&self, call: &AllocateMemory, function: Function) -> VkResult<Option<Backing>> {
        // SAFETY: the call's pointers are valid.
        let (info, origin) = unsafe { (*call.p_allocate_info, Origin::of(&*call.p_allocate_info)) };
        let (size, wanted) = (info.allocation_size as usize, info.memory_type_index);
        let is_own = matches!(origin, Origin::Plain | Origin::Particular);
        let placed = if is_own { self.placement.of(wanted) } else { wanted };
        if origin == Origin::Plain
            // SAFETY: as for this function.
            && let Some(backing) = unsafe { self.import(call, function, placed) }
        {
            return Ok(Some(backing));
        }
        // SAFETY: as for this function, and the substituted info lives through the call.
        let allocate = |index| unsafe {
            let mut info = info.memory_type_index(index);
            let result = AllocateMemory { p_allocate_info: &mut info, ..*call }.call(function);
            result.result().map(|()| (*call.p_memory, index))
        };
        // The heap that it would move to may be full.
        let (memory, index) =
            allocate(placed).or_else(|error| if placed == wanted { Err(error) } else { allocate(wanted) })?;
        let flags = self.driver.memory_flags(index);
        let mut backing = Backing::new(self.driver.clone(), memory, size, View::Unmapped, None);
        backing.is_coherent = flags.contains(vk::MemoryPropertyFlags::HOST_COHERENT);
        let view = match origin {
            Origin::HostPointer(start) => {
                backing.is_always_open = true;
                // SAFETY: the program keeps imported memory mapped until it frees the allocation.
                Foreign::new(unsafe { Live::new(start.cast(), size) }).map(View::Foreign).or(Err(NO_HOST_MEMORY))
            }
            _ if !flags.contains(vk::MemoryPropertyFlags::HOST_VISIBLE) => return Ok(None),
            Origin::External => Ok(View::Unmapped),
            Origin::Plain | Origin::Particular => backing.map_whole().and_then(|device| {
                clear(device, self.driver.is_slow_to_read(index));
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
    unsafe fn import(&self, call: &AllocateMemory, function: Function, memory_type: u32) -> Option<Backing> {
        // SAFETY: the call's pointers are valid.
        let (mut info, arena) = (unsafe { *call.p_allocate_info }, Arena::new());
        let size = info.allocation_size as usize;
        if !self.importer.as_ref()?.takes(memory_type)
            || self.has_sparse.load(Relaxed)
            || (size <= SMALL_BYTES && !self.is_forced)
            || lock(&self.unmarked).may_take(info.allocation_size)
        {
            return None;
        }
        let whole_pages = size.checked_next_multiple_of(pages::system_page())?;
        let Views { program, device: pages, spare } = Views::new(whole_pages).ok()?;
        let program = Some(Watched::new(program, self.watcher.as_ref())).filter(Watched::is_watched)?;
        // SAFETY: the pages live in the backing, beside the view.
        let view =
            View::Mirrored(Mirror::shared(program, spare, unsafe { Live::new(pages.live().start(), size) }).ok()?);
        // New pages hold zeros, and an import may not ask for them (VUID-VkMemoryAllocateFlagsInfo-flags-10760).
        // SAFETY: the chain is valid, and the arena outlives the call.
        if let Some(wishes) = unsafe { chain::edit::<vk::MemoryAllocateFlagsInfo>(&mut info.p_next, &arena) } {
            wishes.flags &= !ZERO_INITIALIZE;
        }
        let mut import = Importer::import_info(&pages);
        import.p_next = info.p_next;
        let mut info = info.allocation_size(whole_pages as u64).memory_type_index(memory_type);
        info.p_next = (&raw const import).cast();
        // SAFETY: the substituted info lives through the call, and the pages until the memory is freed.
        let memory = unsafe {
            AllocateMemory { p_allocate_info: (&raw mut info).cast(), ..*call }.call(function).result().ok()?;
            *call.p_memory
        };
        let mut backing = Backing::new(self.driver.clone(), memory, size, view, Some(pages));
        backing.imported_type = Some(memory_type);
        // Only so that the program's flushes, which go down, are of mapped memory.
        let _ = backing.map_whole();
        Some(backing)
    }

    fn shadow(&self, device: Live) -> Option<View> {
        let is_compared = device.len() <= UNWATCHED_BYTES && self.tiny.fetch_add(1, Relaxed) < MOST_UNWATCHED;
        let watcher = self.watcher.as_ref().filter(|_| !is_compared);
        let pages = if watcher.is_some() { Pages::watchable } else { Pages::private };
        Mirror::shadow(Watched::new(pages(device.len()).ok()?, watcher), device).ok().map(View::Mirrored)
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
            let exports = find::<vk::ExportMemoryAllocateInfo>(info.p_next)
                .is_some_and(|it| !it.handle_types.is_empty())
                || find::<vk::ExportMemoryAllocateInfoNV>(info.p_next).is_some_and(|it| !it.handle_types.is_empty());
            let harmless = [S::MEMORY_ALLOCATE_FLAGS_INFO, S::MEMORY_PRIORITY_ALLOCATE_INFO_EXT];
            match host {
                Some(host) => Self::HostPointer(host.p_host_pointer),
                None if sharing::imports(info) || exports => Self::External,
                None if pointers::chain(info.p_next).all(|node| harmless.contains(&(*node).s_type)) => Self::Plain,
                None => Self::Particular,
            }
        }
    }
}
