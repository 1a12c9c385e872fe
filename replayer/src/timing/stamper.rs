//! Writes one batch's timestamps, and keeps the sheet that says what they stand for.

use super::{
    labels::Labels,
    sheet::{QueryPools, Sheet, Slots, Span, statistics},
    sites::{SiteKey, Sites},
};
use crate::{commands::full_barrier, device::Device, error::Result};
use ash::vk::{self, Handle};
use vklap_format::{
    FrameNumber,
    results::{Execution, Level, PathId, PipelineId, QueueId, SiteId, SiteKind},
    schema::Spelling,
};

/// The start of a span.
#[derive(Clone, Copy, Debug, Default)]
pub struct Mark {
    slots: Slots,
    execution: u32,
    index: u32,
}

pub struct Place {
    pub frame: FrameNumber,
    pub submission: u32,
    pub queue: QueueId,
}

pub struct Stamper<'a> {
    device: &'a Device,
    sites: &'a mut Sites,
    labels: &'a mut Labels,
    pools: &'a mut QueryPools,
    executed: &'a mut [u64],
    /// None outside the measured frames.
    level: Option<Level>,
    place: Place,
    sheet: Sheet,
    buffer: vk::CommandBuffer,
    /// Inside a render pass, how many views it has.
    views: Option<u32>,
    /// The execution and action index of the innermost command buffer, and of those around it.
    here: Mark,
    outer: Vec<Mark>,
    /// At the `pass` level, the label regions that are open in this command buffer.
    regions: Vec<(PathId, Option<Mark>)>,
}

impl<'a> Stamper<'a> {
    #[allow(clippy::too_many_arguments)]
    pub(super) fn new(
        device: &'a Device,
        sites: &'a mut Sites,
        labels: &'a mut Labels,
        pools: &'a mut QueryPools,
        executed: &'a mut [u64],
        level: Option<Level>,
        place: Place,
        sheet: Sheet,
    ) -> Self {
        let (buffer, here, outer, regions) = Default::default();
        Self { device, sites, labels, pools, executed, level, place, sheet, buffer, views: None, here, outer, regions }
    }

    pub fn level(&self) -> Option<Level> {
        self.level
    }

    #[inline]
    pub fn times_calls(&self) -> bool {
        self.level.is_some_and(Level::times_calls)
    }

    pub fn is_counting(&self) -> bool {
        self.sheet.counts
    }

    pub fn sites(&mut self) -> &mut Sites {
        self.sites
    }

    pub fn set_buffer(&mut self, buffer: vk::CommandBuffer) {
        self.buffer = buffer;
    }

    pub fn set_views(&mut self, views: Option<u32>) {
        self.views = views;
    }

    pub fn enter(&mut self, recorded: vk::CommandBuffer, fill: u32) {
        let inner = Mark { execution: self.sheet.executions.len() as u32, ..Mark::default() };
        self.outer.push(std::mem::replace(&mut self.here, inner));
        if self.level.is_some() {
            let Place { frame, submission, queue } = self.place;
            self.sheet.executions.push(Execution { frame, submission, queue, command_buffer: recorded.as_raw(), fill });
        }
    }

    pub fn leave(&mut self) {
        self.here = self.outer.pop().unwrap_or_default();
    }

    #[inline]
    pub fn selects(&self, command: Spelling) -> bool {
        self.sites.selects(command, self.labels.path())
    }

    /// Whether `--only` asks for the draws of a pass that begins here.
    pub fn may_select_within(&self) -> bool {
        ["vkCmdDraw", "vkCmdDrawIndexed"].into_iter().filter_map(Spelling::named).any(|draw| self.selects(draw))
    }

    /// Counts an action command as executed if it is among those measured, and says whether it is.
    #[inline]
    pub fn count(&mut self, command: Spelling) -> bool {
        let is_measured = self.level.is_some() && self.selects(command);
        self.executed[command.index()] += u64::from(is_measured);
        is_measured
    }

    #[inline]
    pub fn next_index(&mut self) {
        self.here.index += 1;
    }

    pub fn key(&self, kind: SiteKind, command: Spelling, pipeline: Option<PipelineId>) -> SiteKey {
        SiteKey { kind, command: Some(command), path: self.labels.path(), pipeline }
    }

