//! Runs a lap: reads the trace from its start and replays each record.
//!
//! - `handles`, `translate`: recorded arguments to live ones.
//! - `objects`, `durable`, `resources`: creating, binding and destroying.
//! - `submit`, `waits`: queues, and the program's waits on them.
//! - `failure`: saying where a lap stopped.

mod durable;
mod failure;
pub mod handles;
mod objects;
mod resources;
mod submit;
pub mod translate;
mod waits;

use crate::{
    adapt::{
        addresses::Addresses,
        descriptors::Descriptors,
        memory::Memory,
        queues::{Queue, Queues, Recipients, RecordedQueue, Ticket},
        swapchain::Swapchain,
    },
    commands::{CommandPools, Passes, Recordings},
    device::Device,
    error::{Error, Result, unknown},
    survey::Survey,
    timing::{LapPlan, Timing},
    verify::Inspector,
    worker::Breadcrumb,
};
use ash::vk::{self, Handle};
use durable::Durable;
pub use durable::Kept;
use handles::Handles;
use objects::Corpse;
use rustc_hash::FxHashMap;
use std::{collections::VecDeque, time::Instant};
use translate::Translator;
use vklap_format::{
    FrameNumber,
    codec::{self, Arena, Decoded, Verbatim},
    results::{Activity, Adjustment, QueueId},
    schema::{Command, HandleKind, Returned, Scope, args},
    trace::{self, FrameCounter, Note, PhysicalDevice, Record, Trace},
};

/// A recorded call, translated.
pub struct Call<'a> {
    pub decoded: Decoded<'a>,
    /// Its device, in [`LapState::devices`].
    pub owner: usize,
    /// As recorded; success if that is unknown.
    pub returned: Returned,
    /// The last recorded handle of each kind among its inputs.
    last: [u64; HandleKind::COUNT],
}

impl Call<'_> {
    pub fn recorded(&self, kind: HandleKind) -> u64 {
        self.last[kind as usize]
    }
}

/// What starts afresh in each lap.
#[derive(Default)]
pub struct LapState {
    pub devices: Vec<Handles>,
    /// The device of each recorded device, queue and command buffer handle.
    owners: FxHashMap<u64, usize>,
    physical_devices: FxHashMap<u64, PhysicalDevice>,
    queue_ids: FxHashMap<u64, QueueId>,
    /// The batch that signals each fence, if any does.
    fences: FxHashMap<vk::Fence, Ticket>,
    pub swapchains: FxHashMap<vk::SwapchainKHR, Swapchain>,
    pub query_types: FxHashMap<vk::QueryPool, vk::QueryType>,
    pub recordings: Recordings,
    pub addresses: Addresses,
    /// Destroyed objects, each behind the first batch that cannot use it.
    graveyard: VecDeque<(u64, Corpse)>,
    made_up: u64,
    allocations: u64,
    /// The calls that have created shader modules or pipelines.
    shader_creations: u64,
    submissions: u32,
    calls: u64,
}

pub struct Engine {
    pub trace: Trace,
    pub survey: Survey,
    pub device: Device,
    pub memory: Memory,
    pub queues: Queues,
    pub descriptors: Descriptors,
    pub pools: CommandPools,
    pub timing: Timing,
    pub inspector: Inspector,
    pub breadcrumb: Breadcrumb,
    durable: Durable,
    passes: Passes,
    pub frames: FrameCounter,
    pub lap: LapState,
}

impl Engine {
    pub fn new(
        trace: Trace,
        survey: Survey,
        device: Device,
        timing: Timing,
        inspector: Inspector,
        breadcrumb: Breadcrumb,
    ) -> Result<Self> {
        let (memory, frames) = (Memory::new(&device)?, survey.census.frame_counter());
        let mut queues = Queues::default();
        let recorded = RecordedQueue::all(&survey).into_iter().map(|(queue, _)| Some(queue));
        queues.all.extend(recorded.chain([None]).map(|recorded| Queue::new(&device, recorded)));
        let (descriptors, pools, durable, passes, lap) = Default::default();
        Ok(Self {
            trace,
            survey,
            device,
            memory,
            queues,
            descriptors,
            pools,
            timing,
            inspector,
            breadcrumb,
            durable,
            passes,
            frames,
            lap,
        })
    }

