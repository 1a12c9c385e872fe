//! Fixed-function state that needs a feature or meets a limit, whether a pipeline or a command sets it.

use super::{
    Need, Tiling,
    scan::{Scanner, view},
};
use ash::vk::{self, DynamicState as Dynamic, Handle};
use vklap_format::{
    codec::pointers::{find, slice},
    schema::{Shape, StructId, args},
};

/// Whether a struct of a chain says only what holds without it, so that a device which lacks it loses nothing.
pub(super) unsafe fn is_neutral(id: StructId, at: *const u8) -> bool {
    // SAFETY: `at` is an `id`, and decoded pointers are null or valid.
    unsafe {
        match id {
            StructId::PipelineRasterizationLineStateCreateInfo => {
                let state: &vk::PipelineRasterizationLineStateCreateInfoKHR = view(at);
                state.line_rasterization_mode == vk::LineRasterizationModeKHR::DEFAULT
                    && state.stippled_line_enable == 0
            }
            StructId::PipelineVertexInputDivisorStateCreateInfo => {
                let state: &vk::PipelineVertexInputDivisorStateCreateInfoKHR = view(at);
                slice(state.p_vertex_binding_divisors, state.vertex_binding_divisor_count)
                    .iter()
                    .all(|b| b.divisor == 1)
            }
            StructId::PipelineColorWriteCreateInfoEXT => {
                let state: &vk::PipelineColorWriteCreateInfoEXT = view(at);
                !slice(state.p_color_write_enables, state.attachment_count).contains(&vk::FALSE)
            }
            StructId::PipelineRasterizationConservativeStateCreateInfoEXT => {
                let state: &vk::PipelineRasterizationConservativeStateCreateInfoEXT = view(at);
                state.conservative_rasterization_mode == vk::ConservativeRasterizationModeEXT::DISABLED
            }
            StructId::PipelineSampleLocationsStateCreateInfoEXT => {
                view::<vk::PipelineSampleLocationsStateCreateInfoEXT>(at).sample_locations_enable == 0
            }
            StructId::MultisampledRenderToSingleSampledInfoEXT => {
                let state: &vk::MultisampledRenderToSingleSampledInfoEXT = view(at);
                state.multisampled_render_to_single_sampled_enable == 0
            }
            // Judged with the rest of its pipeline.
            StructId::PipelineRasterizationDepthClipStateCreateInfoEXT => true,
            // Judged by the sampler's border colour.
            StructId::SamplerCustomBorderColorCreateInfoEXT => true,
            // These mean something by being there at all.
            StructId::PipelineRenderingCreateInfo | StructId::PipelineColorBlendAdvancedStateCreateInfoEXT => false,
            _ => id.info().fields.iter().skip(2).all(|field| {
                let bytes = std::slice::from_raw_parts(at.add(field.offset.into()), field.ty.size().min(8));
                matches!(field.shape, Shape::Pointer(_))
                    || (matches!(field.shape, Shape::Value)
                        && field.ty.size() <= 8
                        && bytes.iter().all(|&byte| byte == 0))
            }),
        }
    }
}

fn blend_state(state: &vk::PipelineColorBlendAttachmentState) -> impl PartialEq {
    let colour = (state.src_color_blend_factor, state.dst_color_blend_factor, state.color_blend_op);
    let alpha = (state.src_alpha_blend_factor, state.dst_alpha_blend_factor, state.alpha_blend_op);
    (state.blend_enable, colour, alpha, state.color_write_mask)
}

impl Scanner {
    pub(super) fn view_mask(&mut self, mask: u32) {
        self.feature_if(mask != 0, "multiview");
        self.limit("maxMultiviewViewCount", u32::BITS - mask.leading_zeros());
    }

    fn attribute(&mut self, location: u32, format: vk::Format, offset: u32) {
        self.need(Need::Format(format, Tiling::Buffer, vk::FormatFeatureFlags::VERTEX_BUFFER));
        self.limit("maxVertexInputAttributes", u64::from(location) + 1);
        self.limit("maxVertexInputAttributeOffset", offset);
    }

