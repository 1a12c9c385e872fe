//! Turns recorded arguments into this device's while they are decoded.

use super::{
    chains,
    families::FamilyMap,
    handles::{DeviceIndex, HandleMap, Handles},
    live::Live,
    relocation::Relocation,
    rewrite, swapchain,
};
use crate::device::Device;
use ash::vk;
use rustc_hash::FxHashSet;
use vklap_format::{
    codec::{DecodeHooks, HostData},
    schema::{EnumId, HandleKind, StructId},
};

pub struct Translator<'a> {
    pub device: &'a Device,
    pub handles: &'a Handles,
    pub relocation: &'a Relocation,
    generalised: &'a FxHashSet<vk::Image>,
    /// Inside a command buffer: its own view of the pipeline layouts.
    pub layouts: Option<&'a HandleMap>,
    /// Inside a command buffer: the recorded family of its queue.
    pub running_family: u32,
    /// The last recorded handle seen of each kind.
    pub last: [u64; HandleKind::COUNT],
    /// Whether the plan changes plain arguments too.
    rewrites: bool,
}

impl<'a> Translator<'a> {
    pub fn new(live: &'a Live, owner: DeviceIndex) -> Self {
        let (device, handles, relocation) = (&*live.device, &live.devices[owner], &live.relocation);
        let (running_family, last) = (vk::QUEUE_FAMILY_IGNORED, [0; HandleKind::COUNT]);
        Self {
            device,
            handles,
            relocation,
            generalised: &live.generalised,
            layouts: None,
            running_family,
            last,
            rewrites: device.plan.changes.touches_arguments(),
        }
    }

    #[inline(never)]
    unsafe fn adapt(&mut self, id: StructId, at: *mut u8) {
        let families = FamilyMap { plan: &self.device.plan, device: self.handles.recorded_device };
        // SAFETY: `at` is a whole, writable `id`.
        unsafe {
            rewrite::structure(&self.device.plan, id, at);
            self.handles.aligned_copies.redirect(&self.device.plan.changes.aligned_copies, id, at);
            chains::strip(&self.device.plan, id, at);
            families.translate(id, at, self.running_family);
            self.relocation.arguments(id, at);
            rewrite::first_layout(self.generalised, id, at);
            if id == StructId::MemoryToImageCopy {
                let pointer = &mut (*at.cast::<vk::MemoryToImageCopyEXT>()).p_host_pointer;
                *pointer = pointer.cast::<HostData>().as_ref().map_or(std::ptr::null(), |data| data.p_data.cast());
            }
        }
    }
}

impl DecodeHooks for Translator<'_> {
    #[inline(always)]
    fn handle(&mut self, kind: HandleKind, recorded: u64) -> u64 {
        self.last[kind as usize] = recorded;
        match self.layouts {
            Some(layouts) if kind == HandleKind::PipelineLayout => layouts.get(&recorded).copied().unwrap_or(0),
            _ => self.handles.live(kind, recorded),
        }
    }

    #[inline(always)]
    fn enumerant(&mut self, id: EnumId, recorded: i64) -> i64 {
        match id {
            EnumId::ImageLayout => swapchain::plain_layout(vk::ImageLayout::from_raw(recorded as i32)).as_raw().into(),
            _ if self.rewrites => self.device.plan.changes.value(id, recorded),
            _ => recorded,
        }
    }

    #[inline(always)]
    unsafe fn structure(&mut self, id: StructId, at: *mut u8) {
        // Nearly every vkCmd* call is done at this test.
        if id.info().stype.is_some() || self.rewrites || id == StructId::SpecializationInfo {
            // SAFETY: passed on as received.
            unsafe { self.adapt(id, at) }
        }
    }
}
