//! Decides for each need whether the device meets it, something can stand in for it, or the trace cannot run.
//!
//! A program that relies on what it never enabled, or goes past its own device's limits, ran all the same. So only
//! what the recording device promised can be the reason for a refusal.

use super::{
    Changes, built_in,
    enabled::{Enabler, IMPLIED},
    rules,
};
use crate::{
    gpu::{Abilities, ApiVersion, Feature, PhysicalDevice},
    survey::{CallPlace, Limit, Need, Survey, Uses},
};
use spirv::Capability;
use std::collections::{BTreeMap, BTreeSet};
use vklap_format::{
    results::Adjustment,
    schema::{Command, Enable, EnumId, Extension, SPIRV_CAPABILITIES, SPIRV_EXTENSIONS, SpirvNeed},
};

/// The name of what is missing.
pub(super) type Met = Result<(), String>;

const SHADER_OBJECT: &str = "VK_EXT_shader_object";

pub(super) struct Judge<'a> {
    pub survey: &'a Survey,
    pub gpu: &'a PhysicalDevice<'a>,
    pub enabler: Enabler<'a>,
    pub changes: Changes,
    pub skipped: Vec<Command>,
    /// Whether to count as missing what the recording device lacked too.
    is_strict: bool,
    /// Each with its name and detail.
    pub lacks: Vec<(CallPlace, String, String)>,
    /// By topic and opening words, the things that each adjustment lists.
    notes: BTreeMap<(&'static str, &'static str), BTreeSet<String>>,
}

/// The name to ask for: an extension rather than a core version, and Khronos's rather than a vendor's.
fn best_name(providers: &[&str]) -> String {
    let extensions = || providers.iter().filter(|name| ApiVersion::named(name).is_none());
    match extensions().find(|name| name.starts_with("VK_KHR")).or(extensions().next()).or(providers.first()) {
        Some(name) => ApiVersion::named(name).map_or(name.to_string(), |version| format!("Vulkan {version}")),
        None => String::new(),
    }
}

impl<'a> Judge<'a> {
    /// Starts from all that the program enabled and the device has, since features can change speed and results.
    pub fn new(survey: &'a Survey, gpu: &'a PhysicalDevice, abilities: &'a Abilities) -> Self {
        let (changes, skipped, is_strict, lacks, notes) = Default::default();
        let mut judge =
            Self { survey, gpu, enabler: Enabler::new(gpu, abilities), changes, skipped, is_strict, lacks, notes };
        for name in &survey.extensions {
            let promotions = std::iter::successors(Some(name.as_str()), |&name| Extension::named(name)?.promoted_to);
            promotions.into_iter().any(|name| judge.enabler.provider(name));
            IMPLIED.iter().filter(|implied| implied.0 == name).for_each(|implied| _ = judge.enabler.feature(implied.1));
        }
        for &feature in &survey.features {
            judge.enabler.feature(feature);
        }
        judge
    }

    pub fn note(&mut self, topic: &'static str, opening: &'static str, item: impl ToString) {
        self.notes.entry((topic, opening)).or_default().insert(item.to_string());
    }

    pub fn lack(&mut self, site: CallPlace, name: impl ToString, detail: impl ToString) {
        self.lacks.push((site, name.to_string(), detail.to_string()));
    }

    pub fn property(&self, name: &str) -> Option<u64> {
        self.enabler.abilities.property(name, 0).map(|value| value as u64)
    }

    /// Whether this device has them in a property, and whether the recording one may have.
    fn has_bits(&self, name: &str, bits: u64) -> (bool, bool) {
        let [own, recorded] = [self.enabler.abilities, &self.survey.recorded]
            .map(|abilities| abilities.property(name, 0).map(|has| has as u64 & bits == bits));
        (own == Some(true), recorded != Some(false))
    }

    pub fn is_recording_driver(&self) -> bool {
        let own = &self.gpu.properties;
        let own = (own.vendor_id, own.device_id, own.driver_version);
        self.survey.census.devices.iter().any(|known| (known.vendor_id, known.device_id, known.driver_version) == own)
    }

    fn had_feature(&self, feature: Feature) -> bool {
        let implies = |implied: &(&str, Feature)| implied.1 == feature && self.survey.extensions.contains(implied.0);
        self.is_strict || self.survey.features.contains(&feature) || IMPLIED.iter().any(implies)
    }

    fn had_provider(&self, name: &str) -> bool {
        let had_core =
            |version| self.survey.census.devices.iter().any(|device| ApiVersion::of(device.api_version) >= version);
        self.is_strict || ApiVersion::named(name).map_or_else(|| self.survey.extensions.contains(name), had_core)
    }