    /// The replayer's own queue, after the program's.
    pub fn own_queue(&self) -> QueueId {
        QueueId(self.queues.all.len() as u32 - 1)
    }

    pub fn frame(&self) -> FrameNumber {
        self.frames.current()
    }

    /// The frame whose work a wait is for. Where each submission ends a frame, that is the one before.
    pub fn awaited_frame(&self) -> FrameNumber {
        match self.survey.census.frame_rule() {
            trace::FrameRule::Submissions => FrameNumber(self.frames.ended().max(1)),
            trace::FrameRule::Marks => self.frame(),
        }
    }

    pub fn with_queues<T>(&mut self, act: impl FnOnce(&mut Queues, &mut Recipients) -> T) -> T {
        let (frame, awaited_frame) = (self.frame(), self.awaited_frame());
        act(
            &mut self.queues,
            &mut Recipients {
                device: &self.device,
                pools: &mut self.pools,
                timing: &mut self.timing,
                frame,
                awaited_frame,
            },
        )
    }

    /// Gives a handle to an object that exists only in the replayer.
    pub fn make_up<H: Handle>(&mut self, owner: usize, kind: HandleKind, recorded: u64) -> H {
        self.lap.made_up += 1;
        self.lap.devices[owner].insert(kind, recorded, self.lap.made_up);
        H::from_raw(self.lap.made_up)
    }

    pub fn run_lap(&mut self, plan: LapPlan) -> Result<(), Error> {
        (self.lap, self.frames) = (LapState::default(), self.survey.census.frame_counter());
        (self.memory.shifted_buffers, self.memory.repitched_images, self.queues.dropped_waits) = (0, 0, 0);
        self.queues.all.iter_mut().for_each(|queue| queue.labels = Default::default());
        self.inspector.begin_lap(plan.inspects);
        let (mut records, mut arena) = (self.trace.records(), Arena::new());
        let mut run = || {
            self.timing.begin_lap(&self.device, plan)?;
            // The rest of an incomplete trace is part of a frame that never ended.
            while self.trace.is_complete() || self.frames.ended() < self.survey.census.frames() {
                let Some(record) = records.read().map_err(Error::from)? else { break };
                let is_wait = matches!(record, Record::Call(call) if call.header.spelling.name().contains("Wait"));
                let frame = if is_wait { self.awaited_frame() } else { self.frame() };
                self.timing.note_cpu_times(&self.trace, &record, frame)?;
                arena.reset();
                self.replay(record, &arena)?;
                self.breadcrumb.set_progress(records.progress());
            }
            (0..self.lap.devices.len()).try_for_each(|owner| self.close_device(owner))?;
            self.timing.end_lap()
        };
        run().map_err(|fault| self.explain(fault, &records))
    }

    fn replay(&mut self, record: Record, arena: &Arena) -> Result {
        match record {
            Record::Call(call) => {
                self.lap.calls += 1;
                let is_submit = call.header.spelling.command().is_submit();
                self.breadcrumb
                    .set_call(call.header.spelling, if is_submit { self.frame() } else { self.awaited_frame() });
                self.call(&call, arena)?;
                self.frames.pass(&call.header);
            }
            Record::Block(header, bytes) => self.lap.recordings.append(&header, bytes),
            Record::MemoryWrite(write) => {
                let began = Instant::now();
                let memory =
                    self.handles_of(write.device.as_raw())?.get(HandleKind::DeviceMemory, write.memory.as_raw());
                self.memory.write(
                    memory,
                    write.offset,
                    &self.lap.addresses.relocate_memory(write.offset, write.bytes),
                )?;
                self.timing.host_span(Activity::Upload, self.frame(), began);
            }
            Record::Note(Note::PhysicalDevice(physical)) => {
                drop(self.lap.physical_devices.insert(physical.handle, physical))
            }
            Record::Note(Note::Footprint(footprint)) => {
                let image = self.handles_of(footprint.device)?.get(HandleKind::Image, footprint.image);
                self.memory.set_footprint(image, footprint);
            }
            Record::Note(Note::Expected(expected)) => self.inspect_expected(&expected)?,
            Record::Note(_) | Record::Returned(..) => {}
        }
        Ok(())
    }

