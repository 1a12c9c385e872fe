//! A lap that has stopped with its queues drained, as a trim sees it.

use super::{router::Router, snapshot::Signals};
use crate::{
    adapt::Live, error::Result, measure::Labels, queue::QueueKey, state::structures::BuildId, translate::Inputs,
    verify::Verifier,
};
use ash::vk::{self, Handle};
use rustc_hash::FxHashMap;
use vklap_format::results::QueueId;

/// A queue that the program has asked for.
#[derive(Clone)]
pub struct NamedQueue {
    pub handle: vk::Queue,
    pub key: QueueKey,
    pub labels: Labels,
}

pub struct Halted<'a> {
    pub live: &'a mut Live,
    pub verifier: &'a Verifier,
    pub signals: Signals,
    pub queues: Vec<NamedQueue>,
    /// Of the builds that were asked for.
    pub inputs: FxHashMap<BuildId, Inputs>,
}

impl<'a> Halted<'a> {
    pub(super) fn new(Router { live, submitter, verifier, .. }: &'a mut Router) -> Result<Self> {
        submitter.wait_for_all()?;
        let inputs = std::mem::take(&mut submitter.filler.translating.kept);
        let mut ids = Vec::from_iter(&submitter.queue_ids);
        ids.sort_by_key(|&(handle, id)| (id.index(), handle));
        let named = |(&handle, &id): (&u64, &QueueId)| {
            let (key, labels) = (submitter.queues.get(id).recorded?, submitter.labels[id.index()].clone());
            Some(NamedQueue { handle: Handle::from_raw(handle), key, labels })
        };
        let queues = ids.into_iter().filter_map(named).collect();
        Ok(Self { signals: Signals::read(live, submitter, |_| true)?, live, verifier, queues, inputs })
    }
}