    /// Before a core version gave them features, some extensions were enough by themselves.
    fn enable(&mut self, feature: Feature) -> bool {
        self.enabler.feature(feature)
            || IMPLIED.iter().any(|implied| implied.1 == feature && self.enabler.provider(implied.0))
    }

    fn feature(&mut self, feature: Feature) -> Met {
        if self.enable(feature) || !self.had_feature(feature) { Ok(()) } else { Err(feature.to_string()) }
    }

    fn provider(&mut self, providers: &[&str]) -> Met {
        let met = self.enabler.any(providers) || !providers.iter().any(|name| self.had_provider(name));
        if met { Ok(()) } else { Err(best_name(providers)) }
    }

    fn uses_shader_objects(&self) -> bool {
        self.survey.uses.needs.contains_key(&Need::Command(Command::CreateShadersEXT))
    }

    /// A command, a struct or a value: its extension, and then its feature.
    pub fn item(&mut self, name: &str, providers: &[&str]) -> Met {
        let listed = rules::listed_feature(name);
        if rules::needs_nothing(name) || (listed.is_none() && providers.iter().any(|name| built_in::replaces(name))) {
            return Ok(());
        }
        // Shader objects bring the commands of every dynamic state with them.
        let providers: Vec<_> = match providers.contains(&SHADER_OBJECT) {
            true if self.uses_shader_objects() => vec![SHADER_OBJECT],
            _ => providers.iter().copied().filter(|&name| name != SHADER_OBJECT).collect(),
        };
        self.provider(&providers)?;
        let in_core = providers.iter().any(|name| ApiVersion::named(name).is_some_and(|core| core <= self.gpu.version));
        let sole = rules::sole_feature(&providers).filter(|&feature| !in_core || rules::is_core(feature));
        listed.filter(|_| providers != [SHADER_OBJECT]).or(sole).map_or(Ok(()), |feature| self.feature(feature))
    }

    fn push_descriptors(&mut self) {
        let most = self.survey.uses.limits.get(&Limit("maxPushDescriptors", None)).map_or(0, |most| most.0);
        let native = self.enable(Feature("pushDescriptor"))
            && self.property("maxPushDescriptors").is_none_or(|limit| most <= limit);
        if !native {
            self.changes.emulates_push_descriptors = true;
            self.note("descriptors", "Replayed with ordinary descriptor sets", "push descriptors");
        }
    }

    fn command(&mut self, command: Command) -> Met {
        use Command::*;
        let name = command.info().name;
        let providers: Vec<_> = command.spellings().flat_map(|spelling| spelling.info().providers).copied().collect();
        let met = match command {
            CmdPushDescriptorSet
            | CmdPushDescriptorSetWithTemplate
            | CmdPushDescriptorSet2
            | CmdPushDescriptorSetWithTemplate2 => {
                // All four are replayed as the first.
                self.push_descriptors();
                return Ok(());
            }
            CmdDrawMultiEXT | CmdDrawMultiIndexedEXT
                if self.exceeds(Limit("maxMultiDrawCount", None), &self.survey.uses).is_some() =>
            {
                Err("maxMultiDrawCount".into())
            }
            _ => self.item(name, &providers),
        };
        // Separate draws would all have the index zero.
        let uses = &self.survey.uses;
        let counts_draws = matches!(command, CmdDrawMultiEXT | CmdDrawMultiIndexedEXT)
            && uses.needs.contains_key(&Need::DrawIndex)
            && uses.reaches(Limit("maxMultiDrawCount", None), 2);
        match met {
            Err(_) if rules::can_be_emulated(command) && !counts_draws => {
                self.changes.emulated.push(command);
                self.note("commands", "Replayed with older commands that do the same", name);
            }
            Err(_) if rules::sets_dynamic_state(command) && !self.uses_shader_objects() => {
                self.skipped.push(command);
                self.note("commands", "Skipped, since no pipeline reads their state", name);
            }
            other => return other,
        }
        Ok(())
    }

    fn value(&mut self, id: EnumId, value: i64) -> Met {
        let Some(known) = id.info().find(value).filter(|_| value != 0) else { return Ok(()) };
        let narrow = match id {
            EnumId::BufferUsageFlagBits2 => Some(EnumId::BufferUsageFlagBits),
            EnumId::PipelineCreateFlagBits2 => Some(EnumId::PipelineCreateFlagBits),
            _ => None,
        };
        // Without VK_KHR_maintenance5 the wide flags move into the narrow ones, so those decide.
        let known = narrow.and_then(|narrow| narrow.info().find(value)).unwrap_or(known);
        if known.name == "VK_DESCRIPTOR_SET_LAYOUT_CREATE_PUSH_DESCRIPTOR_BIT" {
            self.push_descriptors();
            return Ok(());
        }
        if known.name == "VK_HOST_IMAGE_COPY_MEMCPY_BIT" && !self.is_recording_driver() {
            return Err(format!("{} with the recording driver's texel order", known.name));
        }
        let stand_in = rules::stand_in(known.name);
        // What can be left out goes even if the program had no right to it either.
        self.is_strict = stand_in.is_some();
        let met = self.item(known.name, known.providers);
        self.is_strict = false;
        match (met, stand_in) {
            (Err(_), Some(stand_in)) => {
                self.changes.replace(id, value, stand_in);
                self.note("flags", "Left out, since the device lacks them and nothing relies on them", known.name);
                Ok(())
            }
            (met, _) => met,
        }
    }

