//! Compares what the replay's device computed with what the recording's did, and takes screenshots.
//!
//! - `picture`: presented images as pixels, their differences and PNG files.
//! - `readback`: an image's bytes, copied off the device.

mod picture;
mod readback;

use crate::{
    adapt::{memory::Memory, queues::Ticket},
    engine::Engine,
    error::{Error, ErrorKind, Result, unknown},
};
use ash::vk::{self, Handle};
use picture::{Picture, Tolerance};
use rangemap::RangeMap;
use rustc_hash::FxHashMap;
use std::path::PathBuf;
use vklap_format::{
    FrameRange,
    codec::Decoded,
    schema::{Command, FormatInfo, HandleKind, args},
    trace::{Expected, Place},
};

/// What a range of memory holds, where that changes how it is compared.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Holds {
    /// Timestamps and statistics, which no replay repeats.
    Measurements,
    /// Texels that are not integers, which another device may round otherwise.
    Texels(vk::Format),
}

pub struct Inspector {
    verifies: bool,
    /// The replay's device or driver is not the recording's, so images get their tolerance.
    across_devices: bool,
    /// Until the first lap ends.
    screenshots: Option<PathBuf>,
    frames: FrameRange,
    /// Where the picture of a difference goes.
    difference: PathBuf,
    is_active: bool,
    laps: u32,
    holds: FxHashMap<vk::DeviceMemory, RangeMap<u64, Holds>>,
    /// What the next present of each swapchain should show.
    upcoming: FxHashMap<vk::SwapchainKHR, Vec<u8>>,
    /// In the last inspected lap.
    pub verified: u64,
    pub screenshots_taken: u64,
}

impl Inspector {
    pub fn new(
        verifies: bool,
        across_devices: bool,
        screenshots: Option<PathBuf>,
        frames: FrameRange,
        difference: PathBuf,
    ) -> Self {
        let (is_active, laps, holds, upcoming, verified, screenshots_taken) = Default::default();
        Self {
            verifies,
            across_devices,
            screenshots,
            frames,
            difference,
            is_active,
            laps,
            holds,
            upcoming,
            verified,
            screenshots_taken,
        }
    }

    pub fn begin_lap(&mut self, inspects: bool) {
        self.is_active = inspects && self.verifies;
        self.laps += 1;
        self.screenshots.take_if(|_| self.laps > 1);
        self.holds.clear();
        self.upcoming.clear();
        self.verified *= u64::from(!self.is_active);
    }

    #[inline]
    pub fn is_active(&self) -> bool {
        self.is_active
    }

    /// Notes what an action command puts into a buffer.
    pub fn observe(
        &mut self,
        call: &mut Decoded,
        memory: &Memory,
        query_types: &FxHashMap<vk::QueryPool, vk::QueryType>,
    ) {
        let texels = |image| {
            let format = memory.images.get(&image)?.format;
            FormatInfo::of(format)?
                .components
                .iter()
                .any(|c| !c.numeric.ends_with("INT"))
                .then_some(Holds::Texels(format))
        };
        let holding = |buffer| {
            let (allocation, range) = memory.range_of(buffer)?;
            self.holds.get(&allocation)?.overlapping(range).next().map(|(_, &holds)| holds)
        };
        // SAFETY: the pointers are decoded.
        let (buffer, part, holds) = unsafe {
            match call.command() {
                Command::CmdCopyQueryPoolResults => {
                    let a = call.args::<args::CmdCopyQueryPoolResults>();
                    let is_repeatable =
                        query_types.get(&a.query_pool) == Some(&vk::QueryType::OCCLUSION) && !self.across_devices;
                    // One result is at most eleven statistics and an availability, of eight bytes each.
                    let size = a
                        .stride
                        .saturating_mul(a.query_count.saturating_sub(1).into())
                        .saturating_add(if a.stride == 0 { 96 } else { a.stride.max(16) });
                    (
                        a.dst_buffer,
                        a.dst_offset..a.dst_offset.saturating_add(size),
                        (!is_repeatable).then_some(Holds::Measurements),
                    )
                }
                Command::CmdCopyImageToBuffer => {
                    let a = call.args::<args::CmdCopyImageToBuffer>();
                    (a.dst_buffer, 0..u64::MAX, texels(a.src_image))
                }
                Command::CmdCopyImageToBuffer2 => {
                    let Some(info) = call.args::<args::CmdCopyImageToBuffer2>().p_copy_image_to_buffer_info.as_ref()
                    else {
                        return;
                    };
                    (info.dst_buffer, 0..u64::MAX, texels(info.src_image))
                }
                // Query results often reach the host through a second buffer.
                Command::CmdCopyBuffer => {
                    let a = call.args::<args::CmdCopyBuffer>();
                    let Some(holds) = holding(a.src_buffer) else { return };
                    let regions = vklap_format::codec::pointers::slice(a.p_regions, a.region_count);
                    let (start, end) = (
                        regions.iter().map(|r| r.dst_offset).min(),
                        regions.iter().map(|r| r.dst_offset.saturating_add(r.size)).max(),
                    );
                    (a.dst_buffer, start.unwrap_or(0)..end.unwrap_or(0), Some(holds))
                }
                _ => return,
            }
        };
        let Some((allocation, whole)) = memory.range_of(buffer) else { return };
        let range = whole.start.saturating_add(part.start)..whole.start.saturating_add(part.end).min(whole.end);
        let map = self.holds.entry(allocation).or_default();
        match holds {
            _ if range.is_empty() => {}
            Some(holds) => map.insert(range, holds),
            None => map.remove(range),
        }
    }
}

impl Engine {
    fn mismatch(&self, what: String) -> Error {
        let (trace, device) = (self.trace.file().path().display(), self.device.gpu.describe().name);
        Error::new(ErrorKind::Verify, format!("{trace} gives different output on {device}, first in {what}"))
    }

