//! The comparisons, and what is said of a difference.

use super::{
    holdings::{Holdings, Holds},
    host_copy,
    picture::{Picture, Tolerance},
    readback,
};
use crate::{
    adapt::{ADDRESS_BYTES, DeviceIndex, Handles, Live},
    device::Device,
    error::{Error, ErrorKind, Fault, Result, unknown},
    survey::Survey,
};
use ash::vk::{self, Handle};
use rangemap::RangeSet;
use rustc_hash::FxHashMap;
use std::{
    ops::Range,
    path::{Path, PathBuf},
};
use vklap_format::{
    FrameNumber, FrameRange,
    codec::{self, Arena, Verbatim},
    schema::HandleKind,
    trace::{BlockCall, Expected, PhysicalDevice, Place},
    view::View,
};

/// What the records so far say about the output to come.
#[derive(Clone, Default)]
pub struct Expectations {
    holdings: Holdings,
    /// What the next present of each swapchain should show.
    upcoming: FxHashMap<vk::SwapchainKHR, Vec<u8>>,
    /// What the next host copy from each image should give, by recorded device and image.
    copied: FxHashMap<(u64, u64), Vec<u8>>,
}

/// An image that its queue has finished presenting.
pub struct Presented {
    pub frame: FrameNumber,
    pub swapchain: vk::SwapchainKHR,
    pub image: vk::Image,
    /// Among the swapchains of its call.
    pub position: usize,
    /// With its family.
    pub queue: (u32, vk::Queue),
}

pub struct Verifier {
    pub is_active: bool,
    /// It follows what buffers hold even while it is not active.
    pub notes_writes: bool,
    pub expectations: Expectations,
    /// Where screenshots go, and of which frames.
    pub screenshots: Option<(PathBuf, FrameRange)>,
    /// Where the picture of a difference goes.
    pub difference: Option<PathBuf>,
    /// The frame whose first presented image is `kept`.
    pub keeps: Option<FrameNumber>,
    pub kept: Option<Picture>,
    pub verified: u64,
    pub screenshots_taken: u64,
    /// The replay's device or driver is not the recording's, so images get their tolerance.
    pub across_devices: bool,
    /// How the message about a difference begins.
    opening: String,
}

/// The resource that lies at `offset` of an allocation, as the program knew it.
fn name_place(live: &Live, handles: &Handles, recorded_memory: u64, offset: u64) -> String {
    let name = |kind, recorded: u64| {
        handles.name(kind, recorded).map_or(format!("{recorded:#x}"), |name| format!("\"{name}\""))
    };
    let memory = handles.get(HandleKind::DeviceMemory, recorded_memory);
    let in_buffer = handles.all(HandleKind::Buffer).find_map(|(recorded, buffer)| {
        let (within, range) = live.memory.range_of(Handle::from_raw(buffer))?;
        (within == memory && range.contains(&offset))
            .then(|| format!("buffer {} at byte {}", name(HandleKind::Buffer, recorded), offset - range.start))
    });
    in_buffer.unwrap_or_else(|| format!("memory {} at byte {offset}", name(HandleKind::DeviceMemory, recorded_memory)))
}

impl Verifier {
    /// It does nothing until it is made active, or given a folder for screenshots.
    pub fn new(trace: &Path, survey: &Survey, device: &Device) -> Self {
        let own = &device.gpu.properties;
        let is_same = |recorded: &PhysicalDevice| {
            (recorded.vendor_id, recorded.device_id, recorded.driver_version, recorded.api_version)
                == (own.vendor_id, own.device_id, own.driver_version, own.api_version)
        };
        let has_foreign_contents = survey.contents.excerpt().is_some_and(|excerpt| excerpt.has_foreign_contents);
        let across_devices = has_foreign_contents || !survey.contents.devices.iter().all(is_same);
        let opening = format!("{} gives different output on {}", trace.display(), device.gpu.describe().name);
        let (is_active, expectations, screenshots, difference, verified, screenshots_taken) = Default::default();
        Self {
            keeps: None,
            kept: None,
            is_active,
            notes_writes: false,
            expectations,
            screenshots,
            difference,
            verified,
            screenshots_taken,
            across_devices,
            opening,
        }
    }

