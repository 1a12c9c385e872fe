//! Gives the driver the recorder's own pages, through `VK_EXT_external_memory_host`.

use super::occupants::Layout;
use crate::{
    driver::Driver,
    os::pages::{self, Pages},
};
use ash::{
    ext::external_memory_host,
    vk::{self, Handle},
};
use rustc_hash::FxHashMap;
use std::{collections::BTreeSet, sync::Arc};
use vklap_format::codec::pointers;

pub const HANDLE_TYPE: vk::ExternalMemoryHandleTypeFlags = vk::ExternalMemoryHandleTypeFlags::HOST_ALLOCATION_EXT;
const TRIAL_BYTES: usize = 64 << 10;

/// The images that were not created as external and are not bound yet. None may be bound to imported memory
/// (VUID-vkBindImageMemory-memory-02989), so an allocation that seems to be for one is not imported.
#[derive(Default)]
pub struct Unmarked {
    by_size: BTreeSet<(Layout, u64, vk::Image)>,
    images: FxHashMap<vk::Image, (Layout, u64)>,
}

impl Unmarked {
    pub fn add(&mut self, image: vk::Image, layout: Layout, size: u64) {
        self.images.insert(image, (layout, size));
        self.by_size.insert((layout, size, image));
    }

    pub fn remove(&mut self, image: vk::Image) {
        if let Some((layout, size)) = self.images.remove(&image) {
            self.by_size.remove(&(layout, size, image));
        }
    }

    /// A linear image may go into any mapped block that has room. Other images seldom do.
    pub fn may_take(&self, size: u64) -> bool {
        let (first, last) = (vk::Image::null(), vk::Image::from_raw(u64::MAX));
        let any = |layout, least| self.by_size.range((layout, least, first)..=(layout, size, last)).next().is_some();
        any(Layout::Linear, 0) || any(Layout::Opaque, size)
    }
}

pub struct Importer {
    driver: Arc<Driver>,
    /// The memory types that passed the trial, as bits.
    types: u32,
    marks_buffers: bool,
}

impl Importer {
    /// Tries an import into each memory type. The device has the extension enabled.
    pub fn new(driver: &Arc<Driver>) -> Option<Self> {
        let mut limits = vk::PhysicalDeviceExternalMemoryHostPropertiesEXT::default();
        driver.instance.extended_properties(driver.physical, &mut limits);
        if limits.min_imported_host_pointer_alignment as usize > pages::system_page() {
            return None;
        }
        let pages = Pages::shared(TRIAL_BYTES).ok()?;
        let calls = external_memory_host::DeviceFn::load(|name| driver.address_of(name));
        let mut allowed = vk::MemoryHostPointerPropertiesEXT::default();
        let (device, start) = (driver.calls.handle(), pages.live().start().cast());
        // SAFETY: the extension is enabled, and the pages are aligned as it requires.
        unsafe { (calls.get_memory_host_pointer_properties_ext)(device, HANDLE_TYPE, start, &mut allowed) }
            .result()
            .ok()?;

        let mut importer = Self { driver: driver.clone(), types: 0, marks_buffers: false };
        let passes = |&index: &u32| allowed.memory_type_bits >> index & 1 == 1 && importer.try_type(index, &pages);
        importer.types = (0..driver.memory.memory_type_count).filter(passes).map(|index| 1 << index).sum();
        let [plain, marked] = [None, Some(HANDLE_TYPE)].map(|external| {
            driver.trial_buffer_needs(external).map(|needs| (needs.size, needs.alignment, needs.memory_type_bits))
        });
        importer.marks_buffers = plain.is_some() && plain == marked;
        (importer.types != 0).then_some(importer)
    }

    pub fn import_info(pages: &Pages) -> vk::ImportMemoryHostPointerInfoEXT<'static> {
        vk::ImportMemoryHostPointerInfoEXT::default().handle_type(HANDLE_TYPE).host_pointer(pages.live().start().cast())
    }

    fn try_type(&self, index: u32, pages: &Pages) -> bool {
        use vk::MemoryPropertyFlags as F;
        let flags = self.driver.memory_flags(index);
        // A GPU keeps its tiled images in device-local memory, and those cannot be trusted to work in host pages.
        if !flags.contains(F::HOST_VISIBLE | F::HOST_COHERENT)
            || (flags.contains(F::DEVICE_LOCAL) && !self.driver.is_cpu())
        {
            return false;
        }
        let mut import = Self::import_info(pages);
        let info = vk::MemoryAllocateInfo::default().allocation_size(TRIAL_BYTES as u64).memory_type_index(index);
        let calls = &self.driver.calls;
        // SAFETY: the pages outlive the allocation, which nothing else uses.
        unsafe {
            let Ok(memory) = calls.allocate_memory(&info.push_next(&mut import), None) else { return false };
            let mapped = calls.map_memory(memory, 0, vk::WHOLE_SIZE, vk::MemoryMapFlags::empty());
            let mark = [0xA5 ^ index as u8];
            pages.live().write(0, &mark);
            let is_same = mapped.is_ok_and(|start| start.cast::<u8>().read_volatile() == mark[0]);
            calls.free_memory(memory, None);
            is_same
        }
    }

    pub fn takes(&self, memory_type: u32) -> bool {
        self.types >> memory_type & 1 == 1
    }

    /// Whether to create this buffer as external, as binding it to imported memory asks for. Where the mark would
    /// change which memory the program may choose, it is left off.
    ///
    /// # Safety
    /// `info` is valid.
    pub unsafe fn marks_buffer(&self, info: &vk::BufferCreateInfo) -> bool {
        // SAFETY: the caller vouches for the chain.
        self.marks_buffers
            && !info.flags.contains(vk::BufferCreateFlags::SPARSE_BINDING)
            && unsafe { pointers::find::<vk::ExternalMemoryBufferCreateInfo>(info.p_next) }.is_none()
    }

    /// The same for an image.
    ///
    /// # Safety
    /// `info` is valid.
    pub unsafe fn marks_image(&self, info: &vk::ImageCreateInfo) -> bool {
        use vk::StructureType as S;
        let harmless = [S::IMAGE_FORMAT_LIST_CREATE_INFO, S::IMAGE_STENCIL_USAGE_CREATE_INFO];
        // SAFETY: the caller vouches for the chain.
        let is_plain = unsafe { pointers::chain(info.p_next).all(|node| harmless.contains(&(*node).s_type)) };
        // VUID-VkImageCreateInfo-pNext-01443 forbids the mark on a preinitialised image.
        is_plain
            && self.driver.is_cpu()
            && !info.flags.contains(vk::ImageCreateFlags::SPARSE_BINDING)
            && info.initial_layout == vk::ImageLayout::UNDEFINED
            && self.driver.instance.can_import_image(self.driver.physical, info, HANDLE_TYPE)
    }
}
