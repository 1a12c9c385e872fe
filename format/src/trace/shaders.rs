//! The shaders in each of a trace's pipelines, with the hashes that reports print.

use crate::{
    codec::Decoded,
    results::{Pipeline, Shader},
    schema::{Command, HandleKind, args, role::Role},
    view::View,
};
use ash::vk::{self, Handle};
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;
use twox_hash::XxHash3_64;

#[derive(Clone, Default)]
struct Module {
    hash: u64,
    name: Option<String>,
    /// It declares that it may follow device addresses.
    has_addresses: bool,
    /// The pipelines that were made of it while it had no name, and so take the first that it gets.
    unnamed_users: Vec<(u64, Shader)>,
}

/// By recorded device and handle. An object that is destroyed stays until its handle is used again.
#[derive(Default)]
pub struct Shaders {
    modules: FxHashMap<(vk::Device, u64), Module>,
    /// Pipelines and shader objects.
    pipelines: FxHashMap<(vk::Device, HandleKind, u64), Pipeline>,
    /// The size of each buffer, and the same by each address that was asked for.
    sizes: FxHashMap<(vk::Device, vk::Buffer), u64>,
    addresses: BTreeMap<vk::DeviceAddress, u64>,
}

/// What a pipeline of any kind is made of.
#[doc(hidden)]
#[non_exhaustive]
pub struct PipelineParts<'a> {
    pub stages: Vec<View<'a, vk::PipelineShaderStageCreateInfo<'static>>>,
    pub libraries: &'a [vk::Pipeline],
}

impl<'a> PipelineParts<'a> {
    /// For each pipeline that the call asks for.
    pub fn of(call: &'a Decoded) -> Vec<Self> {
        let new = |stages, linked: Option<View<'a, vk::PipelineLibraryCreateInfoKHR>>| Self {
            stages,
            libraries: linked.map(|linked| linked.libraries()).unwrap_or_default(),
        };
        let compute = call.try_view::<args::CreateComputePipelines>().into_iter().flat_map(|args| args.create_infos());
        let graphics =
            call.try_view::<args::CreateGraphicsPipelines>().into_iter().flat_map(|args| args.create_infos());
        let rays =
            call.try_view::<args::CreateRayTracingPipelinesKHR>().into_iter().flat_map(|args| args.create_infos());
        (compute.map(|info| new(vec![info.stage()], None)))
            .chain(graphics.map(|info| new(info.stages().collect(), info.next())))
            .chain(rays.map(|info| new(info.stages().collect(), info.library_info())))
            .collect()
    }
}

fn stage_name(stage: vk::ShaderStageFlags) -> &'static str {
    const NAMES: [&str; 14] = [
        "vertex",
        "tessellation control",
        "tessellation evaluation",
        "geometry",
        "fragment",
        "compute",
        "task",
        "mesh",
        "ray generation",
        "any hit",
        "closest hit",
        "miss",
        "intersection",
        "callable",
    ];
    NAMES.get(stage.as_raw().trailing_zeros() as usize).unwrap_or(&"other")
}

impl Module {
    fn of(code: &[u8]) -> Self {
        /// `OpCapability`, and `PhysicalStorageBufferAddresses`.
        const CAPABILITY: [[u8; 4]; 2] = [(2u32 << 16 | 17).to_le_bytes(), 5347u32.to_le_bytes()];
        let after_header = code.as_chunks::<4>().0.get(5..).unwrap_or_default();
        let mut declared = after_header.as_chunks::<2>().0.iter().take_while(|words| words[0] == CAPABILITY[0]);
        Self {
            hash: XxHash3_64::oneshot(code),
            has_addresses: declared.any(|words| *words == CAPABILITY),
            ..Self::default()
        }
    }

    fn made_from(info: View<vk::ShaderModuleCreateInfo>) -> Self {
        // SAFETY: words are bytes.
        Self::of(unsafe { info.code().align_to().1 })
    }
}

impl Shaders {
    /// Whether [`Self::see`] has any use for a command.
    pub fn follows(command: Command) -> bool {
        use HandleKind::{Pipeline, ShaderEXT, ShaderModule};
        matches!(command.role(), Role::Name | Role::Create(Pipeline | ShaderEXT | ShaderModule))
            || matches!(command, Command::CreateBuffer | Command::GetBufferDeviceAddress)
    }

    /// Follows a `vkGetBufferDeviceAddress` that gave `address`. In specialization constants it then counts only by its
    /// offset in the buffer, so that a shader has the same hash in each recording.
    pub fn see_address(&mut self, device: vk::Device, call: &Decoded, address: vk::DeviceAddress) {
        let info = call.try_view::<args::GetBufferDeviceAddress>().and_then(|args| args.info());
        self.addresses.extend(info.and_then(|info| Some((address, *self.sizes.get(&(device, info.buffer))?))));
    }

