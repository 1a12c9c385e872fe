//! Which handler takes each record. No match here has a default, so a new role or kind of object does not compile until
//! it is handled.

use super::{
    call::{Call, required},
    captures, descriptors, endings,
    keeping::Keeping,
    memory, objects, polls, presents, questions,
    queues::{self, Before},
    submitter::Submitter,
    waits,
};
use crate::{
    adapt::{DepthTexel, Live},
    error::{Fault, Result},
    state::{Moment, State},
    survey::{RecordNumber, Survey},
    verify::Verifier,
};
use ash::vk::{self, Handle};
use std::{sync::Arc, time::Instant};
use vklap_format::{
    Malformed, Nanos, ThreadId,
    codec::Arena,
    results::Activity,
    schema::{
        Command, EnumId, HandleKind, args,
        role::{DescriptorCall, Edge, MemoryCall, Role, SwapchainCall},
    },
    trace::{self, CallHeader, Cue, MemoryWrite, Note, Record},
};

/// All that records act on, apart from the [`State`].
pub struct Router {
    pub survey: Arc<Survey>,
    pub live: Live,
    pub submitter: Submitter,
    pub verifier: Verifier,
    /// While a trimmed trace writes depth texels: their recorded format.
    pub depth_upload: Option<vk::Format>,
}

impl Router {
    /// Ends all that the last lap has left, and forgets it.
    pub fn clear(&mut self) -> Result {
        self.close_devices()?;
        self.live.begin_lap();
        self.submitter.begin_lap();
        self.verifier.expectations = Default::default();
        Ok(())
    }

    pub fn close_devices(&mut self) -> Result {
        endings::close_devices(&mut self.live, &mut self.submitter)
    }

    /// A record in its turn in a lap.
    #[inline]
    pub fn play(&mut self, before: Before, record: &Record, arena: &Arena) -> Result {
        let Moment { record: number, call: call_number, frames, .. } = before.moment;
        if let Record::Call(call) = record {
            let is_submit = call.header.spelling.command().role() == Role::Submit;
            self.submitter.filler.progress.set_call(
                call.header.spelling,
                if is_submit { frames.current } else { frames.awaited },
                call_number,
            );
        }
        self.submitter.frames = frames;
        self.record(before, number, record, arena)
    }

    pub fn record(&mut self, before: Before, number: RecordNumber, record: &Record, arena: &Arena) -> Result {
        match record {
            Record::Call(call) if State::took_effect(&self.survey, number, call) => {
                self.call(before, number, call, arena)?
            }
            Record::MemoryWrite(write) => self.write(number, write)?,
            Record::Note(Note::PhysicalDevice(physical)) => self.live.devices.describe_physical(physical.clone()),
            Record::Note(Note::Footprint(footprint)) => {
                let image = self.live.devices.of(footprint.device)?.get(HandleKind::Image, footprint.image);
                self.live.memory.set_footprint(image, footprint.clone());
            }
            Record::Note(Note::Expected(expected)) => {
                self.verifier.expect(&mut self.live, expected, self.submitter.frames.awaited)?
            }
            Record::Note(note) if let Some(cue) = Cue::of(note) => self.cue(number, cue)?,
            // Blocks change only the state, and the survey has read the rest.
            Record::Block(..)
            | Record::Call(_)
            | Record::Returned(..)
            | Record::Note(Note::Hidden(_) | Note::Warning(_) | Note::Setting { .. }) => {}
        }
        Ok(())
    }

    /// A call of the replayer's own with these recorded arguments. It waits for that.
    pub fn bind_sparse(&mut self, payload: &[u8], arena: &Arena) -> Result {
        let spelling = Command::QueueBindSparse.spellings().next().expect("every command has a spelling");
        let header = CallHeader { spelling, thread: ThreadId(0), start: Nanos(0), outcome: None, ends_frame: false };
        let call = Call::translate(&self.live, RecordNumber(0), &trace::Call { header, payload }, arena)?;
        queues::bind_sparse(&mut self.live, &mut self.submitter, &call)?;
        self.submitter.wait_for_all()
    }

