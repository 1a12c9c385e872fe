//! The released items that are generated from the schema.

use ash::vk;
use std::{ffi::c_char, ffi::c_void};
use vklap_format::{codec, schema::Args, schema::Command, schema::EnumId, schema::StructId, schema::args};

#[rustfmt::skip]
fn enums() {
    numbered!(Command {
        AcquireDrmDisplayEXT, AcquireNextImage2KHR, AcquireNextImageKHR, AcquireXlibDisplayEXT, AllocateCommandBuffers,
        AllocateDescriptorSets, AllocateMemory, AntiLagUpdateAMD, BeginCommandBuffer, BindBufferMemory,
        BindBufferMemory2, BindImageMemory, BindImageMemory2, CmdBeginConditionalRenderingEXT,
        CmdBeginCustomResolveEXT, CmdBeginDebugUtilsLabelEXT, CmdBeginPerTileExecutionQCOM, CmdBeginQuery,
        CmdBeginQueryIndexedEXT, CmdBeginRenderPass, CmdBeginRenderPass2, CmdBeginRendering,
        CmdBeginTransformFeedbackEXT, CmdBindDescriptorSets, CmdBindDescriptorSets2, CmdBindIndexBuffer,
        CmdBindIndexBuffer2, CmdBindPipeline, CmdBindShadersEXT, CmdBindShadingRateImageNV,
        CmdBindTransformFeedbackBuffersEXT, CmdBindVertexBuffers, CmdBindVertexBuffers2, CmdBlitImage, CmdBlitImage2,
        CmdClearAttachments, CmdClearColorImage, CmdClearDepthStencilImage, CmdCopyBuffer, CmdCopyBuffer2,
        CmdCopyBufferToImage, CmdCopyBufferToImage2, CmdCopyImage, CmdCopyImage2, CmdCopyImageToBuffer,
        CmdCopyImageToBuffer2, CmdCopyQueryPoolResults, CmdDebugMarkerBeginEXT, CmdDebugMarkerEndEXT,
        CmdDebugMarkerInsertEXT, CmdDispatch, CmdDispatchBase, CmdDispatchIndirect, CmdDispatchTileQCOM, CmdDraw,
        CmdDrawClusterHUAWEI, CmdDrawClusterIndirectHUAWEI, CmdDrawIndexed, CmdDrawIndexedIndirect,
        CmdDrawIndexedIndirectCount, CmdDrawIndirect, CmdDrawIndirectByteCountEXT, CmdDrawIndirectCount,
        CmdDrawMeshTasksEXT, CmdDrawMeshTasksIndirectCountEXT, CmdDrawMeshTasksIndirectCountNV,
        CmdDrawMeshTasksIndirectEXT, CmdDrawMeshTasksIndirectNV, CmdDrawMeshTasksNV, CmdDrawMultiEXT,
        CmdDrawMultiIndexedEXT, CmdEndConditionalRenderingEXT, CmdEndDebugUtilsLabelEXT, CmdEndPerTileExecutionQCOM,
        CmdEndQuery, CmdEndQueryIndexedEXT, CmdEndRenderPass, CmdEndRenderPass2, CmdEndRendering, CmdEndRendering2KHR,
        CmdEndTransformFeedbackEXT, CmdExecuteCommands, CmdFillBuffer, CmdInsertDebugUtilsLabelEXT, CmdNextSubpass,
        CmdNextSubpass2, CmdPipelineBarrier, CmdPipelineBarrier2, CmdPushConstants, CmdPushConstants2,
        CmdPushDescriptorSet, CmdPushDescriptorSet2, CmdPushDescriptorSetWithTemplate,
        CmdPushDescriptorSetWithTemplate2, CmdResetEvent, CmdResetEvent2, CmdResetQueryPool, CmdResolveImage,
        CmdResolveImage2, CmdSetAlphaToCoverageEnableEXT, CmdSetAlphaToOneEnableEXT,
        CmdSetAttachmentFeedbackLoopEnableEXT, CmdSetBlendConstants, CmdSetCheckpointNV, CmdSetCoarseSampleOrderNV,
        CmdSetColorBlendAdvancedEXT, CmdSetColorBlendEnableEXT, CmdSetColorBlendEquationEXT, CmdSetColorWriteEnableEXT,
        CmdSetColorWriteMaskEXT, CmdSetComputeOccupancyPriorityNV, CmdSetConservativeRasterizationModeEXT,
        CmdSetCoverageModulationModeNV, CmdSetCoverageModulationTableEnableNV, CmdSetCoverageModulationTableNV,
        CmdSetCoverageReductionModeNV, CmdSetCoverageToColorEnableNV, CmdSetCoverageToColorLocationNV, CmdSetCullMode,
        CmdSetDepthBias, CmdSetDepthBias2EXT, CmdSetDepthBiasEnable, CmdSetDepthBounds, CmdSetDepthBoundsTestEnable,
        CmdSetDepthClampEnableEXT, CmdSetDepthClampRangeEXT, CmdSetDepthClipEnableEXT,
        CmdSetDepthClipNegativeOneToOneEXT, CmdSetDepthCompareOp, CmdSetDepthTestEnable, CmdSetDepthWriteEnable,
        CmdSetDeviceMask, CmdSetDiscardRectangleEXT, CmdSetDiscardRectangleEnableEXT, CmdSetDiscardRectangleModeEXT,
        CmdSetEvent, CmdSetEvent2, CmdSetExclusiveScissorEnableNV, CmdSetExclusiveScissorNV,
        CmdSetExtraPrimitiveOverestimationSizeEXT, CmdSetFragmentShadingRateEnumNV, CmdSetFragmentShadingRateKHR,
        CmdSetFrontFace, CmdSetLineRasterizationModeEXT, CmdSetLineStipple, CmdSetLineStippleEnableEXT,
        CmdSetLineWidth, CmdSetLogicOpEXT, CmdSetLogicOpEnableEXT, CmdSetPatchControlPointsEXT, CmdSetPolygonModeEXT,
        CmdSetPrimitiveRestartEnable, CmdSetPrimitiveTopology, CmdSetProvokingVertexModeEXT,
        CmdSetRasterizationSamplesEXT, CmdSetRasterizationStreamEXT, CmdSetRasterizerDiscardEnable,
        CmdSetRenderingAttachmentLocations, CmdSetRenderingInputAttachmentIndices,
        CmdSetRepresentativeFragmentTestEnableNV, CmdSetSampleLocationsEXT, CmdSetSampleLocationsEnableEXT,
        CmdSetSampleMaskEXT, CmdSetScissor, CmdSetScissorWithCount, CmdSetShadingRateImageEnableNV,
        CmdSetStencilCompareMask, CmdSetStencilOp, CmdSetStencilReference, CmdSetStencilTestEnable,
        CmdSetStencilWriteMask, CmdSetTessellationDomainOriginEXT, CmdSetVertexInputEXT, CmdSetViewport,
        CmdSetViewportShadingRatePaletteNV, CmdSetViewportSwizzleNV, CmdSetViewportWScalingEnableNV,
        CmdSetViewportWScalingNV, CmdSetViewportWithCount, CmdSubpassShadingHUAWEI, CmdUpdateBuffer, CmdWaitEvents,
        CmdWaitEvents2, CmdWriteBufferMarker2AMD, CmdWriteBufferMarkerAMD, CmdWriteTimestamp, CmdWriteTimestamp2,
        CopyImageToImage, CopyImageToMemory, CopyMemoryToImage, CreateBuffer, CreateBufferView, CreateCommandPool,
        CreateComputePipelines, CreateDebugReportCallbackEXT, CreateDebugUtilsMessengerEXT, CreateDescriptorPool,
        CreateDescriptorSetLayout, CreateDescriptorUpdateTemplate, CreateDevice, CreateDisplayModeKHR,
        CreateDisplayPlaneSurfaceKHR, CreateEvent, CreateFence, CreateFramebuffer, CreateGraphicsPipelines,
        CreateHeadlessSurfaceEXT, CreateImage, CreateImageView, CreateInstance, CreatePipelineCache,
        CreatePipelineLayout, CreatePrivateDataSlot, CreateQueryPool, CreateRenderPass, CreateRenderPass2,
        CreateSampler, CreateSamplerYcbcrConversion, CreateSemaphore, CreateShaderModule, CreateShadersEXT,
        CreateSharedSwapchainsKHR, CreateSwapchainKHR, CreateValidationCacheEXT, CreateWaylandSurfaceKHR,
        CreateXcbSurfaceKHR, CreateXlibSurfaceKHR, DebugMarkerSetObjectNameEXT, DebugMarkerSetObjectTagEXT,
        DebugReportMessageEXT, DestroyBuffer, DestroyBufferView, DestroyCommandPool, DestroyDebugReportCallbackEXT,
        DestroyDebugUtilsMessengerEXT, DestroyDescriptorPool, DestroyDescriptorSetLayout,
        DestroyDescriptorUpdateTemplate, DestroyDevice, DestroyEvent, DestroyFence, DestroyFramebuffer, DestroyImage,
        DestroyImageView, DestroyInstance, DestroyPipeline, DestroyPipelineCache, DestroyPipelineLayout,
        DestroyPrivateDataSlot, DestroyQueryPool, DestroyRenderPass, DestroySampler, DestroySamplerYcbcrConversion,
        DestroySemaphore, DestroyShaderEXT, DestroyShaderModule, DestroySurfaceKHR, DestroySwapchainKHR,
        DestroyValidationCacheEXT, DeviceWaitIdle, DisplayPowerControlEXT, EndCommandBuffer,
        EnumerateDeviceExtensionProperties, EnumerateDeviceLayerProperties, EnumerateInstanceExtensionProperties,
        EnumerateInstanceLayerProperties, EnumerateInstanceVersion, EnumeratePhysicalDeviceGroups,
        EnumeratePhysicalDevices, FlushMappedMemoryRanges, FreeCommandBuffers, FreeDescriptorSets, FreeMemory,
        GetBufferDeviceAddress, GetBufferMemoryRequirements, GetBufferMemoryRequirements2,
        GetBufferOpaqueCaptureAddress, GetCalibratedTimestampsKHR, GetDescriptorSetLayoutSupport,
        GetDeviceBufferMemoryRequirements, GetDeviceFaultInfoEXT, GetDeviceGroupPeerMemoryFeatures,
        GetDeviceGroupPresentCapabilitiesKHR, GetDeviceGroupSurfacePresentModesKHR, GetDeviceImageMemoryRequirements,
        GetDeviceImageSparseMemoryRequirements, GetDeviceImageSubresourceLayout, GetDeviceMemoryCommitment,
        GetDeviceMemoryOpaqueCaptureAddress, GetDeviceProcAddr, GetDeviceQueue, GetDeviceQueue2,
        GetDeviceSubpassShadingMaxWorkgroupSizeHUAWEI, GetDisplayModeProperties2KHR, GetDisplayModePropertiesKHR,
        GetDisplayPlaneCapabilities2KHR, GetDisplayPlaneCapabilitiesKHR, GetDisplayPlaneSupportedDisplaysKHR,
        GetDrmDisplayEXT, GetDynamicRenderingTilePropertiesQCOM, GetEventStatus, GetFenceFdKHR, GetFenceStatus,
        GetFramebufferTilePropertiesQCOM, GetImageDrmFormatModifierPropertiesEXT, GetImageMemoryRequirements,
        GetImageMemoryRequirements2, GetImageSparseMemoryRequirements, GetImageSparseMemoryRequirements2,
        GetImageSubresourceLayout, GetImageSubresourceLayout2, GetInstanceProcAddr, GetLatencyTimingsNV,
        GetMemoryFdKHR, GetMemoryFdPropertiesKHR, GetMemoryHostPointerPropertiesEXT, GetMemoryRemoteAddressNV,
        GetPastPresentationTimingEXT, GetPastPresentationTimingGOOGLE, GetPhysicalDeviceCalibrateableTimeDomainsKHR,
        GetPhysicalDeviceCooperativeMatrixFlexibleDimensionsPropertiesNV,
        GetPhysicalDeviceCooperativeMatrixPropertiesKHR, GetPhysicalDeviceCooperativeMatrixPropertiesNV,
        GetPhysicalDeviceDisplayPlaneProperties2KHR, GetPhysicalDeviceDisplayPlanePropertiesKHR,
        GetPhysicalDeviceDisplayProperties2KHR, GetPhysicalDeviceDisplayPropertiesKHR,
        GetPhysicalDeviceExternalBufferProperties, GetPhysicalDeviceExternalFenceProperties,
        GetPhysicalDeviceExternalImageFormatPropertiesNV, GetPhysicalDeviceExternalSemaphoreProperties,
        GetPhysicalDeviceFeatures, GetPhysicalDeviceFeatures2, GetPhysicalDeviceFormatProperties,
        GetPhysicalDeviceFormatProperties2, GetPhysicalDeviceFragmentShadingRatesKHR,
        GetPhysicalDeviceImageFormatProperties, GetPhysicalDeviceImageFormatProperties2,
        GetPhysicalDeviceMemoryProperties, GetPhysicalDeviceMemoryProperties2,
        GetPhysicalDeviceMultisamplePropertiesEXT, GetPhysicalDevicePresentRectanglesKHR, GetPhysicalDeviceProperties,
        GetPhysicalDeviceProperties2, GetPhysicalDeviceQueueFamilyProperties, GetPhysicalDeviceQueueFamilyProperties2,
        GetPhysicalDeviceSparseImageFormatProperties, GetPhysicalDeviceSparseImageFormatProperties2,
        GetPhysicalDeviceSupportedFramebufferMixedSamplesCombinationsNV, GetPhysicalDeviceSurfaceCapabilities2EXT,
        GetPhysicalDeviceSurfaceCapabilities2KHR, GetPhysicalDeviceSurfaceCapabilitiesKHR,
        GetPhysicalDeviceSurfaceFormats2KHR, GetPhysicalDeviceSurfaceFormatsKHR,
        GetPhysicalDeviceSurfacePresentModesKHR, GetPhysicalDeviceSurfaceSupportKHR, GetPhysicalDeviceToolProperties,
        GetPhysicalDeviceWaylandPresentationSupportKHR, GetPhysicalDeviceXcbPresentationSupportKHR,
        GetPhysicalDeviceXlibPresentationSupportKHR, GetPipelineCacheData,
        GetPipelineExecutableInternalRepresentationsKHR, GetPipelineExecutablePropertiesKHR,
        GetPipelineExecutableStatisticsKHR, GetPipelinePropertiesEXT, GetPrivateData, GetQueryPoolResults,
        GetQueueCheckpointData2NV, GetQueueCheckpointDataNV, GetRandROutputDisplayEXT, GetRefreshCycleDurationGOOGLE,
        GetRenderAreaGranularity, GetRenderingAreaGranularity, GetSemaphoreCounterValue, GetSemaphoreFdKHR,
        GetShaderBinaryDataEXT, GetShaderInfoAMD, GetSwapchainCounterEXT, GetSwapchainImagesKHR, GetSwapchainStatusKHR,
        GetSwapchainTimeDomainPropertiesEXT, GetSwapchainTimingPropertiesEXT, GetValidationCacheDataEXT,
        ImportFenceFdKHR, ImportSemaphoreFdKHR, InvalidateMappedMemoryRanges, LatencySleepNV, MapMemory, MapMemory2,
        MergePipelineCaches, MergeValidationCachesEXT, QueueBeginDebugUtilsLabelEXT, QueueBindSparse,
        QueueEndDebugUtilsLabelEXT, QueueInsertDebugUtilsLabelEXT, QueueNotifyOutOfBandNV, QueuePresentKHR,
        QueueSubmit, QueueSubmit2, QueueWaitIdle, RegisterDeviceEventEXT, RegisterDisplayEventEXT, ReleaseDisplayEXT,
        ReleaseSwapchainImagesKHR, ResetCommandBuffer, ResetCommandPool, ResetDescriptorPool, ResetEvent, ResetFences,
        ResetQueryPool, SetDebugUtilsObjectNameEXT, SetDebugUtilsObjectTagEXT, SetDeviceMemoryPriorityEXT, SetEvent,
        SetHdrMetadataEXT, SetLatencyMarkerNV, SetLatencySleepModeNV, SetLocalDimmingAMD, SetPrivateData,
        SetSwapchainPresentTimingQueueSizeEXT, SignalSemaphore, SubmitDebugUtilsMessageEXT, TransitionImageLayout,
        TrimCommandPool, UnmapMemory, UnmapMemory2, UpdateDescriptorSetWithTemplate, UpdateDescriptorSets,
        WaitForFences, WaitForPresent2KHR, WaitForPresentKHR, WaitSemaphores,
    });
    numbered!(EnumId {
        AccessFlagBits, AccessFlagBits2, AccessFlagBits3KHR, AntiLagModeAMD, AntiLagStageAMD,
        AttachmentDescriptionFlagBits, AttachmentLoadOp, AttachmentStoreOp, BlendFactor, BlendOp, BlendOverlapEXT,
        BlockMatchWindowCompareModeQCOM, BorderColor, BufferCreateFlagBits, BufferUsageFlagBits, BufferUsageFlagBits2,
        ChromaLocation, CoarseSampleOrderTypeNV, ColorComponentFlagBits, ColorSpaceKHR, CommandBufferLevel,
        CommandBufferResetFlagBits, CommandBufferUsageFlagBits, CommandPoolCreateFlagBits, CommandPoolResetFlagBits,
        CompareOp, ComponentSwizzle, ComponentTypeKHR, CompositeAlphaFlagBitsKHR, ConditionalRenderingFlagBitsEXT,
        ConservativeRasterizationModeEXT, CoverageModulationModeNV, CoverageReductionModeNV, CubicFilterWeightsQCOM,
        CullModeFlagBits, DebugReportFlagBitsEXT, DebugReportObjectTypeEXT, DebugUtilsMessageSeverityFlagBitsEXT,
        DebugUtilsMessageTypeFlagBitsEXT, DefaultVertexAttributeValueKHR, DependencyFlagBits,
        DepthBiasRepresentationEXT, DepthClampModeEXT, DescriptorBindingFlagBits, DescriptorPoolCreateFlagBits,
        DescriptorSetLayoutCreateFlagBits, DescriptorType, DescriptorUpdateTemplateType,
        DeviceAddressBindingFlagBitsEXT, DeviceAddressBindingTypeEXT, DeviceDiagnosticsConfigFlagBitsNV,
        DeviceEventTypeEXT, DeviceGroupPresentModeFlagBitsKHR, DeviceQueueCreateFlagBits,
        DirectDriverLoadingModeLUNARG, DiscardRectangleModeEXT, DisplayEventTypeEXT, DisplayPlaneAlphaFlagBitsKHR,
        DisplayPowerStateEXT, DisplaySurfaceStereoTypeNV, DriverId, DynamicState, EventCreateFlagBits,
        ExternalFenceFeatureFlagBits, ExternalFenceHandleTypeFlagBits, ExternalMemoryFeatureFlagBits,
        ExternalMemoryFeatureFlagBitsNV, ExternalMemoryHandleTypeFlagBits, ExternalMemoryHandleTypeFlagBitsNV,
        ExternalSemaphoreFeatureFlagBits, ExternalSemaphoreHandleTypeFlagBits, FenceCreateFlagBits,
        FenceImportFlagBits, Filter, Format, FormatFeatureFlagBits, FormatFeatureFlagBits2,
        FragmentShadingRateCombinerOpKHR, FragmentShadingRateNV, FragmentShadingRateTypeNV, FrameBoundaryFlagBitsEXT,
        FramebufferCreateFlagBits, FrontFace, GraphicsPipelineLibraryFlagBitsEXT, HostImageCopyFlagBits,
        ImageAspectFlagBits, ImageCompressionFixedRateFlagBitsEXT, ImageCompressionFlagBitsEXT, ImageCreateFlagBits,
        ImageLayout, ImageTiling, ImageType, ImageUsageFlagBits, ImageViewCreateFlagBits, ImageViewType, IndexType,
        InstanceCreateFlagBits, LatencyMarkerNV, LayerSettingTypeEXT, LayeredDriverUnderlyingApiMSFT,
        LineRasterizationMode, LogicOp, MemoryAllocateFlagBits, MemoryHeapFlagBits, MemoryMapFlagBits,
        MemoryOverallocationBehaviorAMD, MemoryPropertyFlagBits, MemoryUnmapFlagBits, ObjectType, OutOfBandQueueTypeNV,
        PastPresentationTimingFlagBitsEXT, PeerMemoryFeatureFlagBits, PhysicalDeviceLayeredApiKHR,
        PhysicalDeviceSchedulingControlsFlagBitsARM, PhysicalDeviceType, PipelineBindPoint,
        PipelineCacheCreateFlagBits, PipelineColorBlendStateCreateFlagBits, PipelineCompilerControlFlagBitsAMD,
        PipelineCreateFlagBits, PipelineCreateFlagBits2, PipelineCreationFeedbackFlagBits,
        PipelineDepthStencilStateCreateFlagBits, PipelineExecutableStatisticFormatKHR, PipelineLayoutCreateFlagBits,
        PipelineRobustnessBufferBehavior, PipelineRobustnessImageBehavior, PipelineShaderStageCreateFlagBits,
        PipelineStageFlagBits, PipelineStageFlagBits2, PointClippingBehavior, PolygonMode, PresentGravityFlagBitsKHR,
        PresentModeKHR, PresentScalingFlagBitsKHR, PresentStageFlagBitsEXT, PresentTimingInfoFlagBitsEXT,
        PrimitiveTopology, ProvokingVertexModeEXT, QueryControlFlagBits, QueryPipelineStatisticFlagBits,
        QueryPoolCreateFlagBits, QueryResultFlagBits, QueryType, QueueFlagBits, QueueGlobalPriority,
        RasterizationOrderAMD, RenderPassCreateFlagBits, RenderingAttachmentFlagBitsKHR, RenderingFlagBits,
        ResolveImageFlagBitsKHR, ResolveModeFlagBits, Result, SampleCountFlagBits, SamplerAddressMode,
        SamplerCreateFlagBits, SamplerMipmapMode, SamplerReductionMode, SamplerYcbcrModelConversion, SamplerYcbcrRange,
        ScopeKHR, SemaphoreImportFlagBits, SemaphoreType, SemaphoreWaitFlagBits, ShaderCodeTypeEXT,
        ShaderCorePropertiesFlagBitsAMD, ShaderCreateFlagBitsEXT, ShaderFloatControlsIndependence, ShaderInfoTypeAMD,
        ShaderStageFlagBits, ShadingRatePaletteEntryNV, SharingMode, SparseImageFormatFlagBits,
        SparseMemoryBindFlagBits, StencilFaceFlagBits, StencilOp, StructureType, SubgroupFeatureFlagBits,
        SubmitFlagBits, SubpassContents, SubpassDescriptionFlagBits, SubpassMergeStatusEXT, SurfaceCounterFlagBitsEXT,
        SurfaceTransformFlagBitsKHR, SwapchainCreateFlagBitsKHR, TessellationDomainOrigin,
        TileShadingRenderPassFlagBitsQCOM, TimeDomainKHR, ToolPurposeFlagBits, ValidationCheckEXT,
        ValidationFeatureDisableEXT, ValidationFeatureEnableEXT, VertexInputRate, ViewportCoordinateSwizzleNV,
    });
    numbered!(StructId {
        AcquireNextImageInfoKHR, AmigoProfilingSubmitInfoSEC, AntiLagDataAMD, AntiLagPresentationInfoAMD,
        ApplicationInfo, AttachmentDescription, AttachmentDescription2, AttachmentDescriptionStencilLayout,
        AttachmentFeedbackLoopInfoEXT, AttachmentReference, AttachmentReference2, AttachmentReferenceStencilLayout,
        AttachmentSampleCountInfoAMD, AttachmentSampleLocationsEXT, BeginCustomResolveInfoEXT,
        BindBufferMemoryDeviceGroupInfo, BindBufferMemoryInfo, BindDescriptorSetsInfo, BindImageMemoryDeviceGroupInfo,
        BindImageMemoryInfo, BindImageMemorySwapchainInfoKHR, BindImagePlaneMemoryInfo, BindMemoryStatus,
        BindSparseInfo, BlitImageCubicWeightsInfoQCOM, BlitImageInfo2, BufferCopy, BufferCopy2, BufferCreateInfo,
        BufferDeviceAddressCreateInfoEXT, BufferDeviceAddressInfo, BufferImageCopy, BufferImageCopy2,
        BufferMemoryBarrier, BufferMemoryBarrier2, BufferMemoryRequirementsInfo2, BufferOpaqueCaptureAddressCreateInfo,
        BufferUsageFlags2CreateInfo, BufferViewCreateInfo, CalibratedTimestampInfoKHR, CheckpointData2NV,
        CheckpointDataNV, ClearAttachment, ClearColorValue, ClearDepthStencilValue, ClearRect, ClearValue,
        CoarseSampleLocationNV, CoarseSampleOrderCustomNV, ColorBlendAdvancedEXT, ColorBlendEquationEXT,
        CommandBufferAllocateInfo, CommandBufferBeginInfo, CommandBufferInheritanceConditionalRenderingInfoEXT,
        CommandBufferInheritanceInfo, CommandBufferInheritanceRenderPassTransformInfoQCOM,
        CommandBufferInheritanceRenderingInfo, CommandBufferInheritanceViewportScissorInfoNV, CommandBufferSubmitInfo,
        CommandPoolCreateInfo, ComponentMapping, ComputeOccupancyPriorityParametersNV, ComputePipelineCreateInfo,
        ConditionalRenderingBeginInfoEXT, ConformanceVersion, CooperativeMatrixFlexibleDimensionsPropertiesNV,
        CooperativeMatrixPropertiesKHR, CooperativeMatrixPropertiesNV, CopyBufferInfo2, CopyBufferToImageInfo2,
        CopyCommandTransformInfoQCOM, CopyDescriptorSet, CopyImageInfo2, CopyImageToBufferInfo2, CopyImageToImageInfo,
        CopyImageToMemoryInfo, CopyMemoryToImageInfo, CustomResolveCreateInfoEXT, DebugMarkerMarkerInfoEXT,
        DebugMarkerObjectNameInfoEXT, DebugMarkerObjectTagInfoEXT, DebugReportCallbackCreateInfoEXT,
        DebugUtilsLabelEXT, DebugUtilsMessengerCallbackDataEXT, DebugUtilsMessengerCreateInfoEXT,
        DebugUtilsObjectNameInfoEXT, DebugUtilsObjectTagInfoEXT, DedicatedAllocationBufferCreateInfoNV,
        DedicatedAllocationImageCreateInfoNV, DedicatedAllocationMemoryAllocateInfoNV, DependencyInfo,
        DepthBiasInfoEXT, DepthBiasRepresentationInfoEXT, DepthClampRangeEXT, DescriptorBufferInfo,
        DescriptorImageInfo, DescriptorPoolCreateInfo, DescriptorPoolInlineUniformBlockCreateInfo, DescriptorPoolSize,
        DescriptorSetAllocateInfo, DescriptorSetLayoutBinding, DescriptorSetLayoutBindingFlagsCreateInfo,
        DescriptorSetLayoutCreateInfo, DescriptorSetLayoutSupport, DescriptorSetVariableDescriptorCountAllocateInfo,
        DescriptorSetVariableDescriptorCountLayoutSupport, DescriptorUpdateTemplateCreateInfo,
        DescriptorUpdateTemplateEntry, DeviceAddressBindingCallbackDataEXT, DeviceBufferMemoryRequirements,
        DeviceCreateInfo, DeviceDeviceMemoryReportCreateInfoEXT, DeviceDiagnosticsConfigCreateInfoNV,
        DeviceEventInfoEXT, DeviceFaultCountsEXT, DeviceFaultInfoEXT, DeviceGroupBindSparseInfo,
        DeviceGroupCommandBufferBeginInfo, DeviceGroupDeviceCreateInfo, DeviceGroupPresentCapabilitiesKHR,
        DeviceGroupPresentInfoKHR, DeviceGroupRenderPassBeginInfo, DeviceGroupSubmitInfo,
        DeviceGroupSwapchainCreateInfoKHR, DeviceImageMemoryRequirements, DeviceImageSubresourceInfo,
        DeviceMemoryOpaqueCaptureAddressInfo, DeviceMemoryOverallocationCreateInfoAMD, DevicePrivateDataCreateInfo,
        DeviceQueueCreateInfo, DeviceQueueGlobalPriorityCreateInfo, DeviceQueueInfo2,
        DeviceQueueShaderCoreControlCreateInfoARM, DirectDriverLoadingInfoLUNARG, DirectDriverLoadingListLUNARG,
        DispatchTileInfoQCOM, DisplayEventInfoEXT, DisplayModeCreateInfoKHR, DisplayModeParametersKHR,
        DisplayModeProperties2KHR, DisplayModePropertiesKHR, DisplayModeStereoPropertiesNV,
        DisplayNativeHdrSurfaceCapabilitiesAMD, DisplayPlaneCapabilities2KHR, DisplayPlaneCapabilitiesKHR,
        DisplayPlaneInfo2KHR, DisplayPlaneProperties2KHR, DisplayPlanePropertiesKHR, DisplayPowerInfoEXT,
        DisplayPresentInfoKHR, DisplayProperties2KHR, DisplayPropertiesKHR, DisplaySurfaceCreateInfoKHR,
        DisplaySurfaceStereoCreateInfoNV, DrmFormatModifierProperties2EXT, DrmFormatModifierPropertiesEXT,
        DrmFormatModifierPropertiesList2EXT, DrmFormatModifierPropertiesListEXT, EventCreateInfo,
        ExportFenceCreateInfo, ExportMemoryAllocateInfo, ExportMemoryAllocateInfoNV, ExportSemaphoreCreateInfo,
        ExtensionProperties, Extent2D, Extent3D, ExternalBufferProperties, ExternalFenceProperties,
        ExternalImageFormatProperties, ExternalImageFormatPropertiesNV, ExternalMemoryAcquireUnmodifiedEXT,
        ExternalMemoryBufferCreateInfo, ExternalMemoryImageCreateInfo, ExternalMemoryImageCreateInfoNV,
        ExternalMemoryProperties, ExternalSemaphoreProperties, FenceCreateInfo, FenceGetFdInfoKHR,
        FilterCubicImageViewImageFormatPropertiesEXT, FormatProperties, FormatProperties2, FormatProperties3,
        FragmentShadingRateAttachmentInfoKHR, FrameBoundaryEXT, FramebufferAttachmentImageInfo,
        FramebufferAttachmentsCreateInfo, FramebufferCreateInfo, FramebufferMixedSamplesCombinationNV,
        GetLatencyMarkerInfoNV, GraphicsPipelineCreateInfo, GraphicsPipelineLibraryCreateInfoEXT, HdrMetadataEXT,
        HdrVividDynamicMetadataHUAWEI, HeadlessSurfaceCreateInfoEXT, HostImageCopyDevicePerformanceQuery,
        HostImageLayoutTransitionInfo, ImageAlignmentControlCreateInfoMESA, ImageBlit, ImageBlit2,
        ImageCompressionControlEXT, ImageCompressionPropertiesEXT, ImageCopy, ImageCopy2, ImageCreateInfo,
        ImageDrmFormatModifierExplicitCreateInfoEXT, ImageDrmFormatModifierListCreateInfoEXT,
        ImageDrmFormatModifierPropertiesEXT, ImageFormatListCreateInfo, ImageFormatProperties, ImageFormatProperties2,
        ImageMemoryBarrier, ImageMemoryBarrier2, ImageMemoryRequirementsInfo2, ImagePlaneMemoryRequirementsInfo,
        ImageResolve, ImageResolve2, ImageSparseMemoryRequirementsInfo2, ImageStencilUsageCreateInfo, ImageSubresource,
        ImageSubresource2, ImageSubresourceLayers, ImageSubresourceRange, ImageSwapchainCreateInfoKHR,
        ImageToMemoryCopy, ImageViewASTCDecodeModeEXT, ImageViewCreateInfo, ImageViewMinLodCreateInfoEXT,
        ImageViewSampleWeightCreateInfoQCOM, ImageViewSlicedCreateInfoEXT, ImageViewUsageCreateInfo,
        ImportFenceFdInfoKHR, ImportMemoryFdInfoKHR, ImportMemoryHostPointerInfoEXT, ImportSemaphoreFdInfoKHR,
        InputAttachmentAspectReference, InstanceCreateInfo, LatencySleepInfoNV, LatencySleepModeInfoNV,
        LatencySubmissionPresentIdNV, LatencySurfaceCapabilitiesNV, LatencyTimingsFrameReportNV, LayerProperties,
        LayerSettingEXT, LayerSettingsCreateInfoEXT, MappedMemoryRange, MemoryAllocateFlagsInfo, MemoryAllocateInfo,
        MemoryBarrier, MemoryBarrier2, MemoryBarrierAccessFlags3KHR, MemoryDedicatedAllocateInfo,
        MemoryDedicatedRequirements, MemoryFdPropertiesKHR, MemoryGetFdInfoKHR, MemoryGetRemoteAddressInfoNV,
        MemoryHeap, MemoryHostPointerPropertiesEXT, MemoryMapInfo, MemoryOpaqueCaptureAddressAllocateInfo,
        MemoryPriorityAllocateInfoEXT, MemoryRequirements, MemoryRequirements2, MemoryToImageCopy, MemoryType,
        MemoryUnmapInfo, MultiDrawIndexedInfoEXT, MultiDrawInfoEXT, MultisamplePropertiesEXT,
        MultisampledRenderToSingleSampledInfoEXT, MultiviewPerViewAttributesInfoNVX,
        MultiviewPerViewRenderAreasRenderPassBeginInfoQCOM, MutableDescriptorTypeCreateInfoEXT,
        MutableDescriptorTypeListEXT, Offset2D, Offset3D, OutOfBandQueueTypeInfoNV, PastPresentationTimingEXT,
        PastPresentationTimingGOOGLE, PastPresentationTimingInfoEXT, PastPresentationTimingPropertiesEXT,
        PerTileBeginInfoQCOM, PerTileEndInfoQCOM, PhysicalDevice16BitStorageFeatures,
        PhysicalDevice4444FormatsFeaturesEXT, PhysicalDevice8BitStorageFeatures, PhysicalDeviceASTCDecodeFeaturesEXT,
        PhysicalDeviceAddressBindingReportFeaturesEXT, PhysicalDeviceAmigoProfilingFeaturesSEC,
        PhysicalDeviceAntiLagFeaturesAMD, PhysicalDeviceAttachmentFeedbackLoopDynamicStateFeaturesEXT,
        PhysicalDeviceAttachmentFeedbackLoopLayoutFeaturesEXT, PhysicalDeviceBlendOperationAdvancedFeaturesEXT,
        PhysicalDeviceBlendOperationAdvancedPropertiesEXT, PhysicalDeviceBorderColorSwizzleFeaturesEXT,
        PhysicalDeviceBufferDeviceAddressFeatures, PhysicalDeviceBufferDeviceAddressFeaturesEXT,
        PhysicalDeviceClusterCullingShaderFeaturesHUAWEI, PhysicalDeviceClusterCullingShaderPropertiesHUAWEI,
        PhysicalDeviceClusterCullingShaderVrsFeaturesHUAWEI, PhysicalDeviceCoherentMemoryFeaturesAMD,
        PhysicalDeviceColorWriteEnableFeaturesEXT, PhysicalDeviceCommandBufferInheritanceFeaturesNV,
        PhysicalDeviceComputeOccupancyPriorityFeaturesNV, PhysicalDeviceComputeShaderDerivativesFeaturesKHR,
        PhysicalDeviceComputeShaderDerivativesPropertiesKHR, PhysicalDeviceConditionalRenderingFeaturesEXT,
        PhysicalDeviceConservativeRasterizationPropertiesEXT, PhysicalDeviceCooperativeMatrix2FeaturesNV,
        PhysicalDeviceCooperativeMatrix2PropertiesNV, PhysicalDeviceCooperativeMatrixFeaturesKHR,
        PhysicalDeviceCooperativeMatrixFeaturesNV, PhysicalDeviceCooperativeMatrixPropertiesKHR,
        PhysicalDeviceCooperativeMatrixPropertiesNV, PhysicalDeviceCornerSampledImageFeaturesNV,
        PhysicalDeviceCoverageReductionModeFeaturesNV, PhysicalDeviceCubicClampFeaturesQCOM,
        PhysicalDeviceCubicWeightsFeaturesQCOM, PhysicalDeviceCustomBorderColorFeaturesEXT,
        PhysicalDeviceCustomBorderColorPropertiesEXT, PhysicalDeviceCustomResolveFeaturesEXT,
        PhysicalDeviceDedicatedAllocationImageAliasingFeaturesNV, PhysicalDeviceDepthBiasControlFeaturesEXT,
        PhysicalDeviceDepthClampControlFeaturesEXT, PhysicalDeviceDepthClampZeroOneFeaturesKHR,
        PhysicalDeviceDepthClipControlFeaturesEXT, PhysicalDeviceDepthClipEnableFeaturesEXT,
        PhysicalDeviceDepthStencilResolveProperties, PhysicalDeviceDescriptorIndexingFeatures,
        PhysicalDeviceDescriptorIndexingProperties, PhysicalDeviceDescriptorPoolOverallocationFeaturesNV,
        PhysicalDeviceDeviceMemoryReportFeaturesEXT, PhysicalDeviceDiagnosticsConfigFeaturesNV,
        PhysicalDeviceDiscardRectanglePropertiesEXT, PhysicalDeviceDriverProperties, PhysicalDeviceDrmPropertiesEXT,
        PhysicalDeviceDynamicRenderingFeatures, PhysicalDeviceDynamicRenderingLocalReadFeatures,
        PhysicalDeviceDynamicRenderingUnusedAttachmentsFeaturesEXT, PhysicalDeviceExclusiveScissorFeaturesNV,
        PhysicalDeviceExtendedDynamicState2FeaturesEXT, PhysicalDeviceExtendedDynamicState3FeaturesEXT,
        PhysicalDeviceExtendedDynamicState3PropertiesEXT, PhysicalDeviceExtendedDynamicStateFeaturesEXT,
        PhysicalDeviceExternalBufferInfo, PhysicalDeviceExternalFenceInfo, PhysicalDeviceExternalImageFormatInfo,
        PhysicalDeviceExternalMemoryHostPropertiesEXT, PhysicalDeviceExternalMemoryRDMAFeaturesNV,
        PhysicalDeviceExternalSemaphoreInfo, PhysicalDeviceFaultFeaturesEXT, PhysicalDeviceFeatures,
        PhysicalDeviceFeatures2, PhysicalDeviceFloatControlsProperties, PhysicalDeviceFormatPackFeaturesARM,
        PhysicalDeviceFragmentDensityMap2FeaturesEXT, PhysicalDeviceFragmentDensityMap2PropertiesEXT,
        PhysicalDeviceFragmentDensityMapFeaturesEXT, PhysicalDeviceFragmentDensityMapLayeredFeaturesVALVE,
        PhysicalDeviceFragmentDensityMapLayeredPropertiesVALVE, PhysicalDeviceFragmentDensityMapOffsetFeaturesEXT,
        PhysicalDeviceFragmentDensityMapOffsetPropertiesEXT, PhysicalDeviceFragmentDensityMapPropertiesEXT,
        PhysicalDeviceFragmentShaderBarycentricFeaturesKHR, PhysicalDeviceFragmentShaderBarycentricPropertiesKHR,
        PhysicalDeviceFragmentShaderInterlockFeaturesEXT, PhysicalDeviceFragmentShadingRateEnumsFeaturesNV,
        PhysicalDeviceFragmentShadingRateEnumsPropertiesNV, PhysicalDeviceFragmentShadingRateFeaturesKHR,
        PhysicalDeviceFragmentShadingRateKHR, PhysicalDeviceFragmentShadingRatePropertiesKHR,
        PhysicalDeviceFrameBoundaryFeaturesEXT, PhysicalDeviceGlobalPriorityQueryFeatures,
        PhysicalDeviceGraphicsPipelineLibraryFeaturesEXT, PhysicalDeviceGraphicsPipelineLibraryPropertiesEXT,
        PhysicalDeviceGroupProperties, PhysicalDeviceHdrVividFeaturesHUAWEI, PhysicalDeviceHostImageCopyFeatures,
        PhysicalDeviceHostImageCopyProperties, PhysicalDeviceHostQueryResetFeatures, PhysicalDeviceIDProperties,
        PhysicalDeviceImage2DViewOf3DFeaturesEXT, PhysicalDeviceImageAlignmentControlFeaturesMESA,
        PhysicalDeviceImageAlignmentControlPropertiesMESA, PhysicalDeviceImageCompressionControlFeaturesEXT,
        PhysicalDeviceImageCompressionControlSwapchainFeaturesEXT, PhysicalDeviceImageDrmFormatModifierInfoEXT,
        PhysicalDeviceImageFormatInfo2, PhysicalDeviceImageProcessing2FeaturesQCOM,
        PhysicalDeviceImageProcessing2PropertiesQCOM, PhysicalDeviceImageProcessingFeaturesQCOM,
        PhysicalDeviceImageProcessingPropertiesQCOM, PhysicalDeviceImageRobustnessFeatures,
        PhysicalDeviceImageSlicedViewOf3DFeaturesEXT, PhysicalDeviceImageViewImageFormatInfoEXT,
        PhysicalDeviceImageViewMinLodFeaturesEXT, PhysicalDeviceImagelessFramebufferFeatures,
        PhysicalDeviceIndexTypeUint8Features, PhysicalDeviceInheritedViewportScissorFeaturesNV,
        PhysicalDeviceInlineUniformBlockFeatures, PhysicalDeviceInlineUniformBlockProperties,
        PhysicalDeviceInternallySynchronizedQueuesFeaturesKHR, PhysicalDeviceLayeredApiPropertiesKHR,
        PhysicalDeviceLayeredApiPropertiesListKHR, PhysicalDeviceLayeredApiVulkanPropertiesKHR,
        PhysicalDeviceLayeredDriverPropertiesMSFT, PhysicalDeviceLegacyDitheringFeaturesEXT,
        PhysicalDeviceLegacyVertexAttributesFeaturesEXT, PhysicalDeviceLegacyVertexAttributesPropertiesEXT,
        PhysicalDeviceLimits, PhysicalDeviceLineRasterizationFeatures, PhysicalDeviceLineRasterizationProperties,
        PhysicalDeviceLinearColorAttachmentFeaturesNV, PhysicalDeviceMaintenance10FeaturesKHR,
        PhysicalDeviceMaintenance10PropertiesKHR, PhysicalDeviceMaintenance3Properties,
        PhysicalDeviceMaintenance4Features, PhysicalDeviceMaintenance4Properties, PhysicalDeviceMaintenance5Features,
        PhysicalDeviceMaintenance5Properties, PhysicalDeviceMaintenance6Features, PhysicalDeviceMaintenance6Properties,
        PhysicalDeviceMaintenance7FeaturesKHR, PhysicalDeviceMaintenance7PropertiesKHR,
        PhysicalDeviceMaintenance8FeaturesKHR, PhysicalDeviceMaintenance9FeaturesKHR,
        PhysicalDeviceMaintenance9PropertiesKHR, PhysicalDeviceMemoryBudgetPropertiesEXT,
        PhysicalDeviceMemoryPriorityFeaturesEXT, PhysicalDeviceMemoryProperties, PhysicalDeviceMemoryProperties2,
        PhysicalDeviceMeshShaderFeaturesEXT, PhysicalDeviceMeshShaderFeaturesNV, PhysicalDeviceMeshShaderPropertiesEXT,
        PhysicalDeviceMeshShaderPropertiesNV, PhysicalDeviceMultiDrawFeaturesEXT, PhysicalDeviceMultiDrawPropertiesEXT,
        PhysicalDeviceMultisampledRenderToSingleSampledFeaturesEXT, PhysicalDeviceMultiviewFeatures,
        PhysicalDeviceMultiviewPerViewAttributesPropertiesNVX, PhysicalDeviceMultiviewPerViewRenderAreasFeaturesQCOM,
        PhysicalDeviceMultiviewPerViewViewportsFeaturesQCOM, PhysicalDeviceMultiviewProperties,
        PhysicalDeviceMutableDescriptorTypeFeaturesEXT, PhysicalDeviceNestedCommandBufferFeaturesEXT,
        PhysicalDeviceNestedCommandBufferPropertiesEXT, PhysicalDeviceNonSeamlessCubeMapFeaturesEXT,
        PhysicalDevicePCIBusInfoPropertiesEXT, PhysicalDevicePageableDeviceLocalMemoryFeaturesEXT,
        PhysicalDevicePerStageDescriptorSetFeaturesNV, PhysicalDevicePipelineCacheIncrementalModeFeaturesSEC,
        PhysicalDevicePipelineCreationCacheControlFeatures, PhysicalDevicePipelineExecutablePropertiesFeaturesKHR,
        PhysicalDevicePipelinePropertiesFeaturesEXT, PhysicalDevicePipelineProtectedAccessFeatures,
        PhysicalDevicePipelineRobustnessFeatures, PhysicalDevicePipelineRobustnessProperties,
        PhysicalDevicePointClippingProperties, PhysicalDevicePortabilitySubsetFeaturesKHR,
        PhysicalDevicePortabilitySubsetPropertiesKHR, PhysicalDevicePresentBarrierFeaturesNV,
        PhysicalDevicePresentId2FeaturesKHR, PhysicalDevicePresentIdFeaturesKHR,
        PhysicalDevicePresentMeteringFeaturesNV, PhysicalDevicePresentModeFifoLatestReadyFeaturesKHR,
        PhysicalDevicePresentTimingFeaturesEXT, PhysicalDevicePresentWait2FeaturesKHR,
        PhysicalDevicePresentWaitFeaturesKHR, PhysicalDevicePrimitiveTopologyListRestartFeaturesEXT,
        PhysicalDevicePrimitivesGeneratedQueryFeaturesEXT, PhysicalDevicePrivateDataFeatures, PhysicalDeviceProperties,
        PhysicalDeviceProperties2, PhysicalDeviceProtectedMemoryFeatures, PhysicalDeviceProtectedMemoryProperties,
        PhysicalDeviceProvokingVertexFeaturesEXT, PhysicalDeviceProvokingVertexPropertiesEXT,
        PhysicalDevicePushConstantBankFeaturesNV, PhysicalDevicePushConstantBankPropertiesNV,
        PhysicalDevicePushDescriptorProperties, PhysicalDeviceRGBA10X6FormatsFeaturesEXT,
        PhysicalDeviceRasterizationOrderAttachmentAccessFeaturesEXT, PhysicalDeviceRawAccessChainsFeaturesNV,
        PhysicalDeviceRelaxedLineRasterizationFeaturesIMG, PhysicalDeviceRenderPassStripedFeaturesARM,
        PhysicalDeviceRenderPassStripedPropertiesARM, PhysicalDeviceRepresentativeFragmentTestFeaturesNV,
        PhysicalDeviceRobustness2FeaturesKHR, PhysicalDeviceRobustness2PropertiesKHR,
        PhysicalDeviceSampleLocationsPropertiesEXT, PhysicalDeviceSamplerFilterMinmaxProperties,
        PhysicalDeviceSamplerYcbcrConversionFeatures, PhysicalDeviceScalarBlockLayoutFeatures,
        PhysicalDeviceSchedulingControlsFeaturesARM, PhysicalDeviceSchedulingControlsPropertiesARM,
        PhysicalDeviceSeparateDepthStencilLayoutsFeatures, PhysicalDeviceShader64BitIndexingFeaturesEXT,
        PhysicalDeviceShaderAtomicFloat16VectorFeaturesNV, PhysicalDeviceShaderAtomicFloat2FeaturesEXT,
        PhysicalDeviceShaderAtomicFloatFeaturesEXT, PhysicalDeviceShaderAtomicInt64Features,
        PhysicalDeviceShaderBfloat16FeaturesKHR, PhysicalDeviceShaderClockFeaturesKHR,
        PhysicalDeviceShaderCoreBuiltinsFeaturesARM, PhysicalDeviceShaderCoreBuiltinsPropertiesARM,
        PhysicalDeviceShaderCoreProperties2AMD, PhysicalDeviceShaderCorePropertiesAMD,
        PhysicalDeviceShaderCorePropertiesARM, PhysicalDeviceShaderDemoteToHelperInvocationFeatures,
        PhysicalDeviceShaderDrawParametersFeatures, PhysicalDeviceShaderEarlyAndLateFragmentTestsFeaturesAMD,
        PhysicalDeviceShaderExpectAssumeFeatures, PhysicalDeviceShaderFloat16Int8Features,
        PhysicalDeviceShaderFloat8FeaturesEXT, PhysicalDeviceShaderFloatControls2Features,
        PhysicalDeviceShaderFmaFeaturesKHR, PhysicalDeviceShaderImageAtomicInt64FeaturesEXT,
        PhysicalDeviceShaderImageFootprintFeaturesNV, PhysicalDeviceShaderIntegerDotProductFeatures,
        PhysicalDeviceShaderIntegerDotProductProperties, PhysicalDeviceShaderIntegerFunctions2FeaturesINTEL,
        PhysicalDeviceShaderLongVectorFeaturesEXT, PhysicalDeviceShaderLongVectorPropertiesEXT,
        PhysicalDeviceShaderMaximalReconvergenceFeaturesKHR, PhysicalDeviceShaderObjectFeaturesEXT,
        PhysicalDeviceShaderObjectPropertiesEXT, PhysicalDeviceShaderQuadControlFeaturesKHR,
        PhysicalDeviceShaderRelaxedExtendedInstructionFeaturesKHR, PhysicalDeviceShaderReplicatedCompositesFeaturesEXT,
        PhysicalDeviceShaderSMBuiltinsFeaturesNV, PhysicalDeviceShaderSMBuiltinsPropertiesNV,
        PhysicalDeviceShaderSubgroupExtendedTypesFeatures, PhysicalDeviceShaderSubgroupPartitionedFeaturesEXT,
        PhysicalDeviceShaderSubgroupRotateFeatures, PhysicalDeviceShaderSubgroupUniformControlFlowFeaturesKHR,
        PhysicalDeviceShaderTerminateInvocationFeatures, PhysicalDeviceShaderTileImageFeaturesEXT,
        PhysicalDeviceShaderTileImagePropertiesEXT, PhysicalDeviceShaderUniformBufferUnsizedArrayFeaturesEXT,
        PhysicalDeviceShaderUntypedPointersFeaturesKHR, PhysicalDeviceShadingRateImageFeaturesNV,
        PhysicalDeviceShadingRateImagePropertiesNV, PhysicalDeviceSparseImageFormatInfo2,
        PhysicalDeviceSparseProperties, PhysicalDeviceSubgroupProperties, PhysicalDeviceSubgroupSizeControlFeatures,
        PhysicalDeviceSubgroupSizeControlProperties, PhysicalDeviceSubpassMergeFeedbackFeaturesEXT,
        PhysicalDeviceSubpassShadingFeaturesHUAWEI, PhysicalDeviceSubpassShadingPropertiesHUAWEI,
        PhysicalDeviceSurfaceInfo2KHR, PhysicalDeviceSwapchainMaintenance1FeaturesKHR,
        PhysicalDeviceSynchronization2Features, PhysicalDeviceTexelBufferAlignmentFeaturesEXT,
        PhysicalDeviceTexelBufferAlignmentProperties, PhysicalDeviceTextureCompressionASTC3DFeaturesEXT,
        PhysicalDeviceTextureCompressionASTCHDRFeatures, PhysicalDeviceTilePropertiesFeaturesQCOM,
        PhysicalDeviceTileShadingFeaturesQCOM, PhysicalDeviceTileShadingPropertiesQCOM,
        PhysicalDeviceTimelineSemaphoreFeatures, PhysicalDeviceTimelineSemaphoreProperties,
        PhysicalDeviceToolProperties, PhysicalDeviceTransformFeedbackFeaturesEXT,
        PhysicalDeviceTransformFeedbackPropertiesEXT, PhysicalDeviceUnifiedImageLayoutsFeaturesKHR,
        PhysicalDeviceUniformBufferStandardLayoutFeatures, PhysicalDeviceVariablePointersFeatures,
        PhysicalDeviceVertexAttributeDivisorFeatures, PhysicalDeviceVertexAttributeDivisorProperties,
        PhysicalDeviceVertexAttributeDivisorPropertiesEXT, PhysicalDeviceVertexAttributeRobustnessFeaturesEXT,
        PhysicalDeviceVertexInputDynamicStateFeaturesEXT, PhysicalDeviceVulkan11Features,
        PhysicalDeviceVulkan11Properties, PhysicalDeviceVulkan12Features, PhysicalDeviceVulkan12Properties,
        PhysicalDeviceVulkan13Features, PhysicalDeviceVulkan13Properties, PhysicalDeviceVulkan14Features,
        PhysicalDeviceVulkan14Properties, PhysicalDeviceVulkanMemoryModelFeatures,
        PhysicalDeviceWorkgroupMemoryExplicitLayoutFeaturesKHR, PhysicalDeviceYcbcr2Plane444FormatsFeaturesEXT,
        PhysicalDeviceYcbcrDegammaFeaturesQCOM, PhysicalDeviceYcbcrImageArraysFeaturesEXT,
        PhysicalDeviceZeroInitializeDeviceMemoryFeaturesEXT, PhysicalDeviceZeroInitializeWorkgroupMemoryFeatures,
        PipelineCacheCreateInfo, PipelineColorBlendAdvancedStateCreateInfoEXT, PipelineColorBlendAttachmentState,
        PipelineColorBlendStateCreateInfo, PipelineColorWriteCreateInfoEXT, PipelineCompilerControlCreateInfoAMD,
        PipelineCoverageModulationStateCreateInfoNV, PipelineCoverageReductionStateCreateInfoNV,
        PipelineCoverageToColorStateCreateInfoNV, PipelineCreateFlags2CreateInfo, PipelineCreationFeedback,
        PipelineCreationFeedbackCreateInfo, PipelineDepthStencilStateCreateInfo,
        PipelineDiscardRectangleStateCreateInfoEXT, PipelineDynamicStateCreateInfo, PipelineExecutableInfoKHR,
        PipelineExecutableInternalRepresentationKHR, PipelineExecutablePropertiesKHR, PipelineExecutableStatisticKHR,
        PipelineExecutableStatisticValueKHR, PipelineFragmentDensityMapLayeredCreateInfoVALVE,
        PipelineFragmentShadingRateEnumStateCreateInfoNV, PipelineFragmentShadingRateStateCreateInfoKHR,
        PipelineInfoKHR, PipelineInputAssemblyStateCreateInfo, PipelineLayoutCreateInfo, PipelineLibraryCreateInfoKHR,
        PipelineMultisampleStateCreateInfo, PipelineRasterizationConservativeStateCreateInfoEXT,
        PipelineRasterizationDepthClipStateCreateInfoEXT, PipelineRasterizationLineStateCreateInfo,
        PipelineRasterizationProvokingVertexStateCreateInfoEXT, PipelineRasterizationStateCreateInfo,
        PipelineRasterizationStateRasterizationOrderAMD, PipelineRasterizationStateStreamCreateInfoEXT,
        PipelineRenderingCreateInfo, PipelineRepresentativeFragmentTestStateCreateInfoNV, PipelineRobustnessCreateInfo,
        PipelineSampleLocationsStateCreateInfoEXT, PipelineShaderStageCreateInfo,
        PipelineShaderStageRequiredSubgroupSizeCreateInfo, PipelineTessellationDomainOriginStateCreateInfo,
        PipelineTessellationStateCreateInfo, PipelineVertexInputDivisorStateCreateInfo,
        PipelineVertexInputStateCreateInfo, PipelineViewportCoarseSampleOrderStateCreateInfoNV,
        PipelineViewportDepthClampControlCreateInfoEXT, PipelineViewportDepthClipControlCreateInfoEXT,
        PipelineViewportExclusiveScissorStateCreateInfoNV, PipelineViewportShadingRateImageStateCreateInfoNV,
        PipelineViewportStateCreateInfo, PipelineViewportSwizzleStateCreateInfoNV,
        PipelineViewportWScalingStateCreateInfoNV, PresentId2KHR, PresentIdKHR, PresentInfoKHR, PresentRegionKHR,
        PresentRegionsKHR, PresentStageTimeEXT, PresentTimeGOOGLE, PresentTimesInfoGOOGLE, PresentTimingInfoEXT,
        PresentTimingSurfaceCapabilitiesEXT, PresentTimingsInfoEXT, PresentWait2InfoKHR, PrivateDataSlotCreateInfo,
        ProtectedSubmitInfo, PushConstantBankInfoNV, PushConstantRange, PushConstantsInfo, PushDescriptorSetInfo,
        PushDescriptorSetWithTemplateInfo, QueryLowLatencySupportNV, QueryPoolCreateInfo,
        QueueFamilyCheckpointProperties2NV, QueueFamilyCheckpointPropertiesNV, QueueFamilyGlobalPriorityProperties,
        QueueFamilyOwnershipTransferPropertiesKHR, QueueFamilyProperties, QueueFamilyProperties2, Rect2D, RectLayerKHR,
        RefreshCycleDurationGOOGLE, ReleaseSwapchainImagesInfoKHR, RenderPassAttachmentBeginInfo, RenderPassBeginInfo,
        RenderPassCreateInfo, RenderPassCreateInfo2, RenderPassCreationControlEXT,
        RenderPassCreationFeedbackCreateInfoEXT, RenderPassCreationFeedbackInfoEXT,
        RenderPassFragmentDensityMapCreateInfoEXT, RenderPassFragmentDensityMapOffsetEndInfoEXT,
        RenderPassInputAttachmentAspectCreateInfo, RenderPassMultiviewCreateInfo,
        RenderPassSampleLocationsBeginInfoEXT, RenderPassStripeBeginInfoARM, RenderPassStripeInfoARM,
        RenderPassStripeSubmitInfoARM, RenderPassSubpassFeedbackCreateInfoEXT, RenderPassSubpassFeedbackInfoEXT,
        RenderPassTileShadingCreateInfoQCOM, RenderPassTransformBeginInfoQCOM, RenderingAreaInfo,
        RenderingAttachmentFlagsInfoKHR, RenderingAttachmentInfo, RenderingAttachmentLocationInfo, RenderingEndInfoKHR,
        RenderingFragmentDensityMapAttachmentInfoEXT, RenderingFragmentShadingRateAttachmentInfoKHR, RenderingInfo,
        RenderingInputAttachmentIndexInfo, ResolveImageInfo2, ResolveImageModeInfoKHR, SampleLocationEXT,
        SampleLocationsInfoEXT, SamplerBlockMatchWindowCreateInfoQCOM, SamplerBorderColorComponentMappingCreateInfoEXT,
        SamplerCreateInfo, SamplerCubicWeightsCreateInfoQCOM, SamplerCustomBorderColorCreateInfoEXT,
        SamplerReductionModeCreateInfo, SamplerYcbcrConversionCreateInfo, SamplerYcbcrConversionImageFormatProperties,
        SamplerYcbcrConversionInfo, SamplerYcbcrConversionYcbcrDegammaCreateInfoQCOM, SemaphoreCreateInfo,
        SemaphoreGetFdInfoKHR, SemaphoreSignalInfo, SemaphoreSubmitInfo, SemaphoreTypeCreateInfo, SemaphoreWaitInfo,
        SetLatencyMarkerInfoNV, SetPresentConfigNV, ShaderCreateInfoEXT, ShaderModuleCreateInfo,
        ShaderModuleValidationCacheCreateInfoEXT, ShadingRatePaletteNV, SharedPresentSurfaceCapabilitiesKHR,
        SparseBufferMemoryBindInfo, SparseImageFormatProperties, SparseImageFormatProperties2, SparseImageMemoryBind,
        SparseImageMemoryBindInfo, SparseImageMemoryRequirements, SparseImageMemoryRequirements2,
        SparseImageOpaqueMemoryBindInfo, SparseMemoryBind, SpecializationInfo, SpecializationMapEntry, StencilOpState,
        SubmitInfo, SubmitInfo2, SubpassBeginInfo, SubpassDependency, SubpassDependency2, SubpassDescription,
        SubpassDescription2, SubpassDescriptionDepthStencilResolve, SubpassEndInfo, SubpassResolvePerformanceQueryEXT,
        SubpassSampleLocationsEXT, SubpassShadingPipelineCreateInfoHUAWEI, SubresourceHostMemcpySize,
        SubresourceLayout, SubresourceLayout2, SurfaceCapabilities2EXT, SurfaceCapabilities2KHR,
        SurfaceCapabilitiesKHR, SurfaceCapabilitiesPresentBarrierNV, SurfaceCapabilitiesPresentId2KHR,
        SurfaceCapabilitiesPresentWait2KHR, SurfaceFormat2KHR, SurfaceFormatKHR, SurfacePresentModeCompatibilityKHR,
        SurfacePresentModeKHR, SurfacePresentScalingCapabilitiesKHR, SurfaceProtectedCapabilitiesKHR,
        SwapchainCalibratedTimestampInfoEXT, SwapchainCounterCreateInfoEXT, SwapchainCreateInfoKHR,
        SwapchainDisplayNativeHdrCreateInfoAMD, SwapchainLatencyCreateInfoNV, SwapchainPresentBarrierCreateInfoNV,
        SwapchainPresentFenceInfoKHR, SwapchainPresentModeInfoKHR, SwapchainPresentModesCreateInfoKHR,
        SwapchainPresentScalingCreateInfoKHR, SwapchainTimeDomainPropertiesEXT, SwapchainTimingPropertiesEXT,
        TextureLODGatherFormatPropertiesAMD, TilePropertiesQCOM, TimelineSemaphoreSubmitInfo,
        ValidationCacheCreateInfoEXT, ValidationFeaturesEXT, ValidationFlagsEXT, VertexInputAttributeDescription,
        VertexInputAttributeDescription2EXT, VertexInputBindingDescription, VertexInputBindingDescription2EXT,
        VertexInputBindingDivisorDescription, Viewport, ViewportSwizzleNV, ViewportWScalingNV,
        WaylandSurfaceCreateInfoKHR, WriteDescriptorSet, WriteDescriptorSetInlineUniformBlock, XYColorEXT,
        XcbSurfaceCreateInfoKHR, XlibSurfaceCreateInfoKHR, HostData, TemplateData, AcquireDrmDisplayEXTArgs,
        AcquireNextImage2KHRArgs, AcquireNextImageKHRArgs, AcquireXlibDisplayEXTArgs, AllocateCommandBuffersArgs,
        AllocateDescriptorSetsArgs, AllocateMemoryArgs, AntiLagUpdateAMDArgs, BeginCommandBufferArgs,
        BindBufferMemoryArgs, BindBufferMemory2Args, BindImageMemoryArgs, BindImageMemory2Args,
        CmdBeginConditionalRenderingEXTArgs, CmdBeginCustomResolveEXTArgs, CmdBeginDebugUtilsLabelEXTArgs,
        CmdBeginPerTileExecutionQCOMArgs, CmdBeginQueryArgs, CmdBeginQueryIndexedEXTArgs, CmdBeginRenderPassArgs,
        CmdBeginRenderPass2Args, CmdBeginRenderingArgs, CmdBeginTransformFeedbackEXTArgs, CmdBindDescriptorSetsArgs,
        CmdBindDescriptorSets2Args, CmdBindIndexBufferArgs, CmdBindIndexBuffer2Args, CmdBindPipelineArgs,
        CmdBindShadersEXTArgs, CmdBindShadingRateImageNVArgs, CmdBindTransformFeedbackBuffersEXTArgs,
        CmdBindVertexBuffersArgs, CmdBindVertexBuffers2Args, CmdBlitImageArgs, CmdBlitImage2Args,
        CmdClearAttachmentsArgs, CmdClearColorImageArgs, CmdClearDepthStencilImageArgs, CmdCopyBufferArgs,
        CmdCopyBuffer2Args, CmdCopyBufferToImageArgs, CmdCopyBufferToImage2Args, CmdCopyImageArgs, CmdCopyImage2Args,
        CmdCopyImageToBufferArgs, CmdCopyImageToBuffer2Args, CmdCopyQueryPoolResultsArgs, CmdDebugMarkerBeginEXTArgs,
        CmdDebugMarkerEndEXTArgs, CmdDebugMarkerInsertEXTArgs, CmdDispatchArgs, CmdDispatchBaseArgs,
        CmdDispatchIndirectArgs, CmdDispatchTileQCOMArgs, CmdDrawArgs, CmdDrawClusterHUAWEIArgs,
        CmdDrawClusterIndirectHUAWEIArgs, CmdDrawIndexedArgs, CmdDrawIndexedIndirectArgs,
        CmdDrawIndexedIndirectCountArgs, CmdDrawIndirectArgs, CmdDrawIndirectByteCountEXTArgs,
        CmdDrawIndirectCountArgs, CmdDrawMeshTasksEXTArgs, CmdDrawMeshTasksIndirectCountEXTArgs,
        CmdDrawMeshTasksIndirectCountNVArgs, CmdDrawMeshTasksIndirectEXTArgs, CmdDrawMeshTasksIndirectNVArgs,
        CmdDrawMeshTasksNVArgs, CmdDrawMultiEXTArgs, CmdDrawMultiIndexedEXTArgs, CmdEndConditionalRenderingEXTArgs,
        CmdEndDebugUtilsLabelEXTArgs, CmdEndPerTileExecutionQCOMArgs, CmdEndQueryArgs, CmdEndQueryIndexedEXTArgs,
        CmdEndRenderPassArgs, CmdEndRenderPass2Args, CmdEndRenderingArgs, CmdEndRendering2KHRArgs,
        CmdEndTransformFeedbackEXTArgs, CmdExecuteCommandsArgs, CmdFillBufferArgs, CmdInsertDebugUtilsLabelEXTArgs,
        CmdNextSubpassArgs, CmdNextSubpass2Args, CmdPipelineBarrierArgs, CmdPipelineBarrier2Args, CmdPushConstantsArgs,
        CmdPushConstants2Args, CmdPushDescriptorSetArgs, CmdPushDescriptorSet2Args,
        CmdPushDescriptorSetWithTemplateArgs, CmdPushDescriptorSetWithTemplate2Args, CmdResetEventArgs,
        CmdResetEvent2Args, CmdResetQueryPoolArgs, CmdResolveImageArgs, CmdResolveImage2Args,
        CmdSetAlphaToCoverageEnableEXTArgs, CmdSetAlphaToOneEnableEXTArgs, CmdSetAttachmentFeedbackLoopEnableEXTArgs,
        CmdSetBlendConstantsArgs, CmdSetCheckpointNVArgs, CmdSetCoarseSampleOrderNVArgs,
        CmdSetColorBlendAdvancedEXTArgs, CmdSetColorBlendEnableEXTArgs, CmdSetColorBlendEquationEXTArgs,
        CmdSetColorWriteEnableEXTArgs, CmdSetColorWriteMaskEXTArgs, CmdSetComputeOccupancyPriorityNVArgs,
        CmdSetConservativeRasterizationModeEXTArgs, CmdSetCoverageModulationModeNVArgs,
        CmdSetCoverageModulationTableEnableNVArgs, CmdSetCoverageModulationTableNVArgs,
        CmdSetCoverageReductionModeNVArgs, CmdSetCoverageToColorEnableNVArgs, CmdSetCoverageToColorLocationNVArgs,
        CmdSetCullModeArgs, CmdSetDepthBiasArgs, CmdSetDepthBias2EXTArgs, CmdSetDepthBiasEnableArgs,
        CmdSetDepthBoundsArgs, CmdSetDepthBoundsTestEnableArgs, CmdSetDepthClampEnableEXTArgs,
        CmdSetDepthClampRangeEXTArgs, CmdSetDepthClipEnableEXTArgs, CmdSetDepthClipNegativeOneToOneEXTArgs,
        CmdSetDepthCompareOpArgs, CmdSetDepthTestEnableArgs, CmdSetDepthWriteEnableArgs, CmdSetDeviceMaskArgs,
        CmdSetDiscardRectangleEXTArgs, CmdSetDiscardRectangleEnableEXTArgs, CmdSetDiscardRectangleModeEXTArgs,
        CmdSetEventArgs, CmdSetEvent2Args, CmdSetExclusiveScissorEnableNVArgs, CmdSetExclusiveScissorNVArgs,
        CmdSetExtraPrimitiveOverestimationSizeEXTArgs, CmdSetFragmentShadingRateEnumNVArgs,
        CmdSetFragmentShadingRateKHRArgs, CmdSetFrontFaceArgs, CmdSetLineRasterizationModeEXTArgs,
        CmdSetLineStippleArgs, CmdSetLineStippleEnableEXTArgs, CmdSetLineWidthArgs, CmdSetLogicOpEXTArgs,
        CmdSetLogicOpEnableEXTArgs, CmdSetPatchControlPointsEXTArgs, CmdSetPolygonModeEXTArgs,
        CmdSetPrimitiveRestartEnableArgs, CmdSetPrimitiveTopologyArgs, CmdSetProvokingVertexModeEXTArgs,
        CmdSetRasterizationSamplesEXTArgs, CmdSetRasterizationStreamEXTArgs, CmdSetRasterizerDiscardEnableArgs,
        CmdSetRenderingAttachmentLocationsArgs, CmdSetRenderingInputAttachmentIndicesArgs,
        CmdSetRepresentativeFragmentTestEnableNVArgs, CmdSetSampleLocationsEXTArgs, CmdSetSampleLocationsEnableEXTArgs,
        CmdSetSampleMaskEXTArgs, CmdSetScissorArgs, CmdSetScissorWithCountArgs, CmdSetShadingRateImageEnableNVArgs,
        CmdSetStencilCompareMaskArgs, CmdSetStencilOpArgs, CmdSetStencilReferenceArgs, CmdSetStencilTestEnableArgs,
        CmdSetStencilWriteMaskArgs, CmdSetTessellationDomainOriginEXTArgs, CmdSetVertexInputEXTArgs,
        CmdSetViewportArgs, CmdSetViewportShadingRatePaletteNVArgs, CmdSetViewportSwizzleNVArgs,
        CmdSetViewportWScalingEnableNVArgs, CmdSetViewportWScalingNVArgs, CmdSetViewportWithCountArgs,
        CmdSubpassShadingHUAWEIArgs, CmdUpdateBufferArgs, CmdWaitEventsArgs, CmdWaitEvents2Args,
        CmdWriteBufferMarker2AMDArgs, CmdWriteBufferMarkerAMDArgs, CmdWriteTimestampArgs, CmdWriteTimestamp2Args,
        CopyImageToImageArgs, CopyImageToMemoryArgs, CopyMemoryToImageArgs, CreateBufferArgs, CreateBufferViewArgs,
        CreateCommandPoolArgs, CreateComputePipelinesArgs, CreateDebugReportCallbackEXTArgs,
        CreateDebugUtilsMessengerEXTArgs, CreateDescriptorPoolArgs, CreateDescriptorSetLayoutArgs,
        CreateDescriptorUpdateTemplateArgs, CreateDeviceArgs, CreateDisplayModeKHRArgs,
        CreateDisplayPlaneSurfaceKHRArgs, CreateEventArgs, CreateFenceArgs, CreateFramebufferArgs,
        CreateGraphicsPipelinesArgs, CreateHeadlessSurfaceEXTArgs, CreateImageArgs, CreateImageViewArgs,
        CreateInstanceArgs, CreatePipelineCacheArgs, CreatePipelineLayoutArgs, CreatePrivateDataSlotArgs,
        CreateQueryPoolArgs, CreateRenderPassArgs, CreateRenderPass2Args, CreateSamplerArgs,
        CreateSamplerYcbcrConversionArgs, CreateSemaphoreArgs, CreateShaderModuleArgs, CreateShadersEXTArgs,
        CreateSharedSwapchainsKHRArgs, CreateSwapchainKHRArgs, CreateValidationCacheEXTArgs,
        CreateWaylandSurfaceKHRArgs, CreateXcbSurfaceKHRArgs, CreateXlibSurfaceKHRArgs,
        DebugMarkerSetObjectNameEXTArgs, DebugMarkerSetObjectTagEXTArgs, DebugReportMessageEXTArgs, DestroyBufferArgs,
        DestroyBufferViewArgs, DestroyCommandPoolArgs, DestroyDebugReportCallbackEXTArgs,
        DestroyDebugUtilsMessengerEXTArgs, DestroyDescriptorPoolArgs, DestroyDescriptorSetLayoutArgs,
        DestroyDescriptorUpdateTemplateArgs, DestroyDeviceArgs, DestroyEventArgs, DestroyFenceArgs,
        DestroyFramebufferArgs, DestroyImageArgs, DestroyImageViewArgs, DestroyInstanceArgs, DestroyPipelineArgs,
        DestroyPipelineCacheArgs, DestroyPipelineLayoutArgs, DestroyPrivateDataSlotArgs, DestroyQueryPoolArgs,
        DestroyRenderPassArgs, DestroySamplerArgs, DestroySamplerYcbcrConversionArgs, DestroySemaphoreArgs,
        DestroyShaderEXTArgs, DestroyShaderModuleArgs, DestroySurfaceKHRArgs, DestroySwapchainKHRArgs,
        DestroyValidationCacheEXTArgs, DeviceWaitIdleArgs, DisplayPowerControlEXTArgs, EndCommandBufferArgs,
        EnumerateDeviceExtensionPropertiesArgs, EnumerateDeviceLayerPropertiesArgs,
        EnumerateInstanceExtensionPropertiesArgs, EnumerateInstanceLayerPropertiesArgs, EnumerateInstanceVersionArgs,
        EnumeratePhysicalDeviceGroupsArgs, EnumeratePhysicalDevicesArgs, FlushMappedMemoryRangesArgs,
        FreeCommandBuffersArgs, FreeDescriptorSetsArgs, FreeMemoryArgs, GetBufferDeviceAddressArgs,
        GetBufferMemoryRequirementsArgs, GetBufferMemoryRequirements2Args, GetBufferOpaqueCaptureAddressArgs,
        GetCalibratedTimestampsKHRArgs, GetDescriptorSetLayoutSupportArgs, GetDeviceBufferMemoryRequirementsArgs,
        GetDeviceFaultInfoEXTArgs, GetDeviceGroupPeerMemoryFeaturesArgs, GetDeviceGroupPresentCapabilitiesKHRArgs,
        GetDeviceGroupSurfacePresentModesKHRArgs, GetDeviceImageMemoryRequirementsArgs,
        GetDeviceImageSparseMemoryRequirementsArgs, GetDeviceImageSubresourceLayoutArgs, GetDeviceMemoryCommitmentArgs,
        GetDeviceMemoryOpaqueCaptureAddressArgs, GetDeviceProcAddrArgs, GetDeviceQueueArgs, GetDeviceQueue2Args,
        GetDeviceSubpassShadingMaxWorkgroupSizeHUAWEIArgs, GetDisplayModeProperties2KHRArgs,
        GetDisplayModePropertiesKHRArgs, GetDisplayPlaneCapabilities2KHRArgs, GetDisplayPlaneCapabilitiesKHRArgs,
        GetDisplayPlaneSupportedDisplaysKHRArgs, GetDrmDisplayEXTArgs, GetDynamicRenderingTilePropertiesQCOMArgs,
        GetEventStatusArgs, GetFenceFdKHRArgs, GetFenceStatusArgs, GetFramebufferTilePropertiesQCOMArgs,
        GetImageDrmFormatModifierPropertiesEXTArgs, GetImageMemoryRequirementsArgs, GetImageMemoryRequirements2Args,
        GetImageSparseMemoryRequirementsArgs, GetImageSparseMemoryRequirements2Args, GetImageSubresourceLayoutArgs,
        GetImageSubresourceLayout2Args, GetInstanceProcAddrArgs, GetLatencyTimingsNVArgs, GetMemoryFdKHRArgs,
        GetMemoryFdPropertiesKHRArgs, GetMemoryHostPointerPropertiesEXTArgs, GetMemoryRemoteAddressNVArgs,
        GetPastPresentationTimingEXTArgs, GetPastPresentationTimingGOOGLEArgs,
        GetPhysicalDeviceCalibrateableTimeDomainsKHRArgs,
        GetPhysicalDeviceCooperativeMatrixFlexibleDimensionsPropertiesNVArgs,
        GetPhysicalDeviceCooperativeMatrixPropertiesKHRArgs, GetPhysicalDeviceCooperativeMatrixPropertiesNVArgs,
        GetPhysicalDeviceDisplayPlaneProperties2KHRArgs, GetPhysicalDeviceDisplayPlanePropertiesKHRArgs,
        GetPhysicalDeviceDisplayProperties2KHRArgs, GetPhysicalDeviceDisplayPropertiesKHRArgs,
        GetPhysicalDeviceExternalBufferPropertiesArgs, GetPhysicalDeviceExternalFencePropertiesArgs,
        GetPhysicalDeviceExternalImageFormatPropertiesNVArgs, GetPhysicalDeviceExternalSemaphorePropertiesArgs,
        GetPhysicalDeviceFeaturesArgs, GetPhysicalDeviceFeatures2Args, GetPhysicalDeviceFormatPropertiesArgs,
        GetPhysicalDeviceFormatProperties2Args, GetPhysicalDeviceFragmentShadingRatesKHRArgs,
        GetPhysicalDeviceImageFormatPropertiesArgs, GetPhysicalDeviceImageFormatProperties2Args,
        GetPhysicalDeviceMemoryPropertiesArgs, GetPhysicalDeviceMemoryProperties2Args,
        GetPhysicalDeviceMultisamplePropertiesEXTArgs, GetPhysicalDevicePresentRectanglesKHRArgs,
        GetPhysicalDevicePropertiesArgs, GetPhysicalDeviceProperties2Args, GetPhysicalDeviceQueueFamilyPropertiesArgs,
        GetPhysicalDeviceQueueFamilyProperties2Args, GetPhysicalDeviceSparseImageFormatPropertiesArgs,
        GetPhysicalDeviceSparseImageFormatProperties2Args,
        GetPhysicalDeviceSupportedFramebufferMixedSamplesCombinationsNVArgs,
        GetPhysicalDeviceSurfaceCapabilities2EXTArgs, GetPhysicalDeviceSurfaceCapabilities2KHRArgs,
        GetPhysicalDeviceSurfaceCapabilitiesKHRArgs, GetPhysicalDeviceSurfaceFormats2KHRArgs,
        GetPhysicalDeviceSurfaceFormatsKHRArgs, GetPhysicalDeviceSurfacePresentModesKHRArgs,
        GetPhysicalDeviceSurfaceSupportKHRArgs, GetPhysicalDeviceToolPropertiesArgs,
        GetPhysicalDeviceWaylandPresentationSupportKHRArgs, GetPhysicalDeviceXcbPresentationSupportKHRArgs,
        GetPhysicalDeviceXlibPresentationSupportKHRArgs, GetPipelineCacheDataArgs,
        GetPipelineExecutableInternalRepresentationsKHRArgs, GetPipelineExecutablePropertiesKHRArgs,
        GetPipelineExecutableStatisticsKHRArgs, GetPipelinePropertiesEXTArgs, GetPrivateDataArgs,
        GetQueryPoolResultsArgs, GetQueueCheckpointData2NVArgs, GetQueueCheckpointDataNVArgs,
        GetRandROutputDisplayEXTArgs, GetRefreshCycleDurationGOOGLEArgs, GetRenderAreaGranularityArgs,
        GetRenderingAreaGranularityArgs, GetSemaphoreCounterValueArgs, GetSemaphoreFdKHRArgs,
        GetShaderBinaryDataEXTArgs, GetShaderInfoAMDArgs, GetSwapchainCounterEXTArgs, GetSwapchainImagesKHRArgs,
        GetSwapchainStatusKHRArgs, GetSwapchainTimeDomainPropertiesEXTArgs, GetSwapchainTimingPropertiesEXTArgs,
        GetValidationCacheDataEXTArgs, ImportFenceFdKHRArgs, ImportSemaphoreFdKHRArgs,
        InvalidateMappedMemoryRangesArgs, LatencySleepNVArgs, MapMemoryArgs, MapMemory2Args, MergePipelineCachesArgs,
        MergeValidationCachesEXTArgs, QueueBeginDebugUtilsLabelEXTArgs, QueueBindSparseArgs,
        QueueEndDebugUtilsLabelEXTArgs, QueueInsertDebugUtilsLabelEXTArgs, QueueNotifyOutOfBandNVArgs,
        QueuePresentKHRArgs, QueueSubmitArgs, QueueSubmit2Args, QueueWaitIdleArgs, RegisterDeviceEventEXTArgs,
        RegisterDisplayEventEXTArgs, ReleaseDisplayEXTArgs, ReleaseSwapchainImagesKHRArgs, ResetCommandBufferArgs,
        ResetCommandPoolArgs, ResetDescriptorPoolArgs, ResetEventArgs, ResetFencesArgs, ResetQueryPoolArgs,
        SetDebugUtilsObjectNameEXTArgs, SetDebugUtilsObjectTagEXTArgs, SetDeviceMemoryPriorityEXTArgs, SetEventArgs,
        SetHdrMetadataEXTArgs, SetLatencyMarkerNVArgs, SetLatencySleepModeNVArgs, SetLocalDimmingAMDArgs,
        SetPrivateDataArgs, SetSwapchainPresentTimingQueueSizeEXTArgs, SignalSemaphoreArgs,
        SubmitDebugUtilsMessageEXTArgs, TransitionImageLayoutArgs, TrimCommandPoolArgs, UnmapMemoryArgs,
        UnmapMemory2Args, UpdateDescriptorSetWithTemplateArgs, UpdateDescriptorSetsArgs, WaitForFencesArgs,
        WaitForPresent2KHRArgs, WaitForPresentKHRArgs, WaitSemaphoresArgs,
    });
}

