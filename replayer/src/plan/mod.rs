//! Sets a survey against a device: what to enable, what to change, or why the trace cannot run there.
//!
//! - `judge`, `rules`: each need met, worked around or refused.
//! - `formats`, `offsets`, `queues`: the subjects that are judged as a whole.
//! - `enabled`: the device's extensions and features.
//! - `built_in`: what every replay does without the driver.
//! - `refusal`: saying what is missing.

mod built_in;
mod enabled;
mod formats;
mod judge;
mod offsets;
mod queues;
mod refusal;
mod rules;
#[cfg(test)]
mod tests;

pub(crate) use offsets::AlignedCopies;
pub use queues::QueuePlan;
pub use refusal::{Lack, Refusal};

use crate::{
    gpu::{Abilities, Feature, Gpu, Instance, PhysicalDevice},
    survey::{ImageKind, Survey},
};
use ash::{prelude::VkResult, vk};
use enabled::Enabled;
use judge::Judge;
use rustc_hash::FxHashMap;
use vklap_format::{
    results::Adjustment,
    schema::{Command, EnumId, StructId},
};

/// What the replay itself may use.
#[derive(Clone, Copy, Debug, Default)]
pub struct Extras {
    pub host_query_reset: bool,
    pub calibrated_timestamps: bool,
    pub pipeline_statistics: bool,
    pub buffer_device_address: bool,
}

/// How recorded calls are rewritten for the device. All is empty on the device that recorded them.
#[derive(Default)]
pub(crate) struct Changes {
    /// By enum: values or single flags, and what takes their place.
    values: FxHashMap<EnumId, Vec<(i64, i64)>>,
    /// What is left of the usage of images that the device cannot make with all of it.
    pub image_usages: FxHashMap<ImageKind, vk::ImageUsageFlags>,
    /// To be trimmed from shaders.
    pub capabilities: Vec<spirv::Capability>,
    pub spirv_extensions: Vec<Box<str>>,
    /// Commands that are replayed by way of others.
    pub emulated: Vec<Command>,
    pub emulates_push_descriptors: bool,
    /// A stage that holds its code gets a module.
    pub makes_modules: bool,
    /// The survey's idle shaders and pipelines are not created.
    pub skips_idle: bool,
    pub aligned_copies: AlignedCopies,
}

impl Changes {
    fn replace(&mut self, id: EnumId, recorded: i64, with: i64) {
        let pairs = self.values.entry(id).or_default();
        if !pairs.contains(&(recorded, with)) {
            pairs.push((recorded, with));
        }
    }

    /// Whether decoding has anything to change in a call's plain arguments.
    pub fn touches_arguments(&self) -> bool {
        !self.values.is_empty() || !self.aligned_copies.buffers.is_empty()
    }

    pub fn value(&self, id: EnumId, recorded: i64) -> i64 {
        let Some(pairs) = self.values.get(&id) else { return recorded };
        if !id.info().is_flags {
            return pairs.iter().find(|pair| pair.0 == recorded).map_or(recorded, |pair| pair.1);
        }
        if id == EnumId::ShaderStageFlagBits && recorded == i64::from(vk::ShaderStageFlags::ALL.as_raw()) {
            return recorded;
        }
        pairs.iter().filter(|pair| recorded & pair.0 != 0).fold(recorded, |flags, pair| flags & !pair.0 | pair.1)
    }
}

/// The calls that [`Survey::idle`] numbers.
pub(crate) fn creates_shaders(command: Command) -> bool {
    matches!(command, Command::CreateShaderModule | Command::CreateGraphicsPipelines | Command::CreateComputePipelines)
}

pub struct Plan {
    pub adjustments: Vec<Adjustment>,
    pub queues: QueuePlan,
    pub extras: Extras,
    pub(crate) changes: Changes,
    enabled: Enabled,
    /// By [`StructId`].
    kept: Vec<bool>,
    /// By [`Command`].
    run: Vec<bool>,
}

impl Plan {
    #[deprecated(note = "trusts that `gpu` is unchanged and belongs to `instance`; use `Plan::for_device`")]
    pub fn new(survey: &Survey, instance: &Instance, gpu: &Gpu) -> Result<Self, Refusal> {
        // SAFETY: not upheld here, which is why this is deprecated.
        Self::for_device(survey, &unsafe { PhysicalDevice::from_parts(instance, gpu) })
    }

    pub fn for_device(survey: &Survey, gpu: &PhysicalDevice) -> Result<Self, Refusal> {
        let abilities =
            Abilities::of(gpu, |feature| survey.features.contains(&feature) || rules::may_stand_for_core(feature));
        let mut judge = Judge::new(survey, gpu, &abilities);
        judge.uses(&survey.uses);
        judge.images();
        judge.offsets();
        let queues = judge.queues();
        if !judge.lacks.is_empty() {
            return Err(Refusal::new(survey, gpu, judge.lacks));
        }
        judge.idle_uses();
        judge.reconcile_robustness();
        let device = &mut judge.enabler;
        device.provider("VK_KHR_portability_subset");
        let extras = Extras {
            host_query_reset: device.feature(Feature("hostQueryReset")),
            calibrated_timestamps: device.provider("VK_EXT_calibrated_timestamps")
                || device.provider("VK_KHR_calibrated_timestamps"),
            pipeline_statistics: device.feature(Feature("pipelineStatisticsQuery")),
            buffer_device_address: device.enabled.has(Feature("bufferDeviceAddress")),
        };
        let adjustments = built_in::adjustments(survey, gpu).into_iter().chain(judge.adjustments()).collect();
        let Judge { enabler, changes, skipped, .. } = judge;
        let enabled = enabler.enabled;
        let kept = StructId::ALL.iter().map(|&id| rules::is_usable(&enabled, id)).collect();
        let run = Command::ALL.iter().map(|command| !skipped.contains(command)).collect();
        Ok(Self { adjustments, queues, extras, changes, enabled, kept, run })
    }

    #[deprecated(
        note = "trusts that the plan and `gpu` are unchanged and belong to `instance`, which the device can outlive; \
                use `Plan::create_device_on`"
    )]
    pub fn create_device(&self, instance: &Instance, gpu: &Gpu) -> VkResult<ash::Device> {
        // SAFETY: not upheld here, which is why this is deprecated.
        unsafe { self.create_device_on(&PhysicalDevice::from_parts(instance, gpu)) }
    }

    /// # Safety
    /// The plan was made for `gpu`, and its `queues` are unchanged. The caller destroys the device before the instance
    /// is dropped, and does not use it after that.
    pub unsafe fn create_device_on(&self, gpu: &PhysicalDevice) -> VkResult<ash::Device> {
        // SAFETY: the caller's promise.
        unsafe { self.enabled.create_device(gpu, &self.queues) }
    }

    /// False for a struct that must be unlinked from every chain.
    #[inline]
    pub fn keeps(&self, id: StructId) -> bool {
        self.kept[id as usize]
    }

    /// False for a command that is harmless to skip on this device, and must be skipped.
    #[inline]
    pub fn runs(&self, command: Command) -> bool {
        self.run[command as usize]
    }
}
