//! Pipelines and shader objects like the program's, with a part of their work taken out.

use super::cache::{Description, ObjectCache};
use crate::{
    device::Device,
    error::{Result, unknown},
    spirv::{Module, cheaper},
};
use ash::vk::{self, Handle, ShaderStageFlags as Stages};
use vklap_format::{
    codec::{Arena, Decoded, pointers},
    schema::{HandleKind, args},
};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Variation {
    /// Only a scissor that is part of the pipeline.
    OnePixel,
    TrivialShader,
    SmallestMip,
}

/// What came of varying something.
#[derive(Clone, Copy, Debug, Default)]
pub struct Changes {
    pub is_changed: bool,
    /// Some reads of textures stay as they were.
    pub is_partial: bool,
    /// Why a fragment shader stays as it was.
    pub obstacle: Option<&'static str>,
    pub has_dynamic_scissor: bool,
}

/// The cache has recipes, and keeps what is made.
pub struct Varier<'a> {
    pub cache: &'a mut ObjectCache,
    pub device: &'a Device,
    pub variation: Variation,
    pub changes: Changes,
}

pub fn one_pixel(scissor: &mut vk::Rect2D) {
    scissor.extent = vk::Extent2D { width: scissor.extent.width.min(1), height: scissor.extent.height.min(1) };
}

