//! Gives the driver the recorder's own pages, through `VK_EXT_external_memory_host`.

use crate::{
    driver::Driver,
    os::pages::{self, Pages},
};
use ash::{ext::external_memory_host, vk};
use std::sync::Arc;
use vklap_format::codec::pointers;

pub const HANDLE_TYPE: vk::ExternalMemoryHandleTypeFlags = vk::ExternalMemoryHandleTypeFlags::HOST_ALLOCATION_EXT;
const TRIAL_BYTES: usize = 64 << 10;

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
        let pages = Pages::pinnable(TRIAL_BYTES).ok()?;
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
        importer.marks_buffers =
            importer.buffer_needs(false).is_some_and(|plain| Some(plain) == importer.buffer_needs(true));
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

    /// The size, alignment and memory types of a trial buffer.
    fn buffer_needs(&self, is_marked: bool) -> Option<(u64, u64, u32)> {
        use vk::BufferUsageFlags as U;
        let mut mark = vk::ExternalMemoryBufferCreateInfo::default().handle_types(HANDLE_TYPE);
        let info =
            vk::BufferCreateInfo::default().size(100).usage(U::STORAGE_BUFFER | U::UNIFORM_BUFFER | U::TRANSFER_SRC);
        // SAFETY: the buffer is never used.
        unsafe {
            let buffer = self
                .driver
                .calls
                .create_buffer(&if is_marked { info.push_next(&mut mark) } else { info }, None)
                .ok()?;
            let needs = self.driver.calls.get_buffer_memory_requirements(buffer);
            self.driver.calls.destroy_buffer(buffer, None);
            Some((needs.size, needs.alignment, needs.memory_type_bits))
        }
    }

    /// The type to import into in place of `wanted`. Memory that is too slow to read back, and cannot be imported
    /// into, moves to the host.
    pub fn type_for(&self, wanted: u32) -> Option<u32> {
        if self.types >> wanted & 1 == 1 {
            Some(wanted)
        } else {
            self.driver.is_slow_to_read(wanted).then(|| self.types.ilog2())
        }
    }

    /// The memory types that an image may be offered, out of `possible`: none that would move to where it cannot be.
    pub fn types_for_image(&self, possible: u32) -> u32 {
        let works = |&index: &u32| self.type_for(index).is_none_or(|actual| possible >> actual & 1 == 1);
        let types = (0..self.driver.memory.memory_type_count).filter(works).map(|index| 1 << index).sum::<u32>();
        if possible & types == 0 { possible } else { possible & types }
    }

    /// Whether to create this buffer as external, as binding it to imported memory asks for. Where the mark would
    /// change which memory the program may choose, it is left off.
    ///
    /// # Safety
    /// `info` is valid.
    pub unsafe fn marks_buffer(&self, info: &vk::BufferCreateInfo) -> bool {
        // SAFETY: the caller vouches for the chain.
        self.marks_buffers && unsafe { pointers::find::<vk::ExternalMemoryBufferCreateInfo>(info.p_next) }.is_none()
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
            && info.initial_layout == vk::ImageLayout::UNDEFINED
            && self.driver.instance.can_import_image(self.driver.physical, info, HANDLE_TYPE)
    }
}
