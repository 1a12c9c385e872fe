//! How features belong to extensions and core versions.

use crate::gpu::{ApiVersion, Feature};
use std::sync::LazyLock;
use vklap_format::schema::StructId;

/// Extensions that had no feature until they became core, and the features that they have meant since
/// (VUID-VkDeviceCreateInfo-ppEnabledExtensionNames-02831 and its neighbours).
pub(super) const IMPLIED: &[(&str, Feature)] = &[
    ("VK_KHR_shader_draw_parameters", Feature("shaderDrawParameters")),
    ("VK_KHR_draw_indirect_count", Feature("drawIndirectCount")),
    ("VK_KHR_sampler_mirror_clamp_to_edge", Feature("samplerMirrorClampToEdge")),
    ("VK_EXT_descriptor_indexing", Feature("descriptorIndexing")),
    ("VK_EXT_sampler_filter_minmax", Feature("samplerFilterMinmax")),
    ("VK_EXT_shader_viewport_index_layer", Feature("shaderOutputViewportIndex")),
    ("VK_EXT_shader_viewport_index_layer", Feature("shaderOutputLayer")),
    ("VK_KHR_push_descriptor", Feature("pushDescriptor")),
];

/// Features that may only be enabled together with another.
pub(super) const PREREQUISITES: &[(&str, &str)] = &[
    ("robustBufferAccess2", "robustBufferAccess"),
    ("variablePointers", "variablePointersStorageBuffer"),
    ("multiviewGeometryShader", "multiview"),
    ("multiviewTessellationShader", "multiview"),
    ("multiviewMeshShader", "multiview"),
    ("primitiveFragmentShadingRateMeshShader", "primitiveFragmentShadingRate"),
    ("sparseImageInt64Atomics", "shaderImageInt64Atomics"),
    ("sparseImageFloat32Atomics", "shaderImageFloat32Atomics"),
    ("sparseImageFloat32AtomicAdd", "shaderImageFloat32AtomicAdd"),
    ("sparseImageFloat32AtomicMinMax", "shaderImageFloat32AtomicMinMax"),
];

/// Parts of Vulkan 1.0 that a portability driver may lack.
pub(super) const PORTABILITY_SUBSET: StructId = StructId::PhysicalDevicePortabilitySubsetFeaturesKHR;

/// An extension's only feature where it does not guard the extension as a whole.
const OPTIONAL: &[&str] = &["advancedBlendCoherentOperations", "decodeModeSharedExponent", "shaderDrawParameters"];

/// The only feature of the first of `providers` that has just one.
pub(super) fn sole_feature(providers: &[&str]) -> Option<Feature> {
    static SOLE: LazyLock<Vec<(&[&str], Feature)>> = LazyLock::new(|| {
        let sole = |&id: &StructId| match Feature::fields(id).collect::<Vec<_>>()[..] {
            [(feature, _)] if Feature::are_in(id) && !OPTIONAL.contains(&feature.0) => {
                Some((id.info().providers, feature))
            }
            _ => None,
        };
        StructId::ALL.iter().filter_map(sole).collect()
    });
    let mut extensions = providers.iter().filter(|name| ApiVersion::named(name).is_none());
    extensions.find_map(|name| SOLE.iter().find(|sole| sole.0.contains(name))).map(|sole| sole.1)
}

/// Whether a feature went into a core version with its extension. Otherwise core needs none.
pub(super) fn is_core(feature: Feature) -> bool {
    Feature::CORE_HOLDERS.into_iter().any(|holder| Feature::fields(holder).any(|member| member.0 == feature))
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
        "bufferDeviceAddressCaptureReplay",
        "texelBufferAlignment",
        "pipelineExecutableInfo",
    ];
    NAMES.contains(&feature.0) || Feature::fields(PORTABILITY_SUBSET).any(|member| member.0 == feature)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_feature_in_the_tables_is_in_the_registry() {
        let holders = StructId::ALL.iter().filter(|&&id| Feature::are_in(id));
        let known: Vec<_> = holders.flat_map(|&id| Feature::fields(id)).map(|member| member.0.0).collect();
        let pairs = PREREQUISITES.iter().flat_map(|pair| [pair.0, pair.1]);
        for feature in IMPLIED.iter().map(|implied| implied.1.0).chain(pairs).chain(OPTIONAL.iter().copied()) {
            assert!(known.contains(&feature), "{feature}");
        }
    }
}
