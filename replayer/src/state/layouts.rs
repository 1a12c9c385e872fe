//! Which layout each part of each image is in, once all that has been submitted has run.

use super::{
    attachments::{Attachments, Viewed},
    history::Key,
};
use ash::vk::{self, ImageAspectFlags as Aspects, ImageLayout as Layout};
use rangemap::RangeMap;
use rustc_hash::FxHashMap;
use std::ops::Range;
use vklap_format::{
    schema::FormatInfo,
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

pub const PLANES: [Aspects; 3] = [Aspects::PLANE_0, Aspects::PLANE_1, Aspects::PLANE_2];

/// All aspects of an image, as a barrier names them. The planes of a disjoint one have layouts of their own.
pub fn aspects(format: &FormatInfo, flags: vk::ImageCreateFlags) -> Aspects {
    let own = format.components.iter().map(|component| match component.name {
        'D' => Aspects::DEPTH,
        'S' => Aspects::STENCIL,
        _ => Aspects::COLOR,
    });
    let has_planes = flags.contains(vk::ImageCreateFlags::DISJOINT) && !format.planes.is_empty();
    let all: Vec<_> = if has_planes { PLANES[..format.planes.len()].into() } else { own.collect() };
    all.into_iter().fold(Aspects::empty(), |all, one| all | one)
}

#[derive(Clone)]
pub struct ImageLayouts {
    pub device: vk::Device,
    pub image: vk::Image,
    /// By mip level, then by layer and aspect. Levels and layers may run past the image's own.
    levels: Vec<RangeMap<u32, [Layout; 3]>>,
    /// Its depth, if its slices count as layers.
    slices: Option<u32>,
    /// How many transitions of all images came before its last.
    changed: u64,
}

impl ImageLayouts {
    /// The parts of an image with these aspects, levels and layers that are in a layout, each with its layout. Aspects
    /// that share one are in one part.
    pub fn parts(&self, aspects: Aspects, levels: u32, layers: u32) -> Vec<(vk::ImageSubresourceRange, Layout)> {
        let mut parts = Vec::new();
        for (level, by_layer) in (0..levels).zip(&self.levels) {
            let layers = self.slices.map_or(layers, |depth| (depth >> level).max(1));
            for (range, by_aspect) in by_layer.overlapping(0..layers) {
                // Only this means all slices both with `maintenance9` and without.
                let is_all_slices = self.slices.is_some() && range.start == 0 && range.end >= layers;
                let whole = (vk::ImageSubresourceRange::default().base_mip_level(level).level_count(1))
                    .base_array_layer(range.start)
                    .layer_count(if is_all_slices {
                        vk::REMAINING_ARRAY_LAYERS
                    } else {
                        range.end.min(layers) - range.start
                    });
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

    /// The layers and the slices that one of its [`parts`](Self::parts) covers, as a copy names them.
    pub fn extent_of(&self, part: &vk::ImageSubresourceRange, depth: u32) -> [Range<u32>; 2] {
        let named = part.base_array_layer..part.base_array_layer.saturating_add(part.layer_count);
        let depth = (depth >> part.base_mip_level).max(1);
        if self.slices.is_some() { [0..1, named.start..named.end.min(depth)] } else { [named, 0..depth] }
    }

    pub fn set(&mut self, range: &vk::ImageSubresourceRange, layout: Layout) {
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
    transitions: u64,
}

impl Layouts {
    pub fn forget(&mut self, key: Key) {
        self.images.remove(&key);
    }

    pub fn of(&self, image: Key) -> Option<&ImageLayouts> {
        self.images.get(&image)
    }

    /// For calls on `device`.
    pub fn observer(&mut self, attachments: &Attachments, device: vk::Device) -> impl Observer {
        struct Seeing<'a, 'b>(&'a mut Layouts, &'b Attachments, vk::Device);
        impl Observer for Seeing<'_, '_> {
            fn structure(&mut self, any: AnyView) {
                self.0.see(self.1, self.2, any);
            }
        }
        Seeing(self, attachments, device)
    }

    /// Follows a struct that takes effect now.
    pub fn see(&mut self, attachments: &Attachments, device: vk::Device, any: AnyView) {
        macro_rules! transition {
            ($($ty:ty),*) => {$(
                // With equal layouts nothing changes, whichever they are.
                if let Some(change) = any.try_view::<$ty>().filter(|change| change.old_layout != change.new_layout) {
                    self.set(attachments, device, (change.image, change.subresource_range), change.new_layout);
                }
            )*};
        }
        transition!(vk::ImageMemoryBarrier, vk::ImageMemoryBarrier2, vk::HostImageLayoutTransitionInfoEXT);
        // No barrier inside a pass changes a layout, so the final ones may as well hold from its start.
        let Some(begin) = any.try_view::<vk::RenderPassBeginInfo>() else { return };
        for (viewed, treatment) in attachments.of_pass(device, begin) {
            self.set(attachments, device, viewed, treatment.last);
        }
    }

    pub fn set(&mut self, attachments: &Attachments, device: vk::Device, (image, range): Viewed, layout: Layout) {
        let key = Key::of(device, image);
        let new = || ImageLayouts { device, image, levels: Vec::new(), slices: attachments.slices(key), changed: 0 };
        let known = self.images.entry(key).or_insert_with(new);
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