impl Varier<'_> {
    fn recipe<'r>(&self, kind: HandleKind, live: u64, arena: &'r Arena) -> Result<(Decoded<'r>, Vec<u64>)> {
        self.cache.recipes.as_ref().expect("recipes are kept").get(kind, live, arena)
    }

    /// `call` has a place for its outputs.
    fn make(&mut self, call: &mut Decoded) -> Result<Vec<u64>> {
        let description = Description::take(self.device, call)?;
        if self.cache.find(&description).is_none() {
            self.cache.create(self.device, (call, None), &description)?;
        }
        Ok(self.cache.find(&description).unwrap_or_default().into())
    }

    /// None where it stays as it is.
    fn fragment_shader<'r>(&mut self, words: &[u32], entry: &str, arena: &'r Arena) -> Option<&'r [u32]> {
        let cheaper = match self.variation {
            Variation::OnePixel => return None,
            Variation::TrivialShader => cheaper::plain(words, entry),
            Variation::SmallestMip if Module::parse(words).is_some_and(|module| module.stores) => {
                self.changes.obstacle = Some("the fragment shader writes to a buffer or an image");
                return None;
            }
            Variation::SmallestMip => cheaper::one_texel(words),
        };
        let Some(cheaper) = cheaper else {
            self.changes.obstacle = Some("the fragment shader's code cannot be read");
            return None;
        };
        self.changes.is_partial |= cheaper.left_alone > 0;
        self.changes.is_changed |= !cheaper.words.is_empty();
        (!cheaper.words.is_empty()).then(|| &*arena.alloc_slice_copy(&cheaper.words))
    }

    /// # Safety
    /// `stage` is decoded into `arena`.
    unsafe fn stage(&mut self, stage: &mut vk::PipelineShaderStageCreateInfo, arena: &Arena) -> Result {
        let mut own = None;
        // SAFETY: all pointers are decoded, or lead into the arena.
        unsafe {
            let info = match stage.module.is_null() {
                true => pointers::find_mut::<vk::ShaderModuleCreateInfo>(stage.p_next),
                false => {
                    let (call, _) = own.insert(self.recipe(HandleKind::ShaderModule, stage.module.as_raw(), arena)?);
                    call.args_mut::<args::CreateShaderModule>().p_shader_module = arena.alloc(Default::default());
                    call.args_mut::<args::CreateShaderModule>().p_create_info.as_mut()
                }
            };
            let info = info.ok_or_else(|| unknown("a shader module"))?;
            let words = pointers::slice(info.p_code, (info.code_size / 4) as u32);
            let Some(words) = self.fragment_shader(words, &pointers::text(stage.p_name), arena) else { return Ok(()) };
            (info.p_code, info.code_size) = (words.as_ptr(), size_of_val(words));
        }
        if let Some((mut call, _)) = own {
            stage.module = Handle::from_raw(self.make(&mut call)?[0]);
        }
        Ok(())
    }

    /// Of a graphics pipeline, or of a library.
    pub fn pipeline(&mut self, original: vk::Pipeline) -> Result<vk::Pipeline> {
        let arena = Arena::new();
        let (mut call, made) = self.recipe(HandleKind::Pipeline, original.as_raw(), &arena)?;
        call.try_view::<args::CreateGraphicsPipelines>().ok_or_else(|| unknown("a graphics pipeline"))?;
        let element = made.iter().position(|&live| live == original.as_raw()).expect("it is in its own recipe");
        let was_changed = std::mem::take(&mut self.changes.is_changed);
        // SAFETY: all pointers are decoded, or lead into the arena, and the call has that many descriptions.
        unsafe {
            let args = call.args_mut::<args::CreateGraphicsPipelines>();
            (args.p_create_infos, args.create_info_count) = (args.p_create_infos.add(element), 1);
            args.p_pipelines = arena.alloc(Default::default());
            let info = &mut *args.p_create_infos;
            info.flags &= !vk::PipelineCreateFlags::DERIVATIVE;
            (info.base_pipeline_handle, info.base_pipeline_index) = (vk::Pipeline::null(), -1);
            if let Some(wide) = pointers::find_mut::<vk::PipelineCreateFlags2CreateInfoKHR>(info.p_next) {
                wide.flags &= !vk::PipelineCreateFlags2KHR::DERIVATIVE;
            }
            if let Some(linked) = pointers::find::<vk::PipelineLibraryCreateInfoKHR>(info.p_next) {
                for library in pointers::slice_mut(linked.p_libraries, linked.library_count) {
                    *library = self.pipeline(*library)?;
                }
            }
            let dynamic = info.p_dynamic_state.as_ref();
            let dynamic = dynamic.map_or(&[][..], |it| pointers::slice(it.p_dynamic_states, it.dynamic_state_count));
            let is_scissor =
                |&state: &_| matches!(state, vk::DynamicState::SCISSOR | vk::DynamicState::SCISSOR_WITH_COUNT);
            for stage in pointers::slice_mut(info.p_stages, info.stage_count) {
                match stage.stage {
                    Stages::FRAGMENT => self.stage(stage, &arena)?,
                    // The scissor belongs to the part of a pipeline that has this stage.
                    Stages::VERTEX | Stages::MESH_EXT if dynamic.iter().any(is_scissor) => {
                        self.changes.has_dynamic_scissor = true
                    }
                    Stages::VERTEX | Stages::MESH_EXT if self.variation == Variation::OnePixel => {
                        let Some(state) = info.p_viewport_state.as_ref() else { continue };
                        pointers::slice_mut(state.p_scissors, state.scissor_count).iter_mut().for_each(one_pixel);
                        self.changes.is_changed = true;
                    }
                    _ => {}
                }
            }
        }
        let varied = if self.changes.is_changed { Handle::from_raw(self.make(&mut call)?[0]) } else { original };
        self.changes.is_changed |= was_changed;
        Ok(varied)
    }

    /// Of a fragment shader object. Shaders that were linked are bound together, so it gives each that is made anew
    /// after the one that it replaces.
    pub fn shader_objects(&mut self, fragment: vk::ShaderEXT) -> Result<Vec<[u64; 2]>> {
        let arena = Arena::new();
        let (mut call, mut made) = self.recipe(HandleKind::ShaderEXT, fragment.as_raw(), &arena)?;
        let element = made.iter().position(|&live| live == fragment.as_raw()).expect("it is in its own recipe");
        // SAFETY: as above. SPIR-V is decoded at a word's alignment.
        unsafe {
            let args = call.args_mut::<args::CreateShadersEXT>();
            let info = &mut *args.p_create_infos.add(element);
            let words = match info.code_type {
                vk::ShaderCodeTypeEXT::SPIRV => pointers::slice(info.p_code.cast(), (info.code_size / 4) as u32),
                _ => &[],
            };
            let Some(words) = self.fragment_shader(words, &pointers::text(info.p_name), &arena) else {
                return Ok(Vec::new());
            };
            (info.p_code, info.code_size) = (words.as_ptr().cast(), size_of_val(words));
            if !info.flags.contains(vk::ShaderCreateFlagsEXT::LINK_STAGE) {
                (args.p_create_infos, args.create_info_count, made) = (info, 1, vec![fragment.as_raw()]);
            }
            args.p_shaders = arena.alloc_slice_fill_default(made.len()).as_mut_ptr();
        }
        Ok(made.into_iter().zip(self.make(&mut call)?).map(Into::into).collect())
    }
}