    fn vertex_binding(&mut self, binding: u32, stride: u32) {
        self.limit("maxVertexInputBindings", u64::from(binding) + 1);
        self.limit("maxVertexInputBindingStride", stride);
    }

    fn divisor(&mut self, divisor: u32) {
        self.feature_if(divisor != 1, "vertexAttributeInstanceRateDivisor");
        self.feature_if(divisor == 0, "vertexAttributeInstanceRateZeroDivisor");
    }

    fn viewports(&mut self, count: u32) {
        self.feature_if(count > 1, "multiViewport");
        self.limit("maxViewports", count);
    }

    fn indirect_draws(&mut self, count: u32) {
        self.feature_if(count > 1, "multiDrawIndirect");
        self.limit("maxDrawIndirectCount", count);
    }

    fn groups(&mut self, counts: [u32; 3]) {
        /// What every device allows.
        const LEAST_LIMIT: u32 = 65535;
        if counts.iter().any(|&count| count > LEAST_LIMIT) {
            self.limits("maxComputeWorkGroupCount", &counts);
        }
    }

    unsafe fn rasterization(
        &mut self,
        state: &vk::PipelineRasterizationStateCreateInfo,
        fixed: impl Fn(Dynamic) -> bool,
    ) {
        use vk::LineRasterizationModeKHR as Lines;
        self.feature_if(state.depth_clamp_enable != 0, "depthClamp");
        self.feature_if(fixed(Dynamic::LINE_WIDTH) && state.line_width != 1.0, "wideLines");
        let clamps = state.depth_bias_enable != 0 && state.depth_bias_clamp != 0.0;
        self.feature_if(fixed(Dynamic::DEPTH_BIAS) && clamps, "depthBiasClamp");
        // SAFETY: the chain is a decoded one.
        let (clip, lines) = unsafe {
            let clip = find::<vk::PipelineRasterizationDepthClipStateCreateInfoEXT>(state.p_next);
            (clip, find::<vk::PipelineRasterizationLineStateCreateInfoKHR>(state.p_next))
        };
        // Without the extension, depth is clipped exactly when it is not clamped.
        let same = |clip: &vk::PipelineRasterizationDepthClipStateCreateInfoEXT| {
            clip.depth_clip_enable == state.depth_clamp_enable
        };
        if clip.is_some_and(|clip| same(clip) || !fixed(Dynamic::DEPTH_CLAMP_ENABLE_EXT)) {
            self.need(Need::Struct(StructId::PipelineRasterizationDepthClipStateCreateInfoEXT));
        }
        if let Some(lines) = lines {
            let stippled = match lines.line_rasterization_mode {
                Lines::BRESENHAM => "stippledBresenhamLines",
                Lines::RECTANGULAR_SMOOTH => "stippledSmoothLines",
                _ => "stippledRectangularLines",
            };
            self.feature_if(lines.stippled_line_enable != 0, stippled);
        }
    }

    unsafe fn blending(&mut self, info: &vk::GraphicsPipelineCreateInfo) -> Option<()> {
        // SAFETY: decoded pointers are null or valid.
        unsafe {
            let state = info.p_color_blend_state.as_ref()?;
            self.feature_if(state.logic_op_enable != 0, "logicOp");
            let targets = slice(state.p_attachments, state.attachment_count);
            self.feature_if(
                targets.windows(2).any(|two| blend_state(&two[0]) != blend_state(&two[1])),
                "independentBlend",
            );
            let pass = self.images.passes.get(&self.key(info.render_pass)).cloned();
            let formats = match &pass {
                Some(subpasses) => subpasses.get(info.subpass as usize)?,
                None => find::<vk::PipelineRenderingCreateInfo>(info.p_next)
                    .map(|rendering| slice(rendering.p_color_attachment_formats, rendering.color_attachment_count))?,
            };
            for (target, &format) in targets.iter().zip(formats) {
                if target.blend_enable != 0 && format != vk::Format::UNDEFINED {
                    self.need(Need::Format(format, Tiling::Optimal, vk::FormatFeatureFlags::COLOR_ATTACHMENT_BLEND));
                }
            }
        }
        Some(())
    }

