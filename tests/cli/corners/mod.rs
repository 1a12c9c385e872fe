//! Corners of Vulkan, and traits of other drivers, that a replay can get wrong.