    fn cue(&mut self, number: RecordNumber, cue: Cue) -> Result {
        match cue {
            Cue::DepthTexels(format) => self.depth_upload = Some(format),
            Cue::Occlusion { device, pool, query, samples } => {
                let pool = self.live.devices.of(device.as_raw())?.get(HandleKind::QueryPool, pool.as_raw());
                self.live.carried_counts.set(pool, query, samples);
            }
            Cue::Captured { device, is_memory, handle, opaque } if self.live.device.plan.changes.keeps_addresses => {
                let kind = if is_memory { HandleKind::DeviceMemory } else { HandleKind::Buffer };
                self.live.relocation.captured.insert((device, kind, handle), opaque);
            }
            Cue::Available { device, pool, first, count } => {
                let pool = self.live.devices.of(device.as_raw())?.get(HandleKind::QueryPool, pool.as_raw());
                polls::follow_submissions(&self.survey, &mut self.submitter, number)?;
                polls::wait_for_queries(&self.live, &mut self.submitter, pool, (first, count))?;
            }
            Cue::Tiles { device, image, tiles } => {
                let image = self.live.devices.of(device.as_raw())?.get(HandleKind::Image, image.as_raw());
                self.live.sparse.note(image, tiles);
            }
            // The survey has read the rest.
            _ => {}
        }
        Ok(())
    }

    fn write(&mut self, number: RecordNumber, write: &MemoryWrite) -> Result {
        let (began, live) = (Instant::now(), &mut self.live);
        let memory = live.devices.of(write.device.as_raw())?.get(HandleKind::DeviceMemory, write.memory.as_raw());
        let (offset, bytes) = match self.depth_upload {
            None => {
                let (bytes, patches) = live.relocation.write(number, (memory, write.offset), write.bytes);
                live.patch(patches)?;
                (write.offset, bytes)
            }
            Some(format) => {
                let own = live.device.plan.changes.value(EnumId::Format, format.as_raw().into());
                let [from, to] = [format, vk::Format::from_raw(own as i32)].map(DepthTexel::of);
                ((write.offset / from.bytes() as u64).saturating_mul(to.bytes() as u64), from.convert(write.bytes, to))
            }
        };
        live.memory.write(&live.device, memory, offset, &bytes)?;
        self.submitter.host_span(Activity::Upload, began);
        Ok(())
    }