    /// Whether the device lets a shader use it; if not, the name of what the program had and the device has not.
    fn spirv(&mut self, need: Option<&SpirvNeed>) -> Result<bool, String> {
        let mut missing = None;
        for enable in need.map_or(&[][..], |need| need.any_of) {
            let (met, had, name) = match *enable {
                Enable::Provider(name) => (self.enabler.provider(name), self.had_provider(name), best_name(&[name])),
                Enable::Feature { owner, name } => {
                    let feature = Feature::of(owner, name);
                    (self.enable(feature), self.had_feature(feature), feature.to_string())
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

    fn capability(&mut self, capability: Capability) -> Result<bool, String> {
        self.spirv(SPIRV_CAPABILITIES.iter().find(|need| need.name.parse() == Ok(capability)))
    }

    fn need(&mut self, need: &Need, site: CallPlace) -> Met {
        const TRIMMED: &str = "Taken out of shaders that declare them and do not use them";
        match *need {
            Need::Command(command) => self.command(command)?,
            Need::Struct(id) => self.item(id.info().name, id.info().providers)?,
            Need::Value(id, value) => self.value(id, value)?,
            Need::Feature(feature) => self.feature(feature)?,
            Need::Provider(providers) => self.provider(providers)?,
            Need::Property(name, bits) => {
                if self.property(name).is_some() && self.has_bits(name, bits.into()) == (false, true) {
                    self.lack(site, name, format!(" with {bits:#x}"));
                }
            }
            Need::Format(format, tiling, features) => self.format(format, tiling, features, site),
            Need::DepthBytes(format) => self.depth_bytes(format, site),
            Need::SpirvVersion(minor) => self.provider(match minor {
                0 => &[],
                1..=3 => &["VK_VERSION_1_1"],
                4 => &["VK_VERSION_1_2", "VK_KHR_spirv_1_4"],
                5 => &["VK_VERSION_1_2"],
                _ => &["VK_VERSION_1_3"],
            })?,
            Need::Capability(capability) => _ = self.capability(capability)?,
            Need::SpareCapability(capability) => {
                if self.capability(capability).is_err() {
                    self.changes.capabilities.push(capability);
                    self.note("shaders", TRIMMED, format!("{capability:?}"));
                }
            }
            Need::SpirvExtension(ref name) => {
                match self.spirv(SPIRV_EXTENSIONS.iter().find(|need| need.name == &**name)) {
                    Err(_) if crate::spirv::is_removable(name) => {
                        self.changes.spirv_extensions.push(name.clone());
                        self.note("shaders", TRIMMED, name);
                    }
                    met => _ = met?,
                }
            }
            Need::InlineShader => {
                if !["maintenance5", "graphicsPipelineLibrary"]
                    .into_iter()
                    .any(|name| self.enabler.enabled.has(Feature(name)))
                {
                    self.changes.makes_modules = true;
                    self.note("shaders", "Given shader modules", "stages that hold their own code");
                }
            }
            // These matter only to an emulation, which looks for them itself.
            Need::DrawIndex | Need::DynamicStorageOffset(_) => {}
            Need::ShaderBinary => {
                if !self.is_recording_driver() {
                    self.lack(site, "shaderBinaryUUID", " of the recording driver, for a binary shader");
                }
            }
            Need::SubgroupSize(size) => {
                let [least, most] = ["minSubgroupSize", "maxSubgroupSize"].map(|name| self.property(name).unwrap_or(0));
                if !(least..=most).contains(&size.into()) {
                    self.lack(site, "requiredSubgroupSize", format!(" of {size}, not {least} to {most}"));
                }
            }
            Need::Alignment(name, offset) => {
                if let Some(alignment) = self.property(name).filter(|&alignment| alignment > offset) {
                    self.lack(
                        site,
                        name,
                        format!(" of {offset}, not {alignment}, for a buffer that shaders may write"),
                    );
                }
            }
        }
        Ok(())
    }

    /// What the device allows, if that is too little.
    fn exceeds(&self, limit: Limit, uses: &Uses) -> Option<u64> {
        let (Limit(name, index), needed) = (limit, uses.limits.get(&limit)?.0);
        let [own, recorded] = [self.enabler.abilities, &self.survey.recorded]
            .map(|abilities| abilities.property(name, index.unwrap_or(0).into()).map(|value| value as u64));
        own.filter(|&own| own < needed.min(recorded.unwrap_or(needed)))
    }

    pub fn uses(&mut self, uses: &Uses) {
        self.substitute_depth_formats(uses);
        for (need, &site) in &uses.needs {
            if let Err(name) = self.need(need, site) {
                self.lack(site, name, "");
            }
        }
        for (&limit, &(needed, site)) in &uses.limits {
            let is_emulated = matches!(limit.0, "maxPushDescriptors" | "maxMultiDrawCount");
            if let Some(allowed) = self.exceeds(limit, uses).filter(|_| !is_emulated) {
                let index = limit.1.map_or(String::new(), |index| format!("[{index}]"));
                self.lack(site, limit.0, format!("{index} of {needed}, not {allowed}"));
            }
        }
    }

    /// Shaders and pipelines that are never bound are built like the rest, unless the device cannot build them.
    pub fn idle_uses(&mut self) {
        self.uses(&self.survey.idle_uses);
        for (_, name, _) in std::mem::take(&mut self.lacks) {
            self.changes.skips_idle = true;
            self.note(
                "shaders",
                "Pipelines that are never bound are not built, since some need what the device lacks",
                name,
            );
        }
    }

    /// Some devices cannot have robust buffers that are updated after they are bound
    /// (VUID-VkDeviceCreateInfo-robustBufferAccess-10247). Robustness gives way only if such updates are used.
    pub fn reconcile_robustness(&mut self) {
        const AFTER_BIND: [Feature; 4] = [
            Feature("descriptorBindingUniformBufferUpdateAfterBind"),
            Feature("descriptorBindingStorageBufferUpdateAfterBind"),
            Feature("descriptorBindingUniformTexelBufferUpdateAfterBind"),
            Feature("descriptorBindingStorageTexelBufferUpdateAfterBind"),
        ];
        const ROBUST: [Feature; 2] = [Feature("robustBufferAccess"), Feature("robustBufferAccess2")];
        if self.property("robustBufferAccessUpdateAfterBind") == Some(0) && self.enabler.enabled.has(ROBUST[0]) {
            let is_used =
                AFTER_BIND.iter().any(|&feature| self.survey.uses.needs.contains_key(&Need::Feature(feature)));
            let given_up = if is_used { &ROBUST[..] } else { &AFTER_BIND[..] };
            given_up.iter().for_each(|&feature| self.enabler.enabled.disable(feature));
        }
    }

    pub fn adjustments(&mut self) -> Vec<Adjustment> {
        let survey = self.survey;
        for name in survey.extensions.iter().filter(|name| !built_in::replaces(name)) {
            let mut promotions =
                std::iter::successors(Some(name.as_str()), |&name| Extension::named(name)?.promoted_to);
            match promotions.find(|name| self.enabler.enabled.provides(name)) {
                Some(same) if same == name => {}
                Some(newer) => {
                    self.note("extensions", "Used under another name", format!("{name} ({})", best_name(&[newer])))
                }
                None => self.note(
                    "extensions",
                    "Not enabled, since the device lacks them and the trace can do without",
                    name,
                ),
            }
        }
        for &feature in survey.features.iter().filter(|&&feature| built_in::passes_on(feature)) {
            let opening = match self.enabler.enabled.has(feature) {
                true => continue,
                false if rules::is_unseen(feature) => {
                    "The device lacks these, so output may differ if shaders rely on them"
                }
                false => "Not enabled, since the device lacks them and the trace can do without",
            };
            self.note("features", opening, feature);
        }
        let sizes = [&survey.recorded, self.enabler.abilities].map(|abilities| abilities.property("subgroupSize", 0));
        let uses_subgroups =
            survey.uses.needs.keys().any(|need| matches!(need, Need::Property("subgroupSupportedStages", _)));
        if let [Some(recorded), Some(own)] = sizes
            && uses_subgroups
            && recorded != own
        {
            self.note("shaders", "Subgroups have another size, so output may differ", format!("{own}, not {recorded}"));
        }
        let adjustment = |((topic, opening), items): ((&str, &str), BTreeSet<String>)| Adjustment {
            topic: topic.into(),
            text: format!("{opening}: {}.", Vec::from_iter(items).join(", ")),
        };
        std::mem::take(&mut self.notes).into_iter().map(adjustment).collect()
    }
}
