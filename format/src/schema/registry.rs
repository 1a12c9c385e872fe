//! Extensions, enums, handles, formats and what SPIR-V needs.

use super::{EXTENSIONS, FORMATS, HandleKind};
use ash::vk;

#[derive(Debug)]
pub struct Extension {
    pub name: &'static str,
    pub is_instance: bool,
    pub promoted_to: Option<&'static str>,
    /// Names joined by `+` (and) and `,` (or), read left to right, with parentheses.
    pub depends: Option<&'static str>,
    /// Why it cannot be recorded. The schema has none of its commands and structs.
    pub hidden: Option<&'static str>,
}

impl Extension {
    pub fn named(name: &str) -> Option<&'static Self> {
        EXTENSIONS.iter().find(|extension| extension.name == name)
    }
}

/// The feature struct of a hidden extension: `count` booleans after `pNext`.
#[derive(Debug)]
pub struct HiddenFeatures {
    pub name: &'static str,
    pub stype: vk::StructureType,
    pub count: usize,
    pub extension: &'static str,
}

#[derive(Debug)]
pub struct EnumInfo {
    pub name: &'static str,
    pub is_flags: bool,
    /// Eight bytes rather than four.
    pub is_wide: bool,
    /// In order of value. Empty for `VkStructureType`.
    pub values: &'static [Enumerant],
}

#[derive(Debug)]
pub struct Enumerant {
    pub name: &'static str,
    pub value: i64,
    /// Empty for a value that comes with its type.
    pub providers: &'static [&'static str],
}

impl EnumInfo {
    pub fn find(&self, value: i64) -> Option<&'static Enumerant> {
        self.values.binary_search_by_key(&value, |enumerant| enumerant.value).ok().map(|index| &self.values[index])
    }
}

#[derive(Debug)]
pub struct HandleInfo {
    pub name: &'static str,
    pub object_type: vk::ObjectType,
    pub dispatchable: bool,
}

impl HandleKind {
    pub fn of(object_type: vk::ObjectType) -> Option<Self> {
        Self::ALL.iter().copied().find(|kind| kind.info().object_type == object_type)
    }
}

#[derive(Debug)]
pub struct FormatInfo {
    pub name: &'static str,
    pub format: vk::Format,
    pub block_bytes: u32,
    pub block_extent: [u32; 3],
    /// Its components are bit fields of a word, listed from the most significant.
    pub packed: bool,
    pub compressed: bool,
    pub components: &'static [Component],
    pub planes: &'static [Plane],
}

#[derive(Debug)]
pub struct Component {
    /// One of `RGBADS`.
    pub name: char,
    /// Zero when compressed.
    pub bits: u8,
    /// Like `UNORM` or `SFLOAT`.
    pub numeric: &'static str,
}

#[derive(Debug)]
pub struct Plane {
    pub format: vk::Format,
    /// Of the image's width and height.
    pub divisor: [u32; 2],
}

impl FormatInfo {
    pub fn of(format: vk::Format) -> Option<&'static Self> {
        FORMATS.iter().find(|info| info.format == format)
    }

    /// The bytes and the extent of a texel block of one aspect, as copies see it.
    pub fn copied_block(&self, aspect: vk::ImageAspectFlags) -> Option<(u32, [u32; 3])> {
        use vk::ImageAspectFlags as Aspect;
        let plane = [Aspect::PLANE_0, Aspect::PLANE_1, Aspect::PLANE_2].iter().position(|&plane| plane == aspect);
        Some(match (aspect, plane) {
            (Aspect::STENCIL, _) => (1, [1; 3]),
            (Aspect::DEPTH, _) => (if self.components.first()?.bits == 16 { 2 } else { 4 }, [1; 3]),
            (_, Some(plane)) => Self::of(self.planes.get(plane)?.format)?.copied_block(Aspect::COLOR)?,
            _ => (self.block_bytes, self.block_extent),
        })
    }
}

/// A SPIR-V capability or extension, and what lets a shader use it.
#[derive(Debug)]
pub struct SpirvNeed {
    pub name: &'static str,
    pub any_of: &'static [Enable],
}

#[derive(Debug)]
pub enum Enable {
    /// A core version or an extension.
    Provider(&'static str),
    Feature {
        owner: &'static str,
        name: &'static str,
    },
    /// A property that is `VK_TRUE` or has the named bit.
    Property {
        owner: &'static str,
        name: &'static str,
        value: &'static str,
    },
}
