//! The extensions and features that the replay's device is created with.

use super::{
    built_in,
    features::{IMPLIED, PREREQUISITES},
    queues::QueuePlan,
};
use crate::gpu::{Abilities, ApiVersion, Feature, Gpu, PhysicalDevice, StructChain};
use ash::{prelude::VkResult, vk};
use std::{
    collections::{BTreeMap, BTreeSet},
    ffi::CString,
};
use vklap_format::schema::{Extension, StructId, rules};

/// An extension, then what it was promoted to, and so on up to a core version.
pub(super) fn promotions(extension: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(extension), |&name| Extension::named(name)?.promoted_to)
}

pub(super) fn is_from_khronos(extension: &str) -> bool {
    extension.split('_').nth(1) == Some("KHR")
}

#[derive(Clone, Default)]
pub(super) struct Enabled {
    version: ApiVersion,
    extensions: BTreeSet<&'static str>,
    features: BTreeMap<Feature, StructId>,
}

/// Builds an [`Enabled`]. Each method says whether the device has the thing, and enables it if so.
pub(super) struct Enabler<'a> {
    pub gpu: &'a Gpu,
    pub abilities: &'a Abilities,
    pub enabled: Enabled,
}

impl<'a> Enabler<'a> {
    pub fn new(gpu: &'a Gpu, abilities: &'a Abilities) -> Self {
        Self { gpu, abilities, enabled: Enabled { version: gpu.version, ..Enabled::default() } }
    }

    /// A core version or an extension, with all that it depends on.
    pub fn provider(&mut self, name: &str) -> bool {
        if self.enabled.provides(name) {
            return true;
        }
        let Some(extension) = Extension::named(name) else { return false };
        if extension.hidden.is_some() || !self.gpu.offers(name) || built_in::replaces(name) {
            return false;
        }
        let before = self.enabled.clone();
        self.enabled.extensions.insert(extension.name);
        if !extension.depends.is_none_or(|mut rest| self.dependencies(&mut rest)) {
            self.enabled = before;
            return false;
        }
        for &(_, feature) in IMPLIED.iter().filter(|implied| implied.0 == name) {
            self.feature(feature);
        }
        true
    }

    /// An extension that the program enabled, under its own name or a later one, with the features that it means.
    pub fn recorded_extension(&mut self, name: &str) {
        promotions(name).any(|name| self.provider(name));
        for &(_, feature) in IMPLIED.iter().filter(|implied| implied.0 == name) {
            self.feature(feature);
        }
    }

    /// One of `providers`: what is enabled already if that will do, and otherwise the newest extension.
    pub fn any(&mut self, providers: &[&str]) -> bool {
        providers.is_empty()
            || providers.iter().any(|name| self.enabled.provides(name))
            || providers.iter().filter(|name| is_from_khronos(name)).any(|name| self.provider(name))
            || providers.iter().any(|name| self.provider(name))
    }

    /// Takes an expression of the registry off the front of `rest`, up to its closing parenthesis.
    fn dependencies(&mut self, rest: &mut &str) -> bool {
        let (mut met, mut operator) = (true, '+');
        loop {
            // Once one alternative is met, the others must enable nothing.
            let before = (met && operator == ',').then(|| self.enabled.clone());
            let term = if let Some(inner) = rest.strip_prefix('(') {
                *rest = inner;
                self.dependencies(rest)
            } else {
                let name;
                (name, *rest) = rest.split_at(rest.find(['+', ',', ')']).unwrap_or(rest.len()));
                let core = Extension::named(name).and_then(|extension| extension.promoted_to);
                core.is_some_and(|core| self.enabled.provides(core) && !self.gpu.offers(name)) || self.provider(name)
            };
            if let Some(before) = before {
                self.enabled = before;
            }
            met = if operator == '+' { met && term } else { met || term };
            let mut characters = rest.chars();
            let next = characters.next();
            *rest = characters.as_str();
            match next {
                Some(next @ ('+' | ',')) => operator = next,
                _ => return met,
            }
        }
    }

