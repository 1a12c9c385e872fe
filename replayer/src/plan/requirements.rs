//! Decides for each need whether the device meets it, something can stand in for it, or the trace cannot run.

use super::{
    changes::Changes,
    findings::Findings,
    support::{
        Met,
        Missing::{Always, IfEnabled},
        Support,
    },
};
use crate::{
    gpu::Feature,
    survey::{CallPlace, Limit, Need, Survey, Uses, ZERO_INITIALIZE, ZERO_INITIALIZED},
};
use ash::vk;
use spirv::Capability;
use vklap_format::{
    schema::{
        Command, EnumId, SPIRV_CAPABILITIES, SPIRV_EXTENSIONS, StructId,
        role::{Cmd, Role, Setting},
        rules::{self, Needs},
    },
    trace::UNRECORDED_IMPORT,
};

const PUSH_DESCRIPTOR_LAYOUT: (EnumId, i64) = (
    EnumId::DescriptorSetLayoutCreateFlagBits,
    vk::DescriptorSetLayoutCreateFlags::PUSH_DESCRIPTOR_KHR.as_raw() as i64,
);
const RAW_HOST_COPY: (EnumId, i64) = (EnumId::HostImageCopyFlagBits, vk::HostImageCopyFlagsEXT::MEMCPY.as_raw() as i64);
const ZEROING: [(EnumId, i64); 2] = [
    (EnumId::ImageLayout, ZERO_INITIALIZED.as_raw() as i64),
    (EnumId::MemoryAllocateFlagBits, ZERO_INITIALIZE.as_raw() as i64),
];
const TRIMMED: &str = "Taken out of shaders that declare them and do not use them";

/// Commands that other commands can stand in for exactly.
fn can_be_emulated(command: Command) -> bool {
    use Command::*;
    matches!(
        command,
        CmdDrawMultiEXT | CmdDrawMultiIndexedEXT | CmdBindIndexBuffer2 | CmdBindDescriptorSets2 | CmdPushConstants2
    )
}

/// Whether a command has no effect unless a pipeline declares its state dynamic, which is a need of its own.
fn is_only_dynamic_state(command: Command) -> bool {
    // This one sets the depth bias of Vulkan 1.0, which pipelines declare without its extension.
    command != Command::CmdSetDepthBias2EXT && command.role() == Role::Cmd(Cmd::SetState(Setting::Dynamic))
}

/// Any one of these takes SPIR-V 1.`minor`.
fn spirv_providers(minor: u8) -> &'static [&'static str] {
    match minor {
        0 => &[],
        1..=3 => &["VK_VERSION_1_1"],
        4 => &["VK_VERSION_1_2", "VK_KHR_spirv_1_4"],
        5 => &["VK_VERSION_1_2"],
        _ => &["VK_VERSION_1_3"],
    }
}

pub(super) struct Requirements<'a, 'device> {
    pub survey: &'a Survey,
    pub support: &'a mut Support<'device>,
    pub changes: &'a mut Changes,
    pub findings: &'a mut Findings,
}

/// What a struct imports memory from, if that is outside the process.
fn import_source(id: StructId) -> Option<&'static str> {
    match id {
        StructId::ImportMemoryFdInfoKHR => Some("file descriptor"),
        StructId::ImportMemoryWin32HandleInfoKHR | StructId::ImportMemoryWin32HandleInfoNV => Some("Win32 handle"),
        _ => None,
    }
}

impl Requirements<'_, '_> {
    pub fn check(&mut self, uses: &Uses) {
        for (need, &place) in &uses.needs {
            if let Err(name) = self.need(need, place) {
                self.findings.lack(place, name, "");
            }
        }
        for (&limit, &(needed, place)) in &uses.limits {
            let is_emulated = matches!(limit.0, "maxPushDescriptors" | "maxMultiDrawCount");
            if let Some(allowed) = self.support.exceeded(limit, uses).filter(|_| !is_emulated) {
                let index = limit.1.map_or(String::new(), |index| format!("[{index}]"));
                self.findings.lack(place, limit.0, format!("{index} of {needed}, not {allowed}"));
            }
        }
    }