    pub fn handles_of(&self, recorded: u64) -> Result<&Handles> {
        self.lap.owners.get(&recorded).map(|&owner| &self.lap.devices[owner]).ok_or_else(|| unknown("a device"))
    }

    fn call(&mut self, call: &trace::Call, arena: &Arena) -> Result {
        let command = call.header.spelling.command();
        let returned = call.header.outcome.map(|outcome| outcome.returned).unwrap_or_default();
        self.lap.allocations += u64::from(command == Command::AllocateMemory);
        if crate::survey::creates_shaders(command) {
            self.lap.shader_creations += 1;
            if self.device.plan.changes.skips_idle && self.survey.idle.contains(&(self.lap.shader_creations - 1)) {
                return Ok(());
            }
        }
        let failed =
            matches!(command.info().returns, vklap_format::schema::Ty::Enum(_)) && returned.result().as_raw() < 0;
        // Of several pipelines, some may have been made all the same.
        if failed
            && !matches!(
                command,
                Command::CreateGraphicsPipelines | Command::CreateComputePipelines | Command::QueuePresentKHR
            )
        {
            return Ok(());
        }
        if command == Command::CreateDevice {
            let mut decoded = codec::decode(command, call.payload, arena, &mut Verbatim)?;
            // SAFETY: the pointer is decoded.
            let device = *unsafe { decoded.args::<args::CreateDevice>().p_device.as_ref() }
                .ok_or_else(|| unknown("a device"))?;
            self.lap.owners.insert(device.as_raw(), self.lap.devices.len());
            self.lap
                .devices
                .push(Handles::new(device, self.lap.physical_devices.get(&call.target()).cloned().unwrap_or_default()));
        }
        if command.info().scope != Scope::Device || call.target() == 0 {
            return Ok(());
        }
        let owner = *self.lap.owners.get(&call.target()).ok_or_else(|| unknown("a device, queue or command buffer"))?;
        let mut translator = Translator::new(&self.device, &self.lap.devices[owner], &self.lap.addresses);
        let decoded = codec::decode(command, call.payload, arena, &mut translator)?;
        let mut call = Call { decoded, owner, returned, last: translator.last };
        // What none of these takes is a question whose answer nobody needs, or a hint to a window system or debugger.
        for subject in [
            Self::queue_call,
            Self::wait_call,
            Self::resource_call,
            Self::swapchain_call,
            Self::durable_call,
            Self::object_call,
        ] {
            if subject(self, &mut call)? {
                break;
            }
        }
        Ok(())
    }

    /// What the last lap had to adjust, beyond what the plan foresaw.
    pub fn adjustments(&self) -> Vec<Adjustment> {
        let counted = [
            ("addresses", self.lap.addresses.relocated(), "Device addresses relocated in each lap"),
            ("memory", self.memory.shifted_buffers, "Buffers moved to suit the device's alignment or memory types"),
            ("memory", self.memory.repitched_images, "Linear images whose rows were moved to the device's pitch"),
            ("queues", self.queues.dropped_waits, "Semaphore waits dropped because the trace lacks their signal"),
        ];
        let counted = counted
            .into_iter()
            .filter(|row| row.1 > 0)
            .map(|(topic, count, text)| (topic, format!("{text}: {count}.")));
        let pools =
            self.descriptors.overflowed.then(|| ("descriptors", "Descriptor pools that ran out were extended.".into()));
        counted.chain(pools).map(|(topic, text)| Adjustment { topic: topic.into(), text }).collect()
    }

    /// Destroys the device after the last lap, and returns the instance, which has counted the validation errors.
    pub fn destroy(mut self) -> Result<crate::gpu::Instance> {
        self.durable.destroy(&self.device)?;
        self.passes.destroy(&self.device);
        self.pools.destroy(&self.device);
        self.queues.destroy(&self.device);
        self.timing.destroy(&self.device)?;
        drop(self.memory);
        self.device.destroy();
        Ok(self.device.instance)
    }
}
