//! Whether a device has what a trace needs. What it has is enabled on the way.
//!
//! A program that relies on what it never enabled, or goes past its own device's limits, ran all the same. So only
//! what the recording device promised can be the reason for a refusal.

use super::{
    built_in,
    enabled::{Enabler, is_from_khronos},
    features::{self, IMPLIED},
};
use crate::{
    gpu::{ApiVersion, Feature, Gpu},
    survey::{Limit, Survey, TexelOffset, TexelUse, Uses},
};
use vklap_format::schema::{Command, Enable, EnumId, SpirvNeed, rules::Needs};

const SHADER_OBJECT: &str = "VK_EXT_shader_object";

/// The name of what is missing.
pub(super) type Met = Result<(), String>;

/// What counts as missing where the device lacks it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Missing {
    /// Only what the program had enabled.
    IfEnabled,
    Always,
}

/// The name to ask for: an extension rather than a core version, and Khronos's rather than a vendor's.
pub(super) fn best_name(providers: &[&str]) -> String {
    let extensions = || providers.iter().filter(|name| ApiVersion::named(name).is_none());
    match extensions().find(|name| is_from_khronos(name)).or(extensions().next()).or(providers.first()) {
        Some(name) => ApiVersion::named(name).map_or(name.to_string(), |version| format!("Vulkan {version}")),
        None => String::new(),
    }
}

pub(super) fn is_recording_driver(survey: &Survey, gpu: &Gpu) -> bool {
    let own = (gpu.properties.vendor_id, gpu.properties.device_id, gpu.properties.driver_version);
    survey.contents.devices.iter().any(|known| (known.vendor_id, known.device_id, known.driver_version) == own)
}

/// The same driver, under the same name and with all the limits that the program saw.
fn is_recording_device(survey: &Survey, Enabler { gpu, abilities, .. }: &Enabler) -> bool {
    is_recording_driver(survey, gpu)
        && survey.contents.devices.iter().all(|known| known.name == gpu.name())
        && abilities.agrees_with(&survey.recorded)
}

pub(super) struct Support<'a> {
    survey: &'a Survey,
    /// Then the trace's limits, offsets and formats have all been met here once, or been got away with.
    pub is_recording_device: bool,
    pub enabler: Enabler<'a>,
}

impl<'a> Support<'a> {
    /// Starts from all that the program enabled and the device has, since features can change speed and results.
    pub fn new(survey: &'a Survey, mut enabler: Enabler<'a>) -> Self {
        for name in &survey.extensions {
            enabler.recorded_extension(name);
        }
        for &feature in &survey.features {
            enabler.feature(feature);
        }
        Self { survey, is_recording_device: is_recording_device(survey, &enabler), enabler }
    }

    pub fn is_recording_driver(&self) -> bool {
        is_recording_driver(self.survey, self.enabler.gpu)
    }

    pub fn uses_shader_objects(&self) -> bool {
        self.survey.calls(Command::CreateShadersEXT)
    }

    pub fn property(&self, name: &str) -> Option<u64> {
        self.enabler.abilities.property(name, 0).map(|value| value as u64)
    }

    /// Whether this device has them in a property, and whether the recording one may have.
    fn has_bits(&self, name: &str, bits: u64) -> (bool, bool) {
        let [own, recorded] = [self.enabler.abilities, &self.survey.recorded]
            .map(|abilities| abilities.property(name, 0).map(|has| has as u64 & bits == bits));
        (own == Some(true), recorded != Some(false) && !self.is_recording_device)
    }

    /// Whether the device has a property, and lacks bits of it that the recording one may have had.
    pub fn lacks_bits(&self, name: &str, bits: u64) -> bool {
        self.property(name).is_some() && self.has_bits(name, bits) == (false, true)
    }

    /// What the device allows, if that is too little.
    pub fn exceeded(&self, limit: Limit, uses: &Uses) -> Option<u64> {
        let (Limit(name, index), needed) = (limit, uses.limits.get(&limit)?.0);
        let [own, recorded] = [self.enabler.abilities, &self.survey.recorded]
            .map(|abilities| abilities.property(name, index.unwrap_or(0).into()).map(|value| value as u64));
        own.filter(|&own| own < needed.min(recorded.unwrap_or(needed)) && !self.is_recording_device)
    }

