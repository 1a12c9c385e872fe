//! One pass over a trace that finds what it uses, as opposed to what it enabled. It needs no device.
//!
//! - `needs`: what is found, and where.
//! - `scan`, `skim`: the pass itself, and its short cut for the commonest commands.
//! - `devices`, `images`, `buffers`, `descriptors`, `pipelines`, `state`: the rules, by subject.

mod buffers;
mod descriptors;
mod devices;
mod images;
mod needs;
mod pipelines;
mod scan;
mod skim;
mod state;

pub(crate) use buffers::{BufferKey, OddOffsets};
pub(crate) use devices::FamilyUse;
pub(crate) use images::{ImageKind, ImageUse};
pub(crate) use needs::{CallPlace, Limit, Need, Tiling, Uses};

use crate::gpu::{Abilities, Feature};
use ash::vk;
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::{BTreeMap, BTreeSet};
use vklap_format::{
    ReadError,
    trace::{Census, Trace},
};

/// A queue that the program asked for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct RecordedQueue {
    pub device: vk::Device,
    pub family: u32,
    pub index: u32,
    /// Its family's, on the recording device.
    pub flags: vk::QueueFlags,
}

#[derive(Default)]
pub struct Survey {
    pub census: Census,
    /// Some shader dereferences device addresses.
    pub follows_addresses: bool,
    /// The allocations that the host touches, by their place among the trace's `vkAllocateMemory` calls.
    pub mapped: FxHashSet<u64>,
    /// In the order that the program first asked for them.
    pub queues: Vec<RecordedQueue>,
    /// The recording device's properties, as far as the program asked for them.
    pub(crate) recorded: Abilities,
    /// The trace's file name, for messages.
    pub(crate) name: String,
    /// What any recorded device enabled.
    pub(crate) extensions: BTreeSet<String>,
    pub(crate) features: BTreeSet<Feature>,
    pub(crate) families: BTreeMap<(vk::Device, u32), FamilyUse>,
    pub(crate) uses: Uses,
    /// What is used only by shader modules and pipelines that are never bound.
    pub(crate) idle_uses: Uses,
    /// The calls that create those, by their place among the calls that create either.
    pub(crate) idle: FxHashSet<u64>,
    pub(crate) images: FxHashMap<ImageKind, ImageUse>,
    pub(crate) odd_offsets: FxHashMap<BufferKey, OddOffsets>,
    /// The names that the program gave to what some [`CallPlace`]s create, by call and element.
    names: FxHashMap<(u64, u32), String>,
}

impl Survey {
    /// Every call is checked, so a trace that can be surveyed can be decoded.
    pub fn take(trace: &Trace) -> Result<Self, ReadError> {
        let (mut scanner, mut records) = (scan::Scanner::new(), trace.records());
        let mut arena = vklap_format::codec::Arena::new();
        while let Some(record) = records.read()? {
            scanner.record(trace, &record, &arena).map_err(|reason| records.damage(reason))?;
            arena.reset();
        }
        let name = trace.file().path().file_name().unwrap_or_default().to_string_lossy().into_owned();
        Ok(Self { name, ..scanner.finish() })
    }

    /// Like `pipeline "marks", call 41`.
    pub(crate) fn describe(&self, site: CallPlace) -> String {
        let what = self.names.get(&(site.call, site.element)).map_or(site.command.info().name, String::as_str);
        format!("{what}, call {}", site.call)
    }
}