    unsafe fn graphics_state(&mut self, info: &vk::GraphicsPipelineCreateInfo) {
        use vk::PrimitiveTopology as Topology;
        // SAFETY: decoded pointers are null or valid.
        unsafe {
            let dynamic = info.p_dynamic_state.as_ref();
            let dynamic = dynamic.map_or(&[][..], |state| slice(state.p_dynamic_states, state.dynamic_state_count));
            if let Some(state) = info.p_rasterization_state.as_ref() {
                self.rasterization(state, |state| !dynamic.contains(&state));
            }
            if let Some(state) =
                info.p_input_assembly_state.as_ref().filter(|state| state.primitive_restart_enable != 0)
            {
                let lists = [Topology::POINT_LIST, Topology::LINE_LIST, Topology::TRIANGLE_LIST];
                let adjacent = [Topology::LINE_LIST_WITH_ADJACENCY, Topology::TRIANGLE_LIST_WITH_ADJACENCY];
                let is_list = lists.contains(&state.topology) || adjacent.contains(&state.topology);
                self.feature_if(is_list, "primitiveTopologyListRestart");
                self.feature_if(state.topology == Topology::PATCH_LIST, "primitiveTopologyPatchListRestart");
            }
            self.blending(info);
            let rendering = find::<vk::PipelineRenderingCreateInfo>(info.p_next).filter(|_| info.render_pass.is_null());
            if let Some(state) = rendering.filter(|_| !info.p_color_blend_state.is_null()) {
                let colours = slice(state.p_color_attachment_formats, state.color_attachment_count);
                self.attachment_formats(colours, &[state.depth_attachment_format, state.stencil_attachment_format]);
            }
        }
    }

