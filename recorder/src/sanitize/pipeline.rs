//! A graphics pipeline reads only the state of the parts that it has, and none that is dynamic.

use super::{
    facts::{Facts, Subpass},
    fields::{clear, typed},
};
use crate::os::pages;
use ash::vk::{
    self, DynamicState as Dynamic, GraphicsPipelineLibraryFlagsEXT as Part, Handle, ShaderStageFlags as Stage,
};
use std::{ffi::c_void, ptr};
use vklap_format::{
    codec::{
        Keep,
        pointers::{find, slice},
    },
    schema::StructId,
};

/// What the structs inside a pipeline, or inside a secondary's inheritance, need to know of it.
#[derive(Default)]
pub struct Context {
    dynamic: Vec<Dynamic>,
    has_pre_rasterization: bool,
    has_render_pass: bool,
    has_output: bool,
    is_discarding: bool,
}

impl Context {
    pub fn of_inheritance(info: &vk::CommandBufferInheritanceInfo, continues_render_pass: bool) -> Self {
        Self { has_render_pass: !info.render_pass.is_null(), has_output: continues_render_pass, ..Self::default() }
    }

    fn is_dynamic(&self, state: Dynamic) -> bool {
        self.dynamic.contains(&state)
    }

    /// For the structs that stand in for a render pass.
    fn clean_attachments<T>(&self, count: &mut u32, first: &mut *const T) -> Keep {
        // Without rasterisation the array may be junk, yet validation compares it with the rendering if it is there.
        let is_harmless =
            self.is_discarding && *count <= 32 && pages::is_readable(first.cast(), *count as usize * size_of::<T>());
        if !self.has_output && !is_harmless {
            clear(count, first);
        }
        if self.has_render_pass { Keep::No } else { Keep::Yes }
    }

