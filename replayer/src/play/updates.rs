//! Descriptor updates that wait their turn, so that a long run of them can be made on several threads at once. Each set
//! gets its writes from one thread, in the order of the trace.

use super::{call::Call, descriptors::writes_of, queues::Before, router::Router};
use crate::{
    adapt::Live,
    error::Result,
    state::{Moment, Recordings},
};
use ash::vk;
use rayon::prelude::*;
use rustc_hash::FxBuildHasher;
use std::{hash::BuildHasher, ops::Range};
use vklap_format::{
    codec::Arena,
    schema::{
        HandleKind,
        role::{DescriptorCall, Role},
    },
    trace::{self, CallHeader, CommandTable, Record},
};

/// Fewer calls are not worth waking a thread for.
const CALLS_FOR_A_THREAD: usize = 512;
const MOST_BYTES: usize = 8 << 20;

struct Held {
    moment: Moment,
    header: CallHeader,
    payload: Range<usize>,
}

/// Translated, and in order.
#[derive(Clone, Default)]
struct Writes(Vec<vk::WriteDescriptorSet<'static>>);

// SAFETY: they point into an arena that is not changed while they are used.
unsafe impl Send for Writes {}
// SAFETY: as above.
unsafe impl Sync for Writes {}

#[derive(Default)]
pub struct Updates {
    held: Vec<Held>,
    payloads: Vec<u8>,
    /// One for each thread that translates.
    arenas: Vec<Arena>,
}

pub fn is_update(call: &trace::Call) -> bool {
    use DescriptorCall::{Update, UpdateWithTemplate};
    matches!(call.header.spelling.command().role(), Role::Descriptors(Update | UpdateWithTemplate))
}

/// Whether a record may be played before the updates that precede it.
pub fn can_overtake(record: &Record) -> bool {
    match record {
        Record::Block(..) | Record::Returned(..) => true,
        Record::Call(call) => matches!(
            call.header.spelling.command().role(),
            Role::Recording(_) | Role::Create(HandleKind::DescriptorSet) | Role::Question
        ),
        Record::MemoryWrite(_) | Record::Note(_) => false,
    }
}

/// The writes of some calls, for each of `threads`. None if a call also copies, or is damaged.
fn divide(live: &Live, (held, payloads): (&[Held], &[u8]), arena: &Arena, threads: usize) -> Option<Vec<Writes>> {
    let mut divided = vec![Writes::default(); threads];
    for Held { moment, header, payload } in held {
        let recorded = trace::Call { header: *header, payload: &payloads[payload.clone()] };
        let mut call = Call::translate(live, moment.record, &recorded, arena).ok()?;
        for write in writes_of(&mut call)? {
            divided[FxBuildHasher.hash_one(write.dst_set) as usize % threads].0.push(*write);
        }
    }
    Some(divided)
}

impl Updates {
    #[inline]
    pub fn add(&mut self, moment: Moment, call: &trace::Call) {
        let start = self.payloads.len();
        self.payloads.extend_from_slice(call.payload);
        self.held.push(Held { moment, header: call.header, payload: start..self.payloads.len() });
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.held.is_empty()
    }

    #[inline]
    pub fn is_full(&self) -> bool {
        self.payloads.len() >= MOST_BYTES
    }

    /// Makes all that are held, on up to this many threads.
    pub fn play(&mut self, router: &mut Router, commands: &CommandTable, threads: usize) -> Result {
        let threads = threads.min(self.held.len() / CALLS_FOR_A_THREAD);
        let is_shared = threads > 1 && router.submitter.has_cores_to_spare()?;
        if !(is_shared
            && router.submitter.filler.progress.on_several_threads(|| self.make_together(&router.live, threads)))
        {
            let (mut arena, recordings) = (Arena::new(), &Recordings::default());
            for &Held { moment, header, ref payload } in &self.held {
                let record = Record::Call(trace::Call { header, payload: &self.payloads[payload.clone()] });
                router.play(Before { moment, recordings, commands }, &record, &arena)?;
                arena.reset();
            }
        }
        self.held.clear();
        self.payloads.clear();
        Ok(())
    }

    /// False if they must take turns. None has then been made.
    fn make_together(&mut self, live: &Live, threads: usize) -> bool {
        self.arenas.resize_with(threads, Arena::new);
        let parts = self.held.par_chunks(self.held.len().div_ceil(threads)).zip(&mut self.arenas);
        let divided = parts.map(|(held, arena)| {
            arena.reset();
            divide(live, (held, &self.payloads), arena, threads)
        });
        let Some(divided) = divided.collect::<Option<Vec<_>>>() else { return false };
        (0..threads).into_par_iter().for_each(|thread| {
            for Writes(writes) in divided.iter().map(|part| &part[thread]).filter(|writes| !writes.0.is_empty()) {
                // SAFETY: the writes are as valid as the recorded ones were, and no other thread has their sets.
                unsafe { live.device.raw.update_descriptor_sets(writes, &[]) }
            }
        });
        true
    }
}
