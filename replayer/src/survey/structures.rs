//! What each acceleration structure must have room for. Its size on another device follows from that alone.

use super::{
    context::{Context, Key},
    ids::ObjectId,
    needs::{Need, Tiling},
};
use ash::vk::{self, GeometryTypeKHR as Type};
use rustc_hash::{FxHashMap, FxHashSet};
use vklap_format::{
    codec::Geometry,
    schema::{StructId, args},
    view::{AnyView, View},
};

/// A build, without the structures and the scratch space that it uses.
#[derive(Clone, Debug)]
pub struct Build {
    pub ty: vk::AccelerationStructureTypeKHR,
    pub flags: vk::BuildAccelerationStructureFlagsKHR,
    pub geometries: Vec<Geometry<'static>>,
}

/// All that decides a build's size, apart from its counts.
type Kind = (vk::AccelerationStructureTypeKHR, vk::BuildAccelerationStructureFlagsKHR, Vec<GeometryKind>);
type GeometryKind = (Type, vk::GeometryFlagsKHR, vk::Format, vk::IndexType, bool);

#[derive(Default)]
pub struct Demand {
    /// Of each kind, one with the highest counts.
    pub builds: FxHashMap<Kind, Build>,
    /// What is copied or compacted into it.
    pub sources: FxHashSet<ObjectId>,
    /// As recorded, if it gets a serialised structure.
    pub serialised_size: u64,
}

#[derive(Default)]
pub struct Structures {
    pub demands: FxHashMap<ObjectId, Demand>,
    /// Each with its recorded size.
    live: FxHashMap<Key, (ObjectId, u64)>,
}

impl Build {
    pub fn of(info: View<vk::AccelerationStructureBuildGeometryInfoKHR<'static>>) -> Self {
        Self { ty: info.ty, flags: info.flags, geometries: info.geometries().into() }
    }

    fn kind(&self) -> Kind {
        let kind =
            |it: &Geometry| (it.geometry_type, it.flags, it.vertex_format, it.index_type, it.transform_data != 0);
        (self.ty, self.flags, self.geometries.iter().map(kind).collect())
    }

    /// Of all its geometries of this type.
    pub fn primitives(&self, ty: Type) -> u64 {
        let own = self.geometries.iter().filter(|geometry| geometry.geometry_type == ty);
        own.map(|geometry| u64::from(geometry.range.primitive_count)).sum()
    }
}

impl Structures {
    fn demand(&mut self, structure: Key) -> Option<&mut Demand> {
        Some(self.demands.entry(self.live.get(&structure)?.0).or_default())
    }

    fn build(
        &mut self,
        context: &mut Context,
        info: View<vk::AccelerationStructureBuildGeometryInfoKHR<'static>>,
    ) -> Option<()> {
        let build = Build::of(info);
        context.limit("maxGeometryCount", info.geometry_count);
        context.limit("maxPrimitiveCount", build.primitives(Type::TRIANGLES) + build.primitives(Type::AABBS));
        context.limit("maxInstanceCount", build.primitives(Type::INSTANCES));
        for triangles in build.geometries.iter().filter(|geometry| geometry.geometry_type == Type::TRIANGLES) {
            let vertices = vk::FormatFeatureFlags::ACCELERATION_STRUCTURE_VERTEX_BUFFER_KHR;
            context.need(Need::Format(triangles.vertex_format, Tiling::Buffer, vertices));
        }
        let builds = &mut self.demand(context.key(info.dst_acceleration_structure))?.builds;
        let most = builds.entry(build.kind()).or_insert_with(|| build.clone());
        for (most, own) in most.geometries.iter_mut().zip(&build.geometries) {
            most.range.primitive_count = most.range.primitive_count.max(own.range.primitive_count);
            most.max_vertex = most.max_vertex.max(own.max_vertex);
        }
        Some(())
    }

    #[inline]
    pub fn see(&mut self, context: &mut Context, any: AnyView) -> Option<()> {
        match any.id() {
            StructId::CreateAccelerationStructureKHRArgs => {
                let (args, id) =
                    (any.view::<args::CreateAccelerationStructureKHR>(), ObjectId { call: context.record, element: 0 });
                self.live.insert(context.key(*args.acceleration_structure()?), (id, args.create_info()?.size));
            }
            StructId::AccelerationStructureBuildGeometryInfoKHR => self.build(context, any.view())?,
            StructId::CopyAccelerationStructureInfoKHR => {
                let copy = any.view::<vk::CopyAccelerationStructureInfoKHR>();
                let &(source, _) = self.live.get(&context.key(copy.src))?;
                self.demand(context.key(copy.dst))?.sources.insert(source);
            }
            StructId::CopyAccelerationStructureToMemoryInfoKHR => context.need(Need::SerialisedStructure),
            StructId::CopyMemoryToAccelerationStructureInfoKHR => {
                context.need(Need::SerialisedStructure);
                let target = context.key(any.view::<vk::CopyMemoryToAccelerationStructureInfoKHR>().dst);
                self.demand(target)?.serialised_size = self.live.get(&target)?.1;
            }
            StructId::RayTracingPipelineCreateInfoKHR => {
                let depth = any.view::<vk::RayTracingPipelineCreateInfoKHR>().max_pipeline_ray_recursion_depth;
                context.limit("maxRayRecursionDepth", depth);
            }
            StructId::RayTracingPipelineInterfaceCreateInfoKHR => {
                let interface = any.view::<vk::RayTracingPipelineInterfaceCreateInfoKHR>();
                context.limit("maxRayHitAttributeSize", interface.max_pipeline_ray_hit_attribute_size);
            }
            StructId::CmdTraceRaysKHRArgs => {
                let trace = any.view::<args::CmdTraceRaysKHR>();
                let rays =
                    [trace.width, trace.height, trace.depth].into_iter().map(u64::from).fold(1, u64::saturating_mul);
                context.limit("maxRayDispatchInvocationCount", rays);
            }
            _ => {}
        }
        Some(())
    }
}