    pub fn site(
        &mut self,
        key: SiteKey,
        pass: Option<SiteId>,
        details: impl FnOnce() -> (Option<String>, String),
    ) -> SiteId {
        self.sites.next(key, pass, details)
    }

    /// Writes a timestamp for when all earlier work has finished.
    pub fn mark(&mut self) -> Result<Mark> {
        if !self.sheet.is_usable || self.sheet.counts {
            return Ok(self.here);
        }
        let (slots, pool, query) = self.sheet.reserve(self.device, self.pools, self.views.unwrap_or(1))?;
        // SAFETY: the buffer is recording, and the queries are reset before it runs.
        unsafe {
            self.device.raw.cmd_write_timestamp(self.buffer, vk::PipelineStageFlags::BOTTOM_OF_PIPE, pool, query)
        };
        // A software driver queues the stamp for its rasteriser, and runs dispatches and copies ahead of that queue. It has
        // no overlap to lose, so a barrier may force the stamp out. The `isolated` level has barriers of its own.
        let is_software = self.device.gpu.properties.device_type == vk::PhysicalDeviceType::CPU;
        if is_software && self.views.is_none() && self.level != Some(Level::Isolated) {
            full_barrier(self.device, self.buffer);
        }
        Ok(Mark { slots, ..self.here })
    }

    /// Ends the span that began at `mark`.
    pub fn close(&mut self, site: SiteId, Mark { slots: begin, execution, index }: Mark) -> Result {
        if !self.sheet.counts {
            let end = self.mark()?.slots;
            self.sheet.spans.push(Span { site, execution, index, begin, end });
        }
        Ok(())
    }

    /// None where the queue or the driver cannot count that kind of call.
    pub fn begin_count(&mut self, is_dispatch: bool) -> Result<Option<Mark>> {
        let counts_dispatches =
            statistics(self.device).contains(&vk::QueryPipelineStatisticFlags::COMPUTE_SHADER_INVOCATIONS);
        if !self.sheet.is_usable || (is_dispatch && !counts_dispatches) {
            return Ok(None);
        }
        let (slots, pool, query) = self.sheet.reserve(self.device, self.pools, self.views.unwrap_or(1))?;
        // SAFETY: as in `mark`, and no other statistics query is active.
        unsafe { self.device.raw.cmd_begin_query(self.buffer, pool, query, vk::QueryControlFlags::empty()) };
        Ok(Some(Mark { slots, ..self.here }))
    }

    pub fn end_count(&mut self, site: SiteId, Mark { slots, execution, index }: Mark) {
        let (pool, query) = self.sheet.locate(slots.first);
        // SAFETY: that query is active.
        unsafe { self.device.raw.cmd_end_query(self.buffer, pool, query) };
        self.sheet.spans.push(Span { site, execution, index, begin: slots, end: slots });
    }

    pub fn begin_label(&mut self, label: &str) -> Result {
        self.labels.begin(self.sites, label);
        self.follow_labels()
    }

    pub fn end_label(&mut self) -> Result {
        self.labels.end();
        self.follow_labels()
    }

    /// At the `pass` level, opens and closes spans until they match the labels that are open.
    pub fn follow_labels(&mut self) -> Result {
        if self.level != Some(Level::Pass) {
            return Ok(());
        }
        self.close_regions(self.labels.paths().len())?;
        while let Some(&path) = self.labels.paths().get(self.regions.len()) {
            let mark = self.sites.selects_label(path).then(|| self.mark()).transpose()?;
            self.regions.push((path, mark));
        }
        Ok(())
    }

    /// Ends this command buffer's part of each open region.
    pub fn close_labels(&mut self) -> Result {
        self.close_regions(0)
    }

    fn close_regions(&mut self, keep: usize) -> Result {
        while self.regions.len() > keep {
            if let Some((path, Some(mark))) = self.regions.pop() {
                let site = self.sites.next(SiteKey::label(path), None, Default::default);
                self.close(site, mark)?;
            }
        }
        Ok(())
    }

    pub fn finish(self) -> Sheet {
        self.sheet
    }
}
