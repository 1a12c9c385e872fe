//! Walks the records, and shows every struct of every call to the rules.

use super::{
    CallPlace, Limit, Need, Survey, Uses, buffers::Buffers, descriptors::Descriptors, devices::Devices, images::Images,
    pipelines::Pipelines, skim::Skim,
};
use crate::gpu::Feature;
use ash::vk::{self, Handle};
use rustc_hash::FxHashMap;
use vklap_format::{
    Malformed,
    codec::{self, Arena, DecodeHooks, Decoded, pointers},
    schema::{Command, EnumId, Scope, Shape, StructId, Ty},
    trace::{BlockHeader, Call, Note, Place, Record, Trace},
};

/// A live object: its recorded device and its handle.
pub type Key = (vk::Device, u64);

/// # Safety
/// `at` is a decoded `T`, whose arena outlives the result.
pub unsafe fn view<'a, T>(at: *const u8) -> &'a T {
    // SAFETY: the caller vouches for it.
    unsafe { &*at.cast() }
}

pub struct Scanner {
    pub survey: Survey,
    pub site: CallPlace,
    /// The recorded device of the call in hand.
    pub device: vk::Device,
    /// Where needs go while a call creates shaders or pipelines, which count only once they are bound.
    pub deferred: Option<Uses>,
    pub devices: Devices,
    pub images: Images,
    pub buffers: Buffers,
    pub descriptors: Descriptors,
    pub pipelines: Pipelines,
    /// By [`EnumId`], the flags or the values below 64 that are noted already.
    noted_values: Vec<u64>,
    /// By [`Command`].
    commands: Vec<(bool, Option<Skim>)>,
    /// Whether the call in hand is the first to need something.
    is_cited: bool,
    /// What such calls created: its call, element and kind.
    cited: FxHashMap<Key, (u64, u32, &'static str)>,
}

impl DecodeHooks for Scanner {
    #[inline]
    fn enumerant(&mut self, id: EnumId, recorded: i64) -> i64 {
        let bits =
            if id.info().is_flags { Some(recorded as u64) } else { (0..64).contains(&recorded).then(|| 1 << recorded) };
        if bits.is_none_or(|bits| bits & !self.noted_values[id as usize] != 0) {
            self.note_value(id, recorded, bits.unwrap_or(0));
        }
        recorded
    }

    unsafe fn structure(&mut self, id: StructId, at: *mut u8) {
        // SAFETY: the decoder passes a whole `id`.
        unsafe {
            if !id.info().extends.is_empty() && !Feature::is_holder(id) && !super::state::is_neutral(id, at) {
                self.need(Need::Struct(id));
            }
            self.device_rules(id, at);
            self.image_rules(id, at);
            self.buffer_rules(id, at);
            self.descriptor_rules(id, at);
            self.state_rules(id, at);
            self.pipeline_rules(id, at);
            match id {
                StructId::DebugUtilsObjectNameInfoEXT => {
                    let info: &vk::DebugUtilsObjectNameInfoEXT = view(at);
                    self.name(info.object_handle, &pointers::text(info.p_object_name));
                }
                StructId::DebugMarkerObjectNameInfoEXT => {
                    let info: &vk::DebugMarkerObjectNameInfoEXT = view(at);
                    self.name(info.object, &pointers::text(info.p_object_name));
                }
                _ => {}
            }
        }
    }
}

/// Shows a call to no rule.
struct Unseen;

impl DecodeHooks for Unseen {}

impl Scanner {
    pub fn new() -> Self {
        Self {
            survey: Survey::default(),
            site: CallPlace { call: 0, element: 0, command: Command::CreateInstance },
            device: vk::Device::null(),
            deferred: None,
            devices: Devices::default(),
            images: Images::default(),
            buffers: Buffers::default(),
            descriptors: Descriptors::default(),
            pipelines: Pipelines::default(),
            noted_values: vec![0; EnumId::COUNT],
            commands: Command::ALL.iter().map(|&command| (false, Skim::of(command))).collect(),
            is_cited: false,
            cited: FxHashMap::default(),
        }
    }

    pub fn finish(mut self) -> Survey {
        self.finish_pipelines();
        self.finish_devices();
        self.survey
    }

    pub fn key(&self, handle: impl Handle) -> Key {
        (self.device, handle.as_raw())
    }

    /// The call in hand, as a place that a message may name.
    pub fn cite(&mut self) -> CallPlace {
        self.is_cited = true;
        self.site
    }

    pub fn need(&mut self, need: Need) {
        if !self.survey.uses.needs.contains_key(&need) {
            let site = self.cite();
            self.deferred.as_mut().unwrap_or(&mut self.survey.uses).needs.entry(need).or_insert(site);
        }
    }

    #[inline]
    pub fn feature_if(&mut self, used: bool, name: &'static str) {
        if used {
            self.need(Need::Feature(Feature(name)));
        }
    }

    pub fn limit(&mut self, name: &'static str, value: impl Into<u64>) {
        self.bound(Limit(name, None), value.into());
    }

    /// A limit that is an array.
    pub fn limits(&mut self, name: &'static str, values: &[u32]) {
        (0..).zip(values).for_each(|(index, &value)| self.bound(Limit(name, Some(index)), value.into()));
    }

