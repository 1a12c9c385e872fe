//! Fixed-function state that needs a feature or meets a limit, whether a pipeline or a command sets it. Each rule looks
//! at one call alone, so nothing is kept.

use super::{
    context::Context,
    needs::{Need, Tiling},
    passes::{Passes, attachment_formats},
};
use ash::vk::{self, DynamicState as Dynamic, Handle};
use vklap_format::{
    schema::{StructId, args},
    view::{AnyView, View},
};

fn blend_state(state: &vk::PipelineColorBlendAttachmentState) -> impl PartialEq {
    let colour = (state.src_color_blend_factor, state.dst_color_blend_factor, state.color_blend_op);
    let alpha = (state.src_alpha_blend_factor, state.dst_alpha_blend_factor, state.alpha_blend_op);
    (state.blend_enable, colour, alpha, state.color_write_mask)
}

fn vertex_attribute(context: &mut Context, location: u32, format: vk::Format, offset: u32) {
    context.need(Need::Format(format, Tiling::Buffer, vk::FormatFeatureFlags::VERTEX_BUFFER));
    context.limit("maxVertexInputAttributes", u64::from(location) + 1);
    context.limit("maxVertexInputAttributeOffset", offset);
}

fn vertex_binding(context: &mut Context, binding: u32, stride: u32) {
    context.limit("maxVertexInputBindings", u64::from(binding) + 1);
    context.limit("maxVertexInputBindingStride", stride);
}

fn divisor(context: &mut Context, divisor: u32) {
    context.feature_if(divisor != 1, "vertexAttributeInstanceRateDivisor");
    context.feature_if(divisor == 0, "vertexAttributeInstanceRateZeroDivisor");
}

fn viewports(context: &mut Context, count: u32) {
    context.feature_if(count > 1, "multiViewport");
    context.limit("maxViewports", count);
}

fn indirect_draws(context: &mut Context, count: u32) {
    context.feature_if(count > 1, "multiDrawIndirect");
    context.limit("maxDrawIndirectCount", count);
}

fn groups(context: &mut Context, counts: [u32; 3]) {
    /// What every device allows.
    const LEAST_LIMIT: u32 = 65535;
    if counts.iter().any(|&count| count > LEAST_LIMIT) {
        context.limits("maxComputeWorkGroupCount", &counts);
    }
}

fn rasterization(
    context: &mut Context,
    state: View<vk::PipelineRasterizationStateCreateInfo>,
    fixed: impl Fn(Dynamic) -> bool,
) {
    use vk::LineRasterizationModeKHR as Lines;
    context.feature_if(state.depth_clamp_enable != 0, "depthClamp");
    context.feature_if(fixed(Dynamic::LINE_WIDTH) && state.line_width != 1.0, "wideLines");
    let clamps = state.depth_bias_enable != 0 && state.depth_bias_clamp != 0.0;
    context.feature_if(fixed(Dynamic::DEPTH_BIAS) && clamps, "depthBiasClamp");
    // Without the extension, depth is clipped exactly when it is not clamped.
    if let Some(clip) = state.next::<vk::PipelineRasterizationDepthClipStateCreateInfoEXT>()
        && (clip.depth_clip_enable == state.depth_clamp_enable || !fixed(Dynamic::DEPTH_CLAMP_ENABLE_EXT))
    {
        context.need(Need::Struct(StructId::PipelineRasterizationDepthClipStateCreateInfoEXT));
    }
    if let Some(lines) = state.next::<vk::PipelineRasterizationLineStateCreateInfoKHR>() {
        let stippled = match lines.line_rasterization_mode {
            Lines::BRESENHAM => "stippledBresenhamLines",
            Lines::RECTANGULAR_SMOOTH => "stippledSmoothLines",
            _ => "stippledRectangularLines",
        };
        context.feature_if(lines.stippled_line_enable != 0, stippled);
    }
}

fn blending(context: &mut Context, info: View<vk::GraphicsPipelineCreateInfo>, passes: &Passes) -> Option<()> {
    let state = info.color_blend_state()?;
    context.feature_if(state.logic_op_enable != 0, "logicOp");
    let targets = state.attachments();
    context.feature_if(targets.windows(2).any(|two| blend_state(&two[0]) != blend_state(&two[1])), "independentBlend");
    let formats = match passes.colours(context.key(info.render_pass)) {
        Some(subpasses) => subpasses.get(info.subpass as usize)?,
        None => info.next::<vk::PipelineRenderingCreateInfo>()?.color_attachment_formats(),
    };
    for (target, &format) in targets.iter().zip(formats) {
        if target.blend_enable != 0 && format != vk::Format::UNDEFINED {
            context.need(Need::Format(format, Tiling::Optimal, vk::FormatFeatureFlags::COLOR_ATTACHMENT_BLEND));
        }
    }
    Some(())
}

