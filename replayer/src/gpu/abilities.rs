//! A device's features and properties, by name.

use super::{
    chain::StructChain, description::Gpu, features::Feature, instance::Instance, physical_device::PhysicalDevice,
    version::ApiVersion,
};
use ash::vk;
use rustc_hash::FxHashMap;
use vklap_format::schema::{Field, Shape, StructId, Ty};
use vklap_format_released::schema as released;

/// The structs that hold the properties which a plan looks up, beyond the core limits.
const PROPERTIES: &[StructId] = {
    use StructId::*;
    &[
        PhysicalDeviceSubgroupProperties,
        PhysicalDeviceSubgroupSizeControlProperties,
        PhysicalDeviceMultiviewProperties,
        PhysicalDeviceDescriptorIndexingProperties,
        PhysicalDeviceInlineUniformBlockProperties,
        PhysicalDeviceFloatControlsProperties,
        PhysicalDeviceDepthStencilResolveProperties,
        PhysicalDeviceMaintenance4Properties,
        PhysicalDevicePushDescriptorProperties,
        PhysicalDeviceMultiDrawPropertiesEXT,
        PhysicalDeviceTexelBufferAlignmentProperties,
        PhysicalDeviceAccelerationStructurePropertiesKHR,
        PhysicalDeviceRayTracingPipelinePropertiesKHR,
        PhysicalDeviceDescriptorBufferPropertiesEXT,
    ]
};

#[derive(Default)]
pub struct Abilities {
    /// Each supported feature, with the one struct that enables it on this device.
    features: FxHashMap<Feature, StructId>,
    /// Limits, flags and booleans; an array gives all its elements.
    properties: FxHashMap<&'static str, Vec<f64>>,
}

/// The structs among `ids` that the device knows. Those that gather a whole core version come first.
fn known_structs(gpu: &Gpu, ids: impl Iterator<Item = StructId>) -> StructChain {
    let mut ids: Vec<_> = ids.collect();
    ids.retain(|id| id.info().providers.iter().any(|provider| gpu.offers(provider)));
    // The older form of device addresses cannot be enabled beside the current one, and is translated to it.
    ids.retain(|&id| id != StructId::PhysicalDeviceBufferDeviceAddressFeaturesEXT);
    ids.sort_by_key(|id| !Feature::CORE_HOLDERS.contains(id));
    let mut chain = StructChain::default();
    for id in ids {
        chain.node(id);
    }
    chain
}

impl Abilities {
    #[deprecated(note = "trusts that `gpu` is unchanged and belongs to `instance`; use `Abilities::of`")]
    pub fn query(instance: &Instance, gpu: &Gpu, wanted: impl Fn(Feature) -> bool) -> Self {
        // SAFETY: not upheld here, which is why this is deprecated.
        Self::of(&unsafe { PhysicalDevice::from_parts(instance, gpu) }, wanted)
    }

