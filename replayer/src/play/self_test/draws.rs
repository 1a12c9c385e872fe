//! Draws that each cover the first corner of a target that is too large for one tile. Where only the last tile's stamps
//! are left, they read as nothing.

use super::rig::{Calls, Rig};
use crate::error::Result;
use ash::vk;
use gpu_allocator::vulkan::AllocationScheme;
use std::ptr;
use vklap_format::{
    codec::{self, Outputs, Verbatim},
    schema::{Command, args},
};

const TARGET: vk::Extent2D = vk::Extent2D { width: 2048, height: 1024 };
/// Of what is drawn.
const SIDE: u32 = 256;

pub struct Draws {
    pass: vk::RenderPass,
    framebuffer: vk::Framebuffer,
    pipeline: vk::Pipeline,
}

impl Draws {
    pub fn new(rig: &mut Rig) -> Result<Self> {
        let device = rig.live.device.clone();
        let (raw, format, samples) = (&device.raw, vk::Format::R8G8B8A8_UNORM, vk::SampleCountFlags::TYPE_1);
        let image =
            (vk::ImageCreateInfo::default().image_type(vk::ImageType::TYPE_2D).format(format).extent(TARGET.into()))
                .mip_levels(1)
                .array_layers(1)
                .samples(samples)
                .usage(vk::ImageUsageFlags::COLOR_ATTACHMENT);
        let range =
            vk::ImageSubresourceRange::default().aspect_mask(vk::ImageAspectFlags::COLOR).level_count(1).layer_count(1);
        let drawn = vk::ImageLayout::COLOR_ATTACHMENT_OPTIMAL;
        let attachments = [vk::AttachmentDescription::default()
            .format(format)
            .samples(samples)
            .load_op(vk::AttachmentLoadOp::DONT_CARE)
            .final_layout(drawn)];
        let references = [vk::AttachmentReference { attachment: 0, layout: drawn }];
        let subpasses = [vk::SubpassDescription::default().color_attachments(&references)];
        let mut pass_info = vk::RenderPassCreateInfo::default().attachments(&attachments).subpasses(&subpasses);
        // SAFETY: each description is whole, and needs no optional feature.
        unsafe {
            let image = rig.keep(raw.create_image(&image, None)?);
            let memory =
                rig.allocate(AllocationScheme::DedicatedImage(image), raw.get_image_memory_requirements(image))?;
            raw.bind_image_memory(image, memory, 0)?;
            let view = vk::ImageViewCreateInfo::default().image(image).view_type(vk::ImageViewType::TYPE_2D);
            let views = [rig.keep(raw.create_image_view(&view.format(format).subresource_range(range), None)?)];
            let (pass, mut inputs) = (rig.keep(raw.create_render_pass(&pass_info, None)?), Vec::new());
            let (p_create_info, p_allocator, p_render_pass) =
                ((&raw mut pass_info).cast(), ptr::null_mut(), ptr::null_mut());
            let args = args::CreateRenderPass { device: raw.handle(), p_create_info, p_allocator, p_render_pass };
            codec::encode(&args, Outputs::Absent, &mut inputs, &mut Verbatim)?;
            rig.live.cache.descriptions.passes.add(pass, Command::CreateRenderPass, inputs)?;
            let framebuffer = vk::FramebufferCreateInfo::default().render_pass(pass).attachments(&views);
            let framebuffer = framebuffer.width(TARGET.width).height(TARGET.height).layers(1);
            let framebuffer = rig.keep(raw.create_framebuffer(&framebuffer, None)?);
            let layout = rig.keep(raw.create_pipeline_layout(&vk::PipelineLayoutCreateInfo::default(), None)?);
            Ok(Self { pass, framebuffer, pipeline: create_pipeline(rig, pass, layout)? })
        }
    }

    /// A draw for each of `rounds`, whose cost is proportional to it.
    pub fn calls(&self, rounds: &[u32]) -> Calls {
        let (mut calls, &Self { pass, framebuffer, pipeline }) = (Calls::default(), self);
        let (command_buffer, contents) = (vk::CommandBuffer::null(), vk::SubpassContents::INLINE);
        let mut begin =
            vk::RenderPassBeginInfo::default().render_pass(pass).framebuffer(framebuffer).render_area(TARGET.into());
        // SAFETY: the objects fit one another, and the pointer leads to a local.
        unsafe {
            calls.push(args::CmdBindPipeline {
                command_buffer,
                pipeline_bind_point: vk::PipelineBindPoint::GRAPHICS,
                pipeline,
            });
            calls.push(args::CmdBeginRenderPass { command_buffer, p_render_pass_begin: &mut begin, contents });
            for &first_instance in rounds {
                calls.push(args::CmdDraw {
                    command_buffer,
                    vertex_count: 3,
                    instance_count: 1,
                    first_vertex: 0,
                    first_instance,
                });
            }
            calls.push(args::CmdEndRenderPass { command_buffer });
        }
        calls
    }
}

fn create_pipeline(rig: &mut Rig, pass: vk::RenderPass, layout: vk::PipelineLayout) -> Result<vk::Pipeline> {
    let module = rig.shader_module()?;
    let stages = [(vk::ShaderStageFlags::VERTEX, c"corner"), (vk::ShaderStageFlags::FRAGMENT, c"pixel")]
        .map(|(stage, name)| vk::PipelineShaderStageCreateInfo::default().stage(stage).module(module).name(name));
    let (viewports, scissors) = (
        [vk::Viewport::default().width(SIDE as f32).height(SIDE as f32).max_depth(1.0)],
        [vk::Extent2D { width: SIDE, height: SIDE }.into()],
    );
    // Blending keeps a device from skipping the draws that later ones cover.
    let (one, all) = (vk::BlendFactor::ONE, vk::ColorComponentFlags::RGBA);
    let blends = [vk::PipelineColorBlendAttachmentState::default()
        .blend_enable(true)
        .src_color_blend_factor(one)
        .dst_color_blend_factor(one)
        .color_write_mask(all)];
    let input = vk::PipelineVertexInputStateCreateInfo::default();
    let assembly = vk::PipelineInputAssemblyStateCreateInfo::default().topology(vk::PrimitiveTopology::TRIANGLE_LIST);
    let viewport = vk::PipelineViewportStateCreateInfo::default().viewports(&viewports).scissors(&scissors);
    let raster = vk::PipelineRasterizationStateCreateInfo::default().line_width(1.0);
    let multisample =
        vk::PipelineMultisampleStateCreateInfo::default().rasterization_samples(vk::SampleCountFlags::TYPE_1);
    let blend = vk::PipelineColorBlendStateCreateInfo::default().attachments(&blends);
    let info = (vk::GraphicsPipelineCreateInfo::default()
        .stages(&stages)
        .vertex_input_state(&input)
        .input_assembly_state(&assembly))
    .viewport_state(&viewport)
    .rasterization_state(&raster)
    .multisample_state(&multisample)
    .color_blend_state(&blend)
    .layout(layout)
    .render_pass(pass);
    // SAFETY: the description is whole.
    let pipelines = unsafe { rig.live.device.raw.create_graphics_pipelines(vk::PipelineCache::null(), &[info], None) };
    Ok(rig.keep(pipelines.map_err(|(_, error)| error)?[0]))
}
