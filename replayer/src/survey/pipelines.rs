//! Shaders and pipelines. Programs build many that they never bind, so what one needs counts from its first bind.

use super::{
    Need, Uses,
    scan::{Key, Scanner, view},
};
use crate::{
    gpu::Feature,
    spirv::{Module, Specialization},
};
use ash::vk::{self, Handle, ShaderStageFlags as Stage};
use rustc_hash::FxHashMap;
use std::rc::Rc;
use vklap_format::{
    codec::pointers::{self, find, slice},
    schema::{Command, StructId, args},
};

/// A call that created shader modules or pipelines, none of which has been bound yet.
struct Unbound {
    uses: Uses,
    /// The calls that made its modules, libraries and base pipelines.
    parts: Vec<u64>,
}

#[derive(Default)]
pub struct Pipelines {
    /// How many such calls there have been.
    creations: u64,
    creators: FxHashMap<Key, u64>,
    unbound: FxHashMap<u64, Unbound>,
    /// Of the call in hand.
    parts: Vec<u64>,
    modules: FxHashMap<Key, Rc<Module>>,
}

impl Pipelines {
    /// Counts a call if it is one that creates them.
    pub fn count(&mut self, command: Command) -> bool {
        let creates = crate::plan::creates_shaders(command);
        self.creations += u64::from(creates);
        creates
    }
}

impl Scanner {
    pub(super) fn begin_creation(&mut self, command: Command) {
        self.deferred = self.pipelines.count(command).then(Uses::default);
    }

    pub(super) fn end_creation(&mut self, created: &[u64]) {
        if let Some(uses) = self.deferred.take() {
            let (pipelines, device) = (&mut self.pipelines, self.device);
            let ordinal = pipelines.creations - 1;
            pipelines.creators.extend(created.iter().map(|&handle| ((device, handle), ordinal)));
            pipelines.unbound.insert(ordinal, Unbound { uses, parts: std::mem::take(&mut pipelines.parts) });
        }
    }

    fn made_from(&mut self, part: impl Handle) {
        let creator = self.pipelines.creators.get(&self.key(part)).copied();
        self.pipelines.parts.extend(creator);
    }

    fn bind(&mut self, pipeline: vk::Pipeline) {
        let mut reached = Vec::from_iter(self.pipelines.creators.remove(&self.key(pipeline)));
        while let Some(ordinal) = reached.pop() {
            if let Some(Unbound { uses, parts }) = self.pipelines.unbound.remove(&ordinal) {
                self.survey.uses.merge(uses);
                reached.extend(parts);
            }
        }
    }

    pub(super) fn finish_pipelines(&mut self) {
        for (ordinal, unbound) in self.pipelines.unbound.drain() {
            self.survey.idle.insert(ordinal);
            self.survey.idle_uses.merge(unbound.uses);
        }
    }

    fn code(&mut self, words: &[u32]) -> Option<Rc<Module>> {
        let module = Module::parse(words)?;
        self.need(Need::SpirvVersion(module.minor_version));
        for &capability in &module.capabilities {
            let spare = module.spare_capabilities.contains(&capability);
            self.need(if spare { Need::SpareCapability(capability) } else { Need::Capability(capability) });
        }
        module.extensions.iter().for_each(|name| self.need(Need::SpirvExtension(name.as_str().into())));
        module.features.iter().for_each(|&name| self.need(Need::Feature(Feature(name))));
        if module.reads_draw_index {
            self.need(Need::DrawIndex);
        }
        self.survey.follows_addresses |= module.follows_addresses;
        Some(Rc::new(module))
    }

    unsafe fn module_code(&mut self, info: &vk::ShaderModuleCreateInfo) -> Option<Rc<Module>> {
        // SAFETY: decoded pointers are null or valid.
        self.code(unsafe { slice(info.p_code, (info.code_size / 4) as u32) })
    }