    fn mismatch(&self, frame: FrameNumber, what: String) -> Fault {
        Error::new(ErrorKind::Verify, format!("{}, first in frame {frame}: {what}", self.opening)).into()
    }

    /// Notes what the actions of a batch put into buffers.
    pub fn note_writes(&mut self, live: &Live, owner: DeviceIndex, calls: &[BlockCall]) -> Result {
        let mut arena = Arena::new();
        for call in calls {
            let call = codec::decode(call.spelling.command(), call.payload, &arena, &mut Verbatim)?;
            self.expectations.holdings.note(&call, live, &live.devices[owner], !self.across_devices);
            arena.reset();
        }
        Ok(())
    }

    /// The parts of `range` that hold no timestamps or statistics.
    pub fn repeatable(&self, memory: vk::DeviceMemory, range: Range<u64>) -> Vec<Range<u64>> {
        let held = self.expectations.holdings.within(memory, range.clone());
        let measured: RangeSet<_> =
            held.filter(|(_, holds)| *holds == Holds::Measurements).map(|(part, _)| part).collect();
        measured.gaps(&range).collect()
    }

    pub fn expect(&mut self, live: &mut Live, expected: &Expected, frame: FrameNumber) -> Result {
        if !self.is_active {
            return Ok(());
        }
        let handles = live.devices.of(expected.device)?;
        match expected.place {
            place if let Some(image) = place.copied_image() => {
                self.expectations.copied.insert((expected.device, image), expected.bytes.into());
                Ok(())
            }
            Place::Presented { swapchain, .. } => {
                self.expectations
                    .upcoming
                    .insert(handles.get(HandleKind::SwapchainKHR, swapchain), expected.bytes.into());
                Ok(())
            }
            Place::Memory { memory, offset } => {
                let allocation = handles.get(HandleKind::DeviceMemory, memory);
                let Some((first, count)) = self.compare(live, allocation, offset, expected.bytes)? else {
                    return Ok(());
                };
                let resource = name_place(live, live.devices.of(expected.device)?, memory, first);
                Err(self.mismatch(frame, format!("{resource}, where {count} of {} bytes differ", expected.bytes.len())))
            }
        }
    }

    /// The offset of the first byte that differs and how many do, if any does.
    fn compare(
        &mut self,
        live: &mut Live,
        memory: vk::DeviceMemory,
        offset: u64,
        recorded: &[u8],
    ) -> Result<Option<(u64, usize)>> {
        let (wanted, range) = (recorded, offset..offset.saturating_add(recorded.len() as u64));
        // An address may lie across either end. Bytes that have no place here, like the padding of rows, compare equal.
        let wide = offset.saturating_sub(ADDRESS_BYTES)..range.end.saturating_add(ADDRESS_BYTES);
        let before = (offset - wide.start) as usize;
        let mut found = [&[0; ADDRESS_BYTES as usize][..before], wanted, &[0; ADDRESS_BYTES as usize]].concat();
        let allocation = live.memory.allocations.get_mut(&memory).ok_or_else(|| unknown("memory"))?;
        allocation.visit_homes(wide.clone(), |at, live| {
            found[(at - wide.start) as usize..][..live.len()].copy_from_slice(live)
        });
        if found[before..][..wanted.len()] != *wanted {
            live.relocation.undo_as_in((before, wanted), &mut found);
        }
        let found = &mut found[before..][..wanted.len()];
        let linear = live.memory.linear_images(memory).map(|(range, format)| (range, Holds::Texels(format)));
        let noted = self.expectations.holdings.within(memory, range.clone());
        let mut compared = wanted.len();
        for (part, holds) in linear.chain(noted).filter(|(part, _)| part.start < range.end && range.start < part.end) {
            let start = part.start.max(range.start);
            let part = (start - offset) as usize..(part.end.min(range.end) - offset) as usize;
            let is_excused = match holds {
                Holds::Measurements => true,
                Holds::Texels(format) => {
                    self.across_devices
                        && Tolerance::of_texels(format, start, &wanted[part.clone()], &found[part.clone()]).is_met()
                }
            };
            if is_excused {
                found[part.clone()].copy_from_slice(&wanted[part.clone()]);
                compared = compared.saturating_sub(if holds == Holds::Measurements { part.len() } else { 0 });
            }
        }
        if found == wanted {
            self.verified += u64::from(compared > 0);
            return Ok(None);
        }
        let mut differing = (offset..).zip(found.iter().zip(wanted)).filter(|(_, (found, wanted))| found != wanted);
        Ok(differing.next().map(|(first, _)| (first, 1 + differing.count())))
    }

