//! Which queue of the device stands in for each recorded one.

use super::findings::Findings;
use crate::{
    gpu::Gpu,
    survey::{FamilyUse, Survey},
};
use ash::vk::{self, QueueFlags};
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::BTreeMap;

#[derive(Clone, Copy, Debug)]
struct Placed {
    family: u32,
    /// Where its queue 0 goes. Recorded families that share a family take different queues while there are any.
    first: u32,
}

#[derive(Clone, Debug, Default)]
pub struct QueuePlan {
    /// A family that can do everything the device can. Its queue 0 is always created.
    pub general: u32,
    /// Its queue 0 binds sparse memory for the queues that cannot. Only semaphores order binds, on any queue.
    pub binding: Option<u32>,
    placed: FxHashMap<(vk::Device, u32), Placed>,
    counts: BTreeMap<u32, u32>,
}

/// Graphics and compute; any family that has either can also transfer.
fn kind(flags: QueueFlags) -> QueueFlags {
    flags & (QueueFlags::GRAPHICS | QueueFlags::COMPUTE)
}

/// Barriers may name any stage that the recorded family had, so its stand-in has them all if the device allows.
fn fits(family: &vk::QueueFamilyProperties, used: &FamilyUse) -> bool {
    let any_texel = vk::Extent3D { width: 1, height: 1, depth: 1 };
    family.queue_flags.intersects(QueueFlags::GRAPHICS | QueueFlags::COMPUTE | QueueFlags::TRANSFER)
        && family.queue_flags.contains(kind(used.flags))
        && (!used.copies_images || family.min_image_transfer_granularity == any_texel)
}

impl QueuePlan {
    pub(super) fn new(survey: &Survey, gpu: &Gpu) -> Self {
        let families = || (0u32..).zip(&gpu.families).filter(|(_, family)| family.queue_count > 0);
        let general = families().min_by_key(|(_, family)| {
            let lacks = |flag| !family.queue_flags.contains(flag);
            (lacks(QueueFlags::COMPUTE), lacks(QueueFlags::GRAPHICS), family.timestamp_valid_bits == 0)
        });
        let mut plan = Self { general: general.map_or(0, |(index, _)| index), ..Self::default() };
        let mut taken = FxHashMap::default();
        for (&(device, recorded), used) in &survey.families {
            let best = families().filter(|(_, family)| fits(family, used)).min_by_key(|(_, family)| {
                let flags = family.queue_flags;
                (family.timestamp_valid_bits == 0, kind(flags).as_raw().count_ones(), flags.as_raw().count_ones())
            });
            let family = best.map_or(plan.general, |(index, _)| index);
            let binds = |family: &vk::QueueFamilyProperties| family.queue_flags.contains(QueueFlags::SPARSE_BINDING);
            if used.binds_sparse && !binds(&gpu.families[family as usize]) {
                plan.binding = families().find(|(_, family)| binds(family)).map(|(index, _)| index);
            }
            let first: &mut u32 = taken.entry((device, family)).or_default();
            plan.placed.insert((device, recorded), Placed { family, first: *first });
            *first = first.saturating_add(used.queues);
            let count = plan.counts.entry(family).or_default();
            *count = (*count).max(*first).clamp(1, gpu.families[family as usize].queue_count);
        }
        for family in plan.binding.into_iter().chain([plan.general]) {
            plan.counts.entry(family).or_insert(1);
        }
        plan
    }

    /// Finds draws that no family can run, and notes the queues that are not as they were recorded.
    pub(super) fn check(&self, survey: &Survey, gpu: &Gpu, findings: &mut Findings) {
        for (&(device, recorded), used) in &survey.families {
            let family = self.family(device, recorded);
            let flags = gpu.families[family as usize].queue_flags;
            if let Some(place) = used.draws.filter(|_| !flags.contains(QueueFlags::GRAPHICS)) {
                findings.lack(place, "VK_QUEUE_GRAPHICS_BIT", "");
            }
            if used.binds_sparse && !flags.contains(QueueFlags::SPARSE_BINDING) {
                findings.note("queues", "Sparse binds run on another queue", format!("family {recorded}"));
            }
            if family != recorded || kind(flags) != kind(used.flags) {
                let item =
                    format!("{recorded} ({}) on {family} ({})", Gpu::family_kind(used.flags), Gpu::family_kind(flags));
                findings.note("queues", "Queue families run on others", item);
            }
        }
        let mut taken = FxHashSet::default();
        for queue in &survey.queues {
            if !taken.insert((queue.device, self.queue(queue.device, queue.family, queue.index))) {
                let item = format!("queue {} of family {}", queue.index, queue.family);
                findings.note("queues", "These share a queue with another, so their work cannot overlap", item);
            }
        }
    }

    /// `VK_QUEUE_FAMILY_IGNORED`, `_EXTERNAL` and `_FOREIGN_EXT` stay as they are.
    pub fn family(&self, device: vk::Device, recorded: u32) -> u32 {
        match self.placed.get(&(device, recorded)) {
            Some(placed) => placed.family,
            None if recorded >= vk::QUEUE_FAMILY_FOREIGN_EXT => recorded,
            None => self.general,
        }
    }

    /// The family and the index in it.
    pub fn queue(&self, device: vk::Device, recorded_family: u32, recorded_index: u32) -> (u32, u32) {
        self.placed.get(&(device, recorded_family)).map_or((self.general, 0), |placed| {
            (placed.family, placed.first.wrapping_add(recorded_index) % self.counts[&placed.family])
        })
    }

    /// Each family that is used, and how many of its queues.
    pub fn created(&self) -> Vec<(u32, u32)> {
        self.counts.iter().map(|(&family, &count)| (family, count)).collect()
    }
}