#[rustfmt::skip]
fn args() {
    arguments!(AcquireDrmDisplayEXT -> vk::Result, Send, Sync {
        physical_device: vk::PhysicalDevice, drm_fd: i32, display: vk::DisplayKHR,
    });
    arguments!(AcquireNextImage2KHR -> vk::Result {
        device: vk::Device, p_acquire_info: *mut vk::AcquireNextImageInfoKHR<'static>, p_image_index: *mut u32,
    });
    arguments!(AcquireNextImageKHR -> vk::Result {
        device: vk::Device, swapchain: vk::SwapchainKHR, timeout: u64, semaphore: vk::Semaphore, fence: vk::Fence,
        p_image_index: *mut u32,
    });
    arguments!(AcquireXlibDisplayEXT -> vk::Result {
        physical_device: vk::PhysicalDevice, dpy: *mut c_void, display: vk::DisplayKHR,
    });
    arguments!(AllocateCommandBuffers -> vk::Result {
        device: vk::Device, p_allocate_info: *mut vk::CommandBufferAllocateInfo<'static>,
        p_command_buffers: *mut vk::CommandBuffer,
    });
    arguments!(AllocateDescriptorSets -> vk::Result {
        device: vk::Device, p_allocate_info: *mut vk::DescriptorSetAllocateInfo<'static>,
        p_descriptor_sets: *mut vk::DescriptorSet,
    });
    arguments!(AllocateMemory -> vk::Result {
        device: vk::Device, p_allocate_info: *mut vk::MemoryAllocateInfo<'static>, p_allocator: *mut c_void,
        p_memory: *mut vk::DeviceMemory,
    });
    arguments!(AntiLagUpdateAMD { device: vk::Device, p_data: *mut c_void });
    arguments!(BeginCommandBuffer -> vk::Result {
        command_buffer: vk::CommandBuffer, p_begin_info: *mut vk::CommandBufferBeginInfo<'static>,
    });
    arguments!(BindBufferMemory -> vk::Result, Send, Sync {
        device: vk::Device, buffer: vk::Buffer, memory: vk::DeviceMemory, memory_offset: u64,
    });
    arguments!(BindBufferMemory2 -> vk::Result {
        device: vk::Device, bind_info_count: u32, p_bind_infos: *mut vk::BindBufferMemoryInfo<'static>,
    });
    arguments!(BindImageMemory -> vk::Result, Send, Sync {
        device: vk::Device, image: vk::Image, memory: vk::DeviceMemory, memory_offset: u64,
    });
    arguments!(BindImageMemory2 -> vk::Result {
        device: vk::Device, bind_info_count: u32, p_bind_infos: *mut vk::BindImageMemoryInfo<'static>,
    });
    arguments!(CmdBeginConditionalRenderingEXT {
        command_buffer: vk::CommandBuffer,
        p_conditional_rendering_begin: *mut vk::ConditionalRenderingBeginInfoEXT<'static>,
    });
    arguments!(CmdBeginCustomResolveEXT {
        command_buffer: vk::CommandBuffer, p_begin_custom_resolve_info: *mut c_void,
    });
    arguments!(CmdBeginDebugUtilsLabelEXT {
        command_buffer: vk::CommandBuffer, p_label_info: *mut vk::DebugUtilsLabelEXT<'static>,
    });
    arguments!(CmdBeginPerTileExecutionQCOM { command_buffer: vk::CommandBuffer, p_per_tile_begin_info: *mut c_void });
    arguments!(CmdBeginQuery, Send, Sync {
        command_buffer: vk::CommandBuffer, query_pool: vk::QueryPool, query: u32, flags: vk::QueryControlFlags,
    });
    arguments!(CmdBeginQueryIndexedEXT, Send, Sync {
        command_buffer: vk::CommandBuffer, query_pool: vk::QueryPool, query: u32, flags: vk::QueryControlFlags,
        index: u32,
    });
    arguments!(CmdBeginRenderPass {
        command_buffer: vk::CommandBuffer, p_render_pass_begin: *mut vk::RenderPassBeginInfo<'static>,
        contents: vk::SubpassContents,
    });
    arguments!(CmdBeginRenderPass2 {
        command_buffer: vk::CommandBuffer, p_render_pass_begin: *mut vk::RenderPassBeginInfo<'static>,
        p_subpass_begin_info: *mut vk::SubpassBeginInfo<'static>,
    });
    arguments!(CmdBeginRendering {
        command_buffer: vk::CommandBuffer, p_rendering_info: *mut vk::RenderingInfo<'static>,
    });
    arguments!(CmdBeginTransformFeedbackEXT {
        command_buffer: vk::CommandBuffer, first_counter_buffer: u32, counter_buffer_count: u32,
        p_counter_buffers: *mut vk::Buffer, p_counter_buffer_offsets: *mut u64,
    });
    arguments!(CmdBindDescriptorSets {
        command_buffer: vk::CommandBuffer, pipeline_bind_point: vk::PipelineBindPoint, layout: vk::PipelineLayout,
        first_set: u32, descriptor_set_count: u32, p_descriptor_sets: *mut vk::DescriptorSet,
        dynamic_offset_count: u32, p_dynamic_offsets: *mut u32,
    });
    arguments!(CmdBindDescriptorSets2 {
        command_buffer: vk::CommandBuffer, p_bind_descriptor_sets_info: *mut vk::BindDescriptorSetsInfoKHR<'static>,
    });
    arguments!(CmdBindIndexBuffer, Send, Sync {
        command_buffer: vk::CommandBuffer, buffer: vk::Buffer, offset: u64, index_type: vk::IndexType,
    });
    arguments!(CmdBindIndexBuffer2, Send, Sync {
        command_buffer: vk::CommandBuffer, buffer: vk::Buffer, offset: u64, size: u64, index_type: vk::IndexType,
    });
    arguments!(CmdBindPipeline, Send, Sync {
        command_buffer: vk::CommandBuffer, pipeline_bind_point: vk::PipelineBindPoint, pipeline: vk::Pipeline,
    });
    arguments!(CmdBindShadersEXT {
        command_buffer: vk::CommandBuffer, stage_count: u32, p_stages: *mut vk::ShaderStageFlags,
        p_shaders: *mut vk::ShaderEXT,
    });
    arguments!(CmdBindShadingRateImageNV, Send, Sync {
        command_buffer: vk::CommandBuffer, image_view: vk::ImageView, image_layout: vk::ImageLayout,
    });
    arguments!(CmdBindTransformFeedbackBuffersEXT {
        command_buffer: vk::CommandBuffer, first_binding: u32, binding_count: u32, p_buffers: *mut vk::Buffer,
        p_offsets: *mut u64, p_sizes: *mut u64,
    });
    arguments!(CmdBindVertexBuffers {
        command_buffer: vk::CommandBuffer, first_binding: u32, binding_count: u32, p_buffers: *mut vk::Buffer,
        p_offsets: *mut u64,
    });
    arguments!(CmdBindVertexBuffers2 {
        command_buffer: vk::CommandBuffer, first_binding: u32, binding_count: u32, p_buffers: *mut vk::Buffer,
        p_offsets: *mut u64, p_sizes: *mut u64, p_strides: *mut u64,
    });
    arguments!(CmdBlitImage {
        command_buffer: vk::CommandBuffer, src_image: vk::Image, src_image_layout: vk::ImageLayout,
        dst_image: vk::Image, dst_image_layout: vk::ImageLayout, region_count: u32, p_regions: *mut vk::ImageBlit,
        filter: vk::Filter,
    });
    arguments!(CmdBlitImage2 {
        command_buffer: vk::CommandBuffer, p_blit_image_info: *mut vk::BlitImageInfo2<'static>,
    });
    arguments!(CmdClearAttachments {
        command_buffer: vk::CommandBuffer, attachment_count: u32, p_attachments: *mut vk::ClearAttachment,
        rect_count: u32, p_rects: *mut vk::ClearRect,
    });
    arguments!(CmdClearColorImage {
        command_buffer: vk::CommandBuffer, image: vk::Image, image_layout: vk::ImageLayout,
        p_color: *mut vk::ClearColorValue, range_count: u32, p_ranges: *mut vk::ImageSubresourceRange,
    });
    arguments!(CmdClearDepthStencilImage {
        command_buffer: vk::CommandBuffer, image: vk::Image, image_layout: vk::ImageLayout,
        p_depth_stencil: *mut vk::ClearDepthStencilValue, range_count: u32, p_ranges: *mut vk::ImageSubresourceRange,
    });
    arguments!(CmdCopyBuffer {
        command_buffer: vk::CommandBuffer, src_buffer: vk::Buffer, dst_buffer: vk::Buffer, region_count: u32,
        p_regions: *mut vk::BufferCopy,
    });
    arguments!(CmdCopyBuffer2 {
        command_buffer: vk::CommandBuffer, p_copy_buffer_info: *mut vk::CopyBufferInfo2<'static>,
    });
    arguments!(CmdCopyBufferToImage {
        command_buffer: vk::CommandBuffer, src_buffer: vk::Buffer, dst_image: vk::Image,
        dst_image_layout: vk::ImageLayout, region_count: u32, p_regions: *mut vk::BufferImageCopy,
    });
    arguments!(CmdCopyBufferToImage2 {
        command_buffer: vk::CommandBuffer, p_copy_buffer_to_image_info: *mut vk::CopyBufferToImageInfo2<'static>,
    });
    arguments!(CmdCopyImage {
        command_buffer: vk::CommandBuffer, src_image: vk::Image, src_image_layout: vk::ImageLayout,
        dst_image: vk::Image, dst_image_layout: vk::ImageLayout, region_count: u32, p_regions: *mut vk::ImageCopy,
    });
    arguments!(CmdCopyImage2 {
        command_buffer: vk::CommandBuffer, p_copy_image_info: *mut vk::CopyImageInfo2<'static>,
    });
    arguments!(CmdCopyImageToBuffer {
        command_buffer: vk::CommandBuffer, src_image: vk::Image, src_image_layout: vk::ImageLayout,
        dst_buffer: vk::Buffer, region_count: u32, p_regions: *mut vk::BufferImageCopy,
    });
    arguments!(CmdCopyImageToBuffer2 {
        command_buffer: vk::CommandBuffer, p_copy_image_to_buffer_info: *mut vk::CopyImageToBufferInfo2<'static>,
    });
    arguments!(CmdCopyQueryPoolResults, Send, Sync {
        command_buffer: vk::CommandBuffer, query_pool: vk::QueryPool, first_query: u32, query_count: u32,
        dst_buffer: vk::Buffer, dst_offset: u64, stride: u64, flags: vk::QueryResultFlags,
    });
    arguments!(CmdDebugMarkerBeginEXT {
        command_buffer: vk::CommandBuffer, p_marker_info: *mut vk::DebugMarkerMarkerInfoEXT<'static>,
    });
    arguments!(CmdDebugMarkerEndEXT, Send, Sync { command_buffer: vk::CommandBuffer });
    arguments!(CmdDebugMarkerInsertEXT {
        command_buffer: vk::CommandBuffer, p_marker_info: *mut vk::DebugMarkerMarkerInfoEXT<'static>,
    });
    arguments!(CmdDispatch, Send, Sync {
        command_buffer: vk::CommandBuffer, group_count_x: u32, group_count_y: u32, group_count_z: u32,
    });
    arguments!(CmdDispatchBase, Send, Sync {
        command_buffer: vk::CommandBuffer, base_group_x: u32, base_group_y: u32, base_group_z: u32, group_count_x: u32,
        group_count_y: u32, group_count_z: u32,
    });
    arguments!(CmdDispatchIndirect, Send, Sync { command_buffer: vk::CommandBuffer, buffer: vk::Buffer, offset: u64 });
    arguments!(CmdDispatchTileQCOM { command_buffer: vk::CommandBuffer, p_dispatch_tile_info: *mut c_void });
    arguments!(CmdDraw, Send, Sync {
        command_buffer: vk::CommandBuffer, vertex_count: u32, instance_count: u32, first_vertex: u32,
        first_instance: u32,
    });
    arguments!(CmdDrawClusterHUAWEI, Send, Sync {
        command_buffer: vk::CommandBuffer, group_count_x: u32, group_count_y: u32, group_count_z: u32,
    });
    arguments!(CmdDrawClusterIndirectHUAWEI, Send, Sync {
        command_buffer: vk::CommandBuffer, buffer: vk::Buffer, offset: u64,
    });
    arguments!(CmdDrawIndexed, Send, Sync {
        command_buffer: vk::CommandBuffer, index_count: u32, instance_count: u32, first_index: u32, vertex_offset: i32,
        first_instance: u32,
    });
    arguments!(CmdDrawIndexedIndirect, Send, Sync {
        command_buffer: vk::CommandBuffer, buffer: vk::Buffer, offset: u64, draw_count: u32, stride: u32,
    });
    arguments!(CmdDrawIndexedIndirectCount, Send, Sync {
        command_buffer: vk::CommandBuffer, buffer: vk::Buffer, offset: u64, count_buffer: vk::Buffer,
        count_buffer_offset: u64, max_draw_count: u32, stride: u32,
    });
    arguments!(CmdDrawIndirect, Send, Sync {
        command_buffer: vk::CommandBuffer, buffer: vk::Buffer, offset: u64, draw_count: u32, stride: u32,
    });
    arguments!(CmdDrawIndirectByteCountEXT, Send, Sync {
        command_buffer: vk::CommandBuffer, instance_count: u32, first_instance: u32, counter_buffer: vk::Buffer,
        counter_buffer_offset: u64, counter_offset: u32, vertex_stride: u32,
    });
    arguments!(CmdDrawIndirectCount, Send, Sync {
        command_buffer: vk::CommandBuffer, buffer: vk::Buffer, offset: u64, count_buffer: vk::Buffer,
        count_buffer_offset: u64, max_draw_count: u32, stride: u32,
    });
    arguments!(CmdDrawMeshTasksEXT, Send, Sync {
        command_buffer: vk::CommandBuffer, group_count_x: u32, group_count_y: u32, group_count_z: u32,
    });
    arguments!(CmdDrawMeshTasksIndirectCountEXT, Send, Sync {
        command_buffer: vk::CommandBuffer, buffer: vk::Buffer, offset: u64, count_buffer: vk::Buffer,
        count_buffer_offset: u64, max_draw_count: u32, stride: u32,
    });
    arguments!(CmdDrawMeshTasksIndirectCountNV, Send, Sync {
        command_buffer: vk::CommandBuffer, buffer: vk::Buffer, offset: u64, count_buffer: vk::Buffer,
        count_buffer_offset: u64, max_draw_count: u32, stride: u32,
    });
    arguments!(CmdDrawMeshTasksIndirectEXT, Send, Sync {
        command_buffer: vk::CommandBuffer, buffer: vk::Buffer, offset: u64, draw_count: u32, stride: u32,
    });
    arguments!(CmdDrawMeshTasksIndirectNV, Send, Sync {
        command_buffer: vk::CommandBuffer, buffer: vk::Buffer, offset: u64, draw_count: u32, stride: u32,
    });
    arguments!(CmdDrawMeshTasksNV, Send, Sync { command_buffer: vk::CommandBuffer, task_count: u32, first_task: u32 });
    arguments!(CmdDrawMultiEXT {
        command_buffer: vk::CommandBuffer, draw_count: u32, p_vertex_info: *mut vk::MultiDrawInfoEXT,
        instance_count: u32, first_instance: u32, stride: u32,
    });
    arguments!(CmdDrawMultiIndexedEXT {
        command_buffer: vk::CommandBuffer, draw_count: u32, p_index_info: *mut vk::MultiDrawIndexedInfoEXT,
        instance_count: u32, first_instance: u32, stride: u32, p_vertex_offset: *mut i32,
    });
    arguments!(CmdEndConditionalRenderingEXT, Send, Sync { command_buffer: vk::CommandBuffer });
    arguments!(CmdEndDebugUtilsLabelEXT, Send, Sync { command_buffer: vk::CommandBuffer });
    arguments!(CmdEndPerTileExecutionQCOM { command_buffer: vk::CommandBuffer, p_per_tile_end_info: *mut c_void });
    arguments!(CmdEndQuery, Send, Sync { command_buffer: vk::CommandBuffer, query_pool: vk::QueryPool, query: u32 });
    arguments!(CmdEndQueryIndexedEXT, Send, Sync {
        command_buffer: vk::CommandBuffer, query_pool: vk::QueryPool, query: u32, index: u32,
    });
    arguments!(CmdEndRenderPass, Send, Sync { command_buffer: vk::CommandBuffer });
    arguments!(CmdEndRenderPass2 {
        command_buffer: vk::CommandBuffer, p_subpass_end_info: *mut vk::SubpassEndInfo<'static>,
    });
    arguments!(CmdEndRendering, Send, Sync { command_buffer: vk::CommandBuffer });
    arguments!(CmdEndRendering2KHR { command_buffer: vk::CommandBuffer, p_rendering_end_info: *mut c_void });
    arguments!(CmdEndTransformFeedbackEXT {
        command_buffer: vk::CommandBuffer, first_counter_buffer: u32, counter_buffer_count: u32,
        p_counter_buffers: *mut vk::Buffer, p_counter_buffer_offsets: *mut u64,
    });
    arguments!(CmdExecuteCommands {
        command_buffer: vk::CommandBuffer, command_buffer_count: u32, p_command_buffers: *mut vk::CommandBuffer,
    });
    arguments!(CmdFillBuffer, Send, Sync {
        command_buffer: vk::CommandBuffer, dst_buffer: vk::Buffer, dst_offset: u64, size: u64, data: u32,
    });
    arguments!(CmdInsertDebugUtilsLabelEXT {
        command_buffer: vk::CommandBuffer, p_label_info: *mut vk::DebugUtilsLabelEXT<'static>,
    });
    arguments!(CmdNextSubpass, Send, Sync { command_buffer: vk::CommandBuffer, contents: vk::SubpassContents });
    arguments!(CmdNextSubpass2 {
        command_buffer: vk::CommandBuffer, p_subpass_begin_info: *mut vk::SubpassBeginInfo<'static>,
        p_subpass_end_info: *mut vk::SubpassEndInfo<'static>,
    });
    arguments!(CmdPipelineBarrier {
        command_buffer: vk::CommandBuffer, src_stage_mask: vk::PipelineStageFlags,
        dst_stage_mask: vk::PipelineStageFlags, dependency_flags: vk::DependencyFlags, memory_barrier_count: u32,
        p_memory_barriers: *mut vk::MemoryBarrier<'static>, buffer_memory_barrier_count: u32,
        p_buffer_memory_barriers: *mut vk::BufferMemoryBarrier<'static>, image_memory_barrier_count: u32,
        p_image_memory_barriers: *mut vk::ImageMemoryBarrier<'static>,
    });
    arguments!(CmdPipelineBarrier2 {
        command_buffer: vk::CommandBuffer, p_dependency_info: *mut vk::DependencyInfo<'static>,
    });
    arguments!(CmdPushConstants {
        command_buffer: vk::CommandBuffer, layout: vk::PipelineLayout, stage_flags: vk::ShaderStageFlags, offset: u32,
        size: u32, p_values: *mut c_void,
    });
    arguments!(CmdPushConstants2 {
        command_buffer: vk::CommandBuffer, p_push_constants_info: *mut vk::PushConstantsInfoKHR<'static>,
    });
    arguments!(CmdPushDescriptorSet {
        command_buffer: vk::CommandBuffer, pipeline_bind_point: vk::PipelineBindPoint, layout: vk::PipelineLayout,
        set: u32, descriptor_write_count: u32, p_descriptor_writes: *mut vk::WriteDescriptorSet<'static>,
    });
    arguments!(CmdPushDescriptorSet2 {
        command_buffer: vk::CommandBuffer, p_push_descriptor_set_info: *mut vk::PushDescriptorSetInfoKHR<'static>,
    });
    arguments!(CmdPushDescriptorSetWithTemplate {
        command_buffer: vk::CommandBuffer, descriptor_update_template: vk::DescriptorUpdateTemplate,
        layout: vk::PipelineLayout, set: u32, p_data: *mut codec::TemplateData<'static>,
    });
    arguments!(CmdPushDescriptorSetWithTemplate2 {
        command_buffer: vk::CommandBuffer,
        p_push_descriptor_set_with_template_info: *mut vk::PushDescriptorSetWithTemplateInfoKHR<'static>,
    });
    arguments!(CmdResetEvent, Send, Sync {
        command_buffer: vk::CommandBuffer, event: vk::Event, stage_mask: vk::PipelineStageFlags,
    });
    arguments!(CmdResetEvent2, Send, Sync {
        command_buffer: vk::CommandBuffer, event: vk::Event, stage_mask: vk::PipelineStageFlags2,
    });
    arguments!(CmdResetQueryPool, Send, Sync {
        command_buffer: vk::CommandBuffer, query_pool: vk::QueryPool, first_query: u32, query_count: u32,
    });
    arguments!(CmdResolveImage {
        command_buffer: vk::CommandBuffer, src_image: vk::Image, src_image_layout: vk::ImageLayout,
        dst_image: vk::Image, dst_image_layout: vk::ImageLayout, region_count: u32, p_regions: *mut vk::ImageResolve,
    });
    arguments!(CmdResolveImage2 {
        command_buffer: vk::CommandBuffer, p_resolve_image_info: *mut vk::ResolveImageInfo2<'static>,
    });
    arguments!(CmdSetAlphaToCoverageEnableEXT, Send, Sync {
        command_buffer: vk::CommandBuffer, alpha_to_coverage_enable: u32,
    });
    arguments!(CmdSetAlphaToOneEnableEXT, Send, Sync { command_buffer: vk::CommandBuffer, alpha_to_one_enable: u32 });
    arguments!(CmdSetAttachmentFeedbackLoopEnableEXT, Send, Sync {
        command_buffer: vk::CommandBuffer, aspect_mask: vk::ImageAspectFlags,
    });
    arguments!(CmdSetBlendConstants { command_buffer: vk::CommandBuffer, blend_constants: *mut f32 });
    arguments!(CmdSetCheckpointNV { command_buffer: vk::CommandBuffer, p_checkpoint_marker: *mut c_void });
    arguments!(CmdSetCoarseSampleOrderNV {
        command_buffer: vk::CommandBuffer, sample_order_type: vk::CoarseSampleOrderTypeNV,
        custom_sample_order_count: u32, p_custom_sample_orders: *mut vk::CoarseSampleOrderCustomNV<'static>,
    });
    arguments!(CmdSetColorBlendAdvancedEXT {
        command_buffer: vk::CommandBuffer, first_attachment: u32, attachment_count: u32,
        p_color_blend_advanced: *mut vk::ColorBlendAdvancedEXT,
    });
    arguments!(CmdSetColorBlendEnableEXT {
        command_buffer: vk::CommandBuffer, first_attachment: u32, attachment_count: u32,
        p_color_blend_enables: *mut u32,
    });
    arguments!(CmdSetColorBlendEquationEXT {
        command_buffer: vk::CommandBuffer, first_attachment: u32, attachment_count: u32,
        p_color_blend_equations: *mut vk::ColorBlendEquationEXT,
    });
    arguments!(CmdSetColorWriteEnableEXT {
        command_buffer: vk::CommandBuffer, attachment_count: u32, p_color_write_enables: *mut u32,
    });
    arguments!(CmdSetColorWriteMaskEXT {
        command_buffer: vk::CommandBuffer, first_attachment: u32, attachment_count: u32,
        p_color_write_masks: *mut vk::ColorComponentFlags,
    });
    arguments!(CmdSetComputeOccupancyPriorityNV { command_buffer: vk::CommandBuffer, p_parameters: *mut c_void });
    arguments!(CmdSetConservativeRasterizationModeEXT, Send, Sync {
        command_buffer: vk::CommandBuffer, conservative_rasterization_mode: vk::ConservativeRasterizationModeEXT,
    });
    arguments!(CmdSetCoverageModulationModeNV, Send, Sync {
        command_buffer: vk::CommandBuffer, coverage_modulation_mode: vk::CoverageModulationModeNV,
    });
    arguments!(CmdSetCoverageModulationTableEnableNV, Send, Sync {
        command_buffer: vk::CommandBuffer, coverage_modulation_table_enable: u32,
    });
    arguments!(CmdSetCoverageModulationTableNV {
        command_buffer: vk::CommandBuffer, coverage_modulation_table_count: u32, p_coverage_modulation_table: *mut f32,
    });
    arguments!(CmdSetCoverageReductionModeNV, Send, Sync {
        command_buffer: vk::CommandBuffer, coverage_reduction_mode: vk::CoverageReductionModeNV,
    });
    arguments!(CmdSetCoverageToColorEnableNV, Send, Sync {
        command_buffer: vk::CommandBuffer, coverage_to_color_enable: u32,
    });
    arguments!(CmdSetCoverageToColorLocationNV, Send, Sync {
        command_buffer: vk::CommandBuffer, coverage_to_color_location: u32,
    });
    arguments!(CmdSetCullMode, Send, Sync { command_buffer: vk::CommandBuffer, cull_mode: vk::CullModeFlags });
    arguments!(CmdSetDepthBias, Send, Sync {
        command_buffer: vk::CommandBuffer, depth_bias_constant_factor: f32, depth_bias_clamp: f32,
        depth_bias_slope_factor: f32,
    });
    arguments!(CmdSetDepthBias2EXT {
        command_buffer: vk::CommandBuffer, p_depth_bias_info: *mut vk::DepthBiasInfoEXT<'static>,
    });
    arguments!(CmdSetDepthBiasEnable, Send, Sync { command_buffer: vk::CommandBuffer, depth_bias_enable: u32 });
    arguments!(CmdSetDepthBounds, Send, Sync {
        command_buffer: vk::CommandBuffer, min_depth_bounds: f32, max_depth_bounds: f32,
    });
    arguments!(CmdSetDepthBoundsTestEnable, Send, Sync {
        command_buffer: vk::CommandBuffer, depth_bounds_test_enable: u32,
    });
    arguments!(CmdSetDepthClampEnableEXT, Send, Sync { command_buffer: vk::CommandBuffer, depth_clamp_enable: u32 });
    arguments!(CmdSetDepthClampRangeEXT {
        command_buffer: vk::CommandBuffer, depth_clamp_mode: u32, p_depth_clamp_range: *mut c_void,
    });
    arguments!(CmdSetDepthClipEnableEXT, Send, Sync { command_buffer: vk::CommandBuffer, depth_clip_enable: u32 });
    arguments!(CmdSetDepthClipNegativeOneToOneEXT, Send, Sync {
        command_buffer: vk::CommandBuffer, negative_one_to_one: u32,
    });
    arguments!(CmdSetDepthCompareOp, Send, Sync { command_buffer: vk::CommandBuffer, depth_compare_op: vk::CompareOp });
    arguments!(CmdSetDepthTestEnable, Send, Sync { command_buffer: vk::CommandBuffer, depth_test_enable: u32 });
    arguments!(CmdSetDepthWriteEnable, Send, Sync { command_buffer: vk::CommandBuffer, depth_write_enable: u32 });
    arguments!(CmdSetDeviceMask, Send, Sync { command_buffer: vk::CommandBuffer, device_mask: u32 });
    arguments!(CmdSetDiscardRectangleEXT {
        command_buffer: vk::CommandBuffer, first_discard_rectangle: u32, discard_rectangle_count: u32,
        p_discard_rectangles: *mut vk::Rect2D,
    });
    arguments!(CmdSetDiscardRectangleEnableEXT, Send, Sync {
        command_buffer: vk::CommandBuffer, discard_rectangle_enable: u32,
    });
    arguments!(CmdSetDiscardRectangleModeEXT, Send, Sync {
        command_buffer: vk::CommandBuffer, discard_rectangle_mode: vk::DiscardRectangleModeEXT,
    });
    arguments!(CmdSetEvent, Send, Sync {
        command_buffer: vk::CommandBuffer, event: vk::Event, stage_mask: vk::PipelineStageFlags,
    });
    arguments!(CmdSetEvent2 {
        command_buffer: vk::CommandBuffer, event: vk::Event, p_dependency_info: *mut vk::DependencyInfo<'static>,
    });
    arguments!(CmdSetExclusiveScissorEnableNV {
        command_buffer: vk::CommandBuffer, first_exclusive_scissor: u32, exclusive_scissor_count: u32,
        p_exclusive_scissor_enables: *mut u32,
    });
    arguments!(CmdSetExclusiveScissorNV {
        command_buffer: vk::CommandBuffer, first_exclusive_scissor: u32, exclusive_scissor_count: u32,
        p_exclusive_scissors: *mut vk::Rect2D,
    });
    arguments!(CmdSetExtraPrimitiveOverestimationSizeEXT, Send, Sync {
        command_buffer: vk::CommandBuffer, extra_primitive_overestimation_size: f32,
    });
    arguments!(CmdSetFragmentShadingRateEnumNV {
        command_buffer: vk::CommandBuffer, shading_rate: vk::FragmentShadingRateNV,
        combiner_ops: *mut vk::FragmentShadingRateCombinerOpKHR,
    });
    arguments!(CmdSetFragmentShadingRateKHR {
        command_buffer: vk::CommandBuffer, p_fragment_size: *mut vk::Extent2D,
        combiner_ops: *mut vk::FragmentShadingRateCombinerOpKHR,
    });
    arguments!(CmdSetFrontFace, Send, Sync { command_buffer: vk::CommandBuffer, front_face: vk::FrontFace });
    arguments!(CmdSetLineRasterizationModeEXT, Send, Sync {
        command_buffer: vk::CommandBuffer, line_rasterization_mode: vk::LineRasterizationModeKHR,
    });
    arguments!(CmdSetLineStipple, Send, Sync {
        command_buffer: vk::CommandBuffer, line_stipple_factor: u32, line_stipple_pattern: u16,
    });
    arguments!(CmdSetLineStippleEnableEXT, Send, Sync { command_buffer: vk::CommandBuffer, stippled_line_enable: u32 });
    arguments!(CmdSetLineWidth, Send, Sync { command_buffer: vk::CommandBuffer, line_width: f32 });
    arguments!(CmdSetLogicOpEXT, Send, Sync { command_buffer: vk::CommandBuffer, logic_op: vk::LogicOp });
    arguments!(CmdSetLogicOpEnableEXT, Send, Sync { command_buffer: vk::CommandBuffer, logic_op_enable: u32 });
    arguments!(CmdSetPatchControlPointsEXT, Send, Sync {
        command_buffer: vk::CommandBuffer, patch_control_points: u32,
    });
    arguments!(CmdSetPolygonModeEXT, Send, Sync { command_buffer: vk::CommandBuffer, polygon_mode: vk::PolygonMode });
    arguments!(CmdSetPrimitiveRestartEnable, Send, Sync {
        command_buffer: vk::CommandBuffer, primitive_restart_enable: u32,
    });
    arguments!(CmdSetPrimitiveTopology, Send, Sync {
        command_buffer: vk::CommandBuffer, primitive_topology: vk::PrimitiveTopology,
    });
    arguments!(CmdSetProvokingVertexModeEXT, Send, Sync {
        command_buffer: vk::CommandBuffer, provoking_vertex_mode: vk::ProvokingVertexModeEXT,
    });
    arguments!(CmdSetRasterizationSamplesEXT, Send, Sync {
        command_buffer: vk::CommandBuffer, rasterization_samples: vk::SampleCountFlags,
    });
    arguments!(CmdSetRasterizationStreamEXT, Send, Sync {
        command_buffer: vk::CommandBuffer, rasterization_stream: u32,
    });
    arguments!(CmdSetRasterizerDiscardEnable, Send, Sync {
        command_buffer: vk::CommandBuffer, rasterizer_discard_enable: u32,
    });
    arguments!(CmdSetRenderingAttachmentLocations {
        command_buffer: vk::CommandBuffer, p_location_info: *mut vk::RenderingAttachmentLocationInfoKHR<'static>,
    });
    arguments!(CmdSetRenderingInputAttachmentIndices {
        command_buffer: vk::CommandBuffer,
        p_input_attachment_index_info: *mut vk::RenderingInputAttachmentIndexInfoKHR<'static>,
    });
    arguments!(CmdSetRepresentativeFragmentTestEnableNV, Send, Sync {
        command_buffer: vk::CommandBuffer, representative_fragment_test_enable: u32,
    });
    arguments!(CmdSetSampleLocationsEXT {
        command_buffer: vk::CommandBuffer, p_sample_locations_info: *mut vk::SampleLocationsInfoEXT<'static>,
    });
    arguments!(CmdSetSampleLocationsEnableEXT, Send, Sync {
        command_buffer: vk::CommandBuffer, sample_locations_enable: u32,
    });
    arguments!(CmdSetSampleMaskEXT {
        command_buffer: vk::CommandBuffer, samples: vk::SampleCountFlags, p_sample_mask: *mut u32,
    });
    arguments!(CmdSetScissor {
        command_buffer: vk::CommandBuffer, first_scissor: u32, scissor_count: u32, p_scissors: *mut vk::Rect2D,
    });
    arguments!(CmdSetScissorWithCount {
        command_buffer: vk::CommandBuffer, scissor_count: u32, p_scissors: *mut vk::Rect2D,
    });
    arguments!(CmdSetShadingRateImageEnableNV, Send, Sync {
        command_buffer: vk::CommandBuffer, shading_rate_image_enable: u32,
    });
    arguments!(CmdSetStencilCompareMask, Send, Sync {
        command_buffer: vk::CommandBuffer, face_mask: vk::StencilFaceFlags, compare_mask: u32,
    });
    arguments!(CmdSetStencilOp, Send, Sync {
        command_buffer: vk::CommandBuffer, face_mask: vk::StencilFaceFlags, fail_op: vk::StencilOp,
        pass_op: vk::StencilOp, depth_fail_op: vk::StencilOp, compare_op: vk::CompareOp,
    });
    arguments!(CmdSetStencilReference, Send, Sync {
        command_buffer: vk::CommandBuffer, face_mask: vk::StencilFaceFlags, reference: u32,
    });
    arguments!(CmdSetStencilTestEnable, Send, Sync { command_buffer: vk::CommandBuffer, stencil_test_enable: u32 });
    arguments!(CmdSetStencilWriteMask, Send, Sync {
        command_buffer: vk::CommandBuffer, face_mask: vk::StencilFaceFlags, write_mask: u32,
    });
    arguments!(CmdSetTessellationDomainOriginEXT, Send, Sync {
        command_buffer: vk::CommandBuffer, domain_origin: vk::TessellationDomainOrigin,
    });
    arguments!(CmdSetVertexInputEXT {
        command_buffer: vk::CommandBuffer, vertex_binding_description_count: u32,
        p_vertex_binding_descriptions: *mut vk::VertexInputBindingDescription2EXT<'static>,
        vertex_attribute_description_count: u32,
        p_vertex_attribute_descriptions: *mut vk::VertexInputAttributeDescription2EXT<'static>,
    });
    arguments!(CmdSetViewport {
        command_buffer: vk::CommandBuffer, first_viewport: u32, viewport_count: u32, p_viewports: *mut vk::Viewport,
    });
    arguments!(CmdSetViewportShadingRatePaletteNV {
        command_buffer: vk::CommandBuffer, first_viewport: u32, viewport_count: u32,
        p_shading_rate_palettes: *mut vk::ShadingRatePaletteNV<'static>,
    });
    arguments!(CmdSetViewportSwizzleNV {
        command_buffer: vk::CommandBuffer, first_viewport: u32, viewport_count: u32,
        p_viewport_swizzles: *mut vk::ViewportSwizzleNV,
    });
    arguments!(CmdSetViewportWScalingEnableNV, Send, Sync {
        command_buffer: vk::CommandBuffer, viewport_w_scaling_enable: u32,
    });
    arguments!(CmdSetViewportWScalingNV {
        command_buffer: vk::CommandBuffer, first_viewport: u32, viewport_count: u32,
        p_viewport_w_scalings: *mut vk::ViewportWScalingNV,
    });
    arguments!(CmdSetViewportWithCount {
        command_buffer: vk::CommandBuffer, viewport_count: u32, p_viewports: *mut vk::Viewport,
    });
    arguments!(CmdSubpassShadingHUAWEI, Send, Sync { command_buffer: vk::CommandBuffer });
    arguments!(CmdUpdateBuffer {
        command_buffer: vk::CommandBuffer, dst_buffer: vk::Buffer, dst_offset: u64, data_size: u64,
        p_data: *mut c_void,
    });
    arguments!(CmdWaitEvents {
        command_buffer: vk::CommandBuffer, event_count: u32, p_events: *mut vk::Event,
        src_stage_mask: vk::PipelineStageFlags, dst_stage_mask: vk::PipelineStageFlags, memory_barrier_count: u32,
        p_memory_barriers: *mut vk::MemoryBarrier<'static>, buffer_memory_barrier_count: u32,
        p_buffer_memory_barriers: *mut vk::BufferMemoryBarrier<'static>, image_memory_barrier_count: u32,
        p_image_memory_barriers: *mut vk::ImageMemoryBarrier<'static>,
    });
    arguments!(CmdWaitEvents2 {
        command_buffer: vk::CommandBuffer, event_count: u32, p_events: *mut vk::Event,
        p_dependency_infos: *mut vk::DependencyInfo<'static>,
    });
    arguments!(CmdWriteBufferMarker2AMD, Send, Sync {
        command_buffer: vk::CommandBuffer, stage: vk::PipelineStageFlags2, dst_buffer: vk::Buffer, dst_offset: u64,
        marker: u32,
    });
    arguments!(CmdWriteBufferMarkerAMD, Send, Sync {
        command_buffer: vk::CommandBuffer, pipeline_stage: vk::PipelineStageFlags, dst_buffer: vk::Buffer,
        dst_offset: u64, marker: u32,
    });
    arguments!(CmdWriteTimestamp, Send, Sync {
        command_buffer: vk::CommandBuffer, pipeline_stage: vk::PipelineStageFlags, query_pool: vk::QueryPool,
        query: u32,
    });
    arguments!(CmdWriteTimestamp2, Send, Sync {
        command_buffer: vk::CommandBuffer, stage: vk::PipelineStageFlags2, query_pool: vk::QueryPool, query: u32,
    });
    arguments!(CopyImageToImage -> vk::Result {
        device: vk::Device, p_copy_image_to_image_info: *mut vk::CopyImageToImageInfoEXT<'static>,
    });
    arguments!(CopyImageToMemory -> vk::Result {
        device: vk::Device, p_copy_image_to_memory_info: *mut vk::CopyImageToMemoryInfoEXT<'static>,
    });
    arguments!(CopyMemoryToImage -> vk::Result {
        device: vk::Device, p_copy_memory_to_image_info: *mut vk::CopyMemoryToImageInfoEXT<'static>,
    });
    arguments!(CreateBuffer -> vk::Result {
        device: vk::Device, p_create_info: *mut vk::BufferCreateInfo<'static>, p_allocator: *mut c_void,
        p_buffer: *mut vk::Buffer,
    });
    arguments!(CreateBufferView -> vk::Result {
        device: vk::Device, p_create_info: *mut vk::BufferViewCreateInfo<'static>, p_allocator: *mut c_void,
        p_view: *mut vk::BufferView,
    });
    arguments!(CreateCommandPool -> vk::Result {
        device: vk::Device, p_create_info: *mut vk::CommandPoolCreateInfo<'static>, p_allocator: *mut c_void,
        p_command_pool: *mut vk::CommandPool,
    });
    arguments!(CreateComputePipelines -> vk::Result {
        device: vk::Device, pipeline_cache: vk::PipelineCache, create_info_count: u32,
        p_create_infos: *mut vk::ComputePipelineCreateInfo<'static>, p_allocator: *mut c_void,
        p_pipelines: *mut vk::Pipeline,
    });
    arguments!(CreateDebugReportCallbackEXT -> vk::Result {
        instance: vk::Instance, p_create_info: *mut vk::DebugReportCallbackCreateInfoEXT<'static>,
        p_allocator: *mut c_void, p_callback: *mut vk::DebugReportCallbackEXT,
    });
    arguments!(CreateDebugUtilsMessengerEXT -> vk::Result {
        instance: vk::Instance, p_create_info: *mut vk::DebugUtilsMessengerCreateInfoEXT<'static>,
        p_allocator: *mut c_void, p_messenger: *mut vk::DebugUtilsMessengerEXT,
    });
    arguments!(CreateDescriptorPool -> vk::Result {
        device: vk::Device, p_create_info: *mut vk::DescriptorPoolCreateInfo<'static>, p_allocator: *mut c_void,
        p_descriptor_pool: *mut vk::DescriptorPool,
    });
    arguments!(CreateDescriptorSetLayout -> vk::Result {
        device: vk::Device, p_create_info: *mut vk::DescriptorSetLayoutCreateInfo<'static>, p_allocator: *mut c_void,
        p_set_layout: *mut vk::DescriptorSetLayout,
    });
    arguments!(CreateDescriptorUpdateTemplate -> vk::Result {
        device: vk::Device, p_create_info: *mut vk::DescriptorUpdateTemplateCreateInfo<'static>,
        p_allocator: *mut c_void, p_descriptor_update_template: *mut vk::DescriptorUpdateTemplate,
    });
    arguments!(CreateDevice -> vk::Result {
        physical_device: vk::PhysicalDevice, p_create_info: *mut vk::DeviceCreateInfo<'static>,
        p_allocator: *mut c_void, p_device: *mut vk::Device,
    });
    arguments!(CreateDisplayModeKHR -> vk::Result {
        physical_device: vk::PhysicalDevice, display: vk::DisplayKHR,
        p_create_info: *mut vk::DisplayModeCreateInfoKHR<'static>, p_allocator: *mut c_void,
        p_mode: *mut vk::DisplayModeKHR,
    });
    arguments!(CreateDisplayPlaneSurfaceKHR -> vk::Result {
        instance: vk::Instance, p_create_info: *mut vk::DisplaySurfaceCreateInfoKHR<'static>, p_allocator: *mut c_void,
        p_surface: *mut vk::SurfaceKHR,
    });
    arguments!(CreateEvent -> vk::Result {
        device: vk::Device, p_create_info: *mut vk::EventCreateInfo<'static>, p_allocator: *mut c_void,
        p_event: *mut vk::Event,
    });
    arguments!(CreateFence -> vk::Result {
        device: vk::Device, p_create_info: *mut vk::FenceCreateInfo<'static>, p_allocator: *mut c_void,
        p_fence: *mut vk::Fence,
    });
    arguments!(CreateFramebuffer -> vk::Result {
        device: vk::Device, p_create_info: *mut vk::FramebufferCreateInfo<'static>, p_allocator: *mut c_void,
        p_framebuffer: *mut vk::Framebuffer,
    });
    arguments!(CreateGraphicsPipelines -> vk::Result {
        device: vk::Device, pipeline_cache: vk::PipelineCache, create_info_count: u32,
        p_create_infos: *mut vk::GraphicsPipelineCreateInfo<'static>, p_allocator: *mut c_void,
        p_pipelines: *mut vk::Pipeline,
    });
    arguments!(CreateHeadlessSurfaceEXT -> vk::Result {
        instance: vk::Instance, p_create_info: *mut vk::HeadlessSurfaceCreateInfoEXT<'static>,
        p_allocator: *mut c_void, p_surface: *mut vk::SurfaceKHR,
    });
    arguments!(CreateImage -> vk::Result {
        device: vk::Device, p_create_info: *mut vk::ImageCreateInfo<'static>, p_allocator: *mut c_void,
        p_image: *mut vk::Image,
    });
    arguments!(CreateImageView -> vk::Result {
        device: vk::Device, p_create_info: *mut vk::ImageViewCreateInfo<'static>, p_allocator: *mut c_void,
        p_view: *mut vk::ImageView,
    });
    arguments!(CreateInstance -> vk::Result {
        p_create_info: *mut vk::InstanceCreateInfo<'static>, p_allocator: *mut c_void, p_instance: *mut vk::Instance,
    });
    arguments!(CreatePipelineCache -> vk::Result {
        device: vk::Device, p_create_info: *mut vk::PipelineCacheCreateInfo<'static>, p_allocator: *mut c_void,
        p_pipeline_cache: *mut vk::PipelineCache,
    });
    arguments!(CreatePipelineLayout -> vk::Result {
        device: vk::Device, p_create_info: *mut vk::PipelineLayoutCreateInfo<'static>, p_allocator: *mut c_void,
        p_pipeline_layout: *mut vk::PipelineLayout,
    });
    arguments!(CreatePrivateDataSlot -> vk::Result {
        device: vk::Device, p_create_info: *mut vk::PrivateDataSlotCreateInfo<'static>, p_allocator: *mut c_void,
        p_private_data_slot: *mut vk::PrivateDataSlot,
    });
    arguments!(CreateQueryPool -> vk::Result {
        device: vk::Device, p_create_info: *mut vk::QueryPoolCreateInfo<'static>, p_allocator: *mut c_void,
        p_query_pool: *mut vk::QueryPool,
    });
    arguments!(CreateRenderPass -> vk::Result {
        device: vk::Device, p_create_info: *mut vk::RenderPassCreateInfo<'static>, p_allocator: *mut c_void,
        p_render_pass: *mut vk::RenderPass,
    });
    arguments!(CreateRenderPass2 -> vk::Result {
        device: vk::Device, p_create_info: *mut vk::RenderPassCreateInfo2<'static>, p_allocator: *mut c_void,
        p_render_pass: *mut vk::RenderPass,
    });
    arguments!(CreateSampler -> vk::Result {
        device: vk::Device, p_create_info: *mut vk::SamplerCreateInfo<'static>, p_allocator: *mut c_void,
        p_sampler: *mut vk::Sampler,
    });
    arguments!(CreateSamplerYcbcrConversion -> vk::Result {
        device: vk::Device, p_create_info: *mut vk::SamplerYcbcrConversionCreateInfo<'static>,
        p_allocator: *mut c_void, p_ycbcr_conversion: *mut vk::SamplerYcbcrConversion,
    });
    arguments!(CreateSemaphore -> vk::Result {
        device: vk::Device, p_create_info: *mut vk::SemaphoreCreateInfo<'static>, p_allocator: *mut c_void,
        p_semaphore: *mut vk::Semaphore,
    });
    arguments!(CreateShaderModule -> vk::Result {
        device: vk::Device, p_create_info: *mut vk::ShaderModuleCreateInfo<'static>, p_allocator: *mut c_void,
        p_shader_module: *mut vk::ShaderModule,
    });
    arguments!(CreateShadersEXT -> vk::Result {
        device: vk::Device, create_info_count: u32, p_create_infos: *mut vk::ShaderCreateInfoEXT<'static>,
        p_allocator: *mut c_void, p_shaders: *mut vk::ShaderEXT,
    });
    arguments!(CreateSharedSwapchainsKHR -> vk::Result {
        device: vk::Device, swapchain_count: u32, p_create_infos: *mut vk::SwapchainCreateInfoKHR<'static>,
        p_allocator: *mut c_void, p_swapchains: *mut vk::SwapchainKHR,
    });
    arguments!(CreateSwapchainKHR -> vk::Result {
        device: vk::Device, p_create_info: *mut vk::SwapchainCreateInfoKHR<'static>, p_allocator: *mut c_void,
        p_swapchain: *mut vk::SwapchainKHR,
    });
    arguments!(CreateValidationCacheEXT -> vk::Result {
        device: vk::Device, p_create_info: *mut vk::ValidationCacheCreateInfoEXT<'static>, p_allocator: *mut c_void,
        p_validation_cache: *mut vk::ValidationCacheEXT,
    });
    arguments!(CreateWaylandSurfaceKHR -> vk::Result {
        instance: vk::Instance, p_create_info: *mut vk::WaylandSurfaceCreateInfoKHR<'static>, p_allocator: *mut c_void,
        p_surface: *mut vk::SurfaceKHR,
    });
    arguments!(CreateXcbSurfaceKHR -> vk::Result {
        instance: vk::Instance, p_create_info: *mut vk::XcbSurfaceCreateInfoKHR<'static>, p_allocator: *mut c_void,
        p_surface: *mut vk::SurfaceKHR,
    });
    arguments!(CreateXlibSurfaceKHR -> vk::Result {
        instance: vk::Instance, p_create_info: *mut vk::XlibSurfaceCreateInfoKHR<'static>, p_allocator: *mut c_void,
        p_surface: *mut vk::SurfaceKHR,
    });
    arguments!(DebugMarkerSetObjectNameEXT -> vk::Result {
        device: vk::Device, p_name_info: *mut vk::DebugMarkerObjectNameInfoEXT<'static>,
    });
    arguments!(DebugMarkerSetObjectTagEXT -> vk::Result {
        device: vk::Device, p_tag_info: *mut vk::DebugMarkerObjectTagInfoEXT<'static>,
    });
    arguments!(DebugReportMessageEXT {
        instance: vk::Instance, flags: vk::DebugReportFlagsEXT, object_type: vk::DebugReportObjectTypeEXT, object: u64,
        location: usize, message_code: i32, p_layer_prefix: *const c_char, p_message: *const c_char,
    });
    arguments!(DestroyBuffer { device: vk::Device, buffer: vk::Buffer, p_allocator: *mut c_void });
    arguments!(DestroyBufferView { device: vk::Device, buffer_view: vk::BufferView, p_allocator: *mut c_void });
    arguments!(DestroyCommandPool { device: vk::Device, command_pool: vk::CommandPool, p_allocator: *mut c_void });
    arguments!(DestroyDebugReportCallbackEXT {
        instance: vk::Instance, callback: vk::DebugReportCallbackEXT, p_allocator: *mut c_void,
    });
    arguments!(DestroyDebugUtilsMessengerEXT {
        instance: vk::Instance, messenger: vk::DebugUtilsMessengerEXT, p_allocator: *mut c_void,
    });
    arguments!(DestroyDescriptorPool {
        device: vk::Device, descriptor_pool: vk::DescriptorPool, p_allocator: *mut c_void,
    });
    arguments!(DestroyDescriptorSetLayout {
        device: vk::Device, descriptor_set_layout: vk::DescriptorSetLayout, p_allocator: *mut c_void,
    });
    arguments!(DestroyDescriptorUpdateTemplate {
        device: vk::Device, descriptor_update_template: vk::DescriptorUpdateTemplate, p_allocator: *mut c_void,
    });
    arguments!(DestroyDevice { device: vk::Device, p_allocator: *mut c_void });
    arguments!(DestroyEvent { device: vk::Device, event: vk::Event, p_allocator: *mut c_void });
    arguments!(DestroyFence { device: vk::Device, fence: vk::Fence, p_allocator: *mut c_void });
    arguments!(DestroyFramebuffer { device: vk::Device, framebuffer: vk::Framebuffer, p_allocator: *mut c_void });
    arguments!(DestroyImage { device: vk::Device, image: vk::Image, p_allocator: *mut c_void });
    arguments!(DestroyImageView { device: vk::Device, image_view: vk::ImageView, p_allocator: *mut c_void });
    arguments!(DestroyInstance { instance: vk::Instance, p_allocator: *mut c_void });
    arguments!(DestroyPipeline { device: vk::Device, pipeline: vk::Pipeline, p_allocator: *mut c_void });
    arguments!(DestroyPipelineCache {
        device: vk::Device, pipeline_cache: vk::PipelineCache, p_allocator: *mut c_void,
    });
    arguments!(DestroyPipelineLayout {
        device: vk::Device, pipeline_layout: vk::PipelineLayout, p_allocator: *mut c_void,
    });
    arguments!(DestroyPrivateDataSlot {
        device: vk::Device, private_data_slot: vk::PrivateDataSlot, p_allocator: *mut c_void,
    });
    arguments!(DestroyQueryPool { device: vk::Device, query_pool: vk::QueryPool, p_allocator: *mut c_void });
    arguments!(DestroyRenderPass { device: vk::Device, render_pass: vk::RenderPass, p_allocator: *mut c_void });
    arguments!(DestroySampler { device: vk::Device, sampler: vk::Sampler, p_allocator: *mut c_void });
    arguments!(DestroySamplerYcbcrConversion {
        device: vk::Device, ycbcr_conversion: vk::SamplerYcbcrConversion, p_allocator: *mut c_void,
    });
    arguments!(DestroySemaphore { device: vk::Device, semaphore: vk::Semaphore, p_allocator: *mut c_void });
    arguments!(DestroyShaderEXT { device: vk::Device, shader: vk::ShaderEXT, p_allocator: *mut c_void });
    arguments!(DestroyShaderModule { device: vk::Device, shader_module: vk::ShaderModule, p_allocator: *mut c_void });
    arguments!(DestroySurfaceKHR { instance: vk::Instance, surface: vk::SurfaceKHR, p_allocator: *mut c_void });
    arguments!(DestroySwapchainKHR { device: vk::Device, swapchain: vk::SwapchainKHR, p_allocator: *mut c_void });
    arguments!(DestroyValidationCacheEXT {
        device: vk::Device, validation_cache: vk::ValidationCacheEXT, p_allocator: *mut c_void,
    });
    arguments!(DeviceWaitIdle -> vk::Result, Send, Sync { device: vk::Device });
    arguments!(DisplayPowerControlEXT -> vk::Result {
        device: vk::Device, display: vk::DisplayKHR, p_display_power_info: *mut vk::DisplayPowerInfoEXT<'static>,
    });
    arguments!(EndCommandBuffer -> vk::Result, Send, Sync { command_buffer: vk::CommandBuffer });
    arguments!(EnumerateDeviceExtensionProperties -> vk::Result {
        physical_device: vk::PhysicalDevice, p_layer_name: *const c_char, p_property_count: *mut u32,
        p_properties: *mut vk::ExtensionProperties,
    });
    arguments!(EnumerateDeviceLayerProperties -> vk::Result {
        physical_device: vk::PhysicalDevice, p_property_count: *mut u32, p_properties: *mut vk::LayerProperties,
    });
    arguments!(EnumerateInstanceExtensionProperties -> vk::Result {
        p_layer_name: *const c_char, p_property_count: *mut u32, p_properties: *mut vk::ExtensionProperties,
    });
    arguments!(EnumerateInstanceLayerProperties -> vk::Result {
        p_property_count: *mut u32, p_properties: *mut vk::LayerProperties,
    });
    arguments!(EnumerateInstanceVersion -> vk::Result { p_api_version: *mut u32 });
    arguments!(EnumeratePhysicalDeviceGroups -> vk::Result {
        instance: vk::Instance, p_physical_device_group_count: *mut u32,
        p_physical_device_group_properties: *mut vk::PhysicalDeviceGroupProperties<'static>,
    });
    arguments!(EnumeratePhysicalDevices -> vk::Result {
        instance: vk::Instance, p_physical_device_count: *mut u32, p_physical_devices: *mut vk::PhysicalDevice,
    });
    arguments!(FlushMappedMemoryRanges -> vk::Result {
        device: vk::Device, memory_range_count: u32, p_memory_ranges: *mut vk::MappedMemoryRange<'static>,
    });
    arguments!(FreeCommandBuffers {
        device: vk::Device, command_pool: vk::CommandPool, command_buffer_count: u32,
        p_command_buffers: *mut vk::CommandBuffer,
    });
    arguments!(FreeDescriptorSets -> vk::Result {
        device: vk::Device, descriptor_pool: vk::DescriptorPool, descriptor_set_count: u32,
        p_descriptor_sets: *mut vk::DescriptorSet,
    });
    arguments!(FreeMemory { device: vk::Device, memory: vk::DeviceMemory, p_allocator: *mut c_void });
    arguments!(GetBufferDeviceAddress -> u64 { device: vk::Device, p_info: *mut vk::BufferDeviceAddressInfo<'static> });
    arguments!(GetBufferMemoryRequirements {
        device: vk::Device, buffer: vk::Buffer, p_memory_requirements: *mut vk::MemoryRequirements,
    });
    arguments!(GetBufferMemoryRequirements2 {
        device: vk::Device, p_info: *mut vk::BufferMemoryRequirementsInfo2<'static>,
        p_memory_requirements: *mut vk::MemoryRequirements2<'static>,
    });
    arguments!(GetBufferOpaqueCaptureAddress -> u64 {
        device: vk::Device, p_info: *mut vk::BufferDeviceAddressInfo<'static>,
    });
    arguments!(GetCalibratedTimestampsKHR -> vk::Result {
        device: vk::Device, timestamp_count: u32, p_timestamp_infos: *mut vk::CalibratedTimestampInfoKHR<'static>,
        p_timestamps: *mut u64, p_max_deviation: *mut u64,
    });
    arguments!(GetDescriptorSetLayoutSupport {
        device: vk::Device, p_create_info: *mut vk::DescriptorSetLayoutCreateInfo<'static>,
        p_support: *mut vk::DescriptorSetLayoutSupport<'static>,
    });
    arguments!(GetDeviceBufferMemoryRequirements {
        device: vk::Device, p_info: *mut vk::DeviceBufferMemoryRequirements<'static>,
        p_memory_requirements: *mut vk::MemoryRequirements2<'static>,
    });
    arguments!(GetDeviceFaultInfoEXT -> vk::Result {
        device: vk::Device, p_fault_counts: *mut vk::DeviceFaultCountsEXT<'static>,
        p_fault_info: *mut vk::DeviceFaultInfoEXT<'static>,
    });
    arguments!(GetDeviceGroupPeerMemoryFeatures {
        device: vk::Device, heap_index: u32, local_device_index: u32, remote_device_index: u32,
        p_peer_memory_features: *mut vk::PeerMemoryFeatureFlags,
    });
    arguments!(GetDeviceGroupPresentCapabilitiesKHR -> vk::Result {
        device: vk::Device, p_device_group_present_capabilities: *mut vk::DeviceGroupPresentCapabilitiesKHR<'static>,
    });
    arguments!(GetDeviceGroupSurfacePresentModesKHR -> vk::Result {
        device: vk::Device, surface: vk::SurfaceKHR, p_modes: *mut vk::DeviceGroupPresentModeFlagsKHR,
    });
    arguments!(GetDeviceImageMemoryRequirements {
        device: vk::Device, p_info: *mut vk::DeviceImageMemoryRequirements<'static>,
        p_memory_requirements: *mut vk::MemoryRequirements2<'static>,
    });
    arguments!(GetDeviceImageSparseMemoryRequirements {
        device: vk::Device, p_info: *mut vk::DeviceImageMemoryRequirements<'static>,
        p_sparse_memory_requirement_count: *mut u32,
        p_sparse_memory_requirements: *mut vk::SparseImageMemoryRequirements2<'static>,
    });
    arguments!(GetDeviceImageSubresourceLayout {
        device: vk::Device, p_info: *mut vk::DeviceImageSubresourceInfoKHR<'static>,
        p_layout: *mut vk::SubresourceLayout2KHR<'static>,
    });
    arguments!(GetDeviceMemoryCommitment {
        device: vk::Device, memory: vk::DeviceMemory, p_committed_memory_in_bytes: *mut u64,
    });
    arguments!(GetDeviceMemoryOpaqueCaptureAddress -> u64 {
        device: vk::Device, p_info: *mut vk::DeviceMemoryOpaqueCaptureAddressInfo<'static>,
    });
    arguments!(GetDeviceProcAddr -> usize { device: vk::Device, p_name: *const c_char });
    arguments!(GetDeviceQueue {
        device: vk::Device, queue_family_index: u32, queue_index: u32, p_queue: *mut vk::Queue,
    });
    arguments!(GetDeviceQueue2 {
        device: vk::Device, p_queue_info: *mut vk::DeviceQueueInfo2<'static>, p_queue: *mut vk::Queue,
    });
    arguments!(GetDeviceSubpassShadingMaxWorkgroupSizeHUAWEI -> vk::Result {
        device: vk::Device, renderpass: vk::RenderPass, p_max_workgroup_size: *mut vk::Extent2D,
    });
    arguments!(GetDisplayModeProperties2KHR -> vk::Result {
        physical_device: vk::PhysicalDevice, display: vk::DisplayKHR, p_property_count: *mut u32,
        p_properties: *mut vk::DisplayModeProperties2KHR<'static>,
    });
    arguments!(GetDisplayModePropertiesKHR -> vk::Result {
        physical_device: vk::PhysicalDevice, display: vk::DisplayKHR, p_property_count: *mut u32,
        p_properties: *mut vk::DisplayModePropertiesKHR,
    });
    arguments!(GetDisplayPlaneCapabilities2KHR -> vk::Result {
        physical_device: vk::PhysicalDevice, p_display_plane_info: *mut vk::DisplayPlaneInfo2KHR<'static>,
        p_capabilities: *mut vk::DisplayPlaneCapabilities2KHR<'static>,
    });
    arguments!(GetDisplayPlaneCapabilitiesKHR -> vk::Result {
        physical_device: vk::PhysicalDevice, mode: vk::DisplayModeKHR, plane_index: u32,
        p_capabilities: *mut vk::DisplayPlaneCapabilitiesKHR,
    });
    arguments!(GetDisplayPlaneSupportedDisplaysKHR -> vk::Result {
        physical_device: vk::PhysicalDevice, plane_index: u32, p_display_count: *mut u32,
        p_displays: *mut vk::DisplayKHR,
    });
    arguments!(GetDrmDisplayEXT -> vk::Result {
        physical_device: vk::PhysicalDevice, drm_fd: i32, connector_id: u32, display: *mut vk::DisplayKHR,
    });
    arguments!(GetDynamicRenderingTilePropertiesQCOM -> vk::Result {
        device: vk::Device, p_rendering_info: *mut vk::RenderingInfo<'static>,
        p_properties: *mut vk::TilePropertiesQCOM<'static>,
    });
    arguments!(GetEventStatus -> vk::Result, Send, Sync { device: vk::Device, event: vk::Event });
    arguments!(GetFenceFdKHR -> vk::Result {
        device: vk::Device, p_get_fd_info: *mut vk::FenceGetFdInfoKHR<'static>, p_fd: *mut i32,
    });
    arguments!(GetFenceStatus -> vk::Result, Send, Sync { device: vk::Device, fence: vk::Fence });
    arguments!(GetFramebufferTilePropertiesQCOM -> vk::Result {
        device: vk::Device, framebuffer: vk::Framebuffer, p_properties_count: *mut u32,
        p_properties: *mut vk::TilePropertiesQCOM<'static>,
    });
    arguments!(GetImageDrmFormatModifierPropertiesEXT -> vk::Result {
        device: vk::Device, image: vk::Image, p_properties: *mut vk::ImageDrmFormatModifierPropertiesEXT<'static>,
    });
    arguments!(GetImageMemoryRequirements {
        device: vk::Device, image: vk::Image, p_memory_requirements: *mut vk::MemoryRequirements,
    });
    arguments!(GetImageMemoryRequirements2 {
        device: vk::Device, p_info: *mut vk::ImageMemoryRequirementsInfo2<'static>,
        p_memory_requirements: *mut vk::MemoryRequirements2<'static>,
    });
    arguments!(GetImageSparseMemoryRequirements {
        device: vk::Device, image: vk::Image, p_sparse_memory_requirement_count: *mut u32,
        p_sparse_memory_requirements: *mut vk::SparseImageMemoryRequirements,
    });
    arguments!(GetImageSparseMemoryRequirements2 {
        device: vk::Device, p_info: *mut vk::ImageSparseMemoryRequirementsInfo2<'static>,
        p_sparse_memory_requirement_count: *mut u32,
        p_sparse_memory_requirements: *mut vk::SparseImageMemoryRequirements2<'static>,
    });
    arguments!(GetImageSubresourceLayout {
        device: vk::Device, image: vk::Image, p_subresource: *mut vk::ImageSubresource,
        p_layout: *mut vk::SubresourceLayout,
    });
    arguments!(GetImageSubresourceLayout2 {
        device: vk::Device, image: vk::Image, p_subresource: *mut vk::ImageSubresource2KHR<'static>,
        p_layout: *mut vk::SubresourceLayout2KHR<'static>,
    });
    arguments!(GetInstanceProcAddr -> usize { instance: vk::Instance, p_name: *const c_char });
    arguments!(GetLatencyTimingsNV {
        device: vk::Device, swapchain: vk::SwapchainKHR,
        p_latency_marker_info: *mut vk::GetLatencyMarkerInfoNV<'static>,
    });
    arguments!(GetMemoryFdKHR -> vk::Result {
        device: vk::Device, p_get_fd_info: *mut vk::MemoryGetFdInfoKHR<'static>, p_fd: *mut i32,
    });
    arguments!(GetMemoryFdPropertiesKHR -> vk::Result {
        device: vk::Device, handle_type: vk::ExternalMemoryHandleTypeFlags, fd: i32,
        p_memory_fd_properties: *mut vk::MemoryFdPropertiesKHR<'static>,
    });
    arguments!(GetMemoryHostPointerPropertiesEXT -> vk::Result {
        device: vk::Device, handle_type: vk::ExternalMemoryHandleTypeFlags, p_host_pointer: *mut c_void,
        p_memory_host_pointer_properties: *mut vk::MemoryHostPointerPropertiesEXT<'static>,
    });
    arguments!(GetMemoryRemoteAddressNV -> vk::Result {
        device: vk::Device, p_memory_get_remote_address_info: *mut vk::MemoryGetRemoteAddressInfoNV<'static>,
        p_address: *mut c_void,
    });
    arguments!(GetPastPresentationTimingEXT -> vk::Result {
        device: vk::Device, p_past_presentation_timing_info: *mut c_void,
        p_past_presentation_timing_properties: *mut c_void,
    });
    arguments!(GetPastPresentationTimingGOOGLE -> vk::Result {
        device: vk::Device, swapchain: vk::SwapchainKHR, p_presentation_timing_count: *mut u32,
        p_presentation_timings: *mut vk::PastPresentationTimingGOOGLE,
    });
    arguments!(GetPhysicalDeviceCalibrateableTimeDomainsKHR -> vk::Result {
        physical_device: vk::PhysicalDevice, p_time_domain_count: *mut u32, p_time_domains: *mut vk::TimeDomainKHR,
    });
    arguments!(GetPhysicalDeviceCooperativeMatrixFlexibleDimensionsPropertiesNV -> vk::Result {
        physical_device: vk::PhysicalDevice, p_property_count: *mut u32, p_properties: *mut c_void,
    });
    arguments!(GetPhysicalDeviceCooperativeMatrixPropertiesKHR -> vk::Result {
        physical_device: vk::PhysicalDevice, p_property_count: *mut u32,
        p_properties: *mut vk::CooperativeMatrixPropertiesKHR<'static>,
    });
    arguments!(GetPhysicalDeviceCooperativeMatrixPropertiesNV -> vk::Result {
        physical_device: vk::PhysicalDevice, p_property_count: *mut u32,
        p_properties: *mut vk::CooperativeMatrixPropertiesNV<'static>,
    });
    arguments!(GetPhysicalDeviceDisplayPlaneProperties2KHR -> vk::Result {
        physical_device: vk::PhysicalDevice, p_property_count: *mut u32,
        p_properties: *mut vk::DisplayPlaneProperties2KHR<'static>,
    });
    arguments!(GetPhysicalDeviceDisplayPlanePropertiesKHR -> vk::Result {
        physical_device: vk::PhysicalDevice, p_property_count: *mut u32,
        p_properties: *mut vk::DisplayPlanePropertiesKHR,
    });
    arguments!(GetPhysicalDeviceDisplayProperties2KHR -> vk::Result {
        physical_device: vk::PhysicalDevice, p_property_count: *mut u32,
        p_properties: *mut vk::DisplayProperties2KHR<'static>,
    });
    arguments!(GetPhysicalDeviceDisplayPropertiesKHR -> vk::Result {
        physical_device: vk::PhysicalDevice, p_property_count: *mut u32,
        p_properties: *mut vk::DisplayPropertiesKHR<'static>,
    });
    arguments!(GetPhysicalDeviceExternalBufferProperties {
        physical_device: vk::PhysicalDevice,
        p_external_buffer_info: *mut vk::PhysicalDeviceExternalBufferInfo<'static>,
        p_external_buffer_properties: *mut vk::ExternalBufferProperties<'static>,
    });
    arguments!(GetPhysicalDeviceExternalFenceProperties {
        physical_device: vk::PhysicalDevice, p_external_fence_info: *mut vk::PhysicalDeviceExternalFenceInfo<'static>,
        p_external_fence_properties: *mut vk::ExternalFenceProperties<'static>,
    });
    arguments!(GetPhysicalDeviceExternalImageFormatPropertiesNV -> vk::Result {
        physical_device: vk::PhysicalDevice, format: vk::Format, ty: vk::ImageType, tiling: vk::ImageTiling,
        usage: vk::ImageUsageFlags, flags: vk::ImageCreateFlags,
        external_handle_type: vk::ExternalMemoryHandleTypeFlagsNV,
        p_external_image_format_properties: *mut vk::ExternalImageFormatPropertiesNV,
    });
    arguments!(GetPhysicalDeviceExternalSemaphoreProperties {
        physical_device: vk::PhysicalDevice,
        p_external_semaphore_info: *mut vk::PhysicalDeviceExternalSemaphoreInfo<'static>,
        p_external_semaphore_properties: *mut vk::ExternalSemaphoreProperties<'static>,
    });
    arguments!(GetPhysicalDeviceFeatures {
        physical_device: vk::PhysicalDevice, p_features: *mut vk::PhysicalDeviceFeatures,
    });
    arguments!(GetPhysicalDeviceFeatures2 {
        physical_device: vk::PhysicalDevice, p_features: *mut vk::PhysicalDeviceFeatures2<'static>,
    });
    arguments!(GetPhysicalDeviceFormatProperties {
        physical_device: vk::PhysicalDevice, format: vk::Format, p_format_properties: *mut vk::FormatProperties,
    });
    arguments!(GetPhysicalDeviceFormatProperties2 {
        physical_device: vk::PhysicalDevice, format: vk::Format,
        p_format_properties: *mut vk::FormatProperties2<'static>,
    });
    arguments!(GetPhysicalDeviceFragmentShadingRatesKHR -> vk::Result {
        physical_device: vk::PhysicalDevice, p_fragment_shading_rate_count: *mut u32,
        p_fragment_shading_rates: *mut vk::PhysicalDeviceFragmentShadingRateKHR<'static>,
    });
    arguments!(GetPhysicalDeviceImageFormatProperties -> vk::Result {
        physical_device: vk::PhysicalDevice, format: vk::Format, ty: vk::ImageType, tiling: vk::ImageTiling,
        usage: vk::ImageUsageFlags, flags: vk::ImageCreateFlags,
        p_image_format_properties: *mut vk::ImageFormatProperties,
    });
    arguments!(GetPhysicalDeviceImageFormatProperties2 -> vk::Result {
        physical_device: vk::PhysicalDevice, p_image_format_info: *mut vk::PhysicalDeviceImageFormatInfo2<'static>,
        p_image_format_properties: *mut vk::ImageFormatProperties2<'static>,
    });
    arguments!(GetPhysicalDeviceMemoryProperties {
        physical_device: vk::PhysicalDevice, p_memory_properties: *mut vk::PhysicalDeviceMemoryProperties,
    });
    arguments!(GetPhysicalDeviceMemoryProperties2 {
        physical_device: vk::PhysicalDevice, p_memory_properties: *mut vk::PhysicalDeviceMemoryProperties2<'static>,
    });
    arguments!(GetPhysicalDeviceMultisamplePropertiesEXT {
        physical_device: vk::PhysicalDevice, samples: vk::SampleCountFlags,
        p_multisample_properties: *mut vk::MultisamplePropertiesEXT<'static>,
    });
    arguments!(GetPhysicalDevicePresentRectanglesKHR -> vk::Result {
        physical_device: vk::PhysicalDevice, surface: vk::SurfaceKHR, p_rect_count: *mut u32, p_rects: *mut vk::Rect2D,
    });
    arguments!(GetPhysicalDeviceProperties {
        physical_device: vk::PhysicalDevice, p_properties: *mut vk::PhysicalDeviceProperties,
    });
    arguments!(GetPhysicalDeviceProperties2 {
        physical_device: vk::PhysicalDevice, p_properties: *mut vk::PhysicalDeviceProperties2<'static>,
    });
    arguments!(GetPhysicalDeviceQueueFamilyProperties {
        physical_device: vk::PhysicalDevice, p_queue_family_property_count: *mut u32,
        p_queue_family_properties: *mut vk::QueueFamilyProperties,
    });
    arguments!(GetPhysicalDeviceQueueFamilyProperties2 {
        physical_device: vk::PhysicalDevice, p_queue_family_property_count: *mut u32,
        p_queue_family_properties: *mut vk::QueueFamilyProperties2<'static>,
    });
    arguments!(GetPhysicalDeviceSparseImageFormatProperties {
        physical_device: vk::PhysicalDevice, format: vk::Format, ty: vk::ImageType, samples: vk::SampleCountFlags,
        usage: vk::ImageUsageFlags, tiling: vk::ImageTiling, p_property_count: *mut u32,
        p_properties: *mut vk::SparseImageFormatProperties,
    });
    arguments!(GetPhysicalDeviceSparseImageFormatProperties2 {
        physical_device: vk::PhysicalDevice, p_format_info: *mut vk::PhysicalDeviceSparseImageFormatInfo2<'static>,
        p_property_count: *mut u32, p_properties: *mut vk::SparseImageFormatProperties2<'static>,
    });
    arguments!(GetPhysicalDeviceSupportedFramebufferMixedSamplesCombinationsNV -> vk::Result {
        physical_device: vk::PhysicalDevice, p_combination_count: *mut u32,
        p_combinations: *mut vk::FramebufferMixedSamplesCombinationNV<'static>,
    });
    arguments!(GetPhysicalDeviceSurfaceCapabilities2EXT -> vk::Result {
        physical_device: vk::PhysicalDevice, surface: vk::SurfaceKHR,
        p_surface_capabilities: *mut vk::SurfaceCapabilities2EXT<'static>,
    });
    arguments!(GetPhysicalDeviceSurfaceCapabilities2KHR -> vk::Result {
        physical_device: vk::PhysicalDevice, p_surface_info: *mut vk::PhysicalDeviceSurfaceInfo2KHR<'static>,
        p_surface_capabilities: *mut vk::SurfaceCapabilities2KHR<'static>,
    });
    arguments!(GetPhysicalDeviceSurfaceCapabilitiesKHR -> vk::Result {
        physical_device: vk::PhysicalDevice, surface: vk::SurfaceKHR,
        p_surface_capabilities: *mut vk::SurfaceCapabilitiesKHR,
    });
    arguments!(GetPhysicalDeviceSurfaceFormats2KHR -> vk::Result {
        physical_device: vk::PhysicalDevice, p_surface_info: *mut vk::PhysicalDeviceSurfaceInfo2KHR<'static>,
        p_surface_format_count: *mut u32, p_surface_formats: *mut vk::SurfaceFormat2KHR<'static>,
    });
    arguments!(GetPhysicalDeviceSurfaceFormatsKHR -> vk::Result {
        physical_device: vk::PhysicalDevice, surface: vk::SurfaceKHR, p_surface_format_count: *mut u32,
        p_surface_formats: *mut vk::SurfaceFormatKHR,
    });
    arguments!(GetPhysicalDeviceSurfacePresentModesKHR -> vk::Result {
        physical_device: vk::PhysicalDevice, surface: vk::SurfaceKHR, p_present_mode_count: *mut u32,
        p_present_modes: *mut vk::PresentModeKHR,
    });
    arguments!(GetPhysicalDeviceSurfaceSupportKHR -> vk::Result {
        physical_device: vk::PhysicalDevice, queue_family_index: u32, surface: vk::SurfaceKHR, p_supported: *mut u32,
    });
    arguments!(GetPhysicalDeviceToolProperties -> vk::Result {
        physical_device: vk::PhysicalDevice, p_tool_count: *mut u32,
        p_tool_properties: *mut vk::PhysicalDeviceToolProperties<'static>,
    });
    arguments!(GetPhysicalDeviceWaylandPresentationSupportKHR -> u32 {
        physical_device: vk::PhysicalDevice, queue_family_index: u32, display: *mut c_void,
    });
    arguments!(GetPhysicalDeviceXcbPresentationSupportKHR -> u32 {
        physical_device: vk::PhysicalDevice, queue_family_index: u32, connection: *mut c_void, visual_id: u32,
    });
    arguments!(GetPhysicalDeviceXlibPresentationSupportKHR -> u32 {
        physical_device: vk::PhysicalDevice, queue_family_index: u32, dpy: *mut c_void, visual_id: u64,
    });
    arguments!(GetPipelineCacheData -> vk::Result {
        device: vk::Device, pipeline_cache: vk::PipelineCache, p_data_size: *mut usize, p_data: *mut c_void,
    });
    arguments!(GetPipelineExecutableInternalRepresentationsKHR -> vk::Result {
        device: vk::Device, p_executable_info: *mut vk::PipelineExecutableInfoKHR<'static>,
        p_internal_representation_count: *mut u32,
        p_internal_representations: *mut vk::PipelineExecutableInternalRepresentationKHR<'static>,
    });
    arguments!(GetPipelineExecutablePropertiesKHR -> vk::Result {
        device: vk::Device, p_pipeline_info: *mut vk::PipelineInfoKHR<'static>, p_executable_count: *mut u32,
        p_properties: *mut vk::PipelineExecutablePropertiesKHR<'static>,
    });
    arguments!(GetPipelineExecutableStatisticsKHR -> vk::Result {
        device: vk::Device, p_executable_info: *mut vk::PipelineExecutableInfoKHR<'static>,
        p_statistic_count: *mut u32, p_statistics: *mut vk::PipelineExecutableStatisticKHR<'static>,
    });
    arguments!(GetPipelinePropertiesEXT -> vk::Result {
        device: vk::Device, p_pipeline_info: *mut vk::PipelineInfoKHR<'static>, p_pipeline_properties: *mut c_void,
    });
    arguments!(GetPrivateData {
        device: vk::Device, object_type: vk::ObjectType, object_handle: u64, private_data_slot: vk::PrivateDataSlot,
        p_data: *mut u64,
    });
    arguments!(GetQueryPoolResults -> vk::Result {
        device: vk::Device, query_pool: vk::QueryPool, first_query: u32, query_count: u32, data_size: usize,
        p_data: *mut c_void, stride: u64, flags: vk::QueryResultFlags,
    });
    arguments!(GetQueueCheckpointData2NV {
        queue: vk::Queue, p_checkpoint_data_count: *mut u32, p_checkpoint_data: *mut vk::CheckpointData2NV<'static>,
    });
    arguments!(GetQueueCheckpointDataNV {
        queue: vk::Queue, p_checkpoint_data_count: *mut u32, p_checkpoint_data: *mut vk::CheckpointDataNV<'static>,
    });
    arguments!(GetRandROutputDisplayEXT -> vk::Result {
        physical_device: vk::PhysicalDevice, dpy: *mut c_void, rr_output: u64, p_display: *mut vk::DisplayKHR,
    });
    arguments!(GetRefreshCycleDurationGOOGLE -> vk::Result {
        device: vk::Device, swapchain: vk::SwapchainKHR,
        p_display_timing_properties: *mut vk::RefreshCycleDurationGOOGLE,
    });
    arguments!(GetRenderAreaGranularity {
        device: vk::Device, render_pass: vk::RenderPass, p_granularity: *mut vk::Extent2D,
    });
    arguments!(GetRenderingAreaGranularity {
        device: vk::Device, p_rendering_area_info: *mut vk::RenderingAreaInfoKHR<'static>,
        p_granularity: *mut vk::Extent2D,
    });
    arguments!(GetSemaphoreCounterValue -> vk::Result {
        device: vk::Device, semaphore: vk::Semaphore, p_value: *mut u64,
    });
    arguments!(GetSemaphoreFdKHR -> vk::Result {
        device: vk::Device, p_get_fd_info: *mut vk::SemaphoreGetFdInfoKHR<'static>, p_fd: *mut i32,
    });
    arguments!(GetShaderBinaryDataEXT -> vk::Result {
        device: vk::Device, shader: vk::ShaderEXT, p_data_size: *mut usize, p_data: *mut c_void,
    });
    arguments!(GetShaderInfoAMD -> vk::Result {
        device: vk::Device, pipeline: vk::Pipeline, shader_stage: vk::ShaderStageFlags,
        info_type: vk::ShaderInfoTypeAMD, p_info_size: *mut usize, p_info: *mut c_void,
    });
    arguments!(GetSwapchainCounterEXT -> vk::Result {
        device: vk::Device, swapchain: vk::SwapchainKHR, counter: vk::SurfaceCounterFlagsEXT,
        p_counter_value: *mut u64,
    });
    arguments!(GetSwapchainImagesKHR -> vk::Result {
        device: vk::Device, swapchain: vk::SwapchainKHR, p_swapchain_image_count: *mut u32,
        p_swapchain_images: *mut vk::Image,
    });
    arguments!(GetSwapchainStatusKHR -> vk::Result, Send, Sync { device: vk::Device, swapchain: vk::SwapchainKHR });
    arguments!(GetSwapchainTimeDomainPropertiesEXT -> vk::Result {
        device: vk::Device, swapchain: vk::SwapchainKHR, p_swapchain_time_domain_properties: *mut c_void,
        p_time_domains_counter: *mut u64,
    });
    arguments!(GetSwapchainTimingPropertiesEXT -> vk::Result {
        device: vk::Device, swapchain: vk::SwapchainKHR, p_swapchain_timing_properties: *mut c_void,
        p_swapchain_timing_properties_counter: *mut u64,
    });
    arguments!(GetValidationCacheDataEXT -> vk::Result {
        device: vk::Device, validation_cache: vk::ValidationCacheEXT, p_data_size: *mut usize, p_data: *mut c_void,
    });
    arguments!(ImportFenceFdKHR -> vk::Result {
        device: vk::Device, p_import_fence_fd_info: *mut vk::ImportFenceFdInfoKHR<'static>,
    });
    arguments!(ImportSemaphoreFdKHR -> vk::Result {
        device: vk::Device, p_import_semaphore_fd_info: *mut vk::ImportSemaphoreFdInfoKHR<'static>,
    });
    arguments!(InvalidateMappedMemoryRanges -> vk::Result {
        device: vk::Device, memory_range_count: u32, p_memory_ranges: *mut vk::MappedMemoryRange<'static>,
    });
    arguments!(LatencySleepNV -> vk::Result {
        device: vk::Device, swapchain: vk::SwapchainKHR, p_sleep_info: *mut vk::LatencySleepInfoNV<'static>,
    });
    arguments!(MapMemory -> vk::Result {
        device: vk::Device, memory: vk::DeviceMemory, offset: u64, size: u64, flags: vk::MemoryMapFlags,
        pp_data: *mut c_void,
    });
    arguments!(MapMemory2 -> vk::Result {
        device: vk::Device, p_memory_map_info: *mut vk::MemoryMapInfoKHR<'static>, pp_data: *mut c_void,
    });
    arguments!(MergePipelineCaches -> vk::Result {
        device: vk::Device, dst_cache: vk::PipelineCache, src_cache_count: u32, p_src_caches: *mut vk::PipelineCache,
    });
    arguments!(MergeValidationCachesEXT -> vk::Result {
        device: vk::Device, dst_cache: vk::ValidationCacheEXT, src_cache_count: u32,
        p_src_caches: *mut vk::ValidationCacheEXT,
    });
    arguments!(QueueBeginDebugUtilsLabelEXT { queue: vk::Queue, p_label_info: *mut vk::DebugUtilsLabelEXT<'static> });
    arguments!(QueueBindSparse -> vk::Result {
        queue: vk::Queue, bind_info_count: u32, p_bind_info: *mut vk::BindSparseInfo<'static>, fence: vk::Fence,
    });
    arguments!(QueueEndDebugUtilsLabelEXT, Send, Sync { queue: vk::Queue });
    arguments!(QueueInsertDebugUtilsLabelEXT { queue: vk::Queue, p_label_info: *mut vk::DebugUtilsLabelEXT<'static> });
    arguments!(QueueNotifyOutOfBandNV {
        queue: vk::Queue, p_queue_type_info: *mut vk::OutOfBandQueueTypeInfoNV<'static>,
    });
    arguments!(QueuePresentKHR -> vk::Result { queue: vk::Queue, p_present_info: *mut vk::PresentInfoKHR<'static> });
    arguments!(QueueSubmit -> vk::Result {
        queue: vk::Queue, submit_count: u32, p_submits: *mut vk::SubmitInfo<'static>, fence: vk::Fence,
    });
    arguments!(QueueSubmit2 -> vk::Result {
        queue: vk::Queue, submit_count: u32, p_submits: *mut vk::SubmitInfo2<'static>, fence: vk::Fence,
    });
    arguments!(QueueWaitIdle -> vk::Result, Send, Sync { queue: vk::Queue });
    arguments!(RegisterDeviceEventEXT -> vk::Result {
        device: vk::Device, p_device_event_info: *mut vk::DeviceEventInfoEXT<'static>, p_allocator: *mut c_void,
        p_fence: *mut vk::Fence,
    });
    arguments!(RegisterDisplayEventEXT -> vk::Result {
        device: vk::Device, display: vk::DisplayKHR, p_display_event_info: *mut vk::DisplayEventInfoEXT<'static>,
        p_allocator: *mut c_void, p_fence: *mut vk::Fence,
    });
    arguments!(ReleaseDisplayEXT -> vk::Result, Send, Sync {
        physical_device: vk::PhysicalDevice, display: vk::DisplayKHR,
    });
    arguments!(ReleaseSwapchainImagesKHR -> vk::Result {
        device: vk::Device, p_release_info: *mut vk::ReleaseSwapchainImagesInfoEXT<'static>,
    });
    arguments!(ResetCommandBuffer -> vk::Result, Send, Sync {
        command_buffer: vk::CommandBuffer, flags: vk::CommandBufferResetFlags,
    });
    arguments!(ResetCommandPool -> vk::Result, Send, Sync {
        device: vk::Device, command_pool: vk::CommandPool, flags: vk::CommandPoolResetFlags,
    });
    arguments!(ResetDescriptorPool -> vk::Result, Send, Sync {
        device: vk::Device, descriptor_pool: vk::DescriptorPool, flags: u32,
    });
    arguments!(ResetEvent -> vk::Result, Send, Sync { device: vk::Device, event: vk::Event });
    arguments!(ResetFences -> vk::Result { device: vk::Device, fence_count: u32, p_fences: *mut vk::Fence });
    arguments!(ResetQueryPool, Send, Sync {
        device: vk::Device, query_pool: vk::QueryPool, first_query: u32, query_count: u32,
    });
    arguments!(SetDebugUtilsObjectNameEXT -> vk::Result {
        device: vk::Device, p_name_info: *mut vk::DebugUtilsObjectNameInfoEXT<'static>,
    });
    arguments!(SetDebugUtilsObjectTagEXT -> vk::Result {
        device: vk::Device, p_tag_info: *mut vk::DebugUtilsObjectTagInfoEXT<'static>,
    });
    arguments!(SetDeviceMemoryPriorityEXT, Send, Sync { device: vk::Device, memory: vk::DeviceMemory, priority: f32 });
    arguments!(SetEvent -> vk::Result, Send, Sync { device: vk::Device, event: vk::Event });
    arguments!(SetHdrMetadataEXT {
        device: vk::Device, swapchain_count: u32, p_swapchains: *mut vk::SwapchainKHR,
        p_metadata: *mut vk::HdrMetadataEXT<'static>,
    });
    arguments!(SetLatencyMarkerNV {
        device: vk::Device, swapchain: vk::SwapchainKHR,
        p_latency_marker_info: *mut vk::SetLatencyMarkerInfoNV<'static>,
    });
    arguments!(SetLatencySleepModeNV -> vk::Result {
        device: vk::Device, swapchain: vk::SwapchainKHR, p_sleep_mode_info: *mut vk::LatencySleepModeInfoNV<'static>,
    });
    arguments!(SetLocalDimmingAMD, Send, Sync {
        device: vk::Device, swap_chain: vk::SwapchainKHR, local_dimming_enable: u32,
    });
    arguments!(SetPrivateData -> vk::Result, Send, Sync {
        device: vk::Device, object_type: vk::ObjectType, object_handle: u64, private_data_slot: vk::PrivateDataSlot,
        data: u64,
    });
    arguments!(SetSwapchainPresentTimingQueueSizeEXT -> vk::Result, Send, Sync {
        device: vk::Device, swapchain: vk::SwapchainKHR, size: u32,
    });
    arguments!(SignalSemaphore -> vk::Result {
        device: vk::Device, p_signal_info: *mut vk::SemaphoreSignalInfo<'static>,
    });
    arguments!(SubmitDebugUtilsMessageEXT {
        instance: vk::Instance, message_severity: vk::DebugUtilsMessageSeverityFlagsEXT,
        message_types: vk::DebugUtilsMessageTypeFlagsEXT,
        p_callback_data: *mut vk::DebugUtilsMessengerCallbackDataEXT<'static>,
    });
    arguments!(TransitionImageLayout -> vk::Result {
        device: vk::Device, transition_count: u32, p_transitions: *mut vk::HostImageLayoutTransitionInfoEXT<'static>,
    });
    arguments!(TrimCommandPool, Send, Sync { device: vk::Device, command_pool: vk::CommandPool, flags: u32 });
    arguments!(UnmapMemory, Send, Sync { device: vk::Device, memory: vk::DeviceMemory });
    arguments!(UnmapMemory2 -> vk::Result {
        device: vk::Device, p_memory_unmap_info: *mut vk::MemoryUnmapInfoKHR<'static>,
    });
    arguments!(UpdateDescriptorSetWithTemplate {
        device: vk::Device, descriptor_set: vk::DescriptorSet,
        descriptor_update_template: vk::DescriptorUpdateTemplate, p_data: *mut codec::TemplateData<'static>,
    });
    arguments!(UpdateDescriptorSets {
        device: vk::Device, descriptor_write_count: u32, p_descriptor_writes: *mut vk::WriteDescriptorSet<'static>,
        descriptor_copy_count: u32, p_descriptor_copies: *mut vk::CopyDescriptorSet<'static>,
    });
    arguments!(WaitForFences -> vk::Result {
        device: vk::Device, fence_count: u32, p_fences: *mut vk::Fence, wait_all: u32, timeout: u64,
    });
    arguments!(WaitForPresent2KHR -> vk::Result {
        device: vk::Device, swapchain: vk::SwapchainKHR, p_present_wait2_info: *mut c_void,
    });
    arguments!(WaitForPresentKHR -> vk::Result, Send, Sync {
        device: vk::Device, swapchain: vk::SwapchainKHR, present_id: u64, timeout: u64,
    });
    arguments!(WaitSemaphores -> vk::Result {
        device: vk::Device, p_wait_info: *mut vk::SemaphoreWaitInfo<'static>, timeout: u64,
    });
}
