//! Puts this device's addresses in the bytes that hold recorded ones.

use super::{
    addresses::Addresses,
    dictionary::{Dictionary, KeyKind, Owner},
    stand_in::stand_in,
};
use crate::survey::{Mend, Mends, ObjectId, RecordNumber};
use ash::vk;
use rustc_hash::FxHashMap;
use std::{
    borrow::Cow,
    collections::BTreeMap,
    ffi::c_void,
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
};
use vklap_format::{
    CallNumber,
    codec::Decoded,
    schema::{Command, HandleKind, StructId, args},
};

/// Bytes for a place in an allocation.
pub type Patch = (vk::DeviceMemory, u64, Vec<u8>);

/// Four more bytes of push constants, at an offset.
pub type Pushed = (u32, Vec<u8>);

#[derive(Clone, Default)]
pub struct Relocation {
    pub to_live: Addresses,
    pub to_recorded: Addresses,
    /// The addresses of acceleration structures, and the bytes of descriptors. Memory keeps the recorded ones.
    pub structures: Dictionary,
    pub descriptors: Dictionary,
    pub mends: Arc<Mends>,
    /// By recorded device and handle, the opaque addresses of what is about to be made.
    pub captured: FxHashMap<(vk::Device, HandleKind, u64), u64>,
    /// What has been mended in mapped memory, and to what. A trace may write the same bytes again while work is reading them.
    standing: BTreeMap<(vk::DeviceMemory, u64), (Mend, u64)>,
    count: Count,
}

/// Counted through a shared reference, as calls are decoded.
#[derive(Default)]
struct Count(AtomicU64);

impl Clone for Count {
    fn clone(&self) -> Self {
        Self(self.0.load(Relaxed).into())
    }
}

/// The data of decoded arguments.
macro_rules! data {
    ($args:expr, $pointer:ident, $size:ident) => {{
        let (first, size) = ($args.$pointer as *mut c_void, $args.$size as usize);
        // SAFETY: decoded data is writable and as long as its size says.
        if first.is_null() { &mut [] } else { unsafe { std::slice::from_raw_parts_mut(first.cast::<u8>(), size) } }
    }};
}

/// The positions in `length` bytes from `offset` on of those that a mend has there, with its bytes for `address`.
fn overlap(mend: Mend, address: u64, offset: u64, length: usize) -> impl Iterator<Item = (usize, u8)> {
    let placed = (mend.offset..).zip(mend.bytes(address));
    placed.filter_map(move |(at, byte)| Some((at.checked_sub(offset).filter(|&at| at < length as u64)? as usize, byte)))
}

impl Relocation {
    pub fn new(mends: Arc<Mends>) -> Self {
        Self { mends, ..Self::default() }
    }

    pub fn add(&mut self, buffer: vk::Buffer, size: u64, recorded: u64, live: u64) {
        self.to_live.add(buffer, size, recorded, live);
        self.to_recorded.add(buffer, size, live, recorded);
    }

    pub fn remove(&mut self, buffer: vk::Buffer) {
        [&mut self.to_live, &mut self.to_recorded].into_iter().for_each(|addresses| addresses.remove(buffer));
    }

    pub fn add_structure(&mut self, owner: Owner, recorded: u64, live: u64) {
        let [recorded, live] = [recorded, live].map(u64::to_le_bytes);
        self.structures.insert(owner, (KeyKind::ADDRESS, &recorded), &live);
        // This device writes its own in serialised structures, and those that shaders follow are mended.
        self.structures.insert_weak(owner, (KeyKind::ADDRESS, &live), &live);
    }

    pub fn structure(&self, recorded: u64) -> Option<(Owner, u64)> {
        let (owner, live) = self.structures.get(KeyKind::ADDRESS, &recorded.to_le_bytes())?;
        Some((owner, u64::from_le_bytes(*live.first_chunk()?)))
    }

    /// An object of the program's is gone.
    pub fn forget(&mut self, owner: Owner) {
        [&mut self.structures, &mut self.descriptors].into_iter().for_each(|dictionary| dictionary.remove(owner));
    }

    /// Of a structure where that is what shaders take it for, and else of a buffer's bytes.
    fn moved(&self, recorded: u64) -> u64 {
        let structure = self.mends.of_structures.contains(&recorded).then(|| self.structure(recorded)).flatten();
        structure.map(|(_, live)| live).or_else(|| self.to_live.get(recorded)).unwrap_or(recorded)
    }

    /// How many addresses have been changed.
    pub fn count(&self) -> u64 {
        self.count.0.load(Relaxed)
    }

    fn live(&self, recorded: u64) -> u64 {
        let live = self.moved(recorded);
        self.count.0.fetch_add((live != recorded).into(), Relaxed);
        live
    }

    /// Applies a mend to the data at `offset`. Returns its bytes if they do not all lie there.
    fn apply(&self, mend: Mend, offset: u64, data: &mut [u8]) -> Option<Vec<u8>> {
        let live = self.live(mend.address);
        let applied = overlap(mend, live, offset, data.len()).map(|(at, byte)| data[at] = byte).count();
        (applied < mend.bytes(live).len()).then(|| mend.bytes(live).collect())
    }

