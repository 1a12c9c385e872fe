//! What stands for each kind of object.

use vklap_format::schema::HandleKind;

/// What stands for the objects of a kind in a replay.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Keeping {
    /// One real object for all that have its description, in all laps.
    Cached,
    /// A real object, whose destruction waits for the batches that came before it.
    Real,
    /// A handle that the driver never sees.
    StandIn,
    /// A real set, which ends with its pool.
    DescriptorSet,
    /// Data, under its recorded handle.
    CommandBuffer,
    /// The one real device.
    Device,
    /// Nothing, and its handles are null wherever they are passed.
    Nothing,
}

impl Keeping {
    pub fn of(kind: HandleKind) -> Self {
        use HandleKind::*;
        match kind {
            Sampler
            | SamplerYcbcrConversion
            | DescriptorSetLayout
            | PipelineLayout
            | RenderPass
            | ShaderModule
            | Pipeline
            | ShaderEXT => Self::Cached,
            Framebuffer
            | ImageView
            | BufferView
            | DescriptorPool
            | Image
            | Buffer
            | QueryPool
            | Event
            | Semaphore
            | AccelerationStructureKHR => Self::Real,
            Fence | DeviceMemory | SwapchainKHR => Self::StandIn,
            DescriptorSet => Self::DescriptorSet,
            CommandBuffer => Self::CommandBuffer,
            Device => Self::Device,
            Instance
            | PhysicalDevice
            | Queue
            | CommandPool
            | PipelineCache
            | DescriptorUpdateTemplate
            | PrivateDataSlot
            | ValidationCacheEXT
            | SurfaceKHR
            | DisplayKHR
            | DisplayModeKHR
            | DebugReportCallbackEXT
            | DebugUtilsMessengerEXT
            | AccelerationStructureNV
            | DeferredOperationKHR => Self::Nothing,
            _ => unreachable!("a test asks for every kind"),
        }
    }
}