    /// None for a struct that has no rule here.
    ///
    /// # Safety
    /// `copy` is a writable `id`.
    pub unsafe fn clean(&mut self, id: StructId, copy: *mut u8, facts: Option<&Facts>) -> Option<Keep> {
        let is_fixed = |states: &[Dynamic]| !states.iter().any(|&state| self.is_dynamic(state));
        // SAFETY: each arm takes `copy` as the type that `id` names.
        unsafe {
            match id {
                StructId::GraphicsPipelineCreateInfo => *self = clean_graphics(typed(copy), facts),
                StructId::ComputePipelineCreateInfo => {
                    let info = typed::<vk::ComputePipelineCreateInfo>(copy);
                    if !flags(info.flags, info.p_next).contains(vk::PipelineCreateFlags::DERIVATIVE) {
                        info.base_pipeline_handle = vk::Pipeline::null();
                    }
                }
                StructId::PipelineRenderingCreateInfo => {
                    let info = typed::<vk::PipelineRenderingCreateInfo>(copy);
                    return Some(
                        self.clean_attachments(&mut info.color_attachment_count, &mut info.p_color_attachment_formats),
                    );
                }
                StructId::AttachmentSampleCountInfoAMD => {
                    let info = typed::<vk::AttachmentSampleCountInfoAMD>(copy);
                    return Some(
                        self.clean_attachments(&mut info.color_attachment_count, &mut info.p_color_attachment_samples),
                    );
                }
                StructId::CustomResolveCreateInfoEXT => {
                    let info = typed::<CustomResolve>(copy);
                    return Some(
                        self.clean_attachments(&mut info.color_attachment_count, &mut info.p_color_attachment_formats),
                    );
                }
                StructId::PipelineViewportStateCreateInfo => {
                    let info = typed::<vk::PipelineViewportStateCreateInfo>(copy);
                    keep_if(is_fixed(&[Dynamic::VIEWPORT, Dynamic::VIEWPORT_WITH_COUNT]), &mut info.p_viewports);
                    keep_if(is_fixed(&[Dynamic::SCISSOR, Dynamic::SCISSOR_WITH_COUNT]), &mut info.p_scissors);
                }
                StructId::PipelineViewportWScalingStateCreateInfoNV => {
                    let info = typed::<vk::PipelineViewportWScalingStateCreateInfoNV>(copy);
                    let is_on = info.viewport_w_scaling_enable != vk::FALSE
                        || !is_fixed(&[Dynamic::VIEWPORT_W_SCALING_ENABLE_NV]);
                    keep_if(is_on && is_fixed(&[Dynamic::VIEWPORT_W_SCALING_NV]), &mut info.p_viewport_w_scalings);
                }
                StructId::PipelineViewportExclusiveScissorStateCreateInfoNV => {
                    let info = typed::<vk::PipelineViewportExclusiveScissorStateCreateInfoNV>(copy);
                    keep_if(is_fixed(&[Dynamic::EXCLUSIVE_SCISSOR_NV]), &mut info.p_exclusive_scissors);
                }
                StructId::PipelineViewportShadingRateImageStateCreateInfoNV => {
                    let info = typed::<vk::PipelineViewportShadingRateImageStateCreateInfoNV>(copy);
                    keep_if(is_fixed(&[Dynamic::VIEWPORT_SHADING_RATE_PALETTE_NV]), &mut info.p_shading_rate_palettes);
                }
                StructId::PipelineDiscardRectangleStateCreateInfoEXT => {
                    let info = typed::<vk::PipelineDiscardRectangleStateCreateInfoEXT>(copy);
                    keep_if(
                        self.has_pre_rasterization && is_fixed(&[Dynamic::DISCARD_RECTANGLE_EXT]),
                        &mut info.p_discard_rectangles,
                    );
                }
                StructId::PipelineMultisampleStateCreateInfo => {
                    keep_if(
                        is_fixed(&[Dynamic::SAMPLE_MASK_EXT]),
                        &mut typed::<vk::PipelineMultisampleStateCreateInfo>(copy).p_sample_mask,
                    );
                }
                StructId::PipelineCoverageModulationStateCreateInfoNV => {
                    let info = typed::<vk::PipelineCoverageModulationStateCreateInfoNV>(copy);
                    let is_on = info.coverage_modulation_table_enable != vk::FALSE
                        || !is_fixed(&[Dynamic::COVERAGE_MODULATION_TABLE_ENABLE_NV]);
                    keep_if(
                        is_on && is_fixed(&[Dynamic::COVERAGE_MODULATION_TABLE_NV]),
                        &mut info.p_coverage_modulation_table,
                    );
                }
                StructId::PipelineColorBlendStateCreateInfo => {
                    let info = typed::<vk::PipelineColorBlendStateCreateInfo>(copy);
                    let states = [
                        Dynamic::COLOR_BLEND_ENABLE_EXT,
                        Dynamic::COLOR_BLEND_EQUATION_EXT,
                        Dynamic::COLOR_WRITE_MASK_EXT,
                    ];
                    let is_dynamic = states.iter().all(|&state| self.is_dynamic(state));
                    // With advanced blending not dynamic too, it depends on a feature whether the array is read.
                    let bytes = info.attachment_count as usize * size_of::<vk::PipelineColorBlendAttachmentState>();
                    let may_be_read = || {
                        is_fixed(&[Dynamic::COLOR_BLEND_ADVANCED_EXT])
                            && info.attachment_count <= 32
                            && pages::is_readable(info.p_attachments.cast(), bytes)
                    };
                    keep_if(!is_dynamic || may_be_read(), &mut info.p_attachments);
                }
                StructId::PipelineColorWriteCreateInfoEXT => {
                    let info = typed::<vk::PipelineColorWriteCreateInfoEXT>(copy);
                    return Some(
                        if is_fixed(&[Dynamic::COLOR_WRITE_ENABLE_EXT]) && !info.p_color_write_enables.is_null() {
                            Keep::Yes
                        } else {
                            Keep::No
                        },
                    );
                }
                _ => return None,
            }
        }
        Some(Keep::Yes)
    }
}

fn keep_if<T>(is_read: bool, pointer: &mut *const T) {
    if !is_read {
        *pointer = ptr::null();
    }
}

unsafe fn flags(own: vk::PipelineCreateFlags, next: *const c_void) -> vk::PipelineCreateFlags {
    // SAFETY: the caller vouches for the chain.
    let wide = unsafe { find::<vk::PipelineCreateFlags2CreateInfoKHR>(next) };
    wide.map_or(own, |wide| vk::PipelineCreateFlags::from_raw(wide.flags.as_raw() as u32))
}

