//! The records of a span, one by one.

use super::{
    commands::{self, Seeing},
    findings::Reach,
    tracker::{Access, Tracked, Tracker, WHOLE},
};
use crate::{
    error::{Error, Fault, Result},
    os::SharedProgress,
    state::{Inputs, Key, Objects, State, Walk, binds_of, contents, resources::part},
    survey::{ObjectId, RecordNumber, Survey, batches},
};
use ash::vk::{self, Handle};
use rustc_hash::FxHashSet;
use vklap_format::{
    codec::{self, Arena, Decoded},
    schema::{
        Command, HandleKind, args,
        role::{DescriptorCall, Edge, MemoryCall, Role, SwapchainCall},
    },
    trace::{Call, CommandTable, MemoryWrite, Note, Place, Position, Record, Records, Trace},
    view::View,
};

struct Reader<'a> {
    survey: &'a Survey,
    commands: &'a CommandTable,
    tracked: Tracked,
    begun: FxHashSet<vk::CommandBuffer>,
    /// Until the next submission, what the device may reach by bytes in memory: buffers and structures by their addresses, and
    /// views and samplers by their descriptors.
    addressed: Vec<Key>,
    last_handover: Option<RecordNumber>,
}

fn update(tracker: &mut Tracker, call: &Decoded) {
    let mut write = |set: vk::DescriptorSet, write: View<vk::WriteDescriptorSet<'static>>| {
        let key = Key::of(tracker.device, set);
        tracker.tracked.reach.updated_sets.insert(key);
        if tracker.name(key).is_some_and(|id| tracker.tracked.bound_sets.contains(&id)) {
            contents(write).for_each(|content| _ = tracker.descriptor(write.descriptor_type, content));
        }
    };
    if let Some(args) = call.try_view::<args::UpdateDescriptorSetWithTemplate>() {
        args.data()
            .into_iter()
            .flat_map(|data| data.descriptor_writes())
            .for_each(|one| write(args.descriptor_set, one));
    } else if let Some(args) = call.try_view::<args::UpdateDescriptorSets>() {
        args.descriptor_writes().for_each(|one| write(one.dst_set, one));
        for copy in args.descriptor_copies() {
            let target = Key::of(tracker.device, copy.dst_set);
            tracker.tracked.reach.updated_sets.insert(target);
            tracker.objects.id(target).map(|id| tracker.tracked.bound_sets.remove(&id));
        }
    }
}

