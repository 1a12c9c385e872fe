//! The contents and layouts of images. Each is copied to an image like it, which also serves for multisampled ones.

use crate::{
    adapt::{Live, memory::Image, plain_layout},
    device::{
        Device, full_barrier,
        heaps::{Block, Intent},
        run_once, transition,
    },
    error::Result,
    state::{ImageLayouts, Key, Objects, PLANES, aspects},
};
use ash::vk::{self, Handle, ImageAspectFlags as Aspects, ImageCreateFlags as Flags, ImageLayout as Layout};
use gpu_allocator::vulkan::AllocationScheme;
use rustc_hash::FxHashMap;
use vklap_format::schema::{FormatInfo, HandleKind};

/// They are in the general layout.
#[derive(Default)]
pub struct ImageCopies(FxHashMap<Key, (vk::Image, Block)>);

/// An image of the program's, and the parts of it that have contents, each with its layout.
struct Original {
    key: Key,
    live: vk::Image,
    parts: Vec<(vk::ImageSubresourceRange, Layout)>,
    regions: Vec<vk::ImageCopy>,
}

/// The copies of one part: one for each plane that it has.
fn regions(
    image: &Image,
    format: &FormatInfo,
    layouts: &ImageLayouts,
    part: vk::ImageSubresourceRange,
) -> Vec<vk::ImageCopy> {
    let [layers, slices] = layouts.extent_of(&part, image.extent.depth);
    let offset = vk::Offset3D::default().z(slices.start as i32);
    let region = |aspect_mask, [across, down]: [u32; 2]| {
        let (mip_level, base_array_layer, layer_count) = (part.base_mip_level, layers.start, layers.len() as u32);
        let layers = vk::ImageSubresourceLayers { aspect_mask, mip_level, base_array_layer, layer_count };
        let vk::Extent3D { width, height, .. } = image.extent;
        let [width, height] = [width / across, height / down].map(|size| (size >> mip_level).max(1));
        let copy = vk::ImageCopy::default().src_subresource(layers).dst_subresource(layers);
        copy.src_offset(offset).dst_offset(offset).extent(vk::Extent3D { width, height, depth: slices.len() as u32 })
    };
    if format.planes.is_empty() {
        return vec![region(part.aspect_mask, [1, 1])];
    }
    let planes =
        PLANES.into_iter().zip(format.planes).filter(|(plane, _)| part.aspect_mask.intersects(*plane | Aspects::COLOR));
    planes.map(|(plane, info)| region(plane, info.divisor)).collect()
}

impl Original {
    /// None for an image without contents, or whose memory the program has freed.
    fn find(live: &Live, layouts: &ImageLayouts) -> Option<Self> {
        let handle = live.devices.of(layouts.device.as_raw()).ok()?.get(HandleKind::Image, layouts.image.as_raw());
        let image = live.memory.images.get(&handle)?;
        let is_bound =
            |(memory, _): &(vk::DeviceMemory, u64)| memory.is_null() || live.memory.allocations.contains_key(memory);
        let format =
            FormatInfo::of(image.format).filter(|_| !image.places.is_empty() && image.places.iter().all(is_bound))?;
        let parts = layouts.parts(aspects(format, image.flags), image.levels, image.layers);
        let regions = parts.iter().flat_map(|&(part, _)| regions(image, format, layouts, part)).collect();
        (!parts.is_empty()).then_some(Self {
            key: Key::of(layouts.device, layouts.image),
            live: handle,
            parts,
            regions,
        })
    }

    /// In the order that they last changed layout, so that of two that share memory the one in use comes last.
    fn all(live: &Live, objects: &Objects, is_wanted: impl Fn(Key) -> bool) -> Vec<Self> {
        let wanted = objects.image_layouts().into_iter().filter(|one| is_wanted(Key::of(one.device, one.image)));
        wanted.filter_map(|layouts| Self::find(live, layouts)).collect()
    }

    /// `change` gives the old and the new layout for a part whose own is this.
    fn transition(&self, device: &Device, buffer: vk::CommandBuffer, change: impl Fn(Layout) -> [Layout; 2]) {
        let parts = self.parts.iter().map(|&(part, own)| (part, change(plain_layout(own))));
        transition(device, buffer, self.live, parts);
    }
}

