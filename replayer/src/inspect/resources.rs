//! Buffers and images as people know them.

use super::reader::Scene;
use crate::{
    measure::Target,
    state::{Key, Objects},
};
use ash::vk::{self, Handle};
use serde::Serialize;
use serde_json::Value;
use vklap_format::{
    codec::{self, Arena, Decoded, Verbatim},
    schema::{FormatInfo, args},
    trace::Record,
};

/// Arrays of bytes and numbers are cut after this many bytes. `dump --json` has them whole.
const SHOWN_BYTES: usize = 256;

/// A part of a buffer, a view of an image, or an acceleration structure.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Resource {
    /// Of the buffer or image, as `dump` prints it.
    pub handle: String,
    /// The program's, for that or else for the view.
    pub name: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub format: Option<&'static str>,
    #[serde(flatten)]
    pub texels: Option<Texels>,
    #[serde(flatten)]
    pub bytes: Option<Bytes>,
    /// Of an image: in the view's first level.
    #[serde(skip)]
    image_bytes: u64,
}

/// The sizes are those of the view's first level.
#[derive(Clone, Copy, Debug, Serialize)]
#[non_exhaustive]
pub struct Texels {
    pub width: u32,
    pub height: u32,
    pub depth: u32,
    pub levels: u32,
    pub layers: u32,
    pub samples: u32,
}

#[derive(Clone, Copy, Debug, Serialize)]
#[non_exhaustive]
pub struct Bytes {
    pub offset: u64,
    pub size: u64,
}

pub fn arguments(call: &Decoded) -> Value {
    let mut text = Vec::new();
    codec::print_args(call, SHOWN_BYTES, &mut text);
    serde_json::from_slice(&text).expect("arguments are printed as JSON")
}

/// The call that made an object, and which of its outputs that is.
pub fn creation<'a>(objects: &Objects, key: Key, arena: &'a Arena) -> Option<(Decoded<'a>, usize)> {
    let id = objects.id(key)?;
    let (_, Record::Call(call)) = objects.own_records(&[key]).find(|(number, _)| *number == id.call)? else {
        return None;
    };
    Some((codec::decode(call.header.spelling.command(), call.payload, arena, &mut Verbatim).ok()?, id.element as usize))
}

impl Resource {
    pub(super) fn named(scene: &Scene, key: Key, view: Option<Key>) -> Self {
        let name = [Some(key), view].into_iter().find_map(|key| scene.names.get(key?));
        Self { handle: format!("{:#x}", key.handle), name: name.map(str::to_owned), ..Self::default() }
    }

    /// In bytes.
    pub(super) fn size(&self) -> u64 {
        self.bytes.map_or(self.image_bytes, |part| part.size)
    }

    /// `size` may be `VK_WHOLE_SIZE`.
    pub(super) fn buffer(scene: &Scene, key: Key, offset: u64, size: u64) -> Option<Self> {
        let size = size.min(scene.objects.resources.buffers.get(&key)?.size.saturating_sub(offset));
        Some(Self { bytes: Some(Bytes { offset, size }), ..Self::named(scene, key, None) })
    }

    pub(super) fn texel_buffer(scene: &Scene, view: Key) -> Option<Self> {
        let arena = Arena::new();
        let (call, _) = creation(scene.objects, view, &arena)?;
        let info = call.try_view::<args::CreateBufferView>()?.create_info()?;
        let buffer = Self::buffer(scene, Key::of(view.device, info.buffer), info.offset, info.range)?;
        Some(Self { format: FormatInfo::of(info.format).map(|format| format.name), ..buffer })
    }

    /// Also its first level and layer as something to take a picture of, while it is in `layout`.
    pub(super) fn image(scene: &Scene, view: Key, layout: vk::ImageLayout) -> Option<(Self, Target)> {
        let arena = Arena::new();
        let (call, _) = creation(scene.objects, view, &arena)?;
        let info = call.try_view::<args::CreateImageView>()?.create_info()?;
        let (key, range) = (Key::of(view.device, info.image), info.subresource_range);
        let (image, level) = (scene.objects.resources.images.get(&key)?, range.base_mip_level);
        let vk::Extent3D { width, height, depth } = image.extent;
        let [width, height, depth] = [width, height, depth].map(|side| side.checked_shr(level).unwrap_or(0).max(1));
        let texels = Texels {
            width,
            height,
            depth,
            levels: range.level_count.min(image.levels.saturating_sub(level)),
            layers: range.layer_count.min(image.layers.saturating_sub(range.base_array_layer)).max(1),
            samples: image.kind.samples.as_raw(),
        };
        let bytes = |format: &FormatInfo| {
            let blocks = [width, height, depth]
                .into_iter()
                .zip(format.block_extent)
                .map(|(side, block)| side.div_ceil(block.max(1)));
            blocks
                .chain([texels.layers, format.block_bytes])
                .fold(1u64, |all, factor| all.saturating_mul(factor.into()))
        };
        let (format, image_bytes) =
            (FormatInfo::of(info.format).map(|it| it.name), FormatInfo::of(info.format).map_or(0, bytes));
        let target = Target {
            name: String::new(),
            image: info.image.as_raw(),
            level,
            layer: range.base_array_layer,
            format: info.format.as_raw(),
            layout: layout.as_raw(),
        };
        Some((Self { format, texels: Some(texels), image_bytes, ..Self::named(scene, key, Some(view)) }, target))
    }
}