    fn stage(&mut self, stage: Stage, module: &Module, entry: &str, constants: &Specialization) {
        self.feature_if(stage == Stage::GEOMETRY, "geometryShader");
        self.feature_if(stage == Stage::TESSELLATION_EVALUATION, "tessellationShader");
        let before_rasterization =
            Stage::VERTEX | Stage::TESSELLATION_CONTROL | Stage::TESSELLATION_EVALUATION | Stage::GEOMETRY;
        self.feature_if(module.stores && stage == Stage::FRAGMENT, "fragmentStoresAndAtomics");
        self.feature_if(module.stores && before_rasterization.contains(stage), "vertexPipelineStoresAndAtomics");
        if module.uses_subgroups {
            self.need(Need::Property("subgroupSupportedStages", stage.as_raw()));
        }
        if stage == Stage::COMPUTE {
            let workgroup = module.workgroup(entry, constants);
            self.limits("maxComputeWorkGroupSize", &workgroup.size);
            let invocations = workgroup.size.iter().fold(1u64, |all, &size| all.saturating_mul(size.into()));
            self.limit("maxComputeWorkGroupInvocations", invocations);
            self.limit("maxComputeSharedMemorySize", workgroup.shared_bytes);
        }
    }

    pub(super) unsafe fn pipeline_rules(&mut self, id: StructId, at: *const u8) -> Option<()> {
        // SAFETY: `at` is an `id`, and decoded pointers are null or valid.
        unsafe {
            match id {
                StructId::CreateShaderModuleArgs => {
                    let args: &args::CreateShaderModule = view(at);
                    let module = self.module_code(args.p_create_info.as_ref()?)?;
                    self.pipelines.modules.insert(self.key(*args.p_shader_module.as_ref()?), module);
                }
                StructId::DestroyShaderModuleArgs => {
                    let key = self.key(view::<args::DestroyShaderModule>(at).shader_module);
                    self.pipelines.modules.remove(&key);
                    self.pipelines.creators.remove(&key);
                }
                StructId::DestroyPipelineArgs => {
                    self.pipelines.creators.remove(&self.key(view::<args::DestroyPipeline>(at).pipeline));
                }
                StructId::PipelineShaderStageCreateInfo => {
                    let info: &vk::PipelineShaderStageCreateInfo = view(at);
                    self.made_from(info.module);
                    let module = if info.module.is_null() {
                        self.need(Need::InlineShader);
                        self.module_code(find(info.p_next)?)?
                    } else {
                        self.pipelines.modules.get(&self.key(info.module))?.clone()
                    };
                    let constants = Specialization::of(info.p_specialization_info);
                    self.stage(info.stage, &module, &pointers::text(info.p_name), &constants);
                }
                StructId::ShaderCreateInfoEXT => {
                    let info: &vk::ShaderCreateInfoEXT = view(at);
                    if info.code_type == vk::ShaderCodeTypeEXT::BINARY {
                        self.need(Need::ShaderBinary);
                    } else {
                        let module = self.code(slice(info.p_code.cast(), (info.code_size / 4) as u32))?;
                        let constants = Specialization::of(info.p_specialization_info);
                        self.stage(info.stage, &module, &pointers::text(info.p_name), &constants);
                    }
                }
                StructId::PipelineShaderStageRequiredSubgroupSizeCreateInfo => {
                    let info: &vk::PipelineShaderStageRequiredSubgroupSizeCreateInfo = view(at);
                    self.need(Need::SubgroupSize(info.required_subgroup_size));
                }
                StructId::PipelineLibraryCreateInfoKHR => {
                    let info: &vk::PipelineLibraryCreateInfoKHR = view(at);
                    slice(info.p_libraries, info.library_count).iter().for_each(|&library| self.made_from(library));
                }
                StructId::GraphicsPipelineCreateInfo => {
                    self.made_from(view::<vk::GraphicsPipelineCreateInfo>(at).base_pipeline_handle);
                    self.site.element += 1;
                }
                StructId::ComputePipelineCreateInfo => {
                    self.made_from(view::<vk::ComputePipelineCreateInfo>(at).base_pipeline_handle);
                    self.site.element += 1;
                }
                StructId::CmdBindPipelineArgs => self.bind(view::<args::CmdBindPipeline>(at).pipeline),
                _ => {}
            }
        }
        Some(())
    }
}
