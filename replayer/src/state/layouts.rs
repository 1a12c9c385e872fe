//! Which layout each part of each image is in, once all that has been submitted has run.

use super::history::Key;
use ash::vk::{self, ImageAspectFlags as Aspects, ImageLayout as Layout};
use rangemap::RangeMap;
use rustc_hash::{FxHashMap, FxHashSet};
use std::ops::Range;
use vklap_format::{
    codec::Decoded,
    schema::args,
    view::{AnyView, Observer},
};

/// An extent has 32 bits.
const MOST_LEVELS: u32 = 32;

/// The aspects of an image that can be in layouts of their own, by their index here.
const ASPECTS: [Aspects; 3] = [
    Aspects::from_raw(Aspects::DEPTH.as_raw() | Aspects::PLANE_0.as_raw()),
    Aspects::from_raw(Aspects::STENCIL.as_raw() | Aspects::PLANE_1.as_raw()),
    Aspects::PLANE_2,
];

#[derive(Clone)]
pub struct ImageLayouts {
    pub device: vk::Device,
    pub image: vk::Image,
    /// By mip level, then by layer and aspect. Levels and layers may run past the image's own.
    levels: Vec<RangeMap<u32, [Layout; 3]>>,
    /// How many transitions of all images came before its last.
    changed: u64,
}

impl ImageLayouts {
    /// The parts of an image with these aspects, levels and layers that are in a layout, each with its layout. Aspects
    /// that share one are in one part.
    pub fn parts(&self, aspects: Aspects, levels: u32, layers: u32) -> Vec<(vk::ImageSubresourceRange, Layout)> {
        let mut parts = Vec::new();
        for (level, by_layer) in (0..levels).zip(&self.levels) {
            for (range, by_aspect) in by_layer.overlapping(0..layers) {
                let whole = (vk::ImageSubresourceRange::default().base_mip_level(level).level_count(1))
                    .base_array_layer(range.start)
                    .layer_count(range.end.min(layers) - range.start);
                let mut left = aspects;
                for (index, &layout) in by_aspect.iter().enumerate() {
                    let alike = (index..ASPECTS.len()).filter(|&other| by_aspect[other] == layout);
                    let mask = left & alike.fold(Aspects::COLOR, |mask, other| mask | ASPECTS[other]);
                    left &= !mask;
                    if !mask.is_empty() && layout != Layout::UNDEFINED {
                        parts.push((whole.aspect_mask(mask), layout));
                    }
                }
            }
        }
        parts
    }

    fn set(&mut self, range: &vk::ImageSubresourceRange, layout: Layout) {
        let span = |first: u32, count: u32| -> Range<u32> { first..first.saturating_add(count) };
        let (levels, layers) =
            (span(range.base_mip_level, range.level_count), span(range.base_array_layer, range.layer_count));
        if layers.is_empty() {
            return;
        }
        let end = levels.end.min(MOST_LEVELS) as usize;
        let undefined = || RangeMap::from_iter([(0..u32::MAX, [Layout::UNDEFINED; 3])]);
        self.levels.resize_with(self.levels.len().max(end), undefined);
        for by_layer in self.levels.iter_mut().take(end).skip(levels.start as usize) {
            let touched: Vec<_> = by_layer.overlapping(&layers).map(|(part, &old)| (part.clone(), old)).collect();
            for (part, old) in touched {
                let is_set = |index: usize| range.aspect_mask.intersects(ASPECTS[index] | Aspects::COLOR);
                let new = std::array::from_fn(|index| if is_set(index) { layout } else { old[index] });
                by_layer.insert(part.start.max(layers.start)..part.end.min(layers.end), new);
            }
        }
    }
}

#[derive(Clone, Default)]
pub struct Layouts {
    images: FxHashMap<Key, ImageLayouts>,
    /// The 3D images. The layers of their views are slices, which share a layout.
    volumes: FxHashSet<Key>,
    views: FxHashMap<Key, (vk::Image, vk::ImageSubresourceRange)>,
    framebuffers: FxHashMap<Key, Vec<vk::ImageView>>,
    /// The layouts that each attachment is left in: that of its stencil, and that of the rest.
    passes: FxHashMap<Key, Vec<[Layout; 2]>>,
    transitions: u64,
}

