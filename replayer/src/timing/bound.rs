//! The pipelines and shader objects that a command buffer has bound.

use super::sites::Sites;
use crate::engine::{Kept, handles::Handles, translate::Translator};
use ash::vk::{self, Handle};
use std::collections::BTreeMap;
use vklap_format::{
    codec::{Decoded, pointers},
    results::PipelineId,
    schema::{Command, HandleKind, args},
};

#[derive(Default)]
struct Point {
    /// Live handles by stage; a pipeline is alone, under stage 0.
    objects: BTreeMap<u32, u64>,
    recorded_pipeline: u64,
    id: Option<PipelineId>,
}

#[derive(Default)]
pub struct Bound {
    /// Graphics, then compute.
    points: [Point; 2],
}

impl Bound {
    pub fn bind(&mut self, call: &mut Decoded, translator: &Translator) {
        if call.command() == Command::CmdBindPipeline {
            let args = call.args::<args::CmdBindPipeline>();
            let (objects, recorded_pipeline) =
                ([(0, args.pipeline.as_raw())].into(), translator.last[HandleKind::Pipeline as usize]);
            self.points[usize::from(args.pipeline_bind_point == vk::PipelineBindPoint::COMPUTE)] =
                Point { objects, recorded_pipeline, id: None };
            return;
        }
        let args = call.args::<args::CmdBindShadersEXT>();
        // SAFETY: the arrays are decoded.
        let (stages, shaders) = unsafe {
            (pointers::slice(args.p_stages, args.stage_count), pointers::slice(args.p_shaders, args.stage_count))
        };
        for (index, &stage) in stages.iter().enumerate() {
            let point = &mut self.points[usize::from(stage == vk::ShaderStageFlags::COMPUTE)];
            (point.recorded_pipeline, point.id) = (0, None);
            point.objects.remove(&0);
            point.objects.insert(stage.as_raw(), shaders.get(index).map_or(0, |shader| shader.as_raw()));
        }
    }

    pub fn pipeline(&mut self, compute: bool, kept: &Kept, handles: &Handles, sites: &mut Sites) -> Option<PipelineId> {
        let point = &mut self.points[usize::from(compute)];
        if point.id.is_none() && !point.objects.is_empty() {
            let name = handles.name(HandleKind::Pipeline, point.recorded_pipeline).cloned();
            point.id = Some(sites.pipeline(point.objects.values().copied().collect(), name, kept));
        }
        point.id
    }
}
