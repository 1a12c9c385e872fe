//! One pass over a trace that finds what it uses. It needs no device.

use crate::gpu::Feature;
use ash::vk::{self, Handle};
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::{BTreeMap, BTreeSet};
use vklap_format::{
    Malformed, ReadError,
    codec::{self, Arena, DecodeHooks, pointers},
    schema::{Command, StructId, args},
    trace::{Census, Note, Place, Record, Trace},
};

/// A queue family of a recorded device.
#[derive(Clone, Copy, Debug, Default)]
pub struct FamilyUse {
    pub flags: vk::QueueFlags,
    pub queues: u32,
}

#[derive(Default)]
pub struct Survey {
    pub census: Census,
    /// Some shader dereferences device addresses.
    pub follows_addresses: bool,
    /// The allocations that the host touches, by their place among the trace's `vkAllocateMemory` calls.
    pub mapped: FxHashSet<u64>,
    pub(crate) extensions: BTreeSet<String>,
    pub(crate) features: BTreeSet<Feature>,
    pub(crate) families: BTreeMap<(vk::Device, u32), FamilyUse>,
    allocations: FxHashMap<u64, u64>,
    allocated: u64,
}

impl DecodeHooks for Survey {
    unsafe fn structure(&mut self, id: StructId, at: *mut u8) {
        // SAFETY: `at` is an `id`, as decoded.
        unsafe {
            let code = match id {
                StructId::ShaderModuleCreateInfo => {
                    let info = &*at.cast::<vk::ShaderModuleCreateInfo>();
                    pointers::slice(info.p_code, (info.code_size / 4) as u32)
                }
                StructId::ShaderCreateInfoEXT => {
                    let info = &*at.cast::<vk::ShaderCreateInfoEXT>();
                    pointers::slice(info.p_code.cast(), (info.code_size / 4) as u32)
                }
                StructId::PhysicalDeviceFeatures2 => {
                    let core = &raw const (*at.cast::<vk::PhysicalDeviceFeatures2>()).features;
                    return self.features.extend(Feature::set_in(StructId::PhysicalDeviceFeatures, core.cast()));
                }
                _ if Feature::is_holder(id) => return self.features.extend(Feature::set_in(id, at)),
                _ => return,
            };
            self.follows_addresses |= code.windows(2).take(256).any(|words| words == [0x2_0011, 5347]);
        }
    }
}

impl Survey {
    pub fn take(trace: &Trace) -> Result<Self, ReadError> {
        let (mut survey, mut records, mut arena) = (Self::default(), trace.records(), Arena::new());
        while let Some(record) = records.read()? {
            survey.add(trace, &record, &arena).map_err(|reason| records.damage(reason))?;
            arena.reset();
        }
        Ok(survey)
    }

    fn touch(&mut self, memory: u64) {
        self.mapped.extend(self.allocations.get(&memory));
    }

    fn add(&mut self, trace: &Trace, record: &Record, arena: &Arena) -> Result<(), Malformed> {
        self.census.add(trace, record)?;
        let call = match record {
            Record::Call(call) => call,
            Record::MemoryWrite(write) => {
                self.touch(write.memory.as_raw());
                return Ok(());
            }
            Record::Note(Note::Expected(expected)) => {
                if let Place::Memory { memory, .. } = expected.place {
                    self.touch(memory);
                }
                return Ok(());
            }
            _ => return Ok(()),
        };
        let mut call = codec::decode(call.header.spelling.command(), call.payload, arena, self)?;
        // SAFETY: decoded pointers are null or valid.
        unsafe {
            match call.command() {
                Command::AllocateMemory => {
                    let args = call.args::<args::AllocateMemory>();
                    self.allocations.extend(args.p_memory.as_ref().map(|memory| (memory.as_raw(), self.allocated)));
                    let next = args.p_allocate_info.as_ref().map_or(std::ptr::null(), |info| info.p_next);
                    if pointers::find::<vk::ImportMemoryHostPointerInfoEXT>(next).is_some() {
                        self.mapped.insert(self.allocated);
                    }
                    self.allocated += 1;
                }
                Command::MapMemory => self.touch(call.args::<args::MapMemory>().memory.as_raw()),
                Command::MapMemory2 => {
                    let info = call.args::<args::MapMemory2>().p_memory_map_info.as_ref();
                    self.touch(info.map_or(0, |info| info.memory.as_raw()));
                }
                Command::CreateDevice => {
                    let args = call.args::<args::CreateDevice>();
                    let (Some(info), Some(&device)) = (args.p_create_info.as_ref(), args.p_device.as_ref()) else {
                        return Ok(());
                    };
                    let names = pointers::slice(info.pp_enabled_extension_names, info.enabled_extension_count);
                    self.extensions.extend(names.iter().map(|&name| pointers::text(name).into_owned()));
                    let physical = self.census.devices.iter().rfind(|d| d.handle == args.physical_device.as_raw());
                    for queue in pointers::slice(info.p_queue_create_infos, info.queue_create_info_count) {
                        let flags = physical.and_then(|p| p.queue_families.get(queue.queue_family_index as usize));
                        let family = self.families.entry((device, queue.queue_family_index)).or_default();
                        family.flags |= vk::QueueFlags::from_raw(flags.copied().unwrap_or(7));
                        family.queues = family.queues.max(queue.queue_count);
                    }
                }
                _ => {}
            }
        }
        Ok(())
    }
}
