//! Sets in descriptor buffers. Each that a batch binds gets a place in one buffer of the batch's own, in this device's layout.

use super::{
    jobs::{self, Job},
    plan::{Arguments, Draft, Source},
    workspace::Area,
    writes::Moment,
};
use crate::{
    adapt::set_shapes::{Binding, descriptor_kind},
    error::{Fault, Result, unknown},
    plan::Sizes,
    state::POINTS,
    survey::DESCRIPTOR_USAGE,
};
use ash::vk::{self, DeviceAddress, Handle};
use std::collections::BTreeMap;

/// A live layout, and a recorded address.
type Set = (vk::DescriptorSetLayout, DeviceAddress);

#[derive(Default)]
pub struct Sets {
    /// None until a buffer is bound.
    used: Option<u64>,
    /// Of the last set, at the most that its layout may hold.
    end: u64,
    buffers: Vec<DeviceAddress>,
    /// By bind point and number.
    bound: BTreeMap<(usize, u32), Set>,
    /// When those were last seen to be up to date.
    pub checked: Moment,
}

/// A binding of variable size may end with the buffer.
fn count_within((binding, offset): (&Binding, u64), source: Source, recorded: &Sizes) -> u64 {
    source.left.saturating_sub(offset).checked_div(binding.stride(recorded)).unwrap_or(0).min(binding.count.into())
}

fn binding_job(draft: &mut Draft, (binding, offset): (&Binding, u64), (source, target): (Source, u64)) -> Result<Job> {
    let (device, records) = (&*draft.live.device, &draft.live.device.plan.changes.records);
    let [from, to] = [&records.recorded, &records.live].map(|sizes| binding.stride(sizes));
    let count = count_within((binding, offset), source, &records.recorded);
    let (source, target) = (source.live.wrapping_add(offset), target + binding.offset);
    if binding.types.is_empty() {
        return Ok(Job { flags: jobs::INTO_SETS, ..Job::copy(source, target, count) });
    }
    let [source_stride, target_stride, count] = [from, to, count].map(|number| number as u32);
    let mut job = Job {
        source,
        target,
        source_stride,
        target_stride,
        count,
        ..draft.with_dictionary(&draft.live.relocation.descriptors)?
    };
    (job.last_bytes, job.value, job.flags) = (source_stride, target_stride / 4, jobs::INTO_SETS);
    // The longest first, since its start may look like a shorter one.
    let mut types = binding.types.clone();
    types.sort_by_key(|&ty| std::cmp::Reverse(records.recorded.descriptor(ty)));
    job.keys.iter_mut().zip(types).for_each(|(key, ty)| *key = descriptor_kind(device, ty));
    Ok(job)
}

impl Sets {
    /// A real command buffer begins.
    pub fn clear(&mut self) {
        self.bound.clear();
    }

    pub fn bind_buffers(&mut self, addresses: Vec<DeviceAddress>) {
        self.used.get_or_insert(0);
        self.buffers = addresses;
    }

    /// Returns its offset.
    fn translate(&mut self, draft: &mut Draft, (layout, address): Set) -> Result<u64> {
        let (live, used) = (draft.live, self.used.get_or_insert(0));
        let (Some(shape), records) =
            (live.cache.descriptions.set_shapes.get(&layout), &live.device.plan.changes.records)
        else {
            return Ok(0);
        };
        let (placed, source) = (|| shape.placed(&records.recorded), draft.find(address));
        // A set that no shader uses may be anywhere.
        let ends = |binding @ (it, offset): (&Binding, u64)| {
            let count = source.map_or(0, |source| count_within(binding, source, &records.recorded));
            (offset.saturating_add(count * it.stride(&records.recorded)), it.offset + count * it.stride(&records.live))
        };
        let (size, own_size) = placed().map(ends).fold((0, 1), |most, it| (it.0.max(most.0), it.1.max(most.1)));
        let since = source.map(|source| draft.since(source, size)).unwrap_or_default();
        let place = |_: &mut Draft| {
            self.end = self.end.max(*used + shape.size);
            Ok(std::mem::replace(used, (*used + own_size).next_multiple_of(records.set_alignment)))
        };
        let fill = |draft: &mut Draft, target| {
            let Some(source) = source else { return Ok(Vec::new()) };
            placed().map(|binding| binding_job(draft, binding, (source, target))).collect()
        };
        draft.translate(([address, layout.as_raw(), jobs::INTO_SETS.into(), 0], since), place, fill)
    }

    /// `layout` is live. Each place is the index of a buffer, and an offset in it.
    pub fn set_offsets(
        &mut self,
        draft: &mut Draft,
        (stages, layout): (vk::ShaderStageFlags, vk::PipelineLayout),
        (first, places): (u32, Vec<(u32, u64)>),
    ) -> Result<Arguments> {
        let layouts =
            draft.live.cache.descriptions.set_layouts.get(&layout).ok_or_else(|| unknown("a pipeline layout"))?;
        let mut offsets = Vec::new();
        for (number, (buffer, offset)) in (first..u32::MAX).zip(places) {
            let start = self.buffers.get(buffer as usize).ok_or_else(|| unknown("a descriptor buffer"))?;
            let set = (layouts.get(number as usize).copied().unwrap_or_default(), start.wrapping_add(offset));
            let points = POINTS.iter().enumerate().filter(|(_, point)| stages.intersects(point.1));
            self.bound.extend(points.map(|(point, _)| ((point, number), set)));
            offsets.push(self.translate(draft, set)?);
        }
        Ok(Arguments::Offsets(offsets))
    }

    /// Before work that reads the sets which are bound, and that may have been written since.
    pub fn refresh(&mut self, draft: &mut Draft) -> Result {
        if std::mem::replace(&mut self.checked, draft.writes.latest) != draft.writes.latest {
            Vec::from_iter(self.bound.values().copied())
                .into_iter()
                .try_for_each(|set| self.translate(draft, set).map(drop))?;
        }
        Ok(())
    }

    /// Makes the buffer, and returns its address.
    pub fn finish(self, draft: &mut Draft) -> Result<DeviceAddress> {
        let (Some(used), records) = (self.used, &draft.live.device.plan.changes.records) else { return Ok(0) };
        let used = used.max(self.end);
        if used > records.most_descriptors {
            let most = records.most_descriptors;
            return Err(Fault::Unsupported(format!(
                "a descriptor buffer may have {most} bytes, and one batch's sets take {used}"
            )));
        }
        Ok(draft.room(Area::Work(DESCRIPTOR_USAGE), used.max(1), records.set_alignment)?.address)
    }
}