impl Layouts {
    /// `call` has made `key`.
    pub fn create(&mut self, key: Key, call: &Decoded) {
        if let Some(info) = call.try_view::<args::CreateImage>().and_then(|args| args.create_info()) {
            self.volumes.extend((info.image_type == vk::ImageType::TYPE_3D).then_some(key));
        } else if let Some(info) = call.try_view::<args::CreateImageView>().and_then(|args| args.create_info()) {
            let mut range = info.subresource_range;
            if self.volumes.contains(&Key::of(key.device, info.image)) {
                (range.base_array_layer, range.layer_count) = (0, 1);
            }
            self.views.insert(key, (info.image, range));
        } else if let Some(info) = call.try_view::<args::CreateFramebuffer>().and_then(|args| args.create_info()) {
            self.framebuffers.insert(key, info.attachments().into());
        } else if let Some(info) = call.try_view::<args::CreateRenderPass>().and_then(|args| args.create_info()) {
            self.passes.insert(key, info.attachments().iter().map(|attachment| [attachment.final_layout; 2]).collect());
        } else if let Some(info) = call.try_view::<args::CreateRenderPass2>().and_then(|args| args.create_info()) {
            let attachments = info.attachments().map(|attachment| {
                let stencil = attachment.next::<vk::AttachmentDescriptionStencilLayout>();
                [stencil.map_or(attachment.final_layout, |own| own.stencil_final_layout), attachment.final_layout]
            });
            self.passes.insert(key, attachments.collect());
        }
    }

    pub fn forget(&mut self, key: Key) {
        self.images.remove(&key);
        self.volumes.remove(&key);
        self.views.remove(&key);
        self.framebuffers.remove(&key);
        self.passes.remove(&key);
    }

    /// For calls on `device`.
    pub fn observer(&mut self, device: vk::Device) -> impl Observer {
        struct Seeing<'a>(&'a mut Layouts, vk::Device);
        impl Observer for Seeing<'_> {
            fn structure(&mut self, any: AnyView) {
                self.0.see(self.1, any);
            }
        }
        Seeing(self, device)
    }

    /// Follows a struct that takes effect now.
    pub fn see(&mut self, device: vk::Device, any: AnyView) {
        macro_rules! transition {
            ($($ty:ty),*) => {$(
                // With equal layouts nothing changes, whichever they are.
                if let Some(change) = any.try_view::<$ty>().filter(|change| change.old_layout != change.new_layout) {
                    self.set(device, change.image, change.subresource_range, change.new_layout);
                }
            )*};
        }
        transition!(vk::ImageMemoryBarrier, vk::ImageMemoryBarrier2, vk::HostImageLayoutTransitionInfoEXT);
        // No barrier inside a pass changes a layout, so the final ones may as well hold from its start.
        let Some(begin) = any.try_view::<vk::RenderPassBeginInfo>() else { return };
        let views = match begin.next::<vk::RenderPassAttachmentBeginInfo>().map(|given| given.attachments()) {
            Some(views @ [_, ..]) => views.to_vec(),
            _ => self.framebuffers.get(&Key::of(device, begin.framebuffer)).cloned().unwrap_or_default(),
        };
        let finals = self.passes.get(&Key::of(device, begin.render_pass)).cloned().unwrap_or_default();
        for (view, [stencil, rest]) in views.into_iter().zip(finals) {
            let Some(&(image, range)) = self.views.get(&Key::of(device, view)) else { continue };
            // An attachment has both depth and stencil, whichever its view names.
            if range.aspect_mask.intersects(Aspects::DEPTH | Aspects::STENCIL) {
                self.set(device, image, range.aspect_mask(Aspects::DEPTH), rest);
                self.set(device, image, range.aspect_mask(Aspects::STENCIL), stencil);
            } else {
                self.set(device, image, range, rest);
            }
        }
    }

    fn set(&mut self, device: vk::Device, image: vk::Image, range: vk::ImageSubresourceRange, layout: Layout) {
        let new = || ImageLayouts { device, image, levels: Vec::new(), changed: 0 };
        let known = self.images.entry(Key::of(device, image)).or_insert_with(new);
        known.set(&range, layout);
        known.changed = self.transitions;
        self.transitions += 1;
    }

    pub fn in_order(&self) -> Vec<&ImageLayouts> {
        let mut all: Vec<_> = self.images.values().collect();
        all.sort_by_key(|image| image.changed);
        all
    }
}