    pub(crate) fn inspect_expected(&mut self, expected: &Expected) -> Result {
        if !self.inspector.is_active {
            return Ok(());
        }
        let handles = self.handles_of(expected.device)?;
        match expected.place {
            Place::Presented { swapchain, .. } => {
                let swapchain = handles.get(HandleKind::SwapchainKHR, swapchain);
                self.inspector.upcoming.insert(swapchain, expected.bytes.into());
                Ok(())
            }
            Place::Memory { memory, offset } => {
                self.verify_memory(expected, handles.get(HandleKind::DeviceMemory, memory), offset)
            }
        }
    }

    fn verify_memory(&mut self, expected: &Expected, memory: vk::DeviceMemory, offset: u64) -> Result {
        let wanted = self.lap.addresses.relocate_expected(offset, expected.bytes);
        let range = offset..offset.saturating_add(wanted.len() as u64);
        // Bytes that have no place here, like the padding of rows, compare equal.
        let mut found = wanted.to_vec();
        let allocation = self.memory.allocations.get_mut(&memory).ok_or_else(|| unknown("memory"))?;
        allocation
            .visit_homes(range.clone(), |at, live| found[(at - offset) as usize..][..live.len()].copy_from_slice(live));
        let linear = self.memory.linear_images(memory).map(|(range, format)| (range, Holds::Texels(format)));
        let noted = self
            .inspector
            .holds
            .get(&memory)
            .into_iter()
            .flat_map(|map| map.overlapping(&range))
            .map(|(r, &holds)| (r.clone(), holds));
        let mut compared = wanted.len();
        for (part, holds) in linear.chain(noted).filter(|(part, _)| part.start < range.end && range.start < part.end) {
            let part = (part.start.max(range.start) - offset) as usize..(part.end.min(range.end) - offset) as usize;
            let is_excused = match holds {
                Holds::Measurements => true,
                Holds::Texels(format) => {
                    self.inspector.across_devices
                        && Tolerance::of_texels(
                            format,
                            offset + part.start as u64,
                            &wanted[part.clone()],
                            &found[part.clone()],
                        )
                        .is_met()
                }
            };
            if is_excused {
                found[part.clone()].copy_from_slice(&wanted[part.clone()]);
                compared = compared.saturating_sub(if holds == Holds::Measurements { part.len() } else { 0 });
            }
        }
        let differing = || (0..).zip(found.iter().zip(&*wanted)).filter(|(_, (found, wanted))| found != wanted);
        let Some((first, _)) = (found != *wanted).then(|| differing().next()).flatten() else {
            self.inspector.verified += u64::from(compared > 0);
            return Ok(());
        };
        let (resource, count) = (self.name_place(expected.device, memory, offset + first)?, differing().count());
        let frame = self.awaited_frame();
        Err(self.mismatch(format!("frame {frame}: {resource}, where {count} of {} bytes differ", wanted.len())).into())
    }

    /// The resource that lies at `offset` of an allocation, as the program knew it.
    fn name_place(&self, device: u64, memory: vk::DeviceMemory, offset: u64) -> Result<String> {
        let handles = self.handles_of(device)?;
        let name = |kind, recorded: u64| {
            handles.name(kind, recorded).map_or(format!("{recorded:#x}"), |name| format!("\"{name}\""))
        };
        let in_buffer = handles.recorded(HandleKind::Buffer).into_iter().find_map(|recorded| {
            let (within, range) = self.memory.range_of(handles.get(HandleKind::Buffer, recorded))?;
            (within == memory && range.contains(&offset))
                .then(|| format!("buffer {} at byte {}", name(HandleKind::Buffer, recorded), offset - range.start))
        });
        let recorded = handles
            .recorded(HandleKind::DeviceMemory)
            .into_iter()
            .find(|&r| handles.live(HandleKind::DeviceMemory, r) == memory.as_raw());
        Ok(in_buffer.unwrap_or_else(|| {
            format!("memory {} at byte {offset}", name(HandleKind::DeviceMemory, recorded.unwrap_or(0)))
        }))
    }

    /// `image` is the one at `position` in a present that `ticket` stands for.
    pub(crate) fn inspect_present(
        &mut self,
        ticket: Ticket,
        swapchain: vk::SwapchainKHR,
        image: vk::Image,
        position: usize,
    ) -> Result {
        let (frame, expected) = (self.frame(), self.inspector.upcoming.remove(&swapchain));
        let folder = self.inspector.screenshots.clone().filter(|_| self.inspector.frames.contains(frame));
        if expected.is_none() && folder.is_none() {
            return Ok(());
        }
        self.wait(ticket)?;
        let found = readback::read(&self.device, &mut self.memory, &self.queues.all[ticket.queue.index()], image)?;
        if let Some(folder) = folder {
            let suffix = if position == 0 { String::new() } else { format!("-{}", position + 1) };
            found.save(&folder.join(format!("frame-{:04}{suffix}.png", frame.0)))?;
            self.inspector.screenshots_taken += 1;
        }
        let Some(bytes) = expected else { return Ok(()) };
        self.inspector.verified += 1;
        if bytes == found.bytes {
            return Ok(());
        }
        let wanted = Picture { bytes, ..found };
        let tolerance = Tolerance::of_pictures(&wanted, &found);
        if self.inspector.across_devices && tolerance.is_met() {
            return Ok(());
        }
        wanted.save_difference(&found, &self.inspector.difference)?;
        let how = tolerance.describe(self.inspector.across_devices);
        Err(self
            .mismatch(format!(
                "frame {frame}: the presented image, where {how}. See {}",
                self.inspector.difference.display()
            ))
            .into())
    }
}