/// An image like the original, and all of it as one range.
fn create_copy(live: &mut Live, original: vk::Image) -> Result<(vk::Image, Block, vk::ImageSubresourceRange)> {
    let (raw, like) = (&live.device.raw, &live.memory.images[&original]);
    let info = (vk::ImageCreateInfo::default().image_type(like.ty).format(like.format).extent(like.extent))
        .flags(like.flags & (Flags::MUTABLE_FORMAT | Flags::EXTENDED_USAGE))
        .mip_levels(like.levels)
        .array_layers(like.layers)
        .samples(like.samples)
        .tiling(if like.linear { vk::ImageTiling::LINEAR } else { vk::ImageTiling::OPTIMAL })
        .usage(like.usage);
    let all = FormatInfo::of(like.format).map_or(Aspects::COLOR, |format| aspects(format, Flags::empty()));
    let whole = vk::ImageSubresourceRange::default().aspect_mask(all).level_count(like.levels).layer_count(like.layers);
    // SAFETY: the device has made an image from such a description, and the block meets the new one's requirements.
    unsafe {
        let image = raw.create_image(&info, None)?;
        let (wanted, is_linear) = (raw.get_image_memory_requirements(image), like.linear);
        let block =
            live.memory.heaps.allocate(wanted, Intent::DEVICE, is_linear, AllocationScheme::GpuAllocatorManaged)?;
        raw.bind_image_memory(image, block.memory(), block.offset())?;
        Ok((image, block, whole))
    }
}

impl ImageCopies {
    /// The device must be idle. The images are left in the general layout, until the copies are written to them.
    pub fn take(live: &mut Live, objects: &Objects, is_wanted: impl Fn(Key) -> bool) -> Result<Self> {
        let (originals, mut copies, mut wholes) =
            (Original::all(live, objects, is_wanted), FxHashMap::default(), Vec::new());
        for original in &originals {
            let (image, block, whole) = create_copy(live, original.live)?;
            copies.insert(original.key, (image, block));
            wholes.push((image, whole));
        }
        let (device, (family, queue)) = (&*live.device, live.device.general_queue());
        run_once(device, family, queue, |buffer| {
            for (original, &(copy, whole)) in originals.iter().zip(&wholes).rev() {
                transition(device, buffer, copy, [(whole, [Layout::UNDEFINED, Layout::GENERAL])].into_iter());
                original.transition(device, buffer, |own| [own, Layout::GENERAL]);
                // SAFETY: the images are alike, and both can be copied.
                unsafe {
                    device.raw.cmd_copy_image(
                        buffer,
                        original.live,
                        Layout::GENERAL,
                        copy,
                        Layout::GENERAL,
                        &original.regions,
                    )
                }
            }
            full_barrier(device, buffer);
        })?;
        Ok(Self(copies))
    }

    /// Gives each image its contents and layouts, whichever it has now. `objects` are as when the copies were taken.
    pub fn write(&self, live: &Live, objects: &Objects) -> Result {
        let (device, (family, queue)) = (&*live.device, live.device.general_queue());
        if self.0.is_empty() {
            return Ok(());
        }
        run_once(device, family, queue, |buffer| {
            for original in Original::all(live, objects, |key| self.0.contains_key(&key)) {
                let (copy, _) = self.0[&original.key];
                original.transition(device, buffer, |_| [Layout::UNDEFINED, Layout::GENERAL]);
                // SAFETY: as in `take`.
                unsafe {
                    device.raw.cmd_copy_image(
                        buffer,
                        copy,
                        Layout::GENERAL,
                        original.live,
                        Layout::GENERAL,
                        &original.regions,
                    )
                }
                original.transition(device, buffer, |own| [Layout::GENERAL, own]);
            }
            full_barrier(device, buffer);
        })?;
        Ok(())
    }

    pub(in crate::play) fn destroy(self, live: &mut Live) {
        for (image, block) in self.0.into_values() {
            // SAFETY: every copy to or from it has been waited for.
            unsafe { live.device.raw.destroy_image(image, None) };
            live.memory.heaps.free(block);
        }
    }
}
