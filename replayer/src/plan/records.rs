//! The sizes of what a driver hands out as plain bytes, and a program lays out in memory: group handles and descriptors.

use super::enabled::Enabled;
use crate::{
    gpu::{Abilities, Feature},
    survey::Survey,
};
use ash::vk::DescriptorType as Type;

/// Each type with the property that gives its size, without robust access and with it.
const DESCRIPTORS: [(Type, [&str; 2]); 10] = [
    (Type::SAMPLER, ["samplerDescriptorSize"; 2]),
    (Type::COMBINED_IMAGE_SAMPLER, ["combinedImageSamplerDescriptorSize"; 2]),
    (Type::SAMPLED_IMAGE, ["sampledImageDescriptorSize"; 2]),
    (Type::STORAGE_IMAGE, ["storageImageDescriptorSize"; 2]),
    (Type::UNIFORM_TEXEL_BUFFER, ["uniformTexelBufferDescriptorSize", "robustUniformTexelBufferDescriptorSize"]),
    (Type::STORAGE_TEXEL_BUFFER, ["storageTexelBufferDescriptorSize", "robustStorageTexelBufferDescriptorSize"]),
    (Type::UNIFORM_BUFFER, ["uniformBufferDescriptorSize", "robustUniformBufferDescriptorSize"]),
    (Type::STORAGE_BUFFER, ["storageBufferDescriptorSize", "robustStorageBufferDescriptorSize"]),
    (Type::INPUT_ATTACHMENT, ["inputAttachmentDescriptorSize"; 2]),
    (Type::ACCELERATION_STRUCTURE_KHR, ["accelerationStructureDescriptorSize"; 2]),
];

const ROBUST: Feature = Feature("robustBufferAccess");
/// The specification allows a group handle no other size, so a program need not ask.
const USUAL_HANDLE: u64 = 32;
/// No real handle or descriptor comes near it.
const MOST_BYTES: u64 = 1024;

/// Of one device, in bytes.
#[derive(Clone, Debug, Default)]
pub struct Sizes {
    pub handle: u64,
    descriptors: [u64; DESCRIPTORS.len()],
}

impl Sizes {
    /// As far as the program asked for them.
    pub fn recorded(survey: &Survey) -> Self {
        Self::of(&survey.recorded, survey.features.contains(&ROBUST))
    }

    fn of(abilities: &Abilities, is_robust: bool) -> Self {
        let size = |name| abilities.property(name, 0).map(|size| (size as u64).min(MOST_BYTES));
        Self {
            handle: size("shaderGroupHandleSize").filter(|&size| size > 0).unwrap_or(USUAL_HANDLE),
            descriptors: DESCRIPTORS.map(|(_, names)| size(names[usize::from(is_robust)]).unwrap_or(0)),
        }
    }

    /// Zero for a type that has none of its own.
    pub fn descriptor(&self, ty: Type) -> u64 {
        DESCRIPTORS.iter().position(|known| known.0 == ty).map_or(0, |index| self.descriptors[index])
    }

    /// Whether all are made of whole words, which is how they are translated.
    pub fn are_words(&self) -> bool {
        self.descriptors.iter().chain([&self.handle]).all(|size| size.is_multiple_of(4))
    }
}

#[derive(Clone, Debug, Default)]
pub struct Records {
    pub recorded: Sizes,
    pub live: Sizes,
    /// The rest is of this device, in bytes.
    pub handle_alignment: u64,
    pub table_alignment: u64,
    pub most_stride: u64,
    pub scratch_alignment: u64,
    pub set_alignment: u64,
    /// In one buffer of both samplers and resources.
    pub most_descriptors: u64,
}

impl Records {
    pub(super) fn new(survey: &Survey, abilities: &Abilities, enabled: &Enabled) -> Self {
        let property = |name| abilities.property(name, 0).map_or(1, |value| (value as u64).max(1));
        let ranges = [
            "maxSamplerDescriptorBufferRange",
            "maxResourceDescriptorBufferRange",
            "samplerDescriptorBufferAddressSpaceSize",
            "resourceDescriptorBufferAddressSpaceSize",
        ];
        Self {
            recorded: Sizes::recorded(survey),
            live: Sizes::of(abilities, enabled.has(ROBUST)),
            handle_alignment: property("shaderGroupHandleAlignment"),
            table_alignment: property("shaderGroupBaseAlignment"),
            most_stride: property("maxShaderGroupStride"),
            scratch_alignment: property("minAccelerationStructureScratchOffsetAlignment"),
            set_alignment: property("descriptorBufferOffsetAlignment"),
            most_descriptors: ranges.into_iter().map(property).min().unwrap_or(0),
        }
    }

    /// Of a binding table here, whose recorded records were `stride` bytes apart.
    pub fn stride(&self, stride: u64) -> u64 {
        (self.live.handle + stride.saturating_sub(self.recorded.handle)).next_multiple_of(self.handle_alignment)
    }
}
