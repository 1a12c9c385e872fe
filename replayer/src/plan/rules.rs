//! Which feature a command, struct or value needs, and what can stand in for it.
//!
//! The registry says which extension provides each. An extension with a single feature needs that feature; the tables
//! here, taken from the specification's valid usage, cover the rest.

use super::enabled::Enabled;
use crate::gpu::Feature;
use std::sync::LazyLock;
use vklap_format::schema::{Command, StructId};

/// Parts of names, and the feature that they need. The first match counts. `_2` is left out of flags' names.
const FEATURES: &[(&str, &str)] = &[
    ("STAGE_GEOMETRY_", "geometryShader"),
    ("STAGE_TESSELLATION_", "tessellationShader"),
    ("STAGE_TASK_", "taskShader"),
    ("STAGE_MESH_", "meshShader"),
    ("PIPELINE_STAGE_FRAGMENT_SHADING_RATE", "attachmentFragmentShadingRate"),
    ("PIPELINE_STAGE_FRAGMENT_DENSITY", "fragmentDensityMap"),
    ("_WITH_ADJACENCY", "geometryShader"),
    ("TOPOLOGY_PATCH_LIST", "tessellationShader"),
    ("_TRANSFORM_FEEDBACK_", "transformFeedback"),
    ("TransformFeedback", "transformFeedback"),
    ("DrawIndirectByteCount", "transformFeedback"),
    ("StateStreamCreateInfo", "geometryStreams"),
    ("_CONDITIONAL_RENDERING_", "conditionalRendering"),
    ("vkCmdBeginConditionalRendering", "conditionalRendering"),
    ("USAGE_SHADER_DEVICE_ADDRESS", "bufferDeviceAddress"),
    ("CREATE_SPARSE_", "sparseBinding"),
    ("vkQueueBindSparse", "sparseBinding"),
    ("CREATE_PROTECTED_BIT", "protectedMemory"),
    ("VIEW_TYPE_CUBE_ARRAY", "imageCubeArray"),
    ("BLEND_FACTOR_SRC1_", "dualSrcBlend"),
    ("BLEND_FACTOR_ONE_MINUS_SRC1_", "dualSrcBlend"),
    ("POLYGON_MODE_LINE", "fillModeNonSolid"),
    ("POLYGON_MODE_POINT", "fillModeNonSolid"),
    ("QUERY_TYPE_PIPELINE_STATISTICS", "pipelineStatisticsQuery"),
    ("QUERY_TYPE_PRIMITIVES_GENERATED", "primitivesGeneratedQuery"),
    ("QUERY_TYPE_MESH_", "meshShaderQueries"),
    ("QUERY_CONTROL_PRECISE", "occlusionQueryPrecise"),
    ("MIRROR_CLAMP_TO_EDGE", "samplerMirrorClampToEdge"),
    ("SAMPLER_REDUCTION_MODE_M", "samplerFilterMinmax"),
    ("BORDER_COLOR_FLOAT_CUSTOM", "customBorderColors"),
    ("BORDER_COLOR_INT_CUSTOM", "customBorderColors"),
    ("BorderColorComponentMapping", "borderColorSwizzle"),
    ("DESCRIPTOR_TYPE_INLINE_UNIFORM_BLOCK", "inlineUniformBlock"),
    ("BINDING_UPDATE_UNUSED_WHILE_PENDING", "descriptorBindingUpdateUnusedWhilePending"),
    ("BINDING_PARTIALLY_BOUND", "descriptorBindingPartiallyBound"),
    ("BINDING_VARIABLE_DESCRIPTOR_COUNT", "descriptorBindingVariableDescriptorCount"),
    ("ALLOW_VARYING_SUBGROUP_SIZE", "subgroupSizeControl"),
    ("RequiredSubgroupSize", "subgroupSizeControl"),
    ("REQUIRE_FULL_SUBGROUPS", "computeFullSubgroups"),
    ("LINE_RASTERIZATION_MODE_RECTANGULAR_SMOOTH", "smoothLines"),
    ("LINE_RASTERIZATION_MODE_RECTANGULAR", "rectangularLines"),
    ("LINE_RASTERIZATION_MODE_BRESENHAM", "bresenhamLines"),
    ("PROVOKING_VERTEX_MODE_LAST", "provokingVertexLast"),
    ("ORDER_ATTACHMENT_ACCESS", "rasterizationOrderColorAttachmentAccess"),
    ("ORDER_ATTACHMENT_COLOR_ACCESS", "rasterizationOrderColorAttachmentAccess"),
    ("ORDER_ATTACHMENT_DEPTH_ACCESS", "rasterizationOrderDepthAttachmentAccess"),
    ("ORDER_ATTACHMENT_STENCIL_ACCESS", "rasterizationOrderStencilAttachmentAccess"),
    ("CREATE_2D_VIEW_COMPATIBLE", "image2DViewOf3D"),
    ("PIPELINE_CREATE_LIBRARY_BIT", "graphicsPipelineLibrary"),
    ("DYNAMIC_STATE_LOGIC_OP_EXT", "extendedDynamicState2LogicOp"),
    ("vkCmdSetLogicOpEXT", "extendedDynamicState2LogicOp"),
    ("DYNAMIC_STATE_PATCH_CONTROL_POINTS", "extendedDynamicState2PatchControlPoints"),
    ("vkCmdSetPatchControlPoints", "extendedDynamicState2PatchControlPoints"),
    ("DYNAMIC_STATE_FRAGMENT_SHADING_RATE", "pipelineFragmentShadingRate"),
    ("FragmentShadingRateAttachmentInfo", "attachmentFragmentShadingRate"),
    ("vkCmdDrawIndirectCount", "drawIndirectCount"),
    ("vkCmdDrawIndexedIndirectCount", "drawIndirectCount"),
    ("vkCmdSetDepthBias2", "depthBiasControl"),
];

