//! What a trace asks of a device, and the first call that asks it.

use crate::gpu::Feature;
use ash::vk;
use rustc_hash::FxHashMap;
use vklap_format::schema::{Command, EnumId, FormatInfo, StructId};

/// A place in a trace.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct CallPlace {
    /// As `vklap dump` numbers calls.
    pub call: u64,
    /// Which of the objects that the call creates.
    pub element: u32,
    pub command: Command,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Tiling {
    Optimal,
    Linear,
    /// Of an image, either way.
    Any,
    Buffer,
}

/// Where a texel view starts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct TexelOffset {
    /// Modulo 256.
    pub offset: u8,
    /// What a device with single-texel alignment asks of it: the bytes of a texel, or of one of three components.
    pub unit: u8,
}

impl TexelOffset {
    pub fn of(info: &vk::BufferViewCreateInfo) -> Option<Self> {
        let bytes = FormatInfo::of(info.format)?.block_bytes;
        Some(Self { offset: info.offset as u8, unit: if bytes % 3 == 0 { bytes / 3 } else { bytes } as u8 })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum TexelUse {
    Uniform,
    Storage,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Need {
    Command(Command),
    /// A struct of a chain that says more than its absence would.
    Struct(StructId),
    /// A value of an enum, or one flag.
    Value(EnumId, i64),
    Feature(Feature),
    /// Any one of these core versions and extensions.
    Provider(&'static [&'static str]),
    /// A property that must be true, or have all these bits.
    Property(&'static str, u32),
    Format(vk::Format, Tiling, vk::FormatFeatureFlags),
    /// The minor number.
    SpirvVersion(u8),
    Capability(spirv::Capability),
    SpirvExtension(Box<str>),
    /// A capability that a shader declares and does nothing with.
    SpareCapability(spirv::Capability),
    /// A shader that is compiled inside its pipeline's creation, with no module.
    InlineShader,
    ShaderBinary,
    /// A shader that reads the number of its draw within a command.
    DrawIndex,
    SubgroupSize(u32),
    /// Work or memory that is divided among this many GPUs.
    DeviceGroup(u32),
    /// A descriptor that can be written through, at an offset that is a multiple of this and of no more.
    Alignment(&'static str, u64),
    /// The same, for the dynamic part of a storage buffer's offset.
    DynamicStorageOffset(u64),
    /// A texel view that can be written through.
    TexelAlignment(TexelUse, TexelOffset),
    /// The depth values of this format are copied to or from a buffer.
    DepthBytes(vk::Format),
    /// A property that must be true of this device, and of the recording one too.
    OnBothDevices(&'static str),
    /// An acceleration structure in the driver's own form.
    SerialisedStructure,
    /// The extent of a tile in these aspects of a partly resident image.
    Tile(ImageKind, vk::ImageAspectFlags, vk::Extent3D),
    /// A descriptor for a descriptor buffer, at an address that is a multiple of this and of no more.
    AddressAlignment(&'static str, u64),
}

/// An upper bound among a device's properties: its name, and its index if it is an array.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Limit(pub &'static str, pub Option<u8>);

#[derive(Default)]
pub struct Uses {
    pub needs: FxHashMap<Need, CallPlace>,
    /// The highest value that each is held to.
    pub limits: FxHashMap<Limit, (u64, CallPlace)>,
}

impl Uses {
    pub fn reaches(&self, limit: Limit, value: u64) -> bool {
        self.limits.get(&limit).is_some_and(|highest| highest.0 >= value)
    }

    pub fn merge(&mut self, other: Self) {
        for (need, site) in other.needs {
            self.needs.entry(need).or_insert(site);
        }
        for (limit, highest) in other.limits {
            if !self.reaches(limit, highest.0) {
                self.limits.insert(limit, highest);
            }
        }
    }
}

/// All that decides whether a device can make an image, but for its size.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ImageKind {
    pub format: vk::Format,
    pub ty: vk::ImageType,
    pub tiling: vk::ImageTiling,
    pub flags: vk::ImageCreateFlags,
    pub usage: vk::ImageUsageFlags,
    pub samples: vk::SampleCountFlags,
}

impl ImageKind {
    pub fn of(info: &vk::ImageCreateInfo) -> Self {
        let tiling = if info.tiling == vk::ImageTiling::LINEAR { info.tiling } else { vk::ImageTiling::OPTIMAL };
        let (format, flags, usage, samples) = (info.format, info.flags, info.usage, info.samples);
        Self { format, ty: info.image_type, tiling, flags, usage, samples }
    }

    /// Of the images that stand in for a swapchain's.
    pub fn presented(info: &vk::SwapchainCreateInfoKHR) -> Self {
        let mutable = info.flags.contains(vk::SwapchainCreateFlagsKHR::MUTABLE_FORMAT);
        let mutable_flags = vk::ImageCreateFlags::MUTABLE_FORMAT | vk::ImageCreateFlags::EXTENDED_USAGE;
        Self {
            format: info.image_format,
            ty: vk::ImageType::TYPE_2D,
            tiling: vk::ImageTiling::OPTIMAL,
            flags: if mutable { mutable_flags } else { vk::ImageCreateFlags::empty() },
            usage: info.image_usage | vk::ImageUsageFlags::TRANSFER_SRC,
            samples: vk::SampleCountFlags::TYPE_1,
        }
    }

    /// Whether it is a 3D image whose slices can be viewed as layers.
    pub fn has_slices(&self) -> bool {
        self.ty == vk::ImageType::TYPE_3D && self.flags.contains(vk::ImageCreateFlags::TYPE_2D_ARRAY_COMPATIBLE)
    }

    pub fn format_tiling(&self) -> Tiling {
        if self.tiling == vk::ImageTiling::LINEAR { Tiling::Linear } else { Tiling::Optimal }
    }
}