    /// The alignment that a texel view falls short of, if any (VUID-VkBufferViewCreateInfo-buffer-02750 and -02751).
    pub fn texel_misalignment(&mut self, usage: TexelUse, start: TexelOffset) -> Option<u64> {
        let misses = |alignment: &u64| !u64::from(start.offset).is_multiple_of(*alignment);
        let plain = self.property("minTexelBufferOffsetAlignment").filter(misses)?;
        let is_finer =
            self.enabler.feature(Feature("texelBufferAlignment")) || self.enabler.gpu.version >= ApiVersion::V1_3;
        let [bytes, single] = match usage {
            TexelUse::Uniform => {
                ["uniformTexelBufferOffsetAlignmentBytes", "uniformTexelBufferOffsetSingleTexelAlignment"]
            }
            TexelUse::Storage => {
                ["storageTexelBufferOffsetAlignmentBytes", "storageTexelBufferOffsetSingleTexelAlignment"]
            }
        }
        .map(|name| self.property(name).filter(|_| is_finer));
        let alignment = bytes.unwrap_or(plain).min(if single == Some(1) { start.unit.into() } else { u64::MAX });
        Some(alignment).filter(|alignment| misses(alignment) && !self.is_recording_device)
    }

    fn had_feature(&self, feature: Feature) -> bool {
        let implies = |implied: &(&str, Feature)| implied.1 == feature && self.survey.extensions.contains(implied.0);
        self.survey.features.contains(&feature) || IMPLIED.iter().any(implies)
    }

    fn had_provider(&self, name: &str) -> bool {
        let had_core =
            |version| self.survey.contents.devices.iter().any(|device| ApiVersion::of(device.api_version) >= version);
        ApiVersion::named(name).map_or_else(|| self.survey.extensions.contains(name), had_core)
    }

    pub fn feature(&mut self, feature: Feature, missing: Missing) -> Met {
        let counts = missing == Missing::Always || self.had_feature(feature);
        if self.enabler.feature_or_extension(feature) || !counts { Ok(()) } else { Err(feature.to_string()) }
    }

    /// Any one of these core versions and extensions.
    pub fn provider(&mut self, providers: &[&str], missing: Missing) -> Met {
        let counts = missing == Missing::Always || providers.iter().any(|name| self.had_provider(name));
        if self.enabler.any(providers) || !counts { Ok(()) } else { Err(best_name(providers)) }
    }

    /// A command, a struct or a value: its extension, and then its feature.
    pub fn item(&mut self, needs: Needs, providers: &[&str], missing: Missing) -> Met {
        let listed = match needs {
            Needs::Nothing => return Ok(()),
            Needs::Provider if providers.iter().any(|name| built_in::replaces(name)) => return Ok(()),
            Needs::Provider => None,
            Needs::Feature(name) => Some(Feature(name)),
        };
        // Shader objects bring the commands of every dynamic state with them.
        let providers: Vec<_> = match providers.contains(&SHADER_OBJECT) {
            true if self.uses_shader_objects() => vec![SHADER_OBJECT],
            _ => providers.iter().copied().filter(|&name| name != SHADER_OBJECT).collect(),
        };
        self.provider(&providers, missing)?;
        let in_core =
            providers.iter().any(|name| ApiVersion::named(name).is_some_and(|core| core <= self.enabler.gpu.version));
        let sole = features::sole_feature(&providers).filter(|&feature| !in_core || features::is_core(feature));
        listed
            .filter(|_| providers != [SHADER_OBJECT])
            .or(sole)
            .map_or(Ok(()), |feature| self.feature(feature, missing))
    }

    /// Whether the device lets a shader use it; if not, the name of what the program had and the device has not.
    pub fn spirv(&mut self, need: Option<&SpirvNeed>) -> Result<bool, String> {
        let mut missing = None;
        for enable in need.map_or(&[][..], |need| need.any_of) {
            let (met, had, name) = match *enable {
                Enable::Provider(name) => (self.enabler.provider(name), self.had_provider(name), best_name(&[name])),
                Enable::Feature { owner, name } => {
                    let feature = Feature::of(owner, name);
                    (self.enabler.feature_or_extension(feature), self.had_feature(feature), feature.to_string())
                }
                Enable::Property { name, value, .. } => {
                    let flag = EnumId::SubgroupFeatureFlagBits.info().values.iter().find(|flag| flag.name == value);
                    let (met, had) = self.has_bits(name, flag.map_or(1, |flag| flag.value as u64));
                    (met, had, flag.map_or(name, |flag| flag.name).to_string())
                }
            };
            if met {
                return Ok(true);
            }
            missing = missing.or(had.then_some(name));
        }
        missing.map_or(Ok(false), Err)
    }
}
