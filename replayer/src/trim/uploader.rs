//! The set-up's submissions to one queue, and the staging buffer that they copy from.

use super::scribe::{Scribe, pointer, spelling};
use crate::{error::Result, play::NamedQueue};
use ash::vk::{self, AccessFlags as Access, BufferUsageFlags as Usage, MemoryPropertyFlags as Flags};
use std::ptr::null_mut;
use vklap_format::{
    ThreadId,
    codec::Verbatim,
    schema::{Args, Returned, args},
    trace::{BlockHeader, BlockWriter, MemoryWrite, PhysicalDevice, Record},
};

/// Of the staging buffer, unless one upload needs more. Buffers go in pieces of half the size.
pub const STAGING_BYTES: u64 = 16 << 20;

const FIRST_ADDRESS: vk::DeviceAddress = 0x5E70 << 48;

struct Staging {
    buffer: vk::Buffer,
    memory: vk::DeviceMemory,
    size: u64,
    used: u64,
    has_address: bool,
}

pub struct Uploader<'a> {
    pub scribe: &'a mut Scribe,
    pub device: vk::Device,
    pub queue: vk::Queue,
    pub buffer: vk::CommandBuffer,
    pool: vk::CommandPool,
    fills: u32,
    /// For the next submission.
    pub commands: BlockWriter,
    /// What new buffers have beside transfers.
    pub usage: Usage,
    host_memory_type: u32,
    staging: Option<Staging>,
    /// To destroy at the end.
    made: Vec<vk::Buffer>,
}

impl<'a> Uploader<'a> {
    pub fn begin(scribe: &'a mut Scribe, queue: &NamedQueue, physical: &PhysicalDevice) -> Result<Self> {
        let (device, pool, buffer) = (queue.key.device, scribe.new_handle(), scribe.new_handle());
        let flags = vk::CommandPoolCreateFlags::RESET_COMMAND_BUFFER;
        let info = vk::CommandPoolCreateInfo::default().flags(flags).queue_family_index(queue.key.family);
        let one = vk::CommandBufferAllocateInfo::default().command_pool(pool).command_buffer_count(1);
        // SAFETY: each pointer leads to a local.
        unsafe {
            let (p_create_info, p_command_pool) = (pointer(&info), pointer(&pool));
            scribe.call(args::CreateCommandPool { device, p_create_info, p_allocator: null_mut(), p_command_pool })?;
            let (p_allocate_info, p_command_buffers) = (pointer(&one), pointer(&buffer));
            scribe.call(args::AllocateCommandBuffers { device, p_allocate_info, p_command_buffers })?;
        }
        let types = (0..).zip(physical.memory_types.iter().map(|&flags| Flags::from_raw(flags)));
        let coherent = types.filter(|(_, flags)| flags.contains(Flags::HOST_VISIBLE | Flags::HOST_COHERENT));
        let host_memory_type =
            coherent.min_by_key(|(_, flags)| flags.contains(Flags::DEVICE_LOCAL)).map_or(0, |best| best.0);
        let (fills, commands, usage, staging, made) = Default::default();
        Ok(Self {
            scribe,
            device,
            queue: queue.handle,
            buffer,
            pool,
            fills,
            commands,
            usage,
            host_memory_type,
            staging,
            made,
        })
    }

    /// Adds a `vkCmd*` call to the next submission.
    ///
    /// # Safety
    /// As for [`Scribe::call`].
    pub unsafe fn command<A: Args>(&mut self, args: A) -> Result {
        // SAFETY: the caller's promise.
        Ok(unsafe { self.commands.push(spelling(A::COMMAND), &args, &mut Verbatim) }?)
    }

    /// Orders all before it against all after it.
    pub fn barrier(&mut self, images: &[vk::ImageMemoryBarrier]) -> Result {
        let all = vk::PipelineStageFlags::ALL_COMMANDS;
        let memory = (vk::MemoryBarrier::default().src_access_mask(Access::MEMORY_WRITE))
            .dst_access_mask(Access::MEMORY_READ | Access::MEMORY_WRITE);
        // SAFETY: each pointer is null or leads to that many barriers.
        unsafe {
            self.command(args::CmdPipelineBarrier {
                command_buffer: self.buffer,
                src_stage_mask: all,
                dst_stage_mask: all,
                dependency_flags: Default::default(),
                memory_barrier_count: 1,
                p_memory_barriers: pointer(&memory),
                buffer_memory_barrier_count: 0,
                p_buffer_memory_barriers: null_mut(),
                image_memory_barrier_count: images.len() as u32,
                p_image_memory_barriers: images.as_ptr().cast_mut().cast(),
            })
        }
    }

    /// Submits the commands so far, and waits for them.
    pub fn flush(&mut self) -> Result {
        if self.commands.bytes().is_empty() {
            return Ok(());
        }
        self.barrier(&[])?;
        self.fills += 1;
        let (command_buffer, queue, begin) = (self.buffer, self.queue, vk::CommandBufferBeginInfo::default());
        let header = BlockHeader { command_buffer, fill: self.fills, first_index: 0, thread: ThreadId(0) };
        let submit = vk::SubmitInfo::default().command_buffers(std::slice::from_ref(&command_buffer));
        // SAFETY: each pointer leads to a local.
        unsafe {
            self.scribe.call(args::BeginCommandBuffer { command_buffer, p_begin_info: pointer(&begin) })?;
            self.scribe.write(&Record::Block(header, self.commands.bytes()))?;
            self.scribe.call(args::EndCommandBuffer { command_buffer })?;
            self.scribe.call(args::QueueSubmit {
                queue,
                submit_count: 1,
                p_submits: pointer(&submit),
                fence: vk::Fence::null(),
            })?;
            self.scribe.call(args::QueueWaitIdle { queue })?;
        }
        self.commands.clear();
        self.staging.iter_mut().for_each(|staging| staging.used = 0);
        Ok(())
    }