/// Parts of the names of values and flags that something else serves for where a device lacks them, and its value.
/// What they are for has a need of its own, such as a shader stage or a command, if it is really used.
const STAND_INS: &[(&str, i64)] = &[
    // In a barrier, a stage that never runs still orders those before and after it.
    ("PIPELINE_STAGE_CONDITIONAL_RENDERING", DRAW_INDIRECT_STAGE),
    ("PIPELINE_STAGE_GEOMETRY", VERTEX_SHADER_STAGE),
    ("PIPELINE_STAGE_TESSELLATION", VERTEX_SHADER_STAGE),
    ("PIPELINE_STAGE_TASK", VERTEX_SHADER_STAGE),
    ("PIPELINE_STAGE_MESH", VERTEX_SHADER_STAGE),
    ("PIPELINE_STAGE_TRANSFORM_FEEDBACK", VERTEX_SHADER_STAGE),
    ("PIPELINE_STAGE_FRAGMENT_SHADING_RATE", ALL_GRAPHICS_STAGE),
    ("PIPELINE_STAGE_FRAGMENT_DENSITY", ALL_GRAPHICS_STAGE),
    ("VK_ACCESS_", 0),
    ("SHADER_STAGE_TASK", 0),
    ("SHADER_STAGE_MESH", 0),
    // A buffer must keep some usage.
    ("VK_BUFFER_USAGE_", ash::vk::BufferUsageFlags::TRANSFER_DST.as_raw() as i64),
    ("IMAGE_USAGE_ATTACHMENT_FEEDBACK_LOOP", 0),
    ("IMAGE_USAGE_HOST_TRANSFER", 0),
    ("_ATTACHMENT_FEEDBACK_LOOP_BIT", 0),
    ("DEPENDENCY_FEEDBACK_LOOP", 0),
    ("IMAGE_CREATE_MULTISAMPLED_RENDER_TO_SINGLE_SAMPLED", 0),
    ("IMAGE_CREATE_SAMPLE_LOCATIONS_COMPATIBLE", 0),
    ("PIPELINE_CREATE_CAPTURE_", 0),
    ("PIPELINE_CREATE_FAIL_ON_PIPELINE_COMPILE_REQUIRED", 0),
    ("PIPELINE_CREATE_EARLY_RETURN", 0),
    ("PIPELINE_CREATE_NO_PROTECTED_ACCESS", 0),
    ("PIPELINE_LAYOUT_CREATE_INDEPENDENT_SETS", 0),
    ("EVENT_CREATE_DEVICE_ONLY", 0),
    ("HOST_ONLY", 0),
    // `LOAD` and `STORE`, which keep the contents too.
    ("ATTACHMENT_LOAD_OP_NONE", 0),
    ("ATTACHMENT_STORE_OP_NONE", 0),
];
const DRAW_INDIRECT_STAGE: i64 = ash::vk::PipelineStageFlags::DRAW_INDIRECT.as_raw() as i64;
const VERTEX_SHADER_STAGE: i64 = ash::vk::PipelineStageFlags::VERTEX_SHADER.as_raw() as i64;
const ALL_GRAPHICS_STAGE: i64 = ash::vk::PipelineStageFlags::ALL_GRAPHICS.as_raw() as i64;

