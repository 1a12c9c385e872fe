//! Tests a device's timestamps on a small ladder of draws whose costs are known.

use super::clock::{Ticks, run_stamped};
use crate::{
    adapt::heaps::{Heaps, Intent},
    commands::{full_barrier, run_once},
    device::Device,
    fault::Result,
};
use ash::vk;
use gpu_allocator::vulkan::AllocationScheme;
use vklap_format::{Nanos, results::Level};

const WEIGHTS: [u32; 5] = [16, 1, 8, 2, 4];
const SIDE: u32 = 256;
/// The lightest draw is made at least this long, in nanoseconds, so that fixed costs do not decide.
const LIGHTEST: f64 = 300_000.0;
/// Some software drivers cut loops off at 65,535 rounds.
const MOST_ROUNDS: u32 = 4000;
/// A pair reads true if it is this close to the draw alone: a share of it, and nanoseconds for the pass around it.
const TOLERANCE: (f64, f64) = (0.02, 10_000.0);

/// The lengths, in nanoseconds, of the pairs of stamps in `ticks`.
fn durations(device: &Device, ticks: &[Ticks]) -> Vec<f64> {
    let (bits, period) =
        (device.family(device.plan.queues.general).timestamp_valid_bits, device.gpu.properties.limits.timestamp_period);
    ticks.chunks_exact(2).map(|pair| pair[1].since(pair[0], bits) as f64 * f64::from(period)).collect()
}

fn fenced(device: &Device, buffer: vk::CommandBuffer, stamp: &mut dyn FnMut()) {
    full_barrier(device, buffer);
    stamp();
    full_barrier(device, buffer);
}

/// The median reading of a pair with nothing in it.
pub fn floor(device: &Device, level: Level) -> Result<Nanos> {
    const STAMPS: u32 = 64;
    if device.family(device.plan.queues.general).timestamp_valid_bits == 0 {
        return Ok(Nanos(0));
    }
    let (ticks, _) = run_stamped(device, STAMPS, |buffer, stamp| {
        (0..STAMPS).for_each(|_| if level == Level::Isolated { fenced(device, buffer, stamp) } else { stamp() })
    })?;
    let mut empty = durations(device, &ticks);
    empty.sort_by(f64::total_cmp);
    Ok(Nanos(empty[empty.len() / 2] as u64))
}

/// The level that gives true times for single calls on this device, and why.
pub fn choose_level(device: &Device) -> Result<(Level, String)> {
    let family = device.family(device.plan.queues.general);
    if !family.queue_flags.contains(vk::QueueFlags::GRAPHICS) || family.timestamp_valid_bits == 0 {
        return Ok((Level::Isolated, "the device has no graphics queue with timestamps to test".into()));
    }
    let mut heaps = Heaps::new(device)?;
    let ladder = Ladder::new(device, &mut heaps)?;
    let mut rounds = 4;
    // The first run also pays for compiling the shaders.
    ladder.run(device, 1, Level::Isolated)?;
    while rounds < MOST_ROUNDS && ladder.run(device, rounds, Level::Isolated)?[0] < 16.0 * LIGHTEST {
        rounds = (rounds * 3).min(MOST_ROUNDS);
    }
    // Whatever else the machine is doing only adds time, so the least of a few runs is the truest.
    let mut least = [[f64::MAX; WEIGHTS.len()]; 2];
    for _ in 0..3 {
        for (level, least) in [Level::Call, Level::Isolated].into_iter().zip(&mut least) {
            least.iter_mut().zip(ladder.run(device, rounds, level)?).for_each(|(least, time)| *least = least.min(time));
        }
    }
    ladder.destroy(device, &mut heaps);
    let [in_pass, alone] = least;
    let reads_true =
        in_pass.iter().zip(alone).all(|(&paired, alone)| (paired - alone).abs() <= alone * TOLERANCE.0 + TOLERANCE.1);
    let (level, verdict) = if reads_true { (Level::Call, "true") } else { (Level::Isolated, "wrong") };
    Ok((level, format!("timestamps inside a render pass read {verdict} on a known ladder of draws")))
}

struct Ladder {
    image: vk::Image,
    block: crate::adapt::heaps::Block,
    view: vk::ImageView,
    pass: vk::RenderPass,
    framebuffer: vk::Framebuffer,
    layout: vk::PipelineLayout,
    pipeline: vk::Pipeline,
}

const AREA: vk::Rect2D =
    vk::Rect2D { offset: vk::Offset2D { x: 0, y: 0 }, extent: vk::Extent2D { width: SIDE, height: SIDE } };

impl Ladder {
    fn new(device: &Device, heaps: &mut Heaps) -> Result<Self> {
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

    /// What each draw reads at `level`.
    fn run(&self, device: &Device, rounds: u32, level: Level) -> Result<Vec<f64>> {
        let raw = &device.raw;
        let begin =
            vk::RenderPassBeginInfo::default().render_pass(self.pass).framebuffer(self.framebuffer).render_area(AREA);
        // SAFETY: the objects are alive and fit one another.
        let (ticks, _) = run_stamped(device, 2 * WEIGHTS.len() as u32, |buffer, stamp| unsafe {
            let in_pass = |draws: &mut dyn FnMut()| {
                raw.cmd_begin_render_pass(buffer, &begin, vk::SubpassContents::INLINE);
                draws();
                raw.cmd_end_render_pass(buffer);
            };
            let draw = |weight: u32| raw.cmd_draw(buffer, 3, 1, 0, weight * rounds);
            raw.cmd_bind_pipeline(buffer, vk::PipelineBindPoint::GRAPHICS, self.pipeline);
            if level == Level::Isolated {
                for weight in WEIGHTS {
                    fenced(device, buffer, stamp);
                    in_pass(&mut || draw(weight));
                    fenced(device, buffer, stamp);
                }
            } else {
                full_barrier(device, buffer);
                in_pass(&mut || {
                    for weight in WEIGHTS {
                        stamp();
                        draw(weight);
                        stamp();
                    }
                });
            }
        })?;
        Ok(durations(device, &ticks))
    }

    fn destroy(self, device: &Device, heaps: &mut Heaps) {
        // SAFETY: every run has been waited for.
        unsafe {
            device.raw.destroy_pipeline(self.pipeline, None);
            device.raw.destroy_pipeline_layout(self.layout, None);
            device.raw.destroy_framebuffer(self.framebuffer, None);
            device.raw.destroy_render_pass(self.pass, None);
            device.raw.destroy_image_view(self.view, None);
            device.raw.destroy_image(self.image, None);
        }
        heaps.free(self.block);
    }
}

fn create_pipeline(raw: &ash::Device, pass: vk::RenderPass, layout: vk::PipelineLayout) -> Result<vk::Pipeline> {
    let code = include_bytes!(concat!(env!("OUT_DIR"), "/ladder.spv"));
    let code: Vec<u32> = code.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)).collect();
    // SAFETY: the code is valid SPIR-V 1.0.
    let module = unsafe { raw.create_shader_module(&vk::ShaderModuleCreateInfo::default().code(&code), None) }?;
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