impl Reader<'_> {
    fn tracker<'t>(&'t mut self, state: &'t State, device: vk::Device) -> Tracker<'t> {
        Tracker { tracked: &mut self.tracked, survey: self.survey, objects: state.followed(), device }
    }

    fn record(&mut self, state: &State, record: &Record, arena: &Arena) -> Result {
        if Some(state.next_record) == self.last_handover {
            self.tracked.reach.lasting = lasting(state.followed(), self.tracked.start);
        }
        for (memory, mend) in self.survey.mends.of_record(state.next_record) {
            let is_inside = |write: &MemoryWrite| {
                write.offset <= mend.offset && mend.range().end <= part(write.offset, write.bytes.len() as u64).end
            };
            // A loop must undo it, and a trim must keep the bytes that it stands for.
            if !matches!(record, Record::MemoryWrite(write) if is_inside(write)) {
                let mut tracker = self.tracker(state, vk::Device::null());
                tracker.access((memory, mend.range()), Access::Read);
                tracker.memory(memory).written_by_host.insert(mend.range());
            }
        }
        match record {
            Record::Call(call) if State::took_effect(self.survey, state.next_record, call) => {
                self.call(state, call, arena)?
            }
            Record::MemoryWrite(write) if !write.bytes.is_empty() => {
                let mut tracker = self.tracker(state, write.device);
                if let Some(memory) = tracker.name(Key::of(write.device, write.memory)) {
                    tracker.memory(memory).written_by_host.insert(part(write.offset, write.bytes.len() as u64));
                }
            }
            Record::Note(Note::Expected(expected)) => {
                let Place::Memory { memory, offset } = expected.place else { return Ok(()) };
                let (device, range) = (Handle::from_raw(expected.device), part(offset, expected.bytes.len() as u64));
                let mut tracker = self.tracker(state, device);
                let memory = tracker.objects.id(Key::new(device, HandleKind::DeviceMemory, memory));
                let memory = memory.filter(|_| !range.is_empty());
                memory.into_iter().for_each(|memory| tracker.access((memory, range.clone()), Access::Read));
                if !memory.is_some_and(|memory| tracker.memory(memory).written_by_device.overlaps(&range)) {
                    self.tracked.reach.earlier_outputs.insert(state.next_record);
                }
            }
            _ => {}
        }
        Ok(())
    }

    fn call(&mut self, state: &State, call: &Call, arena: &Arena) -> Result {
        let (command, target, mut inputs) = (call.header.spelling.command(), call.target(), Inputs::default());
        let decoded = codec::decode_observed(command, call.payload, arena, &mut inputs)?;
        let device = match command.role() {
            Role::Recording(_) => state.recordings.get(Handle::from_raw(target)).map(|recording| recording.device),
            _ => state.followed().device_of_queue(target),
        };
        let device = device.unwrap_or(Handle::from_raw(target));
        let keys = inputs.keys(device);
        match command.role() {
            Role::Destroy(_) => return Ok(()),
            Role::Recording(Edge::Begin) => _ = self.begun.insert(Handle::from_raw(target)),
            Role::Memory(MemoryCall::GetAddress) if self.survey.uses_addresses() => {
                self.addressed.extend(keys.clone().find(|key| key.kind == HandleKind::Buffer))
            }
            Role::Descriptors(DescriptorCall::Get) => {
                self.addressed.extend(keys.clone().find(|key| key.kind == HandleKind::ImageView))
            }
            Role::BindSparse => bind_sparse(&mut self.tracker(state, device), Handle::from_raw(target), &decoded),
            Role::Descriptors(DescriptorCall::Update | DescriptorCall::UpdateWithTemplate) => {
                update(&mut self.tracker(state, device), &decoded)
            }
            Role::HostWrite => {
                let mut tracker = self.tracker(state, device);
                let mut seeing = Seeing { tracker: &mut tracker, handles: Vec::new() };
                codec::decode_observed(command, call.payload, arena, &mut seeing)?;
                let images = keys.clone().filter(|key| key.kind == HandleKind::Image);
                for key in images.filter(|_| command != Command::TransitionImageLayout) {
                    tracker.image(Handle::from_raw(key.handle), Access::ReadAndWrite);
                }
            }
            Role::Ignored(_) if command == Command::CopyImageToMemory => {
                let mut tracker = self.tracker(state, device);
                for key in keys.clone().filter(|key| key.kind == HandleKind::Image) {
                    tracker.image(Handle::from_raw(key.handle), Access::Read);
                }
            }
            Role::Submit => self.submit(state, &decoded)?,
            Role::Swapchain(SwapchainCall::Present) => _ = present(&mut self.tracker(state, device), &decoded),
            _ => {}
        }
        let mut tracker = self.tracker(state, device);
        keys.for_each(|key| _ = tracker.name(key));
        Ok(())
    }

    fn submit(&mut self, state: &State, call: &Decoded) -> Result {
        let objects = state.followed();
        let mut tracker =
            Tracker { tracked: &mut self.tracked, survey: self.survey, objects, device: Handle::from_raw(0) };
        let is_written = self.survey.follows_addresses
            || self.survey.has_descriptor_buffers()
            || self.survey.calls(Command::CmdCopyAccelerationStructureToMemoryKHR);
        let access = |is_written| if is_written { Access::ReadAndWrite } else { Access::Read };
        for key @ Key { device, kind, handle } in self.addressed.drain(..) {
            tracker.device = device;
            match kind {
                HandleKind::Buffer => tracker.buffer(Handle::from_raw(handle), WHOLE, access(is_written)),
                HandleKind::ImageView => {
                    tracker.view(Handle::from_raw(handle), access(objects.described.get(&key) == Some(&true)))
                }
                _ => tracker.name(key).map(drop),
            };
        }
        for batch in batches(call).0 {
            commands::batch(&mut tracker, Walk::new(&state.recordings, self.commands, &batch.primaries), &self.begun)?;
        }
        Ok(())
    }
}

/// Whatever reached a sparse buffer before reaches its new pages too.
fn bind_sparse(tracker: &mut Tracker, queue: vk::Queue, call: &Decoded) {
    let (objects, device) = (tracker.objects, tracker.device);
    let allocation = |memory| objects.id(Key::of(device, memory));
    for (key, binds) in binds_of(device, call).into_iter().flatten() {
        for bind in binds.bytes.iter().filter(|bind| key.kind == HandleKind::Buffer && bind.size > 0) {
            allocation(bind.memory)
                .into_iter()
                .for_each(|id| tracker.page((id, part(bind.memory_offset, bind.size)), Access::ReadAndWrite));
        }
        if key.kind == HandleKind::Image {
            tracker.image(Handle::from_raw(key.handle), Access::ReadAndWrite);
        }
        if let Some(pages) = tracker.old(key).and_then(|key| objects.resources.pages.get(&key)) {
            tracker.tracked.reach.rebound.entry(key).or_insert_with(|| pages.blank()).bind(queue, &binds, allocation);
        }
    }
}

