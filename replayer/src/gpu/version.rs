//! Core versions.

use ash::vk;
use std::fmt;

/// A Vulkan 1.x, by its minor number.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ApiVersion(u32);

impl ApiVersion {
    pub const V1_0: Self = Self(0);
    pub const V1_1: Self = Self(1);
    pub const V1_2: Self = Self(2);
    pub const V1_3: Self = Self(3);
    /// The newest that the schema knows.
    pub const NEWEST: Self = Self(4);

    pub fn of(packed: u32) -> Self {
        Self(vk::api_version_minor(packed))
    }

    /// From the registry's `VK_VERSION_1_2`.
    pub fn named(provider: &str) -> Option<Self> {
        provider.strip_prefix("VK_VERSION_1_")?.parse().ok().map(Self)
    }

    pub fn packed(self) -> u32 {
        vk::make_api_version(0, 1, self.0, 0)
    }
}

impl fmt::Display for ApiVersion {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "1.{}", self.0)
    }
}
