//! The layouts of the images that the set-up makes, and the texels that can show.

use super::{
    cut::Cut,
    scribe::pointer,
    uploader::{STAGING_BYTES, Uploader},
};
use crate::{
    adapt::{DepthTexel, Live, plain_layout, stand_in},
    device::{layout_change, run_once, transfer, transition},
    error::Result,
    state::{ImageLayouts, Key, PLANES, aspects, resources},
};
use ash::vk::{self, Handle, ImageAspectFlags as Aspects, ImageLayout as Layout};
use vklap_format::{
    schema::{FormatInfo, HandleKind, args},
    trace::{Cue, Record},
};

/// An image that the set-up makes, and that has left its first layout.
pub struct Image<'a> {
    recorded: vk::Image,
    live: vk::Image,
    known: &'a resources::Image,
    format: &'static FormatInfo,
    all_layouts: &'a ImageLayouts,
    layouts: Vec<(vk::ImageSubresourceRange, Layout)>,
    /// The parts whose texels are copied.
    needed: Vec<vk::ImageSubresourceRange>,
    /// Its texels are bytes of mapped memory instead.
    is_mapped: bool,
}

/// One aspect or plane of a format, as it lies in a buffer.
struct Plane {
    aspect: Aspects,
    block_bytes: u64,
    /// In texels of the whole image.
    block_extent: [u32; 3],
    divisor: [u32; 2],
}

/// `format` is the one that the bytes are in.
fn planes(format: &FormatInfo, part: Aspects) -> Vec<Plane> {
    let plane = |aspect, block_bytes: u32, like: &FormatInfo, divisor| Plane {
        aspect,
        block_bytes: block_bytes.into(),
        block_extent: like.block_extent,
        divisor,
    };
    if !format.planes.is_empty() {
        let own = PLANES.into_iter().zip(format.planes).filter(|(aspect, _)| part.intersects(*aspect | Aspects::COLOR));
        let own = own.filter_map(|(aspect, info)| Some((aspect, FormatInfo::of(info.format)?, info.divisor)));
        return own.map(|(aspect, like, divisor)| plane(aspect, like.block_bytes, like, divisor)).collect();
    }
    let depth = DepthTexel::of(format.format).bytes() as u32;
    let all = [(Aspects::COLOR, format.block_bytes), (Aspects::DEPTH, depth), (Aspects::STENCIL, 1)];
    all.into_iter()
        .filter(|(aspect, _)| part.contains(*aspect))
        .map(|(aspect, bytes)| plane(aspect, bytes, format, [1, 1]))
        .collect()
}

/// In the order that they last changed layout, so that of two that share memory the one in use comes last.
pub fn all<'a>(cut: &'a Cut, live: &Live, device: vk::Device) -> Vec<Image<'a>> {
    let mut images = Vec::new();
    for layouts in cut.objects().image_layouts().into_iter().filter(|layouts| layouts.device == device) {
        let key = Key::of(device, layouts.image);
        let Some(known) = cut.objects().resources.images.get(&key).filter(|_| cut.keeps(key)) else { continue };
        let memory: Option<Vec<_>> =
            known.regions().map(|(memory, _)| live.memory.allocations.get(&stand_in(memory))).collect();
        // An image may outlive its memory.
        let (Some(memory), Some(format), Ok(handles)) =
            (memory, FormatInfo::of(known.kind.format), live.devices.of(device.as_raw()))
        else {
            continue;
        };
        let is_mapped = known.is_linear() && memory.iter().any(|allocation| allocation.intent.mapped);
        let needed = cut.reach.images.get(&key).filter(|_| !is_mapped).map(|used| used.needed_parts(known));
        images.push(Image {
            recorded: layouts.image,
            live: handles.get(HandleKind::Image, key.handle),
            known,
            format,
            all_layouts: layouts,
            layouts: layouts.parts(aspects(format, known.kind.flags), known.levels, known.layers),
            needed: needed.unwrap_or_default(),
            is_mapped,
        });
    }
    images
}

