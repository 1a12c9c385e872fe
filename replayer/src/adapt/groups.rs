//! The handles of the shader groups in ray tracing pipelines: the recorded ones, and this driver's.

use super::dictionary::{Dictionary, KeyKind};
use crate::{
    device::Device,
    error::{Result, unknown},
};
use ash::vk::{self, Handle};
use rustc_hash::{FxHashMap, FxHashSet};
use std::sync::{Arc, OnceLock};
use vklap_format::{
    codec::Decoded,
    limits,
    schema::{HandleKind, args},
};

/// The live pipeline that describes a group, and its index there.
type GroupId = (vk::Pipeline, usize);

/// A pipeline's own groups, and then those of its libraries.
struct Pipeline {
    /// Each with whether it generates rays.
    groups: Vec<(GroupId, bool)>,
    /// The index of each recorded handle that was got from this very pipeline.
    asked: FxHashMap<Box<[u8]>, usize>,
    /// Until the program gets another handle that concerns it.
    table: OnceLock<Arc<Handles>>,
}

/// What a binding table for one pipeline is translated with.
pub struct Handles {
    pub dictionary: Dictionary,
    /// The live handle of some group that generates rays.
    pub any_generator: Vec<u8>,
}

#[derive(Default)]
pub struct Groups {
    pipelines: FxHashMap<vk::Pipeline, Pipeline>,
    /// A library's handle may serve in all that link it, whichever it was got from.
    recorded: FxHashMap<GroupId, FxHashSet<Box<[u8]>>>,
    /// By library, the pipelines that have its groups, itself included.
    users: FxHashMap<vk::Pipeline, FxHashSet<vk::Pipeline>>,
}

pub fn handle_kind(device: &Device) -> KeyKind {
    KeyKind::new(0, device.plan.changes.records.recorded.handle)
}

impl Groups {
    /// `call` has just made ray tracing pipelines.
    pub fn add(&mut self, call: &Decoded) {
        let args = call.view::<args::CreateRayTracingPipelinesKHR>();
        for (&made, info) in args.pipelines().iter().zip(args.create_infos()) {
            let is_generator = |shader: u32| {
                info.stages().nth(shader as usize).is_some_and(|it| it.stage == vk::ShaderStageFlags::RAYGEN_KHR)
            };
            let own =
                info.groups().enumerate().map(|(index, group)| ((made, index), is_generator(group.general_shader)));
            let libraries = info.library_info().into_iter().flat_map(|linked| linked.libraries());
            let linked =
                libraries.filter_map(|library| self.pipelines.get(library)).flat_map(|it| it.groups.iter().copied());
            let groups: Vec<_> = own.chain(linked).take(limits::ARRAY_LENGTH).collect();
            groups.iter().for_each(|&((library, _), _)| _ = self.users.entry(library).or_default().insert(made));
            self.pipelines.insert(made, Pipeline { groups, asked: FxHashMap::default(), table: OnceLock::new() });
        }
    }

    /// The program got these handles of `size` bytes for the groups of a live pipeline, from `first` on.
    pub fn note(&mut self, pipeline: vk::Pipeline, first: usize, (handles, size): (&[u8], usize)) -> Option<()> {
        let (known, mut changed) = (self.pipelines.get_mut(&pipeline)?, FxHashSet::default());
        for ((index, &(id, _)), handle) in known.groups.iter().enumerate().skip(first).zip(handles.chunks_exact(size)) {
            if known.asked.insert(handle.into(), index) != Some(index) {
                self.recorded.entry(id).or_default().insert(handle.into());
                changed.insert(id.0);
            }
        }
        for user in changed.iter().filter_map(|library| self.users.get(library)).flatten() {
            self.pipelines.entry(*user).and_modify(|user| _ = user.table.take());
        }
        Some(())
    }

    pub fn handles(&self, device: &Device, pipeline: vk::Pipeline) -> Result<Arc<Handles>> {
        let known = self.pipelines.get(&pipeline).ok_or_else(|| unknown("a ray tracing pipeline"))?;
        if let Some(table) = known.table.get() {
            return Ok(table.clone());
        }
        let size = device.plan.changes.records.live.handle as usize;
        let mut live = vec![0; known.groups.len() * size];
        let (group_count, data_size, p_data) = (known.groups.len() as u32, live.len(), live.as_mut_ptr().cast());
        let ask = args::GetRayTracingShaderGroupHandlesKHR {
            device: device.handle(),
            pipeline,
            first_group: 0,
            group_count,
            data_size,
            p_data,
        };
        // SAFETY: the pipeline has that many groups, and there is room for their handles.
        unsafe { device.call(ask) }?.result()?;
        let shared = known
            .groups
            .iter()
            .enumerate()
            .flat_map(|(index, (id, _))| self.recorded.get(id).into_iter().flatten().map(move |it| (it, index)));
        let (mut dictionary, own) = (Dictionary::default(), |index: usize| &live[index * size..][..size]);
        for (recorded, index) in shared.chain(known.asked.iter().map(|(handle, &index)| (handle, index))) {
            dictionary.insert((HandleKind::Pipeline, pipeline.as_raw()), (handle_kind(device), recorded), own(index));
        }
        let generator =
            known.groups.iter().position(|group| group.1).ok_or_else(|| unknown("a ray generation shader"))?;
        Ok(known.table.get_or_init(|| Arc::new(Handles { dictionary, any_generator: own(generator).into() })).clone())
    }
}