    /// A buffer for transfers at that place. It lasts until the uploader ends.
    pub fn lay_over(&mut self, memory: vk::DeviceMemory, memory_offset: u64, size: u64) -> Result<vk::Buffer> {
        let (device, buffer) = (self.device, self.scribe.new_handle());
        let info =
            vk::BufferCreateInfo::default().size(size).usage(self.usage | Usage::TRANSFER_SRC | Usage::TRANSFER_DST);
        // SAFETY: each pointer is null or leads to a local.
        unsafe {
            let (p_create_info, p_buffer) = (pointer(&info), pointer(&buffer));
            self.scribe.call(args::CreateBuffer { device, p_create_info, p_allocator: null_mut(), p_buffer })?;
            self.scribe.call(args::BindBufferMemory { device, buffer, memory, memory_offset })?;
        }
        self.made.push(buffer);
        Ok(buffer)
    }

    fn free_staging(&mut self) -> Result {
        let Some(Staging { memory, .. }) = self.staging.take() else { return Ok(()) };
        // SAFETY: the pointer is null.
        unsafe { self.scribe.call(args::FreeMemory { device: self.device, memory, p_allocator: null_mut() }) }
    }

    fn make_staging(&mut self, size: u64) -> Result<Staging> {
        self.free_staging()?;
        let (device, memory) = (self.device, self.scribe.new_handle());
        let info = vk::MemoryAllocateInfo::default().allocation_size(size).memory_type_index(self.host_memory_type);
        let (p_allocate_info, p_memory) = (pointer(&info), pointer(&memory));
        // SAFETY: each pointer is null or leads to a local.
        unsafe {
            self.scribe.call(args::AllocateMemory { device, p_allocate_info, p_allocator: null_mut(), p_memory })
        }?;
        map(self.scribe, device, memory)?;
        Ok(Staging { buffer: self.lay_over(memory, 0, size)?, memory, size, used: 0, has_address: false })
    }

    /// Takes `room` bytes of the staging buffer at a multiple of `alignment`, for the next submission.
    pub fn reserve(&mut self, room: u64, alignment: u64) -> Result<(vk::Buffer, u64)> {
        let fits = |staging: &Staging| staging.used.next_multiple_of(alignment) + room <= staging.size;
        if !self.staging.as_ref().is_some_and(fits) {
            self.flush()?;
        }
        let staging = match self.staging.take_if(|staging| fits(staging)) {
            Some(staging) => staging,
            None => self.make_staging(room.max(STAGING_BYTES))?,
        };
        let (buffer, offset) = (staging.buffer, staging.used.next_multiple_of(alignment));
        self.staging = Some(Staging { used: offset + room, ..staging });
        Ok((buffer, offset))
    }

    /// Of the buffer in which room was last reserved. It lies where no device has any, and its [`usage`](Self::usage) allows one.
    pub fn staging_address(&mut self) -> Result<vk::DeviceAddress> {
        let staging = self.staging.as_mut().expect("room was reserved");
        let (info, address) = (
            vk::BufferDeviceAddressInfo::default().buffer(staging.buffer),
            FIRST_ADDRESS + ((self.made.len() as u64) << 36),
        );
        if !std::mem::replace(&mut staging.has_address, true) {
            // SAFETY: the pointer leads to a local.
            unsafe {
                self.scribe.answered_call(
                    args::GetBufferDeviceAddress { device: self.device, p_info: pointer(&info) },
                    Returned(address),
                )
            }?;
        }
        Ok(address)
    }

    /// Writes into room that was reserved.
    pub fn stage(&mut self, offset: u64, bytes: &[u8]) -> Result {
        let memory = self.staging.as_ref().expect("room was reserved").memory;
        self.scribe.write(&Record::MemoryWrite(MemoryWrite { device: self.device, memory, offset, bytes }))
    }

    pub fn end(mut self) -> Result {
        self.flush()?;
        let (device, p_allocator) = (self.device, null_mut());
        // SAFETY: the pointer is null.
        unsafe {
            self.made
                .iter()
                .try_for_each(|&buffer| self.scribe.call(args::DestroyBuffer { device, buffer, p_allocator }))?;
            self.scribe.call(args::DestroyCommandPool { device, command_pool: self.pool, p_allocator })?;
        }
        self.free_staging()
    }
}

/// Which tells a replay that the host must be able to reach the memory.
pub fn map(scribe: &mut Scribe, device: vk::Device, memory: vk::DeviceMemory) -> Result {
    let (size, flags) = (vk::WHOLE_SIZE, Default::default());
    // SAFETY: the pointer is null.
    unsafe { scribe.call(args::MapMemory { device, memory, offset: 0, size, flags, pp_data: null_mut() }) }
}