    pub fn feature(&mut self, feature: Feature) -> bool {
        if self.enabled.has(feature) {
            return true;
        }
        let Some(holder) = self.abilities.holder_of(feature) else { return false };
        let mut prerequisites = PREREQUISITES.iter().filter(|pair| pair.0 == feature.0);
        let usable = !rules::is_never_enabled(feature.0)
            && self.any(holder.info().providers)
            && prerequisites.all(|pair| self.feature(Feature(pair.1)));
        if usable {
            self.enabled.features.insert(feature, holder);
        }
        usable
    }

    /// The one feature of that kind that a replay has a use for, if device addresses are enabled.
    pub fn capture_replay(&mut self) -> bool {
        let feature = Feature("bufferDeviceAddressCaptureReplay");
        let holder = self.abilities.holder_of(feature).filter(|_| self.enabled.has(Feature("bufferDeviceAddress")));
        self.enabled.features.extend(holder.map(|holder| (feature, holder)));
        holder.is_some()
    }

    /// A feature, or an extension that was enough by itself before a core version gave it that feature.
    pub fn feature_or_extension(&mut self, feature: Feature) -> bool {
        self.feature(feature) || IMPLIED.iter().any(|implied| implied.1 == feature && self.provider(implied.0))
    }
}

impl Enabled {
    pub fn provides(&self, name: &str) -> bool {
        ApiVersion::named(name).map_or_else(|| self.extensions.contains(name), |version| version <= self.version)
    }

    pub fn provides_any(&self, providers: &[&str]) -> bool {
        providers.is_empty() || providers.iter().any(|name| self.provides(name))
    }

    pub fn has(&self, feature: Feature) -> bool {
        self.features.contains_key(&feature)
    }

    /// Whether a struct may be in a chain.
    pub fn allows(&self, id: StructId) -> bool {
        let guard = match id {
            StructId::BufferUsageFlags2CreateInfo | StructId::PipelineCreateFlags2CreateInfo => Some("maintenance5"),
            StructId::PipelineRobustnessCreateInfo => Some("pipelineRobustness"),
            StructId::SamplerBorderColorComponentMappingCreateInfoEXT => Some("borderColorSwizzle"),
            _ => None,
        };
        self.provides_any(id.info().providers) && guard.is_none_or(|name| self.has(Feature(name)))
    }

    pub fn disable(&mut self, feature: Feature) {
        self.features.remove(&feature);
    }

    /// # Safety
    /// This and `queues` were made for `gpu`, and the device does not outlive its instance.
    pub unsafe fn create_device(&self, gpu: &PhysicalDevice, queues: &QueuePlan) -> VkResult<ash::Device> {
        let (mut core, mut chain) = (vk::PhysicalDeviceFeatures::default(), StructChain::default());
        for (&feature, &holder) in &self.features {
            let at =
                if holder == StructId::PhysicalDeviceFeatures { (&raw mut core).cast() } else { chain.node(holder) };
            for (_, field) in Feature::fields(holder).filter(|member| member.0 == feature) {
                // SAFETY: `at` is a `holder`, and the field is one of its booleans.
                unsafe { *at.add(field.offset.into()).cast() = vk::TRUE };
            }
        }
        let names: Vec<_> = self.extensions.iter().filter_map(|&name| CString::new(name).ok()).collect();
        let names: Vec<_> = names.iter().map(|name| name.as_ptr()).collect();
        let created = queues.created();
        let priorities = vec![1.0; created.iter().map(|&(_, count)| count as usize).max().unwrap_or(0)];
        let queue = |&(family, count): &(u32, u32)| {
            vk::DeviceQueueCreateInfo::default()
                .queue_family_index(family)
                .queue_priorities(&priorities[..count as usize])
        };
        let queues: Vec<_> = created.iter().map(queue).collect();
        let info = vk::DeviceCreateInfo { p_next: chain.head(), ..Default::default() };
        let info = info.queue_create_infos(&queues).enabled_extension_names(&names).enabled_features(&core);
        // SAFETY: all that `info` points to is alive, and holds only what this device offers.
        unsafe { gpu.instance().raw().create_device(gpu.handle, &info, None) }
    }
}