    /// Each address among the constants becomes its offset. Its halves may be two constants, in either order.
    fn without_addresses(&self, data: &[u8]) -> Vec<u8> {
        let mut data = data.to_vec();
        let (words, _) = data.as_chunks_mut::<4>();
        for (low, high) in (1..words.len()).flat_map(|at| [(at - 1, at), (at, at - 1)]) {
            let value = u64::from(u32::from_le_bytes(words[high])) << 32 | u64::from(u32::from_le_bytes(words[low]));
            let holder = self.addresses.range(..=value).next_back();
            if let Some(offset) = holder.and_then(|(start, &size)| Some(value - start).filter(|&offset| offset <= size))
            {
                (words[low], words[high]) = ((offset as u32).to_le_bytes(), u32::MAX.to_le_bytes());
            }
        }
        data
    }

    fn shader(
        &self,
        module: &Module,
        stage: vk::ShaderStageFlags,
        entry: &str,
        constants: Option<View<vk::SpecializationInfo>>,
    ) -> Shader {
        let hash = |data: &[u8]| XxHash3_64::oneshot_with_seed(module.hash, data);
        let hash = match constants {
            Some(constants) if module.has_addresses => hash(&self.without_addresses(constants.data())),
            Some(constants) => hash(constants.data()),
            None => hash(&[]),
        };
        Shader { stage: stage_name(stage).into(), entry_point: entry.into(), hash, name: module.name.clone() }
    }

    /// A pipeline or a shader object.
    pub fn get(&self, device: vk::Device, kind: HandleKind, handle: u64) -> Option<&Pipeline> {
        self.pipelines.get(&(device, kind, handle))
    }

    fn stage(&self, device: vk::Device, stage: View<vk::PipelineShaderStageCreateInfo>) -> Shader {
        let known = self.modules.get(&(device, stage.module.as_raw())).filter(|_| !stage.module.is_null());
        let inline = stage.next().filter(|_| known.is_none()).map(Module::made_from).unwrap_or_default();
        self.shader(known.unwrap_or(&inline), stage.stage, &stage.name(), stage.specialization_info())
    }

    /// Those of its libraries, and then its own.
    fn stages(&self, device: vk::Device, made: &PipelineParts) -> Vec<Shader> {
        let inherited =
            made.libraries.iter().filter_map(|library| self.get(device, HandleKind::Pipeline, library.as_raw()));
        let inherited = inherited.flat_map(|library| &library.shaders).cloned();
        inherited.chain(made.stages.iter().map(|&stage| self.stage(device, stage))).collect()
    }

    fn name(&mut self, device: vk::Device, (ty, handle): (vk::ObjectType, u64), name: &str) {
        let module =
            self.modules.get_mut(&(device, handle)).filter(|_| ty == vk::ObjectType::SHADER_MODULE && !name.is_empty());
        for (user, unnamed) in module.map(|module| std::mem::take(&mut module.unnamed_users)).unwrap_or_default() {
            let shaders = self
                .pipelines
                .get_mut(&(device, HandleKind::Pipeline, user))
                .into_iter()
                .flat_map(|it| &mut it.shaders);
            shaders.filter(|shader| **shader == unnamed).for_each(|shader| shader.name = Some(name.into()));
        }
        let known = match HandleKind::of(ty) {
            Some(HandleKind::ShaderModule) => self.modules.get_mut(&(device, handle)).map(|module| &mut module.name),
            kind => kind.and_then(|kind| Some(&mut self.pipelines.get_mut(&(device, kind, handle))?.name)),
        };
        known.into_iter().for_each(|known| *known = Some(name.to_owned()).filter(|name| !name.is_empty()));
    }

    fn note_user(&mut self, device: vk::Device, pipeline: u64, stage: View<vk::PipelineShaderStageCreateInfo>) {
        let shader = self.stage(device, stage);
        let module = self.modules.get_mut(&(device, stage.module.as_raw())).filter(|module| module.name.is_none());
        module.into_iter().for_each(|module| module.unnamed_users.push((pipeline, shader.clone())));
    }

    /// Follows a call on `device`, as recorded.
    pub fn see(&mut self, device: vk::Device, call: &Decoded) -> Option<()> {
        let shaders: Vec<_> = match call.command() {
            command if command.role() == Role::Create(HandleKind::Pipeline) => {
                let all = PipelineParts::of(call);
                for (&pipeline, made) in call.outputs()?.1.iter().zip(&all) {
                    made.stages.iter().for_each(|&stage| self.note_user(device, pipeline, stage));
                }
                all.iter().map(|made| self.stages(device, made)).collect()
            }
            Command::CreateShadersEXT => {
                let one = |info: View<vk::ShaderCreateInfoEXT>| {
                    vec![self.shader(&Module::of(info.code()), info.stage, &info.name(), info.specialization_info())]
                };
                call.view::<args::CreateShadersEXT>().create_infos().map(one).collect()
            }
            Command::CreateShaderModule => {
                let module = Module::made_from(call.view::<args::CreateShaderModule>().create_info()?);
                return self.modules.insert((device, *call.outputs()?.1.first()?), module).map(drop);
            }
            Command::CreateBuffer => {
                let args = call.view::<args::CreateBuffer>();
                return self.sizes.insert((device, *args.buffer()?), args.create_info()?.size).map(drop);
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