fn pipeline(context: &mut Context, info: View<vk::GraphicsPipelineCreateInfo>, passes: &Passes) {
    use vk::PrimitiveTopology as Topology;
    let dynamic = info.dynamic_state().map(|state| state.dynamic_states()).unwrap_or_default();
    if let Some(state) = info.rasterization_state() {
        rasterization(context, state, |state| !dynamic.contains(&state));
    }
    if let Some(state) = info.input_assembly_state().filter(|state| state.primitive_restart_enable != 0) {
        let lists = [Topology::POINT_LIST, Topology::LINE_LIST, Topology::TRIANGLE_LIST];
        let adjacent = [Topology::LINE_LIST_WITH_ADJACENCY, Topology::TRIANGLE_LIST_WITH_ADJACENCY];
        let is_list = lists.contains(&state.topology) || adjacent.contains(&state.topology);
        context.feature_if(is_list, "primitiveTopologyListRestart");
        context.feature_if(state.topology == Topology::PATCH_LIST, "primitiveTopologyPatchListRestart");
    }
    blending(context, info, passes);
    if let Some(state) = info.next::<vk::PipelineRenderingCreateInfo>()
        && info.render_pass.is_null()
        && info.color_blend_state().is_some()
    {
        let depths = [state.depth_attachment_format, state.stencil_attachment_format];
        attachment_formats(context, state.color_attachment_formats(), &depths);
    }
}

#[inline]
pub fn see(context: &mut Context, any: AnyView, passes: &Passes) {
    macro_rules! switch {
        ($ty:ty, $field:ident, $feature:literal) => {
            context.feature_if(any.view::<$ty>().$field != 0, $feature)
        };
    }
    match any.id() {
        StructId::GraphicsPipelineCreateInfo => pipeline(context, any.view(), passes),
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
            context.feature_if(any.view::<args::CmdSetLineWidth>().line_width != 1.0, "wideLines")
        }
        StructId::CmdSetDepthBiasArgs => {
            context.feature_if(any.view::<args::CmdSetDepthBias>().depth_bias_clamp != 0.0, "depthBiasClamp")
        }
        StructId::PipelineViewportStateCreateInfo => {
            viewports(context, any.view::<vk::PipelineViewportStateCreateInfo>().viewport_count)
        }
        StructId::CmdSetViewportArgs => {
            let args = any.view::<args::CmdSetViewport>();
            viewports(context, args.first_viewport.saturating_add(args.viewport_count));
        }
        StructId::CmdSetViewportWithCountArgs => {
            viewports(context, any.view::<args::CmdSetViewportWithCount>().viewport_count)
        }
        StructId::Viewport => {
            let viewport = any.view::<vk::Viewport>();
            context.limits("maxViewportDimensions", &[viewport.width as u32, viewport.height.abs() as u32]);
            if viewport.height < 0.0 {
                context.need(Need::Provider(&["VK_VERSION_1_1", "VK_KHR_maintenance1"]));
            }
            if [viewport.min_depth, viewport.max_depth].iter().any(|depth| !(0.0..=1.0).contains(depth)) {
                context.need(Need::Provider(&["VK_EXT_depth_range_unrestricted"]));
            }
        }
        StructId::VertexInputAttributeDescription => {
            let attribute = any.view::<vk::VertexInputAttributeDescription>();
            vertex_attribute(context, attribute.location, attribute.format, attribute.offset);
        }
        StructId::VertexInputAttributeDescription2EXT => {
            let attribute = any.view::<vk::VertexInputAttributeDescription2EXT>();
            vertex_attribute(context, attribute.location, attribute.format, attribute.offset);
        }
        StructId::VertexInputBindingDescription => {
            let binding = any.view::<vk::VertexInputBindingDescription>();
            vertex_binding(context, binding.binding, binding.stride);
        }
        StructId::VertexInputBindingDescription2EXT => {
            let binding = any.view::<vk::VertexInputBindingDescription2EXT>();
            vertex_binding(context, binding.binding, binding.stride);
            divisor(context, binding.divisor);
        }
        StructId::VertexInputBindingDivisorDescription => {
            divisor(context, any.view::<vk::VertexInputBindingDivisorDescriptionKHR>().divisor)
        }
        StructId::CmdBindVertexBuffersArgs => {
            let args = any.view::<args::CmdBindVertexBuffers>();
            context.feature_if(args.buffers().contains(&vk::Buffer::null()), "nullDescriptor");
        }
        StructId::CmdBindVertexBuffers2Args => {
            let args = any.view::<args::CmdBindVertexBuffers2>();
            context.feature_if(args.buffers().contains(&vk::Buffer::null()), "nullDescriptor");
        }
        StructId::CmdBindIndexBufferArgs => {
            context.feature_if(any.view::<args::CmdBindIndexBuffer>().buffer.is_null(), "maintenance6")
        }
        StructId::CmdDrawIndirectArgs => indirect_draws(context, any.view::<args::CmdDrawIndirect>().draw_count),
        StructId::CmdDrawIndexedIndirectArgs => {
            indirect_draws(context, any.view::<args::CmdDrawIndexedIndirect>().draw_count)
        }
        StructId::CmdDrawMultiEXTArgs => {
            context.limit("maxMultiDrawCount", any.view::<args::CmdDrawMultiEXT>().draw_count)
        }
        StructId::CmdDrawMultiIndexedEXTArgs => {
            context.limit("maxMultiDrawCount", any.view::<args::CmdDrawMultiIndexedEXT>().draw_count)
        }
        StructId::CmdDispatchArgs => {
            let args = any.view::<args::CmdDispatch>();
            groups(context, [args.group_count_x, args.group_count_y, args.group_count_z]);
        }
        _ => {}
    }
}
