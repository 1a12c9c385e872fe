//! Events that a batch sets where its stamps would be, for finding the call that hangs. Lavapipe reads no query until
//! the device is idle, but any driver tells at once whether an event is set.

use super::queries::{BatchQueries, Timed};
use crate::{
    device::Device,
    error::Result,
    measure::{Script, Slot},
    os::SharedProgress,
};
use ash::vk;
use std::sync::Arc;

/// A command buffer, or calls that could not be cut apart.
pub struct Marked {
    pub first: Timed,
    /// How many calls follow the first.
    pub more: usize,
    slots: [Slot; 2],
}

pub struct Marks {
    device: Arc<Device>,
    /// By slot, which is the order that they are set in.
    events: Vec<vk::Event>,
    spans: Vec<Marked>,
    progress: Arc<SharedProgress>,
}

impl Marks {
    /// The script's stamps must be outside render passes. None for a queue that cannot set events.
    pub fn new(
        (device, family): (&Arc<Device>, u32),
        script: &Script,
        queries: &BatchQueries,
        progress: &Arc<SharedProgress>,
    ) -> Result<Option<Self>> {
        if !device.family(family).queue_flags.intersects(vk::QueueFlags::GRAPHICS | vk::QueueFlags::COMPUTE) {
            return Ok(None);
        }
        // SAFETY: the description is whole.
        let events = script.slots.iter().map(|_| unsafe { device.raw.create_event(&Default::default(), None) });
        let buffers = script.spans.iter().zip(&queries.spans);
        let buffers = buffers.map(|(span, timed)| Marked { first: timed.what, more: 0, slots: [span.begin, span.end] });
        let calls = script.stretches.iter().filter(|stretch| !stretch.members.is_empty()).map(|stretch| Marked {
            first: queries.members[stretch.members.start].1,
            more: stretch.members.len() - 1,
            slots: [stretch.begin, stretch.end],
        });
        let spans = buffers.chain(calls).collect();
        let events = events.collect::<Result<_, _>>()?;
        Ok(Some(Self { device: device.clone(), events, spans, progress: progress.clone() }))
    }

    pub fn record(&self, buffer: vk::CommandBuffer, slot: Slot) {
        // SAFETY: the buffer is recording, outside a render pass.
        unsafe {
            self.device.raw.cmd_set_event(buffer, self.events[slot.index()], vk::PipelineStageFlags::ALL_COMMANDS)
        }
    }

    /// How many the device has set. Asking is a sign of life, since a wait that watches them can last long.
    pub fn passed(&self) -> usize {
        self.progress.beat();
        // SAFETY: the events live as long as their batch.
        self.events.partition_point(|&event| unsafe { self.device.raw.get_event_status(event) } == Ok(true))
    }

    /// The innermost span that has begun and not ended.
    pub fn current(&self) -> Option<&Marked> {
        let passed = self.passed();
        let open = self
            .spans
            .iter()
            .filter(|Marked { slots: [begin, end], .. }| begin.index() < passed && passed <= end.index());
        open.max_by_key(|span| span.slots[0].index())
    }

    /// The batch has finished.
    pub fn destroy(self) {
        // SAFETY: nothing uses them.
        self.events.iter().for_each(|&event| unsafe { self.device.raw.destroy_event(event, None) });
    }
}