/// The parts that `info` itself describes.
unsafe fn parts(info: &vk::GraphicsPipelineCreateInfo) -> Part {
    // SAFETY: the caller vouches for the chain.
    unsafe {
        let links = find::<vk::PipelineLibraryCreateInfoKHR>(info.p_next).is_some_and(|it| it.library_count > 0);
        match find::<vk::GraphicsPipelineLibraryCreateInfoEXT>(info.p_next) {
            Some(library) => library.flags,
            None if links || flags(info.flags, info.p_next).contains(vk::PipelineCreateFlags::LIBRARY_KHR) => {
                Part::empty()
            }
            None => Part::from_raw(!0),
        }
    }
}

unsafe fn clean_graphics(info: &mut vk::GraphicsPipelineCreateInfo, facts: Option<&Facts>) -> Context {
    // SAFETY: each pointer is followed only once it is known not to be ignored.
    unsafe {
        let parts = parts(info);
        let dynamic =
            info.p_dynamic_state.as_ref().map(|state| slice(state.p_dynamic_states, state.dynamic_state_count));
        let mut context = Context { dynamic: dynamic.unwrap_or_default().into(), ..Context::default() };
        let has_pre_rasterization = parts.contains(Part::PRE_RASTERIZATION_SHADERS);
        keep_if(has_pre_rasterization, &mut info.p_rasterization_state);
        let is_discarding =
            info.p_rasterization_state.as_ref().is_some_and(|it| it.rasterizer_discard_enable != vk::FALSE)
                && !context.is_dynamic(Dynamic::RASTERIZER_DISCARD_ENABLE);
        let has_fragment = parts.contains(Part::FRAGMENT_SHADER) && !is_discarding;
        let has_output = parts.contains(Part::FRAGMENT_OUTPUT_INTERFACE) && !is_discarding;

        if !has_pre_rasterization && !has_fragment {
            clear(&mut info.stage_count, &mut info.p_stages);
            if !has_output {
                (info.render_pass, info.subpass) = Default::default();
            }
        }
        let stages = slice(info.p_stages, info.stage_count).iter().fold(Stage::empty(), |all, it| all | it.stage);
        let has_input = parts.contains(Part::VERTEX_INPUT_INTERFACE) && !stages.contains(Stage::MESH_EXT);
        let drawn = if info.render_pass.is_null() {
            let rendering = find::<vk::PipelineRenderingCreateInfo>(info.p_next).copied().unwrap_or_default();
            let formats = [rendering.depth_attachment_format, rendering.stencil_attachment_format];
            // A fragment library cannot know the formats (VUID-VkGraphicsPipelineCreateInfo-renderPass-09035).
            Subpass {
                has_color: rendering.color_attachment_count > 0,
                has_depth: !has_output || formats != [vk::Format::UNDEFINED; 2],
            }
        } else {
            facts.and_then(|facts| facts.subpass(info.render_pass, info.subpass)).unwrap_or_default()
        };

        keep_if(has_input && !context.is_dynamic(Dynamic::VERTEX_INPUT_EXT), &mut info.p_vertex_input_state);
        keep_if(has_input, &mut info.p_input_assembly_state);
        keep_if(
            stages.intersects(Stage::TESSELLATION_CONTROL | Stage::TESSELLATION_EVALUATION),
            &mut info.p_tessellation_state,
        );
        keep_if(has_pre_rasterization && !is_discarding, &mut info.p_viewport_state);
        keep_if(has_fragment || has_output, &mut info.p_multisample_state);
        keep_if(has_fragment && drawn.has_depth, &mut info.p_depth_stencil_state);
        keep_if(has_output && drawn.has_color, &mut info.p_color_blend_state);
        if !flags(info.flags, info.p_next).contains(vk::PipelineCreateFlags::DERIVATIVE) {
            info.base_pipeline_handle = vk::Pipeline::null();
        }
        context.has_render_pass = !info.render_pass.is_null();
        Context { has_pre_rasterization, has_output, is_discarding, ..context }
    }
}

/// `VkCustomResolveCreateInfoEXT`, which ash lacks.
#[repr(C)]
struct CustomResolve {
    head: vk::BaseInStructure<'static>,
    custom_resolve: vk::Bool32,
    color_attachment_count: u32,
    p_color_attachment_formats: *const vk::Format,
}