/// Parts of the names of what never reaches a driver, or is only a hint that can be left out.
const NEEDS_NOTHING: &[&str] = &[
    "CAPTURE_REPLAY",
    "VK_MEMORY_",
    "VK_PIPELINE_CACHE_",
    "VK_DEVICE_QUEUE_",
    "UPDATE_TEMPLATE",
    "DescriptorUpdateTemplate",
    "_CONTENTS_",
    "SHADER_STAGE_GEOMETRY",
    "SHADER_STAGE_TESSELLATION",
    "VK_PIPELINE_ROBUSTNESS_",
    "VK_IMAGE_COMPRESSION_",
    "VK_RASTERIZATION_ORDER_RELAXED",
    "vkBindBufferMemory",
    "vkBindImageMemory",
    "vkTrimCommandPool",
    "VkCommandBufferInheritance",
    "VkDevice",
    "VkMemoryDedicated",
    "VkBindMemoryStatus",
    "Opaque",
    "FeedbackCreateInfo",
    "CreationControl",
    "CompilerControl",
    "RasterizationOrderAMD",
    "ImageCompressionControl",
    "ImageAlignmentControl",
    "ImageFormatListCreateInfo",
    "DescriptorPoolInlineUniformBlock",
    "BorderColorComponentMapping",
    "PipelineRobustnessCreateInfo",
    "TimelineSemaphoreSubmitInfo",
    "Flags2CreateInfo",
];

/// An extension's only feature where it does not guard the extension as a whole.
const OPTIONAL: &[&str] = &["advancedBlendCoherentOperations", "decodeModeSharedExponent", "shaderDrawParameters"];

/// Features that change what shaders or draws do, and whose use no call shows.
pub(super) fn is_unseen(feature: Feature) -> bool {
    const PARTS: &[&str] = &[
        "robust",
        "Robustness",
        "Layout",
        "fullDrawIndexUint32",
        "drawIndirectFirstInstance",
        "depthClampZeroOne",
        "UnusedAttachments",
        "legacyVertexAttributes",
        "SubgroupExtendedTypes",
    ];
    PARTS.iter().any(|part| feature.0.contains(part)) && !feature.0.contains("Loop") && !feature.0.ends_with("Layouts")
}

/// Commands that other commands can stand in for exactly.
pub(super) fn can_be_emulated(command: Command) -> bool {
    use Command::*;
    matches!(
        command,
        CmdDrawMultiEXT | CmdDrawMultiIndexedEXT | CmdBindIndexBuffer2 | CmdBindDescriptorSets2 | CmdPushConstants2
    )
}

/// Whether a command has no effect unless a pipeline declares its state dynamic, which is a need of its own.
pub(super) fn sets_dynamic_state(command: Command) -> bool {
    let name = command.info().name;
    name.starts_with("vkCmdSet") && !["Event", "SetRendering", "DepthBias2"].iter().any(|part| name.contains(part))
}

fn look_up<T: Copy>(table: &[(&str, T)], name: &str) -> Option<T> {
    let name = name.replace("_2_", "_");
    table.iter().find(|row| name.contains(row.0)).map(|row| row.1)
}

pub(super) fn stand_in(name: &str) -> Option<i64> {
    look_up(STAND_INS, name)
}

pub(super) fn needs_nothing(name: &str) -> bool {
    NEEDS_NOTHING.iter().any(|part| name.contains(part))
}

/// The feature that the tables name for a command, struct or value.
pub(super) fn listed_feature(name: &str) -> Option<Feature> {
    look_up(FEATURES, name).map(Feature).or_else(|| {
        // Each state of VK_EXT_extended_dynamic_state3 has a feature of the same name.
        let state = name.strip_prefix("VK_DYNAMIC_STATE_").or(name.strip_prefix("vkCmdSet"))?.replace('_', "");
        let state = format!("extendedDynamicState3{}", state.trim_end_matches("EXT").trim_end_matches("NV"));
        let mut features = Feature::members(StructId::PhysicalDeviceExtendedDynamicState3FeaturesEXT);
        features.find(|(feature, _)| feature.0.eq_ignore_ascii_case(&state)).map(|(feature, _)| feature)
    })
}

