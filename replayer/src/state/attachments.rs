//! Image views, and what a render pass does to those that it is begun with.

use super::history::Key;
use crate::survey::ImageKind;
use ash::vk::{self, AttachmentLoadOp as Load, Handle, ImageAspectFlags as Aspects, ImageLayout as Layout};
use rustc_hash::{FxHashMap, FxHashSet};
use vklap_format::{
    codec::Decoded,
    schema::{StructId, args},
    view::View,
};

/// What a pass does to some aspects of an attachment.
#[derive(Clone, Copy)]
pub struct Treatment {
    pub initial: Layout,
    /// Whether its load leaves nothing of what was within the render area.
    pub overwrites: bool,
    pub last: Layout,
}

/// An image, and some of its subresources.
pub type Viewed = (vk::Image, vk::ImageSubresourceRange);

#[derive(Clone, Default)]
pub struct Attachments {
    /// The 3D images. The layers of their views are slices, which share a layout.
    volumes: FxHashSet<Key>,
    /// The devices with `maintenance9`, and the depth of each 3D image whose slices have layouts of their own by that.
    slicing: FxHashSet<Key>,
    sliced: FxHashMap<Key, u32>,
    views: FxHashMap<Key, Viewed>,
    framebuffers: FxHashMap<Key, Vec<vk::ImageView>>,
    /// For each attachment: of its stencil, and of the rest.
    passes: FxHashMap<Key, Vec<[Treatment; 2]>>,
}

pub fn overwrites(load: Load) -> bool {
    matches!(load, Load::CLEAR | Load::DONT_CARE)
}

/// `$stencil` gives an attachment's own layouts for its stencil, if it has any.
macro_rules! treatments {
    ($info:expr, |$attachment:ident| $stencil:expr) => {{
        // An attachment that no subpass uses is not loaded.
        let mut used = FxHashSet::default();
        for subpass in $info.subpasses() {
            let lists = [subpass.color_attachments(), subpass.resolve_attachments()].into_iter().flatten();
            used.extend(lists.chain(subpass.depth_stencil_attachment()).map(|reference| reference.attachment));
        }
        let mut all = Vec::new();
        for (index, $attachment) in (0u32..).zip($info.attachments()) {
            let [stencil, rest] = [$attachment.stencil_load_op, $attachment.load_op].map(|load| Treatment {
                initial: $attachment.initial_layout,
                overwrites: used.contains(&index) && overwrites(load),
                last: $attachment.final_layout,
            });
            let (initial, last) = Option::unwrap_or($stencil, (rest.initial, rest.last));
            all.push([Treatment { initial, last, ..stencil }, rest]);
        }
        all
    }};
}

impl Attachments {
    /// `call` has made `key`.
    pub(super) fn create(&mut self, key: Key, call: &Decoded) {
        if let Some(info) = call.try_view::<args::CreateImage>().and_then(|args| args.create_info()) {
            self.volumes.extend((info.image_type == vk::ImageType::TYPE_3D).then_some(key));
            if ImageKind::of(&info).has_slices()
                && self.slicing.iter().any(|device| device.handle == key.device.as_raw())
            {
                self.sliced.insert(key, info.extent.depth);
            }
        } else if let Some(info) = call.try_view::<args::CreateDevice>().and_then(|args| args.create_info()) {
            let features =
                info.erase().chain().find(|node| node.id() == StructId::PhysicalDeviceMaintenance9FeaturesKHR);
            let has_feature = features.and_then(|node| node.bits(node.id().info().field("maintenance9")?, 0));
            self.slicing.extend(has_feature.is_some_and(|has| has != 0).then_some(key));
        } else if let Some(info) = call.try_view::<args::CreateImageView>().and_then(|args| args.create_info()) {
            let mut range = info.subresource_range;
            let image = Key::of(key.device, info.image);
            let is_of_slices = self.sliced.contains_key(&image) && info.view_type != vk::ImageViewType::TYPE_3D;
            if self.volumes.contains(&image) && !is_of_slices {
                (range.base_array_layer, range.layer_count) = (0, vk::REMAINING_ARRAY_LAYERS);
            }
            self.views.insert(key, (info.image, range));
        } else if let Some(info) = call.try_view::<args::CreateFramebuffer>().and_then(|args| args.create_info()) {
            self.framebuffers.insert(key, info.attachments().into());
        } else if let Some(info) = call.try_view::<args::CreateRenderPass>().and_then(|args| args.create_info()) {
            self.passes.insert(key, treatments!(info, |attachment| None));
        } else if let Some(info) = call.try_view::<args::CreateRenderPass2>().and_then(|args| args.create_info()) {
            let treatments = treatments!(info, |attachment| {
                let own = attachment.next::<vk::AttachmentDescriptionStencilLayout>();
                own.map(|own| (own.stencil_initial_layout, own.stencil_final_layout))
            });
            self.passes.insert(key, treatments);
        }
    }

    pub(super) fn forget(&mut self, key: Key) {
        self.volumes.remove(&key);
        self.slicing.remove(&key);
        self.sliced.remove(&key);
        self.views.remove(&key);
        self.framebuffers.remove(&key);
        self.passes.remove(&key);
    }

    /// How many slices an image has, if each has its own layout.
    pub(super) fn slices(&self, image: Key) -> Option<u32> {
        self.sliced.get(&image).copied()
    }

    pub fn view(&self, device: vk::Device, view: vk::ImageView) -> Option<Viewed> {
        self.views.get(&Key::of(device, view)).copied()
    }

    /// The attachments of a pass that begins.
    pub fn views_of<'a>(&'a self, device: vk::Device, begin: View<'a, vk::RenderPassBeginInfo>) -> &'a [vk::ImageView] {
        match begin.next::<vk::RenderPassAttachmentBeginInfo>().map(|given| given.attachments()) {
            Some(views @ [_, ..]) => views,
            _ => self.framebuffers.get(&Key::of(device, begin.framebuffer)).map_or(&[][..], Vec::as_slice),
        }
    }

    /// Each part of each of those.
    pub fn of_pass(&self, device: vk::Device, begin: View<vk::RenderPassBeginInfo>) -> Vec<(Viewed, Treatment)> {
        let (views, mut parts) = (self.views_of(device, begin), Vec::new());
        for (&view, &[stencil, rest]) in
            views.iter().zip(self.passes.get(&Key::of(device, begin.render_pass)).into_iter().flatten())
        {
            let Some((image, range)) = self.view(device, view) else { continue };
            // An attachment has both depth and stencil, whichever its view names.
            if range.aspect_mask.intersects(Aspects::DEPTH | Aspects::STENCIL) {
                parts.push(((image, range.aspect_mask(Aspects::DEPTH)), rest));
                parts.push(((image, range.aspect_mask(Aspects::STENCIL)), stencil));
            } else {
                parts.push(((image, range), rest));
            }
        }
        parts
    }
}
