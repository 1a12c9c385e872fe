//! From uses of buffers, images and descriptors to the findings.

use super::findings::{ImageReach, MemoryReach, Reach};
use crate::{
    state::{Content, Key, Objects, Viewed, resources::part},
    survey::{ObjectId, RecordNumber, Survey},
};
use ash::vk::{self, DescriptorType as Type};
use rustc_hash::FxHashSet;
use std::ops::Range;
use vklap_format::schema::HandleKind;

pub const WHOLE: Range<u64> = 0..u64::MAX;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Access {
    Read,
    /// A transfer's, which leaves nothing of what was there.
    Overwrite,
    ReadAndWrite,
}

/// The findings so far.
pub struct Tracked {
    pub reach: Reach,
    pub start: RecordNumber,
    /// The descriptor sets whose contents have been noted.
    pub bound_sets: FxHashSet<ObjectId>,
}

/// For the calls on one device, while the objects stay as they are.
pub struct Tracker<'a> {
    pub tracked: &'a mut Tracked,
    pub survey: &'a Survey,
    pub objects: &'a Objects,
    pub device: vk::Device,
}

impl Tracker<'_> {
    pub fn name(&mut self, key: Key) -> Option<ObjectId> {
        let id = self.objects.id(key)?;
        self.tracked.reach.named.extend((id.call < self.tracked.start).then_some(id));
        Some(id)
    }

    pub fn memory(&mut self, memory: ObjectId) -> &mut MemoryReach {
        self.tracked.reach.memory.entry(memory).or_default()
    }

    /// The device's access to a range of an allocation.
    pub fn access(&mut self, (memory, range): (ObjectId, Range<u64>), access: Access) {
        let reach = self.memory(memory);
        if access != Access::Overwrite {
            reach.needed.extend(reach.written_by_host.gaps(&range));
        }
        if access != Access::Read {
            reach.written_by_device.insert(range);
        }
    }

    pub fn buffer(&mut self, buffer: vk::Buffer, part: Range<u64>, access: Access) -> Option<()> {
        let key = Key::of(self.device, buffer);
        self.name(key);
        if let Some(pages) = self.objects.resources.pages.get(&key) {
            pages.locate(part).for_each(|page| self.page(page, access));
            return Some(());
        }
        let buffer = self.objects.resources.buffers.get(&key)?;
        let (memory, whole) = buffer.locate(WHOLE)?;
        self.memory(memory).buffers.extend((access != Access::Overwrite).then_some((whole.start, whole.end)));
        self.access(buffer.locate(part)?, access);
        Some(())
    }

    /// Of a sparse buffer.
    pub fn page(&mut self, (memory, range): (ObjectId, Range<u64>), access: Access) {
        self.memory(memory).buffers.extend((access != Access::Overwrite).then_some((range.start, range.end)));
        self.access((memory, range), access);
    }

    /// The same as [`name`](Self::name), but none for an object that the span has made.
    pub fn old(&mut self, key: Key) -> Option<Key> {
        self.name(key).filter(|id| id.call < self.tracked.start).map(|_| key)
    }

    /// None for an image that the span has made.
    fn old_image(&mut self, image: vk::Image) -> Option<&mut ImageReach> {
        let key = self.old(Key::of(self.device, image))?;
        let first = || ImageReach { kept: self.objects.layouts_of(key).cloned(), ..ImageReach::default() };
        Some(self.tracked.reach.images.entry(key).or_insert_with(first))
    }

    /// Its layouts or its texels change.
    pub fn change_image(&mut self, image: vk::Image) {
        self.old_image(image).into_iter().for_each(|reach| reach.is_changed = true);
        let Some(image) = self.objects.resources.images.get(&Key::of(self.device, image)) else { return };
        for (memory, range) in image.regions() {
            let is_bytes = image.is_linear() && self.survey.is_mapped(memory);
            let reach = self.memory(memory);
            if is_bytes { &mut reach.written_by_device } else { &mut reach.overlaid }.insert(range);
        }
    }

    pub fn discard(&mut self, (image, range): Viewed) {
        let kept = self.old_image(image).filter(|reach| !reach.is_used).and_then(|reach| reach.kept.as_mut());
        kept.into_iter().for_each(|kept| kept.set(&range, vk::ImageLayout::UNDEFINED));
    }

    /// A pass overwrites `area` of an attachment.
    pub fn overwrite(&mut self, (image, range): Viewed, area: vk::Rect2D) -> Option<()> {
        let known = self.objects.resources.images.get(&Key::of(self.device, image))?;
        let covers = |drawn: u32, size: u32| drawn >= size.checked_shr(range.base_mip_level).unwrap_or(0);
        // A pass may have fewer layers than its attachments.
        let is_flat = known.extent.depth == 1 && (known.layers == 1 || range.layer_count == 1);
        let is_covered = area.offset == vk::Offset2D::default()
            && covers(area.extent.width, known.extent.width)
            && covers(area.extent.height, known.extent.height);
        (is_flat && is_covered).then(|| self.discard((image, range.level_count(1))))
    }

    pub fn image(&mut self, image: vk::Image, access: Access) {
        self.old_image(image).into_iter().for_each(|reach| reach.is_used = true);
        if access != Access::Read {
            self.change_image(image);
        }
        let linear = self.objects.resources.images.get(&Key::of(self.device, image)).filter(|image| image.is_linear());
        for region in linear.into_iter().flat_map(|image| image.regions()) {
            if self.survey.is_mapped(region.0) {
                self.access(region, Access::Read);
            }
        }
    }

    pub fn view(&mut self, view: vk::ImageView, access: Access) -> Option<()> {
        self.name(Key::of(self.device, view));
        self.objects.attachments.view(self.device, view).map(|(image, _)| self.image(image, access))
    }

    pub fn descriptor(&mut self, ty: Type, content: Content) -> Option<()> {
        content.keys(self.device).for_each(|key| _ = self.name(key));
        let access = match ty {
            Type::STORAGE_IMAGE | Type::STORAGE_TEXEL_BUFFER | Type::STORAGE_BUFFER | Type::STORAGE_BUFFER_DYNAMIC => {
                Access::ReadAndWrite
            }
            _ => Access::Read,
        };
        match content {
            Content::Image(image) => self.view(image.image_view, access),
            Content::Buffer(info) => {
                let is_dynamic = matches!(ty, Type::UNIFORM_BUFFER_DYNAMIC | Type::STORAGE_BUFFER_DYNAMIC);
                self.buffer(
                    info.buffer,
                    part(info.offset, if is_dynamic { vk::WHOLE_SIZE } else { info.range }),
                    access,
                )
            }
            Content::Texels(view) => {
                let (buffer, part) = self.objects.resources.buffer_views.get(&Key::of(self.device, view))?;
                self.buffer(*buffer, part.clone(), access)
            }
            Content::Structure(_) | Content::Inline(_) => None,
        }
    }

    /// From now on the device may use all that is in the set, and all that is put there.
    pub fn bind_set(&mut self, set: u64) {
        let key = Key::new(self.device, HandleKind::DescriptorSet, set);
        if self.name(key).is_some_and(|id| self.tracked.bound_sets.insert(id)) {
            self.objects.descriptors_of(key).for_each(|write| _ = self.descriptor(write.ty, write.content));
        }
    }
}
