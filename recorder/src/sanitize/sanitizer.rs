//! Takes each struct that the encoder hands over to its rule, and gathers what the encoder reports.

use super::{
    builds,
    descriptors::Descriptors,
    facts::Facts,
    fields::{self, typed},
    hidden,
    host_copy::HostCopy,
    pipeline,
};
use crate::{memory::effects::Effect, output::Session};
use ash::vk;
use std::{ops::Range, ptr};
use vklap_format::{
    codec::{Arena, EncodeHooks, Keep},
    schema::{Command, StructId},
};

pub struct Sanitizer<'a> {
    facts: Option<&'a Facts>,
    /// What the descriptors and commands that were encoded let the device write.
    pub effects: Vec<Effect>,
    pub bulk: Vec<Range<usize>>,
    unknown: Vec<vk::StructureType>,
    /// Holds cleaned arrays while they are encoded.
    arena: Arena,
    descriptors: Descriptors<'a>,
    pipeline: pipeline::Context,
    host_copy: Option<HostCopy<'a>>,
    is_secondary: bool,
    continues_render_pass: bool,
}

impl<'a> Sanitizer<'a> {
    /// A call that is not made on a device has no facts.
    pub fn new(facts: Option<&'a Facts>) -> Self {
        Self {
            facts,
            effects: Vec::new(),
            bulk: Vec::new(),
            unknown: Vec::new(),
            arena: Arena::new(),
            descriptors: Descriptors::written(facts),
            pipeline: Default::default(),
            host_copy: None,
            is_secondary: false,
            continues_render_pass: false,
        }
    }

    /// For one call on a device. `is_secondary` says that it begins a secondary command buffer.
    pub fn for_call(facts: &'a Facts, is_secondary: bool, host_copy: Option<HostCopy<'a>>) -> Self {
        Self { is_secondary, host_copy, ..Self::new(Some(facts)) }
    }

    /// For the `vkCmd*` calls of one command buffer.
    pub fn for_commands(facts: &'a Facts) -> Self {
        Self { descriptors: Descriptors::pushed(facts), ..Self::new(Some(facts)) }
    }

    /// Between calls, lets a command buffer's scratch space be used again.
    pub fn reset_scratch(&mut self) {
        self.arena.reset();
        self.bulk.clear();
    }

    /// Warns of the structs that were left out, where that can matter to a replay.
    pub fn report(&mut self, session: &Session, command: Command) {
        for stype in self.unknown.drain(..).filter(|&stype| !hidden::is_feature_struct(stype)) {
            let (name, number) = (command.info().name, stype.as_raw());
            let name = if command == Command::EndCommandBuffer { "a vkCmd call" } else { name };
            if !command.role().only_asks() {
                session.warn(&format!(
                    "an unknown struct (sType {number}) in {name} went to the driver but is not in the trace"
                ));
            }
        }
    }

    /// None for a struct that has no rule.
    unsafe fn apply(&mut self, id: StructId, copy: *mut u8) -> Option<Keep> {
        // SAFETY: each arm takes `copy` as the type that `id` names.
        unsafe {
            match id {
                StructId::CommandBufferBeginInfo => {
                    let info = typed::<vk::CommandBufferBeginInfo>(copy);
                    self.continues_render_pass = info.flags.contains(vk::CommandBufferUsageFlags::RENDER_PASS_CONTINUE);
                    if !self.is_secondary {
                        info.p_inheritance_info = ptr::null();
                    }
                }
                StructId::CommandBufferInheritanceInfo => {
                    let info = typed::<vk::CommandBufferInheritanceInfo>(copy);
                    if !self.continues_render_pass {
                        (info.render_pass, info.subpass, info.framebuffer) = Default::default();
                    }
                    self.pipeline = pipeline::Context::of_inheritance(info, self.continues_render_pass);
                }
                StructId::MemoryToImageCopy => {
                    let region = typed::<vk::MemoryToImageCopyEXT>(copy);
                    let data = self.host_copy.as_ref().map(|copy| self.arena.alloc(copy.data(region)));
                    region.p_host_pointer = data.map_or(ptr::null(), |data| ptr::from_ref(data).cast());
                }
                _ => {
                    return fields::clean(id, copy)
                        .or_else(|| self.descriptors.clean(id, copy, &self.arena, &mut self.effects))
                        .or_else(|| self.pipeline.clean(id, copy, self.facts))
                        .or_else(|| builds::clean(id, copy, &self.arena));
                }
            }
        }
        Some(Keep::Yes)
    }
}

