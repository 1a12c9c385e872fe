//! What all subjects share: the call in hand, and the needs and limits found so far.

use super::{
    ids::RecordNumber,
    needs::{CallPlace, Limit, Need, Uses},
};
use crate::gpu::Feature;
use ash::vk::{self, Handle};
use vklap_format::schema::{Command, EnumId};

/// A live object: its recorded device and its handle.
pub type Key = (vk::Device, u64);

pub struct Context {
    pub record: RecordNumber,
    pub place: CallPlace,
    /// The recorded device of the call in hand.
    pub device: vk::Device,
    /// Whether the call in hand is the first to need something.
    pub is_cited: bool,
    uses: Uses,
    /// Where needs go while a call creates shaders or pipelines, which count only once they are bound.
    deferred: Option<Uses>,
    /// By [`EnumId`], the flags or the values below 64 that are noted already.
    noted_values: Vec<u64>,
}

impl Context {
    pub fn new() -> Self {
        Self {
            record: RecordNumber(0),
            place: CallPlace { call: 0, element: 0, command: Command::CreateInstance },
            device: vk::Device::null(),
            is_cited: false,
            uses: Uses::default(),
            deferred: None,
            noted_values: vec![0; EnumId::COUNT],
        }
    }

    pub fn into_uses(self) -> Uses {
        self.uses
    }

    #[inline]
    pub fn next_call(&mut self, command: Command) {
        self.place = CallPlace { call: self.place.call + 1, element: 0, command };
    }

    pub fn key(&self, handle: impl Handle) -> Key {
        (self.device, handle.as_raw())
    }

    /// The call in hand, as a place that a message may name.
    pub fn cite(&mut self) -> CallPlace {
        self.is_cited = true;
        self.place
    }

    /// Sets new needs and limits aside, until [`take_deferred`](Self::take_deferred).
    pub fn defer(&mut self) {
        self.deferred = Some(Uses::default());
    }

    pub fn take_deferred(&mut self) -> Option<Uses> {
        self.deferred.take()
    }

    /// Counts what was set aside.
    pub fn merge(&mut self, deferred: Uses) {
        self.uses.merge(deferred);
    }

    pub fn need(&mut self, need: Need) {
        if !self.uses.needs.contains_key(&need) {
            let place = self.cite();
            self.deferred.as_mut().unwrap_or(&mut self.uses).needs.entry(need).or_insert(place);
        }
    }

    #[inline]
    pub fn feature_if(&mut self, used: bool, name: &'static str) {
        if used {
            self.need(Need::Feature(Feature(name)));
        }
    }

    pub fn limit(&mut self, name: &'static str, value: impl Into<u64>) {
        self.reach(Limit(name, None), value.into());
    }

    /// A limit that is an array.
    pub fn limits(&mut self, name: &'static str, values: &[u32]) {
        (0..).zip(values).for_each(|(index, &value)| self.reach(Limit(name, Some(index)), value.into()));
    }

    fn reach(&mut self, limit: Limit, value: u64) {
        let reached = |uses: &Uses| uses.reaches(limit, value);
        if value > 0 && !reached(&self.uses) && !self.deferred.as_ref().is_some_and(reached) {
            let place = self.cite();
            self.deferred.as_mut().unwrap_or(&mut self.uses).limits.insert(limit, (value, place));
        }
    }

    /// A value of an enum, or each of a set of flags.
    #[inline]
    pub fn value(&mut self, id: EnumId, value: i64) {
        let bits = if id.info().is_flags { Some(value as u64) } else { (0..64).contains(&value).then(|| 1 << value) };
        if bits.is_none_or(|bits| bits & !self.noted_values[id as usize] != 0) {
            self.new_value(id, value, bits.unwrap_or(0));
        }
    }

    fn new_value(&mut self, id: EnumId, value: i64, bits: u64) {
        let all_stages = id == EnumId::ShaderStageFlagBits && value == i64::from(vk::ShaderStageFlags::ALL.as_raw());
        if all_stages {
            return;
        }
        if self.deferred.is_none() {
            self.noted_values[id as usize] |= bits;
        }
        let flags = (0..64).map(|bit| 1 << bit).filter(|flag| value & flag != 0 && id.info().is_flags);
        // A field that Vulkan ignores may hold anything.
        for value in
            flags.chain((!id.info().is_flags).then_some(value)).filter(|&value| id.info().find(value).is_some())
        {
            self.need(Need::Value(id, value));
        }
    }
}
