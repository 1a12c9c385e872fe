//! The records of a trace, one by one.

use super::{
    bound::{Points, Table},
    by_value::ByValue,
    contents::Giver,
    follower::{Follower, Undecided},
    ledger::Target,
    memory::Region,
    shaders::{Shader, Shaders},
};
use crate::{
    error::Fault,
    plan::Sizes,
    state::{Key, POINTS, State, Step, Walk, binding_tables, point_of, resources::part},
    survey::{Mends, RecordNumber, Survey, batches},
};
use ash::vk::{self, Handle};
use std::{collections::BTreeMap, ops::Range, rc::Rc, sync::Arc};
use vklap_format::{
    CallNumber, ReadError,
    codec::{self, Arena, Decoded, Verbatim},
    schema::{
        Command, HandleKind, args,
        role::{Cmd, MemoryCall, Role, Setting, Work},
    },
    trace::{CommandTable, Record, Trace},
};

/// The steps that following shaders may take: in any trace, for each call that runs, and for each word that is written.
const STEPS: [usize; 3] = [1 << 24, 256, 8];
/// The most shaders that a doubt names.
const NAMED: usize = 3;

enum Stop {
    Undecided(Undecided),
    Fault(Fault),
}

impl From<Undecided> for Stop {
    fn from(reason: Undecided) -> Self {
        Self::Undecided(reason)
    }
}

impl<T: Into<Fault>> From<T> for Stop {
    fn from(fault: T) -> Self {
        Self::Fault(fault.into())
    }
}

struct Reader<'a> {
    survey: &'a Survey,
    commands: &'a CommandTable,
    shaders: Shaders,
    follower: Follower,
    by_value: Option<ByValue>,
    /// By module, the first shader that ran with addresses in its code.
    followers: BTreeMap<usize, Rc<Shader>>,
    /// Submissions that may not run before a later signal, and so read what the host writes until then. Each comes with
    /// its own signal, if it is one that waits.
    stalled: Vec<(Option<RecordNumber>, Vec<vk::CommandBuffer>)>,
}

