//! What recorded devices enabled and said of themselves, and what their queue families are used for.

use super::{
    context::{Context, Key},
    needs::CallPlace,
};
use crate::gpu::{Abilities, Feature};
use ash::vk::{self, Handle, QueueFlags};
use rustc_hash::FxHashMap;
use std::collections::{BTreeMap, BTreeSet};
use vklap_format::{
    codec::Decoded,
    schema::{Command, StructId, args},
    trace::Census,
    view::{AnyView, View},
};

/// A queue that the program asked for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct RecordedQueue {
    pub device: vk::Device,
    pub family: u32,
    pub index: u32,
    /// Its family's, on the recording device.
    pub flags: vk::QueueFlags,
}

/// A recorded device, and the index of one of its queue families.
type Family = (vk::Device, u32);

/// A queue family of a recorded device.
#[derive(Clone, Copy, Debug, Default)]
pub struct FamilyUse {
    pub flags: QueueFlags,
    pub queues: u32,
    /// The first command that needs a graphics queue.
    pub draws: Option<CallPlace>,
    /// Whether the family's `minImageTransferGranularity` matters.
    pub copies_images: bool,
    pub binds_sparse: bool,
}

#[derive(Default)]
pub struct Devices {
    pub extensions: BTreeSet<String>,
    pub features: BTreeSet<Feature>,
    pub families: BTreeMap<Family, FamilyUse>,
    pub queues: Vec<RecordedQueue>,
    pools: FxHashMap<Key, u32>,
    command_buffers: FxHashMap<vk::CommandBuffer, Family>,
    /// By queue.
    homes: FxHashMap<u64, Family>,
    /// By physical device.
    abilities: FxHashMap<u64, Abilities>,
}

/// A struct that lies within another.
fn member<'a>(owner: AnyView<'a>, name: &str) -> Option<AnyView<'a>> {
    owner.nested(owner.id().info().field(name)?, 0)
}

impl Devices {
    /// The properties of the first physical device that was used.
    pub fn take_recorded_abilities(&mut self, census: &Census) -> Abilities {
        census.devices.first().and_then(|used| self.abilities.remove(&used.handle)).unwrap_or_default()
    }

    pub fn family_of(&self, buffer: vk::CommandBuffer) -> Family {
        self.command_buffers.get(&buffer).copied().unwrap_or_default()
    }

    /// A `vkCmd*` call for a queue of this family.
    pub fn note_use(&mut self, family: Family, call: CallPlace) {
        use Command::*;
        let (draws, copies_images) = match call.command {
            CmdBeginRenderPass | CmdBeginRenderPass2 | CmdBeginRendering | CmdClearDepthStencilImage => (true, false),
            CmdBlitImage | CmdBlitImage2 | CmdResolveImage | CmdResolveImage2 => (true, false),
            CmdCopyImage | CmdCopyBufferToImage | CmdCopyImageToBuffer => (false, true),
            CmdCopyImage2 | CmdCopyBufferToImage2 | CmdCopyImageToBuffer2 => (false, true),
            _ => return,
        };
        if let Some(family) = self.families.get_mut(&family) {
            family.draws = family.draws.or(draws.then_some(call));
            family.copies_images |= copies_images;
        }
    }

    pub fn note_binding(&mut self, queue: u64) {
        let family = self.homes.get(&queue).and_then(|family| self.families.get_mut(family));
        family.into_iter().for_each(|family| family.binds_sparse = true);
    }

    fn add_queue(&mut self, call: &Decoded, device: vk::Device, family: u32, index: u32) {
        self.homes.extend(call.outputs().and_then(|(_, queues)| Some((*queues.first()?, (device, family)))));
        let flags = self.families.get(&(device, family)).map(|used| used.flags).unwrap_or_default();
        let queue = RecordedQueue { device, family, index, flags };
        if !self.queues.contains(&queue) {
            self.queues.push(queue);
        }
    }

    fn add_properties(&mut self, physical: vk::PhysicalDevice, properties: AnyView) {
        let abilities = self.abilities.entry(physical.as_raw()).or_default();
        abilities.note(properties.id(), |field, index| properties.number(field, index));
    }

    /// Learns from a call that only asks something.
    pub fn learn(&mut self, context: &Context, call: &Decoded) -> Option<()> {
        match call.command() {
            Command::GetDeviceQueue => {
                let args = call.view::<args::GetDeviceQueue>();
                self.add_queue(call, context.device, args.queue_family_index, args.queue_index);
            }
            Command::GetDeviceQueue2 => {
                let info = call.view::<args::GetDeviceQueue2>().queue_info()?;
                self.add_queue(call, context.device, info.queue_family_index, info.queue_index);
            }
            Command::GetPhysicalDeviceProperties => {
                let args = call.view::<args::GetPhysicalDeviceProperties>();
                self.add_properties(args.physical_device, member(args.properties()?.erase(), "limits")?);
            }
            Command::GetPhysicalDeviceProperties2 => {
                let args = call.view::<args::GetPhysicalDeviceProperties2>();
                let all = args.properties()?;
                self.add_properties(args.physical_device, member(all.properties().erase(), "limits")?);
                all.erase().chain().for_each(|node| self.add_properties(args.physical_device, node));
            }
            _ => {}
        }
        Some(())
    }

    fn add_device(&mut self, args: View<args::CreateDevice>, census: &Census) -> Option<()> {
        let (info, &device) = (args.create_info()?, args.device()?);
        self.extensions.extend(info.enabled_extension_names().map(String::from));
        let physical = census.devices.iter().rfind(|known| known.handle == args.physical_device.as_raw());
        for queue in info.queue_create_infos() {
            let flags = physical.and_then(|known| known.queue_families.get(queue.queue_family_index as usize));
            let family = self.families.entry((device, queue.queue_family_index)).or_default();
            family.flags |= flags.map_or(QueueFlags::GRAPHICS | QueueFlags::COMPUTE, |&raw| QueueFlags::from_raw(raw));
            family.queues = family.queues.max(queue.queue_count);
        }
        Some(())
    }

    fn add_features(&mut self, holder: AnyView) {
        let enabled = Feature::fields(holder.id()).filter(|(_, field)| holder.bits(field, 0).is_some_and(|on| on != 0));
        self.features.extend(enabled.map(|(feature, _)| feature));
    }

    #[inline]
    pub fn see(&mut self, context: &Context, any: AnyView, census: &Census) -> Option<()> {
        match any.id() {
            StructId::CreateDeviceArgs => self.add_device(any.view(), census)?,
            StructId::PhysicalDeviceFeatures2 => self.add_features(member(any, "features")?),
            StructId::CreateCommandPoolArgs => {
                let args = any.view::<args::CreateCommandPool>();
                self.pools.insert(context.key(*args.command_pool()?), args.create_info()?.queue_family_index);
            }
            StructId::DestroyCommandPoolArgs => {
                self.pools.remove(&context.key(any.view::<args::DestroyCommandPool>().command_pool));
            }
            StructId::AllocateCommandBuffersArgs => {
                let args = any.view::<args::AllocateCommandBuffers>();
                let family = (context.device, *self.pools.get(&context.key(args.allocate_info()?.command_pool))?);
                self.command_buffers.extend(args.command_buffers().iter().map(|&buffer| (buffer, family)));
            }
            id if context.place.command == Command::CreateDevice && Feature::are_in(id) => self.add_features(any),
            _ => {}
        }
        Some(())
    }
}