    fn call(&mut self, before: Before, number: RecordNumber, recorded: &trace::Call, arena: &Arena) -> Result {
        let (Self { survey, live, submitter, verifier, depth_upload }, command) =
            (self, recorded.header.spelling.command());
        // Translating is most of the cost of a call, so it is left to the arms that need it.
        macro_rules! handle {
            (|$call:ident| $handler:expr) => {{
                let $call = &mut Call::translate(live, number, recorded, arena)?;
                $handler
            }};
        }
        match command.role() {
            // Destroying a null device is allowed, and does nothing.
            Role::Destroy(_) if recorded.target() == 0 => {}
            Role::Create(_) if live.skips_creation(survey, number) => {}
            Role::Create(kind) => match Keeping::of(kind) {
                Keeping::Cached => handle!(|call| objects::create_cached(live, submitter, call, kind)?),
                Keeping::Real => handle!(|call| objects::create_real(live, submitter, call, kind)?),
                Keeping::StandIn => handle!(|call| {
                    objects::create_stand_in(live, call, kind)?;
                    if kind == HandleKind::DeviceMemory && live.device.plan.changes.keeps_addresses {
                        captures::allocate(live, submitter, call)?;
                    }
                }),
                Keeping::DescriptorSet => handle!(|call| descriptors::allocate(live, call)?),
                Keeping::CommandBuffer => handle!(|call| objects::allocate_command_buffers(live, call)),
                Keeping::Device => objects::create_device(live, recorded, arena)?,
                Keeping::Nothing => {}
            },
            Role::Destroy(kind) => match Keeping::of(kind) {
                Keeping::Cached => {
                    handle!(|call| live.cache.release(kind, live.devices[call.owner].live(kind, call.recorded(kind))))
                }
                Keeping::Real | Keeping::StandIn => {
                    handle!(|call| endings::release(live, submitter, call.owner, kind, call.recorded(kind))?)
                }
                Keeping::DescriptorSet => handle!(|call| descriptors::free(live, call)?),
                Keeping::CommandBuffer => handle!(|call| objects::free_command_buffers(live, call)),
                Keeping::Device => handle!(|call| endings::close_device(live, submitter, call.owner)?),
                Keeping::Nothing => {}
            },
            Role::Name => handle!(|call| objects::name(live, call)?),
            Role::Memory(MemoryCall::BindBuffer) => handle!(|call| memory::bind_buffers(live, call)?),
            Role::Memory(MemoryCall::BindImage) => handle!(|call| memory::bind_images(live, submitter, call)?),
            Role::Memory(MemoryCall::GetAddress) => handle!(|call| memory::get_address(live, survey, call)?),
            Role::Memory(MemoryCall::GetStructureAddress) => handle!(|call| questions::structure_address(live, call)?),
            Role::GetGroupHandles => handle!(|call| questions::group_handles(live, call)),
            Role::Descriptors(DescriptorCall::Get) => handle!(|call| questions::descriptor(live, call)?),
            Role::Descriptors(DescriptorCall::GetOffset) => handle!(|call| questions::binding_offset(live, call)),
            Role::BindSparse => handle!(|call| queues::bind_sparse(live, submitter, call)?),
            Role::Descriptors(DescriptorCall::Update) | Role::HostWrite => handle!(|call| {
                if let Some(reset) = call.decoded.try_view::<args::ResetQueryPool>() {
                    live.carried_counts.reset(reset.query_pool, reset.first_query, reset.query_count);
                }
                live.device.forward(live.device.handle(), &mut call.decoded)?
            }),
            Role::Descriptors(DescriptorCall::UpdateWithTemplate) => {
                handle!(|call| descriptors::update_with_template(live, call)?)
            }
            Role::Descriptors(DescriptorCall::ResetPool) => handle!(|call| descriptors::reset_pool(live, call)?),
            Role::Recording(Edge::End) => {
                let owner = live.devices.owner(recorded.target())?;
                live.devices[owner].end_recording(Handle::from_raw(recorded.target()));
            }
            Role::GetQueue => handle!(|call| queues::get(live, submitter, call)?),
            Role::QueueLabel(edge) => handle!(|call| queues::label(submitter, call, edge)?),
            Role::Submit => {
                *depth_upload = None;
                let ticket = handle!(|call| queues::submit(live, submitter, verifier, before, call)?);
                submitter.polled.extend(survey.polls.awaited.contains(&number).then_some((number, ticket)));
            }
            Role::Swapchain(SwapchainCall::GetImages) => handle!(|call| presents::get_images(live, call)?),
            Role::Swapchain(SwapchainCall::Acquire) => handle!(|call| presents::acquire(live, submitter, call)?),
            Role::Swapchain(SwapchainCall::Present) => {
                handle!(|call| presents::present(live, submitter, verifier, call)?)
            }
            Role::Wait(awaited) => handle!(|call| waits::wait(live, submitter, call, awaited)?),
            Role::Poll(polled) => handle!(|call| polls::poll(survey, live, submitter, call, polled)?),
            Role::ResetFences => handle!(|call| waits::reset_fences(submitter, call)),
            Role::SignalSemaphore => handle!(|call| waits::signal_semaphore(submitter, call)?),
            Role::Ignored(_) if command == Command::CopyImageToMemory && verifier.awaits_host_copy() => {
                handle!(|call| {
                    let info = required(call.decoded.view::<args::CopyImageToMemory>().copy_image_to_memory_info())?;
                    let image = (recorded.target(), call.recorded(HandleKind::Image));
                    verifier.see_host_copy(live, image, info, submitter.frames.awaited)?
                })
            }
            // Beginning a command buffer changes only the state.
            Role::Recording(Edge::Begin) | Role::Question | Role::Ignored(_) => {}
            Role::Refused(what) => return Err(Fault::Unsupported(format!("vklap does not replay {what}"))),
            Role::Cmd(_) => return Err(Malformed::new("a command is outside any command buffer").into()),
        }
        Ok(())
    }
}
