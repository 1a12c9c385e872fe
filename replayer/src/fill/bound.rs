//! The pipelines and shader objects that a command buffer has bound.

use crate::{
    adapt::{Descriptions, Handles},
    measure::Sites,
};
use ash::vk::{self, Handle};
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;
use vklap_format::{
    codec::Decoded,
    results::{Pipeline, PipelineId},
    schema::{HandleKind, args, role::Work},
};

/// Which bound pipeline a command runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BindPoint {
    Graphics,
    Compute,
}

impl BindPoint {
    pub fn of(work: Work) -> Option<Self> {
        match work {
            Work::Draw | Work::MeshDraw => Some(Self::Graphics),
            Work::Dispatch => Some(Self::Compute),
            Work::WriteImage | Work::WriteBuffer | Work::WriteAttachments => None,
        }
    }
}

/// By recorded handles.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
struct Shaders {
    pipeline: vk::Pipeline,
    objects: BTreeMap<vk::ShaderStageFlags, vk::ShaderEXT>,
}

/// For one batch.
#[derive(Default)]
pub struct Bound {
    /// By bind point: what is bound, and its id once a call has asked for that.
    points: [(Shaders, Option<PipelineId>); 2],
    ids: FxHashMap<Shaders, PipelineId>,
}

impl Bound {
    /// A command buffer begins with nothing bound.
    pub fn clear(&mut self) {
        self.points = Default::default();
    }

    /// `call` is as recorded.
    pub fn bind(&mut self, call: &Decoded) {
        let index = |is_compute| if is_compute { BindPoint::Compute } else { BindPoint::Graphics } as usize;
        if let Some(args) = call.try_view::<args::CmdBindPipeline>() {
            let shaders = Shaders { pipeline: args.pipeline, objects: BTreeMap::new() };
            self.points[index(args.pipeline_bind_point == vk::PipelineBindPoint::COMPUTE)] = (shaders, None);
        } else if let Some(args) = call.try_view::<args::CmdBindShadersEXT>() {
            for (position, &stage) in args.stages().iter().enumerate() {
                let (shaders, id) = &mut self.points[index(stage == vk::ShaderStageFlags::COMPUTE)];
                (shaders.pipeline, *id) = (vk::Pipeline::null(), None);
                shaders.objects.insert(stage, args.shaders().get(position).copied().unwrap_or_default());
            }
        }
    }

    #[inline]
    pub fn pipeline(
        &mut self,
        point: BindPoint,
        handles: &Handles,
        known: &Descriptions,
        sites: &mut Sites,
    ) -> Option<PipelineId> {
        let (bound, id) = &mut self.points[point as usize];
        if id.is_none() && *bound != Shaders::default() {
            *id = Some(*self.ids.entry(bound.clone()).or_insert_with(|| {
                let objects = bound.objects.values().map(|object| handles.live(HandleKind::ShaderEXT, object.as_raw()));
                let all = objects.chain([handles.live(HandleKind::Pipeline, bound.pipeline.as_raw())]);
                let shaders = all.filter_map(|live| known.shaders.get(&live)).flatten().cloned().collect();
                sites.pipeline(&Pipeline { name: handles.name(HandleKind::Pipeline, bound.pipeline.as_raw()), shaders })
            }));
        }
        *id
    }
}