    pub(super) unsafe fn state_rules(&mut self, id: StructId, at: *const u8) {
        macro_rules! switch {
            ($ty:ty, $field:ident, $feature:literal) => {
                self.feature_if(view::<$ty>(at).$field != 0, $feature)
            };
        }
        // SAFETY: `at` is an `id`, and decoded pointers are null or valid.
        unsafe {
            match id {
                StructId::GraphicsPipelineCreateInfo => self.graphics_state(view(at)),
                StructId::PipelineMultisampleStateCreateInfo => {
                    switch!(vk::PipelineMultisampleStateCreateInfo, sample_shading_enable, "sampleRateShading");
                    switch!(vk::PipelineMultisampleStateCreateInfo, alpha_to_one_enable, "alphaToOne");
                }
                StructId::PipelineDepthStencilStateCreateInfo => {
                    switch!(vk::PipelineDepthStencilStateCreateInfo, depth_bounds_test_enable, "depthBounds")
                }
                StructId::CmdSetDepthBoundsTestEnableArgs => {
                    switch!(args::CmdSetDepthBoundsTestEnable, depth_bounds_test_enable, "depthBounds")
                }
                StructId::CmdSetDepthClampEnableEXTArgs => {
                    switch!(args::CmdSetDepthClampEnableEXT, depth_clamp_enable, "depthClamp")
                }
                StructId::CmdSetAlphaToOneEnableEXTArgs => {
                    switch!(args::CmdSetAlphaToOneEnableEXT, alpha_to_one_enable, "alphaToOne")
                }
                StructId::CmdSetLogicOpEnableEXTArgs => {
                    switch!(args::CmdSetLogicOpEnableEXT, logic_op_enable, "logicOp")
                }
                StructId::CmdSetLineWidthArgs => {
                    self.feature_if(view::<args::CmdSetLineWidth>(at).line_width != 1.0, "wideLines")
                }
                StructId::CmdSetDepthBiasArgs => {
                    self.feature_if(view::<args::CmdSetDepthBias>(at).depth_bias_clamp != 0.0, "depthBiasClamp")
                }
                StructId::PipelineViewportStateCreateInfo => {
                    self.viewports(view::<vk::PipelineViewportStateCreateInfo>(at).viewport_count)
                }
                StructId::CmdSetViewportArgs => {
                    let args: &args::CmdSetViewport = view(at);
                    self.viewports(args.first_viewport.saturating_add(args.viewport_count));
                }
                StructId::CmdSetViewportWithCountArgs => {
                    self.viewports(view::<args::CmdSetViewportWithCount>(at).viewport_count)
                }
                StructId::Viewport => {
                    let viewport: &vk::Viewport = view(at);
                    self.limits("maxViewportDimensions", &[viewport.width as u32, viewport.height.abs() as u32]);
                    if viewport.height < 0.0 {
                        self.need(Need::Provider(&["VK_VERSION_1_1", "VK_KHR_maintenance1"]));
                    }
                    if [viewport.min_depth, viewport.max_depth].iter().any(|depth| !(0.0..=1.0).contains(depth)) {
                        self.need(Need::Provider(&["VK_EXT_depth_range_unrestricted"]));
                    }
                }
                StructId::VertexInputAttributeDescription => {
                    let attribute: &vk::VertexInputAttributeDescription = view(at);
                    self.attribute(attribute.location, attribute.format, attribute.offset);
                }
                StructId::VertexInputAttributeDescription2EXT => {
                    let attribute: &vk::VertexInputAttributeDescription2EXT = view(at);
                    self.attribute(attribute.location, attribute.format, attribute.offset);
                }
                StructId::VertexInputBindingDescription => {
                    let binding: &vk::VertexInputBindingDescription = view(at);
                    self.vertex_binding(binding.binding, binding.stride);
                }
                StructId::VertexInputBindingDescription2EXT => {
                    let binding: &vk::VertexInputBindingDescription2EXT = view(at);
                    self.vertex_binding(binding.binding, binding.stride);
                    self.divisor(binding.divisor);
                }
                StructId::VertexInputBindingDivisorDescription => {
                    self.divisor(view::<vk::VertexInputBindingDivisorDescriptionKHR>(at).divisor)
                }
                StructId::CmdBindVertexBuffersArgs => {
                    let args: &args::CmdBindVertexBuffers = view(at);
                    self.feature_if(
                        slice(args.p_buffers, args.binding_count).contains(&vk::Buffer::null()),
                        "nullDescriptor",
                    );
                }
                StructId::CmdBindVertexBuffers2Args => {
                    let args: &args::CmdBindVertexBuffers2 = view(at);
                    self.feature_if(
                        slice(args.p_buffers, args.binding_count).contains(&vk::Buffer::null()),
                        "nullDescriptor",
                    );
                }
                StructId::CmdBindIndexBufferArgs => {
                    self.feature_if(view::<args::CmdBindIndexBuffer>(at).buffer.is_null(), "maintenance6")
                }
                StructId::CmdDrawIndirectArgs => self.indirect_draws(view::<args::CmdDrawIndirect>(at).draw_count),
                StructId::CmdDrawIndexedIndirectArgs => {
                    self.indirect_draws(view::<args::CmdDrawIndexedIndirect>(at).draw_count)
                }
                StructId::CmdDrawMultiEXTArgs => {
                    self.limit("maxMultiDrawCount", view::<args::CmdDrawMultiEXT>(at).draw_count)
                }
                StructId::CmdDrawMultiIndexedEXTArgs => {
                    self.limit("maxMultiDrawCount", view::<args::CmdDrawMultiIndexedEXT>(at).draw_count)
                }
                StructId::CmdDispatchArgs => {
                    let args: &args::CmdDispatch = view(at);
                    self.groups([args.group_count_x, args.group_count_y, args.group_count_z]);
                }
                StructId::RenderPassMultiviewCreateInfo => {
                    let info: &vk::RenderPassMultiviewCreateInfo = view(at);
                    slice(info.p_view_masks, info.subpass_count).iter().for_each(|&mask| self.view_mask(mask));
                }
                StructId::SubpassDescription2 => self.view_mask(view::<vk::SubpassDescription2>(at).view_mask),
                StructId::SubpassDescriptionDepthStencilResolve => {
                    let resolve: &vk::SubpassDescriptionDepthStencilResolve = view(at);
                    if !resolve.p_depth_stencil_resolve_attachment.is_null() {
                        self.need(Need::Property("supportedDepthResolveModes", resolve.depth_resolve_mode.as_raw()));
                    }
                }
                _ => {}
            }
        }
    }
}
