//! The Vulkan layer that writes traces.
