//! Batches that are outlined and scripted, and how their command buffers are shared out among threads.

use super::{
    capture::Captures,
    encode::{Encoded, Sources, encode},
    indirect::Readback,
    treatments::Treatments,
    trial::Altered,
};
use crate::{
    adapt::{DeviceIndex, Live, Translator},
    device::CommandPool,
    error::Result,
    measure::Script,
    os::SharedProgress,
    state::Walk,
    timing::{BatchQueries, Marks},
    translate::Plan,
};

/// All that the second walk through a batch needs of the first.
pub struct Scripted<'a> {
    /// The start of the batch, and then of each run of its buffers that another thread could fill.
    pub starts: Vec<Walk<'a>>,
    pub owner: DeviceIndex,
    /// Of its queue, here and on the recording device.
    pub family: u32,
    pub recorded_family: u32,
    pub script: Script,
    pub queries: BatchQueries,
    pub marks: Option<Marks>,
    pub readback: Option<Readback>,
    pub altered: Vec<Altered>,
    pub translated: Plan<'a>,
}

/// What all batches have in common.
#[derive(Clone, Copy)]
pub struct Surroundings<'a> {
    pub live: &'a Live,
    pub treatments: &'a Treatments,
    pub captures: &'a [(usize, Captures)],
    /// None on all threads but the submitting one.
    pub progress: Option<&'a SharedProgress>,
}

impl Scripted<'_> {
    /// Leaves the batch to one thread.
    pub fn join_shares(&mut self) {
        self.starts.truncate(1);
    }

    /// Fills the buffers from one start to the next.
    pub fn encode(
        &self,
        share: usize,
        Surroundings { live, treatments, captures, progress }: Surroundings,
        mut pool: CommandPool,
    ) -> Result<(Encoded, CommandPool)> {
        let Self { starts, script, queries, altered, translated, .. } = self;
        let (marks, readback) = (self.marks.as_ref(), self.readback.as_ref());
        let sources =
            Sources { live, treatments, script, queries, marks, readback, captures, altered, translated, progress };
        let mut translator = Translator::new(live, self.owner);
        translator.running_family = self.recorded_family;
        let end = starts.get(share + 1).map_or(u64::MAX, Walk::steps);
        Ok((encode((starts[share].clone(), end), sources, translator, &mut pool)?, pool))
    }
}
