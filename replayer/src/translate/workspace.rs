//! The replayer's own memory for one batch, in chunks that later batches use again.

use crate::{
    device::{Device, OwnBuffer, heaps::Intent},
    error::Result,
};
use ash::vk::{BufferUsageFlags as Usage, DeviceAddress};

const LEAST_CHUNK: u64 = 1 << 20;
/// Of the chunks that no batch has.
const MOST_SPARE: u64 = 1 << 30;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Area {
    /// The host writes it, and the device reads it.
    Given,
    /// Only the device uses it, with this usage.
    Work(Usage),
    /// The device writes it, and the host reads it.
    Taken,
}

struct Chunk {
    area: Area,
    buffer: OwnBuffer,
    address: DeviceAddress,
    /// The host's address of its first byte, or zero.
    mapped: usize,
    used: u64,
}

/// Room in a chunk.
#[derive(Clone, Copy, Default)]
pub struct Room {
    pub address: DeviceAddress,
    mapped: usize,
    size: usize,
}

impl Room {
    /// # Safety
    /// It is mapped, its workspace has not been given back, and the device has finished writing it.
    pub unsafe fn bytes<'a>(self) -> &'a [u8] {
        // SAFETY: the caller's promise.
        unsafe { std::slice::from_raw_parts(self.mapped as *const u8, self.size) }
    }
}

#[derive(Default)]
pub struct Chunks {
    spare: Vec<Chunk>,
    /// The bytes that batches have.
    pub lent: u64,
}

#[derive(Default)]
pub struct Workspace {
    chunks: Vec<Chunk>,
    /// Where the shader says what it could not find.
    pub(super) status: Option<Room>,
}

impl Chunks {
    fn take(&mut self, device: &Device, area: Area, size: u64) -> Result<Chunk> {
        let fitting =
            self.spare.iter().enumerate().filter(|(_, chunk)| chunk.area == area && chunk.buffer.size >= size);
        let chunk = match fitting.min_by_key(|(_, chunk)| chunk.buffer.size) {
            Some((index, _)) => Chunk { used: 0, ..self.spare.swap_remove(index) },
            None => {
                let (usage, intent) = match area {
                    Area::Given => (Usage::empty(), Intent { mapped: true, ..Intent::DEVICE }),
                    Area::Work(usage) => (usage, Intent::DEVICE),
                    Area::Taken => (Usage::empty(), Intent::READBACK),
                };
                let usage = usage | Usage::SHADER_DEVICE_ADDRESS | Usage::STORAGE_BUFFER;
                let buffer = OwnBuffer::new(device, size.next_multiple_of(LEAST_CHUNK), usage, intent)?;
                let mapped = if intent.mapped { buffer.map(device)?.expose_provenance() } else { 0 };
                Chunk { area, address: device.address_of(buffer.handle)?, buffer, mapped, used: 0 }
            }
        };
        self.lent += chunk.buffer.size;
        Ok(chunk)
    }

    /// Its batch has finished.
    pub fn give_back(&mut self, device: &Device, workspace: Workspace) {
        self.lent -= workspace.chunks.iter().map(|chunk| chunk.buffer.size).sum::<u64>();
        self.spare.extend(workspace.chunks);
        while self.spare.len() > 1 && self.spare.iter().map(|chunk| chunk.buffer.size).sum::<u64>() > MOST_SPARE {
            self.spare.remove(0).buffer.destroy(device);
        }
    }

    pub fn destroy(&mut self, device: &Device) {
        self.spare.drain(..).for_each(|chunk| chunk.buffer.destroy(device));
    }
}

impl Workspace {
    pub(super) fn room(
        &mut self,
        (device, chunks): (&Device, &mut Chunks),
        area: Area,
        size: u64,
        alignment: u64,
    ) -> Result<Room> {
        let start = |chunk: &Chunk| (chunk.address + chunk.used).next_multiple_of(alignment) - chunk.address;
        let last = self.chunks.iter().rposition(|chunk| chunk.area == area);
        let chunk = match last
            .filter(|&last| start(&self.chunks[last]).saturating_add(size) <= self.chunks[last].buffer.size)
        {
            Some(last) => &mut self.chunks[last],
            None => {
                // Chunks grow, since a device allows only some thousands of allocations.
                let held: u64 = self.chunks.iter().filter(|it| it.area == area).map(|it| it.buffer.size).sum();
                self.chunks.push_mut(chunks.take(device, area, (size.min(1 << 48) + alignment).max(held / 4))?)
            }
        };
        let offset = start(chunk);
        chunk.used = offset + size;
        Ok(Room { address: chunk.address + offset, mapped: chunk.mapped + offset as usize, size: size as usize })
    }

    pub(super) fn give<T: Copy>(&mut self, from: (&Device, &mut Chunks), values: &[T]) -> Result<Room> {
        let room = self.room(from, Area::Given, size_of_val(values) as u64, 16)?;
        // SAFETY: the room is mapped, unused and that large.
        unsafe { (room.mapped as *mut u8).copy_from_nonoverlapping(values.as_ptr().cast(), room.size) };
        Ok(room)
    }
}
