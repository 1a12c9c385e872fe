//! Objects that live for a part of one lap. Their destruction waits for the batches that came before it.

use super::{Call, Engine};
use crate::{
    adapt::{aligned_copies, heaps::Block, rewrite},
    device::Device,
    error::{Result, unknown},
    survey::BufferKey,
};
use ash::vk::{self, Handle};
use std::sync::LazyLock;
use vklap_format::{
    codec::{Decoded, pointers},
    schema::{Args, Command, HandleKind, Shape, Spelling, Ty, args},
};

/// The kinds that are made anew in each lap, those that use others first.
const PER_LAP: [HandleKind; 9] = {
    use HandleKind::*;
    [Framebuffer, ImageView, BufferView, DescriptorPool, Image, Buffer, QueryPool, Event, Semaphore]
};

pub enum Corpse {
    Object(HandleKind, u64),
    Block(Block),
}

/// The command that destroys each kind, by kind.
static DESTROYERS: LazyLock<Vec<Option<Command>>> = LazyLock::new(|| {
    let destroyer =
        |kind: &HandleKind| Spelling::named(&format!("vkDestroy{}", &kind.info().name[2..])).map(Spelling::command);
    HandleKind::ALL.iter().map(destroyer).collect()
});

pub fn destroy(device: &Device, kind: HandleKind, live: u64) -> Result {
    let Some(command) = DESTROYERS[kind as usize] else { return Ok(()) };
    let args = args::DestroyBuffer {
        device: device.handle(),
        buffer: vk::Buffer::from_raw(live),
        p_allocator: std::ptr::null_mut(),
    };
    // SAFETY: every destroy command of a device's child has this signature, and the object is alive and unused.
    unsafe { args.call(device.function(command)?) };
    Ok(())
}

/// The kind that a `vkCreate*` call makes, and its output array: the recorded handles until the call is made.
pub fn outputs<'a>(call: &Decoded<'a>) -> Option<(HandleKind, &'a mut [u64])> {
    let info = call.command().info();
    let Shape::Pointer(pointer) = info.args.info().fields.last()?.shape else { return None };
    let Ty::Handle(kind) = pointer.element else { return None };
    // SAFETY: the pointer and its length are decoded.
    let handles = unsafe {
        let first = *call.as_ptr().add(pointer.offset.into()).cast::<*const u64>();
        pointers::slice_mut(first, pointer.len.read(call.as_ptr()) as u32)
    };
    info.name.starts_with("vkCreate").then_some((kind, handles))
}

/// The description that a call which creates one object takes after its device.
///
/// # Safety
/// `T` is that description's type.
pub unsafe fn create_info<'a, T>(call: &Decoded<'a>) -> Result<&'a mut T> {
    // SAFETY: the pointer is the second argument, and is decoded.
    unsafe { (*call.as_ptr().cast::<*mut T>().add(1)).as_mut() }.ok_or_else(|| unknown("a description"))
}

impl Engine {
    /// False if the call is none of this module's.
    pub(super) fn object_call(&mut self, call: &mut Call) -> Result<bool> {
        let command = call.decoded.command();
        if command == Command::DestroyDevice {
            self.close_device(call.owner)?;
        } else if let Some((kind, &mut [recorded])) = outputs(&call.decoded) {
            self.create(call, kind, recorded)?;
        } else if let Some(&kind) = HandleKind::ALL.iter().find(|&&kind| DESTROYERS[kind as usize] == Some(command)) {
            self.release(call.owner, kind, call.recorded(kind))?;
        } else {
            return self.name_call(call);
        }
        Ok(true)
    }

    fn name_call(&mut self, call: &mut Call) -> Result<bool> {
        // SAFETY: each description has the type of its command, and its text is decoded.
        let (object_type, recorded, name) = unsafe {
            match call.decoded.command() {
                Command::SetDebugUtilsObjectNameEXT => {
                    let info = create_info::<vk::DebugUtilsObjectNameInfoEXT>(&call.decoded)?;
                    (info.object_type, info.object_handle, pointers::text(info.p_object_name))
                }
                // The two enums agree on every kind whose name is shown.
                Command::DebugMarkerSetObjectNameEXT => {
                    let info = create_info::<vk::DebugMarkerObjectNameInfoEXT>(&call.decoded)?;
                    (
                        vk::ObjectType::from_raw(info.object_type.as_raw()),
                        info.object,
                        pointers::text(info.p_object_name),
                    )
                }
                _ => return Ok(false),
            }
        };
        if let Some(kind) = HandleKind::of(object_type) {
            let handles = &mut self.lap.devices[call.owner];
            handles.set_name(kind, recorded, &name);
            if kind == HandleKind::ShaderModule {
                self.durable.name_module(handles.live(kind, recorded), &name);
            }
        }
        Ok(true)
    }

