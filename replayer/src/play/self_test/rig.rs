//! A ladder's objects, and its way to the device.

use crate::{
    adapt::{DeviceIndex, Live},
    device::{
        Device,
        heaps::{Block, Intent},
    },
    error::Result,
    fill::{Filler, Measuring, Order},
    measure::{Labels, Naming, TimingMethod},
    os::SharedProgress,
    queue::{Batch, Happened, Queues},
    state::{Recordings, Walk},
    timing::{QueryKind, Ticks},
};
use ash::vk::{self, Handle};
use gpu_allocator::vulkan::AllocationScheme;
use std::{mem::ManuallyDrop, sync::Arc};
use vklap_format::{
    FrameNumber,
    codec::Verbatim,
    schema::{Args, HandleKind, Spelling},
    trace::{BlockWriter, CommandTable},
};

/// The calls of one command buffer. The handles in them are the device's own.
#[derive(Default)]
pub struct Calls(BlockWriter);

impl Calls {
    /// # Safety
    /// The arguments are valid for the call, apart from its command buffer.
    pub unsafe fn push<A: Args>(&mut self, args: A) {
        let spelling = Spelling::named(A::COMMAND.info().name).expect("a command's name is a spelling");
        // SAFETY: the caller vouches for the pointers.
        unsafe { self.0.push(spelling, &args, &mut Verbatim) }.expect("the ladder's calls are small");
    }
}

pub struct Rig {
    pub live: Live,
    owner: DeviceIndex,
    filler: Filler,
    /// In the order that they were made.
    objects: Vec<(HandleKind, u64)>,
    blocks: Vec<Block>,
}

pub fn with_rig<T>(device: &Arc<Device>, act: impl FnOnce(&mut Rig) -> Result<T>) -> Result<T> {
    // After a fault nothing is cleaned up: the device may be lost, or still be running.
    let mut rig = ManuallyDrop::new(Rig::new(device)?);
    let outcome = act(&mut rig)?;
    ManuallyDrop::into_inner(rig).destroy().map(|()| outcome)
}

impl Rig {
    pub fn new(device: &Arc<Device>) -> Result<Self> {
        // These calls are no part of a trace, and so never named as its last.
        let progress = SharedProgress::private().map_err(|_| vk::Result::ERROR_OUT_OF_HOST_MEMORY)?;
        let mut live = Live::new(device.clone(), Arc::default())?;
        let owner = live.devices.add(device.handle(), vk::PhysicalDevice::null());
        let naming = Naming::new(&[], Arc::default());
        let filler = Filler::new(device, &live.relocation.mends, naming, Arc::new(progress));
        Ok(Self { live, owner, filler, objects: Vec::new(), blocks: Vec::new() })
    }

    /// Lets calls name an object, and destroys it at the end.
    pub fn keep<H: Handle + Copy>(&mut self, object: H) -> H {
        let kind = HandleKind::of(H::TYPE).expect("the schema has this type");
        self.live.devices[self.owner].insert(kind, object.as_raw(), object.as_raw());
        self.objects.push((kind, object.as_raw()));
        object
    }

    /// Memory for one image or buffer alone.
    pub fn allocate(&mut self, scheme: AllocationScheme, wanted: vk::MemoryRequirements) -> Result<vk::DeviceMemory> {
        self.blocks.push(self.live.memory.heaps.allocate(wanted, Intent::DEVICE, false, scheme)?);
        Ok(self.blocks[self.blocks.len() - 1].memory())
    }

    pub fn shader_module(&mut self) -> Result<vk::ShaderModule> {
        let code = include_bytes!(concat!(env!("OUT_DIR"), "/ladder.spv"));
        let code: Vec<u32> = code.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)).collect();
        // SAFETY: the code is valid SPIR-V 1.3.
        let module = unsafe {
            self.live.device.raw.create_shader_module(&vk::ShaderModuleCreateInfo::default().code(&code), None)
        }?;
        Ok(self.keep(module))
    }

    /// What `method` reads for each action among `calls`, in nanoseconds. The general queue must be idle.
    pub fn time(&mut self, calls: &Calls, method: &dyn TimingMethod) -> Result<Vec<f64>> {
        let (device, buffer, mut recordings) =
            (self.live.device.clone(), vk::CommandBuffer::from_raw(1), Recordings::default());
        recordings.allocate(device.handle(), vk::CommandPool::null(), buffer);
        recordings.append((buffer, 1), (calls.0.bytes(), None), Default::default());
        let mut queues = Queues::new(device.clone(), std::iter::empty());
        let (queue, kind) = (queues.own(), QueryKind::Timestamp);
        let order = Order {
            id: Default::default(),
            frame: FrameNumber(1),
            walk: Walk::new(&recordings, CommandTable::current(), &[buffer]),
            owner: self.owner,
            family: queues.get(queue).family,
            recorded_family: vk::QUEUE_FAMILY_IGNORED,
            labels: &mut Labels::default(),
            measuring: Some(Measuring { method, kind, submission: (1, Default::default()), queue }),
            buffer_writes: None,
        };
        let draft = self.filler.draft(&mut self.live, order)?;
        queues.scheduler.push(queue, Batch { work: self.filler.encode(&self.live, draft)?, ..Batch::default() });
        queues.pump()?;
        queues.drain()?;
        let Some(Happened::Finished(filled, _)) = queues.happened.pop() else { unreachable!("the batch has finished") };
        queues.destroy();

        let (queries, buffers) = self.filler.finish(&device, filled)?;
        let (readings, period) = (queries.read(&device.raw), f64::from(device.gpu.properties.limits.timestamp_period));
        let ticks = |query| Ticks(readings.get(query).map_or(0, |values| values[0]));
        let spans = queries.spans.iter().filter(|span| self.filler.naming.sites.is_call(span.what.site));
        let times =
            spans.map(|span| ticks(span.end.first).since(ticks(span.begin.first), queries.valid_bits) as f64 * period);
        let times = times.collect();
        queries.give_back(&self.filler.query_pools.returns);
        self.filler.expect_change(&device)?;
        self.filler.take_back(&device, buffers)?;
        Ok(times)
    }

    pub fn destroy(mut self) -> Result {
        self.filler.destroy(&self.live.device);
        for (kind, object) in self.objects.into_iter().rev() {
            // SAFETY: every run has been waited for.
            unsafe { self.live.device.destroy_object(kind, object) }?;
        }
        self.blocks.into_iter().for_each(|block| self.live.memory.heaps.free(block));
        self.live.destroy()
    }
}
