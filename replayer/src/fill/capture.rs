//! Copies of images, taken between the calls of a batch.

use crate::{
    adapt::{DeviceIndex, Live, plain_layout},
    device::{Device, OwnBuffer, Resolver, full_barrier, heaps::Intent, host_barrier, transition},
    error::Result,
    measure::{Probe, Side, Target},
    state::aspects,
};
use ash::vk::{self, ImageAspectFlags as Aspects, ImageLayout as Layout};
use vklap_format::schema::{FormatInfo, HandleKind};

/// Tightly packed.
pub struct Texels {
    pub name: String,
    pub format: &'static FormatInfo,
    pub extent: vk::Extent2D,
    /// Before the probe's step, and after it if that is a call.
    pub sides: Vec<Vec<u8>>,
}

struct Capture {
    /// Without its bytes so far.
    texels: Texels,
    image: vk::Image,
    part: vk::ImageSubresourceRange,
    layout: Layout,
    region: vk::BufferImageCopy,
    resolver: Option<Resolver>,
    buffers: Vec<OwnBuffer>,
}

/// Those of one probe.
pub struct Captures(Vec<Capture>);

/// The aspect that is shown, and a format with the texels that a copy of it gives.
fn copied(own: &'static FormatInfo, viewed: vk::Format) -> Option<(Aspects, &'static FormatInfo)> {
    let first = own.components.first()?;
    let (aspect, format) = match (first.name, first.bits) {
        ('D', 16) => (Aspects::DEPTH, vk::Format::D16_UNORM),
        ('D', 24) => (Aspects::DEPTH, vk::Format::X8_D24_UNORM_PACK32),
        ('D', _) => (Aspects::DEPTH, vk::Format::D32_SFLOAT),
        ('S', _) => (Aspects::STENCIL, vk::Format::S8_UINT),
        _ => (Aspects::COLOR, viewed),
    };
    Some((aspect, FormatInfo::of(format).filter(|_| !own.compressed && own.planes.is_empty())?))
}

impl Capture {
    /// None for an image that no command can copy.
    fn new(live: &mut Live, owner: DeviceIndex, target: &Target, sides: usize) -> Result<Option<Self>> {
        let image = live.devices[owner].get(HandleKind::Image, target.image);
        let known =
            live.memory.images.get(&image).filter(|known| known.usage.contains(vk::ImageUsageFlags::TRANSFER_SRC));
        let Some((known, own)) = known.and_then(|known| Some((known, FormatInfo::of(known.format)?))) else {
            return Ok(None);
        };
        let Some((aspect, format)) = copied(own, vk::Format::from_raw(target.format)) else { return Ok(None) };
        let [width, height] =
            [known.extent.width, known.extent.height].map(|side| side.checked_shr(target.level).unwrap_or(0).max(1));
        let (extent, layout) = (vk::Extent2D { width, height }, plain_layout(Layout::from_raw(target.layout)));
        let (layer, slice) = if known.ty == vk::ImageType::TYPE_3D { (0, target.layer) } else { (target.layer, 0) };
        let is_apart = [Layout::DEPTH_ATTACHMENT_OPTIMAL, Layout::DEPTH_READ_ONLY_OPTIMAL].contains(&layout);
        let part = vk::ImageSubresourceRange {
            aspect_mask: if is_apart { aspect } else { aspects(own, known.flags) },
            base_mip_level: target.level,
            level_count: 1,
            base_array_layer: layer,
            layer_count: if known.ty == vk::ImageType::TYPE_3D { vk::REMAINING_ARRAY_LAYERS } else { 1 },
        };
        let mut layers = vk::ImageSubresourceLayers::default().aspect_mask(aspect).layer_count(1);
        let resolver = match known.samples {
            vk::SampleCountFlags::TYPE_1 => {
                layers = layers.mip_level(target.level).base_array_layer(layer);
                None
            }
            _ if aspect != Aspects::COLOR && !Resolver::takes_depth(&live.device, own, part) => return Ok(None),
            samples => {
                Some(Resolver::new(&live.device, &mut live.memory.heaps, (image, part), (own.format, extent, samples))?)
            }
        };
        let region = vk::BufferImageCopy::default().image_subresource(layers).image_extent(extent.into());
        let bytes = u64::from(width) * u64::from(height) * u64::from(format.block_bytes);
        let buffer = |_| OwnBuffer::new(&live.device, bytes, vk::BufferUsageFlags::TRANSFER_DST, Intent::READBACK);
        Ok(Some(Self {
            texels: Texels { name: target.name.clone(), format, extent, sides: Vec::new() },
            region: region.image_offset(vk::Offset3D::default().z(slice as i32)),
            buffers: (0..sides).map(buffer).collect::<Result<_>>()?,
            image,
            part,
            layout,
            resolver,
        }))
    }

    fn record(&self, device: &Device, buffer: vk::CommandBuffer, side: Side) {
        transition(device, buffer, self.image, [(self.part, [self.layout, Layout::GENERAL])].into_iter());
        let source = self.resolver.as_ref().map_or(self.image, |resolver| resolver.record(device, buffer));
        let target = self.buffers[side as usize].handle;
        // SAFETY: the buffer is recording outside a pass, and the target has room for the region.
        unsafe { device.raw.cmd_copy_image_to_buffer(buffer, source, Layout::GENERAL, target, &[self.region]) };
        transition(device, buffer, self.image, [(self.part, [Layout::GENERAL, self.layout])].into_iter());
    }
}

impl Captures {
    pub fn new(live: &mut Live, owner: DeviceIndex, probe: &Probe) -> Result<Self> {
        let all = probe
            .targets
            .iter()
            .filter_map(|target| Capture::new(live, owner, target, probe.sides().len()).transpose());
        all.collect::<Result<_>>().map(Self)
    }

    /// `buffer` is recording, outside a pass.
    pub fn record(&self, device: &Device, buffer: vk::CommandBuffer, side: Side) {
        full_barrier(device, buffer);
        self.0.iter().for_each(|capture| capture.record(device, buffer, side));
        full_barrier(device, buffer);
        host_barrier(device, buffer);
    }

    /// Their batch has finished.
    pub fn finish(self, live: &mut Live) -> Result<Vec<Texels>> {
        let finish = |Capture { texels, resolver, buffers, .. }: Capture| {
            resolver.into_iter().for_each(|resolver| resolver.destroy(&live.device, &mut live.memory.heaps));
            let sides = buffers.into_iter().map(|buffer| buffer.into_bytes(&live.device)).collect::<Result<_>>()?;
            Ok(Texels { sides, ..texels })
        };
        self.0.into_iter().map(finish).collect()
    }
}
