//! The code of each shader in a trace, by the hash that reports print.

use crate::spirv::{self, Interface, Source, Specialization};
use ::spirv::ExecutionModel as Model;
use ash::vk::{self, Handle, ShaderStageFlags as Stages};
use rustc_hash::FxHashMap;
use std::{collections::BTreeMap, sync::Arc};
use vklap_format::{
    Malformed, ReadError,
    codec::{self, Arena, Decoded, Verbatim},
    results::{Pipeline, Shader},
    schema::{HandleKind, args},
    trace::{Call, PipelineParts, Record, Shaders, Trace},
    view::View,
};

/// One stage's module with its specialization constants.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ShaderCode {
    pub shader: Shader,
    /// The program's name for the first pipeline or shader object that has it.
    pub pipeline: Option<String>,
    /// SPIR-V. Empty where the trace has only a driver's binary.
    pub words: Arc<[u32]>,
    pub(crate) stage: Stages,
    pub(crate) constants: Specialization,
    first_user: (vk::Device, HandleKind, u64),
}

impl ShaderCode {
    /// What the compiler left of its source, with the main file first.
    pub fn sources(&self) -> Vec<Source> {
        spirv::sources(&self.words)
    }

    /// The file that it was compiled from.
    pub fn source_name(&self) -> Option<String> {
        self.sources().into_iter().next().map(|source| source.name).filter(|name| !name.is_empty())
    }

    pub(crate) fn model(&self) -> u32 {
        let own = match self.stage {
            Stages::VERTEX => Model::Vertex,
            Stages::TESSELLATION_CONTROL => Model::TessellationControl,
            Stages::TESSELLATION_EVALUATION => Model::TessellationEvaluation,
            Stages::GEOMETRY => Model::Geometry,
            Stages::FRAGMENT => Model::Fragment,
            Stages::TASK_EXT => Model::TaskEXT,
            Stages::MESH_EXT => Model::MeshEXT,
            Stages::RAYGEN_KHR => Model::RayGenerationKHR,
            Stages::ANY_HIT_KHR => Model::AnyHitKHR,
            Stages::CLOSEST_HIT_KHR => Model::ClosestHitKHR,
            Stages::MISS_KHR => Model::MissKHR,
            Stages::INTERSECTION_KHR => Model::IntersectionKHR,
            Stages::CALLABLE_KHR => Model::CallableKHR,
            _ => Model::GLCompute,
        };
        own as u32
    }

    pub(crate) fn interface(&self) -> Option<Interface> {
        Interface::of(&self.words, self.model(), &self.shader.entry_point)
    }
}

/// [`Shader::key`], to keep.
pub type OwnedKey = (u64, String, String);

pub fn key(shader: &Shader) -> OwnedKey {
    let (hash, stage, entry_point) = shader.key();
    (hash, stage.into(), entry_point.into())
}

/// A shader's stage, code and constants.
type Stage = (Stages, Arc<[u32]>, Specialization);

#[derive(Default)]
pub struct Catalog {
    known: Shaders,
    modules: FxHashMap<(vk::Device, u64), Arc<[u32]>>,
    codes: BTreeMap<OwnedKey, ShaderCode>,
}

impl Catalog {
    pub fn pipeline(&self, device: vk::Device, kind: HandleKind, handle: u64) -> Option<&Pipeline> {
        self.known.get(device, kind, handle)
    }

    pub fn code(&self, shader: &Shader) -> Option<&ShaderCode> {
        self.codes.get(&key(shader))
    }

    /// By object that the call makes: each shader that it names itself.
    fn stages(&self, device: vk::Device, call: &Decoded) -> Vec<Vec<Stage>> {
        let constants = |info: Option<View<vk::SpecializationInfo>>| info.map(Specialization::of).unwrap_or_default();
        let stage = |info: View<vk::PipelineShaderStageCreateInfo>| {
            let inline = || info.next::<vk::ShaderModuleCreateInfo>().map(|module| module.code().into());
            let words = self.modules.get(&(device, info.module.as_raw())).cloned().or_else(inline);
            (info.stage, words.unwrap_or_default(), constants(info.specialization_info()))
        };
        if let Some(args) = call.try_view::<args::CreateShadersEXT>() {
            let object = |info: View<vk::ShaderCreateInfoEXT>| {
                let bytes = if info.code_type == vk::ShaderCodeTypeEXT::SPIRV { info.code() } else { &[] };
                let words = bytes.as_chunks().0.iter().copied().map(u32::from_le_bytes).collect();
                vec![(info.stage, words, constants(info.specialization_info()))]
            };
            args.create_infos().map(object).collect()
        } else {
            PipelineParts::of(call).into_iter().map(|made| made.stages.into_iter().map(stage).collect()).collect()
        }
    }

    /// Follows a call. Returns the shader of each stage that it describes, or none where it made nothing of that.
    pub fn see(&mut self, call: &Call, arena: &Arena) -> Result<Vec<Option<Shader>>, Malformed> {
        let (command, device) = (call.header.spelling.command(), vk::Device::from_raw(call.target()));
        if !Shaders::follows(command) {
            return Ok(Vec::new());
        }
        let (decoded, mut seen) = (codec::decode(command, call.payload, arena, &mut Verbatim)?, Vec::new());
        self.known.see(device, &decoded);
        self.known.see_address(device, &decoded, call.header.outcome.map_or(0, |outcome| outcome.returned.0));
        let Some((kind, made)) = decoded.outputs() else { return Ok(seen) };
        let module = decoded.try_view::<args::CreateShaderModule>().and_then(|args| args.create_info());
        self.modules.extend(made.first().zip(module).map(|(&handle, info)| ((device, handle), info.code().into())));
        for (&handle, stages) in made.iter().zip(self.stages(device, &decoded)) {
            // Those of its libraries come first.
            let all = self.known.get(device, kind, handle).map_or(&[][..], |pipeline| &pipeline.shaders);
            let mut own = all.iter().skip(all.len().saturating_sub(stages.len()));
            for (stage, words, constants) in stages {
                let (shader, first_user) = (own.next().cloned(), (device, kind, handle));
                if let Some(shader) = shader.clone() {
                    let new = ShaderCode { shader, pipeline: None, words, stage, constants, first_user };
                    self.codes.entry(key(&new.shader)).or_insert(new);
                }
                seen.push(shader);
            }
        }
        Ok(seen)
    }

    /// With the names that came after they were made.
    fn into_codes(self) -> Vec<ShaderCode> {
        let named = |code: ShaderCode| {
            let (device, kind, handle) = code.first_user;
            let Some(user) = self.known.get(device, kind, handle) else { return code };
            match user.shaders.iter().find(|shader| shader.key() == code.shader.key()) {
                Some(shader) => ShaderCode { shader: shader.clone(), pipeline: user.name.clone(), ..code },
                None => code,
            }
        };
        self.codes.into_values().map(named).collect()
    }
}

/// Those of all pipelines and shader objects, in the order of their hashes.
pub fn shaders(trace: &Trace) -> Result<Vec<ShaderCode>, ReadError> {
    let (mut catalog, mut records, mut arena) = (Catalog::default(), trace.records(), Arena::new());
    while let Some(record) = records.read()? {
        if let Record::Call(call) = record {
            catalog.see(&call, &arena).map_err(|reason| records.damage(reason))?;
            arena.reset();
        }
    }
    Ok(catalog.into_codes())
}