impl Image<'_> {
    fn is_filled(&self) -> bool {
        self.is_mapped || !self.needed.is_empty()
    }

    fn change_layouts(&self, uploader: &mut Uploader, change: impl Fn(Layout) -> [Layout; 2]) -> Result {
        let changes = self.layouts.iter().map(|&(part, own)| layout_change(self.recorded, part, change(own)));
        uploader.barrier(&Vec::from_iter(changes))
    }

    /// Comes before any bytes are written, since leaving the undefined layout may spoil whatever shares the memory.
    pub fn begin(&self, uploader: &mut Uploader) -> Result {
        self.change_layouts(uploader, |own| [Layout::UNDEFINED, if self.is_filled() { Layout::GENERAL } else { own }])
    }

    /// Copies its texels, and gives it its layouts. On the device it is left in the general one.
    pub fn fill(&self, uploader: &mut Uploader, live: &mut Live) -> Result {
        if !self.needed.is_empty() {
            let (device, (family, queue)) = (&*live.device, live.device.general_queue());
            let parts = self.layouts.iter().map(|&(part, own)| (part, [plain_layout(own), Layout::GENERAL]));
            run_once(device, family, queue, |buffer| transition(device, buffer, self.live, parts))?;
        }
        for part in &self.needed {
            planes(self.format, part.aspect_mask)
                .iter()
                .try_for_each(|plane| self.copy(uploader, live, part, plane))?;
        }
        if self.is_filled() { self.change_layouts(uploader, |own| [Layout::GENERAL, own]) } else { Ok(()) }
    }

    fn copy(
        &self,
        uploader: &mut Uploader,
        live: &mut Live,
        part: &vk::ImageSubresourceRange,
        plane: &Plane,
    ) -> Result {
        let (vk::Extent3D { width, height, depth }, level) = (self.known.extent, part.base_mip_level);
        let [across, down] = [width / plane.divisor[0], height / plane.divisor[1]].map(|size| (size >> level).max(1));
        let [all_layers, slices] = self.all_layouts.extent_of(part, depth);
        let sizes = [across, down, slices.len() as u32];
        let blocks: u64 =
            sizes.iter().zip(plane.block_extent).map(|(size, block)| u64::from(size.div_ceil(block))).product();
        // A replay may hold depth in a wider format than the recorded one, and so may this device.
        let is_depth = plane.aspect == Aspects::DEPTH;
        let [held, recorded] = [live.memory.images[&self.live].format, self.format.format].map(DepthTexel::of);
        let [read, room] =
            if is_depth { [held, DepthTexel::Float].map(|texel| texel.bytes() as u64) } else { [plane.block_bytes; 2] };
        let (end, at_once) = (all_layers.end, (STAGING_BYTES / (blocks * room)).max(1) as u32);
        for first in all_layers.step_by(at_once as usize) {
            let (layer_count, [width, height, depth]) = (at_once.min(end - first), sizes);
            let layers = vk::ImageSubresourceLayers {
                aspect_mask: plane.aspect,
                mip_level: level,
                base_array_layer: first,
                layer_count,
            };
            let region = vk::BufferImageCopy::default().image_offset(vk::Offset3D::default().z(slices.start as i32));
            let region = region.image_subresource(layers).image_extent(vk::Extent3D { width, height, depth });
            let mut bytes = vec![0; (blocks * u64::from(layer_count) * read) as usize];
            let (device, queue) = (&*live.device, live.device.general_queue());
            transfer::through_buffer(device, &mut live.memory.heaps, queue, &mut bytes, |buffer, target| {
                // SAFETY: the image is in that layout and can be copied, and the buffer has room for the layers.
                unsafe { device.raw.cmd_copy_image_to_buffer(buffer, self.live, Layout::GENERAL, target, &[region]) }
            })?;
            // Depth is alone in the staging buffer, so that a replay can widen it where it is.
            if is_depth {
                uploader.flush()?;
            }
            let (src_buffer, offset) =
                uploader.reserve(blocks * u64::from(layer_count) * room, 4 * plane.block_bytes)?;
            if is_depth {
                uploader.scribe.write(&Record::Note(Cue::DepthTexels(self.format.format).note()))?;
                bytes = held.convert(&bytes, recorded).into_owned();
            }
            uploader.stage(offset, &bytes)?;
            // SAFETY: the pointer leads to one region.
            unsafe {
                uploader.command(args::CmdCopyBufferToImage {
                    command_buffer: uploader.buffer,
                    src_buffer,
                    dst_image: self.recorded,
                    dst_image_layout: Layout::GENERAL,
                    region_count: 1,
                    p_regions: pointer(&region.buffer_offset(offset)),
                })
            }?;
            if is_depth {
                uploader.flush()?;
            }
        }
        Ok(())
    }
}