/// The only feature of the first of `providers` that has just one.
pub(super) fn sole_feature(providers: &[&str]) -> Option<Feature> {
    static SOLE: LazyLock<Vec<(&[&str], Feature)>> = LazyLock::new(|| {
        let sole = |&id: &StructId| match Feature::members(id).collect::<Vec<_>>()[..] {
            [(feature, _)] if Feature::is_holder(id) && !OPTIONAL.contains(&feature.0) => {
                Some((id.info().providers, feature))
            }
            _ => None,
        };
        StructId::ALL.iter().filter_map(sole).collect()
    });
    let mut extensions = providers.iter().filter(|name| !name.starts_with("VK_VERSION_"));
    extensions.find_map(|name| SOLE.iter().find(|sole| sole.0.contains(name))).map(|sole| sole.1)
}

/// Whether a feature went into a core version with its extension. Otherwise core needs none.
pub(super) fn is_core(feature: Feature) -> bool {
    use StructId::*;
    [
        PhysicalDeviceVulkan11Features,
        PhysicalDeviceVulkan12Features,
        PhysicalDeviceVulkan13Features,
        PhysicalDeviceVulkan14Features,
    ]
    .into_iter()
    .any(|holder| Feature::members(holder).any(|member| member.0 == feature))
}

/// Whether a replay may need a feature that the program had no reason to enable, since its core version sufficed.
pub(super) fn may_stand_for_core(feature: Feature) -> bool {
    const NAMES: &[&str] = &[
        "extendedDynamicState",
        "extendedDynamicState2",
        "formatA4R4G4B4",
        "ycbcr2plane444Formats",
        "hostQueryReset",
        "shaderDrawParameters",
        "samplerFilterMinmax",
        "pushDescriptor",
        "synchronization2",
    ];
    NAMES.contains(&feature.0)
}

/// Whether a struct may be in a chain.
pub(super) fn is_usable(enabled: &Enabled, id: StructId) -> bool {
    let guard = match id {
        StructId::BufferUsageFlags2CreateInfo | StructId::PipelineCreateFlags2CreateInfo => Some("maintenance5"),
        StructId::PipelineRobustnessCreateInfo => Some("pipelineRobustness"),
        StructId::SamplerBorderColorComponentMappingCreateInfoEXT => Some("borderColorSwizzle"),
        _ => None,
    };
    enabled.provides_any(id.info().providers) && guard.is_none_or(|name| enabled.has(Feature(name)))
}

#[cfg(test)]
mod tests {
    use super::*;
    use vklap_format::schema::EnumId;

    #[test]
    fn every_row_names_something_in_the_registry() {
        let values = EnumId::ALL.iter().flat_map(|id| id.info().values).map(|value| value.name);
        let names: Vec<_> = StructId::ALL.iter().map(|id| id.info().name).chain(values).collect();
        let parts = FEATURES.iter().map(|row| row.0).chain(STAND_INS.iter().map(|row| row.0));
        for part in parts.chain(NEEDS_NOTHING.iter().copied()) {
            assert!(names.iter().any(|name| name.contains(part)), "{part}");
        }
        let holders = StructId::ALL.iter().filter(|&&id| Feature::is_holder(id));
        let features: Vec<_> = holders.flat_map(|&id| Feature::members(id)).map(|member| member.0.0).collect();
        for feature in FEATURES.iter().map(|row| &row.1).chain(OPTIONAL) {
            assert!(features.contains(feature), "{feature}");
        }
    }

    #[test]
    fn a_dynamic_state_and_its_command_need_the_same_feature() {
        let feature = Some(Feature("extendedDynamicState3PolygonMode"));
        assert_eq!(listed_feature("VK_DYNAMIC_STATE_POLYGON_MODE_EXT"), feature);
        assert_eq!(listed_feature("vkCmdSetPolygonModeEXT"), feature);
        assert_eq!(listed_feature("vkCmdSetViewport"), None);
    }
}