    fn bound(&mut self, limit: Limit, value: u64) {
        let reached = |uses: &Uses| uses.reaches(limit, value);
        if value > 0 && !reached(&self.survey.uses) && !self.deferred.as_ref().is_some_and(reached) {
            let site = self.cite();
            self.deferred.as_mut().unwrap_or(&mut self.survey.uses).limits.insert(limit, (value, site));
        }
    }

    fn note_value(&mut self, id: EnumId, value: i64, bits: u64) {
        let all_stages = id == EnumId::ShaderStageFlagBits && value == i64::from(vk::ShaderStageFlags::ALL.as_raw());
        if all_stages {
            return;
        }
        if self.deferred.is_none() {
            self.noted_values[id as usize] |= bits;
        }
        let flags = (0..64).map(|bit| 1 << bit).filter(|flag| value & flag != 0 && id.info().is_flags);
        // A field that Vulkan ignores may hold anything.
        for value in
            flags.chain((!id.info().is_flags).then_some(value)).filter(|&value| id.info().find(value).is_some())
        {
            self.need(Need::Value(id, value));
        }
    }

    fn name(&mut self, handle: u64, name: &str) {
        if let Some(&(call, element, kind)) = self.cited.get(&(self.device, handle)) {
            let words = kind[2..].trim_end_matches("EXT").trim_end_matches("KHR").chars();
            let kind: String = words.flat_map(|c| c.is_uppercase().then_some(' ').into_iter().chain([c])).collect();
            self.survey.names.insert((call, element), format!("{} {name:?}", kind.trim().to_lowercase()));
        }
    }

    #[inline]
    fn enter(&mut self, command: Command) {
        self.site = CallPlace { call: self.site.call + 1, element: 0, command };
        if !self.commands[command as usize].0 {
            self.commands[command as usize].0 = true;
            self.need(Need::Command(command));
        }
    }

    pub fn record(&mut self, trace: &Trace, record: &Record, arena: &Arena) -> Result<(), Malformed> {
        match record {
            Record::Block(header, calls) => return self.block(trace, header, calls, arena),
            Record::Call(call) => self.call(call, arena)?,
            Record::MemoryWrite(write) => self.touch((write.device, write.memory.as_raw())),
            Record::Note(Note::Expected(expected)) => {
                if let Place::Memory { memory, .. } = expected.place {
                    self.touch((vk::Device::from_raw(expected.device), memory));
                }
            }
            _ => {}
        }
        self.survey.census.add(trace, record)
    }

    fn call(&mut self, call: &Call, arena: &Arena) -> Result<(), Malformed> {
        let (command, info) = (call.header.spelling.command(), call.header.spelling.command().info());
        // Of several pipelines, some may be made though the call fails.
        let failed = !matches!(command, Command::CreateGraphicsPipelines | Command::CreateComputePipelines)
            && info.returns == Ty::Enum(EnumId::Result)
            && call.header.outcome.is_some_and(|outcome| outcome.returned.result().as_raw() < 0);
        let is_query =
            (info.scope != Scope::Device && command != Command::CreateDevice) || info.name.starts_with("vkGet");
        if failed || is_query {
            self.site.call += 1;
            self.count_unreplayed(command);
            let decoded = codec::decode(command, call.payload, arena, &mut Unseen)?;
            if !failed {
                self.device = vk::Device::from_raw(call.target());
                self.answered(decoded);
            }
            return Ok(());
        }
        self.enter(command);
        (self.device, self.is_cited) = (vk::Device::from_raw(call.target()), false);
        self.begin_creation(command);
        let decoded = codec::decode(command, call.payload, arena, self)?;
        if command != Command::CreateDevice {
            let (kind, created) = created(&decoded);
            for (element, &handle) in (0..).zip(created) {
                match self.is_cited {
                    true => self.cited.insert((self.device, handle), (self.site.call, element, kind)),
                    false => self.cited.remove(&(self.device, handle)),
                };
            }
            self.end_creation(created);
        }
        Ok(())
    }

    fn block(&mut self, trace: &Trace, header: &BlockHeader, calls: &[u8], arena: &Arena) -> Result<(), Malformed> {
        self.enter_command_buffer(header.command_buffer);
        // A call that repeats its command's last one can need nothing new.
        let mut recent: [Option<(Command, &[u8])>; 64] = [None; 64];
        for call in trace.block_calls(calls) {
            let call = call?;
            let command = call.spelling.command();
            self.survey.census.count(call.spelling);
            self.enter(command);
            if self.commands[command as usize].1.as_ref().is_some_and(|skim| skim.passes(call.payload)) {
                continue;
            }
            let seen = Some((command, call.payload));
            if std::mem::replace(&mut recent[command as usize % 64], seen) != seen {
                self.note_queue_use(command);
                codec::decode(command, call.payload, arena, self)?;
            }
        }
        Ok(())
    }
}

/// The type and the handles of what a call hands back.
fn created<'a>(call: &Decoded<'a>) -> (&'static str, &'a [u64]) {
    let last = call.command().info().args.info().fields.last().map(|field| (field.ty, field.shape));
    match last {
        // SAFETY: a decoded pointer is null or has as many elements as its length says.
        Some((Ty::Handle(kind), Shape::Pointer(pointer))) if pointer.out => unsafe {
            let first = *call.as_ptr().add(pointer.offset.into()).cast::<*const u64>();
            (kind.info().name, pointers::slice(first, pointer.len.read(call.as_ptr()) as u32))
        },
        _ => ("", &[]),
    }
}