    /// Asks for the features that are `wanted`, and those that share their structs. A validation layer that is older
    /// than the driver reports every struct that it does not know.
    pub fn of(gpu: &PhysicalDevice, wanted: impl Fn(Feature) -> bool) -> Self {
        let mut abilities = Self::default();
        let is_chained = |id: &StructId| id.info().extends.contains(&StructId::PhysicalDeviceFeatures2);
        let holders = StructId::ALL.iter().copied().filter(is_chained);
        let mut features = known_structs(gpu, holders.filter(|&id| Feature::fields(id).any(|member| wanted(member.0))));
        let mut properties = known_structs(gpu, PROPERTIES.iter().copied());
        let mut core = vk::PhysicalDeviceFeatures2 { p_next: features.head(), ..Default::default() };
        // SAFETY: the handle is the instance's, the chains hold zeroed structs that the device knows, and each is read
        // as what it is.
        unsafe {
            let instance = gpu.instance().raw();
            if gpu.version >= ApiVersion::V1_1 {
                instance.get_physical_device_features2(gpu.handle, &mut core);
                let mut all = vk::PhysicalDeviceProperties2 { p_next: properties.head(), ..Default::default() };
                instance.get_physical_device_properties2(gpu.handle, &mut all);
            } else {
                core.features = instance.get_physical_device_features(gpu.handle);
            }
            let core = (StructId::PhysicalDeviceFeatures, (&raw const core.features).cast());
            let mut seen = FxHashMap::default();
            for (id, at) in std::iter::once(core).chain(features.structs()) {
                // The first struct to hold a feature speaks for it, so no struct is enabled beside one that contains it.
                for (feature, _) in Feature::fields(id) {
                    seen.entry(feature).or_insert(id);
                }
                abilities.features.extend(Feature::on_in(id, at).filter(|set| seen[set] == id).map(|set| (set, id)));
            }
            let limits = (StructId::PhysicalDeviceLimits, (&raw const gpu.properties.limits).cast());
            for (id, at) in std::iter::once(limits).chain(properties.structs()) {
                abilities.read_properties(id, at);
            }
        }
        abilities
    }

    /// # Safety
    /// `at` is an `id`.
    unsafe fn read_properties(&mut self, id: StructId, at: *const u8) {
        // SAFETY: `note` asks only for elements that the struct's fields have.
        self.note(id, |field, index| unsafe {
            let at = at.add(usize::from(field.offset) + index * field.ty.size());
            match field.ty {
                Ty::F32 => Some(f64::from(*at.cast::<f32>())),
                Ty::I32 => Some(f64::from(*at.cast::<i32>())),
                Ty::U32 | Ty::Bool32 | Ty::Enum(_) => Some(f64::from(*at.cast::<u32>())),
                Ty::U64 | Ty::Usize => Some(*at.cast::<u64>() as f64),
                _ => None,
            }
        });
    }

    /// Keeps the numbers in a properties struct, except those that are known already. `read` gives one element of a
    /// field that is a number or an array of numbers.
    pub(crate) fn note(&mut self, id: StructId, read: impl Fn(&'static Field, usize) -> Option<f64>) {
        let is_number = |ty| matches!(ty, Ty::F32 | Ty::I32 | Ty::U32 | Ty::Bool32 | Ty::Enum(_) | Ty::U64 | Ty::Usize);
        for field in id.info().fields.iter().filter(|field| is_number(field.ty)) {
            let count = match field.shape {
                Shape::Value => 1,
                Shape::Array(count) => usize::from(count),
                _ => continue,
            };
            if let Some(values) = (0..count).map(|index| read(field, index)).collect() {
                // Vulkan 1.2 renamed these two, and the registry's table of capabilities has the new names.
                let name = match field.name {
                    "supportedStages" => "subgroupSupportedStages",
                    "supportedOperations" => "subgroupSupportedOperations",
                    other => other,
                };
                self.properties.entry(name).or_insert(values);
            }
        }
    }

    pub fn feature_names(&self) -> std::collections::BTreeSet<&'static str> {
        self.features.keys().map(|feature| feature.0).collect()
    }

    /// Whether each property that both know is the same.
    pub(crate) fn agrees_with(&self, other: &Self) -> bool {
        self.properties.iter().all(|(name, own)| other.properties.get(name).is_none_or(|theirs| theirs == own))
    }

    /// The struct that enables a supported feature.
    pub(crate) fn holder_of(&self, feature: Feature) -> Option<StructId> {
        self.features.get(&feature).copied()
    }

    /// A member of any properties struct; none where the device does not know the struct.
    pub fn property(&self, name: &str, index: usize) -> Option<f64> {
        self.properties.get(name)?.get(index).copied()
    }
}

/// With the released schema's types.
impl Abilities {
    /// The struct that has the feature, if the device offers it.
    pub fn holder(&self, feature: Feature) -> Option<released::StructId> {
        self.holder_of(feature).and_then(released::StructId::of_current)
    }
}