    fn push_descriptors(&mut self) {
        let most = self.survey.uses.limits.get(&Limit("maxPushDescriptors", None)).map_or(0, |most| most.0);
        let native = self.support.enabler.feature_or_extension(Feature("pushDescriptor"))
            && self.support.property("maxPushDescriptors").is_none_or(|limit| most <= limit);
        if !native {
            self.changes.emulates_push_descriptors = true;
            self.findings.note("descriptors", "Replayed with ordinary descriptor sets", "push descriptors");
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
            CmdSetRayTracingPipelineStackSizeKHR if !self.support.is_recording_device => {
                self.changes.skipped.push(command);
                self.changes.drops_stack_sizes = true;
                self.findings.note("commands", "Skipped, so that the driver chooses", name);
                return Ok(());
            }
            _ if let Role::Refused(what) = command.role() => Err(what.into()),
            CmdDrawMultiEXT | CmdDrawMultiIndexedEXT
                if self.support.exceeded(Limit("maxMultiDrawCount", None), &self.survey.uses).is_some() =>
            {
                Err("maxMultiDrawCount".into())
            }
            _ => self.support.item(Needs::of_command(command), &providers, IfEnabled),
        };
        // Separate draws would all have the index zero.
        let uses = &self.survey.uses;
        let counts_draws = matches!(command, CmdDrawMultiEXT | CmdDrawMultiIndexedEXT)
            && uses.needs.contains_key(&Need::DrawIndex)
            && uses.reaches(Limit("maxMultiDrawCount", None), 2);
        match met {
            Err(_) if can_be_emulated(command) && !counts_draws => {
                self.changes.emulated.push(command);
                self.findings.note("commands", "Replayed with older commands that do the same", name);
            }
            Err(_) if is_only_dynamic_state(command) && !self.support.uses_shader_objects() => {
                self.changes.skipped.push(command);
                self.findings.note("commands", "Skipped, since no pipeline reads their state", name);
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
        let (owner, known) =
            narrow.and_then(|narrow| Some((narrow, narrow.info().find(value)?))).unwrap_or((id, known));
        if (id, value) == PUSH_DESCRIPTOR_LAYOUT {
            self.push_descriptors();
            return Ok(());
        }
        if ZEROING.contains(&(id, value)) {
            self.findings.note("memory", "Cleared by the replay as resources are bound", known.name);
            return Ok(());
        }
        if (id, value) == RAW_HOST_COPY && !self.support.is_recording_driver() {
            return Err(format!("{} with the recording driver's texel order", known.name));
        }
        let needs = Needs::of_value(owner, value);
        if matches!(needs, Needs::Feature("protectedMemory")) {
            self.changes.replace(id, value, 0);
            self.findings.note("memory", "Left out, since no replay protects its memory or its work", known.name);
            return Ok(());
        }
        let Some(stand_in) = rules::stand_in(owner, value) else {
            return self.support.item(needs, known.providers, IfEnabled);
        };
        // What can be left out goes even if the program had no right to it either.
        if self.support.item(needs, known.providers, Always).is_err() {
            self.changes.replace(id, value, stand_in);
            self.findings.note("flags", "Left out, since the device lacks them and nothing relies on them", known.name);
        }
        Ok(())
    }

    fn capability(&mut self, capability: Capability) -> Result<bool, String> {
        self.support.spirv(SPIRV_CAPABILITIES.iter().find(|need| need.name.parse() == Ok(capability)))
    }

    fn need(&mut self, need: &Need, place: CallPlace) -> Met {
        match *need {
            Need::Command(command) => self.command(command)?,
            Need::Struct(id)
                if let Some(source) = import_source(id)
                    && self.survey.contents.settings.iter().any(|(name, _)| name == UNRECORDED_IMPORT) =>
            {
                self.findings.lack(
                    place,
                    id.info().providers[0],
                    format!(" with the contents of the program's {source}"),
                )
            }
            Need::Struct(id) => self.support.item(Needs::of_struct(id), id.info().providers, IfEnabled)?,
            Need::Value(id, value) => self.value(id, value)?,
            Need::Feature(feature) => self.support.feature(feature, IfEnabled)?,
            Need::Provider(providers) => self.support.provider(providers, IfEnabled)?,
            Need::Property(name, bits) => {
                if self.support.lacks_bits(name, bits.into()) {
                    self.findings.lack(place, name, format!(" with {bits:#x}"));
                }
            }
            Need::SpirvVersion(minor) => self.support.provider(spirv_providers(minor), IfEnabled)?,
            Need::Capability(capability) => _ = self.capability(capability)?,
            Need::SpareCapability(capability) => {
                if self.capability(capability).is_err() {
                    self.changes.capabilities.push(capability);
                    self.findings.note("shaders", TRIMMED, format!("{capability:?}"));
                }
            }
            Need::SpirvExtension(ref name) => {
                match self.support.spirv(SPIRV_EXTENSIONS.iter().find(|need| need.name == &**name)) {
                    Err(_) if crate::spirv::is_removable(name) => {
                        self.changes.spirv_extensions.push(name.clone());
                        self.findings.note("shaders", TRIMMED, name);
                    }
                    met => _ = met?,
                }
            }
            Need::InlineShader => {
                if !["maintenance5", "graphicsPipelineLibrary"]
                    .into_iter()
                    .any(|name| self.support.enabler.enabled.has(Feature(name)))
                {
                    self.changes.makes_modules = true;
                    self.findings.note("shaders", "Given shader modules", "stages that hold their own code");
                }
            }
            // `Formats` checks these, once all that they may rely on is enabled.
            Need::Format(..) | Need::DepthBytes(_) => {}
            // The planner does.
            Need::Tile(..) => {}
            Need::SerialisedStructure => {
                if !self.support.is_recording_driver() {
                    self.findings.lack(place, "the recording's driver", ", for a serialised acceleration structure");
                }
            }
            Need::OnBothDevices(name) => {
                if self.support.property(name) == Some(0) {
                    self.findings.lack(place, name, "");
                } else if self.survey.recorded.property(name, 0) == Some(0.0) {
                    self.findings.lack(place, name, ", which the recording's device must have too");
                }
            }
            Need::AddressAlignment(name, multiple) => {
                let alignment = self.support.property(name).filter(|_| !self.support.is_recording_device);
                if let Some(alignment) = alignment.filter(|&alignment| alignment > multiple) {
                    self.findings.lack(place, name, format!(" of {multiple}, not {alignment}, in a descriptor buffer"));
                }
            }
            // These matter only to an emulation, which looks for them itself.
            Need::DrawIndex | Need::DynamicStorageOffset(_) => {}
            Need::DeviceGroup(size) => {
                self.findings.lack(place, "physicalDeviceCount", format!(" of {size}, for a device group's masks"))
            }
            Need::ShaderBinary => {
                if !self.support.is_recording_driver() {
                    self.findings.lack(place, "shaderBinaryUUID", " of the recording driver, for a binary shader");
                }
            }
            Need::SubgroupSize(_) | Need::Alignment(..) if self.support.is_recording_device => {}
            Need::TexelAlignment(usage, start) => {
                if let Some(alignment) = self.support.texel_misalignment(usage, start) {
                    let offset = 1 << start.offset.trailing_zeros();
                    let detail = format!(" of {offset}, not {alignment}, for a buffer that shaders may write");
                    self.findings.lack(place, "minTexelBufferOffsetAlignment", detail);
                }
            }
            Need::SubgroupSize(size) => {
                let [least, most] =
                    ["minSubgroupSize", "maxSubgroupSize"].map(|name| self.support.property(name).unwrap_or(0));
                if !(least..=most).contains(&size.into()) {
                    self.findings.lack(place, "requiredSubgroupSize", format!(" of {size}, not {least} to {most}"));
                }
            }
            Need::Alignment(name, offset) => {
                if let Some(alignment) = self.support.property(name).filter(|&alignment| alignment > offset) {
                    self.findings.lack(
                        place,
                        name,
                        format!(" of {offset}, not {alignment}, for a buffer that shaders may write"),
                    );
                }
            }
        }
        Ok(())
    }
}
