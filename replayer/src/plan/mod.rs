//! Sets a survey against a device: what to enable, what to change, or why the trace cannot run there.
//!
//! - `planner`: the order of the steps.
//! - `requirements`: each need met, worked around or refused.
//! - `formats`, `offsets`, `queues`: the subjects that are planned as a whole.
//! - `records`: the sizes of group handles and descriptors, there and here.
//! - `differences`: what the program had and the trace can do without.
//! - `support`: whether the device has a thing, and whether that counts.
//! - `enabled`, `features`: the device's extensions and features, and how they belong together.
//! - `built_in`: what every replay does without the driver.
//! - `changes`, `findings`, `refusal`: what comes of it, for the replay and for the user.
//!
//! Which feature each command, struct and value needs is in `format/schema/policy.txt`.

mod built_in;
mod changes;
mod differences;
mod enabled;
mod features;
mod findings;
mod formats;
mod offsets;
mod planner;
mod queues;
mod records;
mod refusal;
mod requirements;
mod support;
#[cfg(test)]
mod tests;

pub(crate) use changes::{Changes, Sharing};
pub(crate) use offsets::AlignedCopies;
pub use planner::Extras;
pub use queues::QueuePlan;
pub(crate) use records::Sizes;
pub use refusal::{Lack, Refusal};

use crate::{
    gpu::{Abilities, Feature, Gpu, Instance, PhysicalDevice},
    survey::{RecordedQueue, Survey},
};
use ash::prelude::VkResult;
use enabled::Enabled;
use planner::Planner;
use vklap_format::{
    results::Adjustment,
    schema::{Command, StructId, rules},
};
use vklap_format_released::schema as released;

pub struct Plan {
    pub adjustments: Vec<Adjustment>,
    pub queues: QueuePlan,
    pub extras: Extras,
    pub(crate) changes: Changes,
    enabled: Enabled,
    /// By [`StructId`].
    replayed: Vec<bool>,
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
            Abilities::of(gpu, |feature| survey.features.contains(&feature) || features::may_stand_for_core(feature));
        let mut planner = Planner::new(survey, gpu, &abilities);
        let queues = planner.meet_needs()?;
        planner.try_idle_needs();
        planner.reconcile_robustness();
        let extras = planner.enable_extras();
        let is_recording_device = planner.is_recording_device();
        let (enabled, changes, adjustments) = planner.finish();
        let replayed = StructId::ALL.iter().map(|&id| enabled.allows(id) && !rules::is_never_replayed(id)).collect();
        let run = Command::ALL.iter().map(|command| !changes.skipped.contains(command)).collect();
        let mut plan = Self { adjustments, queues, extras, changes, enabled, replayed, run };
        // The feature lets resources change family unannounced, and each driver says between which images may.
        let unannounced = Feature("maintenance9");
        if survey.features.contains(&unannounced) && !(is_recording_device && plan.enabled.has(unannounced)) {
            plan.share_resources(survey, "since the program had maintenance9");
        }
        // Clearing an image asks the same of it as filling it with what was saved.
        if survey.has_zeroed_images() {
            plan.allow_snapshots(survey);
        }
        Ok(plan)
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

    /// Has resources made so that their contents can be read and put back.
    pub(crate) fn allow_snapshots(&mut self, survey: &Survey) {
        if std::mem::replace(&mut self.changes.allows_snapshots, true) {
            return;
        }
        if survey.allocates_lazily {
            let text = "Lazily allocated memory is ordinary memory, so that its images can be saved.";
            self.adjustments.push(Adjustment { topic: "memory".into(), text: text.into() });
        }
        self.share_resources(survey, "so that those can be saved");
    }

    fn share_resources(&mut self, survey: &Survey, reason: &str) {
        let families: Vec<_> = self.queues.created().into_iter().map(|(family, _)| family).collect();
        let is_apart = |queue: &RecordedQueue| self.queues.family(queue.device, queue.family) != self.queues.general;
        if self.changes.sharing.is_none() && survey.queues.iter().any(is_apart) {
            self.changes.sharing = Some(Sharing { families, has_attachments: survey.transfers_attachments });
            let text = format!("Queue families share resources, {reason}; transfers of ownership are plain barriers.");
            self.adjustments.push(Adjustment { topic: "queues".into(), text });
        }
    }

    /// Each way in which the device addresses in a replay may be wrong.
    pub(crate) fn doubts<'a>(&self, survey: &'a Survey) -> &'a [String] {
        if self.changes.keeps_addresses { &[] } else { &survey.mends.doubts }
    }

    /// False for a struct that must be unlinked from every chain, since the device is not made to take it.
    pub(crate) fn takes(&self, id: StructId) -> bool {
        self.enabled.allows(id)
    }

    /// False for those, and for a struct that has no place in a replay on any device.
    #[inline]
    pub(crate) fn replays(&self, id: StructId) -> bool {
        self.replayed[id as usize]
    }

    /// False for a command that is harmless to skip on this device, and must be skipped.
    #[inline]
    pub(crate) fn executes(&self, command: Command) -> bool {
        self.run[command as usize]
    }
}

/// With the released schema's types.
impl Plan {
    /// False for a struct that must be unlinked from every chain, since the device is not made to take it.
    pub fn keeps(&self, id: released::StructId) -> bool {
        self.takes(id.into())
    }

    /// False for a command that is harmless to skip on this device, and must be skipped.
    pub fn runs(&self, command: released::Command) -> bool {
        self.executes(command.into())
    }
}
