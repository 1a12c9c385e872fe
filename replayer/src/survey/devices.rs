//! What recorded devices enabled, what their queue families are used for, and which memory the host touches.

use super::{
    CallPlace, RecordedQueue,
    scan::{Key, Scanner, view},
};
use crate::gpu::{Abilities, Feature};
use ash::vk::{self, Handle, QueueFlags};
use rustc_hash::FxHashMap;
use vklap_format::{
    codec::{
        Decoded,
        pointers::{self, slice},
    },
    schema::{Command, StructId, args},
};

/// A queue family of a recorded device.
#[derive(Clone, Copy, Debug, Default)]
pub struct FamilyUse {
    pub flags: QueueFlags,
    pub queues: u32,
    /// The first command that needs a graphics queue.
    pub draws: Option<CallPlace>,
    /// Whether the family's `minImageTransferGranularity` matters.
    pub copies_images: bool,
}

#[derive(Default)]
pub struct Devices {
    pools: FxHashMap<Key, u32>,
    command_buffers: FxHashMap<vk::CommandBuffer, (vk::Device, u32)>,
    /// Of the block in hand.
    family: u32,
    allocations: FxHashMap<Key, u64>,
    allocated: u64,
    /// By physical device.
    answers: FxHashMap<u64, Abilities>,
}

impl Scanner {
    pub(super) fn touch(&mut self, memory: Key) {
        self.survey.mapped.extend(self.devices.allocations.get(&memory));
    }

    /// Keeps the numbering of calls that failed in step with a replay's.
    pub(super) fn count_unreplayed(&mut self, command: Command) {
        self.devices.allocated += u64::from(command == Command::AllocateMemory);
        self.pipelines.count(command);
    }

    pub(super) fn enter_command_buffer(&mut self, buffer: vk::CommandBuffer) {
        (self.device, self.devices.family) = self.devices.command_buffers.get(&buffer).copied().unwrap_or_default();
    }

    pub(super) fn note_queue_use(&mut self, command: Command) {
        use Command::*;
        let (draws, copies_images) = match command {
            CmdBeginRenderPass | CmdBeginRenderPass2 | CmdBeginRendering | CmdClearDepthStencilImage => (true, false),
            CmdBlitImage | CmdBlitImage2 | CmdResolveImage | CmdResolveImage2 => (true, false),
            CmdCopyImage | CmdCopyBufferToImage | CmdCopyImageToBuffer => (false, true),
            CmdCopyImage2 | CmdCopyBufferToImage2 | CmdCopyImageToBuffer2 => (false, true),
            _ => return,
        };
        if let Some(family) = self.survey.families.get_mut(&(self.device, self.devices.family)) {
            family.draws = family.draws.or(draws.then_some(self.site));
            family.copies_images |= copies_images;
        }
    }

    fn add_queue(&mut self, family: u32, index: u32) {
        let flags = self.survey.families.get(&(self.device, family)).map(|used| used.flags).unwrap_or_default();
        let queue = RecordedQueue { device: self.device, family, index, flags };
        if !self.survey.queues.contains(&queue) {
            self.survey.queues.push(queue);
        }
    }

    /// Learns from a call that only asks something.
    pub(super) fn answered(&mut self, mut call: Decoded) -> Option<()> {
        // SAFETY: decoded pointers are null or valid, and each node of a chain is what its type says.
        unsafe {
            match call.command() {
                Command::GetSwapchainImagesKHR => self.swapchain_images(call.args())?,
                Command::GetDeviceQueue => {
                    let args = call.args::<args::GetDeviceQueue>();
                    self.add_queue(args.queue_family_index, args.queue_index);
                }
                Command::GetDeviceQueue2 => {
                    let info = call.args::<args::GetDeviceQueue2>().p_queue_info.as_ref()?;
                    self.add_queue(info.queue_family_index, info.queue_index);
                }
                Command::GetPhysicalDeviceProperties => {
                    let limits = &call.args::<args::GetPhysicalDeviceProperties>().p_properties.as_ref()?.limits;
                    self.answer().read_properties(StructId::PhysicalDeviceLimits, std::ptr::from_ref(limits).cast());
                }
                Command::GetPhysicalDeviceProperties2 => {
                    let all = call.args::<args::GetPhysicalDeviceProperties2>().p_properties.as_ref()?;
                    self.answer()
                        .read_properties(StructId::PhysicalDeviceLimits, (&raw const all.properties.limits).cast());
                    for node in pointers::chain(all.p_next) {
                        self.answer().read_properties(StructId::of((*node).s_type)?, node.cast());
                    }
                }
                _ => {}
            }
        }
        Some(())
    }