    fn create(&mut self, call: &mut Call, kind: HandleKind, recorded: u64) -> Result {
        if !(PER_LAP.contains(&kind) || kind == HandleKind::Fence)
            || self.lap.devices[call.owner].add_twin(kind, recorded)
        {
            return Ok(());
        }
        if kind == HandleKind::Fence {
            self.make_up::<vk::Fence>(call.owner, kind, recorded);
            return Ok(());
        }
        let decoded = &mut call.decoded;
        // SAFETY: each description has the type that its kind is created from, and its chain is decoded.
        unsafe {
            match kind {
                HandleKind::Buffer => {
                    let info = create_info::<vk::BufferCreateInfo>(decoded)?;
                    info.flags &= !vk::BufferCreateFlags::DEVICE_ADDRESS_CAPTURE_REPLAY;
                    aligned_copies::prepare(&self.device, BufferKey::of(recorded, info), info);
                }
                HandleKind::ImageView => rewrite::view_usage(&self.device.plan, &self.memory, create_info(decoded)?),
                HandleKind::Image => {
                    let info = create_info::<vk::ImageCreateInfo>(decoded)?;
                    if info.tiling == vk::ImageTiling::DRM_FORMAT_MODIFIER_EXT {
                        info.tiling = vk::ImageTiling::OPTIMAL;
                    }
                }
                _ => {}
            }
            self.device.forward(self.device.handle(), decoded)?;
            let live = outputs(decoded).map_or(0, |(_, handles)| handles[0]);
            self.lap.devices[call.owner].insert(kind, recorded, live);
            match kind {
                HandleKind::Buffer => {
                    let (buffer, info) = (Handle::from_raw(live), create_info(decoded)?);
                    self.memory.add_buffer(buffer, info);
                    let spreads = &mut self.lap.devices[call.owner].aligned_copies;
                    spreads.add(&self.device, &mut self.memory, BufferKey::of(recorded, info), buffer, info)?;
                }
                HandleKind::Image => self.memory.add_image(Handle::from_raw(live), create_info(decoded)?),
                HandleKind::DescriptorPool => self
                    .descriptors
                    .add_pool(Handle::from_raw(live), create_info::<vk::DescriptorPoolCreateInfo>(decoded)?.flags),
                HandleKind::QueryPool => drop(
                    self.lap
                        .query_types
                        .insert(Handle::from_raw(live), create_info::<vk::QueryPoolCreateInfo>(decoded)?.query_type),
                ),
                HandleKind::Semaphore => {
                    let typed = pointers::find::<vk::SemaphoreTypeCreateInfo>(
                        create_info::<vk::SemaphoreCreateInfo>(decoded)?.p_next,
                    );
                    let timeline = typed.filter(|typed| typed.semaphore_type == vk::SemaphoreType::TIMELINE);
                    self.queues.semaphores.add(Handle::from_raw(live), timeline.map(|typed| typed.initial_value));
                }
                _ => {}
            }
        }
        Ok(())
    }

    /// Ends the object that the program knows as `recorded`. Durable ones stay.
    pub(super) fn release(&mut self, owner: usize, kind: HandleKind, recorded: u64) -> Result {
        use HandleKind::*;
        if kind == CommandPool {
            self.lap.recordings.free_pool(self.lap.devices[owner].recorded_device, recorded);
        } else if (PER_LAP.contains(&kind) || matches!(kind, Fence | DeviceMemory | SwapchainKHR))
            && let Some(live) = self.lap.devices[owner].remove(kind, recorded)
        {
            self.retire(owner, kind, live)?;
        }
        Ok(())
    }

    pub(crate) fn retire(&mut self, owner: usize, kind: HandleKind, live: u64) -> Result {
        let (mut objects, mut blocks) = (Vec::from_iter(PER_LAP.contains(&kind).then_some(live)), Vec::new());
        match kind {
            HandleKind::Fence => drop(self.lap.fences.remove(&Handle::from_raw(live))),
            HandleKind::QueryPool => drop(self.lap.query_types.remove(&Handle::from_raw(live))),
            HandleKind::SwapchainKHR => self.remove_swapchain(owner, Handle::from_raw(live))?,
            HandleKind::DeviceMemory => blocks = self.memory.free(Handle::from_raw(live)),
            HandleKind::Image => blocks = self.memory.remove_image(Handle::from_raw(live))?,
            HandleKind::Buffer => {
                self.memory.buffers.remove(&Handle::from_raw(live));
                self.lap.addresses.remove(Handle::from_raw(live));
                if let Some((buffer, block)) = self.lap.devices[owner].aligned_copies.remove(Handle::from_raw(live)) {
                    objects.push(buffer.as_raw());
                    blocks.push(block);
                }
            }
            HandleKind::DescriptorPool => {
                let (sets, overflow) = self.descriptors.remove_pool(Handle::from_raw(live));
                self.forget_sets(owner, sets);
                objects.extend(overflow.into_iter().map(Handle::as_raw));
            }
            _ => {}
        }
        let corpses =
            objects.into_iter().map(|live| Corpse::Object(kind, live)).chain(blocks.into_iter().map(Corpse::Block));
        self.lap.graveyard.extend(corpses.map(|corpse| (self.queues.next_serial(), corpse)));
        self.bury()
    }

    /// Really destroys what no unfinished batch can use.
    pub(super) fn bury(&mut self) -> Result {
        let oldest = self.queues.oldest_unfinished();
        while let Some((_, corpse)) = self.lap.graveyard.pop_front_if(|(serial, _)| *serial <= oldest) {
            match corpse {
                Corpse::Block(block) => self.memory.heaps.free(block),
                Corpse::Object(kind, live) => {
                    if kind == HandleKind::Semaphore {
                        self.queues.semaphores.remove(Handle::from_raw(live));
                    }
                    destroy(&self.device, kind, live)?;
                }
            }
        }
        Ok(())
    }

    /// Ends whatever the program left of a device.
    pub(super) fn close_device(&mut self, owner: usize) -> Result {
        self.wait_for_device(owner)?;
        self.lap.devices[owner].forget_twins();
        let views = PER_LAP.into_iter().take_while(|&kind| kind != HandleKind::Image);
        for kind in views.chain([HandleKind::SwapchainKHR]).chain(PER_LAP).chain([HandleKind::DeviceMemory]) {
            for recorded in self.lap.devices[owner].recorded(kind) {
                self.release(owner, kind, recorded)?;
            }
        }
        self.bury()
    }
}
