//! The public methods that take or give the released schema's types. Each calls the one for the current schema.

use crate::{
    gpu::{Abilities, Feature, StructChain},
    plan::Plan,
    survey::Survey,
};
use vklap_format::{ReadError, schema as current};
use vklap_format_released::{
    schema::{Command, Field, StructId},
    trace::{Census, Trace},
};

fn released(id: current::StructId) -> Option<StructId> {
    StructId::ALL.iter().copied().find(|&known| id == known.into())
}

impl Abilities {
    /// The struct that has the feature, if the device offers it.
    pub fn holder(&self, feature: Feature) -> Option<StructId> {
        self.holder_of(feature).and_then(released)
    }
}

impl Feature {
    pub fn is_holder(id: StructId) -> bool {
        Self::are_in(id.into())
    }

    /// The features in a struct, and their fields.
    pub fn members(holder: StructId) -> impl Iterator<Item = (Self, &'static Field)> {
        Self::fields(holder.into())
            .filter_map(move |(feature, field)| Some((feature, holder.info().field(field.name)?)))
    }

    /// # Safety
    /// `at` is a `holder` for as long as the iterator is used.
    pub unsafe fn set_in(holder: StructId, at: *const u8) -> impl Iterator<Item = Self> {
        // SAFETY: the caller's promise.
        unsafe { Self::on_in(holder.into(), at) }
    }
}

impl StructChain {
    /// The struct of this kind, which is added if it is not there yet.
    ///
    /// # Panics
    /// If it has no `sType`.
    pub fn entry(&mut self, id: StructId) -> *mut u8 {
        self.node(id.into())
    }

    pub fn nodes(&self) -> impl Iterator<Item = (StructId, *const u8)> {
        self.structs().filter_map(|(id, at)| Some((released(id)?, at)))
    }
}

impl Plan {
    /// False for a struct that must be unlinked from every chain, since the device is not made to take it.
    pub fn keeps(&self, id: StructId) -> bool {
        self.takes(id.into())
    }

    /// False for a command that is harmless to skip on this device, and must be skipped.
    pub fn runs(&self, command: Command) -> bool {
        self.executes(command.into())
    }
}

impl Survey {
    /// As [`read`](Self::read), for a trace that has only the released calls.
    pub fn take(trace: &Trace) -> Result<Self, ReadError> {
        let mut survey = Self::read(&trace.to_current()?)?;
        survey.census = Census::take(trace)?;
        Ok(survey)
    }
}