    /// The bytes to write in place of a record's, and what else to write with them.
    pub fn write<'a>(
        &mut self,
        record: RecordNumber,
        (memory, offset): (vk::DeviceMemory, u64),
        bytes: &'a [u8],
    ) -> (Cow<'a, [u8]>, Vec<Patch>) {
        let (mut mended, mut patches) = (Cow::from(bytes), Vec::new());
        let touched = (memory, offset.saturating_sub(7))..(memory, offset.saturating_add(bytes.len() as u64));
        let is_changed = |_: &_, (mend, _): &mut (Mend, u64)| {
            overlap(*mend, mend.address, offset, bytes.len()).any(|(at, byte)| bytes[at] != byte)
        };
        self.standing.extract_if(touched.clone(), is_changed).for_each(drop);
        for (_, &(mend, live)) in self.standing.range(touched) {
            overlap(mend, live, offset, bytes.len()).for_each(|(at, byte)| mended.to_mut()[at] = byte);
        }
        for (within, mend) in self.mends.of_record(record).map(|(id, mend)| (stand_in(id), mend)) {
            let data = if within == memory { &mut mended.to_mut()[..] } else { &mut [] };
            patches.extend(self.apply(mend, offset, data).map(|bytes| (within, mend.offset, bytes)));
            self.standing.insert((within, mend.offset), (mend, self.moved(mend.address)));
        }
        (mended, patches)
    }

    /// What to write once a record has asked for an address.
    pub fn after_question(&mut self, record: RecordNumber) -> Vec<Patch> {
        self.write(record, (vk::DeviceMemory::null(), 0), &[]).1
    }

    pub fn free(&mut self, memory: vk::DeviceMemory) {
        self.standing.extract_if((memory, 0)..=(memory, u64::MAX), |_, _| true).for_each(drop);
    }

    /// Whether calls of the command must be shown to [`command`](Self::command).
    pub fn may_mend(mends: &Mends, command: Command) -> bool {
        use Command::*;
        !mends.in_commands.is_empty()
            && matches!(command, CmdPushConstants | CmdPushConstants2 | CmdUpdateBuffer | CmdFillBuffer)
    }

    /// Mends a `vkCmd*` call. Returns the halves of addresses that earlier calls have pushed, to be pushed again.
    pub fn command(&self, number: CallNumber, call: &mut Decoded) -> Vec<Pushed> {
        let mut filling = [0; 4];
        let (offset, data): (u32, &mut [u8]) = match call.command() {
            Command::CmdPushConstants => {
                let push = *call.view::<args::CmdPushConstants>();
                (push.offset, data!(push, p_values, size))
            }
            Command::CmdPushConstants2 => {
                let Some(push) = call.view::<args::CmdPushConstants2>().push_constants_info() else {
                    return Vec::new();
                };
                (push.offset, data!(push, p_values, size))
            }
            Command::CmdUpdateBuffer => (0, data!(call.view::<args::CmdUpdateBuffer>(), p_data, data_size)),
            _ => (0, &mut filling),
        };
        let mut pushed = Vec::new();
        for mend in self.mends.of_command(number) {
            pushed.extend(self.apply(mend, offset.into(), data).map(|bytes| (mend.offset as u32, bytes)));
        }
        if call.command() == Command::CmdFillBuffer && self.mends.of_command(number).next().is_some() {
            // SAFETY: a plain field changes.
            unsafe { call.args_mut::<args::CmdFillBuffer>() }.data = u32::from_le_bytes(filling);
        }
        pushed
    }

    /// Mends the constants of shaders and inline blocks.
    ///
    /// # Safety
    /// `at` is a decoded `id`.
    pub unsafe fn arguments(&self, id: StructId, at: *mut u8) {
        if id == StructId::SpecializationInfo && !self.mends.in_constants.is_empty() {
            // SAFETY: `at` is of this type.
            let info = unsafe { *at.cast::<vk::SpecializationInfo>() };
            let data = data!(info, p_data, data_size);
            self.mends.of_constants(data).for_each(|mend| _ = self.apply(mend, 0, data));
        } else if id == StructId::WriteDescriptorSetInlineUniformBlock {
            // SAFETY: as above.
            let block = unsafe { *at.cast::<vk::WriteDescriptorSetInlineUniformBlock>() };
            let (mut rest, Mends { in_inline_blocks, by_value, .. }) = (data!(block, p_data, data_size), &*self.mends);
            while let Some(word) = rest.first_chunk_mut() {
                let value = u64::from_le_bytes(*word);
                let is_address =
                    in_inline_blocks.contains(&value) || (by_value.is_some() && self.to_live.get(value).is_some());
                *word = if is_address { self.live(value) } else { value }.to_le_bytes();
                rest = &mut rest[if is_address { 8 } else { 4 }..];
            }
        }
    }

    /// Puts the recorded addresses back in bytes that were at `offset` of an allocation.
    pub fn undo(&self, (memory, offset): (ObjectId, u64), bytes: &mut [u8]) {
        let is_address = |at, recorded| self.mends.is_address(memory, offset + at as u64, recorded);
        self.to_recorded.move_all(bytes, |at, recorded| is_address(at, recorded).then_some(recorded));
        // These may be of a buffer that is gone, and whose address the next will have.
        let touched = (stand_in(memory), offset)..(stand_in(memory), offset + bytes.len() as u64);
        for (_, &(mend, live)) in self.standing.range(touched) {
            if overlap(mend, live, offset, bytes.len()).all(|(at, byte)| bytes[at] == byte) {
                overlap(mend, mend.address, offset, bytes.len()).for_each(|(at, byte)| bytes[at] = byte);
            }
        }
    }

    /// The same in this device's output, wherever that agrees with `recorded`, which is the part of it from `start` on.
    pub fn undo_as_in(&self, (start, recorded): (usize, &[u8]), found: &mut [u8]) {
        self.to_recorded.move_all(found, |at, address| {
            let whole = Mend { offset: at as u64, address, ..Mend::default() };
            overlap(whole, address, start as u64, recorded.len())
                .all(|(at, byte)| recorded[at] == byte)
                .then_some(address)
        });
    }
}
