//! The pipelines and shader objects that a command buffer has bound.

use crate::{
    measure::Sites,
    state::{self, POINTS, point_of},
};
use ash::vk::{self, Handle};
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;
use vklap_format::{
    codec::Decoded,
    results::{Pipeline, PipelineId},
    schema::{HandleKind, role::Work},
    trace::Shaders,
};

/// By recorded handles.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
struct Handles {
    pipeline: vk::Pipeline,
    objects: BTreeMap<vk::ShaderStageFlags, vk::ShaderEXT>,
}

/// For one batch.
#[derive(Default)]
pub struct Bound {
    /// For each bind point: what is bound, and its id once a call has asked for that.
    points: [(Handles, Option<PipelineId>); POINTS.len()],
    ids: FxHashMap<Handles, PipelineId>,
}

impl Bound {
    /// A command buffer begins with nothing bound.
    pub fn clear(&mut self) {
        self.points = Default::default();
    }

    pub fn bind(&mut self, call: &Decoded) {
        let point = |stages| POINTS.iter().position(|point| point.1.intersects(stages)).unwrap_or(0);
        match state::bound(call) {
            Some((stages, state::Bound::Pipeline(pipeline))) => {
                self.points[point(stages)] = (Handles { pipeline, objects: BTreeMap::new() }, None)
            }
            Some((_, state::Bound::Objects(stages, objects))) => {
                for (position, &stage) in stages.iter().enumerate() {
                    let (handles, id) = &mut self.points[point(stage)];
                    (handles.pipeline, *id) = (vk::Pipeline::null(), None);
                    handles.objects.insert(stage, objects.get(position).copied().unwrap_or_default());
                }
            }
            _ => {}
        }
    }

    pub fn pipeline(
        &mut self,
        work: Work,
        device: vk::Device,
        known: &Shaders,
        sites: &mut Sites,
    ) -> Option<PipelineId> {
        let (bound, id) = &mut self.points[point_of(work)?];
        if id.is_none() && *bound != Handles::default() {
            *id = Some(*self.ids.entry(bound.clone()).or_insert_with(|| {
                let objects =
                    bound.objects.values().filter_map(|o| known.get(device, HandleKind::ShaderEXT, o.as_raw()));
                let of_objects = Pipeline { name: None, shaders: objects.flat_map(|o| o.shaders.clone()).collect() };
                sites.pipeline(known.get(device, HandleKind::Pipeline, bound.pipeline.as_raw()).unwrap_or(&of_objects))
            }));
        }
        *id
    }
}