impl Reader<'_> {
    fn write(&mut self, (memory, range): Region, bytes: &[u8], from: (Giver, u64)) {
        let Follower { memory: all, ledger, steps, .. } = &mut self.follower;
        all.write((memory, range.start), &bytes[..bytes.len().min((range.end - range.start) as usize)], from);
        *steps += STEPS[2] * bytes.len() / 4;
        self.by_value.iter_mut().for_each(|by_value| by_value.region(all, ledger, (memory, range.clone())));
    }

    fn record(&mut self, state: &State, record: &Record, arena: &Arena) -> Result<(), Stop> {
        match record {
            Record::MemoryWrite(write) => {
                let Some(memory) = state.followed().id(Key::of(write.device, write.memory)) else { return Ok(()) };
                let giver = Giver::Host { memory, written: state.next_record, copied: None };
                let range = part(write.offset.min(1 << 62), write.bytes.len() as u64);
                self.write((memory, range), write.bytes, (giver, write.offset));
            }
            Record::Call(call) if State::took_effect(self.survey, state.next_record, call) => {
                let command = call.header.spelling.command();
                let decoded = codec::decode(command, call.payload, arena, &mut Verbatim)?;
                self.call(
                    state,
                    Handle::from_raw(call.target()),
                    &decoded,
                    call.header.outcome.map_or(0, |it| it.returned.0),
                );
                if command.role() == Role::Submit {
                    let primaries: Vec<_> = batches(&decoded).0.into_iter().flat_map(|batch| batch.primaries).collect();
                    self.submit(state, &primaries)?;
                    if self.survey.edges.stalls.contains(&state.next_record.next()) {
                        self.stalled.push((self.survey.releases.get(&state.next_record).copied(), primaries));
                        return Ok(());
                    }
                }
                self.release(state)?;
            }
            _ => {}
        }
        Ok(())
    }

    fn release(&mut self, state: &State) -> Result<(), Stop> {
        let now = state.next_record;
        if self.stalled.iter().any(|(signal, _)| signal.is_some_and(|signal| signal <= now)) {
            let due: Vec<_> =
                self.stalled.extract_if(.., |(signal, _)| signal.is_none_or(|signal| signal <= now)).collect();
            for (_, primaries) in due {
                let is_there = |primary: &&vk::CommandBuffer| state.recordings.get(**primary).is_some();
                self.submit(state, &Vec::from_iter(primaries.iter().filter(is_there).copied()))?;
            }
        }
        Ok(())
    }

    fn call(&mut self, state: &State, device: vk::Device, call: &Decoded, returned: u64) -> Option<()> {
        let (objects, Follower { memory, ledger, .. }) = (state.followed(), &mut self.follower);
        match call.command().role() {
            Role::Create(HandleKind::ShaderModule | HandleKind::Pipeline | HandleKind::ShaderEXT) => {
                for shader in self.shaders.see(device, call, state.next_call)? {
                    self.by_value.as_mut()?.words(memory, ledger, shader.constants.values().copied());
                }
            }
            Role::Memory(MemoryCall::GetAddress) => {
                let buffer = Key::of(device, call.view::<args::GetBufferDeviceAddress>().info()?.buffer);
                let (within, bytes) = objects.resources.buffers.get(&buffer)?.locate(0..u64::MAX)?;
                let target = Target { address: returned, memory: within, bytes, asked: state.next_record };
                let recycled = memory.add_target(buffer, Some(target).filter(|target| target.bytes.end < 1 << 62)?)?;
                self.by_value.as_mut()?.recycle(memory, ledger, recycled);
            }
            Role::Memory(MemoryCall::GetStructureAddress)
                if self.survey.converts_addresses || self.by_value.is_some() =>
            {
                let structure =
                    call.view::<args::GetAccelerationStructureDeviceAddressKHR>().info()?.acceleration_structure;
                let target = Target {
                    address: returned,
                    memory: objects.id(Key::of(device, structure))?,
                    bytes: 0..0,
                    asked: state.next_record,
                };
                let target = self.survey.converts_addresses.then_some(target);
                memory.add_structure(Key::of(device, structure), returned, target);
            }
            Role::Destroy(HandleKind::AccelerationStructureKHR) => memory.remove_target(Key::of(
                device,
                call.view::<args::DestroyAccelerationStructureKHR>().acceleration_structure,
            )),
            Role::Destroy(HandleKind::Buffer) => {
                memory.remove_target(Key::of(device, call.view::<args::DestroyBuffer>().buffer))
            }
            Role::Destroy(HandleKind::DeviceMemory) => {
                memory.allocations.remove(&objects.id(Key::of(device, call.view::<args::FreeMemory>().memory))?);
            }
            _ => {}
        }
        Some(())
    }

    fn submit(&mut self, state: &State, primaries: &[vk::CommandBuffer]) -> Result<(), Stop> {
        let (mut walk, mut arena) = (Walk::new(&state.recordings, self.commands, primaries), Arena::new());
        let (mut points, mut device) = (Points::default(), vk::Device::null());
        // Whether an action would find what the last one did.
        let mut is_seen = [None; POINTS.len()];
        self.follower.begin_submission();
        while let Some((_, step)) = walk.step()? {
            self.follower.steps += STEPS[1];
            let call = match step {
                Step::Enter { recording, .. } => {
                    device = recording.device;
                    continue;
                }
                Step::Call(call) => call,
                Step::Leave { .. } => continue,
            };
            let command = call.spelling.command();
            let decode = |arena| codec::decode(command, call.payload, arena, &mut Verbatim);
            match command.role() {
                Role::Cmd(Cmd::SetState(Setting::Shaders | Setting::Inputs | Setting::PushDescriptors)) => {
                    points.see(&decode(&arena)?, (device, walk.call_number()), &self.shaders);
                    is_seen = [None; POINTS.len()];
                }
                Role::Cmd(Cmd::Action(work)) if let Some(point) = point_of(work) => {
                    if work == Work::Trace {
                        (points.0[point].tables, is_seen[point]) = (self.tables(&decode(&arena)?), None);
                    }
                    if is_seen[point] != Some(self.follower.memory.changes) {
                        self.run(state, device, &points, point)?;
                        is_seen[point] = Some(self.follower.memory.changes);
                    }
                }
                Role::Cmd(Cmd::Action(Work::WriteBuffer)) => {
                    let steps = self.transfer(state, (device, walk.call_number()), &decode(&arena)?);
                    if self.by_value.is_none() {
                        self.follower.spend(steps.unwrap_or(0))?;
                    }
                }
                _ => {}
            }
            arena.reset();
        }
        Ok(())
    }

    fn tables(&self, call: &Decoded) -> Option<Vec<Table>> {
        use vk::ShaderStageFlags as Stages;
        let handle = Sizes::recorded(self.survey).handle;
        let hits = Stages::ANY_HIT_KHR | Stages::CLOSEST_HIT_KHR | Stages::INTERSECTION_KHR;
        let table = |(stages, given): (Stages, vk::StridedDeviceAddressRegionKHR)| {
            let stride = if given.stride == 0 { given.size } else { given.stride }.min(1 << 32);
            let data = self
                .follower
                .memory
                .region(given.device_address.checked_add(handle)?, given.size.checked_sub(handle)?)?;
            Some(Table { stages, data, stride: stride as usize, length: stride.checked_sub(handle)? })
        };
        let all =
            [Stages::RAYGEN_KHR, Stages::MISS_KHR, hits, Stages::CALLABLE_KHR].into_iter().zip(binding_tables(call)?);
        Some(all.filter_map(table).collect())
    }

    fn run(&mut self, state: &State, device: vk::Device, points: &Points, point: usize) -> Result<(), Undecided> {
        let bound = &points.0[point];
        if let Some(by_value) = &mut self.by_value {
            by_value.words(&self.follower.memory, &mut self.follower.ledger, bound.constants.iter().flatten().copied());
            return Ok(());
        }
        for shader in bound.shaders() {
            self.follower.run(shader, bound, (state.followed(), device))?;
            if shader.code.flow().is_some_and(|flow| flow.follows) {
                self.followers.entry(shader.code.number).or_insert_with(|| shader.clone());
            }
        }
        Ok(())
    }

    /// Returns how many steps it took.
    fn transfer(&mut self, state: &State, (device, number): (vk::Device, CallNumber), call: &Decoded) -> Option<usize> {
        let buffers = &state.followed().resources.buffers;
        let locate = |buffer: vk::Buffer, part: Range<u64>| {
            buffers.get(&Key::of(device, buffer))?.locate(part).filter(|(_, range)| range.end < 1 << 62)
        };
        macro_rules! copy {
            ($copy:expr) => {{
                let (copy, mut steps) = ($copy, 0);
                // Values are taken for addresses where the host gives them.
                for region in copy.regions().into_iter().filter(|_| self.by_value.is_none()) {
                    let from = locate(copy.src_buffer, part(region.src_offset, region.size))?;
                    let to = locate(copy.dst_buffer, part(region.dst_offset, region.size))?;
                    steps += self.follower.memory.copy(from, to, state.next_record);
                }
                return Some(steps);
            }};
        }
        let from = (Giver::Command(number), 0);
        match call.command() {
            Command::CmdCopyBuffer => copy!(call.view::<args::CmdCopyBuffer>()),
            Command::CmdCopyBuffer2 => copy!(call.view::<args::CmdCopyBuffer2>().copy_buffer_info()?),
            Command::CmdUpdateBuffer => {
                let update = call.view::<args::CmdUpdateBuffer>();
                self.write(locate(update.dst_buffer, part(update.dst_offset, update.data_size))?, update.data(), from);
            }
            Command::CmdFillBuffer => {
                let fill = call.view::<args::CmdFillBuffer>();
                let region = locate(fill.dst_buffer, part(fill.dst_offset, fill.size))?;
                match fill.size {
                    4 => self.write(region, &fill.data.to_le_bytes(), from),
                    _ => self.follower.memory.clear(region),
                }
            }
            _ => {}
        }
        None
    }

    fn finish(self, by_value: Option<String>) -> Mends {
        let Follower { ledger, guessers, .. } = self.follower;
        let named = |names: Vec<&str>| match names.split_at_checked(NAMED).filter(|(_, rest)| !rest.is_empty()) {
            Some((first, rest)) => format!("{} and {} more", first.join(", "), rest.len()),
            None => names.join(", "),
        };
        let lost = self.followers.values().filter(|shader| !shader.code.has_followed.get());
        let (lost, guessers) =
            (named(lost.map(|it| &*it.name).collect()), named(guessers.iter().map(|it| &**it).collect()));
        let guess = "the recorded device addresses are small enough to be ordinary numbers, and some numbers may be taken for addresses";
        let lost = (!lost.is_empty()).then(|| format!("no device address was found for {lost} to follow"));
        let doubts = [
            lost.clone(),
            (!guessers.is_empty()).then(|| format!("{guess}: any word of a buffer may be one to {guessers}")),
            by_value
                .as_ref()
                .filter(|_| self.by_value.is_some_and(|it| it.has_guessed))
                .map(|reason| format!("{guess}: {reason}")),
        ];
        let doubts =
            doubts.into_iter().flatten().chain(ledger.doubts.iter().map(|doubt| doubt.text().into())).collect();
        Mends { by_value, doubts, lost, ..ledger.mends }
    }
}