    /// What is known of the physical device that the call in hand asks about.
    fn answer(&mut self) -> &mut Abilities {
        self.devices.answers.entry(self.device.as_raw()).or_default()
    }

    pub(super) fn finish_devices(&mut self) {
        let used = self.survey.census.devices.first().and_then(|used| self.devices.answers.remove(&used.handle));
        self.survey.recorded = used.unwrap_or_default();
    }

    unsafe fn create_device(&mut self, args: &args::CreateDevice) -> Option<()> {
        // SAFETY: decoded pointers are null or valid.
        unsafe {
            let (info, &device) = (args.p_create_info.as_ref()?, args.p_device.as_ref()?);
            let survey = &mut self.survey;
            let names = slice(info.pp_enabled_extension_names, info.enabled_extension_count);
            survey.extensions.extend(names.iter().map(|&name| pointers::text(name).into_owned()));
            let physical = survey.census.devices.iter().rfind(|known| known.handle == args.physical_device.as_raw());
            for queue in slice(info.p_queue_create_infos, info.queue_create_info_count) {
                let flags = physical.and_then(|known| known.queue_families.get(queue.queue_family_index as usize));
                let family = survey.families.entry((device, queue.queue_family_index)).or_default();
                family.flags |=
                    flags.map_or(QueueFlags::GRAPHICS | QueueFlags::COMPUTE, |&raw| QueueFlags::from_raw(raw));
                family.queues = family.queues.max(queue.queue_count);
            }
        }
        Some(())
    }

    pub(super) unsafe fn device_rules(&mut self, id: StructId, at: *const u8) -> Option<()> {
        // SAFETY: `at` is an `id`, and decoded pointers are null or valid.
        unsafe {
            match id {
                StructId::CreateDeviceArgs => self.create_device(view(at))?,
                StructId::PhysicalDeviceFeatures2 => {
                    let core = &raw const view::<vk::PhysicalDeviceFeatures2>(at).features;
                    self.survey.features.extend(Feature::set_in(StructId::PhysicalDeviceFeatures, core.cast()));
                }
                StructId::CreateCommandPoolArgs => {
                    let args: &args::CreateCommandPool = view(at);
                    let family = args.p_create_info.as_ref()?.queue_family_index;
                    self.devices.pools.insert(self.key(*args.p_command_pool.as_ref()?), family);
                }
                StructId::DestroyCommandPoolArgs => {
                    self.devices.pools.remove(&self.key(view::<args::DestroyCommandPool>(at).command_pool));
                }
                StructId::AllocateCommandBuffersArgs => {
                    let args: &args::AllocateCommandBuffers = view(at);
                    let info = args.p_allocate_info.as_ref()?;
                    let owner = (self.device, *self.devices.pools.get(&self.key(info.command_pool))?);
                    let buffers = slice(args.p_command_buffers, info.command_buffer_count);
                    self.devices.command_buffers.extend(buffers.iter().map(|&buffer| (buffer, owner)));
                }
                StructId::AllocateMemoryArgs => {
                    let (args, ordinal): (&args::AllocateMemory, _) = (view(at), self.devices.allocated);
                    self.devices.allocated += 1;
                    self.devices.allocations.insert(self.key(*args.p_memory.as_ref()?), ordinal);
                    pointers::find::<vk::ImportMemoryHostPointerInfoEXT>(args.p_allocate_info.as_ref()?.p_next)?;
                    self.survey.mapped.insert(ordinal);
                }
                StructId::FreeMemoryArgs => {
                    self.devices.allocations.remove(&self.key(view::<args::FreeMemory>(at).memory));
                }
                StructId::MapMemoryArgs => self.touch(self.key(view::<args::MapMemory>(at).memory)),
                StructId::MemoryMapInfo => self.touch(self.key(view::<vk::MemoryMapInfoKHR>(at).memory)),
                _ if self.site.command == Command::CreateDevice && Feature::is_holder(id) => {
                    self.survey.features.extend(Feature::set_in(id, at));
                }
                _ => {}
            }
        }
        Some(())
    }
}
