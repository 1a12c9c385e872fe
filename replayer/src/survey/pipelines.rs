//! Shaders and pipelines. Programs build many that they never bind, so what one needs counts from its first bind.

use super::{
    context::{Context, Key},
    ids::RecordNumber,
    needs::{Need, Uses},
    writers::Writers,
};
use crate::{
    gpu::Feature,
    spirv::{Module, Specialization},
};
use ash::vk::{self, Handle, ShaderStageFlags as Stage};
use rustc_hash::{FxHashMap, FxHashSet};
use std::{collections::BTreeMap, rc::Rc};
use vklap_format::{
    schema::{Command, HandleKind, StructId, args, role::Role},
    view::{AnyView, View},
};

/// Whether calls of the command can be idle.
pub fn creates_shaders(command: Command) -> bool {
    matches!(command.role(), Role::Create(HandleKind::ShaderModule | HandleKind::Pipeline))
}

/// A call that created shader modules or pipelines, none of which has been bound yet.
struct Unbound {
    uses: Uses,
    /// The calls that made its modules, libraries and base pipelines.
    parts: Vec<RecordNumber>,
}

/// The calls whose shader modules and pipelines were never bound.
#[derive(Default)]
pub struct Idle {
    pub calls: FxHashSet<RecordNumber>,
    pub uses: Uses,
}

#[derive(Default)]
pub struct Pipelines {
    /// Some shader dereferences device addresses.
    pub follows_addresses: bool,
    /// One of those may store through them.
    pub stores_at_addresses: bool,
    /// Some shader takes an acceleration structure by its address.
    pub converts_addresses: bool,
    pub writers: Writers,
    creators: FxHashMap<Key, RecordNumber>,
    unbound: BTreeMap<RecordNumber, Unbound>,
    /// Of the call in hand.
    parts: Vec<RecordNumber>,
    modules: FxHashMap<Key, Rc<Module>>,
}

fn stage_needs(
    context: &mut Context,
    stage: Stage,
    module: &Module,
    entry: &str,
    constants: Option<View<vk::SpecializationInfo>>,
) {
    context.feature_if(stage == Stage::GEOMETRY, "geometryShader");
    context.feature_if(stage == Stage::TESSELLATION_EVALUATION, "tessellationShader");
    let before_rasterization =
        Stage::VERTEX | Stage::TESSELLATION_CONTROL | Stage::TESSELLATION_EVALUATION | Stage::GEOMETRY;
    context.feature_if(module.stores && stage == Stage::FRAGMENT, "fragmentStoresAndAtomics");
    context.feature_if(module.stores && before_rasterization.contains(stage), "vertexPipelineStoresAndAtomics");
    if module.uses_subgroups {
        context.need(Need::Property("subgroupSupportedStages", stage.as_raw()));
    }
    if stage == Stage::COMPUTE {
        let workgroup = module.workgroup(entry, &constants.map(Specialization::of).unwrap_or_default());
        context.limits("maxComputeWorkGroupSize", &workgroup.size);
        context.limit("maxComputeWorkGroupInvocations", workgroup.invocations());
        context.limit("maxComputeSharedMemorySize", workgroup.shared_bytes);
    }
}

impl Pipelines {
    /// The call in hand made these, which need `uses` if one of them is ever bound.
    pub fn created(&mut self, context: &Context, uses: Uses, handles: &[u64]) {
        self.creators.extend(handles.iter().map(|&handle| ((context.device, handle), context.record)));
        let parts = std::mem::take(&mut self.parts);
        self.unbound.insert(context.record, Unbound { uses, parts });
    }

    pub fn into_idle(self) -> Idle {
        let mut idle = Idle::default();
        for (call, unbound) in self.unbound {
            idle.calls.insert(call);
            idle.uses.merge(unbound.uses);
        }
        idle
    }

    fn made_from(&mut self, part: Key) {
        self.parts.extend(self.creators.get(&part));
    }

    fn bind(&mut self, context: &mut Context, pipeline: vk::Pipeline) {
        let mut reached = Vec::from_iter(self.creators.remove(&context.key(pipeline)));
        while let Some(call) = reached.pop() {
            if let Some(Unbound { uses, parts, .. }) = self.unbound.remove(&call) {
                context.merge(uses);
                reached.extend(parts);
            }
        }
    }