/// Finds where a trace has device addresses, so that a [plan](crate::plan::Plan) made from `survey` can tell its doubts
/// about them. `survey` is of that trace.
pub fn find_addresses(trace: &Trace, survey: &mut Survey) -> Result<(), ReadError> {
    find_watched(trace, survey, || ())
}

/// The same, and calls `progress` for each record.
pub fn find_watched(trace: &Trace, survey: &mut Survey, progress: impl Fn()) -> Result<(), ReadError> {
    let mut by_value = None;
    'anew: while survey.follows_addresses {
        let (shaders, followers, stalled) = Default::default();
        let (commands, mut follower) = (trace.commands(), Follower::default());
        (follower.steps, follower.memory.addresses) = (STEPS[0], survey.addresses.clone());
        let guess = by_value.is_some().then(ByValue::default);
        let mut reader = Reader { survey, commands, shaders, follower, by_value: guess, followers, stalled };
        let (mut state, mut records, mut arena) = (State::new(survey, true), trace.records(), Arena::new());
        while let Some(record) = records.read()? {
            match reader
                .record(&state, &record, &arena)
                .and_then(|()| Ok(state.apply(survey, commands, &record, &arena)?))
            {
                Err(Stop::Undecided(Undecided(reason))) => {
                    by_value = Some(reason);
                    continue 'anew;
                }
                Err(Stop::Fault(Fault::Malformed(reason))) => return Err(records.damage(reason)),
                // Nothing but damage goes wrong without a device.
                _ => arena.reset(),
            }
            progress();
        }
        survey.mends = Arc::new(reader.finish(by_value));
        break;
    }
    Ok(())
}
