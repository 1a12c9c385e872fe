//! What the recorder knows beyond the calls. The encoding is positional, so a released type never changes: new data
//! goes into a new, last `Note` variant. Handles, flags and enums are Vulkan's raw values.

use serde::{Deserialize, Serialize};

/// The name of a [`Note::Setting`]: the program could read memory that it imported, and whose contents the trace lacks.
pub const UNRECORDED_IMPORT: &str = "unrecorded import";

/// Who was recorded.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Origin {
    pub tool_version: String,
    /// The program's file name.
    pub program: String,
    pub process_id: u32,
    /// Seconds since 1970.
    pub started_unix: u64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Note<'a> {
    /// Comes before the `vkCreateDevice` that uses the physical device.
    PhysicalDevice(PhysicalDevice),
    /// Comes after a buffer or image is created, and before it is bound.
    Footprint(Footprint),
    Expected(#[serde(borrow)] Expected<'a>),
    /// Extensions and features that the driver has and the program was not shown.
    Hidden(Vec<String>),
    /// A way in which the trace may be unfaithful, such as an unknown struct that was left out.
    Warning(String),
    /// How the trace was made, such as `tracking` and the method used.
    Setting {
        name: String,
        value: String,
    },
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct PhysicalDevice {
    pub handle: u64,
    pub name: String,
    pub vendor_id: u32,
    pub device_id: u32,
    pub driver_version: u32,
    pub api_version: u32,
    pub buffer_image_granularity: u64,
    /// Each type's `VkMemoryPropertyFlags`.
    pub memory_types: Vec<u32>,
    /// Each family's `VkQueueFlags`.
    pub queue_families: Vec<u32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Resource {
    Buffer(u64),
    Image(u64),
}

/// The memory that an image took on the recording device. A buffer needs none, since its size is an argument.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Footprint {
    pub device: u64,
    pub image: u64,
    /// Zero for a disjoint image.
    pub size: u64,
    /// Every subresource of a linear image; empty otherwise.
    pub subresources: Vec<SubresourceLayout>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct SubresourceLayout {
    pub aspect: u32,
    pub mip_level: u32,
    pub array_layer: u32,
    pub offset: u64,
    pub row_pitch: u64,
    pub depth_pitch: u64,
}

/// Output of the recording device that a replay should reproduce at this point of the trace.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Expected<'a> {
    pub device: u64,
    pub place: Place,
    /// Kept whole, so that a replay can say where and by how much it differs.
    #[serde(skip)]
    pub bytes: &'a [u8],
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Place {
    /// Bytes of an allocation that the device wrote, and that finished work has made visible to the host.
    Memory { memory: u64, offset: u64 },
    /// The first layer, tightly packed, of a swapchain image that the next present of that swapchain shows.
    /// One index has another meaning: see [`Place::host_copy`].
    Presented { swapchain: u64, index: u32 },
}

impl Place {
    /// No swapchain has this many images.
    const HOST_COPY: u32 = u32::MAX;

    /// The regions, each tightly packed, that the next `vkCopyImageToMemory` from this image gives.
    pub fn host_copy(image: u64) -> Self {
        Self::Presented { swapchain: image, index: Self::HOST_COPY }
    }

    /// The image of a [`host_copy`](Self::host_copy).
    pub fn copied_image(self) -> Option<u64> {
        match self {
            Self::Presented { swapchain: image, index: Self::HOST_COPY } => Some(image),
            _ => None,
        }
    }
}
