//! The shaders in each of a trace's pipelines, with the hashes that reports print.

use crate::{
    codec::Decoded,
    results::{Pipeline, Shader},
    schema::{Command, HandleKind, args, role::Role},
    view::View,
};
use ash::vk::{self, Handle};
use rustc_hash::FxHashMap;
use xxhash_rust::xxh3::{Xxh3, xxh3_64};

#[derive(Clone, Default)]
struct Module {
    hash: u64,
    name: Option<String>,
}

/// By recorded device and handle. An object that is destroyed stays until its handle is used again.
#[derive(Default)]
pub struct Shaders {
    modules: FxHashMap<(vk::Device, u64), Module>,
    /// Pipelines and shader objects.
    pipelines: FxHashMap<(vk::Device, HandleKind, u64), Pipeline>,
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

impl Shaders {
    /// Whether [`Self::see`] has any use for a command.
    pub fn follows(command: Command) -> bool {
        use HandleKind::{Pipeline, ShaderEXT, ShaderModule};
        matches!(command.role(), Role::Name | Role::Create(Pipeline | ShaderEXT | ShaderModule))
    }

    /// A pipeline or a shader object.
    pub fn get(&self, device: vk::Device, kind: HandleKind, handle: u64) -> Option<&Pipeline> {
        self.pipelines.get(&(device, kind, handle))
    }

    fn stage(&self, device: vk::Device, stage: View<vk::PipelineShaderStageCreateInfo>) -> Shader {
        let known = self.modules.get(&(device, stage.module.as_raw())).filter(|_| !stage.module.is_null());
        let module = known.cloned().or_else(|| stage.next().map(Module::of));
        module.unwrap_or_default().into_shader(stage.stage, &stage.name(), stage.specialization_info())
    }

    fn stages(&self, device: vk::Device, info: View<vk::GraphicsPipelineCreateInfo>) -> Vec<Shader> {
        let libraries =
            info.next::<vk::PipelineLibraryCreateInfoKHR>().into_iter().flat_map(|linked| linked.libraries());
        let inherited = libraries.filter_map(|library| self.get(device, HandleKind::Pipeline, library.as_raw()));
        let inherited = inherited.flat_map(|library| &library.shaders).cloned();
        inherited.chain(info.stages().map(|stage| self.stage(device, stage))).collect()
    }

    fn name(&mut self, device: vk::Device, (ty, handle): (vk::ObjectType, u64), name: &str) {
        let known = match HandleKind::of(ty) {
            Some(HandleKind::ShaderModule) => self.modules.get_mut(&(device, handle)).map(|module| &mut module.name),
            kind => kind.and_then(|kind| Some(&mut self.pipelines.get_mut(&(device, kind, handle))?.name)),
        };
        known.into_iter().for_each(|known| *known = Some(name.to_owned()).filter(|name| !name.is_empty()));
    }

    /// Follows a call on `device`, as recorded.
    pub fn see(&mut self, device: vk::Device, call: &Decoded) -> Option<()> {
        let shaders: Vec<_> = match call.command() {
            Command::CreateComputePipelines => {
                let infos = call.view::<args::CreateComputePipelines>().create_infos();
                infos.map(|info| vec![self.stage(device, info.stage())]).collect()
            }
            Command::CreateGraphicsPipelines => {
                let infos = call.view::<args::CreateGraphicsPipelines>().create_infos();
                infos.map(|info| self.stages(device, info)).collect()
            }
            Command::CreateShadersEXT => {
                let one = |info: View<vk::ShaderCreateInfoEXT>| {
                    let module = Module { hash: xxh3_64(info.code()), name: None };
                    vec![module.into_shader(info.stage, &info.name(), info.specialization_info())]
                };
                call.view::<args::CreateShadersEXT>().create_infos().map(one).collect()
            }
            Command::CreateShaderModule => {
                let module = Module::of(call.view::<args::CreateShaderModule>().create_info()?);
                return self.modules.insert((device, *call.outputs()?.1.first()?), module).map(drop);
            }
            Command::SetDebugUtilsObjectNameEXT => {
                let info = call.view::<args::SetDebugUtilsObjectNameEXT>().name_info()?;
                self.name(device, (info.object_type, info.object_handle), &info.object_name());
                return None;
            }
            Command::DebugMarkerSetObjectNameEXT => {
                let info = call.view::<args::DebugMarkerSetObjectNameEXT>().name_info()?;
                // The two enums agree on these kinds.
                let ty = vk::ObjectType::from_raw(info.object_type.as_raw());
                self.name(device, (ty, info.object), &info.object_name());
                return None;
            }
            _ => return None,
        };
        let (kind, made) = call.outputs()?;
        let made = made.iter().zip(shaders).filter(|(handle, _)| **handle != 0);
        self.pipelines
            .extend(made.map(|(&handle, shaders)| ((device, kind, handle), Pipeline { name: None, shaders })));
        Some(())
    }
}