    fn code(&mut self, context: &mut Context, words: &[u32]) -> Option<Rc<Module>> {
        let module = Module::parse(words)?;
        context.need(Need::SpirvVersion(module.minor_version));
        for &capability in &module.capabilities {
            let spare = module.spare_capabilities.contains(&capability);
            context.need(if spare { Need::SpareCapability(capability) } else { Need::Capability(capability) });
        }
        module.extensions.iter().for_each(|name| context.need(Need::SpirvExtension(name.as_str().into())));
        module.features.iter().for_each(|&name| context.need(Need::Feature(Feature(name))));
        if module.reads_draw_index {
            context.need(Need::DrawIndex);
        }
        self.follows_addresses |= module.follows_addresses || module.converts_addresses;
        self.stores_at_addresses |= module.stores_at_addresses;
        self.converts_addresses |= module.converts_addresses;
        Some(Rc::new(module))
    }

    fn module_code(&mut self, context: &mut Context, info: View<vk::ShaderModuleCreateInfo>) -> Option<Rc<Module>> {
        self.code(context, info.code().get(..info.code_size / 4)?)
    }

    fn stage(&mut self, context: &mut Context, info: View<vk::PipelineShaderStageCreateInfo>) -> Option<()> {
        self.made_from(context.key(info.module));
        let module = if info.module.is_null() {
            context.need(Need::InlineShader);
            self.module_code(context, info.next()?)?
        } else {
            self.modules.get(&context.key(info.module))?.clone()
        };
        stage_needs(context, info.stage, &module, &info.name(), info.specialization_info());
        self.writers.stages.extend(&module.writable_buffers);
        Some(())
    }

    fn shader_object(&mut self, context: &mut Context, info: View<vk::ShaderCreateInfoEXT>) -> Option<()> {
        if info.code_type == vk::ShaderCodeTypeEXT::BINARY {
            context.need(Need::ShaderBinary);
        } else {
            let words: Vec<_> = info.code().as_chunks().0.iter().copied().map(u32::from_le_bytes).collect();
            let module = self.code(context, &words)?;
            stage_needs(context, info.stage, &module, &info.name(), info.specialization_info());
            self.writers.stages.extend(&module.writable_buffers);
        }
        Some(())
    }

    /// The last that is seen of one of a call's pipelines.
    fn end_pipeline(&mut self, context: &mut Context, base: vk::Pipeline) {
        self.made_from(context.key(base));
        context.place.element += 1;
    }

    #[inline]
    pub fn see(&mut self, context: &mut Context, any: AnyView) -> Option<()> {
        match any.id() {
            StructId::CreateShaderModuleArgs => {
                let args = any.view::<args::CreateShaderModule>();
                let module = self.module_code(context, args.create_info()?)?;
                self.modules.insert(context.key(*args.shader_module()?), module);
            }
            StructId::DestroyShaderModuleArgs => {
                let module = context.key(any.view::<args::DestroyShaderModule>().shader_module);
                self.modules.remove(&module);
                self.creators.remove(&module);
            }
            StructId::DestroyPipelineArgs => {
                self.creators.remove(&context.key(any.view::<args::DestroyPipeline>().pipeline));
            }
            StructId::PipelineShaderStageCreateInfo => self.stage(context, any.view())?,
            StructId::ShaderCreateInfoEXT => self.shader_object(context, any.view())?,
            StructId::PipelineShaderStageRequiredSubgroupSizeCreateInfo => {
                let info = any.view::<vk::PipelineShaderStageRequiredSubgroupSizeCreateInfo>();
                context.need(Need::SubgroupSize(info.required_subgroup_size));
            }
            StructId::PipelineLibraryCreateInfoKHR => {
                let libraries = any.view::<vk::PipelineLibraryCreateInfoKHR>().libraries();
                libraries.iter().for_each(|&library| self.made_from(context.key(library)));
            }
            StructId::GraphicsPipelineCreateInfo => {
                self.end_pipeline(context, any.view::<vk::GraphicsPipelineCreateInfo>().base_pipeline_handle);
            }
            StructId::ComputePipelineCreateInfo => {
                self.end_pipeline(context, any.view::<vk::ComputePipelineCreateInfo>().base_pipeline_handle);
            }
            StructId::RayTracingPipelineCreateInfoKHR => {
                self.end_pipeline(context, any.view::<vk::RayTracingPipelineCreateInfoKHR>().base_pipeline_handle);
            }
            StructId::CmdBindPipelineArgs => self.bind(context, any.view::<args::CmdBindPipeline>().pipeline),
            _ => {}
        }
        self.writers.see(context, any)
    }
}
