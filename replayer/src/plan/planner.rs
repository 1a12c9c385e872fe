//! The order in which a plan is made.

use super::{
    built_in,
    changes::Changes,
    differences,
    enabled::{Enabled, Enabler},
    features,
    findings::Findings,
    formats::Formats,
    offsets::AlignedCopies,
    queues::QueuePlan,
    records::Records,
    refusal::Refusal,
    requirements::Requirements,
    support::Support,
};
use crate::{
    gpu::{Abilities, ApiVersion, Feature, PhysicalDevice},
    survey::{CallPlace, Need, Survey, Uses},
};
use ash::vk;
use vklap_format::{results::Adjustment, schema::Command};

/// What the replay itself may use.
#[derive(Clone, Copy, Debug, Default)]
pub struct Extras {
    pub host_query_reset: bool,
    pub calibrated_timestamps: bool,
    pub pipeline_statistics: bool,
    pub buffer_device_address: bool,
}

pub(super) struct Planner<'a> {
    survey: &'a Survey,
    gpu: &'a PhysicalDevice<'a>,
    support: Support<'a>,
    changes: Changes,
    findings: Findings,
}

impl<'a> Planner<'a> {
    pub fn new(survey: &'a Survey, gpu: &'a PhysicalDevice, abilities: &'a Abilities) -> Self {
        let support = Support::new(survey, Enabler::new(gpu, abilities));
        Self { survey, gpu, support, changes: Changes::default(), findings: Findings::default() }
    }

    pub fn is_recording_device(&self) -> bool {
        self.support.is_recording_device
    }

    fn formats(&mut self) -> Formats<'_> {
        let Self { survey, gpu, support, changes, findings } = self;
        let (enabled, is_recording_device) = (&support.enabler.enabled, support.is_recording_device);
        Formats { survey, gpu, enabled, is_recording_device, changes, findings }
    }

    fn check(&mut self, uses: &Uses) {
        let Self { survey, support, changes, findings, .. } = self;
        Requirements { survey, support, changes, findings }.check(uses);
        self.formats().check(uses);
    }

    fn check_tiles(&mut self) {
        let text = |vk::Extent3D { width, height, depth }| format!("{width}x{height}x{depth}");
        for (need, &place) in &self.survey.uses.needs {
            let &Need::Tile(kind, aspects, recorded) = need else { continue };
            let usage = self.changes.image_usages.get(&kind).copied().unwrap_or(kind.usage);
            let own = self.gpu.tile((kind.format, kind.ty, kind.samples), usage, aspects);
            if own != Some(recorded) && self.support.enabler.enabled.has(Feature("sparseBinding")) {
                let instead = own.map(|own| format!(", not {}", text(own))).unwrap_or_default();
                let detail = format!(" of {} for VK_FORMAT_{:?}{instead}", text(recorded), kind.format);
                self.findings.lack(place, "a sparse block shape", detail);
            }
        }
    }

    /// All that the trace cannot run without.
    pub fn meet_needs(&mut self) -> Result<QueuePlan, Refusal> {
        let (survey, gpu) = (self.survey, self.gpu);
        let opening = survey.uses.needs.get(&Need::Command(Command::CreateDevice));
        // The replay's own calls need it, and so do the questions that it would take to find what else is missing.
        if gpu.version < ApiVersion::V1_1 {
            let place = opening.copied().unwrap_or(CallPlace { call: 1, element: 0, command: Command::CreateInstance });
            self.findings.lack(place, "Vulkan 1.1", " for the replay's own calls");
            return Err(Refusal::new(survey, gpu, self.findings.take_unmet()));
        }
        self.check(&survey.uses);
        self.formats().check_images();
        self.check_tiles();
        self.changes.aligned_copies = AlignedCopies::new(survey, &mut self.support);
        self.changes.aligned_copies.check(survey, &mut self.findings);
        let queues = QueuePlan::new(survey, gpu);
        queues.check(survey, gpu, &mut self.findings);
        let unmet = self.findings.take_unmet();
        if unmet.is_empty() { Ok(queues) } else { Err(Refusal::new(survey, gpu, unmet)) }
    }

    /// Shaders and pipelines that are never bound are built like the rest, unless the device cannot build them.
    pub fn try_idle_needs(&mut self) {
        self.check(&self.survey.idle_uses);
        for unmet in self.findings.take_unmet() {
            self.changes.skips_idle = true;
            let opening = "Pipelines that are never bound are not built, since some need what the device lacks";
            self.findings.note("shaders", opening, unmet.name);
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
        if self.support.property("robustBufferAccessUpdateAfterBind") == Some(0)
            && self.support.enabler.enabled.has(ROBUST[0])
        {
            let is_used =
                AFTER_BIND.iter().any(|&feature| self.survey.uses.needs.contains_key(&Need::Feature(feature)));
            let given_up = if is_used { &ROBUST[..] } else { &AFTER_BIND[..] };
            given_up.iter().for_each(|&feature| self.support.enabler.enabled.disable(feature));
        }
    }

    pub fn enable_extras(&mut self) -> Extras {
        self.changes.keeps_addresses = self.survey.follows_addresses
            && self.survey.has_captures
            && self.support.is_recording_driver()
            && self.support.enabler.capture_replay();
        let device = &mut self.support.enabler;
        // A device that has this must have it enabled (VUID-VkDeviceCreateInfo-pProperties-04451).
        if device.provider("VK_KHR_portability_subset") {
            // Other devices have these without being asked, so the program may not have asked.
            Feature::fields(features::PORTABILITY_SUBSET).for_each(|(feature, _)| _ = device.feature(feature));
        }
        self.changes.captures_statistics = device.feature(Feature("pipelineExecutableInfo"));
        Extras {
            host_query_reset: device.feature(Feature("hostQueryReset")),
            calibrated_timestamps: device.provider("VK_EXT_calibrated_timestamps")
                || device.provider("VK_KHR_calibrated_timestamps"),
            pipeline_statistics: device.feature(Feature("pipelineStatisticsQuery")),
            buffer_device_address: device.enabled.has(Feature("bufferDeviceAddress")),
        }
    }

    pub fn finish(self) -> (Enabled, Changes, Vec<Adjustment>) {
        let Self { survey, gpu, support, mut changes, mut findings } = self;
        let Enabler { abilities, enabled, .. } = support.enabler;
        changes.records = Records::new(survey, abilities, &enabled);
        changes.is_recording_device = support.is_recording_device;
        differences::note_extensions(survey, &enabled, &mut findings);
        differences::note_features(survey, &enabled, &mut findings);
        differences::note_subgroup_size(survey, abilities, &mut findings);
        let mut adjustments = built_in::adjustments(survey, gpu);
        adjustments.extend(built_in::of_addresses(survey, changes.keeps_addresses));
        adjustments.extend(findings.into_adjustments());
        (enabled, changes, adjustments)
    }
}