fn present(tracker: &mut Tracker, call: &Decoded) -> Option<()> {
    let info = call.view::<args::QueuePresentKHR>().present_info()?;
    for (&swapchain, &index) in info.swapchains().iter().zip(info.image_indices()) {
        for image in tracker.objects.resources.images_in((Key::of(tracker.device, swapchain), index)) {
            tracker.image(Handle::from_raw(image.handle), Access::Read);
        }
    }
    Some(())
}

/// Those of [`Reach::lasting`], from the objects at the last submission. It has no image that may have
/// contents when it is bound.
fn lasting(objects: &Objects, start: RecordNumber) -> FxHashSet<ObjectId> {
    use HandleKind::{Buffer, BufferView, DeviceMemory, Framebuffer, Image, ImageView};
    let memory: FxHashSet<_> = objects.alive(DeviceMemory).filter_map(|key| objects.id(key)).collect();
    let can_last = |key: &Key| match (objects.resources.buffers.get(key), objects.resources.images.get(key)) {
        (Some(buffer), _) => buffer.place.is_some_and(|(within, _)| memory.contains(&within)),
        (_, Some(image)) => {
            let is_blank = !(image.is_linear()
                || image.is_preinitialized
                || image.kind.flags.contains(vk::ImageCreateFlags::ALIAS));
            is_blank && image.regions().any(|(within, _)| memory.contains(&within))
        }
        _ => true,
    };
    let is_on_old_device = |key: &Key| objects.id(Key::of(key.device, key.device)).is_some_and(|id| id.call < start);
    let alive = [DeviceMemory, Buffer, Image, BufferView, ImageView, Framebuffer]
        .into_iter()
        .flat_map(|kind| objects.alive(kind));
    alive
        .filter(can_last)
        .filter(is_on_old_device)
        .filter_map(|key| objects.id(key))
        .filter(|id| id.call >= start)
        .collect()
}

/// Shows `see` each record to before `end`, with the state before it.
pub fn follow(
    (trace, survey): (&Trace, &Survey),
    (state, records): (&mut State, &mut Records),
    end: Option<RecordNumber>,
    progress: &SharedProgress,
    mut see: impl FnMut(&State, &Record, &Arena) -> Result,
) -> Result<(), Error> {
    let mut arena = Arena::new();
    while end.is_none_or(|end| state.next_record < end) {
        let Some(record) = records.read()? else { break };
        match see(state, &record, &arena).and_then(|()| state.apply(survey, trace.commands(), &record, &arena)) {
            Err(Fault::Malformed(reason)) => return Err(records.damage(reason).into()),
            // Nothing but damage goes wrong without a device.
            _ => arena.reset(),
        }
        progress.beat();
    }
    Ok(())
}

/// Reads from `position`, where the program is in `state`, to before `end`. The state follows its objects.
pub fn find(
    (trace, survey): (&Trace, &Survey),
    (mut state, position): (State, Position),
    end: Option<RecordNumber>,
    progress: &SharedProgress,
) -> Result<Reach, Error> {
    let (objects, mut records) = (state.followed(), trace.records_from(position)?);
    let buffers = objects.resources.buffers.iter().filter(|(_, buffer)| buffer.has_address && survey.uses_addresses());
    let others = objects.alive(HandleKind::AccelerationStructureKHR).chain(objects.described.keys().copied());
    let mut reader = Reader {
        survey,
        commands: trace.commands(),
        tracked: Tracked { reach: Reach::default(), start: state.next_record, bound_sets: FxHashSet::default() },
        begun: FxHashSet::default(),
        last_handover: survey.edges.handover_before(end.unwrap_or(survey.edges.past_all)),
        addressed: buffers.map(|(&key, _)| key).chain(others).collect(),
    };
    follow((trace, survey), (&mut state, &mut records), end, progress, |state, record, arena| {
        reader.record(state, record, arena)
    })?;
    Ok(Reach { at_end: state.objects.unwrap_or_default(), ..reader.tracked.reach })
}