impl EncodeHooks for Sanitizer<'_> {
    unsafe fn prepare(&mut self, id: StructId, copy: *mut u8) -> Keep {
        // SAFETY: the encoder passes a writable `id`.
        unsafe { self.apply(id, copy) }.unwrap_or(Keep::Yes)
    }

    #[cold]
    fn unknown_struct(&mut self, stype: vk::StructureType) {
        if !self.unknown.contains(&stype) {
            self.unknown.push(stype);
        }
    }

    fn bulk(&mut self, range: Range<usize>) {
        self.bulk.push(range);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_struct_that_may_hold_junk_has_a_rule() {
        let conditional: Vec<_> = StructId::ALL.iter().filter(|id| id.info().conditional).collect();
        assert!(conditional.len() > 25);
        for &id in conditional {
            let mut zeros = [0u64; 32];
            // SAFETY: zeros are a valid value of every Vulkan struct, and none of these is larger.
            let kept = unsafe { Sanitizer::new(None).apply(id, zeros.as_mut_ptr().cast()) };
            assert!(kept.is_some(), "{id:?} has no rule");
        }
    }

    #[test]
    fn a_pipeline_library_is_read_only_in_its_own_part_and_an_unknown_struct_is_noted() {
        use vklap_format::{
            codec::{self, Outputs, Verbatim},
            schema::args::CreateGraphicsPipelines,
        };
        fn junk<T>() -> *const T {
            ptr::without_provenance(0xdead_0000)
        }
        let unknown = vk::BaseInStructure { s_type: vk::StructureType::from_raw(1_000_999_000), ..Default::default() };
        let mut rendering = vk::PipelineRenderingCreateInfo::default();
        (rendering.color_attachment_count, rendering.p_color_attachment_formats) = (2, junk());
        rendering.p_next = (&raw const unknown).cast();
        let mut part = vk::GraphicsPipelineLibraryCreateInfoEXT::default();
        (part.flags, part.p_next) =
            (vk::GraphicsPipelineLibraryFlagsEXT::VERTEX_INPUT_INTERFACE, (&raw const rendering).cast());
        let assembly = vk::PipelineInputAssemblyStateCreateInfo::default().topology(vk::PrimitiveTopology::LINE_STRIP);
        let mut info = vk::GraphicsPipelineCreateInfo {
            p_next: (&raw const part).cast(),
            stage_count: 2,
            p_stages: junk(),
            p_input_assembly_state: &assembly,
            p_tessellation_state: junk(),
            p_viewport_state: junk(),
            p_rasterization_state: junk(),
            p_multisample_state: junk(),
            p_depth_stencil_state: junk(),
            p_color_blend_state: junk(),
            ..Default::default()
        };
        // SAFETY: zeros are valid for every argument.
        let call = CreateGraphicsPipelines {
            create_info_count: 1,
            p_create_infos: &mut info,
            ..unsafe { std::mem::zeroed() }
        };
        let (mut sanitizer, mut bytes, mut text, arena) = (Sanitizer::new(None), Vec::new(), Vec::new(), Arena::new());
        // SAFETY: the junk is all in places that Vulkan ignores.
        unsafe { codec::encode(&call, Outputs::Absent, &mut bytes, &mut sanitizer) }.unwrap();
        let decoded = codec::decode(Command::CreateGraphicsPipelines, &bytes, &arena, &mut Verbatim).unwrap();
        codec::print_args(&decoded, 0, &mut text);
        assert!(String::from_utf8(text).unwrap().contains("VK_PRIMITIVE_TOPOLOGY_LINE_STRIP"));
        assert_eq!(sanitizer.unknown, [unknown.s_type]);
    }
}
