//! Sets a survey against a device: what to enable, what to leave out, or why the trace cannot run there.

mod enabled;
mod queues;
mod standing;

pub use queues::QueuePlan;

use crate::{
    gpu::{Abilities, Feature, Gpu, Instance},
    survey::Survey,
};
use ash::prelude::VkResult;
use enabled::{Enabled, Enabler};
use vklap_format::{
    results::Adjustment,
    schema::{Command, StructId},
};

/// What the device lacks.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Refusal(String);

/// What the replay itself may use.
#[derive(Clone, Copy, Debug, Default)]
pub struct Extras {
    pub host_query_reset: bool,
    pub calibrated_timestamps: bool,
    pub pipeline_statistics: bool,
    pub buffer_device_address: bool,
}

pub struct Plan {
    pub adjustments: Vec<Adjustment>,
    pub queues: QueuePlan,
    pub extras: Extras,
    enabled: Enabled,
    /// By [`StructId`].
    kept: Vec<bool>,
}

impl Plan {
    pub fn new(survey: &Survey, instance: &Instance, gpu: &Gpu) -> Result<Self, Refusal> {
        let abilities = Abilities::query(instance, gpu);
        let mut enabler = Enabler::new(gpu, &abilities);
        for name in &survey.extensions {
            enabler.provider(name);
        }
        for &feature in &survey.features {
            enabler.feature(feature);
        }
        let extras = Extras {
            host_query_reset: enabler.feature(Feature("hostQueryReset")),
            calibrated_timestamps: enabler.any(&["VK_EXT_calibrated_timestamps"])
                || enabler.any(&["VK_KHR_calibrated_timestamps"]),
            pipeline_statistics: enabler.feature(Feature("pipelineStatisticsQuery")),
            buffer_device_address: enabler.enabled.has(Feature("bufferDeviceAddress")),
        };
        let enabled = enabler.enabled;
        let kept = StructId::ALL.iter().map(|id| enabled.provides_any(id.info().providers)).collect();
        Ok(Self { adjustments: Vec::new(), queues: QueuePlan::new(survey, gpu), extras, enabled, kept })
    }

    pub fn create_device(&self, instance: &Instance, gpu: &Gpu) -> VkResult<ash::Device> {
        self.enabled.create_device(instance, gpu, &self.queues)
    }

    /// False for a struct that must be unlinked from every chain.
    #[inline]
    pub fn keeps(&self, id: StructId) -> bool {
        self.kept[id as usize]
    }

    /// False for a command that is harmless to skip on this device, and must be skipped.
    #[inline]
    pub fn runs(&self, _command: Command) -> bool {
        true
    }
}