    pub fn awaits_host_copy(&self) -> bool {
        !self.expectations.copied.is_empty()
    }

    /// Repeats a copy from the image that was recorded as `image`, if there is a digest of it.
    pub fn see_host_copy(
        &mut self,
        live: &Live,
        (device, image): (u64, u64),
        info: View<vk::CopyImageToMemoryInfoEXT>,
        frame: FrameNumber,
    ) -> Result {
        let Some(wanted) = self.expectations.copied.remove(&(device, image)) else { return Ok(()) };
        let mut rest = &wanted[..];
        for (index, region) in host_copy::read(live, info, wanted.len())?.into_iter().enumerate() {
            let (own, size) = (rest, region.bytes.len());
            rest = &rest[size..];
            if let Some((first, count)) = region.difference(&own[..size], self.across_devices) {
                let name = live.devices.of(device)?.name(HandleKind::Image, image);
                let name = name.map_or(format!("{image:#x}"), |name| format!("\"{name}\""));
                let place = format!("the host copy from image {name}, at byte {first} of region {index}");
                return Err(self.mismatch(frame, format!("{place}, where {count} of {size} bytes differ")));
            }
        }
        self.verified += 1;
        Ok(())
    }

    /// Whether it must see the image that a swapchain presents now.
    pub fn wants(&self, swapchain: vk::SwapchainKHR, frame: FrameNumber) -> bool {
        self.expectations.upcoming.contains_key(&swapchain)
            || self.screenshot_folder(frame).is_some()
            || self.keeps == Some(frame)
    }

    fn screenshot_folder(&self, frame: FrameNumber) -> Option<&Path> {
        self.screenshots.as_ref().filter(|(_, frames)| frames.contains(frame)).map(|(folder, _)| &**folder)
    }

    pub fn see(
        &mut self,
        live: &mut Live,
        Presented { frame, swapchain, image, position, queue }: Presented,
    ) -> Result {
        let found = readback::read(live, queue, image)?;
        if let Some(folder) = self.screenshot_folder(frame) {
            let suffix = if position == 0 { String::new() } else { format!("-{}", position + 1) };
            found.save(&folder.join(format!("frame-{:04}{suffix}.png", frame.0)))?;
            self.screenshots_taken += 1;
        }
        if self.keeps == Some(frame) {
            self.kept.get_or_insert_with(|| Picture { bytes: found.bytes.clone(), ..found });
        }
        let Some(bytes) = self.expectations.upcoming.remove(&swapchain) else { return Ok(()) };
        self.verified += 1;
        if bytes == found.bytes {
            return Ok(());
        }
        let wanted = Picture { bytes, ..found };
        let tolerance = Tolerance::of_pictures(&wanted, &found);
        if self.across_devices && tolerance.is_met() {
            return Ok(());
        }
        let mut what = format!("the presented image, where {}", tolerance.describe(self.across_devices));
        if let Some(path) = &self.difference {
            let saved = wanted.save_difference(&found, path);
            what += &saved.map_or_else(|error| format!(". {error}"), |()| format!(". See {}", path.display()));
        }
        Err(self.mismatch(frame, what))
    }
}
