//! What filling and timing need to know about immutable objects, by live handle.

use super::render_pass::Passes;
use crate::error::Result;
use ash::vk::{self, Handle};
use rustc_hash::FxHashMap;
use vklap_format::{
    codec::Decoded,
    results::Shader,
    schema::{Command, args},
    view::View,
};
use xxhash_rust::xxh3::{Xxh3, xxh3_64};

#[derive(Clone, Default)]
struct Module {
    hash: u64,
    name: Option<String>,
}

#[derive(Default)]
pub struct Descriptions {
    /// Of pipelines and shader objects.
    pub shaders: FxHashMap<u64, Vec<Shader>>,
    pub set_layouts: FxHashMap<vk::PipelineLayout, Vec<vk::DescriptorSetLayout>>,
    pub passes: Passes,
    modules: FxHashMap<vk::ShaderModule, Module>,
}

fn stage_name(stage: vk::ShaderStageFlags) -> &'static str {
    const NAMES: [&str; 8] = [
        "vertex",
        "tessellation control",
        "tessellation evaluation",
        "geometry",
        "fragment",
        "compute",
        "task",
        "mesh",
    ];
    NAMES.get(stage.as_raw().trailing_zeros() as usize).unwrap_or(&"other")
}

impl Module {
    fn of(info: View<vk::ShaderModuleCreateInfo>) -> Self {
        // SAFETY: words are bytes.
        Self { hash: xxh3_64(unsafe { info.code().align_to().1 }), name: None }
    }

    fn into_shader(
        self,
        stage: vk::ShaderStageFlags,
        entry: &str,
        constants: Option<View<vk::SpecializationInfo>>,
    ) -> Shader {
        let mut hash = Xxh3::with_seed(self.hash);
        constants.into_iter().for_each(|constants| hash.update(constants.data()));
        Shader { stage: stage_name(stage).into(), entry_point: entry.into(), hash: hash.digest(), name: self.name }
    }
}

impl Descriptions {
    pub fn add_module(&mut self, module: vk::ShaderModule, code: &[u8]) {
        self.modules.insert(module, Module { hash: xxh3_64(code), name: None });
    }

    pub fn name_module(&mut self, module: vk::ShaderModule, name: &str) {
        self.modules.entry(module).and_modify(|known| known.name = Some(name.into()));
    }

    fn stage(&self, stage: View<vk::PipelineShaderStageCreateInfo>) -> Shader {
        let module = self.modules.get(&stage.module).cloned().or_else(|| stage.next().map(Module::of));
        module.unwrap_or_default().into_shader(stage.stage, &stage.name(), stage.specialization_info())
    }

    fn stages(&self, info: View<vk::GraphicsPipelineCreateInfo>) -> Vec<Shader> {
        let libraries =
            info.next::<vk::PipelineLibraryCreateInfoKHR>().into_iter().flat_map(|linked| linked.libraries());
        let inherited = libraries.filter_map(|library| self.shaders.get(&library.as_raw())).flatten().cloned();
        inherited.chain(info.stages().map(|stage| self.stage(stage))).collect()
    }

    /// Describes the objects that `call` has just made.
    pub fn add(&mut self, call: &Decoded) -> Result {
        let made = call.outputs().map_or(&[][..], |(_, made)| made);
        let first = made.first().copied().unwrap_or(0);
        let shaders: Vec<_> = match call.command() {
            Command::CreateComputePipelines => {
                let infos = call.view::<args::CreateComputePipelines>().create_infos();
                infos.map(|info| vec![self.stage(info.stage())]).collect()
            }
            Command::CreateGraphicsPipelines => {
                call.view::<args::CreateGraphicsPipelines>().create_infos().map(|info| self.stages(info)).collect()
            }
            Command::CreateShadersEXT => {
                let one = |info: View<vk::ShaderCreateInfoEXT>| {
                    let module = Module { hash: xxh3_64(info.code()), name: None };
                    vec![module.into_shader(info.stage, &info.name(), info.specialization_info())]
                };
                call.view::<args::CreateShadersEXT>().create_infos().map(one).collect()
            }
            Command::CreateShaderModule => {
                let module = call.view::<args::CreateShaderModule>().create_info().map(Module::of);
                self.modules.insert(Handle::from_raw(first), module.unwrap_or_default());
                return Ok(());
            }
            Command::CreatePipelineLayout => {
                let sets = call.view::<args::CreatePipelineLayout>().create_info().map(|info| info.set_layouts());
                self.set_layouts.insert(Handle::from_raw(first), sets.unwrap_or_default().into());
                return Ok(());
            }
            Command::CreateRenderPass | Command::CreateRenderPass2 => {
                return self.passes.add(Handle::from_raw(first), call.command(), call.encode_inputs()?);
            }
            _ => return Ok(()),
        };
        self.shaders.extend(made.iter().copied().zip(shaders));
        Ok(())
    }
}
