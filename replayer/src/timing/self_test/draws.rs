//! Draws that each cover one small target.

use super::{Ladder, shader_module};
use crate::{
    adapt::heaps::{Block, Heaps, Intent},
    commands::run_once,
    device::Device,
    error::Result,
};
use ash::vk;
use gpu_allocator::vulkan::AllocationScheme;

const SIDE: u32 = 256;

pub struct Draws {
    image: vk::Image,
    block: Block,
    view: vk::ImageView,
    pass: vk::RenderPass,
    framebuffer: vk::Framebuffer,
    layout: vk::PipelineLayout,
    pipeline: vk::Pipeline,
}

const AREA: vk::Rect2D =
    vk::Rect2D { offset: vk::Offset2D { x: 0, y: 0 }, extent: vk::Extent2D { width: SIDE, height: SIDE } };

impl Draws {
    pub fn new(device: &Device, heaps: &mut Heaps) -> Result<Self> {
        let (raw, format, samples) = (&device.raw, vk::Format::R8G8B8A8_UNORM, vk::SampleCountFlags::TYPE_1);
        let image = (vk::ImageCreateInfo::default()
            .image_type(vk::ImageType::TYPE_2D)
            .format(format)
            .extent(AREA.extent.into()))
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
            .initial_layout(drawn)
            .final_layout(drawn)];
        let references = [vk::AttachmentReference { attachment: 0, layout: drawn }];
        let subpasses = [vk::SubpassDescription::default().color_attachments(&references)];
        // SAFETY: each description is whole, and needs no optional feature.
        unsafe {
            let image = raw.create_image(&image, None)?;
            let block = heaps.allocate(
                raw.get_image_memory_requirements(image),
                Intent::DEVICE,
                false,
                AllocationScheme::DedicatedImage(image),
            )?;
            raw.bind_image_memory(image, block.memory(), block.offset())?;
            let transition =
                (vk::ImageMemoryBarrier::default().image(image).subresource_range(range).new_layout(drawn))
                    .src_queue_family_index(vk::QUEUE_FAMILY_IGNORED)
                    .dst_queue_family_index(vk::QUEUE_FAMILY_IGNORED);
            let (all, family) = (vk::PipelineStageFlags::ALL_COMMANDS, device.plan.queues.general);
            run_once(device, family, raw.get_device_queue(family, 0), |buffer| {
                raw.cmd_pipeline_barrier(buffer, all, all, Default::default(), &[], &[], &[transition])
            })?;
            let view = vk::ImageViewCreateInfo::default()
                .image(image)
                .view_type(vk::ImageViewType::TYPE_2D)
                .format(format)
                .subresource_range(range);
            let views = [raw.create_image_view(&view, None)?];
            let pass = raw.create_render_pass(
                &vk::RenderPassCreateInfo::default().attachments(&attachments).subpasses(&subpasses),
                None,
            )?;
            let framebuffer = vk::FramebufferCreateInfo::default()
                .render_pass(pass)
                .attachments(&views)
                .width(SIDE)
                .height(SIDE)
                .layers(1);
            let layout = raw.create_pipeline_layout(&vk::PipelineLayoutCreateInfo::default(), None)?;
            let (framebuffer, pipeline) =
                (raw.create_framebuffer(&framebuffer, None)?, create_pipeline(raw, pass, layout)?);
            Ok(Self { image, block, view: views[0], pass, framebuffer, layout, pipeline })
        }
    }
}

impl Ladder for Draws {
    fn bind(&self, raw: &ash::Device, buffer: vk::CommandBuffer) {
        // SAFETY: the buffer is recording.
        unsafe { raw.cmd_bind_pipeline(buffer, vk::PipelineBindPoint::GRAPHICS, self.pipeline) }
    }

    fn enclose(&self, raw: &ash::Device, buffer: vk::CommandBuffer, calls: &mut dyn FnMut()) {
        let begin =
            vk::RenderPassBeginInfo::default().render_pass(self.pass).framebuffer(self.framebuffer).render_area(AREA);
        // SAFETY: the objects are alive and fit one another.
        unsafe {
            raw.cmd_begin_render_pass(buffer, &begin, vk::SubpassContents::INLINE);
            calls();
            raw.cmd_end_render_pass(buffer);
        }
    }

    fn call(&self, raw: &ash::Device, buffer: vk::CommandBuffer, rounds: u32) {
        // SAFETY: the pipeline is bound and its pass is open.
        unsafe { raw.cmd_draw(buffer, 3, 1, 0, rounds) }
    }

    fn destroy(self: Box<Self>, raw: &ash::Device, heaps: &mut Heaps) {
        // SAFETY: every run has been waited for.
        unsafe {
            raw.destroy_pipeline(self.pipeline, None);
            raw.destroy_pipeline_layout(self.layout, None);
            raw.destroy_framebuffer(self.framebuffer, None);
            raw.destroy_render_pass(self.pass, None);
            raw.destroy_image_view(self.view, None);
            raw.destroy_image(self.image, None);
        }
        heaps.free(self.block);
    }
}

fn create_pipeline(raw: &ash::Device, pass: vk::RenderPass, layout: vk::PipelineLayout) -> Result<vk::Pipeline> {
    let module = shader_module(raw)?;
    let stages = [(vk::ShaderStageFlags::VERTEX, c"corner"), (vk::ShaderStageFlags::FRAGMENT, c"pixel")]
        .map(|(stage, name)| vk::PipelineShaderStageCreateInfo::default().stage(stage).module(module).name(name));
    let (viewports, scissors) =
        ([vk::Viewport::default().width(SIDE as f32).height(SIDE as f32).max_depth(1.0)], [AREA]);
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
    // SAFETY: the description is whole, and the module is not needed afterwards.
    unsafe {
        let pipelines =
            raw.create_graphics_pipelines(vk::PipelineCache::null(), &[info], None).map_err(|(_, error)| error)?;
        raw.destroy_shader_module(module, None);
        Ok(pipelines[0])
    }
}
