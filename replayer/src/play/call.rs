//! A recorded call, with its arguments translated for this device.

use crate::{
    adapt::{DeviceIndex, Live, Translator},
    error::{Result, unknown},
    survey::{ObjectId, RecordNumber},
};
use ash::vk;
use vklap_format::{
    codec::{self, Arena, Decoded},
    schema::{HandleKind, Returned},
    trace,
};

pub struct Call<'a> {
    pub decoded: Decoded<'a>,
    pub owner: DeviceIndex,
    /// As recorded; success if that is unknown.
    pub returned: Returned,
    number: RecordNumber,
    /// The last recorded handle of each kind among its inputs.
    last: [u64; HandleKind::COUNT],
}

impl<'a> Call<'a> {
    /// `call` is on a device, a queue or a command buffer.
    pub fn translate(live: &Live, number: RecordNumber, call: &trace::Call, arena: &'a Arena) -> Result<Self> {
        let owner = live.devices.owner(call.target())?;
        let mut translator = Translator::new(live, owner);
        let decoded = codec::decode(call.header.spelling.command(), call.payload, arena, &mut translator)?;
        let returned = call.header.outcome.map(|outcome| outcome.returned).unwrap_or_default();
        Ok(Self { decoded, owner, returned, number, last: translator.last })
    }

    pub fn recorded(&self, kind: HandleKind) -> u64 {
        self.last[kind as usize]
    }

    pub fn succeeded(&self) -> bool {
        self.returned.result() == vk::Result::SUCCESS
    }

    /// The handles that it hands back: the recorded ones, until it is made on this device.
    pub fn outputs(&self) -> &[u64] {
        self.decoded.outputs().map_or(&[], |(_, handles)| handles)
    }

    pub fn output(&self) -> Result<u64> {
        self.outputs().first().copied().ok_or_else(|| unknown("a new object"))
    }

    pub fn id(&self, element: u32) -> ObjectId {
        ObjectId { call: self.number, element }
    }
}

/// For a pointer that a valid call never leaves null.
pub fn required<T>(pointer: Option<T>) -> Result<T> {
    pointer.ok_or_else(|| unknown("a description"))
}
