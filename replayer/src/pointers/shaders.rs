//! The code and constants in each pipeline and shader object.

use super::contents::{Giver, Word};
use crate::{spirv::Flow, state::Key, survey::ConstantsHash};
use ash::vk;
use rustc_hash::FxHashMap;
use std::{
    cell::{Cell, OnceCell},
    collections::BTreeMap,
    rc::Rc,
};
use twox_hash::XxHash3_128;
use vklap_format::{
    CallNumber,
    codec::Decoded,
    schema::{HandleKind, args},
    trace::PipelineParts,
    view::View,
};

/// Of the shaders in one pipeline's libraries.
const MOST_LINKED: usize = 1 << 16;

/// A module. Equal ones are one.
pub struct Code {
    pub number: usize,
    words: Cell<Vec<u32>>,
    flow: OnceCell<Option<Flow>>,
    /// Whether it has come upon an address to follow.
    pub has_followed: Cell<bool>,
}

impl Code {
    /// Many are never bound, so it is worked out on demand. None if it cannot be.
    pub fn flow(&self) -> Option<&Flow> {
        self.flow.get_or_init(|| Flow::of(&self.words.take())).as_ref()
    }
}

pub struct Shader {
    pub code: Rc<Code>,
    pub stage: vk::ShaderStageFlags,
    /// By their offset in [`Space::Constants`](crate::spirv::Space::Constants).
    pub constants: BTreeMap<u64, Word>,
    /// Like `the compute shader of call 21`.
    pub name: String,
}

#[derive(Default)]
pub struct Shaders {
    codes: FxHashMap<u128, Rc<Code>>,
    modules: FxHashMap<Key, Rc<Code>>,
    pipelines: FxHashMap<Key, Rc<[Rc<Shader>]>>,
}

fn constants(info: View<vk::SpecializationInfo>) -> BTreeMap<u64, Word> {
    let (data, giver) = (info.data(), Giver::Constants(ConstantsHash::of(info.data())));
    let halves = info
        .map_entries()
        .iter()
        .flat_map(|entry| [0, 4].into_iter().take(entry.size / 4).map(move |half| (entry, half)));
    let word = |(entry, half): (&vk::SpecializationMapEntry, u64)| {
        let offset = u64::from(entry.offset) + half;
        let value = u32::from_le_bytes(*data.get(offset as usize..)?.first_chunk()?);
        Some((8 * u64::from(entry.constant_id) + half, Word { value, giver, offset }))
    };
    halves.filter_map(word).collect()
}

fn shader(
    code: Rc<Code>,
    stage: vk::ShaderStageFlags,
    info: Option<View<vk::SpecializationInfo>>,
    call: CallNumber,
) -> Rc<Shader> {
    let kind = format!("{stage:?}").trim_end_matches("_EXT").trim_end_matches("_KHR").replace('_', " ").to_lowercase();
    let name = format!("the {kind} shader of call {}", call.0);
    Rc::new(Shader { code, stage, constants: info.map(constants).unwrap_or_default(), name })
}

impl Shaders {
    /// Of a pipeline or a shader object.
    pub fn get(&self, key: Key) -> Rc<[Rc<Shader>]> {
        self.pipelines.get(&key).cloned().unwrap_or_default()
    }

    fn code(&mut self, words: &[u32]) -> Rc<Code> {
        let (number, bytes) = (self.codes.len(), Vec::from_iter(words.iter().flat_map(|word| word.to_le_bytes())));
        let new = || Code { number, words: Cell::new(words.into()), flow: OnceCell::new(), has_followed: false.into() };
        self.codes.entry(XxHash3_128::oneshot(&bytes)).or_insert_with(|| new().into()).clone()
    }

    fn module(&mut self, info: View<vk::ShaderModuleCreateInfo>) -> Option<Rc<Code>> {
        Some(self.code(info.code().get(..info.code_size / 4)?))
    }

    fn stage(
        &mut self,
        device: vk::Device,
        info: View<vk::PipelineShaderStageCreateInfo>,
        call: CallNumber,
    ) -> Option<Rc<Shader>> {
        let known = self.modules.get(&Key::of(device, info.module)).cloned();
        Some(shader(known.or_else(|| self.module(info.next()?))?, info.stage, info.specialization_info(), call))
    }

    /// Returns the shaders that the call makes.
    pub fn see(&mut self, device: vk::Device, call: &Decoded, number: CallNumber) -> Option<Vec<Rc<Shader>>> {
        let (kind, handles) = call.outputs()?;
        let made: Vec<Vec<_>> = if let Some(args) = call.try_view::<args::CreateShaderModule>() {
            let code = self.module(args.create_info()?)?;
            self.modules.insert(Key::new(device, kind, *handles.first()?), code);
            return None;
        } else if kind == HandleKind::Pipeline {
            let shaders = |made: PipelineParts| {
                let linked = made.libraries.iter().flat_map(|&library| self.get(Key::of(device, library)).to_vec());
                let mut all: Vec<_> = linked.take(MOST_LINKED).collect();
                all.extend(made.stages.into_iter().filter_map(|stage| self.stage(device, stage, number)));
                all
            };
            PipelineParts::of(call).into_iter().map(shaders).collect()
        } else {
            let object = |info: View<vk::ShaderCreateInfoEXT>| {
                let words: Vec<_> = info.code().as_chunks().0.iter().copied().map(u32::from_le_bytes).collect();
                vec![shader(self.code(&words), info.stage, info.specialization_info(), number)]
            };
            call.try_view::<args::CreateShadersEXT>()?.create_infos().map(object).collect()
        };
        let keys = handles.iter().map(|&handle| Key::new(device, kind, handle));
        self.pipelines.extend(keys.zip(made.iter().map(|shaders| shaders[..].into())));
        Some(made.concat())
    }
}
